"""Boosting by divide and conquer: a tree whose nodes test the output of a weak learner."""

import heapq
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from smoothbook._support import (
    Seed,
    all_or_nothing,
    check_choice,
    check_integer,
    estimator_rng,
    progress_bar,
)
from smoothbook.boosting._stumps import StumpClassifier
from smoothbook.boosting._weak_learning import (
    Booster,
    check_weak_learner,
    columns_read,
    output_columns,
    route_by_learners,
    shared_importances,
    weighted_trainer,
)
from smoothbook.tables import ClassWeight, TrainingSet, read_training_set, unit_of
from smoothbook.trees import (
    CLASS_CRITERIA,
    LEAF,
    ColumnTest,
    Labels,
    TableDiagram,
    assemble,
    grow,
    presort,
)

_DEFAULT_LEAVES = 32


class _Offer(NamedTuple):
    """A way to split a leaf. Offers sort by the change in impurity, so the best comes first."""

    change: float
    node: int
    hypothesis: Any
    test: ColumnTest
    sides: tuple[np.ndarray, np.ndarray]


class BoostingTree(ClassifierMixin, Booster):
    """Boost a weak learner by growing a tree on its outputs (Kearns and Mansour).

    Each leaf trains a copy of the learner on the examples that reach it, reweighted so that every
    class weighs the same. The leaf whose learner lowers the impurity most is split by that
    learner's prediction, and so on until the tree has its size or no learner splits its leaf.

    Parameters
    ----------
    estimator : classifier, optional
        Any classifier whose ``fit`` takes ``sample_weight``. The default is a ``StumpClassifier``.
    max_leaf_nodes : int, None or "auto", default="auto"
        The size at which growth stops. "auto" is 32, or two leaves for each class if that is more.
    criterion : {"kearns_mansour", "gini", "entropy"}, default="kearns_mansour"
        The impurity, as in ``TopDownTreeClassifier``.
    random_state : int or Generator, optional
        Seeds a weak learner that has a ``random_state`` of its own.
    progress : bool, default=True
        Show a progress bar once the fit has lasted two seconds.
    class_weight : dict or "balanced", optional
        A factor on the weights of each class's rows. "balanced" makes all classes weigh the same.
    counts : bool, default=False
        Whether weights and repeated rows are counts of independent observations. By default only
        the ratios of the weights matter, and copies of a row add no evidence.

    Attributes
    ----------
    tree_ : object
        The tree, which prints and draws itself. Its test ``h3`` is ``estimators_[3]``.
    estimators_ : list
        The learner at each test, in order of growth.
    classes_ : ndarray
        The labels, sorted.
    relevant_bits_ : ndarray
        The positions of the columns that the tree may depend on.

    Examples
    --------
    >>> import smoothbook as sb
    >>> X = sb.cube(5)
    >>> y = sb.majority(range(5))(X)
    >>> model = sb.BoostingTree(sb.SingleBitClassifier()).fit(X, y)
    >>> model.score(X, y), model.tree_.n_leaves
    (1.0, 20)
    """

    def __init__(
        self,
        estimator: Any = None,
        max_leaf_nodes: int | Literal["auto"] | None = "auto",
        *,
        criterion: str = "kearns_mansour",
        random_state: Seed = None,
        progress: bool = True,
        class_weight: ClassWeight = None,
        counts: bool = False,
    ) -> None:
        self.estimator = estimator
        self.max_leaf_nodes = max_leaf_nodes
        self.criterion = criterion
        self.random_state = random_state
        self.progress = progress
        self.class_weight = class_weight
        self.counts = counts

    @all_or_nothing
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Grow the tree. Only the ratios of the weights matter.

        Examples
        --------
        >>> import smoothbook as sb
        >>> print(sb.BoostingTree().fit([[0], [1]], ["a", "b"]).tree_)
        h0 = a
        ├─ yes: predict a (100%)
        └─ no: predict b (100%)
        """
        if self.max_leaf_nodes not in (None, "auto"):
            check_integer("max_leaf_nodes", self.max_leaf_nodes, 1)
        check_choice("criterion", self.criterion, CLASS_CRITERIA)
        check_weak_learner(self._weak_learner(), self)
        data, _ = read_training_set(self, X, y, sample_weight)
        data = data.reweighted(data.weights / unit_of(data.weights))
        self._remember(data.rows.columns)
        self.classes_ = data.classes
        rng = estimator_rng(self.random_state)
        if self.max_leaf_nodes == "auto":
            max_tests = max(_DEFAULT_LEAVES, 2 * len(data.classes)) - 1
        else:
            max_tests = (self.max_leaf_nodes or len(data.labels)) - 1

        self.estimators_: list[Any] = []
        self._gains: list[float] = []
        tests: list[ColumnTest | None] = []
        children, shares = [], []
        offers: list[_Offer] = []
        new_leaves: tuple[np.ndarray, ...] = (np.arange(len(data.labels)),)
        with progress_bar(self.progress, "Growing", max_tests, "test") as bar:
            while True:
                may_grow = len(self.estimators_) < max_tests
                for rows in new_leaves:
                    leaf = data.take(rows)
                    totals = np.bincount(leaf.labels, leaf.weights, len(data.classes))
                    if may_grow and np.count_nonzero(totals) > 1:
                        for offer in self._offers(len(tests), rows, leaf, totals, rng):
                            heapq.heappush(offers, offer)
                    tests.append(None)
                    children.append((LEAF, LEAF))
                    shares.append(totals / totals.sum())
                if not (may_grow and offers):
                    break
                change, node, hypothesis, test, new_leaves = heapq.heappop(offers)
                tests[node] = test._replace(column=len(self.estimators_))
                children[node] = len(tests), len(tests) + 1
                self.estimators_.append(hypothesis)
                self._gains.append(-change)
                bar.update()

        outputs = output_columns(len(self.estimators_), self.classes_)
        self.tree_ = TableDiagram(assemble(tests, children, shares), outputs, self.classes_)
        self.relevant_bits_ = columns_read(self.estimators_, self.n_features_in_)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the share of each class in the leaf that each row reaches.

        Examples
        --------
        >>> import smoothbook as sb
        >>> sb.BoostingTree().fit([[0], [0], [1]], ["a", "b", "b"]).predict_proba([[0]])
        array([[0.5, 0.5]])
        """
        rows = self._rows(X)
        nodes = self.tree_._nodes
        return nodes.value[route_by_learners(nodes, self.estimators_, rows, self.classes_)]

    def predict(self, X: Any) -> np.ndarray:
        """Return each row's most probable class.

        Examples
        --------
        >>> import smoothbook as sb
        >>> sb.BoostingTree().fit([[0], [1]], ["a", "b"]).predict([[1]]).tolist()
        ['b']
        """
        winners = self.predict_proba(X).argmax(axis=1)
        return self.classes_[winners]

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each column's share of the fall in impurity, as the weak learners divide it."""
        check_is_fitted(self)
        return shared_importances(self.estimators_, np.array(self._gains), self.n_features_in_)

    def _weak_learner(self) -> Any:
        return StumpClassifier() if self.estimator is None else self.estimator

    def _offers(
        self,
        node: int,
        rows: np.ndarray,
        leaf: TrainingSet,
        totals: np.ndarray,
        rng: np.random.Generator,
    ) -> list[_Offer]:
        """Train the leaf's learner, and offer its split unless its output is constant there."""
        balanced = leaf.weights / totals[leaf.labels]
        train = weighted_trainer(self._weak_learner(), leaf, rng)
        hypothesis, predicted = train(balanced / balanced.sum())
        output = predicted.astype(np.float64)[:, None]
        criterion = CLASS_CRITERIA[self.criterion]
        labels = Labels.of_classes(leaf.labels, len(totals), leaf.weights, criterion)
        split = grow(output, presort(output, output_columns(1, leaf.classes)), labels, 2)
        if len(split.nodes) == 1:
            return []
        test = ColumnTest.at(split.nodes, 0)
        left = test.goes_left(output[:, 0])
        # Keeping ten digits lets the order of growth, not rounding, break ties between leaves.
        change = float(f"{-totals.sum() * split.impurity * split.gain[0]:.9e}")
        return [_Offer(change, node, hypothesis, test, (rows[left], rows[~left]))]
