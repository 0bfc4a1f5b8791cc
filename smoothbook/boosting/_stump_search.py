"""The stump of least weighted error, found again and again as the weights change."""

import math
from dataclasses import replace

import numpy as np

from smoothbook._support import kernel, kernel_input, spans
from smoothbook.tables import TrainingSet
from smoothbook.trees import (
    ERROR_RATE,
    MISSING_RANK,
    RANK_SHIFT,
    ROW_MASK,
    Labels,
    Nodes,
    grow,
    presort,
)

_CELLS_PER_CALL = 2**26
# Weights are screened as integers, whose sums are exact and take one cycle each.
_TOTAL_WEIGHT = 2**59
_TIE = _TOTAL_WEIGHT >> 40


class StumpSearch:
    """Sorts the columns once. With two classes, a quick pass then rules out most of them."""

    def __init__(self, data: TrainingSet) -> None:
        self._data = data
        self._table = table = presort(data.rows.matrix, data.rows.columns)
        is_numeric = ~table.is_categorical[table.sorted_columns]
        self._screened = np.flatnonzero(is_numeric & (len(data.classes) == 2))
        self._signs = 2.0 * data.labels - 1
        self._shortlist = table
        if len(self._screened):  # The first slot is refilled with each search's best column.
            slots = np.append(self._screened[0], np.flatnonzero(~is_numeric))
            self._shortlist = table._replace(
                sorted_columns=table.sorted_columns[slots], entries=table.entries[slots]
            )

    def best(self, weights: np.ndarray) -> Nodes:
        """Return the best stump under `weights`, which sum to 1."""
        data = self._data
        if len(self._screened):
            slot = self._best_numeric_slot(weights)
            self._shortlist.sorted_columns[0] = self._table.sorted_columns[slot]
            self._shortlist.entries[0] = self._table.entries[slot]
        n_classes, counts = len(data.classes), data.level_counts
        labels = Labels.of_classes(data.labels, n_classes, weights, ERROR_RATE, counts)
        nodes = grow(data.rows.matrix, self._shortlist, labels, max_leaf_nodes=2).nodes
        # Rounding errors must not decide a leaf whose classes are tied.
        return replace(nodes, value=kernel_input(nodes.value[:, :n_classes].round(12)))

    def _best_numeric_slot(self, weights: np.ndarray) -> int:
        signed = (self._signs * weights * float(_TOTAL_WEIGHT)).astype(np.int64)
        total = int(signed.sum())
        best = np.array([self._screened[0], abs(total)])
        for part in spans(len(self._screened), _CELLS_PER_CALL // len(signed)):
            _screen(self._table.entries, self._screened[part], signed, total, best)
        return int(best[0])


@kernel
def _screen(
    entries: np.ndarray, slots: np.ndarray, signed: np.ndarray, total: int, best: np.ndarray
) -> None:
    """Update `best`, a slot and its edge, with any of `slots` that has a larger edge.

    A cut whose left side has signed weight s has the edge |2s − total|. Within a block of rows, s
    rises by at most their positive weight and falls by at most their negative weight. Those two
    sums vectorise, and show that most blocks hold no better cut.
    """
    n_rows = entries.shape[1]
    block_size = 32 * (1 + int(math.sqrt(n_rows)) // 40)
    for slot in slots:
        column = entries[slot]
        n_present, missing = n_rows, 0
        while n_present > 0 and column[n_present - 1] >> RANK_SHIFT == MISSING_RANK:
            n_present -= 1
            missing += signed[column[n_present] & ROW_MASK]
        # Missing values join whichever side they help.
        above, below = total - 2 * max(missing, 0), total - 2 * min(missing, 0)
        left, n_cuts = 0, min(n_present, n_rows - 1)
        for start in range(0, n_cuts, block_size):
            stop = min(start + block_size, n_cuts)
            net = gross = 0
            for position in range(np.uint64(start), np.uint64(stop)):
                weight = signed[column[position] & ROW_MASK]
                net += weight
                gross += abs(weight)
            bound = gross + max(2 * left + net - above, below - 2 * left - net)
            if bound > best[1] + _TIE and column[start] >> RANK_SHIFT != column[stop] >> RANK_SHIFT:
                running = left
                for position in range(start, stop):
                    running += signed[column[position] & ROW_MASK]
                    edge = max(2 * running - above, below - 2 * running)
                    is_cut = column[position] >> RANK_SHIFT != column[position + 1] >> RANK_SHIFT
                    if is_cut and edge > best[1] + _TIE:
                        best[0], best[1] = slot, edge
            left += net
