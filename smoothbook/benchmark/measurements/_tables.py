"""Accuracy against model size, on the tables in a folder."""

import argparse
import dataclasses
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import pandas as pd
from sklearn.pipeline import Pipeline

from smoothbook._support import check_integer
from smoothbook.benchmark import TableTask, baselines
from smoothbook.benchmark.measurements import _folder, _ours
from smoothbook.benchmark.measurements._experiments import Experiment, add_options, run_experiments

LEARNERS: dict[str, Callable[[bool], Any]] = {**_ours.BY_SIZE, **baselines.offering("by_size")}


def count_tests(fitted: Any, split: Any = None) -> int:
    """Count a tree's inner nodes, or a sum's factors and main effects, as often as they appear."""
    if not isinstance(fitted, Pipeline):
        return sum(score.n_tests for score in fitted._scores)
    model = fitted[-1].model_
    if hasattr(model, "n_tests_"):
        return model.n_tests_
    if hasattr(model, "booster_"):
        return int(model.booster_.feature_importance("split").sum())
    if hasattr(model, "complexity_"):
        return model.complexity_
    return (model.graph_ if hasattr(model, "graph_") else model.tree_).n_tests


_MEASURES = {
    "tests": count_tests,
    "refused": lambda model, split: model[-1].n_refused_ if hasattr(model, "steps") else 0,
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the options of `measure`."""
    _folder.add_options(parser)
    parser.add_argument("--rows", type=int, default=2000, help="most training rows (default 2000)")
    add_options(parser, LEARNERS, seeds=3)


def measure(rows: int, **options: Any) -> pd.DataFrame:
    """Return a row per fit. Each seed holds out a quarter of a table, and trains on the rest."""
    check_integer("--rows", rows, 10)
    tasks, options = _folder.read_tasks(**options)
    return run_experiments(LEARNERS, partial(experiments, tasks, rows), **options)


def experiments(tasks: dict[str, TableTask], rows: int, learner: str) -> Iterator[Experiment]:
    """Yield a learner's sweep of each table under each limit."""
    for name, whole in tasks.items():
        task = dataclasses.replace(whole, m=min(rows, len(whole.draw(0).y)))
        score = "R²" if task.regression else "accuracy"
        for limit, model in LEARNERS[learner](bool(task.regression)):
            sweep = {"tasks": {name: task}, "learners": {learner: model}, "measures": _MEASURES}
            labels = {"m": task.m, "columns": task.X.shape[1], "score": score, "limit": limit}
            yield Experiment(f"tables {name} {limit}", sweep, {name: labels})
