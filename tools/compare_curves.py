"""Check a rerun against a recorded experiment: python -m tools.compare_curves RERUN.csv NAME."""

import sys

from numpy.testing import assert_allclose, assert_equal

from stablearn.numerics.experiments.records import Record, read_record, recorded


def compare(rerun: Record, stored: Record) -> None:
    """The same command, data and steps must give the same curves, up to rounding."""
    for key, value in stored.about.items():
        if key.startswith("exact"):
            assert_allclose(float(rerun.about[key]), float(value), rtol=1e-5, err_msg=key)
        elif key != "version":
            assert_equal(rerun.about[key], value, err_msg=key)
    for names, curves in stored.curves.items():
        for quantity, old in vars(curves).items():
            new = getattr(rerun[names], quantity)
            assert_allclose(new, old, rtol=1e-5, atol=1e-10, err_msg=f"{names}, {quantity}")


if __name__ == "__main__":
    path, name = sys.argv[1:]
    compare(read_record(path), recorded(name))
    print(f"The rerun agrees with the recorded {name}.")
