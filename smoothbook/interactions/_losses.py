"""The two losses, and the fit of a given list of terms under either."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import expit, logit

from smoothbook.interactions import _terms
from smoothbook.interactions._sample import Gram, Sample

_LEAST_RIDGE = 1e-9  # Keeps equations solvable when terms depend on each other.
# Any lower, and on an exact fit the ridge would outweigh the prices: it would pay to spread one
# effect over many copies of its term.
_LEAST_DISPERSION = 4 * _LEAST_RIDGE


@dataclass(frozen=True)
class SquaredLoss:
    """Least squares, for a target scaled to variance 1.

    `weights` sum to the effective sample size; None stands for a weight of 1 on every example.
    """

    y: np.ndarray
    known_dispersion: bool = False
    weights: np.ndarray | None = None
    precision = 0.25  # Of the normal prior on a term's effect.

    def of_examples(self, examples: np.ndarray) -> Self:
        """Keep the examples marked True."""
        weights = None if self.weights is None else self.weights[examples]
        return replace(self, y=self.y[examples], weights=weights)

    @property
    def size(self) -> float:
        """The effective number of examples."""
        return len(self.y) if self.weights is None else float(self.weights.sum())

    def weigh(self, values: np.ndarray) -> np.ndarray:
        """Multiply each example's value by its weight."""
        return values if self.weights is None else self.weights * values

    def variance(self, values: np.ndarray) -> float:
        """Return the weighted variance of a value for each example."""
        return float(
            self.weigh((values - self.weigh(values).sum() / self.size) ** 2).sum() / self.size
        )

    def pull(self, score: np.ndarray) -> np.ndarray:
        """Return the weighted residuals: minus half the slope of each example's loss."""
        return self.weigh(self.y - self.mean(score))

    def intercept(self) -> float:
        """Return about the best constant score."""
        return float(self.weigh(self.y).sum() / self.size)

    def mean(self, score: np.ndarray) -> np.ndarray:
        """Return the expected target at each score."""
        return score

    def deviances(self, score: np.ndarray) -> np.ndarray:
        """Return each example's loss."""
        return self.weigh((self.y - score) ** 2)

    def errors(self, score: np.ndarray) -> np.ndarray:
        """Return what each prediction is judged by: log loss for classes, else squared error."""
        if self.known_dispersion:
            return self.deviances(score)
        return self.weigh((self.y - self.mean(score)) ** 2)

    def curvature(self, score: np.ndarray) -> np.ndarray:
        """Return half the second derivative of each example's loss."""
        return self.weigh(np.ones(len(score)))

    def safe_curvature(self, score: np.ndarray) -> np.ndarray:
        """Return the curvature of a parabola that touches the loss and never goes below it."""
        return self.curvature(score)

    def dispersion(self, score: np.ndarray, n_terms: int) -> float:
        """Estimate the unit in which the deviance is chi-squared."""
        if self.known_dispersion:
            return 1.0
        residual = self.y - self.mean(score)
        # A term that was picked from many uses up more than one degree of freedom.
        free_share = max(1 - (3 * n_terms - 2) / self.size, 0.2)
        unit = self.weigh(residual) @ residual / (self.curvature(score).sum() * free_share + 1e-300)
        return max(float(unit), _LEAST_DISPERSION)


@dataclass(frozen=True)
class LogisticLoss(SquaredLoss):
    """Cross-entropy, for classes coded 0 and 1 or for a real target scaled to lie between them."""

    precision = 0.04

    def intercept(self) -> float:
        """Return about the best constant score."""
        return float(logit((self.weigh(self.y).sum() + 0.5) / (self.size + 1)))

    def mean(self, score: np.ndarray) -> np.ndarray:
        """Return the expected target at each score."""
        return expit(score)

    def deviances(self, score: np.ndarray) -> np.ndarray:
        """Return each example's loss."""
        softplus = np.maximum(score, 0) + np.log1p(np.exp(-np.abs(score)))
        return self.weigh(2 * (softplus - self.y * score))

    def curvature(self, score: np.ndarray) -> np.ndarray:
        """Return half the second derivative of each example's loss."""
        tail = np.exp(-np.abs(score))
        return self.weigh(tail / (1 + tail) ** 2)

    def safe_curvature(self, score: np.ndarray) -> np.ndarray:
        """Return the curvature of the parabola that also meets the loss at minus the score."""
        size = np.maximum(np.abs(score), 1e-6)
        return self.weigh(np.tanh(size / 2) / (2 * size))


Loss = SquaredLoss


@dataclass(frozen=True)
class Model:
    """Terms, the constant first, with their coefficients and their sum on each example."""

    terms: np.ndarray
    coefficients: np.ndarray
    score: np.ndarray

    @classmethod
    def constant(cls, loss: Loss, width: int) -> "Model":
        """Return the model without terms."""
        level = loss.intercept()
        return cls(_terms.constant(width), np.array([level]), np.full(len(loss.y), level))


def ridge_of(terms: np.ndarray, loss: Loss, dispersion: float) -> np.ndarray:
    """Return each coefficient's quadratic penalty. It keeps separable data from diverging."""
    ridge = max(loss.precision * dispersion, _LEAST_RIDGE) * _terms.swings(terms) ** 2
    ridge[0] = _LEAST_RIDGE
    return ridge


def refit(
    sample: Sample,
    loss: Loss,
    terms: np.ndarray,
    start: np.ndarray,
    dispersion: float,
    tolerance: float = 0.02,
) -> Model:
    """Fit the coefficients by Newton's method, until a step would gain less than `tolerance`."""
    values, gram = sample.values(terms), Gram(sample, terms)
    ridge = ridge_of(terms, loss, dispersion)

    def evaluate(coefficients: np.ndarray) -> tuple[Model, float]:
        score = coefficients @ values
        misfit = loss.deviances(score).sum() + ridge @ coefficients**2
        return Model(terms, coefficients, score), misfit

    model, misfit = evaluate(start)
    for _ in range(30):
        gradient = values @ loss.pull(model.score) - ridge * model.coefficients
        gram.weigh(loss.curvature(model.score))
        step = np.linalg.solve(gram.rows(list(range(len(terms)))) + np.diag(ridge), gradient)
        if step @ gradient < tolerance * dispersion:
            break
        step /= max(1.0, np.abs(step).max() / 8)
        for _ in range(8):
            trial, trial_misfit = evaluate(model.coefficients + step)
            if trial_misfit < misfit:
                break
            step /= 3
        else:
            break
        model, misfit = trial, trial_misfit
    return model
