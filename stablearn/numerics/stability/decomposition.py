"""The excess risk of an optimizer, split into approximation, estimation and optimization error.

With w* the best weights, w_c the best in a ball, ŵ the minimizer of the objective on a sample and
w_T the optimizer's output,

    L_D(w_T) - L_D(w*) = [L_D(w_c) - L_D(w*)] + [L_D(ŵ) - L_D(w_c)] + [L_D(w_T) - L_D(ŵ)].
"""

import inspect
import math
from collections.abc import Callable
from copy import copy
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
from numpy.linalg import norm

from ..data.best import Best
from ..data.distributions import Distribution, Finite
from ..inputs import Array, Matrix, as_weights, count, positive
from ..models.losses import Loss, LossLike, get_loss
from ..models.predictors import as_model
from ..models.problem import Problem
from ..optimizers.gd import gd
from ..optimizers.rlm import rlm
from ..optimizers.running import Run
from ..progress import progress
from ..solvers.objective import TOL, certified
from .algorithms import Learner, check
from .estimates import Estimate, measured
from .trials import Trials


def decompose(
    distribution: Distribution,
    loss: LossLike,
    lam: float,
    m: int,
    optimizer: Callable[..., Any] = gd,
    *,
    radius: float | None = None,
    least_risk: float | None = None,
    trials: int = 200,
    rng: int = 0,
    confidence: float = 0.95,
) -> "Decomposition":
    """Split an optimizer's expected excess risk into its three errors.

    Parameters
    ----------
    distribution : Distribution
        Any distribution that knows its risk.
    loss : str or Loss
        A convex loss.
    lam : float
        The penalty λ of the objective L_S(w) + λ‖w‖².
    m : int
        The size of each sample.
    optimizer : callable
        A function from a `Problem` to weights or a run, such as ``partial(sgd, passes=5)``. If it
        has a parameter named ``rng``, it is given a new generator for each sample.
    radius : float, optional
        The radius √c of the ball. The default is the norm of the minimizer of L_D(w) + λ‖w‖², to
        which ŵ tends as m grows. It moves error between approximation and estimation only.
    least_risk : float, optional
        The risk of the best weights. The default is the least risk of any weights. Give the Bayes
        risk to compare with all predictors, not only linear ones.
    trials : int
        The number of samples. A few further runs check the optimizer and size the intervals.
    rng : int
        A seed. It draws the same samples as in `monte_carlo`.
    confidence : float
        The level of the intervals.

    Returns
    -------
    Decomposition
        The three errors.

    Examples
    --------
    >>> always_one = Finite([1], [1])
    >>> errors = decompose(always_one, "squared", 0.5, 10, lambda p: gd(p, passes=2, step=0.25))
    >>> errors
    Decomposition(approximation=0.125, estimation=0 ± 0, optimization=0.0703125 ± 0)
    """
    try:
        learner = Learner(optimizer)
        inspect.signature(optimizer).bind(None, **({"rng": None} if learner.randomized else {}))
    except TypeError:
        example = "gd, or lambda problem, rng: sgd(problem, passes=5, rng=rng)"
        raise TypeError(f"an optimizer is a function of one Problem, such as {example}") from None
    loss, lam = get_loss(loss), positive(lam, "lam")
    plan = Trials(distribution, loss, m, trials, 0, rng, confidence)
    if not (D := plan.D).knows_risk(np.zeros(D.d), loss):
        raise ValueError(
            f"{type(distribution).__name__} has no formula for its risk under the {loss.name} "
            "loss: define risk and knows_risk, or use Finite(*distribution.sample(100_000))"
        )
    inside = _limit(D, loss, lam) if radius is None else D.best(loss, positive(radius, "radius"))
    least = D.best(loss, None).risk if least_risk is None else float(least_risk)
    seen, rounding = inside.risk, 1e-9 * abs(D.risk(np.zeros(D.d), loss))
    if least_risk is not None and not -math.inf < least <= seen + rounding:
        raise ValueError(f"least_risk must be a finite minimum; some weights have risk {seen:g}")

    def train(X: Matrix, y: Array, trial: int = 0) -> tuple[Any, Array]:
        """The recorded steps, if there are any, and the weights there."""
        result = learner(Problem(X, y, loss, lam), stream=plan.stream(trial, 1))
        if isinstance(result, Run):
            return result.trace.steps, result.trace.iterates
        if result is None or callable(weights := as_model(result, loss)):
            raise ValueError(f"the optimizer must return weights or a run, not {result!r}")
        return None, as_weights(weights, X.shape[1])[None]

    (stressed, scale), recorded, tables = plan.stressed(inside.w), [], []
    for t, X, y, _ in chain(map(plan.draw, progress(range(plan.n), plan.n, "Sampling")), stressed):
        steps, iterates = train(X, y, t)
        recorded.append(steps)
        tables.append(_measure(D, Problem(X, y, loss, lam), iterates))
    S, T = ((X, y) for _, X, y, _ in map(plan.draw, range(2)))
    check(lambda X, y: train(X, y)[1][-1], S, T, margins=False, repeat=not learner.holds_generator)
    alike = all(np.array_equal(steps, recorded[0]) for steps in recorded)
    table = np.array(tables if alike else [rows[[0, -1]] for rows in tables])
    ball, steps = float(radius or norm(inside.w)), recorded[0] if alike else None
    return Decomposition(plan, scale, ball, inside.risk, least, table, steps)


class Decomposition:
    """The three errors, and the optimizer's convergence errors: the result of `decompose`.

    The approximation error involves no sample, so it is a number. Each other error is an
    `Estimate` of an expectation, whose ``values`` are those of the single samples.

    Attributes
    ----------
    approximation : float
        L_D(w_c) less the least risk, where w_c is the best vector in the ball.
    estimation : Estimate
        L_D(ŵ) - L_D(w_c). It can be negative, as ŵ may lie outside the ball.
    optimization : Estimate
        L_D(w_T) - L_D(ŵ). It is negative where stopping early helps.
    excess : Estimate
        L_D(w_T) less the least risk: the sum of the three errors.
    rho0 : Estimate
        L_S(w_T) - L_S(ŵ).
    rho1 : Estimate
        ‖w_T - ŵ‖².
    suboptimality : Estimate
        F(w_T) - F(ŵ), where F is the objective.
    solution_norm2 : Estimate
        ‖ŵ‖².
    radius, least_risk : float
        The radius of the ball, and the risk of the best weights.

    Examples
    --------
    >>> errors = decompose(Finite([1], [1]), "squared", 0.5, 10, trials=2)
    >>> errors.after(0).excess, errors.excess
    (0.5 ± 0, 0.125 ± 0)
    """

    def __init__(
        self, trials: Trials, scale: float, radius: float, inside: float, least: float,
        table: Array, steps: Array | None,
    ) -> None:  # fmt: skip
        risk, *_, norm2 = table[:, 0].T  # of ŵ
        self.radius, self.least_risk = radius, least
        self.approximation = inside - least
        self.estimation = trials.estimate(risk - inside, scale)
        self.solution_norm2 = trials.estimate(norm2, norm2.max() or 1.0)
        self._end_with(table, steps)

    def _end_with(self, table: Array, steps: Array | None) -> None:
        """Take as w_T the last iterate in ``table``, which is `_measure` for each trial."""
        self._table, self._steps = table, steps
        risk, fit, away, objective, _ = (table[:, -1] - table[:, 0]).T
        self.optimization = self._like(self.estimation, risk)
        self.excess = self._like(self.estimation, table[:, -1, 0] - self.least_risk)
        self.rho0 = self._like(self.estimation, fit)
        self.rho1 = self._like(self.solution_norm2, away)
        self.suboptimality = self._like(self.estimation, objective)

    def _like(self, model: Estimate, column: Array) -> Estimate:
        """The estimate of a quantity that has the same scale as another."""
        values, extremes = np.split(column, [len(model.values)])
        # If ŵ varied and this did not, that is the optimizer's doing, not a lack of events.
        varied = np.ptp(self.estimation.values) > self.estimation.rounding
        return replace(model, values=values, extremes=extremes, jump=0 if varied else model.jump)

    @property
    def steps(self) -> Array:
        """The numbers of steps that `after` accepts: the points of the optimizer's trace."""
        reason = "only the end of training was measured: return a run of fixed length (no tol)"
        return measured(self._steps, reason)

    def after(self, steps: int) -> "Decomposition":
        """The decomposition had the same runs been stopped earlier.

        Parameters
        ----------
        steps : int
            The number of steps, which must have been recorded.
        """
        if count(steps, "steps", 0) not in self.steps:
            raise ValueError(f"step {steps} was not recorded (see .steps): change passes or every")
        kept, earlier = self.steps.searchsorted(steps, side="right"), copy(self)
        earlier._end_with(self._table[:, : 1 + kept], self.steps[:kept])
        return earlier

    def __repr__(self) -> str:
        shown = self.approximation if abs(self.approximation) > self.estimation.rounding else 0
        others = f"estimation={self.estimation}, optimization={self.optimization}"
        return f"Decomposition(approximation={shown:.3g}, {others})"


def _measure(D: Distribution, problem: Problem, iterates: Array) -> Array:
    """L_D(w), L_S(w), ‖w - ŵ‖², F(w) and ‖w‖², in a row for ŵ and then for each iterate."""
    W = np.vstack([rlm(problem).w, iterates])
    fit = Finite(problem.X, problem.y).risks(W, problem.loss)
    away, size = np.vecdot(W - W[0], W - W[0]), np.vecdot(W, W)
    return np.column_stack([D.risks(W, problem.loss), fit, away, fit + problem.lam * size, size])


def _limit(D: Distribution, loss: Loss, lam: float) -> Best:
    """The minimizer of L_D(w) + λ‖w‖². It is the best vector in the ball through it."""
    from scipy.optimize import minimize_scalar

    if isinstance(D, Finite) or type(D).best is Distribution.best:
        w, distance = D._penalized(loss)(lam, None)
        certified(distance, TOL)
        return Best(w, D.risk(w, loss))
    free = D.best(loss, None)
    gain = max(0, D.risk(0 * free.w, loss) - free.risk)
    if (longest := min(float(norm(free.w)), math.sqrt(gain / lam))) == 0:
        return free

    def objective(radius: float) -> float:
        return D.best(loss, radius).risk + lam * radius**2

    found = minimize_scalar(objective, bounds=(0, longest), options={"xatol": 1e-12 * longest})
    return D.best(loss, found.x)
