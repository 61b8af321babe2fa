"""RLM on all m neighbors of a sample, a block of neighbors at a time.

The objective here holds the m training rows followed by any replacements, whose share is 0.
Neighbor i takes the share of row i away, and gives it to row m + i if there is one.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np

from ..inputs import EPS, Array, Matrix, dense, length, row_dots, row_norms
from ..progress import progress
from . import ridge
from .choice import Shape, solve
from .newton import hessian, inverse
from .objective import Objective, distance_bound, exact_gradient, goal, growth
from .row_space import in_row_space, tilt

KEEP = 2**24  # more weights than this are not kept, but found again if they are asked for


@np.errstate(all="ignore")
def refit_all(
    whole: Objective, X: Matrix, y: Array, divisor: int, tol: float
) -> tuple["Neighbors", float, Array, Array]:
    """Fit the ``whole`` sample and each neighbor. (X, y) adds any replacements to the sample.

    Returns them and their largest error, and then each refit's prediction for the row that left and
    its distance from the first fit.
    """
    m, d = whole.X.shape
    norms = whole.norms if len(y) == m else np.append(whole.norms, row_norms(X[m:]))
    f = replace(whole, X=X, y=y, share=(np.arange(len(y)) < m) / divisor, norms=norms)
    form = ridge.wide if len(y) == m and (d > m or f.lift) else ridge.tall
    if f.loss.quadratic and min(m, d) <= 10**4 and (len(y) == m or not (d > m or f.lift)):
        w, error, predictions, distances, bounds = form(whole, f, tol)
    else:
        (w, error), (predictions, distances, bounds) = solve(whole, tol), np.full((3, m), np.inf)
    # If rounding has defeated the first fit, then no more is asked of the others.
    neighbors = Neighbors(f, m, w, tol if error <= tol else max(tol, min(10 * error, 1e-4)))
    todo, size = np.flatnonzero(~(done := bounds <= neighbors.goal)), neighbors.size
    error = max(error, neighbors.tol * (bounds[done].max(initial=0) / neighbors.goal))
    for start in progress(starts := range(0, len(todo), size), len(starts) or 1, "Refitting"):
        W, errors = neighbors(block := todo[start : start + size])
        predictions[block], distances[block] = row_dots(dense(X[block]), W), row_norms(W - w)
        error = np.maximum(error, errors.max())
    return neighbors, error, predictions, distances


class Neighbors:
    """Refits that start from the whole sample's weights w. Ask for ``size`` of them at once."""

    def __init__(self, f: Objective, m: int, w: Array, tol: float) -> None:
        self.f, self.m, self.w, self.tol, self.goal = f, m, w, tol, goal(f, tol, length(w))
        in_cache = max(2**15 // len(w) if f.loss.quadratic else 2**17 // m, 32)
        self.size = 1 + min(10**7 // (m * len(w)) if f.loss.kink else in_cache, 2**20 // len(w))
        self.kept: dict[int, Array] = {}  # the latest neighbors' weights

    @np.errstate(all="ignore")
    def __call__(self, block: Array) -> tuple[Array, Array]:
        """A row of weights for each of these neighbors, and its error as `solve` measures it."""
        W, distances = self._shared(block)
        errors = self.tol * (distances / self.goal)
        for j in np.flatnonzero(~(errors <= self.tol)):
            share, i = self.f.share.copy(), block[j]
            share[i :: self.m], share[i] = share[i], 0
            W[j], errors[j] = solve(replace(self.f, share=share, gram=None), self.tol, self.w)
        if len(self.kept) * (len(self.w) + 25) >= KEEP:  # an entry itself takes 200 bytes
            self.kept.clear()
        self.kept.update(zip(block, W, strict=True))
        return W, errors

    @cached_property
    def _shared(self) -> Callable[[Array], tuple[Array, Array]]:
        """A method that shares work between the neighbors: weights, and bounds on their errors.

        If there is no such method, every bound is infinite.
        """
        if not self.f.loss.builtin or _stays_sparse(self.f):
            return lambda block: (np.empty((len(block), len(self.w))), np.full(len(block), np.inf))
        f, m, w, tol = replace(self.f, X=dense(self.f.X)), self.m, self.w, self.tol
        if f.loss.kink:
            from . import warm_active_set  # numba loads only when it is needed

            return warm_active_set.refitter(f, m, w).without
        if len(w) <= max(len(f.y), 50):
            return SharedHessian(f, m, w, tol)
        basis, inside = in_row_space(f)
        inner, error = Neighbors(inside, m, w @ basis, tol), tilt(f, w)

        def lifted(block: Array) -> tuple[Array, Array]:
            V, errors = inner(block)
            return V @ basis.T, errors * self.goal / tol + error

        return lifted


def _stays_sparse(f: Objective) -> bool:
    """A shared Hessian pays for a dense copy of X, unless X is large in both directions."""
    (rows, d), shape = f.X.shape, Shape(f)
    return not shape.fits or (shape.thin and rows * d > (10**8 if d <= 400 else 2 * 10**6))


class SharedHessian:
    """Steps from w, with the Hessian at w corrected for the rows that leave and join.

    That is a change of rank one, so the Sherman-Morrison formula gives the inverse. A step costs
    O(d²) for the squared loss, and otherwise O(md). The gradient at each answer certifies it, and
    a refit that diverges is left uncertified.
    """

    def __init__(self, f: Objective, m: int, w: Array, tol: float) -> None:
        self.f, self.m, self.w, self.goal = f, m, w, goal(f, tol, length(w))
        p = f.X @ w
        self.slopes, self.bends = f.loss.slope(p, f.y), f.share[0] * f.loss.curvature(p, f.y)
        self.H = hessian(f.X[:m], self.bends[:m], f.lam)
        self.H_inverse = inverse(self.H)(np.eye(len(w)))
        self.pull = f.share * abs(self.slopes) @ f.norms
        self.base = f.share * self.slopes @ f.X + 2 * f.lam * w
        self.summed = EPS * growth(m) * self.pull  # the rounding in that gradient
        if self.summed > 0.1 * f.lam * self.goal:
            self.base, self.summed = exact_gradient(f, w, self.slopes), 0
        self.stiffness = f.share @ f.norms**2 * (f.loss.smoothness or 1)

    def __call__(self, own: Array) -> tuple[Array, Array]:
        f = self.f
        swaps = [(1, own + self.m)] * (len(f.y) > self.m) + [(-1, own)]  # joins, then leaves
        updates: list[tuple[Array, Array]] = []  # H⁻¹ becomes H⁻¹ - Σ k·uuᵀ
        for sign, rows in swaps:
            u, bend = self._solve(f.X[rows], updates), sign * self.bends[rows]
            updates.append((u, bend / (1 + bend * np.vecdot(u, f.X[rows]))))
        G = self.base + sum((s * f.share[0] * self.slopes[i])[:, None] * f.X[i] for s, i in swaps)
        moves, distances, todo = np.zeros_like(G), np.full(len(G), np.inf), np.arange(len(G))
        for sweep in range(40):
            moves[todo] -= self._solve(G, [(u[todo], k[todo]) for u, k in updates])
            G, bound = self._gradients(moves[todo], [(sign, rows[todo]) for sign, rows in swaps])
            again = (bound > self.goal) & (bound < (0.7 if sweep > 2 else np.inf) * distances[todo])
            distances[todo] = bound
            if not again.any():
                break
            todo, G = todo[again], G[again]
        return self.w + moves, distances

    def _solve(self, G: Array, updates: list[tuple[Array, Array]]) -> Array:
        steps = G @ self.H_inverse
        for u, k in updates:
            steps -= (k * np.vecdot(u, G))[:, None] * u
        return steps

    def _gradients(self, moves: Array, swaps: list[tuple[int, Array]]) -> tuple[Array, Array]:
        """Each neighbor's gradient after its move, and the distance that this certifies."""
        f, m, V, moved = self.f, self.m, self.w + moves, row_norms(moves)
        G = self.base + (moves @ self.H if f.loss.quadratic else 2 * f.lam * moves)
        size = max(2**14 // len(V), 64)  # larger temporary arrays cost page faults
        for start in range(0, 0 if f.loss.quadratic else m, size):
            X, y, slopes = (a[:m][start : start + size] for a in (f.X, f.y, self.slopes))
            # These changes are small, and so is the rounding of their sum.
            G += f.share[0] * ((f.loss.slope(V @ X.T, y) - slopes) @ X)
        pulls = self.pull + self.stiffness * moved
        for sign, rows in swaps:
            x = f.X[rows]
            change = sign * f.share[0] * f.loss.slope(np.vecdot(V, x), f.y[rows])
            G += change[:, None] * x
            pulls += abs(change) * f.reach
        gradients = row_norms(G) + self.summed + EPS * growth(m) * self.stiffness * moved
        return G, distance_bound(f, gradients, pulls, row_norms(V))
