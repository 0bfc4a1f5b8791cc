import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.pipeline import make_pipeline

import smoothbook as sb
from smoothbook.tables import _encoder
from tests.interactions.tables import classifier, fair_bits, patients
from tests.naive import interactions as naive


def names_of(values, **settings):
    return sb.BitEncoder(**settings).fit(pd.DataFrame({"a": values})).get_feature_names_out()


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([0, 1], ["a = 1"]),
        (["yes", "no"], ["a = yes"]),
        ([False, True], ["a = True"]),
        ([False, True, None], ["a = False", "a = True", "a is missing"]),
        (["p", "q", "r"], ["a = p", "a = q", "a = r"]),
        ([0, 1, 2], ["a > 0", "a > 1", "a = 1"]),
        ([0.12, 0.31, 0.77], ["a > 0.2", "a > 0.5"]),
        ([0, 1, np.nan], ["a = 0", "a = 1", "a is missing"]),
        (["p", None], ["a is missing"]),
        (pd.Categorical([10, 30, 20]), ["a = 10", "a = 20", "a = 30"]),
        (pd.Categorical(["p", "q"], ["unused", "p", "q"]), ["a = q"]),
    ],
    ids=str,
)
def test_the_questions_for_each_kind_of_column(values, expected):
    assert names_of(values).tolist() == expected


def test_each_bit_is_what_its_name_says():
    encoder, fresh = sb.BitEncoder().fit(patients(300)[0]), patients(200, seed=1)[0]
    expected = [naive.holds(name, fresh) for name in encoder.get_feature_names_out()]
    np.testing.assert_array_equal(encoder.transform(fresh), np.where(expected, 1, -1).T)


@given(st.lists(st.floats(allow_infinity=False), min_size=1, max_size=20))
def test_any_numbers_stay_apart_and_their_names_are_exact(values):
    table = pd.DataFrame({"a": values})
    encoder = sb.BitEncoder().fit(table)
    bits = encoder.transform(table)
    assert len({row.tobytes() for row in bits}) == table["a"].nunique(dropna=False)
    for name, bit in zip(encoder.get_feature_names_out(), bits.T, strict=True):
        np.testing.assert_array_equal(naive.holds(name, table), bit > 0)


def test_thresholds_fall_at_quantiles():
    values = np.random.default_rng(0).lognormal(size=(1000, 1))
    shares = (sb.BitEncoder(max_thresholds=3).fit_transform(values) > 0).mean(axis=0)
    np.testing.assert_allclose(shares, [0.75, 0.5, 0.25], atol=0.002)


def test_a_new_level_and_a_new_missing_value_answer_as_most_rows_did():
    encoder = sb.BitEncoder().fit(pd.DataFrame({"a": list("pppqr"), "b": [0.5, 1.5, 4, 4, 4]}))
    found = encoder.transform(pd.DataFrame({"a": ["s", None], "b": np.nan}))
    assert found.tolist() == [[1, -1, -1, 1, 1]] * 2


@pytest.mark.parametrize("constant", [0, 1, 4, np.nan])
def test_among_bits_and_constants_bit_i_is_column_i(constant):
    X = np.insert((fair_bits(300, 5) > 0).astype(float), [0, 3], constant, axis=1)
    model = classifier().fit(X, X[:, 2] == X[:, 5])
    assert model.encoder_.bit_columns_.tolist() == list(range(7))
    assert np.array_equal(model.encoder_.transform(X)[:, [2, 5]], 2 * X[:, [2, 5]] - 1)
    assert model.to_polynomial().relevant_bits == (2, 5)
    beside_a_number = np.column_stack([X, np.arange(300)])
    assert {0, 4}.isdisjoint(sb.BitEncoder().fit(beside_a_number).bit_columns_)


def test_a_limit_on_levels_says_what_it_loses():
    with pytest.warns(UserWarning, match=r"'a' has 30 levels. The 10 most .*\(67% of rows\)"):
        assert len(names_of([f"v{i}" for i in range(30)] * 10, max_levels=10)) == 10


def test_the_encoder_feeds_algorithm_l():
    table = pd.DataFrame(np.random.default_rng(0).choice(["no", "yes"], (4000, 8), p=[0.3, 0.7]))
    table.columns = list("abcdefgh")
    y = np.where((table["b"] == "yes") ^ (table["g"] == "yes"), "ill", "well")
    pipeline = make_pipeline(sb.BitEncoder(), sb.AlgorithmL()).set_output(transform="pandas")
    assert pipeline.fit(table, y).score(table, y) == 1
    assert ("b = yes", "g = yes") in pipeline[-1].polynomial_.to_frame()["variables"].tolist()


def test_the_learner_uses_a_copy_of_the_encoder_that_it_is_given():
    X, encoder = np.linspace(0, 1, 200)[:, None], sb.BitEncoder(max_thresholds=1)
    assert classifier(encoder=encoder).fit(X, X[:, 0] > 0.5).encoder_.bit_columns_.tolist() == [0]
    assert not hasattr(encoder, "bit_columns_")


def test_a_column_of_thin_levels_gets_no_bits_and_says_why():
    X = pd.DataFrame(fair_bits(6000, 3), columns=list("abc"))
    X["town"] = [f"town{i % 3000}" for i in range(6000)]
    model = classifier().fit(X, sb.flip_labels(X["a"] * X["b"], 0.1, 1))
    assert model.terms_["variables"].tolist() == [("a", "b")]
    assert model.columns_["reason"].tolist() == ["", "", "", "none of its levels has 5 rows"]


def test_too_many_bits_are_refused_before_they_are_made(monkeypatch):
    monkeypatch.setattr(_encoder, "_MOST_CELLS", 1000)
    with pytest.raises(sb.TooLargeError, match="limit"):
        classifier().fit(fair_bits(100, 11), np.arange(100) % 2)
