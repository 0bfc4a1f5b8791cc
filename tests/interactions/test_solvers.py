"""The objective and the solvers, against naive twins and other libraries."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize_scalar
from sklearn.linear_model import ElasticNet, LogisticRegression, Ridge

from smoothbook.benchmark.measurements._timing import peak_megabytes
from smoothbook.interactions import solvers
from smoothbook.interactions.design import set_nats, terms
from smoothbook.interactions.objective import Bend, ClassLoss, Link, SquaredLoss, Tree, tree_nats
from smoothbook.interactions.solvers import _lasso, _remainder
from tests.helpers import seeds
from tests.interactions.parts import as_terms, draw, objective_of
from tests.interactions.tables import fair_bits
from tests.naive import interactions as naive


def with_terms(objective, model, listed):
    effects = np.append(model.effects, np.zeros(len(listed) - len(model.terms)))
    return solvers.refit(objective, replace(model, terms=listed, effects=effects), 1e-10)


def random_bend(rng):
    return Bend(np.cumsum(rng.uniform(0.2, 1, 7)) - 2, rng.uniform(0, 2, 7), rng.normal())


@given(seeds, st.sampled_from([5, 71]))
def test_penalties_and_their_changes(seed, n):
    X, listed = draw(seed, 10, n)
    objective, chosen = objective_of(X, np.zeros(10)), list(range(len(listed) // 2))
    penalties, settings = objective.penalties(listed), objective.settings

    def slow(indices):
        return naive.penalty(listed[indices[1:]], n, settings.term_penalty, settings.urn_size)

    assert penalties.total(chosen) == pytest.approx(slow(chosen))
    added = [slow([*chosen, new]) - slow(chosen) for new in range(len(chosen), len(listed))]
    np.testing.assert_allclose(penalties.of_adding(chosen)[len(chosen) :], added)
    refunds = [slow(chosen) - slow([k for k in chosen if k != old]) for old in chosen[1:]]
    np.testing.assert_allclose(penalties.refunds(chosen)[1:], refunds)


@given(seeds)
def test_a_tree_s_leaves_are_charged_together_and_the_other_terms_as_before(seed):
    X, listed = draw(seed, 10)
    objective, chosen = objective_of(X, np.zeros(10)), list(range(len(listed) // 2))
    penalties, settings = objective.penalties(listed, Tree(listed[1::3], 7.0)), objective.settings

    def slow(indices):
        others = [index for index in indices[1:] if index % 3 != 1]
        tree = 2 * 7.0 + settings.term_penalty * (len(indices) - 1 - len(others))
        return tree + naive.penalty(listed[others], 71, settings.term_penalty, settings.urn_size)

    assert penalties.total(chosen) == pytest.approx(slow(chosen))
    added = [slow([*chosen, new]) - slow(chosen) for new in range(len(chosen), len(listed))]
    np.testing.assert_allclose(penalties.of_adding(chosen)[len(chosen) :], added)
    refunds = [slow(chosen) - slow([k for k in chosen if k != old]) for old in chosen[1:]]
    np.testing.assert_allclose(penalties.refunds(chosen)[1:], refunds)


def test_the_lengths_of_all_trees_obey_krafts_inequality():
    vocabulary = objective_of(fair_bits(50, 7), np.zeros(50)).design.vocabulary

    def shapes(depth):
        """Yield each shape's numbers of tests and of tests with a leaf, and its depth."""
        yield 0, 0, 0
        for a, b in itertools.product(shapes(depth - 1), repeat=2) if depth else ():
            yield a[0] + b[0] + 1, a[1] + b[1] + (0 in (a[0], b[0])), max(a[2], b[2]) + 1

    total = sum(
        7**size * 2**choices * np.exp(-tree_nats(vocabulary, [0] * size, depth, choices))
        for size, choices, depth in shapes(4)
        if size
    )
    assert 0.15 < total <= 0.5


def test_the_lengths_of_all_terms_and_sets_obey_krafts_inequality():
    every = [
        list(zip(bits, kinds, strict=True))
        for degree in range(1, 5)
        for bits in itertools.combinations(range(7), degree)
        for kinds in itertools.product(range(3), repeat=degree)
    ]
    listed = terms.union(terms.standard_form(as_terms([], *every)))
    objective = objective_of(fair_bits(50, 7), np.zeros(50), term_penalty=0)
    assert 0.5 < np.exp(-objective.penalties(listed).of_adding([0])[1:] / 2).sum() <= 1
    for n_levels in (3, 4, 9):
        sets = [
            s
            for k in range(1, n_levels // 2 + 1)
            for s in itertools.combinations(range(n_levels), k)
        ]
        assert sum(np.exp(-set_nats(n_levels, len(one))) for one in sets) == pytest.approx(1)


@given(seeds)
def test_a_bend_is_the_integral_of_its_slopes(seed):
    bend, grid = random_bend(np.random.default_rng(seed)), np.linspace(-4, 6, 5001)
    values, slopes = bend(grid)
    np.testing.assert_allclose(slopes, np.interp(grid, bend.knots, bend.slopes), atol=1e-9)
    np.testing.assert_allclose(np.diff(values) / 0.002, (slopes[1:] + slopes[:-1]) / 2, atol=0.01)
    np.testing.assert_allclose(bend.start + bend.slopes @ Bend.basis(bend.knots, grid), values)


@given(seeds, st.sampled_from([ClassLoss, SquaredLoss]))
def test_the_pull_is_the_slope_of_the_deviance(seed, kind):
    rng = np.random.default_rng(seed)
    loss, score = kind(rng.integers(2, size=30) * 1.0, rng.random(30)), rng.normal(size=30)
    link = Link(random_bend(rng), 0.1, 0.8)
    low, high = (loss.deviances(score + step, link, 0.7) for step in (-1e-6, 1e-6))
    pull, _ = loss.derivatives(score, link, 0.7, bounding=False)
    np.testing.assert_allclose(pull, (low - high) / 4e-6, atol=1e-5)


def test_the_logistic_refit_agrees_with_scikit_learn():
    X, listed = draw(0, 800, n=10, n_terms=6)
    values = naive.values(X, listed)
    y = values[1] - values[2] + np.random.default_rng(0).logistic(size=800) > 0
    objective = objective_of(X, y, effect_tail=1e12)  # The prior is then normal.
    found = with_terms(objective, objective.constant(), listed).effects
    scale = np.sqrt(objective.ridge(listed, found)[1:])
    expected = LogisticRegression(tol=1e-10, max_iter=1000).fit(values[1:].T / scale, y)
    np.testing.assert_allclose(found[1:], expected.coef_[0] / scale, atol=1e-3)


def additive_problem(m, n):
    rng, X = np.random.default_rng(0), fair_bits(m, n)
    y = X @ rng.normal(size=n) / np.sqrt(n) + rng.normal(size=m)
    objective = objective_of(X, y - y.mean(), saturate=False)
    return objective, objective.design.main_lines.astype(float), objective.loss.y


def test_the_background_is_ridge_regression_at_its_best_marginal_likelihood():
    objective, lines, y = additive_problem(200, 40)
    model = solvers.reshrink(objective, objective.constant())
    model = solvers.refit(objective, solvers.reshrink(objective, model), 1e-10)
    [block] = model.background.blocks
    best = minimize_scalar(lambda v: naive.ridge_evidence(lines, y, v, 1), bounds=(1e-4, 1))
    assert block.variance == pytest.approx(best.x, rel=0.05)
    np.testing.assert_allclose(
        model.shrunken, Ridge(1 / block.variance).fit(lines.T, y).coef_, atol=1e-6
    )
    assert objective.misfit(model) + model.background.complexity == pytest.approx(
        best.fun, abs=0.05
    )


@pytest.mark.parametrize(("m", "n", "stored"), [(900, 500, 0), (450, 600, 3000), (450, 600, 0)])
def test_so_is_a_background_too_large_to_solve_at_once(m, n, stored, monkeypatch):
    monkeypatch.setattr(_remainder, "_MOST_ROWS_TO_STORE", stored)
    objective, lines, y = additive_problem(m, n)
    model = solvers.tune(objective, solvers.reshrink(objective, objective.constant()))
    remainder, noise = model.background.remainder, float(model.noise)
    expected = Ridge(noise / remainder.variance).fit(lines.T, y).predict(lines.T)
    assert np.std(model.score - expected) < 0.03 * np.std(expected)
    best = minimize_scalar(lambda v: naive.ridge_evidence(lines, y, v, noise), bounds=(1e-5, 0.1))
    assert naive.ridge_evidence(lines, y, remainder.variance, noise) < best.fun + 3


@pytest.mark.parametrize("is_rough", [False, True])
def test_stepwise_gains_equal_those_of_refitting_terms_and_background(is_rough):
    (X, listed), rng = draw(0, 400, n=10), np.random.default_rng(0)
    y = X @ rng.normal(0, 0.3, 10) + naive.values(X, listed)[1] + rng.normal(size=400)
    objective = objective_of(X, y, effect_tail=1e12)
    model = solvers.reshrink(objective, objective.constant())
    model = with_terms(objective, model, listed[:4])
    gains, _ = solvers.parabola(objective, model, listed, True, is_rough).additions([0, 1, 2, 3])
    longer = (with_terms(objective, model, listed[[0, 1, 2, 3, k]]) for k in range(4, len(listed)))
    expected = [objective.misfit(model) - objective.misfit(one) for one in longer]
    assert model.background.blocks
    np.testing.assert_allclose(gains[4:], expected, atol=1e-2 if is_rough else 1e-6)


def test_a_held_out_score_is_that_of_a_fit_without_the_row():
    objective, lines, y = additive_problem(60, 8)
    model = solvers.refit(objective, solvers.reshrink(objective, objective.constant()), 1e-10)
    ridge = Ridge(1 / model.background.blocks[0].variance)
    fits = (
        ridge.fit(np.delete(lines.T, i, 0), np.delete(y, i)).predict(lines.T)[i] for i in range(60)
    )
    np.testing.assert_allclose(solvers.held_out_score(objective, model), list(fits), atol=1e-5)


def test_coordinate_descent_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    design = rng.normal(size=(200, 12)) + 0.5 * rng.normal(size=(200, 1))
    y = design[:, 1:5] @ [2, -1, 0.5, 0.1] + rng.normal(size=200)
    found, penalty = np.zeros(12), np.full(12, 20.0)
    _lasso._coordinate_descent(design.T @ design, design.T @ y, penalty, penalty, found)
    expected = ElasticNet(40 / 200, fit_intercept=False, tol=1e-10).fit(design[:, 1:], y).coef_
    assert (expected == 0).any()
    np.testing.assert_allclose(found, [0, *expected], atol=5e-3)


def test_the_curvature_matrix_of_a_large_table_is_summed_without_a_copy_of_it():
    rng = np.random.default_rng(0)
    lines, curvature = rng.random((40, 400_001)), rng.random(400_001)
    expected = (lines * curvature) @ lines.T + 3 * np.eye(40)
    np.testing.assert_allclose(solvers.curvature_matrix(lines, curvature, 3.0), expected, 1e-9)
    used = peak_megabytes(lambda: solvers.curvature_matrix(lines, curvature))
    assert used < 0.7 * lines.nbytes / 1e6


def test_lines_that_are_made_in_blocks_equal_those_made_at_once():
    X, listed = draw(0, 200_001, 20)
    objective = objective_of(X, X.sum(axis=1) + np.random.default_rng(0).normal(size=len(X)))
    model = solvers.reshrink(objective, solvers.bare_model(objective))
    parts = objective.design.values(listed), model.background.values
    assert len(list(objective.design.blocks(sum(map(len, parts))))) > 1
    lines = solvers.lines_of(objective, replace(model, terms=listed))
    np.testing.assert_array_equal(lines, np.concatenate(parts))
