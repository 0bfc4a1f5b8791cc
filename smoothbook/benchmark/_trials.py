"""A trial is one fit: a learner, on a task's data for one seed. List them, and run one."""

import dataclasses
import itertools
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from joblib import parallel_config
from sklearn.base import clone, is_regressor
from threadpoolctl import threadpool_limits

from smoothbook.benchmark._fingerprint import fingerprint
from smoothbook.benchmark._tasks import Split, Task
from smoothbook.fourier import SearchFailedError

Measure: TypeAlias = Callable[[Any, Split], float]
_LONGEST_MESSAGE = 500
_PROBE_ROWS = 1000


class Trial(NamedTuple):
    """`labels` holds the row's leading cells, and `key` identifies everything that decides it."""

    labels: dict[str, Any]
    key: str
    task: Task
    learner: Any


class _Variant(NamedTuple):
    name: str
    settings: dict[str, Any]
    thing: Any
    digest: str


def list_trials(
    tasks: Mapping[str, Task],
    learners: Mapping[str, Any],
    grid: Mapping[str, list[Any]],
    seeds: Iterable[int],
    measures: Mapping[str, Measure],
) -> list[Trial]:
    """Cross tasks, learners and seeds, each task or learner with the settings that it has."""
    _check_grid(grid, tasks.values(), learners.values())
    measured = fingerprint(measures)
    trials = []
    for task, learner, seed in itertools.product(
        _variants(tasks, grid), _variants(learners, grid), seeds
    ):
        settings = {**task.settings, **learner.settings}
        labels = {"task": task.name, "learner": learner.name, **settings, "seed": seed}
        # The letter stops a spreadsheet from reading the key as a number.
        key = "k" + fingerprint([task.digest, learner.digest, seed, measured])
        trials.append(Trial(labels, key, task.thing, learner.thing))
    if len({trial.key for trial in trials}) < len(trials):
        raise ValueError("The sweep would repeat a fit: a seed or a grid value appears twice.")
    return trials


def _parameters(thing: Any) -> set[str]:
    if isinstance(thing, Task):
        return {field.name for field in dataclasses.fields(thing)}  # type: ignore[arg-type]
    return set(thing.get_params())


def _check_grid(grid: Iterable[str], tasks: Iterable[Task], learners: Iterable[Any]) -> None:
    of_tasks, of_learners = (set().union(*map(_parameters, kind)) for kind in (tasks, learners))
    for name in grid:
        if name in of_tasks & of_learners:
            raise ValueError(
                f"The grid's {name!r} is a parameter of both a task and a learner. Make a named "
                "task or learner for each value instead."
            )
        if name not in of_tasks | of_learners:
            raise ValueError(
                f"The grid's {name!r} is not a parameter of any task or learner. They have: "
                f"{', '.join(sorted(of_tasks | of_learners))}."
            )


def _variants(things: Mapping[str, Any], grid: Mapping[str, list[Any]]) -> Iterator[_Variant]:
    for name, thing in things.items():
        varied = [parameter for parameter in grid if parameter in _parameters(thing)]
        for values in itertools.product(*(grid[parameter] for parameter in varied)):
            settings = dict(zip(varied, values, strict=True))
            if isinstance(thing, Task):
                variant: Any = dataclasses.replace(thing, **settings)  # type: ignore[type-var]
                digest = fingerprint([name, variant, _probe(variant)])
            else:
                variant = clone(thing).set_params(**clone(settings, safe=False))
                digest = fingerprint([name, variant])
            yield _Variant(name, settings, variant, digest)


def _probe(task: Any) -> np.ndarray | None:
    """Label some rows, which shows up a broken target, or one that reads a changed global."""
    if not hasattr(task, "m_test"):
        return None
    labels = dataclasses.replace(task, m=1, m_test=_PROBE_ROWS, noise=0).draw(0).y_test
    # Processors disagree in the last digits of a function such as exp.
    return labels.astype(np.float32) if labels.dtype.kind == "f" else labels


def run_trial(trial: Trial, measures: Mapping[str, Measure]) -> dict[str, Any]:
    """Fit and score on one thread, turning whatever the learner raises into part of the row."""
    split = trial.task.draw(trial.labels["seed"])
    model = _prepare(trial.learner, trial.labels["seed"])
    row = {**trial.labels, "key": trial.key}
    with threadpool_limits(1), parallel_config(backend="sequential"):
        start = time.thread_time()
        try:
            try:
                model.fit(split.X, split.y)
            finally:
                row["seconds"] = round(time.thread_time() - start, 6)
            row["error"] = held_out_error(model, split.X_test, split.y_test, split.regression)
        except Exception as problem:
            status = "FAIL" if isinstance(problem, SearchFailedError) else "raised"
            return {**row, "status": status, "message": _explain(problem)}
        complaints = []
        for name, measure in measures.items():
            try:
                row[name] = float(measure(model, split))
            except Exception as problem:
                complaints.append(f"{name}: {_explain(problem)}")
    return {**row, "status": "ok", "message": "; ".join(complaints)}


def _prepare(learner: Any, seed: int) -> Any:
    """Copy a learner, seeding it and keeping it to one quiet thread, inside pipelines too."""
    changes: dict[str, Any] = {}
    parameters = learner.get_params()
    for name, value in parameters.items():
        path, _, last = name.rpartition("__")
        if last == "random_state" and value is None:
            changes[name] = seed
        elif last == "n_jobs":
            # To scikit-learn None is already one thread, and some of its learners warn at a 1.
            library = type(parameters.get(path, learner)).__module__.partition(".")[0]
            changes[name] = None if library == "sklearn" else 1
        elif last == "progress" and value is True:
            changes[name] = False
    return clone(learner).set_params(**changes)


def held_out_error(model: Any, X: Any, y: np.ndarray, regression: bool) -> float:
    """Return 1 − R² for quantities, and the share of wrong answers for classes."""
    predicted = np.asarray(model.predict(X)).reshape(len(y))
    if regression:
        if np.ptp(y) == 0:
            raise ValueError("Every test label is the same, so R² is undefined.")
        return float(np.mean((predicted - y.astype(float)) ** 2) / np.var(y))
    if is_regressor(model):  # Its answer is the class whose number is nearest.
        classes = np.unique(y)
        predicted = classes[np.abs(predicted[:, None] - classes.astype(float)).argmin(axis=1)]
    return float(np.mean(predicted != y))


def _explain(problem: Exception) -> str:
    return " ".join(f"{type(problem).__name__}: {problem}".split())[:_LONGEST_MESSAGE]
