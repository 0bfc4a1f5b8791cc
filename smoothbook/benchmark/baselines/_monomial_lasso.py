"""The lasso on every product of a few bits: the obvious way to look for interactions.

The matrix of all products is never built. scikit-learn's solver runs on a working set, which grows
until no product outside it breaks the optimality conditions, so the answer is the same.
"""

import itertools
import math
import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import lasso_path

from smoothbook._support import TooLargeError, check_integer

# Rows × products, by degree. Pairs take one matrix product, which is much the cheaper per cell.
_MOST_CELLS = {1: 6e9, 2: 6e9, 3: 1e9}
_PENALTY_RATIO = 0.8
_MOST_TERMS = 600
_MOST_NEWCOMERS = 300
_SLACK = 1.001
Monomial = tuple[int, ...]


class _Fit(NamedTuple):
    terms: list[Monomial]
    weights: np.ndarray
    intercept: float

    def __call__(self, signs: np.ndarray) -> np.ndarray:
        return self.intercept + _columns(signs, self.terms) @ self.weights


class MonomialLasso(BaseEstimator):
    """Least squares with an L1 penalty, on all products of up to `degree` ±1 bits.

    The penalty starts where the model is empty, and falls by a fifth at each of `n_estimators`
    steps; the name lets it be tuned as a booster's rounds are. It stops falling before the terms
    would read over `max_tests` bits in all. `relaxed` refits the chosen terms with no penalty.
    Classes are coded ±1, each against the rest.
    """

    def __init__(
        self,
        degree: int = 3,
        n_estimators: int = 25,
        max_tests: float = math.inf,
        relaxed: bool = False,
        regression: bool = False,
    ) -> None:
        self.degree = degree
        self.n_estimators = n_estimators
        self.max_tests = max_tests
        self.relaxed = relaxed
        self.regression = regression

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        """Follow the path of penalties, on bits whose positive value is +1."""
        m, n = X.shape
        degree = check_integer("degree", self.degree, 1, 3)
        if m * math.comb(n, degree) > _MOST_CELLS[degree]:
            raise TooLargeError(
                f"{math.comb(n, degree):,} products on {m:,} rows is over "
                f"{_MOST_CELLS[degree]:.0e} cells."
            )
        if self.regression:
            targets = [np.asarray(y, float)]
        else:
            self.classes_ = np.unique(y)
            scored = self.classes_[-1:] if len(self.classes_) <= 2 else self.classes_
            targets = [np.where(y == label, 1.0, -1.0) for label in scored]
        most_terms = min(_MOST_TERMS, m // 2)
        paths = [_path(_signs(X), target, degree, self.relaxed, most_terms) for target in targets]
        self.stages_: list[tuple[_Fit, ...]] = []
        for stage in itertools.islice(zip(*paths, strict=True), self.n_estimators):
            n_terms = max(len(fit.terms) for fit in stage)
            if _count_tests(stage) > self.max_tests or n_terms > most_terms:
                break
            self.stages_.append(stage)
        self.n_tests_ = _count_tests(self.stages_[-1])
        return self

    def staged_predict(self, X: np.ndarray) -> Iterator[np.ndarray]:
        """Predict at each penalty."""
        return (self._answer(stage, X) for stage in self.stages_)

    def predict(self, X: np.ndarray) -> np.ndarray:
        """Predict at the last penalty."""
        return self._answer(self.stages_[-1], X)

    def _answer(self, stage: tuple[_Fit, ...], X: np.ndarray) -> np.ndarray:
        scores = np.array([fit(_signs(X)) for fit in stage])
        if self.regression:
            return scores[0]
        return self.classes_[scores.argmax(axis=0) if len(stage) > 1 else -1 * (scores[0] > 0)]


def _signs(X: Any) -> np.ndarray:
    return np.asfortranarray(np.where(X > 0, np.float32(1), np.float32(-1)))


def _count_tests(stage: tuple[_Fit, ...]) -> int:
    return sum(len(term) for fit in stage for term in fit.terms)


def _columns(signs: np.ndarray, terms: list[Monomial]) -> np.ndarray:
    columns = np.empty((len(signs), len(terms)), order="F")
    for index, term in enumerate(terms):
        columns[:, index] = signs[:, term].prod(axis=1)
    return columns


def _path(
    signs: np.ndarray, y: np.ndarray, degree: int, relaxed: bool, most_terms: int
) -> Iterator[_Fit]:
    fit = _Fit([], np.zeros(0), float(y.mean()))
    pulls = _strongest_pulls(signs, y - y.mean(), degree, 0.0)
    penalty = max(pulls.values(), default=0.0)
    while True:
        yield _refit(signs, y, fit.terms) if relaxed else fit
        penalty *= _PENALTY_RATIO
        # The last step's pulls guess who joins at this one, and fresh pulls check the guess.
        tried = set(fit.terms)
        newcomers = [term for term, pull in pulls.items() if pull > penalty and term not in tried]
        while newcomers or tried:
            # On few rows thousands of products tie, and more of them than rows stall the solver.
            tried.update(newcomers[: most_terms + 1])
            fit = _solve(signs, y, sorted(tried), fit, penalty)
            residual = y - fit(signs)
            pulls = _strongest_pulls(signs, residual, degree, _PENALTY_RATIO * penalty, tried)
            # The solver stops a little short, and a copy of a tried product must not pass for new.
            reached = np.abs(residual @ _columns(signs, list(tried))).max() / len(y)
            newcomers = [t for t, pull in pulls.items() if pull > _SLACK * max(penalty, reached)]
            if not newcomers or len(fit.terms) > most_terms:
                break


def _solve(
    signs: np.ndarray, y: np.ndarray, terms: list[Monomial], last: _Fit, penalty: float
) -> _Fit:
    columns = _columns(signs, terms)
    means = columns.mean(axis=0)
    columns -= means
    known = dict(zip(last.terms, last.weights, strict=True))
    start = np.array([known.get(term, 0.0) for term in terms])
    with warnings.catch_warnings():  # Products of dependent bits can be exactly collinear.
        warnings.simplefilter("ignore", ConvergenceWarning)
        weights = lasso_path(columns, y - y.mean(), alphas=[penalty], coef_init=start)[1][:, 0]
    is_used = np.abs(weights) > 1e-9 * y.std()
    used = list(itertools.compress(terms, is_used))
    return _Fit(used, weights[is_used], float(y.mean() - means @ weights))


def _refit(signs: np.ndarray, y: np.ndarray, terms: list[Monomial]) -> _Fit:
    columns = _columns(signs, [(), *terms])
    weights = np.linalg.lstsq(columns.T @ columns, columns.T @ y, rcond=1e-10)[0]
    return _Fit(terms, weights[1:], float(weights[0]))


def _strongest_pulls(
    signs: np.ndarray, residual: np.ndarray, degree: int, floor: float, leave_out: Any = ()
) -> dict[Monomial, float]:
    """Find the products whose mean product with the residual is largest, if above `floor`."""
    found: list[tuple[float, Monomial]] = []
    room = _MOST_NEWCOMERS + len(leave_out)
    for prefix, first, block in _pull_blocks(signs, residual, degree):
        sizes = np.abs(block).ravel()
        places = np.flatnonzero(sizes > floor)
        if len(places) > room:
            places = places[np.argpartition(-sizes[places], room)[:room]]
        bits = first + np.column_stack(np.unravel_index(places, block.shape))
        terms = ((*prefix, *rest) for rest in bits.tolist())
        found += zip(sizes[places].tolist(), terms, strict=True)
    strongest = sorted((pair for pair in found if pair[1] not in leave_out), reverse=True)
    return {term: pull for pull, term in strongest[:_MOST_NEWCOMERS]}


def _pull_blocks(
    signs: np.ndarray, residual: np.ndarray, degree: int
) -> Iterator[tuple[Monomial, int, np.ndarray]]:
    """Yield (prefix, first, block), where block[i, j] is for the term (*prefix, first + i, ...)."""
    weights = (residual / len(residual)).astype(np.float32)
    yield (), 0, weights @ signs
    if degree >= 2:
        yield (), 0, np.triu((signs.T * weights) @ signs, 1)
    for bit in range(signs.shape[1] - 2 if degree >= 3 else 0):
        later = signs[:, bit + 1 :]
        yield (bit,), bit + 1, np.triu((later.T * (weights * signs[:, bit])) @ later, 1)
