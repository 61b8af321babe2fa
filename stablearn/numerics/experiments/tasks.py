"""The three tasks of the paper's Section 5: their printed settings, their models and their data."""

from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pooch
from scipy import sparse
from sklearn.datasets import load_digits

from ..data.datasets import breast_cancer
from ..data.distributions import GaussianLinear
from ..inputs import row_norms
from ..models.network import Network
from ..models.problem import Problem
from ..optimizers.schedules import Schedule, inverse_sqrt, inverse_time
from . import files
from .downloads import fetch
from .files import CIFAR_FILES, IDX_FILES, Examples, Location

FEWEST = 10  # training examples: a fifth of them must be a validation set


class Task(NamedTuple):
    """The paper's steps, its SVRG inner loop as a multiple of m, and our default run length."""

    gd: float
    sgd: Schedule
    svrg: float
    inner: int
    passes: int
    downloads: tuple[str, ...] = ()


TASKS = {
    "least-squares": Task(0.032, inverse_time(0.01), 0.005, 2, 100),
    "logistic": Task(400, inverse_time(200), 1, 2, 50, ("rcv1",)),
    "network": Task(0.03, inverse_sqrt(0.25), 0.001, 5, 22, ("cifar-10", "fashion-mnist")),
}


class Data(NamedTuple):
    """Training and test examples. ``about`` has their name, SHA-256 and number of features."""

    about: dict[str, str]
    train: Examples
    test: Examples


def model(task: str, examples: Examples, lam: float, seed: int, classes: Any = None) -> Any:
    """The task's objective on these examples. The seed draws a network's starting point."""
    if task == "network":
        return Network(*examples, lam, hidden=100, rng=seed, classes=classes)
    return Problem(*examples, "squared" if task == "least-squares" else "logistic", lam)


def paper_gaussian() -> GaussianLinear:
    """A regression problem that fits what the paper prints: d = 100, 1/Λ = 0.032 and κ ≈ 116.

    One feature has the variance that gives Λ. The others share the variance that gives κ on 20000
    examples, whose least eigenvalue is about (1 - √(d/m))² times the true one. The true weights
    and the noise are 1. Both x and y are then multiplied by √2, which turns our loss ½(p - y)²
    into the paper's (p - y)².

    Returns
    -------
    GaussianLinear
        The distribution of the least-squares task of `reproduce`.

    Examples
    --------
    >>> X, y = paper_gaussian().sample(5, rng=0)
    >>> X.shape
    (5, 100)
    """
    m, d, smoothness, kappa = 20000, 100, 1 / 0.032, 116
    variances = np.full(d, (smoothness / kappa / 2 - m**-0.5) / (1 - (d / m) ** 0.5) ** 2)
    variances[0] = smoothness / 2 - m**-0.5
    return GaussianLinear(np.ones(d), noise=2**0.5, covariance=2 * variances)


def load(
    task: str, data: Location | None = None, test: Location | None = None, seed: int = 0
) -> Data:
    """The task's bundled data, a download by name, or the user's files.

    Where the data come with no test set, a random quarter is held out. Pixels are centered and
    scaled by the training set's means and its one overall standard deviation. Sparse data lose
    their empty columns, whose weights would stay 0, so that a huge index costs nothing.
    """
    if task == "least-squares" and (data or test):
        raise ValueError("the least-squares task draws its own data, and reads no files")
    paths = [Path(path).expanduser() for path in (data, test) if path is not None]
    if test and not (data and paths[0].is_file() and data not in TASKS[task].downloads):
        raise ValueError("a test file goes with a training file: give that as the data")
    used: list[Path] = []
    if data is None:
        name, parts = _bundled(task, seed)
    elif data in TASKS[task].downloads:
        name, parts = str(data), fetch(str(data))
    else:
        parts, used = _read(task, paths)
        name = f"{'folder' if paths[0].is_dir() else 'file'} {public_name(paths[0].resolve())}"
    checksums = " ".join(pooch.file_hash(str(path)) for path in used)
    about = {"data": name, "sha256": checksums, "features": str(parts[0][0].shape[1])}
    if sparse.issparse(parts[0][0]):
        columns = np.unique(np.concatenate([X.indices for X, _ in parts]))
        for X, y in parts:  # X[:, columns] would take memory for the empty ones too
            X.indices[:] = columns.searchsorted(X.indices)
            X.resize(len(y), len(columns))
    train, held = parts if len(parts) == 2 else split(parts[0], 1 / 4, seed)
    if len(train[1]) < FEWEST:
        raise ValueError(f"{name} leaves {len(train[1])} training examples; tuning needs {FEWEST}")
    if task == "network":
        mean, deviation = train[0].mean(axis=0), np.sqrt(train[0].var(axis=0).mean()) or 1
        train, held = (((X - mean) / deviation, y) for X, y in (train, held))
    return Data(about, train, held)


def public_name(path: Location) -> str:
    """A file's name without its folders, which are private, as text that any locale can save."""
    return Path(path).name.encode(errors="surrogateescape").decode(errors="backslashreplace")


def split(examples: Examples, share: float, seed: int) -> tuple[Examples, Examples]:
    """The examples without a random share of them, and that share."""
    X, y = examples
    held, kept = np.split(np.random.default_rng(seed).permutation(len(y)), [int(share * len(y))])
    return (X[kept], y[kept]), (X[held], y[held])


def _bundled(task: str, seed: int) -> tuple[str, list[Examples]]:
    if task == "least-squares":
        X, y = paper_gaussian().sample(40000, rng=seed)
        return "Gaussian (our design)", [(X[:20000], y[:20000]), (X[20000:], y[20000:])]
    if task == "logistic":
        tumors = breast_cancer()
        unit_rows = tumors.X / row_norms(tumors.X)[:, None]  # as rcv1 has
        return "breast cancer (stand-in for rcv1)", [(unit_rows, tumors.y)]
    return "digits (stand-in for CIFAR-10)", [load_digits(return_X_y=True)]


def _read(task: str, paths: list[Path]) -> tuple[list[Examples], list[Path]]:
    """The examples, and the files that they came from."""
    for path in paths:
        if not path.exists():
            names = " or ".join(TASKS[task].downloads)
            raise ValueError(f"{path} does not exist. The {task} task takes a path, or {names}")
    if task == "logistic":
        # An empty first column changes no result, so files may count from 0 or from 1.
        parts = files.read_libsvm(*paths, zero_based=True)
        first = 0 if any((X.indices == 0).any() for X, _ in parts) else 1
        return [(X[:, first:], y) for X, y in parts], paths
    if paths[0].is_dir():
        for wanted, read in (CIFAR_FILES, files.read_cifar10), (IDX_FILES, files.read_idx):
            with suppress(FileNotFoundError):
                return read(paths[0]), [files.find(paths[0], name) for name in wanted]
        sets = " nor all of ".join(map(", ".join, [CIFAR_FILES, IDX_FILES]))
        raise ValueError(f"{paths[0]} holds neither all of {sets}")
    parts = [part for path in paths for part in files.read_cifar10(path)]
    if len(parts) > 2:
        raise ValueError("CIFAR-10's archive has its own test set: leave out the test file")
    return parts, paths
