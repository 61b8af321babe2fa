"""Wide data. The minimizer lies in the span of the m rows, so solve in coordinates for that."""

from dataclasses import replace

import numpy as np
from scipy.linalg import blas, solve_triangular

from ..inputs import EPS, Array, dense, length
from .newton import cholesky, inverse, penalized, with_cholesky
from .objective import Objective, certify, distance_bound, goal


def for_ridge(f: Objective, w: Array, tol: float) -> tuple[Array, float]:
    """Solve (XXᵀ + 2λmI)α = y, where XXᵀ is at hand. Then w = Xᵀα.

    The first columns Z of a kernel's factor hold most of it, so ZZᵀ + 2λmI is a good preconditioner
    for conjugate gradients. They run for about as long as a Cholesky factor would take.
    """
    from scipy.sparse.linalg import LinearOperator, cg  # slow to import

    m, K, Z = len(f.y), dense(f.gram), dense(f.X[:, : len(f.y) // 8 + 1])
    inner = inverse(penalized(Z.T @ Z, f.lam * m))
    H = LinearOperator((m, m), lambda v: blas.dsymv(1, K.T, v, 2 * f.lam * m, v), dtype=float)
    M = LinearOperator((m, m), lambda v: v - Z @ inner(v @ Z), dtype=float)
    enough = f.lam * m**0.5 * goal(f, tol, 0) / f.reach
    amounts, failed = cg(H, f.y, rtol=0, atol=enough, maxiter=1 + m // 32, M=M)
    w = (inverse(penalized(K.copy(), f.lam * m))(f.y) if failed else amounts) @ f.X
    return w, certify(f, w, f.X @ w - f.y, goal(f, tol, length(w)))[1]


def from_gram(f: Objective, w: Array, tol: float) -> tuple[Array, float]:
    """Take coordinates from a Cholesky factor of XXᵀ.

    It hides some of X in its rounding, so the certificate comes from the gradient in X itself.
    """
    factor = cholesky(penalized(f.X @ f.X.T, EPS * f.reach**2))
    v, _ = with_cholesky(replace(f, X=np.ascontiguousarray(factor.T)), np.zeros(len(f.y)), tol / 2)
    w = solve_triangular(factor, v, check_finite=False) @ f.X
    return w, certify(f, w, f.loss.slope(f.X @ w, f.y), goal(f, tol, length(w)))[1]


def from_qr(f: Objective, w: Array, tol: float) -> tuple[Array, float]:
    """Take coordinates from a QR factorization."""
    basis, inside = in_row_space(f)
    v, distance = with_cholesky(inside, w @ basis, tol / 2)
    return basis @ v, distance + tilt(inside, v)


def in_row_space(f: Objective) -> tuple[Array, Objective]:
    """An orthonormal basis (as columns) that spans the rows, and the objective in that basis."""
    basis, triangle = np.linalg.qr(f.X.T)
    return basis, replace(f, X=np.ascontiguousarray(triangle.T))


def tilt(f: Objective, w: Array) -> float:
    """The effect of rounding in `in_row_space`, which turns each row by about EPS."""
    pull = f.share * abs(f.loss.slope(f.X @ w, f.y)) @ f.norms
    return float(distance_bound(f, 0, pull, length(w)))
