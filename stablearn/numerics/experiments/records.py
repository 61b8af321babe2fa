"""The learning curves of one experiment, and the CSV file that holds them."""

import csv
import hashlib
import io
import json
import re
from dataclasses import astuple, dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from ..inputs import Array, choose, count
from .files import Location, read_bytes

FORMAT = "stablearn curves 1"
_DECIMAL_COMMA = re.compile(r"^(-?\d+),(?=\d+([eE][-+]?\d+)?$)")
_NOTE = re.compile(r'# ([^,;\t]*).?"?(.*?)"?[,;\t]{0,99}')  # a spreadsheet adds empty cells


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


_COLUMNS = ["setting", "method", "seed", "passes", *(field.name for field in fields(Curves))]


@dataclass(frozen=True, repr=False, eq=False)
class Record:
    """The learning curves of one experiment, from `reproduce`, `recorded` or `read_record`.

    ``record[setting, method]`` holds the arrays ``training_loss``, ``test_loss``, ``objective``
    and ``suboptimality``, each with a row for a seed and a column for a recorded pass, and the
    flag ``diverged``. The settings are ``"printed"`` and ``"tuned"``.

    Attributes
    ----------
    about
        As text: the command, the data and its size, the version, the steps and, for a convex task,
        the exact minimizer's losses.
    seeds
        The seed of each run.
    passes
        The passes at which losses were recorded.
    curves
        The curves, by (setting, method).

    Examples
    --------
    >>> record = recorded("rcv1-sample")
    >>> record.seeds, record["tuned", "SGD"].test_loss.shape
    ([1, 2, 3, 4, 5], (5, 18))
    """

    about: dict[str, str]
    seeds: list[int]
    passes: Array
    curves: dict[tuple[str, str], Curves]

    def __getitem__(self, key: tuple[str, str]) -> Curves:
        return self.curves[key]

    def methods(self, setting: str) -> dict[str, Curves]:
        """The curves of one setting, by method.

        Parameters
        ----------
        setting
            ``"printed"`` or ``"tuned"``.
        """
        return {method: c for (kind, method), c in self.curves.items() if kind == setting}

    def step(self, setting: str, method: str) -> str:
        """The step size that a method used. A tuned one is a factor times the default.

        Parameters
        ----------
        setting, method
            A key of ``curves``.
        """
        return self.about[step_key(setting, method)]

    @property
    def size(self) -> str:
        """The true size of the data."""
        return "{training examples} training and {test examples} test examples".format(**self.about)

    def __repr__(self) -> str:
        return f"Record({self.about['task']}: {self.about['data']}, {self.size})"

    def to_csv(self) -> str:
        """The record as text. Lines that start with # hold ``about``; the others, a pass each."""
        points = {}
        for names, curves in self.curves.items():
            for seed, run in zip(self.seeds, np.stack(astuple(curves), axis=-1), strict=True):
                for passes, point in zip(self.passes, run, strict=True):
                    points[*names, int(seed), int(passes)] = [f"{value:.7g}" for value in point]
        about = {"format": FORMAT, **self.about, "checksum": _checksum(points)}
        writer = csv.writer(text := io.StringIO(), lineterminator="\n")
        writer.writerows([f"# {key}", " ".join(value.split())] for key, value in about.items())
        writer.writerows([_COLUMNS, *([*key, *point] for key, point in points.items())])
        return text.getvalue()


def _checksum(points: dict[Any, list[str]]) -> str:
    """A digest of the numbers, whatever their order and spelling."""
    rows = sorted(",".join(map(str, [*key, *point])) for key, point in points.items())
    return "sha-" + hashlib.sha256("\n".join(rows).encode()).hexdigest()[:16]


def read_record(path: Location) -> Record:
    """Read a CSV file of curves, as ``stablearn reproduce`` writes it.

    A spreadsheet may have sorted it, or saved it with semicolons and decimal commas. A file whose
    numbers were cut, rounded or edited is refused.

    Parameters
    ----------
    path
        The file.

    Returns
    -------
    Record
        The experiment, with its numbers to seven digits.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = pathlib.Path(folder, "curves.csv").write_text(recorded("rcv1-sample").to_csv())
    ...     read_record(f"{folder}/curves.csv").seeds
    [1, 2, 3, 4, 5]
    """
    text = read_bytes(path).decode("utf-8-sig", errors="replace")
    try:
        return _parse(text)
    except (ValueError, KeyError, csv.Error) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise ValueError(f"{path} is not a whole file in the format {FORMAT!r}: {cause}") from None


def recorded(name: str) -> Record:
    """One of the experiments that come with the package, on data that do not.

    Parameters
    ----------
    name
        ``"rcv1-sample"``, ``"rcv1-sample-lam-20242"``, ``"rcv1-sample-lam-677399"``,
        ``"cifar-10-sample"`` or ``"fashion-mnist"``.

    Returns
    -------
    Record
        The experiment. Its ``about`` has the command that made it.

    Examples
    --------
    >>> recorded("rcv1-sample").size
    '1000 training and 500 test examples'
    """
    files = sorted(Path(__file__).with_name("recorded").glob("*.csv"))
    return read_record(choose({file.stem: file for file in files}, name, "experiment"))


def _parse(text: str) -> Record:
    mark = max(",;\t", key=text.count)
    table = csv.reader(io.StringIO(text, newline=None), delimiter=mark)
    rows = [[_DECIMAL_COMMA.sub(r"\1.", cell) for cell in row] for row in table]
    about = {note[1]: note[2] for row in rows if (note := _NOTE.fullmatch(mark.join(row)))}
    if (found := about.pop("format", "not stated in UTF-8 text")) != FORMAT:
        raise ValueError(f"its format is {found}")
    points = _points(rows)
    checksum = about.pop("checksum", None)  # 0.1.0 wrote none
    if checksum not in (None, _checksum(points)):
        raise ValueError("its numbers were cut, rounded or edited since its '# checksum' line")
    if text[-1] not in "\r\n" and (not checksum or rows[-1][0].startswith("#")):
        raise ValueError("its last line has no line end, and so may be cut short")

    seeds, passes = (sorted({key[k] for key in points}) for k in (2, 3))
    curves, order = {}, lambda n: (n[0], n[1].replace("passes", "~"))  # steps before passes
    for names in sorted({key[:2] for key in points}, key=order):
        values = np.array([[points[*names, seed, p] for p in passes] for seed in seeds], float)
        curves[names] = Curves(*values.transpose(2, 0, 1))
    if {step_key(*names) for names in curves} != {k for k in about if k.startswith("step of ")}:
        raise ValueError("it lacks the rows or the step of a method")
    return Record(about, seeds, np.array(passes), curves)


def _points(rows: list[list[str]]) -> dict[Any, list[str]]:
    """The numbers of each (setting, method, seed, passes), from rows in any order."""
    rows = [[cell.strip() for cell in row] for row in rows]
    points: dict[Any, list[str]] = {}
    header = next((row for row in rows if set(_COLUMNS) <= set(map(str.lower, row))), None)
    if header is None:
        raise ValueError(f"no line names the columns {', '.join(_COLUMNS)}")
    for line, row in enumerate(rows, 1):
        if any(row[1:]) and row != header and not row[0].startswith("#"):  # one cell is a title
            named = dict(zip(map(str.lower, header), row, strict=False))
            try:
                setting, method, *cells = (named[column] for column in _COLUMNS)
                seed, passes = (count(json.loads(cell), "it", 0) for cell in cells[:2])
                point = [f"{float(cell):.7g}" for cell in cells[2:]]
            except (ValueError, KeyError):
                raise ValueError(f"line {line}, {row}, is not a row of curves") from None
            if points.setdefault((setting, method, seed, passes), point) != point:
                raise ValueError(f"line {line} repeats a pass, with other numbers")
    return points
