"""Setting pairs aside for validation, so that training sees neither of their sides."""

import heapq
import re
import unicodedata
from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from hashlib import blake2b

from keras_transformer.formats.pairs import SEPARATOR, Pair, check_task

MIN_PAIRS = 200
MAX_HELD_OUT = 0.05  # Of the corpus.
MAX_LOST = 0.25  # Of the corpus: the held-out pairs, and those that share a side with them.

_ASCII_MARKS = bytes(code for code in range(128) if not chr(code).isalnum())
_NOT_PLAIN = re.compile(r"[^\w\x00-\x7f]")


def hold_out(
    pairs: Sequence[Pair], size: int = 1000, task: str = "translate"
) -> tuple[list[Pair], list[Pair]]:
    """Split pairs into (train, valid). `valid` is empty if the corpus cannot spare any.

    The sources with the lowest hashes are held out, each with one translation. So the choice does
    not depend on the order of the pairs, and changes little when the corpus grows. For the task
    "answer", contexts are held out in that way, each with all of its questions.
    """
    check_task(task)
    if len(pairs) < MIN_PAIRS:
        return list(pairs), []
    size = min(size, int(MAX_HELD_OUT * len(pairs)))
    if task == "answer":
        return _hold_out_contexts(pairs, size)
    hashes = array("Q", (_stable_hash(source) for source, _ in pairs))
    lowest = set(heapq.nsmallest(size, set(hashes)))
    held: dict[int, Pair] = {}
    others = []
    for key, pair in zip(hashes, pairs, strict=True):
        if key in lowest:
            held[key] = min(pair, held.get(key, pair))
        else:
            others.append(pair)
    valid = [held[key] for key in sorted(held)]
    train = _without_side(others, valid, side=1)
    if len(train) < (1 - MAX_LOST) * len(pairs):
        return list(pairs), []
    return train, valid


def _hold_out_contexts(pairs: Sequence[Pair], size: int) -> tuple[list[Pair], list[Pair]]:
    # After the last separator, since a question may happen to hold one.
    hashes = [_stable_hash(source.rpartition(SEPARATOR)[2]) for source, _ in pairs]
    held = set()
    for key, questions in sorted(Counter(hashes).items()):
        if questions <= size:
            held.add(key)
            size -= questions
    keyed = list(zip(hashes, pairs, strict=True))
    valid = sorted((key, pair) for key, pair in keyed if key in held)
    return [pair for key, pair in keyed if key not in held], [pair for _, pair in valid]


def without_overlap(
    pairs: Iterable[Pair], held: Sequence[Pair], sides: Sequence[int] = (0, 1)
) -> list[Pair]:
    """The pairs that share neither their source nor their target with a held-out pair."""
    for side in sides:
        pairs = _without_side(pairs, held, side)
    return list(pairs)


def normalise(text: str) -> bytes:
    """What is left of a sentence without its case, punctuation and spacing."""
    if not text.isascii():
        text = _NOT_PLAIN.sub(_keep_vowel_sign, unicodedata.normalize("NFKC", text))
    # Most marks are ASCII, and deleting them as bytes is many times faster than by a pattern.
    return text.casefold().encode().translate(None, _ASCII_MARKS)


def _keep_vowel_sign(match: re.Match[str]) -> str:
    """Hindi and Thai write vowels as combining marks, which a pattern's \\w leaves out."""
    return match[0] if unicodedata.category(match[0]).startswith("M") else ""


def _stable_hash(text: str) -> int:
    return int.from_bytes(blake2b(normalise(text), digest_size=8).digest())


def _without_side(pairs: Iterable[Pair], held: Sequence[Pair], side: int) -> list[Pair]:
    taken = {normalise(pair[side]) for pair in held}
    return [pair for pair in pairs if normalise(pair[side]) not in taken]
