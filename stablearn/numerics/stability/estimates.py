"""Measured numbers that say how far they can be trusted."""

import math
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np

from ..inputs import ROUNDING, Array, as_targets, count


@dataclass(frozen=True, repr=False, eq=False)
class Estimate:
    """The mean of n independent values, with a confidence interval from ``low`` to ``high``.

    Student's interval takes the variance v of the values as fixed. For skewed values it is not:
    a run that misses the rare large ones finds both too small a mean and too small a variance.
    So on the side of the long tail we let the variance grow with the distance e from the mean:

        e² = t²·(v + s·e)/n,

    where t is Student's quantile, and s is the size of the third central moment over the second.
    For symmetric values this is Student's interval. For a count of rare events it is Wilson's.

    It prints as ``mean ± error``, which holds the interval. ``x in estimate`` tests whether the
    interval holds x. ``a - b`` is the difference trial by trial, which allows for shared samples.

    Parameters
    ----------
    values : array
        One number for each trial, at least two.
    confidence : float
        How often the interval should hold the true mean.
    extremes : array, optional
        Values that can occur, though these trials may have missed them. They count towards s only.
    jump : float, optional
        If the values are all alike, how far off a rare one could be. The interval is then
        Wilson's for no event. The default is the size of the values, or 1 if they are 0.
        Give 0 for a quantity that is not random.
    rounding : float, optional
        Differences up to this size are rounding errors.

    References
    ----------
    E. B. Wilson, Probable inference, the law of succession, and statistical inference, JASA 22
    (1927), as cited in the documentation of the R package PropCIs.

    Examples
    --------
    >>> estimate = Estimate([1, 2, 3, 2])
    >>> estimate, 3 in estimate
    (2.0 ± 1.3, True)
    >>> Estimate([0] * 1000)
    0.0000 ± 0.0038
    """

    values: Array
    confidence: float = 0.95
    _: KW_ONLY
    extremes: Any = ()
    jump: float | None = None
    rounding: float = 0.0

    def __post_init__(self) -> None:
        n = count(np.size(self.values), "the number of values", 2)
        values = as_targets(self.values, n, "values")
        check_confidence(self.confidence)
        size = float(abs(values).max())
        jump = (size or 1.0) if self.jump is None else self.jump
        vars(self).update(values=values, jump=jump, rounding=max(self.rounding, ROUNDING * size))

    @property
    def mean(self) -> float:
        """The estimate itself."""
        return float(self.values.mean())

    @property
    def stderr(self) -> float:
        """The standard error of the mean, √(v/n)."""
        return float(self.values.std(ddof=1) / np.sqrt(len(self.values)))

    @property
    def low(self) -> float:
        """The lower end of the interval."""
        return self.mean - self._arm(-1)

    @property
    def high(self) -> float:
        """The upper end of the interval."""
        return self.mean + self._arm(1)

    @property
    def error(self) -> float:
        """The length of an error bar: the distance to the farther end of the interval."""
        return max(self._arm(-1), self._arm(1))

    def _arm(self, side: int) -> float:
        """The distance e from the mean to the upper (1) or the lower (-1) end."""
        from scipy.special import stdtrit

        n, d, far = len(self.values), self.values - self.mean, np.subtract(self.extremes, self.mean)
        t2 = stdtrit(n - 1, (1 + self.confidence) / 2) ** 2
        if (spread := abs(d).max()) <= self.rounding:  # no event was seen
            return float(max(spread, abs(far).max(initial=self.jump or 0) * t2 / (n + t2)))
        d, far = d / spread, np.append(far, 0) / spread
        s = spread * (side * (np.sum(d**3) + far**3) / (d @ d + far**2)).max(initial=0)
        shift = t2 * s / (2 * n)
        return float(shift + math.hypot(shift, math.sqrt(t2) * self.stderr))

    def at(self, confidence: float) -> "Estimate":
        """The same estimate at another level.

        Parameters
        ----------
        confidence : float
            The new level, such as 0.999.
        """
        return replace(self, confidence=confidence)

    def __contains__(self, value: float) -> bool:
        return self.low - self.rounding <= value <= self.high + self.rounding

    def __float__(self) -> float:
        return self.mean

    def __sub__(self, other: "Estimate") -> "Estimate":
        if not isinstance(other, Estimate):
            return NotImplemented
        paired = len(self.extremes) == len(other.extremes)
        return replace(
            self,
            values=self.values - other.values,
            extremes=np.subtract(self.extremes, other.extremes) if paired else (),
            jump=max(self.jump or 0, other.jump or 0),
            rounding=max(self.rounding, other.rounding),
        )

    def __repr__(self) -> str:
        mean, error = self.mean, self.error
        if error <= self.rounding:  # rounding errors differ between machines, so are not shown
            return f"{mean * (abs(mean) > self.rounding) + 0.0:.6g} ± 0"
        power = math.floor(math.log10(max(abs(mean), error)))
        unit, suffix = (1, "") if -5 < power < 6 else (10.0**power, f"e{power:+03}")
        places = max(0, 1 - math.floor(math.log10(error / unit)))
        mean, error = round(mean / unit, places) + 0.0, error / unit
        return f"{mean:.{places}f}{suffix} ± {error:.{places}f}{suffix}"


def check_confidence(confidence: float) -> None:
    """Refuse a level that is not a probability."""
    if not 0 < confidence < 1:
        raise ValueError(f"confidence must lie between 0 and 1, such as 0.95, not {confidence!r}")


def measured(value: Any, reason: str) -> Any:
    """A part of a result, or the ``reason`` why it is missing (None) as an error."""
    if value is None:
        raise ValueError(reason)
    return value


class LowerEstimate(float):
    """The largest value that a search found. The supremum that it estimates may be far larger.

    It is a float that prints as what it is.

    Examples
    --------
    >>> LowerEstimate(0.25), LowerEstimate(0.25) <= 1
    (≥ 0.25 (lower estimate), True)
    """

    def __repr__(self) -> str:
        return f"≥ {float(self):.3g} (lower estimate)"
