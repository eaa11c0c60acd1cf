"""Choosing the source and the target among a table's columns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from keras_transformer.corpus.errors import NotACorpus, OtherLanguages
from keras_transformer.corpus.formats.headings import Heading, read_heading
from keras_transformer.corpus.formats.states import names_state
from keras_transformer.corpus.languages import FLAGS, Languages, closeness, closest, language_tag
from keras_transformer.errors import InputError

# A cell that is no sentence: it has no letters, or is a key ("msg_12"), a date or an address.
_NOT_TEXT = re.compile(r"[\W\d_]+|(?=.*[\d_]|.*\w\.\w)[!-~]+", re.DOTALL)


@dataclass(frozen=True)
class Column:
    """One column of a table, as its first rows show it."""

    index: int
    name: str  # Empty without a header.
    heading: Heading
    cells: Sequence[str]  # The first cells that are not empty.

    def __str__(self) -> str:
        return repr(self.name) if self.name else f"column {self.index + 1}"

    @property
    def holds_text(self) -> bool:
        if self.heading.role == "other":
            return False
        constant = len(self.cells) > 2 and len(set(self.cells)) == 1  # "eng" in every row.
        return self.holds_words and not constant

    @property
    def holds_words(self) -> bool:
        return 2 * sum(not _NOT_TEXT.fullmatch(cell) for cell in self.cells) >= len(self.cells) > 0


@dataclass(frozen=True)
class Sides:
    """The two columns to read, and their languages."""

    source: Column
    target: Column
    languages: Languages

    def __str__(self) -> str:
        return f"{self.source} -> {self.target}"

    @property
    def names_language(self) -> bool:
        return bool(self.source.heading.language or self.target.heading.language)

    def are_headed(self, asked: Languages) -> bool:
        """Whether both headings are known as sides or languages, or were asked for by name."""
        flags = {flag.casefold() for flag in asked if flag}
        return all(
            column.heading.role in ("source", "target", "text")
            or (column.heading.language and (column.heading.role != "other" or column.holds_words))
            or column.name.casefold() in flags
            for column in (self.source, self.target)
        )


def choose_columns(
    name: str, header: Sequence[str], sample: Sequence[Sequence[str]], asked: Languages
) -> Sides:
    """The columns that the flags name; for a side without one, the file's own choice."""
    columns = _columns(header, sample)
    if len(columns) < 2:
        raise NotACorpus(
            f"{name} has no two columns of text. If it is one side of a corpus, give the other "
            "file too. If commas or semicolons separate the sides, rename it to .csv."
        )
    choices = f"The choices are: {', '.join(map(str, columns[:40]))}."
    sides = [_named(flag, columns) for flag in asked]
    candidates, ordered = _candidates(columns)
    free = [column for column in candidates if column not in sides]
    if sides[0] is not None and sides[0] == sides[1]:
        raise InputError(f"{name}: the source and the target are the same column. {choices}")

    def no_column(side: int) -> InputError:
        kind = OtherLanguages if _is_absent_language(asked[side], columns) else InputError
        return kind(f"{name} has no one column for {FLAGS[side]} {asked[side]}. {choices}")

    if None in sides and not ordered and len(free) != sides.count(None):
        if candidates and all(column.heading.language for column in candidates):
            for side in (0, 1):
                if sides[side] is None and _is_absent_language(asked[side], columns):
                    raise no_column(side)
        kind = InputError if candidates else NotACorpus
        raise kind(f"{name}: choose two with --source-lang and --target-lang. {choices}")

    chosen, languages = [], []
    for side, (column, flag) in enumerate(zip(sides, asked, strict=True)):
        if column is not None:
            languages.append(column.heading.language or language_tag(column.name))
        else:
            column = candidates[side] if candidates[side] in free else free[0]
            free.remove(column)
            # A flag that names no column labels a side, unless the header says otherwise.
            known = column.heading.language
            if flag and (known or flag.isdecimal() or (header and not language_tag(flag))):
                raise no_column(side)
            languages.append(known or flag)
        chosen.append(column)
    return Sides(chosen[0], chosen[1], (languages[0], languages[1]))


def _columns(header: Sequence[str], sample: Sequence[Sequence[str]]) -> list[Column]:
    columns = []
    for index in range(max(map(len, [header, *sample]))):
        name = header[index].strip() if index < len(header) else ""
        cells = [cell for row in sample if index < len(row) and (cell := row[index].strip())]
        if name or cells:
            heading = Heading("other") if names_state(name) else read_heading(name)
            columns.append(Column(index, name, heading, cells))
    return columns


def _named(flag: str | None, columns: Sequence[Column]) -> Column | None:
    """The one column that has this heading, this number or this language."""
    if not flag:
        return None
    for column in columns:
        if flag.casefold() in (column.name.casefold(), str(column.index + 1)):
            return column
    best = closest([closeness(flag, column.heading.language) for column in columns])
    return columns[best[0]] if len(best) == 1 else None


def _is_absent_language(flag: str | None, columns: Sequence[Column]) -> bool:
    is_language = flag and not flag.isdecimal() and language_tag(flag)
    return bool(is_language) and not any(closeness(flag, c.heading.language) for c in columns)


def _candidates(columns: Sequence[Column]) -> tuple[list[Column], bool]:
    """The columns to read without flags, and whether the first two of them take precedence."""
    sources = [column for column in columns if column.heading.role == "source"]
    targets = [column for column in columns if column.heading.role == "target"]
    if sources and targets:
        return sources + targets, len(sources + targets) == 2
    languages = [c for c in columns if c.heading.language and c.heading.role != "other"]
    if len(languages) >= 2:
        return languages, False
    texts = [c for c in columns if c.holds_text or c in sources + targets + languages]
    if len(texts) < 2:  # Perhaps one side is numbers.
        texts = [column for column in columns if column.heading.role != "other"]
    if len(texts) < 2:  # Perhaps "id" is Indonesian, if it is not a column of numbers.
        texts = [c for c in columns if c in texts or (c.heading.language and c.holds_words)]
    if len(texts) < 2:
        return [], False
    first, second, *rest = texts
    if first in targets or second in sources:
        first, second = second, first
    return [first, second, *rest], True
