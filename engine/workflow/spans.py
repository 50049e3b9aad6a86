"""The dates that a source's rows cover, and so the day of a run that was given none."""

from collections.abc import Mapping
from datetime import date
from typing import NamedTuple

import polars as pl

from engine.ingest.reading import Reading
from engine.store.tables import RunRecord
from engine.workflow.series import Series


class Span(NamedTuple):
    first: date
    middle: date
    last: date

    def meets(self, other: "Span") -> bool:
        return self.first <= other.last and other.first <= self.last

    def corrects(self, earlier: "Span") -> bool:
        """Mostly the same days. An export that has rolled on, and dropped the oldest, corrects nothing."""
        return self.first <= earlier.first <= self.middle <= earlier.last and earlier.middle <= self.last


def spans_read(readings: Mapping[str, Reading]) -> dict[str, Span]:
    """A source with no dates has none."""
    return {source: span for source, reading in readings.items() if (span := _span(reading.rows))}


def spans_stored(run: RunRecord) -> dict[str, Span]:
    return {source: Span(*map(date.fromisoformat, days)) for source, days in run.spans.items()}


def day_covered(series: Series, spans: Mapping[str, Span], today: date) -> date:
    """A corrected file is its day again, whatever its last date. Any other runs up to its last date."""
    for run in reversed(list(series.runs.values())):
        earlier = spans_stored(run)
        alike = spans.keys() == earlier.keys() and all(spans[name].corrects(earlier[name]) for name in spans)
        if alike and (spans or not run.dated):
            return run.day
    # One mistyped year must not put the run at the far end of its series.
    return max((span.last if span.last <= today else span.middle for span in spans.values()), default=today)


def _span(rows: pl.DataFrame) -> Span | None:
    dated = [name for name, kind in rows.schema.items() if kind == pl.Date]
    if not dated:
        return None
    day = pl.col("txn_date" if "txn_date" in dated else dated[0])
    days = rows.select(
        first=day.min(),
        middle=day.to_physical().quantile(0.5, "lower").cast(pl.Int32).cast(pl.Date),
        last=day.max(),
    )
    return Span(*days.row(0)) if days["first"][0] else None
