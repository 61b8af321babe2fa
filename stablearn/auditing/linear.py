"""scikit-learn's linear models as Σᵢ φ(<w, xᵢ> + b, yᵢ) + α‖w‖², and their exact refits."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import solve_triangular
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import Normalizer, PolynomialFeatures
from sklearn.svm import LinearSVC, LinearSVR

from ..numerics.inputs import Array, Matrix, as_features, dense, length, row_dots, row_norms
from ..numerics.models.losses import Loss, get_loss
from ..numerics.progress import progress
from ..numerics.solvers.neighbors import SharedHessian
from ..numerics.solvers.newton import newton
from ..numerics.solvers.objective import Objective

CLOSE = 1e-3  # a fit whose objective is this close to the least, relatively, is the minimizer
ROW_BY_ROW = Normalizer, PolynomialFeatures  # these learn nothing from the data
_LOSSES = {
    (Ridge, "None"): "squared",
    (LogisticRegression, "None"): "logistic",
    (LinearSVC, "hinge"): "hinge",
    (LinearSVR, "epsilon_insensitive"): "absolute",
}


def objective_of(model: Any) -> tuple[str, float] | None:
    """The loss φ and the α of a fitted model, if it minimizes such an objective."""
    get = model.get_params().get
    loss = _LOSSES.get((type(model), str(get("loss"))))
    if not loss or model.coef_.size > model.n_features_in_:  # several classes or targets
        return None
    other_penalty = get("penalty", "l2") not in ("l2", "deprecated") or get("l1_ratio")
    alpha = np.ravel(get("alpha") if get("C") is None else 1 / get("C"))[0] / 2
    unusual = other_penalty or get("class_weight") or get("positive") or get("epsilon")
    return (loss, float(alpha)) if alpha and not unusual else None


def has_free_intercept(model: Any) -> bool:
    """Whether there is an intercept b. liblinear's is only the weight of a constant feature."""
    return model.fit_intercept and getattr(model, "solver", "liblinear") != "liblinear"


def steps_of(model: Any) -> list[Any]:
    """The transformers of a pipeline, and then its last estimator."""
    if not isinstance(model, Pipeline):
        return [] if model in (None, "passthrough") else [model]
    return [step for _, part in model.steps for step in steps_of(part)]


@dataclass(frozen=True)
class Linear:
    """A fitted linear model, and the features that it sees. Classes are -1 and +1."""

    X: Matrix
    y: Array
    loss: Loss
    alpha: float
    w: Array
    b: float | None  # None unless there is an intercept that escapes the penalty

    @classmethod
    def of(cls, model: Any, X: Any, y: Array) -> "Linear | None":
        """The model in this form, if it has one."""
        *transformers, last = steps_of(model)
        found = all(type(t) in ROW_BY_ROW for t in transformers) and objective_of(last)
        if not found:
            return None
        for transformer in transformers:
            X = transformer.transform(X)
        X, w, b = as_features(X)[0], last.coef_.ravel(), float(np.ravel(last.intercept_)[0])
        y = 2.0 * (y == last.classes_[1]) - 1 if hasattr(last, "classes_") else y.astype(float)
        if not (free := has_free_intercept(last)) and last.fit_intercept:
            constant = np.full((len(y), 1), float(last.intercept_scaling))
            X = sparse.hstack([X, constant], "csr") if sparse.issparse(X) else np.c_[X, constant]
            w = np.append(w, b / last.intercept_scaling)
        return cls(X, y, get_loss(found[0]), found[1], w.astype(float), b if free else None)

    @cached_property
    def exact(self) -> bool:
        """Whether `held_out` can stand for scikit-learn's own refits."""
        suits = not self.loss.kink and np.prod(self.X.shape) <= 5 * 10**7
        return suits and self.is_near(self.margins, self._whole[1])

    def is_near(self, margins: Array, v: Array) -> bool:
        """Whether scikit-learn's fit is nearly as good as the weights v, with these margins."""
        own = self._objective(self.X @ self.w + (self.b or 0), self.w)
        return own <= (1 + CLOSE) * self._objective(margins, v)

    def _objective(self, margins: Array, v: Array) -> float:
        return float(self.loss(margins, self.y).sum() + self.alpha * v @ v)

    @property
    def margins(self) -> Array:
        """<w, xᵢ> + b at the minimizer."""
        return self._whole[0].X @ self._whole[1]

    @cached_property
    def _whole(self) -> tuple[Objective, Array]:
        """The objective and its minimizer.

        An intercept is the weight of a constant so large that its penalty is lost in rounding.
        """
        A, v, large = dense(self.X), self.w, 1e8 * self.alpha**0.5
        center = A.mean(axis=0) * (self.b is not None)
        A, b = A - center, (self.b or 0) + center @ v
        if A.shape[1] > len(A):  # every minimizer lies in the span of the rows
            basis, triangle = np.linalg.qr(A.T)
            A, v = triangle.T, v @ basis
        if self.b is not None:
            A, v = np.c_[A, np.full(len(A), large)], np.append(v, b / large)
        f = Objective(A, self.y, self.loss, self.alpha, np.ones(len(A)), row_norms(A))
        return f, self._minimizer(f, v)

    def _minimizer(self, f: Objective, v: Array) -> Array:
        def judge(v: Array, slopes: Array) -> tuple[Array, float, float]:
            g = f.share * slopes @ f.X + 2 * f.lam * v
            return g, length(g @ whitener(v.tobytes())) ** 2, 1e-22 * self._objective(f.X @ v, v)

        whitener = lru_cache(1)(lambda v: _whitener(f, np.frombuffer(v)))
        return newton(f, v, lambda v, p, g: (T := whitener(v.tobytes())) @ (g @ T), judge, 50)[0]

    @np.errstate(all="ignore")
    def held_out(self, rows: Array) -> Array:
        """<w, xᵢ> + b at the minimizer without row i, for each of these rows.

        Leaving out a row changes the Hessian by a matrix of rank one, which the Sherman-Morrison
        formula inverts. For the squared loss, one Newton step with that Hessian is exact. For the
        logistic loss, steps are repeated until they vanish.
        """
        (f, v), m = self._whole, len(self.y)
        A, y, p = f.X[rows], self.y[rows], self.margins[rows]
        leverage = row_norms(A @ _whitener(f, v)) ** 2
        rest = 1 - self.loss.curvature(p, y) * leverage
        held = p + self.loss.slope(p, y) * leverage / rest
        if not self.loss.quadratic:
            steps = _Steps(f, v)
            blocks = np.array_split(
                np.arange(len(rows)), min(len(rows), 1 + len(rows) * m // 2**16)
            )
            for block in progress(blocks, len(blocks), "Refitting"):
                V, left = steps(rows[block])
                held[block] = np.where(left <= steps.goal, row_dots(V, A[block]), np.nan)
        for k in np.flatnonzero(~((rest > 1e-7) & np.isfinite(held))):  # less is mostly rounding
            held[k] = A[k] @ self._minimizer(replace(f, share=1.0 * (np.arange(m) != rows[k])), v)
        return held


def _whitener(f: Objective, v: Array) -> Array:
    """T such that TTᵀ inverts the Hessian at v. QR finds it whatever the columns' units."""
    rows, I = np.sqrt(f.share * f.loss.curvature(f.X @ v, f.y))[:, None] * f.X, np.eye(len(v))
    return solve_triangular(np.linalg.qr(np.vstack([rows, (2 * f.lam) ** 0.5 * I]), "r"), I)


class _Steps(SharedHessian):
    """These stop once the next could barely move the margin of the row that is left out."""

    def __init__(self, f: Objective, v: Array) -> None:
        super().__init__(
            f, len(f.y), v, tol=np.inf
        )  # nothing is certified, so no sum need be exact
        self.goal = 1e-9

    def _gradients(self, moves: Array, swaps: list[tuple[int, Array]]) -> tuple[Array, Array]:
        G, rows = super()._gradients(moves, swaps)[0], swaps[0][1]
        leverage, gain = (row_dots(Z @ self.H_inverse, Z) for Z in (self.f.X[rows], G))
        return G, np.sqrt(leverage * gain) / abs(1 - self.bends[rows] * leverage)
