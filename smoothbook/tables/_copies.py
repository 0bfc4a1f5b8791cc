"""Tell copies of a row, as oversampling and the bootstrap make, from honest repeats.

Independent draws repeat too, when the columns are few, linked or one-hot. So the repeats are held
against a model of the table that gives each row a generous chance of being drawn again.
"""

import numpy as np
import pandas as pd
from scipy.special import gammaln

from smoothbook.tables._repeats import group_equal_rows
from smoothbook.tables._row_chances import row_chances

_LEEWAY = 3.0  # A row may be this many times as likely as the model says.
# In nats. No one row decides, since any model may misjudge one, such as a row of defaults.
_EVIDENCE_NEEDED, _MOST_EVIDENCE_PER_ROW = 11.0, 4.0
_LEAST_DISAGREEMENT = 0.25
_SMALL_POPULATION = 100
_SHARES_COPIED = np.array([[0.02], [0.1], [0.5], [0.95]])
_ROWS_COMPARED, _CELLS_SEARCHED = 30, 2**22
_FEWEST_EXAMPLES, _MOST_EXAMPLES, _CLASS_LEEWAY = 12, 0.7, 1.5


def find_originals(matrix: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return, for each row, the index of the row that it is a copy of, or else its own."""
    rows = np.arange(len(matrix))
    point = group_equal_rows(matrix)
    if point.max() == rows[-1]:
        return rows
    label = pd.factorize(labels)[0]
    example = pd.factorize(point * (label.max() + 1) + label)[0]
    first, repeats = np.unique(example, return_index=True, return_counts=True)[1:]
    if repeats.max() == 1:
        return rows
    n_draws = _draws_of_oversampled_classes(matrix, first, repeats, label[first])
    if not (_labels_vary(point, point[first]) or _is_exhausted(n_draws)):
        expected = n_draws.sum() * row_chances(matrix, first, n_draws)
        evidence = _evidence_of_copying(n_draws, expected, label[first])
        if evidence >= _EVIDENCE_NEEDED and not _have_variants(matrix[first], n_draws, expected):
            n_draws = _draws(n_draws, expected)
    if (n_draws == repeats).all():
        return rows
    order = np.argsort(example, kind="stable")
    start = (np.cumsum(repeats) - repeats).repeat(repeats)
    originals = np.empty_like(rows)
    originals[order] = order[start + (rows - start) % n_draws.repeat(repeats)]
    return originals


def _draws(repeats: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """Let each example keep the draws that chance would give one known to have been drawn."""
    return np.minimum(np.rint(_given_drawn(expected)), repeats).astype(np.intp)


def _given_drawn(expected: np.ndarray) -> np.ndarray:
    return expected / -np.expm1(-expected)


def _draws_of_oversampled_classes(
    matrix: np.ndarray, first: np.ndarray, repeats: np.ndarray, label: np.ndarray
) -> np.ndarray:
    """Thin the classes whose examples mostly repeat too often, while the largest class's do not.

    That class shows the model to be right, so this works even where the columns are so few that
    copies often meet rows of another class.
    """
    n_examples = np.bincount(label)
    in_largest = label == n_examples.argmax()
    usual = np.median(repeats[in_largest])

    def mostly(flags: np.ndarray) -> np.ndarray:
        return np.bincount(label, flags) >= _MOST_EXAMPLES * n_examples

    is_suspect = (n_examples >= _FEWEST_EXAMPLES) & mostly(repeats > usual)
    if not is_suspect.any():
        return repeats
    expected = len(matrix) * row_chances(matrix, first, repeats)
    surplus = repeats / _given_drawn(expected)
    is_copied = is_suspect & mostly(surplus > _CLASS_LEEWAY)
    if not is_copied.any() or np.median(surplus[in_largest]) > 1:
        return repeats
    thinned = np.where(is_copied[label], 1, repeats)
    expected = thinned.sum() * row_chances(matrix, first, thinned)
    return np.where(is_copied[label], _draws(repeats, expected), repeats)


def _labels_vary(point_of_row: np.ndarray, point_of_example: np.ndarray) -> bool:
    """Say whether equal rows of X often differ in y, as copies never do."""
    n_rows = np.bincount(point_of_row)
    is_mixed = np.bincount(point_of_example) > 1
    return bool(n_rows[is_mixed].sum() >= _LEAST_DISAGREEMENT * n_rows[n_rows > 1].sum())


def _is_exhausted(repeats: np.ndarray) -> bool:
    """Say whether random draws have met all of a small population, so that new rows would repeat.

    Its members, such as a few haplotypes, need follow no pattern that a model could find.
    """
    draws = repeats // np.gcd.reduce(repeats)
    is_random = draws.var() >= draws.mean() / 4
    return bool(
        len(draws) <= _SMALL_POPULATION and is_random and (draws == 1).sum() < 0.02 * draws.sum()
    )


def _evidence_of_copying(repeats: np.ndarray, expected: np.ndarray, label: np.ndarray) -> float:
    """Return the log-likelihood ratio for copying, over all examples or within any one class."""
    rate = np.clip(repeats - 1, expected, _LEEWAY * expected)
    # A Poisson count, given that it is not 0. Copying gives counts from 2 up, with no scale.
    honest = repeats * np.log(rate) - rate - gammaln(repeats + 1) - np.log(-np.expm1(-rate))
    copied = (repeats > np.maximum(expected, 1)) / np.maximum(repeats * (repeats - 1.0), 1)
    odds = copied * np.exp(-np.maximum(honest, -100))
    ratios = np.minimum(np.log1p(_SHARES_COPIED * (odds - 1)), _MOST_EVIDENCE_PER_ROW)
    return float(max(max(line.sum(), np.bincount(label, line).max()) for line in ratios))


def _have_variants(points: np.ndarray, repeats: np.ndarray, expected: np.ndarray) -> bool:
    """Say whether the rows that repeat too often also have more near twins than others do.

    Copying makes none. Columns that are inherited together, with rare changes, make many.
    """
    suspects = np.flatnonzero(repeats > np.maximum(_LEEWAY * expected, 1))
    suspects = suspects[np.argsort(-repeats[suspects], kind="stable")][:_ROWS_COMPARED]
    others = np.argsort(repeats, kind="stable")[:_ROWS_COMPARED]
    searched = points[:: -(-points.size // _CELLS_SEARCHED)]

    def n_twins(row: np.ndarray) -> int:
        differs = (searched != row) & ~(np.isnan(searched) & np.isnan(row))
        return int((differs.sum(axis=1) == 1).sum())

    of_suspects, of_others = (sum(map(n_twins, points[part])) for part in (suspects, others))
    return of_suspects / max(len(suspects), 1) >= 2 * of_others / len(others) + 1
