import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from smoothbook.tables import _cuts
from tests.helpers import seeds
from tests.naive.trees import leaf_loss


@given(st.lists(st.integers(1, 1000), min_size=2, max_size=60), st.integers(1, 31))
def test_gaps_lie_between_values_and_keep_to_their_limit(counts, n_gaps):
    counts = np.array(counts)
    gaps = _cuts.quantile_gaps(counts, n_gaps)
    assert 1 <= len(gaps) == len(set(gaps)) <= n_gaps
    assert {*gaps, *_cuts.spike_gaps(counts), *_cuts.end_gaps(counts)} <= {*range(len(counts) - 1)}


def test_a_spike_takes_one_share_of_the_quantiles():
    counts = np.append(np.ones(100, int), [9000, *np.ones(100, int)])
    assert _cuts.quantile_gaps(counts, 4).tolist() == [49, 99, 100, 150]
    assert _cuts.spike_gaps(counts).tolist() == [99, 100]


@given(seeds, st.integers(2, 4))
def test_the_evidence_for_a_cut_is_twice_the_entropy_that_it_removes(seed, n_classes):
    y, ones = np.random.default_rng(seed).integers(n_classes, size=30), np.ones(30)
    whole = leaf_loss(y, ones, "entropy")
    bits = [
        whole - leaf_loss(y[:k], ones[:k], "entropy") - leaf_loss(y[k:], ones[k:], "entropy")
        for k in range(1, 30)
    ]
    found, _ = _cuts._evidence_in_classes(y, np.arange(1, 30))
    np.testing.assert_allclose(found, 2 * np.log(2) * np.array(bits), atol=1e-9)


@pytest.mark.parametrize("dtype", [int, float])
def test_labels_place_cuts_at_their_steps_and_hardly_ever_in_noise(dtype):
    counts, rng = np.ones(1000, int), np.random.default_rng(0)
    steps = np.digitize(np.arange(1000), [137, 612]).astype(dtype)
    assert sorted(_cuts.label_gaps(steps, counts, 10, 0.01)) == [136, 611]
    found = [len(_cuts.label_gaps(rng.permutation(steps), counts, 10, 0.01)) for _ in range(100)]
    assert np.count_nonzero(found) <= 2
