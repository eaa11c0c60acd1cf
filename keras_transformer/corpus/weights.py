"""How often training meets the pairs of each file."""

from collections.abc import Iterable, Mapping, Sequence
from hashlib import blake2b
from pathlib import Path

from keras_transformer.corpus.inputs import FileName, Input, expanded
from keras_transformer.errors import InputError
from keras_transformer.formats.pairs import Pair

MAX_WEIGHT = 100


def parse_weights(flags: Iterable[str] | None) -> dict[FileName, float]:
    weights: dict[FileName, float] = {}
    for flag in flags or ():
        name, _, number = flag.rpartition("=")
        try:
            weights[name] = float(number if name else "")
        except ValueError:
            raise InputError(
                f"--weight takes a corpus and a number, like small.tmx=3; not {flag}."
            ) from None
    return weights


def weights_of(corpora: Sequence[Input], weights: Mapping[FileName, float]) -> list[float]:
    """A weight is for a data set, a file, or all in a folder or zip. The innermost one counts."""
    for name, weight in weights.items():
        if not (isinstance(weight, int | float) and 0 <= weight <= MAX_WEIGHT):
            raise InputError(f"The weight of {name} must be from 0 to {MAX_WEIGHT}, not {weight}.")
    names = {_key(name): name for name in weights}
    unused, found = dict(names), []
    for corpus in corpora:
        paths = [_key(file.full_path) for file in corpus.files] if weights else []
        folders = [folder for path in paths for folder in path.parents]
        folders.sort(key=lambda folder: -len(folder.parts))
        places = [*paths, *folders] if paths else [_key(str(corpus.dataset))]
        matches = [place for place in places if place in names]
        found.append(weights[names[matches[0]]] if matches else 1)
        for place in matches:
            unused.pop(place, None)
    if unused:
        raise InputError(
            f"{next(iter(unused.values()))} has a weight, but is none of the corpora. Give it as "
            "a corpus too, or name a file or folder inside one."
        )
    return found


def repeated(pairs: Iterable[Pair], weights: Mapping[Pair, float]) -> list[Pair]:
    """A weight of 2.5 gives each pair twice, and half of them, chosen by a hash, once more."""
    result: list[Pair] = []
    for pair in pairs:
        times, share = divmod(weights.get(pair, 1), 1)
        result += [pair] * (int(times) + bool(share and _chance(pair) < share))
    return result


def _chance(pair: Pair) -> float:
    return int.from_bytes(blake2b("\t".join(pair).encode(), digest_size=4).digest()) / 2**32


def _key(name: FileName) -> Path:
    path = expanded("standard input" if name == "-" else name)
    return (
        path.parent.resolve() / path.name
        if path.is_symlink() and path.is_file()
        else path.resolve()
    )
