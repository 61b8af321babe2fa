"""A progress bar for long work."""

import os
import time
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


def progress(
    items: Iterable[T], total: int, label: str, position: Callable[[T], int] | None = None
) -> Iterator[T]:
    """The items. After two seconds a bar counts them, or shows their ``position``, until the end.

    A ``total`` of 0 is unknown.
    Whether the bar appears depends on timing, so it must stay out of stored or compared notebook
    outputs: it is off under pytest (and so nbval), and wherever TQDM_DISABLE is set.
    """
    due, items = time.perf_counter() + 2, iter(items)
    for done, item in enumerate(items, 1):
        yield item
        if time.perf_counter() > due and "PYTEST_CURRENT_TEST" not in os.environ:
            from tqdm import tqdm  # only now, since a bar starts a thread

            done = position(item) if position else done
            with tqdm(desc=label, total=total, leave=False, initial=done) as bar:
                for item in items:
                    yield item
                    bar.update(position(item) - bar.n if position else 1)
