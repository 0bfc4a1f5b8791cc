"""Expand a score in parities of the encoder's bits."""

from collections import defaultdict

import numpy as np

from smoothbook._support import TooLargeError
from smoothbook.fourier import Polynomial
from smoothbook.interactions.design import LevelSet, Vocabulary
from smoothbook.interactions.design.terms import IF_MINUS, NONE, SIGN
from smoothbook.interactions.report._score import Score
from smoothbook.tables import BitEncoder, Question
from smoothbook.targets import ProductDistribution

MOST_MONOMIALS = 1_000_000
Monomials = dict[frozenset[int], float]


def as_polynomial(score: Score, encoder: BitEncoder, unit: float, origin: float) -> Polynomial:
    """Return ``origin + unit * score`` as a polynomial with bits named after their questions."""
    labels, vocabulary = encoder._columns.labels, score.vocabulary
    names = [labels[q.column] if q.is_whole_column else f"[{q.yes}]" for q in encoder._questions]
    if not names:
        raise ValueError("Every column was left out, so there are no bits to expand in.")
    products = [
        (effect, [_factor(vocabulary, factor) for factor in term[term != NONE].tolist()])
        for term, effect in zip(score.terms, score.effects, strict=True)
    ]
    for place in np.flatnonzero(score.slopes):
        products.append((score.slopes[place], [_atom(vocabulary, vocabulary.main_atoms[place])]))
    for column, (curves, coefficients, _) in score.curves.items():
        bits, values = _steps(vocabulary, column)
        heights = coefficients @ curves(vocabulary.line(vocabulary.line_of[column]).ask(values))
        products.append((1.0, [_staircase(vocabulary, bits, heights)]))
    size = sum(np.prod([float(len(factor)) for factor in factors]) for _, factors in products)
    if size > MOST_MONOMIALS:
        raise TooLargeError(
            f"The terms expand into {size:,.0f} monomials, and the limit is "
            f"{MOST_MONOMIALS:,}. Fit with a smaller max_degree or max_terms."
        )
    total: dict[tuple[int, ...], float] = defaultdict(float)
    total[()] = origin + unit * score.intercept
    for effect, factors in products:
        product: Monomials = {frozenset(): unit * effect}
        for factor in factors:
            product = _times(product, factor)
        for members, coefficient in product.items():
            total[tuple(sorted(members))] += coefficient
    return Polynomial(total, ProductDistribution.uniform(len(names)), names)


def _times(first: Monomials, second: Monomials) -> Monomials:
    product: Monomials = defaultdict(float)
    for left, a in first.items():
        for right, b in second.items():
            product[left ^ right] += a * b
    return product


def _factor(vocabulary: Vocabulary, factor: int) -> Monomials:
    atom, kind = divmod(factor, 4)
    offset, slope = {SIGN: (-1.0, 2), IF_MINUS: (1.0, -1)}.get(kind, (0.0, 1))
    scaled = {bits: slope * value for bits, value in _atom(vocabulary, atom).items()}
    scaled[frozenset()] += offset
    return {bits: value for bits, value in scaled.items() if value}


def _atom(vocabulary: Vocabulary, atom: int) -> Monomials:
    """Write an atom as a sum of indicators of bits, each of which is (1 + x) / 2."""
    asked = vocabulary.atoms[atom]
    if isinstance(asked, Question | LevelSet):
        bits = list(asked.bits) if isinstance(asked, LevelSet) else [atom]
        return _indicators(vocabulary, bits, np.ones(len(bits)), 0.0)
    bits, values = _steps(vocabulary, asked.column)
    return _staircase(vocabulary, bits, asked.ask(values))


def _steps(vocabulary: Vocabulary, column: int) -> tuple[list[int], np.ndarray]:
    """Return the bits that part an ordered column's values, and those values; NaN comes last."""
    line, own = vocabulary.line(vocabulary.line_of[column]), vocabulary.column[: vocabulary.n_bits]
    tests = {
        bit: getattr(vocabulary.atoms[bit], "test", "")
        for bit in np.flatnonzero(own == column).tolist()
    }
    above, missing = ([bit for bit in tests if tests[bit] == test] for test in ("above", "missing"))
    if len(above) != len(line.values) - 1:
        raise ValueError(
            f"The score has a line or a curve in column {vocabulary.columns.names[column]!r}, "
            "which has more values than its bits tell apart, so no polynomial in the bits equals "
            "it. Cut the column into categories before fitting."
        )
    return above + missing, np.array([*line.values, *[np.nan] * len(missing)])


def _staircase(vocabulary: Vocabulary, bits: list[int], heights: np.ndarray) -> Monomials:
    rises = np.diff(heights)
    if getattr(vocabulary.atoms[bits[-1]], "test", "") == "missing":  # Then no threshold is passed.
        rises[-1] = heights[-1] - heights[0]
    return _indicators(vocabulary, bits, rises, heights[0])


def _indicators(
    vocabulary: Vocabulary, bits: list[int], sizes: np.ndarray, base: float
) -> Monomials:
    halves = {
        frozenset([int(vocabulary.encoder_bits[bit])]): size / 2
        for bit, size in zip(bits, sizes, strict=True)
    }
    return {frozenset(): base + sizes.sum() / 2, **halves}
