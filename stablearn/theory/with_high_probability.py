"""Chapter 11: bounds with high probability."""

from fractions import Fraction

from ..proof import (
    Proof,
    Step,
    Term,
    exp,
    forall,
    implies,
    indicator,
    inner,
    log,
    named,
    norm,
    number,
    probability,
    sqrt,
)
from ..proof.kernel.rules import negation
from .gradient_descent import exponential_decay, gd_distance, rate, short_solution
from .gradients import tangent
from .in_expectation import optimization_error
from .instances import HALF, hinge, linear
from .lipschitz_losses import uniform_stability
from .moves import cauchy_schwarz, rooted, squared
from .optimizer_stability import GD_FROM_ZERO, GD_RUN, descent_run, gd_
from .optimizer_stability import run as sample_run
from .paper_setting import (
    CURVATURE,
    POPULATION,
    STANDARD,
    SUBGRADIENT,
    I,
    M,
    T,
    delta,
    grad_f_z,
    indexed,
    kappa,
    output,
    rho_0,
    rho_1,
    t,
    w_lam,
    w_T,
)
from .results import Instance, Refutation, Theorem, Unchecked
from .sampling_error import (
    BETA_0,
    BETA_1,
    PAPER,
    gradient_certificate,
    gradient_gap,
    gradient_gap_bound,
    noise_amplification,
    population_curvature,
    zeta,
)
from .setting import (
    L_D,
    LIPSCHITZ,
    RLM,
    SMOOTH,
    A,
    C,
    Lambda,
    S,
    beta,
    lam,
    loss,
    m,
    rho,
    u,
    v,
    w,
    w_hat,
)
from .stochastic import sgd_rate
from .tails import (
    AT_W,
    IN_RANGE,
    bounded_instance,
    cause_of,
    confidence,
    confident,
    event_of,
    hoeffding,
    noise_concentration,
    noise_level,
    r,
    s,
    uniform_stability_bound,
    union_bound,
    x,
    y,
)
from .three_errors import w_c
from .trade_off import penalized

stability = named("b", "b", rho**2 / (lam * m))
approximation = named(r"e_{\rm app}", "e_app", L_D(w) + lam * (norm(w) ** 2 - norm(w_hat) ** 2))
estimation = named(r"e_{\rm stab}", "e_stab", stability + (2 * m * stability + 2 * M) * s)
optimization = named(
    r"e_{\rm opt}", "e_opt", rho_0 + beta / 2 * rho_1 + kappa * noise_level * sqrt(rho_1)
)


@Theorem(
    "Theorem 3.5",
    "corrected: the risk of any optimizer is rarely above this",
    topic="high-probability-bound",
    given=[*STANDARD, POPULATION, *IN_RANGE, *AT_W, *confidence(3)],
    claim=probability([S, I], L_D(w_T) >= approximation + estimation + optimization) <= delta,
    where=[approximation, estimation, optimization, stability],
    instance=confident(bounded_instance(), 3),
)
def theorem_3_5(p: Proof) -> None:
    r"""Three things can go wrong, each with probability at most $\delta/3$. If none does, the
    proof of Theorem 3.1 works on the one sample."""
    third = {"delta": delta / 3}
    causes = [
        cause_of(p.cite(uniform_stability_bound, p.cite(uniform_stability), b=stability, **third)),
        cause_of(p.cite(hoeffding, **third)),
        cause_of(p.cite(noise_concentration, **third)),
    ]
    event = event_of(p.goal)
    root = rooted(norm(gradient_gap), kappa * norm(zeta))
    slope = p.have(
        norm(gradient_gap) <= kappa * norm(zeta),
        by=[
            root,
            p.aside(
                norm(gradient_gap) ** 2 <= kappa**2 * norm(zeta) ** 2,
                by=[p.cite(gradient_gap_bound), p.cite(noise_amplification)],
            ),
        ],
        why="the gradient gap and noise amplification lemmas",
    )
    product = p.aside(implies(r >= 0, x <= y, x * r <= y * r)).where(
        x=norm(gradient_gap), y=kappa * noise_level, r=sqrt(rho_1)
    )
    with p.suppose(*(negation(cause) for cause, _ in causes)):
        cross = p.have(
            inner(gradient_gap, w_T - w_hat) <= kappa * noise_level * sqrt(rho_1),
            by=[
                cauchy_schwarz(gradient_gap, w_T - w_hat),
                p.aside(norm(gradient_gap) <= kappa * noise_level, by=slope),
                product,
                _root_of_square(p),
            ],
            why="Cauchy-Schwarz, (1) and the third supposition",
        )
        safe = p.have(
            negation(event),
            by=[p.cite(optimization_error), cross, p.given[4](S, w)],
            why=r"the optimization error lemma, (2), and $f_S(\hat w) \le f_S(w)$",
        )
    union_bound(p, event, safe, causes, [S, I], "equations 51 and 52, and noise concentration")


def _root_of_square(p: Proof) -> Step:
    return p.aside(sqrt(norm(u) ** 2) == norm(u)).where(u=w_T - w_hat)


_level = named("s", "s", sqrt(log(4 / delta) / (2 * m)))
_printed = named(
    "U",
    "U",
    2 * BETA_0
    + rho_0
    + beta / 2 * rho_1
    + 2 * beta * BETA_1 * sqrt(rho_1)
    + (4 * m * BETA_0 + 2 * M + (4 * m * beta * BETA_1 + rho) * sqrt(rho_1)) * _level,
)
printed_theorem_3_5 = Refutation(
    "Theorem 3.5 as printed",
    "with a contrived optimizer, and the comparison vector 0, which lies in every ball",
    topic="high-probability-bound",
    given=[*PAPER, *IN_RANGE],
    claim=probability([S, I], L_D(w_T) - L_D(0) > _printed) <= delta,
    where=[_printed, _level, BETA_0, BETA_1],
    instance=Instance(
        r"$z = \pm 1$ with equal probability, $\ell(w, z) = 1/2000 - zw$, $m = 2$, "
        r"$\lambda = 1000$, $\beta = M = 1/1000$, $\delta = 1/10$ and $w_T = 2001\hat w$",
        linear(
            2,
            1000,
            {loss: lambda w, z: Fraction(1, 2000) - z * w[0], delta: Fraction(1, 10)}
            | {beta: Fraction(1, 1000), M: Fraction(1, 1000)}
            | {output: lambda S, I: [Fraction(2001 * sum(S), 4000)]},
        ).model,
    ),
    survives=r"The shape of the bound survives, with a larger coefficient on $\sqrt{\rho_1}$. One "
    r"example can move an average of gradients by $2\rho/m$, where the printed proof allows "
    r"$\rho/m$. This applies to every reading of the ball, provided that $w_T$ may leave it.",
)

floor = named(r"e_{\rm noise}", "e_noise", kappa * noise_level**2 / (2 * lam))


@Theorem(
    "Corollary 3.6",
    "corrected: no bound on the loss is needed",
    differs=r"The printed bound is $\mathcal E_{\rm app} + O(\sqrt{\ln(1/\delta)/m} + \rho_0)$. It "
    r"rests on the printed Theorem 3.5, and on $\rho_0$ dominating $\rho_1$, which needs $w_T$ "
    r"to be no larger in norm than $\hat w$. Its order symbol hides a factor $1/\lambda$.",
    topic="high-probability-corollary",
    given=[*STANDARD, POPULATION, *confidence(1)],
    claim=probability([S, I], L_D(w_T) >= penalized + floor + Lambda * rho_1) <= delta,
    where=[floor, rho_1],
    instance=confident(bounded_instance()),
)
def corollary_3_6(p: Proof) -> None:
    r"""Only the sampling noise $\zeta$ is random here, and it enters squared."""
    cause = cause_of(p.cite(noise_concentration))
    split = p.aside(norm(u + v) ** 2 <= 2 * norm(u) ** 2 + 2 * norm(v) ** 2).where(
        u=w_hat - w_lam, v=w_T - w_hat
    )
    rest = Lambda * rho_1
    with p.suppose(negation(cause[0])):
        safe = (
            p.chain(L_D(w_T))
            .le(
                penalized + Lambda / 2 * norm(w_T - w_lam) ** 2,
                by=[p.cite(population_curvature, w=w_T), p.given[5](w)],
                why="the population lemma",
            )
            .le(
                penalized + Lambda * norm(w_hat - w_lam) ** 2 + rest,
                by=split,
                why=r"go by way of $\hat w$",
            )
            .le(
                penalized + kappa * norm(zeta) ** 2 / (2 * lam) + rest,
                by=squared(p, p.cite(gradient_certificate, w=w_lam)),
                why="the gradient certificate",
            )
            .lt(
                penalized + floor + rest,
                by=p.aside(implies(x >= 0, x < y, x**2 < y**2)).where(x=norm(zeta), y=noise_level),
                why="the supposition",
            )
        )
    union_bound(p, event_of(p.goal), safe, [cause], [S, I], "noise concentration")


@Theorem(
    "GD from zero",
    "how near T steps come to the minimizer",
    topic="gd-sgd-corollary",
    given=[*STANDARD, *GD_FROM_ZERO],
    claim=norm(gd_(T) - w_hat) ** 2 <= rho**2 / (4 * lam**2) * exp(-T / kappa),
    instance=GD_RUN,
)
def gd_from_zero(p: Proof) -> None:
    """Combine the rate with the bound on where the minimizer can be."""
    start, update = p.given[5:]
    decay = p.cite(exponential_decay, a=1 / kappa)
    (
        p.chain(p.goal.args[0])
        .le(
            rate**T * norm(w_hat) ** 2,
            by=[p.cite(gd_distance, update(S), W=Term("lambda", t, gd_(t))), start(S)],
            why="the GD distance",
        )
        .le(exp(-T / kappa) * norm(w_hat) ** 2, by=decay, why="exponential decay")
        .le(p.goal.args[1], by=squared(p, p.cite(short_solution)), why="the short solution lemma")
    )


@Theorem(
    "Corollary 3.7 for GD",
    r"corrected: the exponent is $-T/\kappa$",
    topic="gd-sgd-corollary",
    given=[*STANDARD, POPULATION, *GD_FROM_ZERO, *confidence(1)],
    claim=probability(
        S, L_D(gd_(T)) >= penalized + floor + kappa * rho**2 / (2 * lam) * exp(-T / kappa)
    )
    <= delta,
    where=[floor],
    instance=confident(GD_RUN),
)
def corollary_3_7_gd(p: Proof) -> None:
    """Put the convergence rate into Corollary 3.6."""
    cause = cause_of(p.cite(corollary_3_6, W=Term("lambda", S, I, gd_(T))))
    with p.suppose(negation(cause[0])):
        safe = p.have(negation(event_of(p.goal)), by=p.cite(gd_from_zero), why="GD from zero")
    union_bound(p, event_of(p.goal), safe, [cause], [S], "Corollary 3.6")


sgd_ = indexed("w", "w", lambda t: sample_run(S, I, t))
SGD_FROM_ZERO = [
    forall([S, I], sgd_(0) == 0),
    forall([S, I, t], sgd_(t + 1) == sgd_(t) - grad_f_z(sgd_(t), S[I[t]]) / (2 * lam * (t + 1))),
    T >= 1,
]
SGD_RUN = linear(
    1, 1, {sample_run: lambda S, I, t: [S[0] * indicator(t >= 1) / 2], w_lam: [0], T: 1}
)


def sgd_converges(p: Proof) -> Step:
    start, update = (step for step in p.given if any(step.claim is h for h in SGD_FROM_ZERO[:2]))
    return p.cite(sgd_rate, p.cite(tangent), start(S), update(S), W=Term("lambda", I, t, sgd_(t)))


@Theorem(
    "Corollary 3.7 for SGD",
    "corrected, by Markov's inequality",
    topic="gd-sgd-corollary",
    given=[*STANDARD, POPULATION, *SGD_FROM_ZERO, *confidence(2)],
    claim=probability(
        [S, I], L_D(sgd_(T)) >= penalized + floor + 4 * kappa * rho**2 / (lam * T * delta)
    )
    <= delta,
    where=[floor],
    instance=confident(SGD_RUN, 2),
)
def corollary_3_7_sgd(p: Proof) -> None:
    r"""Spend half of $\delta$ on the sample, and half on the draws."""
    first = cause_of(p.cite(corollary_3_6, W=Term("lambda", S, I, sgd_(T)), delta=delta / 2))
    distance, limit = norm(sgd_(T) - w_hat) ** 2, 2 * rho**2 / (lam**2 * T * delta)
    far = distance >= limit
    markov = p.aside(implies(x >= 0, y * indicator(x >= y) <= x)).where(x=distance, y=limit)
    share = p.aside(implies(limit * r <= rho**2 / (lam**2 * T), r <= delta / 2)).where(
        r=probability([S, I], far)
    )
    averaged = p.aside(limit * indicator(far) <= distance, by=markov).mean(S, I)
    rare = p.have(
        probability([S, I], far) <= delta / 2,
        by=[share, averaged, sgd_converges(p).mean(S)],
        why="Markov's inequality, and the SGD rate",
    )
    with p.suppose(negation(first[0]), negation(far)):
        safe = p.have(negation(event_of(p.goal)), why=r"$\Lambda = 2\lambda\kappa$")
    union_bound(p, event_of(p.goal), safe, [first, (far, rare)], [S, I], "Corollary 3.6, and (1)")


_printed_gd = named("U", "U", C * (sqrt(log(1 / delta) / m) + exp(-kappa * T)))
printed_corollary_3_7 = Refutation(
    "Corollary 3.7 as printed",
    "for GD, even if the order symbols hide a constant $C$ of a billion",
    topic="gd-sgd-corollary",
    given=[SUBGRADIENT, LIPSCHITZ, SMOOTH, CURVATURE, RLM, *GD_FROM_ZERO],
    claim=probability(S, L_D(gd_(T)) - L_D(w_c) > _printed_gd) <= delta,
    where=[_printed_gd],
    instance=hinge(
        10**100,
        1,
        {A: lambda S: [HALF], descent_run: lambda S, t: [(1 - number(Fraction(1, 3)) ** t) / 2]}
        | {w_c: [HALF], T: 60, C: 10**9, delta: HALF},
        chance=1,
    ).but(r"so that $\kappa = \tfrac32$, with $T = 60$ and $\delta = \tfrac12$"),
    survives=r"The error here is $3^{-T}/2$, and its ratio to $e^{-\kappa T}$ grows "
    r"geometrically, so no constant would do. This is a misprint for $-T/\kappa$, the exponent "
    "that the paper's Table 1 uses: a larger condition number slows GD.",
)

printed_corollary_3_7_sgd = Unchecked(
    "Corollary 3.7 as printed, for SGD",
    "its rate fails during the first pass",
    topic="gd-sgd-corollary",
    differs="The printed $1/T$ is the rate of the squared distance, but the risk changes with the "
    r"distance itself, like $1/\sqrt T$. The difference shows only while $T$ is much smaller than "
    "$m$. The rate $1/T$ holds once the comparison vector's penalty is added to the bound.",
    words=r"While $T$ is much smaller than $m$, the excess risk of ordinary SGD can fall like "
    r"$1/\sqrt T$. No constant in the printed term $O(\kappa^2\ln(\ln T/\delta)/T)$ covers that. "
    r"After one full pass, $1/\sqrt T$ disappears into the printed $1/\sqrt m$.",
    experiment="The 95% quantile over 4000 runs on a biased coin, with $m = 10^{16}$ and $T$ from "
    "$10^2$ to $10^7$.",
)

sgd_tail = Unchecked(
    "SGD with high probability",
    r"a better dependence on $\delta$ than Markov's",
    topic="gd-sgd-corollary",
    words=r"With probability at least $1 - \delta$, the squared distance $\rho_1$ of SGD from the "
    r"minimizer is of the order of $\ln(\ln T/\delta)/T$.",
    source="Rakhlin, Shamir and Sridharan (2011), cited through the paper.",
)
