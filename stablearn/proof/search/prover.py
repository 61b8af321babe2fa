"""The strategy: which facts and squares to offer the linear program, and in what order."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import combinations, combinations_with_replacement, islice, product

from sympy import QQ

from ..derived import by_inequalities, by_squaring, by_sum, cut, either_way, instance, law
from ..kernel import rules
from ..kernel.normal import canonical, normal, scale
from ..kernel.rules import Fact
from ..kernel.terms import ABOVE_ZERO, VECTOR, ZERO, M, Term, meaning
from ..syntax import inner, norm, slack, subterms, vectors
from . import background, squares
from .background import Divisor
from .linear import Generator, Space, refute

QUICK, FULL = range(2)
_PLAIN_WIDTHS = (30, 60, 100)
_SQUARE_WIDTHS = (80, 200, 300, 400)
_PRODUCT_WIDTHS = (200, 500, 700)
_MAX_SQUARES, _MAX_PRODUCTS, _MAX_SPLITS = 80, 400, 5
_MAX_PRODUCT_SIZE = 150


class Prover:
    """Proves relations from a list of relations, and the laws of the atoms in the goal."""

    def __init__(self, facts: Iterable[Fact], goal: Term, hints: Sequence[Term] = ()) -> None:
        about = norm(slack(goal)) ** 2 if slack(goal).sort == VECTOR else slack(goal)
        facts = background.strongest(facts)
        self.facts = [fact for fact in facts if background.is_scalar(fact)]
        self.divisors: list[Divisor] = []
        self.geometry: list[Fact] = []
        self.settled: set[Term] = set()
        self.hints = [squares.square(hint) for hint in hints]
        self.terms = [about, *(slack(fact.claim) for fact in self.facts), *self.hints]
        for equation in facts:
            if meaning(equation.claim).op == "eq":
                others = [t for t in self.terms if t is not slack(equation.claim)]
                self.facts += background.rewritings(equation, others)
                if not background.is_scalar(equation):
                    self.facts += background.components(equation, others)
        self.terms += [slack(fact.claim) for fact in self.facts]
        self.atoms = background.atoms_of(self.terms)
        self.vectors = background.named_vectors(self.terms)
        self.facts += background.tangents(self.atoms, self.terms)
        for atom in self.atoms:
            self.facts += list(self._laws_of(atom))
        self.geometry = list(self._geometry())

        def cleared_equation(claim: Term) -> Fact | None:
            signs = [f for f in facts if all(t.op != "apply" for t in subterms(f.claim))]
            plain = all(t.op != "apply" for t in subterms(claim))
            return Prover(signs, claim).prove(claim, QUICK) if plain else None

        self.facts += background.equal_calls(self.atoms, cleared_equation)

    def _laws_of(self, atom: Term) -> Iterator[Fact]:
        inside = atom.args[-1] if atom.args else atom
        if atom is M:
            yield law("nonempty sample")
        elif atom.op == "variable" and atom.natural:
            yield law("whole numbers", n=atom, t=0)
        elif atom.op == "abs":
            yield from self._settled_case(atom)
            yield from map(background.below_absolute_value, (inside, -inside))
        elif atom.op == "sqrt" and not inside.sign and (fact := self.side_condition(inside >= 0)):
            yield law("square root", fact, x=inside)
        elif atom.op == "log" and (fact := self.side_condition(inside > 0)):
            yield law("logarithm", fact, x=inside)
        elif atom.op == "indicator":
            yield _at_most_one(inside)
            yield from self._settled_case(atom)
        elif atom.op == "div":
            signed = self.side_condition(inside > 0) or self.side_condition(inside < 0)
            nonzero = signed and by_sum(inside**2 > 0, (1, [signed] * 2))
            if nonzero := nonzero or self.side_condition(inside**2 > 0):
                yield (equation := law("reciprocal", nonzero, x=inside))
            if signed:
                yield law("positive reciprocal", signed, x=slack(signed.claim))
                self.divisors.append(Divisor(atom, signed, equation))

    def _settled_case(self, atom: Term) -> Iterator[Fact]:
        """The value of an absolute value or an indicator, if the facts plainly decide its case."""
        for claim, value in background.cases(atom) if self.facts else ():
            denial = rules.assume(rules.negation(claim))
            if absurdity := self._linear([denial], self.facts, [], _PLAIN_WIDTHS[:2]):
                self.settled.add(atom)
                yield value(rules.conclude(absurdity, claim))
                return

    def side_condition(self, claim: Term) -> Fact | None:
        """A proof that comes without much effort, such as that a divisor is positive."""
        if meaning(claim).op == "eq":
            return self.prove(claim, QUICK)
        return self._inequality(claim, QUICK) or self._inequality(claim, FULL, modest=True)

    def _geometry(self) -> Iterator[Fact]:
        lengths = [atom.args[0] for atom in self.atoms if atom.op == "norm"]
        inner_degrees = (
            sum(k for atom, k in monomial if atom.op == "inner")
            for term in self.terms
            for monomial in normal(term)
        )
        if quartic := max(inner_degrees, default=0) > 1:
            for u, v in combinations(self.vectors, 2):
                both = list(background.cauchy_schwarz([u, v]))
                yield by_sum(inner(u, v) ** 2 <= norm(u) ** 2 * norm(v) ** 2, (1, both))
        if lengths or quartic:
            yield from background.cauchy_schwarz(self.vectors)
        known = {canonical(norm(vector)) for vector in self.vectors}
        for u, v in combinations(self.vectors if lengths else (), 2):
            for w in v, -v:
                if canonical(norm(u + w)) in known:
                    yield instance(_triangle_inequality(), {"u": u, "v": w})

    def prove(self, claim: Term, effort: int) -> Fact | None:
        """A proof of a relation, or None if this much effort finds none."""
        if meaning(claim).op == "eq":
            return by_inequalities(claim, lambda half: self._inequality(half, effort))
        return self._inequality(claim, effort)

    def contradiction(self) -> Fact | None:
        """A proof of 0 < 0 from the facts alone."""
        if not self.facts:
            return None
        return self._refute(self.facts, [], QUICK) or self._refute(self.facts, [], FULL)

    def _inequality(self, claim: Term, effort: int, modest: bool = False) -> Fact | None:
        left, right = meaning(claim).args
        if left is ZERO and right.sign >= (ABOVE_ZERO if meaning(claim).op == "lt" else 1):
            return by_sum(claim, (right, []))
        denial = [rules.assume(rules.negation(claim))]
        if left.natural and right.natural:
            denial += [law("whole numbers", n=left, t=right), law("whole numbers", n=right, t=left)]
        absurdity = self._refute(denial[:1], [*denial[1:], *self.facts], effort, modest)
        return absurdity and rules.conclude(absurdity, claim)

    def _refute(
        self, seeds: list[Fact], facts: list[Fact], effort: int, modest: bool = False
    ) -> Fact | None:
        if effort == QUICK:
            found = self._linear(seeds, facts + self.geometry, [], _PLAIN_WIDTHS)
            if found:
                return found
        cleared_seeds, algebra = self._cleared(seeds), self._cleared(facts)
        cleared = algebra + self._cleared(self.geometry)
        guesses = self._guesses([*cleared_seeds, *cleared])
        cleared_seeds += [fact for seed in cleared_seeds for fact in background.squared(seed)]
        if effort == QUICK:
            return self._linear(cleared_seeds, cleared, guesses, _SQUARE_WIDTHS[:2])
        if modest:
            return self._linear(cleared_seeds, cleared, guesses, _PLAIN_WIDTHS[:2], multiply=True)
        open_cases = [
            a for a in self.atoms if a.op in ("abs", "indicator") and a not in self.settled
        ]
        splits = open_cases[:_MAX_SPLITS]
        return (
            self._linear(cleared_seeds, algebra, [], _PLAIN_WIDTHS, multiply=True)
            or (
                self._linear(cleared_seeds, cleared, [], _PLAIN_WIDTHS, True)
                if self.geometry
                else None
            )
            or self._linear(cleared_seeds, cleared, guesses, _SQUARE_WIDTHS)
            or (self._by_cases(seeds, facts, splits) if splits else None)
            or self._linear(cleared_seeds, cleared, guesses, _PRODUCT_WIDTHS, multiply=True)
        )

    def _by_cases(self, seeds: list[Fact], facts: list[Fact], atoms: list[Term]) -> Fact | None:
        if found := self._linear(seeds, facts, [], _PLAIN_WIDTHS[:1]):
            return found
        if not atoms:
            return self._refute(seeds, facts, QUICK) or self._refute(seeds, facts, FULL, True)
        absurdities = []
        both = background.cases(atoms[0])
        for claim, value in both:
            case = rules.assume(claim)
            absurdity = self._by_cases(seeds, [*facts, case, value(case)], atoms[1:])
            if absurdity is None:
                return None
            absurdities.append(absurdity)
        return cut(absurdities[1], rules.conclude(absurdities[0], both[1][0]))

    def _cleared(self, facts: list[Fact]) -> list[Fact]:
        for divisor in reversed(self.divisors):
            facts = [divisor.cleared(fact) for fact in facts if fact is not divisor.equation]
        return list(facts)

    def _guesses(self, facts: list[Fact]) -> list[Term]:
        polynomials = [scale(normal(slack(fact.claim)), QQ(-1)) for fact in facts]
        written = subterms(*self.terms[:1], under_binders=False)
        bases = [t.args[0] for t in written if t.op == "power" and t.args[0].op == "add"]
        guesses = [
            *(term for polynomial in polynomials[:1] for term in squares.completing(polynomial)),
            *self.vectors,
            *squares.sums_and_differences(self.vectors),
            *islice(
                (t for p in polynomials[1:8] for t in squares.completing(p)), _MAX_SQUARES // 3
            ),
            *([sum(self.vectors[1:], self.vectors[0])] if self.vectors else []),
            *squares.sums_and_differences(bases[:4]),
            *squares.of_atoms(polynomials),
            *(term for polynomial in polynomials[:1] for term in squares.across(polynomial)),
        ]
        # One square for each direction: its length or absolute value is the same atom.
        distinct = {}
        for term in guesses:
            size = normal(norm(term) if term.sort == VECTOR else abs(term))
            root = [atom for monomial in size for atom, _ in monomial if atom.op in ("abs", "norm")]
            if len(size) == 1 and root and 1 < len(normal(root[-1].args[0])) <= 16:
                distinct[root[-1]] = squares.square(root[-1].args[0])
        return list(distinct.values())[:_MAX_SQUARES]

    def _linear(
        self,
        seeds: list[Fact],
        facts: list[Fact],
        guesses: list[Term],
        widths: Sequence[int],
        multiply: bool = False,
    ) -> Fact | None:
        space = Space(facts)
        written = [
            term
            for term in subterms(*self.terms, slack(seeds[0].claim), under_binders=False)
            if term.sign and term.op in ("power", "inner", "mean") and not _plainly_signed(term)
        ]
        nonnegative = {canonical(term): term for term in [*written, *guesses]}.values()
        start = [space.from_fact(seed) for seed in seeds]
        known = [space.from_fact(fact) for fact in facts]
        others = known + [space.from_nonnegative(term) for term in nonnegative]
        if multiply:
            signed = [g for g in others if g.relation != "eq" and space.is_compound(g)]
            denied = [g for g in start if g.relation != "eq"]
            start += _products(product(denied, denied + [g for g in signed if g.facts]))
            others += _products(product(denied, [g for g in signed if not g.facts]))
            others += _products(combinations_with_replacement(signed, 2))
        return refute(space, start, others, widths)


def _plainly_signed(term: Term) -> bool:
    return len(normal(term)) <= 1 and bool(canonical(term).sign)


def _products(pairs: Iterable[tuple[Generator, Generator]]) -> list[Generator]:
    """Products of facts come before products with squares, and short ones before long ones."""
    sized = [(len(a.polynomial) * len(b.polynomial), a, b) for a, b in islice(pairs, 10_000)]
    sized.sort(key=lambda pair: ((not pair[1].facts) + (not pair[2].facts), pair[0]))
    return [a * b for size, a, b in sized if size <= _MAX_PRODUCT_SIZE][:_MAX_PRODUCTS]


def _at_most_one(event: Term) -> Fact:
    claim = Term("indicator", event) <= 1
    (_, if_so), (denial, if_not) = background.cases(claim.args[0])
    so = by_sum(claim, (1, [if_so(rules.assume(event))]))
    return either_way(event, so, by_sum(claim, (1, []), (1, [if_not(rules.assume(denial))])))


@cache
def _triangle_inequality() -> Fact:
    u, v = vectors("u v")
    aligned = law("Cauchy-Schwarz")
    return by_squaring(norm(u + v) <= norm(u) + norm(v), 2 * (norm(u) + norm(v)), aligned, aligned)
