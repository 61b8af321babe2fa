"""Chapter 4, concluded: any strongly convex penalty gives stability, and the lasso's does not."""

from stablearn.proof import *
from stablearn.theory.instances import HALF, linear
from stablearn.theory.results import Instance, Theorem
from stablearn.theory.setting import *

from .ch03_strong_convexity import convex_training_loss, fact_1, fact_2, tikhonov
from .ch04_lipschitz import average_the_rise, limit_the_gains, on_both_samples

TOPIC = "general-regularizer"

R, h = function("R", "vector"), function("h", "vector")
F = notation("F_{<0>}(<1>)", "F(<0>, <1>)", lambda S, w: L(S, w) + R(w), "sample", "vector")
CURVED, PENALIZED = strongly_convex(R, sigma), forall(S, minimizes(A(S), lambda w: F(S, w)))
worded("$A(S)$ minimizes $F_S(w) = L_S(w) + R(w)$, for every $S$", PENALIZED)


@Theorem(
    "Penalty lemma",
    "any strongly convex penalty limits the move",
    given=[CONVEX, LIPSCHITZ, CURVED, PENALIZED],
    claim=norm(move) <= 2 * rho / (sigma * m),
    instance=linear(stated=False).but(
        r"$R(w) = w^2$ and $\sigma = m = 2$", {R: lambda w: w[0] ** 2, sigma: 2}
    ),
    attained=True,
)
def penalty_distance(p: Proof) -> None:
    """Both objectives are bowls, and the penalty cancels in their difference."""
    convex_training_loss(p)
    p.have(
        strongly_convex(lambda w: F(S, w), sigma),
        by=p.cite(fact_1, f=lambda w: L(S, w), g=R),
        why="Fact 1",
    )
    growth = p.cite(fact_2, p.given[PENALIZED](S), f=lambda w: F(S, w), w_star=w_hat)
    limit_the_gains(p, on_both_samples(p, F, sigma, growth, "Fact 2"))


ELASTIC = forall(S, minimizes(A(S), lambda w: L(S, w) + h(w) + lam * norm(w) ** 2))
worded(r"$A(S)$ minimizes $L_S(w) + h(w) + \lambda\lVert w\rVert^2$, for every $S$", ELASTIC)


@Theorem(
    "Elastic net bound",
    "a second convex penalty costs no stability",
    given=[CONVEX, LIPSCHITZ, convex(h), ELASTIC],
    claim=gap <= rho**2 / (lam * m),
    instance=linear(values={h: lambda w: w[0] ** 2, A: lambda S: [HALF * sum(S) / 4]}).but(
        "with $h(w) = w^2$"
    ),
)
def elastic_net(p: Proof) -> None:
    r"""The elastic net has $h(w) = \alpha\lVert w\rVert_1$, but any convex $h$ will do."""
    curved = p.cite(fact_1, p.cite(tikhonov), f=h, g=lambda w: lam * norm(w) ** 2, sigma=2 * lam)
    near = p.have(
        norm(move) <= rho / (lam * m),
        by=p.cite(penalty_distance, curved, R=lambda w: h(w) + lam * norm(w) ** 2, sigma=2 * lam),
        why=r"Fact 1, and the penalty lemma with $\sigma = 2\lambda$",
    )
    reasons = [near, p.given[LIPSCHITZ](S[i], w_i, w_hat)]
    average_the_rise(p, p.have(rise <= p.goal.right, by=reasons, why="the loss is Lipschitz"))


a, b, w_1, w_2, v_1, v_2 = reals("a b w_1 w_2 v_1 v_2")
size = abs(w_1) + abs(w_2)
fit = named("L_S(w)", "L(S, w)", ((m - 1) * abs(w_1 + w_2 - 1) + abs(w_1 - 1)) / m)
LASSO = forall([a, b], fit + lam * size <= Term("lambda", w_1, w_2, fit + lam * size)(a, b))
worded(r"$w$ minimizes $L_S(w) + \lambda(\lvert w_1\rvert + \lvert w_2\rvert)$", LASSO)
MIRRORED = Term("lambda", w_1, w_2, LASSO)(v_2, v_1)
worded(r"$v$ does the same once the last example has $x = (0, 1)$", MIRRORED)


@Theorem(
    "Lasso example",
    "one example decides which feature gets all the weight",
    given=[lam < 1, LASSO, MIRRORED],
    claim=(w_1 - v_1) ** 2 + (w_2 - v_2) ** 2 == 2,
    where=[fit],
    instance=Instance(
        r"$m = 4$ and $\lambda = \tfrac12$", Model({lam: HALF, w_1: 1, w_2: 0, v_1: 0, v_2: 1}, m=4)
    ),
)
def lasso_example(p: Proof) -> None:
    """The weights $(1, 0)$ fit every example. Shorter weights lose more fit than they save."""
    rival = p.have(fit + lam * size <= lam, by=p.given[LASSO](1, 0), why="compare with $(1, 0)$")
    short = p.have(size >= 1 - fit, why="the triangle inequality, for each example")
    lost = p.aside(fit <= lam * fit, by=[rival, p.aside(lam * size >= lam * (1 - fit), by=short)])
    exact = p.have(fit <= 0, by=lost, why=rf"by {rival} and {short}, as $\lambda < 1$")
    first = p.have(w_1 == 1, by=exact, why="the last example")
    second = p.have(w_2 == 0, by=[first, rival], why=f"{rival} leaves no room for it")
    mirrored = [line.where(w_1=v_2, w_2=v_1) for line in (first, second)]
    p.qed(by=[first, second, *mirrored], why="likewise $v = (0, 1)$")
