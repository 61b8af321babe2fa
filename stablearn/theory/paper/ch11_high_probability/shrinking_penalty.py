"""Chapter 11: bounds on the risk, with high probability, that let the penalty shrink."""

from stablearn.proof import *
from stablearn.theory.instances import HALF, linear
from stablearn.theory.paper_setting import *
from stablearn.theory.results import Theorem

from ...lecture.ch04_lipschitz import uniform_stability
from ..ch08_optimizers.gd import short_solution
from .concentration import ABOVE_ZERO, W_ABOVE_ZERO, covered, hoeffding, spared, union_bound
from .risk_bounds import SGD_FROM_ZERO, gd_from_zero, r, sgd_converges, sgd_miss
from .stable_tail import stable_tail, sure_instance, surety, tail, tau

TOPIC = "shrinking-penalty"

(level,) = reals("x")
AT_ZERO = bounded_at_zero(C)
GROUNDED = worded(
    r"$\ell(0, z) \le C$, $\ell(\hat w, z) \ge 0$ and $\ell(w, z) \ge 0$, for all $S$ and $z$",
    AT_ZERO,
    ABOVE_ZERO,
    W_ABOVE_ZERO,
)
b = named("b", "b", rho**2 / (lam * m))
c = named("c", "c", 5 * b / 2 + C / m)
reach, s = C + rho * norm(w), sqrt(tau / (2 * m))
luck = named(r"e_{\rm sample}", "e_sample", tail(b, c) + reach * s)


@Theorem(
    "RLM tail bound",
    "the risk of the minimizer is rarely large",
    given=[*LIPSCHITZ_RLM, *GROUNDED, *surety(2)],
    claim=probability(S, L_D(w_hat) >= penalized + luck) <= delta,
    where=[luck, b, c],
    instance=sure_instance(2),
)
def rlm_tail(p: Proof) -> None:
    r"""Bound the losses of $\hat w$ and of $w$. Then allow each of the two a probability of
    $\delta/2$ that the sample misjudges it."""
    steep, at_zero, rlm = p.given[LIPSCHITZ], p.given[AT_ZERO], p.given[RLM]
    top = C + rho**2 / (2 * lam)
    ceiling = p.have(
        loss(w_hat, z) <= top,
        by=[steep(z, w_hat, 0), at_zero(z), p.cite(short_solution)],
        why="the short solution lemma",
    )
    fits = p.have(
        L(S, w_hat) <= C, by=[rlm(S, 0), at_zero(S[j]).mean(j)], why=r"$f_S(\hat w) \le f_S(0)$"
    )
    rival = p.have(
        loss(w, z) <= reach, by=[steep(z, w, 0), at_zero(z)], why="the loss is Lipschitz"
    )
    stable = p.cite(uniform_stability)
    flattered = p.have(
        probability(S, L_D(w_hat) - L(S, w_hat) >= tail(b, c)) <= delta / 2,
        by=p.cite(stable_tail, stable, ceiling, fits, b=b, M=top, delta=delta / 2),
        why=f"the stable tail bound, with {ceiling} and {fits}",
    )
    slighted = p.have(
        probability(S, L(S, w) - L_D(w) >= reach * s) <= delta / 2,
        by=p.cite(hoeffding, rival, M=reach, s=s, delta=delta / 2),
        why=f"Hoeffding's inequality, with {rival}",
    )
    with p.suppose(spared(flattered), spared(slighted)):
        safe = p.have(L_D(w_hat) < penalized + luck, by=rlm(S, w), why=r"$f_S(\hat w) \le f_S(w)$")
    union_bound(p, safe, [flattered, slighted], f"by {flattered} and {slighted}")


SHRINKING = worded(
    r"$\rho = C = 1$, $\lVert w\rVert \le B$ and $\lambda = 1/\sqrt m$",
    *[rho == 1, C == 1, IN_BALL, lam == 1 / sqrt(m)],
)
vanishing = 2 * sqrt(7 * tau / sqrt(m)) + (2 + 2 * B**2 + 4 * tau) / sqrt(m)


@Theorem(
    "Shrinking penalty corollary",
    "with high probability, the excess risk tends to zero",
    given=[*rlm_tail.given, *SHRINKING],
    claim=probability(S, L_D(w_hat) >= L_D(w) + vanishing) <= delta,
    instance=linear(4, HALF, {loss: lambda w, z: 1 - z * w[0], delta: HALF, tau: log(4)}).but(
        r"with $1$ added to the loss, and $\delta = \tfrac12$"
    ),
)
def shrinking_penalty(p: Proof) -> None:
    """Bound each term of the RLM tail bound."""
    small = p.have(b <= 1 / sqrt(m), why=r"put in $\lambda$")
    moves = p.have(c <= 7 / (2 * sqrt(m)), by=small, why=f"by {small}")
    inside = p.aside((b + C) * c * tau <= 7 * tau / sqrt(m), by=[p.aside(b + C <= 2), moves])
    roots = sqrt(inside.left), sqrt(inside.right)
    main = p.have(roots[0] <= roots[1], by=[rooted(*roots), inside], why=r"$b + C \le 2$")
    squares = [1 - s * sqrt(m), B - s * sqrt(m)]
    rival = p.chain(reach * s).le((1 + B) * s, why=r"$\lVert w\rVert \le B$")
    rival.le((1 + B**2 + tau / 2) / sqrt(m), squares=squares, why="complete the square")
    bias = p.aside(lam * norm(w) ** 2 <= B**2 / sqrt(m))
    total = p.have(
        lam * norm(w) ** 2 + luck <= vanishing, by=[small, moves, main, rival, bias], why="add"
    )
    from_rlm_tail(p, total)


def from_rlm_tail(p: Proof, reason: Step) -> None:
    """Finish, from a reason why the event cannot happen unless that of the RLM tail bound does."""
    bound = p.cite(rlm_tail)
    within = covered(p, [event_of(bound.left)], reason).mean(S)
    p.qed(by=[within, bound], why=f"the RLM tail bound, and {reason}")


gd_cost = rho**2 / (2 * lam) * exp(-T / (2 * kappa))


@Theorem(
    "GD tail bound",
    "the risk after T steps of GD is rarely large",
    given=[*STANDARD, *GD_FROM_ZERO, *GROUNDED, *surety(2)],
    claim=probability(S, L_D(gd_(T)) >= penalized + luck + gd_cost) <= delta,
    instance=sure_instance(2, {T: 2}).but("and $T = 2$"),
)
def gd_tail(p: Proof) -> None:
    r"""GD ends near $\hat w$ on every sample."""
    distance, slope = norm(gd_(T) - w_hat), p.given[LIPSCHITZ](z, gd_(T), w_hat).mean(z)
    cost = p.chain(L_D(gd_(T)) - L_D(w_hat)).le(rho * distance, by=slope, why="a Lipschitz loss")
    cost.le(gd_cost, by=[rooted(distance, gd_cost / rho), p.cite(gd_from_zero)], why="GD from zero")
    from_rlm_tail(p, cost)


@Theorem(
    "Straying lemma",
    "the risk is small near a point where it is small",
    given=[LIPSCHITZ],
    claim=indicator(L_D(u) >= level + rho * sqrt(r))
    <= indicator(L_D(v) >= level) + norm(u - v) ** 2 / r,
    instance=sure_instance(1),
)
def straying(p: Proof) -> None:
    """Averaged, this is the union bound and Markov's inequality in one."""
    far = norm(u - v) ** 2 >= r
    with p.suppose(L_D(v) < level, negation(far)):
        slope = p.given[LIPSCHITZ](z, u, v).mean(z)
        safe = p.have(L_D(u) < level + rho * sqrt(r), by=slope, why="the loss is Lipschitz")
    either = p.chain(p.goal.left)
    either.le(indicator(L_D(v) >= level) + indicator(far), by=safe, why=f"by {safe}")
    either.le(p.goal.right, why="the ratio is at least $1$ when it counts")


@Theorem(
    "SGD tail bound",
    "the risk after T steps of SGD is rarely large",
    given=[*STANDARD, *SGD_FROM_ZERO, *GROUNDED, *surety(4)],
    claim=probability([S, I], L_D(sgd_(T)) >= penalized + luck + rho * sqrt(sgd_miss)) <= delta,
    instance=sure_instance(4, {T: 2}).but("and $T = 2$"),
)
def sgd_risk_tail(p: Proof) -> None:
    r"""Spend half of $\delta$ on the sample, and half on the draws."""
    unlucky, rate = p.cite(rlm_tail, delta=delta / 2), sgd_converges(p).mean(S)
    r = p.let("r", sgd_miss)
    each = p.cite(straying, u=sgd_(T), v=w_hat, x=penalized + luck, r=r)
    (
        p.chain(p.goal.left)
        .le(unlucky.left + rate.left / r, by=each.mean(S, I), why="the straying lemma")
        .le(delta, by=[unlucky, rate], why="the RLM tail bound, and the SGD rate")
    )
