"""JSON files of messages: i18next, vue-i18n, FormatJS, Flutter's ARB and Chrome extensions."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from keras_transformer.errors import InputError
from keras_transformer.formats.json import icu
from keras_transformer.formats.json.icu import sentences, with_categories, with_whole_sentences
from keras_transformer.formats.json.strings import (
    String,
    find_messages,
    is_language,
    is_setting,
    read_strings,
    speller,
)
from keras_transformer.formats.placeholders import BRACES, Syntax
from keras_transformer.formats.plurals import as_language
from keras_transformer.formats.segments import (
    Document,
    Edit,
    Pieces,
    Segment,
    Translations,
    full_width,
    joined,
    tags_of,
    text_of,
)

# A file does not say which library reads it. So what is syntax in any of the usual ones is kept,
# and as they share no escape, new text that looks like syntax is written in full-width characters.
_NESTED = r"\$t\((?:[^()]|\([^()]*+\))*+\)"  # i18next's way to use another message,
_LINKED = rf"@(?:\.\w+)?:(?:{BRACES}|\([^()]*+\)|[^\s@|(){{}}]+)"  # and vue-i18n's.
_NAMED = r"(?<![A-Za-z0-9:/]):[a-z][A-Za-z0-9_]*+|__[a-z][A-Za-z0-9.]*+__"  # Laravel, old i18next.
_USUAL = Syntax(
    rf"[$%]?{BRACES}|[{{}}|]|{_NESTED}|{_LINKED}|{_NAMED}", reserved=r"[{}|]|\$t\(|@(?:\.\w+)?:"
)
# What stands between plural forms: for vue-i18n and Polyglot, for Laravel's "{0} a|[1,*] b", and
# for i18next's intervals, "(1)[a];(2-inf)[b];".
_BAR = re.compile(r"\|")
_RANGE = re.compile(r"(?:\A|\|)\s*+(?:\{\d+\}|\[[\d*]+,\s*[\d*]+\])|\|")
_INTERVAL = re.compile(r"(?:\A|\];)\s*+\([\w-]+\)\s*+\[|\];?\s*\Z")
_IN_INTERVAL = replace(_USUAL, reserved=f"{_USUAL.reserved}|;")
_CHROME = Syntax(rf"\$[\w@]+\$|\$\d|{BRACES}", doubled="$")
# These are syntax in some libraries, and may be text only in a message that has them already.
_RISKY = re.compile(r"@|<(?=[/A-Za-z])")

_Translate = Callable[[Pieces], Pieces]


@dataclass(frozen=True)
class _Message:
    string: String
    parts: list[Pieces]  # One, or each branch of a choice.
    write: Callable[[_Translate], str]


def is_label(key: object, value: str) -> bool:
    return key in ("label", "title") and is_language(value)


def read_labels(text: str, name: str, target_lang: str | None) -> Document:
    """A file of settings, in which only what is shown as a label is translated."""
    return read_messages(text, name, target_lang, only_labels=True)


def read_messages(
    text: str, name: str, target_lang: str | None, only_labels: bool = False
) -> Document:
    strings = list(read_strings(text, name))
    locale = next((string for string in strings if string.path == ("@@locale",)), None)
    is_arb = name.lower().endswith(".arb") or locale is not None
    strings, is_chrome = find_messages(strings)
    strings = [string for string in strings if string.text and not is_setting(string)]
    if only_labels:
        strings = [x for x in strings if x.path and is_label(x.path[-1], x.text)]
    is_icu = any(
        icu.TYPED_ARGUMENT.search(x.text) or x.path[-1:] == ("defaultMessage",) for x in strings
    )

    def read(string: String) -> _Message:
        if is_icu:
            try:
                return _icu_message(string, is_arb, target_lang)
            except ValueError as error:
                if icu.TYPED_ARGUMENT.search(string.text):
                    raise InputError(
                        f"{name}, {string.place}: {error}. Mend the message."
                    ) from None
        return _usual_message(string, _CHROME if is_chrome else _USUAL)

    messages = list(map(read, strings))
    if not target_lang:
        _check_no_plurals(messages, name)

    def edits(translations: Translations) -> Iterator[Edit]:
        queue, spell, changed = iter(translations), speller(text), None in translations
        for message in messages:
            if (new := _translated(message, [next(queue) for _ in message.parts])) is not None:
                yield message.string.start, message.string.end, spell(new)
                changed = True
        if changed and locale and target_lang:
            yield locale.start, locale.end, spell(target_lang.replace("-", "_"))

    segments = [
        Segment(part, each.string.place, key=each.string.key)
        for each in messages
        for part in each.parts
    ]
    return Document(text, segments, edits, as_language(locale.text) if locale else None)


def _icu_message(string: String, is_arb: bool, lang: str | None) -> _Message:
    quoting = not is_arb  # Unless it is told to, Flutter takes no apostrophe for a quotation mark.
    message = with_whole_sentences(icu.parse(string.text, quoting))
    whole = with_categories(message, lang, for_flutter=is_arb) if lang else message
    parts = list(dict.fromkeys(sentences(whole)))
    return _Message(string, parts, lambda translate: icu.spelled(whole, quoting, translate))


def _usual_message(string: String, syntax: Syntax) -> _Message:
    """No word or placeholder may cross from one plural form to another."""
    text, between = string.text, _BAR
    if text.startswith("(") and _INTERVAL.match(text):
        between, syntax = _INTERVAL, _IN_INTERVAL
    elif re.search(r"\|\s*+\[[\d*]+,", text):
        between = _RANGE
    taken = [found.span() for found in syntax.pattern.finditer(text) if len(found[0]) > 1]
    cuts = [
        at
        for found in between.finditer(text)
        if not any(start < found.start() < end for start, end in taken)  # As in {'|'}.
        for at in found.span()
    ]
    texts = [text[start:end] for start, end in pairwise([0, *cuts, len(text)])]
    forms = [syntax.read(form) for form in texts[::2]]

    def write(translate: _Translate) -> str:
        written = (syntax.write(translate(form), form) for form in forms)
        new = "".join(a + b for a, b in zip(written, [*texts[1::2], ""], strict=True))
        # The file may be for FormatJS, to which an apostrophe here would start a quotation.
        return new if re.search("'[{<]", text) else re.sub("'(?=[{<])", "’", new)

    return _Message(string, list(dict.fromkeys(filter(None, forms))), write)


def _check_no_plurals(messages: list[_Message], name: str) -> None:
    for message in messages:
        if re.search(r"\{\s*+[\w.]++\s*,\s*(plural|selectordinal)\s*,", message.string.text):
            raise InputError(
                f"{name}, {message.string.place}: plural forms depend on the language. "
                "Give --target-lang."
            )


def _translated(message: _Message, translations: Translations) -> str | None:
    """None if nothing changes. A blank translation changes nothing, as it would show nothing."""
    known = set(message.string.text)

    def safe(text: str) -> str:
        return _RISKY.sub(lambda found: found[0] if found[0] in known else full_width(found), text)

    changed = {
        part: joined(*(safe(piece) if isinstance(piece, str) else piece for piece in new))
        for part, new in zip(message.parts, translations, strict=True)
        if new and new != part and (tags_of(new) or text_of(new).strip())
    }
    return message.write(lambda part: changed.get(part, part)) if changed else None
