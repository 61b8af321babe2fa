"""Each method alone, since `solve` would hide one that fails behind the next."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.linalg import norm
from scipy import sparse

import stablearn as sl
from stablearn.numerics.inputs import dense
from stablearn.numerics.solvers import active_set, batches, interior, neighbors
from stablearn.numerics.solvers.choice import ROUTES, Shape, follow
from stablearn.numerics.solvers.objective import goal, objective_of
from tests.numerics.precise import precise_minimizer

SMOOTH, KINKED = ["squared", "logistic", "huber"], ["hinge", "absolute"]
METHODS = {
    "newton.with_cholesky": SMOOTH,
    "newton.with_conjugate_gradients": SMOOTH,
    "row_space.for_ridge": ["squared"],
    "row_space.from_gram": SMOOTH,
    "row_space.from_qr": SMOOTH,
    "dual.minimize": SMOOTH + KINKED,
    "active_set.minimize": KINKED,
    "warm_active_set.screen": KINKED,
    "interior.minimize": KINKED,
    "multipliers.minimize": KINKED,
}
CASES = [(method, loss) for method, losses in METHODS.items() for loss in losses]


@np.errstate(all="ignore")
def alone(method, problem):
    """The weights, their bound, and whether that counts as converged."""
    f, route = objective_of(problem), next(r for r in ROUTES if r.method == method)
    f = replace(f, gram=dense(f.X @ f.X.T)) if method == "row_space.for_ridge" else f
    w, distance = follow(route, f, np.zeros(problem.d), 1e-8)
    return w, distance, distance <= goal(f, 1e-8, norm(w))


def shape_for(method):
    return (5, 9) if "row_space" in method else (14, 3)


def test_every_route_is_tested_here():
    assert {route.method for route in ROUTES} == set(METHODS)


@pytest.mark.parametrize("storage", [np.array, sparse.csr_array])
@pytest.mark.parametrize(("method", "loss"), CASES)
def test_each_method_reaches_the_minimizer(method, loss, storage, data):
    X, y = data(*shape_for(method))
    w, distance, converged = alone(method, sl.Problem(storage(X), y, loss, 0.3))
    assert converged and norm(w - precise_minimizer(sl.Problem(X, y, loss, 0.3), w)) <= distance


def in_other_units(rng, m, d, loss):
    """A problem with one thing scaled by up to 1e±12, or with a near dependence."""
    X, unit = rng.normal(size=(m, d)), 10.0 ** rng.integers(-12, 13)
    y, near = X[:, 0] + rng.normal(size=m), min(unit, 1 / unit)
    change = rng.choice(["column", "all", "target", "offset", "rows", "columns"])
    X[:, 0] = {"column": unit * X[:, 0], "offset": unit + X[:, 0]}.get(change, X[:, 0])
    X *= unit if change == "all" else 1
    y *= unit if change == "target" else 1
    if change == "rows":
        X[1], y[1] = X[0] + near * X[1], y[0]
    if change == "columns":
        X[:, 1] = X[:, 0] + near * X[:, 1]
    y = np.sign(y) if sl.get_loss(loss).classification else y
    return sl.Problem(X, y, loss, 10.0 ** rng.choice([-8, -4, -2, 0]))


@pytest.mark.parametrize(("method", "loss"), CASES)
def test_certificates_hold_in_any_units(method, loss):
    rng, certified = np.random.default_rng(0), 0
    for _ in range(10 if "multipliers" in method else 30):
        problem = in_other_units(rng, *shape_for(method), loss)
        w, distance, converged = alone(method, problem)
        if converged:
            error = w - precise_minimizer(problem, w)
            assert norm(error) <= distance
            assert abs(problem.X @ error).max() <= 1e-4 * abs(problem.y).mean()
            certified += 1
    assert certified


@pytest.mark.parametrize("unit", [1e-12, 1e-6])
@pytest.mark.parametrize("storage", [np.array, sparse.csr_array])
def test_a_small_target_costs_no_digits(storage, unit, data):
    X, y = data(500, 450)
    X = storage(X * (abs(X) > 1.7))
    for loss, lam in ("squared", 0.1), ("absolute", 0.1 / unit):
        fit = sl.rlm(sl.Problem(X, unit * y, loss, lam))
        assert fit.converged
        assert norm(fit.w / unit - sl.rlm(sl.Problem(X, y, loss, 0.1)).w) <= 2e-7


def test_a_time_in_milliseconds_is_a_feature_like_any_other(loss, data):
    X, y = data(14, 3)
    X[:, 0] = 1.7e12 + 1e10 * X[:, 0]
    fit = sl.rlm(problem := sl.Problem(X, y, loss, 0.01))
    assert fit.converged and abs(X @ (fit.w - precise_minimizer(problem, fit.w))).max() <= 1e-6


@pytest.mark.parametrize(
    ("shape", "density", "loss", "lam", "first"),
    [
        ((200, 10), 1, "logistic", 1e-3, "newton.with_cholesky"),
        ((200, 10), 1, "hinge", 1e-3, "active_set.minimize"),
        ((20_000, 10), 1, "hinge", 1e-3, "warm_active_set.screen"),
        ((500, 450), 1, "squared", 1e-1, "newton.with_conjugate_gradients"),
        ((500, 450), 1, "logistic", 1e-3, "dual.minimize"),
        ((50, 4000), 1, "logistic", 1e-6, "row_space.from_gram"),
        ((20, 100), 1, "logistic", 1e-6, "row_space.from_qr"),
        ((1000, 4000), 0.01, "hinge", 1e-3, "dual.minimize"),
    ],
)
def test_the_table_s_first_choice_is_enough(shape, density, loss, lam, first, data):
    X, y = data(*shape)
    X *= (np.random.default_rng(1).random(shape) < density) / (density * shape[1]) ** 0.5
    problem = sl.Problem(X if density == 1 else sparse.csr_array(X), y, loss, lam)
    assert next(r.method for r in ROUTES if r.suits(Shape(objective_of(problem)))) == first
    assert alone(first, problem)[2]


@pytest.mark.parametrize("shape", [(30, 3), (6, 60)])
def test_refits_and_batches_need_no_fallback(loss, shape, data, monkeypatch):
    (m, d), (X, y) = shape, data(2 * shape[0], shape[1])
    X /= d**0.5  # rows of about unit length, so that one example changes little
    swapped = [np.where(np.arange(m) == i, m + i, np.arange(m)) for i in range(m)]
    truth = np.array([sl.rlm(sl.Problem(X[rows], y[rows], loss, 1)).w for rows in swapped])
    w = sl.rlm(sl.Problem(X[:m], y[:m], loss, 1)).w
    f = replace(objective_of(sl.Problem(X, y, loss, 1)), share=(np.arange(2 * m) < m) / m)
    for module in neighbors, batches:
        monkeypatch.setattr(module, "solve", None)
    for W, errors in (
        neighbors.Neighbors(f, m, w, 1e-8)(np.arange(m)),
        batches.solve_batch(X[swapped], y[swapped], f.loss, 1),
    ):
        assert np.max(errors) <= 1e-8 and norm(W - truth, axis=1).max() <= 2e-8


def test_the_active_set_method_goes_on_from_where_it_stopped_for_ctrl_c(data, monkeypatch):
    problem = sl.Problem(*data(200, 30), "hinge", 1e-3)
    whole = alone("active_set.minimize", problem)[0]
    monkeypatch.setattr(active_set, "steps_at_once", lambda m, d: 3)
    w, _, converged = alone("active_set.minimize", problem)
    assert converged and norm(w - whole) <= 2e-8


@pytest.mark.filterwarnings("ignore::stablearn.ConvergenceWarning")
@pytest.mark.parametrize("own", [False, True])
def test_nearly_dependent_sparse_rows_are_not_certified_too_soon(own):
    """Each pair of rows (1, 0) and (1, 1e-7) is fitted exactly, by the weights (100, 0)."""
    I, loss = sparse.eye_array(300), sl.get_loss("absolute")
    X = sparse.block_array([[I, None], [I, 1e-7 * I]])
    loss = sl.Loss(loss.value, loss.derivative) if own else loss
    problem = sl.Problem(X, np.full(600, 100), loss, 1e-6)
    fit, truth = sl.rlm(problem), np.repeat([100, 0], 300)
    assert norm(fit.w - truth) <= fit.distance
    w, distance, _ = alone("dual.minimize", sl.Problem(X, problem.y, "absolute", 1e-6))
    assert norm(w - truth) <= distance


@pytest.mark.parametrize("loss", KINKED)
def test_the_interior_method_finds_the_kinks_of_raw_pixels(loss, monkeypatch):
    """The active-set method would also finish from a poor start, so allow it only a few steps."""
    rng = np.random.default_rng(0)
    problem = sl.Problem(rng.integers(256, size=(700, 150)), rng.choice([-1, 1], 700), loss, 0.01)
    first = next(r.method for r in ROUTES if r.suits(Shape(objective_of(problem))))

    def briefly(problem, point):
        return active_set.descend(problem, point, active_set.workspace(700, 150), 20, False)

    monkeypatch.setattr(interior, "finish", briefly)
    assert first == "interior.minimize" and alone(first, problem)[2]


def test_a_large_sample_with_every_example_at_its_kink(data):
    X = 100 * data(1100, 112)[0]
    fit = sl.rlm(sl.Problem(X, X.sum(axis=1), "absolute", 1e-3))
    assert fit.converged and norm(fit.w - 1) <= 1e-8


@pytest.mark.parametrize("loss", KINKED)
def test_refits_on_the_nearest_rows_notice_a_far_row_that_crosses(loss, data, monkeypatch):
    X, y = data(600, 2)
    X[300:] *= 30  # each replacement moves the weights a long way
    swapped = [np.where(np.arange(300) == i, 300 + i, np.arange(300)) for i in range(20)]
    truth = [sl.rlm(sl.Problem(X[rows], y[rows], loss, 1e-3)).w for rows in swapped]
    f = replace(objective_of(sl.Problem(X, y, loss, 1e-3)), share=(np.arange(600) < 300) / 300)
    monkeypatch.setattr(neighbors, "solve", None)
    W, errors = neighbors.Neighbors(f, 300, np.zeros(2), 1e-8)(np.arange(20))
    assert errors.max() <= 1e-8 and norm(W - truth, axis=1).max() <= 2e-8
