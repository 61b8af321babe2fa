"""Chapter 11: a tail bound for stable algorithms, which needs no axiom."""

from stablearn.proof import *
from stablearn.theory.instances import HALF
from stablearn.theory.paper_setting import *
from stablearn.theory.results import Instance, Theorem

from .concentration import (
    ABOVE_ZERO,
    IN_RANGE,
    STABLE,
    b,
    bounded_differences,
    bounded_instance,
    gap_of,
    swing,
)

TOPIC = "stable-tail"

theta, tau, k = positives("theta tau k")
(a,) = reals("a")
phi, c = gap_of, swing
FITS = forall(S, L(S, A(S)) <= C)
h = notation("h(<0>)", "h(<0>)", lambda S: exp(theta * (phi(S) - a)), "sample")


@Theorem(
    "Exponential moment lemma",
    "a weight that grows exponentially with the gap still has a small mean",
    given=[STABLE, *IN_RANGE, FITS, theta * c < 1, (1 - theta * c) * a == b + theta * c * C],
    claim=E(S, h(S)) <= 1,
    where=[h(S), phi(S), c],
    instance=bounded_instance({C: HALF, theta: HALF / 3, a: 5 * HALF / 3}).but(
        r"with $C = \tfrac12$ and $\theta = \tfrac16$"
    ),
)
def exponential_moment(p: Proof) -> None:
    """Repeat the exchange of Theorem 13.2, with each sample weighted by $h$."""
    old, new = loss(A(S), z_new), loss(A(S_i), z_new)
    steady = p.have(
        h(S) - h(S_i) <= theta * c * h(S),
        by=p.cite(bounded_differences),
        why=r"$e^x - e^y \le (x - y)e^x$, and the bounded differences lemma",
    )
    each = p.have(
        old * h(S) - new * h(S_i) <= theta * c * old * h(S) + b * h(S_i),
        by=[steady, p.given[STABLE](S, z_new, i, z_new), p.given[ABOVE_ZERO](S, z_new)],
        why=rf"change $h$ by {steady}, then $\ell$ by stability",
    )
    weighted = (
        p.chain(E(S, phi(S) * h(S)))
        .eq(
            E([S, z_new, i], old * h(S) - new * h(S_i)),
            by=swap(loss(A(S), S[i]) * h(S), S, i, z_new).mean(i),
            why="exchange $z_i$ and $z'$",
        )
        .le(
            E(S, (theta * c * L_D(A(S)) + b) * h(S)),
            by=[each.mean(S, z_new, i), swap(h(S), S, i, z_new).mean(i)],
            why=f"average {each}; $S^{{(i)}}$ is a sample like $S$",
        )
        .le(
            E(S, (theta * c * (phi(S) + C) + b) * h(S)),
            by=p.aside(L_D(A(S)) * h(S) <= (phi(S) + C) * h(S), by=p.given[FITS](S)).mean(S),
            why="the training loss is at most $C$",
        )
    )
    balanced = p.have(
        E(S, (phi(S) - a) * h(S)) <= 0,
        by=weighted,
        why=f"rearrange {weighted}, by the choice of $a$",
    )
    below = p.aside(h(S) <= 1 + theta * (phi(S) - a) * h(S))
    bound = p.chain(p.goal.left)
    bound.le(1 + theta * balanced.left, by=below.mean(S), why=r"$e^x \le 1 + xe^x$")
    bound.le(1, by=balanced, why=f"by {balanced}")


def surety(events: int) -> list[Term]:
    """Each of this many events may have the probability exp(-tau)."""
    return [delta < 1, definition(tau == log(events / delta))]


def tail(b: Term, c: Term) -> Term:
    """The gap that is reached with probability at most exp(-tau)."""
    return b + c * tau + 2 * sqrt((b + C) * c * tau)


def sure_instance(events: int, values: dict[Term, object] | None = None) -> Instance:
    sure = {C: HALF, delta: HALF, tau: log(2 * events), **(values or {})}
    return bounded_instance(sure).but(r"with $C = \delta = \tfrac12$")


@Theorem(
    "Stable tail bound",
    "the gap is rarely much above the root of the stability",
    given=[STABLE, *IN_RANGE, FITS, *surety(1)],
    claim=probability(S, phi(S) >= tail(b, c)) <= delta,
    where=[phi(S), c],
    instance=sure_instance(1),
)
def stable_tail(p: Proof) -> None:
    r"""Apply Markov's inequality to $h(S)$, with the best $\theta$."""
    p.say(
        r"Every $k > 0$ gives a $\theta$ and an $a$ that suit the exponential moment lemma. The "
        "best $k$ balances the two terms that depend on it, which is what we suppose below."
    )
    rate, start = p.let("theta", k / ((1 + k) * c)), p.let("a", b + k * (b + C))
    moment = p.cite(exponential_moment, theta=rate, a=start)
    large, exponent = event_of(p.goal.left), rate * (phi(S) - start)
    with p.suppose(k**2 * (b + C) == c * tau):
        root = p.aside(sqrt((b + C) * c * tau) == k * (b + C))
        level = (
            p.chain(start + tau / rate)
            .eq(b + c * tau + k * (b + C) + c * tau / k, why=r"put in $a$ and $\theta$")
            .eq(large.right, by=root, why="the last two terms are equal")
        )
        grows = law("exponential", x=exponent - log(1 / delta))
        with p.suppose(large):
            high = p.aside(exponent >= tau, by=level)
            heavy = p.aside(delta * exp(exponent) >= 1, by=[grows, high])
        markov = p.aside(indicator(large) <= delta * exp(exponent), by=heavy).mean(S)
        rare = (
            p.chain(p.goal.left)
            .le(delta * moment.left, by=markov, why=f"{level}, and Markov's inequality")
            .le(delta, by=moment, why="the exponential moment lemma")
        )
    p.qed(by=rare.where(k=sqrt(c * tau / (b + C))), why=r"take $k = \sqrt{c\tau/(b + C)}$")
