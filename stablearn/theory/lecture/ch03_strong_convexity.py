"""Chapter 3: strong convexity."""

from stablearn.proof import *
from stablearn.theory.instances import linear, quadratic
from stablearn.theory.results import Instance, Theorem

# Facts 1 and 2 are about any function f, so this chapter takes the setting by name.
from ..setting import CONVEX, RLM, L, S, alpha, between, j, lam, loss, sigma, u, v, w, w_hat, w_star
from ..setting import f as objective

TOPIC = "lec-definitions"

f, g = function("f", "vector"), function("g", "vector")
spread = alpha * (1 - alpha) * norm(u - v) ** 2

PARABOLA = Instance(
    r"$f(w) = w^2$ on the real line, with $\sigma = 2$",
    Model({f: lambda w: w[0] ** 2, g: lambda w: w[0] ** 2, sigma: 2, w_star: [0], w: [1], u: [0]}),
)


@Theorem(
    "Tikhonov example",
    "the penalty is strongly convex",
    given=[],
    claim=strongly_convex(lambda w: lam * norm(w) ** 2, 2 * lam),
    instance=quadratic(),
)
def tikhonov(p: Proof) -> None:
    """The defining inequality holds with equality, so no larger constant would do."""
    p.say(r"Take any vectors $u$ and $v$, and any number $\alpha$.")
    p.chain(lam * norm(between) ** 2).eq(
        alpha * lam * norm(u) ** 2 + (1 - alpha) * lam * norm(v) ** 2 - lam * spread,
        why="expand each squared norm",
    )
    p.qed(why=r"definition, with $\sigma/2 = \lambda$")


@Theorem(
    "Fact 1",
    "adding a convex function keeps strong convexity",
    given=[convex(f), strongly_convex(g, sigma)],
    claim=strongly_convex(lambda w: f(w) + g(w), sigma),
    instance=Instance(r"$f(w) = g(w) = w^2$ on the real line, with $\sigma = 2$", PARABOLA.model),
)
def fact_1(p: Proof) -> None:
    """Add the two defining inequalities."""
    p.say("Take any vectors $u$ and $v$.")
    with p.suppose(alpha >= 0, alpha <= 1):
        (
            p.chain(f(between) + g(between))
            .le(
                alpha * f(u) + (1 - alpha) * f(v) + g(between),
                by=p.given[convex(f)](u, v, alpha),
                why="$f$ is convex",
            )
            .le(
                alpha * (f(u) + g(u)) + (1 - alpha) * (f(v) + g(v)) - sigma / 2 * spread,
                by=p.given[strongly_convex(g, sigma)](u, v, alpha),
                why="$g$ is strongly convex",
            )
        )
    p.qed(why="definition")


@Theorem(
    "Fact 2",
    "quadratic growth around the minimizer",
    given=[strongly_convex(f, sigma), minimizes(w_star, f)],
    claim=f(w) - f(w_star) >= sigma / 2 * norm(w - w_star) ** 2,
    instance=PARABOLA,
    attained=True,
)
def fact_2(p: Proof) -> None:
    r"""Step a fraction $\alpha$ of the way from $w^\star$ to $w$. The function cannot go down,
    however short the step."""
    strongly, minimal = p.given[strongly_convex(f, sigma)], p.given[minimizes(w_star, f)]
    step = alpha * w + (1 - alpha) * w_star
    growth = sigma / 2 * (1 - alpha) * norm(w - w_star) ** 2
    with p.suppose(alpha > 0, alpha < 1):
        short = (
            p.chain(f(w_star))
            .le(f(step), by=minimal(step), why=r"$w^\star$ is a minimizer")
            .le(
                alpha * f(w) + (1 - alpha) * f(w_star) - alpha * growth,
                by=strongly(w, w_star, alpha),
                why="strong convexity",
            )
        )
        divided = p.have(
            f(w) - f(w_star) >= growth, by=short, why=r"rearrange, and divide by $\alpha$"
        )
    p.qed(by=divided.limit(alpha), why=r"let $\alpha \to 0$")


@Theorem(
    "Uniqueness lemma",
    "a strongly convex function has at most one minimizer",
    given=[strongly_convex(f, sigma), minimizes(w_star, f), minimizes(u, f)],
    claim=u == w_star,
    instance=PARABOLA,
)
def uniqueness(p: Proof) -> None:
    """Growth around one minimizer leaves no room for a second."""
    (
        p.chain(sigma / 2 * norm(u - w_star) ** 2)
        .le(f(u) - f(w_star), by=p.cite(fact_2, w=u), why="Fact 2")
        .le(0, by=p.given[minimizes(u, f)](w_star), why="$u$ is a minimizer too")
    )
    p.qed(why="only the zero vector has norm $0$")


def chord_of_the_loss(p: Proof) -> Step:
    """The loss on one example lies below its chord between u and v, if 0 <= alpha <= 1."""
    return p.have(
        loss(between, S[j]) <= alpha * loss(u, S[j]) + (1 - alpha) * loss(v, S[j]),
        by=p.given[CONVEX](S[j], u, v, alpha),
        why="the loss is convex",
    )


def convex_training_loss(p: Proof) -> Step:
    """Show that the training loss is convex."""
    p.say("Take any vectors $u$ and $v$.")
    with p.suppose(alpha >= 0, alpha <= 1):
        each = chord_of_the_loss(p)
    return p.have(convex(lambda w: L(S, w)), by=each.mean(j), why=f"average {each} over $j$")


@Theorem(
    "Growth lemma",
    "the objective of RLM grows quadratically around its minimizer",
    topic="rlm-key-inequality",
    given=[CONVEX, RLM],
    claim=objective(S, w) - objective(S, w_hat) >= lam * norm(w - w_hat) ** 2,
    where=[w_hat],
    instance=linear(values={w: [1]}),
    attained=True,
)
def rlm_growth(p: Proof) -> None:
    """An average of convex losses is convex, and the penalty supplies the curvature."""
    convex_training_loss(p)
    penalty, minimal = p.cite(tikhonov), p.given[RLM](S)
    p.have(
        strongly_convex(lambda w: objective(S, w), 2 * lam),
        by=p.cite(
            fact_1, penalty, f=lambda w: L(S, w), g=lambda w: lam * norm(w) ** 2, sigma=2 * lam
        ),
        why="Fact 1, and the Tikhonov example",
    )
    p.qed(
        by=p.cite(fact_2, minimal, f=lambda w: objective(S, w), sigma=2 * lam, w_star=w_hat),
        why=r"Fact 2 with $\sigma = 2\lambda$",
    )
