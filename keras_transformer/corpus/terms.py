"""Glossaries. Unlike a corpus, one may have nothing at all in its second column."""

import os

from keras_transformer.corpus.inputs import expanded, find_files
from keras_transformer.errors import InputError, printable
from keras_transformer.formats.corpus_readers import read_file
from keras_transformer.formats.files import MAX_UNPACKED_MB, Encodings
from keras_transformer.formats.pairs import Corpus
from keras_transformer.formats.tables.rows import OneColumn


def read_terms(
    *paths: str | os.PathLike[str],
    source_lang: str | None = None,
    target_lang: str | None = None,
    candidates: Encodings = None,
) -> Corpus:
    files = [
        file
        for path in paths
        for file in find_files(expanded(path), None, MAX_UNPACKED_MB, candidates)
    ]
    if len(files) != 1:
        raise InputError(f"A glossary is one table, not {len(files)} files. Name one.")
    try:
        terms = read_file(files[0], (source_lang, target_lang))
    except OneColumn as error:
        rows = ((number, *[*cells, ""][:2]) for number, cells in error.rows)
        terms = Corpus(str(files[0]), "list").filled(rows)  # type: ignore[arg-type]
    except InputError as error:
        raise InputError(printable(str(error))) from None
    if not terms and not terms.one_sided:
        raise InputError(f"{files[0]} has no terms. Give one on each row, with its translation.")
    return terms
