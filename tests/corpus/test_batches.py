from collections import Counter

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

import keras_transformer as kt
from keras_transformer.corpus.batches import Batches
from keras_transformer.corpus.packing import plan_rows

length = st.one_of(st.integers(1, 12), st.integers(1, 256))


@given(
    st.lists(st.tuples(length, length), min_size=1, max_size=60), st.integers(1, 9), st.booleans()
)
def test_every_pair_gets_one_slot_in_a_row_that_holds_it(lengths, copies, pack):
    layout = plan_rows(np.array(lengths * copies), 512, pack)
    assert Counter(map(tuple, layout.slot_lengths.tolist())) == Counter(lengths * copies)
    used = np.add.reduceat(layout.slot_lengths, layout.row_starts[:-1])
    assert (used.max(axis=1) <= layout.row_lengths).all()
    assert pack or len(layout.row_lengths) == len(lengths) * copies


def test_rows_are_nearly_full():
    random = np.random.default_rng(0)
    lengths = random.poisson(random.gamma(8, 2, (20_000, 1)), (20_000, 2)).clip(2, 60)
    assert lengths.sum() / (2 * plan_rows(lengths, 2048).row_lengths.sum()) > 0.94


def unpacked(batch, tokenizer):
    """The pairs of a batch, checked for their marks and their shift."""
    (source, target, source_segments, target_segments), labels = batch
    for row in range(len(labels)):
        for segment in range(1, source_segments[row].max() + 1):
            own = target_segments[row] == segment
            ids, said = source[row][source_segments[row] == segment], labels[row][own]
            assert ids[-1] == said[-1] == tokenizer.end_id
            assert target[row][own].tolist() == [tokenizer.start_id, *said[:-1]]
            yield tuple(text.decode() for text in tokenizer.decode([ids, said]).numpy())


def test_each_epoch_holds_every_pair_once_in_a_new_order(number_pairs, tokenizer):
    long = ("one " * 199 + "two", "一")
    pairs = [*number_pairs[:300], long]
    batches = kt.make_batches(pairs, tokenizer, batch_tokens=512)
    first, second = (
        [pair for batch in batches.as_numpy_iterator() for pair in unpacked(batch, tokenizer)]
        for _ in range(2)
    )
    assert Counter(first) == Counter(second) == Counter(pairs)
    assert first != second
    shapes = [tuple(labels.shape) for _, labels in batches]
    assert len(shapes) == len(batches)
    assert set(shapes) == {(8, 64), (2, 256)}


def test_a_batch_depends_only_on_the_seed_and_its_number(number_pairs, tokenizer):
    one, same, other = (Batches(number_pairs, tokenizer, seed=seed) for seed in (1, 1, 2))
    for number in range(40):
        one.arrays(number)
    np.testing.assert_array_equal(one.arrays(17), same.arrays(17))
    assert not np.array_equal(one.arrays(17), other.arrays(17))


def test_unpacked_batches_hold_one_pair_in_a_row(number_pairs, tokenizer):
    batches = kt.make_batches(number_pairs[:50], tokenizer, pack=False)
    sources = [text for (source, _), _ in batches for text in tokenizer.decode(source).numpy()]
    assert sorted(sources) == sorted(source.encode() for source, _ in number_pairs[:50])


def test_pairs_over_the_limit_are_left_out_aloud(tokenizer):
    too_long = ("one " * 255 + "two", "一")
    with pytest.warns(UserWarning, match="Left out 1 pairs"):
        kt.make_batches([too_long, ("one " * 254 + "two", "一")], tokenizer)
    with pytest.raises(kt.InputError, match="Every pair is longer"):
        kt.make_batches([too_long], tokenizer)


def test_sources_are_tidied_and_targets_are_not():
    tokenizer = kt.Tokenizer.learn([("cafe\u0301\xa0!", "oui\xa0!")] * 9, 300)
    ((source, *_), labels), *_ = kt.make_batches([("cafe\u0301\xa0!", "oui\xa0!")], tokenizer)
    assert tokenizer.decode(source).numpy()[0].decode() == "café !"
    assert tokenizer.decode(labels).numpy()[0].decode() == "oui\xa0!"
    assert tokenizer.encode(["café"]).row_lengths() == [1]


def test_long_sources_get_wider_rows_than_their_targets(number_pairs, tokenizer):
    pairs = [(" ".join([s] * (1 + n % 90)), t) for n, (s, t) in enumerate(number_pairs[:200])]
    batches = Batches(pairs, tokenizer, stretch=4)
    assert (batches.too_long, batches.lengths[:, 0].max() > 256) == (0, True)
    found = []
    for inputs, labels in batches.dataset(tf.data.Dataset.range(batches.per_epoch)):
        assert inputs[0].shape[1] == 4 * labels.shape[1]
        for source, _, sources, targets, target in zip(*inputs, labels, strict=True):
            for n in range(1, int(max(sources.numpy())) + 1):
                sides = source.numpy()[sources == n], target.numpy()[targets == n]
                found.append([side[:-1].tolist() for side in sides])
    sources, targets = zip(*pairs, strict=True)
    ids = tokenizer.encode_source(sources).to_list(), tokenizer.encode(targets).to_list()
    assert sorted(found) == sorted(map(list, zip(*ids, strict=True)))
