import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_digits
from sklearn.metrics import log_loss
from sklearn.neural_network import MLPClassifier

import stablearn as sl


@pytest.mark.parametrize("storage", [np.array, sparse.csr_array])
def test_the_gradient_matches_central_differences(storage, data):
    X, _ = data(600, 3)  # more than one block of rows
    net = sl.Network(storage(X), np.arange(600) % 3, lam=0.02, hidden=4)
    w = np.random.default_rng(1).normal(size=net.d)
    slopes = [(net.objective(w + e) - net.objective(w - e)) / 2e-5 for e in 1e-5 * np.eye(net.d)]
    np.testing.assert_allclose(net.gradient(w), slopes, atol=1e-8)


def test_predictions_and_losses_match_scikit_learn(data):
    (X, _), y = data(600, 3), np.array(["b", "c", "a"] * 200)
    net = sl.Network(X, y, hidden=4)
    w = np.random.default_rng(1).normal(size=net.d)
    peer = MLPClassifier([4], "logistic").partial_fit(X, y, classes=["a", "b", "c"])
    W1, b1, W2, b2 = net.layers(w)
    peer.coefs_, peer.intercepts_ = [W1, W2.T], [b1, b2]
    np.testing.assert_allclose(net.probabilities(w), peer.predict_proba(X))
    assert (net.predict(w, -X) == peer.predict(-X)).all()
    assert net.risk(w, -X, y) == pytest.approx(log_loss(y, peer.predict_proba(-X)))
    assert net.error(w) == pytest.approx(1 - peer.score(X, y))


@pytest.mark.parametrize("method", [sl.sgd, sl.svrg])
def test_default_steps_learn_the_digits(method):
    X, y = load_digits(return_X_y=True)
    net = sl.Network(X[::2] / 16, y[::2])
    assert net.error(method(net).w, X[1::2] / 16, y[1::2]) < 0.1


@pytest.mark.filterwarnings("error", "ignore::ResourceWarning")
def test_huge_scores_do_not_overflow(data):
    net = sl.Network(*data(10, 3))
    assert np.isfinite([net.objective(1e6 * net.start), *net.gradient(1e6 * net.start)]).all()
    assert np.isfinite(sl.sgd(net, start=1e6 * net.start).w).all()


def test_nothing_is_certified(data):
    net = sl.Network(*data(10, 3), lam=10, hidden=2)
    run = sl.gd(net)
    assert run.trace.rho2[-1] < 1e-20 and not run.converged
    with pytest.raises(ValueError, match="no certified minimizer"):
        _ = run.trace.rho1
    with pytest.raises(ValueError, match="not convex"):
        sl.svrg(net, tol=1e-3)


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([1, 1, 1], "single class"),
        ([0, 1, np.nan], "NaN"),
        (["a", "b", None], "mixes text"),
        ([0, 1, 0.5], "classifies, but y has 0.5"),
        ([0, 1], "3 labels"),
    ],
)
def test_bad_labels_are_named(y, message):
    with pytest.raises(ValueError, match=message):
        sl.Network([1, 2, 3], y)


def test_a_class_that_the_sample_lacks_must_be_listed():
    net = sl.Network([1, 2], [0.0, 2.0], classes=[0, 1, 2])
    assert net.risk(np.zeros(net.d), [3], [1]) == pytest.approx(np.log(3))
    with pytest.raises(ValueError, match="label 7, but the classes are"):
        net.risk(net.start, [3], [7])


def test_memory_does_not_grow_with_the_examples_times_the_hidden_units(data):
    net = sl.Network(*data(20_000, 2), hidden=200)
    tracemalloc.start()
    net.objective(net.start), net.gradient(net.start)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * net.m * net.hidden / 4
