"""AdaBoost: a weighted vote of weak learners, each trained on its predecessors' mistakes."""

import warnings
from collections import deque
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from smoothbook._support import (
    Seed,
    all_or_nothing,
    check_integer,
    check_real,
    estimator_rng,
    progress_bar,
)
from smoothbook.boosting._stumps import StumpClassifier
from smoothbook.boosting._weak_learning import (
    Booster,
    check_weak_learner,
    columns_read,
    learner_output,
    shared_importances,
    weighted_trainer,
)
from smoothbook.tables import ClassWeight, Rows, read_known_classes, read_training_set
from smoothbook.trees import TopDownTreeClassifier

_SMALLEST_ERROR = float(np.finfo(float).eps)
_SMALLEST_EDGE = 1e-10


class AdaBoost(ClassifierMixin, Booster):
    """Boost a weak learner by reweighting the examples (Freund and Schapire).

    Each round trains a learner whose weighted error is ε, gives it the vote
    α = ½ ln((1 − ε)/ε) + ½ ln(K − 1) among K classes, and multiplies the weight of each example
    that it gets wrong by exp(2α). The second term is zero for two classes; with it, a learner
    need only beat a guess among K. Boosting stops early at a learner that does not, which is
    dropped, or at a perfect one, which outvotes all the others.

    Parameters
    ----------
    estimator : classifier, optional
        The weak learner: any classifier whose ``fit`` takes ``sample_weight``. It is given X with
        any identifier set to 0, and weights with mean 1. For two classes the default is a
        ``StumpClassifier``. A stump can name only two classes, so for K the default is a
        ``TopDownTreeClassifier`` with K leaves, grown by entropy.
    n_estimators : int, default=100
        The most rounds to run.
    learning_rate : float, default=1.0
        A factor in (0, 1] on every vote.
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
    classes_ : ndarray
        The labels, sorted.
    estimators_ : list
        The learner of each round.
    estimator_errors_ : ndarray
        Each round's weighted error ε.
    estimator_weights_ : ndarray
        Each round's vote α.
    training_errors_ : ndarray
        The training error of the vote after each round.
    error_bounds_ : ndarray
        The bound on that error: for two classes, the running product of 2√(ε(1 − ε)). With K
        classes it falls only in rounds whose ε is below 1/K.
    example_weights_ : ndarray
        The weight on each training row after the last round. They sum to 1.

    Examples
    --------
    >>> import smoothbook as sb
    >>> X = sb.cube(5)
    >>> y = sb.majority(range(5))(X)
    >>> model = sb.AdaBoost(n_estimators=20).fit(X, y)
    >>> model.score(X, y)
    1.0
    >>> bool((model.training_errors_ <= model.error_bounds_).all())
    True
    """

    def __init__(
        self,
        estimator: Any = None,
        n_estimators: int = 100,
        *,
        learning_rate: float = 1.0,
        random_state: Seed = None,
        progress: bool = True,
        class_weight: ClassWeight = None,
        counts: bool = False,
    ) -> None:
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.random_state = random_state
        self.progress = progress
        self.class_weight = class_weight
        self.counts = counts

    @all_or_nothing
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Run the rounds, starting from `sample_weight`, whose scale does not matter.

        Examples
        --------
        >>> import smoothbook as sb
        >>> sb.AdaBoost().fit([[0], [1]], ["no", "yes"]).estimator_errors_
        array([0.])
        """
        n_rounds = check_integer("n_estimators", self.n_estimators, 1)
        rate = check_real("learning_rate", self.learning_rate, 0, 1, "(]")
        data, has_weight = read_training_set(self, X, y, sample_weight)
        self._remember(data.rows.columns)
        self.classes_, codes = data.classes, data.labels
        n_classes = len(self.classes_)
        learner = check_weak_learner(self._weak_learner(n_classes), self)
        train = weighted_trainer(learner, data, estimator_rng(self.random_state))

        log_weights = np.log(data.weights)  # Plain products would underflow in a long run.
        log_weights -= log_weights.max()
        weights = first_weights = _normalised(log_weights)
        self._class_shares = np.bincount(codes, first_weights)
        votes = np.zeros((n_classes, len(codes)))
        self.estimators_: list[Any] = []
        errors: list[float] = []
        alphas: list[float] = []
        training_errors = []
        with progress_bar(self.progress, "Boosting", n_rounds, "round") as bar:
            for _ in range(n_rounds if n_classes > 1 else 0):
                hypothesis, predicted = train(weights)
                wrong = predicted != codes
                error = float(weights @ wrong)
                if error > 1 - 1 / n_classes - _SMALLEST_EDGE:
                    break
                is_perfect = not wrong.any()
                alpha = rate * _vote(error, n_classes) + (sum(alphas) if is_perfect else 0)
                _add_votes(votes, predicted, alpha)
                self.estimators_.append(hypothesis)
                errors.append(error)
                alphas.append(alpha)
                training_errors.append(first_weights @ (_winners(votes) != codes))
                if is_perfect:
                    break
                log_weights += 2 * alpha * wrong
                weights = _normalised(log_weights)
                bar.update()

        if n_classes > 1 and not self.estimators_:
            _warn_of_no_edge(learner, error)
        self.estimator_errors_ = np.array(errors)
        self.estimator_weights_ = np.array(alphas)
        self.training_errors_ = np.array(training_errors)
        self.error_bounds_ = _error_bounds(self.estimator_errors_, self.estimator_weights_)
        self.example_weights_ = np.zeros(len(has_weight))
        self.example_weights_[has_weight] = weights
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Return the class with the most votes.

        Examples
        --------
        >>> import smoothbook as sb
        >>> sb.AdaBoost().fit([[0], [1]], ["no", "yes"]).predict([[0.9]]).tolist()
        ['yes']
        """
        winners = _winners(self._votes(self._rows(X)))
        return self.classes_[winners]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the probabilities at which the votes would minimise the exponential loss.

        They grow overconfident as the rounds go on.

        Examples
        --------
        >>> import smoothbook as sb
        >>> model = sb.AdaBoost().fit([[0], [0], [0], [0]], [0, 1, 1, 1])
        >>> model.predict_proba([[0]]).round(2)
        array([[0.25, 0.75]])
        """
        return softmax(2 * self._votes(self._rows(X)).T, axis=1)

    def decision_function(self, X: Any) -> np.ndarray:
        """Return Σ α·h(x) with h = ±1 for two classes, or else a column of votes per class.

        Examples
        --------
        >>> import smoothbook as sb
        >>> model = sb.AdaBoost().fit([[0], [0], [0], [0]], [0, 1, 1, 1])
        >>> model.decision_function([[0]]).round(3)
        array([0.549])
        """
        votes = self._votes(self._rows(X))
        return votes[1] - votes[0] if len(votes) == 2 else votes.T

    def margins(self, X: Any, y: Any) -> np.ndarray:
        """Return each row's share of the vote for its label, less the best rival's: -1 to 1.

        Examples
        --------
        >>> import smoothbook as sb
        >>> sb.AdaBoost().fit([[0], [1]], ["no", "yes"]).margins([[0], [1]], ["no", "no"])
        array([ 1., -1.])
        """
        rows = self._rows(X)
        own = read_known_classes(y, len(rows), self.classes_), np.arange(len(rows))
        votes = self._votes(rows)
        shares = votes / votes.sum(axis=0) if self.estimators_ else np.exp(2 * votes)
        for_label = shares[own]
        shares[own] = 0
        return for_label - shares.max(axis=0)

    def staged_predict(self, X: Any) -> Iterator[np.ndarray]:
        """Yield the predictions after each round.

        Examples
        --------
        >>> import smoothbook as sb
        >>> X, y = [[0], [1], [2]], [0, 1, 0]
        >>> [p.tolist() for p in sb.AdaBoost(n_estimators=3).fit(X, y).staged_predict(X)][-1]
        [0, 1, 0]
        """
        for votes in self._staged_votes(self._rows(X)):
            yield self.classes_[_winners(votes)]

    def staged_example_weights(self, X: Any, y: Any) -> Iterator[np.ndarray]:
        """Yield the weights on these rows after each round, had they started equal.

        On a training set that had no ``sample_weight``, these are the weights that ``fit`` used.

        Examples
        --------
        >>> import smoothbook as sb
        >>> X, y = [[0], [1], [2]], [0, 1, 0]
        >>> next(sb.AdaBoost().fit(X, y).staged_example_weights(X, y))
        array([0.25, 0.5 , 0.25])
        """
        rows = self._rows(X)
        own = read_known_classes(y, len(rows), self.classes_), np.arange(len(rows))
        for votes in self._staged_votes(rows):
            yield softmax(-2 * votes[own])

    @property
    def relevant_bits_(self) -> np.ndarray:
        """The sorted positions of the columns that the vote may depend on."""
        check_is_fitted(self)
        return columns_read(self.estimators_, self.n_features_in_)

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each column's share of the vote, as the weak learners' own importances divide it."""
        check_is_fitted(self)
        return shared_importances(self.estimators_, self.estimator_weights_, self.n_features_in_)

    def _weak_learner(self, n_classes: int) -> Any:
        if self.estimator is not None:
            return self.estimator
        if n_classes <= 2:
            return StumpClassifier()
        return TopDownTreeClassifier(n_classes, criterion="entropy")

    def _staged_votes(self, rows: Rows) -> Iterator[np.ndarray]:
        """Yield one array, a row per class, updated in place after each round."""
        votes = np.zeros((len(self.classes_), len(rows)))
        for hypothesis, alpha in zip(self.estimators_, self.estimator_weights_, strict=True):
            _add_votes(votes, learner_output(hypothesis, rows, self.classes_), alpha)
            yield votes

    def _votes(self, rows: Rows) -> np.ndarray:
        if not self.estimators_:
            return np.outer(np.log(self._class_shares) / 2, np.ones(len(rows)))
        return deque(self._staged_votes(rows), maxlen=1)[0]


def _normalised(log_weights: np.ndarray) -> np.ndarray:
    """Return the softmax, without SciPy's overhead, which shows beside a round of stumps."""
    weights = log_weights - log_weights.max()
    np.exp(weights, out=weights)
    weights /= weights.sum()
    return weights


def _vote(error: float, n_classes: int) -> float:
    return float(np.log((n_classes - 1) * (1 - error) / max(error, _SMALLEST_ERROR)) / 2)


def _add_votes(votes: np.ndarray, predicted: np.ndarray, alpha: float) -> None:
    if len(votes) > 2:
        votes[predicted, np.arange(len(predicted))] += alpha
        return
    for code, for_class in enumerate(votes):  # For two classes this is the faster way.
        for_class += alpha * (predicted == code)


def _winners(votes: np.ndarray) -> np.ndarray:
    # argmax down a short axis is slow enough to show beside a round of stumps.
    return (votes[1] > votes[0]).view(np.int8) if len(votes) == 2 else votes.argmax(axis=0)


def _error_bounds(errors: np.ndarray, alphas: np.ndarray) -> np.ndarray:
    """Return the running product of ε·exp(α) + (1 − ε)·exp(−α), capped at 1."""
    with np.errstate(divide="ignore"):
        log_factors = np.logaddexp(np.log(errors) + alphas, np.log1p(-errors) - alphas)
    return np.exp(np.minimum(np.cumsum(log_factors), 0))


def _warn_of_no_edge(learner: Any, error: float) -> None:
    warnings.warn(
        f"{type(learner).__name__} did no better than chance in round 1 (error {error:.3g}), so "
        "there is nothing to boost and the model is constant. If the columns matter only in "
        "combination, as in XOR, pass a stronger estimator, such as a small tree.",
        ConvergenceWarning,
        stacklevel=4,
    )
