"""Prepare a matrix for split search, once: pack its two-valued columns and sort the others."""

from typing import NamedTuple

import numpy as np

from smoothbook._support import kernel, kernel_input, spans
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
    entries: np.ndarray

    def only(self, wanted: np.ndarray) -> "Presorted":
        """Return a copy in which the search sees just the columns that a mask marks."""
        is_bit, slots = self.is_bit & wanted, wanted[self.sorted_columns]
        return self._replace(
            is_bit=is_bit,
            words=self.words if is_bit.any() else self.words[:, :0].copy(),
            sorted_columns=self.sorted_columns[slots],
            entries=self.entries[slots],
        )

    def columns_with_missing(self) -> list[int]:
        """Return the columns that hold NaN."""
        return self.sorted_columns[self.entries[:, -1] >> RANK_SHIFT == MISSING_RANK].tolist()


def presort(X: np.ndarray, columns: Columns) -> Presorted:
    """Prepare a matrix that `columns` encoded."""
    is_categorical = np.array([levels is not None for levels in columns.levels])
    words, low, high, has_more = _pack_two_valued(X)
    varies = has_more | (low != high)
    is_bit = varies & ~has_more & ~is_categorical
    sorted_columns = np.flatnonzero(varies & ~is_bit)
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
    if not is_bit.any():
        words = np.empty((len(X), 0), np.uint64)
    return Presorted(is_bit, low, high, words, sorted_columns, is_categorical, entries)


def _pack_two_valued(X: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Return the words, each column's first two values in order, and whether it has more."""
    n_rows, n_columns = X.shape
    n_words = -(-n_columns // 64)
    first, second = X[0].copy(), X[0].copy()
    words = np.empty((n_rows, n_words), np.uint64)
    more = np.zeros(n_words, np.uint64)
    for rows in spans(n_rows, _CELLS_PER_CALL // n_columns):
        _mark_changes(kernel_input(X[rows]), first, second, words[rows], more)
        has_more = np.unpackbits(more.view(np.uint8), count=n_columns, bitorder="little") > 0
        if has_more.all():
            break
    starts_high = np.zeros(64 * n_words, bool)
    starts_high[:n_columns] = first > second
    words ^= np.packbits(starts_high, bitorder="little").view(np.uint64)
    low, high = np.minimum(first, second), np.maximum(first, second)
    return words, low.astype(np.float64), high.astype(np.float64), has_more


@kernel
def _mark_changes(
    X: np.ndarray, first: np.ndarray, second: np.ndarray, words: np.ndarray, more: np.ndarray
) -> None:
    """Set the bits of cells that differ from `first`, and of columns with NaN or a third value."""
    for column in range(X.shape[1]):
        row = 0
        while row < len(X) and second[column] == first[column]:
            second[column] = X[row, column]
            row += 1
    for row in range(len(X)):
        for word in range(len(more)):
            differs = matches = np.uint64(0)
            start = np.uint64(64 * word)
            for bit in range(np.uint64(min(64, X.shape[1] - 64 * word))):
                value = X[row, start + bit]
                differs |= np.uint64(value != first[start + bit]) << bit
                matches |= np.uint64(value == second[start + bit]) << bit
            words[row, word] = differs
            more[word] |= differs & ~matches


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
