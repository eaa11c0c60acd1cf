"""JSON Lines: flat objects, or Hugging Face's {"translation": {"en": ..., "de": ...}}."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from keras_transformer.corpus.files import File
from keras_transformer.corpus.formats.columns import choose_columns
from keras_transformer.corpus.formats.table import SAMPLE_ROWS
from keras_transformer.corpus.languages import Languages
from keras_transformer.corpus.lines import Lines
from keras_transformer.corpus.pairs import Corpus
from keras_transformer.errors import InputError

DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None)
SURROGATE = re.compile("[\ud800-\udfff]")


def read_jsonl(file: File, asked: Languages) -> Corpus:
    lines = Lines(file)
    first = [record for _, record in islice(_records(lines), SAMPLE_ROWS)]
    # The fullest record sets the order, so that a gap in the first cannot turn the direction.
    fullest_first = sorted(first, key=len, reverse=True)
    every_key = dict.fromkeys(key for record in fullest_first for key in record)
    keys = [key for key in every_key if any(isinstance(record.get(key), str) for record in first)]
    sample = [[str(record.get(key) or "") for key in keys] for record in first]
    if len(keys) < 2:
        raise InputError(
            f"{file} has no two keys that hold text. Write each line like "
            '{"en": "Hello", "de": "Hallo"}.'
        )
    sides = choose_columns(str(file), keys, sample, asked)
    source, target = keys[sides.source.index], keys[sides.target.index]

    def text(number: int, record: dict[str, Any], key: str) -> str:
        value = "" if record.get(key) is None else record[key]
        if not isinstance(value, str) or SURROGATE.search(value):
            raise InputError(
                f"{file}, line {number}: {key!r} is not valid text. Make it a string of whole "
                "characters, or remove the line."
            )
        return value

    empty = Corpus(str(file), "JSON Lines", lines.encoding, *sides.languages, layout=str(sides))
    return empty.filled(
        (number, text(number, record, source), text(number, record, target))
        for number, record in _records(lines)
    )


def _records(lines: Lines) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, record in json_lines(lines):
        nested = record.get("translation")
        yield number, nested if isinstance(nested, dict) else record


def json_lines(lines: Lines) -> Iterator[tuple[int, dict[str, Any]]]:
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
