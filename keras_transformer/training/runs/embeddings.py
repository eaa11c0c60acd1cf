"""Starting a new model's token vectors from what a multilingual encoder makes of each piece."""

import keras
import numpy as np
import tensorflow as tf
import tokenizers

from keras_transformer.corpus.tokenizers.tokenizer import Tokenizer
from keras_transformer.hub import Repository
from keras_transformer.models.pretrained.bert import read_bert

BATCH = 512
MOST_TOKENS = 8  # Of the encoder's, for one of our pieces.
SHARE = 0.8  # Of a starting vector's variance. The rest is random, to tell like pieces apart.
SCALE = 2  # Times the size of a random start.
RATE = 0.2  # Of the learning rate. At the whole rate, a rare piece's first step wipes it out.


def piece_vectors(name: str, tokenizer: Tokenizer) -> np.ndarray:
    """The mean of a BERT's outputs for each piece, read as a text. -> (vocab_size, width).

    An encoder of sentences in many languages gives a word and its translation about the same.
    """
    repository = Repository(name)
    bert = read_bert(repository, masked_words=False)
    try:
        theirs = tokenizers.Tokenizer.from_file(str(repository.need("tokenizer.json")))
    except Exception as error:  # The library raises no narrower kind.
        raise repository.damaged("tokenizer.json", error) from None
    theirs.no_padding()
    theirs.enable_truncation(MOST_TOKENS)
    bert.pad_id = -1  # Nothing is padded, and a config's id for that may be wrong.
    pieces = tokenizer.pieces(tf.range(tokenizer.vocab_size)).numpy()
    texts = [piece.decode().replace("▁", "") for piece in pieces]
    rows = [each.ids or [0] for each in theirs.encode_batch(texts)]
    lengths = np.array(list(map(len, rows)))
    vectors = np.zeros((len(rows), bert.embedding.d_model), "float32")
    for length in np.unique(lengths):
        alike = np.flatnonzero(lengths == length)
        for some in np.array_split(alike, -(-len(alike) // BATCH)):
            vectors[some] = np.mean(bert(np.array([rows[n] for n in some])), axis=1)
    return vectors


def start_embeddings(model: keras.Model, vectors: np.ndarray) -> None:
    table = model.encoder.pos_embedding.embedding.embeddings
    table.assign(SCALE * blended(table.numpy(), vectors))


def blended(
    table: np.ndarray, vectors: np.ndarray, share: float = SHARE, power: float = 0.5
) -> np.ndarray:
    """The vectors' principal components, half whitened and turned at random, with some `table`."""
    left, sizes, _ = np.linalg.svd(vectors - vectors.mean(axis=0), full_matrices=False)
    width = table.shape[1]
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(width, width)))[0]
    main = (left * sizes**power)[:, :width] @ turn[: len(sizes)]
    main *= np.linalg.norm(table, axis=1).mean() / np.linalg.norm(main, axis=1, keepdims=True)
    return (share**0.5 * main + (1 - share) ** 0.5 * table).astype(table.dtype)
