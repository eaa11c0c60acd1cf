"""Reading a user's glossary and translation memory, in the model's direction."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from keras_transformer.corpus import Corpus, Pair, read_corpus
from keras_transformer.corpus.languages import Languages, closeness
from keras_transformer.corpus.terms import read_terms
from keras_transformer.errors import InputError
from keras_transformer.protection.glossary import Glossary
from keras_transformer.protection.memory import Memory
from keras_transformer.translation.checks import checked_pairs

FileName = str | os.PathLike[str]
Given = FileName | Mapping[str, str] | Iterable[Pair] | Iterable[FileName] | None


@dataclass(frozen=True)
class Aids:
    glossary: Glossary = field(default_factory=Glossary)
    memory: Memory = field(default_factory=Memory)
    files: Sequence[Path] = ()  # From which they were read.


def read_aids(glossary: Given, memory: Given, languages: Languages) -> Aids:
    """Each is a file's name, a dict, or pairs. A memory may be two aligned files too."""
    listed = _listed(glossary), _listed(memory)
    terms = _corpus(listed[0], languages, read_terms)
    return Aids(
        Glossary([*terms, *terms.one_sided]),
        Memory(_corpus(listed[1], languages, read_corpus)),
        [Path(name).expanduser() for each in listed if _is_files(each) for name in each],
    )


def _listed(given: Given) -> Any:
    if isinstance(given, str | os.PathLike):
        return [given]
    if isinstance(given, Corpus):
        return given
    return list(given.items() if isinstance(given, Mapping) else given or ())


def _is_files(given: Any) -> bool:
    return len(given) > 0 and all(isinstance(item, str | os.PathLike) for item in given)


def _corpus(given: Any, languages: Languages, read: Callable[..., Corpus]) -> Corpus:
    if _is_files(given):
        given = _read(read, given, languages)
    elif not isinstance(given, Corpus):
        return Corpus("", "", pairs=checked_pairs(given))
    corpus = given.turned_to(*languages)
    for wanted, found in zip(languages, (corpus.source_lang, corpus.target_lang), strict=True):
        if wanted and found and not closeness(wanted, found):
            raise InputError(
                f"{corpus.name} has {found} where the model has {wanted}. Give a file in the "
                "model's languages."
            )
    return corpus


def _read(read: Callable[..., Corpus], files: list[FileName], languages: Languages) -> Corpus:
    """The model's languages choose among a file's only if it has more than two."""
    with suppress(InputError):
        return read(*files)
    return read(*files, source_lang=languages[0], target_lang=languages[1])
