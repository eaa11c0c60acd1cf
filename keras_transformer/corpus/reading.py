"""`read_corpus`: from what the user named to pairs in the direction that they asked for."""

import os
from contextlib import suppress
from dataclasses import replace
from itertools import combinations
from pathlib import Path

from keras_transformer.corpus.datasets import DATASETS, SPLITS, read_dataset
from keras_transformer.corpus.files import MAX_UNPACKED_MB, File, find_files
from keras_transformer.corpus.formats.aligned import language_in_name, read_aligned
from keras_transformer.corpus.formats.choosing import READERS, read_file
from keras_transformer.corpus.formats.examples import likely_task, read_examples
from keras_transformer.corpus.languages import FLAGS, Languages, closeness, runs_backwards
from keras_transformer.corpus.lines import check_encoding
from keras_transformer.corpus.pairs import Corpus, check_task
from keras_transformer.corpus.report import printable
from keras_transformer.errors import InputError


def read_corpus(
    *files: str | os.PathLike[str],
    source_lang: str | None = None,
    target_lang: str | None = None,
    reverse: bool = False,
    encoding: str | None = None,
    split: str = "train",
    max_unpacked_mb: int = MAX_UNPACKED_MB,
    task: str = "translate",
) -> Corpus:
    """Read two line-aligned files, one file that holds both sides, or a data set by its name.

    `source_lang` and `target_lang` choose among the columns or languages of a file, and label the
    sides of one that names none. `reverse` then swaps the sides. `split` applies to data sets.

    With the `task` "summarize" or "answer", columns are found by their usual names, and the
    languages only label the sides.
    """
    asked = (source_lang, target_lang)
    try:
        _check_arguments(len(files), encoding, split)
        # A folder of that name, such as the data set's own, does not hide a data set.
        named = len(files) == 1 and files[0] in DATASETS and not Path(files[0]).is_file()
        _check_for_task(task, reverse, dataset=str(files[0]) if named else None)
        if named:
            corpus = _directed(read_dataset(str(files[0]), split), asked)
        else:
            found = _find([Path(file) for file in files], encoding, max_unpacked_mb)
            if task == "translate":
                corpus = _read_translations(found, asked)
            else:
                corpus = _read_for_task(found, asked, task)
    except InputError as error:
        raise InputError(printable(str(error))) from None  # Parsers quote the file in theirs.
    return corpus.swapped() if reverse else corpus


def _check_arguments(count: int, encoding: str | None, split: str) -> None:
    if count not in (1, 2):
        raise InputError(
            f"A corpus is one file, two aligned files or a data set's name, but {count} were given."
        )
    if split not in SPLITS:
        raise InputError(f"There is no split {split!r}. Choose from: {', '.join(SPLITS)}.")
    check_encoding(encoding)


def _check_for_task(task: str, reverse: bool, dataset: str | None) -> None:
    check_task(task)
    if task != "translate" and reverse:
        raise InputError(f"Only translations can be reversed. With --task {task}, omit --reverse.")
    if task != "translate" and dataset:
        raise InputError(
            f"{dataset} is a data set for translation. For --task {task}, give a file."
        )


def _find(paths: list[Path], encoding: str | None, max_unpacked_mb: int) -> list[File]:
    if len(paths) == 1 and not paths[0].suffix and not paths[0].exists():
        raise InputError(
            f"{paths[0]} is neither a file nor a data set. The data sets: {', '.join(DATASETS)}."
        )
    return [
        file
        for path in paths
        for file in _pick(path, find_files(path, encoding, max_unpacked_mb), len(paths) == 1)
    ]


def _read_for_task(files: list[File], asked: Languages, task: str) -> Corpus:
    if len(files) == 1:
        corpus = read_examples(files[0], task)
    elif task == "summarize":
        corpus = _read_two(files[0], files[1], long_lines=True)
    else:
        raise InputError("For --task answer, give one file with questions, contexts and answers.")
    if not corpus:
        parts = "a question, a context and an answer" if task == "answer" else "text and a summary"
        columns = f" in the columns {corpus.layout}" if corpus.layout else ""
        raise InputError(f"{corpus.name}: no example has {parts}{columns}. Give labelled examples.")
    return replace(corpus, task=task, source_lang=asked[0], target_lang=asked[1])


def _read_translations(files: list[File], asked: Languages) -> Corpus:
    if len(files) == 2:
        corpus = _labelled(_read_two(files[0], files[1]), asked)
    else:
        corpus = _read_one(files[0], asked)
    if not corpus:
        raise InputError(
            f"{corpus.name}: no pair has text on both sides. Give a corpus with finished "
            "translations; blank, untranslated and fuzzy entries are left out."
        )
    # A table's reader has followed the flags already: they may be headings or column numbers.
    return corpus if corpus.layout or len(files) == 2 else _directed(corpus, asked)


def _pick(path: Path, files: list[File], alone: bool) -> list[File]:
    """The corpus among a zip's files: the only one, or the only two named for their languages."""
    if len(files) == 1:
        return files
    if not files:
        raise InputError(f"{path} holds no data file. Give a zip with the corpus in it.")
    plain = sorted((file for file in files if file.suffix not in READERS), key=str)
    if alone and len(files) <= 10:
        couples = [
            [one, other]
            for one, other in combinations(plain, 2)
            if language_in_name(one, other) and language_in_name(other, one)
        ]
        if len(couples) == 1:
            return couples[0]
    raise InputError(
        f"{path} holds several files. Name the one or two to read, like {path}/{files[0].member}. "
        f"The choices are: {', '.join(str(file.member) for file in files[:40])}."
    )


def _read_one(file: File, asked: Languages) -> Corpus:
    try:
        return read_file(file, asked)
    except InputError as error:
        advice = ""
        with suppress(InputError):  # The file may not open at all.
            if task := likely_task(file):
                advice = f" If it holds no translations, try --task {task}."
        raise InputError(f"{error}{advice}") from None


def _read_two(source: File, target: File, long_lines: bool = False) -> Corpus:
    for file in (source, target):
        if file.suffix in READERS:
            raise InputError(
                f"{file}: a {file.suffix} file holds both sides, so give it alone. "
                "If it is plain text with one sentence on each line, rename it to .txt."
            )
    return read_aligned(source, target, long_lines)


def _labelled(corpus: Corpus, asked: Languages) -> Corpus:
    """Turn a corpus round if the flags ask for that, and name its sides after them."""
    corpus = corpus.turned_to(*asked)
    source, target = asked[0] or corpus.source_lang, asked[1] or corpus.target_lang
    return replace(corpus, source_lang=source, target_lang=target)


def _directed(corpus: Corpus, asked: Languages) -> Corpus:
    """The same for a corpus that declares its languages, which the flags may not contradict."""
    found = (corpus.source_lang, corpus.target_lang)
    turned = found[::-1] if runs_backwards(found, asked) else found
    for flag, wanted, language in zip(FLAGS, asked, turned, strict=True):
        if wanted and language and not closeness(wanted, language):
            raise InputError(
                f"{corpus.name} has no language for {flag} {wanted}. It runs from "
                f"{found[0] or 'an unnamed language'} to {found[1] or 'an unnamed language'}: "
                "name those, or leave the flags out."
            )
    labelled = _labelled(corpus, asked)
    return replace(labelled, source_lang=turned[0] or asked[0], target_lang=turned[1] or asked[1])
