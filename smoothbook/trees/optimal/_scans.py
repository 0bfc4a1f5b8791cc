"""The best tree of depth 2, read from a table of pairs.

Gains come in fours: the greatest with at most one, two, three and four leaves.
"""

from typing import Any, TypeAlias

import numpy as np

from smoothbook._support import inlined_kernel, lanes, lean_kernel
from smoothbook.trees.optimal._goal import REALS, SIGNED, signed_split_gain, split_gains
from smoothbook.trees.optimal._pair_tables import Layout, single

Gains: TypeAlias = tuple[float, float, float, float]


@inlined_kernel
def scanning_work(layout: Layout, table: np.ndarray) -> float:
    """Return the work of finding one cell's table by subtraction, and scanning it."""
    per_plane = 0.4 if layout.kind == SIGNED else 1.0
    return 30 + layout.step / lanes.WIDTH * layout.n_planes * per_plane * table.itemsize


@inlined_kernel
def side_gains(layout: Layout, table: np.ndarray, block: int) -> tuple[Any, Any, Any, Any]:
    """Return, for 32 first tests, the gain of each side as a leaf, and then with its best test."""
    kind, n_labels, min_rows, _, n, _, _, step = layout
    start, total = block * layout.block_size, single(layout, n)
    first = start + n * lanes.WIDTH
    as_leaves = split_gains(
        table, step, (first, first, total, total), (kind, n_labels, np.int64(1))
    )
    left, right = as_leaves
    for line in range(n):
        at = (start + line * lanes.WIDTH, first, single(layout, line), total)
        on_left, on_right = split_gains(table, step, at, (kind, n_labels, min_rows))
        left, right = lanes.larger(left, on_left), lanes.larger(right, on_right)
    return as_leaves[0], as_leaves[1], left, right


@lean_kernel
def scan(layout: Layout, table: np.ndarray) -> Gains:
    """Return the gains of one cell."""
    zero = lanes.full(table, 0)
    total = single(layout, layout.n_tests)
    sizes_at = layout.n_labels * layout.step
    best = zero, zero, zero
    for block in range(layout.n_blocks):
        left_leaf, right_leaf, left, right = side_gains(layout, table, block)
        if layout.min_rows > 1:
            sizes = lanes.load(table, sizes_at + single(layout, block * lanes.WIDTH))
            rest = lanes.full(table, table[sizes_at + total]) - sizes
            fits = lanes.smaller(sizes, rest) >= layout.min_rows
            left_leaf, left = lanes.where(fits, left_leaf, zero), lanes.where(fits, left, zero)
            right_leaf, right = lanes.where(fits, right_leaf, zero), lanes.where(fits, right, zero)
        best = _with_sides(best, left_leaf, right_leaf, left, right)
    one = abs(float(table[total]))
    if layout.kind == REALS:
        one = float(table[layout.step + total]) * float(table[layout.step + total]) / max(one, 1.0)
    elif layout.kind != SIGNED:
        for plane in range(1, layout.n_labels):
            one = max(one, float(table[plane * layout.step + total]))
    return _gains(one, best)


@lean_kernel
def scan_signed_cells(
    layout: Layout, whole: np.ndarray, first: np.ndarray, second: np.ndarray, both: np.ndarray
) -> tuple[Gains, Gains, Gains, Gains]:
    """Return the gains of the four cells under two tests, in one pass that stores nothing.

    The cells are where both tests hold, the first only, the second only, and neither. Under a
    signed sum, only the extremes of a test's pairs matter.
    """
    n, zero = layout.n_tests, lanes.full(whole, 0)
    best_a = best_b = best_c = best_d = zero, zero, zero
    at = single(layout, n)
    totals = _four(whole[at], first[at], second[at], both[at])
    for block in range(layout.n_blocks):
        a = b = c = d = zero, zero, zero, zero
        for line in range(n):
            place = np.uint64(single(layout, line))
            alone = _four(whole[place], first[place], second[place], both[place])
            pairs = _load_four(
                whole, first, second, both, block * layout.block_size + line * lanes.WIDTH
            )
            a, b = _widen(a, pairs[0], alone[0]), _widen(b, pairs[1], alone[1])
            c, d = _widen(c, pairs[2], alone[2]), _widen(d, pairs[3], alone[3])
        own = _load_four(whole, first, second, both, single(layout, block * lanes.WIDTH))
        best_a = _with_extremes(best_a, a, own[0], zero + totals[0], zero)
        best_b = _with_extremes(best_b, b, own[1], zero + totals[1], zero)
        best_c = _with_extremes(best_c, c, own[2], zero + totals[2], zero)
        best_d = _with_extremes(best_d, d, own[3], zero + totals[3], zero)
    return (
        _gains(abs(float(totals[0])), best_a),
        _gains(abs(float(totals[1])), best_b),
        _gains(abs(float(totals[2])), best_c),
        _gains(abs(float(totals[3])), best_d),
    )


@inlined_kernel
def _four(whole: Any, first: Any, second: Any, both: Any) -> Any:
    return both, first - both, second - both, (whole - first) - (second - both)


@inlined_kernel
def _load_four(whole: Any, first: Any, second: Any, both: Any, at: int) -> Any:
    return _four(
        lanes.load(whole, at), lanes.load(first, at), lanes.load(second, at), lanes.load(both, at)
    )


@inlined_kernel
def _widen(extremes: Any, pairs: Any, alone: Any) -> Any:
    """Track a second test's sum on the left of each first test, and minus its sum on the right."""
    (high, low, other_high, other_low), other = extremes, pairs - alone
    high, low = lanes.larger(high, pairs), lanes.smaller(low, pairs)
    return high, low, lanes.larger(other_high, other), lanes.smaller(other_low, other)


@inlined_kernel
def _with_extremes(best: Any, extremes: Any, own: Any, total: Any, zero: Any) -> Any:
    other = own - total
    left = signed_split_gain(extremes[0], extremes[1], own)
    right = signed_split_gain(extremes[2], extremes[3], other)
    return _with_sides(
        best, lanes.larger(own, zero - own), lanes.larger(other, zero - other), left, right
    )


@inlined_kernel
def _with_sides(best: Any, left_leaf: Any, right_leaf: Any, left: Any, right: Any) -> Any:
    three = lanes.larger(best[1], lanes.larger(left + right_leaf, left_leaf + right))
    return lanes.larger(best[0], left_leaf + right_leaf), three, lanes.larger(best[2], left + right)


@inlined_kernel
def _gains(one: float, best: Any) -> Gains:
    two, three, four = lanes.largest(best[0]), lanes.largest(best[1]), lanes.largest(best[2])
    return one, float(two), float(three), float(four)
