"""Results of the book. Each is stated once, and its status is computed by checking it."""

from __future__ import annotations

import inspect
import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cache, cached_property
from itertools import count
from typing import Any, Literal

from ..proof import Fact, Model, Proof, ProofError, Term, negation, number
from ..proof.evaluation import exact, to_sympy
from ..proof.kernel.limits import require
from ..proof.kernel.provisos import derivation
from ..proof.kernel.terms import NATURAL, kind_of
from ..proof.steps import establish
from ..proof.syntax import unfold
from .recursions import solve

_PAGES = [
    "lecture/01-rlm",
    "lecture/02-stability",
    "lecture/03-strong-convexity",
    "lecture/04-lipschitz",
    "lecture/05-smooth",
    "lecture/06-trade-off",
    "paper/07-uniform-stability",
    "paper/08-optimizers",
    "paper/09-three-errors",
    "paper/10-expectation",
    "paper/11-high-probability",
    "paper/12-nonconvex",
    "paper/13-how-long",
    "paper/14-experiments",
]


@cache
def _prove_for_all_values(claim: Term) -> None:
    establish(claim, [])


def _counts_up_to(t: Term, below: Term) -> bool:
    bounded = below.op == "lt" and below is (t < below.right) and t not in below.right.free
    return bounded and kind_of(t) == NATURAL


@dataclass(frozen=True)
class Instance:
    """A finite model in which a statement's hypotheses are checked, and its description.

    Parameters
    ----------
    words : str
        The model in Markdown, to follow "Take".
    model : Model
        It may leave out a run that the hypotheses define step by step, such as that of SGD.

    Attributes
    ----------
    words, model
        As given.

    Examples
    --------
    >>> from stablearn.proof import reals
    >>> (x,) = reals("x")
    >>> Instance("$x = 2$", Model({x: 2})).sides(x <= x**2)
    (2, 4)
    """

    words: str
    model: Model

    def confirm(self, claim: Term) -> None:
        """Check a claim in the model: by exact arithmetic, or by the kernel if variables remain.

        Parameters
        ----------
        claim : Term
            A ProofError is raised unless it holds.
        """
        for case in self._cases(claim):
            if case.free:
                _prove_for_all_values(case)
            else:
                require(exact(case), f"{claim!r} fails in the instance: {self.words}")

    def _cases(self, claim: Term) -> Iterator[Term]:
        """As the model's cases, but "for all t < T" has one for each t, so that it can run W."""
        match unfold(claim):
            case [t], [below], body if _counts_up_to(t, below):
                for step in range(math.ceil(self.model.value(below.right))):
                    yield from self.model.cases(body, {t: number(step)})
            case _:
                yield from self.model.cases(claim)

    def but(self, words: str, values: Mapping[Term, Any] | None = None) -> Instance:
        """The same model, with more to say about it and values for more symbols.

        Parameters
        ----------
        words : str
            What to add to the description.
        values : mapping, optional
            New values, by symbol.
        """
        model = copy(self.model)
        model.values = {**model.values, **(values or {})}
        return replace(self, words=f"{self.words}, {words}", model=model)

    def sides(self, claim: Term) -> tuple[Any, ...]:
        """The exact values of the two sides of a relation, in the order written.

        Parameters
        ----------
        claim : Term
            An equation or inequality between numbers.
        """
        sides = self.model.ground(claim.left), self.model.ground(claim.right)
        return tuple(to_sympy(side) if side.free else exact(side) for side in sides)


NO_INSTANCE = Instance("no particular values", Model({}))


def _confirm_hypotheses(instance: Instance, hypotheses: Sequence[Term]) -> None:
    for hypothesis in hypotheses:
        try:
            instance.confirm(hypothesis)
        except ProofError as error:
            raise ProofError(
                f"The hypothesis {hypothesis!r} was not confirmed in its instance: "
                f"{instance.words}.\n{error}"
            ) from None


@dataclass(eq=False, repr=False)
class Result:
    """What every result of the book has. A notebook shows one as its box.

    Parameters
    ----------
    name : str
        Its number in its source, or else a name.
    title : str
        What it says, in a few words.
    topic : str, optional
        Groups the results that concern one claim of a source. By default, its file's ``TOPIC``.
    differs : str, optional
        How it departs from what the source prints, for the page of differences.
    chapter : int, optional
        By default, the chapter of its file, or for an erratum the one that teaches its topic.

    Attributes
    ----------
    erratum : bool
        Whether it is a statement that the book rejects, and lists on the page of differences.

    Examples
    --------
    >>> from stablearn import theory
    >>> result = theory.corollary_13_6
    >>> result.name, result.status, result.page
    ('Corollary 13.6', 'proved', 'lecture/04-lipschitz')
    """

    name: str
    title: str
    _: KW_ONLY
    topic: str = ""
    differs: str = ""
    chapter: int = 0
    erratum: bool = field(default=False, init=False)
    _serial: int = field(default_factory=count().__next__, init=False)  # orders a chapter

    @property
    def page(self) -> str:
        """The path of its chapter in the book."""
        return _PAGES[self.chapter - 1]

    @property
    def anchor(self) -> str:
        """The label of its box on the site."""
        return re.sub(r"[^a-z0-9]+", "-", self.name.lower().replace("*", "star")).strip("-")

    @cached_property
    def status(self) -> str:
        """How the result is known. One that does not check raises a ProofError instead."""
        try:
            return self._check()
        except ProofError as error:
            raise ProofError(f"{self.name} does not check. {error}") from error

    def _check(self) -> str:
        raise NotImplementedError

    @property
    def steps(self) -> int:
        """The number of printed steps in its proof."""
        return 0

    @property
    def axioms(self) -> list[str]:
        """The axioms that its proof uses, directly or through the results that it cites."""
        return []

    @property
    def uses(self) -> list[Theorem]:
        """The results that its proof cites."""
        return []

    def __repr__(self) -> str:
        return f"{self.name} [{self.status}]"

    def _repr_markdown_(self) -> str:
        from .display import whole

        return whole(self)


@dataclass(eq=False, repr=False, kw_only=True)
class Unchecked(Result):
    """A claim in words, which the kernel has not seen. Its status comes from its evidence.

    It is "cited" if it has a source, "measured" if it has an experiment, and else "argued".
    A definition claims nothing, and is only "defined".

    Parameters
    ----------
    name, title, topic, differs, chapter
        The name, the summary, the group, the departure from print and the chapter of a `Result`.
    words : str
        The claim, in Markdown.
    source : str, optional
        The work that it is taken from.
    experiment : str, optional
        What its chapter runs to show it.
    defines : bool, optional
        Whether it is a definition.

    Attributes
    ----------
    erratum : bool
        Whether it objects to a printed statement.

    Examples
    --------
    >>> Unchecked("Folklore", "more data helps", topic="data", words="It usually does.")
    Folklore [argued]
    """

    words: str
    source: str = ""
    experiment: str = ""
    defines: bool = False

    def _check(self) -> str:
        if self.defines:
            return "defined"
        return "cited" if self.source else "measured" if self.experiment else "argued"


@dataclass(eq=False, repr=False, kw_only=True)
class Formal(Result):
    """A claim that the kernel can read, with an instance in which its hypotheses all hold."""

    given: Sequence[Term]
    claim: Term
    instance: Instance
    where: Sequence[Term] = ()

    @cached_property
    def confirmed(self) -> Instance:
        """The instance with the runs that the hypotheses define, once they all hold in it."""
        model, remaining = solve(self.instance.model, self.given)
        instance = replace(self.instance, model=model)
        _confirm_hypotheses(instance, remaining)
        return instance

    def __repr__(self) -> str:
        given = "".join(f"\n  given {hypothesis!r}" for hypothesis in self.given)
        where = "".join(f"\n  where {short!r} = {short.args[0]!r}" for short in self.where)
        return f"{super().__repr__()}{given}\n  claim {self.claim!r}{where}"


@dataclass(eq=False, repr=False, kw_only=True)
class Theorem(Formal):
    """A claim, with a proof from its hypotheses and an instance in which they all hold.

    Use it as a decorator on the function that writes the proof. Its status is "proved" once the
    kernel has derived the claim, which happens on first use.

    Parameters
    ----------
    name, title, topic, differs, chapter
        The name, the summary, the group, the departure from print and the chapter of a `Result`.
    given : sequence of Term
        The hypotheses.
    claim : Term
        The conclusion.
    instance : Instance, optional
        A model of the hypotheses, which shows that they do not contradict each other. In the book,
        it is by default the file's ``INSTANCE``. Without one, they must hold at all values.
    where : sequence of Term, optional
        Abbreviations to spell out under the statement.
    attained : bool, optional
        Whether the two sides are equal in the instance, so that the bound cannot be lowered.
        This is checked too.
    argument : callable, optional
        Writes the steps into the empty Proof that it is given. The decorator sets it.

    Attributes
    ----------
    erratum : bool
        False.

    Examples
    --------
    >>> from stablearn.proof import reals
    >>> (x,) = reals("x")
    >>> two = Instance("$x = 2$", Model({x: 2}))
    >>> @Theorem("Growth", "squares grow", topic="x", given=[x >= 1], claim=x <= x**2, instance=two)
    ... def growth(p):
    ...     p.qed(why="multiply by $x$")
    >>> growth
    Growth [proved]
      given x >= 1
      claim x <= x**2
    """

    instance: Instance = NO_INSTANCE
    attained: bool = False
    argument: Callable[[Proof], Any] | None = None

    def __call__(self, argument: Callable[[Proof], Any]) -> Theorem:
        """Attach the proof, as a decorator. Its docstring gives the idea in words."""
        self.argument = argument
        return self

    @property
    def idea(self) -> str:
        """The idea of the proof, in words."""
        return " ".join((inspect.getdoc(self.argument) or "").split())

    def start(self) -> Proof:
        """A new, empty proof of the claim from the hypotheses."""
        return Proof(self.claim, self.given)

    @property
    def source(self) -> str:
        """The proof as a script that runs by itself, and leaves the finished proof in ``p``."""
        from .scripts import script

        assert self.argument is not None
        return script(self.argument)

    def judge(self, proof: Proof) -> None:
        """Raise a ProofError unless another proof of this theorem is finished and not circular.

        Parameters
        ----------
        proof : Proof
            It may cite any result of the book that does not rest on this one.
        """
        if proof.fact is None:
            raise ProofError("The proof is not finished. End it with p.qed().")
        proof.fact.require_proves(self.claim, self.given)
        circular = self.fact in set(derivation(proof.fact))
        require(
            not circular, f"The proof rests on {self.name}, so it assumes what is to be proved."
        )

    @cached_property
    def checked(self) -> Proof:
        """The finished proof. It is run on first use."""
        assert self.argument is not None
        self.argument(proof := self.start())
        if proof.fact is None:
            proof.qed()
        return proof

    @property
    def fact(self) -> Fact:
        """What the kernel derived, with its hypotheses, axioms and expectations."""
        assert self.checked.fact is not None
        return self.checked.fact

    def _check(self) -> str:
        self.fact.require_proves(self.claim, self.given)
        instance = self.confirmed
        if self.attained:
            instance.confirm(self.claim.left == self.claim.right)
        return "proved"

    def __repr__(self) -> str:
        notes = [f"using {axiom}'s inequality as an axiom" for axiom in self.axioms]
        notes += ["provided that the expectations in its proof exist"] * bool(self.fact.means)
        return "\n  ".join([super().__repr__(), *notes])

    @property
    def steps(self) -> int:
        return sum(len(line.links) for line in self.checked.lines)

    @property
    def axioms(self) -> list[str]:
        return sorted(self.fact.axioms)

    @property
    def uses(self) -> list[Theorem]:
        return [lemma for lemma in self.checked.lemmas if isinstance(lemma, Theorem)]

    def _shown(self, part: str, text: str = "") -> Listing:
        from . import display

        return Listing(getattr(display, part)(self), text or repr(self))

    @property
    def statement(self) -> Listing:
        """The statement alone, to be followed later on the same page by `proof`."""
        return self._shown("statement")

    @property
    def proof(self) -> Listing:
        """The proof alone."""
        return self._shown("proof", f"Proof of {self.name} [{self.status}], in {self.steps} steps")

    @property
    def folded(self) -> Listing:
        """The statement, with the proof folded away beneath it."""
        return self._shown("folded")

    @property
    def tucked(self) -> Listing:
        """The statement and the proof in one closed fold, for a variant or a technical lemma."""
        return self._shown("tucked")

    @property
    def preview(self) -> Listing:
        """The statement, with a link to the page that proves it."""
        return self._shown("preview")


@dataclass(eq=False, repr=False, kw_only=True)
class Refutation(Formal):
    """A false claim, with an instance in which its hypotheses all hold and it does not.

    Its status is "refuted" once that has been recomputed in exact arithmetic. A symbol that the
    instance leaves unknown, such as a hidden constant, must refute it at every value.

    Parameters
    ----------
    name, title, topic, differs, chapter
        The name, the summary, the group, the departure from print and the chapter of a `Result`.
    given : sequence of Term
        The hypotheses that the source states: all of them, and no others.
    claim : Term
        The false conclusion.
    instance : Instance
        The counterexample.
    where : sequence of Term, optional
        Abbreviations to spell out under the statement.
    granted : sequence of Term, optional
        More hypotheses that hold in the instance, and so would not rescue the claim.
    survives : str, optional
        What is true instead, in Markdown.
    verdict : {"false", "misprint", "one reading", "not stated"}, optional
        Whether the source states something false, has a slip, can be read in a way that fails,
        or does not state the claim at all.

    Attributes
    ----------
    erratum : bool
        True for those of the book.

    Examples
    --------
    >>> from stablearn.proof import reals
    >>> (x,) = reals("x")
    >>> zero = Instance("$x = 0$", Model({x: 0}))
    >>> Refutation("Growth", "squares grow", topic="x", given=[], claim=x < x**2, instance=zero)
    Growth [refuted]
      claim x < x**2
    """

    granted: Sequence[Term] = ()
    survives: str = ""
    verdict: Literal["false", "misprint", "one reading", "not stated"] = "false"

    def _check(self) -> str:
        _confirm_hypotheses(self.confirmed, self.granted)
        cases = list(self.confirmed.model.cases(self.claim))
        if any(case.free for case in cases):  # a family, one counterexample for each constant
            self.confirmed.confirm(negation(self.claim))
        else:
            require(not all(map(exact, cases)), "The claim holds in the supposed counterexample.")
        return "refuted"


def foundations(result: Result) -> set[Result]:
    """A result, and all that its proof rests on."""
    return {result}.union(*map(foundations, result.uses))


@dataclass(frozen=True)
class Listing:
    """Markdown for the page, and a short text as the notebook's stored output."""

    markdown: str
    text: str

    def __repr__(self) -> str:
        return self.text

    def _repr_markdown_(self) -> str:
        return self.markdown
