"""What the three methods need of a model, and how each kind of model provides it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.linalg import norm
from scipy import sparse
from scipy.linalg.blas import daxpy, dgemm, dsyrk

from ..compiling import as_rows, compiled_slope
from ..inputs import Array, dense, length
from ..models.network import Network
from ..models.problem import Problem
from ..solvers.objective import objective_of
from .loops import dense_steps, network_steps, sparse_steps

BLOWN_UP = 1000  # a gradient this many times its natural size means divergence
WORK = 2**26  # so many multiplications take well under a second, after which Ctrl-C is noticed
_BLOCK = 64  # examples whose steps the network takes together


class Point(NamedTuple):
    """The weights after so many steps, which cost so many single-example gradients."""

    steps: int
    gradients: int
    w: Array


def engine_for(problem: Any) -> "Engine":
    """The engine that trains this problem."""
    if isinstance(problem, Problem):
        return LinearEngine(problem)
    if isinstance(problem, Network):
        return NetworkEngine(problem)
    raise TypeError(f"expected a Problem, KernelProblem or Network, not {type(problem).__name__}")


class Engine(ABC):
    """The objective F of one problem, as the methods see it."""

    smooth = True  # whether a constant step can converge
    max_batch = 1  # the largest that `steps` takes

    def __init__(self, problem: Any) -> None:
        self.problem, self.m, self.lam = problem, problem.m, problem.lam
        self._latest: tuple[Any, Any] = None, None

    def gradient(self, w: Array, i: Array | None = None) -> Array:
        """∇F(w), or the mean of ∇fᵢ(w) over the examples i."""
        X, y = self.problem.X, self.problem.y
        risk_gradient, _ = self.full_pass(w) if i is None else self._pass(w, X[i], y[i])
        return risk_gradient + 2 * self.lam * w

    def full_pass(self, w: Array) -> tuple[Array, Any]:
        """`_pass` on all the data. The latest is remembered, so w must not change afterwards."""
        if self._latest[0] is not w:
            self._latest = w, self._pass(w, self.problem.X, self.problem.y)
        return self._latest[1]

    def _pass(self, w: Array, X: Any, y: Array) -> tuple[Array, Any]:
        """The gradient of the mean loss on these examples and, for a linear model, their slopes."""
        return self.problem.risk_gradient(w, X, y), None

    def chunk(self, batch: int, eta: float) -> int:
        """The number of steps, of about this size, between two looks at the progress."""
        return max(1, _BLOCK * min(64, WORK // self.problem.d + 1) // batch)

    @abstractmethod
    def smoothness(self, whole: bool = False) -> float:
        """Λ, or a stand-in, for one example's regularized loss or for the whole objective."""

    @abstractmethod
    def blown_up(self, w: Array, start: Array) -> bool:
        """Whether w is far beyond anywhere that a stable run from the start could be."""

    @abstractmethod
    def steps(self, w: Array, rows: Array, etas: Array, at: Any, weights: Any, total: Any) -> None:
        """Move w by a step on each batch in ``rows``: SVRG's if ``at`` is a snapshot, else SGD's.

        Given ``weights``, add each iterate to ``total`` before it moves.
        """


class LinearEngine(Engine):
    """A linear model, on dense or sparse features."""

    problem: Problem

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.loss = problem.loss
        self.loss.check_early(problem.y)
        self.bend, self.smooth = _curvature(problem)
        self.objective = objective_of(problem)  # as the certificates take it

    def _pass(self, w: Array, X: Any, y: Array) -> tuple[Array, Array]:
        slopes = self.loss.slope(X @ w, y)
        return (slopes / len(y)) @ X, slopes

    def smoothness(self, whole: bool = False) -> float:
        size = self.problem.second_moment if whole else self.problem.max_norm**2
        return self.bend * size + 2 * self.lam

    def blown_up(self, w: Array, start: Array) -> bool:
        # The natural size of a slope is in the labels' units, unless it has none.
        unitless = self.loss.classification or not self.smooth
        slope = (unitless and self.loss.lipschitz) or abs(self.loss.slope(0, self.problem.y)).max()
        smoothness = self.smoothness()
        limit = BLOWN_UP * (slope * self.problem.max_norm + smoothness * length(start))
        # The first test is free, and a smooth objective's gradient cannot be large without it.
        return smoothness * length(w) > limit and not length(self.gradient(w)) <= limit

    def chunk(self, batch: int, eta: float) -> int:
        # A sparse step costs its nonzeros, and d whenever the shrinking must be multiplied out.
        everything = 1 if batch > 1 else min(1, 2 * self.lam * eta) / 8
        cost = batch * self.problem.X.size / self.m + everything * self.problem.d
        most = (2**16 if self.loss.builtin and batch == 1 else 2**12) // batch
        return max(1, min(most, int(WORK / (cost + 1))))

    def steps(self, w: Array, rows: Array, etas: Array, at: Any, weights: Any, total: Any) -> None:
        drift, anchors = (None, None) if at is None else self.full_pass(at)
        self._loop(w, rows.ravel(), etas, anchors, drift, weights, total)

    @cached_property
    def _loop(self) -> Callable[..., None]:
        """The loop that suits the data and the loss, given both. GD never needs it."""
        X, y, slope = self.problem.X, self.problem.y, compiled_slope(self.loss)
        loop, X = (sparse_steps, as_rows(X)) if sparse.issparse(X) else (dense_steps, X)
        return partial(loop if slope else loop.py_func, X, y, slope or self._slope, self.lam)

    def _slope(self, p: float, y: float) -> Any:
        """φ'(p, y) for a loss that is not compiled."""
        try:
            return float(self.loss.derivative(np.float64(p), y))  # type: ignore[misc]
        except Exception:  # written for arrays only; any other error comes again
            return self.loss.slope([p], [y])[0]


def _curvature(problem: Problem) -> tuple[float, bool]:
    """The largest φ'', and whether there is one. If none is declared, probe the slopes.

    At a kink, the stand-in makes a step move a prediction by about the size of the labels.
    """
    loss, y = problem.loss, problem.y
    if loss.smoothness is not None:
        return loss.smoothness, True
    widest = 2 * (float(np.abs(y).mean()) or 1.0)
    labels = np.unique(np.quantile(y, np.linspace(0, 1, 9), method="nearest"))
    with np.errstate(all="ignore"):
        # Narrow the probe while its outer half holds an explosion, as that of exp(p) may.
        for reach in widest / 2.0 ** np.arange(400):
            slopes = loss.slope(np.linspace(-reach, reach, 513)[:, None], labels)
            if abs(slopes).max() < BLOWN_UP * (abs(slopes[128:385]).max() or np.inf):
                break
    fine, coarse, whole = (np.diff(slopes[::n].T).max() * 256 / (n * reach) for n in (1, 4, 512))
    return (float(fine), True) if fine <= 1.5 * coarse else (4 * float(whole), False)


class NetworkEngine(Engine):
    """Exact steps on the network, a block of examples at a time.

    Nearly all the work is in the first layer, and a step adds to it a multiple of xδᵀ. So within a
    block it stays of the form c·W + b·drift + Σₛ aₛxₛδₛᵀ, and its product with a new x needs only
    xᵀW, xᵀdrift and the inner products <x, xₛ>. Matrix products give these for the whole block, and
    one more brings the layer up to date at its end. They all use SciPy's BLAS, whose threads would
    contend with NumPy's.
    """

    problem: Network
    max_batch = 2**10  # beyond this, the plain step is all matrix products

    def smoothness(self, whole: bool = False) -> float:
        """Not a bound: the curvature at the start, from the softmax through each layer."""
        net = self.problem
        square = np.mean(net.norms**2) if whole else net.norms.max() ** 2
        first = (square + 1) * norm(net.layers(net.start).W2, 2) ** 2 / 16
        return float((net.hidden / 4 + 1 + first) / min(len(net.classes), 4) + 2 * self.lam)

    def blown_up(self, w: Array, start: Array) -> bool:
        """The loss's gradient is bounded by the layers' inputs, unless the weights are huge."""
        inputs = self.problem.norms.max() + self.problem.hidden**0.5
        return bool(2 * self.lam * (norm(w) - BLOWN_UP * norm(start)) > BLOWN_UP * inputs)

    def steps(self, w: Array, rows: Array, etas: Array, at: Any, weights: Any, total: Any) -> None:
        net, size = self.problem, max(1, _BLOCK // rows.shape[1])
        split = (net.n_features + 1) * net.hidden

        def seen_by(v: Array) -> tuple[Array, Array]:
            """The first layer's outputs on this block, and the second layer itself."""
            W1, b1, _, _ = net.layers(v)
            return dgemm(1.0, W1.T, X).T + b1, v[split:]

        def update(v: Array, c: float, b: float, moves: Array) -> None:
            """The first layer of v becomes c·v + b·drift + Σₛ xₛ·movesₛᵀ."""
            W1, b1, _, _ = net.layers(v)
            dgemm(1.0, moves.T, X, c, W1.T, trans_b=True, overwrite_c=True)
            b1[:] = c * b1 + moves.sum(axis=0)
            if at is not None:
                daxpy(self.full_pass(at)[0][:split], v[:split], a=b)

        for part in (slice(start, start + size) for start in range(0, len(etas), size)):
            i, eta = rows[part].ravel(), etas[part]
            X, y = dense(net.X[i]).T, net.y[i]  # transposes are in the column order of BLAS
            gram = dsyrk(1.0, X, trans=True).T if len(eta) > 1 else np.empty((0, 0))
            svrg = [None] * 3 if at is None else (seen_by(at), *seen_by(self.full_pass(at)[0]))
            mean = (None, None) if total is None else (weights[part], total[split:])
            back, now, summed = out = np.zeros((len(i), net.hidden)), *np.zeros((2, len(i) + 2))
            network_steps(*seen_by(w), gram, y, self.lam, eta, *svrg, *mean, out)
            if total is not None:
                daxpy(w[:split], total[:split], a=summed[-2])
                update(total, 1.0, summed[-1], summed[:-2, None] * back)
            update(w, now[-2], now[-1], now[:-2, None] * back)
