"""Notice the numbers and dates that have arrived as text."""

import numpy as np
import pandas as pd

from smoothbook.tables._identifiers import FEW_LEVELS
from smoothbook.tables._readings import Numbers, Reading, tidy
from smoothbook.tables._times import Dates

_MOST_EXAMINED = 2000
_NEARLY_ALL = 0.9
_REMEDY = (
    "Convert it to numbers (pandas.read_csv takes decimal, thousands and na_values), or with "
    ".astype('category') if its values are names."
)

_DIGITS = r"(\d+([.,]\d*)?|[.,]\d+|\d{1,3}([.,'’ \u00a0\u202f]\d{3})+([.,]\d+)?)([eE][-+]?\d+)?"
_NUMERAL = rf"[-+−]?[$€£¥]? ?[-+−]?{_DIGITS} ?[%$€£¥]?"
_DECIMAL = r"[-+]?(\d+\.\d*|\.\d+|\d+(?=[eE]))([eE][-+]?\d+)?"
_THOUSANDS = r"[-+]?[1-9]\d{0,2}\.\d{3}"
_TIME = r"(,?[T ]+\d{1,2}:\d\d.*)?"
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_ISO_DATE = rf"\d{{4}}[-/]\d\d?[-/]\d\d?{_TIME}|[12]\d{{3}}-(0[1-9]|1[0-2])"
DOUBTFUL_DATE = (
    rf"(\d\d?/\d\d?/(\d\d){{1,2}}|\d\d?[-.] ?\d\d?[-.] ?\d{{4}}|\d\d[-.]\d\d[-.]\d\d"
    rf"|\d{{4}}\.\d\d\.\d\d|\d\d?(st|nd|rd|th|\.)?[- ]?{_MONTH}[-, ]*(\d\d){{1,2}}"
    rf"|([a-z]+,? )?{_MONTH} \d\d?(st|nd|rd|th)?,? \d{{4}}){_TIME}"
)


def disguised(values: pd.Series, counts: pd.Series) -> Reading | None:
    """Read text as the numbers or dates that it spells, if it does; refuse a doubtful spelling.

    `counts` gives the number of rows that hold each distinct value.
    """
    try:
        return _spelled_reading(values, counts) if len(counts) > 1 else None
    except ValueError:
        if len(counts) > 2:
            raise
        return None  # Two values are a bit, whatever they were meant to spell.


def _spelled_reading(values: pd.Series, counts: pd.Series) -> Reading | None:
    examined = counts.iloc[:: -(-len(counts) // _MOST_EXAMINED)]
    text = pd.Series([tidy(str(value)) or "" for value in examined.index], dtype=object)
    shares = examined.to_numpy() * (text != "").to_numpy()

    def spelled(pattern: str) -> np.ndarray:
        return text.str.fullmatch(pattern, case=False).to_numpy(bool)

    def prevails(matches: np.ndarray) -> bool:
        return bool(
            matches.mean() >= _NEARLY_ALL or shares @ matches >= _NEARLY_ALL * shares.sum() > 0
        )

    is_iso, is_other_date = spelled(_ISO_DATE), spelled(DOUBTFUL_DATE)
    if prevails(is_iso | is_other_date):
        if is_other_date.any():
            raise ValueError(
                f"Column {values.name!r} holds dates as text, such as "
                f"{text[is_other_date].iloc[0]!r}. Parse it with pandas.to_datetime and its "
                "format, since only the form 2021-02-04 leaves no doubt about day and month."
            )
        return Dates.of(values)

    is_numeral, is_decimal = spelled(_NUMERAL), spelled(_DECIMAL)
    is_code = spelled(r"0\d+").any() and not is_decimal.any()  # As postcodes are.
    if is_code or not prevails(is_numeral):
        return None
    if is_numeral.sum() <= FEW_LEVELS and not is_decimal.any():
        return None
    stray = next((value for value in counts.index if not _is_float(value)), None)
    # Whole numbers may be names, and 1.234 may be a thousand and more.
    if stray is None and (is_decimal & ~spelled(_THOUSANDS)).any():
        if (twin := _second_spelling(counts.index)) is None:
            return Numbers()
        raise ValueError(
            f"Column {values.name!r} holds text that spells one number in two ways, one of them "
            f"{twin!r}. {_REMEDY}"
        )
    example = (
        text[(is_decimal if is_decimal.any() else is_numeral).argmax()] if stray is None else stray
    )
    raise ValueError(
        f"Column {values.name!r} looks numeric but holds text, such as {example!r}. {_REMEDY}"
    )


def _second_spelling(distinct: pd.Index) -> str | None:
    """Find text like 3.10 beside 3.1, which as versions or codes would be different things."""
    text = pd.Series([tidy(value) for value in distinct if isinstance(value, str)], dtype=object)
    text = text.dropna().drop_duplicates()
    return next(iter(text[text.astype(float).duplicated()]), None)


def _is_float(value: object) -> bool:
    try:
        float(tidy(value) or 0)
    except ValueError:
        return False
    return True
