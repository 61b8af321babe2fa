"""Chapter 8, tools: what convexity and smoothness say about gradients."""

from stablearn.proof import *
from stablearn.theory.instances import HALF, linear, quadratic
from stablearn.theory.paper_setting import *
from stablearn.theory.results import Instance, Theorem

from ...lecture.ch05_smooth import self_bounding

TOPIC = "gd-linear-rate"

h, grad_h = function("h", "vector"), function("grad_h", "vector", to="vector")
ABOVE_TANGENTS = forall([u, v], h(u) >= h(v) + inner(grad_h(v), u - v))
H_SMOOTH = smooth(h, grad_h, beta)
PARABOLA = Instance(
    r"$h(w) = \tfrac12 w^2$ on the real line, with $\beta = 1$",
    Model(
        {h: lambda w: w[0] ** 2 / 2, grad_h: lambda w: w, beta: 1, w_star: [0], w: [1]}
        | {u: [1], v: [0]}
    ),
)


@Theorem(
    "Tangent lemma",
    "a smooth convex loss lies above its tangents",
    given=[CONVEX, SMOOTH],
    claim=SUBGRADIENT,
    instance=quadratic(),
)
def tangent(p: Proof) -> None:
    """Take a short step from $v$ towards $u$, and an equal step away."""
    is_convex, is_smooth = p.given[CONVEX], p.given[SMOOTH]
    d = p.let("d", u - v)
    slope = inner(gradient(v, z), d)
    with p.suppose(alpha > 0, alpha < 1):
        ahead, behind = v + alpha * d, v - alpha * d
        both = (
            p.chain(2 * loss(v, z))
            .le(
                loss(ahead, z) + loss(behind, z),
                by=is_convex(z, ahead, behind, HALF),
                why="convexity",
            )
            .le(
                alpha * loss(u, z)
                + (2 - alpha) * loss(v, z)
                - alpha * slope
                + beta / 2 * alpha**2 * norm(d) ** 2,
                by=[is_convex(z, u, v, alpha), is_smooth(z, behind, v)],
                why="convexity, and smoothness",
            )
        )
        divided = p.have(
            loss(u, z) >= loss(v, z) + slope - beta / 2 * alpha * norm(d) ** 2,
            by=both,
            why=r"divide by $\alpha$",
        )
    p.qed(by=divided.limit(alpha), why=r"let $\alpha \to 0$")


@Theorem(
    "Lower parabola",
    "the penalty bends each tangent upwards",
    given=[SUBGRADIENT],
    claim=f_z(u, z) >= f_z(v, z) + inner(grad_f_z(v, z), u - v) + lam * norm(u - v) ** 2,
    where=[f_z(w, z)],
    instance=linear(),
)
def lower_parabola(p: Proof) -> None:
    """The penalty equals its own second-order expansion."""
    p.qed(by=p.given[SUBGRADIENT](z, u, v), why="add the penalty to the tangent inequality")


@Theorem(
    "Upper parabola",
    "the objective is smooth",
    given=[SMOOTH, CURVATURE],
    claim=f_z(u, z) <= f_z(v, z) + inner(grad_f_z(v, z), u - v) + Lambda / 2 * norm(u - v) ** 2,
    instance=linear(),
)
def upper_parabola(p: Proof) -> None:
    r"""The penalty adds $2\lambda$ to the curvature."""
    p.qed(by=p.given[SMOOTH](z, u, v), why="add the penalty to the definition of smoothness")


def below(p: Proof, at: Term, base: Term, example: Term = S[j]) -> Step:
    """The lower parabola at `base`, evaluated at `at`, for a smooth or merely convex loss."""
    assumed = any(step.claim is SUBGRADIENT for step in p.given)
    return p.cite(lower_parabola, *([] if assumed else [p.cite(tangent)]), u=at, v=base, z=example)


def above(p: Proof, at: Term, base: Term, example: Term = S[j]) -> Step:
    """The upper parabola at `base`, evaluated at `at`."""
    return p.cite(upper_parabola, u=at, v=base, z=example)


@Theorem(
    "Gradient bound",
    "a Lipschitz loss has short gradients",
    topic="sgd-rate",
    given=[SUBGRADIENT, LIPSCHITZ],
    claim=norm(gradient(w, z)) <= rho,
    instance=linear(stated=False),
    attained=True,
)
def gradient_bound(p: Proof) -> None:
    """Step along the gradient: the loss rises at least as fast as its tangent."""
    tangents, steep = p.given[SUBGRADIENT], p.given[LIPSCHITZ]
    g = p.let("g", gradient(w, z))
    (
        p.chain(norm(g) ** 2)
        .le(loss(w + g, z) - loss(w, z), by=tangents(z, w + g, w), why="the tangent at $w$")
        .le(rho * norm(g), by=steep(z, w + g, w), why="the loss is Lipschitz")
    )
    p.qed(why="divide")


@Theorem(
    "Descent lemma",
    "a gradient step gains in proportion to the squared gradient",
    given=[H_SMOOTH, minimizes(w_star, h)],
    claim=norm(grad_h(w)) ** 2 <= 2 * beta * (h(w) - h(w_star)),
    instance=PARABOLA,
    attained=True,
)
def descent(p: Proof) -> None:
    """This is the self-bounding lemma, with the minimum in place of zero. In particular the
    gradient vanishes at the minimizer."""
    sign = p.have(
        h(w) - h(w_star) >= 0, by=p.given[minimizes(w_star, h)](w), why=r"$w^\star$ is a minimizer"
    )
    excess = {"ell": lambda w, z: h(w) - h(w_star), "grad_ell": lambda w, z: grad_h(w)}
    short = p.cite(self_bounding, p.given[H_SMOOTH](u, v), sign, **excess)
    p.qed(by=short, why=r"the self-bounding lemma, for $h - h(w^\star)$")


def descent_on_sample(p: Proof, at: Term) -> Step:
    """The descent lemma for f_S."""
    objective = {"h": lambda w: f(S, w), "grad_h": lambda w: grad_f(S, w), "beta": Lambda}
    return p.cite(descent, above(p, u, v).mean(j), p.given[RLM](S), **objective, w_star=w_hat, w=at)


def flat_at_the_minimizer(p: Proof) -> Step:
    """The gradient of f_S vanishes at its minimizer."""
    return p.have(grad_f(S, w_hat) == 0, by=descent_on_sample(p, w_hat), why="the descent lemma")


def kick_bound(p: Proof, at: Term) -> Step:
    """Replacing z_i by z' changes that example's gradient by at most 2 rho."""
    both = [p.cite(gradient_bound, p.cite(tangent), w=at, z=example) for example in (S[i], z_new)]
    return p.aside(norm(gradient(at, S[i]) - gradient(at, z_new)) <= 2 * rho, by=both)


@Theorem(
    "Co-coercivity",
    "gradients can differ only where the function leaves its tangent",
    topic="svrg-linear-rate",
    given=[ABOVE_TANGENTS, H_SMOOTH],
    claim=norm(grad_h(u) - grad_h(v)) ** 2 <= 2 * beta * (h(u) - h(v) - inner(grad_h(v), u - v)),
    instance=PARABOLA,
    attained=True,
)
def cocoercivity(p: Proof) -> None:
    """At a well-chosen point, the tangent at $v$ lies below the parabola at $u$."""
    tangents, is_smooth = p.given[ABOVE_TANGENTS], p.given[H_SMOOTH]
    d = p.let("d", grad_h(u) - grad_h(v))
    point = u - d / beta
    (
        p.chain(h(v) + inner(grad_h(v), point - v))
        .le(h(point), by=tangents(point, v), why="the tangent at $v$")
        .le(
            h(u) - inner(grad_h(u), d) / beta + norm(d) ** 2 / (2 * beta),
            by=is_smooth(point, u),
            why="smoothness at $u$",
        )
    )
    p.qed(why="rearrange")
