"""Short combinations of the kernel's rules. They are not trusted, and need no search."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import reduce
from typing import Any

from .kernel import normal, rules
from .kernel.laws import E
from .kernel.limits import TooLarge, require, work_limit
from .kernel.rules import Fact
from .kernel.terms import ONE, REAL, Term, as_term, meaning
from .syntax import as_function, inner, is_relation, norm, slack


@contextmanager
def budget(work: int) -> Iterator[None]:
    """A limit on work. What passes it leaves nothing cached, to fill memory or to help a retry."""
    try:
        with work_limit(work):
            yield
    except TooLarge:
        for cached in normal.normal, normal.canonical, normal._closed:
            cached.cache_clear()
        raise


def instance(fact: Fact, values: Mapping[str, Any]) -> Fact:
    """The fact with values for the symbols of these names. A function may be a Python lambda."""
    free = {s.data[0]: s for claim in (fact.claim, *fact.hypotheses) for s in claim.free}
    for name in values:
        require(
            name in free, f"There is no {name} here. The symbols are {', '.join(sorted(free))}."
        )
    symbols = [free[name] for name in values]
    terms = [
        as_function(value, *symbol.sort[0]) if symbol.op == "function" else as_term(value, symbol)
        for symbol, value in zip(symbols, values.values(), strict=True)
    ]
    return rules.substitute(fact, symbols, terms) if values else fact


def law(name: str, /, *premises: Fact, **values: Any) -> Fact:
    """A law, with values for its symbols, applied to its first premises."""
    fact = instance(rules.law(name), values)
    for premise in premises:
        fact = rules.apply(fact, premise)
    return fact


def congruence(equation: Fact, f: Term | Callable[[Term], Term]) -> Fact:
    """From a == b, that f(a) == f(b), for a real function of a number or a vector."""
    left, right = meaning(equation.claim).args
    if left.sort == REAL:
        return law("equal numbers", equation, f=f, x=left, y=right)
    return law("equal vectors", equation, f=f, u=left, v=right)


def cut(fact: Fact, proved: Fact) -> Fact:
    """Replace a hypothesis by its proof."""
    return rules.apply(rules.discharge(fact, proved.claim), proved)


def by_sum(claim: Term, *parts: tuple[Any, list[Fact]]) -> Fact:
    """An inequality whose slack is a sum of weighted products of facts."""
    weights = [ONE, *(as_term(weight) for weight, _ in parts)]
    products = [[rules.assume(rules.negation(claim))], *(facts for _, facts in parts)]
    return rules.conclude(rules.contradiction(weights, products), claim)


def by_squaring(claim: Term, weight: Term, *more: Fact) -> Fact:
    """An inequality whose denial d > 0 gives d² + weight · d + (the slacks of `more`) = 0."""
    denial = rules.assume(rules.negation(claim))
    products = [[denial, denial], [denial], *([fact] for fact in more)]
    return rules.conclude(rules.contradiction([ONE, weight, *[ONE] * len(more)], products), claim)


def by_inequalities(claim: Term, prove: Callable[[Term], Fact | None]) -> Fact | None:
    """An equation, from a way to prove inequalities between numbers."""
    left, right = meaning(claim).args
    if left.sort != REAL:
        zero = prove(norm(left - right) ** 2 <= 0)
        return zero and rules.restate(law("definiteness", zero, u=left, v=right), claim)
    if (below := prove(left <= right)) and (above := prove(right <= left)):
        return rules.restate(law("antisymmetry", below, above, x=left, y=right), claim)
    return None


def mean(fact: Fact, *variables: Term) -> Fact:
    """Take the expectation of both sides. A strict inequality becomes a weak one."""
    require(
        is_relation(fact.claim),
        "Only an equation or an inequality can be averaged. Call a general statement with values "
        'first, and average an "if ..., then ..." inside its `with suppose` block.',
    )
    return reduce(_mean, reversed(variables), fact)


def _mean(fact: Fact, variable: Term) -> Fact:
    claim = meaning(fact.claim)
    left, right = claim.args
    if left.sort != REAL:  # equal vectors have equal components along the difference of the means
        u, v = E(variable, left), E(variable, right)
        along = congruence(fact, lambda w: inner(w, u - v))
        zero = by_sum(norm(u - v) ** 2 <= 0, (1, [_mean(along, variable)]))
        return law("definiteness", zero, u=u, v=v)
    E(variable, left)  # refuses a variable that is not random

    def monotone(small: Term, large: Term, sign: int) -> Fact:
        pointwise = rules.generalize(by_sum(small <= large, (sign, [fact])), variable)
        difference = Term("lambda", variable, slack(small <= large))
        averaged = law(f"mean over {variable.sort}", pointwise, f=difference)
        return rules.restate(averaged, E(variable, small) <= E(variable, large))

    if claim.op != "eq":
        return monotone(left, right, 1)
    both = monotone(left, right, 1), monotone(right, left, -1)
    return law("antisymmetry", *both, x=E(variable, left), y=E(variable, right))


def chained(claim: Term, links: list[Fact]) -> Fact:
    """The relation between the two ends of a chain of relations."""
    left, right = claim.args
    if left.sort != REAL:
        total, distance = links[0], as_function(lambda w: norm(left - w) ** 2, left.sort)
        for link in links[1:]:
            end = meaning(link.claim).args[1]
            moves = [(-1, [congruence(equation, distance)]) for equation in (link, total)]
            total = law("definiteness", by_sum(distance(end) <= 0, *moves), u=left, v=end)
        return rules.restate(total, claim)

    def total_of(inequality: Term, sign: int) -> Fact:
        signs = (sign if meaning(link.claim).op == "eq" else 1 for link in links)
        return by_sum(inequality, *((s, [link]) for s, link in zip(signs, links, strict=True)))

    if claim.op != "eq":
        return total_of(claim, -1 if claim.data else 1)
    both = total_of(left <= right, 1), total_of(right <= left, -1)
    return law("antisymmetry", *both, x=left, y=right)


def either_way(case: Term, if_so: Fact, if_not: Fact) -> Fact:
    """An inequality that holds when `case` does and when it does not."""
    denial = rules.assume(rules.negation(if_so.claim))
    so, otherwise = (rules.contradiction([ONE, ONE], [[f], [denial]]) for f in (if_so, if_not))
    return rules.conclude(cut(otherwise, rules.conclude(so, rules.negation(case))), if_so.claim)
