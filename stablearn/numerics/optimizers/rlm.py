"""Regularized loss minimization (chapter 1): the exact minimizer that GD, SGD and SVRG approach."""

from dataclasses import dataclass

from ..inputs import Array, length, positive
from ..models.problem import Problem, checked
from ..solvers.choice import solve
from ..solvers.objective import TOL, certified, goal, objective_of


def rlm(problem: Problem, tol: float = TOL) -> "Fit":
    """Regularized loss minimization: ŵ = argmin of L_S(w) + λ‖w‖², to a certified distance.

    The objective is 2λ-strongly convex, so any w has ‖w - ŵ‖ ≤ ‖gradient at w‖/(2λ). A solver
    runs until a bound of this kind, with an allowance for rounding, is below ``tol``. Smooth losses
    are solved by Newton's method, the hinge and absolute losses by an active-set method, and large
    or sparse problems by dual coordinate descent.

    Parameters
    ----------
    problem
        The sample, the loss and λ.
    tol
        The distance to certify. For weights shorter than 0.1 it shrinks in proportion, so that
        small units cost no digits.

    Returns
    -------
    Fit
        The weights ``w``, and their certified ``distance``. Where floating point cannot reach
        ``tol``, ``converged`` is false and a `ConvergenceWarning` says how far it got.

    References
    ----------
    Nocedal and Wright, *Numerical Optimization* (2006), for Newton's method, as cited by argmin's
    documentation. Shalev-Shwartz and Zhang, "Stochastic dual coordinate ascent methods for
    regularized loss minimization" (2013), as cited by ML.NET's.

    Examples
    --------
    >>> rlm(Problem([1, 2], [1, 1], loss="squared", lam=0.25))
    Fit(w=[0.5], converged=True)
    >>> rlm(Problem([1, -2], ["yes", "no"], loss="hinge", lam=0.1))
    Fit(w=[1], converged=True)
    """
    objective, tol = objective_of(checked(problem)), positive(tol, "tol")
    w, error = solve(objective, tol)
    return Fit(w, certified(error, tol), distance=error / tol * goal(objective, tol, length(w)))


@dataclass(frozen=True, repr=False, eq=False)
class Fit:
    """The result of `rlm`.

    Attributes
    ----------
    w : array
        The weights.
    converged : bool
        Whether ``distance`` is as small as was asked.
    distance : float
        A bound on ‖w - ŵ‖.

    Examples
    --------
    >>> fit = rlm(Problem([1, 2], [1, 1], loss="squared", lam=0.25))
    >>> fit.w.round(9), fit.distance < 1e-8
    (array([0.5]), True)
    """

    w: Array
    converged: bool
    distance: float

    def __repr__(self) -> str:
        return f"Fit(w={abridged(self.w)}, converged={self.converged})"


def abridged(w: Array) -> str:
    """The first few weights, without the rounding error that differs between machines."""
    noise = 1e-14 * length(w)
    shown = [f"{weight:.4g}" if abs(weight) > noise else "0" for weight in w[:4]]
    return f"[{', '.join(shown + ['...'] * (len(w) > 4))}]"
