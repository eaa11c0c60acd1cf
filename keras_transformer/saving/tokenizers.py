"""A translator's tokenizers as files. Run folders and exports hold the same ones."""

import json
from dataclasses import asdict
from pathlib import Path

from keras_transformer.storage.writing import replacing
from keras_transformer.text import Tokenizer
from keras_transformer.text.marian_tokenizer import MarianTokenizer, MarianVocabulary

SOURCE, TARGET = "tokenizer.model", "target_tokenizer.model"
Tokenizers = tuple[Tokenizer, Tokenizer]  # The source's and the target's, often the same one.


def write_tokenizers(folder: Path, tokenizers: Tokenizers) -> list[str]:
    """Returns the names of the SentencePiece files. One that needs a list has it beside it."""
    named = dict(zip((SOURCE, TARGET), dict.fromkeys(tokenizers), strict=False))
    for name, tokenizer in reversed(named.items()):  # If the last is there, all are.
        if isinstance(tokenizer, MarianTokenizer):
            with replacing((folder / name).with_suffix(".json")) as file:
                file.write(json.dumps(asdict(tokenizer.vocabulary), ensure_ascii=False).encode())
        with replacing(folder / name) as file:
            file.write(tokenizer.proto)
    return list(named)


def read_tokenizers(folder: Path, names: list[str]) -> Tokenizers:
    def read(path: Path) -> Tokenizer:
        if (vocabulary := path.with_suffix(".json")).is_file():
            return MarianTokenizer(
                path.read_bytes(), MarianVocabulary(**json.loads(vocabulary.read_bytes()))
            )
        return Tokenizer(path.read_bytes())

    found = [read(folder / name) for name in names]
    return found[0], found[-1]
