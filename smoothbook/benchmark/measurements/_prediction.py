"""Test error on the tables in a folder, beside the tools that their users would pick."""

import argparse
import dataclasses
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import pandas as pd

from smoothbook._support import check_integer
from smoothbook.benchmark import TableTask, baselines
from smoothbook.benchmark.measurements import _folder, _ours
from smoothbook.benchmark.measurements._experiments import Experiment, add_options, run_experiments
from smoothbook.tables import Columns

LEARNERS: dict[str, Callable[[bool], Any]] = {_ours.INTERACTION_LEARNER: _ours.interaction_learner}
LEARNERS |= baselines.offering("for_table")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the options of `measure`."""
    _folder.add_options(parser)
    rows = "the most training rows of each fit (default 200 2000)"
    parser.add_argument("--rows", type=int, nargs="+", default=[200, 2000], help=rows)
    add_options(parser, LEARNERS, seeds=5)


def measure(rows: list[int], **options: Any) -> pd.DataFrame:
    """Return a row per fit. Each seed holds out a quarter of a table, and trains on the rest."""
    sizes = [check_integer("--rows", size, 10) for size in rows]
    tasks, options = _folder.read_tasks(**options)
    return run_experiments(LEARNERS, partial(experiments, tasks, sizes), **options)


def experiments(
    tasks: dict[str, TableTask], sizes: list[int], learner: str
) -> Iterator[Experiment]:
    """Yield a learner's sweep of each table."""
    for name, task in tasks.items():
        split = task.draw(0)
        arguments = {
            "tasks": {name: dataclasses.replace(task, X=_floats_and_categories(task.X))},
            "learners": {learner: LEARNERS[learner](split.regression)},
            "grid": {"m": sorted({min(size, len(split.y)) for size in sizes})},
        }
        labels = {"columns": task.X.shape[1], "score": "R²" if split.regression else "accuracy"}
        yield Experiment(f"prediction {name}", arguments, {name: labels})


def _floats_and_categories(X: pd.DataFrame) -> pd.DataFrame:
    """Give outside learners the columns as ours read them."""
    columns, matrix = Columns.learn(X)
    levels = X.columns[columns.n_levels > 0]
    frame = pd.DataFrame(matrix, X.index, X.columns, dtype=float)
    return frame.assign(**{name: X[name].astype("category") for name in levels})
