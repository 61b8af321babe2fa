import numpy as np
import pytest
from scipy import sparse
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import laplacian_kernel, polynomial_kernel, rbf_kernel

import stablearn as sl
from tests.numerics.precise import precise_minimizer

LAM = 0.01
KERNELS = {
    "linear": ("linear", lambda A, B: A @ B.T),
    "gaussian": (sl.gaussian_kernel(2), lambda A, B: rbf_kernel(A, B, gamma=1 / 8)),
    "polynomial": ("polynomial", lambda A, B: polynomial_kernel(A, B, gamma=1)),
    "own, on matrices": (laplacian_kernel, laplacian_kernel),
    "own, on points": (lambda a, b: np.exp(-abs(a - b).mean()), laplacian_kernel),
}


@pytest.fixture(params=KERNELS)
def kernels(request):
    """A kernel as we are given it, and its matrix from scikit-learn."""
    return KERNELS[request.param]


def ridge(k, X, y):
    """The coefficients of the functions k(xᵢ, ·)."""
    return KernelRidge(2 * LAM * len(y), kernel="precomputed").fit(k(X, X), y).dual_coef_


@pytest.mark.parametrize("d", [1, 3])  # in one dimension the Gaussian matrix is singular in floats
def test_ridge_matches_scikit_learn(kernels, data, d):
    (ours, k), (X, y), (X_new, y_new) = kernels, data(60, d), data(20, d, seed=1)
    problem = sl.KernelProblem(X, y, "squared", LAM, ours)
    w, alpha = sl.rlm(problem).w, ridge(k, X, y)
    expected = k(X_new, X) @ alpha
    np.testing.assert_allclose(problem.predict(w, X_new), expected, atol=1e-8)
    np.testing.assert_allclose(problem.predict(w), k(X, X) @ alpha, atol=1e-8)
    assert problem.risk(w, X_new, y_new) == pytest.approx(np.mean((expected - y_new) ** 2) / 2)
    assert w @ w == pytest.approx(alpha @ k(X, X) @ alpha)
    assert problem.max_norm == pytest.approx(k(X, X).diagonal().max() ** 0.5)


@pytest.mark.parametrize("d", [1, 3])
@pytest.mark.parametrize("replace", [False, True])
def test_refits_have_rkhs_distances(kernels, data, d, replace):
    (ours, k), (X, y), (X_new, y_new) = kernels, data(25, d), data(25, d, seed=1)
    X_new[:3] = X[5:8]  # nothing new to span
    problem = sl.KernelProblem(X, y, "squared", LAM, ours)
    refits = sl.replace_one(problem, X_new, y_new) if replace else sl.leave_one_out(problem)
    holder = problem.spanning(X_new) if replace else problem
    both, labels, alpha = np.vstack([X, X_new]), np.append(y, y_new), ridge(k, X, y)
    assert refits.converged
    for i in range(25):
        rows = np.append(np.delete(np.arange(25), i), [25 + i] * replace).astype(int)
        other = np.zeros(50)
        other[rows] = ridge(k, both[rows], labels[rows])
        change, expected = other - np.pad(alpha, (0, 25)), k(both, both) @ other
        assert refits.distances[i] ** 2 == pytest.approx(change @ k(both, both) @ change, abs=1e-8)
        assert refits.losses[i] == pytest.approx((expected[i] - y[i]) ** 2 / 2, abs=1e-7)
        np.testing.assert_allclose(holder.predict(refits.weights[i], both), expected, atol=1e-6)


def test_the_linear_kernel_is_the_linear_model(loss, data):
    (X, y), new = data(40, 3), data(40, 3, seed=1)
    plain, kernel = sl.Problem(X, y, loss, LAM), sl.KernelProblem(X, y, loss, LAM, "linear")
    for fit in sl.rlm, sl.gd, sl.sgd, lambda problem: sl.svrg(problem, 6):
        expected = plain.predict(fit(plain).w, new[0])
        np.testing.assert_allclose(kernel.predict(fit(kernel).w, new[0]), expected, atol=1e-6)
    distances = sl.replace_one(plain, *new).distances
    np.testing.assert_allclose(sl.replace_one(kernel, *new).distances, distances, atol=1e-7)


@pytest.mark.parametrize("kernel", ["linear", "gaussian", "polynomial"])
def test_sparse_data_and_duplicate_rows_change_nothing(kernel, data):
    X, y = data(20, 3)
    problems = [
        sl.KernelProblem(*sample, "hinge", LAM, kernel)
        for sample in [(X, y), (sparse.csr_array(X), y), (np.tile(X, (2, 1)), np.tile(y, 2))]
    ]
    first, *others = (problem.predict(sl.rlm(problem).w, X + 1) for problem in problems)
    np.testing.assert_allclose(others, [first] * 2, atol=1e-6)


def test_the_gaussian_kernel_works_far_from_the_origin():
    near, far = (sl.KernelProblem(np.arange(5) + shift, np.ones(5)) for shift in (0, 1e9))
    np.testing.assert_array_equal(near.gram(), far.gram())


@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        ("rbf", "unknown kernel 'rbf': choose from linear, gaussian"),
        (lambda A, B: np.tanh(A @ B.T - 1), "not a kernel"),
        (lambda A, B: -A @ B.T, "not a kernel"),
        (lambda a, b: np.exp(-np.sum((a - b) ** 2)) + 0.01 * a[0], "not a kernel"),
        (lambda A, B: np.sqrt(A @ B.T), "kernel matrix contains NaN"),
        (lambda a, b: 0, "zero on every example"),
    ],
)
def test_what_is_not_a_kernel_is_refused(kernel, message, data):
    with np.errstate(invalid="ignore"), pytest.raises(ValueError, match=message):
        sl.KernelProblem(*data(10, 2), kernel=kernel)


def test_a_huge_matrix_is_refused_with_its_size():
    with pytest.raises(ValueError, match="100000 x 100000; the limit is 10000"):
        sl.KernelProblem(np.ones(100_000), np.ones(100_000))


@pytest.mark.parametrize("shift", [0, 0.02, 2])
def test_replacements_with_a_nearly_singular_matrix(shift):
    rng, k = np.random.default_rng(0), sl.gaussian_kernel()
    X, X_new = rng.uniform(-1, 1, (2, 200, 2))
    (y, y_new), X_new = rng.normal(size=(2, 200)), X_new + shift
    problem = sl.KernelProblem(X, y, "squared", LAM, k)
    refits, holder = sl.replace_one(problem, X_new, y_new), problem.spanning(X_new)
    assert holder is problem or holder.d != problem.d
    for i in range(0, 200, 40):
        X_i, y_i = X.copy(), y.copy()
        X_i[i], y_i[i] = X_new[i], y_new[i]
        expected = k(X_new, X_i) @ ridge(k, X_i, y_i)
        np.testing.assert_allclose(holder.predict(refits.weights[i], X_new), expected, atol=1e-8)


def quadratic(A, B):
    """`polynomial_kernel(2)` as a user would write it, with no features to go by."""
    return (A @ B.T + 1) ** 2


def raw_cancer():
    raw = sl.breast_cancer(scaled=False)
    return raw.X[:, 3:5], (raw.y > 0) * 1.0


def test_a_polynomial_kernel_on_unscaled_data_is_its_explicit_features():
    X, y = raw_cancer()
    a, b = X.T
    explicit = sl.Problem(np.c_[a**0, 2**0.5 * X, a * a, 2**0.5 * a * b, b * b], y)
    problem = sl.KernelProblem(X, y, kernel=sl.polynomial_kernel(2))
    fit, truth = sl.rlm(problem), precise_minimizer(explicit, np.zeros(6))
    assert fit.converged and problem.objective(fit.w) == pytest.approx(explicit.objective(truth))
    np.testing.assert_allclose(problem.predict(fit.w, X), explicit.X @ truth, atol=1e-8)


def test_what_rounding_hides_in_a_kernel_matrix_is_not_certified(loss):
    X, y = raw_cancer()
    problem = sl.KernelProblem(X[::10], y[::10], loss, kernel=quadratic)
    for run in sl.rlm, sl.leave_one_out:
        with pytest.warns(sl.ConvergenceWarning):
            assert not run(problem).converged


@pytest.mark.filterwarnings("ignore::stablearn.ConvergenceWarning")
def test_certificates_bound_the_error_of_every_prediction_in_any_units(loss):
    """|f(x) - g(x)| ≤ ‖f - g‖·√k(x, x), also far from the examples."""
    rng, certified, known = np.random.default_rng(0), 0, sl.polynomial_kernel(2)
    for _ in range(40):
        X, far = rng.normal(size=(2, 12, 2)) * 10.0 ** rng.integers(-6, 4, (2, 1, 2))
        y, lam = rng.choice([-1, 1], 12), 10.0 ** rng.choice([-4, -2, 0])
        problem, explicit = (sl.KernelProblem(X, y, loss, lam, k) for k in (quadratic, known))
        if (fit := sl.rlm(problem)).converged:
            truth = explicit.predict(precise_minimizer(explicit, sl.rlm(explicit).w), far)
            reach = quadratic(far, far).diagonal() ** 0.5
            assert (abs(problem.predict(fit.w, far) - truth) <= 1e-8 * reach).all()
            certified += 1
    assert certified


@pytest.mark.parametrize("lam", [1e-2, 1e-4])
def test_an_ordinary_gaussian_kernel_is_certified(loss, lam, data):
    X, y = data(150, 1)
    X[1], y[1] = X[0], y[0]
    assert sl.rlm(sl.KernelProblem(X, y, loss, lam)).converged


def test_sparse_points_keep_their_distances_far_from_the_origin():
    X = np.c_[1.7e12 + np.arange(4), [0, 1, 0, 2]]
    k = sl.gaussian_kernel()
    np.testing.assert_allclose(k(sparse.csr_array(X), X), k(X, X), rtol=1e-14)


def test_long_rows_keep_their_distances_in_clusters_far_apart(data):
    X = data(40, 50)[0] / 7 + 1e6 * (np.arange(40) % 2)[:, None]
    exact = np.exp(-((X[:, None] - X) ** 2).sum(axis=2) / 2)
    np.testing.assert_allclose(sl.gaussian_kernel()(X, X), exact, atol=1e-15, rtol=0)
    np.testing.assert_allclose(
        sl.gaussian_kernel()(X[:4], X[::2]), exact[:4, ::2], atol=2e-15, rtol=0
    )
