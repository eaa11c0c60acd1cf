"""Recognising a table's header, and what each heading says about its column."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from keras_transformer.corpus.languages import Languages, common_language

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
