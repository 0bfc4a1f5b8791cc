"""Boosted stumps against scikit-learn's: the whole fit, prediction and memory."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn.ensemble import AdaBoostClassifier

from smoothbook.benchmark.measurements._timing import Comparison, best_seconds, peak_megabytes
from smoothbook.boosting import AdaBoost

_N_ROUNDS = 200


def comparisons(m: int = 20_000) -> Iterator[Comparison]:
    """Boost 200 stumps on `m` noisy examples of 50 reals."""
    rng = np.random.default_rng(0)
    # scikit-learn works in float32, so this type spares it a conversion.
    X = rng.standard_normal((m, 50), np.float32)
    y = X[:, :10].sum(axis=1) + rng.standard_normal(m) > 0
    case = f"{_N_ROUNDS} stumps, {m:,} × 50 reals"
    models = (
        AdaBoost(n_estimators=_N_ROUNDS, progress=False),
        AdaBoostClassifier(n_estimators=_N_ROUNDS, random_state=0),
    )
    fits = [partial(model.fit, X, y) for model in models]
    ours, theirs = best_seconds(*fits)
    yield Comparison(f"boosting fit, {case}", "scikit-learn", "s", ours, theirs)
    ours, theirs = best_seconds(*(partial(model.predict, X) for model in models))
    yield Comparison(f"boosting predict, {case}", "scikit-learn", "s", ours, theirs)
    peak = peak_megabytes(fits[0])
    yield Comparison(f"boosting memory, {case}", "the input", "MB", peak, X.nbytes / 1e6)
