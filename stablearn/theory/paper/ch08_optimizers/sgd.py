"""Chapter 8: stochastic gradient descent."""

from fractions import Fraction

from stablearn.proof import *
from stablearn.theory.instances import linear
from stablearn.theory.paper_setting import *
from stablearn.theory.results import Instance, Theorem

from ...lecture.ch03_strong_convexity import convex_training_loss, rlm_growth
from .gradients import below, gradient_bound

TOPIC = "sgd-rate"

(n,) = naturals("n")
run = function("W", "draws", "natural", to="vector")
average = function("W_bar", "draws", "natural", to="vector")
update = function("U", "vector", "index", "natural", to="vector")
w_ = indexed("w", "w", lambda t: run(I, t))
w_bar = indexed(r"\bar w", "w_bar", lambda t: average(I, t))
stochastic_gradient = grad_f_z(w_(t), drawn)

ANY_START = forall(I, run(I, 0) == w_start)
ANY_UPDATE = forall([I, t], run(I, t + 1) == update(run(I, t), I[t], t))


@Theorem(
    "No peeking lemma",
    "an iterate does not depend on the draw that is about to be made",
    given=[ANY_START, ANY_UPDATE],
    claim=run(I.replace(n, j), n) == run(I, n),
    instance=Instance(
        "$U(w, i, t) = w + i$ on the real line, with $m = 2$",
        Model({update: lambda w, i, t: [w[0] + i + 1], w_start: [0]}, [-1, 1], m=2, horizon=2),
    ),
)
def no_peeking(p: Proof) -> None:
    """Change draw $n$. Up to step $n$, the two runs read the same draws. Write $J[t]$ for draw
    $t$ of $J$."""
    start, step = p.given[ANY_START], p.given[ANY_UPDATE]
    J = p.let("J", I.replace(n, j))
    base = p.have(run(J, 0) == run(I, 0), by=[start(J), start(I)], why="the same start")
    agree = implies(t <= n, run(J, t) == run(I, t))
    with p.suppose(agree, t + 1 <= n) as (so_far, _):
        following = update(run(I, t), I[t], t)
        same_draw = law("other draws", f=lambda i: norm(update(run(I, t), i, t) - following) ** 2)
        kept = (
            p.chain(run(J, t + 1))
            .eq(update(run(J, t), J[t], t), by=step(J, t), why="the update")
            .eq(update(run(I, t), J[t], t), by=so_far, why="the runs agree so far")
            .eq(following, by=same_draw, why="draw $t$ is unchanged")
            .eq(run(I, t + 1), by=step(I, t), why="the update")
        )
    p.qed(by=p.induction(t, kept, agree, base)(n), why="induction")


def fresh_draw(p: Proof, value: Term, iterate: Term, rule: Term, start: Step, step: Step) -> Step:
    """The mean of a `value` in w and j at w_t is the same whether j is the draw i_t or a new index.

    The run has this `start` and `step`, and moves from w to `rule` when it draws j.
    """
    at, moved = Term("lambda", w, j, value), Term("lambda", I, iterate)(I.replace(t, j))
    W, U = Term("lambda", I, t, iterate), Term("lambda", w, j, t, rule)
    unmoved = p.cite(no_peeking, start, step, W=W, U=U, w_start=start(I).right, n=t)
    equal = p.aside(at(moved, I[t]) == at(iterate, I[t]), by=unmoved).mean(I, j)
    swapped = law("swap a draw", f=Term("lambda", I, j, at(iterate, j)))
    return p.aside(E(I, at(iterate, I[t])) == E([I, j], at(iterate, j)), by=[swapped, equal])


def after_a_step(p: Proof, value: Term, rule: Term, start: Step, step: Step) -> list[Step]:
    """Why a `value` in w has the same mean at w_(t+1) as at the `rule` for w_t and a new index."""
    at = Term("lambda", w, value)
    moved = p.aside(at(w_(t + 1)) == at(step(I, t).right), by=step(I, t))
    return [moved.mean(I), fresh_draw(p, at(rule), w_(t), rule, start, step)]


def sgd_update(step: Term, direction: Term = stochastic_gradient) -> Term:
    """SGD, with this step and direction at time t."""
    return forall([I, t], w_(t + 1) == w_(t) - step * direction)


FROM_ZERO = forall(I, w_(0) == 0)
NONSMOOTH = [CONVEX, SUBGRADIENT, LIPSCHITZ]  # all that the two rates ask of the loss
SHORT_STEPS = forall(t, eta_(t) <= 1 / (2 * lam))
SAFE_STEPS = worded(r"$0 \le \eta_t \le 1/(2\lambda)$ at every step", FORWARD, SHORT_STEPS)
TWO_DRAWS = linear(3, 1, {S: (1, 1, -1), T: 2}, horizon=2).but("with $T = 2$")
CONSTANT_STEPS = TWO_DRAWS.but(r"and every step $\tfrac13$", {step_size: lambda t: Fraction(1, 3)})


@Theorem(
    "Bounded iterates lemma",
    "the penalty keeps SGD in a ball",
    given=[SUBGRADIENT, LIPSCHITZ, *SAFE_STEPS, FROM_ZERO, sgd_update(eta_(t))],
    claim=norm(w_(T)) <= rho / (2 * lam),
    instance=CONSTANT_STEPS,
)
def bounded_iterates(p: Proof) -> None:
    r"""Each iterate is a weighted average of the last one and $-\nabla\ell/(2\lambda)$."""
    start, step = p.given[FROM_ZERO], p.given[sgd_update(eta_(t))]
    g, keep = gradient(w_(t), drawn), 1 - 2 * lam * eta_(t)
    signs = [p.given[FORWARD](t), p.given[SHORT_STEPS](t)]
    with p.suppose(norm(w_(t)) <= rho / (2 * lam)):
        kept = (
            p.chain(norm(w_(t + 1)))
            .eq(norm(keep * w_(t) - eta_(t) * g), by=step(I, t), why="the update")
            .le(keep * norm(w_(t)) + eta_(t) * norm(g), by=signs, why="the triangle inequality")
            .le(
                rho / (2 * lam),
                by=[p.cite(gradient_bound, w=w_(t), z=drawn), *signs],
                why="the gradient bound",
            )
        )
    p.qed(by=p.induction(t, kept, base=start(I))(T), why="induction")


a_ = indexed("a", "a", lambda t: E(I, norm(w_(t) - w_hat) ** 2))
e_ = indexed("e", "e", lambda t: E(I, suboptimality(w_(t))))
e_bar = indexed(r"\bar e", "e_bar", lambda t: E(I, suboptimality(w_bar(t))))


@Theorem(
    "SGD step lemma",
    "one step, on average",
    given=bounded_iterates.given,
    claim=a_(t + 1)
    <= (1 - 2 * lam * eta_(t)) * a_(t)
    - 2 * eta_(t) * E(I, suboptimality(w_(t)))
    + 4 * eta_(t) ** 2 * rho**2,
    where=[a_(t)],
    instance=CONSTANT_STEPS,
)
def sgd_step(p: Proof) -> None:
    r"""On average a stochastic gradient points where the full one does. Its noise costs a term in
    the square of the step. Here $\hat w$ may be any vector."""
    positive, start, step = p.given[FORWARD], p.given[FROM_ZERO], p.given[sgd_update(eta_(t))]
    g, d = p.let("g", stochastic_gradient), p.let("d", w_(t) - w_hat)
    short = (
        p.chain(norm(g))
        .le(norm(gradient(w_(t), drawn)) + 2 * lam * norm(w_(t)), why="the triangle inequality")
        .le(
            2 * rho,
            by=[p.cite(gradient_bound, w=w_(t), z=drawn), p.cite(bounded_iterates, T=t)],
            why="the gradient bound, and the bounded iterates lemma",
        )
    )
    noise = 4 * eta_(t) ** 2 * rho**2
    each = (
        p.chain(norm(w_(t + 1) - w_hat) ** 2)
        .eq(norm(d - eta_(t) * g) ** 2, by=step(I, t), why="the update")
        .le(
            norm(d) ** 2 - 2 * eta_(t) * inner(g, d) + noise,
            by=squared(short),
            why=f"expand; by {short}",
        )
    )
    along = grad_f_z(w, S[j])
    unbiased = fresh_draw(p, inner(along, w - w_hat), w_(t), w - eta_(t) * along, start, step)
    downhill = (
        p.chain(E(I, inner(g, d)))
        .eq(E(I, inner(grad_f(S, w_(t)), d)), by=unbiased, why="the no peeking lemma")
        .ge(
            E(I, suboptimality(w_(t))) + lam * a_(t),
            by=below(p, w_hat, w_(t)).mean(I, j),
            why="the lower parabola",
        )
    )
    p.qed(by=[each.mean(I), downhill, positive(t)], why=f"average {each}, and use {downhill}")


@Theorem(
    "SGD rate",
    "the squared distance falls like 1/T",
    given=[*NONSMOOTH, RLM, FROM_ZERO, sgd_update(1 / (2 * lam * (t + 1))), T >= 1],
    claim=E(I, norm(w_(T) - w_hat) ** 2) <= rho**2 / (lam**2 * T),
    instance=TWO_DRAWS,
)
def sgd_rate(p: Proof) -> None:
    """The steps shrink just fast enough for the pull towards the minimizer to beat the noise."""
    p.define(a_(t))
    limit = rho**2 / lam**2
    step = p.have(
        (t + 1) * a_(t + 1) <= (t - 1) * a_(t) + rho**2 / (lam**2 * (t + 1)),
        by=[
            p.cite(sgd_step, eta=lambda t: 1 / (2 * lam * (t + 1))),
            p.cite(rlm_growth, w=w_(t)).mean(I),
        ],
        why="the SGD step lemma, and the growth lemma",
    )
    now, later = (k * a_(k) <= limit for k in (t, t + 1))
    first = p.have(implies(t == 0, later), by=step, why=rf"by {step}, since $a_0 \ge 0$")
    with p.suppose(now):
        rest = p.have(implies(t >= 1, later), by=step, why=rf"by {step}, since $t^2 - 1 \le t^2$")
        cases = p.aside(implies(t <= 0, later), by=first), rest
        kept = p.have(later, by=cases, why="one of the two cases applies")
    p.qed(by=p.induction(t, kept)(T), why="induction")


@Theorem(
    "Convex objective lemma",
    "averaging iterates cannot hurt",
    given=[CONVEX],
    claim=convex(lambda w: f(S, w)),
    instance=linear(),
)
def convex_objective(p: Proof) -> None:
    """Average the convexity of the loss over the sample. The penalty is convex too."""
    fit = convex_training_loss(p)
    penalty = p.have(convex(lambda w: lam * norm(w) ** 2), why="expand each squared norm")
    p.qed(by=[fit(u, v, alpha), penalty(u, v, alpha)], why=f"add {fit} and {penalty}")


def averaged(p: Proof, weight: Term, claim: Term) -> Step:
    """Prove a claim by Jensen's inequality, for a running average that gives w_t this weight."""
    mixed = weight * w_(t) + (1 - weight) * w_bar(t)
    chord = weight * suboptimality(w_(t)) + (1 - weight) * suboptimality(w_bar(t))
    recursion, below_chord = p.given[running_average(weight)], p.cite(convex_objective)
    each = (
        p.chain(suboptimality(w_bar(t + 1)))
        .eq(suboptimality(mixed), by=recursion(I, t), why="the running average")
        .le(chord, by=below_chord(w_(t), w_bar(t), weight), why="the convex objective lemma")
    )
    return p.have(claim, by=each.mean(I), why=f"average {each}")


def running_average(weight: Term) -> Term:
    return definition(forall([I, t], w_bar(t + 1) == weight * w_(t) + (1 - weight) * w_bar(t)))


@Theorem(
    "Averaged SGD rate",
    "the objective falls like 1/T, with no smoothness",
    given=[
        *NONSMOOTH,
        FROM_ZERO,
        sgd_update(1 / (lam * (t + 2))),
        running_average(2 / (t + 2)),
        T >= 1,
    ],
    claim=E(I, suboptimality(w_bar(T))) <= 4 * rho**2 / (lam * (T + 1)),
    where=[suboptimality(w)],
    instance=TWO_DRAWS,
)
def averaged_sgd_rate(p: Proof) -> None:
    r"""Give $w_t$ a weight proportional to $t + 1$. Then the distances telescope, whatever vector
    $\hat w$ is."""
    p.define(a_(t), e_(t), e_bar(t))
    step = p.have(
        2 * e_(t) <= lam * t * a_(t) - lam * (t + 2) * a_(t + 1) + 4 * rho**2 / (lam * (t + 2)),
        by=p.cite(sgd_step, eta=lambda t: 1 / (lam * (t + 2))),
        why="the SGD step lemma",
    )
    mixed = averaged(p, 2 / (t + 2), (t + 2) * e_bar(t + 1) <= 2 * e_(t) + t * e_bar(t))
    later = (t + 1) * (t + 2) * (e_bar(t + 1) + lam * a_(t + 1)) <= 4 * rho**2 * (t + 1) / lam
    with p.suppose(t * (t + 1) * (e_bar(t) + lam * a_(t)) <= 4 * rho**2 * t / lam):
        kept = p.have(later, by=[step, mixed], why=f"add $t + 1$ times {step} and {mixed}")
    p.qed(by=p.induction(t, kept)(T), why="induction; drop $a_T$")
