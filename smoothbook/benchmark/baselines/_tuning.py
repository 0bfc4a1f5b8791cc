"""Choose a learner's settings by validation, within a fixed amount of work.

Work is counted in rows fitted and not in seconds, so that every machine makes the same choice.
"""

import itertools
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from scipy.special import expit, softmax
from sklearn.base import BaseEstimator, clone
from sklearn.model_selection import KFold

from smoothbook._support import TooLargeError
from smoothbook.fourier import SearchFailedError

N_FOLDS = 5
# Starting a fit costs about as much as this many rows.
_OVERHEAD_ROWS = 600
_ROUNDS_PER_CHECK = 10


def combinations(**values: list[Any]) -> list[dict[str, Any]]:
    """List every way to give each name one of its values, the last name varying fastest."""
    return [dict(zip(values, row, strict=True)) for row in itertools.product(*values.values())]


class Tuned(BaseEstimator):
    """Try `candidates` in order on held-out fifths of the rows, and refit the best on all of them.

    `rows` is the work allowed: a sample of m rows gets `rows / (m + 600)` trial fits, and at least
    `fewest_fits`. They go first to more candidates, and then to more folds. A booster's number of
    rounds is chosen too. With `on_bits`, the learner gets X as 0 and 1. Classes are numbered
    from 0. Candidates that are too large to fit are counted in `n_refused_`.
    """

    def __init__(
        self,
        estimator: Any,
        candidates: Sequence[dict[str, Any]],
        rows: int,
        fewest_fits: int = 3,
        regression: bool = False,
        on_bits: bool = True,
        random_state: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.candidates = candidates
        self.rows = rows
        self.fewest_fits = fewest_fits
        self.regression = regression
        self.on_bits = on_bits
        self.random_state = random_state

    def fit(self, X: Any, y: np.ndarray) -> Self:
        """Choose `settings_`, and fit `model_` with them."""
        X = self._matrix(X)
        if not self.regression:
            self.classes_, y = np.unique(y, return_inverse=True)
        n_fits = max(self.fewest_fits, self.rows // (len(y) + _OVERHEAD_ROWS))
        candidates = self.candidates[:n_fits]
        n_folds = min(N_FOLDS, n_fits // len(candidates))
        folds = list(KFold(N_FOLDS, shuffle=True, random_state=self.random_state).split(y))
        has_choice = len(candidates) > 1 or "n_estimators" in self.estimator.get_params()
        scored, refusals = [] if has_choice else [(0.0, candidates[0])], []
        for candidate in candidates if has_choice else ():
            try:
                scored.append(self._validate(candidate, X, y, folds[:n_folds]))
            except (TooLargeError, SearchFailedError) as refusal:
                refusals.append(refusal)
        self.n_refused_ = len(refusals)
        self.is_exhaustive_ = n_fits >= N_FOLDS * len(self.candidates)
        for _, self.settings_ in sorted(scored, key=lambda pair: pair[0]):
            try:
                self.model_ = self._copy(self.settings_).fit(X, y)
                return self
            except (TooLargeError, SearchFailedError) as refusal:  # All rows can be too many.
                refusals.append(refusal)
                self.n_refused_ += 1
        raise refusals[-1]

    def predict(self, X: Any) -> np.ndarray:
        """Predict with the refitted model."""
        predicted = self.model_.predict(self._matrix(X))
        return predicted if self.regression else self.classes_[predicted.astype(int)]

    def _matrix(self, X: Any) -> np.ndarray:
        return (np.asarray(X) > 0).astype(np.int8) if self.on_bits else np.asarray(X)

    def _copy(self, settings: dict[str, Any]) -> Any:
        return clone(self.estimator).set_params(**clone(settings, safe=False))

    def _validate(
        self, candidate: dict[str, Any], X: np.ndarray, y: np.ndarray, folds: list[Any]
    ) -> tuple[float, dict[str, Any]]:
        curves = []
        for train, test in folds:
            model = self._copy(candidate).fit(X[train], y[train])
            curves.append(self._losses(model, X[test], y[test]))
        # A fold that stopped early keeps its last loss.
        length = max(map(len, curves))
        losses = np.mean([np.pad(curve, (0, length - len(curve)), "edge") for curve in curves], 0)
        best = int(losses.argmin())
        return losses[best], {**candidate, "n_estimators": best + 1} if length > 1 else candidate

    def _losses(self, model: Any, X: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Return the held-out loss after each round, or just one if there are no rounds."""
        if hasattr(model, "booster_"):
            return _lightgbm_losses(model, X, y, self.regression)
        is_staged = hasattr(model, "staged_predict")
        stages = list(model.staged_predict(X)) if is_staged else []
        predicted = np.array(stages or [model.predict(X)])
        return np.mean((predicted - y) ** 2 if self.regression else predicted != y, axis=1)


def _lightgbm_losses(model: Any, X: np.ndarray, y: np.ndarray, regression: bool) -> np.ndarray:
    """Use the squared error of the probabilities, a steadier guide than the error rate."""
    n_rounds = model.booster_.current_iteration()
    losses, score, rows = np.full(n_rounds, np.inf), 0.0, X.astype(np.float32)
    for start in range(0, n_rounds, _ROUNDS_PER_CHECK):
        score = score + model.booster_.predict(
            rows, start, _ROUNDS_PER_CHECK, raw_score=True, num_threads=1
        )
        if regression:
            misses = score - y
        elif np.ndim(score) == 1:
            misses = expit(score) - y
        else:
            misses = softmax(score, axis=1) - (y[:, None] == model.classes_)
        losses[min(start + _ROUNDS_PER_CHECK, n_rounds) - 1] = np.mean(misses**2)
    return losses
