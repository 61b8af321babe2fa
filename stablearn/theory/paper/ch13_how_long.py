"""Chapter 13: how long to train."""

from stablearn.proof import *
from stablearn.theory.paper_setting import *
from stablearn.theory.results import Theorem, Unchecked

from ..lecture.ch03_strong_convexity import rlm_growth
from .ch08_optimizers.gd import gd_rate, starting_error
from .ch08_optimizers.svrg import snapshot, stages
from .ch09_three_errors import regularized_risk
from .ch10_expectation.any_optimizer import corollary_3_4, detour
from .ch10_expectation.stable_optimizers import GD_RUN, gd_risk
from .ch11_high_probability.risk_bounds import SGD_FROM_ZERO, SGD_RUN, gd_decays, sgd_converges
from .ch11_high_probability.svrg_risk import SVRG, SVRG_RUN, g, mean_after_stages, svrg_outcome

TOPIC = "table-two"


@Theorem(
    "GD learning curve",
    "the expected risk after T steps",
    given=[*STANDARD, *GD_FROM_ZERO],
    claim=E(S, L_D(gd_(T)))
    <= penalized + rho**2 / (lam * m) + rho**2 / (4 * lam) * exp(-T / kappa),
    instance=GD_RUN,
)
def gd_learning_curve(p: Proof) -> None:
    r"""Put the convergence rate into the GD risk bound. After $\kappa\ln m$ steps, the last term is
    a quarter of the one before it."""
    error = gd_decays(p, gd_rate, suboptimality(gd_(T)), suboptimality(0))
    start = p.cite(starting_error, w=w_hat)
    error.le(rho**2 / (4 * lam) * exp(-T / kappa), by=start, why="the starting error lemma")
    p.qed(by=[p.cite(gd_risk), error.mean(S)], why=f"the GD risk bound, and {error}")


@Theorem(
    "SGD learning curve",
    "the expected risk after T steps",
    given=[*STANDARD, POPULATION, *SGD_FROM_ZERO],
    claim=mean(L_D(sgd_(T))) <= penalized + 2 * rho**2 / (lam * m) + 2 * kappa * rho**2 / (lam * T),
    instance=SGD_RUN,
)
def sgd_learning_curve(p: Proof) -> None:
    r"""Put the SGD rate into Corollary 3.4. At $T = \kappa m$ the last two terms are equal."""
    p.qed(
        by=[p.cite(corollary_3_4, W=Term("lambda", S, I, sgd_(T))), sgd_converges(p).mean(S)],
        why="Corollary 3.4, and the SGD rate",
    )


table_two = Unchecked(
    "Table 2",
    "sufficient training iterations and time",
    differs="The convex half stands as sufficient counts for an error of $1/m$. The nonconvex "
    "half is right as arithmetic, but it rests on Theorem 3.9 as printed.",
    words="On a convex problem, the work below brings the optimization term of each proved "
    "learning curve down to $1/m$, up to a constant factor. That algebra is done by sympy, not by "
    "the checker.",
)

comparisons = Unchecked(
    "The comparisons of Section 4",
    "which optimizer needs the least time",
    topic="section-four-comparisons",
    differs=r"Those entries are upper bounds, for a target of $1/m$. At $\lambda = 1/\sqrt m$ the "
    r"stability term is itself of order $1/\sqrt m$, and one pass of averaged SGD reaches it.",
    words=r"At $\kappa = \sqrt m$, the sufficient times for an error of $1/m$ rank SVRG first, GD "
    "second and SGD last. That ranking is about solving the training problem accurately. It does "
    "not follow that SVRG reaches the least risk sooner.",
)


RISK = mean_after_stages(L_D(snapshot), "the expected risk")
left_to_gain = kappa * rho**2 / (2 * lam * 2**stages)


@Theorem(
    "SVRG learning curve",
    "the expected risk after N stages",
    topic="svrg-risk",
    given=[*STANDARD, POPULATION, *SVRG, *RISK],
    claim=E(S, g(stages, 0)) <= penalized + 2 * rho**2 / (lam * m) + left_to_gain,
    instance=SVRG_RUN,
)
def svrg_learning_curve(p: Proof) -> None:
    """Follow the proof of Corollary 3.4, and put in the rate of SVRG."""
    a = p.let("a", 2 * f_D(w_hat) - f_D(w_lam))
    start = p.have(
        L_D(snapshot) <= a + 2 * kappa * suboptimality(snapshot),
        by=[p.cite(detour, u=snapshot, w=w_hat), p.cite(rlm_growth, w=snapshot)],
        why="the detour lemma, and the growth lemma",
    )
    end = p.cite(svrg_outcome, start, G=lambda S, w: L_D(w), a=a, k=2 * kappa)
    best = p.cite(regularized_risk, w=w_lam), p.given[POPULATION](w)
    (
        p.chain(p.goal.left)
        .le(E(S, a) + left_to_gain, by=end.mean(S), why="the SVRG outcome lemma")
        .le(p.goal.right, by=best, why="the regularized risk bound")
    )
