"""Find the rows of a matrix that are equal."""

import numpy as np
import pandas as pd

from smoothbook._support import spans

_COLUMNS_PER_STEP = 32
_CELLS_PER_BLOCK = 2**16


def group_equal_rows(matrix: np.ndarray) -> np.ndarray:
    """Number the rows from 0 in order of first appearance, equal rows alike. NaN equals NaN.

    Rows are compared by a 64-bit hash, and a row is read only until it differs from all others.
    """
    hashes = np.zeros(len(matrix), np.uint64)
    tied = np.arange(len(matrix))
    keys = _mix(np.arange(1, matrix.shape[1] + 1, dtype=np.uint64))
    for columns in spans(matrix.shape[1], _COLUMNS_PER_STEP):
        for part in spans(len(tied), _CELLS_PER_BLOCK // _COLUMNS_PER_STEP):
            rows = tied[part]
            cells = matrix[rows, columns].astype(np.float64) + 0.0  # -0.0 becomes 0.0.
            cells[np.isnan(cells)] = np.inf
            hashes[rows] += _mix(cells.view(np.uint64) + keys[columns]).sum(axis=1)
        group = pd.factorize(hashes[tied])[0]
        tied = tied[np.bincount(group)[group] > 1]
        if not len(tied):
            return np.arange(len(matrix))
    return pd.factorize(hashes)[0]


def _mix(words: np.ndarray) -> np.ndarray:
    words = (words ^ words >> np.uint64(32)) * np.uint64(0xBF58476D1CE4E5B9)
    words = (words ^ words >> np.uint64(29)) * np.uint64(0x94D049BB133111EB)
    return words ^ words >> np.uint64(32)
