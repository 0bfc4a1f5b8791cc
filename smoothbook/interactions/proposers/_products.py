"""Propose the XOR of two small trees.

Where one group of columns reverses the effect of another, the target is a product. Each of its
terms covers few rows and no tree of affordable depth holds it, yet its two factors are short.
"""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import entr

from smoothbook.interactions.design import terms
from smoothbook.interactions.design.terms import IF_MINUS, IF_PLUS, SIGN
from smoothbook.interactions.objective import Model, Objective, Tree, tree_nats
from smoothbook.interactions.proposers._gibbs import FIRST_LEAF, sample_products
from smoothbook.interactions.proposers._paths import shortened_path
from smoothbook.interactions.proposers._proposal import Proposal
from smoothbook.interactions.proposers._shortlist import shortlist
from smoothbook.interactions.proposers._two_levels import is_in_upper_half, two_levels

_FEWEST_TESTS = 4  # Fewer make a term or two, which the other proposers find.
_SLIGHT = 30.0  # How far behind the model a product may look, and still be fitted.


class _Factor(NamedTuple):
    """A tree, with what `tree_nats` needs of it.

    Each of its `cells` is some conditions, under which it is a sign times a parity of some atoms.
    """

    cells: list[tuple[frozenset[int], int, frozenset[int]]]
    tested: list[int]
    depth: int = 0
    n_choices: int = 0


class Products:
    """Tries once, if the target is close to having two values."""

    def __init__(self, objective: Objective, searched: np.ndarray) -> None:
        self._objective, self._searched, self._has_run = objective, searched, False

    def propose(self, model: Model, share: float, is_thorough: bool) -> list[Proposal]:
        """Return the product with the shortest description, as a whole model."""
        objective = self._objective
        design, settings, loss = objective.design, objective.settings, objective.loss
        if self._has_run or not is_thorough or len(self._searched) < _FEWEST_TESTS:
            return []
        self._has_run = True
        if (found := two_levels(objective)) is None:
            return []
        is_high, levels = found
        is_wrong = is_in_upper_half(loss.mean(model.score, model.link), loss.y) != is_high
        penalty = objective.terms_penalty(model) + model.background.penalty
        best, least = None, self._length(is_wrong.mean(), penalty) + _SLIGHT
        rng = np.random.default_rng(0)
        rows, atoms, is_plus = shortlist(design, self._searched, is_high, rng, model)
        work = settings.effort * settings.product_work / settings.n_scores
        for literals, error in sample_products(is_plus, is_high[rows], work, rng):
            pair = [_read_tree(tree, atoms.tolist()) for tree in literals]
            n_tests = [len(tree.tested) for tree in pair]
            if min(n_tests) and sum(n_tests) >= _FEWEST_TESTS:
                nats = sum(tree_nats(design.vocabulary, *tree[1:]) for tree in pair)
                if (length := self._length(error, 2 * nats)) < least:
                    best, least = (pair, nats), length
        if best is None:
            return []
        pair, nats = best
        products = list(self._multiply(*pair))
        if len(products) > settings.max_terms or max(map(len, products)) > settings.max_degree:
            return []
        listed = terms.from_lists([[], *products], settings.max_degree)
        listed = terms.union(terms.standard_form(listed))
        values = design.take(rows).values(listed)
        effects = np.linalg.lstsq(values.T, levels[is_high[rows].astype(int)])[0]
        return [Proposal(listed, effects, Tree(listed[1:], nats))]

    def _length(self, error: float, penalty: float) -> float:
        """Estimate the objective of a rule that is wrong on this share of the rows."""
        return 2 * self._objective.size * (entr(error) + entr(1 - error)) + penalty

    def _multiply(self, first: _Factor, second: _Factor) -> Iterator[list[int]]:
        """Yield the factors of each term. A sign whose column is read twice becomes two cases."""
        design, column = self._objective.design, self._objective.design.vocabulary.column
        for one, other in itertools.product(first.cells, second.cells):
            conditions, parity = one[0] | other[0], sorted(one[2] ^ other[2])
            read = column[[*(factor // 4 for factor in conditions), *parity]].tolist()
            shared = [atom for atom in parity if read.count(column[atom]) > 1]
            signs = [4 * atom + SIGN for atom in parity if atom not in shared]
            for cases in itertools.product(*([4 * a + IF_PLUS, 4 * a + IF_MINUS] for a in shared)):
                if (path := shortened_path(design, sorted(conditions.union(cases)))) is not None:
                    yield path + signs


def _read_tree(literals: np.ndarray, atoms: list[int], node: int = 1) -> _Factor:
    """Describe the tree under a node, without the tests that change nothing."""
    if node >= FIRST_LEAF:
        return _Factor([(frozenset(), 2 * (node % 2) - 1, frozenset())], [])
    bit, is_negated = divmod(int(literals[node]), 2)
    plus = _read_tree(literals, atoms, 2 * node + 1 - is_negated)
    if bit == len(atoms):
        return plus
    minus, atom = _read_tree(literals, atoms, 2 * node + is_negated), atoms[bit]
    if plus.cells == minus.cells:
        return plus
    if plus.cells == [(conditions, -sign, parity) for conditions, sign, parity in minus.cells]:
        cells = [(conditions, sign, parity ^ {atom}) for conditions, sign, parity in plus.cells]
    else:
        cells = [
            (conditions | {4 * atom + kind}, sign, parity)
            for kind, side in ((IF_PLUS, plus), (IF_MINUS, minus))
            for conditions, sign, parity in side.cells
        ]
    n_choices = plus.n_choices + minus.n_choices + (not plus.tested or not minus.tested)
    depth = 1 + max(plus.depth, minus.depth)
    return _Factor(cells, [atom, *plus.tested, *minus.tested], depth, n_choices)
