"""Pairs in a series of JSON objects: JSON Lines, an array, or SQuAD's nested lists."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import Any

from keras_transformer.errors import InputError, NotACorpus
from keras_transformer.formats.encodings import Lines
from keras_transformer.formats.files import File
from keras_transformer.formats.pairs import Corpus
from keras_transformer.formats.states import is_unfinished, names_state
from keras_transformer.formats.tables.columns import (
    NAMES,
    Column,
    Heading,
    choose_columns,
    find_fields,
    read_heading,
)
from keras_transformer.formats.tables.rows import SAMPLE_ROWS
from keras_transformer.languages import Languages

Record = dict[str, Any]

DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None)

_OPENS_DOCUMENT = re.compile(r"\[\s*\{.*|[\[{]")  # As a first line, this is no JSON Lines.
_LEVELS = ("data", "paragraphs", "qas")  # SQuAD's lists, from the outside in.


def read_records(file: File) -> tuple[Corpus, Iterator[tuple[int, Record]]]:
    """An empty corpus that describes the file, and the file's numbered objects."""
    lines = Lines(file)
    start = next(filter(str.strip, lines), "").strip()
    items: Iterable[Any]
    by_name = file.suffix in (".jsonl", ".ndjson") and not _OPENS_DOCUMENT.fullmatch(start)
    if not start:
        return Corpus(str(file), "JSON Lines", lines.encoding), iter(())
    if by_name or (start.startswith("{") and start.endswith("}")):
        numbered = _json_lines(lines)
        first = next(numbered)
        numbered = chain([first], numbered)
        if not any(isinstance(first[1].get(level), list) for level in _LEVELS):
            return Corpus(str(file), "JSON Lines", lines.encoding), numbered
        items = (record for _, record in numbered)
    else:
        whole = _decoded(lines)
        items = whole if isinstance(whole, list) else [whole]
    records = _objects(file, items)
    for level in _LEVELS:
        records = _opened(file, records, level)
    empty = Corpus(str(file), "JSON", lines.encoding, place_name="item")
    return empty, enumerate(records, start=1)


def _json_lines(lines: Lines) -> Iterator[tuple[int, Record]]:
    """The object on each line that is not blank, with the line's number."""
    for number, line in enumerate(lines, start=1):
        if not line.strip():
            continue
        try:
            record = DECODER.decode(line)
            problem = None if isinstance(record, dict) else "not a JSON object"
        except json.JSONDecodeError as error:
            problem = f"not valid JSON at character {error.pos + 1} ({error.msg})"
        except RecursionError:
            problem = "nested too deeply"
        if problem:
            raise InputError(
                f"{lines.file}, line {number}: {problem}. Write one whole object on each line."
            )
        yield number, record


def _decoded(lines: Lines) -> Any:
    try:
        return DECODER.decode("".join(lines))
    except json.JSONDecodeError as error:
        raise InputError(
            f"{lines.file}, line {error.lineno}: not valid JSON at character {error.colno} "
            f"({error.msg}). Mend it there, or copy the file again if it is cut short."
        ) from None
    except RecursionError:
        raise InputError(f"{lines.file} is nested too deeply. Give an array of objects.") from None


def _opened(file: File, records: Iterable[Record], level: str) -> Iterator[Record]:
    """Each record, or the records in its list of this name. A question gets its context."""
    for record in records:
        if isinstance(record.get(level), list):
            shared = {"context": record["context"]} if "context" in record else {}
            yield from (shared | inner for inner in _objects(file, record[level]))
        else:
            yield record


def _objects(file: File, items: Iterable[Any]) -> Iterator[Record]:
    for item in items:
        if not isinstance(item, dict):
            raise NotACorpus(
                f"{file} has {item!r:.40} where an object was expected. "
                "Write each example as an object, with a key for each of its parts."
            )
        yield item


SURROGATE = re.compile("[\ud800-\udfff]")

_SHAPE = (
    'Give each pair as {"en": "Hello", "de": "Hallo"}, on its own line or in an array. '
    "If it has one language's messages, give the other language's file too."
)


def read_jsonl(file: File, asked: Languages) -> Corpus:
    empty, records = read_records(file)
    first = list(islice(records, SAMPLE_ROWS))
    keys, sample = _as_table([_texts(record) for _, record in first])
    if len(keys) < 2:
        raise NotACorpus(f"{file} has no two keys that hold text. {_SHAPE}")
    by_line = empty.place_name == "line"
    # A program's settings and its messages in one language are single objects, with many keys.
    alone = len(first) == 1 and (file.suffix == ".json" or not by_line)
    other_data = NotACorpus(f"{file} is JSON, but not a list of pairs. {_SHAPE}")
    if alone and 2 * sum(map(_is_heading, keys)) < len(keys) and not set(asked) & set(keys):
        raise other_data
    sides = choose_columns(str(file), keys, sample, asked)
    headed = sides.are_headed(asked)
    has_words = sides.source.holds_words and sides.target.holds_words
    for_other_task = any(find_fields(keys, task) for task in NAMES)
    if not headed and (alone or (not by_line and (for_other_task or not has_words))):
        raise other_data

    def text(number: int, record: Record, column: Column) -> str:
        key = keys[column.index]
        value = _texts(record).get(key)
        if value is not None and (not isinstance(value, str) or SURROGATE.search(value)):
            raise (InputError if headed or by_line else NotACorpus)(
                f"{file}, {empty.place_name} {number}: {key!r} is not valid text. Make it a "
                f"string of whole characters, or remove the {empty.place_name}."
            )
        return value or ""

    def entries() -> Iterator[tuple[int, str, str]]:
        read = (keys[sides.source.index], keys[sides.target.index])
        for number, record in chain(first, records):
            if _is_draft(record, read):
                yield number, "", ""
            else:
                yield number, text(number, record, sides.source), text(number, record, sides.target)

    source, target = sides.languages
    described = replace(
        empty, source_lang=source, target_lang=target, layout=str(sides), headed=headed
    )
    return replace(described, names_language=sides.names_language).filled(entries())


def starts_like_corpus(file: File, task: str) -> bool:
    """For JSON that does not parse: a damaged corpus has other keys than settings with comments."""
    start = file.read(20_000).replace(b"\0", b"").decode(errors="replace")
    keys = list(dict.fromkeys(re.findall(r'"([^"\n]{1,40})"\s*:', start)))
    if task != "translate":
        return bool(find_fields(keys, task))
    headings = [heading for heading in map(read_heading, keys) if heading.role != "other"]
    languages = {heading.language for heading in headings} - {None}
    return len(languages) > 1 or {"source", "target"} <= {heading.role for heading in headings}


def _texts(record: Record) -> Record:
    nested = record.get("translation")
    return nested if isinstance(nested, dict) else record


def _as_table(records: list[Record]) -> tuple[list[str], list[list[str]]]:
    # The fullest record sets the order, so that a gap in the first cannot turn the direction.
    fullest_first = sorted(records, key=len, reverse=True)
    every_key = dict.fromkeys(key for record in fullest_first for key in record)
    keys = [key for key in every_key if any(isinstance(r.get(key), str) for r in records)]
    return keys, [[str(record.get(key) or "") for key in keys] for record in records]


def _is_heading(key: str) -> bool:
    return read_heading(key) != Heading() or names_state(key)


def _is_draft(record: Record, read: tuple[str, str]) -> bool:
    return any(
        key not in read and names_state(key) and is_unfinished(str(item), key)
        for key, value in (record | _texts(record)).items()
        for item in (value if isinstance(value, list) else [value])
    )
