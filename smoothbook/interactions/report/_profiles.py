"""The numbers behind the pictures of the link and of the main effects."""

import numpy as np
import pandas as pd

from smoothbook.interactions.objective import Loss
from smoothbook.interactions.report._score import Score

_N_BINS, _N_POINTS = 25, 300


def calibration(losses: list[Loss], scores: list[np.ndarray]) -> np.ndarray:
    """Return the mean score and, below it, the mean target, in bins along the score."""
    score = np.concatenate(scores)
    y, weights = np.concatenate([[loss.y, loss.weights] for loss in losses], axis=1)
    bins = np.digitize(score, np.linspace(score.min(), score.max(), _N_BINS + 1)[1:-1])
    sums = np.array([np.bincount(bins, weights * part) for part in (score, y, 1.0)])
    sums = sums[:, sums[2] > 0]
    return sums[:2] / sums[2]


def profile(score: Score, column: int, unit: float) -> pd.Series:
    """Return a column's main effect, under its name. It is indexed by text if it has few values."""
    columns, atom = score.vocabulary.columns, score.vocabulary.line_of[column]
    reading, name = columns.readings[column], columns.labels[column]
    if columns.n_levels[column]:
        values = np.arange(columns.n_levels[column], dtype=float)
    elif atom < 0:
        values = np.unique([columns.ranges.low[column], columns.ranges.high[column]]).astype(float)
    elif (line := score.vocabulary.line(atom)).few_values or "levels" in reading.kind:
        values = np.array(line.values or np.arange(line.low, line.high + 1))
    else:
        shares = np.linspace(0, 1, _N_POINTS)
        values = (1 - shares) * line.usual[0] + shares * line.usual[1]
        index = pd.Index(values / line.unit)
        if reading.kind == "date":
            index = pd.to_datetime([reading.decode(value) for value in values])
        name = line.alone if reading.kind == "duration" else name
        return pd.Series(unit * score.main_effect(values, column), index, name=name)
    values = values[~np.isnan(values)]
    labels = [reading.show(value) for value in values]
    if columns.ranges.has_missing[column]:
        values, labels = np.append(values, np.nan), [*labels, "(missing)"]
    return pd.Series(unit * score.main_effect(values, column), pd.Index(labels, object), name=name)
