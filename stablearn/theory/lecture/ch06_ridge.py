"""Chapter 6, concluded: the lecture's headline theorem, for ridge regression."""

from fractions import Fraction

from stablearn.proof import *
from stablearn.theory.instances import HALF, quadratic
from stablearn.theory.results import Instance, Theorem
from stablearn.theory.setting import *

from .ch06_trade_off import LECTURE_PENALTY, SMOOTH_CHOICE, smooth_oracle, within_epsilon

TOPIC = "ridge-headline"

SHORT_FEATURES, SMALL_LABELS = forall(z, norm(x(z)) <= 1), forall(z, abs(y(z)) <= 1)
RIDGE = [SQUARED, SHORT_FEATURES, SMALL_LABELS, RLM]
t = named("t", "t", 1 / (2 * lam * m))


@Theorem(
    "Unbounded slope lemma",
    "the squared loss is Lipschitz only where the features vanish",
    given=[SQUARED, LIPSCHITZ],
    claim=x(z) == 0,
    instance=Instance(
        "$x = 0$ and $y = 1$",
        Model({loss: lambda w, z: HALF, x: lambda z: [0], y: lambda z: 1, rho: 1}),
    ),
)
def unbounded_slope(p: Proof) -> None:
    """Along the direction of $x$ the loss is a parabola, and a parabola outgrows every line."""
    square_loss, steep = p.given[SQUARED], p.given[LIPSCHITZ]
    with p.suppose(alpha > 0, alpha < 1):
        far = p.let("u", x(z) / alpha)
        bend = (
            p.chain(inner(far, x(z)) ** 2)
            .eq(
                loss(far, z) + loss(-far, z) - 2 * loss(0, z),
                by=[square_loss(z, far), square_loss(z, -far), square_loss(z, 0)],
                why="expand the three squares",
            )
            .le(
                2 * rho * norm(far),
                by=[steep(z, far, 0), steep(z, -far, 0)],
                why="the loss is Lipschitz",
            )
        )
        small = p.have(
            norm(x(z)) ** 4 <= 2 * rho * alpha * norm(x(z)), by=bend, why=r"multiply by $\alpha^2$"
        )
    p.qed(by=small.limit(alpha), why=r"let $\alpha \to 0$")


@Theorem(
    "Ridge oracle inequality",
    r"for every $\lambda$, with no Lipschitz constant",
    given=RIDGE,
    claim=risk <= penalized + t * (1 + t),
    where=[t],
    instance=quadratic(),
)
def ridge_oracle(p: Proof) -> None:
    r"""On bounded data the squared loss is convex, nonnegative, $1$-smooth and at most $1/2$ at
    zero."""
    square_loss, short, small = p.given[SQUARED], p.given[SHORT_FEATURES], p.given[SMALL_LABELS]
    p.say("Take any vectors $u$, $v$ and $w$, and any example $z$.")
    slope = (inner(v, x(z)) - y(z)) * x(z)
    along = inner(u - v, x(z))
    with p.suppose(alpha >= 0, alpha <= 1):
        chord = p.have(
            loss(between, z) <= alpha * loss(u, z) + (1 - alpha) * loss(v, z),
            by=[square_loss(z, between), square_loss(z, u), square_loss(z, v)],
            why=r"the difference is $\tfrac12\alpha(1 - \alpha)\langle u - v, x\rangle^2$",
            squares=[along],
        )
    tangent = loss(v, z) + inner(slope, u - v)
    is_smooth = (
        p.chain(loss(u, z))
        .eq(
            tangent + along**2 / 2,
            by=[square_loss(z, u), square_loss(z, v)],
            why="expand around $v$",
        )
        .le(tangent + norm(u - v) ** 2 * norm(x(z)) ** 2 / 2, why="Cauchy-Schwarz")
        .le(tangent + norm(u - v) ** 2 / 2, by=short(z), why=r"$\lVert x\rVert \le 1$")
    )
    sign = p.have(loss(w, z) >= 0, by=square_loss(z, w), why="a square")
    zero = p.have(
        loss(0, z) <= HALF, by=[square_loss(z, 0), small(z)], why=r"$\lvert y\rvert \le 1$"
    )
    general = chord, is_smooth.forall(z, u, v), sign.forall(z, w), zero.forall(z)
    slopes = Term("lambda", v, z, slope)
    oracle = p.cite(smooth_oracle, *general, grad_ell=slopes, beta=1, C=HALF)
    p.qed(by=oracle, why=r"the smooth oracle inequality, with $\beta = 1$ and $C = 1/2$")


@Theorem(
    "Headline theorem",
    "ridge regression learns",
    differs="The lecture assumes that the loss is Lipschitz, which the squared loss is not. The "
    r"conclusion holds all the same, for any number $\rho \ge 1$, by the bound for smooth losses.",
    given=[*RIDGE, rho >= 1, LECTURE_PENALTY, IN_BALL, eps < 1, m >= 8 * rho**2 * B**2 / eps**2],
    claim=risk <= L_D(w) + eps,
    instance=quadratic(2, 4, {rho: 1, B: Fraction(1, 4), eps: HALF}),
)
def headline(p: Proof) -> None:
    r"""The lecture's $\lambda$ and $m$ work for any number $\rho \ge 1$, though the loss is not
    $\rho$-Lipschitz: the smooth bound is the smaller one."""
    p.define(t)
    square = p.have(lam**2 * B**2 * m == 2 * rho**2, why=r"the choice of $\lambda$")
    misfit = p.have(lam * B**2 <= eps / 2, by=square, why="the lower bound on $m$")
    small = (
        p.chain(2 * t)
        .le(2 * rho**2 / (lam * m), why=r"$\rho \ge 1$")
        .eq(lam * B**2, by=square, why=f"by {square}")
        .le(eps / 2, by=misfit, why=f"by {misfit}")
    )
    (
        p.chain(risk)
        .le(penalized + t * (1 + t), by=p.cite(ridge_oracle), why="the ridge oracle inequality")
        .le(L_D(w) + lam * B**2 + t * (1 + t), why=r"$\lVert w\rVert \le B$")
        .le(L_D(w) + lam * B**2 + 2 * t, by=small, why=rf"$t \le 1$, by {small}")
        .le(L_D(w) + eps, by=[misfit, small], why=f"by {misfit} and {small}")
    )


@Theorem(
    "Sharp headline theorem",
    r"half the examples, and no $\rho$",
    given=[*RIDGE, *SMOOTH_CHOICE, m >= 4 * B**2 / eps**2],
    claim=risk <= L_D(w) + eps,
    instance=quadratic(1, Fraction(8, 3), {B: Fraction(1, 4), eps: HALF}),
)
def headline_sharp(p: Proof) -> None:
    """Choose the penalty as in Corollary 13.11."""
    within_epsilon(p, p.cite(ridge_oracle), t, t * (1 + t), 3 * eps / 8)
