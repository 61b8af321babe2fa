"""Dual coordinate descent for the built-in losses. A step costs one row's nonzeros.

At the minimizer 2λw + Σ shareᵢuᵢxᵢ = 0, where uᵢ is a slope of example i's loss. A step moves one
uᵢ towards its slope at the current w, and moves w to keep the equation.
Source: Shalev-Shwartz and Zhang, "Stochastic dual coordinate ascent methods for regularized loss
minimization" (2013), cited through ML.NET's documentation.
"""

from typing import Any

import numpy as np

from ..compiling import as_rows, compiled, compiled_slope, in_place, internal
from ..inputs import EPS, Array, length
from ..progress import progress
from ..vectors import add_row, exact_dot, fetch_ahead, row_dot
from .objective import Objective, certify, goal, gradient_bound, growth, kernel_noise

_unsigned: Any = np.uint64
_MOST = 2 * 10**8  # entries that one compiled call may read, since Ctrl-C waits for its end


@internal
def _shuffle(rows: Array, seed: int) -> None:
    """Shuffle runs of rows, since neighbors share the cache."""
    run, state = 1 + min(len(rows) // 512, 31), _unsigned(seed)
    for j in range(1, len(rows) // run):
        state = state * _unsigned(6364136223846793005) + _unsigned(1442695040888963407)
        k = np.int64((state >> _unsigned(32)) * _unsigned(j + 1) >> _unsigned(32))
        for at in range(run):
            rows[j * run + at], rows[k * run + at] = rows[k * run + at], rows[j * run + at]


@compiled
def _sweeps(
    values: Array, columns: Any, starts: Array, table: Array, slope: Any, smoothness: float,
    w: Array, u: Array, active: Array, target: float, budget: int,
) -> tuple[float, int]:  # fmt: skip
    """Pass over the ``active`` rows in random order until the error seems below ``target``.

    ``table`` holds each row's label, least and greatest slope, norm, and share over 2λ. ``slope``
    is None for a loss with a kink. Returns the error, and what is left of a ``budget`` of steps.
    """
    n, margin, error = len(active), np.inf, np.inf
    while n and budget > 0 and error > target:
        _shuffle(active[:n], budget)
        kept, worst, squares = 0, 0.0, 0.0
        for t, i in enumerate(active[:n]):
            fetch_ahead(values, columns, starts, active, t, table, None)
            y, norm, gain = table[i, 0], table[i, 3], table[i, 4]
            p, before, q = row_dot(values, columns, starts, i, w, 0.0, None), u[i], gain * norm**2
            if slope is None:
                u[i] = min(max(before + (p - y) / (q + 1e-300), table[i, 1]), table[i, 2])
            else:
                u[i] += (slope(p, y) - before) / (1 + smoothness * q)
            move = gain * (before - u[i])
            if move != 0:
                add_row(w, move, values, columns, starts, i)
                worst = max(worst, abs(p - y) / (norm + 1e-300))
                squares += (move * norm) ** 2
            active[kept] = i  # but a row at rest, far from its kink, waits for the next call
            kept += (smoothness > 0) | (move != 0) | (abs(p - y) <= margin * norm)
        error = np.sqrt(squares) if smoothness else worst
        n, margin, budget = kept, 0.4 * worst, budget - n
    return error, budget


@in_place
def _add_and_dot(
    values: Array, columns: Any, starts: Array, rows: Array, amounts: Array, v: Array, dots: Array
) -> None:
    """Add these amounts of these rows to v, and then fill in its inner product with each."""
    for k, i in enumerate(rows):
        add_row(v, amounts[k], values, columns, starts, i)
    for k, i in enumerate(rows):
        dots[k] = row_dot(values, columns, starts, i, v, 0.0, None)


@compiled
def _exact_residuals(
    values: Array, columns: Any, starts: Array, w: Array, y: Array, rows: Array, r: Array
) -> None:
    gathered = w.copy()
    for i in rows:
        first, stop = starts[i], starts[i + 1]
        if columns is not None:
            for at in range(first, stop):
                gathered[at - first] = w[columns[at]]
        r[i] = exact_dot(values[first:stop], gathered, -y[i])


def minimize(f: Objective, w: Array, tol: float) -> tuple[Array, float]:
    """Run the descent from 0. Weights do not tell their slopes, so ``w`` is no help."""
    descent = Descent(f)
    distance = descent.kinked(tol) if f.loss.kink else descent.smooth(tol)
    return descent.w, distance


class Descent:
    """The weights w and the slopes u, which start from 0."""

    def __init__(self, f: Objective) -> None:
        self.f, self.rows = f, as_rows(f.X)
        low, high = f.loss.kink(f.y) if f.loss.kink else (f.y, f.y)  # a smooth loss needs neither
        self.table = np.column_stack([f.y, low, high, f.norms, f.share / (2 * f.lam)])
        self.y, self.low, self.high = self.table.T[:3]
        self.u, self.w = np.zeros(len(f.y)), np.zeros(f.X.shape[1])
        self.coarse = 1e-3 * np.mean(abs(f.y)) / (f.reach or 1)  # a first target for the sweeps

    def sweep(self, active: Array, target: float, passes: int) -> tuple[float, float]:
        """Run `_sweeps` for at most so many passes, and return its error and the passes spent."""
        loss, m = self.f.loss, len(self.u)
        budget = m * min(passes, 1 + _MOST // (1 + len(self.rows[0])))
        slope = None if loss.kink else compiled_slope(loss)
        problem = *self.rows, self.table, slope, loss.smoothness or 0.0
        error, left = _sweeps(*problem, self.w, self.u, active, target, budget)
        return error, (budget - left) / m

    def smooth(self, tol: float) -> float:
        """Descend until w is certified or progress is too slow, and bound its distance."""
        f, active, previous = self.f, np.arange(len(self.u)), np.inf
        target = goal(f, tol, 0) / 2
        for _ in progress(range(100), 0, "Coordinate descent"):
            error, wanted = self.sweep(active, target, 20)[0], goal(f, tol, length(self.w))
            distance = certify(f, self.w, f.loss.slope(f.X @ self.w, f.y), wanted)[1]
            if not wanted < distance < previous / (100 if error > target else 2):
                break
            previous, target = distance, error * wanted / (2 * distance)
        return distance

    def kinked(self, tol: float) -> float:
        """The duality gap bounds 2λ‖w - ŵ‖², however nearly dependent the rows may be.

        To certify 8 digits, it needs residuals at the kinks that are smaller than the rounding of
        w. So the last digits are found as a correction to w, in a problem with its origin there.
        """
        f, usable = self.f, (self.f.share > 0) & (self.f.norms > 0)
        active, target, slow = np.flatnonzero(usable), self.coarse, False
        rounding = EPS * growth(int(np.diff(self.rows[2]).max()) + 1)
        origin, slopes, inherited, shifted = 0 * self.w, 0 * self.u, 0 * self.u, False
        rounds = range(min(20 + min(f.X.shape) // 2, 300))  # about the active-set method's cost
        for _ in progress(rounds, 0, "Coordinate descent"):
            slow |= self.sweep(active, target, 20)[1] > 8  # or else sweeps alone are quicker
            free = np.flatnonzero(usable & (self.low < self.u) & (self.u < self.high))
            if slow and 0 < len(free) <= len(self.w):  # any more, and they have not settled
                self._meet_kinks(free, target / 1e6)
            r, size = f.X @ self.w - self.y, length(self.w)
            noise = rounding * (f.norms * size + abs(self.y)) + inherited
            gap, enough = self._gap(r, noise), f.lam * goal(f, tol, length(origin + self.w)) ** 2
            wrong = usable & np.where(r > 0, self.u < self.high, self.u > self.low)
            worst = (abs(r) / f.norms)[wrong].max(initial=0)
            if gap <= enough or (shifted and (abs(r) <= noise)[wrong].all()):
                break
            if not shifted and worst <= 1e-9 * size:
                near = np.flatnonzero(abs(r) <= 1e-6 * f.norms * size)
                _exact_residuals(*self.rows, self.w, f.y, near, r)
                inherited, shifted = noise, True
                inherited[near] *= 4 * rounding
                origin, slopes, self.w, self.u = self.w, self.u, origin, slopes
                self.y[:], self.low[:], self.high[:] = -r, self.low - slopes, self.high - slopes
                worst = max(worst, (abs(r) / f.norms)[free].max(initial=0))
            active = np.flatnonzero(usable & (abs(r) <= worst * f.norms))
            floor = max(worst * enough / gap, 0 if shifted else 1e-10 * size)
            target = max(floor, slow * 0.01 * min(worst, target))
        gap = self._gap(r, noise + kernel_noise(f, f.share * abs(slopes + self.u) @ f.norms))
        self.w, self.u = origin + self.w, slopes + self.u
        wanted = goal(f, tol, length(self.w)) / 4
        return (gap / (2 * f.lam)) ** 0.5 + gradient_bound(f, self.w, self.u, wanted)[1]

    def _meet_kinks(self, free: Array, target: float) -> None:
        """Take the residuals of the ``free`` rows to ``target``, by conjugate gradients on their u.

        Once the other rows are at rest this is a linear system. The method stops early if a slope
        reaches the end of its range. Directions are scaled so that each adds to the last, which
        keeps a step at the cost of the nonzeros.
        """
        (y, low, high, norms, gain), u, v = self.table[free].T, self.u[free], np.zeros(len(self.w))
        (direction, product), r = np.zeros((2, len(free))), (self.f.X @ self.w)[free] - y
        for _ in range(200):
            if not (squares := r @ (more := r / norms**2)) > len(free) * target**2:
                break
            _add_and_dot(*self.rows, free, more / squares, v, product)
            direction += more / squares
            room = np.fmin.reduce(abs(gain * (np.where(direction > 0, high, low) - u) / direction))
            if not 0 < (step := min(room, 1 / abs(product @ direction))) < np.inf:
                break
            u, r = u + step * direction / gain, r - step * product
            if step == room:
                break
        u = u.clip(low, high)
        _add_and_dot(*self.rows, free, gain * (self.u[free] - u), self.w, r)
        self.u[free] = u

    def _gap(self, r: Array, noise: Array) -> float:
        """The duality gap, if the residuals are within ``noise`` of r."""
        above, below = (self.high - self.u) * (r + noise), (self.low - self.u) * (r - noise)
        return (self.f.share * (self.f.norms > 0)) @ np.maximum(above, below)
