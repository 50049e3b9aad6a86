"""A report's statements with their items, which are made a part of the run at a time."""

from collections.abc import Iterator

import polars as pl

from engine.accounting.statement import abridged
from engine.model.statement import RunStatement, Statement
from engine.render.report import RunReport
from engine.store.tables import RunRecord
from engine.workflow.access import Caller, reading
from engine.workflow.accounts.statements import figures_of, items_in_turn, statement_of
from engine.workflow.history.series import run_record


def itemised(caller: Caller, report: RunReport) -> Iterator[tuple[RunStatement, pl.DataFrame]]:
    """Each statement with the first items of each line, and the rest added up."""
    run = _record(caller, report)
    for figures in figures_of(caller, run):
        items = abridged(item_blocks(caller, report, figures), figures)
        yield statement_of(caller, run, figures, items), items


def item_blocks(caller: Caller, report: RunReport, figures: Statement) -> Iterator[pl.DataFrame]:
    """All of a statement's items, as `statement_items` gives them."""
    return items_in_turn(caller, _record(caller, report), figures, report.result, report.closed)


def _record(caller: Caller, report: RunReport) -> RunRecord:
    with reading(caller) as tx:
        return run_record(tx, report.run.id)
