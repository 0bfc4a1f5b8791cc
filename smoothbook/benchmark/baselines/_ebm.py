"""The Explainable Boosting Machine of interpret-core: boosted main effects, and then some pairs."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator

NAME = "Explainable Boosting Machine"
# Its default is 14 bags. They only average, and would take several times as long as any other fit.
_BAGS = 4
_PAIRS_TO_RANK = 10


def _machine(regression: bool, **settings: Any) -> Any:
    from interpret.glassbox import ExplainableBoostingClassifier, ExplainableBoostingRegressor

    kind = ExplainableBoostingRegressor if regression else ExplainableBoostingClassifier
    return kind(outer_bags=_BAGS, n_jobs=1, random_state=None, **settings)


class RankedPairs(BaseEstimator):
    """Reports the pairs that a machine picks. It picks a fixed number, and tests none."""

    def __init__(self, machine: Any) -> None:
        self.machine = machine

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        """Fit the machine, and rank its pairs by their importance."""
        ranked = np.argsort(-self.machine.fit(X, y).term_importances(), kind="stable")
        terms = [tuple(sorted(self.machine.term_features_[index])) for index in ranked]
        self.reported_ = [term for term in terms if len(term) > 1]
        self.first_ = self.reported_[0] if self.reported_ else None
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        """Predict with the machine."""
        return self.machine.predict(X)


def for_table(regression: bool) -> Any:
    return _machine(regression)


def for_finding(regression: bool) -> RankedPairs:
    return RankedPairs(_machine(regression, interactions=_PAIRS_TO_RANK))
