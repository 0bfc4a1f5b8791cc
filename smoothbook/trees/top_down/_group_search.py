"""The best test for each of several disjoint groups of rows, in one pass over the table."""

from collections.abc import Sequence

import numpy as np

from smoothbook._support import kernel, spans
from smoothbook.tables import Columns
from smoothbook.trees.nodes import LEAF, ColumnTest
from smoothbook.trees.top_down._bit_search import search_bits
from smoothbook.trees.top_down._criteria import Labels
from smoothbook.trees.top_down._growth import grow
from smoothbook.trees.top_down._leaf import LEAF_STATE, calibrate
from smoothbook.trees.top_down._level_search import search_levels
from smoothbook.trees.top_down._presort import RANK_SHIFT, ROW_MASK, Presorted, presort
from smoothbook.trees.top_down._threshold_search import search_thresholds

_CELLS_PER_CALL = 2**23


def best_tests(
    X: np.ndarray,
    columns: Columns,
    table: Presorted,
    labels: Labels,
    groups: Sequence[np.ndarray],
    wanted: np.ndarray,
) -> list[ColumnTest | None]:
    """Return the test that `grow` would make first on each group, among the `wanted` columns.

    A group lists rows of positive weight in increasing order. The time is that of one search of
    the whole table, however many groups there are, and `table` is neither changed nor copied.
    """
    if not groups:
        return []
    sizes = np.array([len(rows) for rows in groups])
    state = np.zeros(len(groups), LEAF_STATE)
    state["stop"], state["min_rows"] = sizes.cumsum(), 1
    state["start"] = state["stop"] - sizes
    totals = np.zeros((len(groups), labels.n_sums))
    pairs = np.empty((len(X) if labels.n_sums == 2 and len(table.entries) else 0, 2))
    group_of_row = np.full(len(X), len(groups), np.int32)
    is_bit = table.is_bit & wanted
    words = table.words if is_bit.any() else np.empty((len(X), 0), np.uint64)
    for index, rows in enumerate(groups):
        group_of_row[rows] = index
        _start(state, totals, index, rows, is_bit, words, labels, pairs)
    slots = np.flatnonzero(wanted[table.sorted_columns])
    dealt = np.empty(len(X), np.int64)
    chosen = np.empty(len(X), bool) if table.is_categorical.any() else None
    for part in spans(len(slots), _CELLS_PER_CALL // (len(X) * (labels.n_sums // 2))):
        _search(state, totals, group_of_row, table, slots[part], labels, pairs, dealt, chosen)
    return [
        None if column == LEAF else _test_on(X, columns, labels, rows, column)
        for rows, column in zip(groups, state["column"].tolist(), strict=True)
    ]


def _test_on(
    X: np.ndarray, columns: Columns, labels: Labels, rows: np.ndarray, column: int
) -> ColumnTest | None:
    """Find the threshold or the levels again, on the one column that won."""
    values = X[rows, column][:, None]
    nodes = grow(values, presort(values, columns.only(column)), labels.take(rows), 2).nodes
    return ColumnTest.at(nodes, 0)._replace(column=column) if len(nodes) > 1 else None


@kernel
def _start(
    state: np.ndarray,
    totals: np.ndarray,
    index: int,
    rows: np.ndarray,
    is_bit: np.ndarray,
    words: np.ndarray,
    labels: Labels,
    pairs: np.ndarray,
) -> None:
    leaf, total = state[index], totals[index]
    calibrate(leaf, total, rows, labels.y, labels.weight, labels.criterion, pairs)
    if leaf.may_split and words.shape[1] > 0:
        search_bits(leaf, total, rows, is_bit, words, labels, np.empty(len(total)))


@kernel
def _search(
    state: np.ndarray,
    totals: np.ndarray,
    group_of_row: np.ndarray,
    table: Presorted,
    slots: np.ndarray,
    labels: Labels,
    pairs: np.ndarray,
    dealt: np.ndarray,
    chosen: np.ndarray | None,
) -> None:
    """Deal each sorted column out to the groups, which keeps it sorted, and search each share."""
    y, weight, criterion = labels.y, labels.weight, labels.criterion
    ends, sums = np.empty(len(state) + 1, np.uint64), np.empty(totals.shape[1])
    for slot in slots:
        for index in range(len(state)):
            ends[index] = state[index].start
        ends[-1] = state[-1].stop  # The rows of no group go last.
        for entry in table.entries[slot]:
            group = np.uint32(group_of_row[np.uint64(entry & ROW_MASK)])
            dealt[ends[group]] = entry
            ends[group] += np.uint64(1)
        column = table.sorted_columns[slot]
        for index in range(len(state)):
            leaf, total = state[index], totals[index]
            entries = dealt[leaf.start : leaf.stop]
            if not leaf.may_split or entries[0] >> RANK_SHIFT == entries[-1] >> RANK_SHIFT:
                continue
            if not table.is_categorical[column]:
                search_thresholds(leaf, total, column, entries, y, weight, criterion, pairs, sums)
            elif chosen is not None:
                pays = table.has_many_levels[column]
                search_levels(leaf, total, column, entries, labels, pays, chosen)
