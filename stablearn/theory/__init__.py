"""The results of the book, each stated once and checked on first use.

>>> corollary_13_6.status
'proved'
>>> corollary_13_6.claim
E([S], L_D(A(S)) - L(S, A(S))) <= 2*rho**2/(lam*m)
"""

import re
from importlib import import_module
from inspect import getmodule
from pkgutil import walk_packages
from typing import TYPE_CHECKING, Any

from .results import NO_INSTANCE, Instance, Refutation, Result, Theorem, Unchecked


def _collect() -> dict[str, Result]:
    """Each result belongs to the first file that has it, and takes what it omits from there."""
    found: dict[str, Result] = {}
    teaches: dict[str, int] = {}  # the chapter of each topic, for the errata, whose files have none
    for part in "lecture", "paper", "errata":
        package = import_module(f".{part}", __name__)
        for entry in walk_packages(package.__path__, f"{package.__name__}."):
            chapter = re.search(r"\.ch(\d+)", entry.name)
            for name, value in vars(module := import_module(entry.name)).items():
                if isinstance(value, Result) and name not in found:
                    home = vars(getmodule(value.argument) if isinstance(value, Theorem) else module)
                    value.topic = value.topic or home["TOPIC"]
                    if isinstance(value, Theorem) and value.instance is NO_INSTANCE:
                        value.instance = home["INSTANCE"]
                    if chapter:
                        teaches[value.topic] = int(chapter[1])
                    value.chapter = value.chapter or teaches[value.topic]
                    value.erratum = part == "errata"
                    found[name] = value
    return dict(sorted(found.items(), key=lambda item: (item[1].chapter, item[1]._serial)))


RESULTS = _collect()  # by their Python names, in the order of the book
globals().update(RESULTS)

if TYPE_CHECKING:

    def __getattr__(name: str) -> Any: ...


__all__ = ["RESULTS", "Instance", "Refutation", "Result", "Theorem", "Unchecked", *RESULTS]
