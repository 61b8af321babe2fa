"""RLM on a stack of small dense samples, for Monte Carlo."""

from dataclasses import replace

import numpy as np
from scipy.sparse.linalg import LinearOperator

from ..inputs import Array, row_norms
from ..models.losses import Loss
from .choice import solve
from .newton import newton
from .objective import TOL, Objective, distance_bound, goal


@np.errstate(all="ignore")
def solve_batch(X: Array, y: Array, loss: Loss, lam: float) -> tuple[Array, float]:
    """Each sample's weights, and the largest error, as `solve` measures it."""
    samples, m, d = X.shape
    stack = Objective(X, y, loss, lam, np.full(m, 1 / m), row_norms(X))
    W, distances = np.zeros((samples, d)), np.full(samples, np.inf)
    if loss.kink and d <= 100:
        from .active_set import Point, as_kinks, solve_each  # numba loads only if needed

        distances = solve_each(as_kinks(stack, 1 / m), Point(W, 0 * y, np.zeros(y.shape, bool)))
    elif loss.builtin and d <= 100:
        W = _side_by_side(stack, distances)
    errors = TOL * (distances / _goal(stack, W))
    for i in np.flatnonzero(~(errors <= TOL)):
        W[i], errors[i] = solve(replace(stack, X=X[i], y=y[i], norms=stack.norms[i]), TOL)
    return W, float(errors.max())


def _goal(stack: Objective, W: Array) -> float:
    """The samples come from one distribution, so the shortest weights set the goal for all."""
    return goal(stack, TOL, float(np.nan_to_num(row_norms(W)).min()))


def _side_by_side(f: Objective, distances: Array) -> Array:
    """Minimize the sum of the objectives, whose X is block diagonal, and fill in ``distances``."""
    (samples, m, d), features = f.X.shape, np.ascontiguousarray(f.X.mT)

    def judge(w: Array, slopes: Array) -> tuple[Array, float, float]:
        W, pulls = w.reshape(samples, d), slopes.reshape(samples, m) / m
        G, pull = (features @ pulls[..., None])[..., 0] + 2 * f.lam * W, abs(pulls) * f.norms
        distances[:] = distance_bound(f, row_norms(G), pull.sum(axis=1), row_norms(W), m)
        return G.ravel(), distances.max(), _goal(f, W)

    def direction(w: Array, p: Array, g: Array) -> Array:
        H = (features * (f.loss.curvature(p.reshape(samples, m), f.y) / m)[:, None]) @ f.X
        H[:, range(d), range(d)] *= 1 + 1e-14  # no zero pivot
        return np.linalg.solve(H + 2 * f.lam * np.eye(d), g.reshape(samples, d, 1)).ravel()

    shape = samples * m, samples * d
    X = LinearOperator(shape, lambda w: w.reshape(-1, 1, d) @ features, dtype=float)
    joined = replace(f, X=X, y=f.y.ravel(), share=np.tile(f.share, samples))
    return newton(joined, np.zeros(samples * d), direction, judge, 30)[0].reshape(samples, d)
