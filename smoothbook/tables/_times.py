"""Dates and durations, as whole numbers of the coarsest unit that tells them apart."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from smoothbook.tables._readings import Reading, tidy

DATE_TYPES = ("datetime64", "datetime", "date", "period")
DURATION_TYPES = ("timedelta64", "timedelta")
_UNITS = ("D", "s", "us")  # A float holds microseconds exactly for some centuries around 1970.
_HAS_OFFSET = r":\d\d(?:\.\d+)? ?(?:Z|[-+]\d\d(?::?\d\d)?)$"


@dataclass(frozen=True)
class Dates(Reading):
    """Days are those of the calendar in `zone`. Finer units count from an instant in UTC."""

    unit: str
    zone: Any
    kind = "date"

    @classmethod
    def of(cls, values: pd.Series) -> Self:
        """Choose the unit for these dates."""
        dates = _parse_dates(values)
        return cls(_coarsest_unit(dates.dt.tz_localize(None).to_numpy()), dates.dt.tz)

    def encode(self, values: pd.Series) -> np.ndarray:
        dates = _parse_dates(values)
        if dates.isna().all():
            return np.full(len(dates), np.nan)
        if (dates.dt.tz is None) != (self.zone is None):
            now, before = ("no", "one") if self.zone else ("a", "none")
            raise ValueError(
                f"Column {values.name!r} has {now} time zone, but had {before} in fit. Set or "
                "remove it with tz_localize."
            )
        if self.zone is not None:
            dates = dates.dt.tz_convert(self.zone if self.unit == "D" else "UTC")
        return _count(dates.dt.tz_localize(None).to_numpy(), self.unit)

    def decode(self, number: float) -> Any:
        moment = pd.Timestamp(np.datetime64(math.floor(number), self.unit))  # type: ignore[call-overload]
        if self.unit == "D":
            return moment.date()
        return moment if self.zone is None else moment.tz_localize("UTC").tz_convert(self.zone)


@dataclass(frozen=True)
class Durations(Reading):
    """Lengths of time."""

    unit: str
    kind = "duration"

    @classmethod
    def of(cls, values: pd.Series) -> Self:
        """Choose the unit for these durations."""
        return cls(_coarsest_unit(pd.to_timedelta(values).to_numpy()))

    def encode(self, values: pd.Series) -> np.ndarray:
        if values.isna().all():
            return np.full(len(values), np.nan)
        if pd.api.types.infer_dtype(values) not in DURATION_TYPES:
            raise ValueError(f"Column {values.name!r} should hold durations, as in fit.")
        return _count(pd.to_timedelta(values).to_numpy(), self.unit)

    def decode(self, number: float) -> Any:
        return pd.Timedelta(math.floor(number), self.unit)


def _parse_dates(values: pd.Series) -> pd.Series:
    """Return datetimes, from any of the types that hold them, or from text in ISO 8601."""
    if values.dtype.kind == "M":
        return values
    if isinstance(values.dtype, pd.PeriodDtype):
        return values.dt.to_timestamp()
    text = values.astype(object).map(str, na_action="ignore").map(tidy).astype("string")
    has_offset = text.dropna().str.contains(_HAS_OFFSET)
    if has_offset.any() and not has_offset.all():
        raise ValueError(f"Column {values.name!r} mixes dates with and without a time zone.")
    dates = pd.to_datetime(text, format="ISO8601", utc=bool(has_offset.any()), errors="coerce")
    # A number such as 2021 would parse, but is no date.
    is_bad = text.notna() & (dates.isna() | ~text.str.contains(r"\d[-/]\d", na=False))
    if is_bad.any():
        raise ValueError(
            f"Column {values.name!r} holds dates, but {text[is_bad].iloc[0]!r} is not one in the "
            "form 2021-02-04. Parse the column with pandas.to_datetime, and leave a missing cell "
            "empty."
        )
    return dates


def _in_unit(times: np.ndarray, unit: str) -> np.ndarray:
    return times.astype(f"{times.dtype.kind}8[{unit}]")


def _coarsest_unit(times: np.ndarray) -> str:
    present = times[~np.isnat(times)]
    return next((u for u in _UNITS if (_in_unit(present, u) == present).all()), _UNITS[-1])


def _count(times: np.ndarray, unit: str) -> np.ndarray:
    """Round down to whole units, so that a cut at a day takes in the whole of that day."""
    return np.where(np.isnat(times), np.nan, _in_unit(times, unit).astype(np.int64))
