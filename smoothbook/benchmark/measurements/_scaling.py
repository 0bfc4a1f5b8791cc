"""How the time and memory of whole fits grow with the examples, the bits and the threads."""

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import pandas as pd

from smoothbook._support import check_integer, progress_bar
from smoothbook.benchmark.measurements._engine_speed import tree_examples
from smoothbook.benchmark.measurements._timing import best_seconds, longest_wait, peak_megabytes
from smoothbook.boosting import AdaBoost
from smoothbook.fourier import AlgorithmL
from smoothbook.interactions import InteractionClassifier
from smoothbook.targets import flip_labels
from smoothbook.trees import TopDownTreeClassifier

LEARNERS: dict[str, Callable[[], Any]] = {
    "Algorithm L": partial(AlgorithmL, threshold="noise", progress=False),
    "top-down tree": partial(TopDownTreeClassifier, max_leaf_nodes=64),
    "AdaBoost": partial(AdaBoost, n_estimators=100, progress=False),
    "InteractionClassifier": partial(InteractionClassifier, progress=False),
}
_FIXED_M, _FIXED_N = 10_000, 100
# A fit this long is timed once: it varies little, and repeats would take minutes.
_LONG_SECONDS = 30


class Case(NamedTuple):
    """What is varied, and the size of the fit."""

    varied: str
    m: int
    n: int
    threads: int = 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the options of `measure`."""
    parser.add_argument("--decades", type=int, default=3, help="how far m and n each range")


def measure(decades: int = 3) -> pd.DataFrame:
    """Fit each learner to a depth-4 tree with 10% label noise, at every size."""
    cases = list(_cases(check_integer("decades", decades, 0, 3)))
    list(measure_case(Case("m", 2000, 20)))  # Compile before anything is timed.
    rows: list[dict[str, Any]] = []
    with progress_bar(True, "Measuring", len(cases), "size") as bar:
        for case in cases:
            rows += measure_case(case)
            bar.update()
    return pd.DataFrame(rows)


def measure_case(case: Case) -> Iterator[dict[str, Any]]:
    """Give a row for each learner that can use the case's threads."""
    _, X, clean = tree_examples(case.m, case.n, depth=4)
    y = flip_labels(clean, 0.1, rng=0)
    for name, make in LEARNERS.items():
        model = make()
        if "n_jobs" in model.get_params():
            model.set_params(n_jobs=case.threads)
        elif case.threads > 1:
            continue
        fit = partial(model.fit, X, y)
        seconds, wait = _time(fit)
        if seconds < _LONG_SECONDS:
            seconds, wait = min((seconds, wait), _time(fit), _time(fit))
        yield {
            "learner": name,
            **case._asdict(),
            "error": 1 - model.score(X[:_FIXED_M], clean[:_FIXED_M]),
            "seconds": seconds,
            "megabytes": peak_megabytes(fit),
            "longest_wait": wait,
        }


def _time(fit: Callable[[], Any]) -> tuple[float, float]:
    """Return the seconds that a fit takes, and the longest that Ctrl-C would have waited."""
    waits = []
    return best_seconds(lambda: waits.append(longest_wait(fit)), repeats=1)[0], waits[0]


def _cases(decades: int) -> Iterator[Case]:
    sizes = [1000 * 10**step for step in range(decades + 1)]
    yield from (Case("m", m, _FIXED_N) for m in sizes)
    yield from (Case("n", _FIXED_M, 10 * 10**step) for step in range(decades + 1))
    yield Case("threads", sizes[-1], _FIXED_N, threads=2)
