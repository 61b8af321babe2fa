"""The closed forms alone, since `refit_all` would hide a failure behind its other methods."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.linalg import norm
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.linear_model import RidgeCV

import stablearn as sl
from stablearn.numerics.solvers import neighbors, ridge
from stablearn.numerics.solvers.objective import goal, objective_of
from tests.numerics.precise import precise_minimizer
from tests.numerics.solvers.test_routes import in_other_units


@pytest.mark.parametrize(
    ("form", "m", "rows", "d"),
    [(ridge.tall, 6, 6, 3), (ridge.tall, 5, 10, 3), (ridge.wide, 4, 4, 6)],
)
@np.errstate(all="ignore")
def test_bounds_hold_in_any_units(form, m, rows, d):
    rng, certified, trials = np.random.default_rng(0), 0, 60
    for _ in range(trials):
        both = in_other_units(rng, rows, d, "squared")
        X, y, lam = both.X, both.y, both.lam
        whole = sl.Problem(X[:m], y[:m], "squared", lam)
        f = replace(objective_of(both), share=(np.arange(rows) < m) / (m - (rows == m)))
        v, error, predictions, distances, bounds = form(objective_of(whole), f, 1e-8)
        wanted = goal(f, 1e-8, norm(v))
        assert norm(v - precise_minimizer(whole, v)) <= error / 1e-8 * wanted
        for i in np.flatnonzero(bounds <= wanted):
            others = np.append(np.delete(np.arange(m), i), np.arange(m + i, rows, m))
            truth = precise_minimizer(sl.Problem(X[others], y[others], "squared", lam), v)
            assert abs(predictions[i] - X[i] @ truth) <= 2 * bounds[i] * norm(X[i])
            assert abs(distances[i] - norm(truth - v)) <= bounds[i] + wanted
            certified += 1
    assert certified > trials * m / 2


@pytest.fixture
def no_fallback(monkeypatch):
    monkeypatch.setattr(neighbors.Neighbors, "__call__", None)


@pytest.mark.parametrize("name", ["tall and sparse", "wide and sparse", "raw", "raw and wide"])
def test_leave_one_out_needs_no_refits(name, no_fallback):
    rng = np.random.default_rng(0)
    X = {
        "tall and sparse": sparse.random_array((3000, 150), density=0.05, rng=0, format="csr"),
        "wide and sparse": sparse.random_array((200, 3000), density=0.01, rng=0, format="csr"),
        "raw": sl.breast_cancer(scaled=False).X,
        "raw and wide": rng.integers(256, size=(100, 500)) * 1.0,
    }[name]
    m, y = X.shape[0], rng.normal(size=X.shape[0])
    refits = sl.leave_one_out(sl.Problem(X, y, "squared", 1e-3))
    peer = RidgeCV([2e-3 * (m - 1)], fit_intercept=False, store_cv_results=True).fit(X, y)
    assert refits.converged
    assert_allclose(refits.losses, peer.cv_results_[:, 0] / 2, atol=1e-4)


@pytest.mark.parametrize("lam", [1e-2, 1e-5])
def test_kernel_ridge_needs_no_refits(lam, data, no_fallback):
    X, y = data(400, 3)
    problem = sl.KernelProblem(X, y, "squared", lam)
    refits, K = sl.leave_one_out(problem), problem.gram()
    alone = K[0, 1:] @ np.linalg.solve(K[1:, 1:] + 2 * lam * 399 * np.eye(399), y[1:])
    assert refits.converged and refits.losses[0] == pytest.approx((alone - y[0]) ** 2 / 2)


def test_identical_examples_do_not_move_the_weights():
    for X in np.ones((5, 2)), np.ones((3, 7)):
        assert sl.leave_one_out(sl.Problem(X, np.ones(len(X)))).output_stability() == 0
