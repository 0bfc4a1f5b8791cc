"""Read a CSV file as a table. Where it could mean two things, name the flag that settles it."""

import csv
import gzip
import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from smoothbook.tables import DOUBTFUL_DATE, tidy

# These mean a missing value among numbers. Among words they are words.
_MISSING_NUMBERS = {"na", "n/a", "#n/a", "<na>", "nan", "null", "none", "?"}
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_UNIT = re.compile(r"\s?[$€£¥%]\s?")
_NEARLY_A_NUMBER = (
    r"[-+−($€£¥ ]*\d[\d.,'’\s]*([eE][-+]?\d+)?[-)$€£¥% ]*|[-+]?\d*[.,]\d+ ?[^\W\d]\S{0,3}"
)


@dataclass(frozen=True)
class Dialect:
    """The flags of the same names."""

    separator: str = ","
    decimal: str = "."
    thousands: str = ""
    encoding: str = "utf-8"
    dates: str | None = None
    missing: Collection[str] = ()
    text: Collection[str] = ()
    case: str | None = None


def read_table(path: Path, label: str, dialect: Dialect) -> tuple[pd.DataFrame, pd.Series]:
    """Return the columns and the labels, as numbers, dates or text, indexed by line."""
    cells = _read_cells(path, dialect)
    alike = [name for name in cells if name.casefold() == label.casefold()]
    if label not in cells and len(alike) != 1:
        raise ValueError(
            f"it has no column {label!r} with values; its header begins {list(cells)[:3]}. Use "
            "--label to name the labels, and remove any lines above the header."
        )
    table = pd.DataFrame({name: _read_column(column, dialect) for name, column in cells.items()})
    return table, table.pop(label if label in cells else alike[0])


def _read_cells(path: Path, dialect: Dialect) -> pd.DataFrame:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    encoding = "utf-8-sig" if dialect.encoding.lower() in ("utf-8", "utf8") else dialect.encoding
    with opener(path, "rt", encoding=encoding, newline="") as file:
        reader = csv.reader(file, delimiter=dialect.separator, skipinitialspace=True)
        try:
            numbered = [(reader.line_num, list(map(tidy, line))) for line in reader]
        except UnicodeError:
            raise ValueError(f"it is not {dialect.encoding} text. Use --encoding.") from None
        except csv.Error as error:
            raise ValueError(f"line {reader.line_num} may have an open quote: {error}.") from None
    lines = {number: line for number, line in numbered if any(line)}
    if len(lines) < 2:
        raise ValueError("it has 0 rows.")
    header = lines.pop(min(lines))
    _refuse_other_separator(header, dialect.separator)
    n_named = 1 + max(place for place, name in enumerate(header) if name)
    for number, line in lines.items():
        if len(line) < n_named or any(line[len(header) :]):
            raise ValueError(
                f"line {number} has {len(line)} cells, but the header has {len(header)}. The first "
                "line must be the header, and every later one a row; see also --separator."
            )
        if line == header:
            raise ValueError(f"line {number} repeats the header. Delete it.")
    table = pd.DataFrame(list(lines.values()), list(lines), dtype=object).dropna(how="all", axis=1)
    table.columns = [header[place] or f"Unnamed: {place}" for place in table.columns]
    for name in table.columns[table.columns.duplicated()]:
        raise ValueError(f"two columns are named {name!r}. Rename or drop one.")
    return table


def _refuse_other_separator(header: list[str | None], separator: str) -> None:
    for other in sorted({",", ";", "\t", "|"} - {separator}):
        if sum((name or "").count(other) for name in header) >= len(header):
            shown = repr(other) if other == "\t" else f"'{other}'"
            raise ValueError(f"its header is divided by {shown}. Use --separator {shown}.")


def _read_column(cells: pd.Series, dialect: Dialect) -> pd.Series:
    cells = cells.mask(cells.isin(list(dialect.missing)))
    if cells.name in dialect.text:
        return cells.astype("category")
    spellings = pd.Series(cells.dropna().unique(), dtype=object, name=cells.name)
    filled = spellings[~spellings.str.casefold().isin(_MISSING_NUMBERS)]
    numerals = _plain_numerals(filled, dialect)
    is_number = numerals.str.fullmatch(_NUMBER).astype(bool)
    if len(filled) and is_number.all():
        if numerals.str.fullmatch(r"0\d+").any() and numerals.str.isdigit().all():
            return cells.astype("category")  # Codes, as postcodes are: 01 is not 1.
        numbers = pd.Series(pd.to_numeric(numerals).to_numpy(), filled)
        return cells.map(numbers)
    counts = cells.value_counts()[filled[filled.str.contains(r"\w").astype(bool)]]

    def are_mostly(pattern: str) -> bool:
        matching = counts[counts.index.str.fullmatch(pattern, case=False)]
        return 2 * matching.sum() >= max(counts.sum(), 1)

    if are_mostly(DOUBTFUL_DATE):
        return _read_dates(cells.where(cells.isin(filled)), dialect.dates)
    if are_mostly(_NEARLY_A_NUMBER):
        stray = filled[~is_number].iloc[0]
        raise ValueError(
            f"the column {cells.name!r} looks numeric, but line {(cells == stray).idxmax()} has "
            f"{stray!r}. Use --decimal or --thousands if that is a number, --missing {stray!r} if "
            f"it is a missing value, or --text {cells.name!r} if the values are names."
        )
    return _read_words(cells, spellings, dialect.case)


def _plain_numerals(spellings: pd.Series, dialect: Dialect) -> pd.Series:
    """Write numbers as Python does. A currency or percent sign goes if all share it."""
    units = spellings.str.findall(_UNIT).str.join("").str.strip()
    text = spellings.str.replace(_UNIT, "", regex=True) if units.nunique() == 1 else spellings
    if dialect.thousands:
        mark = rf"(?<=\d){re.escape(dialect.thousands)}(?=\d{{3}}(?!\d))"
        text = text.str.replace(mark, "", regex=True)
    swaps = {"−": "-", ".": dialect.decimal, dialect.decimal: "."}
    return text.str.translate(str.maketrans(swaps))


def _read_dates(cells: pd.Series, form: str | None) -> pd.Series:
    dates = pd.to_datetime(cells, format=form or "%Y-%m-%d", errors="coerce")
    for line in cells.index[dates.isna() & cells.notna()]:
        raise ValueError(
            f"the column {cells.name!r} holds dates, but line {line} has {cells[line]!r}. Give "
            "their one form, as in --dates %d/%m/%Y, or use --missing or --text."
        )
    return dates


def _read_words(cells: pd.Series, spellings: pd.Series, case: str | None) -> pd.Series:
    folded = spellings.str.normalize("NFKC").str.casefold().str.rstrip(".\0")
    if case == "ignore":
        return cells.map(pd.Series(folded.to_numpy(), spellings))
    if case is None and folded.duplicated().any():
        alike = spellings[folded == folded[folded.duplicated()].iloc[0]].tolist()
        raise ValueError(
            f"the column {cells.name!r} has {alike}, which look alike. Use --case ignore if they "
            "are one value, or --case keep if they are not."
        )
    return cells.fillna(np.nan)
