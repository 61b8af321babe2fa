"""Other people's models: the right score, and every fit from nothing."""

import pickle
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LogisticRegression, SGDRegressor
from sklearn.model_selection import FixedThresholdClassifier, LeaveOneOut, cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import stablearn as sl

RNG = np.random.default_rng(0)
X = RNG.normal(size=(16, 2))
Y = np.sign(X[:, 0] + RNG.normal(size=16))
LOGISTIC, SQUARED = sl.Problem(X, Y, "logistic", 0.1), sl.Problem(X, Y, "squared")
GLOBAL = SGDRegressor(warm_start=True, fit_intercept=False, max_iter=2, tol=None, random_state=0)


def logistic(X, y):
    return LogisticRegression(C=5 / len(y), fit_intercept=False, tol=1e-12).fit(X, y)


def held_out(estimator, method):
    return cross_val_predict(estimator, X, Y, cv=LeaveOneOut(), method=method)


@pytest.mark.parametrize(
    "algorithm", [logistic, lambda X, y: logistic(X, y > 0), lambda X, y: logistic(X, y).predict]
)
def test_a_classifier_is_scored_by_its_margins(algorithm):
    expected = sl.leave_one_out(LOGISTIC).losses
    assert_allclose(sl.leave_one_out(LOGISTIC, algorithm).losses, expected, atol=1e-6)


def test_margins_in_the_other_measurements():
    source, rlm = sl.Finite(X, Y), sl.RLM("logistic", 0.1)
    theirs, ours = (sl.monte_carlo(source, A, 30, "logistic", trials=3) for A in (logistic, rlm))
    assert_allclose(theirs.gap.values, ours.gap.values, atol=1e-6)
    assert_allclose(source.risk(logistic(X, Y), "hinge"), source.risk(rlm(X, Y), "hinge"), 1e-6)
    tree = sl.exact_expectations(sl.Finite([0, 1], [0, 1]), DecisionTreeClassifier(), 3, "zero-one")
    assert tree.gap == tree.stability == 1 / 8  # a point is unseen


def test_decision_functions_log_odds_and_labels():
    margins = held_out(SVC(), "decision_function")
    hinge = sl.leave_one_out(sl.Problem(X, Y, "hinge"), SVC())
    assert_allclose(hinge.losses, np.maximum(1 - Y * margins, 0))
    chances = held_out(GaussianNB(), "predict_proba")[np.arange(16), 1 * (Y > 0)]
    assert_allclose(sl.leave_one_out(LOGISTIC, GaussianNB()).losses, -np.log(chances))
    cautious = FixedThresholdClassifier(LogisticRegression(), threshold=0.8)
    mistakes = sl.leave_one_out(sl.Problem(X, Y, "zero-one"), cautious).losses
    assert_array_equal(mistakes, held_out(cautious, "predict") != Y)


@pytest.mark.parametrize("names", [("-1", "+1"), ("ham", "spam")])
def test_a_classifier_of_text_labels(names):
    labels = np.where(Y > 0, names[1], names[0])
    expected = sl.Finite(X, Y).risk(logistic(X, Y), "logistic")
    assert sl.Finite(X, labels).risk(logistic(X, labels), "logistic") == pytest.approx(expected)


def probabilities(X, y):
    model = logistic(X, y)
    return lambda rows: model.predict_proba(rows)[:, 1]


def test_what_is_ambiguous_is_refused():
    for measure in (
        lambda A: sl.leave_one_out(LOGISTIC, A),
        lambda A: sl.monte_carlo(sl.Finite(X, Y), A, 30, "zero-one", trials=2),
        lambda A: sl.Finite(X, Y).risk(A(X, Y), "hinge"),
    ):
        with pytest.raises(ValueError, match="needs a margin"):
            measure(probabilities)
        with pytest.raises(ValueError, match="could stand for"):
            measure(lambda X, y: logistic(X, np.where(y > 0, "benign", "malignant")))
    with pytest.raises(ValueError, match="labels or its margins"):
        sl.leave_one_out(SQUARED, logistic)
    with pytest.raises(ValueError, match="probability 0"):
        sl.leave_one_out(LOGISTIC, DecisionTreeClassifier())


def by_global_name(X, y):
    return GLOBAL.fit(X, y).coef_


WARM = {
    "estimator": lambda e: e,
    "bound fit": lambda e: e.fit,
    "partial": lambda e: partial(e.fit, sample_weight=None),
    "closure": lambda e: lambda X, y: e.fit(X, y),
    "default": lambda e: lambda X, y, models={"e": e}: models["e"].fit(X, y).predict,  # noqa: B006
    "pipeline": lambda e: make_pipeline("passthrough", e).fit,
    "new pipeline": lambda e: lambda X, y: make_pipeline("passthrough", e).fit(X, y),
    "global": lambda e: by_global_name,
}


@pytest.mark.parametrize("wrap", WARM.values(), ids=WARM)
def test_every_fit_starts_from_nothing(wrap):
    source = sl.Finite(X[:2], Y[:2] + [0, 1])
    for measure in (
        lambda A: sl.replace_one(sl.Problem(X[:4], Y[:4]), X[4:8], Y[4:8], A).losses,
        lambda A: sl.monte_carlo(source, A, 4, "squared", trials=2).gap.values,
        lambda A: float(sl.exact_expectations(source, A, 2, "squared").gap),
    ):
        used = clone(GLOBAL).fit(X, Y)
        assert_allclose(measure(wrap(used)), measure(lambda X, y: clone(GLOBAL).fit(X, y)))


def test_a_warm_optimizer_starts_from_nothing():
    warm, cold = (
        sl.decompose(sl.Finite(X, Y), "squared", 0.1, 5, optimizer, trials=3).excess.values
        for optimizer in (
            lambda p: by_global_name(p.X, p.y),
            lambda p: clone(GLOBAL).fit(p.X, p.y).coef_,
        )
    )
    assert_allclose(warm, cold)


def test_an_estimator_fitted_in_advance_is_kept_and_partial_fits_are_not():
    scaler, online = StandardScaler().fit(X), SGDRegressor(random_state=0)
    found = sl.leave_one_out(SQUARED, lambda X, y: online.partial_fit(scaler.transform(X), y).coef_)
    expected = clone(online).partial_fit(scaler.transform(X[:-1]), Y[:-1]).coef_
    assert_allclose(found.weights[-1], expected)


def test_an_unseeded_estimator_gets_one_seed_and_is_left_unfitted():
    forest, before = RandomForestRegressor(2, warm_start=True), np.random.get_state()[1].copy()
    small = sl.Problem(X[:4], Y[:4])
    assert not sl.replace_one(small, X[:4], Y[:4], forest.fit).loss_changes.any()
    assert not hasattr(forest, "estimators_")
    assert_array_equal(np.random.get_state()[1], before)


def test_memory_that_cannot_be_erased_is_refused():
    w = np.zeros(2)

    def one_more_step(X, y):
        w[:] -= 0.1 * (X @ w - y).astype(float) @ X.astype(float)
        return w

    source = sl.Finite(X[:2], Y[:2])
    for measure in (
        lambda: sl.leave_one_out(SQUARED, one_more_step),
        lambda: sl.monte_carlo(source, one_more_step, 3, "squared", trials=2),
        lambda: sl.exact_expectations(source, one_more_step, 2, "squared"),
        lambda: sl.decompose(source, "squared", 1, 3, lambda p: one_more_step(p.X, p.y), trials=2),
    ):
        with pytest.raises(ValueError, match="two answers on the same sample"):
            measure()


@pytest.mark.parametrize(
    ("classifier", "loss"), [(GaussianNB(), "logistic"), (SVC(), "hinge"), (SVC(), "zero-one")]
)
def test_a_classifier_s_model_can_be_pickled(classifier, loss):
    model = sl.leave_one_out(sl.Problem(X, Y, loss), classifier).model
    assert_array_equal(pickle.loads(pickle.dumps(model))(X), model(X))
