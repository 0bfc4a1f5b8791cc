"""What every estimator that fits one tree can do with it: predict, show it and lay it open."""

from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from smoothbook.tables import TableLearner
from smoothbook.trees.nodes import DecisionTree, Nodes, TableDiagram
from smoothbook.trees.top_down import _inspection
from smoothbook.trees.top_down._growth import Grown

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class TreeLearner(TableLearner):
    """An estimator whose `fit` ends in `_adopt`."""

    def apply(self, X: Any) -> np.ndarray:
        """Return the number of the leaf that each row reaches.

        The root is 0, and split t makes nodes 2t - 1 and 2t. A top-down tree's splits are counted
        in order of growth, and an optimal tree's level by level.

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

    def draw(self, ax: "Axes | None" = None, max_depth: int | None = None) -> "Axes":
        """Draw the tree, cut off below `max_depth` tests; by default, where it gets illegible.

        Examples
        --------
        >>> import smoothbook as sb
        >>> ax = sb.TopDownTreeRegressor().fit([[0], [1]], [0, 5]).draw()
        """
        check_is_fitted(self)
        return self.tree_.draw(ax, max_depth)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "tree_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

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
        return self


class TreeClassifier(ClassifierMixin, TreeLearner):
    """A tree whose leaves hold the shares of `classes_`."""

    classes_: np.ndarray

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the share of each of `classes_` in the leaf that each row reaches.

        Examples
        --------
        >>> import smoothbook as sb
        >>> model = sb.TopDownTreeClassifier().fit([[0], [0], [1]], ["a", "b", "b"])
        >>> model.predict_proba([[0], [1]])
        array([[0.5, 0.5],
               [0. , 1. ]])
        """
        leaves = self.apply(X)
        return self._grown.nodes.value.take(leaves, axis=0)[:, : len(self.classes_)]

    def predict(self, X: Any) -> np.ndarray:
        """Return each row's most probable class; a tie goes to the first of `classes_`.

        Examples
        --------
        >>> import smoothbook as sb
        >>> sb.TopDownTreeClassifier().fit([[0], [1]], ["a", "b"]).predict([[0.5], [0.6]])
        array(['a', 'b'], dtype='<U1')
        """
        leaves = self.apply(X)
        value = self._grown.nodes.value
        if len(leaves) < len(value):
            return self.classes_.take(value.take(leaves, axis=0).argmax(axis=1))
        return self.classes_.take(value.argmax(axis=1)).take(leaves)

    def to_tree(self) -> DecisionTree:
        """Convert a tree that tests only bits (±1, 0/1 or bool) to a Boolean `DecisionTree`.

        The second of two classes becomes +1. A lone class becomes +1 if it is 1, or else -1.

        Examples
        --------
        >>> import smoothbook as sb
        >>> X, target = sb.cube(3), sb.majority([0, 1, 2])
        >>> tree = sb.TopDownTreeClassifier(2).fit(X, target(X)).to_tree()
        >>> sb.error(tree, target, sb.ProductDistribution.uniform(3))
        0.25 (exact)
        """
        check_is_fitted(self)
        columns = self._columns
        if len(self.classes_) > 2:
            raise ValueError(f"A Boolean tree has two classes, but fit saw {len(self.classes_)}.")
        for column in self.relevant_bits_[~columns.is_signed_bit[self.relevant_bits_]]:
            raise ValueError(
                f"The tree tests column {columns.names[column]!r}, which is not a bit: a Boolean "
                "tree needs columns coded ±1, 0/1 or bool, with no missing values."
            )
        return DecisionTree._from_nodes(self._on_signs(), columns.labels if columns.named else None)


class TreeRegressor(RegressorMixin, TreeLearner):
    """A tree whose leaves hold a number."""

    def predict(self, X: Any) -> np.ndarray:
        """Return the value of the leaf that each row reaches.

        Examples
        --------
        >>> import smoothbook as sb
        >>> sb.TopDownTreeRegressor().fit([[0], [0], [1]], [1, 2, 7]).predict([[0], [1]])
        array([1.5, 7. ])
        """
        leaves = self.apply(X)
        return self._grown.nodes.value[:, 0].take(leaves)
