"""Learners that are held to a number of tests: the yes-or-no questions in a model."""

from collections.abc import Iterator
from typing import Any, TypeAlias

from sklearn.pipeline import Pipeline, make_pipeline

from smoothbook.benchmark.baselines._tuning import Tuned
from smoothbook.tables import BitEncoder

Sized: TypeAlias = Iterator[tuple[str, Any]]
TEST_LIMITS = (4, 16, 64)


def on_encoded_bits(estimator: Any, candidates: list[dict[str, Any]], **tuning: Any) -> Pipeline:
    """Tune a learner on the questions of `BitEncoder`, so that all are offered the same ones."""
    return make_pipeline(BitEncoder(), Tuned(estimator, candidates, **tuning))
