"""Turn users' data into float64 arrays, or say why that cannot be done. Nothing is modified."""

import math
import numbers
from contextlib import suppress
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Array: TypeAlias = NDArray[Any]
Matrix: TypeAlias = Any  # a C-ordered float64 array, or a canonical float64 CSR array
T = TypeVar("T")

EPS = float(np.finfo(float).eps)
ROUNDING = 1e-12  # a difference this small, relative to its terms, may be only rounding
MAX_BYTES = 4 * 2**30
MAX_COPY = 64 * 2**30  # the data themselves may be larger than anything we derive
MAX_MAGNITUDE = 1e100  # products of a few entries must not overflow


def as_floats(values: Any, name: str) -> Array:
    """Return ``values`` as a C-ordered float64 array, which may still hold NaN."""
    _check_unmasked(values, name)
    if isinstance(values, np.ndarray) and not (values.dtype == float and values.flags.c_contiguous):
        check_memory(values.shape, f"A float64 copy of {name}", MAX_COPY)
    try:
        array = np.asarray(values)
        if array.dtype.kind in "cmM":
            raise TypeError(f"its type is {array.dtype}")
        return np.asarray(array, dtype=float, order="C")
    except (TypeError, ValueError) as error:
        wanted = "a rectangular array of real numbers with none missing"
        raise ValueError(f"{name} must be {wanted}: {error}") from None


def _check_unmasked(values: Any, name: str) -> None:
    if np.ma.is_masked(values):
        raise ValueError(f"{name} has masked (missing) values")


def check_finite(values: Array, name: str) -> Array:
    """Return ``values``, or raise an error that names the first bad row."""
    good = np.abs(values) <= MAX_MAGNITUDE
    if not good.all():
        row, value = np.argwhere(~np.atleast_1d(good))[0, 0], np.extract(~good, values)[0]
        cause = "NaN" if np.isnan(value) else "infinity" if np.isinf(value) else "values over 1e100"
        raise ValueError(f"{name} contains {cause}, first in row {row}")
    return values


def as_features(X: Any, name: str = "X") -> tuple[Matrix, Array]:
    """Return the matrix and the norm of each row. A flat list is one feature per example."""
    X = X if sparse.issparse(X) else as_floats(X, name)
    if X.ndim == 1:
        X = X.reshape(X.shape[0], 1)
    if X.ndim != 2 or 0 in X.shape:
        raise ValueError(f"{name} must have a nonempty shape (examples, features), not {X.shape}")
    if sparse.issparse(X):
        if X.dtype.kind == "c":
            raise ValueError(f"{name} must hold real numbers, not {X.dtype}")
        check_memory((8, max(X.shape)), f"The working vectors for {name}")
        X = sparse.csr_array(X.astype(float, copy=False))
        # SciPy does not check this, and the compiled loops would write outside the weights.
        if X.nnz and X.indices.view(f"u{X.indices.itemsize}").max() >= X.shape[1]:
            raise ValueError(f"{name} has a column index outside its {X.shape[1]} columns")
        if not X.has_canonical_format:
            X = X.copy()
            X.sum_duplicates()
    if not (norms := row_norms(X)).max() <= MAX_MAGNITUDE:
        check_finite(np.where(np.isinf(norms), dense(abs(X).max(axis=1)), norms), name)
    return X, norms


def length(v: Array) -> float:
    """The Euclidean norm of a vector. On short ones it is far quicker than NumPy's."""
    return math.sqrt(v.dot(v))


def row_dots(A: Array, B: Array) -> Array:
    """Inner products along the last axis. A BLAS call for each row pays only on long rows."""
    return np.vecdot(A, B) if A.shape[-1] > 24 else np.einsum("...j,...j->...", A, B)


def row_norms(X: Matrix) -> Array:
    """The Euclidean norm along the last axis."""
    with np.errstate(over="ignore", invalid="ignore"):
        if not sparse.issparse(X):
            return np.sqrt(row_dots(X, X))
        X = X.tocsr()  # X.power(2) would copy the indices too
        return np.sqrt(sparse.csr_array((X.data**2, X.indices, X.indptr), X.shape).sum(axis=1))


def dense(X: Matrix) -> Array:
    """``X`` as a NumPy array."""
    if not sparse.issparse(X):
        return X
    check_memory(X.shape, "A dense copy of X")
    return X.toarray()


def stack_rows(*parts: Matrix) -> Matrix:
    """Stack matrices, keeping the storage of the first."""
    if sparse.issparse(parts[0]):
        return sparse.vstack([sparse.csr_array(part) for part in parts], format="csr")
    return np.concatenate([dense(part) for part in parts])


def as_column(y: Any, m: int, name: str = "y") -> Array:
    """Return one label per example, of whatever type the labels have."""
    _check_unmasked(y, name)
    column = np.asarray(dense(y))
    if column.dtype.kind in "US" and not isinstance(y, np.ndarray):
        column = np.asarray(y, dtype=object)  # or a NaN among strings would become "nan"
    if column.shape not in ((m,), (m, 1), (1, m)):
        raise ValueError(f"mismatched shapes: {name} needs {m} labels, not shape {column.shape}")
    return column.reshape(m)


def as_targets(y: Any, m: int, name: str = "y") -> Array:
    """Return one finite real number per example."""
    return check_finite(as_floats(as_column(y, m, name), name), name)


def check_aligned(X: Any, y: Any, names: tuple[str, str] = ("X", "y")) -> None:
    """Refuse pandas objects that pair their rows one way by label, and another by position."""
    if hasattr(X, "iloc") and hasattr(y, "iloc") and not X.index.equals(y.index):
        a, b = X.index, y.index
        shared = set(a) & set(b)
        unlabelled = list(range(len(a))) in (list(a), list(b))
        if len(a) == len(b) and shared and (shared == set(a) or not unlabelled):
            raise ValueError(
                f"{names[0]} and {names[1]} have row labels that disagree: pass "
                f"{names[1]}.loc[{names[0]}.index] to pair the rows by label, or "
                f"{names[1]}.to_numpy() to pair them by position"
            )


def as_signs(
    y: Any, m: int, classes: Array | None = None, name: str = "y"
) -> tuple[Array, Array | None]:
    """Map two class labels to -1 and +1 in sorted order, and return the classes too.

    Numbers saved as text are sorted as numbers, and a bare sign stands for ±1. A sample may hold a
    single class if its label is -1, 0 (both negative) or 1.

    >>> as_signs(["spam", "ham", "spam"], 3)[0], as_signs(["+1", "-1"], 2)[0]
    (array([ 1., -1.,  1.]), array([ 1., -1.]))
    """
    labels = as_column(y, m, name)
    if is_text(labels, name) and (classes is None or not is_text(classes, name)):
        with suppress(ValueError):  # words stay as they are
            text = np.char.replace(np.char.strip(labels.astype(str)), "\N{MINUS SIGN}", "-")
            labels = np.where(np.isin(text, ["+", "-"]), np.char.add(text, "1"), text).astype(float)
    if not is_text(labels, name):
        check_finite(as_floats(labels, name), name)
    classes = np.unique(labels) if classes is None else classes
    if len(classes) > 2:
        found = f"{len(classes)} distinct labels, such as {classes[:3].tolist()}"
        raise ValueError(f"this loss needs two classes, but {name} has {found}")
    if len(classes) == 1:
        if (only := classes.tolist()[0]) not in (-1, 0, 1):
            raise ValueError(f"{name} has the single class {only!r}: label it -1 or +1")
        return np.where(labels == 1, 1.0, -1.0), None
    return 2.0 * positions(labels, classes, name) - 1, classes


def positions(labels: Array, classes: Array, name: str) -> Array:
    """Which of the ``classes`` each label is."""
    found = np.select([labels == label for label in classes], list(range(len(classes))), -1)
    for label in labels[found < 0][:1].tolist():
        raise ValueError(f"{name} has the label {label!r}, but the classes are {classes.tolist()}")
    return found


def is_text(labels: Array, name: str = "y") -> bool:
    """Whether the labels are text. A mixture of text and numbers is refused."""
    examined = labels if labels.dtype == object else labels[:1]  # other arrays hold one type
    kinds = {isinstance(label, str | bytes) for label in examined}
    if len(kinds) > 1:
        raise ValueError(f"{name} mixes text labels with numbers or missing values (NaN)")
    return kinds == {True}


def as_weights(w: Any, d: int) -> Array:
    """Return a finite vector of ``d`` weights."""
    w = np.atleast_1d(as_floats(w, "w"))
    if w.shape != (d,):
        raise ValueError(f"mismatched shapes: there are {d} features, but w has shape {w.shape}")
    return check_finite(w, "w")


def positive(value: Any, name: str) -> float:
    """Return a positive, finite number as a float."""
    with suppress(TypeError, ValueError):
        if 0 < float(value) < math.inf:
            return float(value)
    raise ValueError(f"{name} must be a positive, finite number, not {value!r}")


def count(value: Any, name: str, least: int = 1) -> int:
    """Return a whole number that is at least ``least``."""
    if not (isinstance(value, numbers.Real) and value % 1 == 0 and not value < least):
        raise ValueError(f"{name} must be a whole number, at least {least}, not {value!r}")
    return int(math.floor(value))


def choose(table: dict[str, T], name: Any, what: str, otherwise: str = "") -> T:
    """Return the entry of this name. The error lists the names, and then ``otherwise``."""
    if not (isinstance(name, str) and name in table):
        raise ValueError(f"unknown {what} {name!r}: choose from {', '.join(table)}{otherwise}")
    return table[name]


def check_memory(shape: tuple[int, ...], what: str, limit: int = MAX_BYTES) -> None:
    """Refuse a float64 array of more than ``limit`` bytes before it is allocated."""
    if (size := 8 * math.prod(shape)) > limit:
        array = f"{' x '.join(map(str, shape))} array of {size / 2**30:.1f} GiB"
        raise ValueError(f"{what} would be a {array}; the limit is {limit / 2**30:.0f} GiB")
