"""Vector operations for compiled loops: plain ones, exact sums, and prefetching.

They compile far faster than NumPy's, and never allocate. A matrix in the form of `as_rows` is
passed as its ``values``, ``columns`` and ``starts``. numba drops the branch on ``columns``, which
is None if the matrix is dense. Python may call those marked ``in_place``, as SGD's loops do when
they run uncompiled for a user's loss.
"""

import math
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from .compiling import as_rows, in_place, internal
from .inputs import Array, Matrix


@in_place
def dot(u: Array, v: Array) -> float:
    """<u, v>, over the length of u."""
    total = 0.0
    for j in range(len(u)):
        total += u[j] * v[j]
    return total


@in_place
def add(u: Array, scale: float, v: Array) -> None:
    """u += scale·v."""
    for j in range(len(u)):
        u[j] += scale * v[j]


@internal
def copy(u: Array, v: Array) -> None:
    """u[:] = v."""
    for j in range(len(u)):
        u[j] = v[j]


@in_place
def row_dot(
    values: Array, columns: Any, starts: Array, i: int, v: Array, b: float, drift: Any
) -> float:
    """<xᵢ, v + b·drift>, where ``drift`` may be None."""
    total, first = 0.0, starts[i]
    for at in range(first, starts[i + 1]):
        j = at - first if columns is None else columns[at]
        total += values[at] * (v[j] + (0.0 if drift is None else b * drift[j]))
    return total


@in_place
def add_row(w: Array, scale: float, values: Array, columns: Any, starts: Array, i: int) -> None:
    """w += scale·xᵢ."""
    first = starts[i]
    for at in range(first, starts[i + 1]):
        w[at - first if columns is None else columns[at]] += scale * values[at]


@cast(Any, intrinsic)
def prefetch(typing_context: Any, array: Any, offset: Any) -> Any:
    """Ask the processor to load an array's entry into its cache. Any offset is harmless."""
    if array == types.none:
        return types.void(array, types.intp), lambda *_: None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t] + [cgutils.int32_t] * 3)
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, *map(cgutils.int32_t, (0, 3, 1))])  # read, keep, data

    return types.void(array, types.intp), generate


@in_place
def fetch_ahead(
    values: Array, columns: Any, starts: Any, rows: Array, t: int, y: Array, anchors: Any
) -> None:
    """At step t through the ``rows``, prefetch one that comes soon, and its entries of the others.

    A random row is not in the cache. Without ``starts``, ``values`` is a dense matrix.
    """
    i, d = rows[min(t + 6, len(rows) - 1)], values.shape[-1]
    first = i * d if starts is None else np.int64(starts[i])
    stop = first + d if starts is None else np.int64(starts[i + 1])
    for k in range(first, min(stop + 7, first + 256), 16):
        prefetch(values, k)
        prefetch(values, k + 8)
        prefetch(columns, k)
    prefetch(starts, rows[min(t + 12, len(rows) - 1)])
    prefetch(y[i:], 0)
    prefetch(anchors, i)


@cast(Any, intrinsic)
def _fused(typing_context: Any, a: Any, b: Any, c: Any) -> Any:
    """a·b + c, rounded once."""
    return a(a, b, c), lambda context, builder, signature, arguments: builder.fma(*arguments)


@internal
def _scale(size: float) -> float:
    """A power of two that takes ``size`` to about 2⁵⁰, where whole numbers still add exactly."""
    return math.ldexp(1.0, 51 - max(math.frexp(size)[1], -500))


@internal
def _split(a: float, b: float) -> tuple[float, float]:
    whole = np.rint(a * b)
    return whole, _fused(a, b, -whole)


@internal
def exact_dot(u: Array, v: Array, start: float) -> float:
    """start + <u, v>, with next to nothing lost to rounding.

    The products are scaled by a power of two and split into whole numbers, which add exactly, and
    fractions, which are too small for their rounding to matter. So a sum of n products is off by
    its own last digit, plus (n·EPS)² of their total size.
    """
    size = abs(start)
    for j in range(len(u)):
        size += abs(u[j] * v[j])
    scale = _scale(size)
    wholes, fractions = _split(scale, start)
    for j in range(len(u)):
        whole, fraction = _split(u[j], scale * v[j])
        wholes, fractions = wholes + whole, fractions + fraction
    return _fused(1.0, wholes, fractions) / scale  # a plain sum could be merged into the loop's


def exact_combination(c: Array, X: Matrix) -> Array:
    """Two rows: Σ cᵢxᵢ, summed as in `exact_dot`, and Σ |cᵢxᵢ|.

    >>> exact_combination(np.array([1e16, 1, -1e16]), np.ones((3, 1)))[0]
    array([1.])
    """
    sums = np.zeros((4, X.shape[1]))
    _combine(*as_rows(X), c, sums)
    return sums[:2]


@in_place
def _combine(values: Array, columns: Any, starts: Array, c: Array, out: Array) -> None:
    sums, sizes, fractions, scales = out[0], out[1], out[2], out[3]
    for i in range(len(c)):
        first, factor = starts[i], c[i]
        for at in range(first, starts[i + 1] if factor else first):
            sizes[at - first if columns is None else columns[at]] += abs(factor * values[at])
    for j in range(len(sums)):
        scales[j] = _scale(sizes[j])
    for i in range(len(c)):
        first, factor = starts[i], c[i]
        for at in range(first, starts[i + 1] if factor else first):
            j = at - first if columns is None else columns[at]
            whole, fraction = _split(values[at], scales[j] * factor)
            sums[j], fractions[j] = sums[j] + whole, fractions[j] + fraction
    for j in range(len(sums)):
        sums[j] = (sums[j] + fractions[j]) / scales[j]
