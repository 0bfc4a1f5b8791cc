"""Learn a parity by solving linear equations modulo 2."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags

from smoothbook._support import Seed, check_integer, estimator_rng, progress_bar
from smoothbook.bits import WORD, BooleanFunction, PackedSample, pack_signs, unpack_signs
from smoothbook.rivals._classifier import BooleanClassifier
from smoothbook.tables import Columns
from smoothbook.targets import parity, xor
from smoothbook.trees import DecisionTree


class GaussianElimination(BooleanClassifier):
    """Find a parity, or a negated parity, that fits the examples, by linear algebra modulo 2.

    Each example is one equation, so a few more examples than bits determine a parity of any size.
    One wrong label among the equations that are used ruins the answer. If no parity fits every
    example, ``fit`` warns, and keeps the best that its trials found.

    Parameters
    ----------
    max_trials : int
        The most times to solve. The first trial uses the earliest independent examples, and the
        others use random ones. With label noise ν on n bits, a trial meets no wrong label with
        probability (1 − ν)^(n + 1).
    random_state : int, numpy.random.Generator or None
        Chooses the examples of the later trials.
    progress : bool
        Whether to show a progress bar in fits that last over two seconds.

    Attributes
    ----------
    relevant_bits_ : tuple of int
        The bits of the parity.
    sign_ : int
        ``classes_[1]`` is predicted where this times the product of those bits, as ±1, is +1.
    training_error_ : float
        The share of the examples that the parity gets wrong.
    n_free_ : int
        The number of unknowns that the examples leave open. If it is not 0, other parities make
        the same predictions on them.
    classes_ : numpy.ndarray
        The labels, sorted.

    Examples
    --------
    >>> import smoothbook as sb
    >>> X = sb.ProductDistribution.uniform(500).sample(520, rng=0)
    >>> model = sb.GaussianElimination().fit(X, sb.parity(range(0, 500, 2))(X))
    >>> model.relevant_bits_ == tuple(range(0, 500, 2)), model.n_free_
    (True, 0)
    """

    def __init__(
        self, max_trials: int = 1, *, random_state: Seed = None, progress: bool = True
    ) -> None:
        self.max_trials = max_trials
        self.random_state = random_state
        self.progress = progress

    def _find_function(self, sample: PackedSample, columns: Columns) -> BooleanFunction:
        n_trials = check_integer("max_trials", self.max_trials, 1)
        generator, m = estimator_rng(self.random_state), sample.n_examples
        # Unknown 0 is the sign: it multiplies a column that is always -1.
        system = np.vstack([pack_signs(np.zeros(m)), sample.columns, sample.labels])
        best, rank = _solve_in_order(system, np.arange(m), min(m, sample.n_bits + 1))
        fewest = _count_mistakes(system, best)
        with progress_bar(self.progress, "Elimination", n_trials - 1, "trial") as bar:
            for _ in range(n_trials - 1 if fewest else 0):
                solution, _ = _solve_in_order(system, generator.permutation(m), rank)
                if (n_mistakes := _count_mistakes(system, solution)) < fewest:
                    best, fewest = solution, n_mistakes
                bar.update()
        if fewest:
            warnings.warn(
                f"No parity fits every example; the best found gets {fewest:,} of {m:,} wrong. "
                "The labels are noisy (raise max_trials), or are not a parity.",
                ConvergenceWarning,
                stacklevel=4,
            )
        self.sign_, self.training_error_ = (-1 if best[0] else 1), fewest / m
        self.n_free_ = sample.n_bits + 1 - rank
        return xor(DecisionTree(self.sign_), parity(np.flatnonzero(best[1:])))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # It learns parities and nothing else.
        return tags


def _count_mistakes(system: np.ndarray, solution: np.ndarray) -> int:
    product = np.bitwise_xor.reduce(system[:-1][solution], axis=0)
    return int(np.bitwise_count(product ^ system[-1]).sum())


def _solve_in_order(system: np.ndarray, order: np.ndarray, enough: int) -> tuple[np.ndarray, int]:
    """Read ever more of the examples in `order`, until `enough` of them are independent."""
    n_read = len(system) + WORD
    octets = system.view(np.uint8)
    while True:
        chosen = order[:n_read]
        is_minus = octets[:, chosen >> 3] >> (chosen & 7).astype(np.uint8) & 1
        solution, rank = _solve(pack_signs(is_minus.T == 0))
        if rank == enough or n_read >= len(order):
            return solution, rank
        n_read *= 8


def _solve(system: np.ndarray) -> tuple[np.ndarray, int]:
    """Say which packed columns XOR to the last on the earliest independent examples, and the rank.

    A column is cleared out of the later ones at its first nonzero example. Each carries a record
    of the original columns that have gone into it.
    """
    n_unknowns, n_words = len(system) - 1, system.shape[1]
    records = pack_signs(~np.eye(n_unknowns, n_unknowns + 1, dtype=bool))
    columns = np.hstack([system, records])
    rank = 0
    for index, column in enumerate(columns[:-1]):
        nonzero = column[:n_words].nonzero()[0]
        if len(nonzero):
            word = int(column[nonzero[0]])
            later = columns[index + 1 :]
            later[later[:, nonzero[0]] & np.uint64(word & -word) != 0] ^= column
            rank += 1
    return unpack_signs(columns[-1, n_words:], n_unknowns) < 0, rank
