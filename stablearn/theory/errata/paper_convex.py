"""Counterexamples to what the paper prints about convex problems."""

from fractions import Fraction

from stablearn.proof import *
from stablearn.theory.instances import HALF, hinge, linear
from stablearn.theory.paper_setting import *
from stablearn.theory.results import Instance, Refutation, Unchecked

from ..paper.ch07_deletion import RERUN, RERUNNING, output_stability
from ..paper.ch08_optimizers.sgd import run, sgd_update, w_
from ..paper.ch08_optimizers.svrg import FROM_SNAPSHOT, TUNED, snapshot
from ..paper.ch09_three_errors import c, estimation, w_c
from ..paper.ch11_high_probability.concentration import IN_RANGE

PAPER = [CONVEX, LIPSCHITZ, SMOOTH, RLM]  # what Theorem 3.1 assumes

printed_deletion = Refutation(
    "The printed stability constants",
    "Definition 2.2 read literally, with the algorithm rerun",
    topic="loo-stability",
    given=[CONVEX, LIPSCHITZ, RLM, *RERUN],
    claim=output_stability.claim,
    instance=RERUNNING,
    verdict="one reading",
    survives="The printed constants are right if the remaining examples keep the weight $1/m$. "
    "Otherwise double them. Nothing later in the paper turns on this factor.",
)

printed_direction = grad_f_z(w_(t), drawn) - grad_f(S, w_(t)) + grad_f(S, snapshot)
printed_update = Refutation(
    "Equation 6 as printed",
    "the printed update, with the settings under which SVRG halves the error",
    chapter=8,
    topic="svrg-update",
    given=[*SMOOTH_RLM, FROM_SNAPSHOT, sgd_update(eta, printed_direction), *TUNED],
    claim=E(I, suboptimality(w_(T))) <= suboptimality(snapshot),
    instance=linear(
        1,
        1,
        {snapshot: [1], run: lambda I, t: [1 - t / 30], eta: Fraction(1, 30), T: 75},
        chance=1,
    ).but(r"with $\beta = 1$ and $T = 75$"),
    verdict="misprint",
    survives="This is a misprint. The middle term should be the same example's gradient at the "
    "snapshot. As printed, the direction has the snapshot's gradient as its mean, so the stage "
    "walks in a straight line past the minimizer.",
)

FIXED_BALL = [forall(S, norm(A(S)) ** 2 <= c), norm(w_c) ** 2 <= c]
BIASED = linear(20, 1, {c: Fraction(1, 4), w_c: [HALF]}, chance=Fraction(3, 4), symmetric=True).but(
    r"with $c = \tfrac14$"
)
printed_estimation = Refutation(
    "Equation 50 as printed",
    r"the estimation error in a fixed ball is at most $2\beta_0$, even with the larger $\beta_0$",
    topic="rerm-equals-constrained-erm",
    given=[*PAPER, *FIXED_BALL],
    claim=E(S, estimation) <= 2 * rho**2 / (lam * m),
    where=[estimation],
    instance=BIASED,
    verdict="one reading",
    survives="Only the reading with one ball for all samples fails, which is the one that the "
    "paper's proof uses. Even in the smallest ball that holds every solution, the left side keeps "
    r"the bias of the penalty, whatever $m$ is. With $c = \lVert\hat w\rVert^2$ for each sample, "
    "equation 50 is true.",
)

printed_equivalence = Refutation(
    "Equation 10 as printed",
    "RLM minimizes the training loss in one ball, whatever the sample",
    topic="rerm-equals-constrained-erm",
    given=[RLM, *FIXED_BALL],
    granted=[CONVEX, LIPSCHITZ, SMOOTH],
    claim=L(S, w_hat) <= L(S, w_c),
    instance=linear(3, 1, {S: (1, 1, -1), c: Fraction(1, 4), w_c: [HALF]}).but(
        r"with $c = \tfrac14$"
    ),
    verdict="one reading",
    survives=r"Equation 10 is true with $c = \lVert\hat w\rVert^2$, which changes with the sample. "
    "Only the reading with one $c$ for all samples fails: a ball smaller than the "
    "counterexample's misses a solution, and a larger one still holds $w_c$.",
)

printed_domination = Refutation(
    "The domination of the distance",
    r"$\rho_0$ dominates $\rho_1$, as said before Corollary 3.4, wherever the iterate is",
    topic="rho-zero",
    given=[CONVEX, SMOOTH, RLM],
    granted=[LIPSCHITZ],
    claim=rho_1 <= C * rho_0,
    where=[rho_0, rho_1],
    instance=linear(1, 2, {output: lambda S, I: [HALF], I: (), C: C}, chance=1).but(
        r"with $w_T = \tfrac12$ and any $C$"
    ),
    survives=r"It is true, with $C = 1/\lambda$, if $\lVert w_T\rVert \le \lVert\hat w\rVert$. "
    r"Further out $\rho_0$ can be negative, and the paper's updates do nothing to prevent that. "
    r"The suboptimality $\varepsilon(w_T)$ dominates $\lambda\rho_1$ everywhere.",
)

# The refutations grant the paper the larger stability constants, those of a rerun.
BETA_0 = named(r"\beta_0", "beta_0", rho**2 / (lam * m))
BETA_1 = named(r"\beta_1", "beta_1", rho / (lam * m))
PRINTED_V = rho**2 / (2 * m) + 6 * rho * beta * BETA_1
printed_lemma_3_3 = Refutation(
    "Lemma 3.3 as printed",
    "the variance of the gradient gap",
    topic="gradient-gap-variance",
    given=[LIPSCHITZ, SMOOTH, RLM],
    granted=[CONVEX],
    claim=E(S, norm(gradient_gap) ** 2) <= PRINTED_V,
    where=[BETA_1],
    instance=linear(2, 24).but(
        r"with $\rho = \beta = 1$, for which $\beta_1$ is the output stability"
    ),
    survives="The borrowed lemma is for numbers between $0$ and a bound, whereas a gradient can "
    r"have either sign. With $\rho^2/m$ as the first term we prove the lemma for a convex loss and "
    r"$\beta_1 = \rho/(2\lambda m)$, which is the case that the paper goes on to use. We do not "
    r"prove it without convexity, or for a smaller $\beta_1$.",
)

_printed_3_1 = 2 * BETA_0 + mean(rho_0) + beta / 2 * mean(rho_1) + sqrt(mean(rho_1) * PRINTED_V)
printed_theorem_3_1 = Refutation(
    "Theorem 3.1 as printed",
    "for a fixed ball, with an optimizer that has converged exactly",
    topic="expected-bound",
    given=[*PAPER, *FIXED_BALL],
    claim=mean(L_D(w_T)) - L_D(w_c) <= _printed_3_1,
    where=[BETA_0, BETA_1],
    instance=BIASED.but(
        r"and $w_T = \hat w$", {output: lambda S, I: [Fraction(sum(S), 2 * len(S))]}
    ),
    verdict="one reading",
    survives=r"The left side is $\mathbb E\mathcal E - \mathcal E_{\rm app}$. It keeps the bias of "
    "the penalty, which the corrected theorem adds to the bound. This objection is only to one "
    "ball for all samples, and goes away if each sample has its own.",
)

printed_theorem_3_1_any_ball = Refutation(
    "Theorem 3.1 for every ball",
    "with a contrived optimizer, and the comparison vector 0, which lies in every ball",
    topic="expected-bound",
    given=PAPER,
    claim=mean(L_D(w_T)) - L_D(0) <= _printed_3_1,
    instance=linear(
        values={beta: Fraction(1, 1000), output: lambda S, I: [Fraction(17 * sum(S), 4)]}
    ).but(r"with $\beta = 1/1000$ and $w_T = 17\hat w$"),
    survives="Here the fault is only the constant of Lemma 3.3. The example applies to every "
    r"reading of the ball, provided that $w_T$ may leave it. With $\rho^2/m$ under the root, "
    r"the sample's own ball, and the quoted bounds for $\beta_0$ and $\beta_1$, the theorem holds.",
)

_penalty = C + 1
printed_corollary_3_4 = Refutation(
    "Corollary 3.4 as printed",
    "whatever constant $C$ the order symbol hides; the optimizer is contrived",
    topic="expected-corollary",
    given=PAPER,
    claim=mean(L_D(w_T)) - L_D(0) <= C * (1 / (lam * m) + mean(rho_0)),
    instance=Instance(
        r"$z = \pm 1$ with equal probability, $\ell(w, z) = -zw_1 - w_2$ in the plane, $m = 1$, "
        r"$\lambda = C + 1$ and $w_T = \hat w + (z_1, -1)$",
        Model(
            {
                loss: lambda w, z: -z * w[0] - w[1],
                gradient: lambda w, z: [-z, -1],
                A: lambda S: [S[0] / (2 * _penalty), 1 / (2 * _penalty)],
                output: lambda S, I: [S[0] / (2 * _penalty) + S[0], 1 / (2 * _penalty) - 1],
            }
            | {C: C, lam: _penalty, rho: 2, beta: 1},
            distribution=[-1, 1],
            dimension=2,
        ),
    ),
    survives=r"The optimizer moves along a level set of the training loss, so $\rho_0 = 0$ sees "
    r"nothing. With $\rho_1$ in its place, and the bias added, the corollary holds for every "
    "optimizer. It holds as printed, with a constant that depends on the condition number, if "
    "each sample has its own ball and $w_T$ stays inside it.",
)

_level = named("s", "s", sqrt(log(4 / delta) / (2 * m)))
_spread = named("V", "V", 4 * m * BETA_0 + 2 * M + (4 * m * beta * BETA_1 + rho) * sqrt(rho_1))
_centre = 2 * BETA_0 + rho_0 + beta / 2 * rho_1 + 2 * beta * BETA_1 * sqrt(rho_1)
_printed = named("U", "U", _centre + _spread * _level)
printed_theorem_3_5 = Refutation(
    "Theorem 3.5 as printed",
    "with a contrived optimizer, and the comparison vector 0, which lies in every ball",
    topic="high-probability-bound",
    given=[*PAPER, *IN_RANGE],
    claim=probability([S, I], L_D(w_T) - L_D(0) > _printed) <= delta,
    where=[_printed, _spread, _level, BETA_0, BETA_1],
    instance=Instance(
        r"$z = \pm 1$ with equal probability, $\ell(w, z) = 1/2000 - zw$, $m = 2$, "
        r"$\lambda = 1000$, $\beta = M = 1/1000$, $\delta = 1/10$ and $w_T = 2001\hat w$",
        linear(
            2,
            1000,
            {loss: lambda w, z: Fraction(1, 2000) - z * w[0], delta: Fraction(1, 10)}
            | {beta: Fraction(1, 1000), M: Fraction(1, 1000)}
            | {output: lambda S, I: [Fraction(2001 * sum(S), 4000)]},
        ).model,
    ),
    survives=r"The shape of the bound survives, with a larger coefficient on $\sqrt{\rho_1}$. One "
    r"example can move an average of gradients by $2\rho/m$, where the printed proof allows "
    r"$\rho/m$. This applies to every reading of the ball, provided that $w_T$ may leave it.",
)

_printed_gd = named("U", "U", C * (sqrt(log(1 / delta) / m) + exp(-kappa * T)))
printed_corollary_3_7 = Refutation(
    "Corollary 3.7 as printed",
    "for GD, even if the order symbols hide a constant $C$ of a billion",
    topic="gd-sgd-corollary",
    given=[SUBGRADIENT, LIPSCHITZ, SMOOTH, CURVATURE, RLM, *IN_RANGE, *FIXED_BALL, *GD_FROM_ZERO],
    claim=probability(S, L_D(gd_(T)) - L_D(w_c) > _printed_gd) <= delta,
    where=[_printed_gd],
    instance=hinge(
        10**100,
        1,
        {A: lambda S: [HALF], descent_run: lambda S, t: [(1 - number(Fraction(1, 3)) ** t) / 2]}
        | {w_c: [HALF], c: HALF**2, M: 1, T: 60, C: 10**9, delta: HALF},
        chance=1,
    ).but(r"so that $\kappa = \tfrac32$, with $T = 60$ and $\delta = \tfrac12$"),
    verdict="misprint",
    survives=r"The error here is $3^{-T}/2$, and its ratio to $e^{-\kappa T}$ grows "
    r"geometrically, so no constant would do. This is a misprint for $-T/\kappa$, the exponent "
    "that the paper's Table 1 uses: a larger condition number slows GD.",
)

printed_corollary_3_7_sgd = Unchecked(
    "Corollary 3.7 as printed, for SGD",
    "its rate fails during the first pass",
    topic="gd-sgd-corollary",
    differs="The printed $1/T$ is the rate of the squared distance, but the risk changes with the "
    r"distance itself, like $1/\sqrt T$. The difference shows only while $T$ is much smaller than "
    "$m$. The rate $1/T$ holds once the comparison vector's penalty is added to the bound.",
    words=r"While $T$ is much smaller than $m$, the excess risk of ordinary SGD can fall like "
    r"$1/\sqrt T$. No constant in the printed term $O(\kappa^2\ln(\ln T/\delta)/T)$ covers that. "
    r"After one full pass, $1/\sqrt T$ disappears into the printed $1/\sqrt m$.",
    experiment="The 95% quantile over 4000 runs on a biased coin, with $m = 10^{16}$ and $T$ from "
    "$10^2$ to $10^7$.",
)

first, second = (function(name, "sample", to="vector") for name in ("w_1", "w_2"))
w_1, w_2 = named("w_1", "w_1", first(S)), named("w_2", "w_2", second(S))
printed_monotonicity = Refutation(
    "More training helps",
    "the abstract, and the remarks after Theorems 3.1 and 3.9, for two steps of GD",
    chapter=13,
    topic="training-monotonicity",
    given=[
        *[SUBGRADIENT, LIPSCHITZ, SMOOTH, CURVATURE],
        forall(S, w_1 == -grad_f(S, 0) / Lambda),
        forall(S, w_2 == w_1 - grad_f(S, w_1) / Lambda),
    ],
    claim=E(S, L_D(w_2)) <= E(S, L_D(w_1)),
    instance=hinge(
        1,
        Fraction(1, 8),
        {first: lambda S: [Fraction(4, 5) * S[0]], second: lambda S: [Fraction(6, 5) * S[0]]},
        chance=Fraction(3, 4),
    ),
    survives="The objective falls at every step, and so does the upper bound on the risk. The risk "
    "itself can turn upwards, because the optimizer goes on to fit the noise.",
)
