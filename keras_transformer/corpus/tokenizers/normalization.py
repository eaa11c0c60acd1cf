"""The rules of spelling.py, as operations of a graph."""

import tensorflow as tf
import tensorflow_text

from keras_transformer.corpus.tokenizers import spelling


def replaced(texts: tf.Tensor, rules: spelling.Rules) -> tf.Tensor:
    for pattern, replacement in rules:
        texts = tf.strings.regex_replace(texts, pattern, replacement)
    return texts


def tidy(sources: tf.Tensor) -> tf.Tensor:
    """Join accents to their letters, and make a no-break space, or several, one plain space."""
    sources = tensorflow_text.normalize_utf8(replaced(sources, spelling.INVISIBLE), "NFC")
    return tf.strings.strip(replaced(sources, spelling.SPACES))


def fold(sources: tf.Tensor) -> tf.Tensor:
    """Drop what people leave out or vary when they type: case, the kind of quotes, a last stop.

    Unicode's case folding also turns full-width letters, digits and marks into plain ones.
    """
    return replaced(tidy(tensorflow_text.case_fold_utf8(tidy(sources))), spelling.FOLDING)


def widen(texts: tf.Tensor) -> tf.Tensor:
    """Give Chinese its full-width marks."""
    has_han = tf.strings.regex_full_match(texts, spelling.HAS_HAN)
    has_kana = tf.strings.regex_full_match(texts, spelling.HAS_KANA)
    return tf.where(has_han & ~has_kana, replaced(texts, spelling.WIDENING), texts)
