"""The tokenizer of Marian and T5: SentencePiece splits, and a list gives the ids."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import tensorflow as tf

from keras_transformer.corpus.tokenizers.normalization import replaced, widen
from keras_transformer.corpus.tokenizers.spelling import CLOSING_UP, UNFIT
from keras_transformer.corpus.tokenizers.tokenizer import Tokenizer
from keras_transformer.languages import LANGUAGE_TOKEN


@dataclass(frozen=True)
class Vocabulary:
    tokens: Sequence[str]  # In the order of their ids.
    pad_id: int
    start_id: int
    end_id: int
    prefix: str = ""  # A language token, for every source that does not begin with one.
    close_up: bool = False  # These two are in spelling.py.
    widen: bool = False
    byte_level: bool = False  # See byte_level.py.


class ListedTokenizer(Tokenizer):
    """Unlike our own, it can lose text: a piece that is not in the list becomes <unk>."""

    _split_into = tf.string

    def __init__(self, proto: bytes, vocabulary: Vocabulary) -> None:
        super().__init__(proto)
        self.vocabulary, tokens = vocabulary, vocabulary.tokens
        self.vocab_size = len(tokens)
        self.pad_id = vocabulary.pad_id
        self.start_id = vocabulary.start_id
        self.end_id = vocabulary.end_id
        self.unknown_id = unknown_id = tokens.index("<unk>")
        self._marks = tf.constant([self.pad_id, self.start_id, self.end_id, unknown_id])
        self._pieces = tf.constant(tokens)
        pairs = tf.lookup.KeyValueTensorInitializer(self._pieces, tf.range(len(tokens)))
        self._ids = tf.lookup.StaticHashTable(pairs, unknown_id)
        unfit = re.compile(UNFIT)
        self.banned_ids = (self.pad_id, *(n for n, t in enumerate(tokens) if unfit.search(t)))
        spelled = set("".join(token for token in tokens if not unfit.search(token)))
        self.letters = "".join(sorted(filter(str.isalpha, spelled)))
        self._has_language_tokens = any(map(LANGUAGE_TOKEN.fullmatch, tokens))

    def encode(self, texts: tf.Tensor) -> tf.RaggedTensor:
        return self._look_up(self._graph.tokenize(texts))

    def encode_source(self, texts: tf.Tensor) -> tf.RaggedTensor:
        """The SentencePiece model does its own tidying."""
        if not self._has_language_tokens:
            return self.encode(texts)
        token = LANGUAGE_TOKEN.pattern
        has_own = tf.strings.regex_full_match(texts, f"(?s){token}.*")
        own = tf.strings.regex_replace(texts, f"(?s)^({token}).*", r"\1")
        prefixes = tf.where(has_own, own, self.vocabulary.prefix)
        pieces = self._graph.tokenize(tf.strings.regex_replace(texts, f"^{token}", ""))
        wanted = (prefixes != "") & (pieces.row_lengths() > 0)  # A blank stays blank.
        first = tf.RaggedTensor.from_row_lengths(
            tf.gather(prefixes, tf.where(wanted)[:, 0]), tf.cast(wanted, tf.int64), validate=False
        )
        return self._look_up(tf.concat([first, pieces], axis=1))

    def decode(self, ids: tf.Tensor) -> tf.Tensor:
        ids = tf.ragged.constant(ids, tf.int32, ragged_rank=1) if isinstance(ids, list) else ids
        ids = ids.to_tensor(self.pad_id) if isinstance(ids, tf.RaggedTensor) else ids
        is_mark = tf.reduce_any(tf.cast(ids, tf.int32)[..., None] == self._marks, axis=-1)
        texts = self._spell(tf.strings.reduce_join(tf.where(is_mark, "", self.pieces(ids)), axis=1))
        texts = replaced(texts, CLOSING_UP) if self.vocabulary.close_up else texts
        return widen(texts) if self.vocabulary.widen else texts

    def _spell(self, joined: tf.Tensor) -> tf.Tensor:
        return tf.strings.strip(tf.strings.regex_replace(joined, "▁", " "))

    def _look_up(self, pieces: tf.RaggedTensor) -> tf.RaggedTensor:
        return pieces.with_flat_values(self._ids.lookup(pieces.flat_values))
