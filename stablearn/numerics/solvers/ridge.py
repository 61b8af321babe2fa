"""The squared loss, whose refits have a closed form. The objectives are as in `neighbors`.

Let w minimize the objective before the change, with the Hessian H. By the Sherman-Morrison formula
a refit is w + Σ c·H⁻¹x, over the row that leaves and any that joins. Each c is that row's share
times its residual at the refit, with a minus sign for the row that joins.

`tall` and `wide` find no refit's weights. They return the whole sample's weights v and their error,
and then each refit's prediction for the row that left, distance from v, and bound on its error.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.linalg import lapack

from ..inputs import EPS, Array, dense, length, row_dots, row_norms
from .choice import solve
from .newton import cholesky, penalized
from .objective import Objective, exact_gradient, goal, growth, kernel_noise


def tall(whole: Objective, f: Objective, tol: float) -> tuple[Array, float, Array, Array, Array]:
    """Invert the d × d Hessian. A refit's own Hessian is at least a·H, where 1 - a is leverage."""
    (m, d), s, gram = whole.X.shape, f.share[0], dense(whole.X.T @ whole.X)
    fit = _Fit(f, gram, tol)
    first = fit if s == whole.share[0] else _Fit(whole, gram, tol)
    error = tol * first.bound(0, 1) / first.goal
    v, error = (first.w, error) if error <= tol else solve(whole, tol)
    r, apart, size = s * (fit.p - f.y), fit.w - v, 1 + 2**18 // d
    along, (moves, squares, a, reach) = 2 * (f.X @ (fit.inverse @ apart)), np.empty((4, m))
    for start in range(0, m, size):
        old, new = (slice(at + start, at + min(start + size, m)) for at in (0, m))
        U = (x := f.X[old]) @ fit.inverse
        own = row_dots(U, x := dense(x))
        a[old] = rest = 1 - s * own
        if len(r) == m:
            c = r[old] / rest
            moves[old], reach[old] = c * own, abs(c) * own**0.5
            squares[old] = c * (c * row_dots(U, U) + along[old])
        else:
            U_new = f.X[new] @ fit.inverse
            b, e = 1 + s * row_dots(U_new, dense(f.X[new])), s * row_dots(U_new, x)
            c = np.array([b * r[old] - e * r[new], -rest * r[new] - e * r[old]]) / (rest * b + e**2)
            U = c[0, :, None] * U + c[1, :, None] * U_new
            moves[old], reach[old] = row_dots(U, x), abs(c).sum(axis=0) * b / s**0.5
            squares[old] = row_dots(U, U + 2 * apart)
    bounds = np.where(squares < -0.999999 * (apart @ apart), np.inf, fit.bound(reach, a))
    return v, error, fit.p[:m] + moves, np.sqrt(apart @ apart + squares), bounds


class _Fit:
    """The minimizer w and H⁻¹, with bounds that depend little on the units of the columns.

    They rest on ‖w - ŵ‖ ≤ ν·√‖H⁻¹‖, where ν² = gᵀH⁻¹g for the gradient g.
    """

    def __init__(self, f: Objective, gram: Array, tol: float) -> None:
        H = penalized(f.share[0] * gram, f.lam)
        self.f, self.factor, scale = f, cholesky(H), np.sqrt(H.diagonal())
        w = self.w = lapack.dpotrs(self.factor, f.share * f.y @ f.X)[0]
        self.p, self.inverse, self.goal = f.X @ w, _inverse(self.factor), goal(f, tol, length(w))
        self.root = min(length(self.inverse.ravel()), 1 / (2 * f.lam)) ** 0.5
        # Rounding each entry of H once changes H⁻¹ by at most EPS times this, relatively.
        self.condition = len(w) * length((scale * self.inverse * scale[:, None]).ravel())
        pulls = f.share * (r := self.p - f.y)
        g, rounding = pulls @ f.X + 2 * f.lam * w, EPS * (self.condition * pulls @ r) ** 0.5
        if (terms := growth(len(r))) * rounding * self.root > self.goal / 10:
            g, terms = exact_gradient(f, w, r), 1
        joining = f.reach * length(w) * f.share[0] ** 0.5 * (f.share[-1] == 0)
        noise = 2 * EPS * (abs(w) @ scale + joining)  # in the predictions, as a root mean square
        self.nu = (g @ self.inverse @ g) ** 0.5 + terms * rounding + noise

    def bound(self, reach: Any, a: Any) -> Any:
        """For a move from w with at most this H-norm, to a minimizer whose Hessian is over a·H."""
        f, doubt = self.f, 5 * EPS * self.condition

        def given(doubt: float) -> Any:  # the relative error of H⁻¹, in the H-norm
            nu = (self.nu + 2 * doubt * reach) / np.maximum(a - 2 * doubt, 0)
            return nu * self.root + EPS * length(self.w)

        if (worst := given(doubt * growth(len(f.y)))).max() <= self.goal:
            return worst
        probes = _probes(len(self.w)) @ self.factor  # that was the worst case, so measure
        V = probes @ self.inverse
        E = (V @ f.X.T * f.share) @ f.X + 2 * f.lam * V - probes
        return given(doubt + np.vdot(E @ self.inverse, E) ** 0.5)


def wide(whole: Objective, f: Objective, tol: float) -> tuple[Array, float, Array, Array, Array]:
    """Invert H = share·XXᵀ + 2λI, which is m × m. No row may join.

    With G for its inverse, w = Xᵀα for α = G·share·y. Adding c·G[i] to α takes α[i] to 0.
    """
    (m, d), s, K = f.X.shape, f.share[0], dense(f.X @ f.X.T) if f.gram is None else f.gram
    v, error = solve(replace(whole, gram=K), tol)
    factor = cholesky(H := penalized(s * K, f.lam))
    alpha, G, probes = lapack.dpotrs(factor, s * f.y)[0], _inverse(factor), _probes(m).T
    p, apart = f.X @ (w := alpha @ f.X), w - v
    own, leverage, others = G.diagonal(), row_dots(G, K), row_norms(G - np.diag(G.diagonal()))
    c, squares = -alpha / own, own * leverage - 2 * f.lam * others**2 / s  # these are ‖XᵀG[i]‖²
    distances = np.sqrt(apart @ apart + c * (c * squares + 2 * (G @ (f.X @ apart))))
    sizes, missed = np.hypot(own, others), G @ (s * (f.X @ (f.X.T @ probes)) + 2 * f.lam * probes)
    defects = row_norms(missed - probes) + 4 * EPS * sizes * length(H.ravel())  # rows of GH - I
    doubts = c * c * defects * sizes / s + EPS * m * (apart @ apart)  # in the squared distances
    unsure = np.flatnonzero(~(doubts <= goal(f, tol, length(v)) * distances))
    for rows in np.array_split(unsure, 1 + len(unsure) * d // 2**22):
        distances[rows] = row_norms(c[rows, None] * G[rows] @ f.X + apart)
    # Errors of e in the equations Hα = share·y move the weights by at most ‖e‖·gain.
    gain = (min(1 / (8 * f.lam), length(G.ravel()) / max(1 - length(defects), 1e-300)) / s) ** 0.5
    amounts = abs(alpha) @ f.norms + abs(c) * sizes * length(f.norms)
    noise = 2 * EPS * f.reach * length(w) + kernel_noise(f, 2 * f.lam * amounts)
    missed = length(s * (p - f.y) + 2 * f.lam * alpha) + abs(c) * defects + s * m**0.5 * noise
    return v, error, p + c * leverage, distances, gain * missed + EPS * growth(m) * amounts


def _inverse(factor: Array) -> Array:
    upper = lapack.dpotri(factor)[0]
    return np.where(upper == 0, upper.T, upper)  # its lower half is empty


def _probes(n: int) -> Array:
    """16 random rows P, by which to bound an error E that would be dear to form.

    ‖PE‖ is about 10‖E‖ in the Frobenius norm, and less than ‖E‖ with chance under 10⁻¹³.
    """
    return np.random.default_rng(0).normal(0, 10 / 4, (16, n))
