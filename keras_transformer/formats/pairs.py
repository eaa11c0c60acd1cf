"""Sentence pairs, and what is known about where they came from."""

import hashlib
from array import array
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, overload

from keras_transformer.errors import InputError
from keras_transformer.formats.files import File
from keras_transformer.languages import runs_backwards, to_simplified

Pair = tuple[str, str]  # (source, target). A plain tuple, since there may be millions.

TASKS = ("translate", "summarize", "answer")


class Message(NamedTuple):
    """Exactly as two message files have it."""

    key: str
    source: str
    target: str


@dataclass(frozen=True)
class Part:
    """One of the files of which a corpus is made."""

    name: str
    format: str
    encoding: str | None
    place_name: str
    pairs: range  # Where its pairs are in the whole.
    blank: int
    damaged: int
    weight: float = 1


@dataclass(repr=False)
class Corpus(Sequence[Pair]):
    """The non-blank pairs of a corpus, in the order in which they were read."""

    name: str
    format: str
    encoding: str | None = None
    source_lang: str | None = None
    target_lang: str | None = None
    place_name: str = "line"  # What `place` counts: "line", "row", "unit", "item" or "pair".
    layout: str | None = None  # Which columns of a table were read, in words.
    dataset: str | None = None
    simplified: bool = False
    blank: int = 0  # Entries left out because a side is empty or not translated yet.
    one_sided: Sequence[Pair] = ()  # Those of them that have one side, as a glossary may.
    pairs: list[Pair] = field(default_factory=list)
    places: Sequence[int] = ()
    task: str = "translate"
    references: Sequence[Sequence[str]] = ()  # If any: all of each pair's, its target first.
    damaged: Sequence[str] = ()  # For each unit that could not be read: where it is, and why.
    headed: bool = True  # False if neither its headings nor its content show that it is a corpus.
    names_language: bool = True  # False for a table whose languages, if any, are only the flags.
    parts: Sequence[Part] = ()  # Only if it was read from several files, or from a folder.
    passed_over: Sequence[str] = ()  # How many files gave no pairs, for each reason.
    skipped: Sequence[str] = ()  # Why each bad file, or table of other data, was not read.
    guessed: Sequence[str] = ()  # For each file that is not in Unicode, what it was read as.
    unlabelled: Sequence[str] = ()  # Files that name no language, among files that do.
    # For a translation memory, which matches by context: keys, and the PO and XLIFF files.
    messages: Sequence[Message] = ()
    catalogues: Sequence[tuple[str, File]] = ()  # Each with its format.

    def filled(self, entries: Iterable[tuple[int, str, str]]) -> "Corpus":
        """This corpus holding the given (place, source, target) entries, less the blank ones."""
        pairs, places, one_sided, blank = [], array("I"), [], 0
        for place, source, target in entries:
            source, target = source.strip(), target.strip()
            if source and target:
                pairs.append((source, target))
                places.append(place)
            else:
                blank += 1
                one_sided += [(source, target)] if source or target else []
        return replace(self, pairs=pairs, places=places, blank=blank, one_sided=one_sided)

    def place(self, index: int) -> int:
        """The number, from 1, of the line, row or unit that holds this pair."""
        return self.places[index]

    def part_of(self, index: int) -> Part | None:
        """The file that holds this pair, if there are several."""
        number = bisect_right(self.parts, index, key=lambda part: part.pairs.stop)
        return self.parts[number] if self.parts else None

    def runs_against(self, source_lang: str | None, target_lang: str | None) -> bool:
        """Whether its languages are these, the other way round. Only translations can be."""
        found, asked = (self.source_lang, self.target_lang), (source_lang, target_lang)
        return self.task == "translate" and runs_backwards(found, asked)

    def turned_to(self, source_lang: str | None, target_lang: str | None) -> "Corpus":
        """This corpus, swapped if it runs against these languages."""
        return self.swapped() if self.runs_against(source_lang, target_lang) else self

    def swapped(self) -> "Corpus":
        """The same corpus in the other direction."""
        return replace(
            self,
            pairs=[(target, source) for source, target in self.pairs],
            one_sided=[(target, source) for source, target in self.one_sided],
            messages=[Message(key, target, source) for key, source, target in self.messages],
            catalogues=(),
            source_lang=self.target_lang,
            target_lang=self.source_lang,
            layout=self.layout and f"{self.layout}, reversed",
            references=(),  # They were alternatives to what is now the source.
        )

    def in_simplified(self) -> "Corpus":
        """The same corpus with Traditional Chinese characters made Simplified, on both sides."""
        pairs = [(to_simplified(source), to_simplified(target)) for source, target in self.pairs]
        references = [tuple(map(to_simplified, texts)) for texts in self.references]
        return replace(self, pairs=pairs, references=references or (), simplified=True)

    @overload
    def __getitem__(self, index: int) -> Pair: ...
    @overload
    def __getitem__(self, index: slice) -> list[Pair]: ...
    def __getitem__(self, index: int | slice) -> Pair | list[Pair]:
        return self.pairs[index]

    def __iter__(self) -> Iterator[Pair]:
        return iter(self.pairs)

    def __len__(self) -> int:
        return len(self.pairs)

    def __repr__(self) -> str:
        return f"<Corpus of {len(self):,} pairs from {self.name}>"


def check_task(task: str) -> None:
    if task not in TASKS:
        raise InputError(f"There is no task {task!r}. Choose from: {', '.join(TASKS)}.")


def check_pairs(pairs: Iterable[Any]) -> None:
    """A string would pass for a pair: of its first two characters."""
    for number, pair in enumerate(pairs, start=1):
        try:
            sides = [] if isinstance(pair, str | bytes) else [pair[0], pair[1]]
        except (TypeError, LookupError):
            sides = []
        if not sides or not all(isinstance(side, str | bytes) for side in sides):
            raise InputError(
                f"Pair {number:,} is {pair!r:.60}. Give a list of pairs of strings, like "
                '[("Hello.", "Hallo.")]; from two lists, list(zip(sources, targets)).'
            )


def fingerprint(pairs: Iterable[Pair]) -> str:
    """A SHA-256 that changes with any character of the pairs, and with their order."""
    digest = hashlib.sha256()
    for source, target in pairs:
        # The lengths keep ("ab", "c") apart from ("a", "bc").
        digest.update(f"{len(source)},{len(target)}:{source}{target}".encode(errors="replace"))
    return digest.hexdigest()


SEPARATOR = " context: "


def ask(question: str, context: str) -> str:
    """The source text from which a model answers."""
    return f"{question.strip()}{SEPARATOR}{context.strip()}"


def split_question(source: str) -> tuple[str, str]:
    """The (question, context) that `ask` joined. Any other text is a question with no context."""
    question, _, context = source.partition(SEPARATOR)
    return question, context
