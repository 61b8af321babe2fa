"""Running a method: recording its points, stopping it, and giving the verdict."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np

from ..compiling import stopwatch
from ..inputs import MAX_MAGNITUDE, Array, as_weights, length, positive
from ..models.network import Network
from ..progress import progress
from ..solvers.objective import TOL, ConvergenceWarning, certify, goal
from .engines import Engine, LinearEngine, Point
from .rlm import abridged
from .schedules import Schedule
from .trace import Trace


class DivergenceError(ArithmeticError, ValueError):
    """The iterates blew up, because the step size is too large.

    Attributes
    ----------
    trace : Trace
        The run as far as it was finite, for plotting.

    Examples
    --------
    >>> from stablearn import Problem, gd
    >>> try:
    ...     gd(Problem([1, 2], [1, 1], lam=0.25), passes=10, step=2)
    ... except DivergenceError as error:
    ...     print(error.trace.iterates[:4, 0])
    [  0.   3. -12.  63.]
    """

    trace: Trace


@dataclass(frozen=True, repr=False, eq=False)
class Run:
    """What `gd`, `sgd` and `svrg` return.

    Attributes
    ----------
    w : ndarray
        The weights at the end.
    trace : Trace
        The losses and errors along the way.
    step : Schedule
        The step sizes that were used.

    Examples
    --------
    >>> from stablearn import Problem, gd
    >>> run = gd(Problem([1, 2], [1, 1], lam=0.25), passes=3, step=0.1)
    >>> run.w.round(4), round(run.distance, 3), run.converged
    (array([0.3285]), 1.029, False)
    """

    w: Array
    trace: Trace
    step: Schedule
    _verdict: Callable[[], tuple[float, bool]]

    @property
    def distance(self) -> float:
        """A certified bound on the distance ‖w - ŵ‖ to the minimizer; infinite for a network."""
        return self._verdict()[0]

    @property
    def converged(self) -> bool:
        """Whether ``distance`` is at most ``tol``, or 1e-8 if none was given.

        Small units do not make this easier. Weights shorter than 0.1 must be closer in
        proportion, up to ten significant digits.
        """
        return self._verdict()[1]

    @property
    def passes(self) -> float:
        """The passes spent."""
        return float(self.trace.passes[-1])

    def __repr__(self) -> str:
        return f"Run(w={abridged(self.w)}, passes={self.passes:g}, converged={self.converged})"


def run(
    name: str, F: Engine, walk: Callable[[Array], Iterator[Point]], eta: Schedule, steps: int,
    start: Any, tol: float | None, test: Any, keep: bool, every: int, certify_every: int,
) -> Run:  # fmt: skip
    """Follow a method for so many steps, or until it is within ``tol`` of the minimizer.

    ``walk(start)`` yields a point after each chunk of work.
    """
    if tol is not None and isinstance(F.problem, Network):
        raise ValueError("a network is not convex, so no distance can be certified: leave out tol")
    verdict = partial(_verdict, F, TOL if tol is None else positive(tol, "tol"))
    default = getattr(F.problem, "start", np.zeros(F.problem.d))
    first = Point(0, 0, (default if start is None else as_weights(start, F.problem.d)).copy())
    trace, point = Trace(F, first, walk, test, keep), first
    with np.errstate(all="ignore"), stopwatch() as seconds:
        for point in progress(walk(first.w), steps, name, lambda point: point.steps):
            if not length(point.w) < MAX_MAGNITUDE:
                break
            done = tol is not None and point.steps % certify_every == 0 and verdict(point.w)[1]
            if done or point.steps == steps or point.steps % every == 0:
                trace._record(point, seconds())
            if done:
                break
        # Only the end is judged by size: a decreasing step may overshoot wildly and recover.
        if not length(point.w) < MAX_MAGNITUDE or F.blown_up(point.w, first.w):
            error = DivergenceError(
                f"{name} diverged within {point.steps} steps: its step size, {eta}, is too large. "
                f"Try {1 / F.smoothness(whole=name == 'GD'):.3g} or less, or step=None"
            )
            error.trace = trace
            raise error
    result = Run(point.w.copy(), trace, eta, cache(partial(verdict, point.w, final=True)))
    if tol is not None and not result.converged:
        got = f"{result.distance:.0e}, on weights of length {length(result.w):.0e}"
        message = f"after {result.passes:g} passes {name} is certified only to {got}"
        warnings.warn(f"{message}: allow more passes, or use rlm", ConvergenceWarning, stacklevel=3)
    return result


def _verdict(F: Engine, tol: float, w: Array, final: bool = False) -> tuple[float, bool]:
    """A bound on the distance from w to the minimizer, and whether that counts as converged."""
    if not isinstance(F, LinearEngine):
        return np.inf, False
    if final:  # the bound rests on a user's loss being convex
        F.loss.check(F.problem.X @ w, F.problem.y)
    target = goal(F.objective, tol, length(w))
    _, distance = certify(F.objective, w, F.full_pass(w)[1], target)
    return distance, bool(distance <= target)
