"""Mix the short list of terms with a lasso fit, if held-out rows say that this predicts better.

Real tables often have many weak effects, none of which can pay its price alone.
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import log_expit, log_softmax

from smoothbook.interactions import _terms
from smoothbook.interactions._lasso import STRENGTHS, LassoPath
from smoothbook.interactions._losses import Loss, Model
from smoothbook.interactions._sample import Gram, Sample
from smoothbook.interactions._sparse import SparseFit
from smoothbook.interactions._terms import SIGN

_N_FOLDS = 5
_HELD_OUT_WANTED = 1200  # Folds are used until they hold this many examples.
_LASSO_SHARES = (0.3, 0.5, 0.7, 0.9)
_SCALES = (1.0, 1.1, 1.25, 1.5)  # The lasso shrinks, so a mixture can be too timid.
_LEAST_EXAMPLES = 30
_LEAST_IMPROVEMENT = 0.04  # Of the loss that is explained or the loss that is left, if smaller.
_NEGLIGIBLE = 0.002  # Of the loss without any term.
_LONG_PARITY = 4


@dataclass(frozen=True)
class _Recipe:
    """One way to mix, with its loss on each held-out example."""

    from_core: bool  # Whether the lasso is offered the core terms, or must grow its own.
    n_steps: int
    share: float
    scale: float
    errors: np.ndarray


def blend(cores: list[SparseFit], rng: np.random.Generator) -> list[Model]:
    """Return the model of each core, or a mixture whose terms begin with those of the core."""
    sample, models = cores[0].sample, [core.model for core in cores]
    if sample.m < _LEAST_EXAMPLES or sample.n == 0 or np.ptp(cores[0].loss.y) == 0:
        return models
    folds = _Folds(cores, rng)
    # A long parity can be a shortcut that hides better rules, so the lasso also tries without.
    is_long = any((_n_signs(model.terms) >= _LONG_PARITY).any() for model in models)
    recipes = [folds.best_recipe(from_core) for from_core in [True, False][: 1 + is_long]]
    recipe = min(recipes, key=lambda recipe: recipe.errors.sum())
    if not folds.is_worthwhile(recipe, is_empty=all(len(model.terms) == 1 for model in models)):
        return models
    return [_mix(core, fits, recipe) for core, fits in zip(cores, folds.fits, strict=True)]


class _Folds:
    """The cores selected again without each fold, so that no row judges terms that it chose."""

    def __init__(self, cores: list[SparseFit], rng: np.random.Generator) -> None:
        sample = cores[0].sample
        fold = rng.permutation(sample.m) % _N_FOLDS
        n_folds = min(_N_FOLDS, -(-_HELD_OUT_WANTED * _N_FOLDS // (sample.m * len(cores))))
        self._held_out: list[Sample] = []
        self.fits: list[list[SparseFit]] = [[] for _ in cores]
        for index in range(n_folds):
            rest = fold != index
            training = sample.of_examples(rest)
            self._held_out.append(sample.of_examples(~rest))
            for core, fits in zip(cores, self.fits, strict=True):
                fits.append(SparseFit(training, core.loss.of_examples(rest), core.settings))
                # Parities are handed on, since finding them again would take a search per fold.
                parities = core.model.terms[_n_signs(core.model.terms) >= 2]
                fits[-1].settle(_terms.union(parities, core.strong_finds), most_rounds=10)
        judged = np.argsort(fold, kind="stable")[: (fold < n_folds).sum()]
        self._judges = [core.loss.of_examples(judged) for core in cores]
        self._sparse = self._scores([[fit.model for fit in fits] for fits in self.fits])

    def best_recipe(self, from_core: bool) -> _Recipe:
        """Choose how far to follow the lasso's path, and how to mix it in."""
        best = _Recipe(from_core, 0, 0.0, 1.0, _errors(self._judges, self._sparse))
        totals = []
        for n_steps, lasso in enumerate(self._lasso_scores(from_core), start=1):
            for share, scale in itertools.product(_LASSO_SHARES, _SCALES):
                mixed = scale * ((1 - share) * self._sparse + share * lasso)
                errors = _errors(self._judges, mixed)
                if errors.sum() < 0.997 * best.errors.sum():
                    best = _Recipe(from_core, n_steps, share, scale, errors)
            totals.append(_errors(self._judges, lasso).sum())
            if n_steps >= 3 and totals[-1] >= 0.995 * totals[-2] and best.n_steps < n_steps:
                break
        return best

    def is_worthwhile(self, recipe: _Recipe, is_empty: bool) -> bool:
        """Say whether a recipe gains enough for a longer list; an empty one asks for proof."""
        # What mere boldness would gain is no credit to the weak terms.
        errors = min((_errors(self._judges, scale * self._sparse) for scale in _SCALES), key=np.sum)
        constants = [np.full(len(errors), judge.intercept()) for judge in self._judges]
        of_constant = _errors(self._judges, np.array(constants))
        blind = of_constant.mean()
        if is_empty:  # Beating the false terms of some fold is no proof.
            errors = min(errors, of_constant, key=np.sum)
        gains = errors - recipe.errors
        noise = (2.5 if is_empty else 0.7) * gains.std() / np.sqrt(len(gains))
        useful = _LEAST_IMPROVEMENT * np.clip(blind - errors.mean(), 0, errors.mean())
        return bool(gains.mean() > max(noise, useful + _NEGLIGIBLE * blind))

    def _lasso_scores(self, from_core: bool) -> Iterator[np.ndarray]:
        paths = [[_start_path(fit, from_core) for fit in fits] for fits in self.fits]
        for strength in STRENGTHS:
            for path in itertools.chain(*paths):
                path.advance(strength)
            yield self._scores([[path.model for path in row] for row in paths])
            if np.mean([path.is_full for path in itertools.chain(*paths)]) >= 0.5:
                return

    def _scores(self, models: list[list[Model]]) -> np.ndarray:
        """Return a line of held-out scores for each core, given its model for each fold."""
        pairs = (zip(self._held_out, row, strict=True) for row in models)
        parts = [[rows.score(fit.terms, fit.coefficients) for rows, fit in row] for row in pairs]
        return np.array([np.concatenate(row) for row in parts])


def _errors(judges: list[Loss], scores: np.ndarray) -> np.ndarray:
    if len(judges) == 1:
        return judges[0].errors(scores[0])
    is_class = np.array([judge.y for judge in judges])
    return judges[0].weigh(-2 * (is_class * log_softmax(log_expit(scores), axis=0)).sum(axis=0))


def _start_path(fit: SparseFit, from_core: bool) -> LassoPath:
    hints = fit.model.terms if from_core else fit.model.terms[:1]
    return LassoPath(fit.sample, fit.loss, fit.settings, hints)


def _mix(core: SparseFit, fits: list[SparseFit], recipe: _Recipe) -> Model:
    """Average the core with its versions from the folds, and mix that with the lasso."""
    path = _start_path(core, recipe.from_core)
    for strength in STRENGTHS[: recipe.n_steps]:
        path.advance(strength)
    models = [core.model, *(fit.model for fit in fits), path.model]
    sparse_weights = np.array([2.0] + [1.0] * len(fits))
    weights = np.append((1 - recipe.share) * sparse_weights / sparse_weights.sum(), recipe.share)
    terms = np.concatenate([model.terms for model in models])
    parts = np.concatenate([w * m.coefficients for w, m in zip(weights, models, strict=True)])
    distinct = _terms.union(terms)
    coefficients = recipe.scale * (_terms.keys(distinct)[:, None] == _terms.keys(terms)) @ parts
    mixture = Model(distinct, coefficients, core.sample.score(distinct, coefficients))
    return _shortened(mixture, core)


def _shortened(mixture: Model, core: SparseFit) -> Model:
    """Keep no more weak terms than allowed, and let the rest stand in for those that go."""
    sample, n_core, room = core.sample, len(core.model.terms), core.settings.most_terms
    if len(mixture.terms) <= n_core + room:
        return mixture
    mean, mean_square = sample.moments(mixture.terms)
    variance = mixture.coefficients**2 * (mean_square - mean**2)
    strongest = n_core + np.argsort(-variance[n_core:], kind="stable")[:room]
    kept = [*range(n_core), *strongest.tolist()]
    gram = Gram(sample, mixture.terms)
    gram.weigh(core.loss.weigh(np.ones(sample.m)))
    lost = mixture.coefficients.copy()
    lost[kept] = 0
    # One row's worth of ridge, since the terms may depend on each other.
    shift = np.linalg.solve(gram.block(kept) + np.eye(len(kept)), gram.rows(kept) @ lost)
    terms, coefficients = mixture.terms[kept], mixture.coefficients[kept] + shift
    return Model(terms, coefficients, sample.score(terms, coefficients))


def _n_signs(terms: np.ndarray) -> np.ndarray:
    return _terms.is_kind(terms, SIGN).sum(axis=1)
