"""Targets with no interaction, on several kinds of column and of scale, and with one planted."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy.special import expit

from smoothbook.interactions import InteractionClassifier, InteractionRegressor

PLANTED_SIZE = 0.35  # In standard deviations of the additive score.
Shape = tuple[int, int]


def _linked_bits(rng: np.random.Generator, shape: Shape) -> np.ndarray:
    flips = rng.random(shape) < np.append(0.5, np.full(shape[1] - 1, 0.15))
    return flips.cumsum(axis=1) % 2


COLUMNS: dict[str, Callable[[np.random.Generator, Shape], np.ndarray]] = {
    "bits": lambda rng, shape: rng.binomial(1, rng.uniform(0.3, 0.7, shape[1]), shape),
    "genotypes": lambda rng, shape: rng.binomial(2, rng.uniform(0.1, 0.5, shape[1]), shape),
    "linked bits": _linked_bits,
    "real": lambda rng, shape: rng.normal(size=shape),
}
RESPONSES: dict[str, Callable[[np.random.Generator, np.ndarray], np.ndarray]] = {
    "straight": lambda rng, score: score,
    "floor": lambda rng, score: np.maximum(score, 0),
    "sigmoid": lambda rng, score: expit(2 * score),
    "exponential": lambda rng, score: np.exp(score),
    "count": lambda rng, score: rng.poisson(np.exp(1 + 0.8 * score)),
    "threshold": lambda rng, score: score > 0.3,
}
_regressor, _classifier = (
    partial(kind, n_jobs=1, progress=False)
    for kind in (InteractionRegressor, InteractionClassifier)
)


def trial(
    columns: str,
    response: str,
    seed: int,
    is_planted: bool,
    regressor: Callable[..., Any] = _regressor,
    classifier: Callable[..., Any] = _classifier,
) -> bool:
    """Say whether a fit reports the planted triple or, with none planted, any interaction.

    Weak terms are left out to save time, since they never change the core.
    """
    rng = np.random.default_rng(
        [seed, list(COLUMNS).index(columns), list(RESPONSES).index(response)]
    )
    m, n = int(rng.integers(1200, 2501)), int(rng.integers(10, 31))
    X, triple = COLUMNS[columns](rng, (m, n)), (0, n // 2, n - 1)
    score = standardised(X @ rng.normal(size=n))
    score += is_planted * PLANTED_SIZE * standardised(standardised(X[:, triple]).prod(axis=1))
    y = RESPONSES[response](rng, score + rng.normal(0, rng.uniform(0.05, 0.4), m))
    found = (classifier if y.dtype == bool else regressor)(weak_terms=False).fit(X, y).terms_
    return any(names == triple if is_planted else len(names) > 1 for names in found["variables"])


def false_confirmations(response: str, repeats: int, m: int = 1000) -> list[bool]:
    """Mark the held-out sets of an additive target that give p < 0.05 for an interaction.

    The interaction is an AND of two bits that was real in the rows of the fit.
    """
    rng = np.random.default_rng(0)
    effects = np.linspace(0.2, 1, 12) / 1.2

    def draw(size: float, m: int) -> tuple[np.ndarray, np.ndarray]:
        X = rng.integers(2, size=(m, 12))
        score = (X - 0.5) @ effects + size * (X[:, 1] * (1 - X[:, 11]) - 0.25)
        return X, RESPONSES[response](rng, score + rng.normal(0, 0.3, m))

    X, y = draw(2, 5 * m)
    model = (_classifier if y.dtype == bool else _regressor)(weak_terms=False).fit(X, y)
    row = model.terms_["variables"].tolist().index((1, 11))
    return [model.intervals(*draw(0, m))["p_value"][row] < 0.05 for _ in range(repeats)]


def standardised(values: np.ndarray) -> np.ndarray:
    """Give each column mean 0 and variance 1."""
    return (values - values.mean(axis=0)) / values.std(axis=0)
