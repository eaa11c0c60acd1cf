"""Which of many files belong together: one language on each side, in one direction."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from keras_transformer.corpus.inputs import Input, Inputs
from keras_transformer.errors import InputError
from keras_transformer.formats.files import File
from keras_transformer.formats.json.pairs import SUFFIXES, may_hold_messages, read_messages
from keras_transformer.formats.pairs import Corpus
from keras_transformer.languages import (
    FLAGS,
    Languages,
    choose_two,
    closeness,
    common_language,
    language_tag,
    runs_backwards,
    written_language,
)

_LOCALE = re.compile(r"(?:^|[._-])([a-z]{2,3}(?:[_-](?:[A-Z]{2}|[A-Z][a-z]{3}))*(?:@\w+)?)$")
_CODE = r"[a-z]{2}(?:[_-](?:[A-Z]{2}|[A-Z][a-z]{3}))*"
# One code or two, as a folder's whole name or just before an extension.
_IN_PATH = re.compile(rf"(?:(?<=/)|(?<=[._-])(?!.*/))({_CODE})(?:[_-]({_CODE}))?(?=/|\.[^/]*$)")
# In lower case these regions look like languages: pt-br is not Portuguese to Breton.
_REGIONAL = re.compile(r"(..).\1|pt.br|zh.(tw|sg)|(de|fr|it).ch|(fr|nl).be|fr.ca|es.(ar|co)|sv.se")


def gettext_locale(file: File) -> str | None:
    """The de in locale/de/LC_MESSAGES/a.po. Gettext goes by that, whatever the header says."""
    parts = file.full_path.absolute().parts[:-1]
    locale = parts[parts.index("LC_MESSAGES") - 1] if "LC_MESSAGES" in parts else ""
    return locale if _LOCALE.match(locale) and language_tag(locale) else None


def locale_in_path(file: File, is_table: bool) -> str | None:
    """The de in de.csv, messages.de.xlf or de/messages.po. For files that name none."""
    stem = file.name.rpartition(".")[0]
    if is_table:  # hr/pairs.tsv and pairs_it.tsv may be about departments.
        found = _LOCALE.fullmatch(stem.rpartition(".")[2])
    else:
        found = _LOCALE.search(stem) or _LOCALE.fullmatch(file.full_path.absolute().parent.name)
    return found[1] if found and common_language(found[1]) else None


def languages_in_paths(files: Sequence[File]) -> dict[File, Languages]:
    """For files that name none: both in en-de.tsv or en-de/a.tsv, and the target in de/a.csv.

    One code may be a word, as in hr/a.csv. It counts where two paths differ in nothing else.
    """
    found = [
        (file, code)
        for file in files
        for code in _IN_PATH.finditer(f"/{file.full_path.as_posix()}")
        if all(map(common_language, filter(None, code.groups())))
    ]
    twins = defaultdict(set)
    for _, code in found:
        twins[code.string[: code.start()], code.string[code.end() :]].add(code[0])
    levels = {before for (before, _), codes in twins.items() if len(codes) > 1}
    languages: dict[File, Languages] = {}
    for file, code in found:
        if code[2] and not _REGIONAL.fullmatch(code[0]):
            languages[file] = code[1], code[2]
        elif code.string[: code.start()] in levels:
            languages[file] = None, code[0]
    return languages


def is_in_one_language(corpus: Corpus) -> bool:
    """A catalogue for en_GB names no source language, and must not pass for German to English."""
    if corpus.source_lang:
        return corpus.source_lang == corpus.target_lang
    if not closeness("en", corpus.target_lang):
        return False
    sources, targets = ({w for pair in corpus[:200] for w in pair[n].split()} for n in (0, 1))
    return 2 * len(sources & targets) >= len(targets)


def usual_direction(corpora: Sequence[Corpus]) -> Languages:
    """That of most files, or of the first. Those that name both languages come before the rest."""
    directions = Counter(languages_of(corpus) for corpus in corpora)
    return max(directions, key=lambda each: (-each.count(None), directions[each]))


def languages_of(corpus: Corpus) -> Languages:
    return corpus.source_lang, corpus.target_lang


def chosen_locales(name: str, corpora: Sequence[Corpus], side: int, asked: str | None) -> set[str]:
    """The codes to read on one side. Regions mix, but scripts do not."""
    codes = Counter(code for corpus in corpora if (code := languages_of(corpus)[side]))
    if not codes:
        return set()
    if not (asked and language_tag(asked)):
        if len(set(map(written_language, codes))) > 1:
            choices = ", ".join(f"{code} ({count:,})" for code, count in sorted(codes.items()))
            raise InputError(
                f"{name}: the files are in several languages. Choose one with {FLAGS[side]}. "
                f"The choices, with their numbers of files: {choices}."
            )
        return set(codes)

    def fit(code: str) -> tuple[bool, int]:
        return written_language(code) == written_language(asked), min(closeness(asked, code), 2)

    top = max(codes, key=fit)
    alike = {code for code in codes if written_language(code) == written_language(top)}
    best = {code for code in alike if fit(code) == fit(top)}
    if side == 0 and closeness(asked, "en"):
        return alike
    texts: dict[str | None, set[str]] = {code: set() for code in alike}
    for corpus in corpora if alike != best else ():
        texts.get(languages_of(corpus)[side], set()).update(pair[1 - side] for pair in corpus)
    known = set().union(*(texts[code] for code in best))
    # de-AT adds to de. But pt_BR is not wanted for pt if it translates the same texts anew.
    return best | {
        code
        for code in alike - best
        if not (_has_region(asked) and _has_region(code))
        and 2 * len(texts[code] & known) <= min(len(texts[code]), len(known))
    }


def _has_region(code: str) -> bool:
    return bool(re.search(r"-([A-Z]{2}|\d{3})$", language_tag(code) or ""))


_LOCALE_CODE = r"[a-z]{2,3}(?:[_-](?:[a-z]{4}|[a-z]{2}|\d{3})){0,2}"
# A folder's whole name, or before a dot in the file's. They may overlap, as in app_de.arb.
_LOCALE_IN_PATH = re.compile(
    rf"(?<=/)(?=({_LOCALE_CODE})/)|(?<=[/._-])(?=({_LOCALE_CODE})\.[^/]*$)", re.IGNORECASE
)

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
        for found in _LOCALE_IN_PATH.finditer(path)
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
