"""What changes when the book is typeset on paper, where nothing can be folded or dragged."""

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx

from stablearn.proof.display.wrapping import BREAK

_MAX_TITLE = 80  # characters


def _latex(source: str) -> nodes.raw:
    return nodes.raw("", source, format="latex")


def _having(name: str, doctree: nodes.Element) -> list[nodes.Element]:
    """The elements of this class. A fold keeps its classes under another name."""
    elements = doctree.findall(nodes.Element)
    return [e for e in elements if name in e["classes"] + e.get("container_classes", [])]


def adapt(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    """Leave out the plotting code and the checker's evidence, and set proofs as running text."""
    if app.builder.format != "latex":
        return
    for page in doctree.findall(addnodes.start_of_file):
        # Only chapters are numbered, since a number like 13.2 always belongs to a source.
        numbered = page["docname"].startswith(("book/lecture", "book/paper", "book/practice"))
        page.insert(0, _latex(rf"\setcounter{{secnumdepth}}{{{0 if numbered else -1}}}"))
        formulas = {name for formula in page.findall(nodes.math_block) for name in formula["ids"]}
        for target in list(page.findall(nodes.target)):
            # Sphinx takes such a name for a formula's, and writes no label.
            name = target.get("refid", "")
            if name.startswith("equation-") and name not in formulas:
                label = rf"\phantomsection\label{{\detokenize{{{page['docname']}:{name}}}}}"
                target.parent.insert(target.parent.index(target), _latex(label))
    results = _having("sl-folded", doctree)
    for fold in _having("sl-evidence", doctree):
        # A fold opens with its title, which the box inside it repeats.
        fold.parent.replace(fold, fold.children[1:] if fold in results else [])
    for cell in _having("tag_hide-input", doctree):
        for code in _having("cell_input", cell):
            code.parent.remove(code)
    for box in _having("sl-box", doctree):
        _shorten_title(box)
        if "sl-definition" in box["classes"]:  # LaTeX labels a box only through a target
            box.parent.insert(box.parent.index(box), nodes.target(ids=box["ids"]))
    for proof in _having("sl-checked", doctree):
        _as_running_text(proof)
    for claim in _having("sl-claim", doctree):
        claim[:] = [_latex(r"\begin{center}"), *claim.children, _latex(r"\end{center}")]
    for table in doctree.findall(nodes.table):
        if _having("sd-badge", table):  # the index of results, which runs over several pages
            table["classes"] += ["longtable", "colwidths-given"]
            for column, width in zip(table.findall(nodes.colspec), (62, 38), strict=True):
                column["colwidth"] = width
    for badge in _having("sd-badge", doctree):
        badge[:] = [nodes.Text(f"[{badge.astext()}]")]
    for image in doctree.findall(nodes.image):
        image["align"] = "center"
    for text in list(doctree.findall(nodes.Text)):
        if text.astext() == BREAK:
            text.parent.replace(text, _latex(r"\allowbreak{}"))


def _shorten_title(box: nodes.Element) -> None:
    """A box's title cannot wrap, so a long one leaves its description to the line below."""
    title = next(box.findall(nodes.title))
    first, *middle = title.children
    name, bracket, description = first.astext().partition(" (")
    if len(title.astext()) > _MAX_TITLE and bracket:
        badge = [middle.pop()] if _having("sd-badge", title) else []
        title[:] = [nodes.Text(f"{name} "), *badge]
        below = nodes.emphasis("", "", nodes.Text(f"({description}"), *middle)
        box.insert(1, nodes.paragraph("", "", below))


def _as_running_text(proof: nodes.Element) -> None:
    """Each row of steps becomes a paragraph, so that a long proof can cross a page."""
    for table in list(proof.findall(nodes.table)):
        steps = []
        for row in next(table.findall(nodes.tbody)).findall(nodes.row):
            number, formula, reason = (
                [part for paragraph in entry.children for part in paragraph.children]
                for entry in row.children
            )
            pieces = [_latex(r"\proofstep{"), *number, _latex("}{"), *formula, _latex("}{")]
            steps.append(nodes.paragraph("", "", *pieces, *reason, _latex("}")))
        table.replace_self(steps)
    proof.replace_self([_latex(r"\par\textit{Proof.}\nopagebreak"), *proof.children[1:]])
