"""The learning curves of one experiment, and the CSV file that holds them."""

import csv
import io
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

import numpy as np

from ..inputs import Array
from .files import Location

FORMAT = "stablearn curves 1"
QUANTITIES = ("training_loss", "test_loss", "objective", "suboptimality")
_COLUMNS = ["setting", "method", "seed", "passes", *QUANTITIES]


def step_key(setting: str, method: str) -> str:
    """The key of a method's step in ``about``. A comma would put a quote before its line's #."""
    return f"step of {setting} {method}".replace(",", "")


@dataclass(frozen=True, eq=False)
class Curves:
    """One method's runs. Each array has a row for each seed and a column for each recorded pass.

    Losses leave out the regularizer. ``suboptimality`` is F(w) - F(ŵ), and NaN for a network. A
    run that diverged ends in infinity.
    """

    training_loss: Array
    test_loss: Array
    objective: Array
    suboptimality: Array

    @property
    def diverged(self) -> bool:
        """Whether any seed's run blew up."""
        return bool(np.isinf(self.objective[:, -1]).any())


@dataclass(frozen=True, repr=False, eq=False)
class Record:
    """An experiment: ``record["tuned", "SGD"].test_loss`` has a row for each of its ``seeds``.

    The settings are ``"printed"`` and ``"tuned"``. ``about`` holds, as text, the command, the
    data and its size, the version, the steps and, for a convex task, the exact minimizer's losses.
    """

    about: dict[str, str]
    seeds: list[int]
    passes: Array
    curves: dict[tuple[str, str], Curves]

    def __getitem__(self, key: tuple[str, str]) -> Curves:
        return self.curves[key]

    def methods(self, setting: str) -> dict[str, Curves]:
        """The curves of one setting, by method."""
        return {method: c for (kind, method), c in self.curves.items() if kind == setting}

    def step(self, setting: str, method: str) -> str:
        """The step size that a method used. A tuned one is a factor times the default."""
        return self.about[step_key(setting, method)]

    @property
    def size(self) -> str:
        """The true size of the data."""
        return "{training examples} training and {test examples} test examples".format(**self.about)

    def __repr__(self) -> str:
        return f"Record({self.about['task']}: {self.about['data']}, {self.size})"

    def to_csv(self) -> str:
        """Lines that start with # hold ``about``. Each later row is one pass of one run."""
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        for key, value in {"format": FORMAT, **self.about}.items():
            writer.writerow([f"# {key}", " ".join(value.split())])
        writer.writerow(_COLUMNS)
        for names, curves in self.curves.items():
            values = np.stack([getattr(curves, quantity) for quantity in QUANTITIES], axis=-1)
            for seed, run in zip(self.seeds, values, strict=True):
                for passes, point in zip(self.passes, run, strict=True):
                    writer.writerow([*names, seed, passes, *(f"{value:.7g}" for value in point)])
        return text.getvalue()


def read_record(path: Location) -> Record:
    """Read a CSV file that ``stablearn reproduce`` wrote."""
    return _parse(Path(path).read_text("utf-8-sig", errors="replace"), path)


def recorded(name: str) -> Record:
    """One of the experiments that come with the package, on data that do not.

    >>> recorded("rcv1-sample").size
    '1000 training and 500 test examples'
    """
    folder = files(__package__) / "recorded"
    known = {file.name.removesuffix(".csv"): file for file in folder.iterdir()}
    if name not in known:
        raise ValueError(f"the recorded experiments are {', '.join(sorted(known))}, not {name!r}")
    return _parse(known[name].read_text("utf-8"), name)


def _parse(text: str, name: Location) -> Record:
    try:
        rows = [row for row in csv.reader(io.StringIO(text)) if any(row)]
        about = {row[0][2:]: row[1] for row in rows if row[0].startswith("# ")}
        if (found := about.pop("format", "not stated")) != FORMAT:
            raise ValueError(f"its format is {found}")
        body = rows[rows.index(_COLUMNS) + 1 :]
        seeds, passes = (list(dict.fromkeys(int(row[k]) for row in body)) for k in (2, 3))
        points = {(row[0], row[1], int(row[2]), int(row[3])): row[4:] for row in body}
        curves = {}
        for names in dict.fromkeys(key[:2] for key in points):
            values = np.array([[points[*names, seed, p] for p in passes] for seed in seeds], float)
            curves[names] = Curves(*values.transpose(2, 0, 1))
        if len(curves) != sum(key.startswith("step of ") for key in about):
            raise ValueError("it lacks a method")
    except (ValueError, LookupError, TypeError, csv.Error) as error:
        raise ValueError(f"{name} is not a whole file in the format {FORMAT!r}: {error}") from None
    return Record(about, seeds, np.array(passes), curves)
