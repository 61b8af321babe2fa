"""Which method minimizes an objective."""

from collections.abc import Callable
from dataclasses import replace
from pkgutil import resolve_name
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..inputs import Array, dense, length
from .objective import Objective, goal


class Shape:
    """What the choice of a method depends on."""

    near = False  # whether a method has come near the minimizer, but could not certify it

    def __init__(self, f: Objective) -> None:
        m, d = f.X.shape
        stored = f.X.nnz if sparse.issparse(f.X) else m * d
        self.own, self.kinked = not f.loss.builtin, f.loss.kink is not None
        self.smooth, self.quadratic = not (self.own or self.kinked), f.loss.quadratic
        self.large = m * d > 10**5  # below this, every method is quick
        self.thin = self.large and m * d > 5 * stored  # mostly zeros
        self.tall, self.wide = self.large and m > 10 * d, d > max(m, 50)
        self.bulky = min(m, d) > 400  # factoring a matrix costs dozens of passes over X
        self.costly = self.thin or self.bulky or (self.large and self.wide)  # to factor
        # Whether to factor at all: that takes seconds, and a dense copy of the columns in use.
        used = min(d, stored)
        self.fits = min(m, d) <= (3000 if self.thin else 10**4) and m * used <= max(10**8, stored)
        self.narrow, self.kernel = d <= max(m, 3000), f.gram is not None
        # The curvature that one example brings, beside that of the penalty.
        self.stiffness = (f.loss.smoothness or 1) * (f.share @ f.norms**2) / (2 * f.lam * m)
        self.mild = self.stiffness < 100 and self.large and (self.bulky or not self.tall)
        self.easy = self.stiffness < 0.05 and (self.quadratic or (self.smooth and not self.thin))


class Route(NamedTuple):
    """A method, by name so that numba loads only when it is needed, and when to try it."""

    method: str
    suits: Callable[[Shape], bool]
    dense: bool = False  # whether it needs X as an array, and factors a matrix of its shorter side


# The routes that suit are tried in turn, until one is certified.
ROUTES = [
    # Under a strong penalty the Hessian is nearly 2λI, so a few passes do and none is formed.
    Route("newton.with_conjugate_gradients", lambda s: s.easy and s.costly),
    # The kernel matrix is at hand, so no Hessian need be formed.
    Route("row_space.for_ridge", lambda s: s.quadratic and s.kernel and s.large),
    # A step costs one row, and the number of passes grows only with the stiffness.
    Route("dual.minimize", lambda s: s.smooth and s.thin),
    # One Hessian serves a quadratic, but any other loss would need several.
    Route("dual.minimize", lambda s: s.smooth and s.bulky and s.stiffness < 1 and not s.quadratic),
    # Rows far from their kinks come to rest, and are then skipped, but slowly under a weak penalty.
    Route("dual.minimize", lambda s: s.kinked and (s.thin or not s.fits or s.mild)),
    # Products with sparse data cost far less than a dense copy, which may not even fit.
    Route("newton.with_conjugate_gradients", lambda s: not s.kinked and (s.thin or not s.fits)),
    # The minimizer is a combination of the m rows, and XXᵀ is the quick way to their span.
    Route("row_space.from_gram", lambda s: s.smooth and s.wide and s.large, dense=True),
    # QR is ten times as slow, but keeps the digits that a tiny penalty needs.
    Route("row_space.from_qr", lambda s: not s.kinked and s.wide, dense=True),
    # A few steps, whatever the penalty and the units of the features.
    Route("newton.with_cholesky", lambda s: not s.kinked and s.narrow, dense=True),
    # On tall data, few rows are near enough to their kinks to matter.
    Route("warm_active_set.screen", lambda s: s.kinked and s.tall, dense=True),
    # A few dozen Hessians, however many rows are at their kinks. It cannot use a good start.
    Route("interior.minimize", lambda s: s.kinked and s.large and not s.near, dense=True),
    # Exact after finitely many steps, each a pass over X.
    Route("active_set.minimize", lambda s: s.kinked, dense=True),
    # A user's loss may have kinks, at which Newton's method stalls.
    Route("multipliers.minimize", lambda s: s.own),
]


def solve(f: Objective, tol: float, start: Array | None = None) -> tuple[Array, float]:
    """The minimizer and its error, which is at most ``tol`` unless every route fell short.

    The error bounds the distance to the true minimizer, and is magnified where `goal` shrinks.
    """
    w, distance = np.zeros(f.X.shape[1]) if start is None else start, np.inf
    with np.errstate(all="ignore"):
        f.loss.check_early(f.y)
        shape = Shape(f)
        for route in ROUTES:
            if route.suits(shape) and (shape.fits or not route.dense):
                w, distance = min(follow(route, f, w, tol), (w, distance), key=lambda pair: pair[1])
                if not np.isfinite(w).all():
                    raise ValueError("the weights overflowed: rescale the data, or raise lam")
                if not f.loss.builtin:
                    f.loss.check(f.X @ w, f.y)
                if distance <= goal(f, tol, length(w)):
                    break
                shape.near = distance < 1e-3 * length(w)
    return w, tol * (distance / goal(f, tol, length(w)))


def follow(route: Route, f: Objective, w: Array, tol: float) -> tuple[Array, float]:
    """Run a route's method from w: the weights, and a bound on their distance to the minimizer."""
    method = resolve_name(f"{__package__}.{route.method.replace('.', ':')}")
    if not (route.dense and sparse.issparse(f.X)):
        return method(f, w, tol)
    used, weights = np.unique(np.append(f.X.indices, 0)), np.zeros(len(w))
    weights[used], distance = method(replace(f, X=dense(f.X[:, used])), w[used], tol)
    return weights, distance
