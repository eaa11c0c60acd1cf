"""A page's title and description, in the YAML or TOML at its top. The other settings stay."""

import json
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

import yaml

from keras_transformer.formats.inline_markup import Item
from keras_transformer.formats.passages import Source, unwrapped
from keras_transformer.formats.segments import full_width

_SHOWN = {"title", "subtitle", "description", "summary", "excerpt", "tagline"}
_SHOWN |= {"linktitle", "sidebar_label"}  # The page's name in the menus of Hugo and Docusaurus.
_MAX_YAML = 20_000  # Characters. More is data, and slow to parse.
_TOML_STRING = re.compile(
    r"""^[ \t]*+([\w-]++)[ \t]*=[ \t]*"""
    r"""(\"{3}(?s:.*?)\"{3}|'{3}(?s:.*?)'{3}|"(?:[^"\\\n]|\\.)*+"|'.*?')""",
    re.MULTILINE,
)
_LANG = re.compile(
    r"""^lang(?:uage)? ?[:=] *["']?([a-z]{2,3}(?:[-_]\w+)*)["']? *\r?$""", re.MULTILINE
)

_Value = tuple[str, str, int, int]  # Its key and its text, and where it starts and ends.


def read_front_matter(source: Source, start: int, end: int, target_lang: str | None) -> str | None:
    """Of the lines between its rules. Gives the language that they name."""
    text, is_toml = source.text[start:end], source.text.startswith("+++", end)
    found: list[_Value] = []
    with suppress(yaml.YAMLError, ValueError, OverflowError):  # A template, perhaps.
        found = list(_toml_values(text) if is_toml else _yaml_values(text))
    for key, value, first, last in found:
        if key.lower() in _SHOWN:
            spell = partial(_spell, text[first:last])
            source.add(start + first, start + last, [unwrapped(value).strip()], spell)
    if (lang := _LANG.search(source.text, start, end)) and target_lang:
        source.change(*lang.span(1), target_lang)
    return lang[1] if lang else None


def _toml_values(text: str) -> Iterator[_Value]:
    for found in _TOML_STRING.finditer(text):
        yield found[1], tomllib.loads(f"value = {found[2]}")["value"], *found.span(2)


def _yaml_values(text: str) -> Iterator[_Value]:
    before: list[yaml.Token] = []
    for token in yaml.scan(text, yaml.SafeLoader) if len(text) <= _MAX_YAML else ():
        match [*before[-2:], token]:
            case [yaml.ScalarToken() as key, yaml.ValueToken(), yaml.ScalarToken() as value]:
                start = value.start_mark.index
                spelled = text[start : value.end_mark.index].rstrip()
                if not value.plain or _is_string(value.value):
                    yield key.value, value.value, start, start + len(spelled)
        before.append(token)


def _is_string(plain: str) -> bool:
    """Unlike 2024, no and null."""
    return str(yaml.resolver.Resolver().resolve(yaml.ScalarNode, plain, (True, False))).endswith(
        "str"
    )


def _spell(old: str, items: list[Item]) -> list[Item]:
    """Bare if it was, and can be. Otherwise as JSON, which both YAML and TOML read."""
    text = " ".join("".join(map(str, items)).split())
    if "<" not in old:  # Some themes put a title into the page as it is.
        text = re.sub(r"<(?=[/!A-Za-z])", full_width, text)
    is_safe = re.fullmatch(r"[^\W\d_][^:#,\[\]{}\ufeff]*", text) and _is_string(text)
    return [text if is_safe and old[0] not in "\"'" else json.dumps(text, ensure_ascii=False)]
