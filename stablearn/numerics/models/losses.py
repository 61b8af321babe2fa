"""Losses as functions of a prediction p = <w, x> and a label y.

This is the one definition of each. The formulas use only operations that work alike on arrays,
on fractions and under numba.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, field
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np

from ..inputs import EPS, Array, choose, positive

Formula: TypeAlias = Callable[[Any, Any], Any]


@dataclass(frozen=True, repr=False)
class Loss:
    """A loss φ(p, y) of the prediction p and the label y.

    Functions may be written for NumPy arrays or, more slowly, for single numbers.

    Parameters
    ----------
    value
        φ(p, y). This is enough for scoring a predictor.
    derivative
        ∂φ/∂p, or any subgradient at a kink. Training needs it, and needs φ convex in p.
        Both are tested against ``value`` around every answer before it is certified.
    second
        ∂²φ/∂p², optional. It affects only speed.
    lipschitz, smoothness
        Bounds on the absolute first and second derivatives in p, if they exist.
    classification
        Whether the two class labels are to be mapped to -1 and +1.
    name
        What messages call the loss.

    Examples
    --------
    >>> pinball = Loss(
    ...     lambda p, y: max(0.9 * (y - p), 0.1 * (p - y)),
    ...     lambda p, y: 0.1 if p > y else -0.9,
    ...     name="pinball",
    ... )
    >>> pinball([0, 2], 1)
    array([0.9, 0.1])
    """

    value: Formula
    derivative: Formula | None = None
    second: Formula | None = None
    _: KW_ONLY
    lipschitz: float | None = None
    smoothness: float | None = None
    classification: bool = False
    name: str = "custom"

    # What the solvers know of a `BuiltinLoss`, and cannot know of a user's.
    builtin: bool = field(default=False, init=False)
    kink: Callable[[Array], tuple[Array, Array]] | None = field(default=None, init=False)
    knee: float | None = field(default=None, init=False)

    @property
    def quadratic(self) -> bool:
        """Whether the loss is known to be ½(p - y)²."""
        return self.knee == math.inf

    def __call__(self, p: Any, y: Any) -> Array:
        """The loss of each prediction in ``p``, given the labels ``y``."""
        if self.builtin and self.classification and (np.abs(y) != 1).any():
            raise ValueError(f"the {self.name} loss takes the labels -1 and +1")
        return _elementwise(self.value, p, y)

    def slope(self, p: Any, y: Any) -> Array:
        """The derivative, or a subgradient, at the predictions ``p`` for the labels ``y``."""
        if self.derivative is None:
            raise ValueError(
                f"the {self.name} loss has no derivative, so it can score but not train; "
                "use Loss(value, derivative) with a convex loss"
            )
        return _elementwise(self.derivative, p, y)

    def curvature(self, p: Array, y: Array) -> Array:
        """The second derivative in ``p`` for the labels ``y``, by differences if none was given."""
        if self.second is not None:
            return np.maximum(_elementwise(self.second, p, y), 0)
        h = 1e-6 * (np.abs(p) + (np.abs(y).mean() or 1))
        return np.maximum(self.slope(p + h, y) - self.slope(p - h, y), 0) / (2 * h)

    def check(self, p: Array, y: Array) -> None:
        """Test φ(q) ≥ φ(p) + φ'(p)(q - p) for the labels ``y``, at q near to and far from ``p``.

        This inequality is all that a certificate assumes. It fails for a wrong derivative and
        for a loss that is not convex, though no finite test can find every such failure.
        """
        if self.builtin:
            return
        scale = float(np.abs(p).max() + np.abs(y).max()) or 1.0
        # Formulas such as log(cosh(r)) round at the scale of 1, so tiny data need far points too.
        offsets = scale * 3.0 ** np.arange(-16, 4 - min(0, math.log(scale, 3)))
        with np.errstate(all="ignore"):
            if not np.isfinite([p, self(p, y), self.slope(p, y)]).all():
                raise ValueError(f"the {self.name} loss or its derivative is NaN or infinite")
            for side in offsets, -offsets:
                tangents = ((p + h, self(p + h, y), self.slope(p + h, y)) for h in (0, *side))
                with suppress(OverflowError):
                    for near, far in pairwise(tangents):
                        self._check_tangent(near, far, y)
                        self._check_tangent(far, near, y)

    def check_early(self, y: Array) -> None:
        """`check` at p = 0, for about a thousand of the labels ``y``. It only saves a long wait."""
        self.check(0 * (some := y[:: 1 + len(y) // 1000]), some)

    def _check_tangent(self, start: tuple, end: tuple, y: Array) -> None:
        (a, at_a, slope), (b, at_b, _) = start, end
        size = 1 + abs(at_a) + abs(at_b) + abs(slope) * (abs(a) + abs(b) + abs(y))
        below = at_b < at_a + slope * (b - a) - 16 * EPS * size
        for i in np.flatnonzero(below & np.isfinite(size))[:1]:
            raise ValueError(
                f"the {self.name} loss is not convex, or its derivative is wrong: for "
                f"y = {y[i]:g}, the tangent at p = {a[i]:g} passes above the loss at p = {b[i]:g}"
            )

    def __repr__(self) -> str:
        return f"Loss({self.name!r})"


def _elementwise(formula: Formula, p: Any, y: Any) -> Array:
    p, y = np.asarray(p, dtype=float), np.asarray(y, dtype=float)
    if p.shape != y.shape:
        if {p.shape, y.shape} == {(p.size,), (p.size, 1)}:  # NumPy would pair each with every one
            p, y = p.ravel(), y.ravel()
        p, y = map(np.ascontiguousarray, np.broadcast_arrays(p, y))  # numba warns of such views
    with suppress(TypeError, ValueError):  # written for single numbers, with `if` or `math`
        result = np.asarray(formula(p, y), dtype=float)
        if result.shape == p.shape:
            return result
    return np.vectorize(formula, otypes=[float])(p, y)


@dataclass(frozen=True, repr=False, kw_only=True)
class BuiltinLoss(Loss):
    """One of ours: convex if it has a derivative, and with a single peak in any second one.

    Attributes
    ----------
    kink
        For a loss max(low·(p - y), high·(p - y)): the slopes (low, high) as a function of y.
    knee
        For a loss of the residual p - y alone: the size at which it turns from quadratic to linear.
    """

    builtin: bool = True
    kink: Callable[[Array], tuple[Array, Array]] | None = None
    knee: float | None = None


SQUARED = BuiltinLoss(
    lambda p, y: (p - y) ** 2 / 2,
    lambda p, y: p - y,
    lambda p, y: np.ones_like(p),
    smoothness=1.0,
    name="squared",
    knee=math.inf,
)


LOGISTIC = BuiltinLoss(
    lambda p, y: np.maximum(-y * p, 0) + np.log1p(np.exp(-np.abs(p * y))),  # ln(1 + exp(-yp))
    lambda p, y: -y / (1 + np.exp(np.minimum(y * p, 700))),
    lambda p, y: (odds := np.exp(-np.abs(p))) / (1 + odds) ** 2,
    lipschitz=1.0,
    smoothness=0.25,
    classification=True,
    name="logistic",
)


HINGE = BuiltinLoss(
    lambda p, y: np.maximum(1 - y * p, 0),
    lambda p, y: -y * (y * p < 1),
    lipschitz=1.0,
    classification=True,
    name="hinge",
    kink=lambda y: (np.minimum(-y, 0), np.maximum(-y, 0)),
)


ABSOLUTE = BuiltinLoss(
    lambda p, y: abs(p - y),
    lambda p, y: np.sign(p - y),
    lipschitz=1.0,
    name="absolute",
    kink=lambda y: (-np.ones_like(y), np.ones_like(y)),
    knee=0.0,
)

# A prediction of 0 names neither class, so it counts as a mistake.
ZERO_ONE = BuiltinLoss(lambda p, y: 1 * (y * p <= 0), classification=True, name="zero-one")


def huber(delta: float = 1) -> Loss:
    """The Huber loss: ½r² for a residual r of size at most δ, and δ(abs(r) - δ/2) beyond.

    Parameters
    ----------
    delta
        δ > 0. The loss named ``"huber"`` has δ = 1.

    Returns
    -------
    Loss
        It is δ-Lipschitz and 1-smooth in the prediction.

    Examples
    --------
    >>> huber(0.5)([0.2, 2.0], 0)
    array([0.02 , 0.875])
    """
    knee = positive(delta, "delta")

    def value(p: Any, y: Any) -> Any:
        clipped = np.minimum(abs(p - y), delta)
        return clipped * (2 * abs(p - y) - clipped) / 2

    def slope(p: Any, y: Any) -> Any:
        return np.minimum(np.maximum(p - y, -knee), knee)

    def bend(p: Any, y: Any) -> Any:
        return 1.0 * (np.abs(p - y) <= knee)

    return BuiltinLoss(value, slope, bend, lipschitz=knee, smoothness=1.0, name="huber", knee=knee)


LOSSES = {loss.name: loss for loss in (SQUARED, LOGISTIC, HINGE, huber(), ABSOLUTE, ZERO_ONE)}

LossLike: TypeAlias = str | Loss | Formula


def get_loss(loss: LossLike) -> Loss:
    """The `Loss` that a name or a function stands for.

    Parameters
    ----------
    loss
        A `Loss`, a function of (p, y), or one of these names:

        - ``"squared"``: ½(p - y)²
        - ``"logistic"``: ln(1 + exp(-yp))
        - ``"hinge"``: max(0, 1 - yp)
        - ``"huber"``: `huber` with δ = 1
        - ``"absolute"``: abs(p - y)
        - ``"zero-one"``: 1 if yp ≤ 0, and otherwise 0. It can score, but not train.

    Returns
    -------
    Loss
        Call it on predictions and labels. Class labels must then be -1 and +1.

    Examples
    --------
    >>> get_loss("hinge")([-1, 0.5, 3], 1)
    array([2. , 0.5, 0. ])
    """
    if isinstance(loss, Loss):
        return loss
    return Loss(loss) if callable(loss) else choose(LOSSES, loss, "loss", ", or pass a Loss")
