"""Families of tiny learning problems, in which RLM has a closed form."""

from collections.abc import Mapping
from fractions import Fraction
from typing import Any

from ..proof import *
from ..proof.display.printing import latex
from .paper_setting import SUBGRADIENT
from .results import Instance
from .setting import *

HALF = Fraction(1, 2)


def _signs(
    words: str,
    size: int,
    penalty: Any,
    values: Mapping[Term, Any],
    chance: Any = HALF,
    stated: bool = True,
    **options: Any,
) -> Instance:
    """Examples are signs. Unless `values` says otherwise, z' = -1 replaces a +1.

    The sample size and the penalty are not `stated` for a result that has neither.
    """
    distribution = {1: 1} if chance == 1 else {-1: 1 - chance, 1: chance}
    sample = (1,) if chance == 1 else (1,) * size
    defaults = {lam: penalty, S: sample, i: 0, z: 1, z_new: -1, w: [0], B: 1, C: 1}
    values = defaults | dict(values)
    values.setdefault(Lambda, values[beta] + 2 * penalty)
    drawn = {HALF: r"$z = \pm 1$ with equal probability", 1: "$z = 1$ always"}.get(
        chance, f"$z = 1$ with probability ${latex(number(chance))}$ and $-1$ otherwise"
    )
    count = size if size < 10**6 else f"10^{{{len(str(size)) - 1}}}"
    if stated:
        words = rf"{drawn}, {words}, $m = {count}$ and $\lambda = {latex(number(penalty))}$"
    return Instance(words, Model(values, distribution, size, **options))


def linear(
    size: int = 2, penalty: Any = 1, values: Mapping[Term, Any] | None = None, **options: Any
) -> Instance:
    """The loss -zw, which is 1-Lipschitz, and smooth for any constant."""
    functions = {
        loss: lambda w, z: -z * w[0],
        gradient: lambda w, z: [-z],
        A: lambda S: [number(Fraction(sum(S), len(S))) / (2 * penalty)],
    }
    words = r"$\ell(w, z) = -zw$ on the real line"
    return _signs(words, size, penalty, {**functions, rho: 1, beta: 1, **(values or {})}, **options)


def quadratic(
    size: int = 1, penalty: Any = 2, values: Mapping[Term, Any] | None = None, **options: Any
) -> Instance:
    """The loss (w - z)^2 / 2: ridge regression with the one feature x = 1."""
    functions = {
        loss: lambda w, z: (w[0] - z) ** 2 / 2,
        gradient: lambda w, z: [w[0] - z],
        A: lambda S: [number(Fraction(sum(S), len(S))) / (1 + 2 * penalty)],
        x: lambda z: [1],
        y: lambda z: z,
    }
    words = r"$\ell(w, z) = \tfrac12(w - z)^2$ on the real line"
    return _signs(words, size, penalty, {**functions, beta: 1, **(values or {})}, **options)


def _slope(margin: Any) -> Term:
    """3/2 - margin, clipped to [0, 1]."""
    return (1 + abs(number(3 * HALF - margin)) - abs(number(HALF - margin))) / 2


class Hinged(Instance):
    """An instance of the rounded hinge, whose convexity the search cannot confirm directly."""

    def confirm(self, claim: Term) -> None:
        if claim is CONVEX:  # the kernel derives it from the tangents, which are easier
            p = Proof(CONVEX, [SUBGRADIENT])
            p.qed(by=[p.given[SUBGRADIENT](z, end, between) for end in (u, v)])
            claim = SUBGRADIENT
        super().confirm(claim)


def hinge(
    size: int, penalty: Any, values: Mapping[Term, Any], chance: Any = HALF, **options: Any
) -> Instance:
    """A hinge with its corner rounded: convex, nonnegative, 1-Lipschitz and 1-smooth."""

    def rounded(margin: Any) -> Term:
        return _slope(margin) * (3 * HALF - margin) - _slope(margin) ** 2 / 2

    functions = {
        loss: lambda w, z: rounded(z * w[0]),
        gradient: lambda w, z: [-z * _slope(z * w[0])],
    }
    words = (
        r"the rounded hinge loss ($1 - zw$ up to $zw = \tfrac12$, then "
        r"$\tfrac12(\tfrac32 - zw)^2$ down to $0$)"
    )
    plain = _signs(words, size, penalty, functions | {rho: 1, beta: 1, **values}, chance, **options)
    return Hinged(plain.words, plain.model)
