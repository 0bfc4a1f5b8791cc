"""scikit-learn's random forest."""

from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.pipeline import Pipeline, make_pipeline

from smoothbook.benchmark.baselines._encoding import Standardised
from smoothbook.benchmark.baselines._tuning import Tuned, combinations

NAME = "random forest"


def for_bits() -> Tuned:
    candidates = combinations(min_samples_leaf=[3, 1, 10], max_features=[1.0, 0.4, "sqrt"])
    return Tuned(RandomForestClassifier(100), candidates, rows=14_000)


def for_table(regression: bool) -> Pipeline:
    kind = RandomForestRegressor if regression else RandomForestClassifier
    candidates = combinations(min_samples_leaf=[1, 5], max_features=[0.35, 0.8, "sqrt"])
    tuned = Tuned(kind(100), candidates, rows=12_000, regression=regression, on_bits=False)
    return make_pipeline(Standardised(), tuned)
