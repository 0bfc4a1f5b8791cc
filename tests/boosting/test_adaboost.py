import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import AdaBoostClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier

import smoothbook as sb
from tests.naive import boosting as naive


def noisy_sample(n_classes, seed=0, m=120):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(m, 4)).round(1)
    score = X[:, 0] + X[:, 1] + rng.normal(size=m)
    return X, np.argsort(np.argsort(score)) * n_classes // m, rng.exponential(size=m)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("seed", range(3))
def test_rounds_match_the_naive_twin(n_classes, seed):
    X, y, weights = noisy_sample(n_classes, seed)
    X[::7, 1] = np.nan
    errors, alphas, training_errors, last = naive.adaboost(X, y, weights, 20)
    model = sb.AdaBoost(None if n_classes == 2 else sb.StumpClassifier(), 20).fit(X, y, weights)
    assert model.estimator_errors_ == pytest.approx(errors)
    assert model.estimator_weights_ == pytest.approx(alphas)
    assert model.training_errors_ == pytest.approx(training_errors)
    assert model.example_weights_ == pytest.approx(last)


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("rate", [1.0, 0.3])
def test_agrees_with_scikit_learn_over_the_same_learner(n_classes, rate):
    X, y, weights = noisy_sample(n_classes)
    settings = {"n_estimators": 10, "learning_rate": rate, "random_state": 0}
    ours = sb.AdaBoost(DecisionTreeClassifier(max_depth=1), **settings).fit(X, y, weights)
    theirs = AdaBoostClassifier(**settings).fit(X, y, weights)
    assert ours.estimator_errors_ == pytest.approx(theirs.estimator_errors_)
    assert (ours.predict(X) == theirs.predict(X)).all()


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("rate", [1.0, 0.3])
def test_the_bound_holds_and_falls(n_classes, rate):
    X, y, _ = noisy_sample(n_classes)
    learner = sb.TopDownTreeClassifier(16)
    model = sb.AdaBoost(learner, 40, learning_rate=rate).fit(X, y)
    assert (model.training_errors_ <= model.error_bounds_).all()
    assert model.error_bounds_[-1] < 0.5


def test_the_bound_is_the_textbook_product():
    model = sb.AdaBoost().fit(*noisy_sample(2))
    errors = model.estimator_errors_
    assert model.error_bounds_ == pytest.approx(np.cumprod(2 * np.sqrt(errors * (1 - errors))))


@pytest.mark.parametrize("n_classes", [2, 3])
def test_staged_results_and_margins_agree_with_the_fit(n_classes):
    X, codes, _ = noisy_sample(n_classes)
    y = np.array(["a", "bbb", "cc"])[codes]
    model = sb.AdaBoost(n_estimators=30).fit(X, y)
    errors = [np.mean(predicted != y) for predicted in model.staged_predict(X)]
    assert errors == pytest.approx(model.training_errors_)
    assert list(model.staged_example_weights(X, y))[-1] == pytest.approx(model.example_weights_)
    margins = model.margins(X, y)
    assert np.abs(margins).max() <= 1
    assert ((margins > 0) == (model.predict(X) == y)).all()
    with pytest.raises(ValueError, match="y holds 'z'"):
        model.margins(X[:1], ["z"])


def test_two_class_margins_are_the_normalised_score():
    X, y, _ = noisy_sample(2)
    model = sb.AdaBoost().fit(X, y)
    score = model.decision_function(X) / model.estimator_weights_.sum()
    assert model.margins(X, y) == pytest.approx((2 * y - 1) * score)


def test_each_stump_works_on_its_own():
    X, y, _ = noisy_sample(2)
    table = pd.DataFrame(X, columns=list("abcd"))
    model = sb.AdaBoost(n_estimators=5).fit(table, y)
    pairs = zip(model.estimator_weights_, model.estimators_, strict=True)
    score = sum(alpha * (2 * stump.predict(table) - 1) for alpha, stump in pairs)
    assert score == pytest.approx(model.decision_function(table))


def test_single_bits_are_boosted_to_a_majority():
    X = sb.cube(9)
    y = np.sign(X[:, 1:8].sum(axis=1))
    model = sb.AdaBoost(sb.SingleBitClassifier(), 60).fit(X, y)
    assert model.score(X, y) == 1
    assert model.relevant_bits_.tolist() == list(range(1, 8))


@pytest.mark.parametrize("leaves", [3, 4])
@pytest.mark.parametrize("tree", [sb.TopDownTreeClassifier, DecisionTreeClassifier])
def test_a_perfect_later_learner_is_not_outvoted(tree, leaves):
    X, y = np.arange(8)[:, None], [1, 0, 0, 0, 0, 1, 0, 0]
    model = sb.AdaBoost(tree(max_leaf_nodes=leaves), random_state=0).fit(X, y)
    assert model.score(X, y) == 1
    assert np.isfinite(model.decision_function(X)).all()


def test_weights_have_mean_one_so_a_penalised_learner_is_not_stifled():
    X, y, _ = noisy_sample(2)
    first = sb.AdaBoost(LogisticRegression(), 1).fit(X, y).estimators_[0]
    assert first.coef_ == pytest.approx(LogisticRegression().fit(X, y).coef_)


def test_random_state_seeds_the_learner():
    X, y, _ = noisy_sample(2)
    a, b, c = (
        sb.AdaBoost(ExtraTreeClassifier(max_depth=2), 5, random_state=seed).fit(X, y)
        for seed in (0, 0, 1)
    )
    assert a.estimator_errors_.tolist() == b.estimator_errors_.tolist()
    assert a.estimator_errors_.tolist() != c.estimator_errors_.tolist()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"n_estimators": 0}, "n_estimators"),
        ({"learning_rate": 0}, "learning_rate"),
        ({"estimator": KNeighborsClassifier()}, "must accept sample_weight"),
        ({"estimator": LinearRegression()}, "scikit-learn classifier"),
        ({"estimator": LogisticRegression}, "an instance"),
        ({"estimator": 50}, "got 50"),
    ],
)
def test_bad_parameters_are_named(settings, message):
    with pytest.raises(ValueError, match=message):
        sb.AdaBoost(**settings).fit([[0], [1]], [0, 1])
