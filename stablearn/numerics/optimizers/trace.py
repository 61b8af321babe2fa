"""The record of a run. Measuring costs as much as training, so it waits until it is asked for."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import numpy as np

from ..data.distributions import Distribution
from ..inputs import EPS, Array, check_memory
from ..models.problem import Problem
from ..progress import progress
from .engines import Engine, Point
from .rlm import rlm

_KEEP = 2**20  # more weights than this are not kept unasked, but recomputed if they are needed


class Trace:
    """The record of a run: arrays with an entry for the start, each recorded point and the end.

    Read it as ``run.trace``. F is the objective and ŵ its minimizer. Each array is computed when
    it is first read. A run whose iterates would fill more than 8 MiB is repeated for that, unless
    it had ``keep=True``.

    Examples
    --------
    >>> from stablearn import Problem, gd
    >>> trace = gd(Problem([1, 2], [1, 1], lam=0.25), passes=2, step=0.1).trace
    >>> trace.passes, trace.suboptimality.round(3)
    (array([0., 1., 2.]), array([0.375, 0.184, 0.09 ]))
    """

    def __init__(self, engine: Engine, start: Point, walk: Callable, test: Any, keep: bool) -> None:
        self._engine, self._problem, self._walk, self._keep = engine, engine.problem, walk, keep
        self._test = None if test is None else scorer(engine.problem, test)
        self._work = {0: (0.0, 0.0)}  # the passes and the seconds, by step
        self._start, self._kept = start, [start]

    def _record(self, point: Point, seconds: float) -> None:
        self._work[point.steps] = point.gradients / self._engine.m, seconds
        self._kept.append(point)
        if self._keep:
            check_memory((len(self), len(point.w)), "The iterates")
        elif len(self) * len(point.w) > _KEEP:
            self._kept = [point]

    def measure(self, function: Callable[[Array], Any]) -> Array:
        """Any function of the weights, at each recorded point.

        Parameters
        ----------
        function : function
            Takes the weights, and returns a number or an array.

        Returns
        -------
        ndarray
            Its values, one row for each point.
        """
        return np.array([function(w.copy()) for w in self._replay()])

    def _replay(self) -> Iterator[Array]:
        """The weights at each recorded point. If they were not kept, the run is repeated."""
        last = self._kept[-1]
        points = self._kept if len(self._kept) == len(self) else self._walk(self._start.w)
        yield self._start.w
        for point in progress(points, last.steps, "Measuring", lambda point: point.steps):
            if point.steps and point.steps in self._work:
                yield point.w
            if point.steps >= last.steps:
                break
        if not abs(point.w - last.w).max() <= 1e-9 * abs(last.w).max():
            raise ValueError("the data, step or weights have changed: run again with keep=True")

    @property
    def steps(self) -> Array:
        """The number of updates. For SVRG, of inner steps."""
        return np.array(list(self._work))

    @property
    def passes(self) -> Array:
        """Single-example gradients, divided by m."""
        return np.array([passes for passes, _ in self._work.values()])

    @property
    def seconds(self) -> Array:
        """Time spent training, without measuring and compiling."""
        return np.array([seconds for _, seconds in self._work.values()])

    @cached_property
    def iterates(self) -> Array:
        """The weights, one row for each point."""
        check_memory((len(self), self._problem.d), "The iterates")
        return self.measure(lambda w: w)

    @cached_property
    def _losses(self) -> Array:
        """All three at once, since the run may have to be repeated for them."""
        risk, test = self._problem.risk, self._test or (lambda w: np.nan)
        return self.measure(lambda w: (risk(w), self._problem.lam * w @ w, test(w))).T

    @property
    def training_loss(self) -> Array:
        """L_S(w), without the regularizer."""
        return self._losses[0]

    @property
    def objective(self) -> Array:
        """F(w) = L_S(w) + λ‖w‖²."""
        return self._losses[0] + self._losses[1]

    @property
    def test_loss(self) -> Array:
        """The mean loss on the run's ``test`` set, or the true risk if that is a distribution."""
        if self._test is None:
            raise ValueError("this run had no test set: give it test=(X_test, y_test)")
        return self._losses[2]

    @cached_property
    def _minimizer(self) -> Array:
        if not isinstance(self._problem, Problem):
            raise ValueError("a network has no certified minimizer: use rho2, or measure(function)")
        return rlm(self._problem).w

    @cached_property
    def _excesses(self) -> Array:
        """L_S(w) - L_S(ŵ) and F(w) - F(ŵ).

        Subtracting two close losses leaves only rounding. The trapezoid rule on their slopes does
        not, so it is used wherever the two agree to within that rounding.
        """
        best, X, y, lam = self._minimizer, self._problem.X, self._problem.y, self._problem.lam
        loss, p = self._problem.loss, X @ best
        least, slopes = loss(p, y), loss.slope(p, y)
        rounding = 8 * EPS * (abs(least) + abs(slopes * p))

        def excess(w: Array) -> tuple[float, float]:
            move = X @ (u := w - best)
            rise, area = loss(p + move, y) - least, move * (slopes + loss.slope(p + move, y)) / 2
            risk = np.where(abs(rise - area) <= rounding, area, rise).mean()
            return risk, max(risk + lam * u @ (w + best), lam * u @ u)  # F is 2λ-strongly convex

        return self.measure(excess).T

    @property
    def suboptimality(self) -> Array:
        """F(w) - F(ŵ). It keeps its digits even when it is far smaller than F."""
        return self._excesses[1]

    @property
    def rho0(self) -> Array:
        """L_S(w) - L_S(ŵ). It can be negative, as ŵ minimizes F and not L_S."""
        return self._excesses[0]

    @cached_property
    def rho1(self) -> Array:
        """‖w - ŵ‖²."""
        return self.measure(lambda w: np.sum((w - self._minimizer) ** 2))

    @cached_property
    def rho2(self) -> Array:
        """‖∇F(w)‖²."""
        return self.measure(lambda w: np.sum(self._engine.gradient(w) ** 2))

    def __len__(self) -> int:
        return len(self._work)

    def __repr__(self) -> str:
        return f"Trace({len(self)} points over {self.passes[-1]:g} passes)"


def scorer(problem: Any, test: Any, names: Any = ("X_test", "y_test")) -> Callable[[Array], float]:
    """The mean loss of any weights on a pair (X, y), or their true risk on a distribution."""
    if isinstance(test, Distribution) and type(problem) is Problem:
        test.risk(np.zeros(problem.d), problem.loss)  # any mismatch shows before training
        return lambda w: test.risk(w, problem.loss)
    if not isinstance(test, tuple | list) or len(test) != 2:
        raise ValueError("test must be a pair (X, y) or, for a linear model, a distribution")
    X, y = problem.encode(*test, names)
    return lambda w: float(problem.encoded_losses(w, X, y).mean())
