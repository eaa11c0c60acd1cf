"""All that surrounds an Engine: sentences, batches, warnings and scores. No TensorFlow."""
