"""The interaction learner for a real target."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd
from sklearn.base import RegressorMixin
from sklearn.utils.validation import check_is_fitted

from smoothbook._support import Seed, check_choice, check_real
from smoothbook.fourier import Polynomial
from smoothbook.interactions import _wild, report
from smoothbook.interactions._base import InteractionModel
from smoothbook.interactions._blend import Predictor
from smoothbook.interactions._fitting import Core, fit_cores
from smoothbook.interactions.design import Design
from smoothbook.interactions.objective import Loss, SquaredLoss
from smoothbook.tables import BitEncoder, TrainingSet, read_target


class InteractionRegressor(RegressorMixin, InteractionModel):
    """Predict a real target by main effects and a short list of interactions that the data support.

    The prediction is a rising link of a score, which is a background plus terms, as
    :class:`InteractionClassifier` describes. Many measurements level off at a floor, or multiply
    where a sum would add. Without a link, only a crowd of false interactions could imitate that.

    Target values that are far from all others, and that the columns do not explain, are left out
    with a warning. Even on a target without noise, an effect below about 1/10,000 of its standard
    deviation may be missed; ``detectable_effect_`` gives the figure for a fit.

    Parameters
    ----------
    effort : float, default=1.0
        Scales the work of the search. Work is counted in operations, so results do not depend
        on the speed of the machine.
    saturate : "auto" or bool, default="auto"
        Whether the link is learned. "auto" keeps the identity unless the data pay for a curve.
        With False the prediction is the score, and True forces a curve.
    max_degree : int, default=10
        The most factors in a term. With 1, the model is additive.
    max_terms : int, default=300
        The most core rows, and the most weak ones.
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
    counts : bool, default=False
        Whether weights and repeated rows are counts of independent observations. By default only
        the ratios of the weights matter, and copies of a row add no evidence.
    covariates : sequence of column names, optional
        Columns that are always adjusted for, and never searched or listed, such as batch or sex.
        For an array, their positions.

    Attributes
    ----------
    terms_ : DataFrame
        The terms and the main effects that stand out, as :class:`InteractionClassifier` lists
        them. Effects are in the units of the target. Under a link they are the effects at its
        average slope: the score is scaled to be the best straight line through the link.
    intercept_ : float
        The constant of the score.
    saturation_ : tuple of two floats, or None
        The floor and the ceiling of the link, which no prediction passes, or None for the identity.
    wild_rows_ : ndarray
        The positions of the rows that were left out for a wild target.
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
    encoder_ : BitEncoder
        The fitted encoder.
    feature_importances_ : ndarray
        Each column's share of the variances of the main effects and the terms, a term's being
        divided among its columns. Covariates have their shares too.
    relevant_bits_ : ndarray
        The positions of the columns that the model reads.

    Examples
    --------
    >>> import smoothbook as sb
    >>> X = sb.cube(8)
    >>> y = 3 * X[:, 0] * X[:, 1] * X[:, 2] + 2 * ((X[:, 4] > 0) & (X[:, 5] < 0))
    >>> sb.InteractionRegressor().fit(X, y).terms_[["rule", "effect", "share"]].round(2)
                               rule  effect  share
    0  x0 = 1 xor x1 = 1 xor x2 = 1     3.0   1.00
    1            x4 = 1 and x5 = -1     2.0   0.25
    """

    def __init__(
        self,
        effort: float = 1.0,
        *,
        saturate: Literal["auto"] | bool = "auto",
        max_degree: int = 10,
        max_terms: int = 300,
        weak_terms: bool = True,
        encoder: BitEncoder | None = None,
        n_jobs: int | None = -1,
        random_state: Seed = 0,
        progress: bool = True,
        counts: bool = False,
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

    def predict(self, X: Any) -> np.ndarray:
        """Return the expected target.

        Parameters
        ----------
        X : DataFrame or array of shape (m, n_columns)
            A table with the columns seen in ``fit``.

        Returns
        -------
        ndarray of shape (m,)
            The score, passed through the link if ``saturation_`` is not None.

        Examples
        --------
        >>> import smoothbook as sb
        >>> X = sb.cube(8)
        >>> sb.InteractionRegressor().fit(X, 5 + X[:, 1] * X[:, 6]).predict([[1] * 8]).round(3)
        array([6.])
        """
        score = self._evaluate(X)[:, 0]
        return self._origin + self._unit * self._linked(score)

    def predict_interval(self, X: Any, confidence: float = 0.95) -> pd.DataFrame:
        """Return a range that holds a new row's target with about the given probability.

        It comes from the quantiles of the training residuals, each estimated with its row left
        out, and is wider at scores where those are. It does not allow for wild values, nor for
        rows unlike those of ``fit``. A confidence c needs 2 / (1 − c) − 1 training rows.

        Parameters
        ----------
        X : DataFrame or array of shape (m, n_columns)
            A table with the columns seen in ``fit``.
        confidence : float, default=0.95
            The share of targets that the ranges should hold.

        Returns
        -------
        DataFrame
            The columns ``low`` and ``high``, with a row for each row of X.

        Examples
        --------
        >>> import numpy as np
        >>> import smoothbook as sb
        >>> rng = np.random.default_rng(0)
        >>> X = rng.normal(size=(2000, 3))
        >>> model = sb.InteractionRegressor().fit(X, X[:, 0] * X[:, 1] + rng.normal(size=2000))
        >>> model.predict_interval([[2, 1.5, 0]]).round()
           low  high
        0  1.0   5.0
        """
        check_real("confidence", confidence, 0, 1, "()")
        score = self._evaluate(X)[:, 0]
        ends = self._linked(score)[:, None] + self._residuals.reach(score, confidence)
        index = X.index if isinstance(X, pd.DataFrame) else None
        return pd.DataFrame(self._origin + self._unit * ends, index, ["low", "high"])

    def predict_score(self, X: Any) -> np.ndarray:
        """Return the score: the intercept, plus the background, plus what each term adds.

        Parameters
        ----------
        X : DataFrame or array of shape (m, n_columns)
            A table with the columns seen in ``fit``.

        Returns
        -------
        ndarray of shape (m,)
            The score of each row.

        Examples
        --------
        >>> import smoothbook as sb
        >>> X = sb.cube(8)
        >>> model = sb.InteractionRegressor().fit(X, 5 + X[:, 1] * X[:, 6])
        >>> model.predict_score([[1] * 8]).round(3)
        array([6.])
        """
        return self._origin + self._unit * self._evaluate(X)[:, 0]

    def to_polynomial(self) -> Polynomial:
        """Expand the score in parities of the bits that ``encoder_.transform`` returns.

        It is exact on bits and categories, and on the values that ``fit`` saw in a column of a few
        numbers. A line or a curve in any other column raises a ValueError. A term with k conditions
        becomes 2^k monomials, and beyond a million in all this raises :class:`TooLargeError`.

        Returns
        -------
        Polynomial
            Equal to ``predict_score``, in the uniform basis; ``under`` converts it to any other.

        Examples
        --------
        >>> import smoothbook as sb
        >>> X = sb.cube(8)
        >>> model = sb.InteractionRegressor().fit(X, 3 * X[:, 1] * X[:, 6])
        >>> round(model.to_polynomial().coefficient((1, 6)), 3)
        3.0
        """
        check_is_fitted(self)
        return report.as_polynomial(self._scores[0], self.encoder_, self._unit, self._origin)

    def _read_labels(self, y: Any, n_rows: int) -> np.ndarray:
        return read_target(y, n_rows)

    def _fit_cores(
        self,
        design: Design,
        classes: np.ndarray,
        labels: np.ndarray,
        weights: np.ndarray,
        given_labels: np.ndarray,
        tick: Callable[[], object],
    ) -> list[Core]:
        is_wild = is_far = _wild.far_values(labels)
        if is_far.any():
            trial = self._fit_core(design, _wild.reined_in(labels, is_far), weights, tick).model
            predicted = self._origin + self._unit * trial.link.held(trial.score)
            is_wild = is_far & ~_wild.is_explained(labels, is_far, predicted)
        self.wild_rows_ = _wild.name_wild_rows(given_labels, labels[is_wild])
        if is_wild.any():
            kept = np.flatnonzero(~np.isin(labels, labels[is_wild]))
            design, labels, weights = design.take(kept), labels[kept], weights[kept]
        return [self._fit_core(design, labels, weights, tick)]

    def _fit_core(
        self, design: Design, labels: np.ndarray, weights: np.ndarray, tick: Callable[[], object]
    ) -> Core:
        half_range = labels.max() / 2 - labels.min() / 2
        self._origin, self._unit = float(labels.min() + half_range), 1.0
        if half_range > 0:  # Moments are taken of numbers near 1, whose squares cannot overflow.
            scaled = (labels - self._origin) / half_range
            self._origin += float(half_range * scaled.mean())
            self._unit = float(half_range * scaled.std())
        return fit_cores(design, self._losses(labels, weights), self._settings(1), tick)[0]

    def _is_usable(self, data: TrainingSet, given_labels: np.ndarray) -> np.ndarray:
        is_far = _wild.far_values(data.labels)
        if is_far.any():
            predicted = self._origin + self._unit * self._linked(self._scores[0](data.rows.matrix))
            is_far &= ~_wild.is_explained(data.labels, is_far, predicted)
        _wild.name_wild_rows(given_labels, data.labels[is_far])
        return ~is_far

    def _losses(self, labels: np.ndarray, weights: np.ndarray) -> list[Loss]:
        return [SquaredLoss((labels - self._origin) / self._unit, weights)]

    def _describe_link(self, core: Core, predictor: Predictor) -> None:
        link, bend = predictor.score.link, predictor.score.link.bend
        self._residuals = report.Residuals.of(
            core.objective, core.model, link, predictor.fitted, predictor.held_out
        )
        self.saturation_: tuple[float, float] | None = None
        if bend is not None:
            floor, ceiling = (self._origin + self._unit * bend.heights[[0, -1]]).tolist()
            self.saturation_ = floor, ceiling

    def _linked(self, score: np.ndarray) -> np.ndarray:
        return self._scores[0].link.held(score)

    def _score_of(self, label: Any) -> tuple[report.Score, float]:
        check_is_fitted(self)
        check_choice("label", label, [None])
        return self._scores[0], self._unit

    def _prediction_name(self) -> str:
        return "Target"

    def _scale(self, label: Any = None) -> str:
        return "the target" if self.saturation_ is None else "the target, before the link"
