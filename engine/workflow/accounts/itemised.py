"""A report's statements with their items, which are made a part of the run at a time."""

from collections.abc import Iterator
from functools import partial
from typing import get_args

import polars as pl

from engine.accounting.statement import abridged
from engine.model.frames.columns import TURN
from engine.model.statement import Heading, RunStatement, Statement
from engine.render.report import RunReport
from engine.store.tables import RunRecord
from engine.workflow.access import Caller, reading
from engine.workflow.accounts.statements import figures_of, items_in, statement_of, with_entries
from engine.workflow.history.series import run_record

_DAYS_BEFORE_1970 = 719_162
_AFTER_ANY_DAY = 2**22 - 1


def itemised(caller: Caller, report: RunReport) -> Iterator[tuple[RunStatement, pl.DataFrame]]:
    """Each statement with the first items of each line, and the rest added up."""
    run = _record(caller, report)
    for figures in figures_of(caller, run):
        items = abridged(item_blocks(caller, report, figures), figures)
        yield statement_of(caller, run, figures, items), items


def item_blocks(caller: Caller, report: RunReport, figures: Statement) -> Iterator[pl.DataFrame]:
    """All of a statement's items, as `statement_items` gives them."""
    return report.in_order(partial(_of_part, caller, _record(caller, report), figures))


def _record(caller: Caller, report: RunReport) -> RunRecord:
    with reading(caller) as tx:
        return run_record(tx, report.run.id)


def _of_part(caller: Caller, run: RunRecord, figures: Statement, report: RunReport) -> pl.DataFrame:
    result, stage = report.result, report.result.rule_set.stage(figures.stage)
    items = items_in(caller, run, figures, result, report.closed, with_matches=True)
    items = with_entries(items, result, report.run, report.closed, stage.name)
    source = pl.when(side="b").then(pl.lit(stage.b.source)).otherwise(pl.lit(stage.a.source))
    return items.with_columns(result.in_whole(items.select("row", source=source))["row"]).with_columns(
        _turn()
    )


def _turn() -> pl.Expr:
    """By line and date. Then come earlier runs' items, open rows, matches, and what stands as one sum."""
    headings = pl.col("heading").cast(pl.Enum(sorted(get_args(Heading)))).to_physical()
    day = (pl.col("date").to_physical() + _DAYS_BEFORE_1970).fill_null(_AFTER_ANY_DAY)
    of_no_row = pl.when(pl.col("since").is_null()).then(3).otherwise(0)
    kind = pl.when(pl.col("row").is_null()).then(of_no_row).when(state="accepted").then(2).otherwise(1)
    digits = {57: headings, 35: day, 33: kind, 32: pl.col("side") == "b", 0: pl.col("row")}
    return pl.sum_horizontal(each.cast(pl.Int64) * 2**shift for shift, each in digits.items()).alias(TURN)
