"""What the columns of a table are, and the matrix of numbers that they come to."""

import warnings
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from smoothbook.tables._frames import column_names, dtypes_of, each_column
from smoothbook.tables._identifiers import FEW_LEVELS, is_identifier_name
from smoothbook.tables._ranges import Ranges, find_ranges
from smoothbook.tables._readings import (
    LARGEST_EXACT_INTEGER,
    Identifier,
    Levels,
    Numbers,
    Reading,
    refuse_inexact_integers,
)
from smoothbook.tables._recognition import recognise

_MOST_LEVELS_SHOWN = 6


@dataclass(frozen=True, eq=False)
class Columns:
    """What `fit` learned about a table's columns.

    `names` holds a frame's column labels, or the indices of an array's columns. `ranges` describes
    the encoded training rows. `set_aside` says why a learner had no use for some of the columns.
    """

    names: tuple[Hashable, ...]
    named: bool
    readings: tuple[Reading, ...]
    ranges: Ranges
    set_aside: Mapping[int, str] = field(default_factory=dict)

    @classmethod
    def learn(cls, table: Any, observations_per_row: float = 1.0) -> tuple[Self, np.ndarray]:
        """Decide what each column of a result of `as_table` is, and encode the table."""
        names, named = column_names(table), isinstance(table, pd.DataFrame)
        if _is_numeric(table) and not (named and any(map(is_identifier_name, names))):
            readings: tuple[Reading, ...] = _numeric_readings(table)
            matrix = _numeric_matrix(table)
        else:
            readings = tuple(recognise(one, observations_per_row) for one in each_column(table))
            matrix = _encode_each(table, readings)
        columns = cls(names, named, readings, find_ranges(matrix))
        columns._refuse_infinite(np.array(columns.ranges[:2]))
        for index in columns.identifiers:
            warnings.warn(
                f"Column {names[index]!r} is left out as an identifier: "
                f"{columns._reason(index)}. Drop it to silence this warning.",
                stacklevel=2,
            )
        return columns, matrix

    @classmethod
    def of_bits(cls, table: Any, is_zero_one: np.ndarray, mean: np.ndarray | None = None) -> Self:
        """Describe a table known to hold bits. Their ±1 `mean` shows the constant ones."""
        names = column_names(table)
        low, high = np.where(is_zero_one, 0.0, -1.0), np.ones(len(names))
        if mean is not None:
            low, high = np.where(mean == 1, high, low), np.where(mean == -1, low, high)
        ranges = Ranges(low, high, *np.zeros((2, len(names)), bool))
        return cls(names, isinstance(table, pd.DataFrame), _numeric_readings(table), ranges)

    @classmethod
    def of_outputs(cls, names: Sequence[str], classes: np.ndarray) -> Self:
        """Describe predictions: indices into `classes`, or any numbers if there are no classes."""
        reading = Levels(tuple(classes.tolist())) if len(classes) else Numbers()
        endless, is_true = np.full(len(names), np.inf), np.ones(len(names), bool)
        ranges = Ranges(-endless, endless, is_true, ~is_true)
        return cls(tuple(names), True, (reading,) * len(names), ranges)

    def only(self, index: int) -> Self:
        """Describe one of the columns as a table of its own."""
        one = slice(index, index + 1)
        ranges = Ranges(*(part[one] for part in self.ranges))
        return replace(self, names=self.names[one], readings=self.readings[one], ranges=ranges)

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """The names to show: the user's own, or x0, x1, ... for an array."""
        return tuple(str(name) if self.named else f"x{name}" for name in self.names)

    @cached_property
    def n_levels(self) -> np.ndarray:
        """The number of unordered levels in each column; 0 where the values have an order."""
        counts = [
            len(one.levels) if type(one) is Levels and not one.is_ordered else 0
            for one in self.readings
        ]
        return np.array(counts, np.intp)

    @property
    def has_many_levels(self) -> np.ndarray:
        """Whether each column has enough unordered levels to memorise rows with."""
        return self.n_levels > FEW_LEVELS

    @property
    def is_constant(self) -> np.ndarray:
        """Whether each column is the same in every training row, as an identifier is made."""
        low, high, _, has_missing = self.ranges
        return np.isnan(low) | (low == high) & ~has_missing

    @property
    def is_bit(self) -> np.ndarray:
        """Whether each column holds two values, of any type, and no missing one."""
        low, high, has_more, has_missing = self.ranges
        return (low < high) & ~has_more & ~has_missing

    @property
    def is_signed_bit(self) -> np.ndarray:
        """Whether each column is a bit that is coded as ±1, 0/1 or bool."""
        is_number = np.array([type(one) is Numbers for one in self.readings])
        low, high = self.ranges.low, self.ranges.high
        return is_number & self.is_bit & (high == 1) & ((low == 0) | (low == -1))

    @cached_property
    def identifiers(self) -> list[int]:
        """The positions of the columns that name the rows."""
        return [index for index, one in enumerate(self.readings) if type(one) is Identifier]

    @cached_property
    def is_numeric(self) -> bool:
        """Whether every column is read as the numbers that it holds."""
        return all(type(one) is Numbers for one in self.readings)

    def encode(self, table: Any) -> np.ndarray:
        """Return an int8, float32 or float64 matrix, in any layout; it may be the user's own."""
        if self.is_numeric and _is_numeric(table):
            matrix = _numeric_matrix(table)
        else:
            matrix = _encode_each(table, self.readings, skipped=np.isnan(self.ranges.low))
        self._refuse_infinite(matrix)
        return matrix

    def summary(self) -> pd.DataFrame:
        """Return the table that an estimator shows as `columns_`."""
        kinds = np.array([reading.kind for reading in self.readings], dtype=object)
        kinds[self.is_bit & np.isin(kinds, ["number", "unordered levels"])] = "bit"
        kinds[self.is_constant] = "constant"
        kinds[self.identifiers] = "identifier"
        reasons = ["it does not vary" if flag else "" for flag in self.is_constant]
        for index in [*self.identifiers, *self.set_aside]:
            reasons[index] = self._reason(index)
        return pd.DataFrame(
            {
                "column": pd.Series(self.names, dtype=object),
                "kind": kinds,
                "values": [self._values(index) for index in range(len(kinds))],
                "missing": self.ranges.has_missing,
                "used": [not reason for reason in reasons],
                "reason": reasons,
            }
        )

    def _reason(self, index: int) -> str:
        reading = self.readings[index]
        return reading.reason if isinstance(reading, Identifier) else self.set_aside[index]

    def _values(self, index: int) -> str:
        reading = self.readings[index]
        low, high, has_more, _ = (part[index] for part in self.ranges)
        if isinstance(reading, Identifier) or np.isnan(low):
            return ""
        if isinstance(reading, Levels):
            shown = [str(level) for level in reading.levels[:_MOST_LEVELS_SHOWN]]
            if len(reading.levels) > len(shown):
                shown.append(f"… {len(reading.levels) - len(shown):,} more")
            return (" < " if reading.is_ordered else ", ").join(shown)
        ends = dict.fromkeys([reading.show(low), reading.show(high)])
        return (" to " if has_more else ", ").join(ends)

    def _refuse_infinite(self, matrix: np.ndarray) -> None:
        if matrix.dtype.kind == "f" and np.isinf(matrix).any():
            name = self.names[int(np.argmax(np.isinf(matrix).any(axis=0)))]
            raise ValueError(f"Column {name!r} holds infinity. Replace it with a number or NaN.")


def _is_numeric(table: Any) -> bool:
    return all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in dtypes_of(table))


def _numeric_readings(table: Any) -> tuple[Reading, ...]:
    dtypes = table.dtypes if isinstance(table, pd.DataFrame) else [table.dtype] * table.shape[1]
    readings = Numbers(), Numbers(is_boolean=True)
    return tuple([readings[dtype.kind == "b"] for dtype in dtypes])


def _encode_each(
    table: Any, readings: Sequence[Reading], skipped: np.ndarray | None = None
) -> np.ndarray:
    """Encode a column at a time. One that was empty in `fit` may hold anything later."""
    matrix = np.empty(table.shape, order="F")
    for index, values in enumerate(each_column(table)):
        is_skipped = skipped is not None and skipped[index]
        matrix[:, index] = np.nan if is_skipped else readings[index].encode(values)
    return matrix


def _numeric_matrix(table: Any) -> np.ndarray:
    dtypes = dtypes_of(table)
    if dtypes <= {np.dtype(np.int8), np.dtype(bool)}:
        return np.asarray(table, dtype=np.int8)
    if dtypes == {np.dtype(np.float32)}:
        return np.asarray(table)
    if all(dtype.kind in "biu" for dtype in dtypes):
        integers = np.asarray(table, dtype=np.result_type(*dtypes))
        low, high = int(integers.min()), int(integers.max())
        if low >= -128 and high <= 127:
            return integers.astype(np.int8)
        if max(-low, high) < LARGEST_EXACT_INTEGER:
            return integers.astype(np.float64)
    if any(dtype.kind in "iu" for dtype in dtypes):
        for values in each_column(table):
            refuse_inexact_integers(values)
    return np.asarray(table, dtype=np.float64)
