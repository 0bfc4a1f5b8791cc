import numpy as np
import pandas as pd
import pytest
from scipy.optimize import approx_fprime
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import AdaBoostClassifier
from sklearn.gaussian_process import GaussianProcessRegressor, kernels
from sklearn.linear_model import Lasso
from sklearn.preprocessing import PolynomialFeatures
from sklearn.tree import DecisionTreeClassifier

import smoothbook as sb
from smoothbook.benchmark import FamilyTask, TableTask, sweep
from smoothbook.benchmark.baselines import Tuned, _monomial_lasso, combinations, offering
from smoothbook.benchmark.baselines._gaussian_process import GaussianProcess
from smoothbook.benchmark.baselines._lightgbm import quiet_model
from smoothbook.benchmark.baselines._monomial_lasso import MonomialLasso
from smoothbook.benchmark.baselines._pair_test import PairTest
from smoothbook.benchmark.baselines._streed import OptimalTree
from smoothbook.benchmark.baselines._tuning import _lightgbm_losses
from smoothbook.benchmark.measurements._prediction import _floats_and_categories
from tests.benchmark.libraries import skip_without_library

SPLIT = FamilyTask("tree", 2, n=9, m=400, c=0.4, noise=0.15, m_test=300).draw(0)


@pytest.mark.parametrize("degree", [1, 2, 3])
def test_the_working_set_gives_the_lasso_on_all_products(degree, monkeypatch):
    monkeypatch.setattr(_monomial_lasso, "_MOST_NEWCOMERS", 3)
    X, y = SPLIT.X, SPLIT.y.astype(float)
    expand = PolynomialFeatures(degree, interaction_only=True, include_bias=False).fit_transform
    penalty = np.abs((y - y.mean()) @ expand(X)).max() / len(y) * 0.8**13
    naive = Lasso(penalty, tol=1e-8).fit(expand(X), y)
    model = MonomialLasso(degree, n_estimators=14, regression=True).fit(X, y)
    assert np.count_nonzero(naive.coef_) > 3
    assert model.predict(SPLIT.X_test) == pytest.approx(
        naive.predict(expand(SPLIT.X_test)), abs=0.01
    )


def test_the_relaxed_lasso_is_unbiased_and_takes_three_classes():
    X = sb.cube(6)
    y = 2.0 * X[:, :3].prod(axis=1) + 1
    model = MonomialLasso(n_estimators=2, relaxed=True, regression=True).fit(X, y)
    assert model.predict(X) == pytest.approx(y)
    classes = np.array(["a", "bbb", "cc"])[(X[:, 0] + X[:, 1]) // 2 + 1]
    assert (MonomialLasso().fit(X, classes).predict(X) == classes).all()


def test_the_exhaustive_baselines_refuse_what_is_too_large():
    with pytest.raises(sb.TooLargeError, match="166,167,000 products"):
        MonomialLasso().fit(np.ones((100, 1000)), np.arange(100) % 2)
    pytest.importorskip("pystreed")
    with pytest.raises(sb.TooLargeError, match=r"1000\^3"):
        OptimalTree().fit(np.ones((100, 1000)), np.arange(100) % 2)


def test_tuning_finds_the_true_depth_and_refits_on_every_row():
    candidates = combinations(max_depth=[None, 1, 2])
    tuned = Tuned(DecisionTreeClassifier(), candidates, 10**6, random_state=0).fit(*SPLIT[:2])
    assert tuned.settings_ == {"max_depth": 2}
    assert tuned.model_.tree_.n_node_samples[0] == 400
    direct = DecisionTreeClassifier(max_depth=2).fit(*SPLIT[:2])
    assert (tuned.predict(SPLIT.X_test) == direct.predict(SPLIT.X_test)).all()


@pytest.mark.parametrize(("rows", "n_fits"), [(0, 3), (4000, 4), (13_000, 12), (10**6, 20)])
def test_work_goes_to_candidates_and_then_to_folds(rows, n_fits):
    sizes = []

    class Counting(DummyClassifier):
        def fit(self, X, y):
            sizes.append(len(y))
            return super().fit(X, y)

    tuned = Tuned(Counting(), combinations(random_state=[0, 1, 2, 3]), rows).fit(*SPLIT[:2])
    assert sizes == [320] * n_fits + [400]
    assert tuned.is_exhaustive_ == (n_fits == 20)


def test_tuning_chooses_the_rounds_and_counts_refusals():
    X = sb.ProductDistribution.uniform(400).sample(300, rng=0)
    y = sb.majority(range(3))(X)
    boosted = Tuned(AdaBoostClassifier(n_estimators=10), [{}], 0, random_state=0).fit(X[:, :5], y)
    assert boosted.settings_ == {"n_estimators": 3}
    lasso = Tuned(MonomialLasso(n_estimators=5), combinations(degree=[3, 1]), 0).fit(X, y)
    assert (lasso.n_refused_, lasso.settings_["degree"]) == (1, 1)
    with pytest.raises(sb.TooLargeError):
        Tuned(MonomialLasso(), [{}], 0).fit(X, y)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_lightgbms_losses_match_its_own_probabilities(n_classes):
    pytest.importorskip("lightgbm")
    y = (SPLIT.X[:, :2] > 0).sum(axis=1) % n_classes
    model = quiet_model(n_estimators=25).fit(SPLIT.X, y)
    losses = _lightgbm_losses(model, SPLIT.X, y, regression=False)
    for rounds in (10, 25):
        misses = model.predict_proba(SPLIT.X, num_iteration=rounds) - np.eye(n_classes)[y]
        assert losses[rounds - 1] == pytest.approx(np.mean(misses**2))


def test_the_lasso_solves_few_and_small_problems_on_a_dozen_rows(monkeypatch):
    widths, solve = [], _monomial_lasso.lasso_path

    def counted(columns, *arguments, **options):
        widths.append(columns.shape[1])
        return solve(columns, *arguments, **options)

    monkeypatch.setattr(_monomial_lasso, "lasso_path", counted)
    for seed in range(5):
        MonomialLasso().fit(*FamilyTask("parity", 3, n=50, m=12, noise=0.1).draw(seed)[:2])
    assert 0 < len(widths) < 500
    assert max(widths) < 100


def test_the_gaussian_process_is_scikit_learns_with_the_right_gradient():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.normal(size=60), "k": pd.Categorical(rng.choice(list("abc"), 60))})
    y = np.sin(2 * X["x"].to_numpy()) * (X["k"] == "a").to_numpy() + rng.normal(0, 0.1, 60)
    model, target = GaussianProcess().fit(X, y), (y - y.mean()) / y.std()
    smooth, linear, noise, *stretches = np.exp(model.logs_)
    kernel = smooth * kernels.RBF(np.repeat(stretches, [1, 3]) ** -0.5)
    kernel += linear * kernels.DotProduct(1e-12)
    naive = GaussianProcessRegressor(kernel, alpha=noise, optimizer=None).fit(model.rows_, target)
    assert model.predict(X) == pytest.approx(y.mean() + y.std() * naive.predict(model.rows_))

    def likelihood(logs):
        return model.negative_log_likelihood(logs, target[:, None])

    expected = -naive.log_marginal_likelihood_value_ - 30 * np.log(2 * np.pi)
    assert likelihood(model.logs_)[0] == pytest.approx(expected)
    slope = approx_fprime(model.logs_ + 1, lambda logs: likelihood(logs)[0], 1e-6)
    assert likelihood(model.logs_ + 1)[1] == pytest.approx(slope, abs=1e-3)


def test_a_pairs_score_is_the_fall_in_squared_error_from_adding_it():
    X, y = SPLIT.X[:, :4], SPLIT.y.astype(float)
    mains = np.column_stack([np.ones(400), X])
    without = np.linalg.lstsq(mains, y)[1]
    with_pair = np.linalg.lstsq(np.column_stack([mains, X[:, 0] * X[:, 1]]), y)[1]
    assert PairTest().fit(X, y).scores_[0] == pytest.approx((without - with_pair) / without * 395)


@pytest.mark.parametrize("regression", [False, True])
@pytest.mark.parametrize("name", offering("for_table"))
def test_a_table_baseline_reads_levels_and_missing_values(name, regression):
    skip_without_library(name)
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.normal(size=160), "k": rng.choice(["a", "b", "c"], 160)})
    y = X["k"].map({"a": 0.5, "b": 3, "c": 1}) if regression else X["k"].str.upper()
    X.loc[::7, "x"], X["noise"] = np.nan, np.where(rng.random(160) < 0.1, None, "p")
    learner = offering("for_table")[name](regression)
    quick = {"tuned__rows": 0, "tuned__fewest_fits": 1, "max_rounds": 200, "interactions": 0}
    learner.set_params(**{key: quick[key] for key in quick if key in learner.get_params()})
    row = sweep(TableTask(_floats_and_categories(X), y), learner, seeds=1).loc[0]
    assert row["message"] == ""
    assert row["error"] < 0.1
