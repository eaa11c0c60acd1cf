"""BART's tokenizer, which is GPT-2's: byte-pair encoding of the bytes of each word.

TensorFlow has no operation for it, but SentencePiece makes the same merges once a text is cut into
words and each byte is written as a letter. So this one too travels inside an export.
"""

import numpy as np
import tensorflow as tf

from keras_transformer.corpus.tokenizers.listed import ListedTokenizer, Vocabulary
from keras_transformer.corpus.tokenizers.normalization import replaced
from keras_transformer.corpus.tokenizers.spelling import CUT, CUTTING, LETTER_OF_BYTE
from keras_transformer.languages import usual_scripts

_LETTERS = np.array(LETTER_OF_BYTE, "int32")
_BYTES = np.zeros(_LETTERS.max() + 1, "int32")
_BYTES[_LETTERS] = np.arange(256)


class ByteLevelTokenizer(ListedTokenizer):
    """Every text that is not blank opens with <s>, on both sides."""

    def __init__(self, proto: bytes, vocabulary: Vocabulary) -> None:
        super().__init__(proto, vocabulary)
        self._opening_id = vocabulary.tokens.index("<s>")
        self._marks = tf.concat([self._marks, [self._opening_id]], axis=0)
        spellings = [_unlettered(token) for token in vocabulary.tokens]
        self._labels = tf.constant([_label(spelling) for spelling in spellings])
        words = (spelling.decode(errors="ignore") for spelling in spellings)
        self.scripts = tuple(usual_scripts(words, least_share=0.002))
        self.letters = ""
        controls = (n for n, each in enumerate(spellings) if min(each) < 32 or 127 in each)
        self.banned_ids = (*self.banned_ids, *controls)

    def encode(self, texts: tf.Tensor) -> tf.RaggedTensor:
        words = tf.strings.split(replaced(texts, CUTTING), CUT)
        numbers = tf.strings.unicode_decode(words.flat_values, "ISO-8859-1")
        letters = tf.strings.unicode_encode(tf.gather(_LETTERS, numbers), "UTF-8")
        ids = words.with_flat_values(super().encode(letters)).merge_dims(1, 2)
        counts = tf.minimum(ids.row_lengths(), 1)
        opening = tf.fill([tf.reduce_sum(counts)], self._opening_id)
        return tf.concat([tf.RaggedTensor.from_row_lengths(opening, counts), ids], axis=1)

    def labels(self, ids: tf.Tensor) -> tf.Tensor:
        return tf.gather(self._labels, ids)

    def _spell(self, joined: tf.Tensor) -> tf.Tensor:
        letters = tf.strings.unicode_decode(joined, "UTF-8")
        each_byte = tf.gather([bytes([n]) for n in range(256)], tf.gather(_BYTES, letters))
        spelled = tf.strings.reduce_join(each_byte, axis=1)
        # A model can write bytes that spell nothing.
        return tf.strings.unicode_transcode(spelled, "UTF-8", "UTF-8", errors="ignore")


def _unlettered(token: str) -> bytes:
    return bytes(_BYTES[min(ord(letter), len(_BYTES) - 1)] for letter in token)


def _label(spelling: bytes) -> str:
    """As SentencePiece would write it: a part of a character is shown as its bytes."""
    try:
        return spelling.decode().replace(" ", "▁")
    except UnicodeDecodeError:
        return "".join(f"<0x{byte:02X}>" for byte in spelling.lstrip(b" "))
