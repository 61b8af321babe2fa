import bz2
import gzip
import lzma
import tarfile

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import stablearn as sl
from stablearn.numerics.experiments import tasks

CLEAN = b"+1 1:2 5:1\n-1 2:3\n+1 3:-0.5\n"
ROWS = [[2, 0, 0, 0, 1], [0, 3, 0, 0, 0], [0, 0, -0.5, 0, 0]]


@pytest.fixture
def file(tmp_path):
    def write(content, name="Zoë's data"):
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        gzip.compress(CLEAN, mtime=0),
        bz2.compress(CLEAN),
        lzma.compress(CLEAN),
        CLEAN.replace(b"\n", b"\r\n"),
        CLEAN.replace(b"\n", b"\r"),
        CLEAN.replace(b"\n", b"  \n\n \n"),
        CLEAN.replace(b" ", b"\t"),
        CLEAN.replace(b"\n", b" # caf\xe9 4:1\n"),
        CLEAN.replace(b"1 ", b"1 qid:7 "),
        CLEAN.replace(b"+1", b"1.0").replace(b"-0.5", b"-5E-1"),
        CLEAN.rstrip(),
        b"\xef\xbb\xbf" + CLEAN,
        b"# a title\n" + CLEAN,
    ],
    ids=range(14),
)
def test_libsvm_as_people_have_it(file, content):
    [(X, y)] = sl.read_libsvm(file(content))
    assert_array_equal(X.toarray(), ROWS)
    assert_array_equal(y, [1, -1, 1])


def test_files_share_their_width_and_columns(file):
    train, test = file(b"+1 1:2 5:1\n", "train"), file(b"-1 2:3\n", "test")
    (X, _), (X_test, _) = sl.read_libsvm(train, test)
    assert [*X.toarray().tolist(), *X_test.toarray().tolist()] == ROWS[:2]
    assert sl.read_libsvm(test, width=5)[0][0].shape == (1, 5)
    with pytest.raises(ValueError, match="train, line 1: .* width of 4"):
        sl.read_libsvm(test, train, width=4)


def test_index_zero_never_shifts_one_file_alone(file):
    paths = file(b"1 0:7 2:1\n", "train"), file(b"1 2:1\n", "test")
    with pytest.raises(ValueError, match="line 1: index 0"):
        sl.read_libsvm(*paths)
    parts = sl.read_libsvm(*paths, zero_based=True)
    assert [X.toarray().tolist() for X, _ in parts] == [[[7, 0, 1]], [[0, 0, 1]]]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"1 2:", "found '1 2:'"),
        (b"1 2:0,5", "0,5"),
        (b"1,0.5,2", "expected 'label index:value"),
        (b"spam 1:1", "spam"),
        (b"1 3:1 2:1", "sorted"),
        (b"1 99999999999:1", "too large"),
        (b"1 1:1 2:nan", "a value is not a finite number"),
        (b"inf 1:1", "the label is not a finite number"),
    ],
)
def test_a_bad_line_is_named(file, line, cause):
    with pytest.raises(ValueError, match=f"line 5: .*{cause}"):
        sl.read_libsvm(file(b"# title\n1 1:1\n\n-1\n" + line + b"\n1 1:1\n"))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"# nothing\n", "no examples"),
        (b"", "no examples"),
        (CLEAN.decode().encode("utf-16"), "UTF-16"),
        (gzip.compress(CLEAN)[:-9], "cut short or corrupt"),
        (bz2.compress(CLEAN)[:-9], "cut short or corrupt"),
        (lzma.compress(CLEAN)[:-9], "cut short or corrupt"),
        (gzip.compress(CLEAN * 9999, 0).replace(b"2:3", b"2;3", 1), "cut short or corrupt"),
    ],
    ids=range(7),
)
def test_a_bad_file_is_named(file, content, cause):
    with pytest.raises(ValueError, match=f"data.*{cause}"):
        sl.read_libsvm(file(content))


def test_cifar_archive_folder_and_batch(file, cifar, tmp_path):
    records, archive = cifar
    with tarfile.open(file(archive)) as packed:
        for member in packed:
            file(packed.extractfile(member).read(), member.name.split("/")[1])
    for path in file(archive), tmp_path:
        (X, y), (X_test, y_test) = sl.read_cifar10(path)
        assert_array_equal(np.column_stack([y, X]), np.vstack(records[:5]))
        assert_array_equal(np.column_stack([y_test, X_test]), records[5])
    [(X, y)] = sl.read_cifar10(file(lzma.compress(records[0].tobytes())))
    assert_array_equal(np.column_stack([y, X]), records[0])


def test_bad_cifar_files(file, cifar):
    records, archive = cifar
    for content, cause in [
        (archive[:-100], "cut short or corrupt"),
        (records.tobytes()[:-1], "not a whole number of records"),
        (b"x" * 3073, "label above 9"),
    ]:
        with pytest.raises(ValueError, match=cause):
            sl.read_cifar10(file(content))


def test_idx(file, idx, tmp_path):
    images, labels, files = idx
    for name, content in files.items():
        file(content, name)
    plain = gzip.decompress(files["t10k-images-idx3-ubyte.gz"])
    file(plain, "t10k-images-idx3-ubyte")
    train, test = sl.read_idx(tmp_path)
    assert_array_equal(np.vstack([train[0], test[0]]), images)
    assert_array_equal(np.concatenate([train[1], test[1]]), labels)
    for content, cause in [
        (plain[:-1], "cut short"),
        (b"<html>", "not an IDX file"),
        (files["train-images-idx3-ubyte.gz"], "15 images, but .* 5 labels"),
    ]:
        file(content, "t10k-images-idx3-ubyte")
        with pytest.raises(ValueError, match=cause):
            sl.read_idx(tmp_path)


@pytest.mark.parametrize(
    "rename",
    [
        lambda name: name.replace("-idx", ".idx").removesuffix(".gz"),
        lambda name: name.replace("-", "_").upper(),
        lambda name: name.replace(".gz", " (1).gz"),
        lambda name: f"{name.removesuffix('.gz')}/{name}",
        lambda name: f"FashionMNIST/raw/{name}",
    ],
)
def test_idx_files_that_an_archiver_renamed(idx, tmp_path, rename):
    for name, content in idx[2].items():
        (path := tmp_path / rename(name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        (tmp_path / f"._{name}").write_bytes(b"metadata from macOS")
    assert_array_equal(sl.read_idx(tmp_path)[0][0], idx[0][:15])
    assert tasks.load("network", tmp_path).about["sha256"].count(" ") == 3
    path.unlink()
    with pytest.raises(FileNotFoundError, match="found no t10k-labels-idx1-ubyte, compressed or"):
        sl.read_idx(tmp_path)


def test_two_data_sets_in_one_folder_are_not_mixed(idx, tmp_path):
    for folder in "mnist", "fashion":
        (tmp_path / folder).mkdir()
        for name, content in idx[2].items():
            (tmp_path / folder / name).write_bytes(content)
    with pytest.raises(ValueError, match="both .*fashion.* and .*mnist"):
        sl.read_idx(tmp_path)


def test_the_folder_above_cifars_files(file, cifar, tmp_path):
    with tarfile.open(file(cifar[1])) as packed:
        packed.extractall(tmp_path, filter="data")
    assert_array_equal(sl.read_cifar10(tmp_path)[1][0], cifar[0][5, :, 1:])


def test_a_file_that_unpacks_past_the_limit_is_refused(file, monkeypatch):
    monkeypatch.setattr("stablearn.numerics.experiments.files.MAX_UNPACKED", 2**20)
    with pytest.raises(ValueError, match="more than the limit"):
        sl.read_cifar10(file(gzip.compress(bytes(3073 * 1000))))
