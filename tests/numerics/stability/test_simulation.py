import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import stablearn as sl

pytestmark = pytest.mark.filterwarnings("error", "ignore::ResourceWarning")
SOURCE = sl.Finite([[1, 0], [0.3, 1], [-1, 0.1]], [2, 1, 2], [0.5, 0.3, 0.2])
MEASURES = "training_risk", "true_risk", "gap", "stability"


def assert_covers(source, algorithm, loss):
    exact = sl.exact_expectations(source, algorithm, 4, loss)
    run = sl.monte_carlo(source, algorithm, 4, loss, trials=1500, confidence=0.9999)
    for name in MEASURES:
        assert getattr(exact, name) in getattr(run, name)


def test_intervals_cover_the_exact_values(loss):
    assert_covers(SOURCE, sl.RLM(loss, 0.1), None)


def test_predictors_other_losses_and_algorithms_that_depend_on_order():
    assert_covers(SOURCE, sl.memorizer, "absolute")
    assert_covers(SOURCE, sl.RLM("hinge", 0.1), lambda p, y: p * y <= 0.3)
    assert_covers(SOURCE, lambda X, y: X[0] * y[0], "squared")


@pytest.mark.parametrize("replacements", [1, 3, 17, 99])
def test_the_fast_path_equals_the_general_one(loss, replacements, data):
    source, rlm = sl.Finite(*data(60, 3)), sl.RLM(loss, 0.02)
    fast, slow = (
        sl.monte_carlo(source, algorithm, 20, loss, trials=4, replacements=replacements)
        for algorithm in (rlm, lambda X, y: rlm(X, y))
    )
    assert_allclose(fast.weights, slow.weights, atol=2e-8)
    for name in *MEASURES, "distance":
        assert_allclose(getattr(fast, name).values, getattr(slow, name).values, atol=1e-6)


def test_least_squares_on_gaussian_data():
    """E L_S = σ²(1 - d/m)/2 and E L_D = σ²(1 + d/(m - d - 1))/2."""
    source = sl.GaussianLinear([1, 2, 3], noise=2)

    def predictor(X, y):
        w = sl.least_squares(X, y)
        return lambda rows: rows @ w

    for algorithm in sl.least_squares, predictor:
        run = sl.monte_carlo(source, algorithm, 20, "squared", replacements=0, confidence=0.9999)
        assert 2 * (1 - 3 / 20) in run.training_risk and 2 * (1 + 3 / 16) in run.true_risk


def test_the_streams_are_the_documented_ones():
    source = sl.GaussianLinear([1, 2])
    run = sl.monte_carlo(
        source, lambda X, y, rng: X[3] + rng.random(), 5, "squared", trials=20, rng=7
    )
    key = np.random.SeedSequence(7).generate_state(2, np.uint64)
    data, own = (
        np.random.Generator(np.random.Philox(counter=[0, 0, lane, 13], key=key)) for lane in (0, 1)
    )
    data.random()
    assert_array_equal(run.weights[13], data.normal(size=(5, 3))[3, :2] + own.random())


def test_a_trial_does_not_depend_on_the_rest_of_the_run():
    rlm = sl.RLM("logistic", 0.1)
    one, two = (sl.monte_carlo(SOURCE, rlm, 9, trials=600, n_jobs=n) for n in (1, 2))
    assert_array_equal(one.stability.values, two.stability.values)
    short = sl.monte_carlo(SOURCE, rlm, 9, trials=10, replacements=0)
    assert_allclose(short.weights, one.weights[:10], atol=2e-8)
    thin = sl.Finite(sparse.csr_array(SOURCE.X), SOURCE.y, SOURCE.probabilities)
    assert_allclose(sl.monte_carlo(thin, rlm, 9, trials=10).weights, short.weights, atol=2e-8)


def test_a_users_distribution():
    class Coin(sl.Distribution):
        d = 1

        def draw(self, m, rng):
            return np.ones((m, 1)), rng.integers(0, 2, m)

    run = sl.monte_carlo(Coin(), sl.RLM("squared", 0.5), 3, confidence=0.9999)
    assert 1 / 24 in run.gap and 1 / 24 in run.stability


def test_a_users_distribution_of_sparse_rows():
    class Thin(sl.Distribution):
        d = 2

        def draw(self, m, rng):
            X, y = SOURCE.draw(m, rng)
            return sparse.csr_array(X), y

    thin, plain = (sl.monte_carlo(D, sl.RLM(), 5, trials=4) for D in (Thin(), SOURCE))
    assert_allclose(thin.stability.values, plain.stability.values, atol=1e-6)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"m": 0}, "m must be"),
        ({"m": 2.5}, "m must be"),
        ({"m": 10**12}, "GiB"),
        ({"trials": 1}, "trials must be"),
        ({"confidence": 95}, "confidence"),
        ({"algorithm": sl.memorizer}, "which loss"),
        ({"algorithm": lambda X, y: [np.nan, 0], "loss": "squared"}, "NaN"),
    ],
)
def test_bad_arguments(change, cause):
    with pytest.raises(ValueError, match=cause):
        sl.monte_carlo(**{"distribution": SOURCE, "algorithm": sl.RLM(), "m": 3} | change)
