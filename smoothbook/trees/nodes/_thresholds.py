"""Where to put a threshold between two neighbouring values."""

import math

import numpy as np

from smoothbook._support import kernel

_FEWEST_DIGITS, _MOST_DIGITS = 4, 15
_POWERS_OF_TEN = np.array([float(10**exponent) for exponent in range(23)])  # All exact.


@kernel
def threshold_between(low: float, high: float) -> float:
    """Return t with `low <= t < high`: the midpoint, to within a hundredth of the gap.

    The slack buys a short decimal, so that a tree can print the very threshold that it uses.
    """
    middle = low / 2 + high / 2
    if not low <= middle < high:
        return low
    if middle == 0:
        return 0.0
    slack = high / 100 - low / 100
    magnitude = math.floor(math.log10(abs(middle))) + 1
    for decimals in range(_FEWEST_DIGITS - magnitude, _MOST_DIGITS - magnitude + 1):
        if abs(decimals) >= len(_POWERS_OF_TEN):
            break
        power = _POWERS_OF_TEN[abs(decimals)]
        short = np.rint(middle * power) / power if decimals > 0 else np.rint(middle / power) * power
        if abs(short - middle) <= slack and low <= short < high:
            return short
    return middle


@kernel
def fill_thresholds(low: np.ndarray, high: np.ndarray, thresholds: np.ndarray) -> None:
    """Apply `threshold_between`; where `high` is NaN, every number is to go left."""
    for index in range(len(low)):
        is_number = high[index] == high[index]
        thresholds[index] = threshold_between(low[index], high[index]) if is_number else np.inf
