"""How the inner loops are compiled.

A loss reaches a loop as an argument, the address of its compiled slope, so one loop serves all.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, cast
from zlib import crc32

import numpy as np
from numba import cfunc, njit
from numba.core.errors import TypingError
from numba.core.event import TimingListener, install_listener
from numba.extending import is_jitted
from scipy import sparse

from .inputs import Matrix
from .models.losses import Loss

# Sums may be reordered; NaN and infinity keep their meaning.
_njit: Any = partial(cast(Any, njit), fastmath={"reassoc", "contract", "nsz"}, error_model="numpy")

# For helpers that only compiled code calls, and that allocate nothing. They compile faster with no
# entry from Python, and run faster without counting references to each slice.
internal = _njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, _nrt=False)

# numba watches only a function's own file, so each cache is named after the shared helpers too.
_STAMP = crc32(Path(__file__).with_name("vectors.py").read_bytes())


def compiled(function: Callable[..., Any], allocates: bool = True) -> Any:
    """Compile on first use, and keep the result on disk if there is anywhere to write it."""
    function.__qualname__ += f"_{_STAMP:08x}"
    try:
        return _njit(cache=True, _nrt=allocates)(function)
    except RuntimeError:  # a read-only installation and no writable home
        return _njit(_nrt=allocates)(function)


in_place = partial(compiled, allocates=False)


def compiled_slope(loss: Loss) -> Any:
    """φ'(p, y) as an argument for compiled loops, or None if a user wrote it in plain Python."""
    if loss.derivative and (loss.builtin or is_jitted(loss.derivative)):
        with suppress(TypingError):  # a user's, written for arrays only
            return _as_c_function(getattr(loss.derivative, "py_func", loss.derivative)).ctypes
    return None


_as_c_function = cache(cfunc("float64(float64, float64)", error_model="numpy"))  # and keep it alive


@contextmanager
def stopwatch() -> Iterator[Callable[[], float]]:
    """The seconds since now, without those in which numba compiles or reads its cache."""
    start = time.perf_counter()
    with install_listener("numba:compiler_lock", TimingListener()) as numba:
        yield lambda: time.perf_counter() - start - (numba.duration if numba.done else 0)


def as_rows(X: Matrix) -> tuple[Any, Any, Any]:
    """Values, columns (None if X is dense) and the start of each row.

    Unsigned indices spare numba the test for negative ones.
    """
    if sparse.issparse(X):
        return X.data, *(a.view(f"u{a.itemsize}") for a in (X.indices, X.indptr))
    return X.ravel(), None, X.shape[1] * np.arange(len(X) + 1, dtype=np.uint64)
