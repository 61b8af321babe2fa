"""`rlm` against the fastest solver of scikit-learn, cyanure and skglm."""

from __future__ import annotations

import time
from argparse import Namespace
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.kernel_ridge import KernelRidge

import stablearn as sl

from . import peers, workloads
from .harness import Entry, Row, cheapest, compare

# L-BFGS and liblinear's primal solvers stall before 1e-8, and would be left out.
DISTANCE = 1e-6
TOLERANCES = 10.0 ** -np.arange(3, 14)
LOSSES = "squared", "logistic", "huber", "hinge", "absolute"


def rows(options: Namespace) -> Iterator[Row]:
    digits = sl.digits((3, 8))
    cases = [
        ("dense", *workloads.dense(30_000, 80), LOSSES),
        ("sparse", *workloads.text(12_000, 40_000), LOSSES),
        ("dense", *workloads.dense(9000, 600), ("squared", "logistic", "hinge")),
        ("wide", *workloads.wide(150, 11_000), ("squared", "logistic", "hinge")),
        ("digits", digits.X, digits.y, ("squared", "logistic", "hinge")),
    ]
    if options.libsvm:
        cases.append(("LIBSVM", *workloads.libsvm(options.libsvm), ("logistic", "hinge")))
    for name, X, y, losses in cases:
        for loss in losses:
            for shape, lam in workloads.penalties(name, X):
                yield row(X, y, loss, lam, shape)
    for m in 300, 2400:
        yield kernel_row(*workloads.dense(m, 17))


def kernel_row(X: Any, y: Any) -> Row:
    """Fit with a Gaussian kernel, and predict on the sample: the two share no coordinates."""
    lam = 1 / len(y)

    def ours() -> Any:
        problem = sl.KernelProblem(X, y, "squared", lam, "gaussian")
        return problem.predict(sl.rlm(problem, DISTANCE).w)

    def theirs() -> Any:
        return KernelRidge(2 * lam * len(y), kernel="rbf", gamma=0.5).fit(X, y).predict(X)

    assert abs(ours() - theirs()).max() <= DISTANCE
    shape, peer = f"dense {len(y)} × {X.shape[1]}, λ = 1/m", "scikit-learn KernelRidge"
    return compare("`rlm`, kernel ridge", shape, Entry(ours), {peer: Entry(theirs)}, 2)


def row(X: Any, y: Any, loss: str, lam: float, shape: str) -> Row:
    best = sl.rlm(sl.Problem(X, y, loss, lam)).w

    def accurate(w: Any) -> bool:
        return bool(np.linalg.norm(w - best) <= DISTANCE)

    def ours() -> None:
        assert sl.rlm(sl.Problem(X, y, loss, lam), DISTANCE).converged

    entries: dict[str, Entry | None] = {}
    patience = 3.0
    for name, make in peers.everyone(loss, lam, X).items():
        entry = cheapest(partial(peers.weights, make, X, y), TOLERANCES, accurate, patience)
        if entry:
            start = time.process_time()
            entry.run()
            spent = time.process_time() - start
            if spent < patience or not entries:  # or it cannot be the fastest
                entries[name], patience = entry, min(patience, 1.5 * spent)
    return compare(f"`rlm`, {loss}", shape, Entry(ours), entries, 1 if sparse.issparse(X) else 2)
