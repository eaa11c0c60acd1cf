"""Toy translation tasks that a model learns in seconds, with one token for each word."""

import itertools
import random
import re
from collections.abc import Mapping, Sequence

import numpy as np

from keras_transformer.corpus.numbers import in_chinese, in_english, number_pairs
from keras_transformer.errors import InputError
from keras_transformer.formats.pairs import Pair

PAD, START, END = range(3)
Arrays = tuple[tuple[np.ndarray, np.ndarray], np.ndarray]  # (source_ids, target_ids), labels


def words(text: str) -> list[str]:
    """English words and Chinese characters."""
    return re.findall(r"[a-z]+|\w", text.lower())


class Task:
    """Pairs to train on, pairs to choose settings on, and named sets of pairs to test on."""

    def __init__(
        self, train: Sequence[Pair], valid: Sequence[Pair], tests: Mapping[str, Sequence[Pair]]
    ) -> None:
        self.train, self.valid, self.tests = train, valid, tests
        seen = {word for pair in train for text in pair for word in words(text)}
        self.tokens = ["<pad>", "<s>", "</s>", *sorted(seen)]
        self._ids = {token: number for number, token in enumerate(self.tokens)}

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        """Each text's ids, then the end mark, then padding. -> (batch, length)."""
        try:
            rows = [[*(self._ids[word] for word in words(text)), END] for text in texts]
        except KeyError as error:
            known = " ".join(self.tokens[END + 1 :])
            raise InputError(f"This task has no word {error}. Its words are: {known}") from None
        return np.array(list(itertools.zip_longest(*rows, fillvalue=PAD)), "int32").T

    def decode(self, ids: np.ndarray) -> list[str]:
        """The text of each row, up to its end mark."""
        rows = (itertools.takewhile(lambda token: token != END, row) for row in ids)
        return ["".join(self.tokens[token] for token in row) for row in rows]

    def arrays(self, pairs: Sequence[Pair]) -> Arrays:
        """`(source_ids, target_ids), labels`. The target ids are the labels, shifted right."""
        source_ids, labels = (self.encode(side) for side in zip(*pairs, strict=True))
        shifted = np.pad(labels[:, :-1], [(0, 0), (1, 0)], constant_values=START)
        return (source_ids, np.where(labels == PAD, PAD, shifted)), labels


def numbers() -> Task:
    """From "twelve thousand three hundred" to 一万二千三百, which needs regrouping."""
    train, valid, test = number_pairs(count=20_000, unseen=400)
    return Task(train, valid, {"unseen numbers": test})


def phone_numbers(longest: int, test_lengths: Sequence[int]) -> Task:
    """From "five double two nine" to 五二二九, at any length. Tests are named by their lengths.

    The "double" keeps a digit from always being at the same place on both sides.
    """
    chance = random.Random(0)

    def draw(length: int) -> Pair:
        digits = chance.choices(range(10), k=length)
        english = " ".join(map(in_english, digits))
        return re.sub(r"\b(\w+) \1", r"double \1", english), "".join(map(in_chinese, digits))

    tests = {str(length): [draw(length) for _ in range(200)] for length in test_lengths}
    valid = [draw(chance.randint(min(4, longest), longest)) for _ in range(200)]
    held_out = set(itertools.chain(valid, *tests.values()))
    train = (draw(chance.randint(1, longest)) for _ in range(20_000))
    return Task([pair for pair in train if pair not in held_out], valid, tests)
