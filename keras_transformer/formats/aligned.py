"""Two text files in which line n of one translates line n of the other."""

from collections.abc import Iterator
from itertools import zip_longest
from pathlib import PurePosixPath

from keras_transformer.errors import InputError
from keras_transformer.formats.encodings import Lines
from keras_transformer.formats.files import File
from keras_transformer.formats.pairs import Corpus
from keras_transformer.languages import common_language


def read_aligned(source: File, target: File, long_lines: bool = False) -> Corpus:
    source.check_limits(long_lines=long_lines)
    target.check_limits(long_lines=long_lines)
    sources, targets = Lines(source), Lines(target)
    return Corpus(
        name=f"{source} and {target}",
        format="two aligned files",
        encoding=" and ".join(dict.fromkeys([sources.encoding, targets.encoding])),
        source_lang=language_in_name(source, target),
        target_lang=language_in_name(target, source),
    ).filled(_entries(sources, targets))


def language_in_name(file: File, other: File) -> str | None:
    """The language in the part of a file's name that the other's lacks: "de" in train.de.gz."""
    parts, shared = (PurePosixPath(f.member or f.path.name).name.split(".") for f in (file, other))
    for part in reversed([part for part in parts if part not in shared]):
        last_word = part.replace("-", "_").rpartition("_")[2]
        if language := common_language(part) or common_language(last_word):
            return language
    return None


def _entries(sources: Lines, targets: Lines) -> Iterator[tuple[int, str, str]]:
    for number, (source, target) in enumerate(zip_longest(sources, targets), start=1):
        if source is not None and target is not None:
            yield number, source, target
        elif (source or target or "").strip():  # Blank lines after the end shift nothing.
            raise InputError(
                f"{sources.file} has {sum(1 for _ in sources):,} lines, but {targets.file} has "
                f"{sum(1 for _ in targets):,}. Aligned files need one line each for every pair: "
                "look for a missing line, or for a sentence broken over two."
            )
