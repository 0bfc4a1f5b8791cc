"""Digests of tasks and learners that are the same in every process, so that a sweep can resume.

A pickle will not do: it changes with library versions, and a lambda has none.
"""

import dataclasses
import hashlib
import inspect
from collections.abc import Mapping
from functools import partial
from numbers import Real
from types import CodeType, FunctionType, MethodType
from typing import Any

import joblib
import numpy as np
import pandas as pd

from smoothbook.targets import ProductDistribution
from smoothbook.trees import DecisionTree


def fingerprint(thing: Any) -> str:
    """Return 16 hexadecimal digits that change when the settings or the data in `thing` do."""
    return hashlib.sha256(repr(_describe(thing, ())).encode()).hexdigest()[:16]


def _describe(thing: Any, parents: tuple[int, ...]) -> Any:
    if id(thing) in parents:
        return "itself"
    if isinstance(thing, np.generic):
        thing = thing.item()
    if thing is None or isinstance(thing, str | bytes | Real):
        return thing
    describe = partial(_describe, parents=(*parents, id(thing)))
    if isinstance(thing, list | tuple):
        return [describe(item) for item in thing]
    if isinstance(thing, set | frozenset):
        return sorted(repr(describe(item)) for item in thing)
    if isinstance(thing, Mapping):
        return sorted(repr(describe(item)) for item in thing.items())
    if isinstance(thing, np.ndarray | pd.Series | pd.DataFrame):
        return _digest_values(thing)
    return describe(_parts(thing))


def _parts(thing: Any) -> Any:
    """Break an object into the simpler things that decide what it does."""
    kind = type(thing).__name__
    if isinstance(thing, type):
        return thing.__qualname__
    if hasattr(thing, "get_params"):
        return kind, _changed(type(thing), thing.get_params(deep=False))
    if dataclasses.is_dataclass(thing):
        fields = {field.name: getattr(thing, field.name) for field in dataclasses.fields(thing)}
        return kind, _changed(type(thing), fields)
    if isinstance(thing, ProductDistribution):
        return thing.mu
    if isinstance(thing, DecisionTree):
        return thing._preorder()
    if isinstance(thing, partial):
        return thing.func, thing.args, thing.keywords
    if isinstance(thing, MethodType):
        return thing.__func__, thing.__self__
    if isinstance(thing, FunctionType):
        captured = [cell.cell_contents for cell in thing.__closure__ or ()]
        return thing.__code__, thing.__defaults__, thing.__kwdefaults__, captured
    if isinstance(thing, CodeType):
        return thing.co_code, thing.co_consts, thing.co_names
    if hasattr(thing, "__name__"):  # A module, or a function written in C.
        return thing.__name__
    return (kind, vars(thing)) if getattr(thing, "__dict__", None) else joblib.hash(thing)


def _changed(kind: type, settings: dict[str, Any]) -> dict[str, Any]:
    """Leave out defaults, so that a release which adds a parameter still resumes old files."""
    defaults = {name: p.default for name, p in inspect.signature(kind).parameters.items()}
    return {
        name: value
        for name, value in settings.items()
        if name not in defaults
        or type(value) is not type(defaults[name])
        or repr(value) != repr(defaults[name])
    }


def _digest_values(values: Any) -> str:
    if isinstance(values, pd.DataFrame):
        columns = [(str(name), _digest_values(column)) for name, column in values.items()]
        return hashlib.sha256(repr(columns).encode()).hexdigest()
    is_categorical = isinstance(values.dtype, pd.CategoricalDtype)
    array = np.ascontiguousarray(values)
    digest = hashlib.sha256(repr((array.shape, is_categorical)).encode())
    digest.update(array.data if array.dtype.kind in "biuf" else repr(array.tolist()).encode())
    return digest.hexdigest()
