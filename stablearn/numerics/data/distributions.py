"""Distributions whose true risk L_D is known exactly."""

import math
from abc import ABC, abstractmethod
from copy import copy
from typing import Any, Self

import numpy as np
from numpy.linalg import norm
from scipy import sparse

from .. import inputs
from ..inputs import ROUNDING, Array, Matrix, check_memory, count, dense, positive, row_norms
from ..models.losses import Loss, LossLike, get_loss
from ..models.predictors import NOT_MARGINS, Model, as_model, predict, score
from ..solvers.choice import solve
from ..solvers.objective import TOL, Objective
from .best import Best, Penalized, from_values, in_ball, least_squares, orthonormal, unpenalized


class Distribution(ABC):
    """A source of examples (x, y).

    For a distribution of your own, define ``d`` and `draw`. `monte_carlo` then estimates the true
    risk on fresh examples, unless you also define `risk` and `knows_risk`.

    Attributes
    ----------
    d : int
        The number of features.

    Examples
    --------
    >>> class Die(Distribution):
    ...     d = 1
    ...
    ...     def draw(self, m, rng):
    ...         return np.ones((m, 1)), rng.integers(1, 7, m)
    >>> Die().sample(3)[1]
    array([6, 4, 4])
    """

    d: int

    @abstractmethod
    def draw(self, m: int, rng: np.random.Generator) -> tuple[Matrix, Array]:
        """An m × d array and m labels, drawn independently.

        Parameters
        ----------
        m : int
            The number of examples.
        rng : numpy.random.Generator
            The source of all randomness.
        """

    def sample(self, m: int, rng: int | np.random.Generator = 0) -> tuple[Matrix, Array]:
        """m independent examples (X, y).

        Parameters
        ----------
        m : int
            The number of examples.
        rng : int or numpy.random.Generator
            For the built-in distributions, a larger sample with the same seed extends a smaller.
        """
        self.check_size(m := count(m, "m"))
        return self.draw(m, np.random.default_rng(rng))

    def check_size(self, m: int) -> None:
        """Refuse a sample of ``m`` examples if it is too large for memory."""
        check_memory((m, self.d), "The sample")

    def for_loss(self, loss: Loss) -> Self:
        """This distribution with its labels in the form that ``loss`` takes."""
        return self

    def knows_risk(self, model: Model, loss: Loss) -> bool:
        """Whether `risk` is available for this ``model`` (weights or a predictor) and ``loss``."""
        return False

    def risk(self, w: Any, loss: LossLike = "squared") -> float:
        """The true risk L_D(w) = E φ(<w, x>, y).

        Parameters
        ----------
        w : array or Fit
            The weights. `Finite` also takes a predictor or a fitted estimator.
        loss : str, Loss or callable
            The loss φ.
        """
        raise ValueError(f"{type(self).__name__} has no formula for its true risk")

    def risks(self, W: Array, loss: LossLike = "squared") -> Array:
        """The true risk of each row of ``W``, under ``loss``."""
        return np.array([self.risk(w, loss) for w in W])

    def best(self, loss: LossLike = "squared", radius: float | None = None) -> Best:
        """The weights of least true risk.

        Parameters
        ----------
        loss : str or Loss
            A convex loss. For a distribution of your own, the risk must be differentiable.
        radius : float, optional
            Search only the ball ‖w‖ ≤ radius.
        """
        D = self.for_loss(loss := get_loss(loss))
        if radius is None:
            w = D._unpenalized(loss)
        else:
            radius, at_zero = positive(radius, "radius"), D.risk(np.zeros(D.d), loss)
            w = in_ball(D._penalized(loss), lambda: D._unpenalized(loss), radius, at_zero)
        return Best(w, D.risk(w, loss))

    def _penalized(self, loss: Loss) -> Penalized:
        X, y = self.sample(1000)
        lengths = row_norms(inputs.as_features(X)[0].T)
        units = (norm(y) or 1) / np.where(lengths > 0, lengths, 1)
        return from_values(lambda w: self.risk(w, loss), units)

    def _unpenalized(self, loss: Loss) -> Array:
        return self._penalized(loss)(0, None)[0]


class Finite(Distribution):
    """The distribution that picks row j of (X, y) with probability ``probabilities[j]``.

    Any data set becomes a population, whose true risk is its mean loss. Entries may be fractions;
    see `exact_expectations`.

    Parameters
    ----------
    X : array, DataFrame or sparse matrix
        The features, a row for each point. A flat list is one feature.
    y : array
        A label for each point: numbers, or two classes.
    probabilities : array, optional
        The chance of each point. By default all are equal.

    Attributes
    ----------
    size, d : int
        The numbers of points and of features.
    max_norm : float
        The largest ‖x‖ in the population.

    Examples
    --------
    >>> coin = Finite([1, 1], [0, 1], probabilities=[0.25, 0.75])
    >>> coin.risk([0.5], "squared")
    0.125
    >>> coin.best("squared"), coin.best("squared", radius=0.5)
    (Best(risk=0.09375, norm=0.75), Best(risk=0.125, norm=0.5))
    """

    def __init__(self, X: Any, y: Any, probabilities: Any = None) -> None:
        inputs.check_aligned(X, y)
        inputs.check_aligned(X, probabilities, ("X", "probabilities"))
        features, self.norms = inputs.as_features(X)
        self.X, self.max_norm = features.copy(), float(self.norms.max())
        self.size, self.d = self.X.shape
        # As given, since a float cannot hold every fraction.
        exact = not sparse.issparse(X) and np.asarray(X).dtype == object
        self.given_X = np.array(X) if exact else self.X
        self.given_y = y = inputs.as_column(y, self.size).copy()
        self.given_odds = np.ones(self.size) if probabilities is None else np.array(probabilities)
        self.y = y if inputs.is_text(y) else inputs.as_targets(y, self.size)
        odds = inputs.as_targets(self.given_odds, self.size, "probabilities")
        if probabilities is not None and (odds.min() < 0 or abs(odds.sum() - 1) > 1e-6):
            raise ValueError(f"probabilities must be ≥ 0 and sum to 1; these sum to {odds.sum():g}")
        self.probabilities = odds / odds.sum()
        self._sums = None if probabilities is None else np.cumsum(self.probabilities)

    def check_size(self, m: int) -> None:
        check_memory((m, -(-self.X.size // self.size)), "The sample")  # sparse: only the nonzeros

    def draw(self, m: int, rng: np.random.Generator) -> tuple[Matrix, Array]:
        if (sums := self._sums) is None:
            rows = (rng.random(m) * self.size).astype(np.intp)
        else:
            rows = sums.searchsorted(rng.random(m) * sums[-1], side="right")
        return self.X[rows] if sparse.issparse(self.X) else self.X.take(rows, 0), self.y[rows]

    def for_loss(self, loss: Loss) -> Self:
        coded = copy(self)
        if loss.classification:
            coded.y = coded.given_y = inputs.as_signs(self.y, self.size)[0]
        else:
            coded.y = inputs.as_targets(self.y, self.size)
        return coded

    def knows_risk(self, model: Model, loss: Loss) -> bool:
        return True

    def risk(self, w: Any, loss: LossLike = "squared") -> float:
        loss = get_loss(loss)
        model = as_model(w, loss, np.unique(self.y) if inputs.is_text(self.y) else None)
        if model is w and loss.classification:
            p = predict(model, self.X)
            if 0 <= p.min() < 0.5 < p.max() <= 1 and (p % 1).any():
                raise ValueError(NOT_MARGINS)
        return float(score(model, self.X, self.for_loss(loss).y, loss) @ self.probabilities)

    def risks(self, W: Array, loss: LossLike = "squared") -> Array:
        loss, W = get_loss(loss), _as_rows(W, self.d)
        y, blocks = self.for_loss(loss).y, 1 + len(W) * self.size // 2**14
        parts = np.array_split(W, min(blocks, len(W)))
        return np.concatenate([loss(V @ self.X.T, y) @ self.probabilities for V in parts])

    def _penalized(self, loss: Loss, X: Matrix = None) -> Penalized:
        X = self.X if X is None else X
        data, norms = (X, self.y, loss), row_norms(X)
        return lambda lam, w: solve(Objective(*data, lam, self.probabilities, norms), TOL, w)

    def _unpenalized(self, loss: Loss) -> Array:
        """With no penalty, any basis of the columns will do, so take one that has no units."""
        root = np.sqrt(self.probabilities)[:, None]
        if sparse.issparse(self.X) and self.size * self.d > 10**7:
            lengths = np.where((lengths := row_norms((root * self.X).T)) > 0, lengths, 1)
            Z, weights = sparse.csr_array(self.X / lengths), lambda u: u / lengths
        elif loss.quadratic or not self.max_norm:
            return least_squares(root * self.X, root.ravel() * self.y)
        else:
            Z, weights = orthonormal(root * dense(self.X))
            Z = np.ascontiguousarray(Z / np.where(root > 0, root, 1))
        size = abs(self.y).max() or 1
        lam = (abs(loss.slope(0, self.y)).max() or 1) / size
        return weights(unpenalized(self._penalized(loss, Z), lam, size))

    def __repr__(self) -> str:
        return f"Finite(size={self.size}, d={self.d})"


class GaussianLinear(Distribution):
    """x ~ N(0, covariance) and y = <w, x> + noise·N(0, 1). Neither x nor y is bounded.

    The residual of any weights v is normal with variance (v - w)ᵀ·covariance·(v - w) + noise²,
    which gives the true risk under the squared, absolute and Huber losses.

    Parameters
    ----------
    w : array
        The true weights.
    noise : float
        The standard deviation of the noise.
    covariance : float or array
        A matrix, its diagonal, or one variance for all features.

    Examples
    --------
    >>> line = GaussianLinear([3, 4], noise=2)
    >>> line.risk([0, 0]), line.best(), line.best(radius=1)
    (14.5, Best(risk=2, norm=5), Best(risk=10, norm=1))
    """

    def __init__(self, w: Any, noise: float = 1.0, covariance: Any = 1.0) -> None:
        self.d = count(np.size(w), "the number of weights")
        self.w = inputs.as_weights(w, self.d).copy()
        self.noise = 0.0 if noise == 0 else positive(noise, "noise")
        given = inputs.check_finite(inputs.as_floats(covariance, "covariance"), "covariance")
        if given.shape not in ((), (self.d,), (self.d, self.d)):
            raise ValueError(f"mismatched shapes: {self.d} weights, covariance {given.shape}")
        self._root = _square_root(given if given.ndim else np.full(self.d, given))

    def draw(self, m: int, rng: np.random.Generator) -> tuple[Matrix, Array]:
        normal, R = rng.standard_normal((m, self.d + 1)), self._root
        X = normal[:, :-1] * R if R.ndim == 1 else normal[:, :-1] @ R
        return X, X @ self.w + self.noise * normal[:, -1]

    def for_loss(self, loss: Loss) -> Self:
        if loss.classification:
            raise ValueError(f"the {loss.name} loss needs two classes, but these labels are real")
        return self

    def knows_risk(self, model: Model, loss: Loss) -> bool:
        return not callable(model) and loss.knee is not None

    def risk(self, w: Any, loss: LossLike = "squared") -> float:
        if callable(model := as_model(w, get_loss(loss))):
            raise ValueError("the true risk is known for weights, not for a predictor function")
        return float(self.risks(inputs.as_weights(model, self.d)[None], loss)[0])

    def risks(self, W: Array, loss: LossLike = "squared") -> Array:
        from scipy.special import erf, erfc

        errors, R = _as_rows(W, self.d) - self.w, self._root
        if (knee := get_loss(loss).knee) is None:
            raise ValueError("the true risk is known for the squared, absolute and Huber losses")
        errors = errors * R if R.ndim == 1 else errors @ R.T
        variance = np.vecdot(errors, errors) + self.noise**2
        if knee in (0, math.inf):
            return variance / 2 if knee else np.sqrt(2 * variance / math.pi)
        s = np.sqrt(np.maximum(variance, 1e-300))
        z = np.minimum(knee / s / math.sqrt(2), 30)
        tail = knee * s * np.exp(-(z**2)) / math.sqrt(2 * math.pi) - knee**2 * erfc(z) / 2
        return variance * erf(z) / 2 + tail

    def best(self, loss: LossLike = "squared", radius: float | None = None) -> Best:
        # Each of the three risks grows with the variance of the residual, so they share their best.
        R = self._root if self._root.ndim == 2 else sparse.diags_array(self._root)
        rows = Finite(R, R @ self.w)
        w = self.w * (self._root > 0) if self._root.ndim == 1 else rows.best().w
        if radius is not None and norm(w) > positive(radius, "radius"):
            w = in_ball(rows._penalized(get_loss("squared")), lambda: w, radius, rows.risk(0 * w))
        return Best(w, self.risk(w, loss))

    def __repr__(self) -> str:
        return f"GaussianLinear(d={self.d}, noise={self.noise:.4g})"


def _square_root(covariance: Array) -> Array:
    """R with RᵀR = covariance, or the same for a diagonal. Units do not affect its rank."""
    variances = covariance.diagonal() if covariance.ndim == 2 else covariance
    spread = np.sqrt(abs(variances))
    if covariance.ndim == 1 and variances.min() >= 0:
        return spread
    if variances.min() >= 0:
        C = covariance / np.outer(*[np.where(spread > 0, spread, 1)] * 2)
        values, axes = np.linalg.eigh(C)
        if values.min() >= -ROUNDING and abs(C - C.T).max() <= ROUNDING:
            R = (axes * np.sqrt(values * (values > ROUNDING))).T * spread
            U, _, V = np.linalg.svd(R)
            return (U @ V).T @ R  # the symmetric root: the same whichever axes LAPACK chose
    raise ValueError("covariance must be symmetric, with no negative eigenvalue")


def _as_rows(W: Any, d: int) -> Array:
    W = inputs.check_finite(inputs.as_floats(W, "W"), "W")
    if W.ndim != 2 or W.shape[1] != d or not len(W):
        raise ValueError(f"mismatched shapes: W needs rows of {d} weights, not shape {W.shape}")
    return W
