"""What a new process pays before its first result: importing, and compiling or loading kernels."""

import os
import subprocess
import sys
import tempfile

import pandas as pd

LEARNERS = (
    "AlgorithmL",
    "TopDownTreeClassifier",
    "OptimalTreeClassifier",
    "AdaBoost",
    "InteractionClassifier",
)
_PROGRAM = """
import time
moments = [time.perf_counter()]
import smoothbook as sb
moments.append(time.perf_counter())
X = sb.ProductDistribution.uniform(10).perturb(0.5, rng=0).sample(2000, rng=1)
for _ in range(2):
    sb.{learner}().fit(X, X[:, :3].sum(axis=1) > 0)
    moments.append(time.perf_counter())
print(*(end - start for start, end in zip(moments, moments[1:])))
"""


def measure() -> pd.DataFrame:
    """Time a small fit in a process with no compiled code on disk, and then in a second process."""
    return pd.DataFrame([measure_learner(learner) for learner in LEARNERS])


def measure_learner(learner: str) -> dict[str, str | float]:
    """Give the seconds that each stage takes for the public class of this name."""
    with tempfile.TemporaryDirectory() as cache:
        (_, first_ever, _), (importing, first, again) = (_run(learner, cache) for _ in range(2))
    return {
        "learner": learner,
        "import": importing,
        "first_fit_ever": first_ever,
        "first_fit_in_a_process": first,
        "later_fit": again,
    }


def _run(learner: str, cache: str) -> list[float]:
    printed = subprocess.check_output(
        [sys.executable, "-c", _PROGRAM.format(learner=learner)],
        env={**os.environ, "NUMBA_CACHE_DIR": cache},
    )
    return [float(word) for word in printed.split()]
