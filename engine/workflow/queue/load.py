"""The exception queue: a run's open rows as they stand after people's decisions."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import date
from functools import lru_cache, partial

import polars as pl

from engine.model.decision import FORBIDS, NOTES, PINS
from engine.model.frames import columns
from engine.model.frames.columns import OVERLAP, SET_ASIDE, optional, stacked
from engine.model.frames.join_keys import GROUP, LASTING, ROW
from engine.model.frames.outcome import SIDES
from engine.model.run import Run
from engine.pipeline.result import Result
from engine.pipeline.tables.picking import rows_picked
from engine.store.tables import RunRecord
from engine.workflow.access import Caller, reading
from engine.workflow.history.listed import ListedDecision
from engine.workflow.history.parts import any_viewer, stored_result
from engine.workflow.history.runs import run_from
from engine.workflow.history.series import Series, in_force, run_record, series_of
from engine.workflow.queue.marks import lapses_from, marks_of
from engine.workflow.queue.open_rows import among, as_stored, described_where
from engine.workflow.queue.overlay import BY_A_RULE, laid_over, with_pairings
from engine.workflow.queue.parts import OpenRows, QueuePart, StoredQueue

CACHED_QUEUES = 4
_LASTING_STATES = ("reopen",)
_LASTING_KINDS = (*NOTES, *_LASTING_STATES)


@dataclass(frozen=True)
class Queue:
    """A run's open `rows`, each a `QueueRow`, and its `items`, each an `Item`.

    Those two load it whole. What must work at any size takes its `lines` a part at a time instead.
    `seen` is the last decision that it shows. Hand it back with a decision, to be told of any since.
    """

    run: Run
    lines: QueuePart = field(repr=False)
    seen: int

    @property
    def rows(self) -> pl.DataFrame:
        return self.lines.rows

    @property
    def items(self) -> pl.DataFrame:
        return self.lines.items

    def about(self, which: pl.Expr) -> "Queue":
        """Just the items that `rows_about` gives."""
        return replace(self, lines=QueuePart(self.lines.rows_about(which)))

    def rows_like(self, others: pl.DataFrame, by: list[str]) -> pl.DataFrame:
        """The rows that equal one of the others in those columns, of which the last says most."""
        near = self.lines.rows_about(pl.col(by[-1]).is_in(others[by[-1]].implode()))
        return near.join(others, on=by, how="semi", maintain_order="left")


def load_queue(caller: Caller, run_id: str) -> Queue:
    with reading(caller) as tx:
        run = run_record(tx, run_id)
        return queue_of(caller, series_of(tx, run), run)


def set_aside_rows(caller: Caller, run_id: str) -> pl.DataFrame:
    """Rows that an earlier upload had already, and that are not counted again unless somebody keeps them."""
    with reading(caller) as tx:
        run = run_record(tx, run_id)
    return set_aside_in(stored_result(caller, run), run.day)


def set_aside_in(result: Result, day: date) -> pl.DataFrame:
    def set_aside(rows: pl.DataFrame) -> pl.DataFrame:
        return rows.select(row=pl.col(columns.ROW).filter(optional(rows, OVERLAP) == SET_ASIDE))

    repeats = {source: rows_picked(result, source, set_aside) for source in result.source_rows}
    frames = []
    for stage in result.rule_set.stages:
        sides = [repeats[stage.side(name).source].with_columns(side=pl.lit(name)) for name in SIDES]
        frames.append(described_where(result, stage.name, among(pl.concat(sides)), day))
    return stacked(frames).unique(["source", "row"], keep="first", maintain_order=True)


def queue_to_carry(caller: Caller, run: RunRecord, keys: Collection[str] = ()) -> Queue:
    """Just the items of the rows that are not open in some stage, and of those with these keys.

    It lacks earlier days' notes. They have no say in what is handed on, and there are more each day.
    """
    with reading(caller) as tx:
        queue = queue_of(caller, series_of(tx, run), run, _LASTING_STATES)
    closed = queue.lines.rows_about(BY_A_RULE).filter(pl.col("state") != "open")["key"]
    wanted = pl.concat([closed, pl.Series(list(keys), dtype=pl.String)])
    return queue.about(pl.col("key").is_in(wanted.implode()))


def queue_of(
    caller: Caller, series: Series, run: RunRecord, lasting: tuple[str, ...] = _LASTING_KINDS
) -> Queue:
    """`lasting` are the kinds of earlier days' decisions that it shows."""
    seen = last_seen(series, run)
    return Queue(run_from(run, series), _overlaid(any_viewer(caller), run.id, seen, lasting), seen)


def last_seen(series: Series, run: RunRecord) -> int:
    """The last decision that the run's queue shows."""
    history = history_of(series, run)
    return history[-1].number if history else 0


def history_of(series: Series, run: RunRecord) -> list[ListedDecision]:
    """A revision that has been replaced shows the decisions as they stood then."""
    later = (each.number for each in series.standing if each.day == run.day and each.number > run.number)
    replaced_at = next(later, None)
    return [
        each
        for each in series.history
        if (each.day == run.day or (run.carry_forward and each.day < run.day))
        and (replaced_at is None or each.number < replaced_at)
    ]


@dataclass(frozen=True, eq=False)
class Overlay:
    """What has been decided about a run's rows, on its own date and on `earlier` ones."""

    run: RunRecord
    marks: pl.DataFrame
    earlier: pl.DataFrame

    @property
    def waiting(self) -> pl.DataFrame:
        """The pairing decisions that the run has yet to take in."""
        return self.marks.filter(
            pl.col("kind").is_in([*PINS, *FORBIDS]), pl.col("decision") > self.run.number
        )

    @property
    def ties(self) -> pl.DataFrame:
        return self.waiting.select("source", "row", tie=pl.struct(GROUP).hash())

    def marks_on(self, rows: pl.DataFrame) -> pl.DataFrame:
        return pl.concat([_still_about(self.earlier, rows), self.marks])

    def over(self, rows: pl.DataFrame, unused: int, result: Callable[[], Result]) -> pl.DataFrame:
        """Whole items of the stored open `rows` as they stand, with any rows that were unmatched.

        New items are numbered from `unused`.
        """
        decided = stacked([rows, *_unmatched(result, self.run.day, rows, self.waiting)])
        paired = with_pairings(decided, self.waiting, unused)
        return laid_over(paired, self.marks_on(rows), lapses_from(self.run.lapses))

    def over_part(self, part: Result) -> pl.DataFrame:
        """The queue's rows in one part of a large run."""
        own = replace(
            self,
            marks=stacked(
                [self.marks.join(self.waiting, on=GROUP, how="anti"), part.in_part(self.waiting)]
            ).sort("decision", maintain_order=True),
        )
        return own.over(as_stored(part.open_rows), _unused([part.open_rows]), lambda: part)


def overlay_of(caller: Caller, series: Series, run: RunRecord) -> Overlay:
    return _overlay(caller, run.id, last_seen(series, run), _LASTING_KINDS)


def _overlay(caller: Caller, run_id: str, seen: int, lasting: tuple[str, ...]) -> Overlay:
    with reading(caller) as tx:
        run = run_record(tx, run_id)
        decisions = in_force([each for each in history_of(series_of(tx, run), run) if each.number <= seen])
        marks = marks_of(tx, [each for each in decisions if each.day == run.day])
        earlier = marks_of(tx, [each for each in decisions if each.day < run.day and each.kind in lasting])
    return Overlay(run, marks, earlier)


@lru_cache(CACHED_QUEUES)
def _overlaid(caller: Caller, run_id: str, seen: int, lasting: tuple[str, ...]) -> StoredQueue:
    overlay, stored = _overlay(caller, run_id, seen, lasting), _open_rows(caller, run_id)
    named = pl.concat([overlay.earlier["key"], overlay.marks["key"]])
    rows = stored.items_with(pl.col("key").is_in(named.implode()) if len(named) else pl.lit(False))
    unused = _unused(stored.columns("match")) if overlay.waiting.height else 0
    touched = (
        rows.filter(pl.col("key").is_in(overlay.marks_on(rows)["key"].implode()))["item"].unique().sort()
    )
    rows = rows.filter(pl.col("item").is_in(touched.implode()))
    return StoredQueue(
        stored, touched, overlay.over(rows, unused, partial(stored_result, caller, overlay.run))
    )


@lru_cache(CACHED_QUEUES)
def _open_rows(caller: Caller, run_id: str) -> OpenRows:
    with reading(caller) as tx:
        return OpenRows(caller, run_record(tx, run_id))


def _unused(blocks: Iterable[pl.DataFrame]) -> int:
    return 1 + max(rows.select(pl.max_horizontal("item", "match").max()).item() or 0 for rows in blocks)


def _unmatched(
    result: Callable[[], Result], day: date, rows: pl.DataFrame, waiting: pl.DataFrame
) -> Iterator[pl.DataFrame]:
    """The run's matched rows are read only between an unmatch and the revision that takes it in."""
    for (stage,), marks in waiting.filter(kind="unmatch").group_by("stage", maintain_order=True):
        if (matched := marks.join(rows, on=ROW, how="anti")).height:
            yield described_where(result(), str(stage), among(matched), day)


def _still_about(earlier: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    """An earlier run's notes follow a row that is brought forward, but not a new row that reuses its id.

    So does a person's word that a posting rule is not to have the row.
    """
    by_rule = rows.filter(optional(rows, "posting").is_not_null())["key"].implode()
    earlier = earlier.filter((pl.col("kind") != "reopen") | pl.col("key").is_in(by_rule))
    dated = rows.filter(pl.col("key").is_in(earlier["key"].implode())).select(
        *LASTING, pl.col("date").cast(pl.String)
    )
    return earlier.join(dated, on=dated.columns, how="semi", nulls_equal=True, maintain_order="left")
