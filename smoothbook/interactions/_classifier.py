"""The interaction learner for classes."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from smoothbook._support import Seed, TooLargeError, check_choice
from smoothbook.fourier import Polynomial
from smoothbook.interactions import report
from smoothbook.interactions._base import InteractionModel
from smoothbook.interactions._blend import Predictor
from smoothbook.interactions._fitting import Core, fit_cores
from smoothbook.interactions.design import Design
from smoothbook.interactions.objective import ClassLoss, Loss
from smoothbook.tables import BitEncoder, ClassWeight, read_known_classes

_MOST_CLASSES = 200


class InteractionClassifier(ClassifierMixin, InteractionModel):
    """Classify by main effects and a short list of interactions that the data support.

    The probability is a rising *link* of a *score*. The score is a *background*, which has a
    shrunken line, curve or set of level effects for every column, plus a list of *terms*. A term
    is kept only if it improves on the background and the link by more than the best of all the
    candidates would by chance. Its rule has one of these forms:

    ==========================  ===========================================================
    Rule                        What it adds to the score
    ==========================  ===========================================================
    ``a and b``                 The effect where both hold, and 0 elsewhere
    ``c xor d xor e``           The effect where an odd number hold, and minus it elsewhere
    ``x × (z − 5)``             The effect times that product of real columns
    ``(c) × x``                 The effect times x where ``c`` holds, and minus that elsewhere
    ``if a, then c xor d``      As ``c xor d`` where ``a`` holds, and 0 elsewhere
    ==========================  ===========================================================

    A statement is a bit of :class:`BitEncoder`, or a set of levels such as ``site in {F, W, Y}``.
    :doc:`/book/reference/interactions` defines each part, and says what the report promises.

    Parameters
    ----------
    effort : float, default=1.0
        Scales the work of the search. Work is counted in operations, so results do not depend
        on the speed of the machine.
    max_degree : int, default=10
        The most factors in a term. With 1, the model is additive.
    max_terms : int, default=300
        The most core rows for each score, and the most weak ones.
    weak_terms : bool, default=True
        Whether to mix in fits of many small terms, where cross-validation shows that this
        predicts better. The core rows of ``terms_`` are the same either way, and False keeps the
        background.
    encoder : BitEncoder, optional
        How to turn the table into bits; by default ``BitEncoder()``.
    n_jobs : int or None, default=-1
        The number of threads; -1 is every core. The result does not depend on it.
    random_state : int, Generator or None, default=0
        Draws the cross-validation folds and the resamples of ``stability``.
    progress : bool, default=True
        Whether to show a progress bar once a fit has taken two seconds.
    class_weight : dict or "balanced", optional
        A factor on the weights of each class's rows. "balanced" makes all classes weigh the same.
    counts : bool, default=False
        Whether weights and repeated rows are counts of independent observations. By default only
        the ratios of the weights matter, and copies of a row add no evidence.
    saturate : "auto" or bool, default="auto"
        Whether the link is learned. "auto" keeps the logistic unless the data pay for a noise
        floor and ceiling, or for another shape. False keeps the logistic, and True forces a floor.
    covariates : sequence of column names, optional
        Columns that are always adjusted for, and never searched or listed, such as batch or sex.
        For an array, their positions.

    Attributes
    ----------
    terms_ : DataFrame
        A row for each term, and for each main effect that stands out: the core ones first, and
        then the strongest first. An *interaction* is a core row with two or more ``variables``.

        - ``rule``, and ``variables``, a tuple of column names (indices for an array).
        - ``effect``, on the score. A line's is per unit of its column, a curve's is its rise from
          lowest to highest, and a level's is against the median of the other levels.
        - ``share``, of the training rows that meet the rule's conditions.
        - ``strength``, the standard deviation of what the rule adds to the score.
        - ``core``. Other rows are weak: corrections that help to predict, and are no findings.
        - ``groups``: for each variable, a tuple of it and the columns that could take its place.
        - ``class``, with more than two classes, which are fitted one against the rest.
    intercept_ : float, or ndarray with more than two classes
        The constant of the score.
    saturation_ : tuple of two floats, or None
        The floor and the ceiling of the probability, or None if the link is the logistic.
    exhaustive_degree_ : int
        The search scored every parity of up to this many bits from different columns, taking a
        real column at its quartiles, and one bit for each set of near copies. Higher degrees were
        searched in part.
    share_of_pairs_ : float
        The share of the pairs that were scored. ``fit`` warns if it is below 1.
    detectable_effect_ : float
        About the standard deviation that such a parity must add to the score, beyond what main
        effects can imitate, to be kept four times in five. For evenly split, independent bits
        that is its effect.
    classes_ : ndarray
        The sorted classes. With two, the score is that of the second.
    encoder_ : BitEncoder
        The fitted encoder.
    feature_importances_ : ndarray
        Each column's share of the variances of the main effects and the terms, a term's being
        divided among its columns. Covariates have their shares too.
    relevant_bits_ : ndarray
        The positions of the columns that the model reads.

    Examples
    --------
    >>> import numpy as np
    >>> import pandas as pd
    >>> import smoothbook as sb
    >>> rng = np.random.default_rng(0)
    >>> table = pd.DataFrame(rng.choice(["no", "yes"], (500, 8)), columns=list("abcdefgh"))
    >>> sick = (table["b"] == "yes") ^ (table["e"] == "yes") ^ (table["g"] == "yes")
    >>> model = sb.InteractionClassifier().fit(table, sick)
    >>> model.terms_[["rule", "variables", "share"]]
                                  rule  variables  share
    0  b = yes xor e = yes xor g = yes  (b, e, g)    1.0
    """

    def __init__(
        self,
        effort: float = 1.0,
        *,
        max_degree: int = 10,
        max_terms: int = 300,
        weak_terms: bool = True,
        encoder: BitEncoder | None = None,
        n_jobs: int | None = -1,
        random_state: Seed = 0,
        progress: bool = True,
        class_weight: ClassWeight = None,
        counts: bool = False,
        saturate: Literal["auto"] | bool = "auto",
        covariates: Sequence[Hashable] | None = None,
    ) -> None:
        super().__init__(
            effort,
            max_degree=max_degree,
            max_terms=max_terms,
            weak_terms=weak_terms,
            encoder=encoder,
            n_jobs=n_jobs,
            random_state=random_state,
            progress=progress,
            counts=counts,
            saturate=saturate,
            covariates=covariates,
        )
        self.class_weight = class_weight

    def decision_function(self, X: Any) -> np.ndarray:
        """Return the score: the intercept, plus the background, plus what each term adds.

        Parameters
        ----------
        X : DataFrame or array of shape (m, n_columns)
            A table with the columns seen in ``fit``.

        Returns
        -------
        ndarray of shape (m,) or (m, n_classes)
            The score of the second class or, with more than two, of each against the rest. It is
            0 at an even chance, and is the log-odds if ``saturation_`` is None.

        Examples
        --------
        >>> import smoothbook as sb
        >>> X = sb.cube(8)
        >>> sb.InteractionClassifier().fit(X, X[:, 1] * X[:, 6]).decision_function(X).shape
        (256,)
        """
        scores = self._evaluate(X)
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the probability of each class.

        Parameters
        ----------
        X : DataFrame or array of shape (m, n_columns)
            A table with the columns seen in ``fit``.

        Returns
        -------
        ndarray of shape (m, n_classes)
            A column for each of ``classes_``.

        Examples
        --------
        >>> import smoothbook as sb
        >>> X = sb.cube(8)
        >>> sb.InteractionClassifier().fit(X, X[:, 1] * X[:, 6]).predict_proba([[1] * 8]).round(1)
        array([[0., 1.]])
        """
        scores, link = self._evaluate(X), self._scores[0].link
        present, absent, _ = link.chances(link.bent(scores)[0])
        chances = np.hstack([absent, present]) if len(self.classes_) == 2 else present
        return chances / chances.sum(axis=1, keepdims=True)

    def predict(self, X: Any) -> np.ndarray:
        """Return the most probable class; a tie goes to the first.

        Parameters
        ----------
        X : DataFrame or array of shape (m, n_columns)
            A table with the columns seen in ``fit``.

        Returns
        -------
        ndarray of shape (m,)
            The classes, as they were given to ``fit``.

        Examples
        --------
        >>> import smoothbook as sb
        >>> X = sb.cube(8)
        >>> sb.InteractionClassifier().fit(X, X[:, 1] * X[:, 6]).predict([[1] * 8]).tolist()
        [1]
        """
        most_probable = self.predict_proba(X).argmax(axis=1)
        return self.classes_[most_probable]

    def to_polynomial(self, label: Any = None) -> Polynomial:
        """Expand the score in parities of the bits that ``encoder_.transform`` returns.

        It is exact on bits and categories, and on the values that ``fit`` saw in a column of a few
        numbers. A line or a curve in any other column raises a ValueError. A term with k conditions
        becomes 2^k monomials, and beyond a million in all this raises :class:`TooLargeError`.

        Parameters
        ----------
        label : object, optional
            The class whose score to expand. With two classes it defaults to the second.

        Returns
        -------
        Polynomial
            In the uniform basis; ``under`` converts it to any other.

        Examples
        --------
        >>> import numpy as np
        >>> import smoothbook as sb
        >>> X = sb.cube(8)
        >>> model = sb.InteractionClassifier().fit(X, X[:, 1] * X[:, 6])
        >>> bits = model.encoder_.transform(X)
        >>> np.allclose(model.to_polynomial()(bits), model.decision_function(X))
        True
        """
        score, sign = self._score_of(label)
        return report.as_polynomial(score, self.encoder_, sign, 0.0)

    def _read_labels(self, y: Any, n_rows: int) -> np.ndarray:
        return read_known_classes(y, n_rows, self.classes_)

    def _fit_cores(
        self,
        design: Design,
        classes: np.ndarray,
        labels: np.ndarray,
        weights: np.ndarray,
        given_labels: np.ndarray,
        tick: Callable[[], object],
    ) -> list[Core]:
        self.classes_ = classes
        if len(classes) > _MOST_CLASSES:
            raise TooLargeError(
                f"y has {len(classes):,} classes, each needing its own search, and the limit "
                f"is {_MOST_CLASSES}. If y is a quantity, use InteractionRegressor."
            )
        losses = self._losses(labels, weights)
        return fit_cores(design, losses, self._settings(len(losses)), tick)

    def _losses(self, labels: np.ndarray, weights: np.ndarray) -> list[Loss]:
        scored = [1] if len(self.classes_) == 2 else range(len(self.classes_))
        return [ClassLoss((labels == code).astype(float), weights) for code in scored]

    def _finished(self, score: report.Score) -> report.Score:
        return score.centred()

    def _describe_link(self, core: Core, predictor: Predictor) -> None:
        link = predictor.score.link
        self.saturation_ = None if link.is_plain else (link.floor, link.ceiling)

    def _linked(self, score: np.ndarray) -> np.ndarray:
        link = self._scores[0].link
        return link.chances(link.bent(score)[0])[0]

    def _score_of(self, label: Any) -> tuple[report.Score, float]:
        check_is_fitted(self)
        classes = self.classes_.tolist()
        if label is None and len(classes) <= 2:
            label = classes[-1]
        index = classes.index(check_choice("label", label, classes))
        return (
            (self._scores[0], 2.0 * index - 1) if len(classes) == 2 else (self._scores[index], 1.0)
        )

    def _join(self, tables: list[pd.DataFrame]) -> pd.DataFrame:
        table = pd.concat(tables, ignore_index=True)
        if len(tables) > 1:
            table.insert(0, "class", np.repeat(self.classes_, [len(part) for part in tables]))
        return table

    def _class_name(self, label: Any = None) -> str:
        if label is not None:
            return str(label)
        return str(self.classes_[-1]) if len(self._scores) == 1 else "its class"

    def _prediction_name(self) -> str:
        return f"Probability of {self._class_name()}"

    def _scale(self, label: Any = None) -> str:
        before = "" if self.saturation_ is None else ", before the link"
        return f"the log-odds of {self._class_name(label)}{before}"
