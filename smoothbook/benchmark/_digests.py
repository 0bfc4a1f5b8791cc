"""The key of a row: digests of the data, the learner's settings, and the rows that it got wrong."""

import hashlib
import inspect
from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from smoothbook.benchmark._cells import is_literal
from smoothbook.benchmark._tasks import Split

KEY_FORM = "d[0-9a-f]{8}-s[0-9a-f]{8}-w[0-9a-f]{8}"
_WITHOUT_EFFECT = ("n_jobs", "progress", "verbose")


class Key(NamedTuple):
    """Three digests of eight hexadecimal digits each."""

    data: str
    settings: str
    wrong: str

    def __str__(self) -> str:
        return f"d{self.data}-s{self.settings}-w{self.wrong}"

    @classmethod
    def read(cls, cell: str) -> Self | None:
        """Return None for a row that was first saved in version 1, whose key has no parts."""
        return cls(*(part[1:] for part in cell.split("-"))) if "-" in cell else None


def digest_split(split: Split) -> str:
    """Digest the examples, and how they are scored."""
    labels = [np.asarray(split.y), np.asarray(split.y_test)]
    if split.target is not None:  # Processors disagree in the last digits of a function like exp.
        labels = [y.astype(np.float32) if y.dtype.kind == "f" else y for y in labels]
    return _digest([bool(split.regression), *map(digest_values, [split.X, split.X_test, *labels])])


def digest_settings(learner: Any) -> str:
    """Digest classes and plain settings. A function is known only by what a repeated fit does."""
    return _digest(_describe(learner))


def digest_values(values: Any) -> str:
    """Digest an array or a table."""
    if isinstance(values, pd.DataFrame):
        return _digest([(str(name), digest_values(column)) for name, column in values.items()])
    if hasattr(values, "tocoo"):
        entries = values.tocoo()
        return _digest([*map(digest_values, (entries.row, entries.col, entries.data))])
    array = np.ascontiguousarray(values)
    content = array.data if array.dtype.kind in "biuf" else repr(array.tolist()).encode()
    is_categorical = isinstance(getattr(values, "dtype", None), pd.CategoricalDtype)
    return _digest([array.shape, is_categorical, hashlib.sha256(content).hexdigest()])


def _digest(description: Any) -> str:
    return hashlib.sha256(ascii(description).encode()).hexdigest()[:8]


def _describe(thing: Any) -> Any:
    if isinstance(thing, np.ndarray | np.generic):
        thing = thing.tolist()
    if is_literal(thing):
        return thing
    if isinstance(thing, list | tuple):
        return [_describe(item) for item in thing]
    if isinstance(thing, Mapping):
        return sorted(ascii([_describe(name), _describe(value)]) for name, value in thing.items())
    if isinstance(thing, type) or not hasattr(thing, "get_params"):
        return ...
    # Defaults are left out, so that a release which adds a parameter still resumes old files.
    defaults = inspect.signature(type(thing)).parameters
    changed = {
        name: value
        for name, value in thing.get_params(deep=False).items()
        if name not in _WITHOUT_EFFECT
        and (name not in defaults or repr(value) != repr(defaults[name].default))
    }
    return type(thing).__name__, _describe(changed)
