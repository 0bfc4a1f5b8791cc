"""What the interaction learners must do with hard inputs, beyond the rows of tests/contract."""

import io
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import smoothbook as sb
from tests.interactions.tables import classifier, fair_bits, noisy, patients, regressor

both = pytest.mark.parametrize("make", [classifier, regressor])
TABLE, SCORE = patients(400)
LABELS = noisy(SCORE) > 0
BITS = fair_bits(200, 6)
PARITY = (BITS[:, 1] * BITS[:, 4] > 0).astype(int)


def column(values):
    return np.array(values)[:, None]


def fit(model, X, y, weights=None):
    """Give each row 50 times, since a term needs evidence."""
    rows = np.arange(len(y)).repeat(50)
    weights = None if weights is None else np.take(weights, rows)
    return model.set_params(counts=True).fit(X.take(rows, axis=0), np.take(y, rows), weights)


def assert_predicts(model, X, y):
    np.testing.assert_allclose(model.predict(X), y, atol=1e-3)


@pytest.mark.parametrize("m", [100, 1000])
@pytest.mark.parametrize("small", [0.5, 1e-3])
def test_a_target_without_noise_gets_its_own_terms_and_no_copies(m, small):
    X = fair_bits(m, 12)
    X[:, 11] = X[:, 0]
    y = X[:, 0] * X[:, 1] + small * X[:, 3] * X[:, 4]
    model = regressor().fit(X, y)
    assert model.terms_["variables"].tolist() == [(0, 1), (3, 4)]
    np.testing.assert_allclose(model.predict(X), y, atol=1e-6)


@both
@pytest.mark.parametrize(
    ("weights", "message"),
    [([0.5, 1], "whole"), ([1e200] * 2, "too large"), ([1e12] * 2, "limit")],
)
def test_weights_that_cannot_be_counts_are_refused(make, weights, message):
    with pytest.raises((ValueError, sb.TooLargeError), match=message):
        fit(make(), column([0, 1]), [0, 1], weights)


@both
def test_a_count_is_a_number_of_rows(make):
    counts = np.random.default_rng(0).integers(3, size=len(TABLE))
    rows = np.arange(len(TABLE)).repeat(counts)
    weighted = make(counts=True).fit(TABLE, LABELS, counts)
    copied = make(counts=True).fit(TABLE.iloc[rows], LABELS[rows])
    pd.testing.assert_frame_equal(weighted.terms_, copied.terms_)


@pytest.mark.parametrize("y", [["k", "k", "k"], ["a", "bbb", "cc"], [True, False, True]])
def test_the_labels_come_back(y):
    model = fit(classifier(), column([0, 1, 2]), y)
    assert model.predict(column([0, 1, 2])).tolist() == y
    assert model.predict_proba(column([0])).shape == (1, len(set(y)))


def test_a_constant_target_is_predicted():
    model = regressor().fit(BITS, np.full(200, 7.5))
    assert model.terms_.empty
    assert_predicts(model, BITS, 7.5)


@both
@pytest.mark.parametrize("dtype", [float, "Int64", "Float32", object, "category"])
def test_missing_values_are_information(make, dtype):
    X = pd.DataFrame({"a": pd.Series([4, 4, None, None], dtype=dtype)})
    model = fit(make(), X, [0, 0, 1, 1])
    assert model.terms_["rule"].tolist() == ["a is missing"]
    assert_predicts(model, X, [0, 0, 1, 1])


@both
def test_swapped_columns_are_refused(make):
    model = make().fit(TABLE, LABELS)
    for method in (model.predict, lambda X: model.intervals(X, LABELS)):
        with pytest.raises(ValueError, match="same order"):
            method(TABLE.iloc[:, ::-1])


@both
def test_constant_columns_are_ignored(make):
    X = np.column_stack([np.ones(200), BITS, np.full(200, np.nan)])
    assert make().fit(X, PARITY).terms_["variables"].tolist() == [(2, 5)]
    blind = make().fit(X[:, [0, -1]], PARITY)
    assert (blind.exhaustive_degree_, blind.detectable_effect_) == (0, np.inf)
    assert np.ptp(blind.predict(X[:, [0, -1]])) == 0


@both
@pytest.mark.parametrize("m", [63, 64, 65, 513])
def test_word_edges(make, m):
    X = fair_bits(m, 71)
    model = make(effort=0.2).fit(X, X[:, [63, 64, 70]].prod(axis=1))
    assert model.terms_["variables"].tolist() == [(63, 64, 70)]


@both
def test_one_row(make):
    assert_predicts(make().fit([[1, 0]], [3]), [[0, 1]], [3])


@both
def test_a_model_survives_pickling(make):
    model = make().fit(TABLE, LABELS)
    copy = pickle.loads(pickle.dumps(model))
    np.testing.assert_array_equal(copy.predict(TABLE), model.predict(TABLE))


@pytest.mark.parametrize(
    "form",
    [
        lambda X: pd.read_csv(io.StringIO(X.to_csv(index=False))),
        lambda X: X.convert_dtypes(),
        lambda X: X.astype(object),
        lambda X: X.astype({"drug": "category", "clinic": "category", "ward": "category"}),
        lambda X: X.astype({"gene": float, "dose": np.float32}),
        lambda X: X.set_axis([7] * len(X)),
    ],
    ids=["csv", "nullable", "object", "category", "floats", "repeated index"],
)
def test_a_table_as_people_hold_it_gives_the_same_terms(form):
    X = form(TABLE)
    model, expected = classifier().fit(X, pd.Series(LABELS)), classifier().fit(TABLE, LABELS)
    pd.testing.assert_frame_equal(model.terms_, expected.terms_)
    np.testing.assert_array_equal(expected.predict_proba(X), expected.predict_proba(TABLE))


@pytest.mark.parametrize("names", [[5, 3, 8, 1, 0, 2], [("gene", k) for k in "abcdef"]])
def test_columns_keep_labels_that_are_not_text(names):
    X = pd.DataFrame(BITS, columns=pd.Index(names))
    model = classifier().fit(X, PARITY)
    assert model.terms_["variables"].tolist() == [(names[1], names[4])]
    assert model.stability(X, PARITY, 2)["variables"].tolist() == [(names[1], names[4])]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([[k] for k in range(400)], "'odd' holds a list"),
        (np.append(np.inf, np.zeros(399)), "'odd' holds infinity"),
        (["?", *map(str, range(399))], "'odd' looks numeric but holds text, such as '\\?'"),
        ([f"{k},5" for k in range(400)], "'odd' looks numeric"),
        (2**60 + np.arange(400), "'odd' holds integers beyond"),
    ],
    ids=["lists", "infinity", "a stray mark", "decimal commas", "long integers"],
)
def test_a_column_that_cannot_be_read_is_named(values, message):
    with pytest.raises((TypeError, ValueError), match=message):
        classifier().fit(TABLE.assign(odd=values), LABELS)


def test_labels_and_tables_that_cannot_be_used_say_why():
    with pytest.raises(ValueError, match="needs a regressor"):
        classifier().fit(TABLE, noisy(SCORE))
    with pytest.raises(ValueError, match="row 3"):
        regressor().fit(TABLE, np.where(np.arange(400) == 3, np.nan, SCORE))
    with pytest.raises(TypeError, match="toarray"):
        classifier().fit(sparse.csr_array(BITS), PARITY)
