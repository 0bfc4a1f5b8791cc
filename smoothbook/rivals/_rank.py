"""The rank of a tree, and Ehrenfeucht and Haussler's search for a consistent tree of least rank."""

import math
import warnings
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from smoothbook._support import TooLargeError, check_integer, check_real
from smoothbook.bits import PackedSample, pack_signs, unpack_signs
from smoothbook.rivals._classifier import BooleanClassifier
from smoothbook.rivals._rank_search import RankSearch, estimate_work
from smoothbook.rivals._rows import group_rows
from smoothbook.tables import Columns
from smoothbook.trees import Builder, DecisionTree, Diagram, Nodes


def tree_rank(tree: Any) -> int:
    """Give the depth of the largest complete binary tree that can be embedded in `tree`.

    A leaf has rank 0. A test has the larger of its branches' ranks, plus 1 if they are equal. So a
    decision list has rank 1, and a tree with s leaves has rank at most log₂ s.

    Parameters
    ----------
    tree : DecisionTree, or the ``tree_`` of a fitted tree
        The rank is that of this tree; another for the same function may have a lower one.

    Examples
    --------
    >>> import smoothbook as sb
    >>> sb.tree_rank(sb.DecisionTree((0, -1, (1, +1, (2, -1, +1)))))
    1
    >>> sb.tree_rank(sb.parity([0, 1, 2]).to_tree())
    3
    """
    if not isinstance(tree, Diagram):
        raise TypeError(
            f"tree must be a tree, got {type(tree).__name__}. Pass target.to_tree() or model.tree_."
        )
    nodes = tree._nodes
    ranks, left, right = [0] * len(nodes), nodes.left.tolist(), nodes.right.tolist()
    for node in np.flatnonzero(~nodes.is_leaf)[::-1].tolist():
        first, second = ranks[left[node]], ranks[right[node]]
        ranks[node] = max(first, second) + (first == second)
    return ranks[0]


class EhrenfeuchtHaussler(BooleanClassifier):
    """Find a tree of the least possible rank that labels every example correctly.

    It assumes nothing about the distribution, but the time grows like n^rank, and noisy labels
    force a high rank. Among the tests that keep the rank least, it prefers the one that lowers the
    Gini impurity most. Equal rows with different labels fit no tree: they are given their majority
    label, with a warning.

    Parameters
    ----------
    max_rank : int, optional
        The highest rank to try. By default, ranks are tried in turn until one fits.
    max_work : float
        The most 64-bit words to read; the default takes some 20 seconds. A rank whose estimated
        cost is higher is refused before it is tried, and such a `max_rank` before any is.

    Attributes
    ----------
    tree_ : DecisionTree
        The tree. It is +1 where ``classes_[1]`` is predicted.
    rank_ : int
        Its rank, as given by :func:`tree_rank`.
    work_ : int
        The number of words that the search read.
    relevant_bits_ : tuple of int
        The bits that the tree tests.
    classes_ : numpy.ndarray
        The labels, sorted.

    Raises
    ------
    ValueError
        From ``fit``, if no tree of rank at most `max_rank` fits.
    TooLargeError
        From ``fit``, if the search would pass `max_work`, or does.

    Examples
    --------
    >>> import smoothbook as sb
    >>> X = sb.ProductDistribution.uniform(40).sample(500, rng=0)
    >>> model = sb.EhrenfeuchtHaussler().fit(X, sb.parity([3, 14, 15])(X))
    >>> model.rank_, model.relevant_bits_
    (3, (3, 14, 15))
    """

    def __init__(self, max_rank: int | None = None, *, max_work: float = 1e10) -> None:
        self.max_rank = max_rank
        self.max_work = max_work

    def _find_function(self, sample: PackedSample, columns: Columns) -> DecisionTree:
        max_work = check_real("max_work", self.max_work, 0, math.inf, "(]")
        highest = min(sample.n_bits, sample.n_examples.bit_length() - 1)
        if self.max_rank is not None:
            highest = min(highest, check_integer("max_rank", self.max_rank))
            _check_cost(sample, highest, max_work, "Lower max_rank")
        sample = _distinct_rows(sample)
        everything = pack_signs(np.zeros(sample.n_examples))
        literals = np.stack([sample.columns, sample.columns ^ everything], axis=1)
        literals = literals.reshape(2 * sample.n_bits, -1)
        search = RankSearch(literals, sample.labels, max_work)
        for rank in range(highest + 1):
            _check_cost(sample, rank, max_work, "No lower rank fits. Use fewer bits")
            if search.fits(everything, 0, rank):
                nodes = _build(search, literals, sample.labels, everything, rank)
                self.tree_ = DecisionTree._from_nodes(
                    nodes, columns.labels if columns.named else None
                )
                self.rank_, self.work_ = rank, search.work
                return self.tree_
        raise ValueError(f"No tree of rank at most {highest} fits the examples. Raise max_rank.")


def _check_cost(sample: PackedSample, rank: int, max_work: float, advice: str) -> None:
    work = estimate_work(sample.n_bits, len(sample.labels), rank)
    if work > max_work:
        raise TooLargeError(
            f"Trying rank {rank} on {sample.n_bits} bits would read about "
            f"10^{math.log10(work):.1f} words, and max_work is {max_work:.3g}. {advice}, or raise "
            "max_work."
        )


def _distinct_rows(sample: PackedSample) -> PackedSample:
    """Keep one copy of each row, with its majority label; a tie goes to -1."""
    m = sample.n_examples
    X, y = unpack_signs(sample.columns, m), unpack_signs(sample.labels, m)
    first, group = group_rows(X)
    labels = np.where(np.bincount(group, y) > 0, 1, -1)
    if n_outvoted := int((labels[group] != y).sum()):
        warnings.warn(
            f"Equal rows have different labels, so no tree fits them all. {n_outvoted:,} of the "
            f"{m:,} labels were replaced by their row's majority.",
            ConvergenceWarning,
            stacklevel=5,
        )
    # Sorted rows would put like with like, and the search relies on early words being varied.
    order = np.random.default_rng(0).permutation(len(first))
    return PackedSample(pack_signs(X[first[order]]), pack_signs(labels[order]), len(first))


def _build(
    search: RankSearch, literals: np.ndarray, labels: np.ndarray, everything: np.ndarray, rank: int
) -> Nodes:
    """Lay out a tree of at most `rank`, which is known to exist."""
    tree = Builder()
    stack = [(0, everything, 0, rank)]
    while stack:
        node, part, name, rank = stack.pop()
        if search.fits(part, name, 0):
            tree.value[node] = -1 if (part & labels).any() else 1
            continue
        while search.fits(part, name, rank - 1):
            rank -= 1
        lower = next(
            literal
            for literal in _by_impurity(literals, labels, part)
            if search.fits(part & literals[literal], search.name_after(name, literal), rank - 1)
        )
        for literal, child in enumerate(tree.split(node, lower // 2), start=lower & ~1):
            piece, piece_name = part & literals[literal], search.name_after(name, literal)
            stack.append((child, piece, piece_name, rank - (literal == lower)))
    return tree.nodes()


def _by_impurity(literals: np.ndarray, labels: np.ndarray, part: np.ndarray) -> list[int]:
    """List the literals that divide `part`, the one whose bit leaves least Gini impurity first."""
    words = np.flatnonzero(part)
    pieces = literals[:, words] & part[words]
    sizes = np.bitwise_count(pieces).sum(axis=1, dtype=np.float64)
    n_minus = np.bitwise_count(pieces & labels[words]).sum(axis=1, dtype=np.float64)
    impurity = n_minus * (sizes - n_minus) / np.maximum(sizes, 1)
    order = np.argsort(np.repeat(impurity[::2] + impurity[1::2], 2), kind="stable")
    return order[(sizes[order] > 0) & (sizes[order ^ 1] > 0)].tolist()
