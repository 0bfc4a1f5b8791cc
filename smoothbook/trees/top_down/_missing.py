"""Send a missing value the way that most rows went, at tests that met none in training."""

from dataclasses import replace

import numpy as np

from smoothbook._support import kernel_input
from smoothbook.trees.nodes import ColumnTest, Nodes, walk_rows
from smoothbook.trees.top_down._criteria import TIE


def follow_the_majority(nodes: Nodes, X: np.ndarray, weights: np.ndarray) -> Nodes:
    """Redirect missing values by these weights, for tests that were chosen under others.

    A booster's weights favour the hard rows, and a graph's test may come from another node.
    """
    missing_left = nodes.missing_left.copy()

    def decide(node: int, rows: np.ndarray) -> np.ndarray:
        test = ColumnTest.at(nodes, node)
        values = X[rows, test.column]
        missing_left[node] = missing_goes_left(test, values, weights[rows])
        return test.goes_left(values)

    walk_rows(nodes, len(X), decide)
    return replace(nodes, missing_left=kernel_input(missing_left))


def missing_goes_left(test: ColumnTest, values: np.ndarray, weights: np.ndarray) -> bool:
    """Keep the test's own choice if `values` has a missing one; otherwise take the heavier side."""
    if values.dtype.kind == "f" and np.isnan(values).any():
        return test.missing_left
    return bool(2 * (weights @ test.goes_left(values)) > weights.sum() * (1 + TIE))
