"""FIGS, the sum of small trees in imodels."""

from smoothbook.benchmark.baselines._sizes import TEST_LIMITS, Sized, on_encoded_bits
from smoothbook.benchmark.baselines._tuning import Tuned, combinations

# It ignores its random_state, and breaks ties by NumPy's global generator, which a sweep seeds.
NAME = "FIGS"


def for_bits() -> Tuned:
    from imodels import FIGSClassifier

    return Tuned(FIGSClassifier(), combinations(max_rules=[48, 24, 64, 12, 6]), rows=5000)


def by_size(regression: bool) -> Sized:
    from imodels import FIGSClassifier, FIGSRegressor

    model = FIGSRegressor() if regression else FIGSClassifier()
    for tests in TEST_LIMITS:
        shapes = [{"max_rules": tests}]
        yield f"{tests} tests", on_encoded_bits(model, shapes, rows=0, regression=regression)
