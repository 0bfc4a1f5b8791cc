"""Read a folder of CSV files, each a table with a header row and a column of labels."""

import argparse
import dataclasses
import math
import zlib
from collections.abc import Collection
from pathlib import Path
from typing import Any

import pandas as pd

from smoothbook.benchmark import TableTask
from smoothbook.benchmark.measurements._csv_table import Dialect, read_table
from smoothbook.tables import Columns

_ENDINGS = (".csv", ".csv.gz")
_FEWEST_ROWS = 20
_MOST_PLAIN_CLASSES = 20
_FEWEST_ROWS_PER_CLASS = 3  # On average. Whole numbers that repeat less are quantities.


def add_options(parser: argparse.ArgumentParser) -> None:
    """Add the options that `read_tasks` takes."""
    add = parser.add_argument
    add("folder", type=Path, metavar="TABLES", help="a folder of .csv or .csv.gz files")
    add("--label", default="target", help="the column to predict (default target)")
    for kind in ("classes", "quantities"):
        meaning = f"the labels of these tables are {kind}; with no name, those of all others are"
        add(f"--{kind}", nargs="*", metavar="TABLE", help=meaning)
    add("--separator", default=",", help=r"what divides the cells (default ,); \t is a tab")
    add("--decimal", default=".", help="the decimal mark (default .)")
    add("--thousands", default="", help="the mark between thousands (default none)")
    add("--encoding", default="utf-8", help="the files' encoding (default utf-8)")
    add("--dates", metavar="FORM", help="how dates are written, as %%d/%%m/%%Y")
    add("--missing", nargs="+", default=[], metavar="TEXT", help="cells that mean a missing value")
    add("--text", nargs="+", default=[], metavar="COLUMN", help="columns whose values are names")
    add("--case", choices=["keep", "ignore"], help="for values that differ by case or a full stop")


def read_tasks(
    folder: Path,
    label: str = "target",
    classes: Collection[str] | None = None,
    quantities: Collection[str] | None = None,
    **options: Any,
) -> tuple[dict[str, TableTask], dict[str, Any]]:
    """Return a task for each file, by its name, and the options that were not about files."""
    flags = {one.name: options.pop(one.name, one.default) for one in dataclasses.fields(Dialect)}
    flags["separator"] = flags["separator"].replace(r"\t", "\t")
    for flag in ("separator", "decimal"):
        if len(flags[flag]) != 1:
            raise ValueError(f"--{flag} must be one character, got {flags[flag]!r}.")
    tables = read_folder(folder, label, Dialect(**flags))
    for name in {*(classes or ()), *(quantities or ())} - set(tables):
        raise ValueError(f"{folder} has no table {name!r}. Its tables are {', '.join(tables)}.")
    tasks = {}
    for name, (X, y) in tables.items():
        told = [name in (one or ()) for one in (classes, quantities)]
        told = told if any(told) else [one is not None and not one for one in (classes, quantities)]
        if all(told):
            raise ValueError(f"The table {name!r} is under both --classes and --quantities.")
        regression = told[1] if any(told) else _holds_quantities(name, y)
        if regression and y.dtype.kind not in "iuf":
            raise ValueError(f"The labels of {name!r} are not numbers, and so not quantities.")
        labels = y.astype(str) if not regression and y.dtype.kind == "f" and (y % 1).any() else y
        tasks[name] = TableTask(X, labels, regression=regression)
    return tasks, options


def _holds_quantities(name: str, y: pd.Series) -> bool:
    if y.dtype.kind not in "iuf":
        return False
    if (y % 1).any() or _MOST_PLAIN_CLASSES < y.nunique() > len(y) / _FEWEST_ROWS_PER_CLASS:
        return True
    if y.nunique() > _MOST_PLAIN_CLASSES:
        raise ValueError(
            f"The labels of {name!r} are {y.nunique()} different whole numbers, which could name "
            f"classes or measure something. Use --classes {name!r} or --quantities {name!r}."
        )
    return False


def read_folder(
    folder: Path, label: str, dialect: Dialect
) -> dict[str, tuple[pd.DataFrame, pd.Series]]:
    """Return each file's columns and labels, by its name."""
    tables: dict[str, tuple[pd.DataFrame, pd.Series]] = {}
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or not path.name.lower().endswith(_ENDINGS):
            continue
        name = path.name[: path.name.lower().rindex(".csv")]
        if name in tables:
            raise ValueError(f"Two files in {folder} would both be the table {name!r}.")
        try:
            tables[name] = _checked(*read_table(path, label, dialect))
        except (ValueError, LookupError, OSError, EOFError, zlib.error) as error:
            raise ValueError(f"{path}: {error}") from None
    if not tables:
        raise ValueError(f"{folder} holds no {' or '.join(_ENDINGS)} file.")
    return tables


def _checked(X: pd.DataFrame, y: pd.Series) -> tuple[pd.DataFrame, pd.Series]:
    if len(y) < _FEWEST_ROWS:
        raise ValueError(f"it has {len(y)} rows, and a benchmark needs {_FEWEST_ROWS}.")
    for line in y.index[y.isna()]:
        raise ValueError(f"line {line} has no {y.name!r}. Fill it in, or delete the line.")
    if _ends_with_total(y):
        raise ValueError(f"line {y.index[-1]} holds the total of {y.name!r}. Delete that line.")
    if X.shape[1] == 0:
        raise ValueError(f"it has no column but {y.name!r}.")
    X, y = X.reset_index(drop=True), y.reset_index(drop=True)
    # Every learner gets the same columns, read from the whole table.
    columns, _ = Columns.learn(X)
    return X.drop(columns=X.columns[columns.identifiers]), y


def _ends_with_total(y: pd.Series) -> bool:
    """Labels of -1 and 1 can add up to the last one by chance, so a total must be a new value."""
    if y.dtype.kind not in "iuf":
        return False
    above, last = y.iloc[:-1], y.iloc[-1]
    return math.isclose(above.sum(), last, rel_tol=1e-3) and not (above == last).any()
