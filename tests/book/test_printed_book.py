"""The LaTeX behind `make pdf`. Typesetting it needs TeX, and is not tested."""

import re

import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell

from stablearn import theory
from tests.book.building import build

CELLS = [
    new_markdown_cell("# A chapter"),
    new_markdown_cell(f"**Definition 1 ({'very ' * 20}long).** Its words."),
    new_code_cell("from stablearn import figures as fg, theory\ntheory.theorem_13_2.folded"),
    new_code_cell(
        "fg.explore(lambda ax, plotting: 0, 'A slider.', plotting=[1, 2])",
        metadata={"tags": ["hide-input"]},
    ),
    new_code_cell("theory.symmetry.tucked"),
    new_code_cell("from IPython.display import Markdown\nfrom stablearn.theory import display"),
    new_code_cell("Markdown(display.erratum(theory.printed_swap))"),
    new_code_cell("Markdown(display.erratum(theory.printed_update))"),
    new_markdown_cell("See [its fault](a.ipynb#cell-id=equation-6-as-printed-erratum)."),
    new_markdown_cell("## Exercise 1: add\n\nUse [the definition](a.ipynb#cell-id=definition-1)."),
    new_markdown_cell("## Solutions\n\n### Solution to exercise 1\n\nIt is two."),
]
# The labels that a theorem's box links to.
ROOT = "# A book\n\n(finite-expectations)=\n## Proviso"


@pytest.fixture(scope="module")
def tex(tmp_path_factory):
    folder = build(tmp_path_factory.mktemp("printed"), ROOT, {"book/lecture/a": CELLS}, "latex")
    whole = (folder / "stablearn.tex").read_text(encoding="utf-8")
    return whole.partition(r"\begin{document}")[2]


def test_a_folded_proof_is_printed_whole_as_running_text(tex):
    assert tex.count(r"\proofstep{") >= theory.theorem_13_2.steps  # a chain also has a first row
    assert "tabular" not in tex and "{[}proved{]}" in tex


def test_what_only_a_screen_needs_is_left_out(tex):
    for words in "What the checker saw", "The proof as code", "plotting":
        assert words not in tex


def test_a_slider_is_a_still_picture(tex):
    assert tex.count(r"\sphinxincludegraphics") == 1


def test_a_solution_follows_its_exercise(tex):
    assert tex.index("Exercise 1") < tex.index(r"\textbf{Solution.}") < tex.index("It is two.")
    assert "Solutions" not in tex


def test_a_long_title_moves_into_its_box(tex):
    assert "{Definition 1 }" in tex and r"\sphinxstyleemphasis{(very very" in tex


def test_a_chapter_is_numbered(tex):
    assert tex.index(r"\setcounter{secnumdepth}{0}") < tex.index(r"\chapter{A chapter}")


def test_a_lemma_or_a_counterexample_in_a_fold_is_printed_with_its_statement(tex):
    assert tex.count("Symmetry lemma") == 1 and tex.count("The last line of the printed proof") == 1
    assert "Counterexample." in tex


def test_each_link_has_its_label(tex):
    links = re.findall(r"\\hyperref\[(.*?)\]", tex)
    assert links and all(tex.count(rf"\label{{{link}}}") == 1 for link in links)
