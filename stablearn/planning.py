"""How long to train: the proved rates, solved for the number of steps.

`plan` does this in numbers for one problem. `convex_counts` and `nonconvex_counts` do it in
symbols, which gives the paper's Tables 1 and 2.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import sympy

from . import bounds
from .bounds.bound import Bound
from .numerics.inputs import positive
from .numerics.models.problem import Problem
from .numerics.optimizers.gd import gd
from .numerics.optimizers.running import Run
from .numerics.optimizers.schedules import inverse_time
from .numerics.optimizers.sgd import sgd
from .numerics.optimizers.svrg import svrg

__all__ = ["plan", "Plan", "Budget", "in_units", "steps_to", "Formulas"]
__all__ += ["convex_counts", "nonconvex_counts"]

SVRG_STEP = sympy.Rational(1, 10)  # in units of 1/Λ, as in the SVRG halving theorem
kappa, eps, m, _T = sympy.symbols("kappa varepsilon m T", positive=True)
_LATEX = {"ln_notation": True, "fold_frac_powers": True, "root_notation": False}


@dataclass(frozen=True)
class Budget:
    """A run from w = 0 that is long enough, and its cost. `plan` makes these.

    Attributes
    ----------
    name
        ``"GD"``, ``"SGD"``, ``"averaged SGD"`` or ``"SVRG"``.
    iterations
        The number of steps. For SVRG, the inner steps of all stages together.
    gradients
        Their cost in single-example gradients.
    options
        The optimizer's arguments, such as the step size, for which the count holds.
    problem
        The problem to train on.
    method
        The optimizer.

    Examples
    --------
    >>> budget = plan(Problem([1, 2], [1, 1], lam=0.25), eps=1e-6).gd
    >>> budget.iterations, budget.run().w.round(6)
    (130, array([0.5]))
    """

    name: str
    iterations: int
    gradients: int
    options: dict[str, Any]
    problem: Problem = field(repr=False)
    method: Callable[..., Run] = field(repr=False)

    @property
    def passes(self) -> float:
        """The cost in passes over the data."""
        return self.gradients / self.problem.m

    def run(self, rng: Any = 0, **options: Any) -> Run:
        """Train as planned, and return the optimizer's ``Run``.

        Parameters
        ----------
        rng
            The seed or generator of the draws, which GD ignores.
        **options
            Further arguments of the optimizer, such as ``test``.
        """
        draws = {} if self.method is gd else {"rng": rng}
        return self.method(self.problem, **(self.options | draws | options))


@dataclass(frozen=True, repr=False)
class Plan:
    """A `Budget` for each optimizer that has a theorem for the problem. `plan` returns one.

    Attributes
    ----------
    error
        What the training makes small: the ``"suboptimality"``, or the ``"optimization term"`` of
        the optimizer's bound on the risk.
    target
        The error is at most this, in expectation.
    gd
        GD's budget, or None.
    sgd
        SGD's budget, or None.
    svrg
        SVRG's budget, or None.
    notes
        Why a budget is missing, and what the plan assumes.

    Examples
    --------
    >>> hinge = plan(Problem([1, -1], [1, -1], "hinge", lam=0.5), eps=0.1)
    >>> hinge.gd, hinge.sgd.iterations
    (None, 79)
    """

    error: str
    target: float
    gd: Budget | None
    sgd: Budget | None
    svrg: Budget | None
    notes: tuple[str, ...]

    @property
    def budgets(self) -> list[Budget]:
        """Those that exist."""
        return [budget for budget in (self.gd, self.sgd, self.svrg) if budget]

    def __repr__(self) -> str:
        rows = [f"{b.name:<13} {b.iterations:>13,} {b.passes:>13,.1f}" for b in self.budgets]
        head = [
            f"Enough for an expected {self.error} of at most {self.target:.3g}:",
            f"{'iterations':>27}{'passes':>14}",
        ]
        return "\n".join([*(head if rows else []), *rows, *self.notes])


def plan(problem: Problem, eps: float | None = None, *, max_norm: float | None = None) -> Plan:
    """The training that provably suffices for GD, SGD and SVRG, on a convex loss.

    Parameters
    ----------
    problem
        A `Problem` or `KernelProblem`.
    eps
        The expected suboptimality f_S(w) - f_S(ŵ) to reach. By default, the goal is instead that
        the optimization term of each optimizer's risk bound is at most the stability term
        ρ²/(λm). The risk bounds need a Lipschitz and smooth loss; for any other, the goal is a
        suboptimality of ρ²/(λm), with ρ the longest gradient at 0 if there is no such constant.
    max_norm
        A bound on ‖x‖ in the whole population; for a kernel, on √k(x, x). A promise about the risk
        needs it, since a sample may lack the longest examples. Without it, ρ and β are the
        sample's, and the plan speaks only of how well this sample's objective is minimized.

    Returns
    -------
    Plan
        The counts, which print as a table. Each can be run.

    Examples
    --------
    >>> plan(Problem([1, -1] * 50, [1, -1] * 50, loss="logistic", lam=0.125), max_norm=1)
    Enough for an expected optimization term of at most 0.08:
                     iterations        passes
    GD                        7           7.0
    SGD                     400           4.0
    SVRG                    700          21.0
    This assumes ‖x‖ ≤ 1 in the whole population.
    """
    if not isinstance(problem, Problem):
        raise TypeError(
            f"plan needs a convex Problem or KernelProblem, not a {type(problem).__name__}"
        )
    reach = problem.max_norm if max_norm is None else positive(max_norm, "max_norm")
    if reach < problem.max_norm * (1 - 1e-12):  # rows scaled to length 1 may round above it
        raise ValueError(f"max_norm is {reach:g}, but an example has norm {problem.max_norm:g}")
    loss, lam, notes = problem.loss, problem.lam, []
    lipschitz, smooth = loss.lipschitz is not None, loss.smoothness is not None
    # A convex loss lies above its tangent at 0, so the slope there bounds the starting error.
    rho = reach * (loss.lipschitz or float(abs(loss.slope(np.zeros(problem.m), problem.y)).max()))
    if rho == 0:
        raise ValueError("there is nothing to train: every example's gradient is zero at w = 0")
    beta = (loss.smoothness or 0.0) * reach**2
    for_risk = eps is None and lipschitz and smooth
    floor = bounds.lipschitz_gap_sharp(rho=rho, lam=lam, m=problem.m)
    target = floor if eps is None else positive(eps, "eps")

    if not lipschitz:
        notes.append(f"No SGD count: the {loss.name} loss has no Lipschitz constant.")
    if not smooth:
        notes.append(f"No GD or SVRG count: the {loss.name} loss has no smoothness constant.")
    if for_risk and max_norm is not None:
        notes.append(f"This assumes ‖x‖ ≤ {reach:g} in the whole population.")
    elif eps is None:
        missing = "max_norm, a bound on ‖x‖ in the population" if for_risk else "both constants"
        notes.append(f"No guarantee on the risk: that needs {missing}.")

    def attempt(name: str, budget: Callable[..., Budget]) -> Budget | None:
        try:
            return budget(problem, target, rho, beta, for_risk)
        except ValueError as error:  # the count is past the range of floats
            notes.append(f"No {name} count. {error}")
            return None

    for_gd, for_svrg = (attempt("GD", _gd), attempt("SVRG", _svrg)) if smooth else (None, None)
    for_sgd = attempt("SGD", _sgd) if lipschitz else None
    error = "optimization term" if for_risk else "suboptimality"
    return Plan(error, target, for_gd, for_sgd, for_svrg, tuple(notes))


def _gd(problem: Problem, target: float, rho: float, beta: float, for_risk: bool) -> Budget:
    at = {"beta": beta, "lam": problem.lam}
    if for_risk:  # with B = 0, the learning curve is the floor plus the optimization term
        T = bounds.gd_learning_curve.iterations(2 * target, rho=rho, m=problem.m, B=0, **at)
    else:
        start = bounds.starting_error(rho=rho, lam=problem.lam)
        T = bounds.gd_suboptimality.iterations(target, initial_error=start, **at)
    options = {"passes": T, "step": 1 / (beta + 2 * problem.lam)}
    return Budget("GD", T, T * problem.m, options, problem, gd)


def _sgd(problem: Problem, target: float, rho: float, beta: float, for_risk: bool) -> Budget:
    at = {"rho": rho, "lam": problem.lam}
    if for_risk:  # this learning curve has the floor twice
        T = bounds.sgd_learning_curve.iterations(3 * target, beta=beta, m=problem.m, B=0, **at)
        options = {"steps": T, "step": inverse_time(1 / (2 * problem.lam))}
        return Budget("SGD", T, T, options, problem, sgd)
    T = bounds.averaged_sgd_suboptimality.iterations(target, **at)
    options = {"steps": T, "step": inverse_time(1 / problem.lam, offset=1), "average": "weighted"}
    return Budget("averaged SGD", T, T, options, problem, sgd)


def _svrg(problem: Problem, target: float, rho: float, beta: float, for_risk: bool) -> Budget:
    lam, smoothness = problem.lam, beta + 2 * problem.lam
    goal = target * lam / smoothness if for_risk else target  # Corollary 3.4 charges Λ/λ for it
    step, start = float(SVRG_STEP) / smoothness, bounds.starting_error(rho=rho, lam=lam)
    inner = bounds.svrg_stage.iterations(1 / 2, initial_error=1, eta=step, beta=beta, lam=lam)
    stages = max(0, math.ceil(math.log2(start) - math.log2(goal)))
    options = {"stages": stages, "inner": inner, "step": step, "snapshot": "mean"}
    return Budget("SVRG", stages * inner, stages * (problem.m + 2 * inner), options, problem, svrg)


class Formulas(dict[str, tuple[Any, ...]]):
    """Named rows of sympy expressions, which a notebook shows as a table.

    Parameters
    ----------
    rows
        A dictionary from the name of each row to its expressions.
    columns
        The heading of each column.

    Examples
    --------
    >>> Formulas({"SGD": (2 * kappa * m,)}, ("iterations",))
    {'SGD': (2*kappa*m,)}
    """

    def __init__(self, rows: Any, columns: tuple[str, ...] = ("iterations", "gradients")) -> None:
        super().__init__(rows)
        self.columns = columns

    def _repr_markdown_(self) -> str:
        lines = [("", *self.columns), ("---",) * (len(self.columns) + 1)]
        for name, row in self.items():
            entries = (sympy.latex(entry, **_LATEX) for entry in row)
            lines.append((name, *(rf"$\displaystyle {entry}$" for entry in entries)))
        return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def in_units(bound: Bound, **values: Any) -> Any:
    """A bound in terms of κ, with Λ, ρ and the starting error 1 by default.

    Then λ = 1/(2κ) and β = 1 - 1/κ.

    Parameters
    ----------
    bound
        One of ``stablearn.bounds``.
    **values
        Numbers or sympy expressions for any of its arguments.

    Returns
    -------
    sympy.Expr
        The bound, with the condition number as the symbol ``planning.kappa``.

    Examples
    --------
    >>> in_units(bounds.sgd_distance)
    4*kappa**2/T
    """
    units = {"Lambda": 1, "rho": 1, "initial_error": 1, "initial_rho_1": 1}
    values = units | {"lam": 1 / (2 * kappa), "beta": 1 - 1 / kappa} | values
    known = {symbol: values[name] for name, symbol in bound.symbols.items() if name in values}
    return bound.expr.subs(known, simultaneous=True)


def steps_to(target: Any, bound: Bound, **values: Any) -> Any:
    """The T at which ``in_units(bound, **values)`` equals the target.

    Parameters
    ----------
    target
        A number or a sympy expression, such as the symbol ``planning.eps``.
    bound
        One of ``stablearn.bounds`` that depends on T.
    **values
        Numbers or sympy expressions for any of its other arguments.

    Returns
    -------
    sympy.Expr
        The number of steps, not rounded.

    Examples
    --------
    >>> steps_to(eps, bounds.sgd_distance)
    4*kappa**2/varepsilon
    """
    (steps,) = sympy.solve(in_units(bound, **values).subs(bound.symbols["T"], _T) - target, _T)
    return steps


def convex_counts() -> Formulas:
    """Iterations and single gradients that suffice for an error ε: the paper's Table 1.

    The error is the squared distance for SGD, and the suboptimality for the others. The units are
    those of `in_units`.

    Returns
    -------
    Formulas
        A row for each of GD, SGD, averaged SGD and SVRG.

    Examples
    --------
    >>> convex_counts()["GD"]
    (kappa*log(1/varepsilon), kappa*m*log(1/varepsilon))
    """
    exact = steps_to(eps, bounds.gd_suboptimality)
    # exact/κ rises towards its limit, so the limit is enough for every κ.
    descent = kappa * sympy.limit(exact / kappa, kappa, sympy.oo)
    descent = descent.subs(sympy.log(eps), -sympy.log(1 / eps))
    plain = steps_to(eps, bounds.sgd_distance)
    averaged = sympy.expand(steps_to(eps, bounds.averaged_sgd_suboptimality))
    inner = steps_to(sympy.S.Half, bounds.svrg_stage, eta=SVRG_STEP)
    stages = sympy.log(1 / eps, 2)
    return Formulas(
        {
            "GD": (descent, m * descent),
            "SGD": (plain, plain),
            "averaged SGD": (averaged, averaged),
            "SVRG": (inner * stages, (m + 2 * inner) * stages),
        }
    )


def nonconvex_counts() -> Formulas:
    """Iterations and single gradients that suffice for a squared gradient of ε, without convexity.

    SGD's noise has variance 1. The SVRG row is no consequence of our rates. It is an order of
    magnitude from Reddi et al. (2016), cited through the paper.

    Returns
    -------
    Formulas
        A row for each of GD, SGD and SVRG.

    Examples
    --------
    >>> nonconvex_counts()["GD"]
    (2/varepsilon, 2*m/varepsilon)
    """
    rate = bounds.nonconvex_gradient
    descent = steps_to(eps, rate, sigma=0, eta=1)
    eta = rate.symbols["eta"]
    (best,) = sympy.solve(in_units(rate, sigma=1, T=_T).diff(eta), eta)
    noisy = steps_to(eps, rate, sigma=1, eta=best)
    cited = (1 / eps, m + m ** sympy.Rational(2, 3) / eps)
    return Formulas({"GD": (descent, m * descent), "SGD": (noisy, noisy), "SVRG (cited)": cited})
