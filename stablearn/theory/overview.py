"""Views of all the results at once: the index, the graph of proofs, and the differences."""

from ..proof.display.rendering import listed, wrapping
from ..proof.kernel.laws import LAWS
from . import RESULTS
from .display import PROVISO, STANDING, badge, erratum, labelled, link, plain
from .paper_setting import STANDARD
from .results import Listing, Result
from .results import foundations as foundations
from .statements import bullets, phrases


def _statuses(results: list[Result]) -> str:
    return "\n".join(f"{result.name} [{result.status}]" for result in results)


def in_chapters(*chapters: int) -> list[Result]:
    """The results of these chapters, in the order of the book."""
    return [result for result in RESULTS.values() if result.chapter in chapters]


def index(*chapters: int) -> Listing:
    """A table of these chapters' results, with what each cites."""
    results = in_chapters(*chapters)
    rows = ["| Result | Rests on |", "|:-|:-|"]
    for result in results:
        title = plain(result.title[0].upper() + result.title[1:])
        uses = [*map(link, result.uses), *(f"{axiom}'s inequality" for axiom in result.axioms)]
        rows.append(f"| {link(result)} {badge(result.status)} {title}. | {', '.join(uses)} |")
    return Listing("\n".join(rows), _statuses(results))


def differences(*which: Result | int) -> Listing:
    """How these results depart from their source: notes, links and counterexamples.

    A number stands for the results of that chapter which depart from it at all.
    """
    results = [one for one in which if isinstance(one, Result)]
    chapters = [one for one in which if isinstance(one, int)]
    results += [result for result in in_chapters(*chapters) if result.erratum or result.differs]
    parts = [result.differs for result in results if result.differs]
    if taught := [link(result) for result in results if not result.erratum]:
        parts.append(f"**In this book:** {listed(taught)}.")
    parts += [erratum(result) for result in results if result.erratum]
    return Listing("\n\n".join(parts), _statuses(results))


def assumptions() -> Listing:
    """The standing assumptions, to which the boxes link."""
    words = f"The **standing assumptions** are that\n\n{bullets(phrases(STANDARD, grouped=False))}"
    return Listing(labelled(STANDING, words), "\n".join(map(repr, STANDARD)))


def proviso() -> Listing:
    """The meaning of the dagger, to which the boxes link."""
    words = (
        "A **dagger** (†) marks a result that holds provided that the expectations in its proof "
        r"exist. They always do when $\mathcal D$ has finitely many points."
    )
    return Listing(labelled(PROVISO, words), words)


def laws() -> Listing:
    """Every law of the kernel, printed from the term that the kernel uses."""
    items = (
        f"**{name[0].upper()}{name[1:]}:** {wrapping(law, in_text=True)}."
        for name, law in LAWS.items()
    )
    return Listing(bullets(items), "\n".join(f"{name}: {law!r}" for name, law in LAWS.items()))
