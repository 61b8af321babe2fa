"""Chapter 10: bounds in expectation, for any optimizer."""

from fractions import Fraction

from stablearn.proof import *
from stablearn.theory.instances import linear
from stablearn.theory.paper_setting import *
from stablearn.theory.results import Theorem

from ...lecture.ch03_strong_convexity import rlm_growth
from ..ch08_optimizers.gradients import above, tangent
from ..ch09_three_errors import OWN_BALL, in_own_ball, regularized_risk
from .sampling_error import FAIR, V, beta_1, lemma_3_3, population_descent

TOPIC = "expected-corollary"

SHORT_OF_THE_MINIMIZER = {output: lambda S, I: [Fraction(sum(S) * (1 + I[0]), 16)], I: (0,)}
RANDOM_STOP = linear(values={w_lam: [0], **SHORT_OF_THE_MINIMIZER}, horizon=1).but(
    r"with $w_T = \hat w/4$ or $\hat w/2$ according to one draw"
)
INSTANCE = RANDOM_STOP


@Theorem(
    "Optimization error lemma",
    "what stopping early costs, on one sample",
    topic="expected-bound",
    given=[CONVEX, SMOOTH],
    claim=L_D(w_T) - L_D(w_hat) <= inner(gradient_gap, w_T - w_hat) + rho_0 + beta / 2 * rho_1,
    where=[rho_0, rho_1],
)
def optimization_error(p: Proof) -> None:
    r"""Bound the risk above by smoothness, and the training loss below by convexity. Here $\hat w$
    may be any vector."""
    (
        p.chain(p.goal.left)
        .le(
            inner(grad_L_D(w_hat), w_T - w_hat) + beta / 2 * rho_1,
            by=p.given[SMOOTH](z, w_T, w_hat).mean(z),
            why="the risk is smooth",
        )
        .le(
            p.goal.right,
            by=p.cite(tangent)(S[j], w_T, w_hat).mean(j),
            why="the tangent lemma, for the training loss",
        )
    )


bias = lam * (norm(w) ** 2 - E(S, norm(w_hat) ** 2))


@Theorem(
    "Theorem 3.1",
    "the expected risk of any optimizer",
    topic="expected-bound",
    given=[*STANDARD, POPULATION],
    claim=mean(L_D(w_T))
    <= L_D(w)
    + bias
    + rho**2 / (lam * m)
    + mean(rho_0)
    + beta / 2 * mean(rho_1)
    + sqrt(V * mean(rho_1)),
    where=[V, beta_1],
)
def theorem_3_1(p: Proof) -> None:
    """The gradient gap is short by Lemma 3.3, so its inner product with the optimizer's error is
    small. What remains is the risk of the exact minimizer."""
    X = p.let("X", mean(inner(gradient_gap, w_T - w_hat)))
    square = p.aside(mean(norm(V * (w_T - w_hat) - X * gradient_gap) ** 2) >= 0)
    squares = p.aside(X**2 <= V * mean(rho_1), by=[square, p.cite(lemma_3_3)])
    cross = p.have(
        X <= sqrt(V * mean(rho_1)),
        by=[squares, rooted(X, sqrt(squares.right))],
        why="Cauchy-Schwarz for expectations, and Lemma 3.3",
    )
    rest = mean(rho_0) + beta / 2 * mean(rho_1)
    (
        p.chain(mean(L_D(w_T)))
        .le(
            E(S, L_D(w_hat)) + rest + X,
            by=p.cite(optimization_error).mean(S, I),
            why="the optimization error lemma",
        )
        .le(
            L_D(w) + bias + rho**2 / (lam * m) + rest + X,
            by=p.cite(regularized_risk),
            why="the regularized risk bound",
        )
        .le(p.goal.right, by=cross, why=f"by {cross}")
    )


@Theorem(
    "Detour lemma",
    "the excess at one point, from the excess at another",
    given=[SMOOTH, CURVATURE, POPULATION],
    claim=f_D(u) - f_D(w_lam) <= 2 * (f_D(w) - f_D(w_lam)) + Lambda * norm(u - w) ** 2,
    instance=FAIR,
)
def detour(p: Proof) -> None:
    """Where the excess is small, so is the slope."""
    g, d = p.let("g", grad_f_D(w)), p.let("d", u - w)
    (
        p.chain(f_D(u) - f_D(w))
        .le(
            inner(g, d) + Lambda / 2 * norm(d) ** 2,
            by=above(p, u, w, z).mean(z),
            why="the upper parabola",
        )
        .le(
            norm(g) ** 2 / (2 * Lambda) + Lambda * norm(d) ** 2,
            squares=[g - Lambda * d],
            why="complete the square",
        )
        .le(
            f_D(w) - f_D(w_lam) + Lambda * norm(d) ** 2,
            by=population_descent(p, w),
            why="the descent lemma",
        )
    )
    p.qed(why="rearrange")


@Theorem(
    "Corollary 3.4",
    "the penalty, plus stability, plus optimization error",
    given=[*STANDARD, POPULATION],
    claim=mean(L_D(w_T)) <= penalized + 2 * rho**2 / (lam * m) + Lambda * mean(rho_1),
    where=[rho_1],
)
def corollary_3_4(p: Proof) -> None:
    r"""Go from $w_T$ to $w_\lambda$ by way of $\hat w$."""
    rest = 2 * rho**2 / (lam * m) + Lambda * mean(rho_1)
    (
        p.chain(mean(L_D(w_T)))
        .le(mean(f_D(w_T)), why="the penalty is nonnegative")
        .le(
            f_D(w_lam) + 2 * (E(S, f_D(w_hat)) - f_D(w_lam)) + Lambda * mean(rho_1),
            by=p.cite(detour, u=w_T, w=w_hat).mean(S, I),
            why="the detour lemma",
        )
        .le(
            f_D(w_lam) + rest,
            by=p.cite(regularized_risk, w=w_lam),
            why="the regularized risk bound",
        )
        .le(
            penalized + rest,
            by=p.given[POPULATION](w),
            why=r"$w_\lambda$ minimizes $f_{\mathcal D}$",
        )
    )


@Theorem(
    "Corollary 3.4 by suboptimality",
    "in terms of what convergence theorems bound",
    given=[*STANDARD, POPULATION],
    claim=mean(L_D(w_T))
    <= penalized + 2 * rho**2 / (lam * m) + 2 * kappa * mean(suboptimality(w_T)),
)
def corollary_3_4_suboptimality(p: Proof) -> None:
    """The suboptimality controls the distance."""
    p.qed(
        by=[p.cite(corollary_3_4), p.cite(rlm_growth, w=w_T).mean(S, I)],
        why="Corollary 3.4, and the growth lemma",
    )


STAYS_INSIDE = forall([S, I], norm(w_T) ** 2 <= norm(w_hat) ** 2)


@Theorem(
    "Corollary 3.4 in the sample's own ball",
    "for an optimizer that stays there, the training loss is enough",
    given=[*STANDARD, POPULATION, OWN_BALL, STAYS_INSIDE],
    claim=mean(L_D(w_T) - L_D(in_own_ball(S))) <= 2 * rho**2 / (lam * m) + 2 * kappa * mean(rho_0),
    instance=RANDOM_STOP.but("and $w_c = 0$", {in_own_ball: lambda S: [0]}),
)
def corollary_3_4_own_ball(p: Proof) -> None:
    r"""Follow the proof of Corollary 3.4. The penalty that $w_T$ saves is part of $\rho_0$."""
    population, shorter, inside = p.given[POPULATION], p.given[OWN_BALL], p.given[STAYS_INSIDE]
    rival = in_own_ball(S)
    saved = p.let("D", lam * (norm(w_hat) ** 2 - norm(w_T) ** 2))
    twice = 2 * (f_D(w_hat) - f_D(w_lam))
    each = (
        p.chain(L_D(w_T) - L_D(rival))
        .le(
            f_D(w_T) - f_D(w_lam) + saved,
            by=[shorter(S), population(rival)],
            why=r"$w_c(S)$ is in the ball, and $w_\lambda$ minimizes $f_{\mathcal D}$",
        )
        .le(
            twice + Lambda * rho_1 + saved,
            by=p.cite(detour, u=w_T, w=w_hat),
            why="the detour lemma",
        )
        .le(
            twice + 2 * kappa * (rho_0 - saved) + saved,
            by=p.cite(rlm_growth, w=w_T),
            why=r"the growth lemma, as $\varepsilon(w_T) = \rho_0 - D$",
        )
        .le(twice + 2 * kappa * rho_0, by=inside(S, I), why=r"$D \ge 0$ and $\kappa \ge 1$")
    )
    p.qed(
        by=[each.mean(S, I), p.cite(regularized_risk, w=w_lam)],
        why=f"average {each}; the regularized risk bound",
    )
