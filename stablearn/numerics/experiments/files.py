"""Read LIBSVM, CIFAR-10 and IDX files, compressed or not, or say what is wrong with them."""

import bz2
import gzip
import io
import lzma
import math
import os
import re
import tarfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, TypeAlias

import numpy as np

from ..inputs import Array, Matrix, count
from ..progress import progress

Location: TypeAlias = str | os.PathLike[str]
Examples: TypeAlias = tuple[Matrix, Array]

CIFAR_FILES = [*(f"data_batch_{k}.bin" for k in range(1, 6)), "test_batch.bin"]
IDX_FILES = [f"{a}-{b}-ubyte" for a in ("train", "t10k") for b in ("images-idx3", "labels-idx1")]
MAX_UNPACKED = 2**30  # bytes in a file that is read whole; CIFAR-10 has a sixth of this
_CIFAR_RECORD = 1 + 3 * 32 * 32
_DECOMPRESSORS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZ": bz2.open, b"\xfd7": lzma.open}


@contextmanager
def opened(path: Location) -> Iterator[IO[bytes]]:
    """A file's bytes, decompressed. A file that is cut short or corrupt raises ValueError."""
    with open(os.path.expanduser(path), "rb") as raw:
        decompress = _DECOMPRESSORS.get(raw.peek(2)[:2])
        try:
            yield decompress(raw) if decompress else raw
        except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
            raise ValueError(f"{path} is cut short or corrupt ({error}): fetch it again") from None


def read_bytes(path: Location) -> bytearray:
    """All that `opened` gives."""
    content = bytearray()
    with opened(path) as stream:
        for chunk in progress(iter(lambda: stream.read(2**20), b""), 0, "Megabytes read"):
            content += chunk
            if len(content) > MAX_UNPACKED:
                raise ValueError(f"{path} unpacks to more than the limit of 1 GiB")
    return content


def find(folder: Location, name: str) -> Path:
    """The file of this name, even if an archiver renamed it or put it one or two folders down."""
    for pattern in "*", "*/*", "*/*/*":
        alike = [p for p in Path(folder).expanduser().glob(pattern) if _stem(p.name) == _stem(name)]
        if found := sorted(filter(Path.is_file, alike)):
            if found[0].parent != found[-1].parent:
                raise ValueError(f"both {found[0]} and {found[-1]} could be {name}: remove one")
            return min(found, key=lambda path: len(path.name))
    raise FileNotFoundError(f"found no {name}, compressed or not, in {folder} or two levels below")


def _stem(name: str) -> str:
    """What archivers and browsers leave of a name.

    >>> _stem("Train-images.idx3-ubyte (1).gz"), _stem("._data_batch_1.bin")
    ('trainimagesidx3ubyte', '.databatch1bin')
    """
    return re.sub(r"\(\d+\)|\.(gz|bz2|xz|tar|tgz|txt)\b|(?<!^)[-_. ]", "", name.lower())


def read_libsvm(
    *paths: Location, width: int | None = None, zero_based: bool = False
) -> list[Examples]:
    """Read LIBSVM files, giving them all the same number of columns.

    Each line is a label, then ``index:value`` pairs in ascending order. A malformed line is
    reported with its number.

    Parameters
    ----------
    *paths
        The files, which may be compressed with gzip, bzip2 or xz.
    width
        The number of columns. The default is the least that holds every file.
    zero_based
        Whether the first column has index 0. By default it has index 1, and index 0 is refused.

    Returns
    -------
    list of tuple
        A sparse X and its labels y, for each file.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = pathlib.Path(folder, "train.svm").write_text("+1 1:2 3:1\\n-1 2:5\\n")
    ...     [(X, y)] = read_libsvm(f"{folder}/train.svm")
    >>> X.toarray().tolist(), y.tolist()
    ([[2.0, 0.0, 1.0], [0.0, 5.0, 0.0]], [1.0, -1.0])
    """
    limit = math.inf if width is None else count(width, "width")
    parts = [_read_one_libsvm(path, limit, zero_based) for path in paths]
    for X, _ in parts:
        X.resize(X.shape[0], int(width or max(other.shape[1] for other, _ in parts)))
    return parts


class _Lines:
    """Lines for scikit-learn's reader, numbered, because its own errors do not say where."""

    def __init__(self, stream: IO[bytes]) -> None:
        self.text = io.TextIOWrapper(stream, encoding="utf-8-sig", errors="replace")
        self.read = stream.read  # by this the reader knows a file
        self.numbers: list[int] = []  # of the lines that hold an example
        self.latest = ""

    def __iter__(self) -> Iterator[bytes]:
        for number, line in enumerate(progress(self.text, 0, "Lines read"), 1):
            if example := line.partition("#")[0].strip():
                self.numbers.append(number)
                self.latest = example
                yield example.encode()


def _read_one_libsvm(path: Location, limit: float, zero_based: bool) -> Examples:
    from sklearn.datasets import load_svmlight_file

    with opened(path) as stream:
        lines = _Lines(stream)
        try:
            X, y = load_svmlight_file(lines, zero_based=zero_based)
        except (ValueError, OverflowError) as error:
            while stream.read(2**20):  # garbage from a corrupt archive should be reported as that
                pass
            cause = _diagnosis(lines.latest, str(error))
            raise ValueError(f"{path}, line {lines.numbers[-1]}: {cause}") from None
    if not len(y):
        raise ValueError(f"{path} holds no examples")
    rows = X.tocoo().row  # of each value
    for bad, cause in [
        (np.flatnonzero(~np.isfinite(y)), "the label is not a finite number"),
        (rows[~np.isfinite(X.data)], "a value is not a finite number"),
        (rows[X.indices >= limit], f"an index is beyond the stated width of {limit}"),
    ]:
        if len(bad):
            raise ValueError(f"{path}, line {lines.numbers[bad[0]]}: {cause}")
    return X, y


def _diagnosis(line: str, complaint: str) -> str:
    if "\0" in line:
        return "this is UTF-16, a zip archive or other binary data, and not UTF-8 text"
    if complaint.startswith("Invalid index 0"):
        return "index 0 appears, but indices start at 1. If they start at 0, pass zero_based=True"
    return f"expected 'label index:value ...', but found {line[:40]!r} ({complaint[:80]})"


def read_cifar10(path: Location) -> list[Examples]:
    """Read CIFAR-10's binary version.

    Parameters
    ----------
    path
        The official archive, a folder with its unpacked files, or a single file of records.

    Returns
    -------
    list of tuple
        (X, y) for training and (X, y) for testing, or just one pair for a single file. A row of X
        is the 3072 bytes of an image, and y runs from 0 to 9.

    Examples
    --------
    >>> (X, y), (X_test, y_test) = read_cifar10("cifar-10-binary.tar.gz")  # doctest: +SKIP
    """
    if os.path.isdir(os.path.expanduser(path)):
        batches = [_cifar_records(read_bytes(find(path, n)), f"{n} in {path}") for n in CIFAR_FILES]
    elif (content := read_bytes(path))[257:262] == b"ustar":
        batches = [_cifar_records(_member(content, n, path), f"{n} in {path}") for n in CIFAR_FILES]
    else:
        return [_cifar_records(content, path)]
    *train, test = batches
    return [(np.vstack([X for X, _ in train]), np.concatenate([y for _, y in train])), test]


def _member(content: bytes | bytearray, name: str, path: Location) -> bytes:
    with suppress(tarfile.TarError), tarfile.open(fileobj=io.BytesIO(content)) as archive:
        for member in archive:
            if Path(member.name).name == name and (file := archive.extractfile(member)):
                return file.read()
    raise ValueError(f"{path} lacks {name}, or is cut short: fetch CIFAR-10's binary version")


def _cifar_records(content: bytes | bytearray, name: Location) -> Examples:
    wrong = f"{name} is cut short, or is not in CIFAR-10's binary format"
    if not content or len(content) % _CIFAR_RECORD:
        raise ValueError(f"{wrong}: its {len(content)} bytes are not a whole number of records")
    records = np.frombuffer(content, np.uint8).reshape(-1, _CIFAR_RECORD)
    if records[:, 0].max() > 9:
        raise ValueError(f"{wrong}: it has a label above 9")
    return records[:, 1:], records[:, 0]


def read_idx(folder: Location) -> list[Examples]:
    """Read the four IDX files of Fashion-MNIST or MNIST.

    Parameters
    ----------
    folder
        It holds ``train-images-idx3-ubyte`` and the others, compressed or not. Names as archivers
        change them will do, such as ``train-images.idx3-ubyte``.

    Returns
    -------
    list of tuple
        (X, y) for training and (X, y) for testing. A row of X is the bytes of an image.

    Examples
    --------
    >>> (X, y), (X_test, y_test) = read_idx("/usr/share/datasets/fashion-mnist")  # doctest: +SKIP
    """
    paths, parts = [find(folder, name) for name in IDX_FILES], []
    for images, labels in (paths[:2], paths[2:]):
        X, y = _idx_array(images, 3), _idx_array(labels, 1)
        if len(X) != len(y):
            raise ValueError(f"{images} has {len(X)} images, but {labels} has {len(y)} labels")
        parts.append((X.reshape(len(X), -1), y))
    return parts


def _idx_array(path: Path, dimensions: int) -> Array:
    content, start = read_bytes(path), 4 + 4 * dimensions
    if content[:4] != bytes([0, 0, 8, dimensions]) or len(content) <= start:
        raise ValueError(f"{path} is not an IDX file of bytes in {dimensions} dimensions")
    shape = np.frombuffer(content, ">u4", dimensions, offset=4).tolist()
    if len(content) - start != math.prod(shape):
        raise ValueError(f"{path} is cut short or corrupt: it does not hold {shape} bytes")
    return np.frombuffer(content, np.uint8, offset=start).reshape(shape)
