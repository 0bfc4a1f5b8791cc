"""The exact tree search against pystreed and ConTree, and on two threads against one.

Each time is that of a whole call of ``fit`` on the same arrays, after compiling. The two solvers
take turns, and each keeps its shortest time. Outside solvers run with their default settings.
"""

import argparse
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone, is_regressor

from smoothbook._support import check_real, map_threads
from smoothbook.benchmark.measurements._csv_table import Dialect
from smoothbook.benchmark.measurements._folder import read_folder
from smoothbook.benchmark.measurements._timing import best_seconds
from smoothbook.tables import BitEncoder
from smoothbook.trees import OptimalTreeClassifier, OptimalTreeRegressor

_MOST_REPEATS, _REPEATED_SECONDS = 9, 10.0
_LEAST_THREADED_SECONDS = 0.1  # A shorter fit is largely steps that threads do not share.
_FEWEST_REAL_LABELS = 21
_THRESHOLDS = 5, 15  # Into which a real column is cut for regression. pystreed's own default is 5.


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the options of `measure`."""
    add = parser.add_argument
    add("--bits", type=Path, metavar="BITS", help="a folder of CSV files of 0/1 columns")
    add("--reals", type=Path, metavar="REALS", help="a folder of CSV files of real columns")
    add("--regression", type=Path, metavar="MIXED", help="a folder whose real targets are used")
    add("--label", default="target", help="the column to predict (default target)")
    add("--limit", type=float, default=600.0, help="seconds for an outside solver (default 600)")


def measure(
    bits: Path | None, reals: Path | None, regression: Path | None, label: str, limit: float
) -> pd.DataFrame:
    """Return a row per comparison. Its ratio is `theirs / ours`, so more is better."""
    from pycontree import ConTree
    from pystreed import STreeDClassifier, STreeDRegressor

    check_real("--limit", limit, 0, np.inf, "()")
    exact: dict[str, Any] = {"leaf_cost": 0, "effort": np.inf, "n_jobs": 1, "progress": False}
    cases: list[tuple[Any, ...]] = []
    for name, X, y in _tables(bits, label):
        if not np.isin(X, (0, 1)).all():
            raise ValueError(f"The table {name!r} in {bits} has values other than 0 and 1.")
        for depth in (4, 5):
            baseline = STreeDClassifier(max_depth=depth, time_limit=limit)
            data = X.to_numpy(np.int32), _numbered(y)
            cases.append(("bits", name, *data, OptimalTreeClassifier(depth, **exact), baseline))
    for name, X, y in _tables(reals, label):
        if X.isna().any(axis=None):
            raise ValueError(f"The table {name!r} in {reals} has missing values.")
        baseline, data = ConTree(max_depth=3, time_limit=limit), (X.to_numpy(float), _numbered(y))
        cases.append(("reals", name, *data, OptimalTreeClassifier(3, **exact), baseline))
    for name, X, y in _tables(regression, label):
        for count in (
            _THRESHOLDS if y.dtype.kind in "iuf" and y.nunique() >= _FEWEST_REAL_LABELS else ()
        ):
            baseline = STreeDRegressor(max_depth=3, cost_complexity=0, time_limit=limit)
            answers = np.asarray(BitEncoder(max_thresholds=count).fit_transform(X)) > 0
            data = answers.astype(np.int32), y.to_numpy(float)
            cases.append(("regression", name, *data, OptimalTreeRegressor(3, **exact), baseline))
    if not cases:
        raise ValueError("There is no table to fit. Give --bits, --reals or --regression.")
    table = pd.DataFrame([row for case in cases for row in _compare(limit, *case)])
    return table.assign(ratio=table["theirs"] / table["ours"])


def _tables(folder: Path | None, label: str) -> Iterator[tuple[str, pd.DataFrame, pd.Series]]:
    for name, (X, y) in read_folder(folder, label, Dialect()).items() if folder else ():
        yield name, X, y


def _numbered(y: pd.Series) -> np.ndarray:
    return pd.factorize(y, sort=True)[0].astype(np.int32)


def _compare(
    limit: float, case: str, name: str, X: np.ndarray, y: np.ndarray, ours: Any, baseline: Any
) -> Iterator[dict[str, Any]]:
    """Yield the row against the baseline, with no times if it ran out, then those for threads."""

    def fit_baseline() -> Any:  # A fitted solver would reuse its cache.
        return clone(baseline).fit(X, y)

    def loss(model: Any) -> float:
        errors = (model.predict(X) - y) ** 2 if is_regressor(ours) else model.predict(X) != y
        return float(errors.sum())

    shared = {"case": case, "table": name, "rows": len(X), "columns": X.shape[1]}
    shared["depth"] = ours.max_depth
    against = {**shared, "against": type(baseline).__module__.partition(".")[0]}
    start = time.perf_counter()
    solved = fit_baseline()
    theirs = time.perf_counter() - start
    if theirs >= limit:
        yield against
        return
    ours.fit(X, y)
    repeats = min(int(_REPEATED_SECONDS / theirs), _MOST_REPEATS)
    (own,) = best_seconds(lambda: ours.fit(X, y), repeats=2)
    if repeats:
        again = best_seconds(lambda: ours.fit(X, y), fit_baseline, repeats=repeats)
        own, theirs = min(own, again[0]), min(theirs, again[1])
    losses = {"our_loss": loss(ours), "their_loss": loss(solved), "effort": ours.effort_}
    yield {**against, "ours": own, "theirs": theirs, **losses}
    if own >= _LEAST_THREADED_SECONDS:
        threaded = clone(ours).set_params(n_jobs=2)
        two, one, abreast = best_seconds(
            lambda: threaded.fit(X, y),
            lambda: ours.fit(X, y),
            lambda: list(map_threads(lambda fit: fit(X, y), [ours.fit, clone(ours).fit], 2)),
            repeats=_MOST_REPEATS,
        )
        losses["our_loss"], losses["their_loss"] = loss(threaded), loss(ours)
        yield {**shared, "against": "one thread", "ours": two, "theirs": one, **losses}
        # Two fits that share no work show what a second core is worth on this machine.
        yield {
            **shared,
            "against": "two fits in turn",
            "ours": abreast,
            "theirs": 2 * one,
            **losses,
        }
