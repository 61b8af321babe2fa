"""The API pages in docs/api. Autodoc prints each name; this chooses the names and their members.

``.. api:: stablearn.proof`` prints the functions and classes in that module's ``__all__``.
``:from:`` keeps those defined in some subpackages, and ``:first:`` puts some names at the top.
"""

import inspect
import re
from collections.abc import Iterator
from functools import cached_property
from importlib import import_module
from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.domains.python import PythonDomain
from sphinx.util.docutils import SphinxDirective

# Public to the package's other modules, but of no use to a reader.
INTERNAL = {"encode", "encoded_losses", "record", "spanning"}
HUB = "book/reference/api"


def public(module: str, sources: str = "", first: str = "") -> dict[str, Any]:
    """A module's public functions and classes: `first`, and then the others in source order."""
    package = import_module(module)
    prefixes = tuple(f"stablearn.{source}" for source in sources.split() or [""])
    found = {
        name: value
        for name in package.__all__
        if (inspect.isclass(value := getattr(package, name)) or inspect.isroutine(value))
        and value.__module__.startswith(prefixes)
    }
    rest = sorted(found, key=lambda name: _place(found[name]))
    return {name: found[name] for name in [*first.split(), *rest]}


def _place(value: Any) -> tuple[bool, str, int]:
    error = inspect.isclass(value) and issubclass(value, Exception)
    return error, value.__module__, inspect.getsourcelines(value)[1]


def entries(docstring: str, *sections: str) -> list[str]:
    """The names that these sections of a numpydoc docstring describe.

    >>> entries("Parameters\\n---\\na, b : int\\n    Terms.\\n*more\\n    Others.", "Parameters")
    ['a', 'b', 'more']
    """
    parts = re.split(r"^(\w[\w ]*)\n-{3,}\n", docstring, flags=re.M)
    text = "\n".join(b for a, b in zip(parts[1::2], parts[2::2], strict=True) if a in sections)
    return re.findall(r"\w+", " ".join(re.findall(r"^([\w*][\w*, ]*).*\n +\S", text, re.M)))


def members(cls: type, listed: Any = ()) -> dict[str, Any]:
    """A class's methods and properties, with those of any base that is not itself in `listed`."""
    inherited = {owner for base in cls.__mro__[1:] if base in listed for owner in base.__mro__}
    owners = [c for c in cls.__mro__ if c.__module__.startswith("stablearn") and c not in inherited]
    fields = entries(inspect.getdoc(cls) or "", "Attributes")
    return {
        name: getattr(cls, name)
        for owner in reversed(owners)
        for name, member in vars(owner).items()
        if isinstance(member, property | cached_property) or inspect.isroutine(member)
        if not name.startswith("_") or (name == "__call__" and member.__doc__)
        if name not in {*INTERNAL, *fields} and getattr(member, "__name__", name) == name
    }


class Api(SphinxDirective):
    required_arguments = 1
    option_spec = {"from": str, "first": str}

    def run(self) -> list[nodes.Node]:
        module = self.arguments[0]
        names = public(module, self.options.get("from", ""), self.options.get("first", ""))
        blocks, listed = [f".. currentmodule:: {module}"], list(public(module).values())
        for name, value in names.items():
            if not inspect.isclass(value):
                blocks.append(f".. autofunction:: {name}")
                continue
            options = ["members:", "inherited-members:", "special-members: __call__"]
            hidden = {*dir(value), *entries(inspect.getdoc(value) or "", "Attributes")}
            options += [f"exclude-members: {', '.join(hidden - set(members(value, listed)))}"]
            if any(base in listed for base in value.__bases__):
                options += ["show-inheritance:"]
            blocks.append(f".. autoclass:: {name}" + "".join(f"\n   :{o}" for o in options))
        return self.parse_text_to_nodes("\n\n".join(blocks))


class Bounds(SphinxDirective):
    """Each bound with its formula. They share their parameters, which `Bound` describes once."""

    def run(self) -> list[nodes.Node]:
        from stablearn import bounds

        blocks = []
        for name, bound in vars(bounds).items():
            if isinstance(bound, bounds.Bound):
                _, reading, *_ = (bound.__doc__ or "").split("\n\n")
                assumed = "".join(f"\n      - ``{claim!r}``" for claim in bound.assumes)
                blocks.append(
                    f".. py:function:: {name}(*, {', '.join(bound.symbols)})\n\n"
                    f"   .. math:: {bound._latex}\n\n"
                    f"   From {_link(bound.theorem)}, which is {bound.theorem.status}.\n\n"
                    f"   .. dropdown:: What it bounds, and what it assumes\n"
                    f"      :class-container: sl-evidence\n\n"
                    f"      {reading} It assumes, of the whole population:\n{assumed}"
                )
        return self.parse_text_to_nodes("\n\n".join(blocks))


class Results(SphinxDirective):
    """The Python name of each result, with a link to its statement."""

    def run(self) -> list[nodes.Node]:
        from stablearn.theory import RESULTS

        blocks = [
            f".. py:data:: {name}\n   :no-contents-entry:\n\n   {_link(result)}"
            for name, result in RESULTS.items()
        ]
        found = self.parse_text_to_nodes("\n\n".join(blocks))
        return [nodes.container("", *found, classes=["sl-results"])]


def _link(result: Any) -> str:
    """The book's own link to a result, in reStructuredText."""
    from stablearn.theory.display import link

    return link(result).replace("{ref}", ":ref:")


class QuietDomain(PythonDomain):
    def get_objects(self) -> Iterator[tuple[str, str, str, str, str, int]]:
        """In a search, chapters come before the names that resemble their subjects."""
        for *entry, priority in super().get_objects():
            yield (*entry, 2 if priority > 0 else priority)  # type: ignore[misc]


def _hide_constructor(app: Sphinx, what: str, name: str, value: Any, *_: Any) -> Any:
    """A class with no Parameters is returned or raised, and a reader never makes one."""
    if what == "class" and not entries(inspect.getdoc(value) or "", "Parameters"):
        return "", None
    return None


def _keep_colons(app: Sphinx, what: str, name: str, value: Any, _: Any, lines: Any) -> None:
    """Napoleon takes what precedes a colon in a property's first line for its type."""
    if what in ("property", "attribute") and lines:
        lines[:0] = ["..", ""]  # an empty comment


def _anchor_each_field(app: Sphinx, what: str, name: str, value: Any, _: Any, lines: Any) -> None:
    """Napoleon writes the fields "a, b" as one attribute."""
    for i in reversed(range(len(lines))):
        if lines[i].startswith(".. attribute:: "):
            lines[i : i + 1] = lines[i].replace(", ", "\n" + " " * 15).split("\n")


def _list_contents(app: Sphinx, doctree: nodes.document) -> None:
    """List a page's names in its margin, but not their members."""
    for entry in doctree.findall(addnodes.desc):
        if isinstance(entry.parent, addnodes.desc_content):
            entry["no-contents-entry"] = True


def _set_subscripts(app: Sphinx, doctree: nodes.document) -> None:
    """Docstrings write L_S and w_T, since Unicode has no such subscripts."""
    for entry in doctree.findall(addnodes.desc_content):
        for text in list(entry.findall(nodes.Text)):
            pieces = re.split(r"(?<=\b[Lfw])_([SDTc])\b", text.astext())
            if len(pieces) > 1 and isinstance(text.parent, nodes.paragraph):
                parts = [
                    nodes.subscript("", p) if i % 2 else nodes.Text(p) for i, p in enumerate(pieces)
                ]
                text.parent.replace(text, parts)


def _find_elsewhere(app: Sphinx, env: Any, node: Any, text: nodes.Element) -> Any:
    """Link a name to another page's entry. What has none, such as a parameter, is just code."""
    if node["refdomain"] != "py":
        return None
    target = node["reftarget"].removeprefix("sl.").removeprefix("stablearn.")
    names = [f"stablearn.{target}", f"stablearn.proof.{target}"]
    if "." in target:  # a base class, under the module that defines it
        names.append(f"{node.get('py:module')}.{target.split('.')[-1]}")
    for name in names:
        if name in env.domains["py"].objects:
            arguments = env, node["refdoc"], app.builder, "obj", name, node, text
            return env.domains["py"].resolve_xref(*arguments)
    return text


def _index_on_hub(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    """Put every name on the opening page. A notebook could not link to them from Jupyter."""
    if docname != HUB or app.builder.format != "html":
        return
    rows = nodes.definition_list(classes=["sl-names"])
    objects = app.env.domains["py"].objects
    for page in (p for p in app.env.toctree_includes[app.config.root_doc] if "docs/api/" in p):
        address = app.builder.get_relative_uri(HUB, page)
        names = nodes.paragraph()
        for name, entry in objects.items():
            parent = objects.get(name.rpartition(".")[0])
            top = not entry.aliased and (parent is None or parent.objtype == "module")
            if entry.docname == page and top and entry.objtype in ("function", "class"):
                code = nodes.literal("", name.rpartition(".")[2])
                names += [
                    nodes.reference("", "", code, refuri=f"{address}#{name}"),
                    nodes.Text(" "),
                ]
        title = nodes.reference("", app.env.titles[page].astext(), refuri=address)
        rows += nodes.definition_list_item(
            "", nodes.term("", "", title), nodes.definition("", names)
        )
    section = next(s for s in doctree.findall(nodes.section) if "finding-a-name" in s["ids"])
    section += rows


def setup(app: Sphinx) -> dict[str, Any]:
    app.setup_extension("sphinx.ext.napoleon")
    app.add_domain(QuietDomain, override=True)
    for name, directive in {"api": Api, "api-bounds": Bounds, "api-results": Results}.items():
        app.add_directive(name, directive)
    app.connect("autodoc-process-signature", _hide_constructor)
    app.connect("autodoc-process-docstring", _keep_colons, priority=400)
    app.connect("autodoc-process-docstring", _anchor_each_field, priority=600)
    app.connect("doctree-read", _list_contents, priority=400)
    app.connect("doctree-read", _set_subscripts)
    app.connect("missing-reference", _find_elsewhere)
    app.connect("doctree-resolved", _index_on_hub)
    return {"parallel_read_safe": True}
