"""The speed benchmark: each learner against its baseline, as ratios taken in one run."""

import pandas as pd

from smoothbook.benchmark.measurements import _boosting_speed, _engine_speed, _tree_speed


def measure() -> pd.DataFrame:
    """Time the counting engine, Algorithm L, trees and boosted stumps against their baselines."""
    parts = (_engine_speed, _tree_speed, _boosting_speed)
    table = pd.DataFrame([row for part in parts for row in part.comparisons()])
    return table.assign(ratio=table["theirs"] / table["ours"])
