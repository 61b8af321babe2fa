"""Chapter 9: approximation, estimation and optimization error."""

from stablearn.proof import *
from stablearn.theory.instances import HALF, linear
from stablearn.theory.paper_setting import *
from stablearn.theory.results import Theorem, Unchecked

from ..lecture.ch02_stability import unbiasedness
from ..lecture.ch03_strong_convexity import rlm_growth
from ..lecture.ch04_lipschitz import corollary_13_6_sharp
from .ch08_optimizers.gradients import above, flat_at_the_minimizer

TOPIC = "rerm-equals-constrained-erm"
INSTANCE = linear()

(c,) = positives("c")
(w_c,) = vectors("w_c")
optimization = named(r"\mathcal E_{\rm opt}", "E_opt", L_D(w_T) - L_D(w_hat))
estimation = named(r"\mathcal E_{\rm est}", "E_est", L_D(w_hat) - L_D(w_c))
approximation = named(r"\mathcal E_{\rm app}", "E_app", L_D(w_c) - L_D(w_star))
OVERSHOOT = linear(1, 2, {output: lambda S, I: [HALF], I: ()}).but(r"with $w_T = \tfrac12$")


@Theorem(
    "Error decomposition",
    "the excess risk is a sum of three errors",
    topic="error-decomposition",
    given=[],
    claim=L_D(w_T) - L_D(w_star) == optimization + estimation + approximation,
    where=[optimization, estimation, approximation],
    instance=OVERSHOOT,
)
def error_decomposition(p: Proof) -> None:
    r"""The sum telescopes, whatever the four vectors are. We take $w^\star$ to minimize the
    risk, and $w_c$ to minimize it in the ball $\lVert w\rVert^2 \le c$."""
    p.qed(why="the middle terms cancel")


@Theorem(
    "Regularized risk bound",
    "the rate 1/m holds for the risk with the penalty added",
    topic="no-fast-rate",
    given=LIPSCHITZ_RLM,
    claim=E(S, f_D(w_hat)) <= f_D(w) + rho**2 / (lam * m),
    where=[f_D(w)],
)
def regularized_risk(p: Proof) -> None:
    """This is the proof of Corollary 13.8, with the penalty kept on the left."""
    (
        p.chain(E(S, f_D(w_hat)))
        .eq(E(S, f(S, w_hat)) + gap, why="add and subtract the training loss")
        .le(E(S, f(S, w)) + gap, by=p.given[RLM](S, w).mean(S), why=r"$\hat w$ minimizes $f_S$")
        .eq(f_D(w) + gap, by=p.cite(unbiasedness), why="the unbiasedness lemma")
        .le(p.goal.right, by=p.cite(corollary_13_6_sharp), why="the sharp Corollary 13.6")
    )


@Theorem(
    "Estimation bound",
    "the rate 1/m holds in a ball no larger than the typical solution",
    given=[*LIPSCHITZ_RLM, norm(w_c) ** 2 <= E(S, norm(w_hat) ** 2)],
    claim=E(S, estimation) <= rho**2 / (lam * m),
    where=[estimation],
    instance=linear(values={w_c: [0]}),
)
def estimation_bound(p: Proof) -> None:
    """Move the two penalties to the right. In such a ball their difference is not positive."""
    (
        p.chain(E(S, estimation))
        .le(
            lam * (norm(w_c) ** 2 - E(S, norm(w_hat) ** 2)) + rho**2 / (lam * m),
            by=p.cite(regularized_risk, w=w_c),
            why="the regularized risk bound",
        )
        .le(rho**2 / (lam * m), why="the size of the ball")
    )


in_own_ball = function("w_c", "sample", to="vector")
OWN_BALL = forall(S, norm(in_own_ball(S)) ** 2 <= norm(w_hat) ** 2)


@Theorem(
    "Own ball theorem",
    "the rate 1/m holds if each sample has its own ball",
    given=[*LIPSCHITZ_RLM, POPULATION, OWN_BALL],
    claim=E(S, L_D(w_hat) - L_D(in_own_ball(S))) <= rho**2 / (lam * m),
    instance=linear(values={in_own_ball: lambda S: [0], w_lam: [0]}),
)
def own_ball(p: Proof) -> None:
    r"""Adding the penalties can only favor $w_c(S)$, and no vector then beats $w_\lambda$, which
    does not depend on the sample."""
    rival = in_own_ball(S)
    each = (
        p.chain(L_D(w_hat) - L_D(rival))
        .le(f_D(w_hat) - f_D(rival), by=p.given[OWN_BALL](S), why=r"$\hat w$ has the larger norm")
        .le(
            f_D(w_hat) - f_D(w_lam),
            by=p.given[POPULATION](rival),
            why=r"$w_\lambda$ minimizes $f_{\mathcal D}$",
        )
    )
    p.qed(
        by=[each.mean(S), p.cite(regularized_risk, w=w_lam)],
        why=f"average {each}; the regularized risk bound",
    )


@Theorem(
    "Constrained form",
    "RLM fits best in a ball whose radius depends on the sample",
    given=[RLM, norm(w) <= norm(w_hat)],
    claim=L(S, w_hat) <= L(S, w),
)
def constrained_form(p: Proof) -> None:
    """A shorter vector that fitted better would have a smaller objective."""
    (
        p.chain(L(S, w_hat))
        .le(
            L(S, w) + lam * (norm(w) ** 2 - norm(w_hat) ** 2),
            by=p.given[RLM](S, w),
            why=r"$\hat w$ minimizes $f_S$",
        )
        .le(L(S, w), why=r"$\lVert w\rVert \le \lVert\hat w\rVert$")
    )


@Theorem(
    "Suboptimality and distance",
    "each controls the other",
    topic="rho-zero",
    given=[SMOOTH, CURVATURE, RLM],
    claim=suboptimality(w) <= Lambda / 2 * norm(w - w_hat) ** 2,
    where=[suboptimality(w)],
)
def suboptimality_bound(p: Proof) -> None:
    r"""The gradient vanishes at $\hat w$. The growth lemma is the other half:
    $\varepsilon(w) \ge \lambda\lVert w - \hat w\rVert^2$."""
    flat = flat_at_the_minimizer(p)
    p.qed(by=[above(p, w, w_hat).mean(j), flat], why=f"the upper parabola, and {flat}")


@Theorem(
    "Training loss lemma",
    r"$\rho_0$ is of first order in the distance",
    topic="rho-zero",
    given=[LIPSCHITZ],
    claim=abs(rho_0) <= rho * sqrt(rho_1),
    where=[rho_0, rho_1],
    instance=OVERSHOOT,
    attained=True,
)
def rho_zero_bound(p: Proof) -> None:
    """The training loss is Lipschitz, like each of its terms."""
    steep = p.given[LIPSCHITZ](S[j], w_T, w_hat).mean(j)
    (
        p.chain(abs(rho_0))
        .le(rho * norm(w_T - w_hat), by=steep, why="the loss is Lipschitz")
        .eq(rho * sqrt(rho_1), why="definition")
    )


@Theorem(
    "Domination lemma",
    r"inside the sample's own ball, $\rho_0$ dominates $\rho_1$",
    topic="rho-zero",
    given=[CONVEX, RLM, norm(w_T) ** 2 <= norm(w_hat) ** 2],
    claim=lam * rho_1 <= rho_0,
    instance=linear(1, 2, {output: lambda S, I: [-HALF / 2], I: ()}).but(r"with $w_T = -\hat w$"),
    attained=True,
)
def domination(p: Proof) -> None:
    """There, leaving out the penalty can only make the error larger."""
    (
        p.chain(lam * rho_1)
        .le(suboptimality(w_T), by=p.cite(rlm_growth, w=w_T), why="the growth lemma")
        .le(rho_0, why=r"$\hat w$ has the larger norm")
    )


no_fast_rate = Unchecked(
    "No fast rate in a fixed ball",
    "for any algorithm",
    topic="no-fast-rate",
    differs="The abstract's rate $1/m$ holds at a fixed penalty, with the bias of the penalty "
    "counted as approximation error. For the risk itself, against a fixed ball, no algorithm "
    r"beats $1/\sqrt m$ in the worst case.",
    words=r"Take $\ell(w, y) = \lvert w - y\rvert$, where $y = \pm 1$ has mean $\theta$ or "
    r"$-\theta$, and $\theta = 1/(2\sqrt m)$. A sample of size $m$ cannot reliably tell the two "
    r"apart, so under one of them the expected excess risk over $[-1, 1]$ is above "
    r"$1/(5\sqrt m)$.",
)
