"""Trees grown top-down, best split first, as scikit-learn estimators."""

from typing import Any

import numpy as np

from smoothbook._support import Seed, check_choice
from smoothbook.tables import ClassWeight, TrainingSet, read_classes, read_target
from smoothbook.trees.top_down._base import TopDownTree
from smoothbook.trees.top_down._criteria import CLASS_CRITERIA, Labels
from smoothbook.trees.top_down._learner import TreeClassifier, TreeRegressor


class TopDownTreeClassifier(TreeClassifier, TopDownTree):
    """A classification tree, grown by always making the split that lowers its impurity most.

    Numbers, dates and ordered levels are cut at a threshold. Unordered levels are divided into two
    sets, and a level that a node never saw goes to its heavier side. Missing values go to
    whichever side is better, or to the heavier if the node saw none. Ties go to the first column.

    A column of more than 20 unordered levels could memorise the rows. Its split is credited only
    with the gain that rests on agreement among the rows of a level, and rare levels that show none
    stay together. Where thin levels earn no credit they are not split, even in a full tree.

    The search is otherwise exact, but for two cases on levels. With three or more classes
    and over ten levels in a node, it tries the cuts in the order of each class's share. And where
    `min_samples_leaf` forbids the best division, it takes the best cut in that order that is left.

    Parameters
    ----------
    max_leaf_nodes : int or None, default=None
        The size at which growth stops. None grows until no leaf with mixed labels can be split.
    criterion : {"gini", "entropy", "kearns_mansour"}, default="gini"
        A leaf's impurity: the sum, over its class shares q, of q(1 - q), of -q log₂ q, or of
        √(q(1 - q)). For two classes the last is 2√(q(1 - q)).
    max_depth : int or None, default=None
        The most tests on a path.
    min_samples_leaf : int, default=1
        The fewest training rows in a leaf, whatever their weights.
    pruning : {None, "best_size", "bottom_up"}, default=None
        Hold some rows out, grow on the others, and keep the tree that makes the fewest errors on
        the held-out rows: among the sizes met during growth, or among all pruned subtrees. On
        noisy labels the second can overfit those rows, unless `min_samples_leaf` is raised.
    validation_fraction : float, default=0.1
        The share of each class that `pruning` holds out.
    random_state : int, numpy.random.Generator or None, default=None
        Chooses the held-out rows. Nothing else is random.
    class_weight : dict or "balanced", optional
        A factor on the weights of each class's rows. "balanced" makes all classes weigh the same.
    counts : bool, default=False
        Whether weights and repeated rows are counts of independent observations. By default only
        the ratios of the weights matter, and copies of a row add no evidence.

    Attributes
    ----------
    tree_ : object
        The tree. It prints and displays itself, and has ``n_leaves``, ``n_tests``, ``depth``,
        ``to_text(max_depth)`` and ``draw(ax, max_depth)``.
    classes_ : ndarray
        The class labels, sorted.
    impurities_ : ndarray
        The training impurity with 1, 2, 3, ... leaves.
    feature_importances_ : ndarray
        Each column's share of the fall in impurity.
    relevant_bits_ : ndarray
        The positions of the columns that the tree tests.

    Examples
    --------
    >>> import pandas as pd
    >>> import smoothbook as sb
    >>> X = pd.DataFrame({"sky": ["sun", "rain", "fog", "sun", "sun"], "wind": [5, 5, 10, 10, 40]})
    >>> model = sb.TopDownTreeClassifier().fit(X, ["sail", "stay", "stay", "sail", "stay"])
    >>> print(model.tree_)
    sky in {fog, rain}
    ├─ yes: predict stay (100%)
    └─ no: wind ≤ 25
       ├─ yes: predict sail (100%)
       └─ no: predict stay (100%)
    """

    _losses = ("error_rate", "squared_error")

    def __init__(
        self,
        max_leaf_nodes: int | None = None,
        *,
        criterion: str = "gini",
        max_depth: int | None = None,
        min_samples_leaf: int = 1,
        pruning: str | None = None,
        validation_fraction: float = 0.1,
        random_state: Seed = None,
        class_weight: ClassWeight = None,
        counts: bool = False,
    ) -> None:
        self.max_leaf_nodes = max_leaf_nodes
        self.criterion = criterion
        self.max_depth = max_depth
        self.min_samples_leaf = min_samples_leaf
        self.pruning = pruning
        self.validation_fraction = validation_fraction
        self.random_state = random_state
        self.class_weight = class_weight
        self.counts = counts

    def _learn_labels(self, data: TrainingSet) -> Labels:
        criterion = CLASS_CRITERIA[check_choice("criterion", self.criterion, CLASS_CRITERIA)]
        self.classes_, counts = data.classes, data.level_counts
        return Labels.of_classes(data.labels, len(data.classes), data.weights, criterion, counts)

    def _read_labels(self, y: Any, n_rows: int) -> np.ndarray:
        found, codes = read_classes(y, n_rows)
        position_of = {label: position for position, label in enumerate(self.classes_.tolist())}
        positions = np.array([position_of.get(label, -1) for label in found.tolist()])
        if (positions < 0).all():
            raise ValueError(f"y holds {found}, but fit saw the classes {self.classes_}.")
        return positions[codes]


class TopDownTreeRegressor(TreeRegressor, TopDownTree):
    """A regression tree, grown by always making the split that lowers its squared error most.

    Each leaf predicts the mean label of its training rows. Columns are read, and ties broken, as
    by `TopDownTreeClassifier`.

    Parameters
    ----------
    max_leaf_nodes : int or None, default=None
        The size at which growth stops. None grows until no leaf with mixed labels can be split.
    criterion : {"squared_error"}, default="squared_error"
        A leaf's impurity is the variance of its labels.
    max_depth : int or None, default=None
        The most tests on a path.
    min_samples_leaf : int, default=1
        The fewest training rows in a leaf, whatever their weights.
    pruning : {None, "best_size", "bottom_up"}, default=None
        Hold some rows out, grow on the others, and keep the tree of least squared error on the
        held-out rows: among the sizes met during growth, or among all pruned subtrees. On
        noisy labels the second can overfit those rows, unless `min_samples_leaf` is raised.
    validation_fraction : float, default=0.1
        The share of the rows that `pruning` holds out.
    random_state : int, numpy.random.Generator or None, default=None
        Chooses the held-out rows. Nothing else is random.
    counts : bool, default=False
        Whether weights and repeated rows are counts of independent observations. By default only
        the ratios of the weights matter, and copies of a row add no evidence.

    Attributes
    ----------
    tree_ : object
        The tree, as in `TopDownTreeClassifier`.
    impurities_ : ndarray
        The mean squared training error with 1, 2, 3, ... leaves.
    feature_importances_ : ndarray
        Each column's share of the fall in squared error.
    relevant_bits_ : ndarray
        The positions of the columns that the tree tests.

    Examples
    --------
    >>> import smoothbook as sb
    >>> model = sb.TopDownTreeRegressor(max_leaf_nodes=2).fit([[1], [2], [3], [4]], [1, 2, 7, 8])
    >>> print(model.tree_)
    x0 ≤ 2.5
    ├─ yes: predict 1.5
    └─ no: predict 7.5
    >>> model.impurities_
    array([9.25, 0.25])
    """

    _losses = ("squared_error",)

    def __init__(
        self,
        max_leaf_nodes: int | None = None,
        *,
        criterion: str = "squared_error",
        max_depth: int | None = None,
        min_samples_leaf: int = 1,
        pruning: str | None = None,
        validation_fraction: float = 0.1,
        random_state: Seed = None,
        counts: bool = False,
    ) -> None:
        self.max_leaf_nodes = max_leaf_nodes
        self.criterion = criterion
        self.max_depth = max_depth
        self.min_samples_leaf = min_samples_leaf
        self.pruning = pruning
        self.validation_fraction = validation_fraction
        self.random_state = random_state
        self.counts = counts

    def _learn_labels(self, data: TrainingSet) -> Labels:
        check_choice("criterion", self.criterion, self._losses)
        return Labels.of_reals(data.labels, data.weights, data.level_counts)

    def _read_labels(self, y: Any, n_rows: int) -> np.ndarray:
        return read_target(y, n_rows)
