"""Chapter 11: bounds with high probability."""

from stablearn.proof import *
from stablearn.theory.instances import linear
from stablearn.theory.paper_setting import *
from stablearn.theory.results import Theorem, Unchecked

from ...lecture.ch04_lipschitz import uniform_stability
from ..ch08_optimizers.gd import exponential_decay, gd_distance, rate, short_solution
from ..ch08_optimizers.gradients import tangent
from ..ch08_optimizers.sgd import sgd_rate
from ..ch10_expectation.any_optimizer import optimization_error
from ..ch10_expectation.sampling_error import (
    gradient_certificate,
    gradient_gap_bound,
    noise_amplification,
    population_curvature,
)
from ..ch10_expectation.stable_optimizers import GD_RUN
from .concentration import (
    AT_W,
    IN_RANGE,
    bounded_instance,
    confidence,
    confident,
    hoeffding,
    noise_concentration,
    noise_level,
    s,
    spared,
    uniform_stability_bound,
    union_bound,
)

TOPIC = "gd-sgd-corollary"

stability = named("b", "b", rho**2 / (lam * m))
approximation = named(r"e_{\rm app}", "e_app", L_D(w) + lam * (norm(w) ** 2 - norm(w_hat) ** 2))
estimation = named(r"e_{\rm stab}", "e_stab", stability + (2 * m * stability + 2 * M) * s)
optimization = named(
    r"e_{\rm opt}", "e_opt", rho_0 + beta / 2 * rho_1 + kappa * noise_level * sqrt(rho_1)
)


@Theorem(
    "Theorem 3.5",
    "the risk of any optimizer is rarely above this",
    topic="high-probability-bound",
    given=[*STANDARD, POPULATION, *IN_RANGE, *AT_W, *confidence(3)],
    claim=probability([S, I], L_D(w_T) >= approximation + estimation + optimization) <= delta,
    where=[approximation, estimation, optimization, stability],
    instance=confident(bounded_instance(), 3),
)
def theorem_3_5(p: Proof) -> None:
    r"""RLM has uniform stability $b$. Three things can go wrong, each with probability at most
    $\delta/3$. If none does, the proof of Theorem 3.1 works on the one sample."""
    bounds = [
        p.cite(uniform_stability_bound, p.cite(uniform_stability), b=stability, delta=delta / 3),
        p.cite(hoeffding, delta=delta / 3),
        p.cite(noise_concentration, delta=delta / 3),
    ]
    squares = p.cite(gradient_gap_bound), p.cite(noise_amplification)
    slope = p.have(
        norm(gradient_gap) <= kappa * norm(zeta),
        by=[rooted(norm(gradient_gap), kappa * norm(zeta)), *squares],
        why="the gradient gap lemma, and the noise amplification lemma",
    )
    with p.suppose(*map(spared, bounds)):
        short = p.aside(norm(gradient_gap) <= kappa * noise_level, by=slope)
        longer = p.aside(
            norm(gradient_gap) * sqrt(rho_1) <= kappa * noise_level * sqrt(rho_1), short
        )
        root = p.aside(sqrt(norm(u) ** 2) == norm(u)).where(u=w_T - w_hat)
        cross = p.have(
            inner(gradient_gap, w_T - w_hat) <= kappa * noise_level * sqrt(rho_1),
            by=[cauchy_schwarz(gradient_gap, w_T - w_hat), longer, root],
            why=f"Cauchy-Schwarz, {slope} and the third supposition",
        )
        safe = p.have(
            spared(p.goal),
            by=[p.cite(optimization_error), cross, p.given[RLM](S, w)],
            why=rf"the optimization error lemma, {cross}, and $f_S(\hat w) \le f_S(w)$",
        )
    union_bound(
        p,
        safe,
        bounds,
        "the uniform stability bound, Hoeffding's inequality and noise concentration",
    )


floor = named(r"e_{\rm noise}", "e_noise", kappa * noise_level**2 / (2 * lam))


@Theorem(
    "Corollary 3.6",
    "no bound on the loss is needed",
    differs=r"It rests on the printed Theorem 3.5, and on $\rho_0$ dominating $\rho_1$, which "
    r"needs $w_T$ to be no larger in norm than $\hat w$. Its order symbol hides a factor "
    r"$1/\lambda$.",
    topic="high-probability-corollary",
    given=[*STANDARD, POPULATION, *confidence(1)],
    claim=probability([S, I], L_D(w_T) >= penalized + floor + Lambda * rho_1) <= delta,
    where=[floor, rho_1],
    instance=confident(bounded_instance()),
)
def corollary_3_6(p: Proof) -> None:
    r"""Only the sampling noise $\zeta$ is random here, and it enters squared."""
    quiet = p.cite(noise_concentration)
    rest = Lambda * rho_1
    with p.suppose(spared(quiet)):
        safe = (
            p.chain(L_D(w_T))
            .le(
                penalized + Lambda / 2 * norm(w_T - w_lam) ** 2,
                by=[p.cite(population_curvature, w=w_T), p.given[POPULATION](w)],
                why="the population lemma",
            )
            .le(
                penalized + Lambda * norm(w_hat - w_lam) ** 2 + rest,
                squares=[(w_hat - w_lam) - (w_T - w_hat)],
                why=r"go by way of $\hat w$",
            )
            .le(
                penalized + kappa * norm(zeta) ** 2 / (2 * lam) + rest,
                by=squared(p.cite(gradient_certificate, w=w_lam)),
                why="the gradient certificate",
            )
            .lt(penalized + floor + rest, why="the supposition")
        )
    union_bound(p, safe, [quiet], "noise concentration")


def gd_decays(p: Proof, convergence: Theorem, error: Term, at_zero: Term) -> Line:
    """Bound an error of GD from zero by exp(-T/kappa) times its first value, from its rate."""
    geometric = p.cite(convergence, p.given[GD_UPDATE](S), W=Term("lambda", t, gd_(t)))
    decay = p.cite(exponential_decay, a=1 / kappa), p.given[RLM](S, 0)
    return (
        p.chain(error)
        .le(rate**T * at_zero, by=[geometric, p.given[GD_START](S)], why=f"the {convergence.name}")
        .le(exp(-T / kappa) * at_zero, by=decay, why="exponential decay")
    )


@Theorem(
    "GD from zero",
    "how near T steps come to the minimizer",
    given=[*STANDARD, *GD_FROM_ZERO],
    claim=norm(gd_(T) - w_hat) ** 2 <= rho**2 / (4 * lam**2) * exp(-T / kappa),
    instance=GD_RUN,
)
def gd_from_zero(p: Proof) -> None:
    """Combine the rate with the bound on where the minimizer can be."""
    error = gd_decays(p, gd_distance, p.goal.left, norm(w_hat) ** 2)
    error.le(p.goal.right, by=squared(p.cite(short_solution)), why="the short solution lemma")


@Theorem(
    "Corollary 3.7 for GD",
    "Corollary 3.6 after T steps of GD",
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
    bound = p.cite(corollary_3_6, W=Term("lambda", S, I, gd_(T)))
    with p.suppose(spared(bound)):
        safe = p.have(spared(p.goal), by=p.cite(gd_from_zero), why="GD from zero")
    union_bound(p, safe, [bound], "Corollary 3.6")


SGD_UPDATE = forall(
    [S, I, t], sgd_(t + 1) == sgd_(t) - grad_f_z(sgd_(t), drawn) / (2 * lam * (t + 1))
)
SGD_FROM_ZERO = [SGD_START, SGD_UPDATE, T >= 1]
SGD_RUN = linear(values={w_lam: [0], T: 2}, horizon=2).but("with $T = 2$")
(r,) = positives("r")
sgd_miss = 2 * rho**2 / (lam**2 * T * delta)  # a squared distance that SGD rarely exceeds


def sgd_converges(p: Proof) -> Step:
    """The SGD rate, for the run on S."""
    start, update = p.given[SGD_START], p.given[SGD_UPDATE]
    return p.cite(sgd_rate, p.cite(tangent), start(S), update(S), W=Term("lambda", I, t, sgd_(t)))


@Theorem(
    "Corollary 3.7 for SGD",
    "Corollary 3.6 after T steps of SGD",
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
    bound = p.cite(corollary_3_6, W=Term("lambda", S, I, sgd_(T)), delta=delta / 2)
    error, limit = sgd_(T) - w_hat, p.let("r", sgd_miss)
    markov = p.aside(indicator(norm(u) ** 2 >= r) <= norm(u) ** 2 / r).where(u=error, r=limit)
    rare = (
        p.chain(probability([S, I], norm(error) ** 2 >= limit))
        .le(mean(norm(error) ** 2) / limit, by=markov.mean(S, I), why="Markov's inequality")
        .le(delta / 2, by=sgd_converges(p).mean(S), why="the SGD rate")
    )
    with p.suppose(spared(bound), spared(rare)):
        safe = p.have(spared(p.goal), why=r"$\Lambda = 2\lambda\kappa$")
    union_bound(p, safe, [bound, rare], f"Corollary 3.6, and {rare}")


sgd_tail = Unchecked(
    "SGD with high probability",
    r"a better dependence on $\delta$ than Markov's",
    words=r"With probability at least $1 - \delta$, the squared distance $\rho_1$ of SGD from the "
    r"minimizer is of the order of $\ln(\ln T/\delta)/T$.",
    source="Rakhlin, Shamir and Sridharan (2011).",
)
