"""Propose tests for a set of rows, each with the price of having picked it among many."""

from typing import NamedTuple

import numpy as np

from smoothbook.boosting._column_test import ColumnTest
from smoothbook.boosting._evidence import Evidence
from smoothbook.tables import Columns
from smoothbook.trees import Nodes, Presorted, grow, presort

# Neighbouring thresholds split the rows alike, so many of them count as about this many tries.
_INDEPENDENT_THRESHOLDS = 10
# Sorting a node's rows afresh beats picking them out of the sorted table once they are few.
_SORT_COST, _SORT_OVERHEAD = 16, 20_000


class Candidate(NamedTuple):
    """A test, and 2 ln of the number of tests that it was the best of."""

    test: ColumnTest
    price: float


class CandidateSearch:
    """The best test on each family of columns.

    A column with many levels fits noise so well that it would win every search, and then fail to
    pay its price. Columns with like numbers of levels therefore compete only with each other.
    """

    def __init__(self, matrix: np.ndarray, columns: Columns, evidence: Evidence) -> None:
        self.matrix = matrix
        self._columns = columns
        self._evidence = evidence
        n_levels = [len(levels or ()) for levels in columns.levels]
        family = np.array([max((count - 1).bit_length(), 2) for count in n_levels])
        self._families = [family == key for key in np.unique(family)]
        table = presort(matrix, columns)
        self.columns_with_missing = table.columns_with_missing()
        self._tables = self._divide(table)
        self._labels = evidence.for_search(evidence.labels, evidence.weights)
        self._recent: dict[bytes, list[Candidate]] = {}

    def for_each(self, groups: list[np.ndarray]) -> list[list[Candidate]]:
        """Return candidates for each group of rows, reusing those of the last call's groups."""
        earlier, self._recent = self._recent, {}
        for rows in groups:
            key = rows.tobytes()
            self._recent[key] = earlier[key] if key in earlier else self._for_rows(rows)
        return list(self._recent.values())

    def for_all(self, labels: np.ndarray, weights: np.ndarray) -> list[Candidate]:
        """Return candidates for all the rows together, under other labels and weights."""
        if not weights.any():
            return []
        described = self._evidence.for_search(labels, weights)
        stumps = [grow(self.matrix, table, described, 2).nodes for table in self._tables]
        return self._priced(stumps, np.flatnonzero(weights))

    def _divide(self, table: Presorted) -> list[Presorted]:
        return [table] if len(self._families) == 1 else [table.only(f) for f in self._families]

    def _for_rows(self, rows: np.ndarray) -> list[Candidate]:
        evidence = self._evidence
        rows = rows[evidence.weights[rows] > 0]
        labels = evidence.labels[rows]
        if (labels == labels[0]).all():
            return []
        if _SORT_COST * len(rows) + _SORT_OVERHEAD < len(self.matrix):
            matrix, mask = self.matrix[rows], None
            tables = self._divide(presort(matrix, self._columns))
            described = evidence.for_search(labels, evidence.weights[rows])
        else:
            matrix, mask = self.matrix, np.zeros(len(self.matrix), bool)
            mask[rows] = True
            tables, described = self._tables, self._labels
        return self._priced([grow(matrix, t, described, 2, rows=mask).nodes for t in tables], rows)

    def _priced(self, stumps: list[Nodes], rows: np.ndarray) -> list[Candidate]:
        candidates = []
        for test in (ColumnTest.at(stump, 0) for stump in stumps if len(stump) > 1):
            n_cuts = len(np.unique(self.matrix[rows, test.column].astype(np.float64))) - 1
            if self._columns.levels[test.column] is None:
                log_tries = np.log(min(n_cuts, _INDEPENDENT_THRESHOLDS))
            else:  # There are 2^n_cuts − 1 ways to divide the levels.
                log_tries = n_cuts * np.log(2) + np.log1p(-(0.5**n_cuts))
            candidates.append(Candidate(test, 2 * float(log_tries + np.log(self.matrix.shape[1]))))
        return candidates
