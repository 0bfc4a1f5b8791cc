import numpy as np
import pandas as pd
import pytest

import smoothbook as sb

both = pytest.mark.parametrize("kind", [sb.TopDownTreeClassifier, sb.TopDownTreeRegressor])


def towns(codes):
    return pd.DataFrame({"town": pd.Categorical(codes)})


@both
def test_thin_levels_of_noise_are_seldom_split(kind):
    rng = np.random.default_rng(0)
    fits = [
        kind().fit(towns(rng.integers(300, size=600)), rng.integers(2, size=600)) for _ in range(40)
    ]
    assert sum(model.tree_.n_tests > 0 for model in fits) <= 3


@both
def test_thin_levels_whose_rows_agree_are_learned(kind):
    codes = np.arange(300).repeat(3)
    assert kind().fit(towns(codes), codes % 2).score(towns(codes), codes % 2) == 1


@both
def test_copies_do_not_pass_for_agreement_unless_they_are_counts(kind):
    rng = np.random.default_rng(0)
    X = towns(rng.integers(300, size=400)).assign(a=rng.random(400), b=rng.random(400))
    X, y = pd.concat([X] * 3), np.tile(rng.integers(2, size=400), 3)
    assert kind(2).fit(X, y).relevant_bits_ != [0]
    assert kind(2, counts=True).fit(X, y).relevant_bits_ == [0]


@both
def test_twenty_levels_in_twenty_rows_are_fitted_exactly(kind):
    X, y = towns(range(20)), np.arange(20) % 2
    assert kind().fit(X, y).predict(X).tolist() == y.tolist()
