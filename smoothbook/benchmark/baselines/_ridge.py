"""Ridge regression on the columns alone, with its penalty chosen by leaving one row out."""

import numpy as np
from sklearn.linear_model import RidgeClassifierCV, RidgeCV
from sklearn.pipeline import Pipeline, make_pipeline

from smoothbook.benchmark.baselines._encoding import Standardised

NAME = "ridge"


def for_table(regression: bool) -> Pipeline:
    kind = RidgeCV if regression else RidgeClassifierCV
    return make_pipeline(Standardised(), kind(alphas=np.geomspace(1e-3, 1e4, 22)))
