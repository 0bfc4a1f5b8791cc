"""Send a missing value the way that most rows went, at tests that met none in training."""

from dataclasses import replace

import numpy as np

from smoothbook._support import kernel_input
from smoothbook.trees._column_test import ColumnTest, walk_rows
from smoothbook.trees._criteria import TIE
from smoothbook.trees._nodes import Nodes


def follow_the_majority(nodes: Nodes, X: np.ndarray, weights: np.ndarray) -> Nodes:
    """Redirect missing values by these weights, for tests that were chosen under others.

    A booster's weights favour the hard rows, and a graph's test may come from another node.
    """
    missing_left = nodes.missing_left.copy()

    def decide(node: int, rows: np.ndarray) -> np.ndarray:
        test = ColumnTest.at(nodes, node)
        values, here = X[:, test.column], weights
        if len(rows) < len(X):
            values, here = values[rows], weights[rows]
        left = test.goes_left(values)
        if values.dtype.kind != "f" or not np.isnan(values).any():
            missing_left[node] = 2 * (here * left).sum() > here.sum() * (1 + TIE)
        return left

    if len(nodes) == 3:  # A stump, once a round: there is nothing below it to walk.
        decide(0, np.arange(len(X)))
    else:
        walk_rows(nodes, len(X), decide)
    return replace(nodes, missing_left=kernel_input(missing_left))
