"""A leaf of a growing tree: its stretch of rows, its loss, and the best split found for it.

A leaf is a record of type `LEAF_STATE`, and `total` holds the sums of its rows. A search replaces
the leaf's split when it finds a better one. Losses within `leaf.slack` of each other are tied, and
ties go to the first column, then to the lowest threshold.
"""

from typing import Any

import numpy as np

from smoothbook._support import kernel
from smoothbook.trees.nodes import LEAF
from smoothbook.trees.top_down._criteria import SQUARED_ERROR, TIE, add_row, split_loss
from smoothbook.trees.top_down._presort import ROW_MASK

_FIELDS = np.dtype(
    [
        *[(name, np.int32) for name in ("start", "stop", "depth", "min_rows", "left")],
        *[(name, np.float64) for name in ("weight", "centre", "loss", "slack", "gain")],
        # The best split so far. A sorted column is cut after `n_low` entries, between two rows.
        ("split_loss", np.float64),
        *[(name, np.int32) for name in ("column", "slot", "n_low", "low_row", "high_row")],
        *[(name, np.int64) for name in ("level_start", "level_stop")],
        *[(name, np.bool_) for name in ("may_split", "saw_missing", "missing_left")],
    ],
    align=True,
)
LEAF_STATE = np.dtype((np.record, _FIELDS))  # Its fields are attributes in plain Python too.


@kernel
def calibrate(
    leaf: Any,
    total: np.ndarray,
    rows: np.ndarray,
    y: np.ndarray,
    weight: np.ndarray,
    criterion: int,
    pairs: np.ndarray,
) -> None:
    """Fill in a new leaf, its sums, and its rows' pairs."""
    first = y[rows[0]]
    leaf_weight, excess, is_mixed = 0.0, 0.0, False
    for position in range(len(rows)):
        row = rows[position] & ROW_MASK
        leaf_weight += weight[row]
        excess += weight[row] * (y[row] - first)
        is_mixed |= y[row] != first
    mean, squares = first + excess / leaf_weight, 0.0
    for position in range(len(rows)):
        row = rows[position] & ROW_MASK
        add_row(total, criterion, y[row], weight[row], mean)
        if criterion == SQUARED_ERROR:
            squares += weight[row] * (y[row] - mean) * (y[row] - mean)
            if len(pairs):
                pairs[row, 0], pairs[row, 1] = weight[row], weight[row] * (y[row] - mean)
        elif len(pairs) and leaf.depth == 0:
            pairs[row, 0], pairs[row, 1] = weight[row] * (1 - y[row]), weight[row] * y[row]
    leaf.weight, leaf.centre = leaf_weight, mean
    leaf.loss = squares + split_loss(criterion, total, total)
    leaf.slack, leaf.split_loss = TIE * abs(leaf.loss), np.inf
    leaf.left = leaf.column = LEAF
    leaf.may_split = is_mixed and len(rows) >= 2 * leaf.min_rows


@kernel
def loss_to_beat(leaf: Any, column: int) -> float:
    """Return the loss below which a split on `column` displaces the best so far."""
    return leaf.split_loss + (leaf.slack if column < leaf.column else -leaf.slack)


@kernel
def partition(entries: np.ndarray, goes_left: np.ndarray, spare: np.ndarray) -> np.int64:
    """Move the entries that go left to the front, stably, and return their number."""
    n_left = n_right = np.uint64(0)
    for position in range(len(entries)):
        entry = entries[position]
        # Writing to both sides avoids a branch that the processor could not predict.
        entries[n_left] = spare[n_right] = entry
        step = np.uint64(goes_left[entry & ROW_MASK])
        n_left += step
        n_right += np.uint64(1) - step
    for moved in range(n_right):
        entries[n_left + moved] = spare[moved]
    return np.int64(n_left)


@kernel
def keep_rows(entries: np.ndarray, keep: np.ndarray, kept: np.ndarray) -> None:
    """Fill `kept`, which may be the front of `entries`, with those whose rows are to be kept."""
    n_kept = 0
    for position in range(len(entries)):
        if n_kept < len(kept):
            entry = kept[n_kept] = entries[position]
            n_kept += keep[entry & ROW_MASK]
