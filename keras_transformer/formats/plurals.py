"""A catalogue's language and its plural forms, by gettext's rules and by Unicode's."""

import gettext
import re
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from keras_transformer.errors import InputError
from keras_transformer.languages import closeness, language_tag

if TYPE_CHECKING:
    from babel import Locale

_PLURAL_FORMS = re.compile(r"nplurals=\s*(\d)\s*;\s*plural=([^;]+)[;\s]*")
_SAMPLES = range(1001)  # The numbers on which msgfmt tries a rule.


class Rule(NamedTuple):
    forms: int
    chosen: tuple[int, ...]  # The form for each number from 0.


@lru_cache(256)
def read_rule(field: str) -> Rule | None:
    """The rule in a header's Plural-Forms. None if it is not sound."""
    if not (found := _PLURAL_FORMS.fullmatch(field)):
        return None
    try:
        rule = Rule(int(found[1]), tuple(map(gettext.c2py(found[2]), _SAMPLES)))
    except (ValueError, SyntaxError, ArithmeticError):
        return None
    return rule if set(rule.chosen) <= set(range(rule.forms)) else None


def as_language(label: str | None) -> str | None:
    """None if it is blank, or too long to be one: looking up a name takes quadratic time."""
    return label if label and len(label) <= 64 else None


def plural_forms(lang: str) -> str:
    """Gettext's header field for the language."""
    from babel.messages.plurals import get_plural

    return get_plural(locale_of(lang)).plural_forms


@lru_cache(64)
def locale_of(lang: str) -> "Locale":
    """A language that Unicode has no rules for counts as English does, as gettext assumes."""
    from babel import Locale, UnknownLocaleError

    tag = language_tag(lang) or "en"
    for name in (tag, tag.partition("-")[0]):
        with suppress(UnknownLocaleError, ValueError):
            return Locale.parse(name, sep="-")
    return Locale("en")


CATEGORIES = ("zero", "one", "two", "few", "many", "other")  # Unicode's names for the forms.


def new_language(name: str, declared: str | None, asked: str | None) -> str:
    """A file that says "zh_CN" goes on saying so, if all that is asked for is "zh"."""
    if not asked and not declared:
        raise InputError(f"{name} does not say what language it is to be in. Give --target-lang.")
    if asked and closeness(asked, declared) < (2 if re.search(r"[-_](\w\w|\d{3})$", asked) else 1):
        return asked
    return str(declared)


def singular_forms(field: str) -> list[bool] | None:
    """For each form in a Plural-Forms, whether only 1 selects it. None if it is not sound."""
    if not (rule := read_rule(field)):
        return None
    return [form == rule.chosen[1] and rule.chosen.count(form) == 1 for form in range(rule.forms)]


def numbers_of(lang: str, category: str) -> list[int]:
    """The first few that select it."""
    return [number for number in range(200) if locale_of(lang).plural_form(number) == category]


@lru_cache
def categories(lang: str, ordinal: bool) -> dict[str, bool]:
    """The language's categories besides "other", each with whether only 1 selects it."""
    rule = locale_of(lang).ordinal_form if ordinal else locale_of(lang).plural_form
    ones = [number for number in range(200) if rule(number) == "one"]
    return {name: name == "one" and ones == [1] for name in CATEGORIES if name in rule.tags}
