import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import smoothbook as sb
from tests.naive import trees as naive
from tests.trees.test_growth import learner, noise

seeds = st.integers(0, 10**6)
cases = st.sampled_from(
    [(0, "squared_error"), (2, "error_rate"), (2, "squared_error"), (3, "error_rate")]
)


def sample(rng, m, n_classes):
    X = rng.normal(size=(m, 3))
    y = np.where(rng.random(m) < 0.5, X[:, 0] > 0, noise(rng, m, n_classes))
    return X, y, rng.integers(1, 4, m)


def grown_and_held_out(seed, n_classes):
    rng = np.random.default_rng(seed)
    model = learner("gini" if n_classes else "squared_error", max_leaf_nodes=8)
    return model.fit(*sample(rng, 60, n_classes)), *sample(rng, 30, n_classes)


def mean_loss(values, y, weight, loss):
    errors = values.argmax(axis=1) != y if loss == "error_rate" else (values[:, -1] - y) ** 2
    return np.average(errors, weights=weight)


def values_of(model, X):
    return model.predict_proba(X) if hasattr(model, "classes_") else model.predict(X)[:, None]


@given(seeds, cases)
def test_pruning_equals_exhaustive_search(seed, case):
    n_classes, loss = case
    model, X, y, weight = grown_and_held_out(seed, n_classes)
    nodes = model.tree_._nodes
    best = min(
        (round(mean_loss(naive.pruned_values(nodes, leaves, X), y, weight, loss), 10), len(leaves))
        for leaves in naive.prunings(nodes)
    )
    pruned = model.prune(X, y, weight, loss=loss)
    found = mean_loss(values_of(pruned, X), y, weight, loss), pruned.tree_.n_leaves
    assert found == pytest.approx(best)
    assert model.tree_._nodes is nodes


@given(seeds, cases)
def test_loss_by_size_and_the_best_size(seed, case):
    n_classes, loss = case
    model, X, y, weight = grown_and_held_out(seed, n_classes)
    for tree in (model, model.prune(X, y, loss=loss)):
        sizes = range(1, tree.tree_.n_leaves + 1)
        losses = [mean_loss(values_of(tree.shrink(s), X), y, weight, loss) for s in sizes]
        assert tree.loss_by_size(X, y, weight, loss=loss) == pytest.approx(losses)
        best = tree.prune(X, y, weight, pruning="best_size", loss=loss)
        assert best.tree_.n_leaves == 1 + np.argmin(np.round(losses, 10))


@given(seeds, st.sampled_from([0, 2, 3]), st.integers(1, 8))
def test_shrinking_equals_fitting_at_that_size(seed, n_classes, size):
    X, y, weight = sample(np.random.default_rng(seed), 50, n_classes)
    criterion = "entropy" if n_classes else "squared_error"
    shrunk = learner(criterion).fit(X, y, weight).shrink(size)
    fitted = learner(criterion, max_leaf_nodes=size).fit(X, y, weight)
    assert str(shrunk.tree_) == str(fitted.tree_)
    assert shrunk.get_params() == fitted.get_params()
    assert shrunk.feature_importances_ == pytest.approx(fitted.feature_importances_)


@given(seeds, st.sampled_from([0, 2, 3]))
def test_recalibration_gives_each_leaf_its_mean(seed, n_classes):
    model, X, y, weight = grown_and_held_out(seed, n_classes)
    recalibrated = model.recalibrate(X, y, weight)
    targets = np.eye(n_classes)[y] if n_classes else y[:, None]
    for tree in (recalibrated, recalibrated.shrink(3)):
        leaves = tree.apply(X)
        means = [np.average(targets[leaves == at], 0, weight[leaves == at]) for at in leaves]
        assert values_of(tree, X) == pytest.approx(np.array(means))
    assert np.array_equal(recalibrated.apply(X), model.apply(X))


@pytest.mark.parametrize("pruning", ["best_size", "bottom_up"])
@pytest.mark.parametrize("criterion", ["gini", "squared_error"])
def test_fit_prunes_away_noise(pruning, criterion):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(6000, 4))
    clean = (X[:, 0] > 0) & (X[:, 1] > -0.5)
    y = clean ^ (rng.random(6000) < 0.2)
    full = learner(criterion).fit(X, y)
    model = learner(criterion, pruning=pruning, random_state=0).fit(X, y)
    assert model.tree_.n_leaves < full.tree_.n_leaves / 3
    errors = [np.mean((one.predict(X) > 0.5) != clean) for one in (model, full)]
    assert errors[0] < errors[1] / 2
    again = learner(criterion, pruning=pruning, random_state=0).fit(X, y)
    assert np.array_equal(again.predict(X), model.predict(X))


def test_fit_holds_out_the_same_share_of_each_class_and_grows_on_the_rest():
    X, y = np.arange(200)[:, None], np.arange(200) % 10 == 0
    model = sb.TopDownTreeClassifier(1, pruning="bottom_up").fit(X, y)
    assert model.predict_proba([[0]])[0] == pytest.approx([0.9, 0.1])
    model = sb.TopDownTreeRegressor(1, pruning="bottom_up", validation_fraction=0.5)
    assert model.fit([[0], [1]], [0, 1]).predict([[0]])[0] in (0, 1)


def test_one_row_leaves_nothing_to_hold_out():
    assert sb.TopDownTreeRegressor(pruning="bottom_up").fit([[1]], [3]).predict([[0]]) == 3


@pytest.mark.parametrize(("scale", "offset"), [(1e-200, 0), (1e200, 0), (1, 1e9)])
def test_pruning_and_recalibration_at_any_scale(scale, offset):
    X, y = [[0], [1], [2]], np.array([0, 5, 6]) * scale + offset
    model = sb.TopDownTreeRegressor().fit(X, y)
    assert model.prune(X, y).tree_.n_leaves == 3
    assert model.prune(X, y[[0, 2, 1]], [1e200] * 3).tree_.n_leaves == 2
    assert np.array_equal(model.recalibrate(X * 3, [*y[::-1]] * 3).predict(X), y[::-1])


def test_classes_that_fit_did_not_see():
    X = [[0], [1]]
    model = sb.TopDownTreeClassifier().fit(X, ["a", "b"])
    assert model.loss_by_size(X, ["a", "c"]).tolist() == [0.5, 0.5]
    with pytest.raises(ValueError, match="did not see"):
        model.recalibrate(X, ["a", "c"])
    with pytest.raises(ValueError, match="fit saw the classes"):
        model.prune(X, [0, 1])


def test_boolean_and_integer_labels_name_the_same_classes():
    X = [[0], [1]]
    model = sb.TopDownTreeClassifier().fit(X, [False, True])
    assert model.loss_by_size(X, [0, 1]).tolist() == [0.5, 0]
