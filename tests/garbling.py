"""The worst translator that still keeps the promise in `Document`'s docstring."""

from keras_transformer.formats.segments import Tag, joined

WORDS = ["Haus", "größer", "你好", "世界。", "42", "🐱", "é", " ", " ", " ", "  "]
MARKUP = [
    *"%{}'\"<>&\\#|@$*_`[]()!~=-+:;,.",
    *[
        "''",
        "{{",
        "}}",
        "%s",
        "%d",
        "%(x)s",
        "100% a",
        "{x}",
        "{0",
        "$t(",
        "@:",
        "$1",
        "\\n",
        "\\N",
    ],
    *["<b>", "</i>", "<!--", "-->", "]]>", "<?", "&amp;", "&#0;", "<script>", "{\\an8}"],
    *["**", "```", "# ", "- ", "1. ", "> ", "---", "](x)", "    ", "00:00:01,000 --> 00:00:02,000"],
]
CONTROLS = [*"\n\r\t\0\x04\x0c\x1b\x85\u2028\uffff", "\n\n", "\r\n"]


def garbled(pieces, random):
    """Garbage around the same tags, shuffled. Each close still closes its own open."""
    levels = [[]]  # For each open tag, the runs of pieces inside it that move as one.
    opens = []
    for tag in (piece for piece in pieces if isinstance(piece, Tag)):
        if tag.kind == "open":
            opens.append(tag)
            levels.append([])
        elif tag.kind == "close":
            inside = _shuffled(levels.pop(), random)
            levels[-1].append([opens.pop(), *inside, tag])
        else:
            levels[-1].append([tag])
    return joined(*_shuffled(levels.pop(), random))


def garbage(random):
    """A few words, marks and control characters, or nothing at all."""
    kinds = random.choices([WORDS, MARKUP, CONTROLS], [5, 4, 1], k=random.choice([0, 1, 3, 8]))
    return "".join(map(random.choice, kinds))


def _shuffled(runs, random):
    random.shuffle(runs)
    return [garbage(random), *(piece for run in runs for piece in (*run, garbage(random)))]
