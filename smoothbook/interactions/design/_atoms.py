"""What a factor can read from one column: a bit of the encoder, a set of levels, or a line."""

import math
from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np

from smoothbook.tables import Numbers, Question, Reading, unit_of

_FEW_VALUES = 8
_MOST_LISTED = 256
_PER_DAY = {"D": 1.0, "s": 86_400.0, "us": 86_400e6}
_USUAL = 0.005  # The share of the rows that a picture may leave out at each end.


@dataclass(frozen=True)
class LevelSet:
    """Holds where an unordered column takes any of several levels; `bits` are their atoms."""

    column: int
    bits: tuple[int, ...]
    questions: tuple[Question, ...]
    yes: str
    no: str

    def ask(self, values: np.ndarray) -> np.ndarray:
        """Answer for each of a column's encoded values."""
        return np.any([question.ask(values) for question in self.questions], axis=0)


@dataclass(frozen=True)
class Line:
    """A column with an order, less a round number near its mean, over `scale`. Missing is 0."""

    column: int
    centre: float
    scale: float
    low: float
    high: float
    values: tuple[float, ...]  # All of them, if there are few enough for each to have its bits.
    usual: tuple[float, float]  # The range, less any values that lie far outside the rest.
    unit: float  # What `alone` and `as_factor` count in, as an encoded value.
    alone: str
    as_factor: str

    @classmethod
    def of(cls, column: int, name: str, reading: Reading, values: np.ndarray) -> Self | None:
        """Measure a column's encoded values. Under three distinct ones make bits, not a line."""
        values = values[~np.isnan(values)].astype(np.float64)
        distinct = np.unique(values)
        if len(distinct) < 3:
            return None
        unit, (low, high) = unit_of(distinct), distinct[[0, -1]].tolist()
        scaled = values / unit
        mean, spread = unit * float(scaled.mean()), unit * float(scaled.std())
        is_number, has_few = isinstance(reading, Numbers), len(distinct) <= _FEW_VALUES
        centre = (
            0.0 if abs(mean) < spread / 4 else round(mean, -math.floor(math.log10(spread) - 0.3))
        )
        centre = centre if is_number else round(centre)
        # A rare genotype would get a huge prior effect from its small standard deviation.
        scale = min(high / 2 - low / 2, 2 * spread) if has_few else spread
        if is_number:
            shift = f"{'−' if centre > 0 else '+'} {reading.show(abs(centre))}"
            alone, as_factor = name, f"({name} {shift})" if centre else name
        else:
            steps = "days" if hasattr(reading, "unit") else "levels"
            alone, as_factor = (
                f"{name}, in {steps}",
                f"({name} − {reading.show(centre)}, in {steps})",
            )
        listed = tuple(distinct.tolist()) if len(distinct) <= _MOST_LISTED else ()
        bottom, top = np.quantile(scaled, [_USUAL, 1 - _USUAL], method="nearest")
        is_usual = np.abs(distinct / unit - (bottom + top) / 2) <= 1.5 * (top - bottom)
        usual = (distinct[is_usual][0], distinct[is_usual][-1]) if top > bottom else (low, high)
        shown = _PER_DAY.get(getattr(reading, "unit", ""), 1.0)
        return cls(column, centre, scale, low, high, listed, usual, shown, alone, as_factor)

    @property
    def few_values(self) -> tuple[float, ...]:
        """The column's values, if they are so few that they may be codes."""
        return self.values if len(self.values) <= _FEW_VALUES else ()

    def ask(self, values: np.ndarray) -> np.ndarray:
        """Return the line, held to the range of the training rows."""
        return self.extended(np.clip(values.astype(np.float64), self.low, self.high))

    def extended(self, values: np.ndarray) -> np.ndarray:
        """Return the line, carried on beyond the range of the training rows."""
        line = (values.astype(np.float64) / 2 - self.centre / 2) / (self.scale / 2)
        return np.where(np.isnan(line), 0.0, line)


Atom: TypeAlias = Question | LevelSet | Line
