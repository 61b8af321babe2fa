"""One call that draws the measured stability of RLM on a user's data beside the proved bounds."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import stablearn as sl  # its names load on first use, so other figures do not wait for the proofs
from stablearn.figures.output import show
from stablearn.figures.style import GREY, ORANGE, bound, legend, measured, subplots

if TYPE_CHECKING:
    from stablearn.numerics.stability.estimates import LowerEstimate


@dataclass(frozen=True, repr=False, eq=False)
class StabilityPlot:
    """The result of `plot_stability`. A notebook shows it; elsewhere, use ``figure.savefig``.

    Attributes
    ----------
    figure : matplotlib.figure.Figure
        The two panels.
    refits : Refits
        The measurements.
    output, uniform : LowerEstimate
        The measured output and uniform stability.
    output_bound, uniform_bound : float or None
        Their proved upper bounds, or None if the loss has no Lipschitz constant.
    summary : str
        The same in words.

    Examples
    --------
    >>> plot_stability(sl.Problem([1] * 4, [1, 1, 1, -1], "hinge", lam=2)).output_bound
    0.125
    """

    figure: Figure
    refits: "sl.Refits"
    output: "LowerEstimate"
    uniform: "LowerEstimate"
    output_bound: float | None
    uniform_bound: float | None
    summary: str

    def __repr__(self) -> str:
        return self.summary

    def _ipython_display_(self) -> None:
        show(self.figure, self.summary)


def plot_stability(
    problem: "sl.Problem",
    X_new: Any = None,
    y_new: Any = None,
    *,
    normalization: Literal["m-1", "m"] = "m-1",
) -> StabilityPlot:
    """Draw how far each example moves RLM's weights and its own loss, below the proved bounds.

    Examples are left out in turn, as in `leave_one_out`, or replaced by the rows of
    (X_new, y_new), as in `replace_one`. The bounds hold for all examples whose features are no
    longer than the longest given. The most influential are labelled with their rows, from 0.

    Parameters
    ----------
    problem : Problem
        The sample, the loss and λ.
    X_new, y_new : array, optional
        A replacement for each example.
    normalization : {"m-1", "m"}
        What the losses of the other examples are divided by, when one is left out.

    Returns
    -------
    StabilityPlot
        The figure and its numbers.

    Examples
    --------
    >>> plot_stability(sl.Problem([1] * 4, [1] * 4, "hinge", lam=2), [1] * 4, [-1, 1, 1, 1])
    Replacing one of 4 examples, with the hinge loss and λ = 2:
    output stability ≥ 0.125 (lower estimate), and ≤ 0.125 (proved);
    uniform stability ≥ 0.125 (lower estimate), and ≤ 0.125 (proved).
    The bounds cover examples as long as the longest here, ‖x‖ = 1.
    Most influential rows: 0.
    """
    replacing = X_new is not None or y_new is not None
    if replacing:
        refits = sl.replace_one(problem, X_new, y_new)
        K = max(problem.max_norm, sl.Problem(*problem.encode(X_new, y_new)).max_norm)
    else:
        refits, K = sl.leave_one_out(problem, normalization=normalization), problem.max_norm
    output, uniform = refits.output_stability(), refits.uniform_stability()
    limits = _bounds(problem, K, "replace" if replacing else normalization)
    missing = f"No such bound: the {problem.loss.name} loss has no Lipschitz constant"

    fig, (left, right) = subplots(2, height=4, xscale="log", xlabel="rank of the example")
    changes = abs(refits.loss_changes)
    _panel(left, refits.distances, output, limits[0], "one example")
    _panel(right, changes, uniform, limits[1], "one example's own loss")
    left.set(title="Output stability", ylabel="move of the weights")
    right.set(title="Uniform stability", ylabel="change in loss")
    for ax in left, right:
        if limits[0] is None:
            ax.plot([], [], " ", label=missing.replace(" has", "\nhas").replace("$", r"\$"))
        legend(ax, columns=1)

    covered = f"The bounds cover examples as long as the longest here, ‖x‖ = {K:.3g}"
    proved = ["" if limit is None else f", and ≤ {limit:.3g} (proved)" for limit in limits]
    rows = [str(i) for i in refits.most_influential(3) if i in _visible(changes, uniform)]
    lines = [
        f"{'Replacing' if replacing else 'Leaving out'} one of {problem.m} examples, "
        f"with the {problem.loss.name} loss and λ = {problem.lam:.3g}:",
        f"output stability {output}{proved[0]};",
        f"uniform stability {uniform}{proved[1]}.",
        f"{missing if limits[0] is None else covered}.",
        f"Most influential rows: {', '.join(rows) or 'none'}.",
    ]
    return StabilityPlot(fig, refits, output, uniform, *limits, "\n".join(lines))


def _bounds(problem: "sl.Problem", K: float, change: str) -> tuple[float | None, float | None]:
    """The proved bounds on the move of the weights and on the change of any loss."""
    rho = problem.loss.lipschitz
    if rho is None:
        return None, None
    if rho * K == 0:  # the loss ignores the weights, which are always 0
        return 0.0, 0.0
    move, loss = {
        "replace": (sl.bounds.distance_sharp, sl.bounds.uniform_stability),
        "m": (sl.bounds.output_stability, sl.bounds.loss_stability),
        "m-1": (sl.bounds.output_stability_rerun, sl.bounds.loss_stability_rerun),
    }[change]
    at = {"rho": rho * K} if change == "replace" else {"rho": rho, "K": K}
    at |= {"lam": problem.lam, "m": problem.m}
    return float(move(**at)), float(loss(**at))


def _visible(values: Any, found: float) -> Any:
    """The rows worth drawing, largest first. None are, if all the changes are rounding errors."""
    order = np.argsort(-values, kind="stable")
    return order[values[order] > (1e-3 * values.max() if found else np.inf)]


def _panel(ax: Axes, values: Any, found: float, limit: float | None, label: str) -> None:
    """The values from largest to smallest, the lower estimate, and the bound."""
    order = _visible(values, found)
    ends = [0.75, 1.25 * len(values)]
    if limit is not None:
        bound(ax, ends, [limit] * 2, f"proved bound: {limit:.3g}", sharp=True)
    estimate = f"lower estimate: {found:.3g}"
    ax.plot(ends, [found] * 2, color=ORANGE, linestyle="--", label=estimate)
    ranks = np.arange(1, len(order) + 1)
    measured(ax, ranks, values[order], label=label, linestyle="none", markersize=3.5)
    for rank, row in enumerate(order[:3], 1):
        ax.annotate(
            f"row {row}", (rank, values[row]), (0, -6), textcoords="offset points",
            ha="center", va="top", rotation=90, color=GREY, fontsize=10,
        )  # fmt: skip
    ax.set_xlim(*ends)
    if len(order):
        lowest = min(values[order[-1]], values[order[:3][-1]] / 20)
        ax.set(yscale="log", ylim=(lowest / 1.5, 1.5 * max(found, limit or 0)))
