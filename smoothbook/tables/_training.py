"""The arguments of `fit`, read once for every learner."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import is_classifier

from smoothbook._support import TooLargeError, check_choice
from smoothbook.tables._columns import Columns
from smoothbook.tables._copies import find_originals
from smoothbook.tables._frames import as_table
from smoothbook.tables._labels import read_classes, read_target
from smoothbook.tables._weights import effective_weights, read_weights, unit_of, weigh_classes

_MOST_OBSERVATIONS = 2.0**53
_MOST_REPEATED_CELLS = 200_000_000


@dataclass(frozen=True, eq=False)
class Rows:
    """Rows held twice: as the user's table, for their weak learners, and encoded, for ours."""

    table: Any
    matrix: np.ndarray
    columns: Columns

    def __len__(self) -> int:
        return len(self.matrix)

    def take(self, indices: np.ndarray) -> Self:
        """Return the rows at `indices`."""
        if len(indices) == len(self) and (indices == np.arange(len(self))).all():
            return self
        return replace(self, table=self.table.take(indices, axis=0), matrix=self.matrix[indices])

    @cached_property
    def anonymous_table(self) -> Any:
        """The table with 0 in place of each identifier, for a learner that would use them."""
        if not self.columns.identifiers:
            return self.table
        table = self.table.copy()
        for index in self.columns.identifiers:
            if isinstance(table, pd.DataFrame):
                table.isetitem(index, 0)
            else:
                table[:, index] = 0
        return table


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """The rows that have weight. `labels` index `classes`, or are real if `classes` is empty.

    Only the ratios of `weights` matter. `counts` is the number of independent observations in each
    row, where that is known; if it is None, each row is one unless it turns out to be a copy.
    """

    rows: Rows
    labels: np.ndarray
    weights: np.ndarray
    classes: np.ndarray
    counts: np.ndarray | None = None

    @cached_property
    def originals(self) -> np.ndarray:
        """For each row, the index of the row that it is a copy of, or else its own."""
        if self.counts is not None:
            return np.arange(len(self.labels))
        return find_originals(self.rows.matrix, self.labels)

    @cached_property
    def level_counts(self) -> np.ndarray | None:
        """The observations in each row, if a column has so many levels that a split needs them."""
        if not self.rows.columns.has_many_levels.any():
            return None
        if self.counts is not None:
            return self.counts
        return 1 / np.bincount(self.originals)[self.originals]

    @property
    def _known_counts(self) -> np.ndarray | None:
        """The counts to hand to a derived set, so that it does not look for copies again."""
        return self.counts if self.level_counts is None else self.level_counts

    def take(self, indices: np.ndarray) -> Self:
        """Return the examples at `indices`, whose columns are still read as the whole table's."""
        counts = self._known_counts
        return replace(
            self,
            rows=self.rows.take(indices),
            labels=self.labels[indices],
            weights=self.weights[indices],
            counts=None if counts is None else counts[indices],
        )

    def reweighted(self, weights: np.ndarray) -> Self:
        """Return the same observations under other weights."""
        return replace(self, weights=weights, counts=self._known_counts)

    def without_copies(self) -> Self:
        """Fold each copy's weight into its original, which leaves every loss as it was."""
        if self.counts is not None:
            return self
        kept = np.flatnonzero(self.originals == np.arange(len(self.labels)))
        weights = np.bincount(self.originals, self.weights / unit_of(self.weights))[kept]
        rows, labels = self.rows.take(kept), self.labels[kept]
        return replace(self, rows=rows, labels=labels, weights=weights, counts=np.ones(len(kept)))

    def one_row_per_observation(self) -> Self:
        """Fold copies together, or repeat each row as often as it was counted."""
        if self.counts is None:
            return self.without_copies()
        counts, n_columns = self.counts, self.rows.matrix.shape[1]
        for count in counts[counts != np.rint(counts)]:
            raise ValueError(f"With counts=True, sample_weight must be whole, got {count:g}.")
        if counts.max() > 1 and counts.sum() * n_columns > _MOST_REPEATED_CELLS:
            raise TooLargeError(
                f"The counts in sample_weight come to {counts.sum():.3g} rows of {n_columns:,} "
                f"columns; the limit is {_MOST_REPEATED_CELLS:,} cells."
            )
        repeated = self.take(np.arange(len(counts)).repeat(counts.astype(np.intp)))
        weights = repeated.weights / repeated.counts
        return replace(repeated, weights=weights, counts=np.ones(len(weights)))

    def effective_weights(self) -> np.ndarray:
        """Return the weights of a set without copies, scaled to its effective sample size."""
        assert self.counts is not None
        return effective_weights(self.weights, self.counts, self.labels, len(self.classes))


def read_training_set(
    learner: Any, X: Any, y: Any, sample_weight: Any
) -> tuple[TrainingSet, np.ndarray]:
    """Read the arguments of ``fit`` under the learner's ``class_weight`` and ``counts``.

    A row of weight zero is absent, even when the columns are read. Also returns the mask of the
    rows that are present.
    """
    are_counts = check_choice("counts", learner.counts, (False, True))
    table = as_table(X)
    weights = given = read_weights(sample_weight, len(table))
    if are_counts and not 1 - 1e-9 <= given.max() <= _MOST_OBSERVATIONS:
        fault = "large" if given.max() > 1 else "small"
        raise ValueError(
            f"sample_weight is at most {given.max():.3g}, too {fault} for counts=True."
        )
    if is_classifier(learner):
        classes, labels = read_classes(y, len(table))
        weights = weigh_classes(given, learner.class_weight, classes, labels)
    else:
        classes, labels = np.empty(0), read_target(y, len(table))
    is_present = weights > 0
    if not is_present.all():
        table = table.take(np.flatnonzero(is_present), axis=0)
        labels, weights, given = labels[is_present], weights[is_present], given[is_present]
        if len(classes):
            seen, labels = np.unique(labels, return_inverse=True)
            classes = classes[seen]
    columns, matrix = Columns.learn(table, max(given.mean(), 1) if are_counts else 1)
    rows = Rows(table, matrix, columns)
    return TrainingSet(rows, labels, weights, classes, given if are_counts else None), is_present
