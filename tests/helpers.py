"""Tools that several test files share."""

import numpy as np
from hypothesis import strategies as st
from scipy import sparse
from scipy.stats import binom

import smoothbook as sb

seeds = st.integers(0, 2**32 - 1)


def random_distribution(n, rng, largest=0.9):
    return sb.ProductDistribution(np.random.default_rng(rng).uniform(-largest, largest, n))


def assert_same_terms(found, expected, tolerance=1e-9):
    """Compare coefficient dictionaries, reading an absent set as 0."""
    for bits in found.keys() | expected.keys():
        assert abs(found.get(bits, 0) - expected.get(bits, 0)) <= tolerance, bits


def expected_failures(estimator):
    """Name the checks of scikit-learn that an estimator fails by design, with the reasons."""
    failures, kind = {}, type(estimator).__name__
    if kind.startswith(("DecisionGraph", "Interaction")) and not estimator.counts:
        failures["check_sample_weight_equivalence_on_dense_data"] = "It applies with counts=True."
    if kind.startswith("OptimalTree") and estimator.leaf_cost == "auto" and not estimator.counts:
        failures["check_sample_weight_equivalence_on_dense_data"] = "It applies with counts=True."
    is_free = getattr(estimator, "leaf_cost", None) == 0
    if kind in ("TopDownTreeClassifier", "AdaBoost", "BoostingTree") or is_free:
        failures["check_class_weight_classifiers"] = (
            "It fits the rows as well as it can, whatever their weights. scikit-learn's own trees "
            "pass only because the check sets their min_weight_fraction_leaf."
        )
    return failures


class Binarising:
    """Put before a learner of bits, so that it can meet scikit-learn's real-valued checks.

    Each column is cut at its training mean. Bits, and what the learner should refuse, go through.
    """

    def _binarise(self, X, fitting=False):
        if sparse.issparse(X):
            return X
        values = np.asarray(X)
        if values.ndim != 2 or values.size == 0 or values.dtype.kind in "bc":
            return X
        values = values.astype(float)
        if not np.isfinite(values).all():
            return X
        if fitting:
            self._cuts = values.mean(axis=0)
        cuts = getattr(self, "_cuts", np.empty(0))
        bits = values > (cuts if len(cuts) == values.shape[1] else 0)
        return type(X)(bits, columns=X.columns) if hasattr(X, "columns") else bits

    def fit(self, X, y):
        return super().fit(self._binarise(X, fitting=True), y)

    def predict(self, X):
        return super().predict(self._binarise(X))

    def predict_proba(self, X):
        return super().predict_proba(self._binarise(X))

    def decision_function(self, X):
        return super().decision_function(self._binarise(X))


def assert_rate_at_most(events, rate):
    """Fail one time in 500 at this rate. Refuse a test too small to catch 2.5 times the rate."""
    events = list(events)
    most = binom.isf(0.002, len(events), rate)
    assert binom.cdf(most, len(events), 2.5 * rate) < 0.1, "too few trials"
    assert sum(events) <= most
