"""Which message files translate each other, as en.json and zh.json do, and which two to read."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from keras_transformer.corpus.inputs import Input, Inputs
from keras_transformer.formats.files import File
from keras_transformer.formats.json.pairs import SUFFIXES, may_hold_messages, read_messages
from keras_transformer.formats.pairs import Corpus
from keras_transformer.languages import (
    Languages,
    choose_two,
    closeness,
    common_language,
    language_tag,
    runs_backwards,
    written_language,
)

_CODE = r"[a-z]{2,3}(?:[_-](?:[a-z]{4}|[a-z]{2}|\d{3})){0,2}"
# A folder's whole name, or before a dot in the file's. They may overlap, as in app_de.arb.
_IN_PATH = re.compile(rf"(?<=/)(?=({_CODE})/)|(?<=[/._-])(?=({_CODE})\.[^/]*$)", re.IGNORECASE)

_Pattern = tuple[str, str]  # What a path has before its language, and after.


def with_message_sets(inputs: Inputs, asked: Languages) -> Inputs:
    """Message files whose paths differ only in a language become one corpus.

    Those that are left go in twos, in the order given, if the user named them.
    """
    found = {
        index: given
        for index, given in enumerate(inputs.corpora)
        if len(given.files) == 1 and given.files[0].suffix in SUFFIXES
    }
    codes = {index: _codes_in_path(given.files[0]) for index, given in found.items()}
    twins: dict[_Pattern, set[str]] = defaultdict(set)
    for each in codes.values():
        for pattern, code in each.items():
            twins[pattern].add(code)

    def likelihood(pattern: _Pattern) -> tuple[bool, int]:
        """en/hr.json goes with zh/hr.json, and not with en/it.json."""
        return any(closeness("en", code) for code in twins[pattern]), len(twins[pattern])

    by_pattern: dict[_Pattern | None, dict[int, str | None]] = defaultdict(dict)
    for index, given in found.items() if len(found) > 1 else ():
        shared = [pattern for pattern in codes[index] if len(twins[pattern]) > 1]
        if (shared or given.named) and may_hold_messages(given.files[0], asked):
            best = max(shared, key=likelihood, default=None)
            by_pattern[best][index] = codes[index][best] if best else _own_code(codes[index])
    rest = list(by_pattern.pop(None, {}).items())
    couples = [dict(rest[start : start + 2]) for start in range(0, len(rest), 2)]
    corpora = dict(enumerate(inputs.corpora))
    for members in (*by_pattern.values(), *couples):
        languages = {found[index].files[0]: code for index, code in members.items()}
        if len(languages) > 1:
            replaced = [corpora.pop(index) for index in members]
            named = all(given.named for given in replaced)
            corpora[min(members)] = Input([*languages], None, named, [*languages.values()])
    return replace(inputs, corpora=[corpora[index] for index in sorted(corpora)])


def read_message_set(given: Input, asked: Languages) -> Corpus:
    codes, sides = given.message_languages, (0, 1)
    if len(codes) > 2 or not given.named:
        labels = list(map(str, codes))
        source, target = (flag and (_nearest(flag, labels) or flag) for flag in asked)
        if not (source or closeness("en", target)):
            source = _nearest("en", labels)
        name = f"The set of message files with {given.files[0]}"
        sides = choose_two(name, labels, (source, target))
    elif runs_backwards((codes[0], codes[1]), asked):
        sides = (1, 0)
    first, second = sides
    return read_messages(given.files[first], given.files[second], (codes[first], codes[second]))


def _codes_in_path(file: File) -> dict[_Pattern, str]:
    """Whatever may be a language, from left to right."""
    path = file.full_path.absolute().as_posix()
    return {
        (path[: found.start()], path[found.start() + len(code) :]): code
        for found in _IN_PATH.finditer(path)
        if common_language(code := found[1] or found[2])
    }


def _own_code(codes: dict[_Pattern, str]) -> str | None:
    """With no twin to confirm it, only a code in the file's name or its folder's counts."""
    for slashes in (0, 1):
        for (_, after), code in codes.items():
            if after.count("/") == slashes:
                return code
    return None


def _nearest(flag: str, codes: Sequence[str]) -> str | None:
    """For zh that is zh-CN and not zh-TW, and for en it is en-US if there is no plain en."""
    import langcodes

    def usual_region(code: str) -> str | None:
        return langcodes.get(language_tag(code) or "und").maximize().territory

    def fit(code: str) -> tuple[bool, int, bool]:
        same_script = written_language(code) == written_language(flag)
        return same_script, closeness(flag, code), usual_region(code) == usual_region(flag)

    return max((code for code in codes if closeness(flag, code)), key=fit, default=None)
