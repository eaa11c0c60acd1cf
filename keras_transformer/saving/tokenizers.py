"""A translator's tokenizers as files. Run folders and exports hold the same ones."""

import json
from dataclasses import asdict
from pathlib import Path

from keras_transformer.storage.writing import replacing
from keras_transformer.text import Tokenizer
from keras_transformer.text.byte_level_tokenizer import ByteLevelTokenizer
from keras_transformer.text.listed_tokenizer import ListedTokenizer, Vocabulary

SOURCE, TARGET = "tokenizer.model", "target_tokenizer.model"
Tokenizers = tuple[Tokenizer, Tokenizer]  # The source's and the target's, often the same one.


def write_tokenizers(folder: Path, tokenizers: Tokenizers) -> list[str]:
    """Returns the names of the SentencePiece files. One that needs a list has it beside it."""
    named = dict(zip((SOURCE, TARGET), dict.fromkeys(tokenizers), strict=False))
    for name, tokenizer in reversed(named.items()):  # If the last is there, all are.
        if isinstance(tokenizer, ListedTokenizer):
            with replacing((folder / name).with_suffix(".json")) as file:
                file.write(json.dumps(asdict(tokenizer.vocabulary), ensure_ascii=False).encode())
        with replacing(folder / name) as file:
            file.write(tokenizer.proto)
    return list(named)


def read_tokenizers(folder: Path, names: list[str]) -> Tokenizers:
    def read(path: Path) -> Tokenizer:
        if (beside := path.with_suffix(".json")).is_file():
            vocabulary = Vocabulary(**json.loads(beside.read_bytes()))
            kind = ByteLevelTokenizer if vocabulary.byte_level else ListedTokenizer
            return kind(path.read_bytes(), vocabulary)
        return Tokenizer(path.read_bytes())

    found = [read(folder / name) for name in names]
    return found[0], found[-1]
