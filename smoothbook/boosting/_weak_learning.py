"""Train copies of a weak learner, read their outputs, and route rows by them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from smoothbook.boosting._column_test import ColumnTest
from smoothbook.boosting._rows import Rows, TrainingSet
from smoothbook.boosting._stumps import StumpClassifier
from smoothbook.tables import Columns
from smoothbook.trees import LEAF, Nodes


def check_weak_learner(learner: Any, booster: Any) -> Any:
    """Return `learner`, if it takes weights and is a classifier or regressor as `booster` is."""
    kind = "classifier" if is_classifier(booster) else "regressor"
    if not _is_estimator(learner) or get_tags(learner).estimator_type != kind:
        raise ValueError(
            f"estimator must be an instance of a scikit-learn {kind}, got {learner!r}."
        )
    if not has_fit_parameter(learner, "sample_weight"):
        raise ValueError(
            f"estimator must accept sample_weight in fit, but {type(learner).__name__} does not."
        )
    return learner


def allows_nan(learner: Any) -> bool:
    """Say whether a booster of `learner` reads missing values. Only ``fit`` refuses a bad one."""
    return not _is_estimator(learner) or get_tags(learner).input_tags.allow_nan


def weighted_trainer(
    learner: Any, data: TrainingSet, rng: np.random.Generator
) -> Callable[[np.ndarray], Any]:
    """Return a function from weights that sum to 1 to a newly fitted copy of `learner`."""
    if type(learner) is StumpClassifier:
        return StumpClassifier._trainer(data)
    y = data.classes[data.labels] if len(data.classes) else data.labels
    seeds = [name for name in learner.get_params() if name.split("__")[-1] == "random_state"]

    def train(weights: np.ndarray) -> Any:
        copy = clone(learner).set_params(**{name: int(rng.integers(2**31)) for name in seeds})
        # Penalised learners weigh the loss against a fixed penalty, so the scale matters to them.
        return copy.fit(data.rows.table, y, sample_weight=weights * len(weights))

    return train


def learner_output(learner: Any, rows: Rows, classes: np.ndarray) -> np.ndarray:
    """Return predictions: as indices into `classes`, or as numbers if there are no classes."""
    if type(learner) is StumpClassifier:
        return learner._predict_codes(rows.matrix)
    predicted = np.ravel(learner.predict(rows.table))
    return np.searchsorted(classes, predicted) if len(classes) else predicted.astype(np.float64)


def output_columns(n_learners: int, classes: np.ndarray) -> Columns:
    """Describe the outputs of learners as columns named h0, h1, ..."""
    names = tuple(f"h{index}" for index in range(n_learners))
    return Columns(names, (tuple(classes.tolist()) or None,) * n_learners, named=True)


def route_by_learners(
    nodes: Nodes, learners: Sequence[Any], rows: Rows, classes: np.ndarray
) -> np.ndarray:
    """Return each row's leaf, when column j is the output of `learners[j]`.

    A learner is run only on the rows that reach it.
    """
    leaves = np.empty(len(rows), np.intp)
    arrivals = defaultdict(list, {0: [np.arange(len(rows))]})
    for node in range(len(nodes)):
        if node not in arrivals:
            continue
        here = np.sort(np.concatenate(arrivals.pop(node)))
        if nodes.feature[node] == LEAF:
            leaves[here] = node
        elif len(here):
            test = ColumnTest.at(nodes, node)
            left = test.goes_left(learner_output(learners[test.column], rows.take(here), classes))
            arrivals[nodes.left[node]].append(here[left])
            arrivals[nodes.right[node]].append(here[~left])
    return leaves


def columns_read(learners: Iterable[Any], n_columns: int) -> np.ndarray:
    """Return the columns that `learners` read; one that does not say may read them all."""
    is_read = np.zeros(n_columns, bool)
    for learner in learners:
        is_read[np.asarray(getattr(learner, "relevant_bits_", range(n_columns)), np.intp)] = True
    return np.flatnonzero(is_read)


def _is_estimator(learner: Any) -> bool:
    return hasattr(learner, "__sklearn_tags__") and not isinstance(learner, type)
