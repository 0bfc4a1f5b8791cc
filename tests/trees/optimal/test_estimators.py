"""What the optimal trees promise beyond exactness."""

import os
import signal
import threading
import time
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.estimator_checks import parametrize_with_checks

import smoothbook as sb
from smoothbook._support import _progress
from smoothbook.trees.optimal import _search
from tests.helpers import expected_failures

unproved = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def noisy_bits(m=600, n=30, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.integers(2, size=(m, n))
    return X, (X[:, :7].sum(axis=1) + rng.normal(size=m) > 3.5).astype(int)


def noisy_reals(m=400, n=5, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(m, n))
    return X, (X[:, 0] * X[:, 1] + X[:, 2] + rng.normal(size=m) > 0).astype(int)


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks(
    [
        sb.OptimalTreeClassifier(2),
        sb.OptimalTreeRegressor(2),
        sb.OptimalTreeClassifier(2, leaf_cost=0),
        sb.OptimalTreeClassifier(2, counts=True),
        sb.OptimalTreeRegressor(2, counts=True),
    ],
    expected_failed_checks=expected_failures,
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@unproved
@pytest.mark.parametrize(
    ("data", "depth"),
    [
        (noisy_bits(n=150), 3),
        (noisy_bits(n=90), 4),
        (noisy_bits(), 5),
        (noisy_bits(n=12), 6),
        (noisy_reals(), 3),
    ],
)
@pytest.mark.parametrize("kind", [sb.OptimalTreeClassifier, sb.OptimalTreeRegressor])
def test_threads_change_nothing_even_when_the_search_is_cut_short(kind, data, depth):
    model = kind(depth, leaf_cost=0)
    whole = clone(model).fit(*data)
    for effort in (1.0, 0.6 * whole.effort_, 0.2 * whole.effort_):
        fits = [clone(model).set_params(effort=effort, n_jobs=n).fit(*data) for n in (1, 2, 5)]
        assert len({(one.tree_.to_text(depth), one.lower_bound_, one.effort_) for one in fits}) == 1
        assert fits[0].is_optimal_ == (effort == 1)


@unproved
@pytest.mark.parametrize(
    ("data", "depth"), [(noisy_bits(), 4), (noisy_bits(), 6), (noisy_reals(), 4)]
)
def test_no_effort_gives_the_greedy_tree_and_more_improves_on_it(data, depth):
    greedy = sb.TopDownTreeClassifier(max_depth=depth).fit(*data).score(*data)
    models = [
        sb.OptimalTreeClassifier(depth, leaf_cost=0, effort=e) for e in (0, 1e-5, 1e-4, 0.005)
    ]
    scores = [model.fit(*data).score(*data) for model in models]
    assert scores[0] == greedy == min(scores) < scores[-1]


def test_a_hopeless_request_says_so_and_keeps_to_its_effort_and_little_memory(monkeypatch):
    X, y = noisy_reals(3000, 20)
    monkeypatch.setattr(_search, "_MOST_KNOWN", 4)
    with pytest.warns(ConvergenceWarning, match="not proved optimal: effort=0.001 ran out"):
        model = sb.OptimalTreeClassifier(8, leaf_cost=0, effort=0.001).fit(X, y)
    tracemalloc.start()
    with pytest.warns(ConvergenceWarning):
        model.set_params(effort=0.03).fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert not model.is_optimal_
    assert model.lower_bound_ < model.objective_ == pytest.approx(1 - model.score(X, y))
    assert model.effort_ == pytest.approx(0.03, rel=0.1)
    assert peak < 30 * X.nbytes


def test_forgetting_subproblems_changes_only_the_work(monkeypatch):
    data, model = noisy_bits(n=10), sb.OptimalTreeClassifier(7, leaf_cost=0)
    remembering = clone(model).fit(*data)
    monkeypatch.setattr(_search, "_MOST_KNOWN", 4)
    assert model.fit(*data).objective_ == remembering.objective_
    assert model.effort_ > 2 * remembering.effort_


@pytest.mark.filterwarnings("error")
def test_a_tree_that_meets_the_floor_is_proved_without_a_search():
    X, y = [[0.0], [0.0], [0.0], [1.0], [2.0], [3.0]], [0, 0, 1, 1, 0, 1]
    model = sb.OptimalTreeClassifier(4, leaf_cost=0, effort=0).fit(X, y)
    assert (model.is_optimal_, model.lower_bound_) == (True, pytest.approx(1 / 6))


def test_levels_too_many_to_divide_forbid_a_proof():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {"town": pd.Categorical(rng.integers(15, size=300)), "x": rng.integers(3, size=300)}
    )
    with pytest.warns(ConvergenceWarning, match="'town' has more than 12 levels"):
        model = sb.OptimalTreeClassifier(2, leaf_cost=0).fit(X, rng.integers(2, size=300))
    assert not model.is_optimal_
    assert model.lower_bound_ < model.objective_


@unproved
def test_thin_levels_pay_unless_leaves_are_free():
    rng = np.random.default_rng(0)
    codes = np.arange(400) // 2
    X, y = pd.DataFrame({"code": pd.Categorical(codes)}), rng.integers(2, size=400)
    free = sb.OptimalTreeClassifier(1, leaf_cost=0).fit(X, y)
    assert free.is_optimal_
    assert free.objective_ == pytest.approx(np.mean(y[::2] != y[1::2]) / 2)
    assert sb.OptimalTreeClassifier(1).fit(X, y).tree_.n_leaves == 1


@pytest.mark.parametrize("kind", [sb.OptimalTreeClassifier, sb.OptimalTreeRegressor])
@pytest.mark.parametrize(("m", "depth"), [(30, 4), (100, 5), (1000, 3)])
def test_the_default_seldom_finds_a_tree_in_noise(kind, m, depth):
    n_fooled = 0
    for seed in range(20):
        rng = np.random.default_rng(seed)
        y = rng.integers(2, size=m) if kind is sb.OptimalTreeClassifier else rng.normal(size=m)
        n_fooled += kind(depth).fit(rng.integers(2, size=(m, 14)), y).tree_.n_leaves > 1
    assert n_fooled <= 2


@pytest.mark.parametrize("kind", [sb.OptimalTreeClassifier, sb.OptimalTreeRegressor])
def test_the_default_mostly_recovers_a_noisy_parity_and_nothing_more(kind):
    def is_exact(seed):
        rng = np.random.default_rng(seed)
        X = rng.choice([-1, 1], (500, 25))
        clean = sb.parity([3, 11, 20])(X)
        is_real = kind is sb.OptimalTreeRegressor
        y = clean + rng.normal(size=500) if is_real else sb.flip_labels(clean, 0.15, rng)
        model = kind(4).fit(X, y)
        again = clone(model).set_params(leaf_cost=model.leaf_cost_).fit(X, y)
        assert again.objective_ == pytest.approx(model.objective_)
        return model.tree_.n_leaves == 8 and np.array_equal(np.sign(model.predict(X)), clean)

    assert sum(map(is_exact, range(20))) >= 15


def test_free_leaves_are_not_wasted():
    X = sb.cube(6)
    assert sb.OptimalTreeClassifier(6, leaf_cost=0).fit(X, X[:, 4] * X[:, 5]).tree_.n_leaves == 4


@pytest.mark.filterwarnings("error")
def test_a_wild_label_does_not_hide_the_rest():
    X, _ = noisy_bits(n=8)
    y = (X[:, 0] ^ X[:, 1]).astype(float)
    X[:, 7], X[0, 7], y[0] = 0, 1, 1e9
    assert sb.OptimalTreeRegressor(3, leaf_cost=0).fit(X, y).predict(X) == pytest.approx(y)


def test_a_tree_of_bits_is_saved_and_expanded(tmp_path):
    X, uniform = sb.cube(6), sb.ProductDistribution.uniform(6)
    target = sb.addressing([0, 1], [2, 3, 4, 5])
    model = sb.OptimalTreeClassifier().fit((X + 1) // 2, target(X))
    model.to_tree().save(tmp_path / "tree.json")
    tree = sb.DecisionTree.load(tmp_path / "tree.json")
    assert (tree.n_leaves, tree(X).tolist()) == (8, target(X).tolist())
    for found in (tree, model):
        expected = dict(sb.spectrum(target, uniform).coefficients)
        assert dict(sb.spectrum(found, uniform).coefficients) == pytest.approx(expected)
    assert model.draw().texts


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("max_depth", None), ("max_depth", 33), ("leaf_cost", -1), ("leaf_cost", "best")],
        *[("max_leaf_nodes", 0), ("min_samples_leaf", 0.5), ("effort", -1), ("n_jobs", 0)],
    ],
)
def test_a_bad_parameter_is_named(name, value):
    with pytest.raises(ValueError, match=name):
        sb.OptimalTreeClassifier(**{name: value}).fit([[0], [1]], [0, 1])


def test_too_many_leaves_to_count_are_refused_unless_the_depth_limits_them():
    with pytest.raises(sb.TooLargeError, match="limit is 256"):
        sb.OptimalTreeClassifier(12, max_leaf_nodes=1000).fit([[0], [1]], [0, 1])
    assert sb.OptimalTreeClassifier(4, max_leaf_nodes=1000).fit([[0], [1]], [0, 1]).is_optimal_


@pytest.mark.skipif(os.name != "posix", reason="uses signals")
@pytest.mark.parametrize(
    "data", [noisy_bits(3000, 200), noisy_reals(5000, 20)], ids=["bits", "reals"]
)
@unproved
@pytest.mark.usefixtures("ctrl_c_heard")
def test_an_endless_search_shows_progress_and_ends_on_ctrl_c(data, capsys, monkeypatch):
    model = sb.OptimalTreeClassifier(6, leaf_cost=0, effort=0.001, n_jobs=2).fit(*data)
    monkeypatch.setattr(_progress, "QUIET_SECONDS", 0)
    before = threading.active_count()
    threading.Timer(1, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        model.set_params(effort=np.inf).fit(*data)
    assert "Searching" in capsys.readouterr().err
    for _ in range(600):  # The search would never end by itself.
        if sum(not one.daemon for one in threading.enumerate()) <= before:
            return
        time.sleep(0.1)
    pytest.fail("The search's threads are still running.")


def test_a_huge_label_is_no_excuse_for_a_false_proof():
    X, _ = noisy_reals(200, 3)
    y = X[:, 1] * X[:, 2]
    X[0, 0], y[0] = 10, 1e8
    with pytest.warns(ConvergenceWarning, match="rounding hides the rest"):
        model = sb.OptimalTreeRegressor(3, leaf_cost=0).fit(X, y)
    assert (model.is_optimal_, model.lower_bound_) == (False, 0)


@unproved
def test_a_large_label_does_not_make_the_default_drop_a_step():
    rng, x = np.random.default_rng(0), np.arange(100.0)
    for _ in range(30):
        y = np.append(9999, (x[1:] > 50) + rng.normal(0, 0.05, 99))
        model = sb.OptimalTreeRegressor().fit(x[:, None], y)
        assert model.predict([[30], [70]]) == pytest.approx([0, 1], abs=0.15)


def test_a_cost_chosen_from_an_unfinished_search_is_not_passed_off_as_a_proof():
    X = sb.cube(10)
    with pytest.warns(ConvergenceWarning, match="ran out"):
        sb.OptimalTreeClassifier(5, effort=0).fit(X, X[:, 5:].prod(axis=1))


def test_the_work_of_one_threshold_grows_with_the_rows_alone():
    rng = np.random.default_rng(0)
    model = sb.OptimalTreeRegressor(1, leaf_cost=0)
    few, many = (
        model.fit(rng.normal(size=(m, 4)), rng.normal(size=m)).effort_ for m in (2000, 20_000)
    )
    assert many < 11 * few


def test_depth_that_the_leaves_cannot_use_takes_no_effort():
    models = (sb.OptimalTreeClassifier(depth, leaf_cost=0, max_leaf_nodes=5) for depth in (4, 32))
    assert len({model.fit(*noisy_bits()).effort_ for model in models}) == 1


def test_the_default_finds_one_bit_that_a_deep_tree_would_bury():
    found = []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        X = rng.choice([-1, 1], (100, 20))
        model = sb.OptimalTreeClassifier(4).fit(X, sb.flip_labels(X[:, 7], 0.2, rng))
        found.append(model.relevant_bits_.tolist() == [7])
    assert sum(found) >= 18
