"""The rows behind any number of a run, each with its file and line."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from datetime import date
from decimal import Decimal, InvalidOperation

import polars as pl

from engine.caching import cached_with_first
from engine.errors import UsageError
from engine.ingest.controls.proof import is_invalid
from engine.model.frames.allocation import whole_amount
from engine.model.frames.columns import ENTERS, optional, stacked
from engine.model.frames.outcome import SIDES
from engine.model.frames.reading import FILE, LINE, OWN
from engine.pipeline.result import Result
from engine.pipeline.summary.sums import with_own_differences
from engine.pipeline.tables.picking import rows_at

TEXT_FIELDS = ("id", "reference", "description")


@dataclass(frozen=True)
class RowFilter:
    """Values are written as a chart's marks and a page's address have them. None lets any row through."""

    status: str | None = None
    tier: str | None = None
    reason: str | None = None
    location: str | None = None
    day: str | None = None
    difference: str | None = None  # least..most
    currency: str | None = None
    side: str | None = None

    @property
    def given(self) -> dict[str, str]:
        return {name: value for name, value in vars(self).items() if value is not None}


def row_filter(values: Mapping[str, str]) -> RowFilter:
    return RowFilter(**{each.name: values.get(each.name) for each in fields(RowFilter)})


def origins(rows: pl.DataFrame) -> pl.DataFrame:
    """Where each of a source's rows is, and what a person knows it by."""
    texts = (optional(rows, name).cast(pl.String) for name in TEXT_FIELDS)
    return rows.select(pl.col(FILE).alias("file"), pl.col(LINE).alias("line"), *texts)


@cached_with_first
def stage_rows(result: Result, stage: str) -> pl.DataFrame:
    """Each outcome of the stage, with its row's origin and location."""
    placed = pl.concat(origins(result.side_rows(stage, side)) for side in SIDES)
    columns = {**with_own_differences(result.outcomes[stage]).to_dict(), **placed.to_dict()}
    return pl.DataFrame(columns | {"location": result.locations(stage)})


@cached_with_first
def run_rows(result: Result) -> pl.DataFrame:
    """Each row in play once, as the run's totals count it: matched only if no stage leaves it open.

    An open row has the `stage` that leaves it so, with its tier, difference and `open_amount` there. Any
    other has no `stage`, and the tier and difference of its first.
    """
    return stacked(_rows_in_play(result, source) for source in result.source_rows)


def _rows_in_play(result: Result, source: str) -> pl.DataFrame:
    sides = [
        with_own_differences(result.flow.side_outcomes(stage.name, side))
        .pipe(_as_it_entered)
        .filter(pl.col("status") != "filtered")
        for stage in result.rule_set.stages
        for side in SIDES
        if stage.side(side).source == source
    ]
    if not sides:
        return pl.DataFrame()
    played = stacked(sides).unique("row", keep="first", maintain_order=True) if sides[1:] else sides[0]
    left = (
        result.open_rows.filter(source=source).sort("status", maintain_order=True).unique("row", keep="last")
    )
    left = left.select(
        "row", "stage", "difference", pl.col("status", "reason", "tier").cast(pl.String), open_amount="amount"
    )
    is_open = pl.col("stage").is_not_null()
    own = (
        pl.when(is_open).then(f"{name}_open").otherwise(name).alias(name) for name in ("tier", "difference")
    )
    return (
        played.drop("status")
        .join(left, on="row", how="left", maintain_order="left", suffix="_open")
        .with_columns(pl.col("status").fill_null("matched"), *own, source=pl.lit(source))
        .drop("tier_open", "difference_open")
    )


def _as_it_entered(outcomes: pl.DataFrame) -> pl.DataFrame:
    """A part-paid row has its whole amount here."""
    words = pl.col("currency", "tier").cast(pl.String)
    return outcomes.select("row", "status", "date", "difference", words, amount=whole_amount(outcomes))


def unreadable_lines(result: Result, source: str, file: str) -> list[int]:
    """Rows brought forward are of an earlier file, which may have had the same name."""

    def unreadable(rows: pl.DataFrame) -> pl.Series:
        own = (pl.col(FILE) == file) & optional(rows, ENTERS).is_null()
        return rows.filter(own, is_invalid(rows, result.rule_set.sources[source].template.fields))[LINE]

    return pl.concat(result.source_blocks(source, unreadable)).to_list()


@cached_with_first
def rows_passing(
    result: Result, stage: str, wanted: RowFilter, at: tuple[str, ...] | None = None
) -> pl.Series | None:
    """Positions in `stage_rows`, or None for all of them. `at` is the locations of a roll-up's group."""
    rows = stage_rows(result, stage)
    conditions = [_condition(rows, name, value) for name, value in wanted.given.items()]
    conditions += [] if at is None else [pl.col("location").fill_null("").is_in(at)]
    return rows.select(pl.all_horizontal(conditions).arg_true()).to_series() if conditions else None


def _condition(rows: pl.DataFrame, name: str, value: str) -> pl.Expr:
    try:
        if name == "day":
            return pl.col("date") == date.fromisoformat(value)
        if name == "difference":
            least, most = (Decimal(end) for end in value.split(".."))
            return pl.col("difference").is_between(least, most) & (least <= most)
    except (ValueError, InvalidOperation):
        raise UsageError(f"The address gives {value!r} as the {name}. Clear the filter.") from None
    dtype = rows.schema[name]
    if not value:
        return pl.col(name).is_null() | (pl.col(name).cast(pl.String) == "")
    if isinstance(dtype, pl.Enum) and value not in dtype.categories:
        return pl.repeat(False, pl.len())
    return pl.col(name) == value


def finding_rows(result: Result) -> pl.DataFrame:
    """Each breach of a row check, with its row's origin, the largest of each currency first."""
    parts = [
        breaches.hstack(rows_at(result, str(source), breaches["row"], origins))
        for (source,), breaches in result.findings.group_by("source", maintain_order=True)
    ]
    return pl.concat(parts).sort("currency", -pl.col("amount").abs(), maintain_order=True)


def origin_of(result: Result, source: str, row: int) -> pl.DataFrame:
    return origins(_row(result, source, row))


@cached_with_first
def _row(result: Result, source: str, row: int) -> pl.DataFrame:
    return rows_at(result, source, pl.Series([row], dtype=pl.UInt32))


def own_cells(result: Result, source: str, row: int) -> dict[str, str | None]:
    """The row as its file has it, by header."""
    cells = _row(result, source, row).row(0, named=True)
    return {name.removeprefix(OWN): cell for name, cell in cells.items() if name.startswith(OWN)}


def file_warnings(result: Result) -> list[str]:
    """The run's warnings that are not about a gate."""
    of_gates = {gate.message for gate in result.summary.gates}
    return [warning for warning in result.summary.warnings if warning not in of_gates]
