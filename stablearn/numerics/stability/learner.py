"""Run someone else's algorithm so that each fit depends only on its sample and its seed."""

import gc
import inspect
import random
from collections.abc import Callable
from types import CodeType
from typing import Any, TypeAlias

import numpy as np
from numpy.random.mtrand import get_bit_generator, set_bit_generator

from ..inputs import Array, Matrix
from ..models.predictors import NOT_MARGINS

Algorithm: TypeAlias = Callable[..., Any]
Stream: TypeAlias = Callable[[], np.random.Generator]  # each call starts the same numbers afresh
Sample: TypeAlias = tuple[Matrix, Array]

_MAX_OBJECTS = 2000  # the search for shared estimators must not wander through whole libraries


class Learner:
    """An algorithm, with nothing carried from one call to the next.

    An estimator, or its bound ``fit``, is cloned for each call. An estimator that a function
    shares between calls, by a closure or a global name, is made to forget its last fit.
    """

    def __init__(self, algorithm: Any) -> None:
        self.algorithm = algorithm.fit if hasattr(algorithm, "fit") else algorithm
        if not callable(self.algorithm) or inspect.isclass(algorithm):
            raise TypeError(f"give a function of (X, y) or a model like Ridge(), not {algorithm!r}")
        self.randomized = "rng" in inspect.signature(self.algorithm).parameters
        self.clones = inspect.ismethod(self.algorithm) and self.algorithm.__name__ == "fit"
        held = _reachable(self.algorithm)
        generators = np.random.Generator, np.random.RandomState, random.Random
        self.holds_generator = any(isinstance(thing, generators) for thing in held)
        self.shared = [] if self.clones else [e for e in held if hasattr(type(e), "get_params")]
        self.fitted_here: dict[int, Any] = {}  # by id; the other shared ones were fitted before
        self.bits = np.random.MT19937(0)

    def __reduce__(self) -> tuple:
        return Learner, (self.algorithm,)  # another process has its own global estimators

    def __call__(self, *data: Any, stream: Stream) -> Any:
        """Train. The stream also seeds NumPy's global generator, which scikit-learn draws on."""
        outer = get_bit_generator()
        set_bit_generator(self.bits)  # far quicker than saving the state
        np.random.seed(stream().integers(2**32))
        try:
            return self.unseeded(*data, **({"rng": stream} if self.randomized else {}))
        finally:
            set_bit_generator(outer)

    def unseeded(self, *data: Any, rng: Stream | None = None) -> Any:
        """Train, leaving the global generator alone."""
        options = {} if rng is None else {"rng": rng()}
        if self.clones:
            return _clone(self.algorithm.__self__).fit(*data, **options)
        for estimator in self.fitted_here.values():
            for learned in vars(estimator).keys() - vars(_clone(estimator)).keys():
                delattr(estimator, learned)
        before = [(e, dict(vars(e))) for e in self.shared if id(e) not in self.fitted_here]
        result = self.algorithm(*data, **options)
        changed = [e for e, was in before if any(v is not was.get(k) for k, v in vars(e).items())]
        self.fitted_here |= {id(estimator): estimator for estimator in changed}
        # What was just found to be fitted here may have started from an earlier fit.
        return self.unseeded(*data, rng=rng) if changed else result


def check(outputs: Callable[..., Array], S: Sample, T: Sample, margins: bool, repeat: bool) -> None:
    """Try an algorithm on two samples. ``outputs(X, y)`` trains it, and predicts at fixed points.

    If they should be ``margins``, refuse probabilities, which stay in [0, 1] when the labels are
    reversed. If they should ``repeat``, refuse an answer on S that changes after a fit on T.
    """
    once, p, again = (np.array(outputs(X.copy(), y.copy()), float) for X, y in (S, T, S))
    if margins and 0 <= p.min() <= p.max() <= 1:
        q = outputs(T[0].copy(), -T[1])
        if 0 <= q.min() <= q.max() <= 1 and abs(p + q - 1).mean() < abs(p - q).mean():
            raise ValueError(NOT_MARGINS)
    size = abs(once[np.isfinite(once)]).max(initial=0)
    if repeat and not np.allclose(once, again, rtol=0, atol=1e-6 * size):
        raise ValueError(
            "the algorithm gave two answers on the same sample, so it remembers earlier calls or "
            "draws its own random numbers: build its model afresh in each call, and take any "
            "random numbers from a parameter named rng"
        )


def _clone(estimator: Any) -> Any:
    from sklearn import clone  # slow to import

    return clone(estimator, safe=False)


def _reachable(algorithm: Any) -> list[Any]:
    """The objects that an algorithm holds or names, and so on, nearest first."""
    found, seen = [algorithm], {id(algorithm)}
    for thing in found:
        if len(found) > _MAX_OBJECTS:
            break
        parts = [] if inspect.ismodule(thing) or inspect.isclass(thing) else gc.get_referents(thing)
        if inspect.isfunction(thing):
            named = map(thing.__globals__.get, _names(thing.__code__))
            parts = [thing.__closure__, thing.__defaults__, thing.__kwdefaults__, *named]
        new = {id(part): part for part in parts if id(part) not in seen}
        seen |= new.keys()
        found += [part for part in new.values() if not isinstance(part, int | float | str)]
    return found


def _names(code: CodeType) -> list[str]:
    inner = [part for part in code.co_consts if isinstance(part, CodeType)]
    return [*code.co_names, *(name for part in inner for name in _names(part))]
