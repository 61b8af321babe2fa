"""The random samples of a simulation.

Stored results depend on the random streams, so these must not change. Trial t uses NumPy's
Philox generator, keyed by the seed, with its counter started at (0, 0, lane, t):

- lane 0 gives one uniform number, which places the first replacement, and then the m training
  examples followed by the replacements;
- lane 1 is given to a randomized algorithm, afresh for S and for each neighbor;
- lane 2 gives test examples, where the true risk has no formula;
- lane 3, of trial 0, gives the examples among which `Trials.stressed` looks for odd ones.

So a trial is the same whatever the algorithm, the number of trials or the number of jobs.
"""

from typing import Any, NamedTuple

import numpy as np

from .. import inputs
from ..data.distributions import Distribution, Finite, GaussianLinear
from ..inputs import ROUNDING, Array, Matrix, check_memory, count, stack_rows
from ..models.losses import Loss
from ..models.predictors import Model, predict
from .algorithms import Stream
from .estimates import Estimate, check_confidence


class Trial(NamedTuple):
    """m training examples, and then the replacements of examples ``first``, ``first`` + 1, ..."""

    number: int
    X: Matrix
    y: Array
    first: int


class Trials:
    """Independent samples of m examples, each with some replacements."""

    def __init__(
        self, source: Any, loss: Loss, m: int, n: int, replacements: int, seed: int, level: float
    ) -> None:
        if not isinstance(source, Distribution):
            raise TypeError(f"expected a distribution such as Finite(X, y), not {type(source)}")
        self.m, self.n = count(m, "m"), count(n, "trials", 2)
        self.replacements = min(count(replacements, "replacements", 0), self.m)
        check_confidence(level)
        check_memory((self.n, 4), "The results")
        source.check_size(self.m + self.replacements)
        self.D, self.loss, self.confidence = source.for_loss(loss), loss, level
        seeds = np.random.SeedSequence(count(seed, "rng (the seed)", 0))
        self.key = seeds.generate_state(2, np.uint64)

    def stream(self, trial: int, lane: int) -> Stream:
        """The random numbers of one lane of one trial."""
        counter = [0, 0, lane, trial]
        return lambda: np.random.Generator(np.random.Philox(key=self.key, counter=counter))

    def examples(self, n: int, rng: np.random.Generator) -> tuple[Matrix, Array]:
        """n examples. A user's own distribution may draw anything, so its draws are checked."""
        X, y = self.D.draw(n, rng)
        if type(self.D) in (Finite, GaussianLinear):
            return X, y
        if self.loss.classification and not (np.abs(y) == 1).all():
            y = inputs.as_signs(y, n, np.array([0, 1]))[0]
        return (X := inputs.as_features(X)[0]), inputs.as_targets(y, X.shape[0])

    def draw(self, number: int) -> Trial:
        """One trial."""
        rng = self.stream(number, 0)()
        first = int(rng.random() * self.m)
        return Trial(number, *self.examples(self.m + self.replacements, rng), first)

    def stressed(self, model: Model) -> tuple[list[Trial], float]:
        """Three trials that hold an odd example, and the size of a large loss.

        A rare example can decide a mean and still be missing from every trial. So the example
        that a typical model fits worst, the longest and the rarest each take the place that is
        replaced first. These trials widen the intervals, and are no part of any mean.
        """
        pool: Any = self.D
        if not isinstance(pool, Finite):
            size = min(20 * self.n, 2**22 // pool.d + 1)
            pool = Finite(*self.examples(size, self.stream(0, 3)()))
        p, possible = predict(model, pool.X), pool.probabilities > 0
        oddness = self.loss(p, pool.y), pool.norms, -pool.probabilities
        trials = []
        for number, odd in enumerate(np.where(possible, oddness, -np.inf).argmax(axis=1)):
            _, X, y, i = self.draw(number)
            X = stack_rows(X[:i], pool.X[[odd]], X[i + 1 :])
            trials.append(Trial(number, X, np.r_[y[:i], pool.y[odd], y[i + 1 :]], i))
        labels = pool.y[possible]
        losses = abs(self.loss(p[possible], np.c_[labels, np.roll(labels, 1), labels[::-1]].T))
        return trials, losses[np.isfinite(losses)].max(initial=0) or 1.0

    def estimate(self, column: Array, scale: float, randomized: bool = False) -> Estimate:
        """The mean over the trials of a quantity of this scale. The stressed trials come last."""
        values, extremes = np.split(column, [self.n])
        one_point = isinstance(self.D, Finite) and np.count_nonzero(self.D.probabilities) == 1
        jump, rounding = 0 if one_point and not randomized else scale, ROUNDING * scale
        return Estimate(values, self.confidence, extremes=extremes, jump=jump, rounding=rounding)
