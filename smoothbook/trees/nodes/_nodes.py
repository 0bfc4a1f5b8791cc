"""The flat node structure that every tree and decision graph shares, and routing through it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from smoothbook._support import kernel, kernel_input, spans

LEAF = -1
_STEPS_PER_CALL = 2**24
_ROWS_IN_STEP = 256


@dataclass(frozen=True, eq=False)
class Nodes:
    """Parallel arrays with one entry per node.

    Node 0 is the root, and children come after their parents. In a graph, nodes share children.
    A leaf has `feature == LEAF`. Any other node sends a row left when

    - the row's value is NaN, and `missing_left` is set; or
    - the node lists levels, `levels[level_start[node] : level_start[node + 1]]` in increasing
      order, and the value is one of them; or
    - it lists none, and the value is at most `threshold`.

    `value` has a row per node: one number, or one probability per class.
    """

    feature: np.ndarray
    threshold: np.ndarray
    left: np.ndarray
    right: np.ndarray
    value: np.ndarray
    missing_left: np.ndarray
    level_start: np.ndarray
    levels: np.ndarray = field(repr=False)

    @classmethod
    def build(
        cls,
        feature: Any,
        threshold: Any,
        left: Any,
        right: Any,
        value: Any,
        missing_left: Any = None,
        level_start: Any = None,
        levels: Any = (),
    ) -> "Nodes":
        """Make nodes from sequences; by default no node lists levels, and NaN goes right."""
        n_nodes = len(feature)
        return cls(
            kernel_input(feature, np.int32),
            kernel_input(threshold, np.float64),
            kernel_input(left, np.int32),
            kernel_input(right, np.int32),
            kernel_input(value, np.float64).reshape(n_nodes, -1),
            kernel_input(np.zeros(n_nodes) if missing_left is None else missing_left, bool),
            kernel_input(np.zeros(n_nodes + 1) if level_start is None else level_start, np.int64),
            kernel_input(levels, np.int32),
        )

    def __reduce__(self) -> tuple[Any, ...]:
        # Going through build keeps unpickled arrays read-only, as the kernels were compiled for.
        return Nodes.build, tuple(getattr(self, name) for name in self.__dataclass_fields__)

    def __len__(self) -> int:
        return len(self.feature)

    @property
    def is_leaf(self) -> np.ndarray:
        """Whether each node is a leaf."""
        return self.feature == LEAF

    def levels_of(self, node: int) -> np.ndarray:
        """Return the levels that `node` sends left; none, if it compares with a threshold."""
        return self.levels[self.level_start[node] : self.level_start[node + 1]]

    def parent_counts(self) -> np.ndarray:
        """Return the number of edges into each node."""
        is_test = ~self.is_leaf
        children = np.concatenate([self.left[is_test], self.right[is_test]])
        return np.bincount(children, minlength=len(self))

    def depths(self) -> np.ndarray:
        """Return the length of the longest path from the root to each node."""
        depths = np.zeros(len(self), np.int64)
        _fill_depths(self.feature, self.left, self.right, depths)
        return depths

    def route(self, X: np.ndarray) -> np.ndarray:
        """Return the leaf that each row of an int8, float32 or float64 matrix reaches."""
        # A DataFrame's matrix is stored by column, and is read where it lies.
        by_column = X.flags.f_contiguous
        cells = kernel_input(X.T if by_column else X).reshape(-1)
        row_step, column_step = (1, len(X)) if by_column else (X.shape[1], 1)
        leaves = np.empty(len(X), np.int32)
        for rows in spans(len(X), _STEPS_PER_CALL // (self._depth + 1)):
            _route(
                cells[rows.start * row_step :],
                row_step,
                column_step,
                self.feature,
                self.threshold,
                self.left,
                self.right,
                self.missing_left,
                self.level_start,
                self.levels,
                leaves[rows],
            )
        return leaves

    @cached_property
    def _depth(self) -> int:
        return int(self.depths().max())

    def collapse(self, to_leaf: np.ndarray) -> tuple["Nodes", np.ndarray]:
        """Turn the marked nodes into leaves; return the result, and its nodes' old indices."""
        feature = kernel_input(np.where(to_leaf, LEAF, self.feature), np.int32)
        depths = np.zeros(len(self), np.int64)
        _fill_depths(feature, self.left, self.right, depths)
        reachable = depths > 0
        reachable[0] = True
        kept = np.flatnonzero(reachable)
        new_index = np.cumsum(reachable) - 1
        is_test = reachable & (feature != LEAF)
        n_levels = np.diff(self.level_start)
        nodes = Nodes.build(
            feature[kept],
            self.threshold[kept],
            np.where(is_test, new_index[self.left], LEAF)[kept],
            np.where(is_test, new_index[self.right], LEAF)[kept],
            self.value[kept],
            self.missing_left[kept],
            np.concatenate([[0], np.cumsum((n_levels * is_test)[kept])]),
            self.levels[np.repeat(is_test, n_levels)],
        )
        return nodes, kept


@kernel
def _fill_depths(
    feature: np.ndarray, left: np.ndarray, right: np.ndarray, depths: np.ndarray
) -> None:
    """Fill in depths, leaving 0 at the nodes that the root cannot reach."""
    for node in range(len(feature)):
        if feature[node] != LEAF and (node == 0 or depths[node] > 0):
            depths[left[node]] = max(depths[left[node]], depths[node] + 1)
            depths[right[node]] = max(depths[right[node]], depths[node] + 1)


@kernel
def _route(
    cells: np.ndarray,
    row_step: int,
    column_step: int,
    feature: np.ndarray,
    threshold: np.ndarray,
    left: np.ndarray,
    right: np.ndarray,
    missing_left: np.ndarray,
    level_start: np.ndarray,
    levels: np.ndarray,
    leaves: np.ndarray,
) -> None:
    """Move a block of rows down together, a step each, so that their memory reads overlap.

    A step is several short loops, which the processor pipelines better than one long one.
    """
    moving, at = np.empty(_ROWS_IN_STEP, np.uint64), np.empty(_ROWS_IN_STEP, np.uint32)
    values, goes_left = np.empty(_ROWS_IN_STEP), np.empty(_ROWS_IN_STEP, np.bool_)
    for start in range(0, len(leaves), _ROWS_IN_STEP):
        n_moving = np.uint64(min(_ROWS_IN_STEP, len(leaves) - start))
        for index in range(np.int64(n_moving)):
            moving[index], at[index], leaves[start + index] = start + index, 0, 0
        while n_moving > 0 and feature[0] != LEAF:
            for step in range(n_moving):
                cell = np.int64(moving[step]) * row_step + feature[at[step]] * column_step
                values[step] = cells[np.uint64(cell)]
            for step in range(n_moving):
                node, value = at[step], values[step]
                goes_left[step] = value <= threshold[node] if value == value else missing_left[node]
            for step in range(n_moving if len(levels) else np.uint64(0)):
                low, high = level_start[at[step]], level_start[at[step] + 1] - 1
                if low <= high and values[step] == values[step]:
                    while low < high:
                        middle = (low + high) // 2
                        if levels[middle] < values[step]:
                            low = middle + 1
                        else:
                            high = middle
                    goes_left[step] = levels[low] == values[step]
            for step in range(n_moving):
                # Arithmetic in place of branches, which the processor could not predict.
                node = at[step]
                at[step] = right[node] + goes_left[step] * (left[node] - right[node])
            n_stepping, n_moving = n_moving, np.uint64(0)
            for step in range(n_stepping):
                row, node = moving[step], at[step]
                leaves[row], moving[n_moving], at[n_moving] = node, row, node
                n_moving += np.uint64(feature[node] != LEAF)
