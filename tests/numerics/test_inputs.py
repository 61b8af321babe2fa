import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import stablearn as sl

X = np.array([[1, 0, 2], [0, 3, 1], [2, 1, 0], [0, 0, 0], [1, 1, 4]])
y = np.array([1, -1, 1, -1, -1])


def read_only(X):
    X = X.astype(float)
    X.flags.writeable = False
    return X


FORMS = [
    np.ndarray.tolist,
    np.asfortranarray,
    read_only,
    pd.DataFrame,
    lambda X: pd.DataFrame(X).astype("Int64"),
    lambda X: np.repeat(X.astype(float), 2, axis=1)[:, ::2],
    *(lambda X, t=t: X.astype(t) for t in ("u1", "f2", "f4", ">f8", object)),
    *(getattr(sparse, f"{f}_array") for f in ("csr", "csc", "coo", "lil", "dok", "dia", "bsr")),
    sparse.csr_matrix,
]


@pytest.mark.parametrize("form", FORMS)
def test_every_container_gives_the_same_refits(form, loss):
    expected = sl.replace_one(sl.Problem(X, y, loss, 0.1), X[::-1], y)
    problem = sl.Problem(form(X), pd.Series(y), loss, 0.1)
    assert_allclose(sl.rlm(problem).w, expected.w, atol=2e-8)
    found = sl.replace_one(problem, form(X[::-1]), y[:, None])
    assert_allclose(found.weights, expected.weights, atol=2e-8)


def test_input_is_not_modified(loss):
    messy = sparse.csr_array(([1.0, 2.0, 3.0, 4.0], [1, 0, 1, 0], [0, 3, 4]), shape=(2, 2))
    dense, labels = np.array([[2.0, 4.0], [4.0, 0.0]]), np.array([0.0, 1.0])
    fits = [sl.leave_one_out(sl.Problem(A, labels, loss, 0.1)).weights for A in (messy, dense)]
    assert_allclose(*fits, atol=2e-8)
    assert messy.indices.tolist() == [1, 0, 1, 0] and messy.data.tolist() == [1, 2, 3, 4]
    assert dense.tolist() == [[2, 4], [4, 0]] and labels.tolist() == [0, 1]


@pytest.mark.parametrize("loss", ["logistic", "hinge"])
@pytest.mark.parametrize(
    "labels",
    [(0, 1, 1), (1, 2, 2), (False, True, True), ("a", "b", "b"), pd.Categorical(["n", "y", "y"])],
)
def test_any_two_labels(loss, labels):
    expected = sl.rlm(sl.Problem(X[:3], [-1, 1, 1], loss, 0.1)).w
    assert_array_equal(sl.rlm(sl.Problem(X[:3], labels, loss, 0.1)).w, expected)


@pytest.mark.parametrize(
    ("negative", "positive"),
    [("-1", "+1"), (b"-1", b"+1"), ("\N{MINUS SIGN}1", " 1.0"), ("-", "+"), ("9", "10")],
)
def test_numbers_saved_as_text_are_sorted_as_numbers(negative, positive):
    problem = sl.Problem(X[:3], [negative, positive, positive], "logistic")
    assert problem.y.tolist() == [-1, 1, 1]
    assert problem.encode(X[:2], np.array([positive] * 2))[1].tolist() == [1, 1]


def test_rows_whose_labels_disagree_are_refused():
    frame, labels = pd.DataFrame(X), pd.Series(y)
    encode = sl.Problem(X, y).encode
    for make in sl.Problem, sl.KernelProblem, sl.Network, sl.Finite, encode:
        for pair in (frame, labels.sort_values()), (frame.iloc[[1, 2, 3]], labels.iloc[[2, 3, 4]]):
            with pytest.raises(ValueError, match="row labels that disagree"):
                make(*pair)
        make(frame[::-1], labels[::-1])
        make(frame.iloc[[0, 3, 4]], pd.Series(y[[0, 3, 4]]))  # only one has labels of its own


def test_new_examples_follow_the_training_classes_and_columns():
    frame = pd.DataFrame(X[:3], columns=list("abc"))
    problem = sl.Problem(frame, [1, 2, 2], "logistic", 0.1)
    found = sl.replace_one(problem, frame[["c", "a", "b"]], [1, 1, 1])
    expected = sl.replace_one(sl.Problem(X[:3], [-1, 1, 1], "logistic", 0.1), X[:3], [-1] * 3)
    assert_array_equal(found.weights, expected.weights)
    with pytest.raises(ValueError, match="label 3"):
        sl.replace_one(problem, frame, [1, 2, 3])
    with pytest.raises(ValueError, match="differ in the columns"):
        sl.replace_one(problem, frame.rename(columns={"a": "z"}), [1, 2, 2])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"X": [1, np.nan, 2]}, "X contains NaN, first in row 1"),
        ({"X": [1, None, 2]}, "X contains NaN"),
        ({"X": sparse.csr_array([[1], [2], [np.inf]])}, "X contains infinity, first in row 2"),
        ({"X": [1, 2, 1e200]}, "over 1e100"),
        ({"X": np.full((3, 4), 9e99)}, "over 1e100"),
        ({"X": [1, pd.NA, 2]}, "none missing"),
        ({"X": np.ma.masked_equal([1, 2, 3], 2)}, "masked"),
        ({"X": [1j, 2, 3]}, "real numbers"),
        ({"X": ["a", "b", "c"]}, "real numbers"),
        ({"X": [[1], [2, 3], [4]]}, "rectangular"),
        ({"X": [], "y": []}, "empty"),
        ({"X": np.ones((3, 0))}, "empty"),
        ({"X": np.ones((3, 1, 1))}, "shape"),
        ({"y": [1, 2]}, "mismatched shapes"),
        ({"y": [1, np.inf, 2]}, "y contains infinity"),
        ({"y": [1, np.nan, 1], "loss": "hinge"}, "y contains NaN"),
        ({"y": ["a", np.nan, "a"], "loss": "hinge"}, "missing"),
        ({"y": [0, 1, 2], "loss": "logistic"}, "3 distinct labels"),
        ({"y": [2, 2, 2], "loss": "hinge"}, "single class"),
        *(({"lam": lam}, "lam must be") for lam in (0, -1, np.nan, np.inf, None)),
        ({"loss": "squares"}, "unknown loss 'squares'"),
    ],
)
def test_bad_input_names_its_cause(change, cause):
    with pytest.raises(ValueError, match=cause):
        sl.Problem(**{"X": [1, 2, 3], "y": [1, -1, 1]} | change)


@pytest.mark.parametrize("call", [sl.get_loss, sl.fetch, sl.recorded, sl.reproduce])
@pytest.mark.parametrize("name", ["iris", ["iris"]])
def test_an_unknown_name_is_answered_with_the_known_ones(call, name):
    with pytest.raises(ValueError, match=r"unknown .*'iris'.*: choose from \S+, \S+, "):
        call(name)


def test_import_loads_nothing_heavy_and_every_name_resolves():
    code = "import sys, stablearn; assert not {'numpy', 'sympy', 'numba'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
    assert all(getattr(sl, name).__name__.split(".")[-1] == name for name in sl.__all__)
    assert not hasattr(sl, "no_such_name")
