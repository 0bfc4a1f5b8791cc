"""How the values of one column become numbers, and how those numbers read again as values."""

import math
import unicodedata
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from numbers import Number
from typing import Any

import numpy as np
import pandas as pd

UNSEEN_LEVEL = -1
LARGEST_EXACT_INTEGER = 2**53


class Reading(ABC):
    """What `fit` decided about a column. A missing value always becomes NaN."""

    @property
    @abstractmethod
    def kind(self) -> str:
        """The kind that `columns_` shows."""

    @abstractmethod
    def encode(self, values: pd.Series) -> np.ndarray:
        """Return a float for each value, or raise an error that names the column."""

    def decode(self, number: float) -> Any:
        """Return the largest value that is encoded as `number` or less."""
        return number

    def show(self, number: float) -> str:
        """Write `decode(number)` for a rule or a tree, exactly."""
        return str(self.decode(number))


@dataclass(frozen=True)
class Numbers(Reading):
    """Numbers as they are. False and True are 0 and 1."""

    is_boolean: bool = False
    kind = "number"

    def encode(self, values: pd.Series) -> np.ndarray:
        refuse_inexact_integers(values)
        try:
            if values.dtype.kind in "mMc":
                raise TypeError(f"its dtype is {values.dtype}")
            if values.dtype.kind not in "biuf":
                values = values.astype(object).map(tidy)
            return values.to_numpy(dtype=np.float64, na_value=np.nan)
        except (TypeError, ValueError) as error:
            raise ValueError(
                f"Column {values.name!r} should be numeric, as in fit: {error}."
            ) from None

    def show(self, number: float) -> str:
        if self.is_boolean and number in (0, 1):
            return str(bool(number))
        return repr(float(number)).removesuffix(".0")


@dataclass(frozen=True)
class Identifier(Reading):
    """A column that names the rows. Whatever it holds becomes 0, so no learner can use it."""

    reason: str
    kind = "identifier"

    def encode(self, values: pd.Series) -> np.ndarray:
        return np.zeros(len(values))


@dataclass(frozen=True)
class Levels(Reading):
    """A level becomes its index in `levels`, and any other value becomes `unseen`.

    `unused` lists a categorical's other levels, which are no misspelling of those in `levels`.
    """

    levels: tuple[Hashable, ...]
    is_ordered: bool = False
    unseen: float = math.nan
    unused: tuple[Hashable, ...] = ()

    @property
    def kind(self) -> str:
        return "ordered levels" if self.is_ordered else "unordered levels"

    def encode(self, values: pd.Series) -> np.ndarray:
        codes, distinct = pd.factorize(values)
        found = [tidy(value) for value in distinct.tolist()]
        self._refuse_other_type([value for value in found if value is not None], values.name)
        # factorize codes a missing value as -1, which picks the NaN at the end.
        return np.array([*(self._code(value, values.name) for value in found), np.nan])[codes]

    def decode(self, number: float) -> Any:
        return self.levels[math.floor(number)]

    @cached_property
    def _codes(self) -> dict[Hashable, float]:
        known = {level: index for index, level in enumerate(self.levels)}
        return {None: math.nan, **dict.fromkeys(self.unused, self.unseen), **known}

    @cached_property
    def _spellings(self) -> dict[str, list[str]]:
        spellings = defaultdict(list)
        for level in self._codes:
            if isinstance(level, str):
                spellings[level.casefold()].append(level)
        return dict(spellings)

    def _code(self, value: Any, name: Hashable) -> float:
        if value in self._codes or not isinstance(value, str):
            return self._codes.get(value, self.unseen)
        alike = self._spellings.get(value.casefold(), [])
        if len(alike) > 1:
            raise ValueError(
                f"Column {name!r} holds {value!r}, which is ambiguous: fit saw "
                f"{' and '.join(map(repr, alike))}. Spell it as one of those or, if it is a level "
                "of its own, fit on a categorical column that lists it."
            )
        return self._codes[alike[0]] if alike else self.unseen

    def _refuse_other_type(self, found: list[Any], name: Hashable) -> None:
        if found and set(map(_sort_of, found)).isdisjoint(map(_sort_of, self.levels)):
            raise ValueError(
                f"Column {name!r} holds values like {found[0]!r}, but fit saw values like "
                f"{self.levels[0]!r}. Give the column the type that it had in fit."
            )


def _sort_of(level: Any) -> type:
    if isinstance(level, Number | np.bool_):
        return Number
    return str if isinstance(level, str) else object


def tidy(value: Any) -> Any:
    """Remove from text the differences that nobody can see. Blank text is missing: None."""
    if isinstance(value, str):
        return unicodedata.normalize("NFC", value.strip()) or None
    return value


def refuse_inexact_integers(values: pd.Series) -> None:
    """Refuse integers that would merge as floats."""
    if pd.api.types.infer_dtype(values) != "integer":
        return
    present = values.dropna()
    if len(present) and max(-int(present.min()), int(present.max())) > LARGEST_EXACT_INTEGER:
        raise ValueError(
            f"Column {values.name!r} holds integers beyond 2^53, which floats cannot tell apart. "
            "Subtract an offset, or drop the column if it is an identifier."
        )
