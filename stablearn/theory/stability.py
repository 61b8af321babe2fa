"""Chapter 2: stable algorithms generalize. Nothing here assumes anything of A or of the loss."""

from ..proof import E, Model, Proof, Step, Term, law
from .instances import HALF, quadratic
from .results import Instance, Refutation, Theorem
from .setting import (
    L_D,
    RLM,
    A,
    L,
    S,
    S_i,
    fall,
    gap,
    i,
    instability,
    loss,
    rise,
    risk,
    w,
    z_new,
)


def swap(value: Term) -> Step:
    """The mean of `value` over S and z' is the same when z_i and z' change places."""
    return law("swap", f=Term("lambda", S, z_new, value))


@Theorem(
    "Theorem 13.2",
    "the generalization gap equals the on-average instability",
    topic="stability-equals-gap",
    given=[],
    claim=gap == instability,
    instance=quadratic(2),
)
def theorem_13_2(p: Proof) -> None:
    r"""A fresh example $z'$ and a training example $z_i$ are independent draws from the same
    distribution, so they may change places."""
    p.say("Fix a position $i$.")
    test = (
        p.chain(risk)
        .eq(E([S, z_new], loss(A(S), z_new)), why=r"definition of $L_{\mathcal D}$")
        .eq(
            E([S, z_new], loss(A(S_i), S[i])),
            by=swap(loss(A(S), z_new)),
            why="exchange $z_i$ and $z'$",
        )
    )
    p.say("This holds for each $i$, and so also for a uniformly random one.")
    (
        p.chain(gap)
        .eq(risk - E([S, i], loss(A(S), S[i])), why="definition of $L_S$")
        .eq(instability, by=test.mean(i), why="average (1) over $i$")
    )


@Theorem(
    "Symmetry lemma",
    "the two examples that change places contribute equally",
    topic="rlm-key-inequality",
    given=[],
    claim=2 * gap == E([S, z_new, i], rise + fall),
    instance=quadratic(2),
)
def symmetry(p: Proof) -> None:
    r"""Exchanging $z_i$ and $z'$ also exchanges $\hat w$ and $\hat w^{(i)}$."""
    same = p.have(
        E([S, z_new], rise) == E([S, z_new], fall), by=swap(rise), why="exchange $z_i$ and $z'$"
    )
    p.qed(by=[p.cite(theorem_13_2), same.mean(i)], why="Theorem 13.2, and (1) averaged over $i$")


@Theorem(
    "Unbiasedness lemma",
    "for a predictor chosen in advance, the training loss is right on average",
    topic="oracle-inequality",
    given=[],
    claim=E(S, L(S, w)) == L_D(w),
    instance=quadratic(2),
)
def unbiasedness(p: Proof) -> None:
    """An algorithm that always returns $w$ is perfectly stable."""
    p.qed(by=p.cite(theorem_13_2, A=lambda S: w), why="Theorem 13.2 with $A(S) = w$")


def _one_sign(words: str, output: int) -> Instance:
    values = {A: lambda S: [output * S[0]], loss: lambda w, z: (1 - z * w[0]) / 2, i: 0}
    return Instance(
        rf"$z = \pm 1$ with equal probability, $m = 1$, the 0-1 loss $(1 - zw)/2$, and {words}",
        Model(values, distribution=[-1, 1]),
    )


printed_swap = Refutation(
    "The last line of the printed proof",
    "a slip on the way to Theorem 13.2",
    topic="stability-equals-gap",
    given=[],
    claim=risk == E([S, z_new], loss(A(S_i), z_new)),
    instance=_one_sign("$A(S) = z_1$", 1),
    survives="The right side is a training loss, since $z'$ is in $S^{(i)}$. With $z_i$ in place "
    "of the last $z'$ the line is right, and Theorem 13.2 stands as printed.",
)

pointwise_sign = Refutation(
    "The sign of one replacement",
    "the remark before the definition of stability",
    topic="on-average-stability",
    given=[RLM],
    claim=rise >= 0,
    instance=Instance(
        r"$\ell(w, z) = \tfrac12(w - z)^2$, $m = 1$ and $\lambda = \tfrac12$",
        Model(quadratic(1, HALF, {z_new: 2}).model.values, distribution=[1, 2]),
    ),
    survives="The lecture offers this as an intuition. For RLM with a convex loss, it is true "
    "on average.",
)

average_sign = Refutation(
    "The sign on average",
    "the same intuition, for an arbitrary algorithm",
    topic="on-average-stability",
    given=[],
    claim=instability >= 0,
    instance=_one_sign("the contrary algorithm $A(S) = -z_1$", -1),
    survives="It holds for RLM with a convex loss. The counterexample needs an algorithm that does "
    "worse on the examples that it has seen.",
)
