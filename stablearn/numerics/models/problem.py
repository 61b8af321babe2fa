"""The regularized objective, and the constants that the theorems ask for."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any

import numpy as np

from .. import inputs
from ..inputs import MAX_MAGNITUDE, Array, Matrix, dense, positive
from .losses import LossLike, get_loss


class NoSuchConstant(ValueError):
    """The loss has no Lipschitz or smoothness constant, or none was declared.

    Examples
    --------
    >>> try:
    ...     Problem([1, 2], [1, -1], loss="hinge").smoothness
    ... except NoSuchConstant as error:
    ...     print(error)
    the hinge loss has no smoothness constant: its slope jumps at a kink
    """


class RegularizedRisk(ABC):
    """Mean loss + λ‖w‖² on a sample, for any model that can score d weights on examples."""

    y: Array
    d: int

    def __init__(self, X: Any, y: Any, lam: float) -> None:
        self.lam = positive(lam, "lam")
        if self.lam > MAX_MAGNITUDE:
            raise ValueError(f"lam must be at most 1e100, not {lam!r}")
        inputs.check_aligned(X, y)
        self.columns = list(X.columns) if hasattr(X, "columns") else None
        self.X, self.norms = inputs.as_features(X)
        self.m, self.n_features = self.X.shape

    def features(self, X: Any, name: str = "X") -> Matrix:
        """Check further rows, and give them the form and the column order of the training rows.

        Parameters
        ----------
        X
            The rows.
        name
            What an error message calls them.
        """
        if self.columns and hasattr(X, "columns") and list(X.columns) != self.columns:
            if unshared := sorted(map(str, set(X.columns) ^ set(self.columns))):
                raise ValueError(f"{name} and the training data differ in the columns {unshared}")
            X = X[self.columns]
        X, d = inputs.as_features(X, name)[0], self.n_features
        if X.shape[1] != d:
            raise ValueError(f"mismatched shapes: {name} has {X.shape[1]} features, not {d}")
        return X

    def encode(self, X: Any, y: Any, names: tuple[str, str] = ("X", "y")) -> tuple[Matrix, Array]:
        """Check the examples ``X`` and ``y``, which errors call ``names``.

        They are returned in the form of the training examples: the same column order, and the same
        numbers for the classes.
        """
        if X is None or y is None:
            raise ValueError(f"give both {names[0]} and {names[1]}")
        inputs.check_aligned(X, y, names)
        X = self.features(X, names[0])
        return X, self._labels(y, X.shape[0], names[1])

    @abstractmethod
    def _labels(self, y: Any, m: int, name: str) -> Array:
        """Check m further labels, and give them the form of the training labels."""

    @abstractmethod
    def encoded_losses(self, w: Any, X: Matrix, y: Array) -> Array:
        """The loss of w on examples that `encode` has returned."""

    def losses(self, w: Any, X: Any = None, y: Any = None) -> Array:
        """The loss of w on each training example, or on each of the examples (X, y).

        Parameters
        ----------
        w
            The weights.
        X, y
            Other examples, in the form of the training data. Give both or neither.
        """
        return self.encoded_losses(w, *self._examples(X, y))

    def risk(self, w: Any, X: Any = None, y: Any = None) -> float:
        """The mean loss without the regularizer: L_S(w), or the mean on (X, y).

        Parameters
        ----------
        w
            The weights.
        X, y
            Other examples, in the form of the training data. Give both or neither.
        """
        return float(self.losses(w, X, y).mean())

    def objective(self, w: Any) -> float:
        """L_S(w) + λ‖w‖².

        Parameters
        ----------
        w
            The weights.
        """
        w = inputs.as_weights(w, self.d)
        return self.risk(w) + self.lam * float(w @ w)

    def _examples(self, X: Any, y: Any) -> tuple[Matrix, Array]:
        return (self.X, self.y) if X is None and y is None else self.encode(X, y)


class Problem(RegularizedRisk):
    """Minimize L_S(w) + λ‖w‖², where L_S(w) = (1/m) Σᵢ φ(<w, xᵢ>, yᵢ). There is no intercept.

    Parameters
    ----------
    X
        m × d features: a list, array, DataFrame or SciPy sparse matrix. A flat list is one
        feature. A float64 array is used in place, so do not change it afterwards.
    y
        m labels. For a classification loss, any two values; the larger becomes +1.
    loss
        ``"squared"`` (½(p - y)²), ``"logistic"``, ``"hinge"``, ``"huber"``, ``"absolute"``
        or a `Loss`.
    lam
        λ > 0.

    Attributes
    ----------
    X, y : array
        The checked data. Class labels have become -1 and +1.
    m, d : int
        The numbers of examples and of features.
    classes : array or None
        The labels that became -1 and +1.

    Examples
    --------
    >>> problem = Problem([1, 2], [1, 1], loss="squared", lam=0.25)
    >>> problem.objective([0.5]), problem.gradient([0.5])
    (0.125, array([0.]))
    >>> problem.smoothness, round(problem.objective_smoothness, 9), problem.strong_convexity
    (4.0, 3.0, 0.5)
    """

    _factored: tuple[float, Array | None] = 0.0, None  # the lift and gram of an `Objective`

    def __init__(self, X: Any, y: Any, loss: LossLike = "squared", lam: float = 0.01) -> None:
        self.loss = get_loss(loss)
        super().__init__(X, y, lam)
        self.d, m, signs = self.n_features, self.m, self.loss.classification
        self.y, self.classes = inputs.as_signs(y, m) if signs else (inputs.as_targets(y, m), None)

    def _labels(self, y: Any, m: int, name: str) -> Array:
        if not self.loss.classification:
            return inputs.as_targets(y, m, name)
        signs, classes = inputs.as_signs(y, m, self.classes, name)
        if self.classes is None and classes is not None and classes[1] != 1:
            raise ValueError(f"the training data have one class, so label {name} -1 and +1")
        return signs

    def encoded_losses(self, w: Any, X: Matrix, y: Array) -> Array:
        """φ(<w, x>, y) on examples that `encode` has returned."""
        return self.loss(X @ inputs.as_weights(w, self.d), y)

    def predict(self, w: Any, X: Any = None) -> Array:
        """<w, x> for each training example, or for each row of X.

        Parameters
        ----------
        w
            The weights.
        X
            Other rows, in the form of the training data.
        """
        return (self.X if X is None else self.features(X)) @ inputs.as_weights(w, self.d)

    def spanning(self, X: Any) -> "Problem":
        """This problem in coordinates that can also fit the rows of X. Only kernels need more."""
        return self

    def gradient(self, w: Any) -> Array:
        """The gradient of the objective, or a subgradient at a kink.

        Parameters
        ----------
        w
            The weights.
        """
        w = inputs.as_weights(w, self.d)
        return self.loss.slope(self.X @ w, self.y) @ self.X / self.m + 2 * self.lam * w

    @property
    def max_norm(self) -> float:
        """The largest ‖xᵢ‖."""
        return float(self.norms.max())

    @property
    def lipschitz(self) -> float:
        """ρ: each training example's loss, without the regularizer, is ρ-Lipschitz in w.

        A bound on the gap or the risk needs the population's constant, which may be larger.
        Raises `NoSuchConstant` for the squared loss; see `lipschitz_within`.
        """
        reason = "its slope grows without bound. lipschitz_within(radius) gives one on a ball"
        return self._constant(self.loss.lipschitz, "global Lipschitz", reason) * self.max_norm

    def lipschitz_within(self, radius: float) -> float:
        """The Lipschitz constant of each training example's loss on the ball ‖w‖ ≤ radius.

        Parameters
        ----------
        radius
            The radius of the ball.
        """
        reach = positive(radius, "radius") * self.norms
        ends = np.abs([self.loss.slope(reach, self.y), self.loss.slope(-reach, self.y)])
        return float((ends * self.norms).max())

    @property
    def smoothness(self) -> float:
        """β: each training example's loss, without the regularizer, is β-smooth in w.

        A bound on the gap or the risk needs the population's constant, which may be larger.
        Raises `NoSuchConstant` for the hinge and absolute losses.
        """
        return self._curvature_bound() * self.max_norm**2

    @property
    def objective_smoothness(self) -> float:
        """The smoothness of the whole objective, max φ''·‖X‖₂²/m + 2λ. It is at most β + 2λ."""
        return self._curvature_bound() * self.second_moment + 2 * self.lam

    @cached_property
    def second_moment(self) -> float:
        """‖X‖₂²/m: the largest mean of <u, xᵢ>² over unit vectors u."""
        X, side = self.X, min(self.m, self.d)
        if self.max_norm == 0:
            return 0.0
        if side <= 300:
            gram = X.T @ X if side == self.d else X @ X.T
            return float(np.linalg.eigvalsh(dense(gram))[-1] / self.m)
        from scipy.sparse.linalg import LinearOperator, svds  # slow to import

        start = np.random.default_rng(0).normal(size=side)
        rows = LinearOperator(X.shape, X.dot, X.T.dot, dtype=float)  # or svds would copy X
        return float(svds(rows, k=1, v0=start, return_singular_vectors=False)[0] ** 2 / self.m)

    @property
    def strong_convexity(self) -> float:
        """2λ: the whole objective is this strongly convex, whatever the data."""
        return 2 * self.lam

    def _curvature_bound(self) -> float:
        return self._constant(self.loss.smoothness, "smoothness", "its slope jumps at a kink")

    def _constant(self, value: float | None, name: str, reason: str) -> float:
        if value is None:
            reason = reason if self.loss.builtin else "none was declared in Loss(...)"
            raise NoSuchConstant(f"the {self.loss.name} loss has no {name} constant: {reason}")
        return value

    def __repr__(self) -> str:
        return f"Problem(m={self.m}, d={self.d}, loss={self.loss.name!r}, lam={self.lam:.4g})"


def checked(problem: Any) -> Problem:
    """Return the argument if it is a `Problem`."""
    if not isinstance(problem, Problem):
        raise TypeError(f"expected a Problem(X, y, loss, lam), not {type(problem).__name__}")
    return problem
