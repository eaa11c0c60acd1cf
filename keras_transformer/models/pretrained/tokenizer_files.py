"""T5's and BART's tokenizer files, as SentencePiece models, which can run inside a graph."""

import base64
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from google.protobuf.message import DecodeError
from sentencepiece import SentencePieceNormalizer, sentencepiece_model_pb2, set_min_log_level

from keras_transformer.corpus.tokenizers.byte_level import ByteLevelTokenizer
from keras_transformer.corpus.tokenizers.listed import ListedTokenizer, Vocabulary
from keras_transformer.corpus.tokenizers.tokenizer import write_rules
from keras_transformer.errors import InputError
from keras_transformer.hub import Repository

ModelProto: Any = sentencepiece_model_pb2.ModelProto  # type: ignore[attr-defined]
Piece = ModelProto.SentencePiece


def read_about(repository: Repository) -> dict[str, Any]:
    name = "tokenizer_config.json"
    return repository.read_json(name) if repository.find(name) else {}


def read_unigram(repository: Repository, size: int, *marks: int) -> ListedTokenizer:
    """T5's. `marks` are the ids of padding, start and end."""
    name = "tokenizer.json" if repository.find("tokenizer.json") else "spiece.model"
    close_up = read_about(repository).get("clean_up_tokenization_spaces") is True
    with _reading(repository, name):
        if name == "spiece.model":
            proto = ModelProto.FromString(repository.need(name).read_bytes())
        else:
            proto = _unigram(repository.read_json(name))
        tokens = _filled(repository, [piece.piece for piece in proto.pieces], size, marks)
        vocabulary = Vocabulary(tokens, *marks, close_up=close_up)  # type: ignore[misc,arg-type]
        return ListedTokenizer(proto.SerializeToString(), vocabulary)


def _unigram(file: dict[str, Any]) -> Any:
    scores = dict(map(tuple, file["model"]["vocab"]))
    added = sorted(file["added_tokens"], key=lambda token: token["id"])
    kinds = {t["content"]: Piece.CONTROL if t["special"] else Piece.USER_DEFINED for t in added}
    proto = _proto(dict.fromkeys(kinds, 0.0) | scores, [*scores, *kinds], kinds)
    normalizer = file["normalizer"] or {}
    for step in normalizer.get("normalizers", [normalizer]):
        if rules := step.get("precompiled_charsmap"):
            proto.normalizer_spec.precompiled_charsmap = base64.b64decode(rules)
    return proto


def read_byte_level(repository: Repository, size: int, *marks: int) -> ByteLevelTokenizer:
    """BART's. SentencePiece first merges the pair that makes the piece with the highest score."""
    name = "tokenizer.json" if repository.find("tokenizer.json") else "merges.txt"
    with _reading(repository, name):
        if name == "merges.txt":
            ids = repository.read_json("vocab.json")
            merges = repository.need(name).read_text("utf-8").splitlines()[1:]
        else:
            model = repository.read_json(name)["model"]
            ids, merges = model["vocab"], model["merges"]
        tokens = sorted(ids, key=ids.__getitem__)
        scores = dict.fromkeys(tokens, 0.0)
        for rank, pair in reversed(list(enumerate(merges))):
            scores["".join(pair).replace(" ", "")] = -1.0 - rank
        unmerged = {
            token: Piece.CONTROL for token in tokens if len(token) > 1 and not scores[token]
        }
        proto = _proto(scores, tokens, unmerged)
        proto.trainer_spec.model_type = proto.trainer_spec.BPE
        proto.normalizer_spec.add_dummy_prefix = False
        proto.normalizer_spec.precompiled_charsmap = _idle_rule()
        tokens = _filled(repository, tokens, size, marks)
        vocabulary = Vocabulary(tokens, *marks, byte_level=True)  # type: ignore[misc,arg-type]
        return ByteLevelTokenizer(proto.SerializeToString(), vocabulary)


def _idle_rule() -> bytes:
    """For a letter that no byte is written as. With no rule, TensorFlow Text logs to stderr."""
    set_min_log_level(2)
    with tempfile.TemporaryDirectory() as folder:
        rules = write_rules(Path(folder, "rules.tsv"), {"\ufdd0": "\ufdd1"})
        made = SentencePieceNormalizer(rule_tsv=rules).serialized_model_proto()
    return ModelProto.FromString(made).normalizer_spec.precompiled_charsmap


def _proto(scores: dict[str, float], tokens: Iterable[str], kinds: dict[str, int]) -> Any:
    proto, kinds = ModelProto(), kinds | {"<unk>": Piece.UNKNOWN}
    for token in dict.fromkeys(tokens):
        proto.pieces.add(piece=token, score=scores[token], type=kinds.get(token, Piece.NORMAL))
    return proto


def _filled(repository: Repository, tokens: list[str], size: int, marks: tuple) -> list[str]:
    """A token for each row of the embedding. T5's has spare rows, and bart-large-cnn no <mask>."""
    tokens = tokens[:size] if tokens[size:] == ["<mask>"] else tokens
    if len(tokens) > size or max(marks) >= len(tokens):
        raise InputError(
            f"{repository.name}: the tokenizer's {len(tokens):,} tokens do not fit the {size:,} "
            "that config.json calls for. Give files that belong together."
        )
    return [*tokens, *(f"<unused_{n}>" for n in range(len(tokens), size))]


@contextmanager
def _reading(repository: Repository, name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError, RuntimeError, DecodeError) as error:
        raise repository.damaged(name, error) from None
