"""Monte Carlo estimates of both sides of Theorem 13.2."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse

from ..data.distributions import Distribution, Finite
from ..inputs import Array, Matrix, row_norms
from ..models.losses import LossLike, get_loss
from ..models.predictors import Model, as_model, predict, score
from ..progress import progress
from ..solvers.batches import solve_batch
from ..solvers.neighbors import KEEP
from ..solvers.objective import TOL, certified
from .algorithms import RLM, scoring_loss
from .estimates import Estimate
from .learner import Algorithm, Learner, check_margins, check_repeatable
from .trials import Batch, Trials

TEST_EXAMPLES = 1000


def _run(trials: Trials, learner: Learner, batch: Batch) -> Array:
    """Train on each sample S; then on S⁽ⁱ⁾, and see how much worse the model does on zᵢ.

    A trial's row holds its training risk, true risk, loss change, distance, the error of its fits
    and its weights, with NaN for what it lacks.
    """
    m, loss, rows, table = trials.m, trials.loss, np.arange(trials.m), []
    for t, (X, y), positions in zip(batch.numbers, batch.samples(), batch.positions, strict=True):
        model = _train(trials, learner, t, X[rows], y[rows])
        losses, risk = score(model, X[:m], y[:m], loss), _true_risk(trials, model, t)
        w = np.full(trials.D.d, np.nan) if callable(model) else model
        changes: list = []
        for new, i in enumerate(positions[: trials.replacements], m):
            swapped = np.where(rows == i, new, rows)
            other = _train(trials, learner, t, X[swapped], y[swapped])
            distance = np.nan if callable(model) else np.linalg.norm(other - w)
            changes.append([score(other, X[[i]], y[[i]], loss)[0] - losses[i], distance])
        table.append(np.r_[losses.mean(), risk, np.mean(changes or [[np.nan] * 2], axis=0), 0, w])
    return np.array(table, dtype=float)


def monte_carlo(
    distribution: Distribution,
    algorithm: Algorithm,
    m: int,
    loss: LossLike | None = None,
    *,
    trials: int = 1000,
    replacements: int = 1,
    rng: int = 0,
    confidence: float = 0.95,
    n_jobs: int | None = None,
) -> "Simulation":
    """Estimate expected risks, the generalization gap and on-average replace-one stability.

    Each trial draws a sample S, trains on it, and measures L_S(A(S)) and L_D(A(S)). Then it
    replaces a random example zᵢ, trains again, and measures ℓ(A(S⁽ⁱ⁾), zᵢ) - ℓ(A(S), zᵢ).
    At the end a few more fits check the algorithm and size the intervals.

    Parameters
    ----------
    distribution : Distribution
        Where the examples come from.
    algorithm : callable or estimator
        `RLM`, which is fast; a scikit-learn estimator; or any function of (X, y) that returns
        weights, a predictor or a fitted estimator. A parameter named ``rng`` gets a generator.
    m : int
        The size of each sample.
    loss : str, Loss or callable, optional
        What scores the algorithm. For `RLM` the default is the loss that it minimizes.
    trials : int
        The number of samples.
    replacements : int
        How many of the m examples each trial replaces, one at a time. More narrow the interval
        of ``stability``; 0 skips it.
    rng : int
        A seed. Runs with the same seed see the same samples, so their results can be subtracted.
    confidence : float
        The level of the intervals.
    n_jobs : int, optional
        The number of joblib workers. It does not change the results.

    Returns
    -------
    Simulation
        An `Estimate` of each quantity.

    Examples
    --------
    >>> run = monte_carlo(Finite([1, 1], [0, 1]), RLM("squared", lam=0.5), m=3)
    >>> 1 / 24 in run.gap.at(0.999), 1 / 24 in run.stability.at(0.999)
    (True, True)
    """
    from joblib import Parallel, delayed

    learner, loss = Learner(algorithm), scoring_loss(algorithm, loss)
    plan = Trials(distribution, loss, m, trials, replacements, rng, confidence)
    run, size = partial(_run, plan, learner), 8
    if isinstance(algorithm, RLM) and not sparse.issparse(getattr(plan.D, "X", None)):
        run, size = partial(_run_rlm, plan, algorithm), min(256, 2**17 // (plan.m * plan.D.d) or 1)
    batches = [range(start, min(start + size, plan.n)) for start in range(0, plan.n, size)]
    width = 5 + plan.D.d * (plan.n * plan.D.d <= KEEP)
    jobs = map(delayed(lambda numbers: run(plan.draw(numbers))[:, :width].copy()), batches)
    results = [*progress(Parallel(n_jobs, return_as="generator")(jobs), len(batches), "Sampling")]
    stressed, scale = plan.stressed(_checked_model(plan, learner))
    table = np.vstack([*results, run(stressed)[:, :width]])
    (training, true, changes, distances, errors), W = table[:, :5].T, table[: plan.n, 5:]
    certified(errors.max(), TOL)
    if np.isnan([training, true]).any():
        raise ValueError("the loss is NaN on some sample")
    kept = W if W.size and not np.isnan(W).any() else None
    reach = 1.0 if kept is None else row_norms(kept).max() or 1.0
    mean = partial(plan.estimate, randomized=learner.randomized)
    stability = None if np.isnan(changes).any() else mean(changes, scale)
    distance = None if np.isnan(distances).any() else mean(distances, reach)
    return Simulation(mean(training, scale), mean(true, scale), stability, distance, kept)


@dataclass(frozen=True, repr=False, eq=False)
class Simulation:
    """What an algorithm A did on independent samples S: the result of `monte_carlo`.

    Attributes
    ----------
    training_risk : Estimate
        E L_S(A(S)).
    true_risk : Estimate
        E L_D(A(S)). Where the risk has no formula, each trial measures it on 1000 new examples.

    Examples
    --------
    >>> run = monte_carlo(Finite([1], [1]), RLM("squared", lam=0.5), m=3, trials=2)
    >>> run.true_risk, run.gap
    (0.125 ± 0, 0 ± 0)
    """

    training_risk: Estimate
    true_risk: Estimate
    _stability: Estimate | None
    _distance: Estimate | None
    _weights: Array | None

    @property
    def gap(self) -> Estimate:
        """E[L_D(A(S)) - L_S(A(S))]: the left side of Theorem 13.2."""
        return self.true_risk - self.training_risk

    @property
    def stability(self) -> Estimate:
        """E[ℓ(A(S⁽ⁱ⁾), zᵢ) - ℓ(A(S), zᵢ)]: the right side of Theorem 13.2."""
        if self._stability is None:
            raise ValueError("stability was not measured, because replacements=0")
        return self._stability

    @property
    def distance(self) -> Estimate:
        """E‖A(S⁽ⁱ⁾) - A(S)‖."""
        if self._distance is None:
            raise ValueError("distances need replacements > 0 and an algorithm that gives weights")
        return self._distance

    @property
    def weights(self) -> Array:
        """A(S) for each trial, as rows."""
        if self._weights is None:
            raise ValueError("the algorithm gives no weights, or more than 2^24 in all the trials")
        return self._weights

    def __repr__(self) -> str:
        stability = "" if self._stability is None else f", stability={self._stability}"
        return f"Simulation(trials={len(self.true_risk.values)}, gap={self.gap}{stability})"


def _train(trials: Trials, learner: Learner, trial: int, X: Matrix, y: Array) -> Model:
    return as_model(learner(X, y, stream=trials.stream(trial, 1)), trials.loss)


def _checked_model(trials: Trials, learner: Learner) -> Model:
    """The model of the first trial, once the algorithm has passed the checks."""
    batch, m = trials.draw(range(2)), trials.m
    first, second = ((X[:m], y[:m]) for X, y in batch.samples())

    def predictions(X: Matrix, y: Array) -> Array:
        return predict(_train(trials, learner, 0, X.copy(), y.copy()), batch.X)

    if not isinstance(learner.algorithm, RLM):
        check_margins(predictions, *first, trials.loss)
        if not learner.holds_generator:  # its draws are as good as ours, if not as well paired
            check_repeatable(predictions, first, second)
    return _train(trials, learner, 0, *first)


def _true_risk(trials: Trials, model: Model, trial: int) -> float:
    D, loss = trials.D, trials.loss
    if type(D) is Finite:
        return float(score(model, D.X, D.y, loss) @ D.probabilities)
    if D.knows_risk(model, loss):
        return D.risk(model, loss)
    return float(score(model, *trials.examples(TEST_EXAMPLES, trial, 2), loss).mean())


def _run_rlm(trials: Trials, rlm: RLM, batch: Batch) -> Array:
    """`_run` for RLM on dense data, with all the samples of the batch solved together."""
    m, n, D, loss = trials.m, len(batch.numbers), trials.D, trials.loss
    X, y, table = batch.X.reshape(n, -1, D.d), batch.y.reshape(n, -1), np.full((n, 5), np.nan)
    solve, changes = partial(solve_batch, loss=get_loss(rlm.loss), lam=float(rlm.lam)), []
    W, table[:, 4] = solve(X[:, :m], y[:, :m])
    losses = loss((X[:, :m] @ W[..., None])[..., 0], y[:, :m])
    for new, at in enumerate(batch.positions.T[: trials.replacements], m):
        X_swapped, y_swapped, old = X[:, :m].copy(), y[:, :m].copy(), (np.arange(n), at)
        X_swapped[old], y_swapped[old] = X[:, new], y[:, new]
        V, error = solve(X_swapped, y_swapped)
        changes.append([loss(np.vecdot(V, X[old]), y[old]) - losses[old], row_norms(V - W)])
        table[:, 4] = np.maximum(table[:, 4], error)
    table[:, 0], table.T[2:4] = losses.mean(axis=1), np.mean(changes, 0) if changes else np.nan
    each = map(partial(_true_risk, trials), W, batch.numbers)
    table[:, 1] = D.risks(W, loss) if D.knows_risk(W[0], loss) else list(each)
    return np.hstack([table, W])
