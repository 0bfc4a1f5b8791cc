"""Keep an estimator as it was when its ``fit`` fails or is interrupted."""

import copy
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

Fit = TypeVar("Fit", bound=Callable[..., Any])


def all_or_nothing(fit: Fit) -> Fit:
    """Run `fit` on a copy, so that new columns never sit beside an old model."""

    @wraps(fit)
    def fit_a_copy(self: Any, *args: Any, **kwargs: Any) -> Any:
        self.__dict__ = vars(fit(copy.copy(self), *args, **kwargs))
        return self

    return cast(Fit, fit_a_copy)
