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

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .. import inputs
from ..data.distributions import Distribution, Finite
from ..inputs import ROUNDING, Array, Matrix, check_memory, count, stack_rows
from ..models.losses import Loss
from ..models.predictors import Model, predict
from .estimates import Estimate, check_confidence
from .learner import Stream


class Batch(NamedTuple):
    """The examples of some trials, one trial after another, and where each replacement goes."""

    numbers: range
    X: Matrix
    y: Array
    positions: Array

    def samples(self) -> list[tuple[Matrix, Array]]:
        """Each trial's training examples, followed by its replacements."""
        parts = np.split(np.arange(len(self.y)), len(self.numbers))
        return [(self.X[rows], self.y[rows]) for rows in parts]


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
        bits = partial(np.random.Philox, key=self.key, counter=[0, 0, lane, trial])
        return lambda: np.random.Generator(bits())

    def examples(self, n: int, trial: int, lane: int) -> tuple[Matrix, Array]:
        """n examples apart from the trial's sample."""
        return self._checked(*self.D.draw(n, self.stream(trial, lane)()))

    def draw(self, numbers: range) -> Batch:
        """The samples of these trials."""
        n, streams = self.m + self.replacements, self._lane_0(numbers)
        if type(self.D) is Finite:  # all at once; a subclass may draw in its own way
            U = np.array([rng.random(1 + n) for rng in streams])
            u, (X, y) = U[:, 0], self.D.pick(U[:, 1:].ravel())
        else:
            drawn = [(rng.random(), *self.D.draw(n, rng)) for rng in streams]
            us, Xs, ys = zip(*drawn, strict=True)
            u, (X, y) = np.array(us), self._checked(stack_rows(*Xs), np.concatenate(ys))
        first = (u * self.m).astype(int)
        return Batch(numbers, X, y, np.add.outer(first, range(self.replacements or 1)) % self.m)

    def stressed(self, model: Model) -> tuple[Batch, float]:
        """Three trials that hold an odd example, and the size of a large loss.

        A rare example can decide a mean and still be missing from every trial. So the example
        that a typical model fits worst, the longest and the rarest each take the place that is
        replaced first. These trials widen the intervals, and are no part of any mean.
        """
        pool: Any = self.D
        if not isinstance(pool, Finite):
            pool = Finite(*self.examples(min(20 * self.n, 2**22 // pool.d + 1), 0, 3))
        p, possible = predict(model, pool.X), pool.probabilities > 0
        oddness = self.loss(p, pool.y), pool.norms, -pool.probabilities
        odd = np.where(possible, oddness, -np.inf).argmax(axis=1)
        numbers, X, y, positions = self.draw(range(3))
        rows = np.arange(len(y)).reshape(3, -1)
        rows[numbers, positions[:, 0]] = len(y) + np.arange(3)
        X, y = stack_rows(X, pool.X[odd])[rows.ravel()], np.append(y, pool.y[odd])[rows.ravel()]
        labels = pool.y[possible]
        losses = abs(self.loss(p[possible], np.c_[labels, np.roll(labels, 1), labels[::-1]].T))
        return Batch(numbers, X, y, positions), losses[np.isfinite(losses)].max(initial=0) or 1.0

    def estimate(self, column: Array, scale: float, randomized: bool = False) -> Estimate:
        """The mean over the trials of a quantity of this scale. The stressed trials come last."""
        values, extremes = np.split(column, [self.n])
        one_point = isinstance(self.D, Finite) and np.count_nonzero(self.D.probabilities) == 1
        jump, rounding = 0 if one_point and not randomized else scale, ROUNDING * scale
        return Estimate(values, self.confidence, extremes=extremes, jump=jump, rounding=rounding)

    def _lane_0(self, numbers: range) -> Iterator[np.random.Generator]:
        """One generator, set to each trial in turn: far quicker than making new ones."""
        rng = self.stream(0, 0)()
        state: Any = rng.bit_generator.state
        for state["state"]["counter"][3] in numbers:
            rng.bit_generator.state = state
            yield rng

    def _checked(self, X: Any, y: Any) -> tuple[Matrix, Array]:
        """A user's own distribution may draw anything."""
        X, _ = inputs.as_features(X)
        if self.loss.classification:
            return X, y if (np.abs(y) == 1).all() else inputs.as_signs(y, len(y), np.array([0, 1]))[
                0
            ]
        return X, inputs.as_targets(y, X.shape[0])
