"""Curves files as spreadsheets save them: the same record, or a refusal."""

import csv
import io
import re

import pytest

import stablearn as sl

RECORD = sl.recorded("rcv1-sample")
NEW = RECORD.to_csv()
OLD = re.sub("# checksum.*\n", "", NEW)  # as 0.1.0 wrote it


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "curves.csv").write_bytes(text.encode())
        return sl.read_record(tmp_path / "curves.csv")

    return read


def saved(text, cell=str, order=list, **dialect):
    """Every row gets all eight columns, as in a spreadsheet."""
    rows = [[*map(cell, row), *[""] * (8 - len(row))] for row in csv.reader(io.StringIO(text))]
    csv.writer(out := io.StringIO(), **dialect).writerows(order(rows))
    return out.getvalue()


def german(cell):
    return cell.replace(".", ",") if re.fullmatch(r"-?\d+\.\d+(e.*)?", cell) else cell


@pytest.mark.parametrize("text", [NEW, OLD], ids=["new", "old"])
@pytest.mark.parametrize(
    "changes",
    [
        {},
        *({"order": lambda rows, k=k: sorted(rows, key=lambda row: row[k])} for k in (0, 1, 3, 5)),
        {"order": reversed},
        {"order": lambda rows: [["My curves"], *rows]},
        {"order": lambda rows: [[], *rows, [""] * 8]},
        {"delimiter": ";", "cell": german},
        {"delimiter": "\t", "lineterminator": "\r"},
        {"quoting": csv.QUOTE_ALL},
    ],
)
def test_a_spreadsheet_changes_nothing(read, text, changes):
    record = read(saved(text, **changes))
    assert record.about == RECORD.about
    assert record.to_csv().partition("# checksum")[2] == NEW.partition("# checksum")[2]


def test_a_tool_may_change_the_table_and_leave_the_notes(read):
    notes, table = NEW.split("setting,")
    assert read(notes + saved("Setting," + table, delimiter=";")).to_csv() == NEW


@pytest.mark.parametrize("ending", [".0", ".00E+00"])
def test_a_seed_may_be_written_as_a_float(read, ending):
    assert read(re.sub(r"(GD|SVRG),(\d),", rf"\1,\g<2>{ending},", NEW)).to_csv() == NEW


def test_a_file_from_the_first_release_is_read_whole(read):
    assert read(OLD).to_csv() == NEW
    assert list(read(OLD).methods("printed"))[1] == "SGD, t in steps"


@pytest.mark.parametrize("text", [NEW, OLD], ids=["new", "old"])
def test_a_file_cut_anywhere_near_its_end_is_refused(read, text):
    for cut in range(2, 70):
        with pytest.raises(ValueError, match="not a whole file"):
            read(text[:-cut])


def test_a_last_line_end_is_optional_where_there_is_a_checksum(read):
    assert read(NEW[:-1]).to_csv() == NEW


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (NEW.replace("0.6931472", "0.69"), "rounded"),
        (re.sub(r".*,5,\d+,.*\n", "", NEW), "cut, rounded or edited"),
        (OLD + "tuned,GD,1,0,1,1,1,1\n", "repeats a pass"),
        (OLD + "tuned,GD,1.5,0,1,1,1,1\n", r"line 652, .*'1\.5'"),
        (OLD + "tuned,GD,1e999999999,0,1,1,1,1\n", "line 652"),
        (OLD.replace("setting,", "kind,"), "no line names the columns"),
    ],
    ids=range(6),
)
def test_a_changed_file_is_refused(read, text, cause):
    with pytest.raises(ValueError, match=cause):
        read(text)
