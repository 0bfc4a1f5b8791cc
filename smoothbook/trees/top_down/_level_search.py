"""The best division of a categorical column's levels into two sets, for one leaf."""

import heapq
from typing import Any

import numpy as np

from smoothbook._support import kernel
from smoothbook.trees.top_down._criteria import TIE, Labels, add_row, split_loss
from smoothbook.trees.top_down._leaf import loss_to_beat
from smoothbook.trees.top_down._presort import MISSING_RANK, RANK_SHIFT, ROW_MASK
from smoothbook.trees.top_down._thin_levels import NOT_ALLOWED, pool_thin_levels

MOST_LEVELS_TRIED_IN_FULL = 10


@kernel
def search_levels(
    leaf: Any,
    total: np.ndarray,
    column: int,
    entries: np.ndarray,
    labels: Labels,
    has_many_levels: bool,
    chosen: np.ndarray,
) -> None:
    """Divide the levels in two, NaN being one of them; `chosen[i]` gives the i-th one's side.

    With two sums, the best division is a cut in the order of the levels' means. With more classes
    no order will do: a few levels are divided in every way, and many by each class's share in turn.
    """
    y, weight, criterion = labels.y, labels.weight, labels.criterion
    n_sums, n_levels = len(total), 1
    for position in range(1, len(entries)):
        n_levels += entries[position] >> RANK_SHIFT != entries[position - 1] >> RANK_SHIFT
    # Each level's sums, weight and number of rows. The last line is the left side's.
    table = np.zeros((n_levels + 1, n_sums + 2))
    level = 0
    for position in range(len(entries)):
        level += entries[position] >> RANK_SHIFT != entries[max(position - 1, 0)] >> RANK_SHIFT
        row = entries[position] & ROW_MASK
        add_row(table[level], criterion, y[row], weight[row], leaf.centre)
        table[level, n_sums] += weight[row]
        table[level, n_sums + 1] += 1

    group, credit = np.arange(n_levels), 1.0
    if has_many_levels and len(labels.n_observed):
        credit = pool_thin_levels(leaf, total, entries, labels, table, group)
        if credit == NOT_ALLOWED:
            return
        pooled, n_levels = np.zeros(table.shape), 0
        for level in range(len(group)):
            n_levels = max(n_levels, group[level] + 1)
            for k in range(n_sums + 2):
                pooled[group[level], k] += table[level, k]
        table = pooled[: n_levels + 1]

    in_full = n_sums > 2 and n_levels <= MOST_LEVELS_TRIED_IN_FULL
    n_moves = 2 ** (n_levels - 1) - 1 if in_full else n_levels - 1
    moves = np.empty(n_moves, np.int64)
    left, best_loss = table[n_levels], np.inf
    for key in range(1 if n_sums == 2 or in_full else 0, 2 if in_full else n_sums):
        _plan_moves(table, key, in_full, moves)
        for k in range(len(left)):
            left[k] = 0.0
        n_best = 0
        for step in range(n_moves):
            level = moves[step]
            for k in range(len(left)):
                left[k] += table[level, k] if level >= 0 else -table[~level, k]
            if leaf.min_rows <= left[n_sums + 1] <= len(entries) - leaf.min_rows:
                loss = split_loss(criterion, left, total)
                if loss < best_loss - leaf.slack:
                    n_best, best_loss = step + 1, loss
        if n_best:
            for level in range(n_levels):
                chosen[level] = False
            for step in range(n_best):
                chosen[max(moves[step], ~moves[step])] = moves[step] >= 0
    for level in range(len(group) - 1, -1, -1):  # No level comes before its group.
        chosen[level] = chosen[group[level]]
    if credit < 1 and best_loss < np.inf:
        best_loss += (1 - credit) * (split_loss(criterion, total, total) - best_loss)
    if best_loss < loss_to_beat(leaf, column):
        leaf.split_loss, leaf.column = best_loss, column


@kernel
def _plan_moves(table: np.ndarray, key: int, in_full: bool, moves: np.ndarray) -> None:
    """List the levels to move left, one at a time; `~level` moves one back."""
    if in_full:  # A Gray code reaches every subset by single moves.
        for step in range(1, len(moves) + 1):
            level = 0
            while not step >> level & 1:
                level += 1
            moves[step - 1] = ~level if step >> (level + 1) & 1 else level
    else:
        by_mean = [(table[level, key] / table[level, -2], level) for level in range(len(table) - 1)]
        heapq.heapify(by_mean)
        for step in range(len(moves)):
            moves[step] = heapq.heappop(by_mean)[1]


@kernel
def mark_levels(
    leaf: Any,
    entries: np.ndarray,
    weight: np.ndarray,
    chosen: np.ndarray,
    goes_left: np.ndarray,
    level_rows: np.ndarray,
) -> None:
    """Send the lighter side left, so that unseen levels join the heavier; note a row per level."""
    level, chosen_weight, n_present, n_present_chosen = 0, 0.0, 0, 0
    for position in range(len(entries)):
        rank, row = entries[position] >> RANK_SHIFT, entries[position] & ROW_MASK
        level += rank != entries[max(position - 1, 0)] >> RANK_SHIFT
        goes_left[row] = chosen[level]
        chosen_weight += weight[row] * chosen[level]
        n_present += rank != MISSING_RANK
        n_present_chosen += rank != MISSING_RANK and chosen[level]
    # A test of presence alone lists no levels: its infinite threshold sends them all left.
    asks_presence = n_present_chosen == 0 or n_present_chosen == n_present
    swap = n_present_chosen == 0 if asks_presence else 2 * chosen_weight > leaf.weight * (1 + TIE)
    leaf.level_stop, previous = leaf.level_start, -1
    for position in range(len(entries)):
        rank, row = entries[position] >> RANK_SHIFT, entries[position] & ROW_MASK
        goes_left[row] ^= swap
        if rank == MISSING_RANK:
            leaf.missing_left = goes_left[row]
        elif rank != previous and goes_left[row] and not asks_presence:
            level_rows[leaf.level_stop] = row
            leaf.level_stop += 1
        previous = rank
