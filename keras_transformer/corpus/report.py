"""What was read and what training would drop, as plain text."""

import re
from statistics import median_low

from keras_transformer.corpus.cleaning import Cleaned
from keras_transformer.corpus.pairs import Corpus

SHOWN_PAIRS = 3
SHOWN_CHARACTERS = 100

# Control codes, line separators, marks that reorder text, and bytes of undecodable file names.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """The text with anything that a terminal would obey spelled out as a JSON escape."""
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def summary(corpus: Corpus, cleaned: Cleaned) -> str:
    """A few lines from which a user can tell whether their corpus was understood."""
    direction = f"{corpus.source_lang or 'source'} -> {corpus.target_lang or 'target'}"
    dropped = {"blank": corpus.blank, **cleaned.dropped}
    reasons = [f"{count:,} {reason}" for reason, count in dropped.items() if count]
    facts = [
        ("Corpus", corpus.name),
        ("Format", corpus.format),
        ("Encoding", corpus.encoding),
        ("Columns", corpus.layout),
        ("Direction", direction + (", in Simplified characters" if corpus.simplified else "")),
        ("Pairs", f"{len(corpus):,} read, {len(cleaned.pairs):,} kept"),
        ("Dropped", ", ".join(reasons) or "none"),
        ("Source", _lengths(corpus, side=0)),
        ("Target", _lengths(corpus, side=1)),
    ]
    for index, (source, target) in enumerate(corpus[:SHOWN_PAIRS]):
        place = f"{corpus.place_name.capitalize()} {corpus.place(index)}"
        facts += [(place, _shortened(source)), ("", _shortened(target))]
    return "\n".join(f"{label:<10} {printable(value)}" for label, value in facts if value)


def _lengths(corpus: Corpus, side: int) -> str:
    lengths = [len(pair[side]) for pair in corpus] or [0]
    return f"{min(lengths):,} to {max(lengths):,} characters, median {median_low(lengths):,}"


def _shortened(text: str) -> str:
    return text if len(text) <= SHOWN_CHARACTERS else text[: SHOWN_CHARACTERS - 3] + "..."
