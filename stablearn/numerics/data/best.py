"""The weights of least true risk, whatever the units of the features and the target."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.linalg import norm

from ..inputs import EPS, ROUNDING, Array, as_features, as_targets, check_aligned, dense, row_norms
from ..solvers.objective import certified

# Given λ and a start: the minimizer of L_D(w) + λ‖w‖², and a bound on its error.
Penalized: TypeAlias = Callable[[float, Array | None], tuple[Array, float]]


class NoBestWeights(ValueError):
    """The risk keeps falling as ‖w‖ grows."""


@dataclass(frozen=True, repr=False, eq=False)
class Best:
    """The weights of least true risk: the result of a distribution's method ``best``.

    Attributes
    ----------
    w : array
        The weights.
    risk : float
        Their true risk, L_D(w).

    Examples
    --------
    >>> Best(np.array([3.0, 4.0]), risk=0.5)
    Best(risk=0.5, norm=5)
    """

    w: Array
    risk: float

    def __repr__(self) -> str:
        return f"Best(risk={self.risk:.4g}, norm={norm(self.w):.3g})"


def least_squares(X: Any, y: Any) -> Array:
    """Plain ERM for the squared loss: the w that minimizes ‖Xw - y‖², with no penalty.

    The fit does not depend on the units of the columns.

    Parameters
    ----------
    X : array, DataFrame or sparse matrix
        The m × d features.
    y : array
        The m targets.

    Returns
    -------
    array
        The weights. Among ties, those of the smallest norm.

    Examples
    --------
    >>> least_squares([[1, 1]], [2])
    array([1., 1.])
    """
    check_aligned(X, y)
    Z, weights = orthonormal(dense(as_features(X)[0]))
    return weights(as_targets(y, len(Z)) @ Z)


def orthonormal(X: Array) -> tuple[Array, Callable[[Array], Array]]:
    """Orthonormal columns Z that span those of X, and a map from u to a w with Xw = Zu.

    The columns are brought to one length first, so that none is dropped for its units. Of several
    such w the shortest is chosen, unless rounding would then spoil the fit.
    """
    lengths = np.where((lengths := row_norms(X.T)) > 0, lengths, 1)
    Z, s, V = np.linalg.svd(X / lengths, full_matrices=False)
    rank = np.count_nonzero(s > 4 * EPS * math.sqrt(max(X.shape)) * s[0])
    Z, s, V = Z[:, :rank], s[:rank], V[:rank]

    def weights(u: Array) -> Array:
        w = (u / s) @ V / lengths
        if rank < len(w):
            basis = np.linalg.qr((V * lengths).T)[0]  # it spans the rows of X
            short = basis @ (w @ basis)
            if norm(X @ (short - w)) + EPS * abs(short) @ lengths <= 100 * ROUNDING * norm(u):
                return short
        return w

    return Z, weights


def unpenalized(penalized: Penalized, lam: float, size: float) -> Array:
    """Lower λ until the minimizer stops moving. ``lam`` and ``size`` are a typical λ and ‖w‖."""
    w = penalized(lam, None)[0]
    for decade in range(1, 25):
        previous, w = w, penalized(lam / 10**decade, w)[0]
        # A kink can hold w still over a range of λ, so small moves count only once λ is tiny.
        if decade > 9 and norm(w - previous) <= 1e-5 * norm(w) + ROUNDING * size:
            return w
    raise NoBestWeights(
        "the risk keeps falling as ‖w‖ grows, as on separable data with the logistic loss, "
        "so no weights are best: give a radius to best, or give least_risk (there, 0) to decompose"
    )


def in_ball(penalized: Penalized, free: Callable[[], Array], radius: float, risk_0: float) -> Array:
    """Lower λ until the minimizer reaches the edge of the ball.

    If that takes long, the ``free`` minimizer may lie inside. If there is none and the edge is
    never reached, the last minimizer is within λ·radius² of the least risk, and that is tiny.
    ``risk_0`` is the risk of w = 0.
    """
    from scipy.optimize import brentq

    lam = (abs(risk_0) or 1) / radius**2
    while norm(w := penalized(lam, None)[0]) > radius:
        lam *= 10
    for decade in range(14):
        start, lam = w, lam / 10
        if norm(w := penalized(lam, start)[0]) > radius:
            break
        with suppress(NoBestWeights):
            if decade == 2 and norm(inside := free()) <= radius:
                return inside
    else:
        return w
    share = brentq(lambda t: norm(penalized(t * lam, start)[0]) - radius, 0.99, 10.1, xtol=1e-10)
    w, distance = penalized(share * lam, start)
    certified(distance, 1e-6 * max(1, radius))
    return w * min(1, radius / norm(w))


def from_values(risk: Callable[[Array], float], units: Array) -> Penalized:
    """Minimize a risk known only by its values. ``units`` is the natural size of each weight."""
    from scipy.optimize import minimize

    scale = abs(risk(0 * units)) or 1.0

    def penalized(lam: float, start: Array | None) -> tuple[Array, float]:
        step = units / np.sqrt(1 + lam * units**2 / scale)

        def objective(u: Array) -> float:
            return (risk(u * step) + lam * norm(u * step) ** 2) / scale

        found = minimize(objective, 0 * step, jac="3-point", options={"gtol": 1e-13})
        # A step of the whole length of the answer along the gradient must promise almost no gain.
        if not norm(found.jac) * max(1, float(norm(found.x))) <= 1e-5:
            raise ValueError(
                "the risk could not be minimized from its values: "
                "give the distribution a method best(loss, radius) that returns a Best"
            )
        return found.x * step, 0.0

    return penalized
