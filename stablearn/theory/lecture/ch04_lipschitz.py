"""Chapter 4: regularization makes learning stable."""

from stablearn.proof import *
from stablearn.theory.instances import linear
from stablearn.theory.results import Theorem, Unchecked
from stablearn.theory.setting import *

from .ch02_stability import symmetry, theorem_13_2
from .ch03_strong_convexity import rlm_growth

TOPIC = "lipschitz-uniform-stability"
INSTANCE = linear()

STAR = rise / m + fall / m  # the right side of (*)
ONE_DIFFERS = one_term_differs(lambda z: loss(w_i, z) - loss(w_hat, z), S, i, z_new)


@Theorem(
    "Inequality (*)",
    "how far one example can move the solution",
    topic="rlm-key-inequality",
    given=[CONVEX, RLM],
    claim=lam * norm(move) ** 2 <= STAR,
    where=[w_hat, w_i],
)
def star(p: Proof) -> None:
    r"""Bound $f_S(\hat w^{(i)}) - f_S(\hat w)$ from below by growth, and from above by comparing
    $f_S$ with $f_{S^{(i)}}$."""
    (
        p.chain(lam * norm(move) ** 2)
        .le(f(S, w_i) - f(S, w_hat), by=p.cite(rlm_growth, w=w_i), why="the growth lemma")
        .eq(
            f(S_i, w_i) - f(S_i, w_hat) + rise / m + fall / m,
            by=ONE_DIFFERS,
            why="$S$ and $S^{(i)}$ differ in one example",
        )
        .le(STAR, by=p.given[RLM](S_i, w_hat), why=r"$\hat w^{(i)}$ minimizes $f_{S^{(i)}}$")
    )


def on_both_samples(p: Proof, g: Term, curvature: Term, growth: Step, why: str) -> Line:
    """Add the quadratic growth of an objective g on S to its growth on S^(i)."""
    return (
        p.chain(curvature * norm(move) ** 2)
        .le(
            g(S, w_i) - g(S, w_hat) + g(S_i, w_hat) - g(S_i, w_i),
            by=[growth.where(w=w_i), growth.where(S=S_i, w=w_hat)],
            why=f"{why}, on both samples",
        )
        .eq(STAR, by=ONE_DIFFERS, why="the shared examples and the penalties cancel")
    )


@Theorem(
    "Sharp inequality (*)",
    "twice as strong, for the same price",
    topic="rlm-key-inequality",
    given=[CONVEX, RLM],
    claim=2 * lam * norm(move) ** 2 <= STAR,
    attained=True,
)
def star_sharp(p: Proof) -> None:
    r"""The objective $f_{S^{(i)}}$ also grows quadratically. Use that, where the lecture uses only
    that $\hat w^{(i)}$ minimizes it."""
    on_both_samples(p, f, 2 * lam, p.cite(rlm_growth), "the growth lemma")


def limit_the_gains(p: Proof, line: Line) -> None:
    """Bound the length of the move, from a line that ends at the right side of (*)."""
    steep = p.given[LIPSCHITZ]
    line.le(
        2 * rho / m * norm(move),
        by=[steep(S[i], w_i, w_hat), steep(z_new, w_hat, w_i)],
        why="the loss is Lipschitz, at $z_i$ and at $z'$",
    )
    p.qed(why=r"divide by $\lVert \hat w^{(i)} - \hat w\rVert$, unless it is $0$")


def _bound_the_move(p: Proof, inequality: Theorem) -> None:
    """Bound the length of the move, starting from either form of (*)."""
    start = p.chain(inequality.claim.left)
    limit_the_gains(p, start.le(STAR, by=p.cite(inequality), why=inequality.name.lower()))


@Theorem(
    "Distance lemma",
    "a Lipschitz loss limits the move",
    given=LIPSCHITZ_RLM,
    claim=norm(move) <= 2 * rho / (lam * m),
)
def distance(p: Proof) -> None:
    """The left side of (*) is quadratic in the distance, and the right side at most linear."""
    _bound_the_move(p, star)


@Theorem(
    "Corollary 13.6",
    "RLM with a Lipschitz loss generalizes",
    given=LIPSCHITZ_RLM,
    claim=gap <= 2 * rho**2 / (lam * m),
)
def corollary_13_6(p: Proof) -> None:
    """A small move changes a Lipschitz loss little, and Theorem 13.2 makes that a small gap."""
    each = (
        p.chain(rise)
        .le(rho * norm(move), by=p.given[LIPSCHITZ](S[i], w_i, w_hat), why="the loss is Lipschitz")
        .le(2 * rho**2 / (lam * m), by=p.cite(distance), why="the distance lemma")
    )
    average_the_rise(p, each)


def average_the_rise(p: Proof, each: Step) -> None:
    (
        p.chain(gap)
        .eq(instability, by=p.cite(theorem_13_2), why="Theorem 13.2")
        .le(p.goal.right, by=each.mean(S, z_new, i), why=f"average {each}")
    )


@Theorem(
    "Sharp distance lemma",
    "half the lecture's bound",
    given=LIPSCHITZ_RLM,
    claim=norm(move) <= rho / (lam * m),
    attained=True,
)
def distance_sharp(p: Proof) -> None:
    """Repeat the lecture's argument, starting from the sharp form of (*)."""
    _bound_the_move(p, star_sharp)


@Theorem(
    "Uniform stability",
    "one example changes the loss little, at every point and for every sample",
    given=LIPSCHITZ_RLM,
    claim=abs(loss(w_i, z) - loss(w_hat, z)) <= rho**2 / (lam * m),
    attained=True,
)
def uniform_stability(p: Proof) -> None:
    """The bound on the move did not depend on where the loss is measured."""
    (
        p.chain(abs(loss(w_i, z) - loss(w_hat, z)))
        .le(rho * norm(move), by=p.given[LIPSCHITZ](z, w_i, w_hat), why="the loss is Lipschitz")
        .le(rho**2 / (lam * m), by=p.cite(distance_sharp), why="the sharp distance lemma")
    )


@Theorem(
    "Sharp Corollary 13.6",
    "the same bound without the factor 2",
    differs="The lecture's bound is true, and twice as large as it needs to be. The smaller "
    "constant is twice the one for deleting an example, which is due to Bousquet and Elisseeff.",
    given=LIPSCHITZ_RLM,
    claim=gap <= rho**2 / (lam * m),
)
def corollary_13_6_sharp(p: Proof) -> None:
    """Average the bound that holds for every sample."""
    each = p.have(
        rise <= rho**2 / (lam * m),
        by=p.cite(uniform_stability, z=S[i]),
        why="uniform stability, at $z = z_i$",
    )
    average_the_rise(p, each)


@Theorem(
    "Optimism lemma",
    "on average, RLM's training loss flatters it",
    topic="on-average-stability",
    given=[CONVEX, RLM],
    claim=gap >= 0,
)
def optimism(p: Proof) -> None:
    """The right side of (*) is never negative, and its mean is a multiple of the gap."""
    each = p.have(rise + fall >= 0, by=p.cite(star), why="inequality (*)")
    (
        p.chain(2 * gap)
        .eq(E([S, z_new, i], rise + fall), by=p.cite(symmetry), why="the symmetry lemma")
        .ge(0, by=each.mean(S, z_new, i), why=f"average {each}")
    )
    p.qed(why="divide by $2$")


best_average_constant = Unchecked(
    "A better constant on average",
    "about half of the sharp bound",
    topic="lipschitz-average-stability",
    words=r"Under the hypotheses of Corollary 13.6 the expected gap is at most "
    r"$\sqrt{1 + 1/m}\,\rho^2/(2\lambda m)$. The argument compares the $m + 1$ ways of leaving one "
    "example out of a sample of $m + 1$, which the checker's one sample size cannot express.",
)
