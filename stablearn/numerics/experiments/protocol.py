"""Run a task with the paper's printed steps, and again with steps tuned on an equal budget.

A pass is m single-example gradients, so an SVRG stage of T steps costs 1 + 2T/m passes. The data
stay fixed, and the seeds vary the optimizers' draws and a network's starting point.
"""

import itertools
import shlex
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from ..inputs import Array, choose, count, positive
from ..optimizers.gd import gd
from ..optimizers.rlm import rlm
from ..optimizers.running import DivergenceError
from ..optimizers.schedules import Schedule
from ..optimizers.sgd import sgd
from ..optimizers.svrg import svrg
from ..optimizers.trace import scorer
from ..progress import progress
from .files import Examples, Location
from .records import Curves, Record, step_key
from .tasks import TASKS, Data, load, model, public_name, split

TRIALS = 7  # the tuning runs that each method gets
MAX_PASSES, MAX_SEEDS = 100_000, 1000
_KEEP = 2**27  # weights; a run with more is repeated to measure it, which saves the memory
_OPTIMIZERS: dict[str, Any] = {"GD": gd, "SGD": sgd, "SVRG": svrg}

# A method, its step, and SVRG's inner loop as a multiple of m.
Plan = tuple[str, float | Schedule, int]


def reproduce(
    task: str,
    data: Location | None = None,
    test: Location | None = None,
    *,
    passes: int | None = None,
    seeds: int = 5,
    seed: int = 0,
    lam: float | None = None,
) -> Record:
    """The learning curves of GD, SGD and SVRG on one of the paper's tasks.

    Parameters
    ----------
    task
        ``"least-squares"``, ``"logistic"`` or ``"network"``.
    data, test
        The default is data that need no download. For the logistic task, ``"rcv1"`` or LIBSVM
        files. For the network, ``"cifar-10"``, ``"fashion-mnist"`` or a path to a copy of either.
    passes
        The length of every run. The default is 100, 50 or 22, by task.
    seeds, seed
        The number of runs of each method. ``seed`` draws or splits the data and tunes the steps,
        and the runs use the seeds after it.
    lam
        λ. The default is the paper's, 1/√m.

    Returns
    -------
    Record
        The curves of each method, with the printed steps and with tuned ones.

    Examples
    --------
    >>> record = reproduce("logistic", passes=2, seeds=1)
    >>> record.size, record["tuned", "SGD"].test_loss.shape
    ('427 training and 142 test examples', (1, 3))

    References
    ----------
    Meng, Wang, Chen, Wang, Ma and Liu, "Generalization error bounds for optimization algorithms
    via stability", AAAI 2017, Section 5.
    """
    paper = choose(TASKS, task, "task")
    passes = count(paper.passes if passes is None else passes, "passes", 2)
    seeds, seed = count(seeds, "seeds"), count(seed, "seed", 0)
    if passes > MAX_PASSES or seeds > MAX_SEEDS:
        raise ValueError(f"the limits are {MAX_PASSES} passes and {MAX_SEEDS} seeds")
    lam = None if lam is None else positive(lam, "lam")
    given = {"data": data, "test": test, "passes": passes, "seeds": seeds, "seed": seed, "lam": lam}
    words = [(f"--{key}", public_name(str(v))) for key, v in given.items() if v is not None]
    command = shlex.join(["stablearn", "reproduce", task, *sum(words, ()), "--out", "DIR"])
    # The bundled tasks gain nothing from more threads, which crawl on a busy machine.
    with threadpool_limits(1 if data is None else None, "blas"):
        examples = load(task, data, test, seed)
        lam = lam or len(examples.train[1]) ** -0.5
        record = _run(task, examples, recorded_passes(passes), seeds, seed, lam)
    return replace(record, about={"command": command, **record.about})


def _run(task: str, examples: Data, grid: Array, seeds: int, seed: int, lam: float) -> Record:
    classes = np.union1d(examples.train[1], examples.test[1]) if task == "network" else None
    build = partial(model, task, lam=lam, classes=classes)
    problem = build(examples.train, seed=seed)
    test_loss = scorer(problem, examples.test, ("the test set",) * 2)  # a file has no y_test
    about = {"version": version("stablearn"), "task": task, "seed": str(seed)}
    about |= examples.about | {"training examples": str(problem.m)}
    about |= {"test examples": str(len(examples.test[1])), "lambda": f"{lam:.7g}"}
    least = np.nan
    if task != "network":
        exact = rlm(problem).w
        least = problem.objective(exact)
        about["exact training loss"] = f"{problem.risk(exact):.7g}"
        about["exact test loss"] = f"{test_loss(exact):.7g}"

    def measure(w: Array) -> list[float]:
        risk = problem.risk(w)
        objective = risk + problem.lam * w @ w
        return [risk, test_loss(w), objective, objective - least]

    paper = TASKS[task]
    plans: dict[tuple[str, str], Plan] = {
        ("printed", "GD"): ("GD", paper.gd, 1),
        ("printed", "SGD, t in steps"): ("SGD", paper.sgd, 1),
        ("printed", "SGD, t in passes"): ("SGD", replace(paper.sgd, per="pass"), 1),
        ("printed", "SVRG"): ("SVRG", paper.svrg, paper.inner),
    }
    fitted, validation = split(examples.train, 1 / 5, seed)
    smaller = build(fitted, seed=seed)
    for method in progress(_OPTIMIZERS, 3, "Tuning"):
        factor = tune(smaller, method, validation, grid, seed)
        plans["tuned", method] = _scaled_default(problem, method, factor)
    del fitted, validation, smaller

    runs: dict[tuple[str, str], list[Array]] = {names: [] for names in plans}
    numbers = list(range(seed + 1, seed + 1 + seeds))
    for number, names in progress(itertools.product(numbers, plans), seeds * len(plans), task):
        problem = build(examples.train, seed=number)
        runs[names].append(learning_curve(problem, plans[names], grid, number, measure))
    for (setting, name), (method, step, inner) in plans.items():
        loop = f", inner loop {inner}m" if method == "SVRG" else ""
        about[step_key(setting, name)] = f"{step}{loop}"
    curves = {names: Curves(*np.transpose(found, (2, 0, 1))) for names, found in runs.items()}
    return Record(about, numbers, grid, curves)


def recorded_passes(last: int) -> Array:
    """Every pass at first, and then passes about a quarter apart, since measuring is costly.

    >>> recorded_passes(20).tolist()
    [0, 1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 18, 20]
    """
    grid = [0]
    while grid[-1] < last:
        grid.append(min(last, grid[-1] + max(1, grid[-1] // 4)))
    return np.array(grid)


def learning_curve(problem: Any, plan: Plan, grid: Array, seed: int, measure: Callable) -> Array:
    """For each budget in the grid, a measure of the last iterate that so many passes pay for.

    It is infinite from the point where the run diverged.
    """
    (method, step, inner), passes, m = plan, int(grid[-1]), problem.m
    options: dict[str, Any] = {} if method == "GD" else {"rng": seed}
    options |= {"inner": inner * m, "every": m // 2} if method == "SVRG" else {}
    try:
        keep = passes * problem.d < _KEEP
        trace = _OPTIMIZERS[method](problem, passes, step, keep=keep, **options).trace
        lost = np.zeros(len(grid), bool)
    except DivergenceError as error:
        trace = error.trace
        lost = (grid > trace.passes[-1]) | (grid == passes)
    points = np.searchsorted(trace.passes, grid + 1e-9) - 1
    with np.errstate(all="ignore"):
        found = {n: measure(w) for n, w in enumerate(trace._replay()) if n in points}
    values = np.array([found[point] for point in points])
    values[lost] = np.inf
    return values


def tune(problem: Any, method: str, validation: Examples, grid: Array, seed: int) -> float:
    """The multiple of the method's default step with the least area under its validation curve.

    The area rewards both falling early and ending low.
    """
    loss = scorer(problem, validation)

    def area(factor: float) -> float:
        curve = learning_curve(problem, _scaled_default(problem, method, factor), grid, seed, loss)
        return float(curve[1:] @ np.diff(grid))

    return search(area)


def search(score: Callable[[float], float]) -> float:
    """The best of `TRIALS` factors: walk from 1 by factors of 4, and refine around the best.

    >>> search(lambda factor: abs(factor - 8.2))
    8.0
    """
    scores, stride = {0.0: score(1)}, 2.0  # by the factor's logarithm
    while True:
        best = min(sorted(scores), key=scores.__getitem__)  # a tie goes to the smaller step
        if len(scores) == TRIALS:
            return 2**best
        if untried := [k for k in (best + stride, best - stride) if k not in scores]:
            scores[untried[0]] = score(2 ** untried[0])
        else:
            stride /= 2


def _scaled_default(problem: Any, method: str, factor: float) -> Plan:
    default = _OPTIMIZERS[method](problem, passes=0).step
    return method, Schedule(lambda t: factor * default(t), name=f"{factor:.3g} * {default}"), 1
