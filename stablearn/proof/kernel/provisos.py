"""What a Fact rests on besides its hypotheses: the expectations in its derivation must exist."""

from collections.abc import Iterator
from functools import lru_cache

from .normal import normal
from .rules import Fact, facts_in
from .terms import EXAMPLE, SAMPLE, Term, meaning, peeled, substitute


def derivation(fact: Fact) -> list[Fact]:
    """Every Fact behind this one, each after those that it uses."""
    ordered: dict[Fact, None] = {}
    stack = [fact]
    while stack:
        missing = [f for f in facts_in(stack[-1].inputs) if f not in ordered]
        if missing:
            stack += reversed(missing)
        else:
            ordered[stack.pop()] = None
    return list(ordered)


@lru_cache(256)  # a page asks for each result's several times
def means(fact: Fact) -> tuple[Term, ...]:
    """The means over D in a derivation, leaving out those whose terms are already listed."""
    found: dict[Fact, dict[Term, None]] = {}
    for step in derivation(fact):
        inherited = [mean for premise in facts_in(step.inputs) for mean in found[premise]]
        if values := _values(step):
            inherited = [inner for mean in inherited for inner in _in(substitute(mean, values))]
        weights = step.inputs[0] if step.rule == "contradiction" else ()
        found[step] = dict.fromkeys([*_in(step.claim, *weights), *inherited])
    listed, covered = [], set[Term]()
    # Means as someone wrote them come before those that the algebra renamed.
    every = [*_in(fact.claim, *fact.hypotheses), *found[fact]]
    for mean in sorted(every, key=lambda mean: mean.args[0].data[0].startswith("#")):
        atoms = {atom for monomial in normal(mean) for atom, _ in monomial if _doubtful(atom)}
        if not atoms <= covered:
            listed.append(mean)
            covered |= atoms
    return tuple(listed)


def _values(step: Fact) -> dict[Term, Term]:
    """What a step puts for the symbols of its premise, and so of the premise's derivation."""
    if step.rule == "substitute":
        return dict(zip(*step.inputs[1:], strict=True))
    if step.rule == "specialize":
        general, value = step.inputs
        bound = meaning(general.claim).args[0]
        if all(bound not in hypothesis.free for hypothesis in general.hypotheses):
            return {bound: value}
    return {}


def _in(*terms: Term) -> Iterator[Term]:
    """The means in these terms. Nested means with nothing between them count as one."""
    seen, waiting = set(), list(reversed(terms))
    while waiting:
        term = meaning(waiting.pop())
        if term not in seen:
            seen.add(term)
            if term.op == "mean":
                yield term
                waiting.append(peeled(term, "mean")[1])
            else:
                waiting += reversed(term.args)


def _doubtful(atom: Term) -> bool:
    """A probability always exists, and so does a mean over finitely many indices."""
    bound, body = peeled(atom, "mean")
    return any(v.sort in (SAMPLE, EXAMPLE) for v in bound) and body.op != "indicator"
