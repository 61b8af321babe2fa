"""A checked proof as Markdown. Every formula is printed from the Fact that the kernel made."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from ..kernel.provisos import derivation
from ..kernel.rules import Fact
from ..kernel.terms import CLAIM, ONE, ZERO, Term, meaning
from ..proofs import Line, Link, Proof, Remark
from ..syntax import is_relation, unfold
from .printing import Printer, inline, latex, provisos
from .wrapping import BREAK, breakable, width

_SHORT = 7
_MAX_CERTIFICATE = 900  # characters of LaTeX, past which only the size of a certificate is given


def _side(term: Term, latex: Printer, sign: str = "", in_text: bool = False) -> str:
    """One formula for each summand, so that a narrow screen can break the line between them."""
    first, *rest = latex.summands(term)
    pieces = [f"{{}}{sign} {first}" if sign else first, *(f"{{}}{piece}" for piece in rest)]
    return BREAK.join(breakable(piece, display=not in_text) for piece in pieces)


def wrapping(claim: Term, in_text: bool = False, latex: Printer = latex) -> str:
    """A claim, in pieces that can wrap. `latex.among(...)` prints it as part of a statement."""
    latex = latex.among(claim)
    if claim.op in ("named", "apply"):
        return inline(claim, latex)
    if is_relation(claim):
        left, sign, right = latex.relation(claim)
        return _side(left, latex, "", in_text) + BREAK + _side(right, latex, sign, in_text)
    variables, premises, conclusion = unfold(claim)
    ranges = ", ".join(f"${latex.ranged(variable)}$" for variable in variables)
    conditions = " and ".join(inline(premise, latex) for premise in premises)
    words = wrapping(conclusion, in_text, latex) + (f" for all {ranges}" if variables else "")
    return f"if {conditions}, then {words}" if premises else words


def definition(notation: Term) -> str:
    if notation.sort == CLAIM:
        return inline(notation)
    value = notation.args[0]
    return f"${latex(notation)}${BREAK}{_side(value, latex.among(value), '=', in_text=True)}"


def listed(items: list[str]) -> str:
    return " and ".join([", ".join(items[:-1]), items[-1]] if len(items) > 1 else items)


def _reason(link: Link) -> str:
    words = link.why or ("by " + listed(link.cites) if link.cites else "algebra")
    return words.replace("|", r"\|").replace("\n", " ")


def _rows(line: Line) -> Iterator[tuple[str, str, str]]:
    if line.start is None:
        yield line.name, wrapping(line.claim), _reason(line.links[0])
        return
    # A short left side shares its row with the first step, and the later steps line up under that.
    write = latex.among(*(link.fact.claim for link in line.links))
    name, lead, indent = line.name, _side(line.start, write), ""
    if width(write(line.start)) <= _SHORT:
        indent = rf"$\hphantom{{{write(line.start)}}}$"
    else:
        yield name, lead, ""
        name = lead = ""
    for link in line.links:
        _, sign, right = latex.relation(link.fact.claim)
        yield name, lead + BREAK + _side(right, write, sign), _reason(link)
        name, lead = "", indent


def _sentence(remark: Remark) -> str:
    defined = listed([definition(term) for term in remark.definitions])
    return f"{remark.words} {defined}." if defined else remark.words


def proof_markdown(proof: Proof) -> str:
    """The proof's remarks as paragraphs, and each of its lines as a table of steps and reasons."""
    blocks = []
    body: list[Any] = proof.body  # mypy cannot see that a group has one type
    for kind, items in groupby(body, type):
        if kind is Remark:
            blocks.append(" ".join(map(_sentence, items)))
        else:
            rows = ["| " + " | ".join(row) + " |" for line in items for row in _rows(line)]
            blocks.append("\n".join(["| | Step | Reason |", "|:-|:-|:-|", *rows]))
    return "\n\n".join([*blocks, *([] if proof.fact else ["*The proof is not finished.*"])])


def provisos_markdown(fact: Fact) -> str:
    """What a proved statement rests on besides its hypotheses, as a last paragraph."""
    notes = provisos(fact, inline)
    return f"\n\nProved, {listed(notes)}." if notes else ""


def certificates_markdown(proof: Proof) -> str:
    """For each step, the sums of nonnegative terms that the kernel found to be zero."""
    seen = {fact for lemma in proof.lemmas for fact in derivation(lemma.fact)}
    items = []
    for line in proof.lines:
        for position, link in enumerate(line.links, 1):
            new = [fact for fact in derivation(link.fact) if fact not in seen]
            seen.update(new)
            where = line.name + (f", step {position}" if len(line.links) > 1 else "")
            certificates = [fact for fact in new if fact.rule == "contradiction"]
            rules = f"{len(new)} uses of the kernel's rules" if len(new) > 1 else "one rule"
            if certificates:
                rules += f"; the last certificate is {_certificate(certificates[-1])}"
            items.append(f"- **{where}**: {rules}.")
    return "\n".join(items)


def _certificate(fact: Fact) -> str:
    summands = []
    for weight, facts in zip(*fact.inputs, strict=True):
        sides = (meaning(f.claim).args for f in facts)
        factors = [rf"\bigl[{latex(b if a is ZERO else b - a)}\bigr]" for a, b in sides]
        scale = "" if weight is ONE and factors else latex.factor(weight)
        summands.append(scale + "".join(factors))
    if sum(map(len, summands)) > _MAX_CERTIFICATE:
        return f"a sum of {len(summands)} terms, too long to print"
    return " ".join(f"${'{}+' * (k > 0)}{summand}$" for k, summand in enumerate(summands)) + " $=0$"
