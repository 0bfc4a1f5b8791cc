"""The counting kernels and the proposers, against naive twins."""

import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from smoothbook.interactions.design import Bits, _bits, _kernels, terms
from smoothbook.interactions.design.terms import CENTRED, IF_MINUS, IF_PLUS, SIGN
from smoothbook.interactions.proposers import Annealing, _beam, _pairs, edits, level_sets
from smoothbook.interactions.proposers._copies import representatives
from tests.helpers import seeds
from tests.interactions.parts import as_terms, design_of, draw, objective_of
from tests.interactions.tables import fair_bits
from tests.naive import interactions as naive

word_edges = st.sampled_from([2, 63, 64, 65, 255, 256, 257, 513])


def bits_of(X, column=None):
    return Bits(X.T > 0, np.arange(X.shape[1]) if column is None else column)


@given(seeds, word_edges)
def test_the_values_of_terms(seed, m):
    X, listed = draw(seed, m)
    np.testing.assert_array_equal(design_of(X).values(listed), naive.values(X, listed))


@given(seeds, word_edges)
def test_sums_are_exact_for_small_integers(seed, m):
    X, listed = draw(seed, m)
    values = naive.values(X, listed) * np.random.default_rng(seed).choice([0, 2], m)
    plus, total = bits_of(X).sums(np.full(m, 1.5), values.astype(np.float32))
    np.testing.assert_allclose(plus, 1.5 * values @ (X > 0))
    np.testing.assert_allclose(total[:, 0], 1.5 * values.sum(axis=1))


def test_sums_of_real_numbers_err_by_less_than_their_noise():
    X, listed = draw(0, 10_000)
    vector, values = np.random.default_rng(0).uniform(-1, 1, 10_000), naive.values(X, listed)
    plus, _ = bits_of(X).sums(vector, values.astype(np.float32))
    assert np.std(plus - values * vector @ (X > 0)) < 0.3 * np.linalg.norm(vector)


@given(seeds, word_edges)
def test_correlations(seed, m):
    X, _ = draw(seed, m)
    np.testing.assert_allclose(bits_of(X).correlations(X[:, 3] > 0), np.corrcoef(X.T)[3], atol=1e-9)


@given(seeds, st.sampled_from([63, 64, 65, 513, 8300]))
def test_extension_scores_skip_early_bits_and_own_columns(seed, m):
    (X, listed), column, rng = draw(seed, m), np.arange(71) // 2, np.random.default_rng(seed)
    listed = listed[np.lexsort(listed.T[::-1])]  # Neighbours then share partial products.
    vector, starts = X[:, 70] * rng.choice([-1.0, 1, 1], m), rng.integers(71, size=len(listed))
    with np.errstate(invalid="ignore"):
        products = naive.values(X, listed) * vector
        expected = np.nan_to_num(naive.extension_scores(X, products, _kernels._CHECKED_SCORE))
    for line, term, start in zip(expected, listed, starts, strict=True):
        line[:start] = 0
        line[np.isin(column, [column[bit] for bit, _ in naive.factors(term)])] = 0
    blocks = bits_of(X, column).extension_scores(vector, listed, starts)
    np.testing.assert_allclose(np.vstack([b for _, b in blocks]), expected, rtol=1e-3, atol=1e-3)


def test_copies_of_a_rare_bit_score_no_higher_than_chance():
    rng = np.random.default_rng(0)
    X = np.where(rng.random((2000, 50)) < 0.02, 1, -1).repeat(2, axis=1)
    sets = as_terms(*([(i, CENTRED)] for i in range(100)))
    _, scores = _beam.best_extensions(
        bits_of(X), rng.normal(size=2000), sets, np.zeros(100, int), 5
    )
    assert 5 < scores[0] < 25


@given(seeds, st.sampled_from([30, 64, 65, 700]))
def test_pair_scores_are_those_of_an_analysis_of_variance(seed, m):
    rng = np.random.default_rng(seed)
    X = np.cumprod(rng.choice([1, -1], (m, 12), p=[0.8, 0.2]), axis=1)  # Neighbours are linked.
    # Three evenly spaced values survive rounding to levels.
    residual = np.clip(X[:, 0] * (rng.random(m) < 0.5) + rng.integers(-1, 2, m), -1, 1) * 1.0
    residual[:2], column = (-1, 1), np.arange(12) // 2
    found = _pairs.scan_pairs(bits_of(X, column), residual, rng.permutation(12), np.inf, 100)
    scores = dict(zip(map(tuple, found.bits.tolist()), found.scores, strict=True))
    assert found.share_tried == 1
    for a, b in itertools.combinations(range(12), 2):
        expected = naive.pair_score(X[:, a], X[:, b], residual) * (column[a] != column[b])
        if expected < _pairs._CHECKED_SCORE:
            assert scores.get((a, b), 0) == pytest.approx(expected, abs=1e-3)


def test_a_scan_finds_the_best_pair_wherever_it_lies_and_says_how_far_it_went():
    X, order = fair_bits(300, 600), np.arange(600)
    for pair in [(0, 1), (255, 256), (3, 599), (598, 599)]:
        found = _pairs.scan_pairs(bits_of(X), 1.0 * X[:, pair].prod(axis=1), order, np.inf, 1)
        assert tuple(found.bits[0]) == pair
    work = _pairs.pair_work(bits_of(X)) / 4
    part = _pairs.scan_pairs(bits_of(X), 1.0 * X[:, 0] * X[:, 500], order, work, 600**2)
    assert part.share_tried == pytest.approx(0.25, abs=0.01)
    assert len(part.bits) / (600 * 599 / 2) == pytest.approx(part.share_tried, rel=0.01)


@given(seeds, st.sampled_from([40, 200, 256]))
def test_representatives(seed, m):
    rng = np.random.default_rng(seed)
    is_plus = (rng.random((6, m)) < rng.random((6, 1)))[rng.integers(6, size=40)]
    is_plus ^= (rng.random((40, m)) < 0.01) ^ (rng.random((40, 1)) < 0.5)
    found = representatives(is_plus, np.arange(40), 0.05)
    assert found.tolist() == naive.representatives(is_plus, 0.05)


def test_the_degree_called_exhaustive_had_every_set_scored(monkeypatch):
    column = np.array([0, 0, 1, 2, 2, 2, *range(3, 15)])
    bits, scored, original = (
        bits_of(draw(0, 300, len(column))[0], column),
        set(),
        Bits.extension_scores,
    )

    def record(self, vector, listed, starts):
        for term, start in zip(listed, starts, strict=True):
            members = [bit for bit, _ in naive.factors(term)]
            scored.update(frozenset([*members, bit]) for bit in range(start, self.n))
        return original(self, vector, listed, starts)

    monkeypatch.setattr(Bits, "extension_scores", record)
    degrees, pairs = [], as_terms([(0, CENTRED), (2, CENTRED)])
    for budget in (1e3, 2e5, 1e6, 1e7):
        scored.clear()
        residual = np.random.default_rng(0).normal(size=300)
        degrees.append(_beam.search(bits, residual, pairs, budget).exhaustive_degree)
        for degree in range(3, degrees[-1] + 1):
            for members in itertools.combinations(range(bits.n), degree):
                assert frozenset(members) in scored or len(set(column[list(members)])) < degree
    assert degrees == sorted(degrees)
    assert set(degrees) == {2, 3, 4}


def test_the_beam_keeps_the_best_extensions_across_blocks(monkeypatch):
    monkeypatch.setattr(_bits, "_MOST_CELLS", 200)
    bits, residual = bits_of(draw(0, 500)[0]), np.random.default_rng(0).normal(size=500)
    sets, starts = as_terms(*([(i, CENTRED)] for i in range(70))), np.arange(1, 71)
    every = np.vstack([block for _, block in bits.extension_scores(residual, sets, starts)])
    best, scores = _beam.best_extensions(bits, residual, sets, starts, 25)
    np.testing.assert_array_equal(scores, np.sort(every, axis=None)[::-1][:25])
    np.testing.assert_array_equal(every[best[:, 0] // 4, best[:, 1] // 4], scores)


def test_edits_are_all_one_step_away():
    found = edits(design_of(fair_bits(20, 5)).vocabulary, as_terms([(1, SIGN), (3, IF_PLUS)]))
    expected = as_terms(
        [(1, SIGN)],
        [(3, IF_PLUS)],
        *([(1, kind), (3, IF_PLUS)] for kind in (IF_PLUS, IF_MINUS)),
        *([(1, SIGN), (3, kind)] for kind in (SIGN, IF_MINUS)),
    )
    assert set(terms.keys(found)) == set(terms.keys(expected))


def test_levels_are_divided_by_their_residuals():
    table = pd.DataFrame({"site": np.random.default_rng(0).choice(list("ABCDEFGH"), 400)})
    objective = objective_of(table, 3.0 * table["site"].isin(["B", "G", "H"]).to_numpy())
    found = level_sets(objective, objective.constant(), objective.constant().terms)
    atoms = objective.design.vocabulary.atoms
    assert "site in {B, G, H}" in [atoms[atom].yes for atom in terms.atoms_of(found)]


@pytest.mark.parametrize("m", [200, 1000, 4000])
@pytest.mark.parametrize("seed", range(3))
def test_annealing_finds_the_rules_of_a_small_dnf(m, seed):
    X = fair_bits(m, 20, seed)
    objective = objective_of(X, (X[:, :3] > 0).all(axis=1) | (X[:, 3] > 0) & (X[:, 4] < 0))
    rules = Annealing(objective, np.arange(20)).propose(objective.constant(), 1, True)[0].terms
    expected = as_terms([], [(bit, IF_PLUS) for bit in range(3)], [(3, IF_PLUS), (4, IF_MINUS)])
    assert set(terms.keys(rules)) == set(terms.keys(expected))
