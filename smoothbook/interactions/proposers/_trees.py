"""Propose the leaves of the best decision tree, found by exact search.

Written as separate rules, a tree's leaves repeat the tests above them, and only a large sample can
justify that. The objective charges a tree once for each test, so its leaves are proposed together.
"""

from dataclasses import replace
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
from scipy.stats import rankdata

from smoothbook.interactions import solvers
from smoothbook.interactions.design import terms
from smoothbook.interactions.design.terms import IF_MINUS, IF_PLUS
from smoothbook.interactions.objective import ClassLoss, Model, Objective, Tree, tree_nats
from smoothbook.interactions.proposers._paths import shortened_path
from smoothbook.interactions.proposers._proposal import Proposal
from smoothbook.interactions.proposers._shortlist import Shortlist, shortlist
from smoothbook.trees import WORK_PER_EFFORT, Nodes, OptimalTreeClassifier, OptimalTreeRegressor

_FIRST_DEPTHS = 3, 4  # For real labels, whose search is slower, and for classes.
_LAST_DEPTH = 7
_SLIGHT = 20.0  # A difference in the objective that is too small to go by.
_LEAST_LEFT = 0.05  # No tree is tried on classes whose objective has fallen below this share.
_FEWEST_TESTS = 3  # Fewer make one or two rules, which the other proposers find.


class Trees:
    """Tries once, going deeper for as long as the trees rival the model and still improve."""

    def __init__(self, objective: Objective, searched: np.ndarray) -> None:
        self._objective, self._searched, self._has_run = objective, searched, False

    def propose(self, model: Model, share: float, is_thorough: bool) -> list[Proposal]:
        """Return the tree with the shortest description, as a whole model."""
        objective, settings = self._objective, self._objective.settings
        if self._has_run or not is_thorough or min(settings.max_degree, len(self._searched)) < 2:
            return []
        self._has_run = True
        bare = objective(self._bare)
        if isinstance(objective.loss, ClassLoss) and objective(model) < _LEAST_LEFT * bare:
            return []
        rng = np.random.default_rng(0)
        seen = shortlist(objective.design, self._searched, objective.loss.y, rng, model)
        hopeful, rival = (bare - part * (bare - objective(model)) for part in settings.tree_rivalry)
        best, least = None, bare
        last = min(_LAST_DEPTH, settings.max_degree, len(seen.atoms))
        first = min(_FIRST_DEPTHS[isinstance(objective.loss, ClassLoss)], last)
        for depth in range(first, last + 1):
            before, learner = least, self._learner(depth)
            for work in (settings.tree_work, settings.long_tree_work):
                found = self._search(learner, seen, work)
                if found and (length := objective(found)) < least:
                    best, least = found, length
                if learner.is_optimal_ or least == before or least > rival:
                    break
                # Choosing the cost of a leaf again would double the longer search.
                learner.set_params(leaf_cost=learner.leaf_cost_)
            # A deep tree's upper levels may show little, so less is asked of the first depth.
            goes_on = least < hopeful + _SLIGHT if depth == first else least < min(before, rival)
            if not (goes_on and learner.is_optimal_):
                break
        return [Proposal(best.terms, best.effects, best.tree)] if best else []

    @cached_property
    def _bare(self) -> Model:
        return solvers.bare_model(self._objective)

    def _learner(self, depth: int) -> Any:
        is_classes = isinstance(self._objective.loss, ClassLoss)
        kind = OptimalTreeClassifier if is_classes else OptimalTreeRegressor
        return kind(depth, n_jobs=self._objective.design.n_jobs, progress=False)

    def _search(self, learner: Any, seen: Shortlist, work: float) -> Model | None:
        """Fit the learner, and return its tree as a fitted model, unless it is tiny."""
        objective, settings, loss = self._objective, self._objective.settings, self._objective.loss
        X, y, weights = seen.is_plus.T, loss.y[seen.rows], loss.weights[seen.rows]
        # A tree of real labels would spend its leaves on a long tail, but not on its ranks.
        y = y if isinstance(loss, ClassLoss) else rankdata(y)
        # Copies are already folded together, so rows of equal weight are one observation each.
        is_even = bool(np.ptp(weights) == 0)
        effort = settings.effort * work / settings.n_scores / WORK_PER_EFFORT
        learner.set_params(effort=effort, counts=is_even)._fit(X, y, None if is_even else weights)
        if not _FEWEST_TESTS <= learner.tree_.n_tests <= settings.max_terms:
            return None
        model = self._as_model(learner._grown.nodes, learner._grown.share, seen.atoms)
        return solvers.renoise(objective, solvers.refit(objective, model))

    def _as_model(self, nodes: Nodes, share: np.ndarray, bits: np.ndarray) -> Model:
        """Make terms of the leaves of the class that has fewer, or of all but the largest."""
        objective, is_leaf = self._objective, nodes.is_leaf
        tests, value = np.flatnonzero(~is_leaf), nodes.value[:, -1]
        if isinstance(objective.loss, ClassLoss):
            is_high = value > 0.5
            is_term = min(is_leaf & is_high, is_leaf & ~is_high, key=np.count_nonzero)
            # Two leaves under one test differ, or it would have been pruned.
            n_choices = int((is_leaf[nodes.left[tests]] | is_leaf[nodes.right[tests]]).sum())
        else:
            is_term = is_leaf & (np.arange(len(nodes)) != np.argmax(share * is_leaf))
            n_choices = int(is_leaf.sum()).bit_length()
        paths: list[list[int]] = [[] for _ in is_leaf]
        for test in tests:
            atom = bits[nodes.feature[test]]
            paths[nodes.left[test]] = [*paths[test], 4 * atom + IF_MINUS]
            paths[nodes.right[test]] = [*paths[test], 4 * atom + IF_PLUS]
        leaves = [
            shortened_path(objective.design, path) or path for path in compress(paths, is_term)
        ]
        listed = terms.from_lists([[], *leaves], objective.settings.max_degree)
        listed, tested = terms.standard_form(listed), bits[nodes.feature[tests]]
        depth = int(nodes.depths().max())
        tree = Tree(
            listed[1:], tree_nats(objective.design.vocabulary, tested.tolist(), depth, n_choices)
        )
        effects = np.append(self._bare.effects[0], np.zeros(len(tree.leaves)))
        return replace(self._bare, terms=listed, effects=effects, tree=tree)
