"""Reading one corpus, in the direction that the user asked for."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from keras_transformer.corpus.datasets import read_dataset
from keras_transformer.corpus.inputs import Input
from keras_transformer.corpus.message_sets import read_message_set
from keras_transformer.errors import InputError, NotACorpus, OtherLanguages
from keras_transformer.formats.aligned import language_in_name, read_aligned
from keras_transformer.formats.corpus_readers import read_file
from keras_transformer.formats.examples import likely_task, read_examples
from keras_transformer.formats.files import File
from keras_transformer.formats.pairs import Corpus
from keras_transformer.languages import (
    FLAGS,
    Languages,
    choose_two,
    closeness,
    runs_backwards,
)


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
