"""A table held twice: as the user gave it, for their weak learners, and encoded, for ours."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import is_classifier

from smoothbook.tables import Columns, check_columns, read_classes, read_target, read_weights


@dataclass(frozen=True)
class Rows:
    """Rows of a table, with the matrix that `columns` encodes them as."""

    table: Any
    matrix: np.ndarray
    columns: Columns

    def __len__(self) -> int:
        return len(self.matrix)

    def take(self, indices: np.ndarray) -> "Rows":
        """Return the rows at `indices`, which are distinct and increasing."""
        if len(indices) == len(self):
            return self
        return Rows(self.table.take(indices, axis=0), self.matrix[indices], self.columns)


@dataclass(frozen=True)
class TrainingSet:
    """The rows that have weight. `labels` index `classes`, or are real if `classes` is empty."""

    rows: Rows
    labels: np.ndarray
    weights: np.ndarray
    classes: np.ndarray
    has_weight: np.ndarray

    def take(self, indices: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> "TrainingSet":
        """Return the examples at `indices`, with these labels and weights in place of theirs."""
        return replace(self, rows=self.rows.take(indices), labels=labels, weights=weights)

    def spread(self, values: np.ndarray) -> np.ndarray:
        """Return one value per row of the user's table, with 0 for the rows left out."""
        spread = np.zeros(len(self.has_weight))
        spread[self.has_weight] = values
        return spread


def read_rows(estimator: Any, X: Any, *, reset: bool = False) -> Rows:
    """Check and encode `X` for an estimator; with `reset`, first learn its columns."""
    table = check_columns(estimator, X, reset=reset)
    return Rows(table, estimator._columns.encode(table), estimator._columns)


def read_training_set(estimator: Any, X: Any, y: Any, sample_weight: Any) -> TrainingSet:
    """Read the arguments of ``fit``, as if the rows of zero weight were absent."""
    rows = read_rows(estimator, X, reset=True)
    weights = read_weights(sample_weight, len(rows))
    has_weight = weights > 0
    if is_classifier(estimator):
        classes, codes = read_classes(y, len(rows))
        codes = codes[has_weight]
        is_present = np.bincount(codes, minlength=len(classes)) > 0
        classes, labels = classes[is_present], (np.cumsum(is_present) - 1)[codes]
    else:
        classes, labels = np.empty(0), read_target(y, len(rows))[has_weight]
    kept = rows.take(np.flatnonzero(has_weight))
    return TrainingSet(kept, labels, weights[has_weight], classes, has_weight)


def read_known_classes(y: Any, n_rows: int, classes: np.ndarray) -> np.ndarray:
    """Return each label's index into `classes`, which must hold them all."""
    found, codes = read_classes(y, n_rows)
    index_of = {label: index for index, label in enumerate(classes.tolist())}
    for label in found.tolist():
        if label not in index_of:
            raise ValueError(f"y holds {label!r}, but fit saw only {classes.tolist()}.")
    return np.array([index_of[label] for label in found.tolist()])[codes]
