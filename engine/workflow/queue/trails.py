"""Following a row that is carried forward, from the run that first read it to the one that cleared it."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

import polars as pl

from engine.explain.trail import trail, trail_of
from engine.model.frames.allocation import ALLOCATED
from engine.model.frames.columns import KEY, ROW, optional, stacked
from engine.model.frames.join_keys import LASTING
from engine.pipeline.tables.picking import rows_picked
from engine.store.tables import RunRecord
from engine.workflow.access import Caller, ConflictError, reading
from engine.workflow.history.parts import stored_result
from engine.workflow.history.series import Series, run_record, series_of
from engine.workflow.queue.load import queue_of
from engine.workflow.queue.parts import OpenRows
from engine.workflow.queue.selection import named

Keys = Callable[[RunRecord, pl.Expr], pl.DataFrame]  # Picks some of a run's rows, as source, row and key.


def trail_over_runs(caller: Caller, run_id: str, source: str, row: int) -> pl.DataFrame:
    """The row's `trail` in each run that it or its partners were carried through, with `run` and `day`."""
    with reading(caller) as tx:
        run = run_record(tx, run_id)
        after = [each.id for each in series_of(tx, run).runs.values() if each.day > run.day]
    own = trail(stored_result(caller, run), source, row)
    if own.is_empty():
        return own
    brought, left_open = partial(_brought, caller), partial(_left_open, caller)
    earlier = _followed(caller, run, own, _predecessors(caller, run), brought, left_open)
    later = _followed(caller, run, own, (_record(caller, each) for each in after), left_open, brought)
    return stacked([*reversed(list(earlier)), _in_run(own, run), *later])


def refuse_if_closed_later(caller: Caller, series: Series, run: RunRecord, rows: pl.DataFrame) -> None:
    """Stops an item being dealt with twice, as when a payment has since met the sale being written off."""
    for later in (_record(caller, each.id) for each in series.runs.values() if each.day > run.day):
        rows = rows.join(
            _brought(caller, later, _like(rows, "key")),
            on=["source", "key"],
            how="semi",
            maintain_order="left",
        )
        if rows.is_empty():
            return
        still_open = (
            queue_of(caller, series, later)
            .rows_like(rows, LASTING)
            .filter(pl.col(ALLOCATED).fill_null(0) == 0, state="open")
        )
        if (closed := rows.join(still_open, on=LASTING, how="anti", maintain_order="left")).height:
            raise ConflictError(
                f"{named(closed)} was carried forward, and has cleared or been decided on {later.day} "
                f"(run {later.id}), in whole or in part. To decide it here, first undo or unmatch it there."
            )


def _record(caller: Caller, run_id: str) -> RunRecord:
    with reading(caller) as tx:
        return run_record(tx, run_id)


def _predecessors(caller: Caller, run: RunRecord) -> Iterator[RunRecord]:
    while run.follows:
        yield (run := _record(caller, run.follows))


def _followed(
    caller: Caller, run: RunRecord, lines: pl.DataFrame, runs: Iterable[RunRecord], out: Keys, into: Keys
) -> Iterator[pl.DataFrame]:
    """The trail in each of the runs in turn, while some row of it passes `out` of one and `into` the next."""
    for following in runs:
        keys = out(run, _like(lines, "row")).join(lines, on=["source", "row"], how="semi")
        if keys.is_empty():
            return
        rows = into(following, _like(keys, "key")).join(keys, on=["source", "key"], how="semi")
        if rows.is_empty():
            return
        run, lines = following, trail_of(stored_result(caller, following), rows)
        yield _in_run(lines, run)


def _in_run(lines: pl.DataFrame, run: RunRecord) -> pl.DataFrame:
    return lines.with_columns(run=pl.lit(run.id), day=pl.lit(run.day))


def _like(rows: pl.DataFrame, column: str) -> pl.Expr:
    return pl.col(column).is_in(rows[column].implode())


def _brought(caller: Caller, run: RunRecord, which: pl.Expr) -> pl.DataFrame:
    def keyed(rows: pl.DataFrame) -> pl.DataFrame:
        return rows.select(row=ROW, key=optional(rows, KEY).cast(pl.String)).drop_nulls().filter(which)

    result = stored_result(caller, run)
    return stacked(
        rows_picked(result, source, keyed).with_columns(source=pl.lit(source))
        for source in result.source_rows
    )


def _left_open(caller: Caller, run: RunRecord, which: pl.Expr) -> pl.DataFrame:
    return pl.concat(rows.filter(which) for rows in OpenRows(caller, run).columns("source", "row", "key"))
