"""Terms as the student wrote them: in Python's notation, and in LaTeX."""

import re
from collections.abc import Callable
from functools import cache
from typing import Any

from sympy.printing.latex import greek_letters_set

from ..kernel.rules import Fact, same
from ..kernel.terms import REVERSED, Term, substitute
from ..syntax import event_in, subterms
from .wrapping import breakable

CLAIM, SUM, PRODUCT, POWER, ATOM = range(5)  # how tightly a printed form binds

_TEXT = {
    "m": "m", "origin": "0", "le": "<=", "lt": "<", "eq": "==", "ge": ">=", "gt": ">",
    "parens": "(<0>)", "power": "<0>**<1>", "abs": "abs(<0>)", "norm": "norm(<0>)",
    "sqrt": "sqrt(<0>)", "exp": "exp(<0>)", "log": "log(<0>)", "inner": "inner(<0>, <1>)",
    "get": "<0>[<1>]", "replace": "<0>.replace(<1>, <2>)", "indicator": "indicator(<0>)",
    "implies": "if <0> then <1>", "forall": "for all <0>: <1>", "mean": "E([<0>], <1>)",
    "probability": "probability([<0>], <1>)", "lambda": "lambda <0>: <1>",
}  # fmt: skip
_LATEX = _TEXT | {
    "le": r"\le", "eq": "=", "ge": r"\ge", "parens": r"\left(<0>\right)",
    "power": "{<0>}^{<1>}", "abs": r"\left\lvert <0>\right\rvert",
    "norm": r"\left\lVert <0>\right\rVert",
    "sqrt": r"\sqrt{<0>}", "exp": r"\exp\left(<0>\right)", "log": r"\ln\left(<0>\right)",
    "inner": r"\left\langle <0>, <1>\right\rangle", "get": "{<0>}[<1>]",
    "replace": r"{<0>}^{(<1> \to <2>)}",
    "indicator": r"\mathbf{1}\left[<0>\right]", "implies": r"<0> \implies <1>",
    "forall": r"\forall\, <0>\colon\; <1>", "mean": r"\mathbb{E}_{<0>}\left[<1>\right]",
    "probability": r"\mathbb{P}_{<0>}\left[<1>\right]", "lambda": r"<0> \mapsto <1>",
}  # fmt: skip
_MEANS_SHOWN = 4
_ENTRIES = {"S": "z", "I": "i"}  # S[j] is written z_j
_SHORT_NAMES = {"lam": r"\lambda", "eps": r"\varepsilon", "ell": r"\ell", "star": r"\star"}
_GREEK = greek_letters_set | {
    "Gamma", "Delta", "Theta", "Lambda", "Xi", "Pi", "Sigma", "Upsilon", "Phi", "Psi", "Omega",
}  # fmt: skip


def fill(template: str, *values: str) -> str:
    """Fill the slots. Brackets stretch only around something tall."""
    if not any(re.search(r"\\(frac|sum|left)", value) for value in values):
        template = re.sub(r"\\(left|right)\b", "", template)
    return re.sub(r"<(\d+)>", lambda slot: values[int(slot[1])], template)


def latex_name(name: str) -> str:
    """lam, w_star, w_bar, x1, z' and grad_f, as they would be written on the board."""
    stem = name.rstrip("'")
    primes = name[len(stem) :]
    if stem.startswith("#"):
        return rf"\xi_{{{stem[1:]}}}"
    if stem.startswith("grad_") and stem[5:]:
        return rf"\nabla {latex_name(name[5:])}"
    if accented := re.fullmatch(r"([^\W\d_]+)_(tilde|bar)", stem):
        return rf"\{accented[2]}{{{latex_name(accented[1])}}}{primes}"
    if parts := re.fullmatch(r"([^\W\d_]+)_?(\d+|(?<=_)[^\W_]+)", stem):
        script = "^" if parts[2] == "star" and not primes else "_"
        return f"{latex_name(parts[1])}{primes}{script}{{{latex_name(parts[2])}}}"
    if stem in _SHORT_NAMES or stem in _GREEK:
        return _SHORT_NAMES.get(stem, "\\" + stem) + primes
    escaped = stem.replace("_", r"\_")
    return name if len(stem) == 1 or stem.isdigit() else rf"\mathit{{{escaped}}}{primes}"


def _look(printed: str) -> str:
    return re.sub(r"[{} ]|\\(left|right)\b", "", printed)


def _differ(first: Term, second: Term) -> bool:
    notation = "named" in (first.op, second.op) or first.op == second.op in ("apply", "get")
    comparable = notation and type(first.sort) is type(second.sort) is str
    return first is not second and not (comparable and same(first, second))


def _would_capture(factor: Term, later: tuple[Term, ...]) -> bool:
    """Whether a sum over j in this factor would seem to run on over a j in the later ones."""
    indices = {symbol for term in later for symbol in term.free if symbol.sort == "index"}
    return bool(indices) and any(t.op == "mean" and t.args[0] in indices for t in subterms(factor))


class Printer:
    """Prints in one of the two notations. With `expand`, notation gives way to what it means."""

    def __init__(self, in_latex: bool, expand: bool = False) -> None:
        self.in_latex, self.expand = in_latex, expand
        self.forms = _LATEX if in_latex else _TEXT
        # Within one statement: other names for some symbols, and None for notation to spell out.
        self._spelled: dict[Term, str | None] | None = None

    def among(self, *statement: Term) -> "Printer":
        """A printer for the parts of one statement, in which different terms never look alike."""
        if self._spelled is not None:
            return self
        printer = Printer(self.in_latex, self.expand)
        spelled: dict[Term, str | None] = {}
        printer._spelled = spelled
        looks: dict[str, Term] = {}
        free = sorted({s for term in statement for s in term.free}, key=lambda s: str(s.data))

        @cache
        def visit(term: Term) -> None:
            notation = term.op == "named" and not self.expand
            written = term.args[:1] if term.op == "named" else term.args
            for arg in term.args[1:] if notation else written:
                visit(arg)
            if not notation and term.op not in ("variable", "function", "m", "get", "apply"):
                return
            while _differ(other := looks.setdefault(_look(printer(term)), term), term):
                if short := [t for t in (term, other) if t.op in ("named", "get")]:
                    spelled.update(dict.fromkeys(short))
                    for abbreviation in short:
                        visit(abbreviation.args[0])
                    return
                renamed = term.args[0] if term.op == "apply" else term
                spelled[renamed] = printer._another_name(renamed)

        for term in (*free, *statement):
            visit(term)
        return printer

    def _another_name(self, symbol: Term) -> str:
        """The name just as it was typed, or failing that with one more prime."""
        typed = len(text(symbol)) > 1 and "#" not in text(symbol)  # "#" marks the kernel's own
        if self.in_latex and typed and symbol not in (self._spelled or {}):
            return r"\mathtt{" + text(symbol).replace("_", r"\_") + "}"
        return f"{{{self(symbol)}}}'" if self.in_latex else f"{self(symbol)}'"

    def __call__(self, term: Term, at_least: int = CLAIM) -> str:
        if self._spelled is None:
            return self.among(term)(term, at_least)
        printed, binding = self._form(term)
        return printed if binding >= at_least else fill(self.forms["parens"], printed)

    def relation(self, claim: Term) -> tuple[Term, str, Term]:
        """The left side, sign and right side, in the order in which they were written."""
        left, right = claim.args
        if claim.data == REVERSED:
            return right, self.forms["g" + claim.op[1]], left
        return left, self.forms[claim.op], right

    def summands(self, term: Term) -> list[str]:
        """The pieces between which a line may break, each with its sign."""
        if term.op != "add":
            return [self(term, SUM)]
        first, *rest = term.args
        return [self(first, SUM)] + [
            f"- {self.factor(part.args[0])}" if part.op == "neg" else f"+ {self.factor(part)}"
            for part in rest
        ]

    def factor(self, term: Term) -> str:
        printed = self(term, PRODUCT)
        return fill(self.forms["parens"], printed) if printed.startswith("-") else printed

    def _form(self, term: Term) -> tuple[str, int]:
        op, args = term.op, term.args
        spelled = self._spelled or {}
        if name := spelled.get(term):
            return name, ATOM
        match op:
            case "number":
                return self._number(term.data)
            case "variable" | "function":
                return latex_name(term.data[0]) if self.in_latex else term.data[0], ATOM
            case "named":
                if self.expand or term in spelled:
                    return self._form(args[0])
                return fill(term.data[not self.in_latex], *map(self, args[1:])), ATOM
            case "add":
                return " ".join(self.summands(term)), SUM
            case "neg":
                return "-" + self.factor(args[0]), PRODUCT
            case "mul":
                return self._product(args), PRODUCT
            case "div" if self.in_latex:
                return rf"\frac{{{self(args[0])}}}{{{self(args[1])}}}", PRODUCT
            case "div":
                return f"{self(args[0], PRODUCT)}/{self(args[1], POWER)}", PRODUCT
            case "power":
                exponent = self(args[1], CLAIM if self.in_latex else ATOM)
                return fill(self.forms[op], self(args[0], ATOM), exponent), POWER
            case "apply":
                values = fill(self.forms["parens"], ", ".join(map(self, args[1:])))
                return self(args[0]) + (f"{{{values}}}" if self.in_latex else values), ATOM
            case "le" | "lt" | "eq":
                left, sign, right = self.relation(term)
                return f"{self(left)} {sign} {self(right)}", SUM if self.in_latex else CLAIM
            case "implies":
                return fill(
                    self.forms[op], self(args[0], SUM * self.in_latex), self(args[1])
                ), CLAIM
            case "mean" | "forall" | "lambda":
                return self._binder(term)
            case "get" if self.in_latex and term not in spelled and self(args[0]) in _ENTRIES:
                return f"{_ENTRIES[self(args[0])]}_{{{self(args[1])}}}", ATOM
        return fill(self.forms[op], *map(self, args)), ATOM

    def _number(self, value: Any) -> tuple[str, int]:
        if value.denominator == 1:
            return str(value), ATOM if value >= 0 else PRODUCT
        tex = rf"{'-' * (value < 0)}\tfrac{{{abs(value.numerator)}}}{{{value.denominator}}}"
        return tex if self.in_latex else str(value), PRODUCT

    def _product(self, factors: tuple[Term, ...]) -> str:
        printed = ""
        for k, factor in enumerate(factors):
            part = self.factor(factor) if k else self(factor, PRODUCT)
            if self.in_latex and _would_capture(factor, factors[k + 1 :]):
                part = self(factor, POWER)
            if not k:
                printed = part
            elif not self.in_latex:
                printed += "*" + (
                    f"({part})" if factor.op in ("div", "number") and "/" in part else part
                )
            elif re.match(r"\{*(\d|\\t?frac)", part):
                printed += rf" \cdot {part}"
            else:
                printed += rf"\, {part}" if factor.op in ("apply", "mean", "named") else f" {part}"
        return printed

    def _binder(self, term: Term) -> tuple[str, int]:
        op, bound, body = term.op, list(term.args[:-1]), term.args[-1]
        if op == "lambda" and self.in_latex and len(bound) == 1 and body.op in ("apply", "named"):
            dot = Term("named", bound[0], data=(r"\cdot", "."))
            if bound[0].sort != "real":  # f(., z) reads better than w -> f(w, z)
                return self(substitute(body, {bound[0]: dot})), ATOM
        while body.op == op:
            bound.append(body.args[0])
            body = body.args[1]
        plain = body.op == "indicator" or (
            body.op == "named" and not self.expand and body.data[1] == "indicator(<0>)"
        )
        if op == "mean" and plain and (event := event_in(body)) is not None:
            op, body = "probability", event
        if op == "mean" and self.in_latex and [v.sort for v in bound] == ["index"]:
            return rf"\frac{{1}}{{m}}\sum_{{{self(bound[0])}}} {self(body, PRODUCT)}", PRODUCT
        names = ", ".join(map(self.ranged, bound))
        return fill(self.forms[op], names, self(body)), ATOM if term.op == "mean" else CLAIM

    def ranged(self, bound: Term) -> str:
        whole = r" \in \mathbb{N}" if self.in_latex else " in N"
        return self(bound) + {"positive": " > 0", "natural": whole}.get(bound.data[1], "")


text = Printer(in_latex=False)
latex = Printer(in_latex=True)


def verdict(fact: Fact) -> str:
    """A Fact in words, with all that it rests on."""
    write = text.among(fact.claim, *fact.hypotheses)
    given = [f"given {', '.join(sorted(map(write, fact.hypotheses)))}"] if fact.hypotheses else []
    notes = [*given, *provisos(fact, write)]
    return f"proved: {write(fact.claim)}" + "".join(f"   ({note})" for note in notes)


def provisos(fact: Fact, write: Callable[[Term], str]) -> list[str]:
    """The axioms that a Fact uses, and the expectations that it needs."""
    notes = [f"using {axiom}'s inequality as an axiom" for axiom in sorted(fact.axioms)]
    if means := fact.means:
        listed = ", ".join(map(write, means[:_MEANS_SHOWN]))
        if len(means) > _MEANS_SHOWN:
            listed += f" and {len(means) - _MEANS_SHOWN} more of the Fact's .means"
        notes.append(f"provided that {listed} exist{'s' * (len(means) == 1)}")
    return notes


def inline(term: Term, latex: Printer = latex) -> str:
    """Markdown for a term in running text. Its words stay outside the formulas, and so can wrap."""
    pieces = re.split(r"\\text\{([^{}]*)\}", latex(term)) if term.op == "named" else [latex(term)]
    return "".join(
        piece if k % 2 else breakable(piece.strip()) if piece.strip() else ""
        for k, piece in enumerate(pieces)
    )
