import re
from functools import partial
from types import SimpleNamespace

import pytest
import tqdm

from stablearn.numerics import progress


@pytest.mark.parametrize(("seconds", "shown"), [(0.1, False), (1, True)])
def test_only_slow_work_shows_a_bar(seconds, shown, monkeypatch, capsys):
    clock = (seconds * tick for tick in range(100))
    monkeypatch.setattr(progress, "time", SimpleNamespace(perf_counter=clock.__next__))
    monkeypatch.delenv("PYTEST_CURRENT_TEST")
    monkeypatch.setattr("tqdm.tqdm", partial(tqdm.tqdm, disable=False))  # whatever TQDM_DISABLE is
    assert list(progress.progress("abcde", 5, "Reading")) == list("abcde")
    assert ("Reading:  60%" in capsys.readouterr().err) == shown


def test_a_bar_can_show_a_position_in_place_of_a_count(monkeypatch, capsys):
    monkeypatch.setattr(progress, "time", SimpleNamespace(perf_counter=iter([0, 3]).__next__))
    monkeypatch.delenv("PYTEST_CURRENT_TEST")
    monkeypatch.setattr("tqdm.tqdm", partial(tqdm.tqdm, disable=False, mininterval=0, miniters=1))
    assert list(progress.progress([10, 70, 100], 100, "SGD", lambda steps: steps)) == [10, 70, 100]
    assert re.findall(r"(\d+)/100", capsys.readouterr().err) == ["10", "70", "100"]
