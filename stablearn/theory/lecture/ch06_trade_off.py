"""Chapter 6: the fitting-stability trade-off, and what can be learned."""

from fractions import Fraction

from stablearn.proof import *
from stablearn.theory.instances import HALF, linear, quadratic
from stablearn.theory.results import Theorem
from stablearn.theory.setting import *

from .ch02_stability import unbiasedness
from .ch04_lipschitz import corollary_13_6, corollary_13_6_sharp
from .ch05_smooth import ENOUGH_PENALTY, SMOOTH_RLM, corollary_13_7, smooth_stability, t

TOPIC = "oracle-inequality"
INSTANCE = linear()

LECTURE_PENALTY = lam == sqrt(2 * rho**2 / (B**2 * m))
SMOOTH_CHOICE = [lam == eps / (3 * B**2), IN_BALL, eps < 1]


@Theorem(
    "Fitting lemma",
    "RLM fits as well as any fixed predictor, up to that predictor's penalty",
    given=[RLM],
    claim=training_loss <= penalized,
)
def fitting(p: Proof) -> None:
    """RLM could have chosen $w$, and $w$ does not depend on the sample."""
    each = (
        p.chain(L(S, A(S)))
        .le(f(S, A(S)), why="the penalty is nonnegative")
        .le(f(S, w), by=p.given[RLM](S, w), why="$A(S)$ minimizes $f_S$")
    )
    (
        p.chain(training_loss)
        .le(E(S, L(S, w)) + lam * norm(w) ** 2, by=each.mean(S), why=f"average {each}")
        .eq(penalized, by=p.cite(unbiasedness), why="the unbiasedness lemma")
    )


def _fit_plus_stability(p: Proof, stability: Theorem) -> None:
    (
        p.chain(risk)
        .eq(training_loss + gap, why="add and subtract the training loss")
        .le(training_loss + stability.claim.right, by=p.cite(stability), why=stability.name)
        .le(p.goal.right, by=p.cite(fitting), why="the fitting lemma")
    )


@Theorem(
    "Corollary 13.8",
    "the oracle inequality for a Lipschitz loss",
    given=LIPSCHITZ_RLM,
    claim=risk <= penalized + 2 * rho**2 / (lam * m),
)
def corollary_13_8(p: Proof) -> None:
    """The risk is the training loss plus the gap, and each has its bound."""
    _fit_plus_stability(p, corollary_13_6)


@Theorem(
    "Sharp Corollary 13.8",
    "the same, from the sharp bound on the gap",
    given=LIPSCHITZ_RLM,
    claim=risk <= penalized + rho**2 / (lam * m),
)
def corollary_13_8_sharp(p: Proof) -> None:
    """Only the constant changes."""
    _fit_plus_stability(p, corollary_13_6_sharp)


def _starting_from(p: Proof, bound: Theorem) -> Line:
    return p.chain(risk).le(bound.claim.right, by=p.cite(bound), why=bound.name)


def _balance_the_terms(p: Proof, oracle: Theorem, stability: Term) -> None:
    (
        _starting_from(p, oracle)
        .le(L_D(w) + lam * B**2 + stability, why=r"$\lVert w\rVert \le B$")
        .eq(p.goal.right, why=r"this $\lambda$ makes the last two terms equal")
    )


@Theorem(
    "Corollary 13.9",
    "convex, Lipschitz, bounded problems are learnable",
    topic="lipschitz-learnability",
    given=[*LIPSCHITZ_RLM, LECTURE_PENALTY, IN_BALL],
    claim=risk <= L_D(w) + rho * B * sqrt(8 / m),
)
def corollary_13_9(p: Proof) -> None:
    """Balance the two terms that depend on the penalty. As $w$ is any point of the ball, it may
    be the best one."""
    _balance_the_terms(p, corollary_13_8, corollary_13_6.claim.right)


@Theorem(
    "Sharp Corollary 13.9",
    r"a smaller $\lambda$, and a smaller bound",
    topic="lipschitz-learnability",
    given=[*LIPSCHITZ_RLM, lam == rho / (B * sqrt(m)), IN_BALL],
    claim=risk <= L_D(w) + 2 * rho * B / sqrt(m),
    instance=linear(1),
)
def corollary_13_9_sharp(p: Proof) -> None:
    """Balance the terms of the sharp oracle inequality."""
    _balance_the_terms(p, corollary_13_8_sharp, corollary_13_6_sharp.claim.right)


@Theorem(
    "Lipschitz sample size",
    "the lecture's headline, for any convex Lipschitz loss",
    topic="lipschitz-learnability",
    given=[*corollary_13_9.given, m >= 8 * rho**2 * B**2 / eps**2],
    claim=risk <= L_D(w) + eps,
    instance=linear(2, 2, {B: HALF, eps: 1}),
)
def lipschitz_sample_size(p: Proof) -> None:
    """Solve the bound of Corollary 13.9 for $m$."""
    _starting_from(p, corollary_13_9).le(L_D(w) + eps, why="the lower bound on $m$")


@Theorem(
    "Sharp Lipschitz sample size",
    "half as many examples",
    topic="lipschitz-learnability",
    given=[*corollary_13_9_sharp.given, m >= 4 * rho**2 * B**2 / eps**2],
    claim=risk <= L_D(w) + eps,
    instance=linear(1, 2, {B: HALF, eps: 1}),
)
def lipschitz_sample_size_sharp(p: Proof) -> None:
    """Solve the sharp bound for $m$."""
    _starting_from(p, corollary_13_9_sharp).le(L_D(w) + eps, why="the lower bound on $m$")


@Theorem(
    "Corollary 13.10",
    "the oracle inequality for a smooth loss",
    given=[*SMOOTH_RLM, ENOUGH_PENALTY],
    claim=risk <= (1 + 48 * beta / (lam * m)) * penalized,
    instance=quadratic(),
)
def corollary_13_10(p: Proof) -> None:
    """The gap is a fraction of the training loss, so the error is a factor and not a summand."""
    _fit_plus_stability(p, corollary_13_7)


@Theorem(
    "Sharp Corollary 13.10",
    r"a smaller factor, for every $\lambda$",
    given=SMOOTH_RLM,
    claim=risk <= (1 + 2 * t * (1 + t)) * penalized,
    where=[t],
    instance=quadratic(),
)
def corollary_13_10_sharp(p: Proof) -> None:
    """Use the sharp bound on the gap."""
    _fit_plus_stability(p, smooth_stability)


@Theorem(
    "Smooth oracle inequality",
    "the additive form, when predicting zero is not too costly",
    topic="smooth-learnability",
    given=[*SMOOTH_RLM, bounded_at_zero(C)],
    claim=risk <= penalized + 2 * t * (1 + t) * C,
    where=[t],
    instance=quadratic(),
)
def smooth_oracle(p: Proof) -> None:
    """Use the fitting lemma twice: at $0$ to bound the gap, and at $w$ to bound the fit."""
    small = (
        p.chain(training_loss)
        .le(L_D(0), by=p.cite(fitting, w=0), why="the fitting lemma, at $0$")
        .le(C, by=p.given[bounded_at_zero(C)](z).mean(z), why=r"$\ell(0, z) \le C$")
    )
    factor = 2 * t * (1 + t)
    (
        p.chain(risk)
        .le(
            training_loss + factor * training_loss,
            by=p.cite(smooth_stability),
            why="smooth stability bounds the gap",
        )
        .le(training_loss + factor * C, by=small, why=f"by {small}")
        .le(penalized + factor * C, by=p.cite(fitting), why="the fitting lemma")
    )


def within_epsilon(p: Proof, oracle: Step, t: Term, stability: Term, share: Term) -> None:
    """Finish from an oracle inequality, when lam = eps/(3 B^2) and m makes t <= share."""
    p.define(t)
    small = p.have(t <= share, why=r"the choices of $\lambda$ and $m$")
    (
        p.chain(risk)
        .le(penalized + stability, by=oracle, why=f"the {oracle.name.lower()}")
        .le(
            L_D(w) + eps / 3 + stability,
            why=r"$\lambda\lVert w\rVert^2 \le \lambda B^2 = \varepsilon/3$",
        )
        .le(L_D(w) + eps, by=small, why=rf"by {small}, and $\varepsilon < 1$")
    )


def _smooth_learnability(name: str, title: str, constant: int) -> Theorem:
    return Theorem(
        name,
        title,
        topic="smooth-learnability",
        given=[
            *SMOOTH_RLM,
            bounded_at_zero(1),
            *SMOOTH_CHOICE,
            m >= constant * beta * B**2 / eps**2,
        ],
        claim=risk <= L_D(w) + eps,
        instance=quadratic(1, 150, {B: Fraction(1, 30), eps: HALF}),
    )


@_smooth_learnability("Corollary 13.11", "convex, smooth, bounded problems are learnable", 150)
def corollary_13_11(p: Proof) -> None:
    """A third of the error goes to the penalty, and the gap fits easily into the rest."""
    within_epsilon(p, p.cite(smooth_oracle, C=1), t, 2 * t * (1 + t), eps / 100)


@_smooth_learnability("Sharp Corollary 13.11", "6 in place of 150", 6)
def corollary_13_11_sharp(p: Proof) -> None:
    """The same proof has room for a much smaller sample."""
    within_epsilon(p, p.cite(smooth_oracle, C=1), t, 2 * t * (1 + t), eps / 4)
