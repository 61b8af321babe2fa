"""Chapter 1: regularized loss minimization, and ridge regression."""

from fractions import Fraction

from stablearn.proof import *
from stablearn.theory.instances import quadratic
from stablearn.theory.results import Theorem, Unchecked
from stablearn.theory.setting import *

x_j, y_j = named("x_j", "x_j", x(S[j])), named("y_j", "y_j", y(S[j]))
residual = inner(w_star, x_j) - y_j


@Theorem(
    "Ridge optimality",
    "a solution of the normal equations is the only minimizer",
    topic="ridge-closed-form",
    given=[SQUARED, E(j, residual * x_j) + 2 * lam * w_star == 0],
    claim=f(S, w) >= f(S, w_star) + lam * norm(w - w_star) ** 2,
    where=[x_j, y_j],
    instance=quadratic(2, 2, {w_star: [Fraction(1, 5)], w: [1]}),
)
def ridge_optimality(p: Proof) -> None:
    r"""Expand the objective around $w^\star$. The normal equations cancel the linear term."""
    d = p.let("v", w - w_star)
    tangent = p.have(
        loss(w, S[j]) >= loss(w_star, S[j]) + residual * inner(x_j, d),
        by=[p.given[SQUARED](S[j], w), p.given[SQUARED](S[j], w_star)],
        why=r"the two sides differ by $\tfrac12\langle x_j, v\rangle^2$",
        squares=[inner(x_j, d)],
    )
    slope = E(j, residual * x_j)
    (
        p.chain(f(S, w))
        .ge(
            L(S, w_star) + inner(slope, d) + lam * norm(w) ** 2,
            by=tangent.mean(j),
            why=f"average {tangent} over $j$",
        )
        .eq(
            f(S, w_star) + inner(slope + 2 * lam * w_star, d) + lam * norm(d) ** 2,
            why=r"expand $\lVert w^\star + v\rVert^2$",
        )
        .eq(f(S, w_star) + lam * norm(d) ** 2, why="the normal equations")
    )


@Theorem(
    "Shrinkage lemma",
    "the penalty keeps the solution short",
    topic="lec-remarks",
    given=[NONNEGATIVE, RLM],
    claim=lam * norm(A(S)) ** 2 <= L(S, 0),
    instance=quadratic(),
)
def shrinkage(p: Proof) -> None:
    """The minimizer must do at least as well as the zero vector, which pays no penalty."""
    (
        p.chain(lam * norm(A(S)) ** 2)
        .le(f(S, A(S)), by=p.given[NONNEGATIVE](S[j], A(S)).mean(j), why="the loss is nonnegative")
        .le(f(S, 0), by=p.given[RLM](S, 0), why="$A(S)$ minimizes $f_S$")
        .eq(L(S, 0), why="no penalty at $0$")
    )


erm_can_fail = Unchecked(
    "Plain ERM can fail",
    "even on a convex, Lipschitz, bounded problem",
    topic="lec-remarks",
    words="In high dimension, a minimizer of the training loss over the unit ball can have a risk "
    "that stays far from the best one, on a problem that RLM learns.",
    experiment="Both algorithms are run on such a problem in this chapter.",
)
