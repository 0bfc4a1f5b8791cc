"""Where to cut a column that has an order. Gap g lies between its distinct values g and g + 1."""

import heapq

import numpy as np
from scipy.special import chdtri, xlogy

_SPIKE_RATIO = 5
_FEWEST_IN_END_VALUE = 3
_MOST_SPIKES = 4
_FEWEST_AGREEING = 9


def quantile_gaps(counts: np.ndarray, n_gaps: int) -> np.ndarray:
    """Spread gaps evenly over the rows. A value too common to divide counts as one share."""
    if len(counts) <= n_gaps + 1:
        return np.arange(len(counts) - 1)
    largest = -np.sort(-np.partition(counts, -n_gaps - 1)[-n_gaps - 1 :])
    # The rows in a share, if the 0, 1, 2, ... commonest values each take a share to themselves.
    shares = (counts.sum() - np.cumsum(largest) + largest) / np.arange(n_gaps + 1, 0, -1)
    below = np.minimum(counts, shares.min()).cumsum()
    targets = np.linspace(0, below[-1], n_gaps + 2)[1:-1] * (1 - 1e-12)
    return np.unique(np.minimum(np.searchsorted(below, targets), len(counts) - 2))


def spike_gaps(counts: np.ndarray) -> np.ndarray:
    """Return the gaps around values far commoner than their neighbours, as 0 and -999 may be."""
    neighbours = np.maximum(np.append(counts[1:], 0), np.append(0, counts[:-1]))
    spikes = np.flatnonzero(counts >= _SPIKE_RATIO * neighbours)
    spikes = spikes[np.argsort(-counts[spikes], kind="stable")][:_MOST_SPIKES]
    gaps = np.column_stack([spikes - 1, spikes]).ravel()
    return gaps[(gaps >= 0) & (gaps < len(counts) - 1)]


def end_gaps(counts: np.ndarray) -> np.ndarray:
    """Return the gaps that cut off a repeated least or greatest value, which is often a code."""
    return np.array([0, len(counts) - 2])[counts[[0, -1]] >= _FEWEST_IN_END_VALUE]


def label_gaps(
    labels: np.ndarray, counts: np.ndarray, n_gaps: int, significance: float
) -> np.ndarray:
    """Return the gaps at which the labels clearly change, in the order that bisection finds them.

    `labels` are class indices or real numbers, in the order of the column. Quantiles alone would
    miss a step in the labels by up to half the distance between two of them.
    """
    edges = np.append(0, np.cumsum(counts))
    evidence_of = _evidence_in_means if labels.dtype.kind == "f" else _evidence_in_classes
    queue: list[tuple[float, int, int, int]] = []

    def examine(first: int, stop: int) -> None:
        part = labels[edges[first] : edges[stop]]
        if stop - first > 1 and part.min() < part.max():
            evidence, freedom = evidence_of(part, edges[first + 1 : stop] - edges[first])
            best = int(evidence.argmax())
            if evidence[best] > chdtri(freedom, significance / len(counts)):
                heapq.heappush(queue, (-evidence[best], first + best, first, stop))

    gaps: list[int] = []
    examine(0, len(counts))
    while queue and len(gaps) < n_gaps:
        _, gap, first, stop = heapq.heappop(queue)
        gaps.append(gap)
        examine(first, gap + 1)
        examine(gap + 1, stop)
    return np.array(gaps, np.intp)


def _evidence_in_classes(labels: np.ndarray, n_left: np.ndarray) -> tuple[np.ndarray, int]:
    """Return the likelihood-ratio statistic of each cut, and its degrees of freedom."""
    m, totals = len(labels), np.bincount(labels)
    earlier = np.empty(m, np.intp)  # How many rows of its own class come before each row.
    earlier[np.argsort(labels, kind="stable")] = np.arange(m) - (totals.cumsum() - totals).repeat(
        totals
    )
    n_log_n = xlogy(np.arange(m + 1), np.arange(m + 1))
    steps = np.diff(n_log_n)
    by_class = np.cumsum(steps[earlier] - steps[totals[labels] - earlier - 1])[n_left - 1]
    by_side = n_log_n[n_left] + n_log_n[m - n_left] - n_log_n[m]
    return 2 * (by_class - by_side), int(np.count_nonzero(totals)) - 1


def _evidence_in_means(labels: np.ndarray, n_left: np.ndarray) -> tuple[np.ndarray, int]:
    """Return each cut's squared z-score, against a spread that keeps an outlier from passing."""
    m, deviations = len(labels), labels - labels.mean()
    sums, squares = deviations.cumsum()[n_left - 1], np.cumsum(deviations**2)
    share, on_left = n_left / m, squares[n_left - 1]
    unpooled = (1 - share) ** 2 * on_left + share**2 * (squares[-1] - on_left)
    pooled = share * (1 - share) * squares[-1]
    evidence = sums**2 / (pooled + 1e-300)
    # The robust score says whether a cut is real, but the plain one places it better.
    return np.where(sums**2 > _FEWEST_AGREEING * unpooled, evidence, 0), 1
