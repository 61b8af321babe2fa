"""Chapter 8: gradient descent converges linearly."""

from stablearn.proof import *
from stablearn.theory.instances import HALF, linear
from stablearn.theory.paper_setting import *
from stablearn.theory.results import Instance, Theorem

from ...lecture.ch03_strong_convexity import rlm_growth
from .gradients import above, below, descent_on_sample

TOPIC = "gd-linear-rate"

iterate = function("W", "natural", to="vector")
w_ = indexed("w", "w", iterate)
GD = forall(t, w_(t + 1) == w_(t) - grad_f(S, w_(t)) / Lambda)
rate = 1 - 1 / kappa
RUN = linear(values={T: 2}).but(r"with $\beta = 1$, $w_0 = 0$ and $T = 2$")


def _geometric(p: Proof, error: Term, step: Step) -> None:
    """From error(t + 1) <= rate * error(t), the bound at T."""
    now, later = (error(k) <= rate**k * error(0) for k in (t, t + 1))
    with p.suppose(now):
        kept = p.have(later, by=step, why=r"multiply by $1 - 1/\kappa \ge 0$")
    p.qed(by=p.induction(t, kept)(T), why="induction")


@Theorem(
    "GD rate",
    "the objective falls geometrically",
    given=[*SMOOTH_RLM, GD],
    claim=suboptimality(w_(T)) <= rate**T * suboptimality(w_(0)),
    where=[suboptimality(w), kappa],
    instance=RUN,
)
def gd_rate(p: Proof) -> None:
    """Smoothness says that a step gains a multiple of the squared gradient. Strong convexity says
    that the squared gradient is at least a multiple of what is left to gain."""
    g = p.let("g", grad_f(S, w_(t)))
    steep = p.have(
        4 * lam * suboptimality(w_(t)) <= norm(g) ** 2,
        by=below(p, w_hat, w_(t)).mean(j),
        why="the lower parabola; complete the square",
        squares=[g + 2 * lam * (w_hat - w_(t))],
    )
    step = (
        p.chain(suboptimality(w_(t + 1)))
        .eq(suboptimality(w_(t) - g / Lambda), by=p.given[GD](t), why="the update")
        .le(
            suboptimality(w_(t)) - norm(g) ** 2 / (2 * Lambda),
            by=above(p, w_(t) - g / Lambda, w_(t)).mean(j),
            why="the upper parabola",
        )
        .le(rate * suboptimality(w_(t)), by=steep, why=f"by {steep}")
    )
    _geometric(p, Term("lambda", t, suboptimality(w_(t))), step)


@Theorem(
    "GD distance",
    "the distance falls geometrically too",
    given=[*SMOOTH_RLM, GD],
    claim=norm(w_(T) - w_hat) ** 2 <= rate**T * norm(w_(0) - w_hat) ** 2,
    instance=RUN,
)
def gd_distance(p: Proof) -> None:
    """Expand the square. The cross term pays for the squared gradient, with some to spare."""
    g, d = p.let("g", grad_f(S, w_(t))), p.let("d", w_(t) - w_hat)
    step = (
        p.chain(norm(w_(t + 1) - w_hat) ** 2)
        .eq(
            norm(d) ** 2 - 2 * inner(g, d) / Lambda + norm(g) ** 2 / Lambda**2,
            by=p.given[GD](t),
            why="the update",
        )
        .le(
            rate * norm(d) ** 2 - 2 * suboptimality(w_(t)) / Lambda + norm(g) ** 2 / Lambda**2,
            by=below(p, w_hat, w_(t)).mean(j),
            why="the lower parabola",
        )
        .le(rate * norm(d) ** 2, by=descent_on_sample(p, w_(t)), why="the descent lemma")
    )
    _geometric(p, Term("lambda", t, norm(w_(t) - w_hat) ** 2), step)


(a,) = reals("a")


@Theorem(
    "Exponential decay",
    "a geometric rate, in a handier form",
    given=[a <= 1],
    claim=(1 - a) ** T <= exp(-a * T),
    instance=Instance(r"$a = \tfrac12$", Model({a: HALF})),
)
def exponential_decay(p: Proof) -> None:
    r"""Each factor $1 - a$ is at most $e^{-a}$."""
    with p.suppose((1 - a) ** t <= exp(-a * t)):
        step = (
            p.chain((1 - a) ** (t + 1))
            .le((1 - a) * exp(-a * t), why=r"multiply by $1 - a \ge 0$")
            .le(exp(-a * (t + 1)), why=r"$1 - a \le e^{-a}$")
        )
    p.qed(by=p.induction(t, step)(T), why="induction")


@Theorem(
    "Short solution lemma",
    "where the minimizer can be",
    given=LIPSCHITZ_RLM,
    claim=norm(w_hat) <= rho / (2 * lam),
    instance=linear(),
    attained=True,
)
def short_solution(p: Proof) -> None:
    """Far from zero, the penalty costs more than a Lipschitz loss can save."""
    steep = p.given[LIPSCHITZ]
    (
        p.chain(2 * lam * norm(w_hat) ** 2)
        .le(L(S, 0) - L(S, w_hat), by=p.cite(rlm_growth, w=0), why="the growth lemma, at $0$")
        .le(rho * norm(w_hat), by=steep(S[j], 0, w_hat).mean(j), why="the loss is Lipschitz")
    )
    p.qed(why="divide")


@Theorem(
    "Starting error lemma",
    "how much there is to gain from zero",
    given=[LIPSCHITZ],
    claim=f(S, 0) - f(S, w) <= rho**2 / (4 * lam),
    instance=linear(values={w: [HALF]}),
    attained=True,
)
def starting_error(p: Proof) -> None:
    """The loss can save a linear amount, and the penalty costs a quadratic one."""
    (
        p.chain(f(S, 0) - f(S, w))
        .le(
            rho * norm(w) - lam * norm(w) ** 2,
            by=p.given[LIPSCHITZ](S[j], 0, w).mean(j),
            why="the loss is Lipschitz",
        )
        .le(rho**2 / (4 * lam), why="complete the square", squares=[2 * lam * norm(w) - rho])
    )
