"""Two JSON files of messages, one for each language, whose strings are paired by key."""

import re
from bisect import bisect_right
from collections.abc import Hashable, Iterator
from contextlib import suppress
from dataclasses import replace

from keras_transformer.errors import InputError, NotACorpus
from keras_transformer.formats.encodings import Lines
from keras_transformer.formats.files import File
from keras_transformer.formats.json.records import (
    DECODER,
    SURROGATE,
    read_jsonl,
    starts_like_corpus,
)
from keras_transformer.formats.json.strings import String, find_messages, read_strings
from keras_transformer.formats.pairs import Corpus, Message
from keras_transformer.languages import Languages

SUFFIXES = (".json", ".arb")

_OBJECT = re.compile(rb"[^{\[]*\{")
_CHOICE = re.compile(r"\{\s*+[\w.-]++\s*,\s*(plural|select|selectordinal)\s*,")


def may_hold_messages(file: File, asked: Languages) -> bool:
    """Whether it is one object that holds no pairs. A damaged one is reported when it is read."""
    try:
        if file.suffix not in SUFFIXES or not _OBJECT.match(file.read(4096)):
            return False
        file.check_limits(long_lines=True)
        text = "".join(Lines(file))
        whole, end = DECODER.raw_decode(text, text.index("{"))
    except (InputError, RecursionError):
        return False
    except ValueError:
        return not starts_like_corpus(file, "translate")
    if text[end:].lstrip().startswith("{") or isinstance(whole.get("data"), list):
        return False
    with suppress(InputError):  # {"en": "Yes", "de": "Ja"} is a corpus by itself.
        return not read_jsonl(file, asked)
    return True


def read_messages(source: File, target: File, languages: Languages) -> Corpus:
    """It has each message that both files have. Those fit to train on are its pairs."""
    ours, theirs = _Messages(source), _Messages(target)
    name = f"{source} and {target}"
    shared = [key for key in ours.by_key if key in theirs.by_key]
    if 2 * len(shared) < min(len(ours.by_key), len(theirs.by_key)):
        raise NotACorpus(
            f"{name} have {'few keys' if shared else 'no key'} in common. Give two files that "
            "have the same messages under the same keys, one for each language."
        )
    rows = [(0, "", "")] * (len(ours.by_key | theirs.by_key) - len(shared))
    messages, damaged = [], []
    for key in shared:
        string, translation = ours.by_key[key], theirs.by_key[key].text
        if SURROGATE.search(string.text + translation):
            damaged.append(f"{string.place}: it has half of a character")
            continue
        if string.text.strip() and translation.strip():
            messages.append(Message(string.key, string.text, translation))
        is_fit = _is_fit(string.text, translation)
        rows.append((ours.line_of(string), string.text, translation) if is_fit else (0, "", ""))
    encoding = " and ".join(dict.fromkeys([ours.encoding, theirs.encoding]))
    source_lang, target_lang = languages[0] or ours.locale, languages[1] or theirs.locale
    empty = Corpus(name, "two message files", encoding, source_lang, target_lang)
    return replace(empty.filled(rows), messages=messages, damaged=damaged)


def _is_fit(source: str, target: str) -> bool:
    """Not a copy that awaits translation, nor plural forms, of which each language has its own."""
    has_forms = _CHOICE.search(source + target) or source.count("|") != target.count("|")
    return source.strip() != target.strip() and not has_forms


class _Messages:
    def __init__(self, file: File) -> None:
        lines = Lines(file)
        text = "".join(lines)
        strings = list(read_strings(text, str(file)))
        self.encoding = lines.encoding
        self.locale = next((s.text for s in strings if s.path == ("@@locale",)), None)
        self.by_key = dict(_keyed(find_messages(strings)[0]))
        self._line_ends = [found.end() for found in re.finditer(r"\r\n?|\n", text)]

    def line_of(self, string: String) -> int:
        return bisect_right(self._line_ends, string.start) + 1


def _keyed(messages: list[String]) -> Iterator[tuple[Hashable, String]]:
    """Each with what its translation is found by."""

    def lists_around(string: String) -> dict[Hashable, int]:
        return {string.path[:n]: key for n, key in enumerate(string.path) if isinstance(key, int)}

    last = {path: index for each in messages for path, index in lists_around(each).items()}
    for string in messages:
        # FormatJS extracts {"id": {"defaultMessage": ...}}, and a translation is often {"id": ...}.
        is_record = string.path[1:] in (("message",), ("defaultMessage",))
        # Items have only their order to go by, so lists of different lengths do not match.
        lengths = tuple(last[path] for path in lists_around(string))
        yield (string.path[:1] if is_record else string.path, lengths), string
