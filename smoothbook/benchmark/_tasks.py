"""Tasks: recipes that turn a seed into a training set and a test set."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import entropy

from smoothbook._support import check_choice, check_integer, check_real
from smoothbook.benchmark._families import FAMILIES, Family
from smoothbook.tables import as_table
from smoothbook.targets import ProductDistribution, flip_labels

_MOST_NUMBERED_CLASSES = 20


class Split(NamedTuple):
    """The data that a task gives every learner for one seed.

    Attributes
    ----------
    X, y : array or DataFrame, and array
        The training examples.
    X_test, y_test : array or DataFrame, and array
        The test examples. A target's test labels have no noise.
    regression : bool
        Whether the labels are quantities, scored by 1 − R², or classes, scored by the error rate.
    target : callable or None
        The function that made the labels, if there is one.
    distribution : object or None
        The distribution of the rows, after its perturbation, if there is one.

    Examples
    --------
    >>> from smoothbook import benchmark
    >>> split = benchmark.FamilyTask("parity", 3, n=20, m=100).draw(seed=0)
    >>> split.X.shape, len(split.target.relevant_bits)
    ((100, 20), 3)
    """

    X: Any
    y: np.ndarray
    X_test: Any
    y_test: np.ndarray
    regression: bool
    target: Callable[[np.ndarray], Any] | None = None
    distribution: ProductDistribution | None = None


class Task(ABC):
    """A recipe that turns a seed into a training set and a test set.

    Derive from it for data that :class:`TargetTask`, :class:`FamilyTask` and :class:`TableTask`
    cannot make. If your class is a dataclass, a sweep's grid can vary its fields. Call the number
    of training examples ``m``, so that ``until_error`` finds it.

    Examples
    --------
    >>> from dataclasses import dataclass
    >>> import numpy as np
    >>> import smoothbook as sb
    >>> from smoothbook import benchmark
    >>> @dataclass
    ... class Shifted(benchmark.Task):
    ...     shift: float = 0.0
    ...
    ...     def draw(self, seed):
    ...         X, X_test = np.random.default_rng(seed).random((2, 500, 1))
    ...         X_test += self.shift
    ...         return benchmark.Split(X, X[:, 0] % 1 > 0.5, X_test, X_test[:, 0] % 1 > 0.5, False)
    >>> tree = sb.TopDownTreeClassifier()
    >>> benchmark.sweep(Shifted(), tree, {"shift": [0, 1]}, 1)["error"].round(1).tolist()
    [0.0, 0.5]
    """

    @abstractmethod
    def draw(self, seed: int) -> Split:
        """Make the data of one seed, and the same data whenever it is called with that seed.

        Examples
        --------
        >>> from smoothbook import benchmark
        >>> benchmark.FamilyTask("parity", 2, n=5, m=8).draw(seed=0).X.shape
        (8, 5)
        """


@dataclass(frozen=True, eq=False, kw_only=True)
class _SyntheticTask(Task):
    n: int | None = None
    m: int = 1000
    c: float = 0.0
    noise: float = 0.0
    distribution: Any = None
    m_test: int = 10_000
    regression: bool | None = None

    def __post_init__(self) -> None:
        check_integer("m", self.m, 1)
        check_integer("m_test", self.m_test, 1)
        check_real("noise", self.noise, 0, 1)
        self._perturbed(np.random.default_rng(0))
        if self.n not in (None, self._n_columns()):
            raise ValueError(f"n is {self.n}, but the distribution has {self._n_columns()} bits.")

    @abstractmethod
    def _choose_target(self, n: int, rng: np.random.Generator) -> Callable[[np.ndarray], Any]:
        """Return the function that labels the rows."""

    def _perturbed(self, rng: np.random.Generator) -> Any:
        if self.distribution is None:
            if self.n is None:
                raise ValueError("A task needs n, the number of bits, or a distribution.")
            return ProductDistribution.uniform(self.n).perturb(self.c, rng)
        if isinstance(self.distribution, ProductDistribution):
            return self.distribution.perturb(self.c, rng)
        if self.c != 0:
            raise ValueError(f"c is {self.c}, but only a ProductDistribution can be perturbed.")
        return self.distribution

    def _n_columns(self) -> int:
        rng = np.random.default_rng(0)
        return _sample(self._perturbed(rng), 2, rng).shape[1]

    def draw(self, seed: int) -> Split:
        """Make the data of one seed. A larger `m` adds rows, and changes nothing else.

        Examples
        --------
        >>> from smoothbook import benchmark
        >>> small, large = (benchmark.FamilyTask("tree", 3, n=9, m=m).draw(0) for m in (10, 20))
        >>> bool((small.X == large.X[:10]).all())
        True
        """
        # A stream for each purpose, so that varying one setting leaves the other draws alone.
        generator = np.random.default_rng(check_integer("seed", seed))
        for_target, for_means, for_rows, for_noise, for_test = generator.spawn(5)
        target = self._choose_target(self._n_columns(), for_target)
        inputs = self._perturbed(for_means)
        X, X_test = _sample(inputs, self.m, for_rows), _sample(inputs, self.m_test, for_test)
        labels = np.concatenate([_label(target, X), _label(target, X_test)])
        y, y_test = labels[: self.m], labels[self.m :]
        if self.noise:  # With the test labels, so that a tiny sample still knows both classes.
            y = flip_labels(labels, self.noise, for_noise)[: self.m]
        if y.dtype == np.int8:  # Some learners count in their labels' type, and would overflow.
            y = y.astype(np.int64)
        regression = _holds_quantities(y_test) if self.regression is None else self.regression
        return Split(X, y, X_test, y_test, regression, target, inputs)


@dataclass(frozen=True, eq=False)
class TargetTask(_SyntheticTask):
    """Learn one fixed function, of independent ±1 bits or of rows from any distribution.

    Each seed perturbs the distribution afresh and draws new examples.

    Parameters
    ----------
    target : callable
        A `Target`, a `DecisionTree`, or any function from m rows to their m labels.
    n : int
        The number of bits. Not needed if `distribution` is given.
    m : int, default=1000
        The number of training examples.
    c : float, default=0
        Each mean moves by an amount uniform in [−c, c].
    noise : float, default=0
        The chance that a training label is flipped. Test labels are never flipped.
    distribution : ProductDistribution, callable or object, optional
        The distribution before the perturbation; by default, the uniform one on bits. Any other is
        a function ``sample(m, rng)``, or an object with such a method, that draws an array or a
        DataFrame of m rows from a NumPy generator. It cannot be perturbed. A larger sample
        extends a smaller one if the function draws row by row.
    m_test : int, default=10000
        The number of test examples.
    regression : bool, optional
        Whether the labels are quantities. The default is as in :class:`TableTask`.

    Examples
    --------
    >>> from smoothbook import benchmark
    >>> task = benchmark.TargetTask(lambda X: X[:, 0] == X[:, 1], n=10, m=50, c=0.3)
    >>> task.draw(seed=0).X.shape
    (50, 10)
    >>> def normal(m, rng):
    ...     return rng.normal(size=(m, 3))
    >>> benchmark.TargetTask(lambda X: X[:, 0] * X[:, 1], distribution=normal).draw(0).regression
    True
    """

    target: Callable[[np.ndarray], Any]

    def __post_init__(self) -> None:
        super().__post_init__()
        if not callable(self.target):
            raise TypeError(
                f"target must be a function of the rows, got {self.target!r}. For a family of "
                "random targets, use FamilyTask."
            )

    def _choose_target(self, n: int, rng: np.random.Generator) -> Callable[[np.ndarray], Any]:
        return self.target


@dataclass(frozen=True, eq=False)
class FamilyTask(_SyntheticTask):
    """Learn a target that each seed draws from a family, independently of the perturbation.

    Parameters
    ----------
    family : str or callable
        A function ``family(n, size, rng)`` that returns a target, or one of these names:

        - "parity", "majority": of `size` bits;
        - "tree": a random complete tree of depth `size`;
        - "xor of trees": the XOR of two such trees;
        - "addressing": `size` address bits choose one of the memory bits;
        - "addressed parities": they choose one of several disjoint parities of 3 bits;
        - "dnf": `size` random terms of width 4.
    size : int
        How large a member to draw.
    n, m, c, noise, distribution, m_test, regression
        As in :class:`TargetTask`.

    Examples
    --------
    >>> from smoothbook import benchmark
    >>> benchmark.FamilyTask("tree", 4, n=30, c=0.3, noise=0.1).draw(seed=0).target.n_leaves
    16
    """

    family: str | Family
    size: Any

    def __post_init__(self) -> None:
        super().__post_init__()
        if not callable(self.family):
            check_choice("family", self.family, FAMILIES)
            check_integer("size", self.size, 1)

    def _choose_target(self, n: int, rng: np.random.Generator) -> Callable[[np.ndarray], Any]:
        family = self.family if callable(self.family) else FAMILIES[self.family].draw
        return family(n, self.size, rng)

    def yardstick(self) -> float:
        """Return the number of noisy labels that carry enough information to name the target.

        It is log₂(targets in the family) / (1 − H(noise)), where H is the binary entropy. It is a
        guide and no strict bound, since a learner can be nearly right without naming the target.

        Examples
        --------
        >>> from smoothbook import benchmark
        >>> round(benchmark.FamilyTask("parity", 3, n=50, noise=0.1).yardstick())
        27
        """
        if callable(self.family):
            raise ValueError("Only a named family has a yardstick, since its targets are counted.")
        self._choose_target(self._n_columns(), np.random.default_rng(0))  # It may need more bits.
        capacity = 1 - float(entropy([self.noise, 1 - self.noise], base=2))
        bits = math.log2(FAMILIES[self.family].n_targets(self._n_columns(), self.size))
        return bits / capacity if capacity > 0 else math.inf


@dataclass(frozen=True, eq=False)
class TableTask(Task):
    """Learn the labels of a table, of which each seed holds out a random part for the test.

    Parameters
    ----------
    X : DataFrame or array
        Learners get its rows as they are, with their column names and types.
    y : array-like
        One label per row, matched by position.
    m : int, optional
        The number of training rows; by default, all that are not held out.
    test_fraction : float, default=0.25
        The share of the rows that is held out.
    regression : bool, optional
        Whether `y` holds quantities. By default it does if it is numeric, and either has a
        fraction or takes more than 20 values.

    Examples
    --------
    >>> from smoothbook import benchmark, datasets
    >>> split = benchmark.TableTask(*datasets.tic_tac_toe(), m=500).draw(seed=0)
    >>> len(split.X), len(split.X_test), split.regression
    (500, 240, False)
    """

    X: Any = field(repr=False)
    y: Any = field(repr=False)
    _: KW_ONLY
    m: int | None = None
    test_fraction: float = 0.25
    regression: bool | None = None

    def __post_init__(self) -> None:
        n_rows, labels = len(as_table(self.X)), np.asarray(self.y)
        if labels.shape != (n_rows,):
            raise ValueError(f"y needs a label for each of {n_rows} rows, got {labels.shape}.")
        for row in np.flatnonzero(pd.isna(labels)):
            raise ValueError(f"y is missing at position {row}. Drop the rows that have no label.")
        check_real("test_fraction", self.test_fraction, 0, 1, "()")
        n_spare = n_rows - self._n_test()
        if check_integer("m", 1 if self.m is None else self.m, 1) > n_spare:
            raise ValueError(
                f"Only {n_spare} of the {n_rows} rows are left to train on after the test rows, "
                f"but {self.m or 1} are needed."
            )

    def _n_test(self) -> int:
        return max(1, round(self.test_fraction * len(self.y)))

    def draw(self, seed: int) -> Split:
        """Make the data of one seed. A larger `m` adds rows, and changes nothing else.

        Examples
        --------
        >>> from smoothbook import benchmark
        >>> benchmark.TableTask([[0], [1], [2], [3]], [0.1, 0.2, 0.4, 0.8]).draw(0).regression
        True
        """
        table, labels = as_table(self.X), pd.Series(self.y).infer_objects().to_numpy()
        order = np.random.default_rng(check_integer("seed", seed)).permutation(len(labels))
        test, train = order[: self._n_test()], order[self._n_test() :][: self.m]
        regression = _holds_quantities(labels) if self.regression is None else self.regression
        X, X_test = table.take(train, axis=0), table.take(test, axis=0)
        return Split(X, labels[train], X_test, labels[test], regression)


def _holds_quantities(labels: np.ndarray) -> bool:
    """Say whether labels are quantities to regress on, and not the names of classes."""
    if labels.dtype.kind not in "iuf":
        return False
    return bool((labels % 1).any()) or len(np.unique(labels)) > _MOST_NUMBERED_CLASSES


def _sample(distribution: Any, m: int, rng: np.random.Generator) -> Any:
    sample = getattr(distribution, "sample", distribution)
    if not callable(sample) or isinstance(distribution, pd.DataFrame | pd.Series):
        raise TypeError(
            "distribution must be a ProductDistribution, a function sample(m, rng) or an object "
            f"with such a method, got {type(distribution).__name__}."
        )
    X = sample(m, rng)
    if np.ndim(X) != 2 or len(X) != m:
        raise ValueError(f"Asked for {m} rows, the distribution gave the shape {np.shape(X)}.")
    return as_table(X)


def _label(target: Callable[[np.ndarray], Any], X: np.ndarray) -> np.ndarray:
    labels = np.asarray(target(X))
    if labels.shape != (len(X),):
        raise ValueError(
            f"A target takes all {len(X)} rows at once and gives a label for each, but this one "
            f"gave shape {labels.shape}."
        )
    return labels
