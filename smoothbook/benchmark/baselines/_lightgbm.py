"""LightGBM's gradient-boosted trees."""

from typing import Any

from sklearn.pipeline import Pipeline, make_pipeline

from smoothbook.benchmark.baselines._encoding import Standardised
from smoothbook.benchmark.baselines._sizes import TEST_LIMITS, Sized, on_encoded_bits
from smoothbook.benchmark.baselines._tuning import Tuned, combinations

NAME = "LightGBM"
_SHAPE = "num_leaves", "learning_rate", "min_child_samples"


def quiet_model(regression: bool = False, **settings: Any) -> Any:
    """Return a LightGBM whose result does not depend on its own timing of the machine."""
    from lightgbm import LGBMClassifier, LGBMRegressor

    kind = LGBMRegressor if regression else LGBMClassifier
    return kind(n_jobs=1, verbose=-1, deterministic=True, force_row_wise=True, **settings)


def for_bits() -> Tuned:
    shapes = [
        *[(16, 0.1, 2), (8, 0.1, 5), (6, 0.3, 5), (2, 0.3, 5), (31, 0.1, 20)],
        *[(12, 0.3, 2), (24, 0.05, 2), (4, 0.3, 2), (12, 0.03, 2), (8, 0.6, 5)],
    ]
    candidates = [dict(zip(_SHAPE, shape, strict=True)) for shape in shapes]
    return Tuned(quiet_model(n_estimators=600), candidates, rows=34_000, fewest_fits=4)


def for_table(regression: bool) -> Pipeline:
    shapes = (31, 0.05, 20), (8, 0.05, 5), (31, 0.05, 3), (4, 0.1, 10), (2, 0.2, 3), (16, 0.1, 10)
    candidates = [dict(zip(_SHAPE, shape, strict=True)) for shape in shapes]
    model = quiet_model(regression, n_estimators=500, subsample=0.8, subsample_freq=1)
    tuned = Tuned(model, candidates, rows=32_000, regression=regression, on_bits=False)
    return make_pipeline(Standardised(), tuned)


def by_size(regression: bool) -> Sized:
    model = quiet_model(regression, min_child_samples=5)
    for tests in (*TEST_LIMITS, 256):
        shapes = [
            {"num_leaves": each + 1, "n_estimators": tests // each, "learning_rate": rate}
            for rate in (1.0, 0.5)
            for each in (1, 4, 16)
            if each <= tests
        ]
        yield (
            f"{tests} tests",
            on_encoded_bits(model, shapes, rows=0, fewest_fits=6, regression=regression),
        )
    shapes = combinations(
        min_child_samples=[5, 20], learning_rate=[0.1, 0.03], num_leaves=[8, 31, 4]
    )
    long = quiet_model(regression, n_estimators=400)
    yield "none", on_encoded_bits(long, shapes, rows=100_000, regression=regression)
