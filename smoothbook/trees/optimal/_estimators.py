"""The best tree for a sample, as scikit-learn estimators."""

import contextlib
import warnings
from functools import cache
from typing import Any, Literal, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from smoothbook._support import (
    TooLargeError,
    all_or_nothing,
    check_choice,
    check_integer,
    check_real,
    interruptibly,
    progress_bar,
    thread_count,
)
from smoothbook.tables import ClassWeight, read_training_set
from smoothbook.trees.optimal._divisions import MOST_LEVELS_DIVIDED
from smoothbook.trees.optimal._effort import Effort
from smoothbook.trees.optimal._fitting import Fitting, Result
from smoothbook.trees.top_down import TreeClassifier, TreeLearner, TreeRegressor

WORK_PER_EFFORT, _STEPS_PER_EFFORT = 1e10, 1000
_MOST_DEPTH, _MOST_LEAVES = 32, 256


class OptimalTree(TreeLearner):
    """What the classifier and the regressor share, which is all but their parameters."""

    max_depth: int
    leaf_cost: float | Literal["auto"]
    max_leaf_nodes: int | None
    min_samples_leaf: int
    effort: float
    n_jobs: int | None
    progress: bool

    @all_or_nothing
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Search for the best tree, and warn if it could not be proved the best.

        Only the ratios of the weights matter, and a row of weight zero is as good as absent.

        Examples
        --------
        >>> import smoothbook as sb
        >>> X, y = [[0], [0], [1]], ["a", "b", "b"]
        >>> sb.OptimalTreeClassifier(leaf_cost=0).fit(X, y, [2, 1, 1]).objective_
        0.25
        """
        result = self._fit(X, y, sample_weight)
        if result.ran_out or not result.is_optimal:
            warnings.warn(self._warning(result), ConvergenceWarning, stacklevel=3)
        return self

    def _fit(self, X: Any, y: Any, sample_weight: Any) -> Result:
        depth = check_integer("max_depth", self.max_depth, 0, _MOST_DEPTH)
        min_rows = check_integer("min_samples_leaf", self.min_samples_leaf, 1)
        leaves, leaf_cost = self._read_leaves(depth), self._read_leaf_cost()
        effort = Effort(WORK_PER_EFFORT * check_real("effort", self.effort, 0, np.inf))
        n_threads = thread_count(self.n_jobs)
        data, _ = read_training_set(self, X, y, sample_weight)
        fitting = Fitting(data, depth, leaves, min(min_rows, len(data.labels)), leaf_cost)
        result = self._run(fitting, effort, n_threads)

        self._remember(data.rows.columns)
        if len(data.classes):
            self.classes_ = data.classes
        self.leaf_cost_, self.objective_ = result.leaf_cost, result.cost
        self.lower_bound_, self.is_optimal_ = result.lower_bound, result.is_optimal
        self.effort_ = effort.spent / WORK_PER_EFFORT
        self._adopt(result.grown)
        return result

    def _read_leaves(self, depth: int) -> int:
        """Return the limit on the leaves, or 0 if the depth already keeps to it."""
        if self.max_leaf_nodes is None:
            return 0
        leaves = check_integer("max_leaf_nodes", self.max_leaf_nodes, 1)
        if _MOST_LEAVES < leaves < 2**depth:
            raise TooLargeError(
                f"max_leaf_nodes is {leaves:,}, and the limit is {_MOST_LEAVES}. To keep a larger "
                "tree in check, use leaf_cost."
            )
        return leaves if leaves < 2**depth else 0

    def _read_leaf_cost(self) -> float | None:
        if isinstance(self.leaf_cost, str):
            check_choice("leaf_cost", self.leaf_cost, ["auto"])
            return None
        return check_real("leaf_cost", self.leaf_cost, 0, np.inf, "[)")

    def _run(self, fitting: Fitting, effort: Effort, n_threads: int) -> Result:
        def search() -> Result:
            with effort.on_threads(n_threads):
                return fitting.run(effort)

        with contextlib.ExitStack() as stack:
            total = None if effort.left == np.inf else round(_STEPS_PER_EFFORT * self.effort)
            # Most fits end before the first tick, and sooner than a bar can be made.
            bar = cache(
                lambda: stack.enter_context(progress_bar(self.progress, "Searching", total))
            )

            def tick() -> None:
                if steps := int(_STEPS_PER_EFFORT * effort.spent / WORK_PER_EFFORT) - bar().n:
                    bar().update(steps)

            return interruptibly(search, effort.cancel, tick)

    def _warning(self, result: Result) -> str:
        effort = f"effort={self.effort:g} ran out. Raise it, or lower max_depth"
        if result.is_optimal:
            return f"leaf_cost was chosen from a search that was cut short: {effort}."
        reasons = [
            f"column {self._columns.names[column]!r} has more than {MOST_LEVELS_DIVIDED} levels, "
            "too many to divide in every way"
            for column in result.crowded[:1]
        ]
        reason = "; and ".join(reasons + [effort] * result.ran_out)
        reason = reason or "a few labels or weights are so large that rounding hides the rest"
        return (
            f"This is the best tree found, but it is not proved optimal: {reason}. Its objective "
            f"is {result.cost:.4g}, and no tree's is below {result.lower_bound:.4g}."
        )


class OptimalTreeClassifier(TreeClassifier, OptimalTree):
    """The classification tree of a given depth with the least training error, plus a cost a leaf.

    It minimises ``error rate + leaf_cost * leaves`` over all thresholds, all divisions of unordered
    levels, and both directions for missing values. When `effort` runs out it returns the best tree
    that it has found, which is never worse than the greedy one.
    :doc:`The reference page </book/reference/optimal-trees>` has the method and its limits.

    Parameters
    ----------
    max_depth : int, default=3
        The most tests on a path, up to 32. The time to prove a tree the best grows exponentially.
    leaf_cost : float or "auto", default="auto"
        The share of the training weight that one more leaf must put right. 0 asks for the fewest
        mistakes. "auto" searches twice: the first tree shows how noisy the labels are, and so what
        a leaf should cost. Unless it is 0, a test on a column of over 20 levels costs extra.
    max_leaf_nodes : int or None, default=None
        The most leaves, up to 256.
    min_samples_leaf : int, default=1
        The fewest training rows of positive weight in a leaf.
    effort : float, default=1.0
        The limit on the work, which is counted and not timed. 1 is about 20 seconds of one core.
        0 gives the greedy tree, pruned, and ``numpy.inf`` sets no limit.
    class_weight : dict or "balanced", optional
        A factor on the weights of each class's rows. "balanced" makes all classes weigh the same.
    counts : bool, default=False
        Whether weights and repeated rows are counts of independent observations, when "auto"
        weighs the evidence. By default copies of a row add none.
    n_jobs : int or None, default=None
        The number of threads; -1 is every core. The tree does not depend on it.
    progress : bool, default=True
        Show a progress bar once a fit has taken two seconds.

    Attributes
    ----------
    tree_ : object
        The tree, as in `TopDownTreeClassifier`.
    classes_ : ndarray
        The class labels, sorted.
    is_optimal_ : bool
        Whether it is proved that no tree within the limits has a lower objective.
    objective_ : float
        The tree's training error rate, plus its penalties.
    lower_bound_ : float
        No tree within the limits has a lower objective. It is `objective_` if the tree is optimal.
    leaf_cost_ : float
        The cost of a leaf that was used.
    effort_ : float
        The effort that was spent.
    feature_importances_ : ndarray
        Each column's share of the fall in training error.
    relevant_bits_ : ndarray
        The positions of the columns that the tree tests.

    Examples
    --------
    >>> import smoothbook as sb
    >>> X = sb.cube(5)
    >>> model = sb.OptimalTreeClassifier(max_depth=2).fit(X, X[:, 3] != X[:, 4])
    >>> print(model.tree_)
    x3 ≤ 0
    ├─ yes: x4 ≤ 0
    │  ├─ yes: predict False (100%)
    │  └─ no: predict True (100%)
    └─ no: x4 ≤ 0
       ├─ yes: predict True (100%)
       └─ no: predict False (100%)
    >>> model.is_optimal_
    True
    """

    def __init__(
        self,
        max_depth: int = 3,
        *,
        leaf_cost: float | Literal["auto"] = "auto",
        max_leaf_nodes: int | None = None,
        min_samples_leaf: int = 1,
        effort: float = 1.0,
        class_weight: ClassWeight = None,
        counts: bool = False,
        n_jobs: int | None = None,
        progress: bool = True,
    ) -> None:
        self.max_depth = max_depth
        self.leaf_cost = leaf_cost
        self.max_leaf_nodes = max_leaf_nodes
        self.min_samples_leaf = min_samples_leaf
        self.effort = effort
        self.class_weight = class_weight
        self.counts = counts
        self.n_jobs = n_jobs
        self.progress = progress


class OptimalTreeRegressor(TreeRegressor, OptimalTree):
    """The regression tree of a given depth with the least squared error, plus a cost a leaf.

    It minimises ``mean squared error + leaf_cost * leaves``, by the search of
    `OptimalTreeClassifier`. Each leaf predicts the mean label of its training rows.

    Parameters
    ----------
    max_depth : int, default=3
        The most tests on a path, up to 32.
    leaf_cost : float or "auto", default="auto"
        The fall in mean squared error that one more leaf must bring, in the target's units squared.
    max_leaf_nodes, min_samples_leaf, effort, counts, n_jobs, progress
        As in `OptimalTreeClassifier`.

    Attributes
    ----------
    tree_ : object
        The tree, as in `TopDownTreeClassifier`.
    is_optimal_ : bool
        Whether it is proved that no tree within the limits has a lower objective.
    objective_ : float
        The tree's mean squared training error, plus its penalties.
    lower_bound_ : float
        No tree within the limits has a lower objective.
    leaf_cost_ : float
        The cost of a leaf that was used.
    effort_ : float
        The effort that was spent.
    feature_importances_ : ndarray
        Each column's share of the fall in squared error.
    relevant_bits_ : ndarray
        The positions of the columns that the tree tests.

    Examples
    --------
    >>> import smoothbook as sb
    >>> model = sb.OptimalTreeRegressor(max_depth=1).fit([[1], [2], [3], [4]], [1, 2, 7, 8])
    >>> print(model.tree_)
    x0 ≤ 2.5
    ├─ yes: predict 1.5
    └─ no: predict 7.5
    """

    def __init__(
        self,
        max_depth: int = 3,
        *,
        leaf_cost: float | Literal["auto"] = "auto",
        max_leaf_nodes: int | None = None,
        min_samples_leaf: int = 1,
        effort: float = 1.0,
        counts: bool = False,
        n_jobs: int | None = None,
        progress: bool = True,
    ) -> None:
        self.max_depth = max_depth
        self.leaf_cost = leaf_cost
        self.max_leaf_nodes = max_leaf_nodes
        self.min_samples_leaf = min_samples_leaf
        self.effort = effort
        self.counts = counts
        self.n_jobs = n_jobs
        self.progress = progress
