"""Chapter 12: nonconvex models."""

from stablearn.proof import *
from stablearn.theory.instances import HALF
from stablearn.theory.paper_setting import *
from stablearn.theory.results import Instance, Theorem, Unchecked

from .ch08_optimizers.sgd import after_a_step, w_

TOPIC = "nonconvex-bound"

F, grad_F = function("F", "vector"), function("grad_F", "vector", to="vector")
g = function("g", "vector", "index", to="vector")
deviation, least, r = reals("sigma F_min r")
rho_2 = notation(
    r"\mathbb{E}\rho_2(<0>)", "E_rho_2(<0>)", lambda t: E(I, norm(grad_F(w_(t))) ** 2), "natural"
)
BOUNDED_BELOW = forall(w, F(w) >= least)
UNBIASED = forall(w, E(j, g(w, j)) == grad_F(w))
BOUNDED_NOISE = forall(w, E(j, norm(g(w, j) - grad_F(w)) ** 2) <= deviation**2)
START = forall(I, w_(0) == w_start)
UPDATE = forall([I, t], w_(t + 1) == w_(t) - eta * g(w_(t), I[t]))
SMALLEST = forall(t, implies(t < T, r <= rho_2(t)))


@Theorem(
    "Nonconvex rate",
    "some iterate has a small gradient",
    topic="nonconvex-rates",
    given=[
        smooth(F, grad_F, Lambda),
        BOUNDED_BELOW,
        UNBIASED,
        BOUNDED_NOISE,
        START,
        UPDATE,
        eta <= 1 / Lambda,
        T >= 1,
        SMALLEST,
    ],
    claim=r <= 2 * (F(w_start) - least) / (eta * T) + Lambda * eta * deviation**2,
    where=[rho_2(t)],
    instance=Instance(
        r"$F(w) = \tfrac12 w^2$, $g = w \pm 1$, $\eta = \tfrac12$, $T = 2$ and $r = \tfrac12$",
        Model(
            {F: lambda w: w[0] ** 2 / 2, grad_F: lambda w: w, g: lambda w, j: [w[0] + 2 * j - 1]}
            | {w_start: [1], least: 0, deviation: 1, eta: HALF, Lambda: 1, T: 2, r: HALF},
            distribution=[-1, 1],
            m=2,
            horizon=2,
        ),
    ),
)
def nonconvex_rate(p: Proof) -> None:
    r"""Each step gains in proportion to the squared gradient, and there is only so much to gain.
    Take $r$ to be the least of the $\mathbb E\rho_2(t)$. GD is the case $\sigma = 0$."""
    is_smooth, bounded = p.given[smooth(F, grad_F, Lambda)], p.given[BOUNDED_BELOW]
    unbiased, noisy = p.given[UNBIASED], p.given[BOUNDED_NOISE]
    start, update, smallest = p.given[START], p.given[UPDATE], p.given[SMALLEST]
    e_ = indexed("e", "e", lambda t: E(I, F(w_(t))))
    p.define(e_(t))
    rule = w - eta * g(w, j)
    slope, noise = grad_F(w), Lambda * eta**2 * deviation**2 / 2
    gain = (
        p.chain(E(j, F(rule)))
        .le(
            F(w)
            - eta * inner(slope, E(j, g(w, j)))
            + Lambda * eta**2 / 2 * E(j, norm(g(w, j)) ** 2),
            by=is_smooth(rule, w).mean(j),
            why="smoothness",
        )
        .le(
            F(w) - eta * (1 - Lambda * eta / 2) * norm(slope) ** 2 + noise,
            by=[unbiased(w), noisy(w)],
            why="the mean and the variance of $g$",
        )
        .le(F(w) - eta / 2 * norm(slope) ** 2 + noise, why=r"$\eta \le 1/\Lambda$")
    )
    fresh = after_a_step(p, F(w), rule, start, update)
    step = p.have(
        e_(t + 1) <= e_(t) - eta / 2 * rho_2(t) + noise,
        by=[*fresh, gain.forall(w)(w_(t)).mean(I)],
        why=f"the no peeking lemma; by {gain} at $w_t$",
    )
    now, later = (e_(k) <= F(w_start) - k * (eta * r / 2 - noise) for k in (t, t + 1))
    claim = implies(t <= T, now)
    with p.suppose(claim, t + 1 <= T) as (so_far, _):
        kept = p.have(later, by=[so_far, step, smallest(t)], why=f"by {step}")
    first = p.aside(F(w_(0)) == F(w_start), by=start(I)).mean(I)
    total = p.have(
        least <= F(w_start) - T * (eta * r / 2 - noise),
        by=[p.induction(t, kept, claim, first)(T), bounded(w_(T)).mean(I)],
        why=r"induction, and $F \ge F_{\rm min}$",
    )
    p.qed(by=total, why="divide")


R = function("R", "vector")
slope = function("grad_f", "sample", "vector", to="vector")
nearest = function("w_loc", "sample", "draws", to="vector")
w_loc = named(r"w_{\rm loc}", "w_loc", nearest(S, I))
mu, eps_0, g_0 = positives("mu eps_0 g_0")
grad_f_S = notation(r"\nabla f_S(<0>)", "grad_f(S, <0>)", lambda w: slope(S, w), "vector")
squared_slope = named(r"\rho_2", "rho_2", norm(grad_f_S(w_T)) ** 2)
near = norm(w_T - w_loc) <= eps_0
far = norm(w_T - w_loc) > eps_0
_to_loc = w - w_loc
CURVED_NEARBY = forall(
    [S, I, w],
    implies(norm(_to_loc) <= eps_0, mu * norm(_to_loc) ** 2 <= inner(grad_f_S(w), _to_loc)),
)
STEEP_WHEN_FAR = forall([S, I], implies(far, norm(grad_f_S(w_T)) >= g_0))
BOWL = Instance(
    r"$f_S(w) = \tfrac12 w^2$, $R(w) = \min\{\lvert w\rvert, 1\}$, $w_{\rm loc} = 0$ and "
    r"$\mu = \varepsilon_0 = 1$",
    Model(
        {R: lambda w: minimum(abs(w[0]), 1), slope: lambda S, w: w, nearest: lambda S, I: [0]}
        | {mu: 1, eps_0: 1, g_0: 2, rho: 1, M: 1},
        distribution=[-1, 1],
        m=2,
        horizon=1,
    ),
)


def _ends_at(near: int, far: int) -> Instance:
    """The run ends near the minimizer or far from it, according to the example that it draws."""
    ending = {output: lambda S, I: [near if S[I[0]] == 1 else far]}
    return BOWL.but(f"with $w_T = {near}$ or ${far}$ according to one drawn example", ending)


@Theorem(
    "Theorem 3.9",
    "the risk near a local minimizer, and the chance of not being near one",
    given=[lipschitz(R, rho), forall(w, R(w) <= M), CURVED_NEARBY],
    claim=mean(R(w_T))
    <= mean(R(w_loc) * indicator(near))
    + rho / mu * sqrt(mean(squared_slope))
    + M * probability([S, I], far),
    where=[squared_slope],
    instance=_ends_at(1, 2),
)
def theorem_3_9(p: Proof) -> None:
    r"""Here $R$ is the risk and $w_{\rm loc}$ a local minimizer, which may depend on the run. The
    third hypothesis holds if $f_S$ is $\mu$-strongly convex within $\varepsilon_0$ of it."""
    is_lipschitz, bounded = p.given[lipschitz(R, rho)], p.given[forall(w, R(w) <= M)]
    curved = p.given[CURVED_NEARBY]
    length = norm(grad_f_S(w_T))
    with p.suppose(near):
        close = p.have(
            mu * norm(w_T - w_loc) <= length,
            by=[curved(S, I, w_T), cauchy_schwarz(grad_f_S(w_T), w_T - w_loc)],
            why="Cauchy-Schwarz; divide",
        )
        inside = p.have(
            R(w_T) <= R(w_loc) + rho / mu * length,
            by=[close, is_lipschitz(w_T, w_loc)],
            why="$R$ is Lipschitz",
        )
    p.say("So in either case")
    each = p.have(
        R(w_T) <= R(w_loc) * indicator(near) + rho / mu * length + M * indicator(far),
        by=[inside, bounded(w_T)],
        why=rf"by {inside}, or by $R \le M$",
    )
    variance = p.aside(mean((length - mean(length)) ** 2) >= 0)
    root = p.have(mean(length) <= sqrt(mean(squared_slope)), by=variance, why="Jensen's inequality")
    p.qed(by=[each.mean(S, I), root], why=f"average {each}, and use {root}")


@Theorem(
    "No saddles lemma",
    "if the gradient is large away from local minimizers, the run is rarely there",
    given=[STEEP_WHEN_FAR],
    claim=probability([S, I], far) <= mean(squared_slope) / g_0**2,
    instance=Instance(
        r"$f_S(w) = \tfrac12 w^2$, $\varepsilon_0 = 1$, $g_0 = 2$, and $w_T = 0$ or $2$ at random",
        _ends_at(0, 2).model,
    ),
    attained=True,
)
def no_saddles(p: Proof) -> None:
    """This is Markov's inequality. A saddle point violates the hypothesis."""
    steep = p.given[STEEP_WHEN_FAR](S, I)
    p.qed(by=steep, why=r"Markov's inequality, as a run that ends far away has $\rho_2 \ge g_0^2$")


strict_saddle = Unchecked(
    "Definition 3.8",
    "strict saddles",
    topic="strict-saddle",
    defines=True,
    differs="It means the Hessian.",
    words=r"A *critical point* has $\nabla f_S(w) = 0$. It is a *strict saddle* if the Hessian "
    "there has a negative eigenvalue. An objective has the *strict saddle property* if each "
    "critical point is a local minimizer or a strict saddle.",
)

nonconvex_svrg = Unchecked(
    "Nonconvex SVRG rate",
    r"fewer gradients than GD, by a factor $m^{1/3}$",
    topic="table-one",
    words=r"SVRG reaches $\mathbb E\rho_2 \le \varepsilon$ after $O(m + m^{2/3}/\varepsilon)$ "
    "single-example gradients.",
    source="Reddi, Hefny, Sra, Póczos and Smola (2016).",
)
