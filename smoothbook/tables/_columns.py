"""Read a user's table, of any column types, into a matrix of numbers."""

from collections.abc import Hashable
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

UNSEEN_LEVEL = -1
_NUMERIC_KINDS = ("boolean", "integer", "floating", "mixed-integer-float", "decimal", "empty")
_LARGEST_EXACT_INTEGER = 2**53
# Text with more distinct values than this, nearly all numerals, is a number column read badly.
_MOST_NUMERAL_LEVELS = 20


@dataclass(frozen=True)
class Columns:
    """What `fit` learned about a table's columns.

    `names` holds a DataFrame's column labels, or the indices of an array's columns. `levels`
    holds None for a numeric column, and the values seen for a categorical one.
    """

    names: tuple[Hashable, ...]
    levels: tuple[tuple[Hashable, ...] | None, ...]
    named: bool

    @classmethod
    def of(cls, table: Any) -> "Columns":
        """Describe a result of `as_table`."""
        names = column_names(table)
        if _is_numeric(table):
            levels: tuple[Any, ...] = (None,) * len(names)
        else:
            levels = tuple(_find_levels(column, name) for name, column in _each_column(table))
        return cls(names, levels, isinstance(table, pd.DataFrame))

    @property
    def labels(self) -> tuple[str, ...]:
        """The names to show: the user's own, or x0, x1, ... for an array."""
        return tuple(str(name) if self.named else f"x{name}" for name in self.names)

    def encode(self, table: Any) -> np.ndarray:
        """Return an int8, float32 or float64 matrix, in any layout; it may be the user's own.

        A level becomes its index in `levels`, or UNSEEN_LEVEL. A missing value becomes NaN.
        """
        if _is_numeric(table) and all(levels is None for levels in self.levels):
            matrix = _numeric_matrix(table)
        else:
            matrix = np.empty(table.shape, order="F")
            for index, (_, column) in enumerate(_each_column(table)):
                matrix[:, index] = _encode_column(column, self.names[index], self.levels[index])
        self._refuse_infinite(matrix)
        return matrix

    def _refuse_infinite(self, matrix: np.ndarray) -> None:
        if matrix.dtype.kind == "f" and np.isinf(matrix).any():
            name = self.names[int(np.argmax(np.isinf(matrix).any(axis=0)))]
            raise ValueError(f"Column {name!r} holds infinity. Replace it with a number or NaN.")


def read_table(estimator: Any, X: Any, *, reset: bool) -> np.ndarray:
    """Encode `X` for an estimator; with `reset`, as in `fit`, first learn `estimator._columns`."""
    table = check_columns(estimator, X, reset=reset)
    return estimator._columns.encode(table)


def check_columns(estimator: Any, X: Any, *, reset: bool) -> Any:
    """Return `as_table(X)`, having learned its columns or checked them against those of `fit`."""
    if not reset:
        check_is_fitted(estimator)
    table = as_table(X)
    validate_data(estimator, table, reset=reset, skip_check_array=True)
    if reset:
        estimator._columns = Columns.of(table)
    elif estimator._columns.named and isinstance(table, pd.DataFrame):
        # scikit-learn compares names only when they are strings.
        for expected, found in zip(estimator._columns.names, table.columns, strict=True):
            if expected != found:
                raise ValueError(f"X has column {found!r} where fit saw column {expected!r}.")
    return table


def as_table(X: Any) -> Any:
    """Return `X` as a nonempty DataFrame or two-dimensional array, without copying either."""
    if not isinstance(X, pd.DataFrame) and hasattr(X, "columns"):  # Another library's frame.
        X = pd.DataFrame({name: np.asarray(X[name]) for name in X.columns})
    if isinstance(X, pd.DataFrame):
        if X.empty:
            raise ValueError(f"X needs at least one row and one column, got shape {X.shape}.")
        if X.columns.has_duplicates:
            raise ValueError(f"Column {X.columns[X.columns.duplicated()][0]!r} appears twice in X.")
        return X
    if isinstance(X, np.ma.MaskedArray):
        return as_table(np.where(np.ma.getmaskarray(X), np.nan, X.data))
    table = check_array(X, dtype=None, ensure_all_finite=False, input_name="X")
    if table.dtype.kind == "U" and isinstance(X, list | tuple):
        return np.array(X, dtype=object)  # Keep the numbers beside the strings as numbers.
    return table


def column_names(table: Any) -> tuple[Hashable, ...]:
    """Return a DataFrame's column labels, or an array's column indices."""
    return tuple(table.columns if isinstance(table, pd.DataFrame) else range(table.shape[1]))


def _dtypes(table: Any) -> set[Any]:
    return set(table.dtypes) if isinstance(table, pd.DataFrame) else {table.dtype}


def _is_numeric(table: Any) -> bool:
    return all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in _dtypes(table))


def _each_column(table: Any) -> Any:
    return pd.DataFrame(table, copy=False).items()


def _numeric_matrix(table: Any) -> np.ndarray:
    dtypes = _dtypes(table)
    if dtypes <= {np.dtype(np.int8), np.dtype(bool)}:
        return np.asarray(table, dtype=np.int8)
    if dtypes == {np.dtype(np.float32)}:
        return np.asarray(table)
    if all(dtype.kind in "biu" for dtype in dtypes):
        integers = np.asarray(table, dtype=np.result_type(*dtypes))
        low, high = int(integers.min()), int(integers.max())
        if low >= -128 and high <= 127:
            return integers.astype(np.int8)
        if max(-low, high) < _LARGEST_EXACT_INTEGER:
            return integers.astype(np.float64)
    if any(dtype.kind in "iu" for dtype in dtypes):
        for name, column in _each_column(table):
            _refuse_inexact_integers(column, name)
    return np.asarray(table, dtype=np.float64)


def _refuse_inexact_integers(column: Any, name: Hashable) -> None:
    if pd.api.types.infer_dtype(column) != "integer":
        return
    present = column.dropna()
    if len(present) and max(-int(present.min()), int(present.max())) > _LARGEST_EXACT_INTEGER:
        raise ValueError(
            f"Column {name!r} holds integers beyond 2^53, which floats cannot tell apart. "
            "Subtract an offset, or drop the column if it is an identifier."
        )


def _find_levels(column: Any, name: Hashable) -> tuple[Hashable, ...] | None:
    if isinstance(column.dtype, pd.CategoricalDtype):
        levels = column.cat.remove_unused_categories().cat.categories.tolist()
    elif pd.api.types.infer_dtype(column) in _NUMERIC_KINDS:
        return None
    else:
        present = column.dropna()
        if pd.api.types.infer_dtype(present) != "string":
            _refuse_other_objects(present, name)
        levels = present.unique().tolist()
        if not any(isinstance(level, str) for level in levels):
            return None
        _refuse_numerals(levels, name)
    # One order, however the table was typed, so that results do not depend on it.
    return tuple(sorted(levels, key=lambda v: (0, v) if isinstance(v, Real) else (1, str(v))))


def _refuse_other_objects(values: Any, name: Hashable) -> None:
    for value in values:
        if not isinstance(value, str | Real | np.bool_):
            raise TypeError(
                f"Column {name!r} holds a {type(value).__name__}, but each value in the X argument "
                "must be a string or a real number. Convert the column, or drop it."
            )


def _refuse_numerals(levels: list[Any], name: Hashable) -> None:
    if len(levels) <= _MOST_NUMERAL_LEVELS:
        return
    text = pd.Series(levels).astype(str)
    is_numeral = text.str.fullmatch(r"\s*[-+]?[\d.,]*\d[\d.,]*([eE][-+]?\d+)?\s*")
    if is_numeral.mean() >= 0.9:
        example = text[~is_numeral].iloc[0] if not is_numeral.all() else text.iloc[0]
        raise ValueError(
            f"Column {name!r} looks numeric but holds text, such as {example!r}. Convert it with "
            "pandas.to_numeric, or with .astype('category') if its values are names."
        )


def _encode_column(column: Any, name: Hashable, levels: tuple[Hashable, ...] | None) -> np.ndarray:
    if levels is None:
        _refuse_inexact_integers(column, name)
        try:
            if column.dtype.kind in "mMc":
                raise TypeError(f"its dtype is {column.dtype}")
            if isinstance(column.dtype, pd.CategoricalDtype):
                column = column.astype(object)
            return column.to_numpy(dtype=np.float64, na_value=np.nan)
        except (TypeError, ValueError) as error:
            raise ValueError(f"Column {name!r} should be numeric, as in fit: {error}.") from None
    codes, found = pd.factorize(column)
    index_of = {level: index for index, level in enumerate(levels)}
    if (
        len(found)
        and levels
        and _is_text(found) != _is_text(levels)
        and index_of.keys().isdisjoint(found)
    ):
        raise ValueError(
            f"Column {name!r} holds values like {found[0]!r}, but fit saw values like "
            f"{levels[0]!r}. Give the column the type that it had in fit."
        )
    # factorize codes a missing value as -1, which picks the NaN at the end.
    return np.array([*(index_of.get(value, UNSEEN_LEVEL) for value in found), np.nan])[codes]


def _is_text(values: Any) -> bool:
    return any(isinstance(value, str) for value in values)
