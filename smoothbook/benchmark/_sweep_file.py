"""The file of a sweep: a format line, a header, and a line for each finished fit.

Every row is one line, appended whole, so a kill can damage only a last line with no newline.
"""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from smoothbook._support import FilePath
from smoothbook.benchmark._cells import from_cell, to_cell
from smoothbook.benchmark._digests import KEY_FORM

VERSION = 2
_FORMAT = "# format: smoothbook.sweep "
_NAMES = ("task", "learner")
RESERVED_COLUMNS = (*_NAMES, "seed", "status", "error", "seconds", "message", "key")
_NUMBER = r"-?[0-9]*\.?[0-9]+([eE][-+]?[0-9]+)?|-?inf|nan"
_DECIMAL_COMMA = re.compile(r"(-?\d+),(\d+([eE][-+]?\d+)?)")
_UNDECODED = re.compile("[\udc80-\udcff]")
Row = dict[str, str]


def load_sweep(path: FilePath) -> pd.DataFrame:
    """Read the file of a :func:`sweep`, finished or not, with its rows in the order saved.

    Parameters
    ----------
    path : str or path
        The ``path`` that was given to the sweep. The book's page on file formats describes it.

    Returns
    -------
    pandas.DataFrame
        The columns that :func:`sweep` returns.

    Examples
    --------
    >>> import tempfile
    >>> import smoothbook as sb
    >>> from smoothbook import benchmark
    >>> task = benchmark.FamilyTask("parity", 2, n=10, c=0.5)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     results = benchmark.sweep(task, sb.AlgorithmL(), path=f"{folder}/sweep.csv")
    ...     benchmark.load_sweep(f"{folder}/sweep.csv").equals(results)
    True
    """
    return to_frame(*read_rows(path))


def label_columns(columns: Sequence[str]) -> Sequence[str]:
    """Return the columns that say which fit a row is: all up to the seed."""
    return columns[: columns.index("seed") + 1]


def to_text(columns: Sequence[str], rows: Iterable[Row]) -> str:
    """Write a whole file."""
    lines = (to_line(row[name] for name in columns) for row in rows)
    return f"{_FORMAT}{VERSION}\n{to_line(map(to_cell, columns))}{''.join(lines)}"


def to_line(cells: Iterable[str]) -> str:
    """Write one line of it."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerow(cells)
    return text.getvalue()


def to_frame(columns: Sequence[str], rows: Sequence[Row]) -> pd.DataFrame:
    """Give each column its type."""
    table = {}
    for name in columns:
        cells = [row[name] for row in rows]
        if name in (*_NAMES, "status", "message"):
            table[name] = pd.Series([str(from_cell(cell)) for cell in cells], dtype=str)
        elif name in label_columns(columns):
            table[name] = _settings([from_cell(cell) if cell else np.nan for cell in cells])
        elif name != "key":
            table[name] = pd.Series([float(cell or "nan") for cell in cells], dtype=float)
    return pd.DataFrame(table)


def _settings(values: list[Any]) -> pd.Series:
    """Let a column be numeric or text, unless that would change or merge its values."""
    kinds = {type(value) for value in values if value == value}
    stays_distinct = len(set(map(repr, values))) == len(set(values))
    is_uniform = kinds in ({str}, {bool}) or (kinds <= {int, float} and stays_distinct)
    return pd.Series(values, dtype=None if is_uniform else object)


def read_rows(path: FilePath) -> tuple[list[str], list[Row]]:
    """Return the columns and the rows, in the cells of the present version."""
    text = Path(path).read_text(encoding="utf-8-sig", errors="surrogateescape")
    first, header, *lines = text.split("\n") if "\n" in text else (text, "")
    version = _read_version(path, first)
    # A spreadsheet may have saved the file again, with its own divider and decimal mark.
    divider = found[1] if (found := re.match('"?task"?([,;\t])', header)) else ","
    columns = _split(header, divider)
    columns = columns if version == 1 else [str(from_cell(name)) for name in columns]
    if missing := [name for name in RESERVED_COLUMNS if name not in columns]:
        raise ValueError(
            f"{path} is damaged: its header lacks the column {missing[0]!r}. If a spreadsheet "
            "saved it, each line must be divided into cells by commas, semicolons or tabs."
        )
    if _UNDECODED.search("".join([header, *lines[:-1]])):
        raise ValueError(f"{path} is not UTF-8 text. In a spreadsheet, save it as CSV UTF-8.")
    rows: dict[tuple[str, ...], Row] = {}
    for number, line in enumerate(lines, 3):
        cells = _split(line, divider)
        row = dict(zip(columns, cells, strict=False))
        if divider != ",":
            row = {name: _with_decimal_point(name, cell) for name, cell in row.items()}
        fault = (
            _fault(columns, row) if len(cells) == len(columns) else "it has too few or many cells"
        )
        if not fault:
            row = _from_version_1(columns, row) if version == 1 else row
            rows.setdefault(tuple(row[name] for name in (*label_columns(columns), "key")), row)
        elif line.strip(f'{divider}" ') and number < len(lines) + 2:
            raise ValueError(f"{path} is damaged at line {number}: {fault}. Mend or delete it.")
    return columns, list(rows.values())


def _read_version(path: FilePath, line: str) -> int:
    found = re.match(f'"?{_FORMAT}(\\d+)', line)
    if not found:
        raise ValueError(
            f"{path} is not the file of a sweep, or is not UTF-8 text: it does not begin with "
            f"{_FORMAT!r}."
        )
    if not 1 <= int(found[1]) <= VERSION:
        raise ValueError(
            f"{path} has format version {found[1]}, but this release reads up to version "
            f"{VERSION}. Upgrade smoothbook."
        )
    return int(found[1])


def _split(line: str, divider: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=divider))
    except csv.Error:  # It is then reported by its number, as a line of too few cells.
        return []


def _with_decimal_point(name: str, cell: str) -> str:
    found = name not in _NAMES and _DECIMAL_COMMA.fullmatch(cell)
    return f"{found[1]}.{found[2]}" if found else cell


def _fault(columns: list[str], row: Row) -> str | None:
    forms = dict.fromkeys(columns[len(label_columns(columns)) :], f"{_NUMBER}|")
    forms |= {"seed": r"\d+", "status": "ok|FAIL|raised", "seconds": _NUMBER, "message": ".*"}
    forms["error"] = _NUMBER if row["status"] == "ok" else ""
    forms["key"] = f"{KEY_FORM}|k[0-9a-f]{{16}}"
    faults = (name for name, form in forms.items() if not re.fullmatch(form, row[name]))
    return next((f"its {name} is {row[name]!r}" for name in faults), None)


def _from_version_1(columns: list[str], row: Row) -> Row:
    """Quote the text that needs it. Version 1 wrote every value as `str` does."""
    migrated = dict(row)
    for name in (*label_columns(columns), "message"):
        value = from_cell(row[name])
        if row[name] and (name in (*_NAMES, "message") or isinstance(value, str)):
            migrated[name] = to_cell(row[name])
    return migrated
