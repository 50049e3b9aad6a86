"""A stored run's reconciliation statements, and the items behind their lines."""

from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from functools import lru_cache
from typing import Any, get_args

import polars as pl

from engine.accounting.costs import EXCHANGE, costs_of
from engine.accounting.direction import expecting_side, is_outgoing, role_of
from engine.accounting.revaluation import closing_rate, revaluation_of, with_revalued
from engine.accounting.statement import as_items, explanations
from engine.errors import TieoutError
from engine.model.decision import BOOKED
from engine.model.frames.columns import stacked
from engine.model.frames.exchange import EXCHANGE_GAIN
from engine.model.frames.join_keys import ROW
from engine.model.frames.outcome import SIDES
from engine.model.frames.places import with_pages
from engine.model.frames.reading import FileProof
from engine.model.json import as_json
from engine.model.run import Run
from engine.model.statement import ITEM_COLUMNS, Heading, RunStatement, Statement
from engine.pipeline.carry.explained import EXPLAINED
from engine.pipeline.carry.forward import as_file
from engine.pipeline.items import OPEN
from engine.pipeline.result import Result
from engine.pipeline.sources import read_sources
from engine.pipeline.summary.statements import statements_of
from engine.pipeline.summary.sums import CLEARS, FIRST_OF_MATCH, stage_sums
from engine.render.masking import masked
from engine.render.text.statements import missing_balances
from engine.render.text.wording import Wording
from engine.store.tables import RunRecord
from engine.workflow.access import Caller, reading
from engine.workflow.accounts.explained import taken_in
from engine.workflow.history.parts import any_viewer, stored_manifest, stored_result
from engine.workflow.history.series import run_record
from engine.workflow.queue.decided import closed_rows
from engine.workflow.queue.load import load_queue
from engine.workflow.queue.open_rows import as_stored, outcome_rows
from engine.workflow.setup.profile import profile_for

CACHED_OLD_RUNS = 64


def load_statements(caller: Caller, run_id: str) -> list[RunStatement]:
    """One for each currency of each stage that has a statement."""
    with reading(caller) as tx:
        run = run_record(tx, run_id)
    result, statements = stored_result(caller, run), []
    for figures in figures_of(caller, run):
        items = pl.DataFrame()
        if figures.unexplained or closing_rate(result, figures):
            closed = closed_rows(caller, load_queue(caller, run.id))
            items = items_in(caller, run, figures, result, closed, with_matches=False)
        statements.append(statement_of(caller, run, figures, items))
    return statements


def statement_of(caller: Caller, run: RunRecord, figures: Statement, items: pl.DataFrame) -> RunStatement:
    result = stored_result(caller, run)
    words, rule_set = Wording(result.rule_set, profile_for(caller, run.rule_set).labels), result.rule_set
    stage = rule_set.stage(figures.stage)
    names = {side: words.sides(stage.name)[side] for side in SIDES}
    return RunStatement(
        run=run.id,
        day=run.day,
        title=f"{run.account or words.word(run.rule_set)}: {words.stage(stage.name)}",
        figures=figures,
        books=expecting_side(result, stage),
        is_outgoing=is_outgoing(result, stage),
        sources={side: stage.side(side).source for side in SIDES},
        roles={side: role_of(result, stage.side(side).source) for side in SIDES},
        names=names,
        explanations=tuple(explanations(figures, items, names, rule_set.carry_forward)),
        revaluation=revaluation_of(result, figures, items),
    )


def statement_items(caller: Caller, statement: RunStatement, heading: Heading | None = None) -> pl.DataFrame:
    """The items of one line or of all, oldest first. Those of a line add up to its figure."""
    with reading(caller) as tx:
        run = run_record(tx, statement.run)
    result, queue = stored_result(caller, run), load_queue(caller, run.id)
    closed, with_matches = closed_rows(caller, queue), heading in (None, "differences", EXCHANGE)
    items = items_in(caller, run, statement.figures, result, closed, with_matches)
    items = items.filter(heading=heading) if heading else items
    return with_entries(items, result, queue.run, closed, statement.figures.stage)


def with_entries(
    items: pl.DataFrame, result: Result, run: Run, closed: pl.DataFrame, stage: str
) -> pl.DataFrame:
    """Each item that the run's journal books gains the reference of its `entry`."""
    if items.filter(pl.col("state").is_in([*BOOKED, "accepted"])).drop_nulls("row").is_empty():
        return items
    by_rate = (pl.col("heading") == EXCHANGE).alias("by_rate")
    own = costs_of(result, run, closed).filter(
        pl.col("heading").is_in(["differences", EXCHANGE]), stage=stage
    )
    own = own.select("side", "row", by_rate, own="reference")
    entered = items.with_columns(by_rate).join(
        own, on=["side", "row", "by_rate"], how="left", maintain_order="left"
    )
    return entered.with_columns(entry=pl.coalesce("entry", "own")).drop("own", "by_rate")


def statement_document(caller: Caller, statement: RunStatement) -> dict[str, Any]:
    """As `tieout statement --json` and the API give it: the figures, and each line's items as a frame."""
    about, items = as_json(statement), masked(statement_items(caller, statement))
    items = with_pages(items, items["file"].unique())
    lines = {name: items.filter(heading=name).drop("heading") for name in get_args(Heading)}
    return {**about.pop("figures"), **about, "missing": missing_balances(statement), "items": lines}


def figures_of(caller: Caller, run: RunRecord) -> tuple[Statement, ...]:
    recorded = stored_result(caller, run).summary.statements
    return _of_format_1(any_viewer(caller), run.id) if recorded is None else recorded


@lru_cache(CACHED_OLD_RUNS)
def _of_format_1(caller: Caller, run_id: str) -> tuple[Statement, ...]:
    """From its stored outcomes, with the balances that its files turn out to state."""
    with reading(caller) as tx:
        manifest = stored_manifest(tx, run := run_record(tx, run_id))
    result = stored_result(caller, run)
    if not (stages := [stage for stage in result.rule_set.stages if stage.statement]):
        return ()
    proofs: dict[str, tuple[FileProof, ...]] = dict.fromkeys(manifest.files, ())
    with suppress(TieoutError):  # A file that is refused today gives no balance.
        proofs = {source: read.proofs for source, read in read_sources(manifest).items()}
    manifest = replace(manifest, explained=as_file("explained items", taken_in(caller, run)))
    return statements_of(manifest, {stage.name: stage_sums(result.flow, stage) for stage in stages}, proofs)


def items_in(
    caller: Caller,
    run: RunRecord,
    statement: Statement,
    result: Result,
    closed: pl.DataFrame,
    with_matches: bool,
) -> pl.DataFrame:
    """Of the run or of a part of it, where the first has the items that are of none of its rows.

    Only differences on matched rows need more of the run than its open rows.
    """
    stage = statement.stage
    earlier = taken_in(caller, run).filter(pl.col("cleared_by").is_null(), not result.part, stage=stage)
    parts = [
        EXPLAINED.to_frame(),
        earlier,
        as_items(_open_rows(run, result, closed, stage)),
        *([as_items(_accepted(result, run, stage))] if with_matches else []),
        *(
            [_exchange_differences(result, run, stage)]
            if with_matches and result.rule_set.stage(stage).fx
            else []
        ),
    ]
    items = stacked(parts)
    if sum(each.stage == stage for each in figures_of(caller, run)) > 1:
        items = items.filter(currency=statement.currency)
    about = {"date": run.day, "description": "This run's matches", "state": "accepted"}
    own = [
        {"heading": heading, "amount": rest} | about
        for heading, whole in (("fees", statement.fees), ("converted", statement.converted))
        if not result.part and (rest := whole - Decimal(items.filter(heading=heading)["amount"].sum()))
    ]
    items = stacked([items, pl.DataFrame(own)]).sort("heading", "date", nulls_last=True, maintain_order=True)
    return with_revalued(result, statement, items.select(ITEM_COLUMNS))


def _open_rows(run: RunRecord, result: Result, closed: pl.DataFrame, stage: str) -> pl.DataFrame:
    """As the run left them, whatever has been paired since. The queue lists a fault of two stages once."""
    is_only_stage = len(result.rule_set.stages) == 1
    rows = as_stored(result.open_rows) if is_only_stage else outcome_rows(result, stage, OPEN, run.day)
    closed = closed.select(*ROW, "state", "note")
    unconfirmed = pl.when(status="suggested").then(pl.lit("suggested")).otherwise(pl.lit("open"))
    return rows.join(closed, on=ROW, how="left", maintain_order="left").with_columns(
        pl.col("state").fill_null(unconfirmed)
    )


def _accepted(result: Result, run: RunRecord, stage: str) -> pl.DataFrame:
    differs = (pl.col("status") == "matched") & FIRST_OF_MATCH & (pl.col("difference") != 0) & ~CLEARS
    return outcome_rows(result, stage, differs, run.day).with_columns(state=pl.lit("accepted"))


def _exchange_differences(result: Result, run: RunRecord, stage: str) -> pl.DataFrame:
    gains = pl.col(EXCHANGE_GAIN) != 0
    return outcome_rows(result, stage, gains, run.day).with_columns(
        amount=result.outcomes[stage].filter(gains)[EXCHANGE_GAIN],
        heading=pl.lit(EXCHANGE),
        state=pl.lit("accepted"),
    )
