"""`read_corpus`: from what the user named to one corpus, in the direction that they asked for."""

import re
from array import array
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from keras_transformer.corpus.datasets.named import SPLITS, read_dataset
from keras_transformer.corpus.inputs import FileName, Input, Inputs, find_inputs
from keras_transformer.corpus.locales import (
    chosen_locales,
    gettext_locale,
    is_in_one_language,
    languages_in_paths,
    languages_of,
    locale_in_path,
    read_message_set,
    usual_direction,
    with_message_sets,
)
from keras_transformer.corpus.weights import weights_of
from keras_transformer.errors import InputError, NotACorpus, OtherLanguages, printable_errors
from keras_transformer.formats.aligned import language_in_name, read_aligned
from keras_transformer.formats.corpus_readers import is_table, read_file
from keras_transformer.formats.encodings import check_encoding, encodings_of
from keras_transformer.formats.examples import likely_task, read_examples
from keras_transformer.formats.files import MAX_UNPACKED_MB, File
from keras_transformer.formats.json.pairs import SUFFIXES
from keras_transformer.formats.json.records import starts_like_corpus
from keras_transformer.formats.pairs import Corpus, Pair, Part, check_task
from keras_transformer.languages import (
    FLAGS,
    Languages,
    choose_two,
    closeness,
    language_tag,
    runs_backwards,
    written_language,
)


def read_corpus(
    *files: FileName,
    source_lang: str | None = None,
    target_lang: str | None = None,
    reverse: bool = False,
    encoding: str | None = None,
    split: str = "train",
    max_unpacked_mb: int = MAX_UNPACKED_MB,
    task: str = "translate",
    weights: Mapping[FileName, float] | None = None,
    skip_bad_files: bool = False,
) -> Corpus:
    """Read files, folders, zips, pipes and data sets as one corpus. Two aligned files are one.

    `source_lang` and `target_lang` choose among files, and among the columns or languages of each,
    and label sides that name none. `reverse` then swaps the sides. `split` applies to data sets.
    `weights` say how often training meets the pairs of a file or a folder; here each comes once.

    With the `task` "summarize" or "answer", columns are found by their usual names, and the
    languages only label the sides.
    """
    with printable_errors():
        if split not in SPLITS:
            raise InputError(f"There is no split {split!r}. Choose from: {', '.join(SPLITS)}.")
        check_encoding(encoding)
        check_task(task)
        if task != "translate" and reverse:
            raise InputError(
                f"Only translations can be reversed. With --task {task}, omit --reverse."
            )
        asked = (source_lang, target_lang)
        inputs = find_inputs(files, encoding, max_unpacked_mb, encodings_of(asked, rare=True))
        corpus = read_inputs(inputs, asked, task, split, weights, skip_bad_files)
    return corpus.swapped() if reverse else corpus


def read_inputs(
    inputs: Inputs,
    asked: Languages,
    task: str = "translate",
    split: str = "train",
    weights: Mapping[FileName, float] | None = None,
    skip_bad_files: bool = False,
) -> Corpus:
    if task == "translate":
        inputs = with_message_sets(inputs, asked)
    if inputs.is_one and not weights:
        corpus = read_single(inputs.corpora[0], asked, task, split)
    else:
        each = weights_of(inputs.corpora, weights or {})
        corpus = read_several(inputs, each, asked, task, split, skip_bad_files)
    if any(file.encoding for given in inputs.corpora for file in given.files):
        return corpus
    parts: Sequence[Corpus | Part] = corpus.parts or [corpus]
    undeclared = (x for x in parts if x.format not in ("PO", "XLIFF", "TMX"))
    legacy = (x for x in undeclared if re.search(r"(^| and )(?!utf|ascii)\w", x.encoding or ""))
    return replace(corpus, guessed=[f"{each.name} is read as {each.encoding}" for each in legacy])


def read_single(given: Input, asked: Languages, task: str, split: str) -> Corpus:
    """A corpus that is given alone must have pairs."""
    if task != "translate":
        corpus = read_for_task(given, asked, task)
        if not corpus:
            raise InputError(f"{corpus.name}: {lack_of_examples(corpus)}. Give labelled examples.")
        return corpus
    corpus = read_translations(given, asked, split)
    if not corpus:
        raise InputError(
            f"{corpus.name}: no pair has text on both sides. Give a corpus with finished "
            f"translations. Dropped: {corpus.blank:,} blank, untranslated, draft or fuzzy."
            + "".join(f" Damaged: {unit}." for unit in corpus.damaged[:1])
        )
    if corpus.layout:  # A table's reader has followed the flags: they may be headings or numbers.
        return corpus
    is_aligned = len(given.files) > 1 and not given.message_languages
    return labelled(corpus, asked) if is_aligned else directed(corpus, asked)


def read_translations(given: Input, asked: Languages, split: str) -> Corpus:
    """As the corpus has them, but for the choice among several columns or languages."""
    if given.dataset:
        return read_dataset(given.dataset, split)
    if given.message_languages:
        return read_message_set(given, asked)
    if len(given.files) > 1:
        return read_aligned(*_two_of(given.files, asked))
    try:
        return read_file(given.files[0], asked)
    except InputError as error:
        advice = ""
        with suppress(InputError):  # The file may not open at all.
            if task := likely_task(given.files[0]):
                advice = f" If it holds no translations, try --task {task}."
        kind = next(k for k in (NotACorpus, OtherLanguages, InputError) if isinstance(error, k))
        raise kind(f"{error}{advice}") from None


def read_for_task(given: Input, asked: Languages, task: str) -> Corpus:
    if given.dataset:
        raise InputError(f"{given} is a data set for translation. For --task {task}, give a file.")
    if len(given.files) == 1:
        corpus = read_examples(given.files[0], task)
    elif task == "summarize" and len(given.files) == 2:
        corpus = read_aligned(given.files[0], given.files[1], long_lines=True)
    else:
        wanted = "questions, contexts and answers" if task == "answer" else "texts and summaries"
        raise NotACorpus(f"{given}: for --task {task}, give one file with {wanted}.")
    return replace(corpus, task=task, source_lang=asked[0], target_lang=asked[1])


def lack_of_examples(corpus: Corpus) -> str:
    answers = corpus.task == "answer"
    parts = "a question, a context and an answer" if answers else "text and a summary"
    return f"no example has {parts}{f' in the columns {corpus.layout}' if corpus.layout else ''}"


def labelled(corpus: Corpus, asked: Languages) -> Corpus:
    """Turn a corpus round if the flags ask for that, and name its sides after them."""
    corpus = corpus.turned_to(*asked)
    source, target = asked[0] or corpus.source_lang, asked[1] or corpus.target_lang
    return replace(corpus, source_lang=source, target_lang=target)


def directed(corpus: Corpus, asked: Languages) -> Corpus:
    """The same for a corpus that declares its languages, which the flags may not contradict."""
    found = (corpus.source_lang, corpus.target_lang)
    turned = found[::-1] if runs_backwards(found, asked) else found
    for flag, wanted, language in zip(FLAGS, asked, turned, strict=True):
        if wanted and language and not closeness(wanted, language):
            raise OtherLanguages(
                f"{corpus.name} has no language for {flag} {wanted}. It runs from "
                f"{found[0] or 'an unnamed language'} to {found[1] or 'an unnamed language'}: "
                "name those, or leave the flags out."
            )
    corpus = corpus.turned_to(*asked)
    return replace(corpus, source_lang=turned[0] or asked[0], target_lang=turned[1] or asked[1])


def _two_of(files: Sequence[File], asked: Languages) -> tuple[File, File]:
    """Aligned files may come in more than two languages."""
    if len(files) == 2:
        return files[0], files[1]
    names = [language_in_name(file, files[n - 1]) or file.name for n, file in enumerate(files)]
    source, target = choose_two(f"{files[0]} and the files aligned with it", names, asked)
    return files[source], files[target]


_KINDS, _LANGUAGES, _EMPTY = "of other kinds", "in other languages", "with no finished pair"
_NO_TRANSLATION = (
    "this table seems to be no translation. If it is one, head its columns with their languages, "
    "or name the file itself."
)
_SHOWN_NAMES = 3
_KEY = re.compile(r"[a-z\d/-]+([._][a-z\d/-]+)+", re.IGNORECASE)


def read_several(
    inputs: Inputs,
    weights: Sequence[float],
    asked: Languages,
    task: str,
    split: str,
    skip_bad_files: bool,
) -> Corpus:
    name = ", ".join(inputs.names[:_SHOWN_NAMES])
    if len(inputs.names) > _SHOWN_NAMES:
        name += f" and {len(inputs.names) - _SHOWN_NAMES:,} more"
    passed, errors = Counter({_KINDS: inputs.other_kinds}), [*inputs.errors]
    found: list[tuple[Corpus, float]] = []
    are_turned = set()  # Of the catalogues that do not name their source language.
    example, unlabelled, strays = "", [], []
    in_paths = languages_in_paths([given.files[0] for given in inputs.corpora if given.files])
    for given, weight in zip(inputs.corpora, weights, strict=True):
        if not weight:
            passed["of weight 0"] += len(given.files) or 1
            continue
        try:
            in_path = in_paths.get(given.files[0]) if given.files else None
            corpus = _read(given, asked, task, split, in_path or (None, None))
            declared = corpus
            if task == "translate" and not corpus.layout:
                corpus = directed(corpus, asked)
            if task == "translate" and corpus:
                if not (declared.names_language and any(languages_of(declared))):
                    unlabelled.append(corpus.name)
                elif not (declared.layout or declared.source_lang):
                    are_turned.add(declared.runs_against(*asked))
        except OtherLanguages as error:
            passed[_LANGUAGES] += len(given.files) or 1
            example = example or f" {error}"
        except InputError as error:
            if not given.named and (isinstance(error, NotACorpus) or _is_settings(given, task)):
                passed[_KINDS] += len(given.files)
                if task == "translate" and _is_filled_table(given):
                    strays.append(f"{given}: {_NO_TRANSLATION}")
            else:
                errors.append(error)
        else:
            found.append((corpus, weight))
            passed[_LANGUAGES] += len(given.message_languages[2:])
    has_pairs = any(corpus for corpus, _ in found)
    if errors and not (skip_bad_files and has_pairs):
        others = f" {len(errors) - 1:,} more cannot be read." if len(errors) > 1 else ""
        advice = " To go on without bad files, give --skip-bad-files." if has_pairs else ""
        raise InputError(f"{errors[0]}{others}{advice}")
    if not has_pairs:
        passed[_EMPTY] = len(found)
        example += "".join(f" {stray}" for stray in strays[:1])
        reasons = ", ".join(_counted(passed)) or "none"
        raise InputError(
            f"{name}: no file has pairs to read. Files passed over: {reasons}.{example} "
            "Give TMX, XLIFF, PO, tables, JSON, aligned files like train.en and train.de, "
            "or message files like en.json and de.json."
        )
    languages = asked
    if task == "translate":
        if len(are_turned) > 1:
            raise InputError(
                f"{name}: the catalogues for {asked[0]} and for {asked[1] or 'other languages'} "
                "translate a third language, not each other. With --source-lang and "
                "--target-lang, name one of them and the language of their msgids."
            )
        count = len(found)
        unlabelled = unlabelled if len(unlabelled) < sum(bool(c) for c, _ in found) else []
        found, languages = _in_one_direction(name, found, asked)
        passed[_LANGUAGES] += count - len(found)
    whole = Corpus(name, "", None, *languages, task=task, passed_over=_counted(passed))
    skipped = [*map(str, errors), *strays]
    return replace(_joined(whole, found), skipped=skipped, unlabelled=unlabelled)


def _read(given: Input, asked: Languages, task: str, split: str, in_path: Languages) -> Corpus:
    """A file's place may say what language it is in, and that it is no corpus after all."""
    file = given.files[0] if len(given.files) == 1 else None
    if file and not given.named and (file.suffix == ".pot" or not file.read(4096).strip()):
        raise NotACorpus(f"{file} is a template, or empty.")
    if task != "translate":
        return read_for_task(given, asked, task)
    if locale := file and gettext_locale(file):
        _check_wanted(given, locale, asked)
    corpus = read_translations(given, asked, split)
    if not given.named and not (corpus.headed and _has_words(corpus)):
        raise NotACorpus(f"{given} holds other data.")
    if given.message_languages:
        if not given.named and len(set(map(written_language, map(str, languages_of(corpus))))) < 2:
            raise OtherLanguages(f"{corpus.name} are in one language.")
        return corpus
    if not (file or given.named):  # Aligned files are found by the alphabet, which says nothing.
        corpus = corpus.turned_to("en", None)
    if corpus.layout and corpus.names_language:
        return corpus
    source, target = (None, None) if corpus.layout else languages_of(corpus)
    if not target and (file or not source):
        source, target = source or in_path[0], in_path[1]
    if file and not (target or (corpus.layout and given.named)):  # my.tsv need not be Burmese.
        target = locale_in_path(file, is_table=bool(corpus.layout))
    if not (target := locale or target) and corpus.layout:
        return corpus
    corpus = replace(
        corpus, source_lang=source, target_lang=target, layout=None, names_language=True
    )
    if file and is_in_one_language(corpus):
        raise OtherLanguages(f"{file} has {target} on both sides.")
    return corpus


def _is_filled_table(given: Input) -> bool:
    file, *others = given.files
    return not others and is_table(file) and bool(file.read(4096).strip())


def _is_settings(given: Input, task: str) -> bool:
    """JSON that does not parse may be a tsconfig.json, with its comments."""
    with suppress(InputError):
        if given.files[0].suffix in SUFFIXES and not given.message_languages:
            return not starts_like_corpus(given.files[0], task)
    return False


def _check_wanted(given: Input, locale: str, asked: Languages) -> None:
    """Most of a tree of catalogues need not be opened."""
    if asked[1] and language_tag(asked[1]) and not any(closeness(a, locale) for a in asked):
        raise OtherLanguages(f"{given} is in {locale}.")


def _has_words(corpus: Corpus) -> bool:
    """Not numbers, nor keys such as menu.open, which some catalogues have for a source."""
    sample = corpus[:200]
    worded = sum(all(any(map(str.isalpha, side)) for side in pair) for pair in sample)
    keyed = sum(bool(_KEY.fullmatch(source)) and source != target for source, target in sample)
    return 2 * worded >= len(sample) >= 2 * keyed


def _in_one_direction(
    name: str, found: list[tuple[Corpus, float]], asked: Languages
) -> tuple[list[tuple[Corpus, float]], Languages]:
    direction = usual_direction([corpus for corpus, _ in found if corpus])
    found = [(corpus.turned_to(*direction), weight) for corpus, weight in found]
    labels: list[str | None] = [None, None]
    for side in (1, 0):
        codes = chosen_locales(name, [corpus for corpus, _ in found if corpus], side, asked[side])
        found = [each for each in found if languages_of(each[0])[side] in {*codes, None}]
        labels[side] = min(sorted(codes), key=len, default=None)
    return found, (labels[0], labels[1])


def _joined(whole: Corpus, found: Sequence[tuple[Corpus, float]]) -> Corpus:
    corpora = [corpus for corpus, _ in found]
    pairs: list[Pair] = []
    places, parts = array("I"), []
    for corpus, weight in found:
        span = range(len(pairs), len(pairs) + len(corpus))
        facts = corpus.name, corpus.format, corpus.encoding, corpus.place_name
        parts.append(Part(*facts, span, corpus.blank, len(corpus.damaged), weight))
        pairs += corpus.pairs
        places.extend(corpus.places)
    references: list[Sequence[str]] = []
    for corpus in corpora if any(corpus.references for corpus in corpora) else ():
        references += corpus.references or [(target,) for _, target in corpus]
    formats = Counter(corpus.format.partition(",")[0] for corpus in corpora)
    return replace(
        whole,
        format=", ".join(f"{kind} ({count:,})" for kind, count in formats.most_common()),
        encoding=", ".join(dict.fromkeys(filter(None, (c.encoding for c in corpora)))) or None,
        simplified=all(corpus.simplified for corpus in corpora),
        blank=sum(corpus.blank for corpus in corpora),
        damaged=[f"{corpus.name}, {unit}" for corpus in corpora for unit in corpus.damaged],
        pairs=pairs,
        places=places,
        references=references or (),
        messages=[message for corpus in corpora for message in corpus.messages],
        catalogues=[file for corpus in corpora for file in corpus.catalogues],
        parts=parts,
    )


def _counted(passed: Counter[str]) -> list[str]:
    return [f"{count:,} {reason}" for reason, count in passed.items() if count]
