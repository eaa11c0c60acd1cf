"""A program that renders one chat template, from JSON on standard input to JSON on standard output.

Jinja's sandbox keeps a template from Python's objects and from files, but not from looping for
ever or filling the memory. So it runs here, in a process that can be limited and ended.
"""

import json
import sys
from contextlib import suppress
from datetime import datetime
from typing import Any, NoReturn

from jinja2 import TemplateError, nodes
from jinja2.ext import Extension
from jinja2.parser import Parser
from jinja2.sandbox import ImmutableSandboxedEnvironment

MAX_BYTES = 2**29


class GenerationTag(Extension):
    """{% generation %} marks the assistant's words for training. In a prompt it does nothing."""

    tags = {"generation"}  # noqa: RUF012

    def parse(self, parser: Parser) -> nodes.Node:
        next(parser.stream)
        return nodes.Scope(parser.parse_statements(("name:endgeneration",), drop_needle=True))


def render(template: str, variables: dict[str, Any], max_characters: int) -> str:
    """With the settings and helpers that templates on the hub are written for."""
    sandbox = ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols", GenerationTag]
    )
    sandbox.globals |= {"raise_exception": _refuse, "strftime_now": _now}
    sandbox.filters["tojson"] = _to_json
    text = ""
    for piece in sandbox.from_string(template).generate(variables):
        if len(text := text + piece) > max_characters:
            _refuse(f"it writes over {max_characters:,} characters")
    return text


def _to_json(value: Any, ensure_ascii: bool = False, indent: Any = None, **how: Any) -> str:
    return json.dumps(value, ensure_ascii=ensure_ascii, indent=indent, **how)


def _refuse(message: str) -> NoReturn:
    raise TemplateError(message)


def _now(form: str) -> str:
    return datetime.now().strftime(form)


def _limit(seconds: int) -> None:
    """The time too, in case the parent is gone. Not every system has or honours these limits."""
    with suppress(ImportError, ValueError, OSError):
        import resource

        resource.setrlimit(resource.RLIMIT_CPU, (2 * seconds, 2 * seconds))
        resource.setrlimit(resource.RLIMIT_AS, (MAX_BYTES, MAX_BYTES))


if __name__ == "__main__":
    request = json.load(sys.stdin)
    _limit(request.pop("seconds"))
    try:
        answer = {"text": render(**request)}
    except MemoryError:
        answer = {"error": "it needs too much memory"}
    except Exception as error:  # A template can cause any.
        answer = {"error": str(error)[:200] or type(error).__name__}
    json.dump(answer, sys.stdout)
