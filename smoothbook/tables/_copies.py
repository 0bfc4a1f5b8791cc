"""Tell copies of a row, as oversampling and the bootstrap make, from honest repeats.

Independent draws repeat too, when the columns are few, linked or one-hot. So the repeats are held
against a model of the table that gives each row a generous chance of being drawn again.
"""

import numpy as np
import pandas as pd
from scipy.linalg import solve_triangular
from scipy.special import gammaln

from smoothbook._support import spans
from smoothbook.tables._repeats import group_equal_rows

_BINS = 16
_MOST_INDICATORS = 256
_CELLS_PER_BLOCK = 2**20
_LEEWAY = 3.0  # A row may be this many times as likely as the model says.
# In nats. No one row decides, since any model may misjudge one, such as a row of defaults.
_EVIDENCE_NEEDED, _MOST_EVIDENCE_PER_ROW = 15.0, 4.0
_LEAST_DISAGREEMENT = 0.25
_SMALL_POPULATION = 100


def find_originals(matrix: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return, for each row, the index of the row that it is a copy of, or else its own."""
    rows = np.arange(len(matrix))
    point = group_equal_rows(matrix)
    if point.max() == rows[-1]:
        return rows
    label = pd.factorize(labels)[0]
    example = pd.factorize(point * (label.max() + 1) + label)[0]
    first, repeats = np.unique(example, return_index=True, return_counts=True)[1:]
    if repeats.max() == 1 or _labels_vary(point, point[first]) or _is_exhausted(repeats):
        return rows
    expected = len(matrix) * _chances(matrix, first, repeats)
    if _evidence_of_copying(repeats, expected) < _EVIDENCE_NEEDED:
        return rows
    # Each example keeps the number of draws that chance would give one known to have been drawn.
    n_draws = np.minimum(np.rint(expected / -np.expm1(-expected)), repeats).astype(np.intp)
    order = np.argsort(example, kind="stable")
    start = (np.cumsum(repeats) - repeats).repeat(repeats)
    originals = np.empty_like(rows)
    originals[order] = order[start + (rows - start) % n_draws.repeat(repeats)]
    return originals


def _labels_vary(point_of_row: np.ndarray, point_of_example: np.ndarray) -> bool:
    """Say whether equal rows of X often differ in y, as copies never do."""
    n_repeated = (np.bincount(point_of_row) > 1).sum()
    return bool((np.bincount(point_of_example) > 1).sum() >= _LEAST_DISAGREEMENT * n_repeated)


def _is_exhausted(repeats: np.ndarray) -> bool:
    """Say whether random draws have met all of a small population, so that new rows would repeat.

    Its members, such as a few haplotypes, need follow no pattern that a model could find.
    """
    draws = repeats // np.gcd.reduce(repeats)
    is_random = draws.var() >= draws.mean() / 4
    return bool(
        len(draws) <= _SMALL_POPULATION and is_random and (draws == 1).sum() < 0.02 * draws.sum()
    )


def _evidence_of_copying(repeats: np.ndarray, expected: np.ndarray) -> float:
    """Return the log-likelihood ratio of "half of the examples were copied" to "none was"."""
    rate = np.clip(repeats - 1, expected, _LEEWAY * expected)
    # A Poisson count, given that it is not 0. Copying gives counts a tail that has no scale.
    honest = repeats * np.log(rate) - rate - gammaln(repeats + 1) - np.log(-np.expm1(-rate))
    honest[repeats <= expected] = 0
    copied = -np.log(repeats * (repeats + 1.0))
    ratios = np.logaddexp(0, copied - honest) - np.log(2)
    return float(np.minimum(ratios, _MOST_EVIDENCE_PER_ROW)[repeats > expected].sum())


def _chances(matrix: np.ndarray, rows: np.ndarray, repeats: np.ndarray) -> np.ndarray:
    """Estimate the chance of drawing each of `rows`, erring on the high side.

    Each column becomes indicators of its values, or of ranges of them, and each indicator is
    predicted from the earlier ones by least squares. That is exact for duplicated and one-hot
    columns, and for chains of linked bits. Columns that are left out can only raise the estimate.
    """
    shares = repeats / repeats.sum()
    binned = [_bin(matrix[rows, column], shares) for column in _most_varied(matrix, rows, shares)]
    if not binned:
        return np.ones(len(rows))
    bins = np.column_stack([of_row for of_row, _ in binned])
    widths = bins.max(axis=0).astype(np.intp)  # Bin 0 is implied by the others.
    column = np.repeat(np.arange(len(widths)), widths)[:_MOST_INDICATORS]
    value = np.concatenate([np.arange(1, width + 1) for width in widths])[:_MOST_INDICATORS]
    blocks = list(spans(len(rows), _CELLS_PER_BLOCK // (len(column) + 1)))

    def indicators(block: slice) -> np.ndarray:
        return np.column_stack([np.ones(len(shares[block])), bins[block][:, column] == value])

    gram = 1e-9 * np.eye(len(column) + 1)
    for block in blocks:
        scaled = indicators(block) * np.sqrt(shares[block, None])
        gram += scaled.T @ scaled
    factor = np.linalg.cholesky(gram)
    chances = np.empty(len(rows))
    for block in blocks:
        residuals = solve_triangular(factor / factor.diagonal(), indicators(block).T, lower=True)
        chances[block] = np.clip(1 - np.abs(residuals[1:]), shares[block], 1).prod(axis=0)
    # One column may also say which value in its range a row holds. The others may follow from it.
    within_bin = np.min([share for _, share in binned], axis=0)
    return np.maximum(chances * within_bin, 1e-300)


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
    bins = rank * min(len(distinct), _BINS) // len(distinct)
    within = np.bincount(rank, shares)[rank] / np.bincount(bins, shares)[bins]
    return bins.astype(np.int8), within.astype(np.float32)
