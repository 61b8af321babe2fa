"""Guessing which squares a proof might need, mostly by completing the square."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import combinations

from sympy import QQ

from ..kernel.normal import (
    Monomial,
    Polynomial,
    add,
    is_unit,
    multiply,
    normal,
    product_term,
    scale,
    to_term,
)
from ..kernel.terms import ONE, VECTOR, Term, as_term
from ..syntax import inner, sqrt

Form = dict[Term, dict[Term, Polynomial]]  # a symmetric matrix, indexed by what it is a form in
_MAX_BASIS = 10
_MAX_ENTRY = 12  # monomials in one entry, past which elimination stops
_MAX_ATOMS = 5


def square(term: Term) -> Term:
    return inner(term, term) if term.sort == VECTOR else term**2


def sums_and_differences(terms: Iterable[Term]) -> Iterator[Term]:
    for a, b in combinations(terms, 2):
        yield from (a - b, a + b)


def of_atoms(polynomials: Iterable[Polynomial]) -> Iterator[Term]:
    """x - y and x + y, for the first few real atoms and the number 1."""
    found = {atom: None for p in polynomials for monomial in p for atom, _ in monomial}
    atoms = [atom for atom in found if atom.op not in ("inner", "m")]
    for a, b in combinations([*atoms[:_MAX_ATOMS], ONE], 2):
        yield a - b
        if not (a.sign and b.sign):
            yield a + b


def across(polynomial: Polynomial) -> Iterator[Term]:
    """b x - a y for a linear part a x + b y: it vanishes where Cauchy-Schwarz is tight."""
    linear = [(m[0][0], as_term(c)) for m, c in polynomial.items() if len(m) == 1 and m[0][1] == 1]
    for (x, a), (y, b) in combinations(linear[:_MAX_ATOMS], 2):
        yield b * x - a * y


def completing(polynomial: Polynomial) -> Iterator[Term]:
    """Terms whose squares add up to the quadratic part of a polynomial, or to a piece of it."""
    for form in _vector_form(polynomial), _real_form(polynomial), _root_form(polynomial):
        if 1 < len(form) <= _MAX_BASIS:
            yield from _elimination(form)


def _put(form: Form, a: Term, b: Term, coefficient: Polynomial) -> None:
    for row, column in [(a, b), (b, a)]:
        form[row][column] = add([form[row].get(column, {}), scale(coefficient, QQ(1, 2))])


def _vector_form(polynomial: Polynomial) -> Form:
    form: Form = defaultdict(dict)
    for monomial, c in polynomial.items():
        match [factor for factor in monomial if factor[0].op == "inner"]:
            case [(atom, 1)]:
                rest = tuple(factor for factor in monomial if factor[0] is not atom)
                _put(form, atom.args[0], atom.args[1], {rest: c})
    return form


def _real_form(polynomial: Polynomial) -> Form:
    """The form in real atoms, with the positive parameters as coefficients."""
    grouped: dict[Monomial, Polynomial] = defaultdict(dict)
    for monomial, c in polynomial.items():
        core = tuple(factor for factor in monomial if not is_unit(factor[0]))
        grouped[core][tuple(factor for factor in monomial if is_unit(factor[0]))] = c
    return _gram(grouped, list(grouped))


def _root_form(polynomial: Polynomial) -> Form:
    """The form in the square roots of the positive terms, as in the inequality of the means."""
    grouped: dict[Monomial, Polynomial] = {monomial: {(): c} for monomial, c in polynomial.items()}
    return _gram(grouped, [monomial for monomial, c in polynomial.items() if c > 0])


def _gram(coefficients: dict[Monomial, Polynomial], diagonal: list[Monomial]) -> Form:
    form: Form = defaultdict(dict)
    roots = {m: root for m in diagonal if (root := _root(m)) is not None}
    if len(roots) <= _MAX_BASIS:
        for monomial, root in roots.items():
            _put(form, root, root, coefficients[monomial])
        used = set(roots)
        for a, b in combinations(roots.values(), 2):
            match list(normal(a * b)):
                case [cross] if cross in coefficients and cross not in used:
                    used.add(cross)
                    _put(form, a, b, coefficients[cross])
    return form


def _root(monomial: Monomial) -> Term | None:
    """A term whose square is the monomial, if there is a simple one."""
    root = product_term([(atom, k // 2) for atom, k in monomial])
    for atom, exponent in monomial:
        if exponent % 2 and atom.op == "inner" and atom.sign:
            root = root * Term("norm", atom.args[0])
        elif exponent % 2 and is_unit(atom) and atom.op != "sqrt":
            root = root * sqrt(atom)
        elif exponent % 2:
            return None
    return root


def _elimination(form: Form) -> Iterator[Term]:
    """Symmetric Gaussian elimination, multiplying by each pivot so as never to divide."""
    while pivots := [base for base, row in form.items() if row.get(base)]:
        pivot = min(pivots, key=lambda base: len(form[base][base]))
        row = form[pivot]
        parts = [multiply(coefficient, normal(base)) for base, coefficient in row.items()]
        yield to_term(add(parts), pivot.sort)
        if any(len(entry) > _MAX_ENTRY for other in form.values() for entry in other.values()):
            return
        rest = [base for base in form if base is not pivot]
        form = {a: {b: _minor(form, pivot, a, b) for b in rest} for a in rest}


def _minor(form: Form, pivot: Term, a: Term, b: Term) -> Polynomial:
    """The determinant of rows `pivot` and `a`, in columns `pivot` and `b`."""
    row = form[pivot]
    crossed = multiply(row.get(a, {}), row.get(b, {}))
    return add([multiply(row[pivot], form[a].get(b, {})), scale(crossed, QQ(-1))])
