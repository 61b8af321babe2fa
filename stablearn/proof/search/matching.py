"""Using a "for all" statement at the points that a step itself mentions."""

from collections.abc import Iterator, Sequence
from functools import reduce

from ..kernel import rules
from ..kernel.rules import Fact
from ..kernel.terms import POSITIVE, RANDOM, Term, fits, kind_of, meaning, peeled
from ..syntax import subterms

_MAX_INSTANCES = 16  # of one statement
Values = dict[Term, Term]


def instances(fact: Fact, about: Sequence[Term]) -> Iterator[Fact]:
    """The instances whose function calls, longest first, are written in `about`."""
    variables, body = peeled(fact.claim, "forall")
    calls = [term for term in subterms(*about) if term.op == "apply"]
    found: list[Values] = [{}]
    for pattern in sorted(subterms(body), key=lambda term: -term.size):
        if pattern.op == "apply" and any(
            v in pattern.free and v not in found[0] for v in variables
        ):
            tried = ((known, call) for known in found for call in calls)
            more = (_match(pattern, call, set(variables), known) for known, call in tried)
            found = [values for values in more if values][:_MAX_INSTANCES] or found
    # An example, sample or position that no call pins down stays as it is, to be averaged over.
    loose = {v: v for v in variables if v.sort in RANDOM or v not in meaning(body).free}
    for values in (loose | values for values in found):
        if variables and all(variable in values for variable in variables):
            yield reduce(rules.specialize, [values[variable] for variable in variables], fact)


def _match(pattern: Term, term: Term, variables: set[Term], known: Values) -> Values | None:
    """More values for the variables, under which the pattern is the term."""
    pattern = meaning(pattern)
    if pattern in variables:
        suits = fits(term, kind_of(pattern)) and (kind_of(pattern) != POSITIVE or term.sign > 1)
        agrees = suits and rules.same(known.get(pattern, term), term)
        return {**known, pattern: term} if agrees else None
    term = meaning(term)
    if (pattern.op, pattern.data, len(pattern.args)) != (term.op, term.data, len(term.args)):
        return None
    for part, other in zip(pattern.args, term.args, strict=True):
        if (more := _match(part, other, variables, known)) is None:
            return None
        known = more
    return known
