"""Certificates by linear programming.

A *generator* is a polynomial of known sign. A *column* is a generator times a monomial. We grow
a set of columns outward from the negated goal, each chosen to cancel a monomial already present,
and ask a linear program for nonnegative weights that make them add up to zero.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import Any

import numpy as np
from scipy.optimize import linprog
from scipy.sparse import csc_array
from sympy import QQ
from sympy.polys.matrices import DomainMatrix

from ..kernel import rules
from ..kernel.limits import spend
from ..kernel.normal import Monomial, Polynomial, is_unit, normal, product_term, square_of
from ..kernel.rules import Fact
from ..kernel.terms import ABOVE_ZERO, AT_LEAST_ZERO, ONE, UNKNOWN, Term, as_term, meaning
from ..syntax import slack

_BITS = 12  # a monomial is an integer with one signed digit an atom, so multiplying is adding
_MAX_DIVISORS = 64


@dataclass(frozen=True, eq=False)
class Generator:
    """`weight` times the product of `facts`. With neither, it is zero by the kernel's algebra."""

    polynomial: dict[int, Any]
    relation: str  # of 0 to the polynomial: "lt", "le" or "eq"
    facts: tuple[Fact, ...] = ()
    weight: Term = ONE

    def __mul__(self, other: "Generator") -> "Generator":
        spend(len(self.polynomial) * len(other.polynomial))
        total: dict[int, Any] = defaultdict(lambda: QQ.zero)
        for (a, c), (b, d) in product(self.polynomial.items(), other.polynomial.items()):
            total[a + b] += c * d
        relation = "lt" if self.relation == other.relation == "lt" else "le"
        polynomial = {monomial: c for monomial, c in total.items() if c}
        return Generator(polynomial, relation, self.facts + other.facts, self.weight * other.weight)


Column = tuple[Generator, int]


class Space:
    """Numbers the atoms of one problem, and knows which monomials have a sign."""

    def __init__(self, facts: Sequence[Fact]) -> None:
        self.atoms: list[Term] = []
        self._positions: dict[Term, int] = {}
        self.sign = cache(self._sign)
        self.core = cache(self._core)
        self.divisors = cache(self._divisors)
        self.one = Generator({0: QQ(1)}, "lt")
        self._signed: dict[Term, Fact] = {}  # atoms that a fact shows to be nonnegative
        for fact in facts:
            match list(normal(slack(fact.claim)).items()):
                case [(((atom, 1),), c)] if c == 1 and meaning(fact.claim).op != "eq":
                    strict = meaning(fact.claim).op == "lt"
                    if atom.sign != ABOVE_ZERO and (strict or atom not in self._signed):
                        self._signed[atom] = fact

    def pack(self, polynomial: Polynomial) -> dict[int, Any]:
        return {self._packed(monomial): c for monomial, c in polynomial.items()}

    def _packed(self, monomial: Monomial) -> int:
        # A unit is stored as the square of its root, so that sqrt(m) * sqrt(m) meets m.
        monomial = tuple(
            (Term("sqrt", atom), 2 * k) if atom.op != "sqrt" and is_unit(atom) else (atom, k)
            for atom, k in monomial
        )
        for atom, _ in monomial:
            if self._positions.setdefault(atom, len(self.atoms)) == len(self.atoms):
                self.atoms.append(atom)
        return sum(k << (_BITS * self._positions[atom]) for atom, k in monomial)

    def unpack(self, packed: int) -> Monomial:
        factors, half = [], 1 << (_BITS - 1)
        spend(1 + (abs(packed).bit_length() // _BITS) // 3)
        for atom in self.atoms:
            packed, digit = divmod(packed + half, 2 * half)
            if digit != half:
                factors.append((atom, digit - half))
            if not packed:
                break
        return tuple(factors)

    def from_fact(self, fact: Fact) -> Generator:
        return Generator(self.pack(normal(slack(fact.claim))), meaning(fact.claim).op, (fact,))

    def from_nonnegative(self, term: Term) -> Generator:
        return Generator(self.pack(normal(term)), "lt" if term.sign > 1 else "le", weight=term)

    def is_compound(self, generator: Generator) -> bool:
        """Whether a product with it says more than a shift by a monomial, as x*y > 0 does."""
        if len(generator.polynomial) != 1:
            return bool(generator.polynomial)
        degree = sum(k for _, k in self.unpack(self.core(*generator.polynomial)))
        plain = degree <= 1 and set(generator.polynomial.values()) == {1}  # not so -x > 0
        return generator.relation == "lt" and bool(generator.facts) and not plain

    def identities(self) -> Iterator[Generator]:
        """root**2 - (its square), which the kernel knows and packed multiplication does not."""
        for atom in self.atoms:  # the list grows as squares bring in new atoms
            if (square := square_of(atom)) is not None:
                polynomial = {monomial: -c for monomial, c in self.pack(square).items()}
                if (squared := self._packed(((atom, 2),))) not in polynomial:
                    yield Generator({squared: QQ(1)} | polynomial, "eq")

    def _sign(self, packed: int) -> int:
        return min((self._factor_sign(*f) for f in self.unpack(packed)), default=ABOVE_ZERO)

    def _factor_sign(self, atom: Term, exponent: int) -> int:
        if atom in self._signed:
            return ABOVE_ZERO if meaning(self._signed[atom].claim).op == "lt" else AT_LEAST_ZERO
        return max(atom.sign, AT_LEAST_ZERO if exponent % 2 == 0 else UNKNOWN)

    def _core(self, packed: int) -> int:
        """The monomial without its units, by which we may always multiply or divide."""
        return self._packed(tuple(f for f in self.unpack(packed) if not is_unit(f[0])))

    def _divisors(self, core: int) -> list[tuple[int, int]]:
        """Each monomial that divides this core, with its sign."""
        found = [0]
        for atom, exponent in self.unpack(core):
            powers = [self._packed(((atom, k),)) for k in range(exponent + 1)]
            found = [a + b for a in found for b in powers][:_MAX_DIVISORS]
        return [(divisor, self.sign(divisor)) for divisor in found]

    def certificate_term(self, column: Column, weight: Any) -> tuple[Term, list[Fact]]:
        generator, shift = column
        facts, factors = list(generator.facts), []
        for atom, exponent in self.unpack(shift):
            if atom in self._signed and generator.relation != "eq":
                facts += [self._signed[atom]] * exponent
            elif atom.op == "sqrt" and is_unit(atom.args[0]) and exponent % 2 == 0:
                factors.append((atom.args[0], exponent // 2))
            else:
                factors.append((atom, exponent))
        scale = product_term(factors, weight)
        return (scale if generator.weight is ONE else scale * generator.weight), facts


def refute(
    space: Space, seeds: list[Generator], others: list[Generator], widths: Sequence[int]
) -> Fact | None:
    """Derive 0 < 0, adding at most widths[k] columns in round k."""
    generators = [g for g in [*seeds, *others, *space.identities()] if g.polynomial]
    for seed in seeds:
        if not seed.polynomial and seed.relation == "lt":
            return _certified(space, [(seed, 0)], [QQ(1)])
    # For each core and sign: the generators that have such a monomial, to cancel the other sign.
    offers: dict[tuple[int, bool], list[tuple[Generator, int]]] = defaultdict(list)
    for generator in generators:
        for monomial, c in generator.polynomial.items():
            for positive in (True, False) if generator.relation == "eq" else (c > 0,):
                offers[space.core(monomial), positive].append((generator, monomial))
    columns: dict[Column, None] = dict.fromkeys((generator, 0) for generator in generators)
    present: set[tuple[int, bool]] = set()
    waiting: dict[Column, None] = {}
    newest = [(seed, 0) for seed in seeds]
    visited = set(newest)
    for width in widths:
        entries = [e for e in dict.fromkeys(_entries(newest)) if e not in present]
        present.update(entries)
        for column in _cancelling(space, entries, offers):
            if column not in visited:
                waiting[column] = None
                if len(waiting) > 12 * width:
                    break
        newest = sorted(waiting, key=lambda column: _novelty(space, column, present))[:width]
        visited.update(newest)
        waiting = dict.fromkeys([c for c in waiting if c not in visited][: 3 * width])
        columns.update(dict.fromkeys(newest))
        if (found := _solve(space, list(columns))) is not None or not newest:
            return found
    return None


def _entries(columns: list[Column]) -> Iterator[tuple[int, bool]]:
    for generator, shift in columns:
        for monomial, c in generator.polynomial.items():
            yield monomial + shift, c > 0
            if generator.relation == "eq":
                yield monomial + shift, c < 0


def _cancelling(
    space: Space,
    entries: list[tuple[int, bool]],
    offers: dict[tuple[int, bool], list[tuple[Generator, int]]],
) -> Iterator[Column]:
    for target, positive in entries:
        core = space.core(target)
        for divisor, sign in space.divisors(core):
            offered = offers.get((core - divisor, not positive), ())
            spend(1 + len(offered) // 4)
            for generator, monomial in offered:
                if sign or generator.relation == "eq":
                    yield generator, target - monomial


def _novelty(space: Space, column: Column, present: set[tuple[int, bool]]) -> float:
    """How much a column would leave to cancel. Those that fit what is there come first."""
    generator, shift = column
    rows = [monomial + shift for monomial in generator.polynomial]
    spend(len(rows) // 4)
    new = sum((row, True) not in present and (row, False) not in present for row in rows)
    return new / len(rows) - (shift == 0)


def _solve(space: Space, columns: list[Column]) -> Fact | None:
    spend(
        1000
        + sum(len(generator.polynomial) for generator, _ in columns) * (2 + len(space.atoms) // 16)
    )
    columns = _cancellable(space, columns)
    rows = {row: None for g, shift in columns for row in (k + shift for k in g.polynomial)}
    columns += [(space.one, row) for row in rows if space.sign(row)]
    # The last row asks that the strictly positive terms have weights that add up to 1.
    index, last = {row: k for k, row in enumerate(rows)}, len(rows)
    exact = [{index[k + shift]: c for k, c in g.polynomial.items()} for g, shift in columns]
    for entries, (generator, shift) in zip(exact, columns, strict=True):
        if generator.relation == "lt" and space.sign(shift) == ABOVE_ZERO:
            entries[last] = QQ(1)
    if not any(last in entries for entries in exact):
        return None
    free = np.array([generator.relation == "eq" for generator, _ in columns])
    values = []
    for entries in exact:
        size = max(abs(c) for row, c in entries.items() if row != last)
        values += [float(c / size) if row != last else 1.0 for row, c in entries.items()]
    starts = np.cumsum([0, *map(len, exact)])
    matrix = csc_array((values, [row for e in exact for row in e], starts), (last + 1, len(exact)))
    result = linprog(
        np.where(free, 0.0, 1.0),
        A_eq=matrix,
        b_eq=np.arange(last + 1) == last,
        bounds=np.column_stack([np.where(free, -np.inf, 0.0), np.full(len(free), np.inf)]),
        method="highs-ds",
        options={"maxiter": 4000},
    )
    if result.status != 0:
        return None
    support = np.flatnonzero(result.x).tolist()
    weights = _exact_weights([exact[k] for k in support], last)
    if weights is None or any(w < 0 and not free[k] for k, w in zip(support, weights, strict=True)):
        return None
    return _certified(space, [columns[k] for k in support], weights)


def _cancellable(space: Space, columns: list[Column]) -> list[Column]:
    """Drop, again and again, the columns with a monomial that no other column can cancel."""
    while True:
        holders = Counter(_entries(columns))
        kept = [
            (generator, shift)
            for generator, shift in columns
            if all(
                holders[k + shift, True] + holders[k + shift, False] > 2 or space.sign(k + shift)
                if generator.relation == "eq"
                else holders[k + shift, c < 0] or (c < 0 and space.sign(k + shift))
                for k, c in generator.polynomial.items()
            )
        ]
        if len(kept) >= 0.9 * len(columns):
            return kept
        columns = kept


def _exact_weights(columns: list[dict[int, Any]], last: int) -> list[Any] | None:
    """Solve again in fractions, keeping only which columns the floating-point solution used."""
    count = len(columns)
    system = DomainMatrix(dict(enumerate([*columns, {last: QQ(1)}])), (count + 1, last + 1), QQ)
    reduced, pivots = system.transpose().rref(method="GJ")
    if count in pivots:
        return None
    weights, solved = [QQ(0)] * count, reduced.to_dod()
    for row, pivot in enumerate(pivots):
        weights[pivot] = solved[row].get(count, QQ(0))
    return weights


def _certified(space: Space, columns: list[Column], weights: list[Any]) -> Fact:
    terms = [
        space.certificate_term(column, weight)
        for column, weight in zip(columns, weights, strict=True)
        if weight and (column[0].facts or column[0].relation != "eq")
    ]
    return rules.contradiction([as_term(w) for w, _ in terms], [facts for _, facts in terms])
