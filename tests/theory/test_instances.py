"""An instance shows that a theorem's hypotheses can hold in a world where something happens."""

from dataclasses import replace
from fractions import Fraction
from itertools import product

import pytest

from stablearn import theory
from stablearn.proof import Model, ProofError, forall, function, implies, naturals, number
from stablearn.proof.evaluation import Undecided
from stablearn.proof.syntax import is_relation, subterms
from stablearn.theory import Theorem, instances
from stablearn.theory.paper.ch08_optimizers import sgd
from stablearn.theory.paper_setting import I, T, output
from stablearn.theory.recursions import clause, solve
from stablearn.theory.results import Instance
from stablearn.theory.setting import LIPSCHITZ, SMOOTH, A, beta, gradient, loss, rho, w

THEOREMS = {name: r for name, r in theory.RESULTS.items() if isinstance(r, Theorem)}
# It proves that a Lipschitz squared loss is constant, so it can have no other instance.
del THEOREMS["unbounded_slope"]


def varies(model, function, kind):
    """Does the function's value depend on its arguments of this kind? Time is taken to be 2."""
    choices = {
        "vector": [Model({w: [k]}).ground(w) for k in (0, 1)],
        "example": list(model.distribution),
        "sample": list(product(model.distribution, repeat=min(model.m, 3))),
        "draws": list(product(range(model.m), repeat=model.horizon)),
    }
    kinds, seen = function.sort[0], {}
    for arguments in product(*(choices.get(k, [number(2)]) for k in kinds)):
        value = model.values[function](*arguments)
        value = [model.value(number(x)) for x in (value if isinstance(value, list) else [value])]
        others = repr([a for a, k in zip(arguments, kinds, strict=True) if k != kind])
        if seen.setdefault(others, value) != value:
            return True
    return False


def dull(theorem):
    """Why nothing happens in a theorem's instance, or None."""
    model = theorem.confirmed.model
    parts = list(subterms(theorem.claim, *theorem.given))
    symbols = {symbol for part in parts for symbol in part.free}
    if loss in symbols and not varies(model, loss, "vector"):
        return "the loss is constant"
    if any(s.sort in ("sample", "example") for s in symbols) and len(model.distribution) == 1:
        return "all examples are alike"
    runs = [s for s in symbols if s.op == "function" and "draws" in s.sort[0] and s in model.values]
    random = any(part.op in ("mean", "get") and part.args[0].sort == "draws" for part in parts)
    if random and not any(varies(model, run, "draws") for run in runs):
        return "no draw matters"
    try:
        sides = [theorem.claim.left, theorem.claim.right] if is_relation(theorem.claim) else []
        if sides and all(side.sort == "real" and model.value(side) == 0 for side in sides):
            return "both sides are zero"
    except Undecided:  # a symbol is left free, or the run is too long to enumerate
        pass
    return None


@pytest.mark.parametrize("name", THEOREMS)
def test_something_happens_in_each_instance(name):
    assert dull(THEOREMS[name]) is None


def test_dull_instances_are_noticed():
    at_rest = {loss: lambda w, z: 0, gradient: lambda w, z: [0], A: lambda S: [0], T: 2}
    exact = {output: lambda S, I: [Fraction(sum(S), 4)]}
    for theorem, instance, why in [
        (theory.sgd_rate, instances.linear(values=at_rest), "the loss is constant"),
        (theory.sgd_rate, instances.linear(values={T: 2}, chance=1), "all examples are alike"),
        (theory.sgd_rate, instances.linear(1, values={T: 2}, horizon=2), "no draw matters"),
        (theory.corollary_3_4, theory.corollary_3_4.instance.but("", exact), "no draw matters"),
        (theory.rlm_growth, instances.linear(values={w: [Fraction(1, 2)]}), "both sides are zero"),
    ]:
        assert dull(replace(theorem, instance=instance)) == why


def test_a_run_left_to_its_hypotheses_is_the_run_worked_out_by_hand():
    # With steps 1/(2(t + 1)) on the loss -zw, w_T is half the mean of the examples drawn.
    model = theory.sgd_rate.confirmed.model
    for draws, expected in [((0, 1), Fraction(1, 2)), ((0, 2), 0), ((2, 2), Fraction(-1, 2))]:
        assert model.value(model.ground(sgd.w_(2), {I: draws})[0]) == expected
    # Its mean is the minimizer 1/6, and its variance is (8/9) / (4 T).
    assert model.value(theory.sgd_rate.claim.left) == Fraction(1, 9)


t, n = naturals("t n")
a, b = function("a", "natural"), function("b", "natural")


@pytest.mark.parametrize(
    "hypothesis",
    [
        forall(t, a(t + 1) == a(t + 1) + 1),
        forall(t, a(t + 1) == a(t + 2)),
        forall([t, n], a(t + 1) == n),
        forall(t, a(t + 1) <= a(t)),
        forall(t, a(t) == t),
        forall(t, implies(t >= 2, a(t + 1) == a(t))),
        forall(t, implies(t >= 1, t <= 3, a(t + 1) == a(t))),
        forall(t, a(0) == t),
        a(0) == a(0) + 1,
    ],
)
def test_only_a_true_recursion_goes_unchecked(hypothesis):
    assert clause(hypothesis) is None
    assert len(solve(Model({}), [hypothesis])[1]) == 1


def test_recursions_that_may_have_no_solution_are_refused():
    with pytest.raises(ProofError, match="in two ways"):
        solve(Model({}), [a(0) == 0, a(0) == 1])
    with pytest.raises(ProofError, match="in two ways"):
        solve(Model({}), [a(1) == 0, forall(t, a(t + 1) == 1)])
    with pytest.raises(ProofError, match="defined after it"):
        solve(Model({}), [a(0) == b(0) + 1, b(0) == a(0)])


def test_a_run_may_start_at_one():
    model, remaining = solve(
        Model({}), [a(1) == 5, forall(t, implies(t >= 1, a(t + 1) == a(t) + t))]
    )
    assert remaining == [] and [model.value(a(k)) for k in (1, 2, 3)] == [5, 6, 8]


def test_the_hinge_confirms_no_false_constant():
    hinge = instances.hinge(2, 1, {rho: Fraction(9, 10), beta: Fraction(9, 10)})
    for claim in LIPSCHITZ, SMOOTH:
        with pytest.raises(ProofError):
            hinge.confirm(claim)


def test_a_hypothesis_about_the_first_steps_is_checked_at_each_of_them():
    model, _ = solve(Model({T: 3}), [a(0) == 0, forall(t, a(t + 1) == a(t) + 1)])
    Instance("", model).confirm(forall(t, implies(t < T, a(t) <= 2)))
    with pytest.raises(ProofError, match="fails in the instance"):
        Instance("", model).confirm(forall(t, implies(t < T, a(t) <= 1)))


def test_with_no_instance_the_hypotheses_must_hold_at_all_values():
    def theorem(given):
        return Theorem("Own", "", given=[given], claim=given)(lambda p: p.qed())

    assert theorem(rho > 0).status == "proved"
    with pytest.raises(ProofError, match="not confirmed in its instance: no particular values"):
        _ = theorem(rho > 1).status


def test_an_instance_that_breaks_a_hypothesis_names_both():
    broken = replace(
        theory.distance, instance=theory.distance.instance.but("halved", {rho: Fraction(1, 2)})
    )
    with pytest.raises(ProofError, match="the loss is rho-Lipschitz was not confirmed.*halved"):
        _ = broken.status
