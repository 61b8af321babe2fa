"""What a reader would use without being told: the laws of the atoms that a step mentions."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import combinations, combinations_with_replacement, islice, permutations, product
from operator import is_not
from typing import Any

from sympy import QQ

from ..derived import by_squaring, by_sum, congruence, law
from ..kernel import rules
from ..kernel.normal import Polynomial, add, canonical, multiply, normal, power, scale, to_term
from ..kernel.rules import Fact
from ..kernel.terms import BINDERS, ONE, REAL, VECTOR, ZERO, Term, meaning
from ..syntax import inner, slack, subterms

_MAX_VECTORS, _MAX_CALL_PAIRS = 6, 45
_ROOTS = ("sqrt", "norm", "abs")


def atoms_of(terms: Iterable[Term]) -> list[Term]:
    """The atoms of the terms and those inside their roots and divisors, inner ones first."""
    found: dict[Term, None] = {}

    def visit(term: Term) -> None:
        for monomial in normal(term):
            for atom, _ in monomial:
                if atom not in found:
                    if atom.op in ("sqrt", "div", "abs", "norm", "exp", "log", "power"):
                        for arg in atom.args:
                            visit(arg)
                    found[atom] = None

    for term in terms:
        visit(term)
    return list(found)


def named_vectors(terms: Iterable[Term]) -> list[Term]:
    """The vectors whose norms or inner products were written, one for each direction."""
    found: dict[Term, None] = {}
    written = [t for t in subterms(*terms, under_binders=False) if t.op in ("norm", "inner")]
    for term in sorted(written, key=lambda term: term.op != "norm"):
        for vector in term.args:
            for monomial in normal(Term("norm", vector)):
                found |= {atom.args[0]: None for atom, _ in monomial if atom.op == "norm"}
    return list(found)[:_MAX_VECTORS]


def cauchy_schwarz(vectors: list[Term]) -> Iterator[Fact]:
    for u, v in combinations(vectors, 2):
        yield law("Cauchy-Schwarz", u=u, v=v)
        yield law("Cauchy-Schwarz", u=u, v=-v)


def tangents(atoms: list[Term], terms: list[Term]) -> Iterator[Fact]:
    """exp(a - b) >= 1 + a - b for each two exponents. Monotonicity and log x <= x - 1 follow."""
    points = [
        atom.args[0] if atom.op == "exp" else atom for atom in atoms if atom.op in ("exp", "log")
    ]
    for a, b in permutations([ZERO, *points[:4]], 2):
        yield law("exponential", x=a - b)
    # exp(2x) is the square of an atom, so the exponents as they were written say more.
    written = [t.args[0] for t in subterms(*terms, under_binders=False) if t.op == "exp"][:2]
    for a, b in product(written, [ZERO, *written, *(p for p in points[:4] if p.op == "log")]):
        if canonical(a) not in set(points) and a is not b:
            yield from (law("exponential", x=x) for x in (a - b, b - a, a + b, -a - b))
    # The logarithm of a product, or of a power, against the logarithms of its factors.
    logs = [atom for atom in atoms if atom.op == "log"][:4]
    log_of = {ONE: ZERO} | {atom.args[0]: atom for atom in logs}
    for a, b in combinations_with_replacement(logs, 2):
        if (whole := log_of.get(canonical(a.args[0] * b.args[0]))) is not None:
            yield from (law("exponential", x=x) for x in (whole - a - b, a + b - whole))


def components(equation: Fact, terms: list[Term]) -> Iterator[Fact]:
    """From u == v, the equations <u, a> == <v, a> for the vectors a at hand."""
    u, v = meaning(equation.claim).args
    written = subterms(*map(canonical, [u - v, *terms]), under_binders=False)
    for a in [t for t in written if t.sort == VECTOR and t.op in ("variable", "apply", "mean")]:
        yield congruence(equation, partial(inner, v=a))


def rewritings(equation: Fact, terms: list[Term]) -> Iterator[Fact]:
    """If one side of an equation is an atom: each term equals itself with the other side put in."""
    left, right = meaning(equation.claim).args
    for side in left, right:
        old = canonical(side)
        if old.op in ("variable", "apply"):
            for term in map(canonical, terms):
                if replaced(term, old, old + old) is not term:
                    yield congruence(equation, partial(replaced, term, old))
            return


def equal_calls(atoms: list[Term], prove: Callable[[Term], Fact | None]) -> Iterator[Fact]:
    """f(a) == f(b), where a and b are one value written with its quotients in two ways."""
    calls = [atom for atom in atoms if atom.op == "apply"]
    for first, second in islice(combinations(calls, 2), _MAX_CALL_PAIRS):
        different = [pair for pair in zip(first.args, second.args, strict=False) if is_not(*pair)]
        if len(different) == 1 and first.args[0] is second.args[0]:
            a, b = different[0]
            quotient = a.sort in (REAL, VECTOR) and any(t.op == "div" for t in atoms_of([a, b]))
            if quotient and a.free == b.free and (equation := prove(a == b)):
                yield congruence(equation, partial(replaced, first, a))


def replaced(term: Term, old: Term, new: Term) -> Term:
    """The term with `new` wherever `old` is written."""
    if term is old:
        return new
    captures = term.op in BINDERS and term.args[0] in old.free | new.free
    # A natural number cannot be swapped for an arbitrary real where a natural one is needed.
    fixed = old.natural and term.op in ("power", "apply")
    if captures or fixed or not old.free <= term.free:
        return term
    return Term(term.op, *(replaced(a, old, new) for a in term.args), data=term.data)


class Divisor:
    """An atom 1/q with a proof that q or -q is positive, by which it can be multiplied away."""

    def __init__(self, atom: Term, signed: Fact, equation: Fact) -> None:
        self.atom, self.signed, self.equation = atom, signed, equation
        self.flipped = canonical(slack(signed.claim)) is not atom.args[1]

    def cleared(self, fact: Fact) -> Fact:
        """The fact, multiplied through by a power of the divisor."""
        by_degree: dict[int, Polynomial] = {}
        for monomial, c in normal(slack(fact.claim)).items():
            rest = tuple(factor for factor in monomial if factor[0] is not self.atom)
            by_degree.setdefault(dict(monomial).get(self.atom, 0), {})[rest] = c
        degree = max(by_degree, default=0)
        if degree == 0:
            return fact
        q, sign = normal(self.atom.args[1]), QQ(-1 if self.flipped else 1) ** degree
        unit = multiply(q, normal(self.atom))  # equal to 1, by `equation`
        parts = {k: scale(multiply(p, power(q, degree - k)), sign) for k, p in by_degree.items()}
        result = to_term(add(parts.values()))
        excess = to_term(
            add(multiply(p, power(unit, j)) for k, p in parts.items() for j in range(k))
        )
        scaled = [fact, *[self.signed] * degree]
        relation = meaning(fact.claim).op
        if relation != "eq":
            return by_sum(Term(relation, ZERO, result), (1, scaled), (excess, [self.equation]))
        above = by_sum(ZERO <= result, (1, scaled), (excess, [self.equation]))
        below = by_sum(result <= ZERO, (-1, scaled), (-excess, [self.equation]))
        return law("antisymmetry", above, below, x=0, y=result)


def squared(fact: Fact) -> Iterator[Fact]:
    """Square both sides of an inequality with roots in it, if its smaller side has a sign."""
    polynomial, relation = normal(slack(fact.claim)), meaning(fact.claim).op
    roots = [atom for monomial in polynomial for atom, _ in monomial if atom.op in _ROOTS]
    small = to_term({monomial: -c for monomial, c in polynomial.items() if c < 0})
    if roots and relation != "eq" and small.sign and small is not ZERO and len(polynomial) <= 6:
        large = to_term({monomial: c for monomial, c in polynomial.items() if c > 0})
        yield by_sum(Term(relation, small**2, large**2), (1, [fact, fact]), (2 * small, [fact]))


def cases(atom: Term) -> list[tuple[Term, Callable[[Fact], Fact]]]:
    """For an absolute value or an indicator: two opposite claims, each with the atom's value."""
    inside = atom.args[0]
    if atom.op == "abs":
        return [
            (inside >= 0, lambda case: law("absolute value", case, x=inside)),
            (inside < 0, lambda c: law("absolute value", by_sum(inside <= 0, (1, [c])), x=-inside)),
        ]
    x, y = inside.args
    return [
        (inside, lambda case: law("event", case, x=x, y=y)),
        (rules.negation(inside), lambda case: law("complement", case, x=x, y=y)),
    ]


def below_absolute_value(x: Term) -> Fact:
    return by_squaring(x <= abs(x), 2 * abs(x))


def strongest(facts: Iterable[Fact]) -> list[Fact]:
    """The relations, less each inequality that another implies by scaling and a constant alone."""
    kept: dict[Term | Fact, tuple[Any, Fact]] = {}
    for fact in facts:
        relation, polynomial = meaning(fact.claim).op, dict(normal(slack(fact.claim)))
        constant = polynomial.pop((), 0)
        size = max(map(abs, polynomial.values()), default=QQ(1))
        key = fact if relation == "eq" else to_term(scale(polynomial, 1 / size))
        room = constant / size, relation == "le"
        if key not in kept or room < kept[key][0]:
            kept[key] = room, fact
    return [fact for _, fact in kept.values()]


def is_scalar(fact: Fact) -> bool:
    return bool(meaning(fact.claim).args[0].sort == REAL)
