"""A first look at a cell, before any column is settled: might it be a date or a number?"""

import re
from typing import Literal

from engine.ingest.dates import could_be_date

Shape = Literal["blank", "date", "number", "text"]

_NUMBER = re.compile(
    r"[^\w,;|\t]{0,4}(?:[^\W\d]{1,3}[.$]?\s|[A-Z]{1,2}\$|Rs\.?)?[-−(]?\d[\d.,'’ \xa0\u202f]*"
    r"(?:[^\w,;|\t]|[^\W\d]){0,6}"
)
_LONGEST_VALUE_CHARS = 60


def shape_of(cell: str | None) -> Shape:
    text = (cell or "").strip()
    if not text.strip("*=_- "):
        return "blank"
    if len(text) > _LONGEST_VALUE_CHARS:
        return "text"
    if not text.isdigit() and not _is_serial_or_amount(text) and could_be_date(text):
        return "date"
    return "number" if _NUMBER.fullmatch(text) else "text"


def _is_serial_or_amount(text: str) -> bool:
    return re.fullmatch(r"\d+[.,]\d+", text) is not None
