"""A translator's tokenizers as files. Run folders and exports hold the same ones."""

import json
from dataclasses import asdict
from pathlib import Path

from keras_transformer.saving.files import replacing
from keras_transformer.text import Tokenizer
from keras_transformer.text.listed_tokenizer import ListedTokenizer, Listing

SOURCE, TARGET = "tokenizer.model", "target_tokenizer.model"
Tokenizers = tuple[Tokenizer, Tokenizer]  # The source's and the target's, often the same one.


def write_tokenizers(folder: Path, tokenizers: Tokenizers) -> list[str]:
    """Returns the names of the SentencePiece files. One that needs a list has it beside it."""
    named = dict(zip((SOURCE, TARGET), dict.fromkeys(tokenizers), strict=False))
    for name, tokenizer in reversed(named.items()):  # If the last is there, all are.
        if isinstance(tokenizer, ListedTokenizer):
            with replacing((folder / name).with_suffix(".json")) as file:
                file.write(json.dumps(asdict(tokenizer.listing), ensure_ascii=False).encode())
        with replacing(folder / name) as file:
            file.write(tokenizer.proto)
    return list(named)


def read_tokenizers(folder: Path, names: list[str]) -> Tokenizers:
    def read(path: Path) -> Tokenizer:
        if (listing := path.with_suffix(".json")).is_file():
            return ListedTokenizer(path.read_bytes(), Listing(**json.loads(listing.read_bytes())))
        return Tokenizer(path.read_bytes())

    found = [read(folder / name) for name in names]
    return found[0], found[-1]
