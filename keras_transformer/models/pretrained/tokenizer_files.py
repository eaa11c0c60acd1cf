"""T5's and BART's tokenizer files, as SentencePiece models, which can run inside a graph."""

import base64
import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import tokenizers
from sentencepiece import SentencePieceNormalizer, sentencepiece_model_pb2, set_min_log_level

from keras_transformer.corpus.tokenizers.byte_level import ByteLevelTokenizer
from keras_transformer.corpus.tokenizers.listed import ListedTokenizer, Vocabulary
from keras_transformer.corpus.tokenizers.spelling import UNFIT
from keras_transformer.corpus.tokenizers.tokenizer import write_rules
from keras_transformer.errors import InputError
from keras_transformer.hub import Repository
from keras_transformer.models.pretrained.known_keys import AS_IN_THE_FILE, BPE_CLEAN_UP, unsupported
from keras_transformer.models.pretrained.tokenizer_config import (
    ABOUT,
    added_tokens,
    read_about,
    special_tokens,
    steps,
)

ModelProto: Any = sentencepiece_model_pb2.ModelProto  # type: ignore[attr-defined]
Piece = ModelProto.SentencePiece


def read_unigram(repository: Repository, size: int, *marks: int) -> ListedTokenizer:
    """T5's. `marks` are the ids of padding, start and end."""
    name = "tokenizer.json" if repository.find("tokenizer.json") else "spiece.model"
    about = read_about(repository)
    with _reading(repository, name):
        if name == "spiece.model":
            proto, listed = ModelProto.FromString(repository.need(name).read_bytes()), []
        else:
            file = repository.read_json(name)
            _check_kind(repository, about, file, "Unigram")
            proto, listed = _unigram(file), file["added_tokens"]
        added = added_tokens(repository, about, listed)
        tokens = _filled(repository, [piece.piece for piece in proto.pieces], added, size)
        words = [each["content"] for each in added if not each["special"]]
        for word in words:  # Ours are found by the spaces around them.
            if re.search(r"\s", word):
                raise _unfit_token(repository, word)
        _set_added(proto, words, {each["content"] for each in added if each["special"]})
        close_up = about.get("clean_up_tokenization_spaces") is True
        vocabulary = make_vocabulary(repository, about, tokens, added, marks, close_up=close_up)
        return ListedTokenizer(proto.SerializeToString(), replace(vocabulary, added=words))


def _unigram(file: dict[str, Any]) -> Any:
    scores = dict(map(tuple, file["model"]["vocab"]))
    proto = _proto(scores, scores, {})
    for step in steps(file["normalizer"]):
        if rules := step.get("precompiled_charsmap"):
            proto.normalizer_spec.precompiled_charsmap = base64.b64decode(rules)
    return proto


def _set_added(proto: Any, words: list[str], special: set[str]) -> None:
    """No text spells a special token. An added word is one piece, with the space before it."""
    kinds = dict.fromkeys(special - {"<unk>"}, Piece.CONTROL)
    kinds |= {f"▁{word}": Piece.USER_DEFINED for word in words}
    for piece in proto.pieces:
        piece.type = kinds.pop(piece.piece, piece.type)
    for text, kind in kinds.items():
        if kind == Piece.USER_DEFINED:
            proto.pieces.add(piece=text, type=kind)


def read_byte_level(repository: Repository, size: int, *marks: int) -> ByteLevelTokenizer:
    """BART's. SentencePiece first merges the pair that makes the piece with the highest score."""
    name = "tokenizer.json" if repository.find("tokenizer.json") else "merges.txt"
    about = read_about(repository)
    with _reading(repository, name):
        if name == "merges.txt":
            ids, listed = repository.read_json("vocab.json"), []
            merges = repository.need(name).read_text("utf-8").splitlines()[1:]
        else:
            file = repository.read_json(name)
            _check_kind(repository, about, file, "BPE")
            ids, merges = file["model"]["vocab"], file["model"]["merges"]
            listed = file["added_tokens"]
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
        added = added_tokens(repository, about, listed)
        refuse_added_words(repository, added)
        tokens = _filled(repository, tokens, added, size)
        close_up = all(about.get(key) for key in ("clean_up_tokenization_spaces", BPE_CLEAN_UP))
        vocabulary = make_vocabulary(repository, about, tokens, added, marks, close_up=close_up)
        return ByteLevelTokenizer(proto.SerializeToString(), replace(vocabulary, byte_level=True))


def make_vocabulary(
    repository: Repository,
    about: dict[str, Any],
    tokens: list[str],
    added: list[dict],
    marks: tuple[int, ...],
    close_up: bool,
) -> Vocabulary:
    """Our marks are never shown, and the one that ends an output also ends a source."""
    pad_id, start_id, end_id = marks
    forms = {
        "pad_token_id": "(?!</s>)<.+>",
        "decoder_start_token_id": "<.+>",
        "eos_token_id": "</s>",
    }
    for (key, form), mark in zip(forms.items(), marks, strict=True):
        if not (0 <= mark < len(tokens) and re.fullmatch(form, tokens[mark])):
            raise unsupported(repository, "config.json or generation_config.json", key, mark)
    special = {*special_tokens(about), *(each["content"] for each in added if each["special"])}
    hidden = [n for n, t in enumerate(tokens) if t in special and not re.search(UNFIT, t)]
    return Vocabulary(tokens, pad_id, start_id, end_id, close_up=close_up, hidden_ids=hidden)


def refuse_added_words(repository: Repository, added: list[dict]) -> None:
    for each in added:
        if not each["special"] and not re.fullmatch(r"</?s>|<pad>|<unk>|<mask>", each["content"]):
            raise _unfit_token(repository, each["content"])


def _unfit_token(repository: Repository, token: str) -> InputError:
    return unsupported(repository, "added_tokens_decoder or added_tokens", "the token", token)


# By the type of the model: the steps of a tokenizer.json that ours take too, and its marks.
_USUAL = {
    "Unigram": ({"Precompiled", "Replace", "Strip", "WhitespaceSplit"}, "Metaspace", ["</s>"]),
    "BPE": (set(), "ByteLevel", ["<s>", "</s>"]),
}


def _check_kind(repository: Repository, about: dict, file: dict[str, Any], model: str) -> None:
    """A family's own class takes only the vocabulary from the file. A general one obeys it all."""
    if (found := file["model"].get("type", model)) != model:
        raise unsupported(repository, "tokenizer.json", "the model's type", found)
    if about["tokenizer_class"] not in AS_IN_THE_FILE:
        return
    optional, needed, marks = _USUAL[model]
    taken = [*steps(file["normalizer"]), *steps(file["pre_tokenizer"])]
    blank = tokenizers.Tokenizer.from_file(str(repository.need("tokenizer.json")))
    blank.no_padding()
    is_spaced = taken and taken[-1].get(
        "add_prefix_space", taken[-1].get("prepend_scheme") != "never"
    )
    if (
        {step["type"] for step in taken} - optional != {needed}
        or bool(is_spaced) != (model == "Unigram")
        or file["model"].get("byte_fallback")
        or blank.encode("").tokens != marks
    ):
        raise unsupported(repository, ABOUT, "tokenizer_class", about["tokenizer_class"])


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


def _filled(repository: Repository, tokens: list[str], added: list[dict], size: int) -> list[str]:
    """A token for each row of the embedding. T5's has spare rows, and bart-large-cnn no <mask>."""
    known = set(tokens)
    new = {each["id"]: each["content"] for each in added if each["content"] not in known}
    tokens = tokens[:size] if tokens[size:] == ["<mask>"] else tokens
    if len(tokens) > size:
        raise InputError(
            f"{repository.name}: the tokenizer's {len(tokens):,} tokens do not fit the {size:,} "
            "that config.json calls for. Give files that belong together."
        )
    return [*tokens, *(new.get(n, f"<unused_{n}>") for n in range(len(tokens), size))]


@contextmanager
def _reading(repository: Repository, name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # The tokenizers library raises nothing more exact.
        raise repository.damaged(name, error) from None
