"""Every learner on every target, at one sample size per target."""

import argparse
from collections.abc import Iterator
from typing import Any

import pandas as pd

from smoothbook.benchmark import FamilyTask, baselines
from smoothbook.benchmark.measurements import _ours
from smoothbook.benchmark.measurements._experiments import Experiment, add_options, run_experiments


def _task(family: str, size: int, m: int, noise: float = 0.1) -> FamilyTask:
    return FamilyTask(family, size, n=50, m=m, c=0.3, noise=noise)


TASKS = {
    "3-bit parity": _task("parity", 3, 250),
    "5-bit parity": _task("parity", 5, 2000),
    "12-bit parity, no noise": _task("parity", 12, 250, noise=0.0),
    "tree": _task("tree", 5, 2000),
    "XOR of trees": _task("xor of trees", 3, 4000),
    "addressing": _task("addressing", 3, 1000),
    "addressed parities": _task("addressed parities", 2, 4000),
    "majority": _task("majority", 21, 1000),
    "DNF": _task("dnf", 8, 1000),
}
LEARNERS = _ours.FOR_BITS | baselines.offering("for_bits")
SETTINGS = ("family", "size", "n", "c", "noise", "m")
MEASURES = {
    "refused": lambda model, split: getattr(model, "n_refused_", 0),
    "exhaustive": lambda model, split: getattr(model, "is_exhaustive_", False),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the options of `measure`."""
    add_options(parser, LEARNERS, seeds=3)


def measure(**options: Any) -> pd.DataFrame:
    """Return a row per fit, with the settings from which its task can be made again."""
    return run_experiments(LEARNERS, experiments, **options)


def experiments(learner: str) -> Iterator[Experiment]:
    """Yield a learner's one sweep."""
    arguments = {"tasks": TASKS, "learners": {learner: LEARNERS[learner]()}, "measures": MEASURES}
    labels = {name: {key: getattr(task, key) for key in SETTINGS} for name, task in TASKS.items()}
    yield Experiment("race", arguments, labels)
