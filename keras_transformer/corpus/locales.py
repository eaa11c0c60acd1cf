"""Which of many corpora belong together: one language on each side, in one direction."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from keras_transformer.errors import InputError
from keras_transformer.formats.files import File
from keras_transformer.formats.pairs import Corpus
from keras_transformer.languages import (
    FLAGS,
    Languages,
    closeness,
    common_language,
    language_tag,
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
