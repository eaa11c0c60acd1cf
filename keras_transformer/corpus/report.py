"""What was read and what training would drop, as plain text."""

import re
from statistics import median_low

from keras_transformer.corpus.cleaning import Cleaned
from keras_transformer.corpus.pairs import Corpus, Pair
from keras_transformer.corpus.questions import split_question

SHOWN_PAIRS = 3
SHOWN_CHARACTERS = 100
_PARTS = {
    "translate": ("Source", "Target"),
    "summarize": ("Document", "Summary"),
    "answer": ("Question", "Context", "Answer"),
}

# Control codes, line separators, marks that reorder text, and bytes of undecodable file names.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """The text with anything that a terminal would obey spelled out as a JSON escape."""
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def summary(corpus: Corpus, cleaned: Cleaned) -> str:
    """A few lines from which a user can tell whether their corpus was understood."""
    translating = corpus.task == "translate"
    direction = f"{corpus.source_lang or 'source'} -> {corpus.target_lang or 'target'}"
    if not translating:
        labelled = corpus.source_lang or corpus.target_lang
        direction = f"{corpus.task}, {direction}" if labelled else corpus.task
    if corpus.simplified:
        direction += ", in Simplified characters"
    most = max(map(len, corpus.references), default=1)
    dropped = {"blank": corpus.blank, **cleaned.dropped}
    reasons = [f"{count:,} {reason}" for reason, count in dropped.items() if count]
    facts = [
        ("Corpus", corpus.name),
        ("Format", corpus.format),
        ("Encoding", corpus.encoding),
        ("Columns", corpus.layout),
        ("Direction" if translating else "Task", direction),
        ("Pairs", f"{len(corpus):,} read, {len(cleaned.pairs):,} kept"),
        ("Dropped", ", ".join(reasons) or "none"),
        *((name, _lengths(corpus, part)) for part, name in enumerate(_PARTS[corpus.task])),
        ("References", f"up to {most:,} for each pair" if most > 1 else None),
    ]
    for index, pair in enumerate(corpus[:SHOWN_PAIRS]):
        place = f"{corpus.place_name.capitalize()} {corpus.place(index)}"
        for part, text in enumerate(_parts(pair, corpus.task)):
            shown = text if translating else " ".join(text.split())
            facts.append(("" if part else place, _shortened(shown)))
    return "\n".join(f"{label:<10} {printable(value)}" for label, value in facts if value)


def _parts(pair: Pair, task: str) -> tuple[str, ...]:
    return (*split_question(pair[0]), pair[1]) if task == "answer" else pair


def _lengths(corpus: Corpus, part: int) -> str:
    lengths = [len(_parts(pair, corpus.task)[part]) for pair in corpus] or [0]
    return f"{min(lengths):,} to {max(lengths):,} characters, median {median_low(lengths):,}"


def _shortened(text: str) -> str:
    return text if len(text) <= SHOWN_CHARACTERS else text[: SHOWN_CHARACTERS - 3] + "..."
