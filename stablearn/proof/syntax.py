"""The words from which statements are written."""

import inspect
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import count
from typing import Any, NoReturn

from .kernel import terms
from .kernel.laws import E
from .kernel.limits import ProofError, require
from .kernel.terms import BINDERS, CLAIM, Term, as_term, fresh, meaning, substitute, variable


class _Single(tuple[Term]):
    """One variable in a tuple, which says so when it is used as the variable itself."""

    def _unpack_me(self, *_: Any) -> NoReturn:
        raise ProofError(f"This is a tuple with {self[0]!r} in it. Write ({self[0]!r},) = ...")

    def __add__(self, other: Any) -> Any:
        return (*self, *other) if isinstance(other, tuple) else self._unpack_me()

    __le__ = __lt__ = __ge__ = __gt__ = __neg__ = __abs__ = __pow__ = __rpow__ = _unpack_me
    __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = __rtruediv__ = _unpack_me


def _variables(names: str, kind: str) -> tuple[Term, ...]:
    words = names.replace(",", " ").split() if isinstance(names, str) else []
    require(bool(words) and "#" not in names, 'Give names separated by spaces, such as "x y".')
    found: Any = [variable(word, kind) for word in words]
    return _Single(found) if len(found) == 1 else tuple(found)


def reals(names: str) -> tuple[Term, ...]:
    """Variables that range over the real numbers.

    Parameters
    ----------
    names : str
        Names, separated by spaces or commas. The same name always gives the same variable.

    Returns
    -------
    tuple of Term
        One variable for each name. Unpack a single one with a comma, as in ``(x,) = ...``.

    Examples
    --------
    >>> from stablearn.proof import reals
    >>> x, y = reals("x y")
    >>> (x + y) ** 2 >= 4 * x * y
    (x + y)**2 >= 4*x*y
    """
    return _variables(names, terms.REAL)


def positives(names: str) -> tuple[Term, ...]:
    """Real variables that are greater than 0, and so can be divided by.

    Parameters
    ----------
    names : str
        Names, separated by spaces or commas. The same name always gives the same variable.

    Returns
    -------
    tuple of Term
        One variable for each name. Unpack a single one with a comma, as in ``(x,) = ...``.

    Examples
    --------
    >>> from stablearn.proof import positives, prove
    >>> (a,) = positives("a")
    >>> prove(a + 1 / a >= 2)
    proved: a + 1/a >= 2
    """
    return _variables(names, terms.POSITIVE)


def naturals(names: str) -> tuple[Term, ...]:
    """Variables that range over 0, 1, 2, ...

    They can be exponents, and ``Proof.induction`` runs over them.

    Parameters
    ----------
    names : str
        Names, separated by spaces or commas. The same name always gives the same variable.

    Returns
    -------
    tuple of Term
        One variable for each name. Unpack a single one with a comma, as in ``(x,) = ...``.

    Examples
    --------
    >>> from stablearn.proof import naturals, prove
    >>> (t,) = naturals("t")
    >>> prove(t <= t**2)
    proved: t <= t**2
    """
    return _variables(names, terms.NATURAL)


def vectors(names: str) -> tuple[Term, ...]:
    """Vectors of one real inner-product space, of any dimension.

    Parameters
    ----------
    names : str
        Names, separated by spaces or commas. The same name always gives the same variable.

    Returns
    -------
    tuple of Term
        One variable for each name. Unpack a single one with a comma, as in ``(x,) = ...``.

    Examples
    --------
    >>> from stablearn.proof import norm, prove, vectors
    >>> u, v = vectors("u v")
    >>> prove(norm(u + v) <= norm(u) + norm(v))
    proved: norm(u + v) <= norm(u) + norm(v)
    """
    return _variables(names, terms.VECTOR)


def examples(names: str) -> tuple[Term, ...]:
    """Examples. ``E`` draws one from the distribution D.

    Parameters
    ----------
    names : str
        Names, separated by spaces or commas. The same name always gives the same variable.

    Returns
    -------
    tuple of Term
        One variable for each name. Unpack a single one with a comma, as in ``(x,) = ...``.

    Examples
    --------
    >>> from stablearn.proof import E, examples, function
    >>> (z,), g = examples("z"), function("g", "example")
    >>> E(z, g(z))
    E([z], g(z))
    """
    return _variables(names, terms.EXAMPLE)


def samples(names: str) -> tuple[Term, ...]:
    """Sequences of m examples. ``E`` draws their entries independently from D.

    ``S[i]`` is the entry in position i, and ``S.replace(i, z)`` is S with z there.

    Parameters
    ----------
    names : str
        Names, separated by spaces or commas. The same name always gives the same variable.

    Returns
    -------
    tuple of Term
        One variable for each name. Unpack a single one with a comma, as in ``(x,) = ...``.

    Examples
    --------
    >>> from stablearn.proof import examples, indices, samples
    >>> (S,), (i,), (z,) = samples("S"), indices("i"), examples("z")
    >>> S.replace(i, z)[i]
    S.replace(i, z)[i]
    """
    return _variables(names, terms.SAMPLE)


def indices(names: str) -> tuple[Term, ...]:
    """Positions in a sample. ``E`` draws one uniformly, and so averages over the sample.

    Parameters
    ----------
    names : str
        Names, separated by spaces or commas. The same name always gives the same variable.

    Returns
    -------
    tuple of Term
        One variable for each name. Unpack a single one with a comma, as in ``(x,) = ...``.

    Examples
    --------
    >>> from stablearn.proof import E, function, indices, samples
    >>> (S,), (j,), g = samples("S"), indices("j"), function("g", "example")
    >>> E(j, g(S[j]))
    E([j], g(S[j]))
    """
    return _variables(names, terms.INDEX)


def draws(names: str) -> tuple[Term, ...]:
    """Endless sequences I[0], I[1], ... of positions, such as SGD draws.

    ``E`` draws each entry uniformly and independently.

    Parameters
    ----------
    names : str
        Names, separated by spaces or commas. The same name always gives the same variable.

    Returns
    -------
    tuple of Term
        One variable for each name. Unpack a single one with a comma, as in ``(x,) = ...``.

    Examples
    --------
    >>> from stablearn.proof import draws, naturals, samples
    >>> (I,), (S,), (t,) = draws("I"), samples("S"), naturals("t")
    >>> S[I[t]]
    S[I[t]]
    """
    return _variables(names, terms.DRAWS)


def inner(u: Term, v: Term) -> Term:
    """The inner product ⟨u, v⟩.

    Parameters
    ----------
    u, v : Term
        Vectors. The number 0 stands for the zero vector.

    Returns
    -------
    Term
        A real term.

    Examples
    --------
    >>> from stablearn.proof import inner, norm, prove, vectors
    >>> u, v = vectors("u v")
    >>> prove(inner(u + v, u - v) == norm(u) ** 2 - norm(v) ** 2)
    proved: inner(u + v, u - v) == norm(u)**2 - norm(v)**2
    """
    return Term("inner", as_term(u, like=terms.VECTOR), as_term(v, like=terms.VECTOR))


def norm(u: Term) -> Term:
    """The length ‖u‖ of a vector. For a number, use ``abs``.

    Parameters
    ----------
    u : Term
        A vector.

    Returns
    -------
    Term
        The square root of ⟨u, u⟩.

    Examples
    --------
    >>> from stablearn.proof import norm, prove, vectors
    >>> (u,) = vectors("u")
    >>> prove(norm(-2 * u) == 2 * norm(u))
    proved: norm(-2*u) == 2*norm(u)
    """
    return Term("norm", as_term(u, like=terms.VECTOR))


def sqrt(x: Any) -> Term:
    """The square root.

    Parameters
    ----------
    x : Term or exact number
        A number. Each step that uses the root must be able to show that x ≥ 0.

    Returns
    -------
    Term
        The root that is at least 0.

    Examples
    --------
    >>> from stablearn.proof import prove, reals, sqrt
    >>> (x,) = reals("x")
    >>> prove(2 * sqrt(x) <= 1 + x, given=[x >= 0])
    proved: 2*sqrt(x) <= 1 + x   (given x >= 0)
    """
    return Term("sqrt", as_term(x))


def exp(x: Any) -> Term:
    """The exponential function.

    Parameters
    ----------
    x : Term or exact number
        The exponent.

    Returns
    -------
    Term
        A positive term.

    Examples
    --------
    >>> from stablearn.proof import exp, prove, reals
    >>> (x,) = reals("x")
    >>> prove(1 - x <= exp(-x))
    proved: 1 - x <= exp(-x)
    """
    return Term("exp", as_term(x))


def log(x: Any) -> Term:
    """The natural logarithm.

    Parameters
    ----------
    x : Term or exact number
        A number. Each step that uses the logarithm must be able to show that x > 0.

    Returns
    -------
    Term
        The number whose exponential is x.

    Examples
    --------
    >>> from stablearn.proof import log, positives, prove
    >>> (a,) = positives("a")
    >>> prove(log(a) <= a - 1)
    proved: log(a) <= a - 1
    """
    return Term("log", as_term(x))


def maximum(x: Any, y: Any) -> Term:
    """The larger of two numbers.

    Parameters
    ----------
    x, y : Term or exact number
        The numbers.

    Returns
    -------
    Term
        Notation for ``(x + y + abs(x - y))/2``.

    Examples
    --------
    >>> from stablearn.proof import maximum, prove, reals
    >>> (x,) = reals("x")
    >>> prove(maximum(0, 1 - x) >= 0)
    proved: maximum(0, 1 - x) >= 0
    """
    x, y = as_term(x), as_term(y)
    return named(r"\max\{<0>, <1>\}", "maximum(<0>, <1>)", (x + y + abs(x - y)) / 2, x, y)


def minimum(x: Any, y: Any) -> Term:
    """The smaller of two numbers.

    Parameters
    ----------
    x, y : Term or exact number
        The numbers.

    Returns
    -------
    Term
        Notation for ``(x + y - abs(x - y))/2``.

    Examples
    --------
    >>> from stablearn.proof import minimum, prove, reals
    >>> (x,) = reals("x")
    >>> prove(minimum(x, 1) <= x)
    proved: minimum(x, 1) <= x
    """
    x, y = as_term(x), as_term(y)
    return named(r"\min\{<0>, <1>\}", "minimum(<0>, <1>)", (x + y - abs(x - y)) / 2, x, y)


def indicator(event: Term) -> Term:
    """1 if an inequality holds, and 0 if not.

    Parameters
    ----------
    event : Term
        One inequality, strict or not.

    Returns
    -------
    Term
        A real term.

    Examples
    --------
    >>> from stablearn.proof import indicator, maximum, prove, reals
    >>> (x,) = reals("x")
    >>> prove(indicator(x <= 0) <= maximum(0, 1 - x))
    proved: indicator(x <= 0) <= maximum(0, 1 - x)
    """
    require(
        meaning(as_claim(event)).op in ("le", "lt"),
        "An event is one inequality. Write a == b as abs(a - b) <= 0, and join two events with "
        "maximum or minimum.",
    )
    if meaning(event).op == "lt":
        left, right = meaning(event).args
        return named(r"\mathbf{1}[<0>]", "indicator(<0>)", 1 - indicator(right <= left), event)
    return Term("indicator", meaning(event))


def probability(variables: Term | list[Term], event: Term) -> Term:
    """The probability of an inequality: the mean of its indicator.

    Parameters
    ----------
    variables : Term or list of Term
        Examples, samples, indices or draws, which are drawn independently.
    event : Term
        One inequality, strict or not.

    Returns
    -------
    Term
        A real term.

    Examples
    --------
    >>> from stablearn.proof import examples, function, probability, prove
    >>> (z,), g = examples("z"), function("g", "example")
    >>> prove(probability(z, g(z) >= 2) <= probability(z, g(z) > 1))
    proved: probability([z], g(z) >= 2) <= probability([z], g(z) > 1)
    """
    return E(variables, indicator(event))


def named(latex: str, text: str, value: Term, *shown: Term) -> Term:
    """Notation: a term or claim that prints in a short form of your choosing.

    The checker sees only what it means.

    Parameters
    ----------
    latex, text : str
        How it prints when typeset, and as plain text. ``<0>``, ``<1>``, ... stand for the terms in
        ``shown``.
    value : Term
        What it means.
    *shown : Term
        Terms to print inside it.

    Returns
    -------
    Term
        A term equal to ``value``.

    Examples
    --------
    >>> from stablearn.proof import named, norm, prove, vectors
    >>> u, v = vectors("u v")
    >>> d = named("d(<0>, <1>)", "d(<0>, <1>)", norm(u - v), u, v)
    >>> prove(d <= norm(u) + norm(v))
    proved: d(u, v) <= norm(u) + norm(v)
    """
    slots = [int(slot) for slot in re.findall(r"<(\d+)>", latex + text)]
    require(all(slot < len(shown) for slot in slots), "The template has a slot with no value.")
    return Term("named", as_term(value), *shown, data=(latex, text))


def notation(latex: str, text: str, meaning: Callable[..., Any], *kinds: str) -> Term:
    """A function that is defined by a formula, and prints by its name.

    Parameters
    ----------
    latex, text : str
        How it prints when typeset, and as plain text. ``<0>``, ``<1>``, ... stand for its
        arguments.
    meaning : callable
        The formula, as a Python function. It is called once, on symbols.
    *kinds : str
        The kind of each argument, as in ``function``.

    Returns
    -------
    Term
        A function. Calling it never confuses an argument with a variable that the formula binds.

    Examples
    --------
    >>> from stablearn.proof import E, examples, function, notation, vectors
    >>> (z,), (u,) = examples("z"), vectors("u")
    >>> loss = function("ell", "vector", "example")
    >>> risk = notation("R(<0>)", "R(<0>)", lambda w: E(z, loss(w, z)), "vector")
    >>> risk(2 * u)
    R(2*u)
    """
    return as_function(lambda *args: named(latex, text, meaning(*args), *args), *kinds)


def event_of(probability: Term) -> Term:
    """The event in a probability or an indicator.

    Parameters
    ----------
    probability : Term
        A term made by ``probability`` or ``indicator``.

    Returns
    -------
    Term
        The inequality, as it was written.

    Examples
    --------
    >>> from stablearn.proof import event_of, examples, function, probability
    >>> (z,), g = examples("z"), function("g", "example")
    >>> event_of(probability(z, g(z) >= 2))
    g(z) >= 2
    """
    event = event_in(probability)
    if event is None:
        raise ProofError(f"{probability!r} is not a probability or an indicator.")
    return event


_placeholders = count(1000)
_USUAL_NAMES = {
    "vector": "w",
    "sample": "S",
    "example": "z",
    "index": "j",
    "natural": "t",
    "draws": "I",
}


def as_function(function: Term | Callable[..., Any], *kinds: str) -> Term:
    """A Python function of arguments of these kinds, as a term. It is called once, on symbols."""
    if isinstance(function, Term) and type(function.sort) is tuple:
        return function
    # Placeholders cannot collide with the variables that the function's closure mentions.
    placeholders = [variable(f"#{next(_placeholders)}", kind) for kind in kinds]
    try:
        inspect.signature(None if isinstance(function, Term) else function).bind(*kinds)  # type: ignore[arg-type]
    except TypeError:
        names = ", ".join(_USUAL_NAMES.get(kind, "x") for kind in kinds)
        raise ProofError(
            f"This needs a function of: {', '.join(kinds)}. Write it as lambda {names}: ..."
        ) from None
    body = as_term(function(*placeholders))
    parameters: list[Term] = []
    for kind in kinds:
        usual = variable(_USUAL_NAMES.get(kind, "x"), kind)
        parameters.append(fresh(usual, [*body.free, *parameters]))
    body = substitute(body, dict(zip(placeholders, parameters, strict=True)))
    return Term("lambda", *parameters, body)


def as_claim(claim: Any) -> Term:
    require(
        not isinstance(claim, bool),
        f"Python already evaluated this claim to {claim}, because it has no symbols in it. "
        "To compare plain numbers, make one a term: number(1) <= 2.",
    )
    require(
        isinstance(claim, Term) and claim.sort == CLAIM,
        f"Expected a claim such as x <= y, written with stablearn.proof's symbols, not {claim!r}.",
    )
    return claim


def as_list(items: Any) -> list[Any]:
    """Any number of things, one thing on its own, or None for none."""
    if isinstance(items, Iterable) and not isinstance(items, str):
        return list(items)
    return [] if items is None else [items]


def subterms(*roots: Term, under_binders: bool = True) -> Iterator[Term]:
    """Each distinct subterm, inner ones before outer ones. Notation counts as what it means."""
    seen: set[Term] = set()

    def visit(term: Term) -> Iterator[Term]:
        if term not in seen:
            seen.add(term)
            if under_binders or term.op not in BINDERS:
                for arg in term.args[:1] if term.op == "named" else term.args:
                    yield from visit(arg)
            yield term

    for root in roots:
        yield from visit(root)


def conditions(*claims: Term) -> Iterator[tuple[Term, Term]]:
    """Each division, root and logarithm in the claims, with what it needs to make sense."""
    for term in subterms(*claims):
        if term.op == "div":
            yield from ((term, factor != 0) for factor in _doubtful_factors(term.args[1]))
        elif term.op == "sqrt" and not term.args[0].sign:
            yield term, term.args[0] >= 0
        elif term.op == "log" and term.args[0].sign != terms.ABOVE_ZERO:
            yield term, term.args[0] > 0


def _doubtful_factors(divisor: Term) -> Iterator[Term]:
    if divisor.sign != terms.ABOVE_ZERO:
        if divisor.op in ("mul", "power"):
            for factor in divisor.args if divisor.op == "mul" else divisor.args[:1]:
                yield from _doubtful_factors(factor)
        else:
            yield divisor


def unfold(claim: Term) -> tuple[list[Term], list[Term], Term]:
    """The variables, premises and conclusion of "for all ..., if ..., then ..."."""
    variables, body = terms.peeled(claim, "forall")
    return variables, *terms.peeled(body, "implies")


def under_means(term: Term) -> tuple[list[Term], Term]:
    """The variables and body of nested means."""
    return terms.peeled(term, "mean")


def event_in(term: Term) -> Term | None:
    """The event, if the term is its indicator or its probability."""
    body = under_means(term)[1]
    strict = body.op == "named" and len(body.args) == 2 and meaning(body.args[1]).op == "lt"
    if strict and indicator(body.args[1]).args[0] is body.args[0]:
        return body.args[1]
    return meaning(body).args[0] if meaning(body).op == "indicator" else None


def is_relation(claim: Term) -> bool:
    return meaning(claim).op in ("le", "lt", "eq")


def slack(claim: Term) -> Term:
    """b - a, for a <= b, a < b or a == b."""
    left, right = meaning(claim).args
    return right - left
