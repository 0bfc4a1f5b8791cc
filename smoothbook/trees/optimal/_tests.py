"""Every test that the user's columns allow, in the form that is quicker to search."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from smoothbook._support import kernel_input
from smoothbook.tables import Columns
from smoothbook.trees.optimal._arrangement import Sorted
from smoothbook.trees.optimal._counting import MOST_TABLE_BYTES, Counting, table_bytes
from smoothbook.trees.optimal._divisions import MOST_LEVELS_DIVIDED
from smoothbook.trees.optimal._goal import Goal
from smoothbook.trees.optimal._sweeping import Sweeping
from smoothbook.trees.top_down import MISSING_RANK, RANK_SHIFT, ROW_MASK, Presorted

# Counting takes time with the square of the tests, and sweeping with the tests times the columns.
_ALWAYS_COUNTED, _TESTS_PER_COLUMN = 128, 12


class _Ranked(NamedTuple):
    """A column's rows in order, and their ranks from 0. `n_levels` is 0 if it is ordered."""

    column: int
    order: np.ndarray
    ranks: np.ndarray
    n_levels: int = 0

    @property
    def n_tests(self) -> float:
        return 2.0 ** min(self.n_levels - 1, 64) - 1 if self.n_levels else float(self.ranks[-1])

    def answers(self) -> np.ndarray:
        codes = np.empty_like(self.ranks)
        codes[self.order] = self.ranks
        rules = np.arange(int(self.n_tests), dtype=codes.dtype)[:, None]
        holds = (rules + 1) >> codes & 1 if self.n_levels else codes <= rules
        return holds.astype(bool).T


class Tests:
    """The `solver` for a table, the number of its tests, and its columns with too many to try."""

    def __init__(
        self, X: np.ndarray, columns: Columns, table: Presorted, goal: Goal, min_rows: int
    ) -> None:
        bits, ranked = np.flatnonzero(table.is_bit), list(_rank(table))
        self.crowded = [one.column for one in ranked if one.n_levels > MOST_LEVELS_DIVIDED]
        self.pays = columns.has_many_levels
        # A division of crowded levels pays for itself, so such a column counts as one test.
        self.count = len(bits) + int(
            sum(1 if one.column in self.crowded else one.n_tests for one in ranked)
        )
        self.solver: Counting | Sweeping | None = None
        if not self.count:
            return
        if (
            not any(self.pays[one.column] or one.column in self.crowded for one in ranked)
            and self.count <= max(_ALWAYS_COUNTED, _TESTS_PER_COLUMN * (len(bits) + len(ranked)))
            and table_bytes(goal, self.count, min_rows) <= MOST_TABLE_BYTES / 4
        ):
            self.solver = Counting(goal, *_answers(table, ranked), min_rows)
            return
        for column in bits.tolist():
            is_high = X[:, column] == table.high[column]
            order = np.argsort(is_high, kind="stable").astype(np.int32)
            ranked.append(_Ranked(column, order, is_high[order].astype(np.int32)))
        owners, orders, ranks, n_levels = zip(
            *sorted(ranked, key=lambda one: one.column), strict=True
        )
        parts = orders, ranks, n_levels, self.pays[list(owners)]
        self.solver = Sweeping(Sorted(*map(kernel_input, parts)), np.array(owners))


def _answers(table: Presorted, ranked: list[_Ranked]) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's answers to all the tests, 64 to a word, and the column of each test."""
    n_columns = len(table.is_bit)
    if not ranked and 2 * table.is_bit.sum() > n_columns:  # Packing will drop the constant ones.
        return table.words, np.arange(n_columns)
    parts = [(one.column, one.answers()) for one in ranked]
    for column in np.flatnonzero(table.is_bit).tolist():
        parts.append((column, table.words[:, [column // 64]] >> np.uint64(column % 64) & 1 == 1))
    parts.sort(key=lambda part: part[0])
    owners = np.repeat([column for column, _ in parts], [part.shape[1] for _, part in parts])
    padding = np.zeros((len(parts[0][1]), -len(owners) % 64), bool)
    cells = np.ascontiguousarray(np.hstack([*(part for _, part in parts), padding]))
    return np.packbits(cells, axis=1, bitorder="little").view("<u8"), owners


def _rank(table: Presorted) -> Iterator[_Ranked]:
    """Make a missing value one more level or, in two versions of a column, each extreme."""
    for column, entries in zip(table.sorted_columns.tolist(), table.entries, strict=True):
        order = (entries & ROW_MASK).astype(np.int32)
        ranks = (entries >> RANK_SHIFT).astype(np.int32)
        n_known = int(np.searchsorted(ranks, MISSING_RANK))
        ranks[n_known:] = ranks[n_known - 1] + 1
        yield _Ranked(column, order, ranks, int(ranks[-1] + 1) * bool(table.is_categorical[column]))
        if n_known < len(order) and ranks[-1] > 1 and not table.is_categorical[column]:
            yield _Ranked(
                column, np.roll(order, -n_known), np.roll((ranks + 1) % (ranks[-1] + 1), -n_known)
            )
