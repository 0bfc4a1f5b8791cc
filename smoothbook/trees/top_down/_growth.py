"""Best-first growth: again and again, make the split that lowers the tree's impurity most.

A leaf owns the same stretch `start:stop` of the row list and of every sorted column. Splitting it
partitions those stretches stably, so nothing is sorted twice.
"""

import heapq
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from smoothbook._support import kernel
from smoothbook.trees.nodes import LEAF, Nodes, fill_thresholds
from smoothbook.trees.top_down._bit_search import search_bits
from smoothbook.trees.top_down._criteria import SQUARED_ERROR, TIE, Labels, split_loss
from smoothbook.trees.top_down._leaf import LEAF_STATE, calibrate, keep_rows, partition
from smoothbook.trees.top_down._level_search import mark_levels, search_levels
from smoothbook.trees.top_down._presort import MISSING_RANK, RANK_SHIFT, ROW_MASK, Presorted
from smoothbook.trees.top_down._threshold_search import search_thresholds

_CELLS_PER_CALL = 2**23
# Where growth stands between calls. Nodes from `n_searched` on are the children of `parent`, and
# have been searched up to `slot`.
_CURSOR = np.dtype(
    (np.record, [(name, int) for name in ("n_nodes", "n_searched", "parent", "slot", "n_levels")])
)


@dataclass(frozen=True, eq=False)
class Grown:
    """A tree in the order of its growth: split t, counted from 0, made nodes 2t + 1 and 2t + 2.

    `share` is each node's fraction of the weight. `loss` is what each node would cost as a leaf,
    and `gain` what its split saved, both as fractions of the root's `impurity`. Inner nodes are
    calibrated as leaves are.
    """

    nodes: Nodes
    share: np.ndarray
    loss: np.ndarray
    gain: np.ndarray
    impurity: float


class _Workspace(NamedTuple):
    rows: np.ndarray
    pairs: np.ndarray
    goes_left: np.ndarray
    chosen: np.ndarray
    spare: np.ndarray
    sums: np.ndarray


def grow(
    X: np.ndarray,
    table: Presorted,
    labels: Labels,
    max_leaf_nodes: int | None = None,
    *,
    max_depth: int | None = None,
    min_samples_leaf: int = 1,
    rows: np.ndarray | None = None,
    overwrite: bool = False,
) -> Grown:
    """Grow a tree on the rows of positive weight, or on those of them that the mask `rows` marks.

    A leaf with differing labels is split even when that gains nothing, since its children may;
    but not on thin levels that do not pay.
    `table` is `presort(X, ...)`; with `overwrite` it is used up, which saves a copy.
    """
    in_use = labels.weight > 0 if rows is None else (labels.weight > 0) & rows
    used = np.flatnonzero(in_use)
    max_nodes = 2 * min(max_leaf_nodes or len(used), len(used)) - 1
    if len(used) < len(X):
        entries = table.entries if overwrite else np.empty((len(table.entries), len(used)), int)
        for source, target in zip(table.entries, entries, strict=True):
            keep_rows(source, in_use, target[: len(used)])
        table = table._replace(entries=entries)
    elif max_nodes > 3 and not overwrite:
        table = table._replace(entries=table.entries.copy())

    needs_pairs = labels.n_sums == 2 and len(table.entries) > 0
    space = _Workspace(
        rows=used,
        pairs=np.empty((len(X) if needs_pairs else 0, 2)),
        goes_left=np.empty(len(X), bool),
        chosen=np.empty(len(used), bool),
        spare=np.empty(len(used), np.int64),
        sums=np.empty(labels.n_sums),
    )
    state = np.zeros(min(max_nodes, 1023), LEAF_STATE)
    state["stop"][0], state["min_rows"][0] = len(used), min(min_samples_leaf, len(used))
    totals = np.zeros((len(state), labels.n_sums))
    # Given None, numba leaves the search for levels out, and compiles the rest sooner.
    level_rows = np.zeros(len(used), np.int64) if table.is_categorical.any() else None
    cursor = np.array([(1, 0, LEAF, -1, 0)], _CURSOR)
    limits = (max_nodes, len(used) if max_depth is None else min(max_depth, len(used)))
    while not _advance(table, labels, space, state, totals, level_rows, cursor, *limits):
        if cursor["n_nodes"][0] == len(state) < max_nodes:
            extra = min(len(state) + 1, max_nodes - len(state))
            state = np.concatenate([state, np.zeros(extra, LEAF_STATE)])
            totals = np.pad(totals, [(0, extra), (0, 0)])
        if level_rows is not None and len(level_rows) < cursor["n_levels"][0] + len(used):
            level_rows = np.pad(level_rows, (0, len(level_rows)))
    n_nodes = cursor["n_nodes"][0]
    return _collect(X, table, labels, state[:n_nodes], totals[:n_nodes], level_rows)


def _collect(
    X: np.ndarray,
    table: Presorted,
    labels: Labels,
    state: np.ndarray,
    totals: np.ndarray,
    level_rows: np.ndarray | None,
) -> Grown:
    """Turn the rows at which the splits fell into thresholds and levels."""
    left, weight = state["left"], state["weight"]
    is_test = left != LEAF
    column = np.where(is_test, state["column"], LEAF)
    is_bit = table.is_bit[column]
    threshold = np.empty(len(state))
    fill_thresholds(
        np.where(is_bit, table.low[column], X[state["low_row"], column]),
        np.where(is_bit, table.high[column], X[state["high_row"], column]),
        threshold,
    )
    threshold[table.is_categorical[column] | ~is_test] = np.inf

    n_levels = state["level_stop"] - state["level_start"]
    level_start = np.concatenate([[0], np.cumsum(n_levels)])
    levels: Any = ()
    if level_rows is not None:
        stored_at = np.repeat(state["level_start"] - level_start[:-1], n_levels)
        levels = X[level_rows[stored_at + np.arange(len(stored_at))], np.repeat(column, n_levels)]

    left_is_heavier = is_test & (weight[left] > weight[left + is_test] * (1 + TIE))
    is_real = labels.criterion == SQUARED_ERROR
    nodes = Nodes.build(
        column,
        threshold,
        left,
        left + is_test,
        state["centre"] * labels.y_unit if is_real else totals / weight[:, None],
        np.where(state["saw_missing"], state["missing_left"], left_is_heavier),
        level_start,
        levels,
    )
    loss = float(state["loss"][0])
    gain = state["gain"]
    if len(labels.n_observed):  # A split that paid for its levels was queued at less than it saved.
        saved = state["loss"] - state["loss"][left] - state["loss"][left + is_test]
        gain = np.where(table.has_many_levels[column], np.maximum(saved, 0), gain)
    gain = np.where(is_test, gain, 0.0) / (loss or 1.0)
    impurity = loss / float(weight[0]) * labels.y_unit * labels.y_unit
    return Grown(nodes, weight / weight[0], state["loss"] / (loss or 1.0), gain, impurity)


@kernel
def _advance(
    table: Presorted,
    labels: Labels,
    space: _Workspace,
    state: np.ndarray,
    totals: np.ndarray,
    level_rows: np.ndarray | None,
    cursor: np.ndarray,
    max_nodes: int,
    max_depth: int,
) -> bool:
    """Grow for a moment, or until an array is full. Return whether the tree is finished."""
    at = cursor[0]
    y, weight, criterion = labels.y, labels.weight, labels.criterion
    queue = [
        (-state[node].gain, node)
        for node in range(at.n_searched)
        if state[node].left == LEAF and state[node].column != LEAF
    ]
    heapq.heapify(queue)
    work = 0
    while work < _CELLS_PER_CALL:
        if at.n_searched == at.n_nodes:  # Split the best leaf.
            if len(queue) == 0 or at.n_nodes == max_nodes:
                return True
            if at.n_nodes == len(state):
                return False
            if level_rows is not None and len(level_rows) < at.n_levels + len(space.rows):
                return False
            at.parent, at.slot = heapq.heappop(queue)[1], -1
            _split(table, labels, space, state, totals, level_rows, at)
            continue

        start, stop = state[at.n_searched].start, state[at.n_nodes - 1].stop
        work += (stop - start + 16) * (len(space.sums) // 2)
        if at.slot < 0:  # Calibrate the new leaves, and search the bits.
            work += (stop - start + 16) * table.words.shape[1] * 4
            for node in range(at.n_searched, at.n_nodes):
                leaf, total = state[node], totals[node]
                rows = space.rows[leaf.start : leaf.stop]
                calibrate(leaf, total, rows, y, weight, criterion, space.pairs)
                if leaf.depth == max_depth or at.n_nodes == max_nodes:
                    leaf.may_split = False
                if leaf.may_split and table.words.shape[1] > 0:
                    search_bits(leaf, total, rows, table.is_bit, table.words, labels, space.sums)
            may_split = state[at.n_searched].may_split or state[at.n_nodes - 1].may_split
            at.slot = 0 if may_split else len(table.entries)
        elif at.slot < len(table.entries):  # Search one more column.
            column = table.sorted_columns[at.slot]
            if at.parent != LEAF:
                partition(table.entries[at.slot, start:stop], space.goes_left, space.spare)
            for node in range(at.n_searched, at.n_nodes):
                leaf, total = state[node], totals[node]
                entries = table.entries[at.slot, leaf.start : leaf.stop]
                if not leaf.may_split or entries[0] >> RANK_SHIFT == entries[-1] >> RANK_SHIFT:
                    continue
                if not table.is_categorical[column]:
                    search_thresholds(
                        leaf, total, column, entries, y, weight, criterion, space.pairs, space.sums
                    )
                elif level_rows is not None:
                    pays = table.has_many_levels[column]
                    search_levels(leaf, total, column, entries, labels, pays, space.chosen)
                if leaf.column == column:
                    leaf.slot = at.slot
            at.slot += 1
        else:  # Queue the new leaves.
            for node in range(at.n_searched, at.n_nodes):
                leaf = state[node]
                if leaf.column != LEAF:
                    gain = split_loss(criterion, totals[node], totals[node]) - leaf.split_loss
                    leaf.gain = gain if gain > leaf.slack else 0.0
                    heapq.heappush(queue, (-leaf.gain, node))
            at.n_searched = at.n_nodes
    return False


@kernel
def _split(
    table: Presorted,
    labels: Labels,
    space: _Workspace,
    state: np.ndarray,
    totals: np.ndarray,
    level_rows: np.ndarray | None,
    at: Any,
) -> None:
    """Mark where each row of leaf `at.parent` goes, and give the leaf its children."""
    leaf, goes_left = state[at.parent], space.goes_left
    rows = space.rows[leaf.start : leaf.stop]
    column: Any = np.int64(leaf.column)
    if table.is_bit[column]:
        words, bit = table.words, np.uint64(1) << np.uint64(column % 64)
        for position in range(len(rows)):
            row = rows[position] & ROW_MASK
            goes_left[row] = not words[row, column >> 6] & bit
    else:
        entries = table.entries[leaf.slot, leaf.start : leaf.stop]
        leaf.saw_missing = entries[-1] >> RANK_SHIFT == MISSING_RANK
        if not table.is_categorical[column]:
            for position in range(len(entries)):
                moved = leaf.missing_left and entries[position] >> RANK_SHIFT == MISSING_RANK
                goes_left[entries[position] & ROW_MASK] = moved or position < leaf.n_low
        elif level_rows is not None:
            # Finding the levels again is cheaper than keeping them for every leaf in the queue.
            pays = table.has_many_levels[column]
            search_levels(leaf, totals[at.parent], column, entries, labels, pays, space.chosen)
            leaf.level_start = at.n_levels
            mark_levels(leaf, entries, labels.weight, space.chosen, goes_left, level_rows)
            at.n_levels = leaf.level_stop
    middle = leaf.start + partition(rows, goes_left, space.spare)
    leaf.left = at.n_nodes
    for start, stop in ((np.int64(leaf.start), middle), (middle, np.int64(leaf.stop))):
        child = state[at.n_nodes]
        child.start, child.stop = start, stop
        child.depth, child.min_rows = leaf.depth + 1, leaf.min_rows
        at.n_nodes += 1
