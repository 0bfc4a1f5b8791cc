import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.utils.estimator_checks import parametrize_with_checks

import smoothbook as sb
from tests.helpers import expected_failures

Classifier, Regressor = sb.TopDownTreeClassifier, sb.TopDownTreeRegressor
both = pytest.mark.parametrize("kind", [Classifier, Regressor])


def column(values):
    return np.array(values)[:, None]


def small_integers(high, m=300):
    rng = np.random.default_rng(0)
    X = rng.integers(0, high, (m, 6))
    return X, (X[:, 0] * X[:, 1] + X[:, 2] + (rng.random(m) < 0.2)) % 2


@parametrize_with_checks(
    [Classifier(), Classifier(8, criterion="kearns_mansour"), Regressor(), Regressor(counts=True)],
    expected_failed_checks=expected_failures,
)
def test_scikit_learn_estimator_checks(estimator, check):
    check(estimator)


@both
@pytest.mark.parametrize(
    "pair",
    [
        [1700000000, 1700000001],
        [1e-9, 3e-9],
        [1e308, 1.7e308],
        [-1.7e308, 1.7e308],
        [1.0, np.nextafter(1, 2)],
        [np.nextafter(1, 0), 1.0],
        [0, 5e-324],
    ],
)
@pytest.mark.parametrize("third", [[], [np.nan]])
def test_close_and_huge_values_are_told_apart(kind, pair, third):
    X, y = column(pair + third), [0, 1] + [1] * len(third)
    model = kind().fit(X, y)
    assert model.predict(X).tolist() == y
    assert pair[0] <= model.tree_._nodes.threshold[0] < pair[1]


@both
@pytest.mark.parametrize("pair", [[0.1, 0.7], [1 / 3, 0.3334], [-1e-30, 7e-30], [1e15, 1e15 + 1]])
def test_the_threshold_shown_is_the_one_used(kind, pair):
    model = kind().fit(column(pair), [0, 1])
    shown = float(str(model.tree_).splitlines()[0].removeprefix("x0 ≤ "))
    assert model.predict(column([shown, np.nextafter(shown, np.inf)])).tolist() == [0, 1]


@both
@pytest.mark.parametrize("high", [2, 5])
def test_ties_go_to_the_first_column(kind, high):
    X, y = small_integers(high)
    weight = np.random.default_rng(0).random(len(y))
    model = kind().fit(np.hstack([X, X, -X]), y, weight)
    assert str(model.tree_) == str(kind().fit(X, y, weight).tree_)


@both
def test_a_tie_between_a_bit_and_a_real_goes_to_the_first_column(kind):
    X, y = np.array([[0, 0], [0, 1], [1, 2], [1, 3]]), [0, 0, 1, 1]
    assert kind().fit(X, y).relevant_bits_ == kind().fit(X[:, ::-1], y).relevant_bits_ == [0]


@pytest.mark.parametrize(("scale", "offset"), [(1e-9, 0), (1, 1e9), (1e-300, 0), (1.7e308, 0)])
def test_scale_and_offset_of_y(scale, offset):
    X, y = column(range(4)), np.array([0, 0, 1, 1]) * scale + offset
    model = Regressor().fit(X, y)
    assert np.array_equal(model.predict(X), y)
    assert model.tree_.n_leaves == 2
    assert model.feature_importances_ == [1]
    assert model.impurities_[-1] == 0
    assert len(set(str(model.tree_).replace("yes", "no").replace("├", "└").splitlines())) == 3


def test_an_outlier_in_y_does_not_blunt_the_splits_beside_it():
    X, y = column(range(9)), [1e15] + [1e-6] * 5 + [2e-6] * 3
    assert Regressor(3).fit(X, y).predict(X).tolist() == y


@both
@pytest.mark.parametrize("high", [2, 5])
@pytest.mark.parametrize("scale", [1e-200, 1e200, 1e308])
def test_scale_of_weights(kind, high, scale):
    X, y = small_integers(high)
    assert str(kind(20).fit(X, y, np.full(len(y), scale)).tree_) == str(kind(20).fit(X, y).tree_)


@both
@pytest.mark.parametrize("high", [2, 5])
def test_weights_of_very_different_sizes_still_fit_every_row(kind, high):
    X = np.unique(small_integers(high)[0], axis=0)
    rng = np.random.default_rng(1)
    y, weight = rng.integers(0, 2, len(X)), 10.0 ** rng.integers(-150, 150, len(X))
    assert np.array_equal(kind().fit(X, y, weight).predict(X), y)


@both
@pytest.mark.parametrize("pruning", [None, "bottom_up"])
def test_a_row_of_weight_zero_is_absent(kind, pruning):
    X, y = small_integers(5)
    keep = np.random.default_rng(2).random(len(y)) < 0.5
    model = kind(pruning=pruning, random_state=0)
    assert str(model.fit(X, y, keep).tree_) == str(model.fit(X[keep], y[keep]).tree_)
    model = kind().fit(column([0, 1, 10]), [0, 0, 1], [1, 0, 1])
    assert model.predict(column([5, 5.1])).tolist() == [0, 1]


@pytest.mark.parametrize("y", [["k", "k"], ["a", "bbb", "cc"], [True, False], [2.0, -1.0]])
def test_labels_come_back_as_given(y):
    X = column(range(len(y)))
    model = Classifier().fit(X, y)
    assert model.predict(X).tolist() == y
    assert model.predict_proba(X).shape == (len(y), len(set(y)))


@both
@pytest.mark.parametrize(
    "values",
    [
        [4, 4, np.nan, np.nan],
        pd.array([4, 4, None, None], "Int64"),
        pd.array([True, True, None, None], "boolean"),
        ["p", "q", None, None],
    ],
)
def test_missing_alone_can_decide(kind, values):
    X = pd.DataFrame({"a": values})
    model = kind().fit(X, [0, 0, 1, 1])
    assert model.predict(X).tolist() == [0, 0, 1, 1]
    assert str(model.tree_).startswith("a is known\n├─ yes:")


def test_the_side_of_missing_values_is_printed():
    text = str(Classifier().fit(column([1, 2, np.nan]), [0, 1, 0]).tree_)
    assert "yes or missing: predict 0" in text


@both
@pytest.mark.parametrize("y", [[0, 0, 1], [1, 0, 0]])
def test_missing_values_and_levels_unseen_in_training_join_the_heavier_side(kind, y):
    assert kind().fit(column([1, 2, 3]), y).predict(column([np.nan])) == 0
    model = kind().fit(pd.DataFrame({"a": ["p", "q", "r"]}), y)
    assert model.predict(pd.DataFrame({"a": ["new", None]})).tolist() == [0, 0]


@both
def test_a_deep_tree_fits_prunes_prints_and_pickles(kind):
    X, y = column(range(1500)), np.arange(1500) % 2
    model = pickle.loads(pickle.dumps(kind().fit(X, y).prune(X, y)))
    assert np.array_equal(model.predict(X), y)
    assert model.tree_.depth == 1499
    assert len(model.tree_.to_text(None).splitlines()) == 2999


@both
@pytest.mark.parametrize("high", [2, 5])
def test_array_forms_give_one_tree_and_stay_untouched(kind, high):
    X, y = small_integers(high)
    expected = kind(30).fit(X, y).predict(X)
    read_only = X.astype(float)
    read_only.flags.writeable = False
    forms = [
        np.asfortranarray(X, float),
        np.repeat(X.astype(float), 2, axis=1)[:, ::2],
        read_only,
        X.astype(np.int8),
        X.astype(np.float32),
        X.astype(">f8"),
        pd.DataFrame(X, dtype="Int64"),
        X.tolist(),
    ]
    for form in forms:
        assert np.array_equal(kind(30).fit(form, y).predict(form), expected)
        assert np.array_equal(np.array(form, float), X)


@both
def test_splits_that_gain_nothing_are_made(kind):
    X = sb.cube(4)
    model = kind().fit(X, X.prod(axis=1))
    assert (model.score(X, X.prod(axis=1)), model.tree_.n_leaves) == (1, 16)


@both
@pytest.mark.parametrize("depth", [0, 1, 3])
def test_max_depth(kind, depth):
    assert kind(max_depth=depth).fit(*small_integers(5)).tree_.depth == depth


@pytest.mark.parametrize("name", ["<b>", "$a_$", "é", 'a"b'])
def test_names_are_printed_as_typed(name):
    model = Classifier().fit(pd.DataFrame({name: [name, "z", "z"]}), [name, "z", "z"])
    assert str(model.tree_).startswith(f"{name} = {name}\n├─ yes: predict {name} (100%)")


@both
@pytest.mark.parametrize(
    "parameter",
    [
        {"max_leaf_nodes": 0},
        {"max_leaf_nodes": 2.5},
        {"criterion": "mse"},
        {"max_depth": -1},
        {"min_samples_leaf": 0},
        {"pruning": True},
        {"validation_fraction": 1},
    ],
)
def test_bad_parameters_are_named(kind, parameter):
    with pytest.raises(ValueError, match=next(iter(parameter))):
        kind(**parameter).fit(column([0, 1]), [0, 1])


@both
def test_methods_need_a_fit(kind):
    with pytest.raises(NotFittedError):
        kind().shrink(2)
    with pytest.raises(NotFittedError):
        kind().prune([[0]], [0])


@both
def test_a_failed_fit_leaves_the_earlier_tree_whole(kind):
    X, y = small_integers(5)
    model = kind().fit(pd.DataFrame(X, columns=list("abcdef")), y)
    before = pickle.dumps(model)
    with pytest.raises(ValueError, match="sample_weight"):
        model.fit(X[:, :2], y, -np.ones(len(y)))
    assert pickle.dumps(model) == before
    assert not hasattr(model.fit(X, y), "feature_names_in_")


def test_fits_on_two_threads_agree():
    X, y = small_integers(9, m=5000)
    with ThreadPoolExecutor(2) as pool:
        trees = list(pool.map(lambda _: Classifier().fit(X, y).tree_.to_text(None), range(4)))
    assert len(set(trees)) == 1


@pytest.mark.parametrize("pruning", [None, "bottom_up"])
def test_peak_memory_is_within_four_times_the_input(pruning):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(20_000, 50)), rng.normal(size=20_000)
    Regressor(pruning=pruning).fit(X[:50], y[:50])
    tracemalloc.start()
    Regressor(pruning=pruning).fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * X.nbytes


@pytest.mark.parametrize("recode", [lambda X: X, lambda X: X > 0, lambda X: (X + 1) / 2])
@pytest.mark.parametrize("classes", [(-1, 1), (0, 1), ("no", "yes")])
def test_the_boolean_tree_predicts_as_the_estimator_does(recode, classes):
    X, y = small_integers(2)
    model = Classifier(15).fit(recode(2 * X - 1), np.array(classes)[y])
    cube = sb.cube(6)
    expected = np.where(model.predict(recode(cube)) == classes[1], 1, -1)
    for coded in (cube, cube > 0, (cube + 1) // 2):
        assert np.array_equal(model.to_tree()(coded), expected)


def test_a_learned_tree_has_a_spectrum_and_an_exact_error():
    X, target, uniform = sb.cube(5), sb.majority([0, 2, 4]), sb.ProductDistribution.uniform(5)
    tree = Classifier().fit(pd.DataFrame(X, columns=list("abcde")), target(X)).to_tree()
    assert sb.error(tree, target, uniform).value == 0
    assert sb.spectrum(tree, uniform).coefficients[0, 2, 4] == pytest.approx(-0.5)
    assert str(tree).startswith("a\n")


@pytest.mark.parametrize(("label", "sign"), [(1, 1), (True, 1), (-1, -1), (0, -1), ("k", -1)])
def test_the_boolean_tree_of_one_class(label, sign):
    assert Classifier().fit([[0], [1]], [label] * 2).to_tree() == sb.DecisionTree(sign)


@pytest.mark.parametrize("values", [[0, 1, 2], [3, 7, 7], [0, 1, np.nan], ["p", "q", "q"]])
def test_only_bits_and_two_classes_convert(values):
    with pytest.raises(ValueError, match="column 'a', which is not a bit"):
        Classifier().fit(pd.DataFrame({"a": values}), [0, 1, 1]).to_tree()
    with pytest.raises(ValueError, match="two classes"):
        Classifier().fit(pd.DataFrame({"a": values}), [0, 1, 2]).to_tree()
