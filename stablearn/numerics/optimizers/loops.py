"""The compiled steps of SGD and SVRG. They give the iterates of `sgd_step` and `svrg_step`.

On a linear model, both take the step w ← (1 - 2λη)w - η((φ'ᵢ(w) - anchorᵢ)xᵢ + drift). SVRG's
anchors are the slopes at its snapshot, and its drift is the gradient of L_S there; SGD has None
for both. Given `weights`, each iterate is added to `total` before it moves.

``slope(p, y)`` is the loss's derivative φ', from `compiling.compiled_slope`. If it is plain Python,
the same functions run uncompiled. numba drops the branches for arguments that are None.
No loop returns anything: while it builds a result, numba turns Ctrl-C into a SystemError.
"""

from typing import Any

import numpy as np

from ..compiling import compiled, in_place
from ..inputs import Array
from ..vectors import add, add_row, dot, fetch_ahead, row_dot


@in_place
def dense_steps(
    X: Array, y: Array, slope: Any, lam: float, w: Array, rows: Array, etas: Array,
    anchors: Any, drift: Any, weights: Any, total: Any,
) -> None:  # fmt: skip
    """Take a step of size etas[t] on example rows[t], for each t."""
    for t in range(len(rows)):
        i, eta = rows[t], etas[t]
        fetch_ahead(X, None, None, rows, t, y, anchors)  # for speed only
        if weights is not None:  # a running sum, for the average
            add(total, weights[t], w)
        g = slope(dot(X[i], w), y[i])
        if anchors is not None:  # SVRG
            g -= anchors[i]
        # w ← (1 - 2λη)w - ηg·xᵢ - η·drift
        _move(w, 1 - 2 * lam * eta, -eta * g, X[i], -eta, drift)


@in_place
def sparse_steps(
    X: Any, y: Array, slope: Any, lam: float, v: Array, rows: Array, etas: Array,
    anchors: Any, drift: Any, weights: Any, total: Any,
) -> None:  # fmt: skip
    """The same steps at the cost of the nonzeros, by holding w as c·v + b·drift.

    The sum of the iterates is held as total + C·v + B·drift. Both are multiplied out at the end,
    and whenever c nears zero or overflow.
    """
    values, columns, starts = X
    c, b, C, B = 1.0, 0.0, 0.0, 0.0
    least = 1e-100 if weights is None else 1e-5  # the sum loses digits as c shrinks
    for t in range(len(rows)):
        i, eta = rows[t], etas[t]
        fetch_ahead(values, columns, starts, rows, t, y, anchors)
        if weights is not None:
            C, B = C + weights[t] * c, B + weights[t] * b
        p = c * row_dot(values, columns, starts, i, v, b / c, drift)
        g = slope(p, y[i]) - (0.0 if anchors is None else anchors[i])
        c, b = (1 - 2 * lam * eta) * c, (1 - 2 * lam * eta) * b - eta
        if not least < abs(c) < 1e100:
            _multiply_out(v, c, b, drift, total, C, B)
            c, b, C, B = 1.0, 0.0, 0.0, 0.0
        if g != 0:
            add_row(v, -eta * g / c, values, columns, starts, i)
            if weights is not None:
                add_row(total, C * eta * g / c, values, columns, starts, i)
    _multiply_out(v, c, b, drift, total, C, B)


@compiled
def network_steps(
    Z: Array, second: Array, gram: Array, y: Array, lam: float, etas: Array,
    snapshot: Any, drift1: Any, drift2: Any, weights: Any, total: Any, out: Any,
) -> None:  # fmt: skip
    """A block of the network's steps, as `NetworkEngine` sets out.

    Step the second layer, and fill ``out`` with each δₛ, (a..., c, b), and that summed over time.
    """
    back, now, summed = out
    n, batch, g = len(Z), len(Z) // len(etas), np.zeros(len(second))
    now[n] = 1
    for t in range(len(etas)):
        if weights is not None:
            add(summed, weights[t], now)
            add(total, weights[t], second)
        g.fill(0.0)
        for i in range(t * batch, (t + 1) * batch):
            Z[i] *= now[n]
            for s in range(t * batch):
                add(Z[i], now[s] * (gram[i, s] + 1), back[s])  # the 1 is the bias's input
            if snapshot is not None:
                add(Z[i], now[n + 1], drift1[i])
                _backpropagate(snapshot[0][i], snapshot[1], y[i], -1 / batch, back[i], g)
            _backpropagate(Z[i], second, y[i], 1 / batch, back[i], g)
        now *= 1 - 2 * lam * etas[t]
        now[t * batch : (t + 1) * batch].fill(-etas[t])
        now[n + 1] -= etas[t]
        _move(second, 1 - 2 * lam * etas[t], -etas[t], g, -etas[t], drift2)


@compiled
def _backpropagate(
    z: Array, second: Array, label: int, share: float, back: Array, g: Array
) -> None:
    """From the first layer's outputs z, add a share of the gradients in z and in ``second``."""
    h, classes = 1 / (1 + np.exp(-z)), len(second) // (len(z) + 1)
    W = second[:-classes].reshape(classes, -1)
    scores = W @ h + second[-classes:]
    errors = np.exp(scores - scores.max())
    errors *= share / errors.sum()
    errors[label] -= share
    add(back, 1.0, errors @ W * h * (1 - h))
    for k in range(classes):
        add(g[k * len(h) : (k + 1) * len(h)], errors[k], h)
    add(g[-classes:], 1.0, errors)


@in_place
def _move(w: Array, c: float, a: float, x: Array, b: float, drift: Any) -> None:
    for j in range(len(w)):
        w[j] = c * w[j] + a * x[j] + (0.0 if drift is None else b * drift[j])


@in_place
def _multiply_out(v: Array, c: float, b: float, drift: Any, total: Any, C: float, B: float) -> None:
    if total is not None:
        _move(total, 1.0, C, v, B, drift)
    for j in range(len(v)):
        v[j] = c * v[j] + (0.0 if drift is None else b * drift[j])
