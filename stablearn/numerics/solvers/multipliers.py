"""The method of multipliers, for a user's own convex loss, which may have kinks.

A duality gap in floating point locates the minimizer only to about 1e-8/√λ. This solver
instead finds which examples sit at a kink, and checks the optimality conditions there.
Source: Nocedal and Wright, Numerical Optimization (2006), Framework 17.3, which we know from the
comments of open-source solvers.
"""

from dataclasses import replace

import numpy as np

from ..inputs import EPS, Array, dense, length
from ..models.losses import Loss
from .newton import with_cholesky, with_conjugate_gradients
from .objective import Objective, certify, exact_gradient, goal, gradient_bound, kernel_noise


def minimize(f: Objective, w: Array, tol: float) -> tuple[Array, float]:
    """Minimize ever closer smooth envelopes of the loss, and try to settle each answer."""
    p = f.X @ w
    slopes = f.loss.slope(p, f.y)
    best = w, certify(f, w, slopes, tol)[1]
    direct = isinstance(f.X, np.ndarray) and len(w) <= 400
    newton = with_cholesky if direct else with_conjugate_gradients
    sigma = 10 * (abs(slopes).mean() or 1) / ((abs(p) + abs(f.y)).mean() or 1)

    def envelope(p: Array, y: Array) -> Array:
        """The slope of the smooth loss, which is centered on the latest slopes."""
        return _proximal(f.loss, p + slopes / sigma, y, sigma)[0]

    def curvature(p: Array, y: Array) -> Array:
        """It is σ at a kink, and otherwise nearly the curvature of φ."""
        z = _proximal(f.loss, p + slopes / sigma, y, sigma)[1]
        h = 1e-11 * (abs(z) + (abs(y).mean() or 1))  # so small that a kink's jump dwarfs σh
        return sigma / (1 + 2 * h * sigma / abs(f.loss.slope(z + h, y) - f.loss.slope(z - h, y)))

    for attempt in range(16):
        smooth = Loss(f.loss.value, envelope, curvature, smoothness=sigma)
        w, _ = newton(replace(f, loss=smooth), w, tol / 100)
        slopes, left, right = _proximal(f.loss, f.X @ w + slopes / sigma, f.y, sigma)
        best = min(best, _settle(f, w, slopes, left, right), key=lambda pair: pair[1])
        if best[1] <= goal(f, tol, length(best[0])):
            return best
        sigma *= 8 if attempt < 7 else 1
    return w, best[1] + length(w - best[0])


def _proximal(loss: Loss, v: Array, y: Array, sigma: float) -> tuple[Array, Array, Array]:
    """Minimize φ(z, y) + (σ/2)(z - v)² over z, by bisection. The minimum is a smooth function of v.

    Returns the slope of that function, and the two ends of a bracket around z.
    """
    far = v - np.clip(loss.slope(v, y) / sigma, -1e100, 1e100)
    left, right = np.minimum(v, far), np.maximum(v, far)
    for _ in range(400):
        if (right - left <= EPS * (abs(v) + abs(left) + abs(right))).all():
            break
        middle = (left + right) / 2
        above = loss.slope(middle, y) + sigma * (middle - v) > 0
        left, right = np.where(above, left, middle), np.where(above, middle, right)
    return np.clip(sigma * (v - left), loss.slope(left, y), loss.slope(right, y)), left, right


def _settle(
    f: Objective, w: Array, slopes: Array, left: Array, right: Array
) -> tuple[Array, float]:
    """Put each example that has a kink in [left, right] on it, and bound the distance from there.

    The bound is infinite unless the kinks can all be met to rounding.
    """
    width = 4 * EPS * (abs(left) + abs(f.y))
    below, above = f.loss.slope(left - width, f.y), f.loss.slope(right + width, f.y)
    at = (above - below > 1e-9 * (abs(above) + abs(below))) & (f.share > 0)
    # Rows at a kink = U·diag(σ)·V, on the features that they use.
    used = abs(f.X[at]).sum(axis=0) > 0
    if at.sum() * used.sum() > 10**7:
        return w, np.inf
    U, sigma, V = np.linalg.svd(dense(f.X[at][:, used]), full_matrices=False)
    inverse = np.where(sigma > 16 * EPS * length(sigma), 1 / sigma, 0)
    w, slopes = w.copy(), slopes.copy()
    w[used] += (left - f.X @ w)[at] @ U * inverse @ V
    p, pull = f.X @ w, f.share * abs(slopes) @ f.norms
    noise = 16 * EPS * (f.norms * length(w) + abs(left)) + kernel_noise(f, pull)
    if (abs(p - left) > noise)[at].any():
        return w, np.inf
    below[~at], above[~at] = f.loss.slope([p - noise, p + noise], f.y)[:, ~at]
    slopes = np.clip(slopes, below, above)
    slopes[at] -= U @ (V @ exact_gradient(f, w, slopes)[used] * inverse) / f.share[at]
    slopes, spread = np.clip(slopes, below, above), f.share * (above - below)
    # Along each singular vector, the kinks hold w to within noise/σ, or else barely pull on it.
    held = np.minimum(length(noise[at]) / sigma, sigma * length(spread[at]) / (2 * f.lam))
    elsewhere = (spread[~at] @ noise[~at] / f.lam) ** 0.5
    return w, float(gradient_bound(f, w, slopes, 0)[1] + length(held) + elsewhere)
