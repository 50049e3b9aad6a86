"""The explained items that a stored run took in, and those that it hands to the next."""

import polars as pl

from engine.accounting.costs import costs_of
from engine.accounting.direction import expecting_side
from engine.accounting.explained import converted_so_far, explained_after
from engine.model.frames.columns import stacked
from engine.model.frames.join_keys import ROW
from engine.model.frames.outcome import SIDES
from engine.pipeline.carry.explained import EXPLAINED, IN_THE_BOOKS, explained_in
from engine.pipeline.items import OPEN, still_open
from engine.pipeline.result import Result
from engine.render.masking import masked
from engine.rules.ruleset import Stage
from engine.store.tables import RunRecord
from engine.workflow.access import Caller, reading
from engine.workflow.history.parts import stored_explained, stored_result
from engine.workflow.history.series import run_record
from engine.workflow.queue.decided import closed_rows
from engine.workflow.queue.load import Queue, queue_to_carry
from engine.workflow.queue.open_rows import among, outcome_rows


def taken_in(caller: Caller, run: RunRecord) -> pl.DataFrame:
    """A run of format 1 stored none, so for one they are gathered from the runs before it."""
    earlier: list[RunRecord] = []
    with reading(caller) as tx:
        while run.format is None and run.follows:
            earlier.append(run := run_record(tx, run.follows))
        items = explained_in(stored_explained(tx, run))
    for each in reversed(earlier):
        items = _after(caller, each, items)
    return items


def handed_on(caller: Caller, run: RunRecord) -> pl.DataFrame:
    return _after(caller, run, taken_in(caller, run))


def own_entries(caller: Caller, run: RunRecord) -> pl.DataFrame:
    """The items that the run's own journal books, whether or not its files showed them booked."""
    before = taken_in(caller, run)
    items = stacked([before.drop_nulls("cleared_by").drop("cleared_by"), _after(caller, run, before)])
    return items.filter(pl.col("state") != IN_THE_BOOKS, since=run.day).drop_nulls("entry")


def _after(caller: Caller, run: RunRecord, before: pl.DataFrame) -> pl.DataFrame:
    result, queue = stored_result(caller, run), queue_to_carry(caller, run)
    if not (stages := [stage for stage in result.rule_set.stages if stage.statement]):
        return EXPLAINED.to_frame()
    closed = closed_rows(caller, queue)
    left = stacked(
        part
        for stage in stages
        for part in (_left_behind(result, stage, queue), _paid_later(result, stage, queue))
    )
    notes = masked(closed.select("note")).hstack(closed.select(ROW))
    costs = costs_of(result, queue.run, closed).filter(
        pl.col("stage").is_in([stage.name for stage in stages])
    )
    books = {stage.name: expecting_side(result, stage) for stage in stages}
    items = explained_after(
        before, left.join(notes, on=ROW, how="left", maintain_order="left"), costs, run.day, books
    )
    return stacked([items, converted_so_far(result.summary.statements or (), run.day)])


def _left_behind(result: Result, stage: Stage, queue: Queue) -> pl.DataFrame:
    """The stage's open rows that do not enter it again in the next run, each with its `state`."""
    lines, decided = still_open(result.flow), queue.rows.filter(pl.col("state") != "open")
    everywhere = queue.rows.filter((pl.col("state") != "open").all().over("source", "key"))
    states, going = [], []
    for side in SIDES:
        here = decided.filter(stage=stage.name, side=side), everywhere.filter(source=stage.side(side).source)
        states.append(pl.concat(here).unique("row", keep="first").select("row", "state", side=pl.lit(side)))
        going.append(
            lines[stage.name, side].join(states[-1], on="row", how="anti").select("row", side=pl.lit(side))
        )
    outcomes, stays = result.outcomes[stage.name], OPEN & ~among(pl.concat(going))
    parted = outcomes.filter(OPEN & ~stays)["match"].drop_nulls().implode()
    return (
        outcome_rows(result, stage.name, stays, queue.run.day)
        .with_columns(
            outcomes.filter(stays)["fee"], pl.when(~pl.col("match").is_in(parted)).then("difference")
        )
        .join(pl.concat(states), on=["side", "row"], how="left", maintain_order="left")
    )


def _paid_later(result: Result, stage: Stage, queue: Queue) -> pl.DataFrame:
    """The parts of its open rows that later stages allocated. Like matched rows, they have no state."""
    if not any(
        later.allocates for later in result.rule_set.stages[result.rule_set.stages.index(stage) + 1 :]
    ):
        return pl.DataFrame()
    lines = still_open(result.flow)
    rest = pl.concat(lines[stage.name, side].select("side", "row", rest="amount") for side in SIDES)
    paid = rest.join(result.outcomes[stage.name], on=["side", "row"]).filter(
        pl.col("rest") != pl.col("amount")
    )
    rest = paid.select(pl.col("side").cast(pl.String), "row", "rest")
    rows = outcome_rows(result, stage.name, among(rest), queue.run.day).join(rest, on=["side", "row"])
    return rows.with_columns(amount=pl.col("amount") - pl.col("rest"), difference=None).drop("rest")
