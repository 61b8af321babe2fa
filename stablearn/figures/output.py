"""Turn figures and tables into cell outputs. Their text/plain form is what nbval compares."""

import base64
import html
import io
import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from IPython.display import display
from matplotlib.figure import Figure
from PIL import Image

CSS_PIXELS_PER_INCH = 100
PRINT_DPI = 200


class Picture:
    """A figure rendered once, with the text that describes it."""

    def __init__(self, fig: Figure, alt: str) -> None:
        if not isinstance(alt, str) or not alt.strip():
            raise ValueError("a figure needs alt text: say in a sentence what it shows")
        self.alt = " ".join(alt.split())
        self.panels = len(fig.subfigs) or 1
        self.size = fig.get_size_inches() * CSS_PIXELS_PER_INCH / (self.panels, 1)
        canvas: Any = fig.canvas
        canvas.draw()
        self.image = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")

    def sources(self, *, compact: bool = True) -> list[str]:
        """One image address a panel, so that a narrow page can stack them.

        Compact images weigh a third as much, and take six times as long to make.
        """
        width, height = self.image.width // self.panels, self.image.height
        return [
            _address(self.image.crop((i * width, 0, (i + 1) * width, height)), compact)
            for i in range(self.panels)
        ]

    def html(self, *, compact: bool = True) -> str:
        """The panels as one labelled element. Styles are inline, for Jupyter's sake."""
        width, height = self.size.round().astype(int)
        alts = [html.escape(self.alt)] + [""] * (self.panels - 1)
        images = "".join(
            f'<img src="{source}" alt="{alt}" width="{width}" height="{height}" '
            'style="max-width:100%;height:auto">'
            for source, alt in zip(self.sources(compact=compact), alts, strict=True)
        )
        return f'<div class="sl-figure tex2jax_ignore mathjax_ignore">{images}</div>'

    def display(self, rich: dict[str, Any]) -> None:
        """Show `rich` where it is understood, a still image in print, and else the alt text."""
        still = _encode(self.image, "png", dpi=(PRINT_DPI, PRINT_DPI))
        plain = {"text/plain": f"Figure: {self.alt}", "image/png": still}
        display(plain | rich, raw=True)


def _address(image: Image.Image, compact: bool) -> str:
    if compact:  # a palette of 256 colours looks the same
        image = image.quantize(256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
    effort = {"method": 1, "quality": 25} if compact else {"method": 0, "quality": 0}
    return "data:image/webp;base64," + _encode(image, "webp", lossless=True, **effort)


def _encode(image: Image.Image, kind: str, **options: Any) -> str:
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return base64.b64encode(buffer.getvalue()).decode("ascii")


def show(fig: Figure, alt: str) -> None:
    """Show a figure in a notebook. Elsewhere, use ``fig.savefig``.

    Parameters
    ----------
    fig
        A figure from `subplots`.
    alt
        What a reader who cannot see the figure should learn from it.

    Examples
    --------
    >>> from stablearn import figures as fg
    >>> fig, ax = fg.subplots()
    >>> fg.measured(ax, [10, 100], [0.2, 0.02])
    >>> fg.show(fig, "The gap falls like 1/m.")  # doctest: +ELLIPSIS
    {'text/plain': 'Figure: The gap falls like 1/m.', ...}
    """
    picture = Picture(fig, alt)
    picture.display({"text/html": picture.html()})


def as_text(value: object, digits: int = 3) -> str:
    """Round a float to significant digits, and write anything else in full.

    >>> [as_text(value) for value in (1 / 3, 12345, 1000.0, 1e-5, "hinge")]
    ['0.333', '12345', '1000', '1e-05', 'hinge']
    """
    if isinstance(value, float | np.floating):
        return f"{float(f'{value:.{digits}g}'):.15g}"
    return str(value)


def table(header: Sequence[str], rows: Iterable[Sequence[object]], digits: int = 3) -> None:
    """Show a table in a notebook.

    Parameters
    ----------
    header
        The heading of each column, in Markdown, which may hold ``$math$``.
    rows
        The entries of each row, which are shown as plain text.
    digits
        The significant digits of a float. Anything else is written in full.

    Examples
    --------
    >>> table(["m", "gap"], [(100, 1 / 30)])  # doctest: +ELLIPSIS
    {'text/plain': 'm | gap\\n100 | 0.0333', ...}
    """
    body = [[as_text(value, digits) for value in row] for row in rows]
    for row in body:
        if len(row) != len(header):
            raise ValueError(f"the row {row} does not have one entry for each of {list(header)}")
    # A bare | would end a cell, even inside a formula.
    titles = [title.replace(r"\|", r"\Vert ").replace("|", r"\vert ") for title in header]
    escaped = [map(_literal, row) for row in body]
    markdown = (f"| {' | '.join(row)} |" for row in [titles, ["---"] * len(header), *escaped])
    plain = (" | ".join(row) for row in [list(header), *body])
    display({"text/plain": "\n".join(plain), "text/markdown": "\n".join(markdown)}, raw=True)


def _literal(text: str) -> str:
    """One line of text, in which Markdown finds no markup."""
    return re.sub(r"[^\w\s.]|_", lambda match: f"&#{ord(match[0])};", " ".join(text.split()))
