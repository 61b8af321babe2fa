"""Learning algorithms as functions of a sample: the book's own, and how anyone's is run."""

import gc
import inspect
import random
from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from types import CodeType
from typing import Any, TypeAlias

import numpy as np
from numpy.random.mtrand import get_bit_generator, set_bit_generator

from ..inputs import Array, Matrix, as_features, check_aligned, dense, positive
from ..models.losses import Loss, LossLike, get_loss
from ..models.predictors import NOT_MARGINS, holds_fractions
from ..models.problem import Problem
from ..optimizers.rlm import rlm

Algorithm: TypeAlias = Callable[..., Any]
Stream: TypeAlias = Callable[[], np.random.Generator]  # each call starts the same numbers afresh
Sample: TypeAlias = tuple[Matrix, Array]

_MAX_OBJECTS = 2000  # the search for shared estimators must not wander through whole libraries


def as_fraction(value: Any) -> Fraction:
    """The simple fraction that a float stands for, such as 1/3 or 1/10, or else its exact value."""
    value = value.item() if isinstance(value, np.generic) else value
    if not isinstance(value, float):
        return Fraction(value)
    simple = Fraction(value).limit_denominator(10**6)
    return simple if float(simple) == value else Fraction(value)


@dataclass(frozen=True)
class RLM:
    """Regularized loss minimization as an algorithm: ``RLM(loss, lam)(X, y)`` is its weights.

    They minimize L_S(w) + λ‖w‖². The measurements recognize this algorithm and take fast paths.
    On an array of fractions the squared loss is solved exactly.

    Parameters
    ----------
    loss : str or Loss
        A convex loss.
    lam : float or Fraction
        λ > 0.

    Examples
    --------
    >>> RLM("squared", lam=0.25)([1, 2], [1, 1])
    array([0.5])
    >>> RLM("squared", lam=Fraction(1, 3))(np.array([[Fraction(1)], [Fraction(2)]]), [1, 1])
    array([Fraction(9, 19)], dtype=object)
    """

    loss: LossLike = "squared"
    lam: float | Fraction = 0.01

    def __post_init__(self) -> None:
        get_loss(self.loss)
        positive(self.lam, "lam")

    def __call__(self, X: Any, y: Any) -> Array:
        problem = Problem(X, y, self.loss, float(self.lam))
        if holds_fractions(X) and problem.loss.quadratic:
            X = X.reshape(problem.m, problem.d)
            targets = np.array([as_fraction(label) for label in np.ravel(y)])
            return _exact_ridge(X, targets, as_fraction(self.lam))
        return rlm(problem).w


def _exact_ridge(X: Array, y: Array, lam: Fraction) -> Array:
    """Solve (XᵀX + 2λmI)w = Xᵀy by elimination. It is positive definite, so needs no pivoting."""
    m, d = X.shape
    rows = np.column_stack([X.T @ X + 2 * lam * m * np.eye(d, dtype=object), X.T @ y])
    for j in range(d):
        pivot = rows[j] / rows[j, j]
        rows -= np.outer(rows[:, j], pivot)
        rows[j] = pivot
    return rows[:, d]


def memorizer(X: Any, y: Any) -> Callable[[Any], Array]:
    """Predict the label first seen with this very x, and 0 for any x not in the sample.

    It fits its sample perfectly and learns nothing: the model of an unstable algorithm.

    Parameters
    ----------
    X : array
        The m × d features.
    y : array
        The m labels.

    Returns
    -------
    callable
        A predictor: a function from rows to their predictions.

    Examples
    --------
    >>> memorizer([0, 2], [-1, 1])([2, 3, -0.0])
    array([ 1,  0, -1])
    """

    check_aligned(X, y)

    def keys(rows: Any) -> list[bytes]:
        return [row.tobytes() for row in dense(as_features(rows)[0]) + 0.0]  # -0.0 becomes 0.0

    seen = dict(zip(keys(X)[::-1], np.ravel(y)[::-1], strict=True))
    return lambda rows: np.array([seen.get(key, 0) for key in keys(rows)])


def scoring_loss(algorithm: Any, loss: LossLike | None) -> Loss:
    """The given loss, or else the one that RLM minimizes. It sees the labels that RLM sees."""
    if not isinstance(algorithm, RLM):
        if loss is None:
            raise ValueError("say which loss scores this algorithm, for example loss='squared'")
        return get_loss(loss)
    trained = get_loss(algorithm.loss)
    scored = trained if loss is None else get_loss(loss)
    if trained.classification and not scored.classification:
        return replace(scored, classification=True)
    return scored


class Learner:
    """An algorithm, run so that each fit depends only on its sample and its seed.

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
