"""The one decorator that every compiled kernel goes through."""

import contextlib
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import DTypeLike

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile `function` on its first call, release the GIL in it, and cache it on disk.

    Ctrl-C waits for a running kernel, so callers keep each call under about 0.2 s. Kernels fill
    arrays that they are given: returning a tuple of arrays turns an interrupt into a SystemError.
    """
    compile_lazily = numba.njit(nogil=True, error_model="numpy")
    compiled = compile_lazily(function)
    with contextlib.suppress(RuntimeError):  # Nowhere is writable, so each process compiles.
        compiled.enable_caching()
    return cast(Function, compiled)


def kernel_input(array: Any, dtype: DTypeLike | None = None) -> np.ndarray:
    """Return a C-ordered, read-only view of `array`, copying only if its layout or dtype differs.

    numba compiles once per layout and writeability, so this leaves a kernel one signature.
    """
    view = np.require(array, dtype, ["C_CONTIGUOUS", "ALIGNED", "ENSUREARRAY"]).view()
    view.flags.writeable = False
    return view
