"""A tree as the search holds it: nested sets of training rows, each divided by some column."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from smoothbook.tables import Columns
from smoothbook.trees.nodes import LEAF, ColumnTest, Nodes, assemble, threshold_between
from smoothbook.trees.optimal._divisions import division_nats
from smoothbook.trees.optimal._goal import Goal, leaf_loss
from smoothbook.trees.top_down import TIE, Grown


class Branch(NamedTuple):
    """A node and all below it.

    `loss` and `sums` are those of its rows as a leaf, and `nats` name its test's levels, if they
    pay. `totals` are the loss of the leaves below, their number, and the nats of all the tests.
    """

    rows: np.ndarray
    loss: float
    sums: np.ndarray
    totals: tuple[float, int, float]
    column: int = LEAF
    nats: float = 0.0
    children: tuple["Branch", ...] = ()

    @classmethod
    def leaf(cls, goal: Goal, rows: np.ndarray) -> "Branch":
        """Make a leaf of some rows."""
        sums = np.empty(max(goal.n_classes, 2))
        loss = leaf_loss(goal.y, goal.weight, goal.n_classes, rows, sums)
        return cls(rows, loss, sums, (loss, 1, 0.0))

    def divided(self, column: int, nats: float, children: tuple["Branch", ...]) -> "Branch":
        """Return this node with a test."""
        left, right = children[0].totals, children[1].totals
        totals = left[0] + right[0], left[1] + right[1], left[2] + right[2] + nats
        return Branch(self.rows, self.loss, self.sums, totals, column, nats, children)

    @property
    def n_leaves(self) -> int:
        """The number of leaves."""
        return self.totals[1]

    def weight(self, goal: Goal) -> float:
        """Return the weight of the rows."""
        return float(sum(self.sums.tolist()) if goal.n_classes else self.sums[0])

    def cost(self, goal: Goal) -> float:
        """Return what the search minimises."""
        loss, n_leaves, nats = self.totals
        return loss + goal.leaf_cost * n_leaves + goal.level_cost * nats

    def slack(self, goal: Goal) -> float:
        """Return the difference within which the costs of trees on these rows are tied."""
        return TIE * (self.loss + goal.leaf_cost)

    def pruned(self, goal: Goal) -> "Branch":
        """Return the smallest of the cheapest trees that cutting this one back can give."""
        if not self.children:
            return self
        kept = self.divided(
            self.column, self.nats, tuple(one.pruned(goal) for one in self.children)
        )
        pays = kept.cost(goal) < self.loss + goal.leaf_cost - self.slack(goal)
        return kept if pays else Branch(self.rows, self.loss, self.sums, (self.loss, 1, 0.0))

    def nodes(self) -> Iterator["Branch"]:
        """Yield the nodes level by level."""
        queue = [self]
        for node in queue:
            yield node
            queue += node.children


def from_nodes(nodes: Nodes, X: np.ndarray, goal: Goal, pays: np.ndarray) -> Branch:
    """Divide the training rows as a tree does. `pays` marks the columns whose levels pay."""

    def follow(node: int, rows: np.ndarray) -> Branch:
        leaf = Branch.leaf(goal, rows)
        if nodes.feature[node] == LEAF:
            return leaf
        test = ColumnTest.at(nodes, node)
        values = X[rows, test.column]
        goes_left, nats = test.goes_left(values), 0.0
        if pays[test.column]:
            nats = division_nats(len(np.unique(values)), len(np.unique(values[goes_left])))
        left, right = rows.compress(goes_left), rows.compress(~goes_left)
        children = follow(nodes.left[node], left), follow(nodes.right[node], right)
        return leaf.divided(test.column, nats, children)

    return follow(0, np.arange(len(X), dtype=np.int32))


def to_grown(root: Branch, X: np.ndarray, columns: Columns, goal: Goal, y_unit: float) -> Grown:
    """Find the threshold or the levels of each test, by the conventions of top-down growth."""
    queue, is_bit = [root], columns.is_bit
    tests: list[ColumnTest | None] = []
    links = []

    for node in queue:
        if not node.children:
            tests.append(None)
            links.append((LEAF, LEAF))
            continue
        sides = sorted(node.children, key=lambda side: side.weight(goal))
        enough = slice(1 if is_bit[node.column] else None)
        values = [X[side.rows[enough], node.column] for side in sides]
        is_tied = sides[1].weight(goal) <= sides[0].weight(goal) * (1 + TIE)
        test, left = _test_between(node.column, values, columns.n_levels[node.column] > 0, is_tied)
        tests.append(test)
        links.append((len(queue), len(queue) + 1))
        queue += [sides[left], sides[1 - left]]
    sums = np.array([node.sums for node in queue])
    weights = sums.sum(axis=1) if goal.n_classes else sums[:, 0]
    nodes = assemble(
        tests, links, sums / weights[:, None] if goal.n_classes else sums[:, 1] * y_unit
    )
    losses = np.array([node.loss for node in queue]) / (root.loss or 1.0)
    saved = np.where(
        nodes.is_leaf, 0.0, np.maximum(losses - losses[nodes.left] - losses[nodes.right], 0)
    )
    impurity = root.loss / float(weights[0]) * y_unit * y_unit
    return Grown(nodes, weights / weights[0], losses, saved, impurity)


def _test_between(
    column: int, values: list[np.ndarray], is_unordered: bool, is_tied: bool
) -> tuple[ColumnTest, int]:
    """Return a test that parts the lighter side's values from the heavier's, and the left side."""
    known = [side[~np.isnan(side)] if side.dtype.kind == "f" else side for side in values]
    missing = [len(a) < len(b) for a, b in zip(known, values, strict=True)]
    if not len(known[0]) or not len(known[1]):
        return ColumnTest(column), int(len(known[1]) > 0)
    is_higher = known[0][0] > known[1][0]
    if is_unordered:  # The lighter side goes left, so that a new level joins the heavier.
        left = int(is_tied and known[0].min() > known[1].min())
        levels = tuple(np.unique(known[left]).astype(int).tolist())
        return ColumnTest(column, np.inf, missing[left], levels), left
    left = int(is_higher)
    threshold = threshold_between(float(known[left].max()), float(known[1 - left].min()))
    missing_left = missing[left] if any(missing) else left == 1 and not is_tied
    return ColumnTest(column, threshold, missing_left), left
