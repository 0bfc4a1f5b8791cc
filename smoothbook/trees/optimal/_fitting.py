"""From a training set to the best tree that the effort allows, and a bound on every other."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from smoothbook.tables import TrainingSet, group_equal_rows
from smoothbook.trees.optimal._branches import Branch, from_nodes, to_grown
from smoothbook.trees.optimal._divisions import MOST_CLASSES_PAIRED
from smoothbook.trees.optimal._effort import Effort
from smoothbook.trees.optimal._goal import Goal
from smoothbook.trees.optimal._leaf_cost import Description
from smoothbook.trees.optimal._problem import Problem
from smoothbook.trees.optimal._search import Search
from smoothbook.trees.optimal._stages import improve
from smoothbook.trees.optimal._tests import Tests
from smoothbook.trees.top_down import GINI, Grown, Labels, grow, presort

_MOST_SHALLOW = 3
_ROUNDING = 1e-9
_LEAST_RESOLUTION = 1e-3  # A proof must tell apart costs that differ by this share.


@dataclass(frozen=True)
class Result:
    """A tree and its standing. Costs are per unit of weight, in the user's units.

    `crowded` lists the columns that had too many levels to divide in every way, if that mattered.
    `ran_out` says that the effort ended a search, which may be the one that chose `leaf_cost`.
    """

    grown: Grown
    leaf_cost: float
    cost: float
    lower_bound: float
    is_optimal: bool
    crowded: list[int]
    ran_out: bool


class Fitting:
    """The search for one training set."""

    def __init__(
        self, data: TrainingSet, depth: int, leaves: int, min_rows: int, leaf_cost: float | None
    ) -> None:
        X, columns, n_classes = data.rows.matrix, data.rows.columns, len(data.classes)
        counts = None if leaf_cost == 0 else data.level_counts
        if n_classes:
            labels = Labels.of_classes(data.labels, n_classes, data.weights, GINI, counts)
        else:
            labels = Labels.of_reals(data.labels, data.weights, counts)
        table, goal = presort(X, columns), Goal.of(labels.y, data.weights, n_classes)
        self._data, self._y_unit, self._weight = data, labels.y_unit, float(goal.weight.sum())
        self._tests = Tests(X, columns, table, goal, min_rows)
        self._root = Branch.leaf(goal, np.arange(len(X), dtype=np.int32))
        depth = min(depth, leaves - 1) if leaves else depth
        self._problem = Problem(self._root.rows, depth, leaves, min_rows)
        self._table, self._labels = table, labels
        size = len(X) if leaf_cost is not None else data.without_copies().effective_weights().sum()
        self._description = Description(goal, max(float(size), 1.0), self._tests.count, depth)
        self._leaf_cost = leaf_cost

    def run(self, effort: Effort) -> Result:
        """Search, at the given cost of a leaf or at one that a first search chooses."""
        if self._leaf_cost is None:
            goal, tree, ran_out = self._choose_goal(effort)
        else:  # Above the loss of the root, a higher cost changes nothing, but could overflow.
            tree, ran_out = self._root, False
            leaf_cost = self._leaf_cost / self._y_unit / self._y_unit * self._weight
            goal = self._description.goal_at(min(leaf_cost, tree.loss))
        return self._certify(goal, *self._search(goal, tree, effort), ran_out)

    def _choose_goal(self, effort: Effort) -> tuple[Goal, Branch, bool]:
        """Return the goal that suits the noise, a good tree for it, and whether effort ran out."""
        with effort.limited_to(effort.left / 2):
            goal = self._description.first_guess(self._root)
            # A deep tree that fits noise may have no good pruning, so shallow ones compete.
            shallow = self._shallow_trees(goal, effort)
            tree, lower_bound = self._search(goal, self._root, effort)
        ran_out = lower_bound < tree.cost(goal) - self._tolerance(goal)
        return *self._description.shortest([*shallow, tree]), ran_out

    def _certify(self, goal: Goal, tree: Branch, lower_bound: float, ran_out: bool) -> Result:
        """Turn the search's bound into one that holds over all tests and despite rounding."""
        unit = self._y_unit
        cost, crowded, tolerance = tree.cost(goal), self._crowded(goal), self._tolerance(goal)
        is_finished = lower_bound >= cost - tolerance
        # Beside one huge label, rounding can hide all that is at stake among the other rows.
        is_resolved = tolerance <= _LEAST_RESOLUTION * cost or tree.totals[0] <= self._dust
        is_optimal = is_finished and is_resolved and not crowded
        if not is_optimal:
            lower_bound = max(0.0 if crowded else lower_bound - tolerance, self._floor(goal))
            is_optimal = lower_bound >= cost * (1 - _ROUNDING) - self._dust
        ran_out |= not is_finished and not is_optimal

        def in_users_units(amount: float) -> float:
            return amount / self._weight * unit * unit

        leaf_cost = in_users_units(goal.leaf_cost) if self._leaf_cost is None else self._leaf_cost
        own = in_users_units(cost - goal.leaf_cost * tree.n_leaves) + leaf_cost * tree.n_leaves
        columns = self._data.rows.columns
        grown = to_grown(tree, self._data.rows.matrix, columns, goal, unit)
        lowest = own if is_optimal else in_users_units(lower_bound)
        return Result(grown, leaf_cost, own, lowest, is_optimal, crowded, ran_out)

    def _search(self, goal: Goal, tree: Branch, effort: Effort) -> tuple[Branch, float]:
        tree, solver = tree.pruned(goal), self._tests.solver
        if solver is None:
            return tree, tree.cost(goal)
        search = Search(solver, goal, effort)
        return improve(search, tree, lambda: self._greedy.pruned(goal), self._problem)

    def _shallow_trees(self, goal: Goal, effort: Effort) -> list[Branch]:
        """Return the best tree of each lesser depth that takes little of the effort."""
        solver, problem = self._tests.solver, self._problem
        if solver is None:
            return []
        search = Search(solver, goal, effort)
        last = solver.first_stage(len(problem.rows), effort.left)
        depths = range(1, min(last, problem.depth - 1, _MOST_SHALLOW) + 1)
        with effort.limited_to(effort.left / 4):
            trees = [search.best_tree(problem._replace(depth=depth))[0] for depth in depths]
        return [tree for tree in trees if tree]

    def _tolerance(self, goal: Goal) -> float:
        """Return how far a finished search can be from the optimum, by calling near ties equal."""
        return 8 * (self._problem.depth + 1) * self._root.slack(goal)

    @property
    def _dust(self) -> float:
        """A loss that is no more than the rounding of the labels themselves."""
        return 1e-28 * self._root.loss

    def _crowded(self, goal: Goal) -> list[int]:
        paying = np.flatnonzero(self._tests.pays).tolist() if goal.level_cost else []
        _, depth, _, min_rows = self._problem
        if depth == 1 and min_rows == 1 and goal.n_classes <= MOST_CLASSES_PAIRED:
            return [] if goal.n_classes else paying
        return sorted({*self._tests.crowded, *paying}) if depth else []

    @cached_property
    def _greedy(self) -> Branch:
        X, (_, depth, leaves, min_rows) = self._data.rows.matrix, self._problem
        grown = grow(
            X, self._table, self._labels, leaves or None, max_depth=depth, min_samples_leaf=min_rows
        )
        return from_nodes(grown.nodes, X, self._description.goal, self._tests.pays)

    def _floor(self, goal: Goal) -> float:
        """Bound a tree's cost by the loss among equal rows, and of classes that get no leaf."""
        point, weight, root = group_equal_rows(self._data.rows.matrix), goal.weight, self._root
        totals = np.bincount(point, weight)
        if goal.n_classes:
            pairs, pair = np.unique(point * goal.n_classes + goal.y, return_inverse=True)
            most = np.zeros(len(totals))
            np.maximum.at(
                most, (pairs // goal.n_classes).astype(np.intp), np.bincount(pair, weight)
            )
            n_named = min(self._problem.leaves or goal.n_classes, 2**self._problem.depth)
            loss = max((totals - most).sum(), np.sort(root.sums)[::-1][n_named:].sum())
        else:
            y = goal.y - root.sums[1]
            loss = weight @ (y - (np.bincount(point, weight * y) / totals)[point]) ** 2
        return min(root.loss + goal.leaf_cost, float(loss) + 2 * goal.leaf_cost)
