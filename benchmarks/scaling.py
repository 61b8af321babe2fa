"""Each public function that takes data, at three sizes a factor of ten apart. There are no peers.

A case is a function from a size n to the calls that are timed. What it builds is not timed.
"""

from __future__ import annotations

import gzip
import math
import tracemalloc
from argparse import Namespace
from collections.abc import Callable, Iterator
from fractions import Fraction
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from sklearn.datasets import dump_svmlight_file

import stablearn as sl
from stablearn import bounds, figures, planning, proof

from .harness import Entry, duration, seconds
from .workloads import dense, text, wide

HEADER = (
    "| Call | n | At n | At 10n | At 100n | Last growth in time | In memory |\n"
    "|---|---|--:|--:|--:|--:|--:|"
)
LOSSES = ["squared", "logistic", "huber", "hinge", "absolute"]

Calls = dict[str, Callable[[], Any]]


def _linear(X: Any, y: Any) -> Calls:
    def problem(loss: Any = "logistic") -> sl.Problem:
        return sl.Problem(X, y, loss, 0.003)

    own = sl.Loss(lambda p, y: np.log(np.cosh(p - y)), lambda p, y: np.tanh(p - y), smoothness=1)
    return {
        "`Problem`, with its smoothness": lambda: problem().objective_smoothness,
        "`rlm`, each of five losses": lambda: [sl.rlm(problem(loss)) for loss in LOSSES],
        "`rlm`, own loss": lambda: sl.rlm(problem(own)),
        "`gd`": lambda: sl.gd(problem()),
        "`sgd`": lambda: sl.sgd(problem()),
        "`sgd`, own loss": lambda: sl.sgd(problem(own)),
        "`svrg`": lambda: sl.svrg(problem()),
        "`svrg`, then `trace.suboptimality`": lambda: sl.svrg(problem()).trace.suboptimality,
        "`planning.plan`": lambda: planning.plan(problem()),
    }


def tall(n: int) -> Calls:
    X, y = dense(n, 23, seed=1)
    return _linear(X, y) | {
        "`least_squares`": lambda: sl.least_squares(X, y),
        "`memorizer`, fit and predict": lambda: sl.memorizer(X, y)(X),
        "`Finite.best`": lambda: sl.Finite(X, y).best("logistic", radius=3),
        "`Network`, a pass of `sgd`": lambda: sl.sgd(sl.Network(X, y, hidden=37), passes=1),
    }


def broad(n: int) -> Calls:
    return _linear(*wide(230, n, seed=2))


def sparse(n: int) -> Calls:
    return _linear(*text(n, 17_000, words=40, seed=3))


def refits(n: int) -> Calls:
    X, y = dense(2 * n, 13, seed=4)
    problems = {loss: sl.Problem(X[:n], y[:n], loss, 0.003) for loss in LOSSES}
    return {
        **{f"`leave_one_out`, {k}": lambda p=p: sl.leave_one_out(p) for k, p in problems.items()},
        "`replace_one`, logistic": lambda: sl.replace_one(problems["logistic"], X[n:], y[n:]),
        "`uniform_stability`": sl.leave_one_out(problems["squared"]).uniform_stability,
        "`plot_stability`": lambda: figures.plot_stability(problems["logistic"]),
    }


def kernels(n: int) -> Calls:
    X, y = dense(n, 13, seed=5)
    gaussian, cubic = sl.gaussian_kernel(0.7), sl.polynomial_kernel()
    return {
        "`rlm`, Gaussian kernel": lambda: sl.rlm(sl.KernelProblem(X, y, "hinge", 0.003, gaussian)),
        "`rlm`, cubic kernel": lambda: sl.rlm(sl.KernelProblem(X, y, "logistic", 0.003, cubic)),
        "`leave_one_out`, kernel ridge": lambda: sl.leave_one_out(sl.KernelProblem(X, y)),
    }


def _simulations(m: int, trials: int) -> Calls:
    finite, gaussian = sl.Finite(*dense(900, 7, seed=6)), sl.GaussianLinear(np.ones(7))

    def simulate(distribution: Any, algorithm: Any, loss: Any = None) -> Any:
        return sl.monte_carlo(distribution, algorithm, m, loss, trials=trials).stability

    return {
        "`monte_carlo`, ridge": lambda: simulate(gaussian, sl.RLM()),
        "`monte_carlo`, hinge": lambda: simulate(finite, sl.RLM("hinge")),
        "`monte_carlo`, own algorithm": lambda: simulate(finite, sl.least_squares, "squared"),
        "`decompose`": lambda: sl.decompose(finite, "logistic", 0.01, m, trials=trials).excess,
    }


def trials(n: int) -> Calls:
    return _simulations(70, n)


def sample_sizes(n: int) -> Calls:
    return _simulations(n, 30)


def enumeration(n: int) -> Calls:
    m = round(math.log(n, 3))
    die, ridge = sl.Finite([1, 2, 3], [0, 1, 1]), sl.RLM(lam=Fraction(1, 3))
    return {
        "`all_samples`": lambda: sl.all_samples(die, m),
        "`exact_expectations`": lambda: sl.exact_expectations(die, ridge, m),
    }


def files(n: int) -> Calls:
    folder = TemporaryDirectory()  # the calls keep it alive

    def path(name: str) -> Path:
        return Path(folder.name, name)

    dump_svmlight_file(*text(n, 17_000, words=40, seed=7), str(path("svm")), zero_based=False)
    pixels = np.random.default_rng(7).integers(10, size=(n, 3073), dtype=np.uint8)
    path("cifar").write_bytes(pixels)
    for part in "train", "t10k":
        for kind, shape in ("images-idx3", (n, 28, 28)), ("labels-idx1", (n,)):
            content = bytes([0, 0, 8, len(shape)]) + np.array(shape, ">u4").tobytes()
            content += pixels.ravel()[: math.prod(shape)].tobytes()
            path(f"{part}-{kind}-ubyte.gz").write_bytes(gzip.compress(content, 1))
    return {
        "`read_libsvm`": lambda: sl.read_libsvm(path("svm")),
        "`read_cifar10`": lambda: sl.read_cifar10(path("cifar")),
        "`read_idx`": lambda: sl.read_idx(folder.name),
        "`reproduce`, 5 passes": lambda: sl.reproduce("logistic", path("svm"), passes=5, seeds=1),
    }


def records(n: int) -> Calls:
    folder = TemporaryDirectory()
    record = sl.reproduce("logistic", passes=n, seeds=2)
    Path(folder.name, "csv").write_bytes(record.to_csv().encode())
    return {
        "`Record.to_csv`": record.to_csv,
        "`read_record`": lambda: sl.read_record(Path(folder.name, "csv")),
    }


def formulas(n: int) -> Calls:
    bound, values = bounds.lipschitz_excess_sharp, np.geomspace(0.01, 1, n)
    return {
        "A `Bound`, on an array": lambda: bound(rho=1, B=2, lam=values, m=300),
        "`Bound.best_lam`": lambda: bound.best_lam(rho=values, B=2, m=300),
        "`Bound.sample_size`": lambda: bound.sample_size(values, rho=1, B=2),
    }


def proofs(n: int) -> Calls:
    (u,), (x,) = proof.vectors("u"), proof.reals("x")
    start = proof.norm(u) * x
    goal, given = start <= start + n * x, [x >= 0]

    def derive() -> Any:
        written = proof.Proof(goal, given)
        last = written.have(start <= start + x, by=written.given)
        for k in range(2, n + 1):
            last = written.have(start <= start + k * x, by=[last, *written.given])
        return written.qed(by=[last])

    fact = derive()
    stored = proof.dumps(fact)
    return {
        "`Proof`": derive,
        "`dumps`": lambda: proof.dumps(fact),
        "`replay`": lambda: proof.replay(stored, goal, given),
    }


CASES = [
    (tall, 1700, "examples of 23 features"),
    (broad, 260, "features, 230 examples"),
    (sparse, 700, "sparse examples"),
    (refits, 170, "examples of 13 features"),
    (kernels, 30, "examples"),
    (trials, 20, "trials, m = 70"),
    (sample_sizes, 70, "examples, 30 trials"),
    (enumeration, 81, "samples, then 9 and 81 times as many"),
    (files, 300, "examples"),
    (records, 10, "passes"),
    (formulas, 300, "values"),
    (proofs, 7, "steps"),
]


def rows(options: Namespace) -> Iterator[str]:
    for case, n, unit in CASES:
        sizes = [case(n * 10**k) for k in range(3)]
        for name, smallest in sizes[0].items():
            smallest()  # imports and compiles
            times = [min(seconds(Entry(calls[name])) for _ in range(2)) for calls in sizes]
            memory = _peak_bytes(sizes[2][name]) / _peak_bytes(sizes[1][name])
            size = f"{n} {unit}" if name == next(iter(sizes[0])) else ""
            cells = [name, size, *map(duration, times)]
            yield f"| {' | '.join(cells)} | {times[2] / times[1]:.0f}× | {memory:.0f}× |"


def _peak_bytes(call: Callable[[], Any]) -> int:
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
