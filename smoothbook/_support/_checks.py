"""Checks of scalar parameters, with errors that name the parameter and its value."""

from collections.abc import Collection
from numbers import Integral, Real
from typing import Any, Literal, TypeAlias

import numpy as np
from sklearn.utils import check_random_state

Seed: TypeAlias = int | np.random.Generator | np.random.RandomState | np.random.SeedSequence | None


class TooLargeError(ValueError):
    """A request would take exponential time or memory; the message gives its size and the limit.

    Examples
    --------
    >>> import smoothbook as sb
    >>> sb.spectrum(lambda X: X[:, 0], sb.ProductDistribution.uniform(60))
    Traceback (most recent call last):
    smoothbook.TooLargeError: A table of all inputs of 60 bits has 2^60 rows...
    """

    __module__ = "smoothbook"


def make_rng(seed: Seed) -> np.random.Generator:
    """Turn an `rng` argument into a generator; None gives a fresh one."""
    if isinstance(seed, np.random.RandomState):
        return np.random.default_rng(seed.randint(2**31, size=4))
    return np.random.default_rng(seed)


def estimator_rng(random_state: Seed) -> np.random.Generator:
    """Turn a `random_state` into a generator. As in scikit-learn, None is NumPy's global state."""
    return make_rng(check_random_state(None) if random_state is None else random_state)


def check_integer(name: str, value: Any, minimum: int = 0, maximum: int | None = None) -> int:
    """Return `value` as an int, if it is an integer within the bounds."""
    is_integer = isinstance(value, Integral) and not isinstance(value, bool)
    if is_integer and minimum <= value and (maximum is None or value <= maximum):
        return int(value)
    bounds = f"of at least {minimum}" if maximum is None else f"from {minimum} to {maximum}"
    raise ValueError(f"{name} must be an integer {bounds}, got {value!r}.")


def check_real(
    name: str, value: Any, low: float, high: float, ends: Literal["[]", "[)", "(]", "()"] = "[]"
) -> float:
    """Return `value` as a float, if it lies in the interval whose brackets are `ends`."""
    if isinstance(value, Real) and not isinstance(value, bool):
        number = float(value)
        above = number >= low if ends[0] == "[" else number > low
        below = number <= high if ends[1] == "]" else number < high
        if above and below:
            return number
    interval = f"{ends[0]}{low:g}, {high:g}{ends[1]}"
    raise ValueError(f"{name} must be a number in {interval}, got {value!r}.")


def check_choice(name: str, value: Any, choices: Collection[Any]) -> Any:
    """Return `value`, if it is one of `choices`."""
    if value not in list(choices):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, got {value!r}.")
    return value
