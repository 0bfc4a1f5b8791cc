"""False alarms, intervals, recurrence, and what an empty result rules out."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import smoothbook as sb
from smoothbook.benchmark import _interactions
from smoothbook.interactions._inference import add_intervals
from tests.interactions.tables import classifier, fair_bits, noisy, patients, regressor

NULL_TARGETS = {
    "even classes": (classifier, lambda rng: rng.random(300) < 0.5),
    "a rare class": (classifier, lambda rng: rng.random(300) < 0.05),
    "normal": (regressor, lambda rng: rng.normal(size=300)),
    "heavy tails": (regressor, lambda rng: rng.lognormal(0, 1.5, 300)),
}


@pytest.mark.parametrize("kind", NULL_TARGETS)
def test_labels_independent_of_the_table_rarely_get_a_term(kind):
    make, draw = NULL_TARGETS[kind]
    rng = np.random.default_rng(0)
    fits = [make().fit(patients(300, rng)[0], draw(rng)) for _ in range(30)]
    assert sum(not fit.terms_.empty for fit in fits) <= 5


@pytest.mark.parametrize("kind", ["classifier", "regressor"])
def test_intervals_cover_as_often_as_they_say(kind):
    assert 0.93 < _interactions.coverage(kind, 300, m=500).value < 0.98


def test_intervals_are_in_the_order_and_units_of_the_terms():
    (X, score), (X_new, new_score) = patients(1500), patients(20_000, seed=3)
    model = regressor().fit(X, 1e6 + 100 * noisy(score))
    table = model.intervals(X_new, 1e6 + 100 * noisy(new_score))
    core = model.terms_.query("core")
    pd.testing.assert_frame_equal(table[["rule", "variables"]], core[["rule", "variables"]])
    np.testing.assert_allclose(table["effect"][:3].abs(), [150, 300, 200], rtol=0.05)
    assert (np.sign(table["effect"]) == np.sign(core["effect"]))[:3].all()


def test_intervals_for_three_classes_follow_their_terms():
    (X, score), (X_new, new_score) = patients(1500), patients(5000, seed=3)
    model = classifier(weak_terms=False).fit(X, np.digitize(noisy(score), [-1, 2]))
    table = model.intervals(X_new, np.digitize(noisy(new_score), [-1, 2]))
    assert table["class"].tolist() == model.terms_["class"].tolist()
    assert np.corrcoef(table["effect"], model.terms_["effect"])[0, 1] > 0.9


def test_p_values_are_uniform_where_the_effect_is_gone():
    X, rng = fair_bits(200, 5), np.random.default_rng(1)
    model = regressor().fit(X, 3 * X[:, 0] * X[:, 1])
    p_values = [model.intervals(X, rng.normal(size=200))["p_value"][0] for _ in range(200)]
    assert stats.kstest(p_values, "uniform").pvalue > 0.001


def test_holms_correction_and_the_ends_of_an_interval():
    effects = stats.t.isf(np.array([0.04, 0.01, 0.03, 0.6]) / 2, 50)
    table = add_intervals(pd.DataFrame({"effect": effects, "std_error": 1.0}), 50, 0.96)
    np.testing.assert_allclose(table["p_holm"], [0.09, 0.04, 0.09, 0.6])
    assert table["low"][0] == pytest.approx(0, abs=1e-6)


def test_a_rule_that_is_never_wrong_has_a_finite_interval():
    X = sb.cube(7)
    row = classifier().fit(X, X[:, 0] != X[:, 1]).intervals(X, X[:, 0] != X[:, 1]).iloc[0]
    assert 0 < row["low"] < row["high"] < 20


def test_a_term_that_the_fresh_rows_never_touch_has_no_estimate():
    X = fair_bits(600, 6)
    y = noisy(8.0 * (X[:, :2] > 0).all(axis=1) + 2 * X[:, 2] * X[:, 3])
    rows = X[:, 0] < 0
    table = regressor().fit(X, y).intervals(X[rows], y[rows]).set_index("rule")
    assert table.loc["x0 = 1 and x1 = 1", "effect":].isna().all()
    assert table.loc["x2 = 1 xor x3 = 1", "p_holm"] < 1e-6


def test_unusable_fresh_rows_are_refused():
    X = sb.cube(7)
    model = classifier().fit(X, X[:, 0])
    with pytest.raises(ValueError, match="at least 4 fresh rows"):
        model.intervals(X[:2], X[:2, 0])
    with pytest.raises(ValueError, match="y holds 7"):
        model.intervals(X, np.full(len(X), 7))
    with pytest.raises(ValueError, match="confidence"):
        model.intervals(X, X[:, 0], confidence=95)


def test_a_strong_interaction_recurs_and_a_marginal_one_does_not():
    X = pd.DataFrame(fair_bits(600, 10), columns=list("abcdefghij"))
    y = 2 * X["a"] * X["b"] * X["c"] + 0.15 * X["d"] * X["e"]
    y += np.random.default_rng(1).normal(size=600)
    model = regressor().fit(X, y)
    before = model.terms_.copy()
    table = model.stability(X, y, n_resamples=10)
    assert table.iloc[0].tolist() == [("a", "b", "c"), 1.0, 1.0, True]
    assert (table["frequency"][1:] < 0.9).all()
    assert (table["exact"] <= table["frequency"]).all()
    pd.testing.assert_frame_equal(model.stability(X, y, n_resamples=10), table)
    pd.testing.assert_frame_equal(model.terms_, before)


@pytest.mark.parametrize("make", [classifier, regressor])
def test_the_detectable_effect_is_found_about_four_times_in_five(make):
    def fit(effect, seed):
        X = fair_bits(1000, 20, seed)
        y = noisy(effect * X[:, 4:7].prod(axis=1), seed + 1000)
        return make(max_degree=3, weak_terms=False).fit(X, y > 0 if make is classifier else y)

    def power(effect):
        return np.mean([(4, 5, 6) in list(fit(effect, s).terms_["variables"]) for s in range(40)])

    empty = fit(0, 99)
    assert empty.exhaustive_degree_ == 3
    assert 0.6 <= power(empty.detectable_effect_) <= 0.97
    assert power(empty.detectable_effect_ / 2) < 0.2


def test_effort_raises_the_exhaustive_degree_and_a_parity_within_it_is_found():
    X = fair_bits(500, 40)
    little, much = (classifier(effort=e).fit(X, X[:, 5:9].prod(axis=1)) for e in (1e-4, 0.5))
    assert little.exhaustive_degree_ < 4 <= much.exhaustive_degree_
    assert much.terms_["variables"].tolist() == [(5, 6, 7, 8)]
