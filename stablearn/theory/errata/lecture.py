"""Counterexamples to what the lecture prints, or might be read to claim."""

from fractions import Fraction

from stablearn.proof import *
from stablearn.theory.instances import HALF, linear, quadratic
from stablearn.theory.results import Instance, Refutation
from stablearn.theory.setting import *

from ..lecture.ch05_smooth import ENOUGH_PENALTY, corollary_13_7
from ..lecture.ch06_ridge import RIDGE
from ..lecture.ch06_trade_off import LECTURE_PENALTY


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
    verdict="misprint",
    survives="The right side is a training loss, since $z'$ is in $S^{(i)}$. With $z_i$ in place "
    "of the last $z'$ the line is right, and Theorem 13.2 stands as printed.",
)

pointwise_sign = Refutation(
    "The sign of one replacement",
    "an intuition in the lecture, taken as a rule",
    chapter=2,
    topic="on-average-stability",
    given=[],
    granted=[CONVEX, RLM],
    claim=rise >= 0,
    instance=Instance(
        r"RLM with $\ell(w, z) = \tfrac12(w - z)^2$, $m = 1$ and $\lambda = \tfrac12$",
        Model(quadratic(1, HALF, {z_new: 2}).model.values, distribution=[1, 2]),
    ),
    verdict="not stated",
    survives="The lecture offers this as an intuition. For RLM with a convex loss, it is true "
    "on average.",
)

average_sign = Refutation(
    "The sign on average",
    "a tempting guess, which neither source makes",
    chapter=2,
    topic="on-average-stability",
    given=[],
    claim=instability >= 0,
    instance=_one_sign("the contrary algorithm $A(S) = -z_1$", -1),
    verdict="not stated",
    survives="It holds for RLM with a convex loss. The counterexample needs an algorithm that does "
    "worse on the examples that it has seen.",
)

without_nonnegativity = Refutation(
    "Case 2 as printed",
    "the bound for smooth losses, with no assumption on their sign",
    topic="smooth-stability",
    given=[CONVEX, SMOOTH, RLM, ENOUGH_PENALTY],
    claim=corollary_13_7.claim,
    instance=linear().but(r"with $\beta = 1$"),
    survives=r"Add the hypothesis $\ell \ge 0$, which the usual losses meet.",
)

lipschitz_on_the_ball = Refutation(
    "Ridge stays in the ball",
    "not in the lecture, but needed to use a Lipschitz constant that holds only on the ball",
    topic="ridge-headline",
    given=[*RIDGE, rho == B + 1, LECTURE_PENALTY, eps < 1, m >= 8 * rho**2 * B**2 / eps**2],
    claim=norm(A(S)) <= B,
    instance=Instance(
        r"$x = y = 1$ always, $B = \tfrac12$, $\rho = \tfrac32$, $m = 288$, "
        r"$\varepsilon = \tfrac18$ and $\lambda = \tfrac14$",
        Model(
            quadratic(1, Fraction(1, 4)).model.values
            | {B: HALF, rho: Fraction(3, 2), eps: Fraction(1, 8)},
            distribution=[1],
            m=288,
        ),
    ),
    verdict="not stated",
    survives="The conclusion of the headline theorem is true, by the smooth proof.",
)
