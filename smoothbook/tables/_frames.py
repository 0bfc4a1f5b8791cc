"""Bring any library's frame, or an array, to one of two forms: a DataFrame or a 2-D array."""

from collections.abc import Hashable, Iterator
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from sklearn.utils.validation import check_array


def as_table(X: Any) -> Any:
    """Return `X` as a nonempty DataFrame or two-dimensional array, without copying either."""
    if type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype.kind in "biuf":
        return X
    if isinstance(X, np.ma.MaskedArray):
        return as_table(np.where(np.ma.getmaskarray(X), np.nan, X.data))
    if isinstance(X, pd.DataFrame):
        return _checked(X)
    frame = nw.from_native(X, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        frame = frame.collect()
    if isinstance(frame, nw.DataFrame):
        return _checked(pd.DataFrame({one.name: _to_pandas(one) for one in frame.iter_columns()}))
    table = check_array(X, dtype=None, ensure_all_finite=False, input_name="X")
    if table.dtype.kind == "U" and isinstance(X, list | tuple):
        return np.array(X, dtype=object)  # Keep the numbers beside the strings as numbers.
    return table


def column_names(table: Any) -> tuple[Hashable, ...]:
    """Return a DataFrame's column labels, or an array's column indices."""
    return tuple(table.columns if isinstance(table, pd.DataFrame) else range(table.shape[1]))


def each_column(table: Any) -> Iterator[pd.Series]:
    """Yield the columns of a result of `as_table`, each under its name."""
    for name, values in pd.DataFrame(table, copy=False).items():
        if isinstance(values.dtype, pd.ArrowDtype):
            arrow = nw.from_native(values.array.__arrow_array__(), series_only=True)
            values = _to_pandas(arrow).rename(name)
        yield values


def dtypes_of(table: Any) -> set[Any]:
    """Return the distinct types of the columns."""
    return set(table.dtypes) if isinstance(table, pd.DataFrame) else {table.dtype}


def _checked(frame: pd.DataFrame) -> pd.DataFrame:
    if frame.empty:
        raise ValueError(f"X needs at least one row and one column, got shape {frame.shape}.")
    if frame.columns.has_duplicates:
        twice = frame.columns[frame.columns.duplicated()][0]
        raise ValueError(f"Column {twice!r} appears twice in X.")
    return frame


def _to_pandas(column: Any) -> pd.Series:
    """Convert a narwhals column with its type. The libraries' own conversions all need pyarrow."""
    dtype = column.dtype
    if dtype in (nw.Categorical, nw.Enum):
        values = column.to_list()  # to_numpy fills the nulls of an Arrow dictionary with a level.
        if nw.is_ordered_categorical(column):
            levels = column.cat.get_categories().to_list()
            return pd.Series(pd.Categorical(values, levels, ordered=True))
        return pd.Series(values, dtype=object).astype("category")
    if dtype.is_integer() and column.null_count():
        whole, missing = column.fill_null(0).to_numpy(), column.is_null().to_numpy()
        return pd.Series(pd.arrays.IntegerArray(whole, missing))
    if isinstance(dtype, nw.Datetime) and dtype.time_zone:
        return pd.Series(column.to_numpy()).dt.tz_localize("UTC").dt.tz_convert(dtype.time_zone)
    is_nested = dtype.is_nested()  # Its cells stay whole, for the reader to refuse by name.
    return pd.Series(column.to_list() if is_nested else column.to_numpy())
