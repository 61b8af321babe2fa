"""A counterexample to the paper's bound for nonconvex problems."""

from fractions import Fraction

from stablearn.proof import *
from stablearn.theory.results import Instance, Refutation
from stablearn.theory.setting import beta, rho, worded

from ..paper.ch12_nonconvex import eps_0, mu

# One parameter and one possible example, so that there is no sampling error at all.
first, second = function("f'", "real"), function("f''", "real")
risk = function("R", "real")
x, w_end = reals("x w_T")


def two_wells(w: Term) -> tuple[Term, Term, Term]:
    """((w^2 - 1)/(w^2 + 1))^2, and its first two derivatives."""
    return (
        (w**2 - 1) ** 2 / (w**2 + 1) ** 2,
        8 * w * (w**2 - 1) / (w**2 + 1) ** 3,
        8 * (8 * w**2 - 3 * w**4 - 1) / (w**2 + 1) ** 4,
    )


printed_theorem_3_9 = Refutation(
    "Theorem 3.9 as printed",
    r"for one parameter, with $\beta_0 = \mathcal E_{\rm app} = 0$ and minimizers at $\pm 1$",
    topic="nonconvex-bound",
    given=[
        named(
            r"f \text{ is } \rho\text{-Lipschitz}",
            "f is rho-Lipschitz",
            forall(x, first(x) ** 2 <= rho**2),
        ),
        *worded(
            r"$f$ is $\beta$-smooth", forall(x, second(x) <= beta), forall(x, second(x) >= -beta)
        ),
        named(
            r"\text{every critical point but } \pm 1 \text{ is a strict saddle}",
            "every critical point but 1 and -1 is a strict saddle",
            forall(x, implies(first(x) == 0, x**2 != 1, second(x) < 0)),
        ),
        *worded(
            r"$f$ is $\mu$-strongly convex within $\varepsilon_0$ of $1$ and of $-1$",
            *(forall(x, implies(abs(x - well) <= eps_0, second(x) >= mu)) for well in (1, -1)),
        ),
        first(w_end) ** 2 <= beta**2 * eps_0**2,
    ],
    granted=[first(w_end) ** 2 <= mu**2 * eps_0**2],
    claim=risk(w_end) - risk(1) <= rho / mu * abs(first(w_end)),
    instance=Instance(
        r"the predictor $h = (w^2 - 1)/(w^2 + 1)$, with loss $\tfrac12 h^2$ and penalty "
        r"$\tfrac12 h^2$, so that the objective is $f = h^2$ and the risk is $R = \tfrac12 h^2$; "
        r"$\rho = 4$, $\beta = 8$, $\mu = 1$, $\varepsilon_0 = 1/30$ and $w_T = 1/1000$",
        Model(
            {first: lambda w: two_wells(w)[1], second: lambda w: two_wells(w)[2]}
            | {risk: lambda w: two_wells(w)[0] / 2}
            | {rho: 4, beta: 8, mu: 1, eps_0: Fraction(1, 30), w_end: Fraction(1, 1000)}
        ),
    ),
    survives="The iterate is beside the saddle at $0$, where the gradient is small and the risk is "
    "not. The bound holds on the event that the iterate is near a local minimizer.",
)
