"""The examples needed for 5% error, in steps of √2, by the leading learners on each target."""

import argparse
import math
from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from smoothbook.benchmark import FamilyTask
from smoothbook.benchmark.measurements import _race
from smoothbook.benchmark.measurements._experiments import Experiment, add_options, run_experiments
from smoothbook.trees import OptimalTreeClassifier

ERROR = 0.05
SIZES = [round(1000 * 2 ** (step / 2)) for step in range(-13, 21)]
TASKS = {name: task for name, task in _race.TASKS.items() if task.noise}
TOLD_DEPTH = "optimal tree, told the depth"
# The targets that are trees within an exact search's reach. It could never learn the others.
DEPTHS = {"3-bit parity": 3, "addressing": 4, "5-bit parity": 5, "tree": 5, "addressed parities": 5}
# Where each search gives up: beyond, it would cost much and could not change who leads.
MOST_EXAMPLES = {
    "InteractionClassifier": 16_000,
    "Algorithm L": 1_024_000,
    "LightGBM": 45_255,
    "optimal tree": 2000,
    TOLD_DEPTH: 2000,
    "lasso": 4000,
    "logistic regression": 4000,
    "FIGS": 4000,
    "random forest": 4000,
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the options of `measure`."""
    add_options(parser, MOST_EXAMPLES, seeds=10)


def measure(**options: Any) -> pd.DataFrame:
    """Return a row per fit. `examples_needed` reduces them to a sample size per seed."""
    return run_experiments(MOST_EXAMPLES, experiments, **options)


def experiments(learner: str) -> Iterator[Experiment]:
    """Yield a learner's sweeps. pystreed's tuning stops at depth 4."""
    if learner == TOLD_DEPTH:
        for depth in sorted(set(DEPTHS.values())):
            tasks = {name: TASKS[name] for name in DEPTHS if DEPTHS[name] == depth}
            tree = OptimalTreeClassifier(depth, effort=math.inf)
            yield crossing(f"examples at depth {depth}", tasks, learner, tree)
    else:
        names = [one for one in TASKS if learner != "optimal tree" or DEPTHS.get(one, 5) <= 4]
        tasks = {name: TASKS[name] for name in names}
        yield crossing("examples", tasks, learner, _race.LEARNERS[learner]())


def crossing(title: str, tasks: Mapping[str, FamilyTask], name: str, learner: Any) -> Experiment:
    """Describe the search for the sample size at which a learner's error falls to 5%."""
    arguments = {
        "tasks": tasks,
        "learners": {name: learner},
        "grid": {"m": [m for m in SIZES if m <= MOST_EXAMPLES[name]]},
        "measures": _race.MEASURES,
        "until_error": ERROR,
        "near_crossing": True,
    }
    settings = [key for key in _race.SETTINGS if key != "m"]
    labels = {one: {key: getattr(task, key) for key in settings} for one, task in tasks.items()}
    return Experiment(title, arguments, labels)
