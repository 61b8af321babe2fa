"""Regularized ERM in a reproducing kernel Hilbert space (RKHS).

The minimizer, and every iterate of our optimizers, lies in the span of the functions k(xᵢ, ·).
A Cholesky factor of the kernel matrix holds their coordinates in an orthonormal basis of that
span. In those coordinates the model is linear, and the Euclidean norm is the RKHS norm.
"""

import math
from collections import Counter
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from itertools import combinations_with_replacement, pairwise
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import lapack, solve_triangular

from .. import inputs
from ..inputs import EPS, Array, Matrix, check_memory, count, dense, positive, row_norms, stack_rows
from .losses import LossLike
from .problem import Problem

MAX_POINTS = 10_000  # the factorization is one call, whose time grows as m³
MAX_MONOMIALS = 3000


@dataclass(frozen=True, repr=False)
class Kernel:
    """A kernel, as a function from two matrices of rows to the matrix of k(a, b)."""

    matrix: Callable[[Matrix, Matrix], Array]
    name: str
    # Rows ψ(x) with k(a, b) = <ψ(a), ψ(b)>, or None. They keep twice the digits that k does.
    features: Callable[[Matrix], Matrix | None] = lambda X: None

    def __call__(self, A: Any, B: Any) -> Array:
        """k(a, b) for each row a of A and b of B."""
        A, B = inputs.as_features(A, "A")[0], inputs.as_features(B, "B")[0]
        check_memory((A.shape[0], B.shape[0]), "The kernel matrix")
        with np.errstate(all="ignore"):
            K = self.matrix(A, B)  # its sum of squares is the quickest test
            return K if np.vdot(K, K) <= 1e200 else inputs.check_finite(K, "the kernel matrix")

    def __repr__(self) -> str:
        return self.name


def _products(A: Matrix, B: Matrix) -> Array:
    return dense(A @ B.T)


def gaussian_kernel(width: float = 1) -> Kernel:
    """The kernel k(x, x') = exp(-‖x - x'‖²/(2·width²)).

    Parameters
    ----------
    width
        The distance over which an example has influence. scikit-learn's gamma is 1/(2·width²).

    Returns
    -------
    callable
        A kernel for `KernelProblem`. On two matrices of rows it gives the matrix of k(a, b).

    Examples
    --------
    >>> gaussian_kernel(2)([0, 2], [0]).round(4)
    array([[1.    ],
           [0.6065]])
    """
    width = positive(width, "width")

    def matrix(A: Matrix, B: Matrix) -> Array:
        squares = _squared_distances(A, B, width)
        squares /= -2 * width**2
        return np.exp(squares, out=squares)

    return Kernel(matrix, f"gaussian_kernel(width={width:.4g})")


def _squared_distances(A: Matrix, B: Matrix, width: float) -> Array:
    """Inner products are quicker for long rows, but differences are taken where those cancel."""
    if sparse.issparse(A) or sparse.issparse(B):
        U, V = A, B = sparse.csr_array(A), sparse.csr_array(B)
    elif A.shape[1] > 32:
        V = B - B.mean(axis=0)
        U = V if A is B else A - B.mean(axis=0)
    else:
        from scipy.spatial.distance import cdist  # slow to import

        return cdist(A, B, "sqeuclidean")
    sizes = row_norms(U)[:, None] ** 2 + row_norms(V) ** 2
    squares = sizes - 2 * _products(U, V)
    cancelled = sizes > 4 * (width**2 + squares)
    for i in np.flatnonzero(cancelled.any(axis=1)):
        squares[i, cancelled[i]] = row_norms(B[cancelled[i]] - A[[i] * cancelled[i].sum()]) ** 2
    return squares


def polynomial_kernel(degree: int = 3, offset: float = 1) -> Kernel:
    """The kernel k(x, x') = (<x, x'> + offset)^degree.

    Parameters
    ----------
    degree
        A whole number, at least 1.
    offset
        At least 0. With 0, only the monomials of exactly this degree appear.

    Returns
    -------
    callable
        A kernel for `KernelProblem`. On two matrices of rows it gives the matrix of k(a, b).

    Examples
    --------
    >>> polynomial_kernel(2)([1, 2], [3])
    array([[16.],
           [49.]])
    """
    degree, offset = count(degree, "degree"), 0 if offset == 0 else positive(offset, "offset")

    def monomials(X: Matrix) -> Array | None:
        """The terms of the multinomial expansion, if they are few."""
        if degree > 100 or math.comb(X.shape[1] + degree, degree) > MAX_MONOMIALS:
            return None
        factors = np.column_stack([dense(X), np.full(X.shape[0], offset**0.5)])
        terms = list(combinations_with_replacement(range(factors.shape[1]), degree))
        check_memory((len(factors), len(terms)), "The kernel's features")
        repeats = [math.prod(map(math.factorial, Counter(term).values())) for term in terms]
        weights = np.sqrt([math.factorial(degree) / repeat for repeat in repeats])
        return weights * math.prod(factors[:, columns] for columns in np.transpose(terms))

    name = f"polynomial_kernel(degree={degree}, offset={offset:.4g})"
    return Kernel(lambda A, B: (_products(A, B) + offset) ** degree, name, monomials)


KERNELS = {
    "linear": Kernel(_products, "'linear'", lambda X: X),
    "gaussian": gaussian_kernel(),
    "polynomial": polynomial_kernel(),
}


def _get_kernel(kernel: str | Callable, X: Matrix) -> Kernel:
    """Tell a function of two matrices from one of two points, by the shape of its answer."""
    if isinstance(kernel, Kernel):
        return kernel
    if not callable(kernel):
        return inputs.choose(KERNELS, kernel, "kernel", ", or pass a function")

    def by_matrices(A: Matrix, B: Matrix) -> Array:
        return np.array(dense(kernel(A, B)), dtype=float)

    def by_pairs(A: Matrix, B: Matrix) -> Array:
        B = dense(B)
        return np.array([[np.asarray(kernel(a, b), float).item() for b in B] for a in dense(A)])

    try:
        rows = np.arange(5) % X.shape[0]
        vectorized = by_matrices(X[rows[:2]], X[rows[2:]]).shape == (2, 3)
    except (TypeError, ValueError, IndexError):
        vectorized = False
    return Kernel(by_matrices if vectorized else by_pairs, "'custom'")


class KernelProblem(Problem):
    """Minimize (1/m) Σᵢ φ(f(xᵢ), yᵢ) + λ‖f‖² over the RKHS of a kernel.

    A function f is a vector w of coordinates in an orthonormal basis, so ``norm(w)`` is its RKHS
    norm, and `predict` evaluates it. All that takes a `Problem` takes this too. Coordinates mean
    nothing to another kernel problem. Certificates allow for the rounding of the kernel matrix.

    Parameters
    ----------
    X
        The m training points, in any form that `Problem` takes. At most 10,000.
    y
        m labels. For a classification loss, any two values; the larger becomes +1.
    loss
        A name that `get_loss` knows, or a `Loss`.
    lam
        λ > 0.
    kernel
        ``"linear"``, ``"gaussian"``, ``"polynomial"``, a `gaussian_kernel` or `polynomial_kernel`,
        or your own positive semidefinite function of two matrices of rows or of two points.

    Attributes
    ----------
    inputs : array
        The training points.
    X : array
        Their m × d feature vectors: ``X @ X.T`` is the kernel matrix.

    Examples
    --------
    >>> from stablearn import rlm
    >>> problem = KernelProblem([-1, 0, 1], [1, 0, 1], lam=1e-4, kernel=polynomial_kernel(2))
    >>> problem.predict(rlm(problem).w, [0.5, 2]).round(2)
    array([0.25, 4.  ])
    """

    def __init__(
        self,
        X: Any,
        y: Any,
        loss: LossLike = "squared",
        lam: float = 0.01,
        kernel: str | Callable = "gaussian",
    ) -> None:
        super().__init__(X, y, loss, lam)
        self.inputs, self.kernel = self.X, _get_kernel(kernel, self.X)
        self._span(self.inputs)

    def _span(self, points: Matrix) -> None:
        """Take a basis for these points, of which the first m are the sample."""
        if (n := points.shape[0]) > MAX_POINTS:
            raise ValueError(f"the kernel matrix would be {n} x {n}; the limit is {MAX_POINTS}")
        if (features := self.kernel.features(points)) is None:
            distinct = dict(zip(keys := _keys(points), range(n), strict=True))
            self._landmarks = points[list(distinct.values())]
            self._position = {key: position for position, key in enumerate(distinct)}
            # The basis is Gram-Schmidt on the landmarks, so their own coordinates form a triangle.
            gram = self.kernel(self._landmarks, self._landmarks)
            self._triangle, lift = _factor(gram)
            positions = [self._position[key] for key in keys[: self.m]]
            rows = slice(self.m) if positions[-1] == self.m - 1 else positions  # a slice is no copy
            features, self._factored = self._triangle[rows], (lift, gram[rows][:, rows])
        self.X, self.norms = inputs.as_features(features[: self.m], "the kernel's features")
        self.d = self.X.shape[1]

    def gram(self) -> Array:
        """The m × m kernel matrix."""
        return self.kernel(self.inputs, self.inputs)

    def features(self, X: Any, name: str = "X") -> Matrix:
        """The coordinates of k(x, ·) for each row of ``X``, which errors call ``name``.

        They are projected on the span of the sample, which changes no prediction.
        """
        X = super().features(X, name)
        if (features := self.kernel.features(X)) is not None:
            return inputs.as_features(features, "the kernel's features")[0]
        products = self.kernel(X, self._landmarks).T
        features = solve_triangular(self._triangle, products, lower=True, check_finite=False).T
        for i, key in enumerate(_keys(X)):
            if key in self._position:  # to train on a point takes its exact coordinates
                features[i] = self._triangle[self._position[key]]
        return features

    def predict(self, w: Any, X: Any = None) -> Array:
        """The value of the function w at each training point, or at each row of X.

        Parameters
        ----------
        w
            The coordinates of the function.
        X
            Other points, in the form of the training data.
        """
        if X is None or not self._factored[0]:
            return super().predict(w, X)
        w = inputs.as_weights(w, self.d)
        amounts = solve_triangular(self._triangle.T, w, check_finite=False)
        return self.kernel(super().features(X), self._landmarks) @ amounts  # w = Σ amountᵢ·k(xᵢ, ·)

    def spanning(self, X: Any) -> "KernelProblem":
        """The same problem in coordinates that span the rows of ``X`` too.

        The weights that `replace_one` returns belong to ``problem.spanning(X_new)``.
        """
        wider = copy(self)
        wider._span(stack_rows(self.inputs, super().features(X, "X_new")))
        return wider if wider.d > self.d else self

    def __repr__(self) -> str:
        settings = f"kernel={self.kernel}, loss={self.loss.name!r}, lam={self.lam:.4g}"
        return f"KernelProblem(m={self.m}, {settings})"


def _keys(X: Matrix) -> list[bytes]:
    """A key for each row, the same for equal rows however they are stored."""
    X = sparse.csr_array(X)
    entries = np.column_stack([X.indices, X.data])
    return [entries[first:stop].tobytes() for first, stop in pairwise(X.indptr)]


def _factor(gram: Array) -> tuple[Array, float]:
    """The Cholesky factor, and the fraction by which the diagonal was raised to find it.

    Rounding makes most kernel matrices a little indefinite. To drop their smallest directions
    would move the minimizer by about √EPS, while to raise them moves it by about EPS.
    """
    diagonal, probe = gram.diagonal().copy(), np.random.default_rng(0).normal(size=len(gram))
    if not (scale := max(gram.max(), -gram.min())):
        raise ValueError("the kernel is zero on every example")
    symmetric = abs(gram @ probe - probe @ gram).max() <= 1e-9 * scale
    lift = 2 * EPS * len(gram) ** 0.5
    while symmetric and lift < 1e-9:
        np.fill_diagonal(gram, (1 + lift) * diagonal + EPS**2 * scale * (diagonal == 0))
        factor, failed = lapack.dpotrf(gram.T)
        if not failed:
            return factor.T, lift
        lift *= 4
    raise ValueError("not a kernel: in floats, its matrix is not symmetric positive semidefinite")
