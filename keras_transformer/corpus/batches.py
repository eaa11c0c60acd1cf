"""Pairs of sentences, or plain texts -> batches of ids for `model.fit`."""

import functools
import threading
import warnings
from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from keras_transformer.corpus.packing import ROW_LENGTHS, plan_rows
from keras_transformer.corpus.tokenizers.tokenizer import Tokenizer, checked_texts
from keras_transformer.errors import InputError
from keras_transformer.formats.pairs import Pair, check_pairs

MAX_TOKENS = ROW_LENGTHS[-1]  # In one sentence, with its end mark.


def untuned() -> tf.data.Options:
    """There is nothing to tune here, and closing an iterator can wait 20 seconds for the tuner."""
    options = tf.data.Options()
    options.autotune.enabled = False
    return options


class _Side:
    """The ids of all sources, or of all targets, in one flat array."""

    def __init__(self, pairs: Sequence[Pair], side: int, tokenizer: Tokenizer) -> None:
        ids, lengths = [], []
        for start in range(0, len(pairs), 20_000):
            texts = [pair[side] for pair in pairs[start : start + 20_000]]
            chunk = tokenizer.encode_source(texts) if side == 0 else tokenizer.encode(texts)
            ids.append(chunk.flat_values.numpy().astype(np.min_scalar_type(tokenizer.vocab_size)))
            lengths.append(chunk.row_lengths().numpy())
        self.ids = np.concatenate(ids)
        self.starts = np.concatenate([[0], np.cumsum(np.concatenate(lengths))])

    def __getitem__(self, index: int) -> np.ndarray:
        return self.ids[self.starts[index] : self.starts[index + 1]]


class Batches:
    """Every batch of a run. Batch number n depends only on the pairs, the seed and n.

    With `stretch`, sources and their rows may be so many times as long as targets and theirs.
    """

    def __init__(
        self,
        pairs: Sequence[Pair],
        tokenizer: Tokenizer,
        target_tokenizer: Tokenizer | None = None,
        *,
        batch_tokens: int = 2048,
        seed: int = 0,
        pack: bool = True,
        stretch: int = 1,
    ) -> None:
        if not pairs:
            raise InputError("There are no pairs to make batches from.")
        check_pairs(pairs)
        self.batch_tokens, self.seed, self.pack, self.stretch = batch_tokens, seed, pack, stretch
        self.tokenizers = (tokenizer, target_tokenizer or tokenizer)
        self.sides = [_Side(pairs, side, self.tokenizers[side]) for side in (0, 1)]
        lengths = np.stack([np.diff(side.starts) + 1 for side in self.sides], axis=1)
        sizes = -(-lengths // [stretch, 1])  # Packing counts a source in units of `stretch` tokens.
        self.kept = np.flatnonzero(sizes.max(axis=1) <= MAX_TOKENS)
        self.too_long = len(pairs) - len(self.kept)
        if not len(self.kept):
            raise InputError(
                f"Every pair is longer than {MAX_TOKENS} tokens. Split the text into sentences."
            )
        self.lengths, self._sizes = lengths[self.kept], sizes[self.kept]
        self.layout = plan_rows(self._sizes, batch_tokens // stretch, pack)
        self._epoch = functools.lru_cache(maxsize=2)(self._shuffle)
        self._lock = threading.Lock()
        self.per_epoch = len(self._epoch(0)[1])

    def _shuffle(self, epoch: int) -> tuple[np.ndarray, list[tuple[int, np.ndarray]]]:
        """Deal pairs to slots and rows to batches. Returns each slot's pair, and the batches."""
        random = np.random.default_rng([self.seed, epoch])
        pairs = random.permutation(len(self.kept))
        pair_in_slot = np.empty_like(pairs)
        by_length = pairs[np.lexsort(self._sizes[pairs].T)]
        pair_in_slot[np.lexsort(self.layout.slot_lengths.T)] = self.kept[by_length]
        batches = []
        for width in np.unique(self.layout.row_lengths):
            rows = random.permutation(np.flatnonzero(self.layout.row_lengths == width))
            height = min(max(1, self.batch_tokens // (self.stretch * int(width))), len(rows))
            batches += [(height, some) for some in np.array_split(rows, -(-len(rows) // height))]
        return pair_in_slot, [batches[i] for i in random.permutation(len(batches))]

    def arrays(self, number: int) -> np.ndarray:
        """Source ids, target ids, their segments, and labels. -> (5, rows, row_length)."""
        epoch, index = divmod(int(number), self.per_epoch)
        with self._lock:
            pair_in_slot, batches = self._epoch(epoch)
        height, rows = batches[index]
        batch = np.zeros((5, height, self.stretch * self.layout.row_lengths[rows[0]]), np.int32)
        source, target, source_segments, target_segments, labels = batch
        source_marks, target_marks = self.tokenizers
        source[:] = source_marks.pad_id
        target[:] = labels[:] = target_marks.pad_id
        for y, row in enumerate(rows):
            s = t = 0
            slots = slice(*self.layout.row_starts[row : row + 2])
            for segment, pair in enumerate(pair_in_slot[slots], start=1):
                ids = self.sides[0][pair]
                end = s + len(ids)
                source[y, s:end], source[y, end] = ids, source_marks.end_id
                source_segments[y, s : end + 1] = segment
                s = end + 1
                # The decoder reads "<s> a b" and must say "a b </s>": Figure 1's "shifted right".
                ids = self.sides[1][pair]
                end = t + len(ids)
                target[y, t], target[y, t + 1 : end + 1] = target_marks.start_id, ids
                labels[y, t:end], labels[y, end] = ids, target_marks.end_id
                target_segments[y, t : end + 1] = segment
                t = end + 1
        return batch

    def dataset(self, numbers: tf.data.Dataset) -> tf.data.Dataset:
        """The batches with these numbers, each as `(inputs, labels)`."""

        def batch(number: tf.Tensor) -> tuple[tuple[tf.Tensor, ...], tf.Tensor]:
            arrays = tf.numpy_function(self.arrays, [number], tf.int32)
            parts = tf.unstack(tf.ensure_shape(arrays, (5, None, None)))
            for of_targets in (1, 3, 4):
                parts[of_targets] = parts[of_targets][:, : tf.shape(arrays)[2] // self.stretch]
            *inputs, labels = parts
            return tuple(inputs if self.pack else inputs[:2]), labels

        # Under tf.distribute, every worker makes the same batch, and takes its own rows of it.
        options = untuned()
        options.experimental_distribute.auto_shard_policy = (
            tf.data.experimental.AutoShardPolicy.DATA
        )
        dataset = numbers.map(tf.autograph.experimental.do_not_convert(batch))
        return dataset.prefetch(2).with_options(options)


def make_batches(
    pairs: Sequence[Pair],
    tokenizer: Tokenizer,
    target_tokenizer: Tokenizer | None = None,
    *,
    batch_tokens: int = 2048,
    seed: int = 0,
    pack: bool = True,
) -> tf.data.Dataset:
    """One epoch of `(inputs, labels)`, shuffled anew each time that it is read.

    A batch has room for `batch_tokens` on each side. With `pack`, a row holds several sentences
    and the inputs include their segments; without, a row holds one.
    """
    batches = Batches(
        pairs, tokenizer, target_tokenizer, batch_tokens=batch_tokens, seed=seed, pack=pack
    )
    if batches.too_long:
        message = f"Left out {batches.too_long} pairs that are longer than {MAX_TOKENS} tokens."
        warnings.warn(message, stacklevel=2)
    count = batches.per_epoch
    epoch = tf.data.Dataset.random(seed, rerandomize_each_iteration=True).take(1)
    numbers = epoch.flat_map(
        tf.autograph.experimental.do_not_convert(
            lambda e: tf.data.Dataset.range(e * count, (e + 1) * count)
        )
    )
    return batches.dataset(numbers.apply(tf.data.experimental.assert_cardinality(count)))


def make_text_batches(
    texts: Sequence[str] | str,
    tokenizer: Tokenizer,
    *,
    length: int = 64,
    batch_size: int = 12,
    seed: int = 0,
    shuffle: bool = True,
) -> tf.data.Dataset:
    """One epoch of `(ids, labels)` for a `LanguageModel`. Each label is the id that comes next.

    The texts are joined, with an end mark after each, and cut into rows of `length` tokens. With
    `shuffle`, each epoch cuts at other places, and leaves out the rows that fill no whole batch.
    Without, all rows come in order, which suits validation.
    """
    if length < 1 or batch_size < 1:
        raise InputError(f"length and batch_size must be 1 or more, not {length} and {batch_size}.")
    if not isinstance(tokenizer, Tokenizer):
        raise InputError(f"Give a tokenizer from Tokenizer.learn, not {tokenizer!r:.60}.")
    texts = [text for text in checked_texts(texts) if text]
    if not texts:
        raise InputError("There is no text to make batches from. Give some.")
    ids = tf.concat([tokenizer.encode(texts), tf.fill([len(texts), 1], tokenizer.end_id)], axis=1)
    ids, total = ids.flat_values, len(ids.flat_values)
    if total <= length:
        raise InputError(
            f"The text has {total - 1:,} tokens, too few for a row of {length:,}. Give more text, "
            "or a lower length."
        )
    rows = (total - 1) // length
    batch_size = min(batch_size, rows)

    def cut(starts: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        # A row that runs off the end goes on at the beginning, as after any other end mark.
        taken = tf.gather(ids, (starts[:, None] + tf.range(length + 1, dtype=tf.int64)) % total)
        return taken[:, :-1], taken[:, 1:]

    def shifted(shift: tf.Tensor) -> tf.data.Dataset:
        order = tf.argsort(tf.random.stateless_uniform([rows], tf.stack([shift, shift])))
        return tf.data.Dataset.from_tensor_slices(shift + length * tf.cast(order, tf.int64))

    plain = tf.autograph.experimental.do_not_convert
    starts = tf.data.Dataset.range(0, rows * length, length)
    if shuffle:
        shifts = tf.data.Dataset.random(seed, rerandomize_each_iteration=True).take(1)
        starts = shifts.flat_map(plain(shifted))
        starts = starts.apply(tf.data.experimental.assert_cardinality(rows))
    batches = starts.batch(batch_size, drop_remainder=shuffle).map(plain(cut))
    return batches.with_options(untuned())
