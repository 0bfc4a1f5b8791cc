import pytest

LIBRARIES = {
    "LightGBM": "lightgbm",
    "optimal tree": "pystreed",
    "FIGS": "imodels",
    "Explainable Boosting Machine": "interpret",
}


def skip_without_library(learner):
    pytest.importorskip(LIBRARIES.get(learner, "numpy"))
