import pickle
import tracemalloc

import numpy as np
import pytest
from joblib import wrap_non_picklable_objects
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.linear_model import Ridge, RidgeCV

import stablearn as sl

pytestmark = pytest.mark.filterwarnings("error", "ignore::ResourceWarning")


def assert_same(fast, slow):
    assert fast.converged and slow.converged is None
    assert np.linalg.norm(fast.weights - slow.weights, axis=1).max() <= 2e-8
    assert_allclose(fast.distances, slow.distances, atol=4e-8)
    assert_allclose(fast.loss_changes, slow.loss_changes, atol=1e-6)


@pytest.mark.parametrize("lam", [1, 1e-2, 1e-5])
@pytest.mark.parametrize(("m", "d"), [(2, 1), (40, 4), (7, 60)])
def test_fast_refits_equal_refitting_from_scratch(loss, m, d, lam, data):
    X, y = data(2 * m + 1, d)
    X[m], X[-2], X[-1] = X[0], 0, X[1]
    problem = sl.Problem(X[:m], y[:m], loss, lam)

    def plain(X, y):
        return sl.rlm(sl.Problem(X, y, loss, lam))

    new = X[m + 1 :], y[m + 1 :]
    assert_same(sl.replace_one(problem, *new), sl.replace_one(problem, *new, plain))
    assert_same(sl.leave_one_out(problem), sl.leave_one_out(problem, plain))
    assert_allclose(
        sl.leave_one_out(problem, normalization="m").weights,
        sl.leave_one_out(problem, sl.RLM(loss, lam * m / (m - 1))).weights,
        atol=2e-8,
    )


def test_replacing_an_example_by_itself_changes_nothing(loss, data):
    X, y = data(600, 40)  # several blocks
    assert sl.replace_one(sl.Problem(X, y, loss, 0.1), X, y).distances.max() <= 2e-8


def test_ridge_agrees_with_scikit_learn(data):
    (X, y), lam = data(30, 5), 0.03
    options = {"fit_intercept": False}
    peer = RidgeCV(alphas=[2 * lam * 29], store_cv_results=True, **options).fit(X, y)
    problem = sl.Problem(X, y, "squared", lam)
    assert_allclose(sl.leave_one_out(problem).losses, peer.cv_results_[:, 0] / 2)
    refits = sl.leave_one_out(problem, Ridge(alpha=2 * lam * 29, **options).fit)
    assert_allclose(refits.losses, peer.cv_results_[:, 0] / 2)
    with pytest.raises(ValueError, match="predictor"):
        _ = refits.distances


def test_the_sharp_distance_bound_is_attained():
    """In the linear part of the hinge, flipping a label moves w by exactly ρ/(λm)."""
    refits = sl.replace_one(sl.Problem([1] * 4, [1] * 4, "hinge", 2), [1] * 4, [-1] * 4)
    assert_allclose(refits.distances, 1 / (2 * 4))


def test_wide_sparse_refits(loss, data):
    X, y = data(12, 6)
    wide = sparse.hstack([sparse.csr_array(X), sparse.csr_array((12, 200_000))])
    found, expected = (sl.leave_one_out(sl.Problem(A, y, loss, 0.1)) for A in (wide, X))
    assert_allclose(found.distances, expected.distances, atol=4e-8)
    assert_allclose(found.losses, expected.losses, atol=1e-6)


def test_weights_that_were_not_kept_are_recomputed(monkeypatch, data):
    problem = sl.Problem(*data(10, 3))
    expected = sl.leave_one_out(problem).weights
    for module in "stability.refits", "solvers.neighbors":
        monkeypatch.setattr(f"stablearn.numerics.{module}.KEEP", 0)
    assert_allclose(sl.leave_one_out(problem).weights, expected)
    assert_allclose(sl.leave_one_out(problem, lambda X, y: sl.RLM()(X, y)).weights, expected)


def test_a_randomized_algorithm_sees_the_same_generator_each_time(data):
    refits = sl.leave_one_out(sl.Problem(*data(5, 2)), lambda X, y, rng: rng.normal(size=2))
    assert not refits.distances.any()


def test_an_outlier_is_the_most_influential(data):
    X, y = data(30, 2)
    y[7] = 50
    assert sl.leave_one_out(sl.Problem(X, y)).most_influential(1) == [7]


@pytest.mark.parametrize("replacing", [False, True])
def test_lower_estimates_equal_a_plain_search(loss, replacing, data):
    X, y = data(27, 3)
    problem, rows = sl.Problem(X[:12], y[:12], loss, 0.05), np.arange(12)
    refits = sl.replace_one(problem, X[12:24], y[12:24]) if replacing else sl.leave_one_out(problem)
    samples = [np.where(rows == i, 12 + i, rows) if replacing else rows[rows != i] for i in rows]
    W, w = np.array([sl.RLM(loss, 0.05)(X[S], y[S]) for S in samples]), sl.rlm(problem).w
    X[24:] *= 5
    changes = abs(problem.loss(W @ X.T, y) - problem.loss(X @ w, y))
    seen = changes[:, : 24 if replacing else 12].max()
    assert refits.output_stability() == pytest.approx(np.linalg.norm(W - w, axis=1).max())
    assert refits.uniform_stability() == pytest.approx(seen)
    assert refits.uniform_stability(X, y) == pytest.approx(changes.max())
    assert abs(refits.loss_changes).max() <= refits.uniform_stability(neighbors=1) <= seen + 1e-6
    assert "lower estimate" in f"{refits.uniform_stability()}"


def test_an_estimator_that_refits_in_place_is_measured_and_left_as_on_the_sample(data):
    X, y = data(15, 3)
    problem = sl.Problem(X, y, "squared", 0.1)
    estimator = Ridge(fit_intercept=False)
    refits = sl.leave_one_out(
        problem, lambda X, y: estimator.set_params(alpha=0.2 * len(y)).fit(X, y)
    )
    exact = sl.leave_one_out(problem)
    assert_allclose(refits.model(X), X @ exact.w)
    assert refits.uniform_stability() == pytest.approx(exact.uniform_stability())
    assert_allclose(refits.model(X), X @ exact.w)


@pytest.mark.parametrize("lam", [0.1, 1e-3])
def test_sparse_refits_side_by_side_equal_dense_ones(loss, lam, monkeypatch):
    X = sparse.random_array((70, 300), density=0.03, rng=0, format="lil")
    X[3], X[4], X[40] = X[[2]], 0, X[[5]]
    X, y = X.tocsr(), np.random.default_rng(0).choice([-1, 1], 70)

    def both(X):
        problem = sl.Problem(X[:35], y[:35], loss, lam)
        return sl.leave_one_out(problem), sl.replace_one(problem, X[35:], y[35:])

    expected = both(X.toarray())
    monkeypatch.setattr("stablearn.numerics.solvers.neighbors._stays_sparse", lambda f: True)
    for found, truth in zip(both(X), expected, strict=True):
        assert found.converged
        assert np.linalg.norm(found.weights - truth.weights, axis=1).max() <= 2e-8
        assert_allclose(found.losses, truth.losses, atol=1e-7)
        assert found.uniform_stability() == pytest.approx(truth.uniform_stability())


def test_refits_of_data_too_large_to_factor(loss, monkeypatch, data):
    problem = sl.Problem(*data(20, 4), loss, 0.1)
    expected = sl.leave_one_out(problem).weights
    monkeypatch.setattr("stablearn.numerics.solvers.neighbors._stays_sparse", lambda f: True)
    assert_allclose(sl.leave_one_out(problem).weights, expected, atol=2e-8)


def test_wide_sparse_data_need_no_array_of_all_weights():
    X = sparse.random_array((600, 1_000_000), density=2e-5, rng=0)
    problem = sl.Problem(X, np.arange(600) % 2, "hinge", 0.01)
    sl.rlm(problem)  # loads the compiler
    tracemalloc.start()
    refits = sl.leave_one_out(problem)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert refits.converged and peak < 0.02 * 8 * 600 * 1_000_000
    with pytest.raises(ValueError, match=r"600 x 1000000 array of 4\.5 GiB"):
        _ = refits.weights


def test_bad_arguments():
    problem = sl.Problem([1, 2], [1, 1])
    with pytest.raises(ValueError, match="2 replacements"):
        sl.replace_one(problem, [1], [1])
    with pytest.raises(ValueError, match="X_new contains NaN"):
        sl.replace_one(problem, [1, np.nan], [1, 1])
    with pytest.raises(ValueError, match="at least two"):
        sl.leave_one_out(sl.Problem([1], [1]))
    with pytest.raises(ValueError, match="only for RLM"):
        sl.leave_one_out(problem, sl.least_squares, normalization="m")
    with pytest.raises(ValueError, match="returned None"):
        sl.leave_one_out(problem, lambda X, y: None)


@pytest.mark.filterwarnings("ignore::stablearn.ConvergenceWarning")
@pytest.mark.parametrize("lam", [1e-8, 1e-12])
def test_certified_refits_are_right_when_lam_is_tiny(loss, lam, data):
    for seed in range(20):
        X, y = data(4, 5, seed)
        problem = sl.Problem(X[:2], y[:2], loss, lam)
        refits = sl.replace_one(problem, X[2:], y[2:])
        fit = sl.rlm(sl.Problem(X[[2, 1]], y[[2, 1]], loss, lam))
        assert refits.converged or loss not in ("hinge", "absolute")
        if refits.converged and fit.converged:
            assert np.linalg.norm(refits.weights[0] - fit.w) <= 2e-8


def test_the_refits_of_your_own_algorithm_can_leave_a_worker_and_ignore_an_edit_to_w(data):
    refits = sl.leave_one_out(sl.Problem(*data(12, 3)), lambda X, y: sl.least_squares(X, y))
    sent = pickle.dumps(wrap_non_picklable_objects(refits, keep_wrapper=False))
    found, copy = refits.uniform_stability(), pickle.loads(sent)
    refits.w[:] *= 9
    assert refits.uniform_stability() == copy.uniform_stability() == found
