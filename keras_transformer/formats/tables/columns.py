"""A table's header, and which columns hold a source and a target, or the texts of another task."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from keras_transformer.errors import InputError, NotACorpus, OtherLanguages
from keras_transformer.formats.states import names_state
from keras_transformer.languages import (
    FLAGS,
    Languages,
    closeness,
    closest,
    common_language,
    language_tag,
)

Row = tuple[int, list[str]]  # The row's number in the file, and its cells.

HEADER_SEARCH_ROWS = 12

_ROLES = {
    "source": "source src original input msgid 原文 源文本 源语言 quelle quelltext ausgangstext",
    "target": "target tgt trg tar translation translated output reference msgstr "
    "译文 譯文 翻译 翻譯 目标语言 ziel zieltext übersetzung traduction traducción",
    "other": "id no nr index idx key note notes comment comments context date status author "
    "credit credits attribution license licence url score domain lang 序号 编号 备注",
    "text": "text sentence sentences segment string phrase term language",
}
_ROLE_OF = {word: role for role, words in _ROLES.items() for word in words.split()}


class Heading(NamedTuple):
    """What a heading means. "Source text (en)" is Heading("source", "en")."""

    role: str | None = None  # "source", "target", "text", or "other" for ids, notes and the like.
    language: str | None = None


def read_heading(cell: str) -> Heading:
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", cell)  # "sourceText"
    words = re.findall(r"\w+", spaced.replace("_", " ").casefold())
    if not 0 < len(words) <= 4 or cell.strip().endswith(("!", "?", "。")):
        return Heading()
    roles = {_ROLE_OF.get(word) for word in words}
    role = next((role for role in ("other", "source", "target", "text") if role in roles), None)
    rest = [word for word in words if word not in _ROLE_OF]
    if not rest:
        # "id" and "no" are also Indonesian and Norwegian.
        return Heading(role, words[0] if words in (["id"], ["no"]) else None)
    language = common_language("-".join(rest)) or common_language(" ".join(rest))
    if role == "other":
        return Heading(role)
    return Heading(role, language) if language else Heading()


def find_header(rows: Sequence[Row], asked: Languages) -> int | None:
    """Which of a table's first non-blank rows is its header, if any is."""
    for index, (_, cells) in enumerate(rows[:HEADER_SEARCH_ROWS]):
        below = [row for _, row in rows[index + 1 :]]
        # A code that a neighbouring row repeats, as in "eng, Hello, deu, Hallo", is a value.
        neighbours = [row for _, row in rows[:index][-1:]] + below[:1]
        repeated = {item for row in neighbours for item in enumerate(row)}
        distinct = [cell for column, cell in enumerate(cells) if (column, cell) not in repeated]
        is_header = _names_columns(distinct, asked) or _heads_numbers(cells, below)
        if is_header and _are_titles(rows[:index], rows[index]):
            return index
    return None


def count_filled(cells: Sequence[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def _names_columns(cells: Sequence[str], asked: Languages) -> bool:
    """A header has two meanings or more. The pair "English", "Englisch" has only one."""
    flags = {flag.casefold() for flag in asked if flag and not flag.isdecimal()}
    meanings = {
        Heading(cell) if cell.strip().casefold() in flags else read_heading(cell) for cell in cells
    }
    return len(meanings - {Heading()}) >= 2


def _heads_numbers(cells: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Beside two columns of text, a word on top of a column of numbers can only be a heading."""
    if count_filled(cells) < 3 or len(below) < 2:
        return False
    return any(
        cell.strip()
        and not any(map(str.isdigit, cell))
        and all(column < len(row) and row[column].strip().isdecimal() for row in below)
        for column, cell in enumerate(cells)
    )


def _are_titles(above: Sequence[Row], header: Row) -> bool:
    """Whether rows can be a title: set off by a blank row, or each less than a row of text."""
    number, cells = header
    if not above or (above[-1][0] < number - 1 and len(above) <= 4):
        return True
    return all(
        row[0].startswith("#")
        or sum(any(map(str.isalpha, cell)) for cell in row) < count_filled(cells)
        for _, row in above
    )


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


# For each task, its parts and their usual names, the likeliest first. The last part is the target.
NAMES = {
    "summarize": {
        "document": "article document dialogue dialog conversation transcript report text content "
        "body story source src input description 正文 文章 原文 对话 對話 内容 內容 "
        "文本 abstract 摘要",
        "summary": "highlights summary summaries abstract tldr target tgt reference output "
        "摘要 总结 總結 headline title 标题 標題",
    },
    "answer": {
        "question": "question query 问题 問題 提问",
        "context": "context passage paragraph article document story text content "
        "上下文 文章 段落 篇章 原文 正文 背景 内容 內容 文本",
        "answer": "answer target output 答案 回答",
    },
}


@dataclass(frozen=True)
class Fields:
    """The columns to read, as positions in the header."""

    header: Sequence[str]
    sources: list[int]  # The document; or the question and the context.
    targets: list[int]  # More than one where references are numbered.

    def __str__(self) -> str:
        sources, targets = (
            [repr(self.header[index].strip()) for index in side]
            for side in (self.sources, self.targets)
        )
        return f"{' + '.join(sources)} -> {', '.join(targets)}"


def find_fields(header: Sequence[str], task: str) -> Fields | None:
    """The columns for a task, if the header names them all."""
    free = {index: re.sub(r"[\W_]", "", name[:100].casefold()) for index, name in enumerate(header)}
    *source_names, target_names = NAMES[task].values()
    sources = []
    for names in source_names:
        if not (found := _called(names, free)):
            return None
        sources.append(found[0])
        del free[found[0]]
    targets = _called(target_names, free, ending=r"\d*")
    return Fields(header, sources, targets) if targets else None


def unknown_fields(name: str, header: Sequence[str], task: str) -> NotACorpus:
    """The error for a header in which `find_fields` finds nothing."""
    columns = ", ".join(repr(cell.strip()[:40]) for cell in header[:40]) or "none"
    known = [f"The {part}: {names.replace(' ', ', ')}." for part, names in NAMES[task].items()]
    return NotACorpus(
        f"{name}: cannot tell which columns to read for --task {task}. Its columns are: {columns}. "
        f"Name one column for each part. {' '.join(known)}"
    )


def _called(names: str, columns: dict[int, str], ending: str = "") -> list[int]:
    """The columns with the first name that any has. "answers" and "answer_text" are "answer"."""
    for name in names.split():
        pattern = re.compile(f"{name}s?(text)?{ending}")
        if found := [index for index, column in columns.items() if pattern.fullmatch(column)]:
            return found
    return []
