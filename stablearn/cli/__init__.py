"""The `stablearn` command."""

import argparse
import json
import os
import sys
from collections.abc import Callable, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import NoReturn

from . import folders, reproducing


def verify(options: argparse.Namespace) -> int:
    """Recheck every result of the book."""
    from ..theory import RESULTS

    rows, failures = [], 0
    for result in (r for r in RESULTS.values() if r.page.startswith(options.part or "")):
        try:
            status, steps, axioms = result.status, result.steps, result.axioms
        except Exception as error:  # a proof script can fail in any way, and the rest go on
            status, steps, axioms = "failed", 0, []
            failures += 1
            print(f"{result.name}: {error}", file=sys.stderr)
        row = {"topic": result.topic, "name": result.name}
        rows.append(row | {"status": status, "steps": steps, "axioms": axioms})
        if not options.json:
            length = f"{steps:3} step{'s' * (steps > 1)}" if steps else ""
            assumed = f"  (axiom: {', '.join(axioms)})" if axioms else ""
            print(f"{status:8} {length:9}  {result.name}{assumed}", flush=True)
    if options.json:
        print(json.dumps(rows, indent=1))
    else:
        print(f"{len(rows)} results checked, {failures} failed")
    return 1 if failures else 0


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}. See `{self.prog} --help`.\n")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="stablearn", description="Tools that go with the book.")
    parser.add_argument("--version", action="version", version=f"stablearn {version('stablearn')}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(run: Callable) -> Callable:
        """Make a function a command, and return the means to give it arguments."""
        added = commands.add_parser(run.__name__, help=run.__doc__, description=run.__doc__)
        added.set_defaults(run=run)
        return added.add_argument

    add = command(verify)
    add("part", nargs="?", choices=["lecture", "paper"], help="only this part")
    add("--json", action="store_true", help="print a JSON list of the results")
    reproducing.add_arguments(command(reproducing.reproduce))
    command(folders.notebooks)("folder", metavar="DIR", type=Path, help="created if need be")
    add = command(folders.course)
    add("folder", metavar="DIR", type=Path, help="created if need be")
    add("--source", help="stablearn's source folder, which has the solutions")
    add = command(folders.gradescope)
    add("name", metavar="NAME", help="a set in the course's source, such as hw1")
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    try:
        status = options.run(options) or 0
        sys.stdout.flush()
    except KeyboardInterrupt:
        print("stablearn: interrupted", file=sys.stderr)
        return 130
    except BrokenPipeError:  # as in `stablearn verify | head`. Python flushes once more at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (OSError, ValueError, MemoryError) as error:
        print("stablearn:", _in_one_line(error), file=sys.stderr)
        return 1
    return status


def _in_one_line(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        reason = "a file is in the way" if isinstance(error, FileExistsError) else error.strerror
        return f"{error.filename}: {reason}"
    return " ".join(str(error).split())
