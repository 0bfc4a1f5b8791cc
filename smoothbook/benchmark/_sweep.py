"""Run every learner on every task, through joblib, saving each row as it finishes."""

import math
from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.parallel import Parallel, delayed  # These hand on the warning filters.
from threadpoolctl import threadpool_limits

from smoothbook._support import FilePath, check_integer, check_real, progress_bar
from smoothbook.benchmark._journal import Journal, locked
from smoothbook.benchmark._resuming import stored_rows
from smoothbook.benchmark._sample_sizes import visited
from smoothbook.benchmark._sweep_file import RESERVED_COLUMNS, Row, to_frame
from smoothbook.benchmark._tasks import Task
from smoothbook.benchmark._trials import (
    Identity,
    Measure,
    Trial,
    list_trials,
    run_trial,
    seeded_globally,
)

_LARGEST_SEED = 2**31 - 1


def sweep(
    tasks: Any,
    learners: Any,
    grid: Mapping[str, Iterable[Any]] | None = None,
    seeds: int | Iterable[int] = 5,
    *,
    measures: Mapping[str, Measure] | None = None,
    until_error: float | None = None,
    path: FilePath | None = None,
    retry: bool = False,
    n_jobs: int | None = None,
    progress: bool = True,
    near_crossing: bool = False,
) -> pd.DataFrame:
    """Fit every learner on every task, for every setting and seed, and return a row per fit.

    The data depend only on the task and the seed, so all learners see the same examples, and
    nothing but the timings depends on the order of the fits or the number of workers. Each fit
    is of a fresh copy of the learner, held to one thread, and with the seed as its
    ``random_state`` if that was None. The global generators of NumPy and Python get the seed too,
    which fixes a learner that uses them, unless the workers are threads.

    Parameters
    ----------
    tasks : dict of str to task
        Each is a :class:`TargetTask`, :class:`FamilyTask`, :class:`TableTask` or your own
        :class:`Task`. A single task, or a list, is named by class.
    learners : dict of str to estimator
        Any scikit-learn estimators. A single one, or a list, is named by class.
    grid : dict of str to list, optional
        Values for parameters of the tasks (``"m"``, ``"c"``, ...) or of the learners
        (``"max_depth"``, ``"estimator__max_depth"``, ...), tried in every combination. A task or
        learner that lacks a parameter is run once, with NaN in that cell. Numbers, text, None
        and tuples of them come back as they were given, and other objects as text.
    seeds : int or list of int, default=5
        The seeds, or how many to take, counting from 0.
    measures : dict of str to callable, optional
        Further columns. Each function takes the fitted model and its :class:`Split`, and returns
        a number. If it raises, the cell is empty and "message" says why.
    until_error : float, optional
        Go up through the grid's ``"m"``, and stop for each learner, setting and seed at the first
        sample size whose error is at most this. See :func:`examples_needed`.
    path : str or path, optional
        A CSV file to which each row is added as it finishes, and which is locked against other
        sweeps. A sweep can resume from it, or grow by more tasks, learners, values or seeds. It
        first draws the stored rows' data again, compares the learners' settings, and repeats one
        stored fit of each learner on each task. If anything differs, the file is refused and left
        as it is. A change that shows in none of these goes unnoticed.
    retry : bool, default=False
        Whether to run again the fits in `path` whose status is not "ok".
    n_jobs : int, optional
        The number of joblib workers; -1 is one per core. Inside
        ``joblib.parallel_config(backend="dask")`` the fits go to the Dask cluster.
    progress : bool, default=True
        Show a progress bar once the sweep has lasted two seconds.
    near_crossing : bool, default=False
        With `until_error`, skip the sizes far from the answer. The first seed bisects the grid's
        ``"m"``. The others start at its result, and go down or up until the error crosses. Each
        then ends with a size that is enough, just above one that is not.

    Returns
    -------
    pandas.DataFrame
        The columns are "task", "learner", the grid's parameters, "seed", "status", "error",
        "seconds", the measures and "message". The status is "ok", "FAIL" (Algorithm L's) or
        "raised", and the message gives the cause. The error is the share of wrong test labels,
        or 1 − R² for quantities; a regressor given classes answers with the nearest. The seconds
        are the CPU time of ``fit``, with any compiling that it needed.

    Examples
    --------
    >>> import smoothbook as sb
    >>> from smoothbook import benchmark
    >>> tasks = {"parity": benchmark.FamilyTask("parity", 3, n=20, m=20_000)}
    >>> learners = {"Algorithm L": sb.AlgorithmL()}
    >>> results = benchmark.sweep(tasks, learners, {"c": [0.0, 0.5]})
    >>> results.groupby("c")["error"].median().round(1).to_dict()
    {0.0: 0.5, 0.5: 0.0}
    """
    tasks, learners = _name_each("tasks", tasks), _name_each("learners", learners)
    _check_kinds(tasks, learners)
    values = {name: _list_values(name, given) for name, given in (grid or {}).items()}
    measures = dict(measures or {})
    columns = _list_columns(values, measures)
    trials = list_trials(tasks, learners, values, _list_seeds(seeds))
    if until_error is not None or near_crossing:
        check_real("until_error", until_error, 0, math.inf)
        if any(not trial.labels.get("m", "").isdigit() for trial in trials):
            raise ValueError(
                "until_error needs sample sizes in the grid, as {'m': [100, 200, 400]}, and every "
                "task must have that parameter."
            )
    # One fit to a batch, and in any order, so that each is saved the moment that it is done.
    parallel = Parallel(n_jobs=n_jobs, batch_size=1, return_as="generator_unordered")

    def run(chosen: Iterable[Trial]) -> Iterable[tuple[Identity, Row]]:
        return parallel(delayed(run_trial)(trial, measures) for trial in chosen)

    # Workers that are threads restore each other's limits and seeds, so hold both around them all.
    with locked(path), threadpool_limits(1), seeded_globally(0):
        journal = Journal(path, columns, stored_rows(path, columns, trials, retry, run))
        with progress_bar(progress, "Sweeping", len(trials), "fit") as bar:
            while True:
                wanted = _wanted(trials, journal.rows, until_error, near_crossing)
                waiting = [trial for trial in wanted if trial.identity not in journal.rows]
                if not waiting:
                    break
                journal.begin()
                bar.total = bar.n + len(waiting)
                for identity, cells in run(waiting):
                    journal.add(identity, cells)
                    bar.update()
    results = to_frame(columns, [journal.rows[trial.identity] for trial in wanted])
    if until_error is not None:
        results.attrs = {"until_error": until_error, "near_crossing": near_crossing}
    return results


def _wanted(
    trials: list[Trial], rows: Mapping[Identity, Row], error: float | None, near_crossing: bool
) -> list[Trial]:
    """List the fits that the sweep needs, as far as the finished `rows` can tell."""
    if error is None:
        return trials

    def is_enough(trial: Trial) -> bool | None:
        row = rows.get(trial.identity)
        return None if row is None else float(row["error"] or "inf") <= error

    identities = visited(trials, is_enough, near_crossing)
    return [trial for trial in trials if trial.identity in identities]


def examples_needed(results: pd.DataFrame, error: float = 0.05) -> pd.DataFrame:
    """Find, for each task, learner, setting and seed, the smallest "m" that was enough.

    Parameters
    ----------
    results : pandas.DataFrame
        The result of a :func:`sweep` whose grid has ``"m"``.
    error : float, default=0.05
        The test error to reach. It cannot be less than the sweep's ``until_error``, and after
        ``near_crossing`` it must be the same. A sweep's file records neither, so the rows of
        :func:`load_sweep` are not checked for this.

    Returns
    -------
    pandas.DataFrame
        The columns up to "seed", without "m"; then "examples", which is infinite if no sample
        size was enough, and "most_tried".

    Examples
    --------
    >>> import smoothbook as sb
    >>> from smoothbook import benchmark
    >>> task, learner = benchmark.FamilyTask("majority", 3, n=10), sb.TopDownTreeClassifier()
    >>> results = benchmark.sweep(task, learner, {"m": [2, 200, 20_000]}, until_error=0.05)
    >>> benchmark.examples_needed(results)["examples"].tolist()
    [200.0, 200.0, 200.0, 200.0, 200.0]
    """
    for name in ("m", "seed", "error"):
        if name not in results:
            raise ValueError(f"results has no column {name!r}. Pass a sweep whose grid has 'm'.")
    is_enough = results["error"] <= check_real("error", error, 0, math.inf)
    searched = results.attrs.get("until_error", error)
    if error < searched or (error > searched and results.attrs["near_crossing"]):
        raise ValueError(
            f"The sweep searched for the error {searched}, and skipped sizes that decide the "
            f"answer for {error}. Pass error={searched}, or sweep again."
        )
    sizes = results.assign(examples=np.where(is_enough, results["m"], np.inf))
    series = [name for name in results.loc[:, :"seed"] if name != "m"]
    groups = sizes.groupby(series, sort=False, dropna=False)
    # Unlike an aggregate, this leaves a setting of None as it is.
    needed = sizes[series].assign(
        examples=groups["examples"].transform("min").to_numpy(),
        most_tried=groups["m"].transform("max").to_numpy(),
    )
    return needed[groups.cumcount().to_numpy() == 0].reset_index(drop=True)


def _name_each(what: str, things: Any) -> dict[str, Any]:
    if isinstance(things, Mapping):
        pairs = [(str(name), thing) for name, thing in things.items()]
    else:
        listed = things if isinstance(things, list | tuple) else [things]
        pairs = [(type(thing).__name__, thing) for thing in listed]
    if not pairs:
        raise ValueError(f"{what} is empty.")
    if len(dict(pairs)) < len(pairs):
        raise ValueError(f"Two {what} would share a name. Pass a dict, with a name for each.")
    return dict(pairs)


def _check_kinds(tasks: Mapping[str, Any], learners: Mapping[str, Any]) -> None:
    for name, task in tasks.items():
        if isinstance(task, type):
            raise TypeError(f"A task must be an instance, as {task.__name__}(), and not a class.")
        if not isinstance(task, Task):
            raise TypeError(
                f"The task {name!r} is a {type(task).__name__}. Wrap a function in TargetTask "
                "and a table in TableTask, or derive your own class from Task."
            )
    for name, learner in learners.items():
        has_methods = all(hasattr(learner, method) for method in ("fit", "get_params"))
        if isinstance(learner, type) or not has_methods:
            raise TypeError(
                f"The learner {name!r} must be an instance of a scikit-learn estimator, with fit, "
                f"predict and get_params; got {learner!r}."
            )


def _list_values(name: str, given: Any) -> list[Any]:
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise TypeError(f"The grid needs a list of values for {name!r}, such as [{given!r}].")
    values = [value.item() if isinstance(value, np.generic) else value for value in given]
    if not values:
        raise ValueError(f"The grid has no values for {name!r}.")
    return values


def _list_seeds(seeds: Any) -> list[int]:
    if isinstance(seeds, Integral) or not isinstance(seeds, Iterable):
        return list(range(check_integer("seeds", seeds, 1)))
    listed = [check_integer("Each seed", seed, 0, _LARGEST_SEED) for seed in seeds]
    if not listed:
        raise ValueError("seeds is empty.")
    return listed


def _list_columns(grid: Mapping[str, Any], measures: Mapping[str, Measure]) -> list[str]:
    for name, measure in measures.items():
        if not (isinstance(name, str) and name.isprintable() and name and callable(measure)):
            raise TypeError(f"measures maps names to functions, got {name!r}: {measure!r}.")
    names = [*RESERVED_COLUMNS, *grid, *measures]
    for name in names:
        if names.count(name) > 1:
            raise ValueError(f"{name!r} would name two columns of the results.")
    outcome = ["status", "error", "seconds", *measures, "message"]
    return ["task", "learner", *grid, "seed", *outcome, "key"]
