"""The dates that a source's rows cover, and so the day of a run that was given none."""

from collections.abc import Collection, Mapping
from datetime import date
from typing import NamedTuple

import polars as pl

from engine.errors import TieoutError
from engine.model.frames.outcome import SIDES
from engine.model.frames.reading import Reading
from engine.pipeline.result import Result
from engine.pipeline.summary.dates import GRACE
from engine.workflow.history.listed import ListedRun
from engine.workflow.history.series import Series


class DatesApartError(TieoutError):
    """The files seem to be of different periods. Only a person can say that they belong together."""

    code = "DATES_APART"

    @property
    def question(self) -> str:
        return str(self.args[0])

    def __str__(self) -> str:
        return f"{self.question} If they do belong together, say so with --dates-apart."


class DateRange(NamedTuple):
    first: date
    middle: date
    last: date

    def meets(self, other: "DateRange") -> bool:
        return self.first <= other.last and other.first <= self.last

    def is_apart_from(self, other: "DateRange") -> bool:
        """A day's sales and their settlement some days later are not, nor a quiet month's few rows."""
        months = {day.replace(day=1) for day in (self.last, other.last)}
        return not self.meets(other) and abs(self.middle - other.middle) > GRACE and len(months) > 1

    def corrects(self, earlier: "DateRange") -> bool:
        """Mostly the same days. An export that has rolled on, and dropped the oldest, corrects nothing."""
        return self.first <= earlier.first <= self.middle <= earlier.last and earlier.middle <= self.last


def spans_read(readings: Mapping[str, Reading]) -> dict[str, DateRange]:
    """A source with no dates has none."""
    return {source: span for source, reading in readings.items() if (span := _span(reading))}


def span_stored(run: ListedRun, source: str) -> DateRange | None:
    return DateRange(*map(date.fromisoformat, run.spans[source])) if source in run.spans else None


def day_covered(
    series: Series, spans: Mapping[str, DateRange], today: date, unread: Collection[str] = ()
) -> date:
    """A corrected file is its day again, whatever its last date. Any other runs up to its last date.

    `unread` are sources whose rows are yet to be fetched, and so have no say.
    """
    for run in reversed(list(series.runs.values())):
        if spans.keys() != {name for name in run.spans if name in spans or name not in unread}:
            continue
        alike = all((then := span_stored(run, name)) and now.corrects(then) for name, now in spans.items())
        if alike and (spans or not run.dated):
            return run.day
    # One mistyped year must not put the run at the far end of its series.
    return max((span.last if span.last <= today else span.middle for span in spans.values()), default=today)


def refuse_dates_apart(result: Result, spans: Mapping[str, DateRange]) -> None:
    """January's invoices may well be run with February's payments, but then most of one side matches."""
    for stage in result.summary.stages:
        a, b = (stage.sources[side] for side in SIDES)
        apart = a in spans and b in spans and spans[a].is_apart_from(spans[b])
        if apart and not any(2 * side.matched >= side.in_play for side in (stage.a, stage.b)):
            covers = "; ".join(
                f"{result.rule_set.sources[name].label or name} runs from {spans[name].first} "
                f"to {spans[name].last}"
                for name in (a, b)
            )
            raise DatesApartError(
                f"These files have no dates in common, and little in them matches: {covers}. "
                "Is one of them for another period?"
            )


def _span(reading: Reading) -> DateRange | None:
    dated = [name for name, kind in reading.rows.schema.items() if kind == pl.Date]
    if not dated:
        return None
    days = reading.rows_by_day("txn_date" if "txn_date" in dated else dated[0]).drop_nulls().sort("day")
    later_half = days.filter(2 * pl.col("rows").cum_sum() >= pl.col("rows").sum())["day"]
    return DateRange(days["day"][0], later_half[0], days["day"][-1]) if days.height else None
