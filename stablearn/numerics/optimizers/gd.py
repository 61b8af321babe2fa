"""Gradient descent (GD)."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from ..inputs import Array, count
from .engines import Engine, Point, engine_for
from .running import Run, run
from .schedules import Schedule, Step, as_schedule, decreasing


def descend(F: Engine, eta: Schedule, T: int, w: Array) -> Iterator[Point]:
    """The method: T steps against the gradient of the objective."""
    for t in range(1, T + 1):
        w = w - eta(t) * F.gradient(w)
        yield Point(t, t * F.m, w)


def gd(
    problem: Any,
    passes: int = 100,
    step: Step = None,
    *,
    start: Any = None,
    tol: float | None = None,
    every: int = 1,
    test: Any = None,
    keep: bool = False,
) -> Run:
    """Gradient descent: w ← w - η∇F(w), where F(w) = L_S(w) + λ‖w‖².

    If F is convex and Λ-smooth, each step of size 1/Λ multiplies F(w) - F(ŵ) by at most
    1 - 2λ/Λ. Columns of very different sizes make Λ large and progress slow, and then
    ``converged`` is false: standardize them, or use `rlm`.

    Parameters
    ----------
    problem : Problem, KernelProblem or Network
        The objective F.
    passes : int
        The number of steps. Each costs one pass over the data.
    step : float, function or Schedule, optional
        The step size η, or a function of t = 1, 2, ... that gives it. The default is 1/Λ, or a
        decreasing step if the loss has a kink.
    start : array, optional
        The first iterate. The default is 0, or a network's ``start``.
    tol : float, optional
        Stop at the first step that is certified to be this close to the minimizer (see
        `Run.converged`), and warn if the passes run out first.
    every : int
        The number of steps between the points of the trace.
    test : (X, y) or Distribution, optional
        The examples on which the trace measures ``test_loss``.
    keep : bool
        Store the trace's iterates however large they are, so that reading it repeats no work.

    Returns
    -------
    Run
        The weights ``w``, their ``trace``, and a certified ``distance`` to the minimizer.

    Raises
    ------
    DivergenceError
        If the step is so large that the iterates blow up.

    References
    ----------
    Y. Nesterov, *Introductory Lectures on Convex Optimization: A Basic Course*, Springer.
    Cited through Meng et al., arXiv:1609.08397. Chapter 8 of the book proves the rate.

    Examples
    --------
    >>> from stablearn import Problem
    >>> gd(Problem([1, 2], [1, 1], loss="squared", lam=0.25), passes=1)
    Run(w=[0.5], passes=1, converged=True)
    """
    F, passes = engine_for(problem), count(passes, "passes", 0)
    if step is None:
        smoothness = F.smoothness(whole=True)
        step = 1 / smoothness if F.smooth else decreasing(smoothness, F.lam, 1)
    eta, every = as_schedule(step), count(every, "every")
    walk = partial(descend, F, eta, passes)
    return run("GD", F, walk, eta, passes, start, tol, test, keep, every=every, certify_every=1)
