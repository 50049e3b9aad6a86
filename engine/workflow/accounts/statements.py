"""A stored run's reconciliation statements, and the items behind their lines."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from functools import lru_cache, partial
from typing import Any, get_args

import polars as pl

from engine.accounting.costs import EXCHANGE, costs_of
from engine.accounting.direction import expecting_side, is_outgoing, role_of
from engine.accounting.revaluation import closing_rate, revaluation_of, with_revalued
from engine.accounting.statement import abridged, as_items, explanations, item_turn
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
from engine.workflow.history.large import result_in_parts
from engine.workflow.history.parts import any_viewer, stored_manifest, stored_result
from engine.workflow.history.runs import find_run
from engine.workflow.history.series import run_record
from engine.workflow.queue.decided import closed_rows
from engine.workflow.queue.load import CACHED_QUEUES, load_queue
from engine.workflow.queue.open_rows import as_stored, outcome_rows
from engine.workflow.queue.parts import OpenRows
from engine.workflow.setup.profile import profile_for

CACHED_OLD_RUNS = 64


def load_statements(caller: Caller, run_id: str) -> list[RunStatement]:
    """One for each currency of each stage that has a statement."""
    with reading(caller) as tx:
        run = run_record(tx, run_id)
    result, statements = stored_result(caller, run), []
    for number, figures in enumerate(figures_of(caller, run)):
        items = pl.DataFrame()
        if figures.unexplained or closing_rate(result, figures):
            items = _left_open(any_viewer(caller), run.id, number, load_queue(caller, run.id).seen)
        statements.append(statement_of(caller, run, figures, items))
    return statements


@lru_cache(CACHED_QUEUES)
def _left_open(caller: Caller, run_id: str, number: int, seen: int) -> pl.DataFrame:
    """The items of one of the run's statements that could explain it or be revalued, abridged."""
    with reading(caller) as tx:
        run = run_record(tx, run_id)
    figures, closed = figures_of(caller, run)[number], closed_rows(caller, load_queue(caller, run.id))
    whole = stored_result(caller, run)
    if len(whole.rule_set.stages) == 1 and not closing_rate(whole, figures):  # The open rows are enough.
        blocks = enumerate(OpenRows(caller, run).blocks())
        items = (_placed(caller, run, figures, [_of_open_rows(rows, closed)], not n) for n, rows in blocks)
        return abridged(items, figures)
    with result_in_parts(caller, run.id) as result:
        of_part = partial(_items_in, caller, run, figures, with_matches=False)
        return abridged(result.in_order(partial(_in_turn, of_part, figures, closed)), figures)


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
    closed = closed_rows(caller, load_queue(caller, run.id))
    with result_in_parts(caller, run.id) as result:
        return stacked(items_in_turn(caller, run, statement.figures, result, closed, heading))


def items_in_turn(
    caller: Caller,
    run: RunRecord,
    statement: Statement,
    result: Result,
    closed: pl.DataFrame,
    heading: Heading | None = None,
) -> Iterator[pl.DataFrame]:
    """A statement's items in blocks, which are made a part of the run at a time."""

    def of_part(part: Result, closed: pl.DataFrame) -> pl.DataFrame:
        items = _items_in(caller, run, statement, part, closed, heading in (None, "differences", EXCHANGE))
        items = items.filter(heading=heading) if heading else items
        return _with_entries(items, part, found, closed, statement.stage)

    found = find_run(caller, run.id)
    return result.in_order(partial(_in_turn, of_part, statement, closed), matched=True)


def _in_turn(
    items_of: Callable[[Result, pl.DataFrame], pl.DataFrame],
    statement: Statement,
    closed: pl.DataFrame,
    part: Result,
) -> Iterator[pl.DataFrame]:
    """`items_of` is given the part and its own closed rows."""
    items, stage = items_of(part, part.in_part(closed)), part.rule_set.stage(statement.stage)
    source = pl.when(side="b").then(pl.lit(stage.b.source)).otherwise(pl.lit(stage.a.source))
    yield items.with_columns(part.in_whole(items.select("row", source=source))["row"]).with_columns(
        item_turn()
    )


def _with_entries(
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


def _items_in(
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
    is_only_stage = len(result.rule_set.stages) == 1  # The queue lists a fault of two stages once.
    rows = as_stored(result.open_rows) if is_only_stage else outcome_rows(result, stage, OPEN, run.day)
    parts = [_of_open_rows(rows, closed)]
    if with_matches:
        parts.append(as_items(_accepted(result, run, stage)))
    if with_matches and result.rule_set.stage(stage).fx:
        parts.append(_exchange_differences(result, run, stage))
    return with_revalued(result, statement, _placed(caller, run, statement, parts, not result.part))


def _placed(
    caller: Caller, run: RunRecord, statement: Statement, parts: list[pl.DataFrame], is_first: bool
) -> pl.DataFrame:
    """Those in the statement's currency, in order. The first part also has earlier runs' items, and sums."""
    stage = statement.stage
    earlier = [taken_in(caller, run).filter(pl.col("cleared_by").is_null(), stage=stage)] if is_first else []
    items = stacked([EXPLAINED.to_frame(), *earlier, *parts])
    if sum(each.stage == stage for each in figures_of(caller, run)) > 1:
        items = items.filter(currency=statement.currency)
    about = {"date": run.day, "description": "This run's matches", "state": "accepted"}
    own = [
        {"heading": heading, "amount": rest} | about
        for heading, whole in (("fees", statement.fees), ("converted", statement.converted))
        if is_first and (rest := whole - Decimal(items.filter(heading=heading)["amount"].sum()))
    ]
    items = stacked([items, pl.DataFrame(own)]).sort("heading", "date", nulls_last=True, maintain_order=True)
    return items.select(ITEM_COLUMNS)


def _of_open_rows(rows: pl.DataFrame, closed: pl.DataFrame) -> pl.DataFrame:
    """As the run left them, whatever has been paired since."""
    closed = closed.select(*ROW, "state", "note")
    unconfirmed = pl.when(status="suggested").then(pl.lit("suggested")).otherwise(pl.lit("open"))
    rows = rows.join(closed, on=ROW, how="left", maintain_order="left")
    return as_items(rows.with_columns(pl.col("state").fill_null(unconfirmed)))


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
