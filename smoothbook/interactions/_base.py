"""What the interaction classifier and regressor share."""

import math
from collections import Counter
from collections.abc import Hashable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from smoothbook._support import (
    Seed,
    all_or_nothing,
    check_choice,
    check_integer,
    check_real,
    estimator_rng,
    progress_bar,
    spans,
    thread_count,
)
from smoothbook.interactions import _terms
from smoothbook.interactions._blend import blend
from smoothbook.interactions._inference import add_intervals, estimate_effects
from smoothbook.interactions._losses import Loss
from smoothbook.interactions._price import TOLL
from smoothbook.interactions._report import Score, describe, importances, orientations
from smoothbook.interactions._sample import Sample, term_values
from smoothbook.interactions._sparse import Settings, SparseFit
from smoothbook.tables import (
    BitEncoder,
    Rows,
    TableLearner,
    TrainingSet,
    read_training_set,
    read_weights,
    warn_of_scant_evidence,
    weigh_classes,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SEARCH_WORK = 5e8  # For up to 100,000 cells; beyond, it grows as their number to the power 0.4.
_PREDICTION_CELLS = 2**23


class InteractionModel(TableLearner):
    """Fits one score for each loss that a subclass makes of ``y``."""

    _unit = 1.0  # What 1 on the scale of the loss comes to on the scale of the score.
    _origin = 0.0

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
        counts: bool = False,
    ) -> None:
        self.effort = effort
        self.max_degree = max_degree
        self.max_terms = max_terms
        self.weak_terms = weak_terms
        self.encoder = encoder
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.progress = progress
        self.counts = counts

    @all_or_nothing
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Search for terms, select among them and fit their effects, using every row.

        Parameters
        ----------
        X : DataFrame or array of shape (m, n_columns)
            Bits in any coding, levels, numbers and dates, with or without missing values.
        y : array of shape (m,)
            The classes, or the real target.
        sample_weight : array of shape (m,), optional
            Each row's weight in the loss. The evidence for a term is that of the effective sample
            size. With ``counts=True`` they are whole numbers of observations.

        Returns
        -------
        object
            This estimator.

        Examples
        --------
        >>> import smoothbook as sb
        >>> X = sb.cube(8)
        >>> sb.InteractionClassifier().fit(X, X[:, 1] * X[:, 6]).terms_["variables"].tolist()
        [(1, 6)]
        """
        self._check_parameters()
        given, _ = read_training_set(self, X, y, sample_weight)
        data = given.one_row_per_observation()
        effective = data.effective_weights()
        warn_of_scant_evidence(len(given.labels), effective.sum())
        encoder = BitEncoder() if self.encoder is None else clone(self.encoder)
        self.encoder_ = encoder._learn(data.rows.columns, data.rows.matrix, data.labels)
        self._remember(encoder._columns)
        usable = self._usable_bits()
        is_plus = encoder._ask(data.rows.matrix, usable)
        order = _standard_order(is_plus, data)
        weights, columns = _unless_all_one(effective[order]), encoder.bit_columns_[usable]
        sample = Sample(is_plus.take(order, axis=1), columns, self.n_jobs, weights)
        losses = self._learn_losses(data.classes, data.labels[order], weights)
        del is_plus, data, given, effective
        with progress_bar(self.progress, "Finding interactions", None, " steps") as bar:
            self._fit_scores(sample, losses, self._settings(sample, len(losses), bar.update))
        return self

    def intervals(
        self, X: Any, y: Any, confidence: float = 0.95, *, sample_weight: Any = None
    ) -> pd.DataFrame:
        """Estimate the effects of the core terms again on fresh rows, with intervals and p-values.

        The rows must not have been used in ``fit``: on the rows that chose the terms, effects
        look larger and surer than they are. Each effect is estimated with the other core terms
        in the model, and without shrinkage.

        Parameters
        ----------
        X : DataFrame or array of shape (m, n_columns)
            Fresh, independent rows.
        y : array of shape (m,)
            Their classes or targets.
        confidence : float, default=0.95
            The level of the intervals.
        sample_weight : array of shape (m,), optional
            The weights or counts of these rows, as in ``fit``.

        Returns
        -------
        DataFrame
            A row for each core term, with its index in ``terms_``: ``rule``, ``variables``,
            ``effect``, ``std_error``, ``low``, ``high``, ``p_value`` for an effect of 0, and
            ``p_holm``, which allows for the number of terms. The numbers are NaN where these rows
            cannot tell a term from the others.

        Examples
        --------
        >>> import numpy as np
        >>> import smoothbook as sb
        >>> rng = np.random.default_rng(0)
        >>> X = rng.choice([-1, 1], (600, 8))
        >>> y = 2 * X[:, 0] * X[:, 1] * X[:, 2] + rng.normal(size=600)
        >>> model = sb.InteractionRegressor().fit(X[:300], y[:300])
        >>> top = model.intervals(X[300:], y[300:]).iloc[0]
        >>> bool(1.7 < top["low"] < top["high"] < 2.3)
        True
        """
        check_real("confidence", confidence, 0, 1, "()")
        data = self._read_sample(X, y, sample_weight)
        class_weight = getattr(self, "class_weight", None)
        weights = weigh_classes(data.weights, class_weight, data.classes, data.labels)
        data = replace(data, weights=weights).one_row_per_observation()
        matrix = data.rows.matrix
        losses = self._losses(data.labels, _unless_all_one(data.effective_weights()))
        freedom = len(matrix) - max(score.n_core for score in self._scores)
        if freedom < 2:
            raise ValueError(f"These terms need at least {len(matrix) - freedom + 2} fresh rows.")
        parts = []
        for score, loss in zip(self._scores, losses, strict=True):
            core = score.terms[: score.n_core]
            values = self._values(matrix, core) * orientations(core)[:, None]
            found = np.full((len(score.terms), 2), np.nan)
            found[: score.n_core] = self._unit * np.column_stack(estimate_effects(values, loss))
            parts.append(found[1:])
        table = self.terms_.drop(columns=["share", "strength", "core"])
        table[["effect", "std_error"]] = np.concatenate(parts)[self._ranking]
        return add_intervals(table[self.terms_["core"]], freedom, confidence)

    def stability(
        self,
        X: Any,
        y: Any,
        n_resamples: int = 20,
        fraction: float = 0.5,
        *,
        sample_weight: Any = None,
    ) -> pd.DataFrame:
        """Fit again on random parts of the rows, and count how often each interaction recurs.

        Rows are drawn without replacement, each together with any copies of it.
        One interaction can be written as several different rules, so sets of columns are counted.

        Parameters
        ----------
        X : DataFrame or array of shape (m, n_columns)
            The table, usually the one given to ``fit``.
        y : array of shape (m,)
            Its classes or targets.
        n_resamples : int, default=20
            The number of fits.
        fraction : float, default=0.5
            The share of the rows in each. A larger share finds weaker effects, but also repeats
            the accidents of this table more often.
        sample_weight : array of shape (m,), optional
            The weights or counts of these rows, as in ``fit``.

        Returns
        -------
        DataFrame
            A row for each set of columns in a core term of any fit, most frequent first:
            ``variables``; ``frequency``, the share of fits in which one term reads all of them;
            ``exact``, the share in which one reads them and no others; and ``in_model``, whether
            they are the columns of a core term of this model.

        Examples
        --------
        >>> import smoothbook as sb
        >>> X = sb.cube(8)
        >>> y = X[:, 1] * X[:, 6]
        >>> sb.InteractionClassifier().fit(X, y).stability(X, y, n_resamples=3)
          variables  frequency  exact  in_model
        0    (1, 6)        1.0    1.0      True
        """
        n_resamples = check_integer("n_resamples", n_resamples, 1)
        fraction = check_real("fraction", fraction, 0, 1, "()")
        data, rng = self._read_sample(X, y, sample_weight), estimator_rng(self.random_state)
        data = data.one_row_per_observation() if self.counts else data
        originals = np.unique(data.originals)
        y = data.classes[data.labels] if len(data.classes) else data.labels
        learner = clone(self).set_params(weak_terms=False, progress=False)
        fits = []
        with progress_bar(self.progress, "Resampling", n_resamples, " fits") as bar:
            for _ in range(n_resamples):
                drawn = rng.permutation(originals)[: math.ceil(fraction * len(originals))]
                rows = np.flatnonzero(np.isin(data.originals, drawn))
                table = data.rows.anonymous_table.take(rows, axis=0)
                fits.append(learner.fit(table, y[rows], data.weights[rows])._interactions())
                bar.update()
        own = self._interactions()
        exact = Counter(dict.fromkeys(own, 0))
        exact.update(variables for fit in fits for variables in fit)
        within = [sum(any(set(v) <= set(w) for w in fit) for fit in fits) for v in exact]
        columns = {
            "variables": pd.Series(list(exact), dtype=object),
            "frequency": np.array(within) / n_resamples,
            "exact": np.array(list(exact.values())) / n_resamples,
            "in_model": np.array([variables in own for variables in exact], bool),
        }
        ranked = pd.DataFrame(columns).sort_values(["frequency", "exact"], ascending=False)
        return ranked.reset_index(drop=True)

    def draw(self, ax: "Axes | None" = None, max_terms: int = 15) -> "Axes":
        """Plot the effects of the strongest terms, each beside its rule and its share of rows.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw. By default, on a new figure.
        max_terms : int, default=15
            How many terms to show.

        Returns
        -------
        matplotlib.axes.Axes
            The axes drawn on.

        Examples
        --------
        >>> import smoothbook as sb
        >>> X = sb.cube(8)
        >>> sb.InteractionClassifier().fit(X, X[:, 1] * X[:, 6]).draw().get_xlabel()
        'Effect on the log-odds of 1'
        """
        from smoothbook.plot._terms import draw_terms

        check_is_fitted(self)
        return draw_terms(self.terms_, check_integer("max_terms", max_terms, 1), self._scale(), ax)

    def _check_parameters(self) -> None:
        check_real("effort", self.effort, 0, 1e6, "(]")
        check_integer("max_degree", self.max_degree, 1, 32)
        check_integer("max_terms", self.max_terms, 1, 2000)
        check_choice("weak_terms", self.weak_terms, [True, False])
        thread_count(self.n_jobs)
        if not isinstance(self.encoder, BitEncoder | None):
            raise ValueError(f"encoder must be a BitEncoder or None, got {self.encoder!r}.")

    def _settings(self, sample: Sample, n_scores: int, tick: Any) -> Settings:
        budget = self.effort * _SEARCH_WORK * max(1, sample.m * sample.n / 1e5) ** 0.4 / n_scores
        questions = self.encoder_._questions
        searched = np.flatnonzero([questions[bit].is_searched for bit in self._usable_bits()])
        toll = TOLL + 2 * math.log(n_scores)
        return Settings(self.max_degree, self.max_terms, toll, budget, searched, tick)

    def _fit_scores(self, sample: Sample, losses: list[Loss], settings: Settings) -> None:
        cores = [self._fit_core(sample, loss, settings) for loss in losses]
        models = [core.model for core in cores]
        if self.weak_terms:
            models = blend(cores, estimator_rng(self.random_state))
        self._scores, tables, usable = [], [], self._usable_bits()
        for core, model in zip(cores, models, strict=True):
            coefficients = self._unit * model.coefficients
            coefficients[0] += self._origin
            score = Score(
                _terms.renumbered(model.terms, usable), coefficients, len(core.model.terms)
            )
            self._scores.append(score)
            tables.append(describe(score, self.encoder_, sample.moments(model.terms)))
        self.exhaustive_degree_ = min(core.exhaustive_degree for core in cores)
        self.detectable_effect_ = self._unit * max(core.detectable_effect() for core in cores)
        table = self._join(tables)
        self._ranking = np.argsort(-table["strength"].to_numpy(), kind="stable")
        self.terms_ = table.iloc[self._ranking].reset_index(drop=True)
        intercepts = np.array([score.coefficients[0] for score in self._scores])
        self.intercept_ = intercepts if len(intercepts) > 1 else float(intercepts[0])
        bits = _terms.bits_of(np.concatenate([score.terms for score in self._scores]))
        self.relevant_bits_ = np.unique(self.encoder_.bit_columns_[bits])
        self.feature_importances_ = importances(self.terms_, self.encoder_)

    def _usable_bits(self) -> np.ndarray:
        """Return the encoder's bits, but for those that only hold a constant column's place."""
        return np.flatnonzero(~self._columns.is_constant[self.encoder_.bit_columns_])

    def _read_sample(self, X: Any, y: Any, sample_weight: Any) -> TrainingSet:
        """Read the labelled rows that have weight, after `fit`."""
        table = self._same_columns(X)
        rows = Rows(table, self._columns.encode(table), self._columns)
        labels, weights = self._read_labels(y, len(rows)), read_weights(sample_weight, len(rows))
        classes, kept = getattr(self, "classes_", np.empty(0)), np.flatnonzero(weights)
        counts = weights[kept] if self.counts else None
        return TrainingSet(rows.take(kept), labels[kept], weights[kept], classes, counts)

    def _fit_core(self, sample: Sample, loss: Loss, settings: Settings) -> SparseFit:
        core = SparseFit(sample, loss, settings)
        core.explore()
        return core

    def _evaluate(self, X: Any) -> np.ndarray:
        """Return a column for each score."""
        matrix = self._encode(X)
        scores = np.empty((len(matrix), len(self._scores)))
        for index, score in enumerate(self._scores):
            for rows in spans(len(matrix), _PREDICTION_CELLS // len(score.terms)):
                scores[rows, index] = score.coefficients @ self._values(matrix[rows], score.terms)
        return scores

    def _values(self, matrix: np.ndarray, terms: np.ndarray) -> np.ndarray:
        bits = _terms.bits_of(terms)
        places = np.zeros(len(self.encoder_.bit_columns_), np.int32)
        places[bits] = np.arange(len(bits))
        return term_values(self.encoder_._ask(matrix, bits), _terms.renumbered(terms, places))

    def _interactions(self) -> dict[tuple[Hashable, ...], None]:
        return dict.fromkeys(self.terms_.loc[self.terms_["core"], "variables"])

    def _join(self, tables: list[pd.DataFrame]) -> pd.DataFrame:
        return tables[0]

    def _learn_losses(
        self, classes: np.ndarray, labels: np.ndarray, weights: np.ndarray | None
    ) -> list[Loss]:
        raise NotImplementedError

    def _read_labels(self, y: Any, n_rows: int) -> np.ndarray:
        """Return new labels as those of a TrainingSet: class indices, or real numbers."""
        raise NotImplementedError

    def _losses(self, labels: np.ndarray, weights: np.ndarray | None) -> list[Loss]:
        raise NotImplementedError

    def _scale(self) -> str:
        raise NotImplementedError

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "terms_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def _unless_all_one(weights: np.ndarray) -> np.ndarray | None:
    return None if (weights == 1).all() else weights


def _standard_order(is_plus: np.ndarray, data: TrainingSet) -> np.ndarray:
    """Order the rows by their content, so that shuffling a table does not change its fit."""
    hashes = np.zeros(len(data.labels), np.uint64)
    for line in is_plus:
        hashes += line
        hashes *= np.uint64(0x9E3779B97F4A7C15)
    weights = [data.weights] if np.ptp(data.weights) else []
    return np.lexsort([*weights, data.labels, hashes])
