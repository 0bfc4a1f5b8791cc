"""How the examples needed for a 3-bit parity depend on the perturbation, the noise and the bits."""

import argparse
import dataclasses
from collections.abc import Iterator
from typing import Any

import pandas as pd

from smoothbook.benchmark.measurements._examples import crossing
from smoothbook.benchmark.measurements._experiments import Experiment, add_options, run_experiments
from smoothbook.benchmark.measurements._race import LEARNERS, TASKS

TASK = "3-bit parity"
# The target is one of the lasso's own products, which makes it the baseline to beat.
NAMES = ("InteractionClassifier", "Algorithm L", "LightGBM", "lasso")
# One at a time. The usual values, which lie between these, are measured by `_examples`.
CHANGES: dict[str, Any] = {"c": (0.0, 0.5), "noise": (0.0, 0.2), "n": (25, 100)}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the options of `measure`."""
    add_options(parser, NAMES, seeds=10)


def measure(**options: Any) -> pd.DataFrame:
    """Return a row per fit, in the columns of the "examples" measurement."""
    return run_experiments(NAMES, experiments, **options)


def experiments(learner: str) -> Iterator[Experiment]:
    """Yield a learner's sweep for each change."""
    for name, values in CHANGES.items():
        for value in values:
            tasks = {TASK: dataclasses.replace(TASKS[TASK], **{name: value})}
            yield crossing(f"effects {name} {value}", tasks, learner, LEARNERS[learner]())
