"""Tell the columns that name the rows from those that describe them."""

import re
from collections.abc import Hashable

import numpy as np
import pandas as pd

from smoothbook.tables._readings import Identifier

# Up to this many levels are always taken at face value, so that a tiny table is fitted exactly.
FEW_LEVELS = 20
_DISTINCT_SHARE = 0.9
# Oversampling or a bootstrap repeats row numbers, though seldom more often than this on average.
_MOST_ROWS_PER_NUMBER = 4

_THING = (
    "(row|line|record|rec|case|sample|subject|patient|person|participant|respondent|user|customer"
    "|client|member|employee|student|passenger|account|order|item|entry|instance|obs|observation"
    "|serial|seq|sr|sl|s)"
)
_IDENTIFIER_NAME = re.compile(
    # What pandas, pyarrow and R call an index that they have saved.
    r"|unnamed 0( \d+)?|level 0|index level 0|\.\.\.1|#"
    r"|index|idx|row|serial|no|nr|pk|obs|observation|record|case|sample|subject|patient"
    r"|(.* )?(id|uid|uuid|guid|identifier)|id .*"
    rf"|{_THING} ?(id|index|idx|number|num|no|nr|names?|key|#)"
)


def is_identifier_name(name: Hashable) -> bool:
    """Say whether a name is of the kind of `id`, `PassengerId`, `row_number` or `Unnamed: 0`."""
    if not isinstance(name, str):
        return False
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    words = re.findall(r"\.\.\.1|#|[^\W_]+", spaced.lower())
    is_blank = not name.strip()
    return (is_blank or bool(words)) and bool(_IDENTIFIER_NAME.fullmatch(" ".join(words)))


def row_numbers(values: pd.Series) -> Identifier | None:
    """Recognise distinct whole numbers under an identifier's name.

    The values alone cannot decide it: years and prices may be all distinct too.
    """
    if not is_identifier_name(values.name):
        return None
    present = values.dropna()
    n_distinct = present.nunique()
    is_resampled = n_distinct > FEW_LEVELS and n_distinct * _MOST_ROWS_PER_NUMBER >= len(present)
    if not (2 < n_distinct == len(present) or is_resampled):
        return None
    numbers = pd.to_numeric(present, errors="coerce").to_numpy(np.float64, na_value=np.nan)
    if not (numbers == np.rint(numbers)).all():
        return None
    return Identifier(f"it has an identifier's name, and {n_distinct:,} different whole numbers")


def row_names(n_levels: int, n_observed: float) -> Identifier | None:
    """Recognise levels that hardly ever repeat."""
    if n_levels <= max(FEW_LEVELS, _DISTINCT_SHARE * n_observed):
        return None
    return Identifier(f"it has {n_levels:,} different values in {n_observed:,.0f} rows")
