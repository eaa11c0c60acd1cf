"""Pairs in JSON Lines or an array: flat objects, or Hugging Face's {"translation": {...}}."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice

from keras_transformer.corpus.errors import NotACorpus
from keras_transformer.corpus.files import File
from keras_transformer.corpus.formats.columns import Column, choose_columns
from keras_transformer.corpus.formats.fields import NAMES, find_fields
from keras_transformer.corpus.formats.headings import Heading, read_heading
from keras_transformer.corpus.formats.records import Record, read_records
from keras_transformer.corpus.formats.states import is_unfinished, names_state
from keras_transformer.corpus.formats.table import SAMPLE_ROWS
from keras_transformer.corpus.languages import Languages
from keras_transformer.corpus.pairs import Corpus
from keras_transformer.errors import InputError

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
