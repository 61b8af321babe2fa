"""The active-set method from a good start, on only the rows that are near their kinks."""

from functools import cache

import numpy as np

from ..inputs import EPS, Array, length, row_norms
from ..vectors import exact_combination
from .active_set import Kinks, Point, as_kinks, finish, solve_each
from .dual import Descent
from .objective import Objective


def screen(f: Objective, w: Array, tol: float) -> tuple[Array, float]:
    """For tall data. Cheap steps of coordinate descent settle most examples on their sides."""
    descent, m = Descent(f), len(f.y)
    descent.sweep(np.arange(m), descent.coarse, 12)
    start = Point(descent.w, descent.u * f.share, np.zeros(m, bool))
    W, distances = Restart(f, m, start, 2 * EPS * length(start.w)).without(np.array([-1]))
    return W[0], distances[0]


def refitter(f: Objective, m: int, w: Array) -> "Restart":
    """Refits that restart from the whole sample's pinned examples. See `neighbors`."""
    error = finish(as_kinks(f, f.share), point := Point.at(w, f.y))
    return Restart(f, m, point, error)


class Restart:
    """Solves from a point near the answer, which is known to within ``error``.

    It takes only the k of the first m rows that are nearest to their kinks, and keeps the others
    on their sides. If one of those turns out to cross, it tries again with a larger k.
    """

    def __init__(self, f: Objective, m: int, start: Point, error: float) -> None:
        self.f, self.m, self.start, self.error = f, m, start, error
        self.whole, r = as_kinks(f, np.resize(f.share[:m], len(f.y))), f.X @ start.w - f.y
        sides, self.outward = np.where(r > 0, self.whole.high, self.whole.low), np.sign(r) / f.norms
        start.a[m:] = sides[m:]
        self.room = np.where(start.pinned | (start.a != sides), -np.inf, r * self.outward)
        self.room[f.norms == 0] = np.inf
        self.idle = (start.a == 0) & (self.room > 4 * error)  # these do not pull on the weights
        self.order = order = np.argsort(self.room[:m])
        rank = np.append(np.argsort(order), np.full(len(r) - m, -1))
        self.beyond = cache(lambda k: exact_combination(start.a * (rank >= k), f.X))

    def without(self, out: Array) -> tuple[Array, Array]:
        """For each row that leaves (or -1 for none): the weights, and a bound on their error."""
        W, distances = np.tile(self.start.w, (len(out), 1)), np.full(len(out), self.error)
        joins = out + self.m if len(self.idle) > self.m else out
        todo, k = (out < 0) | ~(self.idle[out] & self.idle[joins]), 2 * W.shape[1] + 40
        while todo.any():
            W[todo], distances[todo] = self._on_nearest(k, out[todo])
            todo, k = (distances == np.inf) & (k < self.m), 3 * k
        return W, distances

    def _on_nearest(self, k: int, out: Array) -> tuple[Array, Array]:
        f, (w, a, pinned), (near, far) = self.f, self.start, np.split(self.order, [k])
        rows = np.column_stack([np.tile(near, (len(out), 1))] + [out + self.m] * (len(a) > self.m))
        stays, fixed = rows != out[:, None], np.tile(self.beyond(k), (len(out), 1, 1))
        fixed[:, 0] -= (a[out] * (out >= 0) * stays.all(axis=1))[:, None] * f.X[out]
        data = f.X[rows], f.y[rows], self.whole.low[rows] * stays, self.whole.high[rows] * stays
        points = Point(np.tile(w, (len(out), 1)), a[rows] * stays, pinned[rows] & stays)
        distances = solve_each(Kinks(*data, f.norms[rows], fixed, 2 * f.lam, f.lift), points)
        moves, doubt = points.w - w, distances + 2 * self.error
        far = far[self.room[far] <= 1.001 * np.fmax.reduce(row_norms(moves) + doubt)]
        left = self.room[far] + moves @ f.X[far].T * self.outward[far]
        safe = ((left > doubt[:, None]) | (far == out[:, None])).all(axis=1)
        return points.w, distances + np.where(safe, 0, np.inf)
