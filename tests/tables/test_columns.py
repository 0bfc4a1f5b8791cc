"""What a column is taken to be, and how its values are read again later."""

import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from smoothbook.tables import Columns, as_table
from smoothbook.tables._identifiers import is_identifier_name
from smoothbook.tables._ranges import find_ranges
from tests.helpers import seeds

DAYS = pd.date_range("2021-02-04", periods=3)


def learn(values, name="a"):
    return Columns.learn(as_table(pd.DataFrame({name: values})))


def encode(columns, values):
    return columns.encode(pd.DataFrame({"a": values}))[:, 0].tolist()


@pytest.mark.parametrize(
    ("values", "kind", "shown"),
    [
        ([3, 7, 3], "bit", "3, 7"),
        ([True, False], "bit", "False, True"),
        (["yes", " no", "no "], "bit", "no, yes"),
        ([0, 1, None], "number", "0, 1"),
        ([Decimal("0.5"), Decimal(2), Decimal(1)], "number", "0.5 to 2"),
        (["0.5", " 2", "1e1", ""], "number", "0.5 to 10"),
        (["1.5", "2.5"], "bit", "1.5, 2.5"),
        (["04/02/2021", "05/02/2021"], "bit", "04/02/2021, 05/02/2021"),
        (["1", "2", "3"], "unordered levels", "1, 2, 3"),
        (
            [f"0{k}" for k in range(30)] * 3,
            "unordered levels",
            "00, 01, 010, 011, 012, 013, … 24 more",
        ),
        (["é", "e\u0301", "o", "u"], "unordered levels", "o, u, é"),
        (
            pd.Categorical(["hi", "lo"], ["lo", "mid", "hi"], True),
            "ordered levels",
            "lo < mid < hi",
        ),
        (DAYS, "date", "2021-02-04 to 2021-02-06"),
        (DAYS.to_period("D"), "date", "2021-02-04 to 2021-02-06"),
        (["2021-02", "2021-03", "2021-04"], "date", "2021-02-01 to 2021-04-01"),
        (DAYS + pd.Timedelta("90min"), "date", "2021-02-04 01:30:00 to 2021-02-06 01:30:00"),
        (DAYS - DAYS[0], "duration", "0 days 00:00:00 to 2 days 00:00:00"),
        (["k", "k"], "constant", "k"),
        ([None, None], "constant", ""),
    ],
)
def test_the_kind_and_the_values_of_a_column(values, kind, shown):
    assert learn(values)[0].summary().loc[0, ["kind", "values"]].tolist() == [kind, shown]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (["04/02/2021", "05/02/2021", "06/02/2021"], "dates as text"),
        (["4 Feb 2021", "5 Feb 2021", "6 Feb 2021"], "dates as text"),
        ([*pd.date_range("2021", periods=30).astype(str), "soon"], "'soon' is not one"),
        (["2021-02-04 10:00Z", "2021-02-04 11:00", "2021-02-05 11:00"], "with and without"),
        ([f"${k}.50" for k in range(30)], "looks numeric"),
        ([f"{k}%" for k in range(30)], "looks numeric"),
        ([f"{k}.250" for k in range(1, 30)], "looks numeric"),
        ([str(k) for k in range(30)] * 3, "looks numeric"),
        ([*np.linspace(0, 1, 30), "?"], r"such as '\?'"),
        ([f"{k}.5" for k in range(12)] + ["?"] * 5, r"such as '\?'"),
        (["3.8", "3.1", "3.10"], "two ways, one of them '3.10'"),
        ([1, np.inf], "infinity"),
        ([2**53, 2**53 + 1], "beyond 2"),
        ([[1], [2]], "holds a list"),
    ],
)
def test_a_doubtful_column_is_refused_by_name(values, message):
    with pytest.raises((ValueError, TypeError), match=f"Column 'a' .*{message}"):
        learn(values)


@pytest.mark.parametrize(
    ("fitted", "later", "message"),
    [
        ([1.5, 2.5], ["tall"], "should be numeric"),
        ([1.5, 2.5], DAYS, "should be numeric"),
        (["1", "2", "3"], [1, 2], "fit saw values like '1'"),
        (pd.Categorical([1, 2, 3]), ["1"], "fit saw values like 1"),
        (pd.cut([1, 2, 3], 3), [1, 2], "fit saw values like Interval"),
        (DAYS, [2021], "is not one"),
        (DAYS, DAYS.tz_localize("UTC"), "has a time zone"),
        (DAYS - DAYS[0], [1], "should hold durations"),
    ],
)
def test_a_column_that_has_changed_its_kind_is_refused(fitted, later, message):
    with pytest.raises(ValueError, match=f"Column 'a' .*{message}"):
        encode(learn(fitted)[0], later)


def test_dates_are_read_alike_in_any_unit_type_and_zone():
    columns, matrix = learn(DAYS)
    for form in (DAYS.as_unit("s"), DAYS.as_unit("ns"), DAYS.date, DAYS + pd.Timedelta("23h")):
        assert encode(columns, form) == matrix[:, 0].tolist()
    tokyo = DAYS.tz_localize("Asia/Tokyo")
    assert encode(learn(tokyo)[0], tokyo.tz_convert("America/Lima")) == matrix[:, 0].tolist()


def test_two_dates_or_decimals_in_text_keep_their_order():
    assert encode(learn(["1.5", "2.5"])[0], ["2.50", "9.5"]) == [2.5, 9.5]
    assert encode(learn(["1970-01-01", "1970-01-03"])[0], ["1970-01-09"]) == [8]


def test_levels_keep_their_codes_whatever_a_later_categorical_lists():
    columns, _ = learn(pd.Categorical(list("pqr"), list("rqp")))
    assert encode(columns, pd.Categorical(list("rp"))) == encode(columns, list("rp")) == [2, 0]


def test_a_name_alone_decides_whether_whole_numbers_are_identifiers():
    named = ["", "ID", "Unnamed: 0", "row_number", "customerID", "Sample No.", "__index_level_0__"]
    others = ["year", "price", "grid", "valid", "body mass index", "number of rooms", "%", 0]
    assert [name for name in named + others if is_identifier_name(name)] == named


@pytest.mark.filterwarnings("ignore:.*identifier")
@pytest.mark.parametrize(
    ("values", "is_identifier"),
    [
        (np.arange(300), True),
        (np.random.default_rng(0).integers(300, size=300), True),
        (np.arange(300) % 10, False),
        (np.arange(300) / 7, False),
    ],
    ids=["distinct", "bootstrap", "groups", "fractions"],
)
def test_numbers_under_an_identifier_s_name(values, is_identifier):
    assert learn(values, "id")[0].identifiers == [0] * is_identifier


def test_nulls_of_every_type_are_missing_in_every_library():
    zone = dt.UTC
    table = pa.table(
        {
            "integer": [1, None, 3],
            "boolean": [True, None, False],
            "text": ["p", None, "q"],
            "dictionary": pa.array(["p", None, "q"]).dictionary_encode(),
            "day": [dt.date(2021, 2, 4), None, dt.date(2021, 2, 5)],
            "moment": [dt.datetime(2021, 2, 4, 9, tzinfo=zone), None, dt.datetime.now(zone)],
            "duration": [dt.timedelta(1), None, dt.timedelta(2)],
            "decimal": [Decimal("1.5"), None, Decimal("2.5")],
        }
    )
    expected = Columns.learn(table.to_pandas())[1]
    assert np.isnan(expected).tolist() == [[row == 1] * 8 for row in range(3)]
    polars = pl.from_arrow(table)
    for form in (table, polars, polars.lazy(), table.to_pandas(types_mapper=pd.ArrowDtype)):
        np.testing.assert_array_equal(Columns.learn(as_table(form))[1], expected)


def test_a_polars_enum_is_ordered():
    frame = pl.DataFrame({"a": ["hi", "lo"]}, {"a": pl.Enum(["lo", "mid", "hi"])})
    assert Columns.learn(as_table(frame))[1].tolist() == [[2], [0]]


@given(seeds, st.sampled_from([1, 50, 9000]), st.sampled_from("bfd"), st.sampled_from("CF"))
def test_ranges_match_a_look_at_each_column(seed, m, dtype, order):
    rng = np.random.default_rng(seed)
    matrix = np.asarray(rng.integers([1, 2, 2, 2, 9], size=(m, 5)) * 2, dtype, order=order)
    matrix[rng.integers(m), 2] = 1
    matrix[rng.integers(m), 3] = 0 if dtype == "b" else np.nan
    frame, found = pd.DataFrame(matrix), find_ranges(matrix)
    expected = frame.min(), frame.max(), frame.nunique() > 2, frame.isna().any()
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_array_equal(ours, theirs)
