"""What a reader knows about means: an inequality that holds at each point holds on average.

Markov's inequality, the union bound and Jensen's inequality are all of that kind.
"""

from collections.abc import Iterator, Sequence
from itertools import product

from ..derived import by_squaring, by_sum, law, mean
from ..kernel.laws import E
from ..kernel.normal import canonical, normal
from ..kernel.rules import Fact, negation
from ..kernel.terms import RANDOM, REAL, Term, fresh, meaning, substitute
from ..syntax import event_in, indicator, norm, slack, subterms, under_means
from .background import atoms_of, below_absolute_value, replaced
from .squares import square

_MAX_MEANS = 6


def at_a_point(term: Term, point: Term) -> Term:
    """A term or relation whose mean over the new variable `point` is this one."""
    core = meaning(term)
    if core.op == "mean" and core.args[0].sort == point.sort:
        return substitute(core.args[1], {core.args[0]: point})
    if core.op not in ("le", "lt", "eq", "add", "neg", "mul", "inner", "div", "mean"):
        return term
    args = list(core.args)
    for k in reversed(range(1 if core.op == "div" else len(args))):
        args[k] = at_a_point(args[k], point)
        if core.op in ("mul", "inner") and args[k] is not core.args[k]:
            break  # a product is linear in one factor only
    return Term(core.op, *args, data=core.data) if point in _free(args) else term


def drawn(term: Term) -> list[Term]:
    """The variables that the term's means are over, innermost first."""
    return [t.args[0] for t in subterms(term) if t.op == "mean"]


def points(term: Term, taken: frozenset[Term] = frozenset()) -> Iterator[Term]:
    """A new variable for each sort that the term averages over, outermost first."""
    bound = drawn(term)[::-1]
    for sort in dict.fromkeys(variable.sort for variable in bound):
        point = fresh(next(v for v in bound if v.sort == sort), taken | term.free)
        if at_a_point(term, point) is not term:
            yield point


def _free(terms: Sequence[Term]) -> frozenset[Term]:
    return frozenset[Term]().union(*(term.free for term in terms))


def arbitrary(fact: Fact) -> list[Term]:
    """The examples, samples and positions in a fact about which it assumes nothing."""
    free = fact.claim.free - _free(fact.hypotheses)
    return sorted((v for v in free if v.op == "variable" and v.sort in RANDOM), key=repr)


def averaged(fact: Fact, claim: Term) -> Iterator[Fact]:
    """The mean of a relation over the variables that the claim does not hold fixed."""
    for fixed in dict.fromkeys([claim.free, claim.free.difference(drawn(claim))]):
        if variables := [v for v in arbitrary(fact) if v not in fixed]:
            yield mean(fact, *variables)


def jensen(claims: Sequence[Term]) -> Iterator[Fact]:
    """Jensen's inequality for each square, length and exp with a mean inside or around it."""
    means = _means(claims)
    for whole in means:
        over, body = under_means(whole)
        body = meaning(body)
        yield from _jensen("power", over, body)
        if body.op in ("power", "norm", "abs", "exp"):
            inside = meaning(body.args[0])
            squared_length = body.op == "power" and inside.op == "norm"
            yield from _jensen(body.op, over, inside.args[0] if squared_length else inside)
        elif body.op == "mul" and len(body.args) == 2 and body.sort == REAL:
            copies = {v: fresh(v, [*body.free, *over]) for v in over}
            a, b = body.args  # Cauchy-Schwarz, by Lagrange's identity
            cross = a * substitute(b, copies) - b * substitute(a, copies)
            yield _nonnegative(E([*over, *copies.values()], cross**2))
    outer = [t for t in subterms(*claims, under_binders=False) if t.op in ("norm", "abs", "exp")]
    for term in outer[:_MAX_MEANS]:
        over, inside = [], term.args[0]
        while (point := next(points(inside), None)) is not None and len(over) < 3:
            over, inside = [*over, point], at_a_point(inside, point)
        yield from _jensen(term.op, over, inside) if over else ()


def _jensen(op: str, over: list[Term], value: Term) -> Iterator[Fact]:
    center = E(over, value)
    if op == "power":
        yield _nonnegative(E(over, square(value - center)))
    elif op == "exp":
        yield mean(law("exponential", x=value - center), *over)
    elif op == "abs":
        yield from (mean(below_absolute_value(x), *over) for x in (value, -value))
    else:  # |center|^2 is the mean of <value, center>: cancel one |center|
        aligned = mean(law("Cauchy-Schwarz", u=value, v=center), *over)
        length = E(over, norm(value))
        yield by_squaring(norm(center) <= length, length, aligned)


def _nonnegative(term: Term) -> Fact:
    return by_sum(term >= 0, (term, []))


def _means(claims: Sequence[Term], events: bool = False) -> list[Term]:
    """The first few distinct probabilities, or other means, as they were written."""
    written = (t for t in subterms(*claims, under_binders=False) if t.op == "mean")
    found = {canonical(t): t for t in written if (event_in(t) is not None) == events}
    return list(found.values())[:_MAX_MEANS]


def tails(claim: Term, known: Sequence[Term]) -> Iterator[tuple[Term, list[Term]]]:
    """Inequalities that might hold at each point, and would bound the claim's probabilities.

    Each comes with the variables to average it over.
    """
    present = set(atoms_of(map(slack, [claim, *known])))
    wanted = list(_bounded(claim))
    offered = [(t, negation(e)) for t, e in wanted] + [b for fact in known for b in _bounded(fact)]
    for term, event in wanted:
        over = under_means(term)[0]
        others = [_renamed(t, indicator(e), over) for t, e in offered if t is not term]
        causes = [other for other in others if other is not None][:_MAX_MEANS]
        for bound in [1, *causes, *([sum(causes)] if causes[1:] else [])]:
            yield indicator(event) <= bound, over
        small, large = meaning(event).args
        level, size = (small, large) if small.free.isdisjoint(over) else (-large, -small)
        bodies = [_renamed(t, under_means(t)[1], over) for t in _means([claim, *known])]
        for body in [size, size**2, *(b for b in bodies if b is not None and b.sort == REAL)]:
            height = replaced(body, size, level)  # Markov's inequality
            if height.free.isdisjoint(over) and set(atoms_of([E(over, body)])) <= present:
                yield height * indicator(event) <= body, over


def _bounded(claim: Term) -> Iterator[tuple[Term, Term]]:
    """Each probability in a relation, with its event or complement: the one bounded above."""
    for term in _means([claim], events=True):
        signs = [
            c * d
            for (own, c), (other, d) in product(normal(term).items(), normal(slack(claim)).items())
            if own and own[0][0] in dict(other)
        ]
        if signs and (event := event_in(term)) is not None:
            yield term, event if signs[0] < 0 else negation(event)


def _renamed(whole: Term, body: Term, over: list[Term]) -> Term | None:
    """Part of a mean, in the variables of another mean, if the two draw the same things."""
    own = under_means(whole)[0]
    if [v.sort for v in own] != [v.sort for v in over] or not whole.free.isdisjoint(over):
        return None
    return substitute(body, dict(zip(own, over, strict=True)))
