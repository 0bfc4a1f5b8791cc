"""One pass over a stream: compute a statistic on each part, through joblib, and add up."""

from collections.abc import Iterable
from contextlib import closing
from typing import Any, Literal, NamedTuple

import numpy as np
from joblib import Parallel, effective_n_jobs

from smoothbook._support import progress_bar
from smoothbook.bits import Examples
from smoothbook.targets import ProductDistribution


class Opened(NamedTuple):
    """What a learner needs of its input. `table` has the columns, and at least one row.

    A source that knows Σ x_i for each bit, or the distribution it is drawn from, saves a pass.
    """

    examples: Examples
    table: Any
    classes: np.ndarray
    coding: np.ndarray
    bit_sums: np.ndarray | None = None
    drawn_from: ProductDistribution | None = None


def examples_bar(enabled: bool, n_examples: int | None) -> Any:
    """Return the progress bar of one pass."""
    bar = progress_bar(enabled, "Reading the stream", n_examples, " examples")
    bar.unit_scale = True
    return bar


def add_up(
    tasks: Iterable[Any],
    n_examples: int,
    n_jobs: int | None,
    progress: bool,
    batch_size: int | Literal["auto"],
) -> np.ndarray:
    """Run `delayed` tasks, each giving its number of examples and its sums, and add the sums.

    They run on threads, unless `joblib.parallel_config` names another backend. They are added in
    order, so that even a sum of floats does not depend on the workers.
    """
    # Asked to prefer threads, joblib would pass over the n_jobs of a parallel_config.
    n_jobs = effective_n_jobs(None) if n_jobs is None else n_jobs
    run = Parallel(n_jobs, prefer="threads", return_as="generator", batch_size=batch_size)
    total: Any = 0
    # Closing stops the workers, even if Ctrl-C lands in this loop and its traceback is kept.
    with examples_bar(progress, n_examples) as bar, closing(run(tasks)) as results:
        for n_rows, sums in results:
            total += sums
            bar.update(n_rows)
    return total
