import math
import os
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from pkgutil import walk_packages

import numpy as np
import pytest
from numba.extending import is_jitted
from numpy.linalg import norm
from scipy import sparse

import stablearn as sl
from stablearn import numerics
from stablearn.numerics.vectors import exact_combination

ROWS, LABELS = np.array([[0.3, 0.1], [0.7, -0.9], [0.1, 0.6]]), np.array([1.0, -1, 1])


@pytest.mark.parametrize("storage", [np.array, sparse.csr_array])
def test_exact_sum_agrees_with_fsum(storage):
    X = np.repeat(ROWS, 40_000, axis=0) * [1, 1e-6]
    c = np.repeat([0.1, -0.3, 2.0], 40_000)
    truth = [math.fsum(c * column) for column in X.T]
    np.testing.assert_allclose(exact_combination(c, storage(X))[0], truth, rtol=1e-15)


@pytest.mark.filterwarnings("ignore::stablearn.ConvergenceWarning")
@pytest.mark.parametrize("copies, padding", [(3000, 0), (50_000, 0), (50_000, 20)])
def test_certificates_hold_on_many_tied_rows(loss, copies, padding):
    """Repeating every row leaves the minimizer alone, but the rounding of long sums builds up."""
    X = np.repeat(ROWS, copies, axis=0)
    if padding:
        X = sparse.hstack([sparse.csr_array(X), sparse.csr_array((len(X), padding))])
    small = sl.rlm(sl.Problem(ROWS, LABELS, loss, 1), tol=1e-15)
    fit = sl.rlm(sl.Problem(X, np.repeat(LABELS, copies), loss, 1), tol=1e-12)
    assert norm(fit.w[:2] - small.w) <= fit.distance + small.distance < 1e-10


def test_the_optimizers_certificate_holds_on_many_tied_rows():
    exact = sl.rlm(sl.Problem(ROWS, LABELS, "squared", 1), tol=1e-15).w
    run = sl.gd(sl.Problem(np.repeat(ROWS, 50_000, 0), np.repeat(LABELS, 50_000), "squared", 1), 30)
    assert norm(run.w - exact) <= run.distance + 1e-15


def test_mostly_zero_targets_give_weights_that_are_exactly_zero(data):
    X, _ = data(300, 12)
    problem = sl.Problem(X, np.arange(300) % 4 == 0, "absolute", 0.01)
    fit = sl.rlm(problem)
    assert fit.converged and not fit.w.any()
    assert sl.leave_one_out(problem).converged


def test_a_feature_missing_from_a_sample_has_a_weight_of_exactly_zero():
    rare = sl.Finite([[1, 0.0], [-0.5, 0], [0.3, 1]], [1, -1, 1], probabilities=[0.5, 0.47, 0.03])
    W = sl.monte_carlo(rare, sl.RLM("hinge", 0.01), m=30, trials=60).weights[:, 1]
    assert (W == 0).any() and (abs(W[W != 0]) > 1e-6).all()


@pytest.mark.parametrize("loss", ["hinge", "absolute"])
def test_sparse_rows_that_nearly_repeat_agree_with_the_dense_method(loss, data):
    X, y = data(120, 300)
    X *= abs(X) > 1.8
    X[60:90], y[60:90] = X[:30] + 0.1 * X[60:90], y[:30]
    wide = sparse.hstack([sparse.csr_array(X), sparse.csr_array((120, 10**6))])
    fit = sl.rlm(sl.Problem(wide, y, loss, 1e-3))  # too wide to fall back on that method
    assert fit.converged and norm(fit.w[:300] - sl.rlm(sl.Problem(X, y, loss, 1e-3)).w) <= 2e-8


def test_a_column_index_outside_the_matrix_is_refused():
    with pytest.raises(ValueError, match="column index outside its 3 columns"):
        sl.Problem(sparse.csr_array(([1.0, 1], [0, 50], [0, 1, 2]), (2, 3)), [1, -1])


def test_huge_inputs_are_refused_with_their_size():
    with pytest.raises(ValueError, match="GiB"):
        sl.Problem(sparse.csr_array((21, 5 * 10**8)), [1, -1])
    with pytest.raises(ValueError, match="GiB"):
        sl.Problem(np.broadcast_to(np.float32(1), (10**6, 10**6)), [1])
    with pytest.raises(ValueError, match="GiB"):
        sl.sgd(sl.Problem(ROWS, LABELS), batch=10**12)


@pytest.mark.parametrize("method", [sl.gd, sl.sgd, sl.svrg])
def test_no_passes_give_the_start(method):
    run = method(sl.Problem(ROWS, LABELS), passes=0, start=[1, 2])
    assert run.w.tolist() == [1, 2] and run.passes == 0 and not run.converged


def test_loops_compile_where_no_cache_can_be_written(tmp_path):
    """A file stands where each cache folder would be, which stops even an administrator."""
    source, blocked = Path(sl.__file__).parent, tmp_path / "blocked"
    package = shutil.copytree(
        source, tmp_path / "stablearn", ignore=shutil.ignore_patterns("__pycache__", "masters")
    )
    for path in blocked, package / "numerics" / "optimizers" / "__pycache__":
        path.touch()
    homes = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    code = "import stablearn as sl; print(sl.sgd(sl.Problem([1], [1]), 1, 0.5).w, sl.__file__)"
    printed = subprocess.check_output(
        [sys.executable, "-c", code], cwd=tmp_path, env=os.environ | homes, text=True
    )
    assert printed.startswith(f"[0.5] {package.resolve()}")


def test_compiled_loops_share_helpers_only_from_the_file_that_stamps_their_cache():
    """numba would not notice a change to a helper in any other file, and would run its old code."""
    modules = walk_packages(numerics.__path__, "stablearn.numerics.")
    shared = {
        value.__module__
        for module in (vars(import_module(found.name)) for found in modules)
        for value in filter(is_jitted, module.values())
        if value.__module__ != module["__name__"]
        and any(is_jitted(own) and own.__module__ == module["__name__"] for own in module.values())
    }
    assert shared == {"stablearn.numerics.vectors"}


def test_a_loss_that_is_flat_beside_its_kink_at_zero():
    fit = sl.rlm(sl.Problem([0, 0, 1, 0, 1], [0, 0, 0, 1, 1], "absolute", 1e-3))
    assert fit.converged and abs(fit.w[0]) <= 1e-8
