"""Text and tables as HTML for a notebook: masked, and never read as markup or as mathematics."""

import html
from datetime import date, datetime
from decimal import Decimal
from itertools import repeat

import polars as pl

from engine.render.listings import Listing
from engine.render.masking import masked, masked_text
from engine.render.text.wording import Wording

MAX_ROWS = 200
MAX_LINE_CHARS = 64
MAX_FLOAT_PLACES = 8
_PLAIN = "tex2jax_ignore mathjax_ignore"


def paragraph(text: str, tag: str = "p") -> str:
    return f'<{tag} class="{_PLAIN}">{html.escape(masked_text(text))}</{tag}>'


def table(given: pl.DataFrame | Listing, words: Wording, lines: int | None = None) -> str:
    """`lines` is how many there are in all, if these are only the first."""
    listing = given if isinstance(given, Listing) else Listing(given, {})
    shown, lines = masked(listing.table).head(MAX_ROWS), lines or listing.lines or listing.table.height
    if shown.is_empty():
        return "<p>None.</p>"
    aligns = ["right" if dtype.is_numeric() or dtype == pl.Object else "left" for dtype in shown.dtypes]
    headers = [masked_text(listing.headers.get(name) or words.word(name)) for name in shown.columns]
    texts = [("th", headers), *(("td", list(map(_text, row))) for row in shown.iter_rows())]
    rows = "</tr><tr>".join("".join(map(_cell, repeat(tag), line, aligns)) for tag, line in texts)
    more = f"<p>The first {shown.height} of {lines:,} lines.</p>" if lines > shown.height else ""
    return f'<div class="table {_PLAIN}"><table><tr>{rows}</tr></table></div>{more}'


def _cell(tag: str, text: str, align: str) -> str:
    wraps = ' class="long"' if len(text) > MAX_LINE_CHARS else ""
    return f'<{tag}{wraps} style="text-align:{align}">{html.escape(text)}</{tag}>'


def _text(value: object) -> str:
    if isinstance(value, bool):
        return "Yes" if value else "NO"
    if isinstance(value, float):
        whole, point, decimals = f"{value:z,.{MAX_FLOAT_PLACES if abs(value) < 1e6 else 4}f}".partition(".")
        return f"{whole}.{decimals.rstrip('0'):0<2}" if point else ""
    if isinstance(value, Decimal | int):
        return f"{value:,f}" if isinstance(value, Decimal) else f"{value:,}"
    if isinstance(value, datetime):
        return value.isoformat(" ", "seconds").removesuffix(" 00:00:00")
    return value.isoformat() if isinstance(value, date) else "" if value is None else str(value)
