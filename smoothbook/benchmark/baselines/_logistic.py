"""Logistic regression, with an L1 or an L2 penalty."""

from sklearn.linear_model import LogisticRegression

from smoothbook.benchmark.baselines._tuning import Tuned, combinations

NAME = "logistic regression"


def for_bits() -> Tuned:
    candidates = combinations(C=[0.3, 0.1, 1.0, 0.03, 10.0], l1_ratio=[1.0, 0.0])
    # liblinear penalises the intercept too, unless its column is large.
    model = LogisticRegression(solver="liblinear", intercept_scaling=10)
    return Tuned(model, candidates, rows=200_000)
