"""Stochastic gradient descent (SGD)."""

from collections.abc import Iterator
from typing import Any

from ..inputs import Array, count, positive
from .engines import Engine, Point, engine_for
from .running import Run, run
from .schedules import Step, as_averaging, as_schedule, decreasing
from .stochastic import Draws, Path


def sgd_step(F: Engine, w: Array, eta: float, i: Array) -> Array:
    """The method: a step against the gradient on a random example i, or on a batch of them.

    `Path` repeats this, or runs a compiled loop that gives the same iterates.
    """
    return w - eta * F.gradient(w, i)


def sgd(
    problem: Any,
    passes: float | None = None,
    step: Step = None,
    rng: Any = 0,
    indices: Any = None,
    *,
    steps: int | None = None,
    average: Any = None,
    batch: int = 1,
    start: Any = None,
    tol: float | None = None,
    every: int | None = None,
    test: Any = None,
    keep: bool = False,
) -> Run:
    """Stochastic gradient descent: wₜ₊₁ = wₜ - ηₜ∇fᵢ(wₜ), with a random example i at each step.

    Here fᵢ(w) = ℓ(w, zᵢ) + λ‖w‖², so ∇fᵢ is on average the gradient of the objective. Its noise
    does not vanish at the minimizer, so the steps must shrink, and the error falls only like 1/t
    at best.

    Parameters
    ----------
    problem : Problem, KernelProblem or Network
        The objective.
    passes : float, optional
        The length of the run, in passes of m examples. The default is all of ``indices``, or 10.
    step : float, function or Schedule, optional
        The step size η, or a function of t = 1, 2, ... that gives it. The default is
        1/(Λ(1 + √p) + λt) after p passes, where Λ is the largest smoothness of an fᵢ.
    rng : int or numpy.random.Generator
        With a seed, the examples are the independent uniform draws
        ``numpy.random.default_rng(rng).integers(m, size=steps * batch)``.
    indices : sequence of int or "shuffle", optional
        The examples to use instead of random ones, in order, or a new permutation each pass.
    steps : int, optional
        The length T of the run in steps, in place of ``passes``.
    average : {"mean", "weighted"} or function, optional
        Return and trace an average of w₁, ..., w_T in place of the last iterate. The weight of wₜ
        is 1 for ``"mean"``, t for ``"weighted"``, or the function's value at t.
    batch : int
        The number of examples whose gradients are averaged in a step.
    start : array, optional
        The first iterate. The default is 0, or a network's ``start``.
    tol : float, optional
        Stop at the first point of the trace that is certified to be this close to the minimizer
        (see `Run.converged`), and warn if the passes run out first.
    every : int, optional
        The number of steps between the points of the trace. The default is one pass.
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
    A. Rakhlin, O. Shamir and K. Sridharan, "Making gradient descent optimal for strongly convex
    stochastic optimization", arXiv:1109.5647.
    Cited through Meng et al., arXiv:1609.08397. Chapter 8 of the book proves the rate.

    Examples
    --------
    >>> from stablearn import Problem
    >>> problem = Problem([1, 2], [1, 1], loss="squared", lam=0.25)
    >>> sgd(problem, step=0.1, indices=[0, 1], every=1).trace.iterates.ravel()
    array([0.   , 0.1  , 0.255])
    """
    F = engine_for(problem)
    draws, weight = Draws(F.m, batch, indices, rng), as_averaging(average)
    T = draws.check(_length(passes, steps, draws))
    every = max(1, round(draws.per_pass)) if every is None else count(every, "every")
    eta = as_schedule(decreasing(F.smoothness(), F.lam, draws.per_pass) if step is None else step)

    def walk(w: Array) -> Iterator[Point]:
        return Path(F, w, eta, draws, weight, every).take(T, sgd_step)

    return run("SGD", F, walk, eta, T, start, tol, test, keep, every=every, certify_every=every)


def _length(passes: float | None, steps: int | None, draws: Draws) -> int:
    """The number of steps."""
    if passes is not None and steps is not None:
        raise ValueError("give passes or steps, not both")
    if steps is not None:
        return count(steps, "steps", 0)
    if passes is None:
        return draws.given or max(1, round(10 * draws.per_pass))
    return 0 if passes == 0 else max(1, round(positive(passes, "passes") * draws.per_pass))
