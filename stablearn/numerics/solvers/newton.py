"""Newton's method with a line search, for differentiable losses.

The steps come from a Cholesky factor of the Hessian H, or from conjugate gradients.
Source: Nocedal and Wright, Numerical Optimization (2006), cited through argmin's documentation.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.linalg import norm
from scipy.linalg import lapack

from ..inputs import EPS, Array, length, row_norms
from ..progress import progress
from .objective import Objective, certify, distance_bound, exact_gradient, goal, growth

# Given the weights, the predictions and the gradient: H⁻¹g, or something near it.
Direction: TypeAlias = Callable[[Array, Array, Array], Array]
# Given the weights and the slopes: the gradient, a bound on the distance, and the bound wanted.
Judge: TypeAlias = Callable[[Array, Array], tuple[Array, float, float]]


def newton(
    f: Objective, w: Array, direction: Direction, judge: Judge, most: int
) -> tuple[Array, float]:
    """Minimize from w in at most so many steps: the weights, and the judge's last bound."""
    p = f.X @ w if w.any() else np.zeros(len(f.y))
    slopes, least, stalls = f.loss.slope(p, f.y), np.inf, 0
    for steps in progress(range(most + 1), 0, "Newton's method"):
        g, distance, target = judge(w, slopes)
        if distance <= target or stalls == 3 or steps == most or not length(g) > 0:
            break
        step = -direction(w, p, g)
        moved, p, slopes = _line_search(f, w, p, g, step)
        # On a feature in large units even a tiny step matters, so the gain must stall too.
        tiny, gain = length(moved - w) <= max(1e-3 * target, 1e-13 * length(w)), -g.dot(step)
        w, least, stalls = moved, min(least, gain), stalls + (tiny and not gain < least / 2)
    return w, float(distance)


def _to_tolerance(f: Objective, w: Array, tol: float, direction: Direction) -> tuple[Array, float]:
    def judge(w: Array, slopes: Array) -> tuple[Array, float, float]:
        target = goal(f, tol, length(w))
        return *certify(f, w, slopes, target), target

    # A user's loss may have a kink, and never get there.
    return newton(f, w, direction, judge, 500 if f.loss.builtin else 50)


def _line_search(f: Objective, w: Array, p: Array, g: Array, step: Array) -> tuple[Array, ...]:
    """The weights, predictions and slopes after the step, cut short if it overshoots.

    The lowest point is found from slopes, which keep more digits than values.
    """
    p_end = f.X @ (w + step)
    slopes, q = f.loss.slope(p_end, f.y), p_end - p
    if (f.share * slopes) @ q + 2 * f.lam * ((w + step) @ step) <= -0.1 * (g @ step):
        return w + step, p_end, slopes
    q = f.X @ step

    def slope(s: float) -> float:
        value = (f.share * q) @ f.loss.slope(p + s * q, f.y) + 2 * f.lam * (w + s * step) @ step
        return value if value < 1e300 else 1e300

    if not slope(0) < 0 < slope(1):  # only rounding is left
        return w + step, p_end, slopes
    from scipy.optimize import brentq  # slow to import, and seldom needed

    w = w + brentq(slope, 0, 1, xtol=1e-300, rtol=1e-10, maxiter=200, disp=False) * step
    p = f.X @ w
    return w, p, f.loss.slope(p, f.y)


def with_conjugate_gradients(f: Objective, w: Array, tol: float) -> tuple[Array, float]:
    """Newton's method without forming H: each product with it is two passes over X."""
    from scipy.sparse.linalg import LinearOperator, cg  # slow to import

    X, X_T, shape = f.X, f.X.T, (len(w), len(w))

    def direction(w: Array, p: Array, g: Array) -> Array:
        bend = f.share * f.loss.curvature(p, f.y)
        H = LinearOperator(shape, lambda v: X_T @ (bend * (X @ v)) + 2 * f.lam * v, dtype=float)
        # Solve no better than the quadratic model deserves, or than the certificate needs.
        deserved = 1e-14 if f.loss.quadratic else 0.03
        needed = 1.8 * f.lam * goal(f, tol, length(w)) / length(g)
        return cg(H, g, rtol=min(max(deserved, needed), 0.1), maxiter=250)[0]

    return _to_tolerance(f, w, tol, direction)


def with_cholesky(f: Objective, w: Array, tol: float) -> tuple[Array, float]:
    """Newton's method on dense X. A Hessian serves for as long as it shrinks the gradient fast."""
    # Single precision is twice as quick. A step needs no more if the condition number is under 10⁶.
    single = f.X.size > 10**5 and 1e-20 < f.reach**2 < min(1e20, 1e6 * f.lam)
    # Far from the minimizer, a sample of the rows gives the shape of H. Each new H doubles it.
    stride = 1 if f.loss.quadratic or w.any() or f.X.size <= 10**5 else 1 + len(f.y) // len(w) // 32
    solve: Callable[[Array], Array] = np.copy
    previous = 0.0

    def direction(w: Array, p: Array, g: Array) -> Array:
        nonlocal solve, previous, stride
        if length(g) > 0.15 * previous:
            bend = stride * f.share[::stride] * f.loss.curvature(p[::stride], f.y[::stride])
            solve, stride = inverse(hessian(f.X[::stride], bend, f.lam, single)), stride // 2 or 1
        previous = length(g)
        return solve(g)

    w, distance = _to_tolerance(f, w, tol, direction)
    if f.loss.builtin and distance > goal(f, tol, length(w)):
        distance = min(distance, _local_bound(f, w))
    return w, distance


def hessian(X: Array, bend: Array, lam: float, single: bool = False) -> Array:
    """Xᵀ diag(bend) X + 2λI, in blocks of rows that stay in the cache."""
    H, top = np.diag(np.full(X.shape[1], 2 * lam)), bend.max()
    even, size = bend.min() == top, max(1024, X.shape[1])
    for start in range(0, len(X), size):
        rows = X[start : start + size].astype(np.float32 if single else float, copy=not even)
        if not even:
            rows *= np.sqrt(bend[start : start + size, None] / top).astype(rows.dtype)
        H += top * (rows.T @ rows)
    return H


def penalized(H: Array, lam: float) -> Array:
    """Add 2λI to H, in place."""
    np.fill_diagonal(H, H.diagonal() + 2 * lam)
    return H


def inverse(H: Array) -> Callable[[Array], Array]:
    """Multiplication by H⁻¹."""
    factor = cholesky(H)
    return lambda g: lapack.dpotrs(factor, g)[0]


def cholesky(H: Array) -> Array:
    """The upper factor. The diagonal is raised a little if rounding has made H singular."""
    for lift in 0, 1e-15, 1e-13, 1e-10, 1:
        factor, failed = lapack.dpotrf((H + lift * np.diag(H.diagonal()) if lift else H).T)
        if not failed:
            break
    return factor


def _local_bound(f: Objective, w: Array) -> float:
    """A bound that also uses the curvature of the loss, for a tiny λ or features in large units.

    Let H ⪰ μI be the least Hessian while each prediction stays in a window, and ν = √(gᵀH⁻¹g).
    If no move of H-norm ν leaves the windows, then ν/√μ bounds the distance to the minimizer.
    """
    p, magnitude = f.X @ w, np.abs(f.X)
    slopes, noise = f.loss.slope(p, f.y), EPS * (magnitude @ abs(w))
    g, pulls, window = exact_gradient(f, w, slopes), f.share * abs(slopes), noise
    for _ in range(3):
        ends = f.loss.curvature(p - window, f.y), f.loss.curvature(p + window, f.y)
        H = hessian(f.X, f.share * np.minimum(*ends), f.lam)
        factor, failed = lapack.dpotrf(H - (8 + growth(len(p))) * EPS * np.diag(H.diagonal()))
        if failed:
            break
        root = lapack.dtrtri(factor)[0]  # H⁻¹ = root·rootᵀ
        leverage = row_norms(f.X @ root)
        rounding = EPS * (pulls @ leverage + norm((pulls @ magnitude) * row_norms(root)))
        nu = norm(g @ root) + rounding + np.sqrt(f.share * np.maximum(*ends) @ noise**2)
        if (noise + nu * leverage <= window).all():
            from_kernel = distance_bound(f, 0, pulls @ f.norms, 0) if f.lift else 0
            return nu * min((2 * f.lam) ** -0.5, norm(root)) + EPS * norm(w) + from_kernel
        window = noise + 2 * nu * leverage
    return np.inf
