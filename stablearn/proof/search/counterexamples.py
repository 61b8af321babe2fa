"""Values that make given claims true. Whatever suggests them, they are rechecked exactly."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import count
from typing import Any

import numpy as np
import sympy

from ..evaluation import ARITHMETIC, Undecided, evaluate, exact
from ..kernel.laws import implies
from ..kernel.limits import MAX_EXPONENT, ProofError
from ..kernel.terms import (
    DRAWS,
    FALSE,
    INDEX,
    NATURAL,
    POSITIVE,
    RANDOM,
    SAMPLE,
    VECTOR,
    M,
    Term,
    kind_of,
)
from ..models import Model
from ..syntax import conditions, subterms

_TRIALS = 3000
_SIZES = ["1", "2", "1/2", "3", "1/4", "5", "1/10", "10", "1/100", "100"]
_SMALL = [Fraction(0), *(sign * Fraction(size) for size in _SIZES for sign in (1, -1))]
_SOLVER_WORK = 60_000  # in z3's own units of work, which do not depend on the clock
# z3 does not count its arithmetic on algebraic numbers, which now and then runs on for minutes.
# Stopping it can cost a refusal its counterexample, but never a step its proof.
_SOLVER_MILLISECONDS = 500
_MAX_SOLVER_DEGREE, _MAX_SOLVER_VARIABLES = 12, 40
_MAX_GROUND_SIZE = 20_000


@dataclass
class Witness:
    """A finite model with an exact value for every unknown."""

    model: Model
    numbers: dict[Term, Any]

    def value(self, term: Term) -> Any:
        ground = self.model.ground(term)
        entries = ground if term.sort == VECTOR else [ground]
        for unknown in (unknown for entry in entries for unknown in entry.free):
            self.numbers.setdefault(unknown, sympy.Integer(1))  # nothing depends on it
        values = tuple(exact(entry, self.numbers) for entry in entries)
        return values if term.sort == VECTOR else values[0]


def satisfy(true: Sequence[Term], false: Term = FALSE) -> Witness | None:
    """Values for which the `true` relations hold and the `false` one fails."""
    for model in _models([*true, false]):
        try:
            claims = _constraints(model, true, false)
            unknowns = [term for term in subterms(*claims) if term.op == "variable"]
            for numbers in _suggestions(claims, unknowns):
                if _recheck(claims, numbers):
                    return Witness(model, numbers)
        except ProofError:  # too large, or not something that a finite model can evaluate
            continue
    return None


def impossible(claims: Sequence[Term]) -> bool:
    """Whether z3 finds the claims contradictory. This only ever refuses."""
    parts = list(subterms(*claims))
    if any(term.op in ("mean", "m") or term.sort in RANDOM for term in parts):
        return False
    try:  # k vectors span at most k dimensions
        ground = _constraints(Model({}, dimension=_count_vectors(parts)), claims, FALSE)
        unknowns = [term for term in subterms(*ground) if term.op == "variable"]
        return str(_solver(ground, unknowns)[0].check()) == "unsat"
    except ProofError:
        return False


def _count_vectors(parts: list[Term]) -> int:
    return max(1, sum(t.sort == VECTOR and t.op in ("variable", "apply") for t in parts))


def _models(claims: list[Term]) -> Iterator[Model]:
    parts = list(subterms(*claims))
    free = sorted({s for claim in claims for s in claim.free}, key=lambda symbol: symbol.data[0])
    if any(term.sort == DRAWS for term in parts):
        return
    random = any(term is M or term.sort in RANDOM for term in parts)
    for m, dimension in [(2, 1), (1, 1), (2, 2), (3, 1), (2, 3)]:
        if dimension <= _count_vectors(parts) and (random or m == 2):
            # Free examples differ from each other, as far as four outcomes allow.
            outcomes, positions = (k % 4 for k in count()), (k % m for k in count())
            values: dict[Term, Any] = {}
            for symbol in free:
                if symbol.sort == SAMPLE:
                    values[symbol] = tuple(next(outcomes) for _ in range(m))
                elif symbol.sort in RANDOM:
                    values[symbol] = next(positions if symbol.sort == INDEX else outcomes)
            used = [x for v in values.values() for x in (v if isinstance(v, tuple) else [v])]
            yield Model(values, list(range(max([1, *used]) + 1)), m, dimension)


def _constraints(model: Model, true: Sequence[Term], false: Term) -> list[Term]:
    claims = [case for claim in true for case in model.cases(claim)]
    claims.append(implies(*model.cases(false), FALSE))
    # What makes the formulas meaningful comes first, so that evaluation never divides by zero.
    claims = [*(needed for _, needed in conditions(*claims)), *claims, *model.consistency()]
    if sum(claim.size for claim in claims) > _MAX_GROUND_SIZE:
        raise Undecided("Too large to search for values.")
    return claims


def _recheck(claims: list[Term], numbers: dict[Term, Any]) -> bool:
    for unknown, value in numbers.items():
        if kind_of(unknown) == POSITIVE and not value.is_positive:
            return False
        if kind_of(unknown) == NATURAL and not (value.is_Integer and 0 <= value <= 1000):
            return False
    try:
        return all(exact(claim, numbers) for claim in claims)
    except Undecided:
        return False


def _suggestions(claims: list[Term], unknowns: list[Term]) -> Iterator[dict[Term, Any]]:
    yield from _by_sampling(claims, unknowns)
    solver, symbols = _solver(claims, unknowns)
    if str(solver.check()) == "sat":
        found = solver.model()
        yield {u: _from_z3(found.eval(symbols[u], model_completion=True)) for u in unknowns}


def _by_sampling(claims: list[Term], unknowns: list[Term]) -> Iterator[dict[Term, Any]]:
    """Try small round numbers, simplest first: they are the easiest to check by hand."""
    rng = np.random.default_rng(0)
    pools, draws = {}, {}
    for unknown in unknowns:
        kind = kind_of(unknown)
        whole = [x for x in _SMALL if x >= 0 and x.denominator == 1]
        pools[unknown] = {POSITIVE: [x for x in _SMALL if x > 0], NATURAL: whole}.get(kind, _SMALL)
        reach = np.linspace(2, len(pools[unknown]) + 1, _TRIALS).astype(int)
        draws[unknown] = rng.integers(np.minimum(reach, len(pools[unknown])))
    values = {u: np.array(pools[u], dtype=float)[draws[u]] for u in unknowns}
    operations = {
        **ARITHMETIC,
        "number": lambda x: np.float64(sympy.Rational(x.numerator, x.denominator).evalf()),
        "le": lambda a, b: a <= b + 1e-12 * np.abs(a),
        "lt": lambda a, b: a < b - 1e-12 * np.abs(a),
        "eq": lambda a, b: np.isclose(a, b, rtol=1e-12, atol=1e-14),
        "implies": lambda premise, conclusion: conclusion | ~premise,
        "indicator": lambda holds: holds * 1.0,
        **{name: getattr(np, name) for name in ("sqrt", "exp", "log")},
    }
    passed = np.ones(_TRIALS, dtype=bool)
    with np.errstate(all="ignore"):
        for claim in claims:
            passed &= evaluate(claim, values, operations)
    for trial in np.flatnonzero(passed)[:3]:
        yield {u: sympy.Rational(pools[u][draws[u][trial]]) for u in unknowns}


def _solver(claims: list[Term], unknowns: list[Term]) -> tuple[Any, dict[Term, Any]]:
    import z3  # a large download for the browser, which most steps never need

    if len(unknowns) > _MAX_SOLVER_VARIABLES or max(map(_degree, claims)) > _MAX_SOLVER_DEGREE:
        raise Undecided("Too large for the solver.")
    context = z3.Context()  # a new one, so that earlier questions cannot change the answer
    whole = any(kind_of(unknown) == NATURAL for unknown in unknowns)
    solver = z3.Solver(ctx=context) if whole else z3.Tactic("qfnra-nlsat", context).solver()
    solver.set(rlimit=_SOLVER_WORK, timeout=_SOLVER_MILLISECONDS)
    names = count()

    def new(kind: str = "real") -> Any:
        name = f"v{next(names)}"
        value = z3.ToReal(z3.Int(name, context)) if kind == NATURAL else z3.Real(name, context)
        solver.add({POSITIVE: value > 0, NATURAL: value >= 0}.get(kind, []))
        return value

    def defined(equation: Any) -> Any:
        value = new()
        solver.add(equation(value))
        return value

    def number(value: Any) -> Any:
        return z3.RealVal(str(value), context)

    def power(base: Any, exponent: Any) -> Any:
        if not z3.is_rational_value(exponent) or exponent.as_fraction() > MAX_EXPONENT:
            raise Undecided("The solver has no symbolic or huge powers.")
        return z3.Product([number(1), *[base] * exponent.numerator_as_long()])

    operations = {
        **ARITHMETIC,
        "number": number,
        "power": power,
        "div": lambda a, b: a / b if z3.is_rational_value(b) else defined(lambda q: q * b == a),
        "sqrt": lambda a: defined(lambda root: [root >= 0, root * root == a]),
        "abs": z3.Abs,
        "implies": z3.Implies,
        "indicator": lambda holds: z3.If(holds, number(1), number(0)),
    }
    values = {unknown: new(kind_of(unknown)) for unknown in unknowns}
    solver.add([evaluate(claim, values, operations) for claim in claims])
    return solver, values


def _degree(term: Term) -> int:
    degrees = [_degree(arg) for arg in term.args]
    if term.op == "power" and term.args[1].op == "number":
        return degrees[0] * int(term.args[1].data)
    return sum(degrees) if term.op in ("mul", "div") else max([term.op == "variable", *degrees])


def _from_z3(value: Any) -> Any:
    if not hasattr(value, "poly"):
        return sympy.Rational(value.as_fraction())
    coefficients = [sympy.Rational(c.as_fraction()) for c in reversed(value.poly())]
    roots = sympy.Poly(coefficients, sympy.Dummy()).sqf_part().real_roots()
    return roots[value.index() - 1]
