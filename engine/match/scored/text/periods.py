"""The months that a text says it is for, as in RENT MARCH or DUES 03/2026."""

import numpy as np
import polars as pl

from engine.ingest.values.months import usual_spellings
from engine.match.vectors.arrays import Ints, as_ints

_MONTHS = usual_spellings() | {f"{month:02}": month for month in range(1, 13)}
_NAME, _DAY = "|".join(usual_spellings()), "[0-9]{1,2}(?:ST|ND|RD|TH)?"
# A day beside the month is taken with it, so that 2 MAR and 02/03/2026 are no month's spelling.
_NAMED = rf"\b(?:{_DAY}[ ./-]{{0,2}})?(?:{_NAME})\b(?:[ ./-]{{1,2}}{_DAY}\b)?"
_NUMBERED = r"\b(?:[0-9]+[./-])?[01][0-9][./-]20[0-9]{2}\b"


def months_in(text: pl.Series) -> Ints:
    """For each text, a bit for each month. A date names none: it says when a row was paid, not what for."""
    found = text.str.extract_all(f"{_NAMED}|{_NUMBERED}").to_frame("month").with_row_index("entry")
    spelt = pl.col("month").str.replace("[./-]20[0-9]{2}$", "")
    named = found.explode("month").drop_nulls().with_columns(spelt.replace_strict(_MONTHS, default=None))
    named, months = named.drop_nulls(), np.zeros(len(text), np.int64)
    np.bitwise_or.at(months, as_ints(named["entry"]), 1 << as_ints(named["month"]))
    return months
