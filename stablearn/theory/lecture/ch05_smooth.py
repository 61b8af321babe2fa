"""Chapter 5: smooth losses."""

from fractions import Fraction

from stablearn.proof import *
from stablearn.theory.instances import HALF, quadratic
from stablearn.theory.results import Instance, Theorem
from stablearn.theory.setting import *

from .ch02_stability import symmetry, theorem_13_2
from .ch04_lipschitz import ONE_DIFFERS, star

TOPIC = "smooth-stability"
INSTANCE = quadratic()

SMOOTH_RLM = [CONVEX, SMOOTH, NONNEGATIVE, RLM]
ENOUGH_PENALTY = lam >= 2 * beta / m
t = named("t", "t", beta / (2 * lam * m))
G = function("G", "sample", to="vector")
g = named("g", "g", gradient(w_hat, S[i]))
g_new = named("g'", "g'", gradient(w_i, z_new))
H = notation("H(<1>)", "H(<0>, <1>)", lambda S, w: f(S, w) - loss(w, S[i]) / m, "sample", "vector")


def mean(value: Term) -> Term:
    return E([S, z_new, i], value)


@Theorem(
    "Self-bounding lemma",
    "where a smooth loss is small, so is its gradient",
    given=[SMOOTH, NONNEGATIVE],
    claim=norm(gradient(w, z)) ** 2 <= 2 * beta * loss(w, z),
    instance=quadratic(stated=False),
    attained=True,
)
def self_bounding(p: Proof) -> None:
    """One gradient step lowers the loss by a known amount, and the loss cannot go below zero."""
    step = w - gradient(w, z) / beta
    (
        p.chain(0)
        .le(loss(step, z), by=p.given[NONNEGATIVE](z, step), why="the loss is nonnegative")
        .le(
            loss(w, z) - norm(gradient(w, z)) ** 2 / (2 * beta),
            by=p.given[SMOOTH](z, step, w),
            why="smoothness",
        )
    )
    p.qed(why="rearrange")


@Theorem(
    "Local Lipschitz lemma",
    "the loss itself takes the place of the Lipschitz constant",
    given=[SMOOTH, NONNEGATIVE],
    claim=loss(u, z) - loss(w, z)
    <= sqrt(2 * beta * loss(w, z)) * norm(u - w) + beta / 2 * norm(u - w) ** 2,
    instance=quadratic(values={u: [-1]}, stated=False),
    attained=True,
)
def local_lipschitz(p: Proof) -> None:
    """Bound the gradient in the quadratic upper bound by the self-bounding lemma."""
    is_smooth, nonnegative = p.given[SMOOTH], p.given[NONNEGATIVE]
    curve = beta / 2 * norm(u - w) ** 2
    root = sqrt(2 * beta * loss(w, z))
    slope = p.have(
        norm(gradient(w, z)) <= root,
        by=[p.cite(self_bounding), nonnegative(z, w)],
        why="the self-bounding lemma",
    )
    (
        p.chain(loss(u, z) - loss(w, z))
        .le(inner(gradient(w, z), u - w) + curve, by=is_smooth(z, u, w), why="smoothness")
        .le(norm(gradient(w, z)) * norm(u - w) + curve, why="Cauchy-Schwarz")
        .le(root * norm(u - w) + curve, by=slope, why=f"by {slope}")
    )


@Theorem(
    "Corollary 13.7",
    "RLM with a smooth, nonnegative loss generalizes",
    given=[*SMOOTH_RLM, ENOUGH_PENALTY],
    claim=gap <= 48 * beta / (lam * m) * training_loss,
)
def corollary_13_7(p: Proof) -> None:
    """Follow the Lipschitz proof, with the local Lipschitz lemma in place of a global constant."""
    nonnegative = p.given[NONNEGATIVE]
    signs = [old_sign := nonnegative(S[i], w_hat), nonnegative(z_new, w_i)]
    old, new = loss(w_hat, S[i]), loss(w_i, z_new)
    d = p.let("delta", norm(move))
    r = p.let("r", sqrt(2 * beta * old) + sqrt(2 * beta * new))
    local = p.cite(local_lipschitz, u=w_i, w=w_hat, z=S[i])
    both = (
        p.chain(lam * m * d**2)
        .le(rise + fall, by=p.cite(star), why="inequality (*)")
        .le(
            r * d + beta * d**2,
            by=[local, p.cite(local_lipschitz, u=w_hat, w=w_i, z=z_new), *signs],
            why="the local Lipschitz lemma, twice",
        )
    )
    near = p.have(
        d <= 2 * r / (lam * m),
        by=[both, *signs],
        why=r"$\beta \le \lambda m/2$; divide by $\delta$",
    )
    each = (
        p.chain(rise)
        .le(r * d + beta / 2 * d**2, by=[local, *signs], why="the local Lipschitz lemma")
        .le(r * d + lam * m / 4 * d**2, by=signs, why=r"$\beta \le \lambda m/2$")
        .le(3 * r**2 / (lam * m), by=[near, *signs], why=f"by {near}")
        .le(12 * beta / (lam * m) * (old + new), by=signs, why=r"$(a + b)^2 \le 2a^2 + 2b^2$")
    )
    p.say("Each of the last two losses is a training loss, and has the same mean.")
    total = (
        p.chain(gap)
        .eq(instability, by=p.cite(theorem_13_2), why="Theorem 13.2")
        .le(
            12 * beta / (lam * m) * mean(old + new),
            by=each.mean(S, z_new, i),
            why=f"average {each}",
        )
        .eq(
            24 * beta / (lam * m) * training_loss,
            by=swap(old, S, i, z_new).mean(i),
            why="exchange $z_i$ and $z'$",
        )
    )
    p.qed(by=[total, old_sign.mean(S, i)], why=r"$24 \le 48$, and the training loss is nonnegative")


def summed_over_others(each: Step) -> list[Step]:
    """From "left <= right" for each j, the two facts that give its sum over j other than i."""
    return [law("one term", f=Term("lambda", j, each.right - each.left)), each.forall(j)]


@Theorem(
    "Balance lemma",
    "the rest of the objective balances the pull of one example",
    given=[CONVEX, SMOOTH, RLM],
    claim=lam * norm(w - w_hat) ** 2 <= H(S, w) - H(S, w_hat) + inner(g, w - w_hat) / m,
    where=[H(S, w), g],
    attained=True,
)
def balance(p: Proof) -> None:
    r"""Take a short step from $\hat w$ towards $w$, as in the proof of Fact 2. Use convexity for
    all the examples but $z_i$, and smoothness for $z_i$."""
    is_convex, rlm = p.given[CONVEX], p.given[RLM]
    d = p.let("Delta", w - w_hat, latex=r"\Delta")
    step = p.let("w_alpha", w_hat + alpha * d)
    with p.suppose(alpha > 0, alpha < 1):
        chord = alpha * loss(w, S[j]) + (1 - alpha) * loss(w_hat, S[j])
        each = p.have(
            loss(step, S[j]) <= chord, by=is_convex(S[j], w, w_hat, alpha), why="convexity"
        )
        rest = p.have(
            H(S, step)
            <= alpha * H(S, w)
            + (1 - alpha) * H(S, w_hat)
            - lam * alpha * (1 - alpha) * norm(d) ** 2,
            by=summed_over_others(each),
            why=rf"add {each} over $j \ne i$, and expand the penalty",
        )
        one = p.have(
            loss(step, S[i])
            <= loss(w_hat, S[i]) + alpha * inner(g, d) + beta / 2 * alpha**2 * norm(d) ** 2,
            by=p.given[SMOOTH](S[i], step, w_hat),
            why="smoothness",
        )
        divided = p.have(
            lam * (1 - alpha) * norm(d) ** 2
            <= H(S, w) - H(S, w_hat) + inner(g, d) / m + beta * alpha / (2 * m) * norm(d) ** 2,
            by=[rlm(S, step), rest, one],
            why=rf"put {rest} and {one} into $f_S(\hat w) \le f_S(w_\alpha)$; divide by $\alpha$",
        )
    p.qed(by=divided.limit(alpha), why=r"let $\alpha \to 0$")


@Theorem(
    "Resampling lemma",
    "redrawing one example makes a conditionally independent copy",
    given=[],
    claim=E([S, z_new], norm(G(S) - G(S_i)) ** 2) <= 2 * E(S, norm(G(S)) ** 2),
    instance=Instance(
        r"$z = \pm 1$ with equal probability, $m = 1$ and $G(S) = z_1$",
        quadratic(values={G: lambda S: [S[0]]}).model,
    ),
    attained=True,
)
def resampling(p: Proof) -> None:
    r"""Here $G$ is any function from samples to vectors. Once the other examples are fixed, $G(S)$
    and $G(S^{(i)})$ are independent and have the same mean."""
    cross = (
        p.chain(E([S, z_new], inner(G(S), G(S_i))))
        .eq(
            E(S, norm(E(z_new, G(S_i))) ** 2),
            by=swap(inner(G(S), E(z, G(S.replace(i, z)))), S, i, z_new),
            why="exchange $z_i$ with a third example",
        )
        .ge(0, why="a square")
    )
    squares = E(S, norm(G(S)) ** 2) + E([S, z_new], norm(G(S_i)) ** 2)
    (
        p.chain(p.goal.left)
        .le(squares, by=cross, why=f"expand, and use {cross}")
        .eq(p.goal.right, by=swap(norm(G(S)) ** 2, S, i, z_new), why="exchange $z_i$ and $z'$")
    )


@Theorem(
    "Smooth stability",
    r"a sharp bound, for every $\lambda$",
    given=SMOOTH_RLM,
    claim=gap <= 2 * t * (1 + t) * training_loss,
    where=[t],
    attained=True,
)
def smooth_stability(p: Proof) -> None:
    r"""The solution moves by at most $\lVert g - g'\rVert/(2\lambda m)$, where $g$ and $g'$ are the
    gradients of the two examples. Bounding their difference, not each, saves the constant."""
    p.define(g, g_new)
    d = p.let("Delta", move, latex=r"\Delta")
    pulled = p.have(
        2 * lam * m * norm(d) ** 2 <= inner(g - g_new, d),
        by=[p.cite(balance, w=w_i), p.cite(balance, S=S_i, w=w_hat), ONE_DIFFERS],
        why="the balance lemma on both samples, which share $H$",
    )
    lengths = p.aside(pulled.left <= norm(g - g_new) * norm(d), by=pulled)
    near = p.have(
        norm(d) <= norm(g - g_new) / (2 * lam * m), by=lengths, why="Cauchy-Schwarz; divide"
    )
    factor = (1 + t) / (2 * lam * m)
    each = (
        p.chain(rise + fall)
        .le(
            inner(g - g_new, d) + beta * norm(d) ** 2,
            by=[p.given[SMOOTH](S[i], w_i, w_hat), p.given[SMOOTH](z_new, w_hat, w_i)],
            why="smoothness, twice",
        )
        .le(norm(g - g_new) * norm(d) + beta * norm(d) ** 2, why="Cauchy-Schwarz")
        .le(factor * norm(g - g_new) ** 2, by=near, why=f"by {near}")
    )
    (
        p.chain(gap)
        .eq(HALF * mean(rise + fall), by=p.cite(symmetry), why="the symmetry lemma")
        .le(
            HALF * factor * mean(norm(g - g_new) ** 2),
            by=each.mean(S, z_new, i),
            why=f"average {each}",
        )
        .le(
            factor * E([S, i], norm(g) ** 2),
            by=p.cite(resampling, G=lambda S: gradient(A(S), S[i])).mean(i),
            why="the resampling lemma",
        )
        .le(
            2 * t * (1 + t) * training_loss,
            by=p.cite(self_bounding, w=w_hat, z=S[i]).mean(S, i),
            why="the self-bounding lemma",
        )
    )


@Theorem(
    "Sharp Corollary 13.7",
    "5/4 in place of 48",
    differs="For a nonnegative loss the lecture's 48 is true. The best constant is 5/4.",
    given=[*SMOOTH_RLM, ENOUGH_PENALTY],
    claim=gap <= Fraction(5, 4) * (beta / (lam * m)) * training_loss,
    attained=True,
)
def corollary_13_7_sharp(p: Proof) -> None:
    r"""The condition on $\lambda$ says that $t \le 1/4$."""
    p.define(t)
    (
        p.chain(gap)
        .le(2 * t * (1 + t) * training_loss, by=p.cite(smooth_stability), why="smooth stability")
        .le(
            p.goal.right,
            by=p.given[NONNEGATIVE](S[i], w_hat).mean(S, i),
            why=r"$1 + t \le 5/4$, and the training loss is nonnegative",
        )
    )
