"""Fetch the public data sets into a cache. A file gets its name there only once it is whole."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import pooch

from ..inputs import choose
from .files import Examples, find, opened, read_cifar10, read_idx, read_libsvm


class Source(NamedTuple):
    """Where a data set's files are, their checksums if known, and how to read their folder."""

    address: str
    files: dict[str, str | None]
    read: Callable[[Path], list[Examples]]


def _read_rcv1(folder: Path) -> list[Examples]:
    parts = read_libsvm(*(find(folder, name) for name in SOURCES["rcv1"].files), width=47236)
    if (rows := len(parts[0][1])) != 20242:
        raise ValueError(f"its training file has {rows} examples, not 20242")
    return parts


SOURCES = {
    "rcv1": Source(
        "https://www.csie.ntu.edu.tw/~cjlin/libsvmtools/datasets/binary/",
        {"rcv1_train.binary.bz2": None, "rcv1_test.binary.bz2": None},
        _read_rcv1,
    ),
    "cifar-10": Source(
        "https://www.cs.toronto.edu/~kriz/",
        {"cifar-10-binary.tar.gz": "md5:c32a1d4ab5d03f1284b67883e8d87530"},
        lambda folder: read_cifar10(find(folder, "cifar-10-binary.tar.gz")),
    ),
    "fashion-mnist": Source(
        "http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/",
        {
            "train-images-idx3-ubyte.gz": "md5:8d4fb7e6c68d591d4c3dfef9ec88bf0d",
            "train-labels-idx1-ubyte.gz": "md5:25c81989df183df01b3e8a0aad5dffbe",
            "t10k-images-idx3-ubyte.gz": "md5:bef4ecab320f06d8554ea6380940ec79",
            "t10k-labels-idx1-ubyte.gz": "md5:bb300cfdad3c16e7a12a480ee83cd310",
        },
        read_idx,
    ),
}


def fetch(name: str) -> list[Examples]:
    """Load a public data set, downloading it the first time.

    Files go to the folder that the variable STABLEARN_DATA names, or else to the user's cache. One
    that is already there is used, and is never replaced. A download is tried up to four times.

    Parameters
    ----------
    name
        ``"rcv1"``, ``"cifar-10"`` or ``"fashion-mnist"``.

    Returns
    -------
    list of tuple
        (X, y) for training and (X, y) for testing.

    Examples
    --------
    >>> (X, y), (X_test, y_test) = fetch("fashion-mnist")  # doctest: +SKIP
    """
    address, files, read = choose(SOURCES, name, "data set")
    folder = Path(os.environ.get("STABLEARN_DATA") or pooch.os_cache("stablearn"), name)
    cache = pooch.Pooch(folder := folder.expanduser(), address, files, retry_if_failed=3)
    try:
        for file in files:
            try:
                find(folder, file)
            except FileNotFoundError:
                cache.fetch(file, downloader=_download)
        return read(folder)
    except (OSError, ValueError) as error:  # the errors of requests are OSErrors
        wanted = " and ".join(address + file for file in files)
        raise ValueError(f"Fetch {wanted} into the folder {folder}. What failed: {error}") from None


def _download(address: str, temporary: str, _: Any) -> None:
    """Download, then unpack to the end: where no checksum is published, bzip2 has its own."""
    download: Any = pooch.HTTPDownloader(progressbar=True, chunk_size=2**16)
    download(address, temporary, None)
    if address.endswith(".bz2"):
        with opened(temporary) as stream:
            if getattr(stream, "raw", None):
                raise ValueError(f"{address} sent something other than a compressed file")
            while stream.read(2**20):
                pass
