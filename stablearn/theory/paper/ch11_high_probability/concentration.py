"""Chapter 11: concentration. McDiarmid's inequality is the one axiom."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from stablearn.proof import *
from stablearn.proof.derived import cut
from stablearn.proof.syntax import under_means
from stablearn.theory.instances import HALF, linear
from stablearn.theory.paper_setting import *
from stablearn.theory.results import Instance, Theorem

from ...lecture.ch02_stability import theorem_13_2, unbiasedness
from ..ch08_optimizers.gradients import kick_bound
from ..ch10_expectation.any_optimizer import SHORT_OF_THE_MINIMIZER
from ..ch10_expectation.sampling_error import replacement, sampling_noise

TOPIC = "be-high-probability"

b, c, s = positives("b c s")
phi = function("phi", "sample")


def confidence(events: int) -> list[Term]:
    """s is the deviation that each of this many events exceeds with probability delta / events."""
    return [delta < 1, definition(s == sqrt(log(events / delta) / (2 * m)))]


def confident(instance: Instance, events: int = 1) -> Instance:
    level = sqrt(log(2 * events) / (2 * instance.model.m))
    return instance.but(r"with $\delta = \tfrac12$", {delta: HALF, s: level})


def bounded_instance(values: dict[Term, object] | None = None) -> Instance:
    """The linear loss, raised so that it lies between 0 and 1 at every solution."""
    raised = {loss: lambda w, z: HALF - z * w[0], M: 1, b: HALF, w: [HALF], w_lam: [0]}
    instance = linear(values=raised | SHORT_OF_THE_MINIMIZER | (values or {}), horizon=2)
    return Instance(instance.words.replace("-zw", r"\tfrac12 - zw"), instance.model)


INSTANCE = confident(bounded_instance())
BOUNDED_DIFFERENCES = forall([S, i, z], phi(S.replace(i, z)) - phi(S) <= c)


@Theorem(
    "Concentration lemma",
    "McDiarmid's inequality, at a given confidence",
    given=[BOUNDED_DIFFERENCES, *confidence(1)],
    claim=probability(S, phi(S) - E(S, phi(S)) >= c * m * s) <= delta,
    instance=confident(linear(values={phi: sum, c: 2}).but(r"with $\phi(S) = z_1 + z_2$")),
)
def concentration(p: Proof) -> None:
    r"""Choose the deviation so that McDiarmid's bound comes to $\delta$."""
    level = p.have(2 * m * s**2 == log(1 / delta), why="the choice of $s$")
    (
        p.chain(p.goal.left)
        .le(
            exp(-2 * m * s**2),
            by=[law("McDiarmid", f=phi, eps=c * m * s), p.given[BOUNDED_DIFFERENCES]],
            why="McDiarmid's inequality",
        )
        .eq(exp(-log(1 / delta)), by=level, why=f"by {level}")
        .eq(delta, why="definition of the logarithm")
    )


@cache
def _covered(count: int) -> Step:
    """The step of `covered`, proved once for the events x0 ≥ y0, x1 ≥ y1 and so on."""
    event, *causes = (a >= b for a, b in (reals(f"x{k} y{k}") for k in range(count + 1)))
    return Step(prove(indicator(event) <= sum(map(indicator, causes)), _unless(event, causes)))


def _unless(event: Term, causes: Sequence[Term]) -> Term:
    return implies(*map(negation, causes), negation(event))


def covered(p: Proof, causes: Sequence[Term], otherwise: Step) -> Step:
    """The goal's event has at most the sum of its causes' indicators, as it is spared otherwise."""
    event = event_of(p.goal.left)
    sides = {f"x{k}": each.left for k, each in enumerate([event, *causes])}
    sides |= {f"y{k}": each.right for k, each in enumerate([event, *causes])}
    unless = p.aside(_unless(event, causes), by=otherwise)
    return Step(cut(_covered(len(causes)).where(**sides).fact, unless.fact))


def spared(probable: Step | Term) -> Term:
    """The claim that the event does not happen, from a bound on its probability."""
    return negation(event_of(probable.left))


def union_bound(p: Proof, otherwise: Step, bounds: Sequence[Step], why: str) -> None:
    """Finish, from bounds on the probabilities of the causes without which the event is spared."""
    over, causes = under_means(p.goal.left)[0], [event_of(bound.left) for bound in bounds]
    (
        p.chain(p.goal.left)
        .le(
            sum(probability(over, cause) for cause in causes),
            by=covered(p, causes, otherwise).mean(*over),
            why="the union bound" if len(causes) > 1 else "the one event implies the other",
        )
        .le(p.goal.right, by=bounds, why=why)
    )


def beyond_the_mean(p: Proof, differences: Step, center: Step, phi: Any) -> None:
    """Finish, from bounds on how much one example moves phi, and on its mean."""
    tail = p.cite(concentration, differences.forall(z_new)(z), phi=phi, c=differences.right)
    with p.suppose(spared(tail)):
        safe = p.have(spared(p.goal), by=center, why=f"by {center}")
    union_bound(p, safe, [tail], f"the concentration lemma, with {differences}")


STABLE = forall([S, z_new, i, z], abs(loss(A(S_i), z) - loss(A(S), z)) <= b)
ABOVE_ZERO, BELOW_M = forall([S, z], loss(A(S), z) >= 0), forall([S, z], loss(A(S), z) <= M)
IN_RANGE = worded(r"$0 \le \ell(A(S), z) \le M$ for all $S$ and $z$", ABOVE_ZERO, BELOW_M)
gap_of = notation(r"\phi(<0>)", "phi(<0>)", lambda S: L_D(A(S)) - L(S, A(S)), "sample")
swing = named("c", "c", 2 * b + M / m)


@Theorem(
    "Bounded differences lemma",
    "one example moves the gap of a stable algorithm little",
    given=[STABLE, *IN_RANGE],
    claim=abs(gap_of(S_i) - gap_of(S)) <= swing,
    where=[gap_of(S), swing],
    instance=bounded_instance(),
)
def bounded_differences(p: Proof) -> None:
    """The model changes, which moves both the risk and the training loss; and one term of the
    training loss is exchanged."""
    old, new = A(S), A(S_i)

    def moves(example: Term, over: Term) -> list[Step]:
        change, stable = loss(new, example) - loss(old, example), p.given[STABLE]
        sides = change <= b, -change <= b
        return [p.aside(side, by=stable(S, z_new, i, example)).mean(over) for side in sides]

    tested = p.have(abs(L_D(new) - L_D(old)) <= b, by=moves(z, z), why="stability")
    fit = p.have(abs(L(S, new) - L(S, old)) <= b, by=moves(S[j], j), why="stability")
    known = [p.given[limit](S_i, example) for limit in IN_RANGE for example in (S[i], z_new)]
    known.append(one_term_differs(lambda z: loss(new, z), S, i, z_new))
    term = p.have(abs(L(S_i, new) - L(S, new)) <= M / m, by=known, why="one term differs")
    p.qed(by=[tested, fit, term], why=f"add {tested}, {fit} and {term}")


@Theorem(
    "Uniform stability bound",
    "the gap of a stable algorithm is rarely large",
    given=[STABLE, *IN_RANGE, *confidence(1)],
    claim=probability(S, gap_of(S) >= b + (2 * m * b + M) * s) <= delta,
    where=[gap_of(S)],
)
def uniform_stability_bound(p: Proof) -> None:
    """Stability does two jobs: it makes the mean of the gap small, and it makes the gap insensitive
    to each example."""
    rises = p.aside(rise <= b, by=p.given[STABLE](S, z_new, i, S[i])).mean(S, z_new, i)
    center = p.have(E(S, gap_of(S)) <= b, by=[p.cite(theorem_13_2), rises], why="Theorem 13.2")
    differences = p.have(
        gap_of(S_i) - gap_of(S) <= 2 * b + M / m,
        by=p.cite(bounded_differences),
        why="the bounded differences lemma",
    )
    beyond_the_mean(p, differences, center, gap_of)


W_ABOVE_ZERO, W_BELOW_M = forall(z, loss(w, z) >= 0), forall(z, loss(w, z) <= M)
AT_W = worded(r"$0 \le \ell(w, z) \le M$ for all $z$", W_ABOVE_ZERO, W_BELOW_M)


@Theorem(
    "Hoeffding's inequality",
    "the training loss of a fixed predictor",
    topic="high-probability-bound",
    given=[*AT_W, *confidence(1)],
    claim=probability(S, L(S, w) - L_D(w) >= M * s) <= delta,
)
def hoeffding(p: Proof) -> None:
    """One example moves an average by at most $M/m$."""
    low, high = p.given[W_ABOVE_ZERO], p.given[W_BELOW_M]
    center = p.have(E(S, L(S, w)) == L_D(w), by=p.cite(unbiasedness), why="the unbiasedness lemma")
    differences = p.have(
        L(S_i, w) - L(S, w) <= M / m,
        by=[one_term_differs(lambda z: loss(w, z), S, i, z_new), low(S[i]), high(z_new)],
        why="one term differs",
    )
    beyond_the_mean(p, differences, center, lambda S: L(S, w))


noise_level = rho * (1 / sqrt(m) + 2 * s)


@Theorem(
    "Noise concentration",
    "the sampling noise is rarely large",
    topic="high-probability-bound",
    given=[*STANDARD_LOSS, POPULATION, *confidence(1)],
    claim=probability(S, norm(zeta) >= noise_level) <= delta,
    where=[zeta],
)
def noise_concentration(p: Proof) -> None:
    """McDiarmid's inequality is about numbers, so apply it to the norm, and bound its mean."""
    center = p.have(
        E(S, norm(zeta)) <= rho / sqrt(m),
        by=[jensen(lambda x: x**2, S, norm(zeta)), p.cite(sampling_noise)],
        why="Jensen's inequality, and the sampling noise lemma",
    )
    other = p.let("zeta_i", grad_f(S_i, w_lam), latex=r"\zeta^{(i)}")
    kick = gradient(w_lam, z_new) - gradient(w_lam, S[i])
    moved = p.aside(
        other == zeta + kick / m, by=p.cite(replacement, G=lambda z: gradient(w_lam, z))
    )
    differences = (
        p.chain(norm(other) - norm(zeta))
        .le(
            norm(kick) / m,
            by=[same_length(moved), triangle(zeta, kick, b=1 / m)],
            why="the replacement lemma",
        )
        .le(2 * rho / m, by=kick_bound(p, w_lam), why="the gradient bound")
    )
    beyond_the_mean(p, differences, center, lambda S: norm(grad_f(S, w_lam)))
