"""Chapter 8: SVRG."""

from fractions import Fraction

from stablearn.proof import *
from stablearn.theory.instances import HALF
from stablearn.theory.paper_setting import *
from stablearn.theory.results import Instance, Theorem, Unchecked

from ...lecture.ch03_strong_convexity import rlm_growth
from .gradients import above, below, cocoercivity, descent_on_sample, flat_at_the_minimizer
from .sgd import a_, after_a_step, averaged, e_, e_bar, running_average, w_, w_bar

TOPIC = "svrg-linear-rate"

(snapshot,) = vectors("w_tilde")
direction = notation(
    "v(<0>, <1>)",
    "v(<0>, <1>)",
    lambda w, z: grad_f_z(w, z) - grad_f_z(snapshot, z) + grad_f(S, snapshot),
    "vector",
    "example",
)


def inner_loop(w_: Term, *over: Term) -> list[Term]:
    """The start and the update of a stage with these iterates, for all values of `over`."""
    update = w_(t + 1) == w_(t) - eta * direction(w_(t), drawn)
    return [forall([*over, I], w_(0) == snapshot), forall([*over, I, t], update)]


FROM_SNAPSHOT, SVRG = inner_loop(w_)
STAGE = [FROM_SNAPSHOT, SVRG, running_average(1 / (t + 1))]
# The two examples curve differently. If they did not, SVRG's direction would have no noise.
INSTANCE = Instance(
    r"$\ell(w, z) = \tfrac12(zw - 1)^2$ with $z$ equal to $1$ or $2$, $m = 2$, $\lambda = 2$, "
    r"$\beta = 4$, $\eta = 1/80$ and $T = 100$",
    Model(
        {loss: lambda w, z: (z * w[0] - 1) ** 2 / 2, gradient: lambda w, z: [z * (z * w[0] - 1)]}
        | {A: lambda S: [Fraction(sum(S), S[0] ** 2 + S[1] ** 2 + 8)], S: (1, 2)}
        | {snapshot: [1], w: [0], lam: 2, beta: 4, Lambda: 8, eta: Fraction(1, 80), T: 100},
        distribution=[1, 2],
        m=2,
        horizon=2,
    ),
)


@Theorem(
    "Nearby gradients lemma",
    "near the minimizer, each example's gradient is near its value there",
    given=SMOOTH_RLM,
    claim=E(j, norm(grad_f_z(w, S[j]) - grad_f_z(w_hat, S[j])) ** 2)
    <= 2 * Lambda * suboptimality(w),
)
def nearby_gradients(p: Proof) -> None:
    """Average co-coercivity over the sample. The tangent terms add up to the full gradient at the
    minimizer, which is zero."""
    flat = flat_at_the_minimizer(p)
    each = p.cite(
        cocoercivity,
        below(p, u, v),
        above(p, u, v),
        h=lambda w: f_z(w, S[j]),
        grad_h=lambda w: grad_f_z(w, S[j]),
        beta=Lambda,
        u=w,
        v=w_hat,
    )
    (
        p.chain(p.goal.left)
        .le(
            2 * Lambda * (suboptimality(w) - inner(grad_f(S, w_hat), w - w_hat)),
            by=each.mean(j),
            why="co-coercivity, by the lower parabola and the upper parabola",
        )
        .eq(p.goal.right, by=flat, why=f"by {flat}")
    )


@Theorem(
    "SVRG variance",
    "the noise vanishes with the error",
    given=SMOOTH_RLM,
    claim=E(j, norm(direction(w, S[j])) ** 2)
    <= 4 * Lambda * (suboptimality(w) + suboptimality(snapshot)),
    where=[direction(w, S[j])],
)
def svrg_variance(p: Proof) -> None:
    """Compare both stochastic gradients with the one at the minimizer."""
    a = p.let("a_j", grad_f_z(w, S[j]) - grad_f_z(w_hat, S[j]))
    b = p.let("b_j", grad_f_z(snapshot, S[j]) - grad_f_z(w_hat, S[j]))
    b_bar = p.let("b_bar", E(j, b), latex=r"\bar b")
    flat = p.aside(grad_f(S, w_hat) == 0, by=descent_on_sample(p, w_hat))
    noise, halves = a - (b - b_bar), 2 * norm(a) ** 2 + 2 * norm(b - b_bar) ** 2
    shifted = p.aside(norm(u + flat.left) ** 2 == norm(u) ** 2, by=flat).where(u=noise)
    (
        p.chain(p.goal.left)
        .eq(
            E(j, norm(noise) ** 2),
            by=shifted.mean(j),
            why=r"$\nabla f_S(\hat w) = 0$, by the descent lemma",
        )
        .le(
            2 * E(j, norm(a) ** 2) + 2 * E(j, norm(b - b_bar) ** 2),
            by=p.aside(norm(noise) ** 2 <= halves).mean(j),
            why=r"$\lVert u - v\rVert^2 \le 2\lVert u\rVert^2 + 2\lVert v\rVert^2$",
        )
        .le(
            2 * E(j, norm(a) ** 2) + 2 * E(j, norm(b) ** 2),
            squares=[b_bar],
            why="a variance is at most a second moment",
        )
        .le(
            p.goal.right,
            by=[p.cite(nearby_gradients), p.cite(nearby_gradients, w=snapshot)],
            why="the nearby gradients lemma, twice",
        )
    )


slack = 1 - 2 * Lambda * eta
contraction = 1 / (2 * lam * eta * slack * T) + 2 * Lambda * eta / slack


@Theorem(
    "SVRG stage",
    "each stage shrinks the error by a fixed factor",
    given=[*SMOOTH_RLM, *STAGE, eta < 1 / (2 * Lambda), T >= 1],
    claim=E(I, suboptimality(w_bar(T))) <= contraction * suboptimality(snapshot),
    where=[direction(w, z)],
)
def svrg_stage(p: Proof) -> None:
    r"""Follow the proof for SGD, with the SVRG variance in place of a constant. The next snapshot
    $\bar w_T$ is the mean of $w_0, \dots, w_{T-1}$."""
    start, step = p.given[FROM_SNAPSHOT], p.given[SVRG]
    p.define(a_(t), e_(t), e_bar(t))
    old = p.let("e", suboptimality(snapshot), latex=r"\tilde e")
    fresh = after_a_step(p, norm(w - w_hat) ** 2, w - eta * direction(w, S[j]), start, step)
    noise = eta**2 * E(I, E(j, norm(direction(w_(t), S[j])) ** 2))
    one = (
        p.chain(a_(t + 1))
        .eq(
            a_(t) - 2 * eta * E(I, inner(grad_f(S, w_(t)), w_(t) - w_hat)) + noise,
            by=fresh,
            why=r"the no peeking lemma; $v$ has mean $\nabla f_S(w_t)$",
        )
        .le(
            a_(t) - 2 * eta * e_(t) + noise,
            by=below(p, w_hat, w_(t)).mean(I, j),
            why="the lower parabola",
        )
        .le(
            a_(t) - 2 * eta * slack * e_(t) + 4 * Lambda * eta**2 * old,
            by=p.cite(svrg_variance, w=w_(t)).mean(I),
            why="the SVRG variance",
        )
    )
    mixed = averaged(p, 1 / (t + 1), (t + 1) * e_bar(t + 1) <= e_(t) + t * e_bar(t))
    now, later = (
        a_(k) + 2 * eta * slack * k * e_bar(k) <= old / lam + 4 * Lambda * eta**2 * k * old
        for k in (t, t + 1)
    )
    near = p.aside(
        norm(w_(0) - w_hat) ** 2 <= old / lam, [start(I), p.cite(rlm_growth, w=snapshot)]
    )
    first = p.have(a_(0) <= old / lam, by=near.mean(I), why="the growth lemma")
    with p.suppose(now):
        kept = p.have(later, by=[one, mixed], why=f"add {one} and a multiple of {mixed}")
    total = p.have(
        2 * eta * slack * T * e_bar(T) <= old / lam + 4 * Lambda * eta**2 * T * old,
        by=p.induction(t, kept, base=first)(T),
        why=f"induction from {first}; drop $a_T$",
    )
    p.qed(by=total, why="divide")


TUNED = [eta == 1 / (10 * Lambda), T >= 50 * kappa]


@Theorem(
    "SVRG halving",
    "settings under which a stage halves the error",
    given=[*SMOOTH_RLM, *STAGE, *TUNED],
    claim=E(I, suboptimality(w_bar(T))) <= suboptimality(snapshot) / 2,
    where=[direction(w, z)],
)
def svrg_halving(p: Proof) -> None:
    """Each of the two terms of the factor is at most a quarter."""
    long = p.have(T >= 1, why=r"$\kappa \ge 1$")
    stage = p.cite(svrg_stage, long)
    factor = p.have(contraction <= HALF, by=long, why=r"put in $\eta$ and $T$")
    sign = p.aside(suboptimality(snapshot) >= 0, by=p.given[RLM](S, snapshot))
    p.qed(by=[stage, factor, sign, long], why=f"the SVRG stage, with {factor}")


def halving(p: Proof, w_: Term, w_bar: Term, reasons: list[Step]) -> Step:
    """SVRG halving for these iterates and means, from the reasons why they make a stage."""
    run, average = Term("lambda", I, t, w_(t)), Term("lambda", I, t, w_bar(t))
    return p.cite(svrg_halving, *reasons, W=run, W_bar=average)


s, stages = naturals("s N")
error_after = function("e", "natural", "vector")
# The same stage, from every snapshot.
run_from = function("W", "vector", "draws", "natural", to="vector")
average_from = function("W_bar", "vector", "draws", "natural", to="vector")
_w = indexed("w", "w", lambda t: run_from(snapshot, I, t))
_w_bar = indexed(r"\bar w", "w_bar", lambda t: average_from(snapshot, I, t))
EVERY_STAGE = inner_loop(_w, snapshot)
_mean_step = _w_bar(t + 1) == 1 / (t + 1) * _w(t) + (1 - 1 / (t + 1)) * _w_bar(t)
FIRST_MEAN, LATER_MEANS = MEANS = worded(
    r"$\bar w_t$ is the mean of $w_0, \dots, w_{t-1}$",
    forall([snapshot, I], _w_bar(1) == _w(0)),
    forall([snapshot, I, t], implies(t >= 1, _mean_step)),
    defines=True,
)
NO_STAGES, ONE_MORE_STAGE = worded(
    r"$e(s, \tilde w)$ is the expected error after $s$ stages from the snapshot $\tilde w$: "
    r"$e(0, \tilde w) = \varepsilon(\tilde w)$, and "
    r"$e(s + 1, \tilde w) = \mathbb E_I[e(s, \bar w_T)]$",
    forall(snapshot, error_after(0, snapshot) == suboptimality(snapshot)),
    forall([s, snapshot], error_after(s + 1, snapshot) == E(I, error_after(s, _w_bar(T)))),
    defines=True,
)


@Theorem(
    "SVRG rate",
    "linear convergence, stage after stage",
    given=[*SMOOTH_RLM, *EVERY_STAGE, *MEANS, *TUNED, NO_STAGES, ONE_MORE_STAGE],
    claim=error_after(stages, w) <= suboptimality(w) / 2**stages,
    where=[direction(w, z)],
)
def svrg_rate(p: Proof) -> None:
    r"""A stage starts at its snapshot $\tilde w$, has draws of its own, and halves the error."""
    none, more = p.given[NO_STAGES], p.given[ONE_MORE_STAGE]
    first, later = p.given[FIRST_MEAN](snapshot, I), p.given[LATER_MEANS](snapshot, I, t + 1)
    loop = [p.given[hypothesis](snapshot) for hypothesis in EVERY_STAGE]
    halves = halving(p, _w, _w_bar, [p.induction(t, later, _mean_step, first), *loop])
    claim = forall(w, error_after(s, w) <= suboptimality(w) / 2**s)
    with p.suppose(claim) as (so_far,):
        kept = (
            p.chain(error_after(s + 1, snapshot))
            .eq(E(I, error_after(s, _w_bar(T))), by=more(s, snapshot), why="run one stage")
            .le(
                E(I, suboptimality(_w_bar(T))) / 2**s,
                by=so_far(_w_bar(T)).mean(I),
                why="the supposition",
            )
            .le(suboptimality(snapshot) / 2 ** (s + 1), by=halves, why="SVRG halving")
        )
    every = p.induction(s, kept.forall(snapshot)(w), claim, none(w))
    p.qed(by=every(stages, w), why="induction")


table_one = Unchecked(
    "Table 1",
    "iterations and cost for a given accuracy",
    topic="table-one",
    differs="The columns headed data passes count single gradients. SVRG's cost in the convex case "
    r"should be $(m + \kappa)\ln(1/\varepsilon)$, since every stage needs a full gradient.",
    words="Each entry but those for nonconvex SVRG is a proved rate, solved for $T$ and "
    "multiplied by the cost of a step. That algebra is done by sympy, not by the checker.",
)
