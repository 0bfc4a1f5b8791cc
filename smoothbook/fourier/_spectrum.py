"""Exact Fourier coefficients under a product distribution."""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations
from math import comb, prod
from typing import Any

import numpy as np

from smoothbook._support import check_integer
from smoothbook.bits import row_blocks
from smoothbook.fourier._polynomial import (
    CANCELLED,
    BitSet,
    Polynomial,
    add,
    check_term_count,
    in_order,
)
from smoothbook.targets import (
    MAX_CUBE_BITS,
    Parity,
    ProductDistribution,
    Target,
    check_covers,
    check_distribution,
    cube,
)
from smoothbook.trees import LEAF, DecisionTree


def spectrum(
    f: Any, distribution: ProductDistribution, max_degree: int | None = None
) -> Polynomial:
    """Compute the exact expansion of `f` in the basis z_S of `distribution`.

    Parameters
    ----------
    f : DecisionTree, Target, Polynomial, callable or array-like
        A tree is expanded from its structure, so the number of bits does not matter. So is a
        target that reads more than 22 bits, through its tree. A callable is given rows of ±1 and
        returns a number for each. An array is a truth table, in the order of :func:`cube`. These
        last two go through a fast transform, and are limited to 22 bits.
    distribution : ProductDistribution
        The distribution of the bits.
    max_degree : int, optional
        Leave out larger sets. A path of length d can carry 2^d terms, and the limit is 2^20
        terms, so a tree deeper than 20 needs this.

    Returns
    -------
    Polynomial
        The nonzero terms.

    Examples
    --------
    >>> import smoothbook as sb
    >>> print(sb.spectrum(sb.parity([0, 1]), sb.ProductDistribution([0.0, 0.6, 0.3])))
    0.6 z0 + 0.8 z0 z1
    """
    n = check_distribution(distribution).n_bits
    degree = n if max_degree is None else check_integer("max_degree", max_degree)
    if isinstance(f, Polynomial):
        return f.under(distribution).truncate(degree)
    if isinstance(f, DecisionTree | Target):
        check_covers(distribution, f.relevant_bits)
    if isinstance(f, Parity):
        terms = _expand_parity(f.bits, distribution, degree)
    elif isinstance(f, Target) and len(f.relevant_bits) <= MAX_CUBE_BITS:
        table = tabulate(f, f.relevant_bits, n)
        terms = _transform(table, f.relevant_bits, distribution, degree)
    elif isinstance(f, DecisionTree | Target):
        terms = _expand_tree(f.to_tree(), distribution, degree)
    else:
        table = tabulate(f, range(n), n) if callable(f) else np.array(f, np.float64)
        terms = _transform(table, range(n), distribution, degree)
    names = f.names if isinstance(f, DecisionTree) else None
    if names is not None:
        names = (*names[:n], *(f"x{bit}" for bit in range(len(names), n)))
    return Polynomial._of(in_order(terms), distribution, names)


def tabulate(f: Callable[[np.ndarray], Any], bits: Sequence[int], n: int) -> np.ndarray:
    """Evaluate `f` on every setting of `bits`, in rows of `n` whose other bits are +1."""
    return np.concatenate([call_on_rows(f, rows) for rows in _settings(bits, n)])


def call_on_rows(f: Callable[[np.ndarray], Any], rows: np.ndarray) -> np.ndarray:
    """Return `f(rows)` as floats, if it is one finite number per row."""
    values = np.asarray(f(rows), np.float64)
    if values.shape != (len(rows),):
        raise ValueError(
            f"The function must map an (m, n) array to m numbers, but for shape {rows.shape} it "
            f"returned shape {values.shape}."
        )
    if not np.isfinite(values).all():
        raise ValueError("The function returned NaN or infinity.")
    return values


def count_subsets(size: int, max_size: int) -> int:
    """Count the subsets of at most `max_size` elements, or enough to pass any limit."""
    return sum(comb(size, k) for k in range(min(max_size, size, 64) + 1))


def _settings(bits: Sequence[int], n: int) -> Iterator[np.ndarray]:
    settings = cube(len(bits))
    for block in row_blocks(len(settings), n):
        rows = np.ones((block.stop - block.start, n), np.int8)
        rows[:, list(bits)] = settings[block]
        yield rows


def _expand_parity(
    bits: BitSet, distribution: ProductDistribution, degree: int
) -> dict[BitSet, float]:
    """Multiply out Π(μ_i + σ_i·z_i), in which a fair bit has no constant to offer."""
    mu, sigma = distribution.mu.tolist(), distribution.sigma.tolist()
    fair, biased = [i for i in bits if not mu[i]], [i for i in bits if mu[i]]
    check_term_count(count_subsets(len(biased), degree - len(fair)))
    return {
        tuple(sorted([*fair, *chosen])): prod(
            (sigma[i] if i in chosen else mu[i] for i in biased), start=1.0
        )
        for size in range(min(len(biased), degree - len(fair)) + 1)
        for chosen in combinations(biased, size)
    }


def _expand_tree(
    tree: DecisionTree, distribution: ProductDistribution, degree: int
) -> dict[BitSet, float]:
    """Work up from the leaves: a test of bit i computes p·f₊ + (1 − p)·f₋ + z_i·σ·(f₊ − f₋)/2."""
    check_term_count(count_subsets(tree.depth, degree))
    nodes = tree._nodes
    mu, sigma = distribution.mu.tolist(), distribution.sigma.tolist()
    finished: list[dict[BitSet, float]] = []
    stack = [(0, False)]
    while stack:
        node, branches_done = stack.pop()
        bit = int(nodes.feature[node])
        if bit == LEAF:
            finished.append({(): float(nodes.value[node, 0])})
        elif not branches_done:
            stack += [(node, True), (nodes.right[node], False), (nodes.left[node], False)]
        else:
            plus, minus, terms = finished.pop(), finished.pop(), {}
            for bits in plus.keys() | minus.keys():
                high, low = plus.get(bits, 0.0), minus.get(bits, 0.0)
                if mean := add((1 + mu[bit]) * high, (1 - mu[bit]) * low):
                    terms[bits] = mean / 2
                if len(bits) < degree and (gap := add(high, -low)):
                    terms[tuple(sorted((*bits, bit)))] = sigma[bit] * gap / 2
            check_term_count(len(terms))
            finished.append(terms)
    return finished[0]


def _transform(
    table: np.ndarray, bits: Sequence[int], distribution: ProductDistribution, degree: int
) -> dict[BitSet, float]:
    """Make the same step as `_expand_tree` on a whole truth table, in place, a bit at a time."""
    k = len(bits)
    if table.shape != (2**k,):
        raise ValueError(f"A truth table of {k} bits has 2^{k} entries, got shape {table.shape}.")
    if not np.isfinite(table).all():
        raise ValueError("The truth table contains NaN or infinity.")
    mu, sigma = distribution.mu, distribution.sigma
    for position, bit in enumerate(bits):
        halves = table.reshape(2**position, 2, -1)
        low, high = halves[:, 0], halves[:, 1]
        mean, gap = ((1 + mu[bit]) * high + (1 - mu[bit]) * low) / 2, high - low
        noise = CANCELLED * np.abs(high)
        low[:] = np.where(np.abs(mean) > noise * (1 + mu[bit]), mean, 0)
        high[:] = np.where(np.abs(gap) > noise, sigma[bit] * gap / 2, 0)
    masks = np.flatnonzero(table)
    masks = masks[np.bitwise_count(masks) <= min(degree, k)]
    check_term_count(len(masks))
    # Two small tables of sets name every mask with one concatenation each.
    n_low = k // 2
    heads, tails = _sets_by_mask(bits[: k - n_low]), _sets_by_mask(bits[k - n_low :])
    return {
        heads[mask >> n_low] + tails[mask % 2**n_low]: value
        for mask, value in zip(masks.tolist(), table[masks].tolist(), strict=True)
    }


def _sets_by_mask(bits: Sequence[int]) -> list[BitSet]:
    sets: list[BitSet] = [()]
    for bit in reversed(bits):
        sets += [(bit, *rest) for rest in sets]
    return sets
