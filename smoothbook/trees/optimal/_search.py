"""Branch and bound over the tests at the top of a tree, down to the depth that a solver reaches.

The best tree with a given first test has the best tree on each side of it. A child is searched only
for trees below a cap, so its result is either exact or a lower bound, and both are remembered.
"""

import hashlib
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np

from smoothbook.trees.optimal._branches import Branch
from smoothbook.trees.optimal._counting import Counting
from smoothbook.trees.optimal._effort import Effort
from smoothbook.trees.optimal._goal import Goal
from smoothbook.trees.optimal._intervals import (
    COLUMN,
    divide,
    least_margin,
    open_intervals,
    pick,
    prospects,
)
from smoothbook.trees.optimal._problem import Problem, Solution, Subproblem
from smoothbook.trees.optimal._profiles import (
    NO_TEST,
    Best,
    cap_beside,
    child_length,
    offer,
    start_from_leaf,
)
from smoothbook.trees.optimal._sweeping import Sweeping

# For a hash of some rows and the limits on their tree: a profile, and the cap it was found under.
Known: TypeAlias = dict[tuple[bytes, int, int, int], tuple[np.ndarray, np.ndarray]]

# Long rounds suit threads. Short ones let each threshold rule out its neighbours sooner.
_MOST_PICKS, _MOST_THRESHOLDS = 128, 32
_MOST_KNOWN = 2**17
_PICK_WORK = 3e4


class _Trial(NamedTuple):
    """A first test's two children, the bounds for its neighbours, and what was solved."""

    children: np.ndarray
    bounds: np.ndarray
    extra: float
    learned: Known


class Search:
    """Finds best trees for one goal, on any rows of one table."""

    def __init__(self, solver: Counting | Sweeping, goal: Goal, effort: Effort) -> None:
        self.solver, self.goal, self.effort = solver, goal, effort
        self._known: Known = {}

    def best_tree(self, problem: Problem, cap: float = np.inf) -> tuple[Branch | None, float]:
        """Return the best tree found below `cap`, if any, and a bound on the cost of every tree."""
        leaf, goal = Branch.leaf(self.goal, problem.rows), self.goal
        as_leaf = leaf if leaf.cost(goal) < cap else None
        if problem.depth == 0 or problem.leaves == 1 or leaf.loss <= goal.leaf_cost:
            return as_leaf, leaf.cost(goal)
        if problem.leaves >= 2**problem.depth:
            problem = problem._replace(leaves=0)
        found = self._solve(problem, np.array([cap] * max(problem.leaves, 1)), self.effort)
        cost = float(found.best.costs[-1])
        if found.column == NO_TEST:
            return as_leaf, cost - found.gap
        children, entries = [], found.best.choices[-1, 2:].tolist()
        # Only the first test was kept. Finding the rest again is a small part of what it took.
        with self.effort.limited_to(np.inf):
            for side, entry in zip((found.goes_left, ~found.goes_left), entries, strict=True):
                rows, leaves = problem.rows.compress(side), entry + 1 if problem.leaves else 0
                below = Problem(rows, problem.depth - 1, leaves, problem.min_rows)
                child, _ = self.best_tree(below, cost + 4 * leaf.slack(goal))
                children.append(child or Branch.leaf(goal, rows))
        nats = found.extra / goal.level_cost if found.extra else 0.0
        return leaf.divided(found.column, nats, tuple(children)), cost - found.gap

    def _solve(self, problem: Problem, cap: np.ndarray, effort: Effort) -> Solution:
        best = Best.below(cap)
        if problem.depth <= self.solver.reach:
            return self.solver.solve(self.goal, problem, best, effort)
        subproblem = self.solver.subproblem(self.goal, problem)
        depth = start_from_leaf(best, subproblem.summands, self.goal.leaf_cost, problem.depth)
        problem, is_affordable = problem._replace(depth=depth), effort.charge(subproblem.work)
        if depth <= self.solver.reach:
            return self.solver.solve(self.goal, problem, best, effort)
        gap = self._branch(subproblem, problem, best, effort) if is_affordable else np.inf
        return Solution.of(subproblem, best, gap)

    def _branch(
        self, subproblem: Subproblem, problem: Problem, best: Best, effort: Effort
    ) -> float:
        """Try first tests in rounds. Return how much better than `best` those left could be."""
        own, stakes = subproblem.summands, subproblem.stakes
        length = child_length(len(best.costs), problem.depth - 1)
        intervals = open_intervals(subproblem.runs, own.stake.sum(), length, self.goal.leaf_cost)
        # Only the last level has threads, and what they learn is shared when their round is over.
        is_last = problem.depth - 1 <= self.solver.reach
        n_picks = 2
        while True:
            intervals, picks = pick(intervals, stakes, best.costs, own.slack, n_picks)
            if len(picks) == 0:
                return 0.0
            columns = intervals[picks[:, 0], COLUMN].astype(int).tolist()
            tests = list(zip(columns, picks[:, 1].tolist(), strict=True))
            bounds, reaches = prospects(intervals, stakes, picks)
            attempt = partial(self._try, subproblem, problem, best.costs.copy())
            trials = effort.each(attempt, zip(tests, bounds, reaches, strict=True), is_last)
            for test, trial in zip(tests, trials, strict=False):
                offer(best, trial.children[0], trial.children[1], trial.extra, own.slack, test)
                self._remember(trial.learned)
            if len(trials) < len(picks):
                return max(-least_margin(intervals, best.costs), own.slack)
            intervals = divide(intervals, stakes, picks, np.array([one.bounds for one in trials]))
            n_picks = min(
                4 * n_picks, _MOST_THRESHOLDS if self.solver.has_thresholds else _MOST_PICKS
            )

    def _try(
        self,
        subproblem: Subproblem,
        problem: Problem,
        costs: np.ndarray,
        job: tuple[tuple[int, int], np.ndarray, float],
        effort: Effort,
    ) -> _Trial | None:
        """Solve a test's children, or show that it loses. None says that the effort ran out."""
        (test, bounds, reach), learned = job, Known()
        _, goes_left, extra = subproblem.split(*test)
        sides = problem.rows.compress(goes_left), problem.rows.compress(~goes_left)
        larger, leaves = int(len(sides[0]) < len(sides[1])), problem.leaves and bounds.shape[1]
        passes = [(problem.min_rows, reach)]
        if self.solver.has_thresholds and problem.min_rows > 1:
            passes = [(1, reach), (problem.min_rows, 0.0)]
        results = []
        for min_rows, reach in passes:
            bounds = bounds.copy()
            for side in (larger, 1 - larger):  # The larger is the likelier to settle the matter.
                cap = cap_beside(bounds, side, costs, reach)
                if len(cap):
                    child = Problem(sides[side], problem.depth - 1, leaves, min_rows)
                    profile = self._profile(child, cap, effort, learned)
                    if profile is None:
                        return None
                    np.maximum(bounds[side], profile, out=bounds[side])
            results.append(bounds)
        if not effort.charge(_PICK_WORK):
            return None
        return _Trial(results[-1], results[0], extra, learned)

    def _profile(
        self, problem: Problem, cap: np.ndarray, effort: Effort, learned: Known
    ) -> np.ndarray | None:
        rows, depth, leaves, min_rows = problem
        key = hashlib.sha256(rows.data).digest(), depth, leaves, min_rows
        if key in self._known:
            profile, old_cap = self._known[key]
            if ((profile < old_cap) | (cap <= old_cap)).all():
                return profile
        found = self._solve(problem, cap, effort)
        if found.gap:
            return None
        learned[key] = found.best.costs, cap
        return found.best.costs

    def _remember(self, learned: Known) -> None:
        self._known.update(learned)
        if len(self._known) > _MOST_KNOWN:  # Keep the newer half.
            self._known = dict(list(self._known.items())[_MOST_KNOWN // 2 :])
