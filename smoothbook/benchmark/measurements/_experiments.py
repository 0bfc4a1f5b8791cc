"""What the measurements that are sweeps share: options, and running a learner at a time."""

import argparse
import warnings
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from smoothbook.benchmark import load_results, sweep


class Experiment(NamedTuple):
    """The arguments of one sweep, and further columns for the rows of each of its tasks."""

    name: str
    arguments: dict[str, Any]
    labels: dict[str, dict[str, Any]]


def add_options(parser: argparse.ArgumentParser, names: Collection[str], seeds: int) -> None:
    """Add the options that `run_experiments` takes."""
    parser.add_argument("--seeds", type=int, default=seeds, help=f"how many (default {seeds})")
    parser.add_argument("--jobs", type=int, default=-1, help="workers (default -1, one per core)")
    parser.add_argument(
        "--learners",
        nargs="+",
        choices=list(names),
        metavar="NAME",
        help=f"run only these, of: {', '.join(names)}",
    )
    parser.add_argument(
        "--base",
        type=Path,
        metavar="RESULTS",
        help="take the other learners' rows from this earlier output",
    )
    parser.add_argument(
        "--journal",
        type=Path,
        metavar="FOLDER",
        help="save every fit here, in a subfolder per learner, and resume from what is there",
    )


def run_experiments(
    names: Collection[str],
    experiments_of: Callable[[str], Iterable[Experiment]],
    seeds: int,
    jobs: int,
    learners: list[str] | None,
    base: Path | None,
    journal: Path | None,
) -> pd.DataFrame:
    """Run the experiments of each chosen learner, and return the rows in the order of `names`."""
    earlier = None if base is None else load_results(base)
    # Listing every experiment first finds a missing library before any time is spent.
    experiments = {name: list(experiments_of(name)) for name in learners or names}
    tables = []
    for name in names:
        if name in experiments:
            folder = None if journal is None else journal / name
            finished = _run(experiments[name], seeds, jobs, folder)
            tables += [table.assign(learner=name) for table in finished]
        elif earlier is not None:
            tables.append(earlier[earlier["learner"] == name])
    if all(table.empty for table in tables):
        raise ValueError("None of the chosen learners takes part in this measurement.")
    return pd.concat([table for table in tables if len(table)], ignore_index=True)


def _run(
    experiments: list[Experiment], seeds: int, jobs: int, folder: Path | None
) -> Iterable[pd.DataFrame]:
    if folder is not None:
        folder.mkdir(parents=True, exist_ok=True)
    for experiment in experiments:
        path = None if folder is None else folder / f"{experiment.name}.csv"
        with warnings.catch_warnings():  # Learners that are out of their depth say so at length.
            warnings.simplefilter("ignore")
            table = sweep(**experiment.arguments, seeds=seeds, n_jobs=jobs, path=path)
        for column, values in pd.DataFrame.from_dict(experiment.labels, "index").items():
            table.insert(table.columns.get_loc("seed"), column, table["task"].map(values))
        yield table.round({"seconds": 3})
