"""Chapter 10: bounds in expectation, for any optimizer."""

from fractions import Fraction

from ..proof import (
    E,
    Model,
    Proof,
    forall,
    implies,
    inner,
    norm,
    positives,
    reals,
    sqrt,
)
from .gradients import above, tangent
from .instances import linear
from .paper_setting import (
    POPULATION,
    SMOOTH_CONVEX,
    STANDARD,
    I,
    f_D,
    grad_f_D,
    grad_L_D,
    kappa,
    mean,
    output,
    rho_0,
    rho_1,
    suboptimality,
    w_lam,
    w_T,
)
from .results import Instance, Refutation, Theorem
from .sampling_error import (
    BETA_0,
    BETA_1,
    EXACT,
    FAIR,
    PAPER,
    PRINTED_V,
    V,
    beta_1,
    gradient_gap,
    lemma_3_3,
    population_descent,
)
from .setting import (
    CONVEX,
    L_D,
    SMOOTH,
    A,
    C,
    Lambda,
    S,
    beta,
    gradient,
    j,
    lam,
    loss,
    m,
    rho,
    u,
    w,
    w_hat,
    z,
)
from .strong_convexity import rlm_growth
from .three_errors import BIASED, FIXED_BALL, OWN_BALL, in_own_ball, regularized_risk, w_c
from .trade_off import penalized


@Theorem(
    "Optimization error lemma",
    "equation 43, on one sample",
    topic="expected-bound",
    given=[CONVEX, SMOOTH],
    claim=L_D(w_T) - L_D(w_hat) <= inner(gradient_gap, w_T - w_hat) + rho_0 + beta / 2 * rho_1,
    where=[rho_0, rho_1],
    instance=FAIR,
)
def optimization_error(p: Proof) -> None:
    """Bound the risk above by smoothness, and the training loss below by convexity."""
    (
        p.chain(p.goal.args[0])
        .le(
            inner(grad_L_D(w_hat), w_T - w_hat) + beta / 2 * rho_1,
            by=p.given[1](z, w_T, w_hat).mean(z),
            why="the risk is smooth",
        )
        .le(
            p.goal.args[1],
            by=p.cite(tangent)(S[j], w_T, w_hat).mean(j),
            why="the training loss lies above its tangent",
        )
    )


bias = lam * (norm(w) ** 2 - E(S, norm(w_hat) ** 2))


@Theorem(
    "Theorem 3.1",
    "corrected: the expected risk of any optimizer",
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
    instance=FAIR,
)
def theorem_3_1(p: Proof) -> None:
    """Follow the paper: the optimization error by Cauchy-Schwarz and Lemma 3.3, and the rest by
    stability. The penalty's bias is the term that the printed theorem lacks."""
    X = p.let("X", mean(inner(gradient_gap, w_T - w_hat)))
    c = mean(norm(gradient_gap) ** 2)
    variance = p.cite(lemma_3_3)
    a, b, r = reals("a b r")
    (v_,) = positives("V")
    square = p.aside(mean(norm(a * (w_T - w_hat) - X * gradient_gap) ** 2) >= 0).where(a=V)
    general = p.aside(
        implies(r >= 0, b <= v_, v_**2 * r - 2 * v_ * a**2 + a**2 * b >= 0, a <= sqrt(v_ * r))
    ).where(a=X, b=c, r=mean(rho_1), V=V)
    cross = p.have(
        X <= sqrt(V * mean(rho_1)),
        by=[general, variance, square],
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
        .le(p.goal.args[1], by=cross, why="by (1)")
    )


_printed_3_1 = 2 * BETA_0 + mean(rho_0) + beta / 2 * mean(rho_1) + sqrt(mean(rho_1) * PRINTED_V)
printed_theorem_3_1 = Refutation(
    "Theorem 3.1 as printed",
    "for a fixed ball, with an optimizer that has converged exactly",
    topic="expected-bound",
    given=[*PAPER, *FIXED_BALL],
    claim=mean(L_D(w_T)) - L_D(w_c) <= _printed_3_1,
    where=[BETA_0, BETA_1],
    instance=BIASED.but(r"and $w_T = \hat w$", EXACT),
    survives=r"The left side is $\mathbb E\mathcal E - \mathcal E_{\rm app}$. It keeps the bias of "
    "the penalty, which the corrected theorem adds to the bound. This objection is only to one "
    "ball for all samples, and goes away if each sample has its own.",
)

printed_theorem_3_1_any_ball = Refutation(
    "Theorem 3.1 for every ball",
    "with a contrived optimizer, and the comparison vector 0, which lies in every ball",
    topic="expected-bound",
    given=PAPER,
    claim=mean(L_D(w_T)) - L_D(0) <= _printed_3_1,
    instance=linear(
        values={beta: Fraction(1, 1000), output: lambda S, I: [Fraction(17 * sum(S), 4)]}
    ).but(r"with $\beta = 1/1000$ and $w_T = 17\hat w$"),
    survives="Here the fault is only the constant of Lemma 3.3. The example applies to every "
    r"reading of the ball, provided that $w_T$ may leave it. With $\rho^2/m$ under the root, and "
    "the sample's own ball, the printed theorem holds.",
)


@Theorem(
    "Detour lemma",
    "the excess at one point, from the excess at another",
    topic="expected-corollary",
    given=[SMOOTH, SMOOTH_CONVEX[-1], POPULATION],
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
    "corrected: approximation, plus stability, plus optimization error",
    topic="expected-corollary",
    given=[*STANDARD, POPULATION],
    claim=mean(L_D(w_T)) <= penalized + 2 * rho**2 / (lam * m) + Lambda * mean(rho_1),
    where=[rho_1],
    instance=FAIR,
)
def corollary_3_4(p: Proof) -> None:
    r"""Go from $w_T$ to $w_\lambda$ by way of $\hat w$."""
    rest = 2 * rho**2 / (lam * m) + Lambda * mean(rho_1)
    (
        p.chain(mean(L_D(w_T)))
        .le(mean(f_D(w_T)), by=p.aside(mean(norm(w_T) ** 2) >= 0), why="the penalty is nonnegative")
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
        .le(penalized + rest, by=p.given[-1](w), why=r"$w_\lambda$ minimizes $f_{\mathcal D}$")
    )


@Theorem(
    "Corollary 3.4 by suboptimality",
    "in terms of what convergence theorems bound",
    topic="expected-corollary",
    given=[*STANDARD, POPULATION],
    claim=mean(L_D(w_T))
    <= penalized + 2 * rho**2 / (lam * m) + 2 * kappa * mean(suboptimality(w_T)),
    instance=FAIR,
)
def corollary_3_4_suboptimality(p: Proof) -> None:
    """The suboptimality controls the distance."""
    p.qed(
        by=[p.cite(corollary_3_4), p.cite(rlm_growth, w=w_T).mean(S, I)],
        why="Corollary 3.4, and the growth lemma",
    )


@Theorem(
    "Corollary 3.4 in the sample's own ball",
    "the printed form holds for an optimizer that stays there",
    topic="expected-corollary",
    given=[*STANDARD, POPULATION, OWN_BALL, forall([S, I], norm(w_T) ** 2 <= norm(w_hat) ** 2)],
    claim=mean(L_D(w_T) - L_D(in_own_ball(S))) <= 2 * rho**2 / (lam * m) + 2 * kappa * mean(rho_0),
    instance=FAIR.but(r"with $w_T = \hat w$ and $w_c = 0$", {in_own_ball: lambda S: [0]}),
)
def corollary_3_4_own_ball(p: Proof) -> None:
    r"""Follow the proof of Corollary 3.4. The penalty that $w_T$ saves is part of $\rho_0$."""
    *_, population, shorter, inside = p.given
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
        why="average (1); the regularized risk bound",
    )


_penalty = C + 1
printed_corollary_3_4 = Refutation(
    "Corollary 3.4 as printed",
    "whatever constant $C$ the order symbol hides; the optimizer is contrived",
    topic="expected-corollary",
    given=PAPER,
    claim=mean(L_D(w_T)) - L_D(0) <= C * (1 / (lam * m) + mean(rho_0)),
    instance=Instance(
        r"$z = \pm 1$ with equal probability, $\ell(w, z) = -zw_1 - w_2$ in the plane, $m = 1$, "
        r"$\lambda = C + 1$ and $w_T = \hat w + (z_1, -1)$",
        Model(
            {
                loss: lambda w, z: -z * w[0] - w[1],
                gradient: lambda w, z: [-z, -1],
                A: lambda S: [S[0] / (2 * _penalty), 1 / (2 * _penalty)],
                output: lambda S, I: [S[0] / (2 * _penalty) + S[0], 1 / (2 * _penalty) - 1],
            }
            | {C: C, lam: _penalty, rho: 2, beta: 1},
            distribution=[-1, 1],
            dimension=2,
        ),
    ),
    survives=r"The optimizer moves along a level set of the training loss, so $\rho_0 = 0$ sees "
    r"nothing. With $\rho_1$ in its place, and the bias added, the corollary holds for every "
    "optimizer. It holds as printed, with a constant that depends on the condition number, if "
    "each sample has its own ball and $w_T$ stays inside it.",
)
