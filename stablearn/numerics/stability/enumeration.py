"""Both sides of Theorem 13.2 exactly, by running an algorithm on every possible sample."""

import math
import numbers
from dataclasses import dataclass
from fractions import Fraction
from itertools import product
from typing import Any

import numpy as np

from ..data.distributions import Finite
from ..inputs import ROUNDING, Array, check_finite, count, dense
from ..models.losses import Loss, LossLike
from ..models.predictors import as_model, holds_fractions, predict
from ..progress import progress
from .algorithms import Algorithm, Learner, as_fraction, check, scoring_loss

MAX_SAMPLES = 100_000
MAX_TERMS = 5_000_000  # samples × positions × replacements

_fractions = np.vectorize(as_fraction, otypes=[object])


@dataclass(frozen=True, repr=False)
class Expectations:
    """Expectations over all samples S of m examples: the result of `exact_expectations`.

    Attributes
    ----------
    training_risk, true_risk : Fraction or float
        E L_S(A(S)) and E L_D(A(S)).
    gap : Fraction or float
        Their difference: the left side of Theorem 13.2.
    stability : Fraction or float
        E[ℓ(A(S⁽ⁱ⁾), zᵢ) - ℓ(A(S), zᵢ)], summed separately over S, i and z': the right side.
    samples : int
        How many samples there are.

    Examples
    --------
    >>> exact = exact_expectations(Finite([1, 1], [0, 1]), lambda X, y: y.mean(), 2, "squared")
    >>> exact.training_risk, exact.true_risk, exact.samples
    (Fraction(1, 16), Fraction(3, 16), 4)
    """

    training_risk: Fraction | float
    true_risk: Fraction | float
    gap: Fraction | float
    stability: Fraction | float
    samples: int

    def __repr__(self) -> str:
        def show(value: Fraction | float) -> str:
            if isinstance(value, Fraction) and value.denominator < 10**12:
                return str(value)
            noise = ROUNDING * abs(float(self.true_risk)) * isinstance(value, float)
            return f"≈{float(value) if abs(float(value)) > noise else 0:.5g}"

        return f"Expectations(gap={show(self.gap)}, stability={show(self.stability)})"


def all_samples(distribution: Finite, m: int) -> list[tuple[Fraction, Array, Array]]:
    """Every ordered sample of m examples, with its probability.

    Parameters
    ----------
    distribution : Finite
        A distribution on k points. There are kᵐ samples; more than 100,000 are refused.
    m : int
        The size of each sample.

    Returns
    -------
    list
        A triple (probability, X, y) for each sample, all in fractions.

    Examples
    --------
    >>> [(str(p), y.astype(int).tolist()) for p, X, y in all_samples(Finite([1, 1], [0, 1]), 2)]
    [('1/4', [0, 0]), ('1/4', [0, 1]), ('1/4', [1, 0]), ('1/4', [1, 1])]
    """
    samples = _indices(distribution, count(m, "m"))
    X, y, p = _support(distribution)
    return [(p[rows].prod(), X[rows], y[rows]) for rows in samples]


def exact_expectations(
    distribution: Finite, algorithm: Algorithm, m: int, loss: LossLike | None = None
) -> Expectations:
    """Expected risks, generalization gap and on-average replace-one stability, by enumeration.

    Parameters
    ----------
    distribution : Finite
        A distribution on k points. There are kᵐ samples; more than 100,000 are refused.
    algorithm : callable or estimator
        A deterministic function of (X, y) that returns weights, a predictor or a fitted estimator;
        or a scikit-learn estimator. It receives arrays of fractions, or floats if it rejects those.
    m : int
        The size of each sample.
    loss : str, Loss or callable, optional
        What scores the algorithm. For `RLM` the default is the loss that it minimizes.

    Returns
    -------
    Expectations
        Exact fractions if the predictions and the loss stay rational; otherwise floats.

    Examples
    --------
    >>> from stablearn import RLM
    >>> coin = Finite([1, 1], [0, 1])
    >>> exact_expectations(coin, RLM("squared", lam=Fraction(1, 2)), m=3)
    Expectations(gap=1/24, stability=1/24)
    """
    m = count(m, "m")
    if (learner := Learner(algorithm)).randomized:
        raise ValueError("enumeration needs a deterministic algorithm; use monte_carlo")
    loss, samples = scoring_loss(algorithm, loss), _indices(distribution, m)
    k = distribution.size
    if k * samples.size > MAX_TERMS:
        raise ValueError(f"{k}^{m} samples have over {MAX_TERMS:,} neighbors: use monte_carlo")
    X, y, p = _support(distribution.for_loss(loss))

    def predictions(*S: Array) -> Array:
        """Train on S and predict at every point, in fractions wherever the code allows."""
        try:
            return predict(as_model(learner.unseeded(*map(np.copy, S)), loss), X)
        except (TypeError, AttributeError, ValueError):  # LAPACK, exp and classifiers need floats
            floats = (part.astype(float) for part in S)
            return predict(as_model(learner.unseeded(*floats), loss), X.astype(float))

    first, last = ((X[rows], y[rows]) for rows in samples[[0, -1]])
    check(predictions, first, last, loss.classification, repeat=True)
    fits = [predictions(X[rows], y[rows]) for rows in progress(samples, k**m, "Enumerating")]
    table = np.array([_losses(fit, y, loss) for fit in fits], object)  # table[S, z] = ℓ(A(S), z)
    if not (exact := all(isinstance(value, numbers.Rational) for value in table.flat)):
        table = check_finite(table.astype(float), "the loss")
    table = np.frompyfunc(Fraction, 1, 1)(table)

    chance, s = p[samples].prod(axis=1), np.arange(len(samples))
    training = _total(chance * table[s[:, None], samples].sum(axis=1)) / m
    true = _total(chance * (table @ p))
    changes = np.zeros(len(samples), dtype=object)
    for i, new in product(range(m), range(k)):
        old = samples[:, i]
        neighbor = s + (new - old) * k ** (m - 1 - i)  # S with its ith example replaced
        changes += p[new] * (table[neighbor, old] - table[s, old])
    results = training, true, true - training, _total(chance * changes) / m
    training_risk, true_risk, gap, stability = (x if exact else float(x) for x in results)
    return Expectations(training_risk, true_risk, gap, stability, len(samples))


def _total(terms: Array) -> Fraction:
    """Sum fractions by halves, so that few of the additions have huge denominators."""
    half = len(terms) // 2
    return _total(terms[:half]) + _total(terms[half:]) if half > 8 else terms.sum()


def _losses(predictions: Array, labels: Array, loss: Loss) -> list[Any]:
    """The loss of each prediction, in fractions wherever the loss allows."""
    if not holds_fractions(predictions):
        # Whole numbers, such as the output of np.sign, are exact even when they are floats.
        floats = predictions.astype(float)
        predictions = np.array([Fraction(p) if p.is_integer() else p for p in floats], object)
    try:
        values = [loss.value(p, label) for p, label in zip(predictions, labels, strict=True)]
    except (TypeError, AttributeError):
        return loss(predictions, labels).tolist()
    return [v.item() if isinstance(v, np.generic | np.ndarray) else v for v in values]


def _indices(distribution: Finite, m: int) -> Array:
    """One row of indices into the support for each sample, in lexicographic order."""
    if not isinstance(distribution, Finite):
        raise TypeError("only a Finite distribution can be enumerated; use monte_carlo")
    k = distribution.size
    if m * math.log(max(k, 1.01)) > math.log(MAX_SAMPLES + 0.5):
        raise ValueError(f"{k}^{m} samples are over the limit of {MAX_SAMPLES:,}: use monte_carlo")
    return np.array(list(product(range(k), repeat=m)))


def _support(distribution: Finite) -> tuple[Array, Array, Array]:
    """The points, labels and probabilities as fractions."""
    X, y, p = dense(distribution.given_X), distribution.given_y, distribution.given_odds
    p, labels = _fractions(p.ravel()), y if isinstance(y[0], str) else _fractions(y)
    return _fractions(X).reshape(len(y), -1), labels, p / p.sum()
