"""Some of a run's rows with all their outcomes, as a run of their own."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import pandas as pd
import polars as pl

from engine.distributed.blocks import PLACE, QUEUED, BlockFlow, PartFlow
from engine.distributed.pieces import NO_PIECES, joined, pieces, unpacked
from engine.model.frames.allocation import ALLOCATIONS
from engine.model.frames.columns import ROW, stacked
from engine.model.frames.evidence import RUNNERS_UP, RUNNERS_UP_OWN
from engine.model.frames.outcome import SIDES, SideName, other
from engine.model.frames.reading import OWN
from engine.pipeline.items import OPEN, open_rows
from engine.pipeline.result import Result, typed_open_rows
from engine.rules.ruleset import Stage

_ROWS, _OUTCOMES = "rows:", "outcomes:"


@dataclass(frozen=True, eq=False, kw_only=True)
class ExcerptFlow(PartFlow):
    """Its rows and matches are numbered among themselves. `positions` has, by source, the whole run's.

    `queued` has its open rows as they were stored, if the run is a stored one.
    """

    positions: Mapping[str, pl.Series]
    queued: pl.DataFrame | None
    number: int = 0


@dataclass(frozen=True, eq=False, repr=False)
class Excerpt(Result):
    excerpt: ExcerptFlow

    @cached_property
    def flow(self) -> ExcerptFlow:
        return self.excerpt

    @cached_property
    def open_rows(self) -> pl.DataFrame:
        queued = self.excerpt.queued
        return open_rows(self.flow, self.calendar) if queued is None else typed_open_rows(queued)

    def place(self, stage: str, own: pl.Expr) -> pl.Expr:
        return pl.lit(self.outcomes[stage][PLACE]).gather(own)

    def in_whole(self, lines: pl.DataFrame) -> pl.DataFrame:
        places = {stage: outcomes[PLACE] for stage, outcomes in self.outcomes.items()}
        matches = [_looked_up(lines["match"], lines["stage"], places)] if "match" in lines.columns else []
        return lines.with_columns(_looked_up(lines["row"], lines["source"], self.excerpt.positions), *matches)

    def in_part(self, lines: pl.DataFrame) -> pl.DataFrame:
        rows = pl.concat(
            own.to_frame("row").with_row_index(ROW).with_columns(source=pl.lit(source))
            for source, own in self.excerpt.positions.items()
        )
        return lines.join(rows, on=["source", "row"], maintain_order="left").with_columns(row=ROW).drop(ROW)


def _looked_up(numbers: pl.Series, kinds: pl.Series, values: Mapping[str, pl.Series]) -> pl.Series:
    found = numbers.clone()
    for kind, own in values.items():
        lines = (kinds == kind).arg_true()
        found.scatter(lines, own.gather(numbers.gather(lines)))
    return found


def of_block(flow: BlockFlow) -> ExcerptFlow:
    """A match may go on beyond it, and only what each row has for itself can be relied on."""
    return _excerpt(flow, [_taken(flow, None, own_columns=True)])


def leaving(count: int, matched: bool, flow: BlockFlow, groups: bytes) -> pd.DataFrame:
    """A block's tied rows, on their way to the parts that take their groups."""
    if (tied := unpacked(groups).sort("row")).is_empty():
        return NO_PIECES
    frames, ways = _taken(flow, tied["row"], own_columns=matched), tied["group"].hash() % count
    rows = (frame[ROW if name.startswith(_ROWS) else "row"] for name, frame in frames.items())
    return pieces(frames, ways.gather(tied["row"].search_sorted(pl.concat(rows))))


def of_part(
    matched: bool, flow: BlockFlow, groups: bytes | None, arrived: pd.DataFrame | None
) -> ExcerptFlow:
    """The block's rows that are tied to no other, and the groups that were sent to it."""
    rows = pl.int_range(flow.first_row, flow.first_row + flow.rows.height, dtype=pl.UInt32, eager=True)
    if not matched:
        left = pl.concat(each.select("status", "row").filter(OPEN)["row"] for each in flow.outcomes.values())
        rows = left.unique().sort()
    if groups is not None:
        rows = rows.filter(~rows.is_in(unpacked(groups)["row"].implode()))
    return _excerpt(
        flow, [_taken(flow, rows, own_columns=matched), {} if arrived is None else joined(arrived)], matched
    )


def _taken(flow: BlockFlow, rows: pl.Series | None, own_columns: bool) -> dict[str, pl.DataFrame]:
    own, outcomes = flow.rows.with_row_index(ROW, flow.first_row), flow.outcomes
    if not own_columns:
        own = own.drop(pl.selectors.starts_with(OWN))
    if rows is not None:
        own, wanted = own[rows - flow.first_row], pl.col("row").is_in(rows.implode())
        outcomes = {stage: each.filter(wanted) for stage, each in outcomes.items()}
    return {_ROWS + flow.source: own} | {
        f"{_OUTCOMES}{s}:{flow.source}": each for s, each in outcomes.items()
    }


def _excerpt(flow: BlockFlow, taken: list[dict[str, pl.DataFrame]], own_columns: bool = True) -> ExcerptFlow:
    def named(prefix: str) -> list[pl.DataFrame]:
        return [
            each for frames in taken for name, each in frames.items() if f"{name}:".startswith(f"{prefix}:")
        ]

    rows = {}
    for source, layout in flow.source_rows.items():
        layout = layout.clear().with_row_index(ROW)
        layout = layout if own_columns else layout.drop(pl.selectors.starts_with(OWN))
        rows[source] = _in_order([layout, *named(_ROWS + source)], ROW)
    positions = {source: each.drop_in_place(ROW) for source, each in rows.items()}
    outcomes = {
        stage.name: _renumbered(stage, _in_order(named(_OUTCOMES + stage.name), PLACE), positions)
        for stage in flow.rule_set.stages
    }
    plain = {stage: each.drop(pl.selectors.starts_with(QUEUED)) for stage, each in outcomes.items()}
    return ExcerptFlow(
        flow.rule_set, rows, plain, positions=positions, queued=_queued(list(outcomes.values()))
    )


def _queued(outcomes: list[pl.DataFrame]) -> pl.DataFrame | None:
    if (item := f"{QUEUED}item") not in outcomes[0].columns:
        return None
    lines = stacked(
        each.select("row", "match", pl.selectors.starts_with(QUEUED)).drop_nulls(item) for each in outcomes
    )
    return lines.rename(lambda name: name.removeprefix(QUEUED))


def _in_order(frames: list[pl.DataFrame], column: str) -> pl.DataFrame:
    lines = stacked(frames)
    return lines.rechunk() if lines[column].is_sorted() else lines.sort(column)


def _renumbered(stage: Stage, outcomes: pl.DataFrame, positions: Mapping[str, pl.Series]) -> pl.DataFrame:
    def of(side: SideName) -> pl.DataFrame:
        own, opposite = (positions[stage.side(each).source] for each in (side, other(side)))
        lines = outcomes.filter(side=side)
        lines = lines.with_columns(row=own.search_sorted(lines["row"]))
        return lines.with_columns(_others(lines, own, opposite))

    places, match = outcomes[PLACE], outcomes["match"]
    match = (
        places.search_sorted(match.fill_null(0)).clip(0, max(len(places) - 1, 0)).set(match.is_null(), None)
    )
    return pl.concat(map(of, SIDES)).with_columns(match=match)


def _others(lines: pl.DataFrame, own: pl.Series, opposite: pl.Series) -> list[pl.Expr]:
    """The columns that name other rows. One that is not in the excerpt becomes blank."""

    def among(rows: pl.Series, row: pl.Expr) -> pl.Expr:
        numbers = pl.int_range(len(rows), dtype=pl.UInt32, eager=True)
        return row.replace_strict(rows, numbers, default=None, return_dtype=pl.UInt32)

    def changed(name: str) -> pl.Expr:
        if name == ALLOCATIONS:
            return pl.element().struct.with_fields(among(opposite, pl.field("partner")).alias("partner"))
        return pl.element().list.eval(among(own if name == RUNNERS_UP_OWN else opposite, pl.element()))

    present = {"alternatives", ALLOCATIONS, RUNNERS_UP, RUNNERS_UP_OWN} & {*lines.columns}
    return [pl.col(name).list.eval(changed(name)) for name in present if lines[name].count()]
