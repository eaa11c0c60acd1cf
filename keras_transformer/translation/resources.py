"""Reading a user's glossary and translation memory, in the model's direction.

The readers of files are imported only when a file is given.
"""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from keras_transformer.corpus.report import notices
from keras_transformer.errors import InputError, printable_errors
from keras_transformer.formats.files import MAX_UNPACKED_MB
from keras_transformer.formats.pairs import Corpus, Pair
from keras_transformer.languages import Languages, closeness
from keras_transformer.translation.arguments import checked_pairs
from keras_transformer.translation.glossary import Glossary
from keras_transformer.translation.memory import Memory

FileName = str | os.PathLike[str]
Given = FileName | Mapping[str, str] | Iterable[Pair] | Iterable[FileName] | None


@dataclass(frozen=True)
class Resources:
    glossary: Glossary = field(default_factory=Glossary)
    memory: Memory = field(default_factory=Memory)
    files: Sequence[Path] = ()  # From which they were read.
    notices: Sequence[str] = ()  # Of what could not be.


def read_resources(
    glossary: Given, memory: Given, languages: Languages, skip_bad_files: bool = False
) -> Resources:
    """Each is a file's name, a dict, or pairs. A memory may be whatever `read_corpus` takes."""
    glossary, memory = _listed(glossary), _listed(memory)
    files: list[Path] = []
    if _is_files(glossary):
        glossary, files = _read_glossary(glossary, languages)
    if _is_files(memory):
        memory, more = _read_memory(memory, languages, skip_bad_files)
        files += more
    terms, pairs = _corpus(glossary, languages), _corpus(memory, languages)
    found = [*notices(terms), *notices(pairs)]
    return Resources(Glossary([*terms, *terms.one_sided]), Memory(pairs), files, found)


def _listed(given: Given) -> Any:
    if isinstance(given, str | os.PathLike):
        return [given]
    if isinstance(given, Corpus):
        return given
    return list(given.items() if isinstance(given, Mapping) else given or ())


def _is_files(given: Any) -> bool:
    return len(given) > 0 and all(isinstance(item, str | os.PathLike) for item in given)


def _corpus(given: Any, languages: Languages) -> Corpus:
    if not isinstance(given, Corpus):
        return Corpus("", "", pairs=checked_pairs(given))
    corpus = given.turned_to(*languages)
    for wanted, found in zip(languages, (corpus.source_lang, corpus.target_lang), strict=True):
        if wanted and found and not closeness(wanted, found):
            raise InputError(
                f"{corpus.name} has {found} where the model has {wanted}. Give a file in the "
                "model's languages."
            )
    return corpus


def _read_glossary(names: list[FileName], languages: Languages) -> tuple[Corpus, list[Path]]:
    from keras_transformer.corpus.inputs import expanded
    from keras_transformer.corpus.terms import read_terms
    from keras_transformer.formats.encodings import encodings_of

    def read(asked: Languages) -> Corpus:
        return read_terms(
            *names, source_lang=asked[0], target_lang=asked[1], candidates=encodings_of(languages)
        )

    return _in_languages(read, languages), list(map(expanded, names))


def _read_memory(
    names: list[FileName], languages: Languages, skip_bad_files: bool
) -> tuple[Corpus, list[Path]]:
    from keras_transformer.corpus.inputs import expanded, find_inputs
    from keras_transformer.corpus.reading import read_inputs
    from keras_transformer.formats.encodings import encodings_of

    with printable_errors():
        inputs = find_inputs(names, None, MAX_UNPACKED_MB, encodings_of(languages))
        read = partial(read_inputs, inputs, skip_bad_files=skip_bad_files)
        corpus = _in_languages(read, languages) if inputs.is_one else read(languages)
    inside = {name for x in corpus.parts if x.pairs for name in (x.name, *x.name.split(" and "))}
    return corpus, [*map(expanded, names), *map(Path, inside)]


def _in_languages(read: Callable[[Languages], Corpus], languages: Languages) -> Corpus:
    """The model's languages choose among a file's only if it has more than two."""
    with suppress(InputError):
        return read((None, None))
    return read(languages)
