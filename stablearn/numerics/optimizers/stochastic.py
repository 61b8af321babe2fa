"""What SGD and SVRG share: drawing the examples, and following the iterate and its average."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ..inputs import Array, check_memory, count
from .engines import Engine, Point
from .schedules import Schedule


class Draws:
    """The examples of each step: given, shuffled or independent. A run can be repeated from it."""

    def __init__(self, m: int, batch: int, indices: Any, rng: Any) -> None:
        self.m, self.batch = m, count(batch, "batch")
        check_memory((self.batch,), "The indices of a batch")
        self.per_pass = m / self.batch  # steps
        self.shuffle = isinstance(indices, str) and indices == "shuffle"
        random = self.shuffle or indices is None
        self.indices = np.empty(0, np.int64) if random else _as_indices(indices, m)
        self.given = -(-len(self.indices) // self.batch)  # the steps that those indices make
        if isinstance(rng, np.random.Generator) or rng is None:
            rng = np.random.default_rng(rng).integers(2**63)
        self.seed = count(rng, "rng", 0)

    def check(self, steps: int) -> int:
        """Return the number of steps, if there are indices enough for them."""
        if 0 < (given := len(self.indices)) < steps * self.batch:
            raise ValueError(f"this run needs {steps * self.batch} indices, but {given} were given")
        return steps


def _as_indices(indices: Any, m: int) -> Array:
    given = np.ravel(indices)
    if given.dtype.kind not in "iuf" or not given.size or (given % 1).any():
        raise ValueError("indices must be 'shuffle' or a non-empty sequence of whole numbers")
    if len(bad := given[(given < 0) | (given >= m)]):
        raise ValueError(f"indices must be from 0 to {m - 1}, but one is {bad[0]}")
    return given.astype(np.int64)


class Path:
    """The iterate ``w`` of a stochastic method after ``t`` steps, and the gradients spent.

    ``weight(t)`` is the weight of iterate t in the average, or None for no average.
    """

    def __init__(self, F: Engine, w: Array, eta: Schedule, draws: Draws, weight: Any, every: int):
        self.F, self.w, self.t, self.gradients = F, w, 0, 0
        self.eta, self.draws, self.weight, self.every = eta, draws, weight, every
        self.rng, self.waiting = np.random.default_rng(draws.seed), draws.indices

    def take(self, steps: int, step: Callable, snapshot: Array | None = None) -> Iterator[Point]:
        """Take so many steps ``step(F, w, eta, i[, snapshot])``, and end at their average, if any.

        A point is yielded at each multiple of ``every``, and after each chunk of work.
        """
        F, w, batch, end = self.F, self.w, self.draws.batch, self.t + steps
        total, mass = np.zeros_like(w) if self.weight else None, 0.0
        at, cost = ((), batch) if snapshot is None else ((snapshot,), 2 * batch)
        self.gradients += F.m * len(at)
        etas = self.eta([self.t + 1])
        while self.t < end:
            n = min(end - self.t, self.every - self.t % self.every, F.chunk(batch, etas[-1]))
            t = np.arange(self.t + 1.0, self.t + n + 1)
            by_pass = self.eta.per == "pass"
            etas = self.eta((self.gradients + cost * np.arange(n)) // F.m + 1 if by_pass else t)
            batches, weights = self._draw(n), self.weight(t) if self.weight else None
            if batch <= F.max_batch:
                w = w.copy()  # the points already yielded must not move
                F.steps(w, batches, etas, snapshot, weights, total)
            else:
                for s in range(n):
                    if weights is not None:
                        total += weights[s] * w
                    w = step(F, w, etas[s], batches[s], *at)
            mass += 0 if weights is None else weights.sum()
            self.t, self.gradients = self.t + n, self.gradients + n * cost
            # SGD reports its average all along, and SVRG only as the next snapshot.
            averaged = mass and (snapshot is None or self.t == end)
            self.w = total / mass if total is not None and averaged else w
            yield Point(self.t, self.gradients, self.w)

    def _draw(self, n: int) -> Array:
        """The next n batches, in an order that does not depend on how the run is cut."""
        m, size = self.F.m, n * self.draws.batch
        if (missing := size - len(self.waiting)) > 0:
            if self.draws.shuffle:
                fresh = [self.rng.permutation(m) for _ in range(-(-missing // m))]
            else:  # calls to the generator are slow, so draw ahead
                fresh = [self.rng.integers(m, size=max(missing, 4096))]
            self.waiting = np.concatenate([self.waiting, *fresh])
        taken, self.waiting = self.waiting[:size], self.waiting[size:]
        return taken.reshape(n, -1)
