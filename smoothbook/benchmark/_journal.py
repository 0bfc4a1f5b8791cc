"""The file of a sweep: a format line, a header, and a line for each finished fit.

Every row is one line, appended whole, so a kill can damage only a last line with no newline.
"""

import csv
import io
import os
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from smoothbook._support import FilePath, write_atomically

VERSION = 1
_FORMAT = "# format: smoothbook.sweep "
_TEXT_COLUMNS = ("task", "learner", "status", "message", "key")
RESERVED_COLUMNS = (*_TEXT_COLUMNS, "seed", "error", "seconds")
_NUMBER = r"[0-9]*\.?[0-9]+([eE][-+]?[0-9]+)?"
Row = dict[str, str]


def load_sweep(path: FilePath) -> pd.DataFrame:
    """Read the file of a :func:`sweep`, finished or not, with its rows in the order saved.

    Parameters
    ----------
    path : str or path
        The ``path`` that was given to the sweep.

    Returns
    -------
    pandas.DataFrame
        The columns that :func:`sweep` returns.

    Notes
    -----
    The file is UTF-8. Its first line is ``# format: smoothbook.sweep 1``, where 1 is the version,
    and a file of a version that this release does not know is refused. The rest is CSV: a header,
    and then exactly one line per fit, with these columns.

    ==================  =====================================================================
    Column              Content
    ==================  =====================================================================
    task, learner       Their names
    one per grid name   The value; empty if neither the task nor the learner has that setting
    seed                The seed of the data
    status              ``ok``, ``FAIL`` (Algorithm L's) or ``raised``
    error               The test error; empty unless the status is ``ok``
    seconds             The CPU time of ``fit``
    one per measure     Its value; empty if the fit or the measure failed
    message             The cause of any failure, in at most 500 characters each
    key                 ``k`` and 16 hexadecimal digits: a digest of the task, the learner's
                        class name and settings, the seed and the measures
    ==================  =====================================================================

    A last line with no newline was cut short, and is ignored. Of rows that share a key, the first
    counts. Deleting a line makes the sweep run that fit again. Other programs can read the file
    by skipping one line, as in ``pandas.read_csv(path, skiprows=1)``.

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
    columns, rows = _read(path)
    return _to_frame(columns, rows.values())


class Journal:
    """The finished rows of a sweep, by key, mirrored in a file if there is a path."""

    def __init__(
        self, path: FilePath | None, columns: list[str], keys: Collection[str], retry: bool
    ) -> None:
        self._path, self._columns = path, columns
        self.rows: dict[str, Row] = {}
        if path is None:
            return
        if Path(path).exists() and Path(path).stat().st_size:
            self.rows = _read_own_rows(path, columns, keys)
        if retry:
            self.rows = {key: row for key, row in self.rows.items() if row["status"] == "ok"}
        write_atomically(path, f"{_FORMAT}{VERSION}\n{_to_text(columns, self.rows.values())}")

    def add(self, values: Mapping[str, Any]) -> None:
        """Keep a row, and have it on the disk before returning."""
        row = {name: _to_cell(values[name]) if name in values else "" for name in self._columns}
        self.rows[row["key"]] = row
        if self._path is not None:
            with open(self._path, "a", encoding="utf-8", newline="") as file:
                csv.writer(file, lineterminator="\n").writerow(row.values())
                file.flush()
                os.fsync(file.fileno())

    def to_frame(self, keys: Iterable[str]) -> pd.DataFrame:
        """Return the finished rows among `keys`, exactly as they would be read from a file."""
        return _to_frame(self._columns, (self.rows[key] for key in keys if key in self.rows))


def _to_cell(value: Any) -> str:
    text = " ".join(str(value).splitlines())
    return text.encode(errors="backslashreplace").decode()


def _to_text(columns: Sequence[str], rows: Iterable[Row]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, columns, lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def _to_frame(columns: Sequence[str], rows: Iterable[Row]) -> pd.DataFrame:
    table = pd.read_csv(
        io.StringIO(_to_text(columns, rows)),
        dtype={"error": float, "seconds": float, **dict.fromkeys(_TEXT_COLUMNS, str)},
        keep_default_na=False,
        na_values={name: [""] for name in columns if name not in _TEXT_COLUMNS},
        low_memory=False,
    )
    return table.drop(columns="key")


def _read(path: FilePath) -> tuple[list[str], dict[str, Row]]:
    content = Path(path).read_bytes()
    finished = content[: content.rfind(b"\n") + 1].decode("utf-8-sig", errors="replace")
    first, *lines = finished.splitlines() or [""]
    if not first.startswith(_FORMAT):
        raise ValueError(f"{path} is not the file of a sweep: it does not begin with {_FORMAT!r}.")
    version = first.removeprefix(_FORMAT).rstrip(", ")
    if version != str(VERSION):
        raise ValueError(
            f"{path} has format version {version}, but this release reads version {VERSION}. "
            "Upgrade smoothbook."
        )
    columns, *records = [next(csv.reader([line])) for line in lines] or [[]]
    for name in RESERVED_COLUMNS:
        if name not in columns:
            raise ValueError(f"{path} is damaged: its header lacks the column {name!r}.")
    rows: dict[str, Row] = {}
    for number, cells in enumerate(records, 3):
        if not any(map(str.strip, cells)):
            continue
        row = dict(zip(columns, cells, strict=False))
        if len(cells) != len(columns) or not _has_result(row):
            raise ValueError(f"{path} is damaged at line {number}. Delete that line to go on.")
        rows.setdefault(row["key"], row)
    return columns, rows


def _has_result(row: Row) -> bool:
    error = f"{_NUMBER}|inf|nan" if row["status"] == "ok" else ""
    forms = {"status": "ok|FAIL|raised", "error": error, "seconds": _NUMBER, "key": "k[0-9a-f]{16}"}
    return all(re.fullmatch(form, row[name]) for name, form in forms.items())


def _read_own_rows(path: FilePath, columns: list[str], keys: Collection[str]) -> dict[str, Row]:
    found, rows = _read(path)
    refusal = f"{path} holds a different sweep, and was left as it is"
    if set(found) != set(columns):
        raise ValueError(f"{refusal}: its columns are {found}, not {columns}. Choose another path.")
    for key, row in rows.items():
        if key not in keys:
            labels = {name: row[name] for name in found[: found.index("seed") + 1] if row[name]}
            raise ValueError(
                f"{refusal}: this sweep has no fit {labels}, or has it with other settings, data "
                "or measures. Choose another path, or delete those rows."
            )
    return rows
