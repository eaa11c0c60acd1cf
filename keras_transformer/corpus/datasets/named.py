"""The data sets that can be given by name, and their splits."""

import functools
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from keras_transformer.corpus.datasets import aligning, chinese
from keras_transformer.corpus.datasets.chinese import built
from keras_transformer.corpus.datasets.sources import DOWNLOADS
from keras_transformer.corpus.holdout import hold_out, without_overlap
from keras_transformer.errors import InputError
from keras_transformer.formats.aligned import read_aligned
from keras_transformer.formats.files import File
from keras_transformer.formats.pairs import Corpus, Pair
from keras_transformer.formats.tables.delimited import read_delimited

SPLITS = ("train", "valid", "test")


@dataclass(frozen=True)
class Dataset:
    """A data set that runs from English into another language."""

    read: Callable[[str], Corpus]  # Takes the name of a split.
    target_lang: str
    terms: str
    splits: tuple[str, ...] = SPLITS


@functools.cache
def give_credit(name: str) -> None:
    """Once, however many of its splits are read."""
    print(f"{name}: {DATASETS[name].terms}", file=sys.stderr)


def read_dataset(name: str, split: str) -> Corpus:
    dataset = DATASETS[name]
    if split not in dataset.splits:
        raise InputError(f"{name} has no {split} split. It has: {', '.join(dataset.splits)}.")
    give_credit(name)
    return replace(
        dataset.read(split),
        name=name,
        format=f"data set, {split} split",
        source_lang="en",
        target_lang=dataset.target_lang,
        layout=None,
        dataset=name,
    )


def _multi30k(split: str, pattern: str) -> Corpus:
    stem = {"train": "train", "valid": "val", "test": "test_2016_flickr"}[split]
    return read_aligned(_file(pattern.format(stem, "en")), _file(pattern.format(stem, "de")))


def _tatoeba_de(split: str) -> Corpus:
    whole = read_delimited(_file("deu-eng.zip", "deu.txt"), (None, None))
    rest, test = hold_out(whole)
    return _holding(whole, test if split == "test" else _train_or_valid(rest, split))


def _tatoeba_zh(split: str) -> Corpus:
    stem = "tatoeba-test-v2021-08-07"
    test = read_aligned(_file(f"{stem}.eng"), _file(f"{stem}.cmn_Hans")).in_simplified()
    if split == "test":
        return test
    opus = read_aligned(_file("Tatoeba.cmn-en.en"), _file("Tatoeba.cmn-en.cmn"))
    manythings = read_delimited(_file("cmn-eng.zip", "cmn.txt"), (None, None))
    # The two overlap, and hold every test pair, some of them in Traditional characters.
    distinct = dict.fromkeys([*opus.in_simplified(), *manythings.in_simplified()])
    return _holding(test, _train_or_valid(without_overlap(distinct, test), split))


def _flores(split: str) -> Corpus:
    ending = {"valid": "dev", "test": "devtest"}[split]
    return read_aligned(_file(f"eng_Latn.{ending}"), _file(f"zho_Hans.{ending}"))


def _built(name: str, extract: Callable[[], Iterable[Pair]], terms: str) -> dict[str, Dataset]:
    """A set for training only. Sentences for judging are left out of it, but not single words."""

    def unseen() -> list[Pair]:
        readers = () if extract in (aligning.words, chinese.headwords) else (_tatoeba_zh, _flores)
        return [pair for read in readers for split in SPLITS[1:] for pair in read(split)]

    def read(split: str) -> Corpus:
        return _holding(Corpus(name, "", simplified=True), built(name, extract, unseen))

    return {name: Dataset(read, "zh", terms, ("train",))}


def _file(name: str, member: str | None = None) -> File:
    return File(DOWNLOADS[name].fetch(), member, encoding="utf-8")


def _train_or_valid(pairs: list[Pair], split: str) -> list[Pair]:
    train, valid = hold_out(pairs)
    return train if split == "train" else valid


def _holding(corpus: Corpus, pairs: list[Pair]) -> Corpus:
    """A split that is no file of its own numbers its pairs from 1."""
    return replace(corpus, pairs=pairs, places=range(1, len(pairs) + 1), place_name="pair", blank=0)


_MULTI30K_TERMS = (
    "for non-commercial research and education only. "
    "Credit: Elliott, Frank, Sima'an and Specia, Multi30K, 2016."
)
_OPEN_DICTIONARY = "MIT, ahpxex, Open English Dictionary."
DATASETS = {
    "multi30k": Dataset(lambda split: _multi30k(split, "{}.{}.gz"), "de", _MULTI30K_TERMS),
    "multi30k-tok": Dataset(
        lambda split: _multi30k(split, "{}.lc.norm.tok.{}"), "de", _MULTI30K_TERMS
    ),
    "tatoeba-de": Dataset(
        _tatoeba_de, "de", "CC BY 2.0, Tatoeba contributors (tatoeba.org), via manythings.org."
    ),
    "tatoeba-zh": Dataset(
        _tatoeba_zh,
        "zh",
        "CC BY 2.0 FR, Tatoeba contributors (tatoeba.org), via OPUS (Tiedemann, 2012) and "
        "manythings.org. Test split: CC BY-NC-SA 4.0, Tiedemann, The Tatoeba Translation "
        "Challenge, 2020.",
    ),
    "flores-zh": Dataset(
        _flores, "zh", "CC BY-SA 4.0, NLLB Team, FLORES-200, 2022.", ("valid", "test")
    ),
    **_built(
        "everyday-zh",
        lambda: chinese.everyday(_tatoeba_zh("train")),
        "CC BY 2.0 FR, Tatoeba contributors; CC BY 3.0, JEC Basic Sentence Data, Kyoto University "
        "and NICT; CC BY-SA 4.0, no7z, HSK sentences.",
    ),
    **_built(
        "examples-zh",
        chinese.dictionary_examples,
        f"{_OPEN_DICTIONARY} CC BY-SA 4.0, Ceelog, DictionaryByGPT4. Written by language models.",
    ),
    **_built("definitions-zh", chinese.definitions, f"{_OPEN_DICTIONARY} Written by Qwen3."),
    **_built("words-zh", chinese.headwords, f"{_OPEN_DICTIONARY} Written by Qwen3."),
    **_built("cedict-zh", aligning.words, "CC BY-SA 4.0, MDBG and contributors, CC-CEDICT."),
    **_built(
        "wikipedia-zh",
        chinese.wikipedia,
        "CC BY-SA, Wikipedia's authors. Translations: CC0, Fomicheva et al., MLQE-PE, 2020; free "
        "for any use, Google (Yang et al.), PAWS-X, 2019.",
    ),
    **_built(
        "articles-zh",
        chinese.articles,
        "CC BY-SA 4.0, Taiwan.md contributors. Translated by language models.",
    ),
    **_built(
        "bible-notes-zh",
        chinese.study_notes,
        "CC BY-SA 4.0, Tyndale House Publishers and Aquifer, Open Study Notes.",
    ),
    **_built(
        "interface-zh", chinese.interface_strings, "MIT, Godot Engine's authors and translators."
    ),
    **_built(
        "software-zh",
        chinese.software_strings,
        "The authors and translators of Indico and Spyder (MIT), NetBox and OpenStack Horizon "
        "(Apache-2.0), and Wagtail (BSD-3-Clause).",
    ),
    **_built(
        "manuals-zh",
        chinese.manuals,
        "PSF licence, Python Software Foundation. Translations: CC0, its Chinese translators.",
    ),
}
