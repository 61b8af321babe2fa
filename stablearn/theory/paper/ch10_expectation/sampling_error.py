"""Chapter 10: how far the gradients on a sample are from those on the distribution."""

from stablearn.proof import *
from stablearn.theory.instances import linear
from stablearn.theory.paper_setting import *
from stablearn.theory.results import Instance, Theorem

from ...lecture.ch03_strong_convexity import rlm_growth
from ..ch08_optimizers.gradients import (
    above,
    below,
    descent,
    flat_at_the_minimizer,
    gradient_bound,
    tangent,
)
from ..ch09_three_errors import regularized_risk

TOPIC = "gradient-gap-variance"

G = function("G", "example", to="vector")
FAIR = linear(values={w_lam: [0], w: [1]})
INSTANCE = FAIR
SIGNS = Instance(
    r"$z = \pm 1$ with equal probability, $G(z) = z$ and $m = 2$",
    linear(values={G: lambda z: [z]}).model,
)
beta_1 = named(r"\beta_1", "beta_1", rho / (2 * lam * m))
V = named("V", "V", rho**2 / m + 6 * rho * beta * beta_1)


@Theorem(
    "Lemma 3.2",
    "the gap, measured on the fresh example",
    topic="gradient-swap",
    given=[],
    claim=gap == E([S, z_new, i], loss(w_hat, z_new) - loss(w_i, z_new)),
)
def lemma_3_2(p: Proof) -> None:
    """This is Theorem 13.2 again, with the exchange made in the training loss. The position $i$ is
    random here; RLM treats all positions alike, so for it any fixed one gives the same."""
    p.qed(
        by=swap(loss(w_hat, S[i]), S, i, z_new).mean(i),
        why="exchange $z_i$ and $z'$ in the training loss",
    )


def in_every_direction(p: Proof, reason: Step, why: str) -> None:
    """Prove that two vectors are equal, from a reason why their inner products with u are."""
    along = p.have(inner(p.goal.left, u) == inner(p.goal.right, u), by=reason, why=why)
    p.qed(by=along.where(u=p.goal.left - p.goal.right), why="take $u$ to be the difference")


@Theorem(
    "Lemma 3.2 for gradients",
    "the same identity, for vectors",
    topic="gradient-swap",
    given=[],
    claim=E(S, gradient_gap) == E([S, z_new, i], gradient(w_hat, z_new) - gradient(w_i, z_new)),
)
def lemma_3_2_gradients(p: Proof) -> None:
    """Two vectors are equal if they have the same inner product with every $u$."""
    along = p.cite(lemma_3_2, ell=lambda w, z: inner(gradient(w, z), u))
    in_every_direction(p, along, r"Lemma 3.2, for the loss $\langle\nabla\ell, u\rangle$")


@Theorem(
    "Replacement lemma",
    "how a mean of vectors changes when one example does",
    given=[],
    claim=E(j, G(S_i[j])) == E(j, G(S[j])) + (G(z_new) - G(S[i])) / m,
    instance=SIGNS,
)
def replacement(p: Proof) -> None:
    """It holds for numbers, and so for the inner product with any $u$."""
    along = one_term_differs(lambda z: inner(G(z), u), S, i, z_new)
    in_every_direction(p, along, "one term differs")


@Theorem(
    "Variance of a mean",
    "averaging m independent vectors divides the variance by m",
    given=[],
    claim=E(S, norm(E(j, G(S[j])) - E(z, G(z))) ** 2) <= E(z, norm(G(z)) ** 2) / m,
    instance=SIGNS,
    attained=True,
)
def variance_of_a_mean(p: Proof) -> None:
    """Exchanging $z_i$ for a fresh example makes it independent of all but one term of the mean."""
    bar, mu = p.let("G_bar", E(j, G(S[j])), latex=r"\bar G"), p.let("mu", E(z, G(z)))
    second = E(z, norm(G(z)) ** 2)
    centered = p.have(
        E(S, inner(bar, mu)) == norm(mu) ** 2,
        by=swap(inner(G(S[i]), mu), S, i, z_new).mean(i),
        why="each $z_i$ is distributed like $z$",
    )
    changed = one_term_differs(lambda z: inner(G(z), G(z_new)), S, i, z_new)
    square = (
        p.chain(E(S, norm(bar) ** 2))
        .eq(
            E([S, z_new, i], inner(G(z_new), E(j, G(S_i[j])))),
            by=swap(inner(G(S[i]), bar), S, i, z_new).mean(i),
            why="exchange $z_i$ and $z'$",
        )
        .eq(
            norm(mu) ** 2 + (second - norm(mu) ** 2) / m,
            by=[changed.mean(S, z_new, i), centered],
            why=f"one term differs; by {centered}",
        )
    )
    p.qed(by=[centered, square], why=f"expand; by {centered} and {square}", squares=[mu])


def population_descent(p: Proof, at: Term) -> Step:
    """The descent lemma for f_D."""
    objective = {"h": lambda w: f_D(w), "grad_h": lambda w: grad_f_D(w), "beta": Lambda}
    return p.cite(descent, above(p, u, v, z).mean(z), **objective, w_star=w_lam, w=at)


@Theorem(
    "Population lemma",
    "the penalized risk is flat at its minimizer",
    topic="expected-corollary",
    given=[SMOOTH, CURVATURE, POPULATION],
    claim=f_D(w) - f_D(w_lam) <= Lambda / 2 * norm(w - w_lam) ** 2,
)
def population_curvature(p: Proof) -> None:
    """The gradient vanishes there, so only the quadratic term of the upper parabola is left."""
    flat = p.have(grad_f_D(w_lam) == 0, by=population_descent(p, w_lam), why="the descent lemma")
    p.qed(by=[above(p, w, w_lam, z).mean(z), flat], why=f"the upper parabola, and {flat}")


@Theorem(
    "Sampling noise lemma",
    "the sample's gradient at the population's minimizer",
    given=[*STANDARD_LOSS, POPULATION],
    claim=E(S, norm(zeta) ** 2) <= rho**2 / m,
    where=[zeta],
    attained=True,
)
def sampling_noise(p: Proof) -> None:
    """It is a mean of $m$ independent gradients, less their expectation."""
    flat = p.have(grad_f_D(w_lam) == 0, by=population_descent(p, w_lam), why="the descent lemma")
    shifted = p.aside(norm(u - grad_f_D(w_lam)) ** 2 == norm(u) ** 2, by=flat).where(u=zeta)
    short = p.cite(gradient_bound, p.cite(tangent), w=w_lam)
    (
        p.chain(p.goal.left)
        .eq(
            E(S, norm(grad_L(S, w_lam) - grad_L_D(w_lam)) ** 2),
            by=shifted.mean(S),
            why=f"by {flat}",
        )
        .le(
            E(z, norm(gradient(w_lam, z)) ** 2) / m,
            by=p.cite(variance_of_a_mean, G=lambda z: gradient(w_lam, z)),
            why="the variance of a mean",
        )
        .le(rho**2 / m, by=squared(short).mean(z), why="the gradient bound")
    )


@Theorem(
    "Gradient certificate",
    "a small gradient means that the minimizer is near",
    given=[CONVEX, SMOOTH, RLM],
    claim=norm(w - w_hat) <= norm(grad_f(S, w)) / (2 * lam),
    attained=True,
)
def gradient_certificate(p: Proof) -> None:
    """Add the growth lemma to the lower parabola at $w$."""
    (
        p.chain(2 * lam * norm(w - w_hat) ** 2)
        .le(
            inner(grad_f(S, w), w - w_hat),
            by=[p.cite(rlm_growth), below(p, w_hat, w).mean(j)],
            why="the growth lemma, and the lower parabola",
        )
        .le(norm(grad_f(S, w)) * norm(w - w_hat), why="Cauchy-Schwarz")
    )
    p.qed(why="divide")


@Theorem(
    "Gradient gap lemma",
    "the gap in the gradients, on one sample",
    given=[SMOOTH, CURVATURE, RLM, POPULATION],
    claim=norm(gradient_gap) ** 2 <= 2 * Lambda * (f_D(w_hat) - f_D(w_lam)),
)
def gradient_gap_bound(p: Proof) -> None:
    r"""Since $\nabla f_S(\hat w) = 0$, the gap is the gradient of the penalized risk."""
    flat = flat_at_the_minimizer(p)
    shifted = p.aside(norm(u - grad_f(S, w_hat)) ** 2 == norm(u) ** 2, by=flat)
    (
        p.chain(norm(gradient_gap) ** 2)
        .eq(norm(grad_f_D(w_hat)) ** 2, by=shifted.where(u=grad_f_D(w_hat)), why=f"by {flat}")
        .le(p.goal.right, by=population_descent(p, w_hat), why="the descent lemma")
    )


@Theorem(
    "Noise amplification lemma",
    "the solution's excess, from the sampling noise",
    given=[*SMOOTH_RLM, POPULATION],
    claim=f_D(w_hat) - f_D(w_lam) <= kappa * norm(zeta) ** 2 / (4 * lam),
)
def noise_amplification(p: Proof) -> None:
    r"""The noise $\zeta$ certifies that $\hat w$ is near $w_\lambda$."""
    (
        p.chain(p.goal.left)
        .le(
            Lambda / 2 * norm(w_hat - w_lam) ** 2,
            by=p.cite(population_curvature, w=w_hat),
            why="the population lemma",
        )
        .le(
            p.goal.right,
            by=squared(p.cite(gradient_certificate, w=w_lam)),
            why="the gradient certificate",
        )
    )


@Theorem(
    "Lemma 3.3",
    "the gradient gap is short, for a convex loss",
    differs=r"We put $\rho^2/m$ in place of $\rho^2/(2m)$. We also assume a convex loss, as "
    r"Theorem 3.1 does anyway, and our $\beta_1$ is the bound $\rho/(2\lambda m)$, where the "
    "paper allows any output stability constant.",
    given=[*STANDARD, POPULATION],
    claim=E(S, norm(gradient_gap) ** 2) <= V,
    where=[V, beta_1],
)
def lemma_3_3(p: Proof) -> None:
    r"""There are two bounds, one good for small $\kappa$ and one for large. The claim lies
    above the smaller of them."""
    left = p.goal.left
    excess = p.let("X", E(S, f_D(w_hat)) - f_D(w_lam))
    start = p.have(
        left <= 2 * Lambda * excess,
        by=p.cite(gradient_gap_bound).mean(S),
        why="the gradient gap lemma",
    )
    small = p.have(
        left <= kappa**2 * rho**2 / m,
        by=[start, p.cite(noise_amplification).mean(S), p.cite(sampling_noise)],
        why=f"by {start}, the noise amplification lemma and the sampling noise lemma",
    )
    large = p.have(
        left <= 4 * kappa * rho**2 / m,
        by=[start, p.cite(regularized_risk, w=w_lam)],
        why=f"by {start}, with the regularized risk bound",
    )
    line = (6 * kappa - 5) * rho**2 / m
    low = p.have(implies(kappa <= 5, left <= line), by=small, why=rf"by {small}, as $\kappa \ge 1$")
    high = p.have(implies(kappa > 5, left <= line), by=large, why=f"by {large}")
    (
        p.chain(left)
        .le(line, by=[low, high], why="one of the two applies")
        .eq(V, why=r"$\kappa - 1 = \beta/(2\lambda)$")
    )
