"""Run kernels on threads.

A pool lasts for one call or one fit: a module-level pool hangs after a fork, and numba's
`parallel=True` hangs after a fork or aborts when two threads enter it.
"""

import contextlib
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import cache
from numbers import Integral
from typing import Any, TypeVar

import joblib
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")
_TICK_SECONDS = 0.1
_blas_lock = threading.Lock()
_blas_limits: list[Any] = []


def thread_count(n_jobs: int | None) -> int:
    """Read `n_jobs` as scikit-learn does: -1 is every core, and -2 all but one.

    None is 1 unless `joblib.parallel_config` says otherwise, so code that wants one thread says 1.
    """
    if n_jobs is None:
        return joblib.effective_n_jobs(None)
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise ValueError(f"n_jobs must be None or a nonzero integer, got {n_jobs!r}.")
    return int(n_jobs) if n_jobs > 0 else max(1, joblib.cpu_count() + 1 + n_jobs)


def map_threads(
    task: Callable[[Item], Result], items: Iterable[Item], n_jobs: int | None
) -> Iterator[Result]:
    """Yield `task(item)` in order, with few tasks in flight, so memory and Ctrl-C stay prompt."""
    n_threads = thread_count(n_jobs)
    if n_threads == 1:
        yield from map(task, items)
        return
    pool = ThreadPoolExecutor(n_threads)
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(task, item))
            if len(pending) > 2 * n_threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def map_with_helpers(
    task: Callable[[Item], Result], items: Iterable[Item], helpers: ThreadPoolExecutor
) -> Iterator[Result]:
    """Yield `task(item)` in order, running on this thread whichever tasks no helper has begun.

    This suits short tasks with small results: a thread that only waited for each result would
    keep taking the GIL from those that work.
    """
    listed = list(items)
    futures = [helpers.submit(task, item) for item in listed]
    unclaimed = (index for index in range(len(listed)) if futures[index].cancel())
    try:
        for due in range(len(listed)):
            while not futures[due].done() and (own := next(unclaimed, None)) is not None:
                finished: Future[Result] = Future()
                finished.set_result(task(listed[own]))
                futures[own] = finished
            yield futures[due].result()
    finally:
        wait([future for future in futures if not future.cancel()])


def interruptibly(
    task: Callable[[], Result], cancel: Callable[[], object], tick: Callable[[], object]
) -> Result:
    """Run `task` on another thread, so that this one can `tick` and take a Ctrl-C.

    `cancel` must make the task end soon, as by setting a flag that its kernels read.
    """
    if threading.current_thread() is not threading.main_thread():  # No Ctrl-C comes here.
        return task()
    pool = ThreadPoolExecutor(1)
    try:
        future = pool.submit(task)
        while not wait([future], _TICK_SECONDS).done:
            tick()
        return future.result()
    except BaseException:
        cancel()
        raise
    finally:
        pool.shutdown(wait=False)  # The task may be compiling, which nothing can interrupt.


@contextlib.contextmanager
def one_blas_thread() -> Iterator[None]:
    """Hold BLAS to one thread, so that `n_jobs` is the only parallelism and rounding never varies.

    The limit is the whole process's, so of several threads inside, the last to leave lifts it.
    """
    with _blas_lock:
        _blas_limits.append(_thread_pools().limit(limits=1, user_api="blas"))
        _let_other_threads_set_limits()
    try:
        yield
    finally:
        with _blas_lock:
            _blas_limits.pop().restore_original_limits()
            _let_other_threads_set_limits()


def _let_other_threads_set_limits() -> None:
    # threadpoolctl ignores all threads but the one that set a limit, until that one leaves a block.
    with _thread_pools().limit():
        pass


@cache
def _thread_pools() -> Any:
    return ThreadpoolController()


def spans(total: int, size: int) -> Iterator[slice]:
    """Cut `range(total)` into consecutive slices of at most `size`."""
    size = max(1, size)
    return (slice(start, min(start + size, total)) for start in range(0, total, size))
