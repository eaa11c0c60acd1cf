from hypothesis import given
from hypothesis import strategies as st

from keras_transformer.translation.batching import cut


@given(st.lists(st.integers(1, 300)), st.integers(1, 2000), st.integers(1, 8))
def test_every_item_is_in_one_batch_that_fits(sizes, budget, workers):
    batches = cut(sizes, budget, workers)
    assert sorted(index for batch in batches for index in batch) == list(range(len(sizes)))
    for batch in batches:
        assert len(batch) == 1 or len(batch) * max(sizes[index] for index in batch) <= budget


def test_each_worker_gets_the_same_work():
    def lengths(items, workers):
        return [len(batch) for batch in cut([10] * items, 1000, workers)]

    assert lengths(100, workers=1) == [100]
    assert lengths(100, workers=2) == [50, 50]
    assert lengths(120, workers=2) == [60, 60]
    assert lengths(240, workers=2) == [60, 60, 60, 60]
    assert lengths(1, workers=2) == [1]
