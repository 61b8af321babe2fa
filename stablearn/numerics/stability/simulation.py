"""Monte Carlo estimates of both sides of Theorem 13.2."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse

from ..data.distributions import Distribution, Finite
from ..inputs import Array, Matrix, check_finite, row_norms, stack_rows
from ..models.losses import Loss, LossLike, get_loss
from ..models.predictors import Model, as_model, predict, score
from ..progress import progress
from ..solvers.batches import solve_batch
from ..solvers.neighbors import KEEP, Neighbors
from ..solvers.objective import TOL, Objective, certified
from .algorithms import RLM, Algorithm, Learner, check, scoring_loss
from .estimates import Estimate, measured
from .trials import Trial, Trials

TEST_EXAMPLES = 1000


def _run(trials: Trials, learner: Learner, batch: list[Trial]) -> Array:
    """Train on each sample S; then on S⁽ⁱ⁾, and see how much worse the model does on zᵢ.

    A trial's row holds its training risk, true risk, loss change, distance, the error of its fits
    and its weights, with NaN for what it lacks.
    """
    m, loss, rows, table = trials.m, trials.loss, np.arange(trials.m), []
    for t, X, y, first in batch:
        model = _train(trials, learner, t, X[rows], y[rows])
        losses, risk = score(model, X[:m], y[:m], loss), _true_risk(trials, model, t)
        w = np.full(trials.D.d, np.nan) if callable(model) else model
        changes: list = []
        for new, i in enumerate(np.roll(rows, -first)[: trials.replacements], m):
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
    if isinstance(algorithm, RLM) and not sparse.issparse(plan.draw(0).X):
        run = partial(_run_rlm, plan, get_loss(algorithm.loss), float(algorithm.lam))
        size = min(256, 2**17 // (plan.m * plan.D.d) or 1)
    batches = [range(start, min(start + size, plan.n)) for start in range(0, plan.n, size)]
    width = 5 + plan.D.d * (plan.n * plan.D.d <= KEEP)
    jobs = map(delayed(lambda numbers: run([*map(plan.draw, numbers)])[:, :width].copy()), batches)
    results = [*progress(Parallel(n_jobs, return_as="generator")(jobs), len(batches), "Sampling")]
    stressed, scale = plan.stressed(_checked_model(plan, learner))
    table = np.vstack([*results, run(stressed)[:, :width]])
    (training, true, changes, distances, errors), W = table[:, :5].T, table[: plan.n, 5:]
    certified(errors.max(), TOL)
    check_finite(table[:, :2], "the loss")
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
        return measured(self._stability, "stability was not measured, because replacements=0")

    @property
    def distance(self) -> Estimate:
        """E‖A(S⁽ⁱ⁾) - A(S)‖."""
        return measured(self._distance, "distances need replacements > 0, and a model with weights")

    @property
    def weights(self) -> Array:
        """A(S) for each trial, as rows."""
        return measured(self._weights, "the algorithm gives no weights, or more than 2^24 in all")

    def __repr__(self) -> str:
        stability = "" if self._stability is None else f", stability={self._stability}"
        return f"Simulation(trials={len(self.true_risk.values)}, gap={self.gap}{stability})"


def _train(trials: Trials, learner: Learner, trial: int, X: Matrix, y: Array) -> Model:
    return as_model(learner(X, y, stream=trials.stream(trial, 1)), trials.loss)


def _checked_model(trials: Trials, learner: Learner) -> Model:
    """The model of the first trial, once the algorithm has passed the checks."""
    S, T = ((X[: trials.m], y[: trials.m]) for _, X, y, _ in map(trials.draw, range(2)))
    train, points = partial(_train, trials, learner, 0), stack_rows(S[0], T[0])
    repeat = not learner.holds_generator  # its draws are as good as ours, if not as well paired
    check(lambda X, y: predict(train(X, y), points), S, T, trials.loss.classification, repeat)
    return train(*S)


def _true_risk(trials: Trials, model: Model, trial: int) -> float:
    D, loss = trials.D, trials.loss
    if type(D) is Finite:
        return float(score(model, D.X, D.y, loss) @ D.probabilities)
    if D.knows_risk(model, loss):
        return D.risk(model, loss)
    return score(model, *trials.examples(TEST_EXAMPLES, trials.stream(trial, 2)()), loss).mean()


def _run_rlm(trials: Trials, loss: Loss, lam: float, batch: list[Trial]) -> Array:
    """`_run` for RLM with this loss, on dense data, with the batch's samples solved together."""
    m, r, D, scored, t = trials.m, trials.replacements, trials.D, trials.loss, np.arange(len(batch))
    numbers, X, y, first = map(np.array, zip(*batch, strict=True))
    W, error = solve_batch(X[:, :m], y[:, :m], loss, lam)
    losses = scored((X[:, :m] @ W[..., None])[..., 0], y[:, :m])
    each = map(partial(_true_risk, trials), W, numbers)
    risks = D.risks(W, scored) if D.knows_risk(W[0], scored) else list(each)

    i = np.add.outer(first, np.arange(r)) % m  # the examples that each trial replaces
    V, errors = np.empty((*i.shape, D.d)), np.empty(i.shape)  # the refits
    if r > 15:  # then it pays to share work between one sample's refits
        for k in t:
            rows = np.r_[np.roll(np.arange(m), -first[k]), m : m + r]  # the replaced ones first
            f = Objective(X[k, rows], y[k, rows], loss, lam, (rows < m) / m, row_norms(X[k, rows]))
            neighbors = Neighbors(f, m, W[k], TOL)
            for block in np.array_split(np.arange(r), -(-r // neighbors.size)):
                V[k, block], errors[k, block] = neighbors(block)
    else:
        for j in range(r):
            X_swapped, y_swapped = X[:, :m].copy(), y[:, :m].copy()
            X_swapped[t, i[:, j]], y_swapped[t, i[:, j]] = X[:, m + j], y[:, m + j]
            V[:, j], errors[:, j] = solve_batch(X_swapped, y_swapped, loss, lam)

    changes = scored(np.vecdot(V, X[old := (t[:, None], i)]), y[old]) - losses[old]
    means = np.mean([changes, row_norms(V - W[:, None])], 2) if r else np.full((2, len(t)), np.nan)
    return np.column_stack([losses.mean(axis=1), risks, *means, errors.max(1, initial=error), W])
