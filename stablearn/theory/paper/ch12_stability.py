"""Chapter 12, concluded: a short run of SGD is stable, even without convexity."""

from stablearn.proof import *
from stablearn.theory.instances import hinge
from stablearn.theory.paper_setting import *
from stablearn.theory.results import Instance, Theorem

from .ch10_expectation import stable_optimizers as sgd
from .ch10_expectation.stable_optimizers import d_, total_, w_other

TOPIC = "nonconvex-stability"

SHORT = forall([u, z], norm(gradient(u, z)) <= rho)
STEADY = forall([u, v, z], norm(gradient(u, z) - gradient(v, z)) <= beta * norm(u - v))
worded(
    r"every gradient $\nabla\ell(\cdot, z)$ is $\beta$-Lipschitz, and no longer than $\rho$",
    SHORT,
    STEADY,
)
ONE_START = forall([S, I], sgd_(0) == w_start)
SGD_RUN = [FORWARD, ONE_START, sgd.PLAIN_SGD, sgd.NO_STEPS, sgd.ONE_MORE_STEP]
_H = hinge(2, 1, {step_size: lambda t: 1, w_start: [1], T: 2}).model.values
_CAP = {loss: lambda w, z: -z * _H[loss](w, 1), gradient: lambda w, z: [-z * _H[gradient](w, 1)[0]]}
CONCAVE = Instance(
    r"$\ell(w, z) = -z\,h(w)$ for a hinge $h$ with a rounded corner, $z = 0$ or $1$, "
    "$w_0 = 1$, steps of $1$, and $m = T = 2$",
    Model(_H | _CAP | {z_new: 0}, [0, 1], m=2, horizon=2),
)


@Theorem(
    "Nonconvex SGD stability",
    "the kicks earn compound interest",
    given=[SHORT, STEADY, *SGD_RUN],
    claim=d_(T) <= 2 * rho / (beta * m) * (exp(beta * total_(T)) - 1),
    where=[w_other(t), d_(t)],
    instance=CONCAVE,
)
def nonconvex_stability(p: Proof) -> None:
    r"""Repeat the coupling argument, with a shared step that may stretch. Then $d_t + k$ just grows
    by a factor at each step."""
    here, there, forward = sgd_(t), w_other(t), p.given[FORWARD](t)
    stretch, k = 1 + beta * eta_(t), p.let("k", 2 * rho / (beta * m))
    slopes, steady = gradient(here, drawn) - gradient(there, drawn), p.given[STEADY]
    shared = p.have(
        norm(there - here + eta_(t) * slopes) <= stretch * norm(there - here),
        by=[triangle(there - here, slopes, b=eta_(t)), steady(here, there, drawn), forward],
        why="the gradient is Lipschitz",
    )
    both = [p.given[SHORT](there, example) for example in (S[i], z_new)]
    kick = p.aside(norm(gradient(there, S[i]) - gradient(there, z_new)) <= 2 * rho, by=both)
    one = sgd.coupled_step(
        p, (p.given[ONE_START], p.given[sgd.PLAIN_SGD]), 0, stretch, shared, kick
    )
    with p.suppose(d_(t) + k <= k * exp(beta * total_(t))):
        kept = (
            p.chain(d_(t + 1) + k)
            .le(stretch * (d_(t) + k), by=one, why=f"by {one}")
            .le(stretch * k * exp(beta * total_(t)), by=forward, why="the supposition")
            .le(
                k * exp(beta * total_(t + 1)),
                by=[law("exponential", x=beta * eta_(t)), p.given[sgd.ONE_MORE_STEP](t)],
                why=r"$1 + x \le e^x$",
            )
        )
    p.qed(by=p.induction(t, kept, base=sgd.same_start(p, p.given[ONE_START]))(T), why="induction")


@Theorem(
    "Nonconvex gap bound",
    "a short run of SGD generalizes",
    given=[LIPSCHITZ, *nonconvex_stability.given],
    claim=sgd.SGD_GAP <= 2 * rho**2 / (beta * m) * (exp(beta * total_(T)) - 1),
    instance=CONCAVE,
)
def nonconvex_gap(p: Proof) -> None:
    """The step from stability to the gap never needed convexity."""
    sgd.gap_from(p, nonconvex_stability)
