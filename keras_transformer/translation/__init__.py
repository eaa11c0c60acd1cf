"""All that surrounds an Engine: sentences, batches, warnings and scores. No TensorFlow."""

from keras_transformer.translation.scoring import evaluate

__all__ = ["evaluate"]
