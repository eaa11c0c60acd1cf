"""Making sources that look alike read alike, in training and inside an export."""

import tensorflow as tf
import tensorflow_text

from keras_transformer.backend.common import Tensor

_INVISIBLE = "[\u00ad\u200b\ufeff]"  # A soft hyphen, a zero-width space, a byte-order mark.


def tidy(sources: Tensor) -> Tensor:
    """Join accents to their letters, and make a no-break space, or several spaces, one plain one.

    Targets are never tidied: a model should write as its corpus does.
    """
    sources = tensorflow_text.normalize_utf8(
        tf.strings.regex_replace(sources, _INVISIBLE, ""), "NFC"
    )
    return tf.strings.strip(tf.strings.regex_replace(sources, r"[\s\pZ]+", " "))


def fold(sources: Tensor) -> Tensor:
    """Drop what people leave out or vary when they type: case, the kind of quotes, a last stop.

    Unicode's case folding also turns full-width letters, digits and marks into plain ones.
    """
    sources = tidy(tensorflow_text.case_fold_utf8(tidy(sources)))
    sources = tf.strings.regex_replace(sources, "[‘’‚‛`ʼ]", "'")
    sources = tf.strings.regex_replace(sources, "[“”„‟«»「」『』]", '"')
    return tf.strings.regex_replace(sources, r"([^.。 ]) ?[.。]$", r"\1")  # "..." stays.
