"""One battery for every method and model."""

import _thread
import signal
import threading
import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from scipy.special import expit

import stablearn as sl
from stablearn.numerics.optimizers import running

pytestmark = pytest.mark.filterwarnings("error", "ignore::ResourceWarning")

SOFTPLUS = sl.Loss(lambda p, y: np.logaddexp(0, -y * p), lambda p, y: -y * expit(-y * p))
MODELS = {
    "dense": lambda X, y: sl.Problem(X, y, "squared", 0.1),
    "sparse": lambda X, y: sl.Problem(sparse.csr_array(X), y, "logistic", 0.1),
    "own loss": lambda X, y: sl.Problem(X, y, SOFTPLUS, 0.1),
    "kernel": lambda X, y: sl.KernelProblem(X, y, "huber", 0.1),
    "network": lambda X, y: sl.Network(X, y, 0.1, hidden=4),
}


@pytest.fixture(params=[sl.gd, sl.sgd, sl.svrg], ids=lambda method: method.__name__)
def method(request):
    return request.param


@pytest.fixture(params=MODELS)
def problem(request, data):
    return MODELS[request.param](*data(40, 3))


def test_defaults_reach_a_stationary_point(method, problem):
    run = method(problem, 600)
    length = np.linalg.norm(problem.gradient(run.w))
    assert length < (0.05 if method is sl.sgd else 1e-9)
    if not isinstance(problem, sl.Network):
        assert run.converged == (method is not sl.sgd)
        assert np.linalg.norm(run.w - sl.rlm(problem).w) <= run.distance + 1e-8


@pytest.mark.parametrize("scale", [1e-3, 1, 1e3])
def test_defaults_suit_every_loss_and_scale(method, loss, scale, data):
    X, y = data(200, 3)
    problem = sl.Problem(scale * X, y, loss, 0.01)
    run = method(problem, 300)
    assert run.trace.suboptimality[-1] < 0.1 * run.trace.suboptimality[0]
    assert np.linalg.norm(run.w - sl.rlm(problem).w) <= run.distance + 1e-8


def test_the_convention(method):
    for copies in 1, 2:
        problem = sl.Problem([1, 2] * copies, [1, 1] * copies, lam=0.25)
        assert method(problem, 3000).w == pytest.approx([0.5], abs=0.02)


def test_the_trace_holds_what_it_says(method, problem, data):
    test = data(15, 3, seed=1)
    run = method(problem, 9, test=test)
    trace, path = run.trace, run.trace.iterates
    np.testing.assert_array_equal(path[-1], run.w)
    np.testing.assert_array_equal(trace.passes, range(0, 10, 3 if method is sl.svrg else 1))
    assert trace.seconds[0] == 0 and (np.diff(trace.seconds) >= 0).all()
    expected = {
        "objective": problem.objective,
        "training_loss": problem.risk,
        "test_loss": lambda w: problem.risk(w, *test),
        "rho2": lambda w: np.sum(problem.gradient(w) ** 2),
    }
    if not isinstance(problem, sl.Network):
        best = sl.rlm(problem).w
        expected |= {
            "rho0": lambda w: problem.risk(w) - problem.risk(best),
            "rho1": lambda w: np.sum((w - best) ** 2),
            "suboptimality": lambda w: problem.objective(w) - problem.objective(best),
        }
    for name, function in expected.items():
        np.testing.assert_allclose(getattr(trace, name), [function(w) for w in path], atol=1e-13)


def test_a_distribution_gives_the_true_risk(method):
    D = sl.GaussianLinear([1, -2], noise=0.5)
    run = method(sl.Problem(*D.sample(30, rng=0), "huber"), 6, test=D)
    assert run.trace.test_loss[-1] == D.risk(run.w, "huber")


@pytest.mark.parametrize("method", [sl.sgd, sl.svrg])
def test_the_same_seed_gives_the_same_run(method, problem):
    first, again, other = (method(problem, 6, rng=seed).w for seed in (1, 1, 2))
    assert (first == again).all() and (first != other).any()
    first, again = (method(problem, 6, rng=np.random.default_rng(1)).w for _ in range(2))
    assert (first == again).all()


def test_the_start_is_used_and_left_alone(method, problem):
    start = np.ones(problem.d)
    assert (method(problem, 3, start=start).trace.iterates[0] == 1).all() and (start == 1).all()


def test_passes_are_counted_as_stated(data):
    problem = sl.Problem(*data(40, 3))
    assert sl.svrg(problem, 10, inner=80).trace.passes.tolist() == [0, 5, 10]
    assert sl.svrg(problem, 7, inner=80).trace.steps.tolist() == [0, 80, 100]
    assert sl.svrg(problem, stages=1, inner=2, every=1).trace.passes.tolist() == [0, 1.05, 1.1]
    assert sl.sgd(problem, 2.5, batch=10).trace.steps.tolist() == [0, 4, 8, 10]
    assert sl.gd(problem, 5, every=2).trace.passes.tolist() == [0, 2, 4, 5]


def test_tol_stops_early_or_warns(method, data):
    problem = sl.Problem(*data(40, 3), lam=0.5)
    run = method(problem, 10**9, tol=0.01)
    assert run.converged and run.passes < 1000
    assert np.linalg.norm(run.w - sl.rlm(problem).w) <= 0.01
    with pytest.warns(sl.ConvergenceWarning, match="after 3 passes"):
        assert not method(problem, 3, tol=1e-12).converged


def test_a_wrong_derivative_is_never_certified(method, data):
    wrong = sl.Loss(lambda p, y: (p - y) ** 2, lambda p, y: p - y)
    with pytest.raises(ValueError, match="derivative is wrong"):
        method(sl.Problem(*data(10, 2), wrong))


def test_divergence_names_the_step(method, problem):
    with pytest.raises(sl.DivergenceError, match="step size, 400, is too large") as caught:
        method(problem, 12, step=400)
    assert np.isfinite(caught.value.trace.iterates).all()


@pytest.mark.parametrize("scale", [1, 1000])
@pytest.mark.parametrize("passes", [3, 60])
def test_a_hundred_times_the_safe_step_diverges(method, scale, passes, data):
    X, y = data(40, 3)
    problem = sl.Problem(scale * X, y)
    with pytest.raises(sl.DivergenceError, match=f"{100 / problem.smoothness:.4g}"):
        method(problem, passes + 2, step=100 / problem.smoothness)


def test_a_schedule_may_overshoot_and_recover(data):
    problem = sl.Problem(*data(40, 3), lam=0.02)
    trace = sl.sgd(problem, 500, sl.inverse_time(1 / 0.04), every=10).trace
    assert trace.objective.max() > 1e10 and trace.suboptimality[-1] < 0.01


@pytest.fixture
def interruptible():
    """A job started in the background inherits an ignored SIGINT, and would never stop."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous)


@pytest.mark.parametrize("model", ["dense", "network"])
def test_ctrl_c_stops_a_run_that_would_take_days(method, model, data, interruptible):
    problem = MODELS[model](*data(40, 3))
    options = {"inner": 10**12} if method is sl.svrg else {}
    method(problem, 3)  # compile
    threading.Timer(0.05, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        method(problem, 10**11, every=10**13, **options)


@pytest.mark.parametrize(("batch", "step"), [(1, 0.45), (2, 0.001)])
def test_steps_that_cost_every_weight_report_their_progress_often(batch, step, monkeypatch):
    """Batches do, and so does shrinking so fast that a sparse loop cannot put it off."""
    reports = []
    monkeypatch.setattr(running, "progress", lambda points, *_: reports.extend(points) or reports)
    problem = sl.Problem(sparse.eye_array(3, 10**6), [1, 2, 3], lam=1)
    sl.sgd(problem, step=step, steps=700 // batch**3, batch=batch, every=10**6)
    assert len(reports) > 1


@pytest.mark.parametrize("storage", [np.asarray, sparse.csr_array])
def test_memory_is_of_order_m_plus_d(method, storage, data):
    X, y = data(2000, 400)
    problem = sl.Problem(storage(X), y)
    method(sl.Problem(storage(X), y), 3)  # compile and import
    tracemalloc.start()
    run = method(problem, 9)
    _ = run.converged, run.trace.objective, run.trace.rho2
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 25 * (2000 + 400) < X.nbytes / 10


def test_a_trace_too_large_to_keep_is_the_same(method):
    X = sparse.random_array((20, 200_000), density=1e-4, rng=0)
    problem, test = sl.Problem(X, np.arange(20)), (X, np.ones(20))
    method(problem, 3)
    tracemalloc.start()
    repeated = method(problem, 60, test=test).trace
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 16 * problem.d
    kept = method(problem, 60, test=test, keep=True).trace
    for name in "objective", "test_loss", "rho1":
        np.testing.assert_array_equal(getattr(repeated, name), getattr(kept, name))


def test_a_step_function_that_has_changed_gives_no_false_trace():
    problem, size = sl.Problem(sparse.eye_array(3, 200_000), [1, 2, 3]), 0.1
    trace = sl.gd(problem, 10, lambda t: size).trace
    size = 0.2
    with pytest.raises(ValueError, match="keep=True"):
        _ = trace.objective


def test_a_run_is_an_algorithm(data):
    problem = sl.Problem(*data(10, 2), lam=0.5)
    refits = sl.leave_one_out(problem, lambda X, y: sl.gd(sl.Problem(X, y, lam=0.5)))
    np.testing.assert_allclose(refits.weights, sl.leave_one_out(problem).weights)


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        (sl.gd, {"step": -1}, "step must be a positive"),
        (sl.gd, {"passes": 2.5}, "passes must be a whole number"),
        (sl.gd, {"start": [1, 2]}, "mismatched shapes"),
        (sl.gd, {"test": [1, 2, 3]}, "test must be a pair"),
        (sl.gd, {"test": ([[1, 2]], [1])}, "X_test has 2 features, not 1"),
        (sl.sgd, {"step": lambda t: 0.1 * (3 - t)}, "at t = 4 it is -0.1"),
        (sl.sgd, {"step": lambda t: 1 / (t - 1)}, "at t = 1 it is inf"),
        (sl.sgd, {"indices": [0, 2]}, "from 0 to 1, but one is 2"),
        (sl.sgd, {"indices": [0, -1]}, "but one is -1"),
        (sl.sgd, {"indices": [0.5]}, "whole numbers"),
        (sl.sgd, {"indices": [0, 1], "passes": 2}, "needs 4 indices, but 2"),
        (sl.sgd, {"passes": 1, "steps": 1}, "not both"),
        (sl.sgd, {"average": "polyak"}, "unknown average"),
        (sl.svrg, {"passes": 1}, "too few"),
        (sl.svrg, {"inner": 0}, "inner must be"),
        (sl.svrg, {"snapshot": "best"}, "unknown snapshot"),
    ],
)
def test_bad_options_are_named(method, options, message):
    with pytest.raises(ValueError, match=message):
        method(sl.Problem([1, 2], [1, 1]), **options)
