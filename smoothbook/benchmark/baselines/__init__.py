"""The outside methods that the book's learners are compared with, one to a file.

A baseline has a `NAME`, and a function for each kind of benchmark that it takes part in:

- `for_bits()` gives a classifier of the synthetic targets;
- `for_table(regression)` gives a learner of a frame of floats and categories;
- `by_size(regression)` yields the name of each limit on size, with a learner that keeps to it;
- `for_finding(regression)` gives a learner with `reported_`, its interactions, and `first_`, the
  one that it ranks highest.

Settings to tune are listed with the most promising first, as judged on seeds that no stored result
uses. An outside library is imported only when its learner is asked for.
"""

from collections.abc import Callable
from typing import Any

from smoothbook.benchmark.baselines import (
    _adaboost,
    _cart,
    _ebm,
    _figs,
    _forest,
    _gaussian_process,
    _lasso,
    _lightgbm,
    _logistic,
    _pair_test,
    _ridge,
    _streed,
)
from smoothbook.benchmark.baselines._adaboost import tuned_booster
from smoothbook.benchmark.baselines._cart import tuned_tree
from smoothbook.benchmark.baselines._counting import (
    LIMIT_MASKS,
    LIMIT_WORDS,
    blas_algorithm_l,
    popcount_limit,
)
from smoothbook.benchmark.baselines._sizes import TEST_LIMITS, on_encoded_bits
from smoothbook.benchmark.baselines._tuning import Tuned, combinations

_BASELINES = (
    *(_lightgbm, _streed, _lasso, _logistic, _figs, _forest, _adaboost, _cart),
    *(_ridge, _gaussian_process, _ebm, _pair_test),
)


def offering(function: str) -> dict[str, Callable[..., Any]]:
    """Return that function of each baseline that has it, by the baseline's name."""
    return {one.NAME: getattr(one, function) for one in _BASELINES if hasattr(one, function)}


__all__ = [
    "LIMIT_MASKS",
    "LIMIT_WORDS",
    "TEST_LIMITS",
    "Tuned",
    "blas_algorithm_l",
    "combinations",
    "offering",
    "on_encoded_bits",
    "popcount_limit",
    "tuned_booster",
    "tuned_tree",
]
