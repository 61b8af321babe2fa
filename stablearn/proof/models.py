"""Finite models: a small world in which every expectation is a finite sum.

A model turns a statement about vectors, functions and samples into statements about real
numbers. That is how theorems get their concrete instances, and false claims their counterexamples.
"""

from collections.abc import Hashable, Iterator, Mapping, Sized
from fractions import Fraction
from itertools import combinations, combinations_with_replacement, product
from math import comb, factorial, prod
from numbers import Integral
from typing import Any

from .evaluation import Undecided, exact
from .kernel.laws import implies
from .kernel.limits import ProofError, at_most, require
from .kernel.normal import canonical
from .kernel.terms import (
    ABOVE_ZERO,
    DRAWS,
    EXAMPLE,
    INDEX,
    NATURAL,
    POSITIVE,
    RANDOM,
    REAL,
    SAMPLE,
    VECTOR,
    Term,
    as_term,
    fresh,
    kind_of,
    meaning,
    substitute,
    variable,
)

MAX_SAMPLES, MAX_SIZE = 4096, 200
_MAX_WRITTEN = 1000  # entries of a sample with one outcome, as a function receives it


class Model:
    """A finite world in which terms have exact values, and every mean is a finite sum.

    Large samples are possible in two cases: with ``symmetric``, and with a single outcome, where
    any m will do unless a function reads a position or depends on the sample's size.

    Parameters
    ----------
    values : mapping
        A value for each symbol. A number is exact, and must be positive or natural if its symbol
        is. A vector is a sequence of numbers, an example an outcome, a sample a tuple of outcomes,
        and an index counts from 0. A function is a Python function of such values. A number, vector
        or function with no value stays unknown.
    distribution : mapping or sequence, default (0,)
        Each outcome with its probability, or a list of equally likely outcomes.
    m : int, default 1
        The sample size.
    dimension : int, default 1
        The length of a vector.
    horizon : int, default 0
        How many indices there are in a value of ``draws``.
    symmetric : bool, default False
        Whether functions see samples sorted, so that each multiset is enumerated once.

    Attributes
    ----------
    values, distribution, m, dimension, horizon, symmetric
        As above. The distribution is always a mapping.

    Examples
    --------
    >>> from stablearn.proof import E, Model, examples, function
    >>> (z,), f = examples("z"), function("f", "example")
    >>> Model({f: lambda z: z**2}, distribution=[1, 2]).value(E(z, f(z)))
    5/2
    """

    def __init__(
        self,
        values: Mapping[Term, Any],
        distribution: Mapping[Any, Any] | list[Any] | tuple[Any, ...] = (0,),
        m: int = 1,
        dimension: int = 1,
        horizon: int = 0,
        symmetric: bool = False,
    ) -> None:
        if not isinstance(distribution, Mapping):
            distribution = dict.fromkeys(distribution, Fraction(1, len(distribution)))
        weights = [exact(as_term(weight)) for weight in distribution.values()]
        require(sum(weights) == 1 and min(weights) > 0, "Probabilities must be > 0 and sum to 1.")
        whole = all(isinstance(size, Integral) for size in (m, dimension, horizon))
        require(
            whole and min(m, dimension, horizon + 1) >= 1,
            "The sample size and dimension must be whole numbers from 1, and the horizon from 0.",
        )
        self.horizon, self.symmetric = horizon, symmetric
        readers = [symbol for symbol in values if self._reads_position(symbol)]
        alike = len(distribution) == 1 and not readers
        self._length = 1 if alike else m  # positions that need telling apart
        at_most(self._length, MAX_SIZE, "the sample size of a model")
        outcomes = len(distribution)
        samples = (
            comb(self._length + outcomes - 1, outcomes - 1) if symmetric else outcomes**self._length
        )
        at_most(samples, MAX_SAMPLES, "the number of samples in a model")
        at_most(self._length ** min(horizon, 64), MAX_SAMPLES, "the number of runs in a model")
        self.values, self.distribution = dict(values), dict(distribution)
        self.m, self.dimension = m, dimension
        self._unknowns: dict[Hashable, Term] = {}
        self._calls: dict[Hashable, dict[tuple[int, ...], tuple[list[Term], Any]]] = {}
        for symbol, value in self.values.items():
            if symbol.sort == REAL:
                self._checked(value, kind_of(symbol), symbol)

    def _reads_position(self, symbol: Term) -> bool:
        require(
            isinstance(symbol, Term) and symbol.op in ("variable", "function"),
            f"A model gives values to variables and functions, and {symbol!r} is neither.",
        )
        kinds = symbol.sort[0] if symbol.op == "function" else ()
        return INDEX in kinds or (DRAWS in kinds and self.horizon > 0)

    def value(self, term: Term) -> Any:
        """The exact value of a term whose symbols all have values.

        Parameters
        ----------
        term : Term
            A number, a vector, or a claim with no "for all".

        Returns
        -------
        sympy number, list or bool
            The value.
        """
        ground = self.ground(term)
        return [exact(entry) for entry in ground] if term.sort == VECTOR else exact(ground)

    def cases(self, claim: Term, scope: Mapping[Term, Any] | None = None) -> Iterator[Term]:
        """Claims about real numbers which, if true for all their variables, give this claim.

        Parameters
        ----------
        claim : Term
            Any claim.
        scope : mapping, optional
            Values for variables that are bound outside it.

        Returns
        -------
        iterator of Term
            One claim for each example, sample or index that it ranges over.
        """
        claim, scope = meaning(claim), dict(scope or {})
        if claim.op == "forall":
            bound, body = claim.args
            if bound in scope:  # it hides an outer variable, and needs an unknown of its own
                bound = fresh(bound, [*scope, *body.free])
                body = substitute(body, {claim.args[0]: bound})
            finite = bound.sort in RANDOM
            for value in self._draws(bound, body) if finite else [self._unknown(bound, len(scope))]:
                yield from self.cases(body, scope | {bound: value})
        elif claim.op == "implies":
            premise = self.ground(claim.args[0], scope)
            yield from (implies(premise, case) for case in self.cases(claim.args[1], scope))
        elif claim.op == "eq" and claim.args[0].sort == VECTOR:
            left, right = (self.ground(side, scope) for side in claim.args)
            yield from (a == b for a, b in zip(left, right, strict=True))
        else:
            yield self.ground(claim, scope)

    def consistency(self) -> Iterator[Term]:
        """An unknown function must give equal values at equal arguments."""
        for calls in self._calls.values():
            for (first, a), (second, b) in combinations(calls.values(), 2):
                equal = [x == y for x, y in zip(first, second, strict=True)]
                for x, y in zip(_entries(a), _entries(b), strict=True):
                    yield implies(*equal, x == y)

    def ground(self, term: Term, scope: Mapping[Term, Any] | None = None) -> Any:
        """The term with means summed out, functions called, and vectors as lists of terms.

        Parameters
        ----------
        term : Term
            A term with no "for all".
        scope : mapping, optional
            Values for variables that are bound outside it.

        Returns
        -------
        Term, list or outcome
            What is left, in which only unknown numbers remain.
        """
        term, scope = meaning(term), scope or {}
        op = term.op
        if op == "variable":
            if term in scope:
                return scope[term]
            if term in self.values:
                return self._checked(self.values[term], kind_of(term), term)
            return self._unknown(term, None)
        if op == "mean":
            bound, body = term.args
            parts = [
                self.ground(body, {**scope, bound: value}) * as_term(weight)
                for value, weight in self._draws(bound, body).items()
            ]
            return sum(parts[1:], parts[0])
        if op in ("forall", "lambda", "function"):
            raise Undecided(f"{term!r} has no value in a finite model.")
        if op == "apply":
            return self._call(term.args[0], [self.ground(arg, scope) for arg in term.args[1:]])
        return self._operate(term, [self.ground(arg, scope) for arg in term.args])

    def _operate(self, term: Term, args: list[Any]) -> Any:
        match term.op:
            case "m":
                return as_term(self.m)
            case "origin":
                return self._checked([0] * self.dimension, VECTOR, term)
            case "get" | "replace" if term.args[0].sort == DRAWS and self._length == 1:
                return 0 if term.op == "get" else args[0]
            case "get":
                return args[0][self._position(args[1])]
            case "replace":
                entries, position = args[0], self._position(args[1])
                return (*entries[:position], args[2], *entries[position + 1 :])
            case "inner":
                return sum(a * b for a, b in zip(*args, strict=True))
            case "norm" if self.dimension == 1:
                return abs(args[0][0])
            case "norm":
                return Term("sqrt", as_term(sum(entry**2 for entry in args[0])))
            case "eq" if term.args[0].sort == VECTOR:
                return as_term(sum((a - b) ** 2 for a, b in zip(*args, strict=True))) == 0
        if term.sort != VECTOR:
            return Term(term.op, *args, data=term.data)
        columns = [arg if isinstance(arg, _Vector) else [arg] * self.dimension for arg in args]
        return _Vector(Term(term.op, *entries) for entries in zip(*columns, strict=True))

    def _position(self, position: Any) -> int:
        if not isinstance(position, Term):
            return int(position)
        if position.free or exact(position) >= self.horizon:
            raise Undecided("A draw lies beyond the horizon of the model.")
        return int(exact(position))

    def _draws(self, bound: Term, body: Term) -> dict[Any, Any]:
        if bound.sort == EXAMPLE:
            return self.distribution
        if bound.sort == INDEX:
            return dict.fromkeys(range(self._length), Fraction(1, self._length))
        if bound.sort == DRAWS:
            runs = list(product(range(self._length), repeat=self.horizon))
            return dict.fromkeys(runs, Fraction(1, len(runs)))
        if not self.symmetric:
            samples = product(self.distribution, repeat=self._length)
            return {sample: prod(self.distribution[z] for z in sample) for sample in samples}
        # A second sample singles out positions too, by pairing its entries with this one's.
        kinds = [k for s in body.free if s.op == "function" for k in s.sort[0] if k != SAMPLE]
        kinds += [s.sort[1] if s.op == "function" else s.sort for s in body.free - {bound}]
        reads_order = INDEX in kinds or SAMPLE in kinds or (DRAWS in kinds and self.horizon)
        require(not reads_order, "A symmetric model cannot single out a position.")
        return {
            sample: prod(self.distribution[z] for z in sample)
            * (factorial(self._length) // prod(factorial(sample.count(z)) for z in set(sample)))
            for sample in combinations_with_replacement(self.distribution, self._length)
        }

    def _checked(self, value: Any, kind: str, symbol: Term) -> Any:
        """The value in the model's own form, if it is one that the symbol can have."""

        def needs(condition: Any, what: str) -> None:
            if not condition:
                raise ProofError(f"The value of {symbol!r} must be {what}, and {value!r} is not.")

        def has(*lengths: int) -> bool:
            return isinstance(value, Sized) and len(value) in lengths

        if kind == VECTOR:
            needs(has(self.dimension), f"a vector with {self.dimension} entries")
            return _Vector(map(as_term, value))
        if kind == SAMPLE:
            right = has(self.m, self._length) and set(value) <= set(self.distribution)
            needs(right, f"a sample of {self.m} outcomes of the distribution")
            return tuple(value)[: self._length]
        if kind == DRAWS:
            needs(has(self.horizon), f"{self.horizon} indices, as many as the horizon")
            return tuple(self._checked(index, INDEX, symbol) for index in value)
        if kind == INDEX:
            needs(
                isinstance(value, Integral) and 0 <= int(value) < self.m, f"an index below {self.m}"
            )
            return value % self._length
        if kind == EXAMPLE:
            needs(value in self.distribution, "an outcome of the distribution")
            return value
        term = as_term(value)
        if kind == POSITIVE:
            needs(term.sign == ABOVE_ZERO or not term.free and exact(term > 0), "positive")
        if kind == NATURAL and not term.natural:
            needs(not term.free and exact(term).is_Integer and exact(term >= 0), "a natural number")
        return term

    def _unknown(self, symbol: Term, context: Hashable, kind: str | None = None) -> Any:
        kind = kind or kind_of(symbol)
        if kind in RANDOM or kind == "claim":
            raise Undecided(f"The model gives no value to {symbol!r}.")

        def coordinate(position: int, kind: str) -> Term:
            stem = symbol.data[0].strip("#'")[:30].lstrip("0123456789") or "x"
            new = variable(f"{stem}_{len(self._unknowns) + 1}", kind)
            return self._unknowns.setdefault((symbol.key, context, position), new)

        if kind == VECTOR:
            return _Vector(coordinate(position, REAL) for position in range(self.dimension))
        return coordinate(0, kind)

    def _call(self, function: Term, args: list[Any]) -> Any:
        kinds, result = function.sort
        if self._length < self.m and self._reads_position(function):
            raise Undecided(f"{function!r} reads a position: give its value when making the model.")
        if self.symmetric:
            args = [
                tuple(sorted(a)) if k == SAMPLE else a for a, k in zip(args, kinds, strict=True)
            ]
        if function in self.values:
            return self._result(function, args)
        numbers = [x for arg in args if isinstance(arg, Term | _Vector) for x in _entries(arg)]
        finite = tuple(arg for arg in args if not isinstance(arg, Term | _Vector))
        identity = tuple(map(id, numbers))
        value = self._unknown(function, (finite, identity), result)
        self._calls.setdefault((function.key, finite), {})[identity] = (numbers, value)
        return value

    def _result(self, function: Term, args: list[Any]) -> Any:
        """Call a function of the model. A sample with one outcome is written out for it."""
        kinds, result = function.sort

        def on_samples_of(size: int) -> Any:
            repeats = size // self._length
            whole = [a * repeats if k == SAMPLE else a for a, k in zip(args, kinds, strict=True)]
            return self._checked(self.values[function](*whole), result, function)

        if self.m <= _MAX_WRITTEN or SAMPLE not in kinds or result == SAMPLE:
            return on_samples_of(self.m if self.m <= _MAX_WRITTEN else 1)
        short, long = on_samples_of(1), on_samples_of(_MAX_WRITTEN)
        require(
            result not in (REAL, VECTOR)
            or all(
                canonical(a) is canonical(b)
                for a, b in zip(_entries(short), _entries(long), strict=True)
            ),
            f"{function!r} depends on the size of its sample, so m is limited to {_MAX_WRITTEN:,}.",
        )
        return short


class _Vector(list[Term]):
    """Coordinates, with the two operations that a mean needs."""

    def __add__(self, other: Any) -> Any:
        return _Vector(a + b for a, b in zip(self, other, strict=True))

    def __mul__(self, factor: Any) -> "_Vector":
        return _Vector(entry * factor for entry in self)


def _entries(value: Any) -> list[Term]:
    return value if isinstance(value, _Vector) else [value]
