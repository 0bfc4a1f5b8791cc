"""The interaction learner for a real target."""

from typing import Any, Literal

import numpy as np
from scipy.special import expit
from sklearn.base import RegressorMixin
from sklearn.utils.validation import check_is_fitted

from smoothbook._support import Seed, check_choice
from smoothbook.fourier import Polynomial
from smoothbook.interactions import _terms
from smoothbook.interactions._base import InteractionModel
from smoothbook.interactions._losses import LogisticLoss, Loss, SquaredLoss
from smoothbook.interactions._report import as_polynomial
from smoothbook.interactions._sample import Sample
from smoothbook.interactions._sparse import Settings, SparseFit
from smoothbook.tables import BitEncoder, read_target

_PRICE_OF_SATURATION = 10.0


class InteractionRegressor(RegressorMixin, InteractionModel):
    """Predict a real target by a short list of interactions.

    The score is a sum of terms, found and written as :class:`InteractionClassifier` describes.
    Many measurements level off at a floor or a ceiling, and a plain sum can imitate that only
    with a crowd of false interactions. So the score may be passed through a logistic curve that
    runs from the least target to the greatest, and has slope 1 midway.

    Even on a target without noise, an effect below about 1/10,000 of the target's standard
    deviation may be left out; ``detectable_effect_`` gives the figure for a fit.

    Parameters
    ----------
    effort : float, default=1.0
        Scales the work of the search. Work is counted in operations, so results do not depend
        on the speed of the machine.
    saturate : "auto" or bool, default="auto"
        Whether to use the curve. "auto" uses it if it explains the target with clearly fewer
        terms or less error. With False, the prediction is the score.
    max_degree : int, default=10
        The most bits in a term.
    max_terms : int, default=300
        The most core terms, and the most weak ones.
    weak_terms : bool, default=True
        Whether to mix in a lasso fit of many small terms, where cross-validation shows that this
        predicts better. False gives the core terms alone, which is the model to read.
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

    Attributes
    ----------
    terms_ : DataFrame
        A row per term, strongest first, with the columns that :class:`InteractionClassifier`
        lists. Effects are in the units of the target; under the curve, they are the effects
        midway between floor and ceiling.
    intercept_ : float
        The constant of the score.
    saturation_ : tuple of two floats, or None
        The floor and the ceiling of the curve, if it is used.
    exhaustive_degree_ : int
        The search scored every parity of up to this many bits from different columns, taking a
        real column at its quartiles. Higher degrees were searched in part.
    detectable_effect_ : float
        About the smallest effect that such a parity of evenly split bits needs, to be kept four
        times in five. A term that touches a share s of the rows needs 1 / sqrt(s) times as much.
    encoder_ : BitEncoder
        The fitted encoder.
    feature_importances_ : ndarray
        Each column's share of the terms' variances, a term's being divided among its columns.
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
        )
        self.saturate = saturate

    def predict(self, X: Any) -> np.ndarray:
        """Return the expected target.

        Parameters
        ----------
        X : DataFrame or array of shape (m, n_columns)
            A table with the columns seen in ``fit``.

        Returns
        -------
        ndarray of shape (m,)
            The score, passed through the curve if ``saturation_`` is not None.

        Examples
        --------
        >>> import smoothbook as sb
        >>> X = sb.cube(8)
        >>> sb.InteractionRegressor().fit(X, 5 + X[:, 1] * X[:, 6]).predict([[1] * 8]).round(3)
        array([6.])
        """
        score = self.predict_score(X)
        if self.saturation_ is None:
            return score
        floor, ceiling = self.saturation_
        return floor + (ceiling - floor) * expit((score - self._origin) / self._unit)

    def predict_score(self, X: Any) -> np.ndarray:
        """Return the score: the intercept plus what each term adds, before any saturation.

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
        return self._evaluate(X)[:, 0]

    def to_polynomial(self) -> Polynomial:
        """Expand the score in parities of the bits that ``encoder_.transform`` returns.

        A term with k conditions becomes 2^k monomials. Beyond a million in all, this raises
        :class:`TooLargeError`.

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
        return as_polynomial(self._scores[0], self.encoder_)

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_choice("saturate", self.saturate, ["auto", True, False])

    def _read_labels(self, y: Any, n_rows: int) -> np.ndarray:
        return read_target(y, n_rows)

    def _learn_losses(
        self, classes: np.ndarray, labels: np.ndarray, weights: np.ndarray | None
    ) -> list[Loss]:
        self._range = float(labels.min()), float(labels.max())
        self.saturation_: tuple[float, float] | None = None
        half_range = self._range[1] / 2 - self._range[0] / 2
        self._origin, self._unit = self._range[0] + half_range, 1.0
        if half_range > 0:  # Moments are taken of numbers near 1, whose squares cannot overflow.
            scaled = (labels - self._origin) / half_range
            self._origin += half_range * scaled.mean()
            self._unit = half_range * scaled.std()
        return self._losses(labels, weights)

    def _losses(self, labels: np.ndarray, weights: np.ndarray | None) -> list[Loss]:
        if self.saturation_ is None:
            return [SquaredLoss((labels - self._origin) / self._unit, weights=weights)]
        floor, ceiling = self.saturation_
        return [LogisticLoss(np.clip((labels - floor) / (ceiling - floor), 0, 1), weights=weights)]

    def _fit_core(self, sample: Sample, loss: Loss, settings: Settings) -> SparseFit:
        plain, span = SparseFit(sample, loss, settings), np.ptp(loss.y)
        if not self.saturate or span == 0 or sample.n == 0:
            plain.explore()
            return plain
        # A few quick rounds on each scale are enough to choose between them.
        shares = (loss.y - loss.y.min()) / span
        curved = SparseFit(sample, LogisticLoss(shares, weights=loss.weights), settings)
        plain.sketch()
        if len(plain.model.terms) == 1 and self.saturate == "auto":
            plain.explore()
            return plain
        curved.settle(_terms.union(plain.model.terms, plain.strong_finds), most_rounds=6)
        # The curve's terms have had more rounds of selection, which is no merit of the curve.
        plain.settle(curved.model.terms, most_rounds=2)
        plain.polish()
        saving = _description_length(plain, 1.0) - _description_length(curved, span)
        if self.saturate == "auto" and saving < _PRICE_OF_SATURATION:
            plain.explore()
            return plain
        floor, ceiling = self.saturation_ = self._range
        self._origin, self._unit = floor / 2 + ceiling / 2, (ceiling - floor) / 4
        curved.explore()
        return curved

    def _scale(self) -> str:
        return "the target" if self.saturation_ is None else "the target, before saturation"


def _description_length(fit: SparseFit, unit: float) -> float:
    mean_square = max(unit**2 * fit.loss.errors(fit.model.score).sum() / fit.loss.size, 1e-8)
    return fit.loss.size * float(np.log(mean_square)) + fit.price(fit.model.terms)
