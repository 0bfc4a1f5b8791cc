"""Every choice that changes what the learner finds: the user's, and then ours."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Settings:
    """Penalties are in units of deviance, which is twice the nats of a description.

    Work is counted in units of about a nanosecond on one current core.
    """

    effort: float = 1.0
    max_degree: int = 10
    max_terms: int = 300
    saturate: Literal["auto"] | bool = "auto"
    n_scores: int = 1  # Scores share the work, and the chance of a false term.

    # The objective.
    term_penalty: float = 2.5  # Added to each term's description: one noise fit in 20 keeps a term.
    urn_size: float = 12.0  # The starting weight of all columns together; each use adds 1.
    effect_tail: float = 4.0  # The prior on a term's effect is a t of about this many degrees.
    background_penalty: float = 2.0  # For each group of main effects that is in use.
    tie_penalty: float = 10.0  # High enough that an AND is cheaper as a rule than as a vote.
    link_penalty: float = 6.0
    freedom_penalty: float = 3.0  # For each degree of freedom of the link or the noise.
    freedom_per_term: float = 3.0  # A term that was picked from many uses up more than one.
    least_noise_ratio: float = 0.04  # No row's noise variance is below this share of the mean.
    discount: float = 0.45  # On the penalties, to reach terms that pay only together.

    # The search.
    search_work: float = 5e8  # For up to 100,000 cells; it grows as their number to the power 0.4.
    pair_work: float = 1.5e10  # Every pair is tried if that takes no more.
    annealing_work: float = 3e8
    product_work: float = 6e8
    tree_work: float = 5e8  # For each depth.
    long_tree_work: float = 6e9  # For a depth that has paid, but was not proved in the first try.
    # The share of the model's gain that a tree needs to go one level deeper, and to go on after.
    tree_rivalry: tuple[float, float] = (1 / 3, 0.95)
    small_search: float = 1 / 16
    large_searches: tuple[float, ...] = (1, 1 / 3, 1 / 3)
    copy_tolerance: float = 0.05  # Near copies differ in this share of their rarer value's rows.
    rehearsal_rows: int = 12_000  # A table of over twice as many is first searched on so many.
    most_edits: int = 2000
    shortlist: int = 200
    most_rounds: int = 25

    # The solvers.
    joint_work: float = 4e8  # Rows times lines squared, up to which all lines are solved at once.
    lasso_strengths: tuple[float, ...] = (0.5, 0.35, 0.22)

    # The report.
    group_correlation: float = 0.7  # A column can stand in for another only above this,
    group_deviance: float = 9.2  # and only if that makes the data under 100 times less likely.

    def budget(self, n_cells: int) -> float:
        """Return the work of one full search for one score."""
        return self.effort * self.search_work * max(1, n_cells / 1e5) ** 0.4 / self.n_scores
