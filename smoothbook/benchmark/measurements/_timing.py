"""Timing and memory measurements, and the row in which the speed benchmark reports them."""

import signal
import time
import tracemalloc
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits


class Comparison(NamedTuple):
    """One row of the speed benchmark. Its ratio is `theirs / ours`, so more is better."""

    case: str
    against: str
    unit: str
    ours: float
    theirs: float


def best_seconds(*jobs: Callable[[], Any], repeats: int = 3) -> list[float]:
    """Return each job's shortest time, with BLAS and OpenMP held to one thread.

    The jobs take turns, so that a busy spell slows them alike. Taking the shortest also leaves out
    compilation, if `repeats` is at least 2.
    """
    best = [float("inf")] * len(jobs)
    with threadpool_limits(1):
        for _ in range(repeats):
            for index, job in enumerate(jobs):
                start = time.perf_counter()
                job()
                best[index] = min(best[index], time.perf_counter() - start)
    return best


def peak_megabytes(job: Callable[[], Any]) -> float:
    """Return the most memory that `job` held at once, in Python, NumPy and kernels together.

    Run the job once beforehand, or the compiler's memory is counted too.
    """
    tracemalloc.start()
    try:
        job()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def longest_wait(job: Callable[[], Any]) -> float:
    """Return the longest time for which `job` would have kept a Ctrl-C waiting.

    A timer raises a harmless signal every 10 ms, and Python handles it when it would an interrupt.
    """
    if not hasattr(signal, "setitimer"):  # Windows lacks it.
        return float("nan")
    moments = [time.perf_counter()]
    usual = signal.signal(signal.SIGALRM, lambda *_: moments.append(time.perf_counter()))
    signal.setitimer(signal.ITIMER_REAL, 0.01, 0.01)
    try:
        job()
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, usual)
    return float(np.diff([*moments, time.perf_counter()]).max())
