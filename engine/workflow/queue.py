"""The exception queue: a run's open rows as they stand after people's decisions."""

from dataclasses import dataclass, field
from functools import lru_cache

import polars as pl

from engine.pipeline.columns import OVERLAP, SET_ASIDE, optional
from engine.rules.tier import SIDES
from engine.store.tables import DecisionRecord, RunRecord
from engine.workflow.access import Caller, reading
from engine.workflow.kinds import FORBIDS, NOTES, PINS
from engine.workflow.marks import LASTING, ROW, lapses_from, marks_of
from engine.workflow.open_rows import among, outcome_rows
from engine.workflow.overlay import items_of, with_notes, with_pairings, with_settlements
from engine.workflow.parts import OPEN_ROWS, any_viewer, stored_frame, stored_result
from engine.workflow.runs import Run, run_from
from engine.workflow.series import Series, in_force, run_record, series_of

CACHED_QUEUES = 4


@dataclass(frozen=True)
class Queue:
    """`seen` is the last decision that it shows. Hand it back with a decision, to be told of any since."""

    run: Run
    rows: pl.DataFrame = field(repr=False)
    items: pl.DataFrame = field(repr=False)
    seen: int


def load_queue(caller: Caller, run_id: str) -> Queue:
    with reading(caller) as books:
        run = run_record(books, run_id)
        return queue_of(caller, series_of(books, run), run)


def set_aside_rows(caller: Caller, run_id: str) -> pl.DataFrame:
    """Rows that an earlier upload had already, and that are not counted again unless somebody keeps them."""
    with reading(caller) as books:
        run = run_record(books, run_id)
    return set_aside_in(caller, run)


def set_aside_in(caller: Caller, run: RunRecord) -> pl.DataFrame:
    result = stored_result(caller, run)
    repeats = {
        source: rows.select(row=(optional(rows, OVERLAP) == SET_ASIDE).arg_true())
        for source, rows in result.source_rows.items()
    }
    frames = []
    for stage in result.rule_set.stages:
        sides = [repeats[stage.side(name).source].with_columns(side=pl.lit(name)) for name in SIDES]
        frames.append(outcome_rows(result, stage.name, among(pl.concat(sides)), run.day))
    return pl.concat(frames, how="vertical_relaxed").unique(
        ["source", "row"], keep="first", maintain_order=True
    )


def queue_of(caller: Caller, series: Series, run: RunRecord) -> Queue:
    history = history_of(series, run)
    seen = history[-1].number if history else 0
    return Queue(run_from(run, series), *_overlaid(any_viewer(caller), run.id, seen), seen)


def history_of(series: Series, run: RunRecord) -> list[DecisionRecord]:
    """A revision that has been replaced shows the decisions as they stood then."""
    later = (each.number for each in series.revisions if each.day == run.day and each.number > run.number)
    replaced_at = next(later, None)
    return [
        each
        for each in series.history
        if (each.day == run.day or (run.carry_forward and each.day < run.day))
        and (replaced_at is None or each.number < replaced_at)
    ]


@lru_cache(CACHED_QUEUES)
def _overlaid(caller: Caller, run_id: str, seen: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    with reading(caller) as books:
        run = run_record(books, run_id)
        decisions = in_force([each for each in history_of(series_of(books, run), run) if each.number <= seen])
        marks = marks_of(books, [each for each in decisions if each.day == run.day])
        earlier = marks_of(books, [each for each in decisions if each.day < run.day and each.kind in NOTES])
    waiting = marks.filter(pl.col("kind").is_in([*PINS, *FORBIDS]), pl.col("decision") > run.number)
    rows = with_pairings(_open_and_unmatched(caller, run, waiting), waiting)
    rows = with_settlements(rows, marks, lapses_from(run.lapses))
    rows = with_notes(rows, pl.concat([_still_about(earlier, rows), marks]))
    return rows, items_of(rows)


def _open_and_unmatched(caller: Caller, run: RunRecord, waiting: pl.DataFrame) -> pl.DataFrame:
    """The run's matched rows are loaded only between an unmatch and the revision that takes it in."""
    rows = stored_frame(caller, run, OPEN_ROWS)
    unmatched = waiting.filter(kind="unmatch").join(rows, on=ROW, how="anti")
    parted = (
        outcome_rows(stored_result(caller, run), str(stage), among(marks), run.day)
        for (stage,), marks in unmatched.group_by("stage", maintain_order=True)
    )
    return pl.concat([rows, *parted], how="vertical_relaxed")


def _still_about(earlier: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    """An earlier day's notes follow a row that is brought forward, but not a new row that reuses its id."""
    dated = rows.select(*LASTING, pl.col("date").cast(pl.String))
    return earlier.join(dated, on=dated.columns, how="semi", nulls_equal=True, maintain_order="left")
