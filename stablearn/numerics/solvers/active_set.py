"""An active-set method for the hinge and absolute losses, on dense data.

It minimizes (γ/2)‖w‖² + Σᵢ max(lowᵢ·rᵢ, highᵢ·rᵢ), where rᵢ = <w, xᵢ> - tᵢ. At the minimizer
γw + Σ aᵢxᵢ = 0, with aᵢ = lowᵢ if rᵢ < 0, aᵢ = highᵢ if rᵢ > 0, and aᵢ between them if rᵢ = 0.
Once we know which examples are *pinned* at their kink, these are linear equations.
Methods of this kind: Nocedal and Wright, Numerical Optimization (2006), Algorithm 16.3, which we
know from the comments of open-source solvers.
"""

from heapq import heapify, heappop
from typing import Any, NamedTuple

import numpy as np

from ..compiling import compiled, in_place, internal
from ..inputs import EPS, Array
from ..progress import progress
from ..vectors import add, copy, dot, exact_dot
from .objective import Objective

_TALLY = np.dtype([("k", np.int64), ("stalls", np.int64), ("refreshes", np.int64)])


class Kinks(NamedTuple):
    """The problem. Examples whose multipliers cannot change may be left out, and only summed."""

    X: Array
    t: Array
    low: Array
    high: Array
    norms: Array
    fixed: Array  # Σ aᵢxᵢ and Σ |aᵢxᵢ| over the examples left out
    gamma: float
    lift: float  # as in `Objective`


class Point(NamedTuple):
    """What the method moves."""

    w: Array
    a: Array
    pinned: Array

    @classmethod
    def at(cls, w: Array, y: Array) -> "Point":
        """A copy of w, with none of the examples pinned."""
        return cls(w.copy(), np.zeros(y.shape), np.zeros(y.shape, bool))


class Space(NamedTuple):
    """Scratch space. It holds all that is needed to go on from where a call stopped."""

    Q: Array  # X[rows] = L·Q, for a triangular L and orthonormal rows Q
    L: Array
    z: Array
    features: Array  # Xᵀ, since loops along the long axis use vector instructions
    rows: Array
    r: Array
    noise: Array  # the rounding in r
    q: Array  # the change in r over a whole step
    when: Array  # the fraction of that step at which each example meets its kink
    c: Array  # Σ aᵢxᵢ over the examples that are not pinned
    mass: Array  # Σ |aᵢxᵢ|, which sets the rounding in c
    g: Array  # the part of the gradient that no pinned example can cancel
    tally: Any  # k pinned rows, and counts of steps that went nowhere and of refreshes


def as_kinks(f: Objective, share: Any) -> Kinks:
    """The objective in this method's terms, with these shares."""
    assert f.loss.kink
    low, high = f.loss.kink(f.y)
    X, t, norms = (np.require(array, requirements=("C", "W")) for array in (f.X, f.y, f.norms))
    fixed = np.zeros((*X.shape[:-2], 2, X.shape[-1]))
    return Kinks(X, t, low * share, high * share, norms, fixed, 2 * f.lam, f.lift)


def workspace(m: int, d: int) -> Space:
    """Space for m examples."""
    most = min(m, d) + 1
    factors = np.empty((most, d)), np.empty((most, most)), np.empty(most), np.empty((d, m))
    rows, tally = np.empty(most, np.int64), np.zeros(1, _TALLY)[0]
    return Space._make([*factors, rows, *np.empty((4, m)), *np.empty((3, d)), tally])


def minimize(f: Objective, w: Array, tol: float) -> tuple[Array, float]:
    """Minimize from w. The method is exact, so it has no use for ``tol``."""
    point = Point.at(w, f.y)
    return point.w, finish(as_kinks(f, f.share), point)


def finish(problem: Kinks, point: Point) -> float:
    """Move the point to the minimizer, and return a bound on the distance that is left.

    Many examples tied at their kinks can make the method stall. Then a problem with slightly
    displaced kinks, and so no ties, is solved first. Each new attempt takes more for a tie.
    """
    t, space = problem.t, workspace(*problem.X.shape)
    for jitter in 1e-5, 1e-8, 1e-11:
        if (distance := _descend_in_stages(problem, point, space)) < np.inf:
            return distance
        shifts = jitter * (np.sqrt(np.mean(t * t)) or 1) * np.sin(1.0 + np.arange(len(t)) ** 2)
        _descend_in_stages(problem._replace(t=t + shifts), point, space)
    return _descend_in_stages(problem, point, space)


def _descend_in_stages(problem: Kinks, point: Point, space: Space) -> float:
    stage, most = steps_at_once(*problem.X.shape), 200 + 100 * min(problem.X.shape)
    for done in progress(range(0, most, stage), 0, "Active-set method"):
        if not np.isnan(distance := descend(problem, point, space, stage, done > 0)):
            return distance
    return np.inf


def solve_each(stack: Kinks, points: Point) -> Array:
    """Move each of a stack of points to its problem's minimizer, and bound the distances left."""
    distances, shape = np.empty(len(stack.X)), stack.X.shape[1:]
    _solve_each(stack, points, workspace(*shape), steps_at_once(*shape), distances)
    return distances


@in_place
def _solve_each(stack: Kinks, points: Point, space: Space, steps: int, distances: Array) -> None:
    (X, t, low, high, norms, fixed, gamma, lift), (w, a, pinned) = stack, points
    for n in range(len(X)):
        problem = Kinks(X[n], t[n], low[n], high[n], norms[n], fixed[n], gamma, lift)
        space.tally.refreshes = 0
        distances[n] = descend(problem, Point(w[n], a[n], pinned[n]), space, steps, np.bool_(0))


def steps_at_once(m: int, d: int) -> int:
    """Ctrl-C waits for a compiled call, so one may read only so many entries of X."""
    return min(200 + 100 * min(m, d), 2 + 2 * 10**8 // (m * d))


@in_place
def descend(problem: Kinks, point: Point, space: Space, steps: int, resume: bool) -> float:
    """Take steps: a bound on the distance, or infinity if stuck, or NaN if more steps are needed.

    Each step heads for the minimum that keeps the pinned examples at their kinks, and stops at
    the lowest point on the way. Once there, an example whose multiplier is out of range is let go.
    """
    gamma, w, tally = problem.gamma, point.w, space.tally
    if not resume:
        _prepare(problem, point, space)
        _refresh(problem, point, space)
    fresh, arrived = not resume, False
    for _ in range(steps):
        length, size = _project(problem, point, space), np.sqrt(dot(w, w))
        if length > EPS * gamma * size and not arrived:
            fraction, arrived = _walk(problem, point, space, length)
            fresh, tiny = False, fraction * length / gamma <= 1e-14 * size
            tally.stalls = tally.stalls + 1 if tiny else 0
            if tally.stalls > 2 * min(problem.X.shape) + 12:
                return np.inf
            continue
        floor = EPS * np.sqrt(dot(space.mass, space.mass))
        excess = _let_go(problem, point, space, floor)
        if excess > floor:
            fresh, arrived = False, False
        elif not fresh:
            _refresh(problem, point, space)
            fresh = True
        elif length > 8 * (floor + EPS * gamma * size):
            arrived = False
        else:
            unbalanced = (length + tally.k * excess) / gamma
            return unbalanced + _rounding(problem, point, space, floor) + EPS * size
    return np.nan


@internal
def _prepare(problem: Kinks, point: Point, space: Space) -> None:
    X, tally = problem.X, space.tally
    for j in range(X.shape[1]):
        copy(space.features[j], X[:, j])
    tally.k, tally.stalls = 0, 0
    for i in range(len(X)):
        if point.pinned[i]:
            point.pinned[i] = _orthogonalize(X[i], space.Q, space.L, tally.k)
            space.rows[tally.k] = i
            tally.k += point.pinned[i]


@internal
def _move(w: Array, scale: float, v: Array) -> None:
    """w += scale·v, but what cancels becomes exactly 0: no other weight meets a kink at 0."""
    for j in range(len(w)):
        moved = w[j] + scale * v[j]
        w[j] = 0.0 if abs(moved) <= 1e-12 * abs(w[j]) else moved


@internal
def _refresh(problem: Kinks, point: Point, space: Space) -> None:
    """Put the pinned examples back on their kinks, and recompute all that steps only update."""
    (m, d), t, low, high = problem.X.shape, problem.t, problem.low, problem.high
    (w, a, pinned), L, z, r, q, noise = point, space.L, space.z, space.r, space.q, space.noise
    space.g.fill(0.0)
    for j in range(space.tally.k):
        i = space.rows[j]
        z[j] = (t[i] - dot(problem.X[i], w) - dot(L[j, :j], z)) / L[j, j]
        add(space.g, z[j], space.Q[j])
    _move(w, 1.0, space.g)
    for i in range(m):
        r[i], noise[i] = -t[i], EPS * abs(t[i])
    for j in range(d):
        add(r, w[j], space.features[j])
        for i in range(m):
            noise[i] += EPS * abs(w[j] * space.features[j, i])
    space.tally.refreshes += 1
    slack = 1 << min(2 * space.tally.refreshes, 13)  # it grows, so that ties cannot cycle
    for i in range(m):
        sided = (abs(r[i]) > slack * noise[i]) | ((low[i] < a[i]) & (a[i] < high[i]))
        side, inside = high[i] if r[i] > 0 else low[i], min(max(a[i], low[i]), high[i])
        q[i] = 0.0 if pinned[i] else side if sided else inside
        a[i] = a[i] if pinned[i] else q[i]
    for j in range(d):
        mass, feature = problem.fixed[1, j], space.features[j]
        for i in range(m):
            mass += abs(a[i] * feature[i])
        space.c[j], space.mass[j] = exact_dot(q, feature, problem.fixed[0, j]), mass


@internal
def _project(problem: Kinks, point: Point, space: Space) -> float:
    """Let the pinned multipliers cancel what they can of the gradient; return ‖g‖, the rest."""
    Q, L, g, z, k = space.Q, space.L, space.g, space.z, space.tally.k
    copy(g, space.c)
    add(g, problem.gamma, point.w)
    for j in range(k):
        z[j] = -dot(Q[j], g)
    for j in range(k - 1, -1, -1):
        multiplier = point.a[space.rows[j]] = z[j] / L[j, j]
        add(z[:j], -multiplier, L[j])
        add(g, multiplier, problem.X[space.rows[j]])
    for j in range(k):
        add(g, -dot(Q[j], g), Q[j])
    return np.sqrt(dot(g, g)) if k < len(g) else 0.0


@compiled
def _walk(problem: Kinks, point: Point, space: Space, length: float) -> tuple[float, bool]:
    """Walk along -g/γ, past kinks, for as long as the slope is negative.

    Returns the fraction of the step that was taken, and whether it was all that could be.
    """
    X, low, high, gamma, (w, a, pinned) = problem.X, problem.low, problem.high, problem.gamma, point
    r, q, when, norms = space.r, space.q, space.when, problem.norms
    q.fill(0.0)
    for j in range(len(w)):
        add(q, -space.g[j] / gamma, space.features[j])
    for i in range(len(X)):  # no branches here, since they could not be predicted
        towards = ((q[i] > 0) & (a[i] < high[i])) | ((q[i] < 0) & (a[i] > low[i]))
        moves = abs(q[i]) * gamma > 1e-13 * norms[i] * length
        when[i] = max(-r[i] / q[i], 0.0) if towards & moves & ~pinned[i] else 1.0
    heap = [(when[i], i) for i in range(len(X)) if when[i] < 1]
    heapify(heap)
    s, arrived = 1.0, len(heap) == 0
    while heap and heap[0][0] < s:
        i = heappop(heap)[1]
        s -= (high[i] - low[i]) * abs(q[i]) * gamma / length**2
        if s <= when[i]:
            s = when[i]
            if _orthogonalize(X[i], space.Q, space.L, space.tally.k):
                pinned[i], space.rows[space.tally.k] = True, i
                space.tally.k += 1
                add(space.c, -a[i], X[i])
            else:  # only rounding can move a combination of pinned rows
                arrived = True
            break
        crossed = high[i] if q[i] > 0 else low[i]
        add(space.c, crossed - a[i], X[i])
        a[i] = crossed
    _move(w, -s / gamma, space.g)
    add(r, s, q)
    return s, arrived


@internal
def _let_go(problem: Kinks, point: Point, space: Space, floor: float) -> float:
    """How far the worst multiplier is from a subgradient. Past ``floor``, it is unpinned."""
    low, high, a, worst, excess = problem.low, problem.high, point.a, space.tally.k, 0.0
    for j in range(space.tally.k):
        i = space.rows[j]
        beyond = max(a[i] - high[i], low[i] - a[i]) * problem.norms[i]
        if beyond > excess:
            worst, excess = j, beyond
    if excess > floor:
        i = space.rows[worst]
        point.pinned[i], a[i] = False, min(max(a[i], low[i]), high[i])
        add(space.c, a[i], problem.X[i])
        _release(worst, space.rows, space.Q, space.L, space.tally.k)
        space.tally.k -= 1
    return excess


@internal
def _rounding(problem: Kinks, point: Point, space: Space, floor: float) -> float:
    """How far, to first order, rounding in the optimality conditions can move their solution."""
    X, low, high, gamma, a = problem.X, problem.low, problem.high, problem.gamma, point.a
    (m, d), Q, L, r, noise, k = X.shape, space.Q, space.L, space.r, space.noise, space.tally.k
    for i in range(m if problem.lift else 0):  # as in `kernel_noise`, for each prediction
        norm = problem.norms[i]
        noise[i] += norm * (2 * floor + problem.lift * abs(a[i]) * norm) / gamma
    shift, widest, interior, z = 0.0, 0.0, True, space.z[:k]
    for j in range(k):  # column j of L⁻¹ is the move of w for a unit residual in pinned row j
        for n in range(j, k):
            z[n] = ((n == j) - dot(L[n, j:n], z[j:])) / L[n, n]
        i, gain = space.rows[j], np.sqrt(dot(z[j:], z[j:]))
        shift += (abs(r[i]) + noise[i]) * gain
        widest = max(widest, gain)
        interior &= min(a[i] - low[i], high[i] - a[i]) > floor * gain
    loose = 0.0  # error in Σ aᵢxᵢ moves w only in directions that no kink holds
    for j in range(d if k < d else 0):
        free = 1 - dot(Q[:k, j], Q[:k, j])
        loose += (EPS * space.mass[j]) ** 2 * max(free, EPS)
    ties = 0.0  # examples at their kink, to rounding, that are not pinned
    drift = max(1.0, np.sqrt(d) / 4)  # the rounding of a long sum builds up
    for i in range(m):
        wrong = drift * noise[i] + (r[i] if a[i] == low[i] else -r[i])
        if wrong > 0 and not point.pinned[i] and low[i] < high[i]:
            _orthogonalize(X[i], Q, L, k)
            rest = L[k, k] if k < d else 0.0  # even if it is too little to pin, it may pull
            own = min(wrong / rest, rest * (high[i] - low[i]) / gamma) if rest > 0 else 0.0
            ties += (wrong * widest + own) ** 2
    return shift + np.sqrt(ties) + (np.sqrt(loose) if interior else floor) / gamma


@internal
def _orthogonalize(x: Array, Q: Array, L: Array, k: int) -> bool:
    """Write x as Σ L[k, j]·Q[j] with a new unit row Q[k]. Return whether x needed a new row."""
    copy(Q[k], x)
    L[k].fill(0.0)
    for _ in range(2):  # the second pass removes what rounding left in the first
        for j in range(k):
            along = dot(Q[j], Q[k])
            L[k, j] += along
            add(Q[k], -along, Q[j])
    L[k, k] = rest = np.sqrt(dot(Q[k], Q[k]))
    for j in range(len(x)):
        Q[k, j] /= rest
    return k < len(x) and rest > 1e-13 * np.sqrt(dot(x, x))


@internal
def _release(j: int, rows: Array, Q: Array, L: Array, k: int) -> None:
    """Delete row j from X[rows] = L·Q, and rotate L back to triangular form."""
    for i in range(j, k - 1):
        rows[i] = rows[i + 1]
        copy(L[i], L[i + 1])
        length = np.hypot(L[i, i], L[i, i + 1])
        cos, sin = L[i, i] / length, L[i, i + 1] / length
        for n in range(i, k):  # the rows that have yet to move up are rotated where they are
            u, v = L[n, i], L[n, i + 1]
            L[n, i], L[n, i + 1] = cos * u + sin * v, cos * v - sin * u
        for n in range(Q.shape[1]):
            u, v = Q[i, n], Q[i + 1, n]
            Q[i, n], Q[i + 1, n] = cos * u + sin * v, cos * v - sin * u
