"""Improve a tree by ever deeper exact searches, so that it is good whenever the effort ends."""

from collections.abc import Callable
from typing import TypeAlias

from smoothbook.trees.optimal._branches import Branch
from smoothbook.trees.optimal._problem import Problem
from smoothbook.trees.optimal._search import Search

Step: TypeAlias = Callable[[Search, Branch, Problem, int], Branch]


def improve(
    search: Search, tree: Branch, greedy: Callable[[], Branch], problem: Problem
) -> tuple[Branch, float]:
    """Return the best of two trees and all that the search finds, and a bound on any tree's cost.

    Stage k looks k tests ahead. The last stage looks all the way, and alone can give a bound.
    """
    goal, effort = search.goal, search.effort
    first_stage = min(search.solver.first_stage(len(tree.rows), effort.left), problem.depth)
    # The first stage needs no tree to beat, and may end the search before one could be grown.
    start, lower_bound = search.best_tree(problem._replace(depth=first_stage))
    tree = _cheaper(search, tree, start)
    if first_stage == problem.depth:
        return tree if effort.left >= 0 else _cheaper(search, tree, greedy()), lower_bound
    if _no_test_can_pay(search, tree):
        return tree, tree.cost(goal)
    tree = _cheaper(search, tree, greedy())
    for stage in range(first_stage, problem.depth):
        if goal.leaf_cost * (stage + 2) >= tree.cost(goal):  # No deeper tree could be as cheap.
            break
        tree = _polished(search, tree, problem, stage, start).pruned(goal)
        start = None
    if effort.left <= 0:
        return tree, 0.0
    better, lower_bound = search.best_tree(problem, tree.cost(goal))
    return _cheaper(search, tree, better), lower_bound


def _polished(
    search: Search, tree: Branch, problem: Problem, stage: int, start: Branch | None = None
) -> Branch:
    """Solve the lowest subtrees exactly. Higher up, also try growing each again by looking ahead.

    `start` is the best tree of depth `stage`, if that is known.
    """
    if search.effort.left <= 0 or _no_test_can_pay(search, tree):
        return tree
    if problem.depth <= stage:
        return _cheaper(search, tree, search.best_tree(problem, tree.cost(search.goal))[0])
    tree = _with_children(search, tree, problem, stage, _polished)
    if _no_test_can_pay(search, tree):
        return tree
    if start:
        return _cheaper(search, tree, _with_children(search, start, problem, stage, _looking_ahead))
    leaf = Branch.leaf(search.goal, tree.rows)
    return _cheaper(search, tree, _looking_ahead(search, leaf, problem, stage))


def _looking_ahead(search: Search, tree: Branch, problem: Problem, stage: int) -> Branch:
    """Take the first test of the best tree of depth `stage`, and do the same below it."""
    if search.effort.left <= 0:
        return tree
    shallow = problem._replace(depth=min(stage, problem.depth))
    tree = _cheaper(search, tree, search.best_tree(shallow, tree.cost(search.goal))[0])
    if problem.depth <= stage:
        return tree
    return _with_children(search, tree, problem, stage, _looking_ahead)


def _with_children(
    search: Search, tree: Branch, problem: Problem, stage: int, step: Step
) -> Branch:
    """Apply a step to each child in turn, which may use the leaves that the other does not."""
    children = list(tree.children)
    for side, child in enumerate(children):
        leaves = problem.leaves and problem.leaves - children[1 - side].n_leaves
        below = Problem(child.rows, problem.depth - 1, leaves, problem.min_rows)
        children[side] = step(search, child, below, stage)
    return tree.divided(tree.column, tree.nats, tuple(children)) if children else tree


def _cheaper(search: Search, tree: Branch, other: Branch | None) -> Branch:
    goal = search.goal
    return other if other and other.cost(goal) < tree.cost(goal) - tree.slack(goal) else tree


def _no_test_can_pay(search: Search, tree: Branch) -> bool:
    return tree.cost(search.goal) <= 2 * search.goal.leaf_cost
