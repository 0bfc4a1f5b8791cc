"""Bit-counting instructions, for use inside kernels."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.extending import lower_builtin, type_callable


def popcount(word: Any) -> Any:
    """Count the ones in a uint64. Compiled, it is one instruction, which LLVM vectorises.

    The result is an int64, because numba turns a sum of uint64 and int64 into a float.
    """
    return np.int64(np.bitwise_count(np.uint64(word)))


@type_callable(popcount)
def _type_popcount(context: Any) -> Callable[[Any], Any]:
    return lambda word: types.int64(types.uint64)


@lower_builtin(popcount, types.uint64)
def _lower_popcount(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.ctpop(arguments[0])
