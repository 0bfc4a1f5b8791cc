"""The best threshold on a sorted column, for one leaf."""

import math
from typing import Any

import numpy as np

from smoothbook._support import kernel
from smoothbook.trees.top_down._criteria import SQUARED_ERROR, add_row, pair_loss, split_loss
from smoothbook.trees.top_down._leaf import loss_to_beat
from smoothbook.trees.top_down._presort import MISSING_RANK, RANK_SHIFT, ROW_MASK


@kernel
def search_thresholds(
    leaf: Any,
    total: np.ndarray,
    column: int,
    entries: np.ndarray,
    y: np.ndarray,
    weight: np.ndarray,
    criterion: int,
    pairs: np.ndarray,
    left: np.ndarray,
) -> None:
    """Try every threshold, with the missing values on the right and then on the left.

    `pairs` holds each row's two sums, unless there are more classes; `left` is scratch space.
    """
    n_rows = n_present = len(entries)
    while n_present > 0 and entries[n_present - 1] >> RANK_SHIFT == MISSING_RANK:
        n_present -= 1
    for missing_left in range(1 + (n_present < n_rows)):
        n_moved = missing_left * (n_rows - n_present)
        for k in range(len(left)):
            left[k] = 0.0
        for position in range(n_rows - n_moved, n_rows):
            row = entries[position] & ROW_MASK
            add_row(left, criterion, y[row], weight[row], leaf.centre)
        first, stop = leaf.min_rows - n_moved - 1, n_rows - n_moved - leaf.min_rows
        bar = loss_to_beat(leaf, column)
        if len(total) == 2:
            best, loss = _scan_pairs(
                entries, first, stop, pairs, criterion, left, total, bar, leaf.slack
            )
        else:
            best, loss = _scan_classes(
                entries, first, stop, y, weight, criterion, left, total, bar, leaf.slack
            )
        if best >= 0:
            leaf.split_loss, leaf.column, leaf.n_low = loss, column, best + 1
            leaf.low_row, leaf.high_row = entries[best] & ROW_MASK, entries[best + 1] & ROW_MASK
            leaf.missing_left = missing_left == 1


@kernel
def _scan_pairs(
    entries: np.ndarray,
    first: int,
    stop: int,
    pairs: np.ndarray,
    criterion: int,
    left: np.ndarray,
    total: np.ndarray,
    bar: float,
    slack: float,
) -> tuple[int, float]:
    """Return the best position in `first:stop` to cut after, and its loss; -1 if none beats `bar`.

    Within a block of positions the sums stay in a rectangle, and a concave loss is least at one of
    its corners. Most blocks fail that test, and cost only their additions.
    """
    a, b, total_a, total_b = left[0], left[1], total[0], total[1]
    best, best_loss = -1, np.inf
    block_size = max(16, int(math.sqrt(len(entries))) // 2)
    for start in range(0, stop, block_size):
        end = min(start + block_size, stop)
        end_a, end_b, least_b, most_b = a, b, b, b
        for position in range(np.uint64(start), np.uint64(end)):
            row = entries[position] & ROW_MASK
            end_a += pairs[row, 0]
            end_b += pairs[row, 1]
            if criterion == SQUARED_ERROR:  # A class's weight only grows.
                least_b = end_b if end_b < least_b else least_b
                most_b = end_b if end_b > most_b else most_b
        most_b = max(most_b, end_b)
        has_cut = entries[start] >> RANK_SHIFT != entries[end] >> RANK_SHIFT
        if has_cut and end - start > 4 and (criterion != SQUARED_ERROR or end_a < total_a):
            least_a = a + pairs[entries[start] & ROW_MASK, 0]
            bound = np.inf
            for corner in range(4):
                at_a, at_b = end_a if corner & 1 else least_a, most_b if corner & 2 else least_b
                on_right = pair_loss(criterion, total_a - at_a, total_b - at_b)
                bound = min(bound, pair_loss(criterion, at_a, at_b) + on_right)
            has_cut = bound < bar
        if has_cut:
            for position in range(start, end):
                entry = entries[position]
                a += pairs[entry & ROW_MASK, 0]
                b += pairs[entry & ROW_MASK, 1]
                if position >= first and entry >> RANK_SHIFT != entries[position + 1] >> RANK_SHIFT:
                    on_right = pair_loss(criterion, total_a - a, total_b - b)
                    loss = pair_loss(criterion, a, b) + on_right
                    if loss < bar:
                        best, best_loss, bar = position, loss, loss - slack
        a, b = end_a, end_b
    return best, best_loss


@kernel
def _scan_classes(
    entries: np.ndarray,
    first: int,
    stop: int,
    y: np.ndarray,
    weight: np.ndarray,
    criterion: int,
    left: np.ndarray,
    total: np.ndarray,
    bar: float,
    slack: float,
) -> tuple[int, float]:
    """Do as `_scan_pairs` does, for three classes or more.

    Removing rows never raises a loss, so no cut within a block beats leaving the block out.
    """
    best, best_loss = -1, np.inf
    # Most leaves hold few of the classes, so these are renumbered.
    place, sums, n_held = np.empty(len(total), np.uint32), np.empty((4, len(total))), 0
    for k in range(len(total)):
        place[k], sums[0, n_held], sums[1, n_held] = n_held, left[k], total[k]
        n_held += total[k] > 0
    left, total = sums[0, :n_held], sums[1, :n_held]
    block, others = sums[2, :n_held], sums[3, :n_held]
    block_size = max(8, int(math.sqrt(len(entries))) // 4)
    for start in range(0, stop, block_size):
        end = min(start + block_size, stop)
        block[:] = 0.0
        for position in range(np.uint64(start), np.uint64(end)):
            row = entries[position] & ROW_MASK
            block[place[np.uint32(y[row])]] += weight[row]
        has_cut = entries[start] >> RANK_SHIFT != entries[end] >> RANK_SHIFT
        if has_cut:
            for k in range(len(total)):
                others[k] = total[k] - block[k]
            has_cut = split_loss(criterion, left, others) < bar
        if not has_cut:
            for k in range(len(total)):
                left[k] += block[k]
            continue
        for position in range(start, end):
            entry = entries[position]
            left[place[np.uint32(y[entry & ROW_MASK])]] += weight[entry & ROW_MASK]
            if position >= first and entry >> RANK_SHIFT != entries[position + 1] >> RANK_SHIFT:
                loss = split_loss(criterion, left, total)
                if loss < bar:
                    best, best_loss, bar = position, loss, loss - slack
    return best, best_loss
