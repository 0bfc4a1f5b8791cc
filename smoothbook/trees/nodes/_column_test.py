"""One node's test as a value of its own, to be compared, shared and assembled into nodes."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from smoothbook.trees.nodes._nodes import LEAF, Nodes


class ColumnTest(NamedTuple):
    """A test on one column, with the meaning that `Nodes` gives these fields."""

    column: int
    threshold: float = np.inf
    missing_left: bool = False
    levels: tuple[int, ...] = ()

    @classmethod
    def at(cls, nodes: Nodes, node: int) -> "ColumnTest":
        """Read the test of a node that is not a leaf."""
        return cls(
            int(nodes.feature[node]),
            float(nodes.threshold[node]),
            bool(nodes.missing_left[node]),
            tuple(nodes.levels_of(node).tolist()),
        )

    def goes_left(self, values: np.ndarray) -> np.ndarray:
        """Apply the test to values of its column."""
        values = np.ascontiguousarray(values)
        threshold = np.float64(self.threshold)  # A Python float would be rounded to a float32.
        left = np.isin(values, self.levels) if self.levels else values <= threshold
        return left | np.isnan(values) if self.missing_left and values.dtype.kind == "f" else left


def assemble(
    tests: Sequence[ColumnTest | None], children: Sequence[tuple[int, int]], values: Any
) -> Nodes:
    """Make nodes from a test, a pair of children and a value each. A leaf's test is None."""
    column, threshold, missing_left, levels = zip(
        *(test or ColumnTest(LEAF) for test in tests), strict=True
    )
    left, right = zip(*children, strict=True)
    level_start = np.cumsum([0, *map(len, levels)])
    listed = [level for chosen in levels for level in chosen]
    return Nodes.build(column, threshold, left, right, values, missing_left, level_start, listed)


def walk_rows(
    nodes: Nodes, n_rows: int, goes_left: Callable[[int, np.ndarray], np.ndarray]
) -> np.ndarray:
    """Return each row's leaf. `goes_left` is given each test, and the rows that reach it."""
    leaves = np.empty(n_rows, np.intp)
    arrivals = defaultdict(list, {0: [np.arange(n_rows)]})
    for node in range(len(nodes)):
        if node not in arrivals:
            continue
        parts = arrivals.pop(node)
        here = parts[0] if len(parts) == 1 else np.sort(np.concatenate(parts), kind="stable")
        if nodes.feature[node] == LEAF:
            leaves[here] = node
        elif len(here):
            left = goes_left(node, here)
            arrivals[nodes.left[node]].append(here[left])
            arrivals[nodes.right[node]].append(here[~left])
    return leaves
