"""An interior-point method for the hinge and absolute losses, on large dense data.

In the terms of `active_set`, each multiplier aᵢ has some *room* to each end of its range, and each
end has a *push*, with rᵢ = upper push - lower push. At the minimizer every room·push is 0. Newton's
method on these conditions, with Mehrotra's predictor and corrector, takes the products to 0
together. That needs a few dozen steps, whatever the penalty and the units.
"""

import numpy as np

from ..inputs import Array
from ..progress import progress
from .active_set import Point, as_kinks, finish
from .newton import hessian, inverse
from .objective import Objective
from .row_space import in_row_space

_SIDES = np.array([[1.0], [-1.0]])


def minimize(f: Objective, w: Array, tol: float) -> tuple[Array, float]:
    """Find which examples are at their kinks. The active-set method then finishes and certifies."""
    problem, wide = as_kinks(f, f.share), len(w) > len(f.y)
    basis, inside = in_row_space(f) if wide else (None, f)
    v, a, pinned = _follow_path(inside, problem.low, problem.high)
    point = Point(basis @ v if wide else v, a, pinned)
    # Among many ties the active-set method stalls here, and does better from the first w.
    distance = finish(problem, point) if pinned.sum() <= 2 * len(w) else np.inf
    return point.w if distance < np.inf else w, distance


def _follow_path(f: Objective, low: Array, high: Array) -> Point:
    w, live = np.zeros(f.X.shape[1]), low < high
    room = np.tile(np.where(live, high - low, high.max() - low.min()) / 2, (2, 1))
    push = np.full_like(room, abs(f.y).mean() or 1)
    for _ in progress(range(100), 0, "Interior-point method"):
        a, p, bend = low + live * room[0], f.X @ w, live / (push / room).sum(axis=0)
        solve, gap = inverse(hessian(f.X, bend, f.lam)), np.vdot(room, push)
        aim = np.zeros_like(room)
        for _ in "predictor", "corrector":
            wanted = p - f.y + (_SIDES * aim / room).sum(axis=0)
            step = -solve(2 * f.lam * w + (a + bend * wanted) @ f.X)
            more_room = _SIDES * bend * (f.X @ step + wanted)
            more_push = (aim - push * more_room) / room - push
            t = 0.995 / max(0.995, -(more_room / room).min(), -(more_push / push).min())
            left = np.vdot(room + t * more_room, push + t * more_push) / gap
            aim = left**3 * gap / room.size - more_room * more_push
        pinned = live & (more_push / push < more_room / room).all(axis=0)  # both pushes vanish
        w, room, push = w + t * step, room + t * more_room, push + t * more_push
        if not left * gap > 1e-6 * (f.share @ f.loss(p, f.y) + f.lam * w @ w):
            break
    return Point(w, np.where(pinned, a, np.where(p > f.y, high, low)), pinned)
