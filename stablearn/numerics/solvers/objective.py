"""The objective as the solvers take it, and certificates of the distance to its minimizer.

It is 2λ-strongly convex, so ‖w - ŵ‖ ≤ ‖gradient‖/(2λ). A certificate adds the effect of rounding,
to first order. The gradient is a sum over the examples. Adding n terms in turn can lose n·EPS/2 of
their total size, and on tied rows, whose errors do not cancel, it does lose a good part of that.
"""

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..inputs import EPS, Array, Matrix, length
from ..models.losses import Loss
from ..models.problem import Problem

TOL = 1e-8


@dataclass(frozen=True)
class Objective:
    """Σᵢ shareᵢ·φ(<w, xᵢ>, yᵢ) + λ‖w‖² on checked data."""

    X: Matrix
    y: Array
    loss: Loss
    lam: float
    share: Array
    norms: Array  # of the rows of X
    lift: float = 0.0  # if X factors a kernel matrix, the fraction by which its diagonal was raised
    gram: Array | None = None  # and that matrix, if the shares are equal

    @cached_property
    def reach(self) -> float:
        """The largest ‖xᵢ‖."""
        return float(self.norms.max())

    @cached_property
    def natural_size(self) -> float:
        """The ‖w‖ that predicts numbers of the labels' size, or less if the penalty forbids it."""
        pull = np.mean(abs(self.loss.slope(np.zeros_like(self.y), self.y)) * self.norms)
        return min(pull / (2 * self.lam), (np.mean(abs(self.y)) or 1) / self.reach) if pull else 1.0


def objective_of(problem: Problem) -> Objective:
    """The problem in this form, with equal shares."""
    X, y, share = problem.X, problem.y, np.full(problem.m, 1 / problem.m)
    return Objective(X, y, problem.loss, problem.lam, share, problem.norms, *problem._factored)


class ConvergenceWarning(UserWarning):
    """An answer could not be certified to the requested distance.

    Examples
    --------
    >>> import warnings
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("error", ConvergenceWarning)  # stop at any such answer
    """


def certified(error: float, tol: float) -> bool:
    """Whether ``error`` is within ``tol``, with a warning if not."""
    if not error <= tol:
        message = f"the weights are certified only to {error:.0e}, not {tol:g}"
        warnings.warn(f"{message}: rescale the data, or raise lam or tol", ConvergenceWarning, 3)
    return bool(error <= tol)


def goal(f: Objective, tol: float, size: float) -> float:
    """The distance that counts as converged, for weights of this size.

    It is ``tol``, except that weights shorter than 0.1 get as many digits as others, up to ten.
    """
    return tol if size >= 0.1 else min(tol, 10 * max(size, f.natural_size) * max(tol, 1e-10))


def growth(terms: int) -> float:
    """A sum of so many products is off by at most this times EPS times their total size."""
    return (terms + 1) / 2


def kernel_noise(f: Objective, pull: Any) -> Any:
    """How far a kernel's predictions are from the <w, xᵢ> that stand for them, in mean square.

    They are sums of kernel values, whose coefficients have the total size ``pull``/(2λ). Each
    value is rounded as it is computed and as it is factored, and the diagonal is lifted.
    """
    return (2 * EPS + f.lift / f.X.shape[1] ** 0.5) * f.reach * pull / (2 * f.lam) if f.lift else 0


def distance_bound(f: Objective, gradient: Any, pull: Any, size: Any, terms: int = 1) -> Any:
    """‖gradient‖/(2λ), plus the effect of rounding in a gradient that summed so many terms.

    ``pull`` is Σ shareᵢ|φ'ᵢ|‖xᵢ‖, and ``size`` is ‖w‖. Errors of e in the predictions of a
    β-smooth loss move its minimizer by at most e·√(β/(8λ)).
    """
    noise = 2 * EPS * f.reach * size + kernel_noise(f, pull)
    from_predictions = noise * ((f.loss.smoothness or 0) / (8 * f.lam)) ** 0.5
    return (gradient + EPS * pull * growth(terms)) / (2 * f.lam) + EPS * size + from_predictions


def certify(f: Objective, w: Array, slopes: Array, target: float) -> tuple[Array, float]:
    """The gradient at w, given each example's slope there, and a bound on the distance."""
    g, distance = gradient_bound(f, w, slopes, target)
    if f.loss.smoothness is None:  # then see how far the slopes move with rounded predictions
        p, pull = f.X @ w, (f.share * abs(slopes)) @ f.norms
        noise = EPS * f.norms * length(w) + kernel_noise(f, pull)
        spread = abs(f.loss.slope(p + noise, f.y) - f.loss.slope(p - noise, f.y))
        distance += (f.share @ (spread * noise) / f.lam) ** 0.5
    return g, distance


def gradient_bound(f: Objective, w: Array, slopes: Array, target: float) -> tuple[Array, float]:
    """`certify`, taking the slopes to be true subgradients.

    The gradient is summed again, exactly, if a long sum is what keeps the bound above ``target``.
    """
    pulls = f.share * slopes
    g = pulls @ f.X + 2 * f.lam * w
    pull, size = float(abs(pulls) @ f.norms), length(w)
    tight, safe = (distance_bound(f, length(g), pull, size, n) for n in (1, len(pulls)))
    if safe > target and (tight <= target or safe > 2 * tight):
        g = exact_gradient(f, w, slopes)
        return g, distance_bound(f, length(g), pull, size)
    return g, safe


def exact_gradient(f: Objective, w: Array, slopes: Array) -> Array:
    """The gradient at w, with next to no error from its sum."""
    from ..vectors import exact_combination  # numba loads only when it is needed

    return exact_combination(f.share * slopes, f.X)[0] + 2 * f.lam * w
