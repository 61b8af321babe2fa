"""What changes when one training example is left out or replaced."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Literal

import numpy as np
from scipy import sparse

from ..inputs import ROUNDING, Array, Matrix, check_memory, choose, count, positive, stack_rows
from ..models.losses import get_loss
from ..models.predictors import Model, as_model, predict, score
from ..models.problem import Problem, checked
from ..progress import progress
from ..solvers.neighbors import KEEP, refit_all
from ..solvers.objective import TOL, certified, objective_of
from .algorithms import RLM, Algorithm, Learner, Sample, check
from .estimates import LowerEstimate, measured


def neighbor(m: int, i: int | None, replacing: bool) -> Array:
    """The rows of S⁽ⁱ⁾. Row i is left out, or gives its place to its replacement, row m + i."""
    rows = np.arange(m)
    return np.where(rows == i, m + rows, rows) if replacing else rows[rows != i]


def _refit(problem: Problem, X: Matrix, y: Array, learner: Learner, seed: int) -> "Refits":
    """Train on each neighbor S⁽ⁱ⁾, and score that model on the example zᵢ that it did not see.

    (X, y) holds the problem's m examples, and then any replacements.
    """
    m, loss, stream = problem.m, problem.loss, partial(np.random.default_rng, seed)

    def train(X: Matrix, y: Array) -> Model:
        return as_model(learner(X, y, stream=stream), loss, problem.classes)

    def refit(i: int | None) -> Model:
        rows = neighbor(m, i, replacing=len(y) > m)
        return kept[i] if i in kept else train(X[rows], y[rows])

    rows, kept = neighbor(m, 0, replacing=len(y) > m), dict[int | None, Array]()
    S, T = (X[rows], y[rows]), (problem.X, problem.y)
    check(lambda X, y: predict(train(X, y), problem.X), S, T, loss.classification, repeat=True)
    w, losses, distances = refit(None), np.empty(m), np.empty(m)
    for i in progress(range(m), m, "Refitting"):
        losses[i] = score(other := refit(i), X[i : i + 1], y[i : i + 1], loss)[0]
        distances[i] = np.nan if callable(w) else np.linalg.norm(other - w)
        kept |= {} if callable(w) or m * problem.d > KEEP else {i: other}
    model = refit(None)  # again, since an estimator may be refitted in place
    changes = losses - score(model, problem.X, problem.y, loss)
    return Refits(model, losses, changes, None, distances, problem, (X, y), refit)


def leave_one_out(
    problem: Problem,
    algorithm: Algorithm | None = None,
    *,
    normalization: Literal["m-1", "m"] = "m-1",
    tol: float = TOL,
    rng: int = 0,
) -> "Refits":
    """Refit m times, each time without example i, and measure ℓ(A(S⁽ⁱ⁾), zᵢ) - ℓ(A(S), zᵢ).

    Parameters
    ----------
    problem : Problem
        The sample S and the loss ℓ.
    algorithm : callable or estimator, optional
        By default, RLM on the problem. Otherwise a scikit-learn estimator, or any function of
        (X, y) that returns weights, a predictor or a fitted estimator. Every refit starts from
        nothing. A classifier is scored by its decision function, or else by its log-odds.
    normalization : {"m-1", "m"}
        With ``"m-1"`` a refit is RLM on the other m - 1 examples. With ``"m"`` their losses are
        still divided by m, so the objective just loses one term.
    tol : float
        The distance to which each fit of RLM is certified.
    rng : int
        A seed. A randomized algorithm gets the same random numbers for every fit.

    Returns
    -------
    Refits
        Its ``losses.mean()`` is the leave-one-out estimate of the true risk.

    Examples
    --------
    >>> problem = Problem([1, 2], [1, 1], loss="squared", lam=0.25)
    >>> leave_one_out(problem)
    Refits(m=2, mean loss change=0.0424, max distance=0.167, converged=True)
    >>> leave_one_out(problem, normalization="m").weights
    array([[0.4],
           [0.5]])
    """
    if checked(problem).m < 2:
        raise ValueError("leaving one out needs at least two examples")
    divisor = problem.m - choose({"m-1": 1, "m": 0}, normalization, "normalization")
    return _measure(problem, problem.X, problem.y, divisor, algorithm, tol, rng)


def replace_one(
    problem: Problem,
    X_new: Any,
    y_new: Any,
    algorithm: Algorithm | None = None,
    *,
    tol: float = TOL,
    rng: int = 0,
) -> "Refits":
    """Refit m times, each time with example i replaced by new example i.

    Parameters
    ----------
    problem : Problem
        The sample S and the loss ℓ.
    X_new, y_new : array
        The m replacements.
    algorithm : callable or estimator, optional
        By default, RLM on the problem. Otherwise a scikit-learn estimator, or any function of
        (X, y) that returns weights, a predictor or a fitted estimator. Every refit starts from
        nothing. A classifier is scored by its decision function, or else by its log-odds.
    tol : float
        The distance to which each fit of RLM is certified.
    rng : int
        A seed. A randomized algorithm gets the same random numbers for every fit.

    Returns
    -------
    Refits
        The mean of its ``loss_changes`` estimates the right side of Theorem 13.2.

    Examples
    --------
    >>> problem = Problem([1, 2], [1, 1], loss="squared", lam=0.25)
    >>> replace_one(problem, [2, 1], [1, 1]).weights.round(4)
    array([[0.4444],
           [0.6667]])
    """
    # A refit leaves the span of the sample, so a kernel problem first needs more coordinates.
    problem = checked(problem).spanning(X_new)
    X_new, y_new = problem.encode(X_new, y_new, ("X_new", "y_new"))
    if len(y_new) != (m := problem.m):
        raise ValueError(f"mismatched shapes: {m} examples need {m} replacements, not {len(y_new)}")
    X, y = stack_rows(problem.X, X_new), np.concatenate([problem.y, y_new])
    return _measure(problem, X, y, m, algorithm, tol, rng)


@dataclass(frozen=True, repr=False, eq=False)
class Refits:
    """An algorithm A on a sample S, and on its m neighbors S⁽ⁱ⁾.

    This is the result of `leave_one_out` and of `replace_one`.

    Attributes
    ----------
    model : array or callable
        A(S): weights (also called ``w``) or a predictor.
    losses : array
        ℓ(A(S⁽ⁱ⁾), zᵢ): each example's loss under the model that did not see it.
    loss_changes : array
        ℓ(A(S⁽ⁱ⁾), zᵢ) - ℓ(A(S), zᵢ). The regularizer is not included.
    converged : bool or None
        Whether every fit is certified. None for a user's algorithm, which has no certificate.

    Examples
    --------
    >>> refits = leave_one_out(Problem([1, 2], [1, 1], "squared", lam=0.25))
    >>> refits.most_influential(1), refits.output_stability()
    (array([1]), ≥ 0.167 (lower estimate))
    >>> refits.uniform_stability(), refits.uniform_stability([10], [0])
    (≥ 0.0694 (lower estimate), ≥ 9.72 (lower estimate))
    """

    model: Model
    losses: Array
    loss_changes: Array
    converged: bool | None
    _distances: Array
    _problem: Problem
    _examples: Sample  # the sample, then any replacements
    _refit: Callable[[int | None], Model]  # A(S⁽ⁱ⁾), or A(S) for None

    @property
    def w(self) -> Array:
        """The weights A(S)."""
        return self._of_weights(self.model)

    @cached_property
    def weights(self) -> Array:
        """An m × d array whose row i is A(S⁽ⁱ⁾)."""
        m, d = len(self.losses), len(self.w)
        check_memory((m, d), "The weights of all refits")
        return np.fromiter(map(self._refit, progress(range(m), m, "Refitting")), (float, (d,)), m)

    @property
    def distances(self) -> Array:
        """‖A(S⁽ⁱ⁾) - A(S)‖ for each i."""
        return self._of_weights(self._distances)

    def most_influential(self, k: int = 5) -> Array:
        """The indices of the examples with the largest loss changes, largest first.

        Parameters
        ----------
        k : int
            How many.
        """
        return np.argsort(-abs(self.loss_changes), kind="stable")[: count(k, "k")]

    def output_stability(self) -> LowerEstimate:
        """The largest ‖A(S⁽ⁱ⁾) - A(S)‖. Output stability is its supremum over all samples."""
        return LowerEstimate(self.distances.max() * self._moved)

    def uniform_stability(
        self, X: Any = None, y: Any = None, *, neighbors: int = 500
    ) -> LowerEstimate:
        """The largest change from ℓ(A(S), z) to ℓ(A(S⁽ⁱ⁾), z) found. It is at most the supremum.

        Parameters
        ----------
        X, y : array, optional
            Further examples z to try, besides the sample and the replacements.
        neighbors : int
            How many neighbors to try at every z: those that moved farthest or, for predictors,
            those with the largest loss changes. The others are tried only at z = zᵢ.
        """
        (points, labels), loss = self._examples, self._problem.loss
        if X is not None or y is not None:
            X, y = self._problem.encode(X, y)
            points, labels = stack_rows(points, X), np.concatenate([labels, y])
        moved = abs(self.loss_changes) if callable(self.model) else self._distances
        chosen = np.sort(np.argsort(-moved, kind="stable")[: count(neighbors, "neighbors")])
        before = score(self._refit(None), points, labels, loss)
        found = abs(self.loss_changes).max()
        for i in progress(chosen, len(chosen), "Searching"):
            found = max(found, abs(score(self._refit(i), points, labels, loss) - before).max())
        self._refit(None)  # an estimator refitted in place is shared with ``self.model``
        return LowerEstimate(found * self._moved)

    @property
    def _moved(self) -> bool:
        """False if the refits differ from A(S) only by rounding, which varies between machines."""
        return callable(self.model) or self._distances.max() > ROUNDING * np.linalg.norm(self.model)

    def _of_weights(self, value: Any) -> Array:
        reason = "the algorithm returns a predictor, not weights: use loss_changes"
        return measured(None if callable(self.model) else value, reason)

    def __repr__(self) -> str:
        change = self.loss_changes.mean() * self._moved + 0.0
        text = f"Refits(m={len(self.losses)}, mean loss change={change:.3g}"
        if not callable(self.model):
            text += f", max distance={self.output_stability():.3g}"
        return text + (")" if self.converged is None else f", converged={self.converged})")


def _measure(
    problem: Problem, X: Matrix, y: Array, divisor: int, algorithm: Any, tol: float, seed: int
) -> Refits:
    """Take the fast path for RLM, and refit any other algorithm from nothing."""
    algorithm = RLM(problem.loss, problem.lam) if algorithm is None else algorithm
    if isinstance(algorithm, RLM) and get_loss(algorithm.loss) is problem.loss:
        return _refit_rlm(problem, X, y, divisor, float(algorithm.lam), positive(tol, "tol"))
    if len(y) == divisor == problem.m:
        raise ValueError("normalization='m' is defined only for RLM with the problem's loss")
    return _refit(problem, X, y, Learner(algorithm), count(seed, "rng", 0))


def _refit_rlm(
    problem: Problem, X: Matrix, y: Array, divisor: int, lam: float, tol: float
) -> Refits:
    """`_refit` for RLM, whose refits start from A(S) and share their work, a block at a time."""
    m, loss, Z, used = problem.m, problem.loss, X, np.arange(problem.d)
    if sparse.issparse(X):  # a feature that is zero in every example has weight 0 in every refit
        used = np.flatnonzero(np.bincount(np.append(X.indices, 0)))
        Z = X[:, used] if len(used) < problem.d else X
        Z = Z.toarray() if 5 * Z.nnz > len(y) * len(used) else Z
    whole = replace(objective_of(problem), X=Z if len(y) == m else Z[:m], lam=lam)
    neighbors, error, predictions, distances = refit_all(whole, Z, y, divisor, tol)
    v, stride, converged = neighbors.w, min(neighbors.size, 16), certified(error, tol)

    def refit(i: int | None) -> Array:
        if i is not None and i not in neighbors.kept:  # a closed form has found no weights yet
            errors = neighbors(np.arange(i, min(i + stride, m)))[1]
            certified(errors.max() if converged else 0, tol)
        w = np.zeros(problem.d)
        w[used] = v if i is None else neighbors.kept[i]
        return w

    losses = loss(predictions, problem.y)
    changes, moves = losses - loss(before := whole.X @ v, problem.y), predictions - before
    lost = abs(changes) < 1e-9 * abs(losses)  # the subtraction has few digits left, but moves do
    changes[lost] = (loss.slope(before + moves / 2, problem.y) * moves)[lost]
    return Refits(refit(None), losses, changes, converged, distances, problem, (X, y), refit)
