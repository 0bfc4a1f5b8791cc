"""The lasso over all terms, with candidates generated as the penalty falls."""

import numpy as np

from smoothbook._support import kernel
from smoothbook.interactions import _moves, _terms
from smoothbook.interactions._losses import Loss, Model
from smoothbook.interactions._price import Prices
from smoothbook.interactions._sample import Gram, Sample
from smoothbook.interactions._sparse import Settings

# At strength 1 a term enters when its squared z-score, with no other term in, equals its price.
STRENGTHS = 1.5 * 0.62 ** np.arange(12)
_NEWCOMERS = 80
_MOST_PARENTS = 250


class LassoPath:
    """Models of many small terms. A term's penalty grows with the square root of its price."""

    def __init__(self, sample: Sample, loss: Loss, settings: Settings, hints: np.ndarray) -> None:
        self._sample, self._loss, self._settings, self._hints = sample, loss, settings, hints
        self.model = Model.constant(loss, settings.width)

    @property
    def is_full(self) -> bool:
        """Whether the model has as many terms as it may."""
        return len(self.model.terms) > self._settings.most_terms

    def advance(self, strength: float) -> None:
        """Move to a weaker penalty."""
        for _ in range(2):
            self._descend(*self._working_set(strength))
        self._settings.tick()

    def _working_set(self, strength: float) -> tuple[np.ndarray, np.ndarray]:
        """Return the current terms and those most eager to enter, with their penalties."""
        sample, loss, terms = self._sample, self._loss, self.model.terms
        residual, curvature = loss.pull(self.model.score), loss.curvature(self.model.score)
        strongest = terms[np.argsort(-np.abs(self.model.coefficients), kind="stable")]
        edits = _moves.edits(strongest[:40])
        parents = _terms.union(terms[:1], strongest[:100], edits)[:_MOST_PARENTS]
        no_handicap = np.zeros(sample.n, np.float32)
        singles = _moves.extensions(sample, residual, curvature, terms[:1], no_handicap, 60, 60)
        grown = _moves.extensions(sample, residual, curvature, parents, no_handicap, 150)
        pool = _moves.make_pool(sample, terms, self._hints, singles, grown, edits)

        mean, mean_square = sample.moments(pool)
        variance = mean_square - mean**2
        # The columns of the hints are cheap, as they would be after the hints in a core model.
        n_hints = len(self._hints)
        priced = Prices(sample, np.vstack([self._hints, pool]), self._settings.toll)
        prices = priced.of_adding(list(range(n_hints)))[n_hints:] + 2 * np.log(n_hints)
        prices[0] = 0
        null_variance = loss.size * np.maximum(variance, 0) * loss.variance(loss.y)
        penalties = strength * np.sqrt(np.maximum(prices, 0) * null_variance)
        pull = np.abs(Gram(sample, pool).project(residual))
        eagerness = np.where(variance > 1e-9, pull / (penalties + 1e-300), 0)[len(terms) :]
        room = min(_NEWCOMERS, (eagerness > 1).sum(), self._settings.most_terms + 1 - len(terms))
        newcomers = len(terms) + np.argsort(-eagerness, kind="stable")[:room]
        working = np.append(np.arange(len(terms)), newcomers)
        return pool[working], penalties[working]

    def _descend(self, terms: np.ndarray, penalties: np.ndarray) -> None:
        """Take damped Newton steps; a ridge term makes similar terms share their effect."""
        loss, score = self._loss, self.model.score
        ridge = 4 * penalties * _terms.swings(terms) * np.sqrt(loss.precision)
        gram = Gram(self._sample, terms)
        coefficients = np.zeros(len(terms))
        coefficients[: len(self.model.terms)] = self.model.coefficients

        def objective(coefficients: np.ndarray, score: np.ndarray) -> float:
            penalty = 2 * penalties @ np.abs(coefficients) + ridge @ coefficients**2
            return float(loss.deviances(score).sum() + penalty)

        gram.weigh(loss.curvature(score))
        hessian = gram.rows(list(range(len(terms))))
        gradient = gram.project(loss.pull(score))
        # Eliminating the constant centres the terms, without which the descent would crawl.
        means = hessian[0] / hessian[0, 0]
        centred = hessian - np.outer(hessian[0], means)
        target = coefficients.copy()
        _coordinate_descent(centred, gradient - gradient[0] * means, penalties, ridge, target)
        step = target - coefficients
        step[0] = gradient[0] / hessian[0, 0] - means @ step
        moved = step != 0
        change, before = (
            self._sample.score(terms[moved], step[moved]),
            objective(coefficients, score),
        )
        for size in (1, 0.5, 0.2):
            if objective(coefficients + size * step, score + size * change) < before:
                coefficients = coefficients + size * step
                kept = (coefficients != 0) | (np.arange(len(terms)) == 0)
                self.model = Model(terms[kept], coefficients[kept], score + size * change)
                return


@kernel
def _coordinate_descent(
    hessian: np.ndarray,
    gradient: np.ndarray,
    penalties: np.ndarray,
    ridge: np.ndarray,
    coefficients: np.ndarray,
) -> None:
    """Minimise the penalised parabola in place, over every coefficient but the first."""
    total = 0.0
    for _ in range(200):
        progress = 0.0
        for k in range(1, len(coefficients)):
            row = hessian[k]
            pull = gradient[k] + row[k] * coefficients[k]
            size = max(abs(pull) - penalties[k], 0.0) / (row[k] + ridge[k] + 1e-12)
            updated = size if pull > 0 else -size
            change = updated - coefficients[k]
            if change != 0:
                coefficients[k] = updated
                progress += row[k] * change**2
                for other in range(len(gradient)):
                    gradient[other] -= change * row[other]
        total += progress
        if progress <= 1e-5 * total:
            break
