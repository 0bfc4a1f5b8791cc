"""Accuracy against model size, on the tables in a folder."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from smoothbook._support import check_integer
from smoothbook.benchmark._folder import read_folder
from smoothbook.benchmark._heats import Heat, add_heat_arguments, run_heats
from smoothbook.benchmark._sized import SIZED, count_tests
from smoothbook.benchmark._tasks import Split, TableTask

_MEASURES = {
    "tests": count_tests,
    "refused": lambda model, split: model[-1].n_refused_ if hasattr(model, "steps") else 0,
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the options of `measure`."""
    add = parser.add_argument
    add("folder", type=Path, metavar="TABLES", help="a folder of .csv or .csv.gz files")
    add("--label", default="target", help="the column to predict (default target)")
    add("--rows", type=int, default=2000, help="the most training rows (default 2000)")
    add("--separator", default=",", help=r"what divides the cells (default ,); \t is a tab")
    add("--decimal", default=".", help="the decimal mark (default .)")
    add("--encoding", default="utf-8", help="the files' encoding (default utf-8)")
    add_heat_arguments(parser, SIZED, seeds=3)


def measure(
    folder: Path, label: str, rows: int, separator: str, decimal: str, encoding: str, **options: Any
) -> pd.DataFrame:
    """Return a row per fit. Each seed holds out a quarter of a table, and trains on the rest."""
    check_integer("--rows", rows, 10)
    tables = read_folder(
        folder, label, sep=separator.replace(r"\t", "\t"), decimal=decimal, encoding=encoding
    )
    tasks: dict[str, tuple[TableTask, Split]] = {}
    for name, (X, y) in tables.items():
        task = TableTask(X, y, m=min(rows, len(TableTask(X, y).draw(0).y)))
        tasks[name] = task, task.draw(0)

    def heats(learner: str) -> Iterator[Heat]:
        for name, (task, split) in tasks.items():
            score = "R²" if split.regression else "accuracy"
            for limit, model in SIZED[learner](split.regression):
                sweep = {"tasks": {name: task}, "learners": {learner: model}, "measures": _MEASURES}
                labels = {"m": task.m, "columns": split.X.shape[1], "score": score, "limit": limit}
                yield Heat(f"tables {name} {limit}", sweep, labels)

    return run_heats(SIZED, heats, **options)
