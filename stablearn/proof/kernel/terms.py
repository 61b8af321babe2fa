"""Terms: numbers, vectors, examples, samples and claims, as immutable trees.

A term gets its value in a *model*: a real inner-product space, a distribution D of examples, a
sample size m >= 1, and a value for each symbol. Every operation is total, with 1/0 = 0, 0**0 = 1,
sqrt(x) = 0 for x < 0 and log(x) = 0 for x <= 0, so every term has a value in every model.

Equal trees are one object: compare them with `is`, because `==` builds a claim.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from hashlib import blake2b
from numbers import Rational
from typing import Any, NoReturn
from weakref import WeakValueDictionary

from sympy import QQ

from .limits import MAX_BITS, MAX_DEPTH, MAX_SIZE, ProofError, at_most, require, spend

REAL, VECTOR, CLAIM = "real", "vector", "claim"
EXAMPLE, INDEX, SAMPLE, DRAWS = "example", "index", "sample", "draws"
POSITIVE, NATURAL = "positive", "natural"  # kinds of variable whose sort is REAL
# A mean takes a sample from D^m, an example from D and an index uniformly from [m]. Draws are an
# optimizer's endless sequence of independent indices, of which a function reads finitely many.
RANDOM = (SAMPLE, DRAWS, EXAMPLE, INDEX)
KINDS = (REAL, POSITIVE, NATURAL, VECTOR, *RANDOM)
BINDERS = ("mean", "forall", "lambda")  # their last argument is the body, the others variables
UNKNOWN, AT_LEAST_ZERO, ABOVE_ZERO = 0, 1, 2  # what the shape of a term shows of its sign

# Each operation's argument sorts and result.
_SIGNATURES: dict[tuple[str, ...], str] = {
    ("m",): REAL,
    ("origin",): VECTOR,
    **{(op, REAL): REAL for op in ("neg", "sqrt", "abs", "exp", "log")},
    ("neg", VECTOR): VECTOR,
    ("norm", VECTOR): REAL,
    ("inner", VECTOR, VECTOR): REAL,
    ("div", REAL, REAL): REAL,
    ("div", VECTOR, REAL): VECTOR,
    ("power", REAL, REAL): REAL,
    ("get", SAMPLE, INDEX): EXAMPLE,
    ("replace", SAMPLE, INDEX, EXAMPLE): SAMPLE,
    ("get", DRAWS, REAL): INDEX,
    ("replace", DRAWS, REAL, INDEX): DRAWS,
    ("indicator", CLAIM): REAL,
    **{(op, REAL, REAL): CLAIM for op in ("le", "lt", "eq")},
    ("eq", VECTOR, VECTOR): CLAIM,
    ("implies", CLAIM, CLAIM): CLAIM,
}
_NAME = re.compile(r"[^\W\d_]\w{0,39}'{0,99}|#\d{1,20}")  # "#0", "#1", ... are for bound variables
_terms: WeakValueDictionary[tuple[Any, ...], Term] = WeakValueDictionary()


class Term:
    """A formula: a number, a vector, an example, a sample, a function or a claim.

    Terms come from ``reals`` and its like, and from Python's operators. A comparison builds a
    claim, so test whether two terms are the same with ``is``.

    Parameters
    ----------
    op : str
        The outermost operation, such as "add".
    *args : Term
        What it is applied to.
    data : optional
        The value of a number, the name and kind of a symbol, or the templates of notation.

    Attributes
    ----------
    sort : str or tuple
        What it is: "real", "vector", "claim", and so on. For a function, the kinds of its arguments
        and of its value.
    free : frozenset of Term
        The variables and functions that it depends on.

    Examples
    --------
    >>> from stablearn.proof import reals
    >>> x, y = reals("x y")
    >>> claim = x**2 + y**2 >= 2 * x * y
    >>> claim.left, claim.right, claim.sort
    (x**2 + y**2, 2*x*y, 'claim')
    """

    __slots__ = "op args data sort sign natural free depth size key __weakref__".split()  # noqa: SIM905
    op: str
    args: tuple[Term, ...]
    data: Any
    sort: Any  # a function's sort is the pair (kinds of its arguments, sort of its result)
    sign: int
    natural: bool  # a natural number in every model
    free: frozenset[Term]
    depth: int
    size: int
    key: bytes  # orders terms the same way in every process

    def __new__(cls, op: str, *args: Term, data: Any = None) -> Term:
        spend(1 + len(args))
        identity = (op, data, *map(id, args))
        if (known := _terms.get(identity)) is not None:
            return known
        require(all(type(arg) is Term for arg in args), f"The arguments of {op} must be terms.")
        term = object.__new__(cls)
        sort = _sort(op, args, data)
        free = frozenset[Term]().union(*(arg.free for arg in args))
        spend(8 + len(free) // 8)
        fields = {
            "op": op,
            "args": args,
            "data": data,
            "sort": sort,
            "sign": _sign(op, args, data) if sort == REAL else UNKNOWN,
            "natural": _is_natural(op, args, data),
            "free": frozenset([term])
            if op in ("variable", "function")
            else free.difference(args[:-1] if op in BINDERS else ()),
            "depth": 1 + max((arg.depth for arg in args), default=0),
            "size": 1 + sum(arg.size for arg in args),
            "key": blake2b(f"{op}{data}".encode() + b"".join(a.key for a in args)).digest()[:12],
        }
        for name, value in fields.items():
            object.__setattr__(term, name, value)
        at_most(term.depth, MAX_DEPTH, "the nesting of a formula")
        at_most(term.size, MAX_SIZE, "the length of a formula")
        _terms[identity] = term
        return term

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("A term cannot be changed.")

    def __add__(self, other: Any) -> Term:
        return _chain("add", self, as_term(other, like=self))

    def __radd__(self, other: Any) -> Term:
        return self if type(other) is int and other == 0 else as_term(other) + self

    def __sub__(self, other: Any) -> Term:
        return self + -as_term(other, like=self)

    def __rsub__(self, other: Any) -> Term:
        return as_term(other, like=self) - self

    def __neg__(self) -> Term:
        return Term("neg", self)

    def __pos__(self) -> Term:
        return self

    def __mul__(self, other: Any) -> Term:
        return _chain("mul", self, as_term(other))

    def __rmul__(self, other: Any) -> Term:
        return as_term(other) * self

    def __truediv__(self, other: Any) -> Term:
        return Term("div", self, as_term(other))

    def __rtruediv__(self, other: Any) -> Term:
        return as_term(other) / self

    def __pow__(self, other: Any) -> Term:
        exponent = as_term(other)
        if exponent.op == "number" and exponent.data < 0:
            return 1 / self ** as_term(-exponent.data)
        if exponent.op == "number" and exponent.data.denominator == 2:
            return Term("sqrt", self) ** exponent.data.numerator
        return self if exponent is ONE else Term("power", self, exponent)

    def __rpow__(self, other: Any) -> Term:
        require(type(other) is not float, "This base is a float: write number(Fraction(1, 2))**t.")
        return as_term(other) ** self

    def __abs__(self) -> Term:
        return Term("abs", self)

    def __le__(self, other: Any) -> Term:
        return Term("le", self, as_term(other))

    def __lt__(self, other: Any) -> Term:
        return Term("lt", self, as_term(other))

    def __ge__(self, other: Any) -> Term:
        return Term("le", as_term(other), self, data=REVERSED)

    def __gt__(self, other: Any) -> Term:
        return Term("lt", as_term(other), self, data=REVERSED)

    def __eq__(self, other: Any) -> Term:  # type: ignore[override]
        return Term("eq", self, as_term(other, like=self))

    def __ne__(self, other: Any) -> Term:  # type: ignore[override]
        right = as_term(other, like=self)
        apart = (Term("norm", self - right) if self.sort == VECTOR else self - right) ** 2 > 0
        return Term("named", apart, self, right, data=(r"<0> \ne <1>", "<0> != <1>"))

    def __getitem__(self, index: Any) -> Term:
        return Term("get", self, as_term(index))

    def replace(self, position: Any, entry: Term) -> Term:
        """The sample, or the draws, with another entry in one position.

        Parameters
        ----------
        position : Term
            An index of the sample, or the number of a draw.
        entry : Term
            The new example, or the new index.

        Returns
        -------
        Term
            The changed sample or draws.
        """
        return Term("replace", self, as_term(position), as_term(entry))

    @property
    def left(self) -> Term:
        """The left side of an equation or inequality, as it was written."""
        return _sides(self)[0]

    @property
    def right(self) -> Term:
        """The right side of an equation or inequality, as it was written."""
        return _sides(self)[1]

    def __call__(self, *values: Any) -> Term:
        require(
            type(self.sort) is tuple,
            f"Only a function can be called; write * to multiply. {_REBOUND}",
        )
        kinds = self.sort[0]
        require(len(values) == len(kinds), f"This function takes: {', '.join(kinds)}.")
        args = [as_term(value, like=kind) for value, kind in zip(values, kinds, strict=True)]
        if self.op == "lambda":
            return substitute(self.args[-1], dict(zip(self.args[:-1], args, strict=True)))
        return Term("apply", self, *args)

    def __bool__(self) -> NoReturn:
        raise ProofError(
            "A claim is neither True nor False until it is proved, so it cannot go in `if`, `and`, "
            "`max` or a chained comparison. Write 0 <= x <= 1 as two claims: 0 <= x, x <= 1."
        )

    def __float__(self) -> NoReturn:
        raise ProofError("A symbol is not a float. Use sqrt, exp and log from stablearn.proof.")

    def __xor__(self, other: Any = None) -> NoReturn:
        raise ProofError(
            "Formulas have no ^, @, //, %, &, | or ~. Write x**2 for a power and inner(u, v) for "
            "an inner product, and state claims one at a time."
        )

    __rxor__ = __matmul__ = __floordiv__ = __mod__ = __and__ = __or__ = __invert__ = __xor__
    sqrt = exp = log = __float__  # what NumPy's functions call

    def __repr__(self) -> str:
        from ..display.printing import text

        return text(self)

    def _repr_latex_(self) -> str:
        from ..display.printing import latex

        return rf"$\displaystyle {latex(self)}$"

    __hash__ = object.__hash__
    __iter__ = None
    __array_priority__ = 100  # NumPy's numbers leave arithmetic with a term to the term
    __sympy__ = False  # and so do sympy's


REVERSED = "reversed"  # marks a <= b that was written b >= a; it only affects printing


def _sides(claim: Term) -> tuple[Term, ...]:
    core = meaning(claim)
    require(core.op in ("le", "lt", "eq"), "Only an equation or an inequality has two sides.")
    return core.args[::-1] if core.data == REVERSED else core.args


def _chain(op: str, left: Term, right: Term) -> Term:
    return Term(op, *(left.args if left.op == op else [left]), right)


def as_term(value: Any, like: Term | str | None = None) -> Term:
    """An exact number as a term, so that Python does not compute with it first.

    Parameters
    ----------
    value : int, Fraction, sympy Rational or Term
        The number. A float is refused, and a term is returned as it is.
    like : Term, optional
        If this is a vector, 0 means the zero vector.

    Returns
    -------
    Term
        The number.

    Examples
    --------
    >>> from stablearn.proof import number, prove
    >>> prove(number(1) / 3 < number(1) / 2)
    proved: 1/3 < 1/2
    """
    if type(value) is Term:
        return value
    if isinstance(value, bool) or not isinstance(value, Rational | QQ.dtype):
        raise ProofError(
            f"{value!r} is a float, and proofs need exact numbers. Python computes 1/3 as a float "
            "before the checker sees it: write x / 3, or Fraction(1, 3). " + _REBOUND
            if hasattr(value, "as_integer_ratio") and not isinstance(value, bool)
            else f"Expected a formula or an exact number, but got a {type(value).__name__}. "
            + _REBOUND
        )
    if value == 0 and getattr(like, "sort", like) == VECTOR:
        return ORIGIN
    return Term("number", data=QQ(int(value.numerator), int(value.denominator)))


def variable(name: str, kind: str) -> Term:
    return Term("variable", data=(name, kind))


def kind_of(term: Term) -> Any:
    return term.data[1] if term.op == "variable" else term.sort


def fits(value: Term, kind: Any) -> bool:
    """Whether the value has the sort that this kind needs. Positivity is the caller's to check."""
    return value.natural if kind == NATURAL else value.sort == (REAL if kind == POSITIVE else kind)


def meaning(term: Term) -> Term:
    """The term without its outermost notation."""
    return meaning(term.args[0]) if term.op == "named" else term


def peeled(term: Term, op: str) -> tuple[list[Term], Term]:
    """The variables, or premises, of nested uses of one operation, and what lies inside them."""
    outside = []
    while meaning(term).op == op:
        first, term = meaning(term).args
        outside.append(first)
    return outside, term


def _sort(op: str, args: tuple[Term, ...], data: Any) -> Any:
    """The sort of a well-formed term; anything else is refused."""
    sorts = tuple(arg.sort for arg in args)
    if op == "number":
        require(not args and type(data) is QQ.dtype, "A number must be an exact fraction.")
        at_most(bits(data), MAX_BITS, "the number of bits in a number")
        return REAL
    if op in ("variable", "function"):
        require(not args and type(data) is tuple and len(data) == 2, "Malformed symbol.")
        name, kind = data
        require(bool(_NAME.fullmatch(name)), f"{name!r} is not a name: use letters, digits and _.")
        if op == "variable":
            require(kind in KINDS, f"A variable is one of: {', '.join(KINDS)}.")
            return REAL if kind in (POSITIVE, NATURAL) else kind
        return _function_sort(*kind)
    if op == "named":  # notation: it means args[0], and shows the other arguments in a template
        return sorts[0]
    require(data is None or (data == REVERSED and op in ("le", "lt")), f"Malformed {op}.")
    if op == "add" and len(args) > 1 and set(sorts) in ({REAL}, {VECTOR}):
        return sorts[0]
    if op == "mul" and len(args) > 1:
        require(sorts.count(VECTOR) < 2, "Vectors cannot be multiplied: use inner(u, v).")
        if set(sorts) <= {REAL, VECTOR}:
            return VECTOR if VECTOR in sorts else REAL
    if op == "apply" and args and args[0].op == "function":
        kinds, result = sorts[0]
        right = len(kinds) == len(args) - 1 and all(map(fits, args[1:], kinds))
        if not right:
            raise ProofError(
                f"The function {args[0].data[0]} takes: {', '.join(kinds)}. "
                f"It was given: {_described(args[1:])}. {_REBOUND}"
            )
        return result
    if op in BINDERS and len(args) > 1:
        bound = args[:-1]
        distinct = len(set(bound)) == len(bound)
        require(distinct and all(v.op == "variable" for v in bound), "Only variables can be bound.")
        if op == "lambda":
            return _function_sort(tuple(map(kind_of, bound)), sorts[-1])
        if op == "forall" and sorts[1:] == (CLAIM,):
            return CLAIM
        if op == "mean" and sorts[0] in RANDOM and sorts[1:] in ((REAL,), (VECTOR,)):
            return sorts[1]
    if (op, *sorts) not in _SIGNATURES:
        raise ProofError(_mismatch(op, args))
    if op == "power":
        require(args[1].natural, "An exponent must be a natural number, such as 2, t or t + 1.")
    if op in ("get", "replace") and sorts[0] == DRAWS:
        require(args[1].natural, "A draw is numbered by a natural number, such as t or t + 1.")
    if op == "indicator":
        require(args[0].op == "le", "An event must be an inequality.")
    return _SIGNATURES[op, *sorts]


_REBOUND = "If another cell has reused a name, rerun the cell that declares it."
_VERBS = {
    "mean": "average",
    "neg": "subtract or compare",
    "add": "add",
    "mul": "multiply",
    "div": "divide",
    "power": "raise to a power",
} | (dict.fromkeys(["le", "lt", "eq"], "compare"))


def _mismatch(op: str, args: tuple[Term, ...]) -> str:
    """Why these terms do not go together."""
    advice = _REBOUND
    if op == "mean" and args and args[-1].sort == CLAIM:
        advice = "For the chance of an event, use probability."
    elif op == "mean":
        advice = "E draws an example, a sample, an index or draws. For a sum over t, use induction."
    elif op in ("neg", "le", "lt", "eq", "get") and any(arg.sort in RANDOM for arg in args):
        advice = (
            "Examples and positions are not numbers, and cannot be compared. To single out a "
            "position i from indices(), use one_term_differs or law('one term')."
        )
    return f"Cannot {_VERBS.get(op, f'apply {op} to')}: {_described(args)}. {advice}"


def _described(args: Iterable[Term]) -> str:
    kinds = (("function" if type(arg.sort) is tuple else kind_of(arg), arg) for arg in args)
    return " and ".join(f"{kind} {a.data[0]}" if a.op == "variable" else kind for kind, a in kinds)


def _function_sort(kinds: tuple[str, ...], result: str) -> tuple[tuple[str, ...], str]:
    plain = [REAL, VECTOR, *RANDOM]
    require(
        type(kinds) is tuple and all(kind in [*plain, NATURAL] for kind in kinds) and bool(kinds),
        f"A function's arguments are among: {', '.join([*plain, NATURAL])}.",
    )
    values = [REAL, VECTOR, SAMPLE, EXAMPLE, INDEX, CLAIM]
    require(result in values, f"A function's value is one of: {', '.join(values)}.")
    return kinds, result


def bits(number: Any) -> int:
    return max(number.numerator.bit_length(), number.denominator.bit_length())


def _sign(op: str, args: tuple[Term, ...], data: Any) -> int:
    """A sign that this real term has in every model."""
    signs = [arg.sign for arg in args]
    match op:
        case "number":
            return ABOVE_ZERO if data > 0 else AT_LEAST_ZERO if data == 0 else UNKNOWN
        case "variable":
            return {POSITIVE: ABOVE_ZERO, NATURAL: AT_LEAST_ZERO}.get(data[1], UNKNOWN)
        case "m" | "exp":
            return ABOVE_ZERO
        case "add":
            return max(signs) if all(signs) else UNKNOWN
        case "mul" | "div":
            return min(signs)
        case "power" if args[1].op == "number" and args[1].data.numerator % 2 == 0:
            return max(signs[0], AT_LEAST_ZERO)
        case "power" | "named":
            return signs[0]
        case "sqrt" | "abs" | "norm" | "indicator":
            return max(signs[0], AT_LEAST_ZERO)
        case "inner" if args[0] is args[1]:
            return AT_LEAST_ZERO
        case "mean":
            return signs[1]
    return UNKNOWN


def _is_natural(op: str, args: tuple[Term, ...], data: Any) -> bool:
    if op == "number":
        return bool(data >= 0 and data.denominator == 1)
    if op in ("add", "mul", "power"):
        return all(arg.natural for arg in args)
    return op == "m" or (op == "variable" and data[1] == NATURAL)


def substitute(term: Term, values: Mapping[Term, Term]) -> Term:
    """Put values in place of free symbols, all at once, renaming binders that would capture."""
    for symbol, value in values.items():
        require(symbol.op in ("variable", "function"), "Only a symbol can be given a value.")
        kind = kind_of(symbol)
        if not fits(value, kind):
            needed = (
                f"function from {', '.join(kind[0])} to {kind[1]}" if type(kind) is tuple else kind
            )
            raise ProofError(f"The value for {symbol.data[0]} must be of this kind: {needed}.")
    done: dict[Term, Term] = {}

    def visit(term: Term) -> Term:
        spend(1)
        if term.free.isdisjoint(values):
            return term
        if term not in done:
            done[term] = values[term] if term in values else rebuild(term)
        return done[term]

    def rebuild(term: Term) -> Term:
        if term.op == "apply":
            head, *args = map(visit, term.args)
            return head(*args)
        if term.op not in BINDERS:
            return Term(term.op, *map(visit, term.args), data=term.data)
        inside = {symbol: value for symbol, value in values.items() if symbol in term.free}
        incoming = frozenset[Term]().union(*(value.free for value in inside.values()))
        taken = {*incoming, *term.free, *term.args[:-1]}
        for bound in term.args[:-1]:
            if bound in incoming:
                inside[bound] = fresh(bound, taken)
                taken.add(inside[bound])
        binders = [inside.get(bound, bound) for bound in term.args[:-1]]
        return Term(term.op, *binders, substitute(term.args[-1], inside))

    return visit(term)


def fresh(like: Term, taken: Iterable[Term]) -> Term:
    """A variable of the same kind, with a name like its own that no symbol in `taken` has."""
    names = {symbol.data[0] for symbol in taken}
    name, kind = like.data
    number = 0
    spend(len(names))
    while name in names:
        name = f"#{number}" if name[0] == "#" else name + "'"
        number += 1
    return variable(name, kind)


ZERO, ONE = as_term(0), as_term(1)
ORIGIN = Term("origin")
M = Term("m")  # the sample size is no variable: every mean over an index or a sample depends on it
FALSE = ZERO < ZERO
