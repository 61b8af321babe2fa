"""Stochastic variance-reduced gradient (SVRG)."""

from collections.abc import Iterator
from typing import Any, Literal

from ..inputs import Array, choose, count, positive
from .engines import Engine, Point, engine_for
from .running import Run, run
from .schedules import Step, as_averaging, as_schedule, decreasing
from .stochastic import Draws, Path


def svrg_step(F: Engine, w: Array, eta: float, i: Array, snapshot: Array) -> Array:
    """The method: SGD's step, less the error that example i makes at the snapshot.

    The full gradient at the snapshot is computed once. `Path` repeats this step, or runs a
    compiled loop that gives the same iterates.
    """
    return w - eta * (F.gradient(w, i) - F.gradient(snapshot, i) + F.gradient(snapshot))


def svrg_stages(path: Path, inner: int, steps: int) -> Iterator[Point]:
    """Each stage takes ``inner`` steps from a snapshot, and ends at the next one."""
    while path.t < steps:
        yield from path.take(min(inner, steps - path.t), svrg_step, snapshot=path.w)


def svrg(
    problem: Any,
    passes: float | None = None,
    step: Step = None,
    inner: int | None = None,
    rng: Any = 0,
    tol: float | None = None,
    *,
    indices: Any = None,
    stages: int | None = None,
    snapshot: Literal["last", "mean"] = "last",
    batch: int = 1,
    start: Any = None,
    every: int | None = None,
    test: Any = None,
    keep: bool = False,
) -> Run:
    """Stochastic variance-reduced gradient: w ← w - η(∇fᵢ(w) - ∇fᵢ(w̃) + ∇F(w̃)).

    Here F is the objective and fᵢ(w) = ℓ(w, zᵢ) + λ‖w‖². A stage computes ∇F at the snapshot w̃,
    takes T steps from w₀ = w̃ on random examples i, and chooses the next snapshot. The noise
    vanishes at the minimizer, so with a smooth convex loss a constant step converges
    geometrically.

    Parameters
    ----------
    problem : Problem, KernelProblem or Network
        The objective F.
    passes : float, optional
        The length of the run. A stage costs 1 + 2·T·batch/m passes, even where a gradient is
        stored, and the last is cut short to fit. The default is all of ``indices``, or 60.
    step : float, function or Schedule, optional
        The step size η, or a function of t = 1, 2, ..., which runs on across stages. The default
        is 1/(3Λ + λT/2), where Λ is the largest smoothness of an fᵢ, or SGD's decreasing step if
        the loss has a kink.
    inner : int, optional
        The number T of steps in a stage. The default is m/batch, which makes a stage 3 passes.
    rng : int or numpy.random.Generator
        With a seed, the examples are the independent uniform draws
        ``numpy.random.default_rng(rng).integers(m, size=steps * batch)``.
    tol : float, optional
        Stop at the first snapshot that is certified to be this close to the minimizer (see
        `Run.converged`), and warn if the passes run out first.
    indices : sequence of int or "shuffle", optional
        The examples to use instead of random ones, in order, or a new permutation each pass.
    stages : int, optional
        The length of the run in stages, in place of ``passes``.
    snapshot : {"last", "mean"}
        The next snapshot: the stage's last iterate, or the mean of the T before it.
    batch : int
        The number of examples whose gradients are averaged in a step.
    start : array, optional
        The first iterate. The default is 0, or a network's ``start``.
    every : int, optional
        The number of steps between the points of the trace. The default is one stage. A point at
        the end of a stage is the new snapshot.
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
    R. Johnson and T. Zhang, "Accelerating stochastic gradient descent using predictive variance
    reduction", NeurIPS 2013.
    Cited through Meng et al., arXiv:1609.08397. Chapter 8 of the book proves the rate.

    Examples
    --------
    >>> from stablearn import Problem
    >>> svrg(Problem([1, 2], [1, 1], loss="squared", lam=0.25), passes=150)
    Run(w=[0.5], passes=150, converged=True)
    """
    F = engine_for(problem)
    draws = Draws(F.m, batch, indices, rng)
    inner = max(1, round(draws.per_pass)) if inner is None else count(inner, "inner")
    every = inner if every is None else count(every, "every")
    steps = draws.check(_length(passes, stages, inner, draws))
    weight = as_averaging(choose({"last": False, "mean": True}, snapshot, "snapshot"))
    if step is None and F.smooth:
        # A stage shrinks the error by exp(-2ληT) and adds noise that grows with ηΛ: balance them.
        step = 1 / (3 * F.smoothness() + F.lam * inner / 2)
    eta = as_schedule(decreasing(F.smoothness(), F.lam, draws.per_pass) if step is None else step)

    def walk(w: Array) -> Iterator[Point]:
        return svrg_stages(Path(F, w, eta, draws, weight, every), inner, steps)

    return run("SVRG", F, walk, eta, steps, start, tol, test, keep, every, certify_every=inner)


def _length(passes: float | None, stages: int | None, inner: int, draws: Draws) -> int:
    """The number of steps, over all the stages."""
    if passes is not None and stages is not None:
        raise ValueError("give passes or stages, not both")
    if stages is not None:
        return count(stages, "stages", 0) * inner
    if passes == 0 or (passes is None and draws.given):
        return draws.given if passes is None else 0
    gradients = round(positive(60 if passes is None else passes, "passes") * draws.m)
    whole, rest = divmod(gradients, draws.m + 2 * inner * draws.batch)
    if steps := whole * inner + max(0, rest - draws.m) // (2 * draws.batch):
        return steps
    raise ValueError(f"passes={passes} is too few: SVRG spends a pass before its first step")
