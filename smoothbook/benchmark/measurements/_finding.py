"""False interactions in additive targets, and the power to find a planted pair."""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from smoothbook.benchmark import Split, Task, baselines
from smoothbook.benchmark.measurements import _ours
from smoothbook.benchmark.measurements._additive import COLUMNS, RESPONSES, standardised
from smoothbook.benchmark.measurements._experiments import Experiment, add_options, run_experiments

LEARNERS: dict[str, Callable[[bool], Any]] = {_ours.INTERACTION_LEARNER: _ours.for_finding}
LEARNERS |= baselines.offering("for_finding")
SIZES = 0.0, 0.08, 0.16  # Of the planted pair, in standard deviations of the additive score.
_N_COLUMNS, _NOISE = 20, 0.5


@dataclass(frozen=True)
class _Score:
    """A sum of main effects and a planted product, each standardised over the rows given."""

    effects: np.ndarray
    pair: tuple[int, ...]
    size: float

    def __call__(self, X: np.ndarray) -> np.ndarray:
        product = standardised(X[:, self.pair]).prod(axis=1)
        return standardised(X @ self.effects) + self.size * standardised(product)


@dataclass(frozen=True)
class Design(Task):
    """A noisy score of 20 columns, seen through a response."""

    columns: str
    response: str
    size: float = 0.0
    m: int = 1000

    def draw(self, seed: int) -> Split:
        """Make the data of one seed. Only the labels depend on `size`."""
        kinds = list(COLUMNS).index(self.columns), list(RESPONSES).index(self.response)
        rng = np.random.default_rng([seed, *kinds])
        X = COLUMNS[self.columns](rng, (2 * self.m, _N_COLUMNS))
        pair = tuple(sorted(rng.choice(_N_COLUMNS, 2, replace=False).tolist()))
        score = _Score(rng.normal(size=_N_COLUMNS), pair, self.size)
        y = RESPONSES[self.response](rng, score(X) + rng.normal(0, _NOISE, len(X)))
        y = y.astype(float if self.is_regression else int)
        return Split(X[: self.m], y[: self.m], X[self.m :], y[self.m :], self.is_regression, score)

    @property
    def is_regression(self) -> bool:
        """Whether the response is a quantity."""
        return self.response != "threshold"


DESIGNS = {
    "additive bits": Design("bits", "straight"),
    "additive reals": Design("real", "straight"),
    "detection limit": Design("bits", "floor"),
    "exponential scale": Design("genotypes", "exponential"),
    "thresholded score": Design("bits", "threshold"),
    "linked bits": Design("linked bits", "straight"),
    "linked and saturating": Design("linked bits", "sigmoid"),
}
MEASURES = {
    "reported": lambda model, split: len(model.reported_),
    "found": lambda model, split: split.target.pair in model.reported_,
    "first": lambda model, split: split.target.pair == model.first_,
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the options of `measure`."""
    add_options(parser, LEARNERS, seeds=20)


def measure(**options: Any) -> pd.DataFrame:
    """Return a row per fit. At size 0, every interaction that is reported is false."""
    return run_experiments(LEARNERS, experiments, **options)


def experiments(learner: str) -> Iterator[Experiment]:
    """Yield a learner's sweeps, of quantities and of classes."""
    for kind, regression in (("quantities", True), ("classes", False)):
        tasks = {name: one for name, one in DESIGNS.items() if one.is_regression == regression}
        arguments = {
            "tasks": tasks,
            "learners": {learner: LEARNERS[learner](regression)},
            "grid": {"size": SIZES},
            "measures": MEASURES,
        }
        yield Experiment(f"finding {kind}", arguments, {name: {} for name in tasks})
