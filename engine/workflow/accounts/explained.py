"""The explained items that a stored run took in, and those that it hands to the next."""

from collections.abc import Mapping
from functools import partial

import polars as pl

from engine.accounting.costs import adopted_currencies, as_in_whole, by_entry, costs_of, of_all_parts
from engine.accounting.direction import expecting_side
from engine.accounting.explained import converted_so_far, explained_after
from engine.model.frames.columns import TURN, stacked
from engine.model.frames.join_keys import ROW
from engine.model.frames.outcome import SIDES
from engine.model.run import Run
from engine.pipeline.carry.explained import EXPLAINED, IN_THE_BOOKS, explained_in
from engine.pipeline.items import OPEN, still_open
from engine.pipeline.result import Result
from engine.render.masking import masked
from engine.rules.ruleset import Stage
from engine.store.tables import RunRecord
from engine.workflow.access import Caller, reading
from engine.workflow.history.large import result_in_parts
from engine.workflow.history.parts import stored_explained
from engine.workflow.history.series import run_record
from engine.workflow.queue.decided import closed_rows
from engine.workflow.queue.load import queue_to_carry
from engine.workflow.queue.open_rows import among, outcome_rows


def taken_in(caller: Caller, run: RunRecord) -> pl.DataFrame:
    """A run of format 1 stored none, so for one they are gathered from the runs before it."""
    earlier: list[RunRecord] = []
    with reading(caller) as tx:
        while run.format is None and run.follows:
            earlier.append(run := run_record(tx, run.follows))
        items = explained_in(stored_explained(tx, run))
    for each in reversed(earlier):
        with result_in_parts(caller, each.id) as result:
            items = _after(caller, each, result, items)
    return items


def handed_on(caller: Caller, run: RunRecord, result: Result) -> pl.DataFrame:
    return _after(caller, run, result, taken_in(caller, run))


def own_entries(caller: Caller, run: RunRecord) -> pl.DataFrame:
    """The items that the run's own journal books, whether or not its files showed them booked."""
    before = taken_in(caller, run)
    with result_in_parts(caller, run.id) as result:
        after = _after(caller, run, result, before)
    items = stacked([before.drop_nulls("cleared_by").drop("cleared_by"), after])
    return items.filter(pl.col("state") != IN_THE_BOOKS, since=run.day).drop_nulls("entry")


def _after(caller: Caller, run: RunRecord, result: Result, before: pl.DataFrame) -> pl.DataFrame:
    if not (stages := _with_statements(result)):
        return EXPLAINED.to_frame()
    queue = queue_to_carry(caller, run)
    closed = closed_rows(caller, queue)
    of_part = partial(_of_part, queue.run, queue.rows, closed, adopted_currencies(result))
    lefts, costs = zip(*result.each_part(of_part, matched=True), strict=True)
    left = stacked(lefts).sort(TURN, "side", "row")
    notes = masked(closed.select("note")).hstack(closed.select(ROW))
    books = {stage.name: expecting_side(result, stage) for stage in stages}
    items = explained_after(
        before,
        left.join(notes, on=ROW, how="left", maintain_order="left"),
        of_all_parts(costs),
        run.day,
        books,
    )
    return stacked([items, converted_so_far(result.summary.statements or (), run.day)])


def _with_statements(result: Result) -> list[Stage]:
    return [stage for stage in result.rule_set.stages if stage.statement]


def _of_part(
    run: Run, queued: pl.DataFrame, closed: pl.DataFrame, adopted: Mapping[str, str], part: Result
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The rows that it leaves behind, and its costs. Those of any other rows are added up."""
    stages, queued = _with_statements(part), part.in_part(queued)
    kinds = (each for s in stages for each in (_left_behind(part, s, queued, run), _paid_later(part, s, run)))
    left = stacked(rows.with_columns(pl.lit(n).alias(TURN)) for n, rows in enumerate(kinds) if rows.width)
    costs = costs_of(part, run, part.in_part(closed), adopted).drop_nulls("heading")
    costs = costs.filter(pl.col("stage").is_in([stage.name for stage in stages]))
    own = costs.join(left, on=ROW, how="semi")
    others = costs.join(left, on=ROW, how="anti", maintain_order="left")
    return part.in_whole(left), stacked([as_in_whole(part, own), by_entry(part, others)])


def _left_behind(result: Result, stage: Stage, queued: pl.DataFrame, run: Run) -> pl.DataFrame:
    """The stage's open rows that do not enter it again in the next run, each with its `state`."""
    lines, decided = still_open(result.flow), queued.filter(pl.col("state") != "open")
    everywhere = queued.filter((pl.col("state") != "open").all().over("source", "key"))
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
        outcome_rows(result, stage.name, stays, run.day)
        .with_columns(
            outcomes.filter(stays)["fee"], pl.when(~pl.col("match").is_in(parted)).then("difference")
        )
        .join(pl.concat(states), on=["side", "row"], how="left", maintain_order="left")
    )


def _paid_later(result: Result, stage: Stage, run: Run) -> pl.DataFrame:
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
    rows = outcome_rows(result, stage.name, among(rest), run.day).join(rest, on=["side", "row"])
    return rows.with_columns(amount=pl.col("amount") - pl.col("rest"), difference=None).drop("rest")
