import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

import smoothbook as sb
from tests.helpers import expected_failures
from tests.interactions.tables import classifier, regressor


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks(
    [classifier(), classifier(counts=True), regressor(counts=True), sb.BitEncoder()],
    expected_failed_checks=expected_failures,
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)
