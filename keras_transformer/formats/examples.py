"""One file of examples for summarising or for answering questions."""

import ast
import csv
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from typing import Any

from keras_transformer.errors import InputError, NotACorpus
from keras_transformer.formats.corpus_readers import choose_reader
from keras_transformer.formats.files import File
from keras_transformer.formats.json.records import SURROGATE, read_jsonl, read_records
from keras_transformer.formats.pairs import Corpus, ask
from keras_transformer.formats.tables.columns import (
    HEADER_SEARCH_ROWS,
    Fields,
    Row,
    count_filled,
    find_fields,
    unknown_fields,
)
from keras_transformer.formats.tables.delimited import headed_rows, read_delimited
from keras_transformer.formats.tables.rows import SAMPLE_ROWS
from keras_transformer.formats.tables.xlsx import read_xlsx, sheet_rows

_LITERAL = re.compile(r"""\s*(\[\s*['"{]|\{\s*['"]|\[\]\s*\Z)""")
# pandas writes a list as NumPy prints it: array(['a', 'b'], dtype=object), or ['a' 'b'].
_NUMPY = re.compile(
    r"""(?P<string>'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")(?P<gap>\s+(?=['"]))?"""
    r"|array(?=\()|,\s*dtype=[^)]*"
)


def texts_in(value: Any) -> list[str]:
    """The non-blank texts of "a", ["a"], [{"text": "a"}] or {"text": ["a"]}; else ValueError."""
    value = _unwrapped(value)
    texts = (_text(_unwrapped(item)) for item in (value if isinstance(value, list) else [value]))
    return [text for text in texts if text]


def unpacked(cell: str) -> Any:
    """The list or object that a table's cell spells out in JSON or Python; else the cell itself."""
    if not _LITERAL.match(cell):
        return cell
    with suppress(ValueError, RecursionError):
        return json.loads(cell)
    try:
        return ast.literal_eval(_NUMPY.sub(_as_python, cell.strip()))
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        raise ValueError("starts like a list or an object, but is not a whole one") from None


def _as_python(match: re.Match[str]) -> str:
    return (match["string"] or "") + ("," if match["gap"] else "")


def _unwrapped(value: Any) -> Any:
    return value.get("text", value) if isinstance(value, dict) else value


def _text(value: Any) -> str:
    if isinstance(value, int | float):
        return json.dumps(value)
    if value is None:
        return ""
    if not isinstance(value, str) or SURROGATE.search(value):
        raise ValueError("is not valid text")
    return value.replace("\r\n", "\n").replace("\r", "\n").strip()


MAX_CELL_CHARACTERS = 50_000_000

# Names that no translation corpus has, as a key or a heading.
_SIGNS = {
    "answer": rb"paragraphs|qas|question|answers?",
    "summarize": rb"article|dialogue|highlights|summary\d?",
}


def read_examples(file: File, task: str) -> Corpus:
    reader = choose_reader(file)
    if reader not in (read_jsonl, read_xlsx, read_delimited):
        raise NotACorpus(
            f"{file} holds translations. For --task {task}, give JSON, JSON Lines, CSV, TSV or "
            "xlsx."
        )
    file.check_limits(line_based=reader is not read_xlsx, long_lines=True)
    if reader is read_jsonl:
        return _from_json(file, task)
    if reader is read_xlsx:
        return _from_table(*sheet_rows(file), task)
    usual_limit = csv.field_size_limit(MAX_CELL_CHARACTERS)  # It is the whole process's.
    try:
        return _from_table(*headed_rows(file, lambda cells: bool(find_fields(cells, task))), task)
    finally:
        csv.field_size_limit(usual_limit)


def likely_task(file: File) -> str | None:
    """The task that a file looks meant for, if that is not translation."""
    start = file.read(20_000).replace(b"\0", b"").lower()
    for task, names in _SIGNS.items():
        if re.search(rb'"(%s)"\s*:|\A(\W*|.*[,;\t]"?)(%s)"?[,;\t\r\n]' % (names, names), start):
            return task
    return None


def _from_json(file: File, task: str) -> Corpus:
    empty, records = read_records(file)
    first = list(islice(records, SAMPLE_ROWS))
    keys = list(dict.fromkeys(key for _, record in first for key in record))
    if not (fields := find_fields(keys, task)):
        raise unknown_fields(empty.name, keys, task)
    rows = (
        (number, [] if record.get("is_impossible") is True else [record.get(key) for key in keys])
        for number, record in chain(first, records)
    )
    return _filled(replace(empty, task=task), fields, rows, packed=False)


def _from_table(empty: Corpus, rows: Iterable[Row], task: str) -> Corpus:
    rows = (row for row in rows if count_filled(row[1]))
    passed: list[list[str]] = []  # Titles and notes may come before the header.
    for _, cells in islice(rows, HEADER_SEARCH_ROWS):
        if fields := find_fields(cells, task):
            body = _under(cells, rows, empty)
            return _filled(replace(empty, task=task), fields, body, packed=True)
        passed.append(cells)
    raise unknown_fields(empty.name, max(passed, key=count_filled, default=[]), task)


def _under(header: list[str], rows: Iterable[Row], empty: Corpus) -> Iterator[Row]:
    for number, cells in rows:
        if count_filled(cells[len(header) :]):
            raise InputError(
                f"{empty.name}, {empty.place_name} {number}: {len(cells)} cells where "
                f"{len(header)} were expected. Put double quotes around text that holds the "
                "separator, or name every column in the header."
            )
        if cells != header:  # Tables pasted together repeat it.
            yield number, cells


def _filled(
    empty: Corpus, fields: Fields, rows: Iterable[tuple[int, Sequence[Any]]], packed: bool
) -> Corpus:
    """`packed` says that the format has only strings, so a list of references is spelled out."""
    # A list of answers or of "summaries" holds alternatives. Any other is one text, in lines.
    plural = re.compile("summaries|references", re.IGNORECASE)
    several = [
        i for i in fields.targets if empty.task == "answer" or plural.match(fields.header[i])
    ]

    def texts(number: int, row: Sequence[Any], index: int) -> list[str]:
        value = row[index] if index < len(row) else ""
        try:
            found = texts_in(unpacked(value) if packed and index in several else value)
        except ValueError as error:
            raise InputError(
                f"{empty.name}, {empty.place_name} {number}: {fields.header[index]!r} {error}. "
                "Make it a string of whole characters, or a list of them."
            ) from None
        return found if index in several or not found else ["\n".join(found)]

    pairs, places, references, blank = [], [], [], 0
    for number, row in rows:
        parts = [text for index in fields.sources for text in texts(number, row, index)]
        targets = [text for index in fields.targets for text in texts(number, row, index)]
        if targets and len(parts) == len(fields.sources):
            pairs.append((ask(*parts) if empty.task == "answer" else parts[0], targets[0]))
            places.append(number)
            references.append(tuple(dict.fromkeys(targets)))
        else:
            blank += 1
    return replace(
        empty, layout=str(fields), pairs=pairs, places=places, references=references, blank=blank
    )
