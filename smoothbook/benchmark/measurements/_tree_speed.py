"""Top-down trees against scikit-learn's and LightGBM's: whole fits, prediction and memory."""

from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from smoothbook.benchmark.measurements._timing import Comparison, best_seconds, peak_megabytes
from smoothbook.targets import ProductDistribution, flip_labels, majority
from smoothbook.trees import TopDownTreeClassifier

_N_LEAVES = 256


def comparisons(m: int = 200_000) -> Iterator[Comparison]:
    """Fit Gini trees, with 256 leaves and in full, to `m` noisy examples of bits and of reals."""
    rng = np.random.default_rng(0)
    bits = ProductDistribution.uniform(100).sample(m, rng)
    votes = flip_labels(majority(range(15))(bits), 0.1, rng)
    # scikit-learn works in float32, so this type spares it a conversion.
    reals = rng.standard_normal((m, 50), np.float32)
    score = reals[:, :5].sum(axis=1) + reals[:, 5] * reals[:, 6] + rng.standard_normal(m)

    yield from _against_scikit_learn(f"{m:,} × 100 bits", bits, votes)
    if find_spec("lightgbm"):
        yield _against_lightgbm(f"{m:,} × 100 bits", bits, votes)
    yield from _against_scikit_learn(f"{m:,} × 50 reals", reals, score > 0)


def _against_scikit_learn(data: str, X: np.ndarray, y: np.ndarray) -> Iterator[Comparison]:
    TopDownTreeClassifier(2).fit(X, y)  # Compile, so that one timing of each fit is enough.
    for n_leaves, tree in ((_N_LEAVES, f"{_N_LEAVES} leaves"), (None, "full")):
        case = f"{tree}, {data}"
        models = TopDownTreeClassifier(n_leaves), DecisionTreeClassifier(max_leaf_nodes=n_leaves)
        fits = [partial(model.fit, X, y) for model in models]
        ours, theirs = best_seconds(*fits, repeats=1)
        yield Comparison(f"tree fit, {case}", "scikit-learn", "s", ours, theirs)
        ours, theirs = best_seconds(*(partial(model.predict, X) for model in models), repeats=5)
        yield Comparison(f"tree predict, {case}", "scikit-learn", "s", ours, theirs)
        peak = peak_megabytes(fits[0])
        yield Comparison(f"tree memory, {case}", "the input", "MB", peak, X.nbytes / 1e6)


def _against_lightgbm(data: str, X: np.ndarray, y: np.ndarray) -> Comparison:
    from lightgbm import LGBMClassifier

    # Without a fixed layout, LightGBM would spend part of its fit on timing both.
    baseline = LGBMClassifier(
        n_estimators=1, num_leaves=_N_LEAVES, n_jobs=1, force_row_wise=True, verbose=-1
    )
    models = TopDownTreeClassifier(_N_LEAVES), baseline
    ours, theirs = best_seconds(*(partial(model.fit, X, y) for model in models))
    return Comparison(f"tree fit, {_N_LEAVES} leaves, {data}", "LightGBM", "s", ours, theirs)
