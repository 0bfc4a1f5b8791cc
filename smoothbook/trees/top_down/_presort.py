"""Prepare a matrix for split search, once: pack its two-valued columns and sort the others."""

from typing import NamedTuple

import numpy as np

from smoothbook._support import kernel, spans
from smoothbook.tables import Columns

# An entry is `rank << RANK_SHIFT | row`. Equal values share a rank, and NaN ranks last.
RANK_SHIFT = 32
ROW_MASK = 2**RANK_SHIFT - 1
MISSING_RANK = 2**31 - 1
_CELLS_PER_CALL = 2**18
_DIGIT_BITS = 11


class Presorted(NamedTuple):
    """A matrix in the form that the split search reads.

    Where `is_bit[j]`, numeric column j holds only `low[j]` and `high[j]`, and bit `j % 64` of
    `words[row, j // 64]` is set for `high[j]`. Every other column that varies has a slot:
    `entries[slot]` lists the rows in order of column `sorted_columns[slot]`, ties in row order.
    """

    is_bit: np.ndarray
    low: np.ndarray
    high: np.ndarray
    words: np.ndarray
    sorted_columns: np.ndarray
    is_categorical: np.ndarray
    has_many_levels: np.ndarray
    entries: np.ndarray


def presort(X: np.ndarray, columns: Columns) -> Presorted:
    """Prepare some or all of the training rows of `columns`."""
    low, high = columns.ranges.low, columns.ranges.high
    is_categorical = columns.n_levels > 0
    is_bit = columns.is_bit & ~is_categorical
    sorted_columns = np.flatnonzero(~columns.is_constant & ~is_bit)
    entries = np.empty((len(sorted_columns), len(X)), np.int64)
    # The entries' own memory holds the transposed values until each column is sorted.
    values = entries.view(np.float64)
    if len(sorted_columns):
        for rows in spans(len(X), max(_CELLS_PER_CALL // 8 // X.shape[1], 64)):
            values[:, rows] = X[rows].T[sorted_columns]
    column, spare = np.empty(len(X)), np.empty(len(X), np.int64)
    for slot in range(len(entries)):
        np.add(values[slot], 0.0, out=column)  # Adding zero turns -0.0 into 0.0.
        _sort_column(column, entries[slot], spare)
    words = np.empty((len(X), -(-X.shape[1] // 64) if is_bit.any() else 0), np.uint64)
    if words.size:
        highs = np.where(is_bit, high, 0).astype(X.dtype)
        for rows in spans(len(X), _CELLS_PER_CALL // X.shape[1]):
            _pack_equal(X[rows], highs, words[rows])
    has_many_levels = columns.has_many_levels
    return Presorted(
        is_bit, low, high, words, sorted_columns, is_categorical, has_many_levels, entries
    )


def _pack_equal(X: np.ndarray, values: np.ndarray, words: np.ndarray) -> None:
    """Set the bits of the cells that equal their column's value."""
    cells = np.zeros((len(X), 64 * words.shape[1]), bool)
    np.equal(X, values, out=cells[:, : X.shape[1]])
    words[:] = np.packbits(cells, bitorder="little").view("<u8").reshape(words.shape)


def _sort_column(values: np.ndarray, entries: np.ndarray, spare: np.ndarray) -> None:
    """Fill in one column's entries.

    A radix sort on the values' leading bits is several times faster than NumPy's stable sort,
    and leaves few values, as a rule, for a comparison sort to put right.
    """
    ordered = spare.view(np.float64)
    _sort_by_leading_bits(values, values.view(np.int64), entries, spare)
    if not _insertion_sort(values, entries, ordered):
        order = np.argsort(values, kind="stable")
        entries[:], ordered = order, values[order]
    _add_ranks(ordered, entries)


@kernel
def _sort_by_leading_bits(
    values: np.ndarray, patterns: np.ndarray, rows: np.ndarray, spare: np.ndarray
) -> None:
    """Sort 64-bit keys that hold a value's leading bits above its row number."""
    n_rows, digit_mask, n_digits = len(values), 2**_DIGIT_BITS - 1, 4
    while n_rows > 1 << (64 - n_digits * _DIGIT_BITS):
        n_digits -= 1
    row_bits = 64 - n_digits * _DIGIT_BITS
    row_mask = (1 << row_bits) - 1
    starts = np.zeros((n_digits, digit_mask + 1), np.uint32)
    for row in range(n_rows):
        # Read as unsigned integers, negative floats come last and run backwards.
        key = patterns[row] ^ (patterns[row] >> 63 | -(2**63))
        if values[row] != values[row]:
            key = -1
        rows[row] = key & ~row_mask | row
        for place in range(n_digits):
            starts[place, key >> (row_bits + place * _DIGIT_BITS) & digit_mask] += 1
    source, target = rows, spare
    for place in range(n_digits):
        shift, total = row_bits + place * _DIGIT_BITS, 0
        if starts[place, source[0] >> shift & digit_mask] == n_rows:
            continue
        for digit in range(digit_mask + 1):
            starts[place, digit], total = total, total + starts[place, digit]
        for position in range(n_rows):
            key = source[position]
            digit = key >> shift & digit_mask
            target[starts[place, digit]] = key
            starts[place, digit] += 1
        source, target = target, source
    for position in range(n_rows):
        rows[position] = source[position] & row_mask


@kernel
def _insertion_sort(values: np.ndarray, rows: np.ndarray, ordered: np.ndarray) -> bool:
    """Finish sorting `rows` and list their values, unless that takes more than a few moves each."""
    for position in range(len(rows)):
        ordered[position] = values[rows[position] & ROW_MASK]
    moves_left = 8 * len(rows)
    for position in range(1, len(rows)):
        while position > 0 and ordered[position] < ordered[position - 1]:
            ordered[position], ordered[position - 1] = ordered[position - 1], ordered[position]
            rows[position], rows[position - 1] = rows[position - 1], rows[position]
            position -= 1
            moves_left -= 1
        if moves_left < 0:
            return False
    return True


@kernel
def _add_ranks(ordered: np.ndarray, entries: np.ndarray) -> None:
    rank, previous = 0, ordered[0]
    for position in range(len(ordered)):
        value = ordered[position]
        rank += value != previous
        previous = value
        entries[position] |= (rank if value == value else MISSING_RANK) << RANK_SHIFT
