import pytest
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils.estimator_checks import parametrize_with_checks

import smoothbook as sb
from tests.helpers import Binarising, expected_failures


class SingleBitOnReals(Binarising, sb.SingleBitClassifier):
    predict_proba = decision_function = property()


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks(
    [
        sb.StumpClassifier(),
        sb.AdaBoost(n_estimators=10),
        sb.AdaBoost(sb.TopDownTreeClassifier(3), 5),
        sb.BoostingTree(max_leaf_nodes=6),
        sb.DecisionGraphClassifier(),
        sb.DecisionGraphClassifier(counts=True),
        sb.DecisionGraphClassifier(tests="node", counts=True),
        sb.DecisionGraphRegressor(counts=True),
        sb.DecisionGraphRegressor(DecisionTreeRegressor(max_depth=2)),
        SingleBitOnReals(),
    ],
    expected_failed_checks=expected_failures,
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)
