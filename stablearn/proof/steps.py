"""Deciding one step: it is proved, it does not follow, or it is not established."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

from .derived import budget, by_inequalities, either_way, mean
from .kernel import rules
from .kernel.limits import TooLarge, at_most
from .kernel.rules import Fact, same
from .kernel.terms import FALSE, POSITIVE, REAL, Term, fresh, kind_of, meaning, substitute
from .refusals import Contradictory, NotEstablished, refusal
from .search import averages, counterexamples, matching
from .search.prover import FULL, QUICK, Prover
from .syntax import conditions, is_relation, subterms

MAX_CITED = 200
_MAX_CASES, _MAX_EVENTS = 2, 5
MAX_WORK = 2_000_000  # for all of one step
_SEARCH_WORK, _SECOND_WORK = 600_000, 1_000_000


def establish(
    claim: Term,
    cited: Sequence[Fact],
    squares: Sequence[Term] = (),
    context: Sequence[Fact] = (),
) -> Fact:
    """Derive the claim from the cited facts, or raise a ProofError that says what is wrong.

    The hypotheses in `context` serve only to show that its divisions and roots make sense.
    """
    at_most(len(cited), MAX_CITED, "the number of facts in one step")
    core = meaning(claim)
    if not is_relation(core) and (known := _among(claim, cited)):
        return known
    if core.op == "forall":
        bound, body = core.args
        assumed = {s for fact in cited for hypothesis in fact.hypotheses for s in hypothesis.free}
        if bound in assumed:  # the variable outside is another one than the variable bound here
            renamed = fresh(bound, assumed.union(body.free, *(fact.claim.free for fact in cited)))
            bound, body = renamed, substitute(body, {bound: renamed})
        fact = rules.generalize(establish(body, cited, squares, context), bound)
        return rules.restate(fact, claim)
    if core.op == "implies":
        premise, conclusion = core.args
        fact = establish(conclusion, [*cited, rules.assume(premise)], squares, context)
        return rules.restate(rules.discharge(fact, premise), claim)
    facts, unused = _sorted(cited)
    _check_meaningful(claim, [*facts, *_signs(claim, context)])
    if known := _among(claim, [*facts, *unused]):
        return known
    if not is_relation(claim):
        raise NotEstablished(f"Not established: {claim!r} is not among the facts cited.")
    rules.assume(claim)  # a claim past the kernel's limits is refused here, with the limit named
    if proof := _by_cases(claim, facts, unused, squares):
        return proof
    everything = [*facts, *unused]
    error = refusal(claim, everything, _doubts(facts))
    if isinstance(error, NotEstablished):
        with suppress(TooLarge), budget(_SECOND_WORK):
            if proof := _second_look(claim, everything, squares, again=False):
                return proof
    raise error


def _sorted(cited: Sequence[Fact]) -> tuple[list[Fact], list[Fact]]:
    """The relations that the cited facts give, and the facts that give none."""
    facts = [fact for fact in cited if is_relation(fact.claim)]
    unused: list[Fact] = []
    for fact in cited:
        if not is_relation(fact.claim):
            fact = _detached(fact, cited, facts)
            (facts if is_relation(fact.claim) else unused).append(fact)
    return facts, unused


def _second_look(
    claim: Term, cited: Sequence[Fact], squares: Sequence[Term], again: bool = True
) -> Fact | None:
    """Try what a reader does unasked: use general facts here, average, and split on events.

    With nothing new to use, the plain search runs only if `again` is set.
    """
    about = [claim, *(fact.claim for fact in cited if is_relation(fact.claim))]
    matched = [instance for fact in cited for instance in matching.instances(fact, about)]
    facts, unused = _sorted([*cited, *matched])
    assumed = frozenset(s for fact in cited for h in fact.hypotheses for s in h.free)
    for point in islice(averages.points(claim, assumed), meaning(claim).op != "lt"):
        if proof := _second_look(averages.at_a_point(claim, point), cited, squares):
            return rules.restate(mean(proof, point), claim)
    more = []
    if any(term.op == "mean" for term in subterms(claim, *(fact.claim for fact in facts))):
        more = [average for fact in facts for average in averages.averaged(fact, claim)]
        known = [fact.claim for fact in (*facts, *more)]
        for pointwise, over in averages.tails(claim, known):
            if assumed.isdisjoint(over) and (proof := _at_each_point(pointwise, cited)):
                more.append(mean(proof, *over))
        more += averages.jensen([claim, *known])
    if not (again or matched or more or _events(claim)):
        return None
    return _by_cases(claim, facts + more, unused, squares, _events(claim))


def _at_each_point(claim: Term, cited: Sequence[Fact]) -> Fact | None:
    matched = [instance for fact in cited for instance in matching.instances(fact, [claim])]
    return _by_cases(claim, *_sorted([*cited, *matched]), (), _events(claim))


def _events(claim: Term) -> list[Term]:
    found = [
        term.args[0] for term in subterms(claim, under_binders=False) if term.op == "indicator"
    ]
    return found[:_MAX_EVENTS]


def _premise(fact: Fact) -> Term | None:
    claim = meaning(fact.claim)
    splits = claim.op == "implies" and meaning(claim.args[0]).op in ("le", "lt")
    return claim.args[0] if splits else None


def _by_cases(
    claim: Term,
    facts: list[Fact],
    unused: list[Fact],
    squares: Sequence[Term],
    events: Sequence[Term] = (),
) -> Fact | None:
    """Prove the claim with and without each event, and each premise of an "if ..., then ..."."""
    conditional = [fact for fact in unused if _premise(fact) is not None]
    case = _premise(conditional[0]) if 0 < len(conditional) <= _MAX_CASES else None
    case = events[0] if events else case
    if case is None or meaning(claim).args[0].sort != REAL:
        return _search(claim, facts, squares)
    if meaning(claim).op == "eq":
        return by_inequalities(claim, lambda half: _by_cases(half, facts, unused, squares, events))

    def branch(case: Fact, pending: list[Fact]) -> Fact | None:
        return _by_cases(claim, *_sorted([*facts, case, *pending]), squares, events[1:])

    opposite = rules.negation(case)
    for decided in (case, opposite) if events else ():
        if known := _search(decided, facts, squares):
            return branch(known, conditional)
    so = branch(rules.assume(case), conditional)
    otherwise = so and branch(rules.assume(opposite), conditional[not events :])
    if so and otherwise:
        return either_way(case, so, otherwise)
    return None if events else _search(claim, facts, squares)


def _signs(claim: Term, context: Sequence[Fact]) -> Iterator[Fact]:
    """Instances of hypotheses such as "loss(w, z) >= 0 for all w and z" under a root or divisor."""
    needed = [condition for _, condition in conditions(claim)]
    for general in context if needed else ():
        for fact in matching.instances(general, needed):
            if is_relation(fact.claim):
                yield fact
                yield from averages.averaged(fact, claim)


def _among(claim: Term, facts: Sequence[Fact]) -> Fact | None:
    return next((rules.restate(fact, claim) for fact in facts if same(fact.claim, claim)), None)


def _detached(fact: Fact, cited: Sequence[Fact], relations: list[Fact]) -> Fact:
    """Use "if P then Q" as Q, when P can be shown."""
    while meaning(fact.claim).op == "implies":
        premise = meaning(fact.claim).args[0]
        proof = _among(premise, cited) or (is_relation(premise) and attempt(premise, relations))
        if not proof:
            break
        fact = rules.apply(fact, proof)
    return fact


def attempt(claim: Term, facts: Sequence[Fact]) -> Fact | None:
    """A proof of a side condition, if one comes without much effort."""
    with budget(_SEARCH_WORK):
        return Prover(facts, claim).side_condition(claim)


def _check_meaningful(claim: Term, facts: Sequence[Fact]) -> None:
    for term, needed in conditions(claim):
        inside = needed.args[1]
        signs = [inside > 0, inside < 0] if term.op == "div" else []
        if not any(attempt(condition, facts) for condition in [*signs, needed]):
            trouble = {
                "div": f"divides by {inside!r}, which may be zero",
                "sqrt": f"takes the square root of {inside!r}, which may be negative",
                "log": f"takes the logarithm of {inside!r}, which may not be positive",
            }
            raise NotEstablished(
                f"Not established: {term!r} {trouble[term.op]}. Assume or first prove {needed!r}, "
                "or declare the variables with positives()."
            )


def _search(claim: Term, facts: list[Fact], squares: Sequence[Term]) -> Fact | None:
    """A quick search, and a long one unless a counterexample shows it to be hopeless."""
    with suppress(TooLarge):
        with budget(_SEARCH_WORK):
            prover = Prover(facts, claim, squares)
            if proof := prover.prove(claim, QUICK):
                return proof
        if counterexamples.satisfy([fact.claim for fact in facts], claim) is None:
            with budget(_SEARCH_WORK):
                return prover.prove(claim, FULL)
    return None


def _doubts(facts: list[Fact]) -> list[str]:
    """What is wrong with a hypothesis that may itself divide by zero, or the like."""
    try:
        for fact in (fact for fact in facts if fact.rule == "assume"):
            _check_meaningful(fact.claim, [other for other in facts if other is not fact])
    except NotEstablished as error:
        return [str(error).replace("Not established:", "In a hypothesis,", 1)]
    except TooLarge:
        pass
    return []


def check_consistent(claims: Sequence[Term]) -> None:
    """Raise Contradictory if the claims without a "for all" can be seen to exclude each other."""
    claims = [c for c in claims if all(term.op != "forall" for term in subterms(c))]
    if not claims or counterexamples.satisfy(_without_definitions(claims)) is not None:
        return
    try:
        with budget(_SEARCH_WORK):
            absurdity = Prover(
                map(rules.assume, filter(is_relation, claims)), FALSE
            ).contradiction()
    except TooLarge:
        absurdity = None
    if absurdity or counterexamples.impossible(claims):
        guilty = absurdity.hypotheses if absurdity else claims
        raise Contradictory(
            f"The hypotheses are contradictory: no values satisfy {', '.join(map(repr, guilty))}. "
            "Anything would follow from them, so nothing is proved."
        )


def _without_definitions(claims: list[Term]) -> list[Term]:
    """Write out each positive symbol that an equation defines, which no sample would meet."""
    for claim in claims:
        if meaning(claim).op == "eq":
            symbol, value = meaning(claim).args
            defined = symbol.op == "variable" and symbol not in value.free
            if defined and kind_of(symbol) == POSITIVE:
                rest = [substitute(c, {symbol: value}) for c in claims if c is not claim]
                return _without_definitions([*rest, value > 0])
    return claims
