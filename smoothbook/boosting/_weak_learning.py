"""Train copies of a weak learner, read their outputs, and route rows by them."""

import copy
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.utils import Tags, get_tags
from sklearn.utils.validation import has_fit_parameter

from smoothbook._support import kernel_input
from smoothbook.boosting._stump_search import StumpSearch
from smoothbook.boosting._stumps import StumpClassifier
from smoothbook.tables import Columns, Rows, TableLearner, TrainingSet, unit_of, weigh_classes
from smoothbook.trees import (
    ColumnTest,
    Nodes,
    TopDownTreeClassifier,
    TopDownTreeRegressor,
    follow_the_majority,
    missing_goes_left,
    presort,
    walk_rows,
)

_OWN_TREES = (TopDownTreeClassifier, TopDownTreeRegressor)
Trained = tuple[Any, np.ndarray]  # A fitted learner, and its output on the rows that trained it.


class Booster(TableLearner):
    """An estimator that is built from copies of a weak learner."""

    estimator: Any

    def _rows(self, X: Any) -> Rows:
        table = self._same_columns(X)
        return Rows(table, self._columns.encode(table), self._columns)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        # Only ``fit`` refuses an estimator that is not one.
        is_given = _is_estimator(self.estimator)
        tags.input_tags.allow_nan = not is_given or get_tags(self.estimator).input_tags.allow_nan
        return tags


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


def weighted_trainer(
    learner: Any, data: TrainingSet, rng: np.random.Generator
) -> Callable[[np.ndarray], Trained]:
    """Return a function from weights that sum to 1 to a newly fitted copy of `learner`.

    Our stumps and trees take the booster's reading of the table, and sort it once.
    """
    matrix, first_weights = data.rows.matrix, data.weights / unit_of(data.weights)
    seeds = [name for name in learner.get_params() if name.split("__")[-1] == "random_state"]

    def fresh() -> Any:
        return clone(learner).set_params(**{name: int(rng.integers(2**31)) for name in seeds})

    def with_class_weight(weights: np.ndarray) -> np.ndarray:
        if getattr(learner, "class_weight", None) is None:
            return weights
        weights = weigh_classes(weights, learner.class_weight, data.classes, data.labels)
        return weights / weights.sum()

    def with_output(fitted: Any) -> Trained:
        return fitted, learner_output(fitted, data.rows, data.classes)

    def train_stump(weights: np.ndarray) -> Trained:
        nodes = search.best(with_class_weight(weights))
        if len(nodes) == 1:
            return with_output(copy.copy(unfitted)._adopt(data, nodes))
        test = ColumnTest.at(nodes, 0)
        values = np.ascontiguousarray(matrix[:, test.column])  # Slow, so it is read only once.
        missing_left = [missing_goes_left(test, values, first_weights), False, False]
        nodes = replace(nodes, missing_left=kernel_input(missing_left))
        stump = copy.copy(unfitted)._adopt(data, nodes)
        return stump, stump._codes_by_side(test.goes_left(values))

    def train_tree(weights: np.ndarray) -> Trained:
        tree = fresh()._grow(data.reweighted(with_class_weight(weights)), table)
        nodes = follow_the_majority(tree._grown.nodes, matrix, first_weights)
        return with_output(tree._adopt(replace(tree._grown, nodes=nodes)))

    def train_other(weights: np.ndarray) -> Trained:
        # Penalised learners weigh the loss against a fixed penalty, so the scale matters to them.
        weights = weights * len(weights)
        return with_output(fresh().fit(data.rows.anonymous_table, y, sample_weight=weights))

    if type(learner) is StumpClassifier:
        unfitted, search = clone(learner), StumpSearch(data)
        return train_stump
    if type(learner) in _OWN_TREES:
        learner._check_parameters()
        table = presort(matrix, data.rows.columns)
        return train_tree
    y = data.classes[data.labels] if len(data.classes) else data.labels
    return train_other


def learner_output(learner: Any, rows: Rows, classes: np.ndarray) -> np.ndarray:
    """Return predictions: as indices into `classes`, or as numbers if there are no classes."""
    if type(learner) is StumpClassifier:
        return learner._predict_codes(rows.matrix)
    if type(learner) in _OWN_TREES:
        nodes = learner._grown.nodes
        by_node = nodes.value.argmax(axis=1) if len(classes) else nodes.value[:, 0]
        return by_node[nodes.route(rows.matrix)]
    predicted = np.ravel(learner.predict(rows.anonymous_table))
    return np.searchsorted(classes, predicted) if len(classes) else predicted.astype(np.float64)


def output_columns(n_learners: int, classes: np.ndarray) -> Columns:
    """Describe the outputs of learners as columns named h0, h1, ..."""
    return Columns.of_outputs([f"h{index}" for index in range(n_learners)], classes)


def route_by_learners(
    nodes: Nodes, learners: Sequence[Any], rows: Rows, classes: np.ndarray
) -> np.ndarray:
    """Return each row's leaf, when column j is the output of `learners[j]`.

    A learner is run only on the rows that reach it.
    """

    def goes_left(node: int, here: np.ndarray) -> np.ndarray:
        test = ColumnTest.at(nodes, node)
        return test.goes_left(learner_output(learners[test.column], rows.take(here), classes))

    return walk_rows(nodes, len(rows), goes_left)


def shared_importances(learners: Sequence[Any], credits: np.ndarray, n_columns: int) -> np.ndarray:
    """Share out each learner's credit as its own importances do, and scale the sum to 1."""
    importances = np.zeros(n_columns)
    for learner, credit in zip(learners, credits, strict=True):
        if not hasattr(learner, "feature_importances_"):
            raise AttributeError(
                f"feature_importances_ needs a weak learner that has them, and "
                f"{type(learner).__name__} has none."
            )
        importances += credit * learner.feature_importances_
    return importances / (importances.sum() or 1.0)


def columns_read(learners: Iterable[Any], n_columns: int) -> np.ndarray:
    """Return the columns that `learners` read; one that does not say may read them all."""
    is_read = np.zeros(n_columns, bool)
    for learner in learners:
        is_read[np.asarray(getattr(learner, "relevant_bits_", range(n_columns)), np.intp)] = True
    return np.flatnonzero(is_read)


def _is_estimator(learner: Any) -> bool:
    return hasattr(learner, "__sklearn_tags__") and not isinstance(learner, type)
