"""Turn SentencePiece's pieces into labels that a person can read."""

import itertools
import re
import unicodedata
from collections.abc import Iterator

_BYTE_PIECE = re.compile(r"(?:<0x[0-9A-Fa-f]{2}>)+")  # One of BART's may hold several.
_WORD_START = "▁"
_ESCAPES = {"\n": r"\n", "\r": r"\r", "\t": r"\t"}


def readable_labels(pieces: list[str]) -> list[str]:
    """Give one label for each piece.

    The mark that starts a word is dropped, and whatever would be invisible is spelled out. A
    character outside the vocabulary arrives as one piece for each of its UTF-8 bytes; each of
    those is labelled with the character and its place in it.

    >>> readable_labels(["▁Hi", "▁", "<0xC3>", "<0xA9>", "<0x0A>"])
    ['Hi', '␣', 'é 1/2', 'é 2/2', '\\\\n']
    """
    labels: list[str] = []
    for are_bytes, run in itertools.groupby(pieces, lambda p: bool(_BYTE_PIECE.fullmatch(p))):
        if are_bytes:
            data = [bytes.fromhex(re.sub("<0x|>", "", piece)) for piece in run]
            each_byte = _byte_labels(b"".join(data))
            labels.extend(list(itertools.islice(each_byte, len(own)))[-1] for own in data)
        else:
            labels.extend(_visible(piece.replace(_WORD_START, " ")) for piece in run)
    return labels


def _byte_labels(data: bytes) -> Iterator[str]:
    # A model can write bytes that spell nothing. "surrogateescape" keeps each of them apart.
    for character in data.decode("utf-8", "surrogateescape"):
        spelling = character.encode("utf-8", "surrogateescape")
        if unicodedata.category(character) == "Cs":
            yield f"byte {spelling[0]:02X}"
        elif len(spelling) == 1:
            yield _visible(character)
        else:
            for place in range(1, len(spelling) + 1):
                yield f"{_visible(character)} {place}/{len(spelling)}"


def _visible(text: str) -> str:
    word = text.strip(" ")
    if not word:
        return "␣" * max(len(text), 1)
    if unicodedata.category(word[0]).startswith("M"):
        word = "◌" + word  # An accent needs something to sit on.
    return "".join(c if c.isprintable() else _ESCAPES.get(c, f"U+{ord(c):04X}") for c in word)
