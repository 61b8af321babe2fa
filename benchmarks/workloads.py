"""Seeded data for the benchmarks. Rows have unit length and labels are ±1."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.datasets import load_svmlight_file
from sklearn.preprocessing import normalize


def dense(m: int, d: int, seed: int = 0) -> tuple[Any, Any]:
    """Correlated Gaussian features, whose variances fall from 1 to 1/100."""
    rng = np.random.default_rng(seed)
    rotation = np.linalg.qr(rng.standard_normal((d, d)))[0]
    X = (rng.standard_normal((m, d)) * np.geomspace(1, 0.1, d)) @ rotation
    return _labeled(normalize(X), rng)


def wide(m: int, d: int, seed: int = 0) -> tuple[Any, Any]:
    """Ten shared factors plus noise of the same size, as in measurements of many genes."""
    rng = np.random.default_rng(seed)
    shared = rng.standard_normal((m, 10)) @ rng.standard_normal((10, d)) / 10**0.5
    return _labeled(normalize(shared + rng.standard_normal((m, d))), rng)


def text(m: int, d: int, words: int = 75, seed: int = 0) -> tuple[Any, Any]:
    """Sparse tf-idf rows, of about `words` words drawn by Zipf's law."""
    rng = np.random.default_rng(seed)
    frequency = 1 / (10 + np.arange(d))
    columns = rng.choice(d, m * words, p=frequency / frequency.sum()).astype(np.int32)
    rows = np.repeat(np.arange(m, dtype=np.int32), words)
    X = sparse.csr_matrix((np.log(10 + columns), (rows, columns)), shape=(m, d))
    return _labeled(normalize(X), rng)


def libsvm(path: str) -> tuple[Any, Any]:
    """A file of two classes in LIBSVM's format, with the 32-bit indices that liblinear needs."""
    X, y = load_svmlight_file(path)
    X.indices, X.indptr = X.indices.astype(np.int32), X.indptr.astype(np.int32)
    return normalize(X), np.where(y == y.max(), 1.0, -1.0)


def penalties(name: str, X: Any) -> list[tuple[str, float]]:
    """The paper's λ and a harder one, each with its entry for the table's shape column."""
    m, d = X.shape
    return [(f"{name} {m} × {d}, λ = 1/√m", m**-0.5), (f"{name} {m} × {d}, λ = 1/m", 1 / m)]


def _labeled(X: Any, rng: np.random.Generator) -> tuple[Any, Any]:
    score = X @ rng.standard_normal(X.shape[1])
    noisy = score / score.std() + 0.5 * rng.standard_normal(len(score))
    return X, np.where(noisy > np.median(noisy), 1.0, -1.0)
