"""The tokenizer of published Marian models: SentencePiece splits, and a list gives the ids."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import tensorflow as tf

from keras_transformer.backend.common import Tensor
from keras_transformer.errors import InputError
from keras_transformer.text.tokenizer import Tokenizer

_PREFIX = ">>[^<]*<<"  # Such as >>cmn_Hans<<. It tells a model which language to write.


@dataclass(frozen=True)
class MarianVocabulary:
    tokens: Sequence[str]  # In the order of their ids.
    pad_id: int
    start_id: int
    end_id: int
    prefix: str = ""  # Goes before every source that does not begin with one.


def choose_prefix(tokens: Sequence[str], asked: str | None, model: str) -> str:
    """The token for the language that was asked for, with or without its brackets."""
    choices = sorted(token[2:-2] for token in tokens if re.fullmatch(_PREFIX, token))
    if asked is None and len(choices) < 2:
        return ""
    if asked and (language := asked.strip("<> ")) in choices:
        return f">>{language}<<"
    if not choices:
        raise InputError(f"{model} writes one language, and takes no prefix. Leave it out.")
    problem = "writes several languages" if asked is None else f"has no prefix {asked!r}"
    raise InputError(f"{model} {problem}. Choose one with --prefix: {', '.join(choices)}.")


class MarianTokenizer(Tokenizer):
    """Unlike our own, it can lose text: a piece that is not in the list becomes <unk>."""

    _split_into = tf.string

    def __init__(self, proto: bytes, vocabulary: MarianVocabulary) -> None:
        super().__init__(proto)
        self.vocabulary, tokens = vocabulary, vocabulary.tokens
        self.vocab_size = len(tokens)
        self.pad_id = vocabulary.pad_id
        self.start_id = vocabulary.start_id
        self.end_id = vocabulary.end_id
        unknown_id = tokens.index("<unk>")
        self._marks = tf.constant([self.pad_id, self.start_id, self.end_id, unknown_id])
        self._pieces = tf.constant(tokens)
        pairs = tf.lookup.KeyValueTensorInitializer(self._pieces, tf.range(len(tokens)))
        self._ids = tf.lookup.StaticHashTable(pairs, unknown_id)
        controls = [n for n, token in enumerate(tokens) if re.search(r"[\x00-\x1f\x7f]", token)]
        self.banned_ids = (self.pad_id, *controls)

    def encode(self, texts: Tensor) -> tf.RaggedTensor:
        return self._look_up(self._graph.tokenize(texts))

    def encode_source(self, texts: Tensor) -> tf.RaggedTensor:
        """The SentencePiece model does its own tidying."""
        has_own = tf.strings.regex_full_match(texts, f"(?s){_PREFIX}.*")
        own = tf.strings.regex_replace(texts, f"(?s)^({_PREFIX}).*", r"\1")
        prefixes = tf.where(has_own, own, self.vocabulary.prefix)
        pieces = self._graph.tokenize(tf.strings.regex_replace(texts, f"^{_PREFIX}", ""))
        wanted = (prefixes != "") & (pieces.row_lengths() > 0)  # A blank stays blank.
        first = tf.RaggedTensor.from_row_lengths(
            tf.gather(prefixes, tf.where(wanted)[:, 0]), tf.cast(wanted, tf.int64), validate=False
        )
        return self._look_up(tf.concat([first, pieces], axis=1))

    def decode(self, ids: Tensor) -> Tensor:
        ids = tf.ragged.constant(ids, tf.int32, ragged_rank=1) if isinstance(ids, list) else ids
        ids = ids.to_tensor(self.pad_id) if isinstance(ids, tf.RaggedTensor) else ids
        is_mark = tf.reduce_any(tf.cast(ids, tf.int32)[..., None] == self._marks, axis=-1)
        texts = tf.strings.reduce_join(tf.where(is_mark, "", self.pieces(ids)), axis=1)
        return tf.strings.strip(tf.strings.regex_replace(texts, "▁", " "))

    def _look_up(self, pieces: tf.RaggedTensor) -> tf.RaggedTensor:
        return pieces.with_flat_values(self._ids.lookup(pieces.flat_values))
