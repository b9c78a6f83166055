"""Tables for a notebook. Whatever is put into one stays text."""

from collections.abc import Iterable, Sequence
from html import escape

# The class keeps a notebook from reading two dollar signs as mathematics.
_TABLE = '<table class="tex2jax_ignore mathjax_ignore">'
_LEFT = ' style="text-align: left; white-space: pre-wrap"'


def table(title: object, rows: Iterable[Sequence[object]], headers: Sequence[str] = ()) -> str:
    """A table under a title, with a line of headers if there are any."""
    lines = [_row("th", headers)] if headers else []
    lines += [_row("td", row) for row in rows]
    caption = f'<caption style="caption-side: top; text-align: left">{escape(str(title))}</caption>'
    return f"{_TABLE}{caption}{''.join(lines)}</table>"


def _row(tag: str, cells: Sequence[object]) -> str:
    return f"<tr>{''.join(f'<{tag}{_LEFT}>{escape(str(cell))}</{tag}>' for cell in cells)}</tr>"
