"""A generous model of how likely each row of a table is to be drawn."""

import math

import numpy as np
import pandas as pd
from scipy.linalg import solve_triangular

from smoothbook._support import spans

_BINS = 16
_MOST_INDICATORS = 256
_CELLS_PER_BLOCK = 2**20
_ABRUPT_END = 8


def row_chances(matrix: np.ndarray, rows: np.ndarray, repeats: np.ndarray) -> np.ndarray:
    """Estimate the chance of drawing each of `rows`, erring on the high side.

    Each column becomes indicators of its values, or of ranges of them, and each indicator is
    predicted from the earlier ones by least squares. That is exact for duplicated and one-hot
    columns, and for chains of linked bits. Columns that are left out can only raise the estimate.
    """
    shares = repeats / repeats.sum()
    binned = [_bin(matrix[rows, column], shares) for column in _most_varied(matrix, rows, shares)]
    if not binned:
        return np.ones(len(rows))
    bins, within_bin = map(np.array, zip(*binned[: _count_needed(binned)], strict=True))
    widths = bins.max(axis=1).astype(np.intp)  # Bin 0 is implied by the others.
    column = np.repeat(np.arange(len(widths)), widths)
    value = np.concatenate([np.arange(1, width + 1) for width in widths])[:, None]
    blocks = list(spans(len(rows), _CELLS_PER_BLOCK // (len(column) + 1)))

    def indicators(block: slice) -> np.ndarray:
        return np.vstack([np.ones(len(shares[block])), bins[column, block] == value])

    gram = 1e-9 * np.eye(len(column) + 1)
    for block in blocks:
        scaled = indicators(block) * np.sqrt(shares[block])
        gram += scaled @ scaled.T
    factor = np.linalg.cholesky(gram)
    chances = np.empty(len(rows))
    for block in blocks:
        residuals = solve_triangular(factor / factor.diagonal(), indicators(block), lower=True)
        by_indicator = np.clip(1 - np.abs(residuals[1:]), shares[block], 1)
        by_column = np.multiply.reduceat(by_indicator, widths.cumsum() - widths)
        # If a row's range follows from the other columns, its value within the range may too.
        is_free = by_column**2 * (widths[:, None] + 1) < 1
        by_column *= np.where(is_free, within_bin[:, block], 1)
        chances[block] = by_column.prod(axis=0)
    return np.maximum(chances, 1e-300)


def _count_needed(binned: list[tuple[np.ndarray, np.ndarray]]) -> int:
    """Count the columns, short of any last ones that are computed from those before.

    Free columns tell rows apart gradually, until a pair or two is left. Where one column parts
    many pairs and leaves none, the rows have no more freedom, in whatever way the rest were made.
    """
    group, n_groups = np.zeros(len(binned[0][0]), np.intp), [1]
    for bins, _ in binned:
        group, found = pd.factorize(group * _BINS + bins)
        n_groups.append(len(found))
    last = int(np.argmax(n_groups))
    return last if n_groups[last] - n_groups[last - 1] >= _ABRUPT_END else len(binned)


def _most_varied(matrix: np.ndarray, rows: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Return the columns in which two rows differ most often, enough to fill the model."""
    agreement, widths = np.empty(matrix.shape[1]), np.empty(matrix.shape[1], np.intp)
    for column in range(matrix.shape[1]):
        by_value = np.bincount(pd.factorize(matrix[rows, column], use_na_sentinel=False)[0], shares)
        agreement[column], widths[column] = by_value @ by_value, min(len(by_value), _BINS) - 1
    order = np.argsort(agreement, kind="stable")
    order = order[widths[order] > 0]
    return np.sort(order[np.cumsum(widths[order]) <= _MOST_INDICATORS])


def _bin(values: np.ndarray, shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's bin, and its value's share of that bin."""
    distinct, rank = np.unique(values, return_inverse=True)
    # Few rows get few ranges, or the model would learn the rows by heart.
    n_ranges = min(max(math.isqrt(len(values)) // 2, 4), _BINS)
    bins = rank if len(distinct) <= _BINS else rank * n_ranges // len(distinct)
    within = np.bincount(rank, shares)[rank] / np.bincount(bins, shares)[bins]
    return bins.astype(np.int8), within.astype(np.float32)
