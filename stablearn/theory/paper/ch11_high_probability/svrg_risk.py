"""Chapter 11: from SVRG's rate to its risk.

Each stage has draws of its own. So, as in the SVRG rate, a mean over a whole run is defined one
stage at a time.
"""

from fractions import Fraction

from stablearn.proof import *
from stablearn.proof.display.printing import latex
from stablearn.theory.instances import HALF, hinge
from stablearn.theory.paper_setting import *
from stablearn.theory.results import Theorem

from ...lecture.ch03_strong_convexity import rlm_growth
from ..ch08_optimizers.gd import starting_error
from ..ch08_optimizers.svrg import TUNED, halving, inner_loop, s, snapshot, stages
from .shrinking_penalty import GROUNDED, luck, rlm_tail, straying
from .stable_tail import surety, tau

(a,), (k,) = reals("a"), positives("k")
run = function("W", "sample", "vector", "draws", "natural", to="vector")
average = function("W_bar", "sample", "vector", "draws", "natural", to="vector")
w_ = indexed("w", "w", lambda t: run(S, snapshot, I, t))
w_bar = indexed(r"\bar w", "w_bar", lambda t: average(S, snapshot, I, t))
_mean_step = w_bar(t + 1) == 1 / (t + 1) * w_(t) + (1 - 1 / (t + 1)) * w_bar(t)
STAGE = [*inner_loop(w_, S, snapshot), forall([S, snapshot, I, t], _mean_step)]
SVRG = worded(
    r"a stage of SVRG takes $T \ge 50\kappa$ steps of size $\eta = 1/(10\Lambda)$ from its "
    r"snapshot $\tilde w$, and the mean $\bar w_T$ of its iterates is the next snapshot",
    *STAGE,
    *TUNED,
)
outcome = function("g", "sample", "natural", "vector")
g = notation("g_{<0>}(<1>)", "g(<0>, <1>)", lambda s, w: outcome(S, s, w), "natural", "vector")
# With a linear loss the draws would cancel from SVRG's direction.
SVRG_RUN = hinge(
    2,
    1,
    {A: lambda S: [Fraction(sum(S), 4)], w_lam: [0], eta: Fraction(1, 30), T: 75, stages: 2}
    | {delta: HALF, tau: log(8)},
    horizon=2,
).but(r"with $T = 75$, $N = 2$ and $\delta = \tfrac12$")


def mean_after_stages(value: Term, words: str) -> list[Term]:
    """g(s, w) is the mean of `value`, a function of the last snapshot, after s stages from w."""
    return worded(
        rf"$g_s(\tilde w)$ is {words} after $s$ stages from $\tilde w$: $g_0(\tilde w) = "
        rf"{latex(value)}$, and $g_{{s + 1}}(\tilde w) = \mathbb E_I[g_s(\bar w_T)]$",
        forall([S, snapshot], g(0, snapshot) == value),
        forall([S, s, snapshot], g(s + 1, snapshot) == E(I, g(s, w_bar(T)))),
        defines=True,
    )


score = function("G", "sample", "vector")
SCORE_NOW, SCORE_LATER = mean_after_stages(score(S, snapshot), "the mean of $G$")
SMALL = forall(snapshot, score(S, snapshot) <= a + k * suboptimality(snapshot))


@Theorem(
    "SVRG outcome lemma",
    "a quantity bounded by the suboptimality halves at each stage too",
    topic="svrg-risk",
    given=[*STANDARD, *SVRG, SMALL, SCORE_NOW, SCORE_LATER],
    claim=g(stages, 0) <= a + k * rho**2 / (4 * lam * 2**stages),
    instance=SVRG_RUN.but(
        r"$G = w^2$, $a = 1$ and $k = 2$", {score: lambda S, w: w[0] ** 2, a: 1, k: 2}
    ),
)
def svrg_outcome(p: Proof) -> None:
    """Follow the proof of the SVRG rate."""
    halves = halving(p, w_, w_bar, [p.given[hypothesis](S, snapshot) for hypothesis in STAGE])
    claim = forall(w, g(s, w) <= a + k * suboptimality(w) / 2**s)
    with p.suppose(claim) as (so_far,):
        kept = p.have(
            g(s + 1, snapshot) <= a + k * suboptimality(snapshot) / 2 ** (s + 1),
            by=[p.given[SCORE_LATER](S, s, snapshot), so_far(w_bar(T)).mean(I), halves],
            why="run one stage; SVRG halving",
        )
    base = p.given[SCORE_NOW](S, w), p.given[SMALL](w)
    always = p.induction(s, kept.forall(snapshot)(w), claim, base)
    first = p.cite(starting_error, w=w_hat)
    p.qed(by=[always(stages, 0), first], why="induction, and the starting error lemma")


svrg_miss = rho**2 / (2 * lam**2 * 2**stages * delta)
svrg_level = named("R", "R", penalized + luck + rho * sqrt(svrg_miss))
fails = indicator(L_D(snapshot) >= svrg_level)
FAILS = mean_after_stages(fails, "the chance of a risk of $R$ or more")


@Theorem(
    "SVRG tail bound",
    "the risk after N stages of SVRG is rarely large",
    topic="shrinking-penalty",
    given=[*STANDARD, *SVRG, *GROUNDED, *surety(4), *FAILS],
    claim=E(S, g(stages, 0)) <= delta,
    where=[svrg_level],
    instance=SVRG_RUN,
)
def svrg_tail(p: Proof) -> None:
    r"""Spend half of $\delta$ on the sample, and half on the draws."""
    unlucky, r = indicator(L_D(w_hat) >= penalized + luck), p.let("r", svrg_miss)
    start = p.have(
        fails <= unlucky + suboptimality(snapshot) / (lam * r),
        by=[
            p.cite(straying, u=snapshot, v=w_hat, x=penalized + luck, r=r),
            p.cite(rlm_growth, w=snapshot),
        ],
        why="the straying lemma, and the growth lemma",
    )
    end = p.have(
        g(stages, 0) <= unlucky + delta / 2,
        by=p.cite(
            svrg_outcome, start, G=Term("lambda", S, snapshot, fails), a=unlucky, k=1 / (lam * r)
        ),
        why="the SVRG outcome lemma",
    )
    rare = p.cite(rlm_tail, delta=delta / 2)
    p.qed(by=[end.mean(S), rare], why=f"average {end}; the RLM tail bound")
