"""Read a folder of CSV files, each a table with a header row and a column of labels."""

import warnings
import zlib
from pathlib import Path
from typing import Any

import pandas as pd

from smoothbook.tables import Columns, Numbers, recognise, tidy

_ENDINGS = (".csv", ".csv.gz")
_FEWEST_ROWS = 20


def read_folder(
    folder: Path, label: str, **dialect: str
) -> dict[str, tuple[pd.DataFrame, pd.Series]]:
    """Return each file's columns and labels, by its name. `dialect` goes to pandas' reader."""
    tables: dict[str, tuple[pd.DataFrame, pd.Series]] = {}
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or not path.name.lower().endswith(_ENDINGS):
            continue
        name = path.name[: path.name.lower().rindex(".csv")]
        if name in tables:
            raise ValueError(f"Two files in {folder} would both be the table {name!r}.")
        try:
            tables[name] = _separate_labels(_read_table(path, dialect), label)
        except UnicodeError:
            raise ValueError(
                f"{path} is not UTF-8 text. Name its encoding with --encoding."
            ) from None
        except (ValueError, LookupError, OSError, EOFError, zlib.error) as error:
            raise ValueError(f"{path}: {error}") from None
    if not tables:
        raise ValueError(f"{folder} holds no {' or '.join(_ENDINGS)} file.")
    return tables


def _read_table(path: Path, dialect: dict[str, Any]) -> pd.DataFrame:
    with warnings.catch_warnings(action="error", category=pd.errors.ParserWarning):
        try:
            table = pd.read_csv(
                path, index_col=False, skipinitialspace=True, low_memory=False, **dialect
            )
        except (pd.errors.ParserError, pd.errors.ParserWarning) as error:
            raise ValueError(
                f"{str(error).strip().rstrip('.')}. The first line must be the header, and cells "
                "must be divided by commas, or by what --separator names."
            ) from None
    table = table.rename(columns=str.strip).dropna(how="all").dropna(how="all", axis=1)
    return table


def _separate_labels(table: pd.DataFrame, label: str) -> tuple[pd.DataFrame, pd.Series]:
    if len(table) < _FEWEST_ROWS:
        raise ValueError(f"it has {len(table)} rows, and a race needs {_FEWEST_ROWS}.")
    if label not in table:
        raise ValueError(
            f"it has no column {label!r}; its header begins {list(table.columns[:3])}. Use --label "
            "to name the labels, or --separator if the cells were not divided; and remove any "
            "lines above the header."
        )
    if f"{label}.1" in table:  # pandas' name for a second copy, which would give the game away.
        raise ValueError(f"two columns are named {label!r}. Rename or drop one.")
    table = table.assign(**{label: table[label].map(tidy)})
    for row in table.index[table[label].isna()]:
        raise ValueError(f"row {row + 1} under the header has no {label!r}. Fill or drop the row.")
    for row in table.index[table[label] == label]:
        raise ValueError(f"row {row + 1} under the header repeats the header. Drop the row.")
    if table.shape[1] == 1:
        raise ValueError(f"it has no column but {label!r}.")
    X, y = table.drop(columns=label), table[label]
    try:
        # Every learner in the race gets the same columns, read from the whole table.
        columns, _ = Columns.learn(X)
        if y.dtype.kind not in "biuf" and isinstance(reading := recognise(y), Numbers):
            y = pd.Series(reading.encode(y), y.index, name=label)
    except ValueError as error:
        raise ValueError(f"{error} If numbers have a decimal comma, pass --decimal.") from None
    _warn_of_look_alikes(y)
    return X.drop(columns=X.columns[columns.identifiers]), y


def _warn_of_look_alikes(labels: pd.Series) -> None:
    spellings = pd.Series(labels.unique()).astype(str)
    plain = spellings.str.normalize("NFKC").str.casefold().str.rstrip(".")
    if labels.dtype.kind not in "biuf" and plain.duplicated().any():
        alike = spellings[plain.duplicated(keep=False)].tolist()
        warnings.warn(f"The labels {alike} look alike, but count as different.", stacklevel=1)
