"""The range of each column of a matrix, found at about the speed of reading it."""

from typing import Any, NamedTuple

import numpy as np

from smoothbook._support import spans

_CELLS_PER_BLOCK = 2**18
_CELLS_PER_LINE = 2**13


class Ranges(NamedTuple):
    """Each column's least and greatest number, and whether it holds any other, or any NaN."""

    low: np.ndarray
    high: np.ndarray
    has_more: np.ndarray
    has_missing: np.ndarray


def find_ranges(matrix: np.ndarray) -> Ranges:
    """Survey an int8, float32 or float64 matrix. A column of NaN alone has NaN for both ends."""
    n_rows, n_columns = matrix.shape
    low, high = _reduce(np.minimum, matrix), _reduce(np.maximum, matrix)
    has_missing = np.isnan(low)
    if has_missing.any():
        low, high = _reduce(np.fmin, matrix), _reduce(np.fmax, matrix)
    ends = low.astype(np.float64), high.astype(np.float64)
    is_open = ends[0] + 1 < ends[1] if matrix.dtype.kind == "i" else low < high
    has_more = np.zeros(n_columns, bool)
    if matrix.flags.f_contiguous:
        for columns in spans(n_columns, _CELLS_PER_BLOCK // n_rows):
            block = matrix[:, columns]
            has_more[columns] = ((block > low[columns]) & (block < high[columns])).any(axis=0)
        return Ranges(*ends, has_more, has_missing)
    height = max(1, min(n_rows // 4, _CELLS_PER_BLOCK // n_columns))
    lows, highs = np.tile(low, (height, 1)), np.tile(high, (height, 1))
    for rows in spans(n_rows, height):
        if (has_more == is_open).all():
            break
        block = matrix[rows]
        is_between = (block > lows[: len(block)]) & (block < highs[: len(block)])
        if is_between.any():
            has_more |= _reduce(np.logical_or, is_between)
    return Ranges(*ends, has_more, has_missing)


def _reduce(operation: Any, matrix: np.ndarray) -> np.ndarray:
    """Reduce down the columns. NumPy is slow on short rows, so many are laid end to end."""
    n_rows, n_columns = matrix.shape
    per_line = _CELLS_PER_LINE // n_columns
    if matrix.flags.c_contiguous and 1 < per_line <= n_rows // 2:
        whole = n_rows - n_rows % per_line
        folded = operation.reduce(matrix[:whole].reshape(-1, per_line * n_columns))
        matrix = np.concatenate([folded.reshape(per_line, n_columns), matrix[whole:]])
    return operation.reduce(matrix)
