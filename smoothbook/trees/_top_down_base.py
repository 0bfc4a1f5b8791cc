"""What the top-down classifier and regressor share: fitting, and choosing the size."""

import copy
import math
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from sklearn.utils.validation import check_is_fitted

from smoothbook._support import (
    Seed,
    all_or_nothing,
    check_choice,
    check_integer,
    check_real,
    estimator_rng,
)
from smoothbook.tables import TableLearner, TrainingSet, read_training_set, read_weights
from smoothbook.trees import _inspection, _pruning
from smoothbook.trees._criteria import Labels
from smoothbook.trees._growth import Grown, grow
from smoothbook.trees._nodes import Nodes
from smoothbook.trees._presort import Presorted, presort
from smoothbook.trees._table_diagram import TableDiagram

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from smoothbook.plot._growth import GrowthAnimation

_PRUNERS = {"best_size": _pruning.stop_at_best_size, "bottom_up": _pruning.prune_bottom_up}


class TopDownTree(TableLearner, ABC):
    """A subclass reads the labels, and names the losses that they can be scored by."""

    _losses: tuple[str, ...]
    max_leaf_nodes: int | None
    max_depth: int | None
    min_samples_leaf: int
    pruning: str | None
    validation_fraction: float
    random_state: Seed

    @abstractmethod
    def _learn_labels(self, data: TrainingSet) -> Labels:
        """Return the labels in the form for the split search."""

    @abstractmethod
    def _read_labels(self, y: Any, n_rows: int) -> np.ndarray:
        """Return new labels as floats or class indices, with -1 for an unknown class."""

    @all_or_nothing
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Grow the tree, and prune it if `pruning` says so.

        Only the ratios of the weights matter, and a row of weight zero is as good as absent.

        Examples
        --------
        >>> import smoothbook as sb
        >>> model = sb.TopDownTreeRegressor().fit([[0], [1], [10]], [0, 0, 1], [1, 0, 1])
        >>> print(model.tree_)
        x0 ≤ 5
        ├─ yes: predict 0
        └─ no: predict 1
        """
        self._check_parameters()
        data, _ = read_training_set(self, X, y, sample_weight)
        return self._grow(data, presort(data.rows.matrix, data.rows.columns), overwrite=True)

    def apply(self, X: Any) -> np.ndarray:
        """Return the number of the leaf that each row reaches.

        Nodes are numbered in order of growth: the root is 0, and split t makes 2t - 1 and 2t.

        Examples
        --------
        >>> import smoothbook as sb
        >>> sb.TopDownTreeRegressor().fit([[0], [1], [2]], [0, 5, 6]).apply([[0], [1], [2]])
        array([1, 3, 4], dtype=int32)
        """
        X = self._encode(X)
        return self._grown.nodes.route(X)

    def decision_path(self, X: Any) -> csr_array:
        """Return a sparse matrix with a column per node, holding 1 where a row passes through it.

        Examples
        --------
        >>> import smoothbook as sb
        >>> model = sb.TopDownTreeRegressor().fit([[0], [1], [2]], [0, 5, 6])
        >>> model.decision_path([[0], [2]]).toarray()
        array([[1, 1, 0, 0, 0],
               [1, 0, 1, 0, 1]])
        """
        X = self._encode(X)
        return _inspection.visits(self._grown.nodes, X)

    def to_frame(self) -> pd.DataFrame:
        """Return the tree as a table, with a row per node, numbered as by `apply`.

        A test sends a row to node ``left`` if its ``column`` is at most ``threshold``, or is one of
        ``levels``, or is missing and ``missing_left`` is set; and otherwise to ``right``. Both are
        -1 at a leaf. ``share`` is the node's fraction of the training weight, and ``prediction``
        what it would predict as a leaf. A classifier adds that class's ``probability``.

        Examples
        --------
        >>> import smoothbook as sb
        >>> model = sb.TopDownTreeRegressor().fit([[0], [1]], [0, 5])
        >>> model.to_frame()[["left", "right", "prediction"]].to_numpy().tolist()
        [[1.0, 2.0, 2.5], [-1.0, -1.0, 0.0], [-1.0, -1.0, 5.0]]
        """
        check_is_fitted(self)
        return _inspection.node_table(self._grown, self._columns, getattr(self, "classes_", None))

    def shrink(self, max_leaf_nodes: int) -> Self:
        """Return a copy holding the tree as it stood at a smaller size, without fitting again.

        Examples
        --------
        >>> import smoothbook as sb
        >>> model = sb.TopDownTreeRegressor().fit([[0], [1], [2]], [0, 5, 6])
        >>> model.shrink(2).predict([[0], [1], [2]])
        array([0. , 5.5, 5.5])
        """
        check_is_fitted(self)
        size = check_integer("max_leaf_nodes", max_leaf_nodes, 1)
        smaller = copy.copy(self)._adopt(_pruning.first_leaves(self._grown, size))
        return smaller.set_params(max_leaf_nodes=min(size, self.max_leaf_nodes or size))

    def loss_by_size(
        self, X: Any, y: Any, sample_weight: Any = None, *, loss: str | None = None
    ) -> np.ndarray:
        """Return the mean loss on a sample of the trees with 1, 2, 3, ... leaves.

        `loss` is "error_rate", the classifier's default, or "squared_error". A classifier's squared
        error is half the squared distance between its probabilities and the class's indicator,
        which for two classes is (q - y)².

        Examples
        --------
        >>> import smoothbook as sb
        >>> X, y = [[0], [1], [2], [3]], ["a", "b", "b", "a"]
        >>> sb.TopDownTreeClassifier().fit(X, y).loss_by_size(X, y)
        array([0.5 , 0.25, 0.  ])
        """
        losses, unit = self._node_losses(X, y, sample_weight, loss)
        return _pruning.losses_by_size(self._grown.nodes, losses) * unit * unit

    def prune(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        pruning: str = "bottom_up",
        loss: str | None = None,
    ) -> Self:
        """Return a copy cut back to suit a held-out sample. Leaves keep their training values.

        With `pruning` "bottom_up" the result has the least `loss` of all pruned subtrees, and with
        "best_size", of the trees met during growth. Ties go to the smaller tree. `loss` is as in
        `loss_by_size`.

        Examples
        --------
        >>> import smoothbook as sb
        >>> model = sb.TopDownTreeRegressor().fit([[0], [1], [2]], [0, 5, 6])
        >>> model.prune([[0], [1], [2]], [0, 6, 5]).tree_.n_leaves
        2
        """
        pruner = _PRUNERS[check_choice("pruning", pruning, _PRUNERS)]
        losses, _ = self._node_losses(X, y, sample_weight, loss)
        return copy.copy(self)._adopt(pruner(self._grown, losses))

    def recalibrate(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Return a copy with the same tests, whose leaves predict their means on a new sample.

        A leaf that no row reaches keeps its value. `impurities_` and `feature_importances_` go on
        describing the training sample.

        Examples
        --------
        >>> import smoothbook as sb
        >>> model = sb.TopDownTreeRegressor().fit([[0], [1]], [0, 5])
        >>> model.recalibrate([[0], [0]], [1, 2]).predict([[0], [1]])
        array([1.5, 5. ])
        """
        X, y, weight = self._read_sample(X, y, sample_weight)
        if y.dtype.kind != "f" and y.min() < 0:
            raise ValueError("y holds a class that fit did not see, so no leaf can predict it.")
        return copy.copy(self)._adopt(_pruning.recalibrate(self._grown, X, y, weight))

    def draw(self, ax: "Axes | None" = None, max_depth: int | None = None) -> "Axes":
        """Draw the tree, cut off below `max_depth` tests; by default, where it gets illegible.

        Examples
        --------
        >>> import smoothbook as sb
        >>> ax = sb.TopDownTreeRegressor().fit([[0], [1]], [0, 5]).draw()
        """
        check_is_fitted(self)
        return self.tree_.draw(ax, max_depth)

    def animate(self, X: Any, y: Any, max_leaf_nodes: int = 8) -> "GrowthAnimation":
        """Replay growth, a split per frame, up to at most 64 leaves, for display in a notebook.

        A frame shows the tree and its training impurity and, if `X` has two numeric columns, its
        leaves over the sample. The result's ``to_html()`` is a player that needs no network.

        Examples
        --------
        >>> import smoothbook as sb
        >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 0, 0, 1]
        >>> sb.TopDownTreeClassifier().fit(X, y).animate(X, y)
        <GrowthAnimation: 3 frames>
        """
        from smoothbook.plot._growth import MOST_FRAMES, animate_growth

        size = check_integer("max_leaf_nodes", max_leaf_nodes, 1, MOST_FRAMES)
        X, y, _ = self._read_sample(X, y, None)
        trees = [self.shrink(s).tree_ for s in range(1, min(size, self.tree_.n_leaves) + 1)]
        return animate_growth(trees, self.impurities_[: len(trees)], self._columns, X, y)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "tree_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _check_parameters(self) -> None:
        for name, minimum in (("max_leaf_nodes", 1), ("max_depth", 0)):
            if getattr(self, name) is not None:
                check_integer(name, getattr(self, name), minimum)
        check_integer("min_samples_leaf", self.min_samples_leaf, 1)
        check_choice("pruning", self.pruning, [None, *_PRUNERS])
        check_real("validation_fraction", self.validation_fraction, 0, 1, "()")

    def _grow(self, data: TrainingSet, table: Presorted, overwrite: bool = False) -> Self:
        """Fit to examples that are already read and sorted, as a booster's are."""
        self._remember(data.rows.columns)
        X, labels, held_out = data.rows.matrix, self._learn_labels(data), self._hold_out(data)
        grown = grow(
            X,
            table,
            labels,
            self.max_leaf_nodes,
            max_depth=self.max_depth,
            min_samples_leaf=self.min_samples_leaf,
            rows=~held_out,
            overwrite=overwrite,
        )
        if self.pruning is not None and held_out.any():
            sample = X[held_out], data.labels[held_out], labels.weight[held_out]
            losses, _ = _pruning.node_losses(grown.nodes, *sample, self._losses[0])
            grown = _PRUNERS[self.pruning](grown, losses)
        return self._adopt(grown)

    def _hold_out(self, data: TrainingSet) -> np.ndarray:
        """Mark the rows to prune on: a random share of every class, each row with its copies."""
        held_out = np.zeros(len(data.labels), bool)
        if self.pruning is None:
            return held_out
        rows = estimator_rng(self.random_state).permutation(np.unique(data.originals))
        if len(data.classes):
            rows = rows[np.argsort(data.labels[rows], kind="stable")]
        count = min(math.ceil(self.validation_fraction * len(rows)), len(rows) - 1)
        held_out[rows[((np.arange(count) + 0.5) * len(rows) // max(count, 1)).astype(int)]] = 1
        return held_out[data.originals]

    def _on_signs(self) -> Nodes:
        """Return a tree of bits with each low value on the left, and ±1 for two classes."""
        nodes, value = self._grown.nodes, self._grown.nodes.value[:, 0]
        if hasattr(self, "classes_"):
            signs = np.array([1] if self.classes_.tolist() == [1] else [-1, 1])
            value = signs[nodes.value.argmax(axis=1)]
        is_reversed = np.zeros(len(nodes), bool)
        is_reversed[np.diff(nodes.level_start) > 0] = nodes.levels == 1
        left, right = np.where(is_reversed, [nodes.right, nodes.left], [nodes.left, nodes.right])
        return Nodes.build(nodes.feature, np.zeros(len(nodes)), left, right, value * nodes.is_leaf)

    def _adopt(self, grown: Grown) -> Self:
        nodes = grown.nodes
        columns, gain = nodes.feature[~nodes.is_leaf], grown.gain[~nodes.is_leaf]
        self._grown = grown
        classes = getattr(self, "classes_", None)
        self.tree_ = TableDiagram(nodes, self._columns, classes)
        self.relevant_bits_ = np.unique(columns).astype(np.intp)
        importances = np.bincount(columns, gain, minlength=self.n_features_in_)
        self.feature_importances_ = importances / (gain.sum() or 1.0)
        left_over = _pruning.losses_by_size(nodes, grown.loss)
        # The variance of huge labels overflows, and zero times infinity is NaN.
        self.impurities_ = np.multiply(
            left_over, grown.impurity, out=left_over, where=left_over > 0
        )
        return self

    def _read_sample(
        self, X: Any, y: Any, sample_weight: Any
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        X = self._encode(X)
        y, weight = self._read_labels(y, len(X)), read_weights(sample_weight, len(X))
        if weight.all():
            return X, y, weight
        return X[weight > 0], y[weight > 0], weight[weight > 0]

    def _node_losses(
        self, X: Any, y: Any, sample_weight: Any, loss: str | None
    ) -> tuple[np.ndarray, float]:
        loss = check_choice("loss", self._losses[0] if loss is None else loss, self._losses)
        sample = self._read_sample(X, y, sample_weight)
        return _pruning.node_losses(self._grown.nodes, *sample, loss)
