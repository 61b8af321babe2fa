"""Chapter 10, concluded: GD and SGD are stable themselves, however long they run."""

from fractions import Fraction
from typing import Any

from stablearn.proof import *
from stablearn.theory.instances import HALF, linear
from stablearn.theory.paper_setting import *
from stablearn.theory.results import Theorem

from ...lecture.ch02_stability import theorem_13_2, unbiasedness
from ..ch08_optimizers.gradients import (
    ABOVE_TANGENTS,
    H_SMOOTH,
    PARABOLA,
    cocoercivity,
    grad_h,
    kick_bound,
    tangent,
)
from ..ch08_optimizers.sgd import fresh_draw
from .any_optimizer import RANDOM_STOP
from .sampling_error import FAIR, replacement

TOPIC = "sgd-stability"

a, step, mu, b = reals("a eta mu b")


@Theorem(
    "Contraction lemma",
    "a short gradient step does not separate two points",
    given=[ABOVE_TANGENTS, H_SMOOTH, step >= 0, step * beta <= 2 * a],
    claim=norm(a * (u - v) - step * (grad_h(u) - grad_h(v))) <= a * norm(u - v),
    instance=PARABOLA.but(r"$a = 1$ and $\eta = 2$", {a: 1, step: 2}),
    attained=True,
)
def contraction(p: Proof) -> None:
    """The cross term of the square pays for the squared difference of the gradients."""
    d, g = p.let("d", u - v), p.let("g", grad_h(u) - grad_h(v))
    both = p.have(
        norm(g) ** 2 <= beta * inner(g, d),
        by=[p.cite(cocoercivity), p.cite(cocoercivity, u=v, v=u)],
        why="co-coercivity, both ways",
    )
    squares = (
        p.chain(norm(a * d - step * g) ** 2)
        .le(
            a**2 * norm(d) ** 2 - step * (2 * a - step * beta) * inner(g, d),
            by=both,
            why=f"expand; by {both}",
        )
        .le(a**2 * norm(d) ** 2, by=both, why=r"$\eta\beta \le 2a$")
    )
    p.qed(by=[squares, rooted(p.goal.left, p.goal.right), p.aside(a >= 0)], why="take square roots")


w_other = indexed("w'", "w'", lambda t: sgd_run(S_i, I, t))
d_ = indexed("d", "d", lambda t: E(I, norm(w_other(t) - sgd_(t))))
worded("$w'_t$ is the iterate on $S^{(i)}$ (with the same draws)", w_other(t))
total_ = indexed("s", "s", function("s", "natural"))
GENTLE = [CONVEX, LIPSCHITZ, SMOOTH]
CONTRACTING = forall(t, eta_(t) * beta <= 2 * (1 - mu * eta_(t)))
slope = gradient(sgd_(t), drawn)


def sgd_along(direction: Term) -> Term:
    """SGD on every sample, with this direction at time t."""
    return forall([S, I, t], sgd_(t + 1) == sgd_(t) - eta_(t) * direction)


SHRINKING = sgd_along(slope + mu * sgd_(t))
_THIRDS = {step_size: lambda t: Fraction(1, 3), S: (1, -1), T: 2}
INSTANCE = linear(values={**_THIRDS, mu: 2}, horizon=2).but(r"with every step $\tfrac13$")


def coupled_step(
    p: Proof, run: tuple[Step, Step], shrink: Any, factor: Term, shared: Step, kick: Step
) -> Step:
    """Bound d_(t+1), if a shared step stretches by `factor` and a kick is at most 2 rho."""
    (start, update), there, forward = run, w_other(t), p.given[FORWARD](t)
    jump = Term("lambda", w, j, norm(gradient(w, S[j]) - gradient(w, S_i[j])))
    rule = w - eta_(t) * (gradient(w, S_i[j]) + shrink * w)
    difference = gradient(there, drawn) - gradient(there, S_i[I[t]])
    slopes = gradient(there, drawn) - slope
    if_shared = (1 - shrink * eta_(t)) * (there - sgd_(t)) - eta_(t) * slopes
    apart = if_shared + eta_(t) * difference
    both = p.aside(w_other(t + 1) - sgd_(t + 1) == apart, by=[update(S, I, t), update(S_i, I, t)])
    p.say("Write $S^{(i)}[j]$ for example $j$ of $S^{(i)}$.")
    each = p.have(
        norm(w_other(t + 1) - sgd_(t + 1))
        <= factor * norm(there - sgd_(t)) + eta_(t) * jump(there, I[t]),
        by=[same_length(both), triangle(if_shared, difference, b=eta_(t)), forward, shared],
        why=f"{shared}, the updates, and the triangle inequality",
    )
    fresh = fresh_draw(p, jump(w, j), there, rule, start(S_i), update(S_i))
    only = law(
        "replace one", f=lambda z, k: norm(gradient(there, S[k]) - gradient(there, z)), z=z_new
    )
    rare = (
        p.chain(E(I, jump(there, I[t])))
        .eq(
            E(I, jump(there, i)) / m,
            by=[fresh, only.mean(I)],
            why="the no peeking lemma; only $i$ counts",
        )
        .le(2 * rho / m, by=kick.mean(I), why=r"each gradient is at most $\rho$ long")
    )
    return p.have(
        d_(t + 1) <= factor * d_(t) + 2 * eta_(t) * rho / m,
        by=[each.mean(I), rare, forward],
        why=f"average {each}, and use {rare}",
    )


@Theorem(
    "Coupling lemma",
    "two runs of SGD on neighboring samples, with the same draws",
    given=[*GENTLE, FORWARD, CONTRACTING, SGD_START, SHRINKING],
    claim=d_(t + 1) <= (1 - mu * eta_(t)) * d_(t) + 2 * eta_(t) * rho / m,
    where=[w_other(t), d_(t)],
)
def coupling(p: Proof) -> None:
    """The runs draw apart only when they meet the replaced example, which happens with
    probability $1/m$."""
    keep = 1 - mu * eta_(t)
    contracted = p.cite(
        contraction,
        *[p.cite(tangent)(drawn), p.given[SMOOTH](drawn)],
        *[p.given[FORWARD](t), p.given[CONTRACTING](t)],
        h=lambda w: loss(w, drawn),
        grad_h=lambda w: gradient(w, drawn),
        a=keep,
        eta=eta_(t),
        u=w_other(t),
        v=sgd_(t),
    )
    contracted.name = "the contraction lemma"
    sgd = p.given[SGD_START], p.given[SHRINKING]
    coupled_step(p, sgd, mu, keep, contracted, kick_bound(p, w_other(t)))


def same_start(p: Proof, start: Step) -> Step:
    """Two runs from one start begin at distance 0."""
    return p.aside(norm(w_other(0) - sgd_(0)) <= 0, by=[start(S, I), start(S_i, I)]).mean(I)


PLAIN_SGD, STEPS_BELOW_BETA = sgd_along(slope), forall(t, eta_(t) <= 2 / beta)
worded(r"$0 \le \eta_t \le 2/\beta$ at every step", FORWARD, STEPS_BELOW_BETA)
NO_STEPS, ONE_MORE_STEP = worded(
    r"$s_T = \eta_0 + \dots + \eta_{T-1}$",
    total_(0) == 0,
    forall(t, total_(t + 1) == total_(t) + eta_(t)),
    defines=True,
)


@Theorem(
    "SGD stability without a penalty",
    "the kicks add up",
    given=[*GENTLE, FORWARD, STEPS_BELOW_BETA, SGD_START, PLAIN_SGD, NO_STEPS, ONE_MORE_STEP],
    claim=d_(T) <= 2 * rho * total_(T) / m,
    where=[w_other(t), d_(t)],
    instance=linear(values=_THIRDS, horizon=2, stated=False).but(
        r"with every step $\tfrac13$ and $m = T = 2$"
    ),
    attained=True,
)
def sgd_stability_unpenalized(p: Proof) -> None:
    """Nothing pulls the runs together, so the kicks add up."""
    one = p.cite(coupling, p.given[STEPS_BELOW_BETA](t), p.given[PLAIN_SGD], mu=0)
    adds = p.given[ONE_MORE_STEP]
    with p.suppose(d_(t) <= 2 * rho * total_(t) / m):
        kept = p.have(
            d_(t + 1) <= 2 * rho * total_(t + 1) / m, by=[one, adds(t)], why="the coupling lemma"
        )
    p.qed(by=p.induction(t, kept, base=same_start(p, p.given[SGD_START]))(T), why="induction")


STEPS_BELOW_LAMBDA = forall(t, eta_(t) <= 1 / Lambda)
worded(r"$0 \le \eta_t \le 1/\Lambda$ at every step", FORWARD, STEPS_BELOW_LAMBDA)
PENALIZED_SGD = [FORWARD, STEPS_BELOW_LAMBDA, SGD_START, sgd_along(slope + 2 * lam * sgd_(t))]
radius = rho / (lam * m)


@Theorem(
    "SGD stability",
    "with a penalty, as stable as the exact minimizer, at every step",
    given=[*STANDARD_LOSS, *PENALIZED_SGD],
    claim=d_(T) <= radius,
    where=[w_other(t), d_(t)],
)
def sgd_stability(p: Proof) -> None:
    """At this distance, the pull of the penalty just cancels the average kick."""
    forward, short = p.given[FORWARD], p.given[STEPS_BELOW_LAMBDA]
    safe = p.have(
        eta_(t) * beta <= 1 - 2 * lam * eta_(t), by=short(t), why=r"$\eta_t \le 1/\Lambda$"
    )
    one = p.cite(coupling, safe, mu=2 * lam)
    with p.suppose(d_(t) <= radius):
        kept = (
            p.chain(d_(t + 1))
            .le(one.right, by=one, why="the coupling lemma")
            .le(radius, by=[safe, forward(t)], why="the supposition")
        )
    p.qed(by=p.induction(t, kept, base=same_start(p, p.given[SGD_START]))(T), why="induction")


gd_other = indexed("w'", "w'", lambda t: descent_run(S_i, t))
worded("$w'_t$ is the iterate when $S^{(i)}$ is the sample", gd_other(t))
GD_RUN = FAIR.but(r"with $\beta = 1$ and $T = 2$", {T: 2})


@Theorem(
    "GD stability",
    "as stable as the exact minimizer, for every pair of samples",
    given=[*STANDARD_LOSS, *GD_FROM_ZERO],
    claim=norm(gd_other(T) - gd_(T)) <= radius,
    where=[gd_other(t)],
    instance=GD_RUN,
)
def gd_stability(p: Proof) -> None:
    """The replaced example now takes part in every step, but with the weight $1/m$."""
    is_smooth, start, update = p.given[SMOOTH], p.given[GD_START], p.given[GD_UPDATE]
    tangents, here, there = p.cite(tangent), gd_(t), gd_other(t)
    keep = 1 - 2 * lam / Lambda
    same_sample = p.let("u", keep * (there - here) - (grad_L(S, there) - grad_L(S, here)) / Lambda)
    kick = p.let("v", gradient(there, S[i]) - gradient(there, z_new))
    contracted = p.cite(
        contraction,
        tangents(S[j], u, v).mean(j),
        is_smooth(S[j], u, v).mean(j),
        h=lambda w: L(S, w),
        grad_h=lambda w: grad_L(S, w),
        a=keep,
        eta=1 / Lambda,
        u=there,
        v=here,
    )
    apart = p.have(
        gd_other(t + 1) - gd_(t + 1) == same_sample + kick / (Lambda * m),
        by=[update(S, t), update(S_i, t), p.cite(replacement, G=lambda z: gradient(there, z))],
        why="the updates, and the replacement lemma",
    )
    small = kick_bound(p, there)
    with p.suppose(norm(there - here) <= radius):
        kept = (
            p.chain(norm(gd_other(t + 1) - gd_(t + 1)))
            .le(
                norm(same_sample) + norm(kick) / (Lambda * m),
                by=[same_length(apart), triangle(same_sample, kick, b=1 / (Lambda * m))],
                why="the triangle inequality",
            )
            .le(
                keep * norm(there - here) + 2 * rho / (Lambda * m),
                by=[contracted, small],
                why="the contraction lemma, and the gradient bound",
            )
            .le(radius, why="the supposition")
        )
    p.qed(by=p.induction(t, kept, base=[start(S), start(S_i)])(T), why="induction")


STABLE_OUTPUT = forall([S, z_new, i], E(I, norm(output(S_i, I) - output(S, I))) <= b)
_STABLE_STOP = RANDOM_STOP.but(r"and $b = \tfrac14$", {b: HALF / 2})


@Theorem(
    "Stable output lemma",
    "coupled runs that stay close have a small gap",
    given=[LIPSCHITZ, STABLE_OUTPUT],
    claim=mean(L_D(w_T) - L(S, w_T)) <= rho * b,
    instance=_STABLE_STOP,
)
def stable_output(p: Proof) -> None:
    r"""Apply Theorem 13.2 to the optimizer itself. It need not be near $\hat w$ to generalize."""
    steep, stable, other = p.given[LIPSCHITZ], p.given[STABLE_OUTPUT], output(S_i, I)
    each = steep(S[i], other, w_T).mean(I), stable(S, z_new, i)
    (
        p.chain(p.goal.left)
        .eq(
            E([S, I, z_new, i], loss(other, S[i]) - loss(w_T, S[i])),
            by=p.cite(theorem_13_2, A=lambda S: output(S, I)).mean(I),
            why="Theorem 13.2, for each sequence of draws",
        )
        .le(rho * b, by=[step.mean(S, z_new, i) for step in each], why="the loss is Lipschitz")
    )


SGD_GAP, LAST_ITERATE = mean(L_D(sgd_(T)) - L(S, sgd_(T))), Term("lambda", S, I, sgd_(T))


def gap_from(p: Proof, stability: Theorem) -> None:
    """Bound the gap of SGD, from a bound on d_T."""
    near = p.have(stability.claim, by=p.cite(stability), why=stability.name)
    small = p.cite(stable_output, near, W=LAST_ITERATE, b=near.right)
    p.qed(by=small, why="the stable output lemma")


@Theorem(
    "SGD gap bound",
    "Hardt, Recht and Singer: train faster, generalize better",
    given=sgd_stability_unpenalized.given,
    claim=SGD_GAP <= 2 * rho**2 * total_(T) / m,
    instance=sgd_stability_unpenalized.instance,
)
def sgd_gap(p: Proof) -> None:
    r"""The kicks add up, and each unit of distance costs at most $\rho$ in loss."""
    gap_from(p, sgd_stability_unpenalized)


@Theorem(
    "Stable optimizers generalize",
    "the penalty, plus stability, plus optimization error",
    given=[LIPSCHITZ, RLM, STABLE_OUTPUT],
    claim=mean(L_D(w_T)) <= penalized + rho * b + mean(suboptimality(w_T)),
    instance=_STABLE_STOP,
)
def stable_optimizer(p: Proof) -> None:
    """Stability bounds the gap, and the objective bounds the training loss."""
    small = p.have(stable_output.claim, by=p.cite(stable_output), why="the stable output lemma")
    fit = p.have(
        L(S, w_T) <= f(S, w) + suboptimality(w_T),
        by=p.given[RLM](S, w),
        why=r"$\hat w$ minimizes $f_S$",
    )
    p.qed(
        by=[small, fit.mean(S, I), p.cite(unbiasedness)],
        why=f"add {small} and the mean of {fit}; the unbiasedness lemma",
    )


@Theorem(
    "SGD risk bound",
    "the three layers, with no condition number",
    given=[*STANDARD, *PENALIZED_SGD],
    claim=mean(L_D(sgd_(T))) <= penalized + rho**2 / (lam * m) + mean(suboptimality(sgd_(T))),
)
def sgd_risk(p: Proof) -> None:
    """SGD is a stable optimizer."""
    p.qed(
        by=p.cite(stable_optimizer, p.cite(sgd_stability), W=LAST_ITERATE, b=radius),
        why="SGD stability, and stable optimizers generalize",
    )


@Theorem(
    "GD risk bound",
    "the penalty, plus stability, plus what GD has left to gain",
    given=[*STANDARD, *GD_FROM_ZERO],
    claim=E(S, L_D(gd_(T))) <= penalized + rho**2 / (lam * m) + E(S, suboptimality(gd_(T))),
    instance=GD_RUN,
)
def gd_risk(p: Proof) -> None:
    """Gradient descent is a stable optimizer."""
    p.qed(
        by=p.cite(stable_optimizer, p.cite(gd_stability), W=Term("lambda", S, I, gd_(T)), b=radius),
        why="GD stability, and stable optimizers generalize",
    )
