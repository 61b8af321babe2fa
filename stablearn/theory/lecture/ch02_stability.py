"""Chapter 2: stable algorithms generalize. Nothing here assumes anything of A or of the loss."""

from stablearn.proof import *
from stablearn.theory.instances import quadratic
from stablearn.theory.results import Theorem
from stablearn.theory.setting import *

INSTANCE = quadratic(2)


@Theorem(
    "Theorem 13.2",
    "the generalization gap equals the on-average instability",
    topic="stability-equals-gap",
    given=[],
    claim=gap == instability,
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
            by=swap(loss(A(S), z_new), S, i, z_new),
            why="exchange $z_i$ and $z'$",
        )
    )
    p.say("This holds for each $i$, and so also for a uniformly random one.")
    (
        p.chain(gap)
        .eq(risk - E([S, i], loss(A(S), S[i])), why="definition of $L_S$")
        .eq(instability, by=test.mean(i), why=f"average {test} over $i$")
    )


@Theorem(
    "Symmetry lemma",
    "the two examples that change places contribute equally",
    topic="rlm-key-inequality",
    given=[],
    claim=2 * gap == E([S, z_new, i], rise + fall),
)
def symmetry(p: Proof) -> None:
    r"""Exchanging $z_i$ and $z'$ also exchanges $\hat w$ and $\hat w^{(i)}$."""
    same = p.have(
        E([S, z_new], rise) == E([S, z_new], fall),
        by=swap(rise, S, i, z_new),
        why="exchange $z_i$ and $z'$",
    )
    p.qed(
        by=[p.cite(theorem_13_2), same.mean(i)], why=f"Theorem 13.2, and {same} averaged over $i$"
    )


@Theorem(
    "Unbiasedness lemma",
    "for a predictor chosen in advance, the training loss is right on average",
    topic="oracle-inequality",
    given=[],
    claim=E(S, L(S, w)) == L_D(w),
)
def unbiasedness(p: Proof) -> None:
    """An algorithm that always returns $w$ is perfectly stable."""
    p.qed(by=p.cite(theorem_13_2, A=lambda S: w), why="Theorem 13.2 with $A(S) = w$")
