"""Read a user's table of bits, coded as ±1, 0/1 or bool, and refuse anything else by name."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from smoothbook._support import map_threads
from smoothbook.bits._packing import (
    SAW_MINUS_ONE,
    SAW_OTHER,
    SAW_ZERO,
    pack_block,
    row_blocks,
    word_count,
)
from smoothbook.tables import Columns, as_table, column_names

_NOT_A_BIT = 2
_WAY_OUT = "Bits are ±1, 0/1 or bool; smoothbook.BitEncoder turns any other table into bits."


class Bits(NamedTuple):
    """Packed columns, and for each the flags that say whether its low value was 0 or -1."""

    columns: np.ndarray
    n_rows: int
    coding: np.ndarray

    def describe(self, table: Any) -> Columns:
        """Return the reading of the table that these bits were packed from."""
        n_low = np.bitwise_count(self.columns).sum(axis=1, dtype=np.int64)
        return Columns.of_bits(table, self.coding == SAW_ZERO, 1 - 2 * n_low / self.n_rows)


def read_bits(X: Any, n_jobs: int | None = 1, coding: np.ndarray | None = None) -> Bits:
    """Check and pack `X` in one pass. A column may not contradict an earlier `coding`."""
    table = as_table(X)
    return _read(table, column_names(table), n_jobs, coding)


def read_chosen_bits(X: Any, chosen: Sequence[int]) -> Bits:
    """Check and pack only the columns at the positions in `chosen`, which is sorted."""
    table = as_table(X)
    if len(chosen) and chosen[-1] >= table.shape[1]:
        raise ValueError(
            f"The function reads bit {chosen[-1]}, but X has {table.shape[1]} columns."
        )
    if len(chosen) == table.shape[1]:
        return read_bits(table)
    names = column_names(table)
    positions = np.asarray(chosen, np.intp)
    part = table.iloc[:, positions] if isinstance(table, pd.DataFrame) else table.take(positions, 1)
    return _read(part, [names[i] for i in chosen], 1, None)


def _read(
    table: Any, names: Sequence[Hashable], n_jobs: int | None, coding: np.ndarray | None
) -> Bits:
    m, n = table.shape
    columns = np.empty((n, word_count(m)), np.uint64)
    by_position = table.iloc if isinstance(table, pd.DataFrame) else table

    def pack(rows: slice) -> np.ndarray:
        return pack_block(_as_int8(by_position[rows]), columns, rows.start)

    seen = np.zeros(n, np.uint8)
    for flags in map_threads(pack, row_blocks(m, n), n_jobs):
        seen |= flags
    both_lows = SAW_ZERO | SAW_MINUS_ONE
    for index in np.flatnonzero((seen & SAW_OTHER > 0) | (seen == both_lows)).tolist():
        _refuse_values(np.asarray(by_position[:, index]), names[index])
    if coding is not None:
        for index in np.flatnonzero(seen | coding == both_lows).tolist():
            now, before = ("0", "±1") if seen[index] == SAW_ZERO else ("-1", "0/1")
            raise ValueError(
                f"Column {names[index]!r} holds {now}, but was coded as {before} earlier. "
                "Keep to one coding."
            )
        seen |= coding
    return Bits(columns, m, seen)


def _as_int8(block: Any) -> np.ndarray:
    """Convert to int8 in a way that turns every value that is not a bit into another non-bit."""
    if isinstance(block, pd.DataFrame):
        dtypes = set(block.dtypes)
        is_one_plain_dtype = len(dtypes) == 1 and isinstance(next(iter(dtypes)), np.dtype)
        if not is_one_plain_dtype and all(dtype.kind in "biuf" for dtype in dtypes):
            block = block.to_numpy(np.float64, na_value=np.nan)  # Faster than going by objects.
    values = np.asarray(block)
    if values.dtype in (np.int8, np.bool_):
        return values.view(np.int8)
    if values.dtype.kind not in "iuf":
        values = np.where(pd.isna(values), _NOT_A_BIT, values.astype(object))
    is_one, is_minus_one = values == 1, values == -1
    is_other = ~(is_one | is_minus_one | (values == 0))
    return is_one.view(np.int8) - is_minus_one.view(np.int8) + _NOT_A_BIT * is_other.view(np.int8)


def _refuse_values(column: np.ndarray, name: Hashable) -> None:
    if pd.isna(column).any():
        raise ValueError(f"Column {name!r} has missing values (NaN). {_WAY_OUT}")
    found = pd.unique(column).tolist()
    found.sort(key=lambda value: value in (-1, 0, 1))
    shown = ", ".join(map(repr, found[:5])) + (", ..." if len(found) > 5 else "")
    raise ValueError(f"Column {name!r} is not a column of bits: it holds {shown}. {_WAY_OUT}")
