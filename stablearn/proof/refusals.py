"""The verdicts on a step that is not proved, and the advice that goes with them."""

import linecache
import traceback
from collections.abc import Iterable, Sequence
from types import FrameType
from typing import Any

from .evaluation import digits
from .kernel.laws import forall
from .kernel.limits import ProofError
from .kernel.rules import Fact
from .kernel.terms import RANDOM, REAL, VECTOR, M, Term
from .search import averages, counterexamples
from .syntax import is_relation, subterms, unfold


class DoesNotFollow(ProofError):
    """The step is false for some values that satisfy all that it cites.

    Attributes
    ----------
    values : dict
        Those values, by name. They have been rechecked in exact arithmetic.

    Examples
    --------
    >>> from stablearn.proof import DoesNotFollow, prove, reals
    >>> x, y = reals("x y")
    >>> try:
    ...     prove(x <= y, given=[x**2 <= y**2])
    ... except DoesNotFollow as error:
    ...     print(error.values)
    {'x': 1, 'y': -1}
    """

    values: dict[str, Any]


class NotEstablished(ProofError):
    """The search found neither a proof nor a counterexample. The step may be true.

    Examples
    --------
    >>> from stablearn.proof import NotEstablished, prove, reals
    >>> x, y = reals("x y")
    >>> try:
    ...     prove(x**4 + 2 * x**3 + 1 >= x**2 + 2 * x)
    ... except NotEstablished as error:
    ...     print(str(error).splitlines()[0])
    Not established: x**4 + 2*x**3 + 1 >= x**2 + 2*x
    """


class Contradictory(ProofError):
    """The hypotheses cannot all hold, so anything would follow from them.

    Examples
    --------
    >>> from stablearn.proof import Contradictory, prove, reals
    >>> x, y = reals("x y")
    >>> try:
    ...     prove(x == 7, given=[x > 1, x < 0])
    ... except Contradictory as error:
    ...     print(str(error).split(". ")[0])
    The hypotheses are contradictory: no values satisfy x > 1, x < 0
    """


def callers_line(frames: Iterable[tuple[FrameType, int]]) -> str:
    """The first of these frames that is the student's own, as "At line 3: ..."."""
    for frame, number in frames:
        if not frame.f_globals.get("__name__", "").startswith((__package__, "contextlib")):
            source = linecache.getline(frame.f_code.co_filename, number).strip()
            return source and f"At line {number}: {source}"
    return ""


def report(error: ProofError) -> list[str]:
    """An error's lines, with the verdict first and the student's line second."""
    verdict, *rest = str(error).splitlines() or [""]
    where = [line for line in rest if line.startswith("At line ")]
    where = where or [callers_line(reversed(list(traceback.walk_tb(error.__traceback__))))]
    return [verdict, *filter(None, where), *(line for line in rest if line not in where)]


def refusal(claim: Term, cited: Sequence[Fact], doubts: Sequence[str]) -> ProofError:
    """The error for a relation that the search did not prove from the cited facts."""
    advice = [_advice(fact) for fact in cited if not is_relation(fact.claim)]
    # A counterexample must satisfy all that is cited, and a fact about any z for every z.
    claims = [forall(averages.arbitrary(fact), fact.claim) for fact in cited]
    finite = all(t.args[0].sort in RANDOM for t in subterms(*claims) if t.op == "forall")
    if finite and (witness := counterexamples.satisfy(claims, claim)):
        return _does_not_follow(claim, cited, witness, advice)
    squares = ", or name a square that helps, as in squares=[x - y]"
    if over := sorted(set(map(repr, averages.drawn(claim)))):
        calls = " or ".join(f"line.mean({name})" for name in over)
        squares = f", or prove it without a mean and cite that line as {calls}"
    last = (
        "The search found no proof and no counterexample, so the step may well be true. Split it "
        f"into smaller steps, cite another fact{squares}."
    )
    return NotEstablished("\n".join([f"Not established: {claim!r}", *(advice or doubts or [last])]))


def _advice(fact: Fact) -> str:
    variables, premises, _ = unfold(fact.claim)
    if variables:
        values = ", ".join(map(repr, variables))
        return f"If it needs {fact.claim!r} at other points, call that with values for {values}."
    if premises:
        return f"A cited fact applies only if {premises[0]!r}, which could not be shown."
    return f"The cited {fact.claim!r} is not an equation or an inequality."


def _does_not_follow(
    claim: Term, facts: Sequence[Fact], witness: counterexamples.Witness, advice: list[str]
) -> DoesNotFollow:
    claims = [claim, *(fact.claim for fact in facts)]
    parts = list(subterms(*claims, under_binders=False))
    variables = sorted((t for t in parts if t.op == "variable"), key=repr)
    shown = [t for t in [*variables, *parts] if t.op in ("variable", "apply", "mean")]
    shown = [t for t in shown if all(s in witness.model.values for s in t.free if s.sort in RANDOM)]
    values = {repr(t): witness.value(t) for t in shown if t.sort in (REAL, VECTOR)}
    if any(term is M or term.sort in RANDOM for term in subterms(*claims)):
        values = {"m": witness.model.m} | values
    lines = [f"Does not follow{' from the cited facts' if facts else ''}: {claim!r}"]
    if values:
        lines.append(
            "For example, take " + ", ".join(f"{k} = {_show(v)}" for k, v in values.items()) + "."
        )
    left, right = (_show(witness.value(side)) for side in (claim.left, claim.right))
    lines.append(
        f"{'All that is cited holds, but the' if facts else 'The'} left side is "
        f"{left} and the right side is {right}."
    )
    fixed = {s for fact in facts for hypothesis in fact.hypotheses for s in hypothesis.free}
    for z in dict.fromkeys(z for z in averages.drawn(claim) if z in fixed):
        lines.append(
            f"What is assumed of {z!r} is about one {z.sort}. For all, use forall({z!r}, ...)."
        )
    lines += [words for words in advice if words.startswith("A cited fact")]
    error = DoesNotFollow("\n".join(lines))
    error.values = values
    return error


def _show(value: Any) -> str:
    if isinstance(value, tuple):
        return f"({', '.join(map(_show, value))})"
    return str(value) if digits(value) < 1000 else f"about {value.evalf(6)}"
