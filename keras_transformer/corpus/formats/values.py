"""The texts in one field of an example: a string, a number, or a list in one of several shapes."""

import ast
import json
import re
from contextlib import suppress
from typing import Any

from keras_transformer.corpus.formats.jsonl import SURROGATE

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
