"""Step sizes and averaging weights, as functions of time."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

from ..inputs import Array, choose, positive

Per: TypeAlias = Literal["step", "pass"]


@dataclass(frozen=True, repr=False)
class Schedule:
    """The step size ``rule(t)``, where t = 1, 2, ... numbers the steps or the passes.

    Parameters
    ----------
    rule : function
        The step size at time t. It may be written for arrays, or for one whole number at a time.
    per : {"step", "pass"}
        What t counts.
    name : str
        How the schedule is printed.

    Attributes
    ----------
    rule, per, name
        The parameters, as given.

    Examples
    --------
    >>> Schedule(lambda t: 0.5**t, per="pass")([1, 2])
    array([0.5 , 0.25])
    """

    rule: Callable[[Any], Any]
    per: Per = "step"
    name: str = "a function of t"

    def __post_init__(self) -> None:
        if self.per not in ("step", "pass"):
            raise ValueError(f"per must be 'step' or 'pass', not {self.per!r}")

    def __call__(self, t: Any) -> Array:
        """The step size at each time.

        Parameters
        ----------
        t : int or array
            The times, counted from 1.
        """
        return values_at(self.rule, np.asarray(t, dtype=float), "the step size")

    def __repr__(self) -> str:
        return self.name + ", with t in passes" * (self.per == "pass")


Step: TypeAlias = float | Callable[[Any], Any] | None


def inverse_time(c: float, per: Per = "step", offset: float = 0) -> Schedule:
    """The step size c/(t + offset), which suits a strongly convex objective if c ≥ 1/(2λ).

    Parameters
    ----------
    c : float
        A positive constant.
    per : {"step", "pass"}
        What t = 1, 2, ... counts.
    offset : float
        A delay, which makes the first steps smaller.

    Returns
    -------
    Schedule
        A ``step`` for `gd`, `sgd` or `svrg`.

    Examples
    --------
    >>> inverse_time(6, offset=1)([1, 2])
    array([3., 2.])
    """
    c = positive(c, "c")
    return Schedule(lambda t: c / (t + offset), per, f"{c:.4g}/{_shifted(offset)}")


def inverse_sqrt(c: float, per: Per = "step", offset: float = 0) -> Schedule:
    """The step size c/√(t + offset), which needs no strong convexity.

    Parameters
    ----------
    c : float
        A positive constant.
    per : {"step", "pass"}
        What t = 1, 2, ... counts.
    offset : float
        A delay, which makes the first steps smaller.

    Returns
    -------
    Schedule
        A ``step`` for `gd`, `sgd` or `svrg`.

    Examples
    --------
    >>> inverse_sqrt(0.25, per="pass")
    0.25/t^0.5, with t in passes
    """
    c = positive(c, "c")
    return Schedule(lambda t: c / np.sqrt(t + offset), per, f"{c:.4g}/{_shifted(offset)}^0.5")


def _shifted(offset: float) -> str:
    return f"(t + {offset:.4g})" if offset else "t"


def decreasing(smoothness: float, lam: float, steps_per_pass: float) -> Schedule:
    """1/(Λ(1 + √passes) + λt): stable at once, and of order 1/(λt) in the end.

    The square root damps the noise meanwhile, which matters when λ is small beside Λ.
    """
    root = smoothness / steps_per_pass**0.5
    name = f"1/({smoothness:.4g} + {root:.4g} t^0.5 + {lam:.4g} t)"
    return Schedule(lambda t: 1 / (smoothness + root * np.sqrt(t) + lam * t), name=name)


def as_schedule(step: Step) -> Schedule:
    """A number, a function of the step's number, or a schedule, as a schedule."""
    if callable(step):
        return step if isinstance(step, Schedule) else Schedule(step)
    size = positive(step, "step")
    return Schedule(lambda t: np.full(t.shape, size), name=f"{size:.4g}")


def as_averaging(average: Any) -> Callable[[Array], Array] | None:
    """The weight of iterate t in the average, or None for the last iterate."""
    if callable(average):
        return lambda t: values_at(average, t, "the averaging weight")
    weights: dict[Any, Any] = {"mean": np.ones_like, "weighted": np.copy}
    name = "mean" if average in (True, "mean") else average
    return choose(weights, name, "average", ", or pass a function of t") if average else None


def values_at(rule: Callable[[Any], Any], t: Array, what: str) -> Array:
    """A user's function at each of the times t. Its values must be finite and not negative."""
    try:
        values = np.asarray(rule(t), dtype=float)
    except (TypeError, ValueError, IndexError):  # written for one whole number at a time
        values = np.empty(0)
    if values.shape != t.shape:
        values = np.vectorize(rule, otypes=[float])(t.astype(int))
    if not 0 <= values.min() <= values.max() < np.inf:
        bad = np.argmin((values >= 0) & (values < np.inf))
        found = f"at t = {t.flat[bad]:.0f} it is {values.flat[bad]}"
        raise ValueError(f"{what} must be finite and not negative, but {found}")
    return values
