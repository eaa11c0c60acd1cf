"""`read_corpus`: from what the user named to pairs in the direction that they asked for."""

from collections.abc import Mapping

from keras_transformer.corpus.datasets import SPLITS
from keras_transformer.corpus.inputs import FileName, Inputs, find_inputs
from keras_transformer.corpus.message_sets import with_message_sets
from keras_transformer.corpus.several import read_several
from keras_transformer.corpus.single import read_single
from keras_transformer.corpus.weights import weights_of
from keras_transformer.errors import InputError, printable_errors
from keras_transformer.formats.encodings import check_encoding
from keras_transformer.formats.files import MAX_UNPACKED_MB
from keras_transformer.formats.pairs import Corpus, check_task
from keras_transformer.languages import Languages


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
        inputs = find_inputs(files, encoding, max_unpacked_mb)
        asked = (source_lang, target_lang)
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
        return read_single(inputs.corpora[0], asked, task, split)
    each = weights_of(inputs.corpora, weights or {})
    return read_several(inputs, each, asked, task, split, skip_bad_files)
