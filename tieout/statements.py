"""A run's reconciliation statements as tables."""

from collections.abc import Iterator, Sequence
from typing import Any, get_args

import polars as pl

from engine import workflow
from engine.errors import UsageError
from engine.model.frames.columns import stacked
from engine.model.frames.places import with_pages
from engine.model.statement import Heading, RunStatement
from engine.render.sections import table_of
from engine.render.text.statements import (
    NO_STATEMENT,
    heading_label,
    missing_balances,
    revaluation_notes,
    statement_columns,
)
from engine.workflow import accounts

ITEMS = ("date", "amount", "id", "reference", "description", "state", "file", "line")


def statement_lines(statements: Sequence[RunStatement]) -> pl.DataFrame:
    """A balance that is not known is blank, and so is what depends on it."""
    if not statements:
        raise UsageError(NO_STATEMENT)
    lines = table_of(_about(each, statements) | line for each in statements for line in _lines(each))
    return lines.cast({"note": pl.String}).cast({pl.Null: pl.Float64})


def statement_items(caller: "workflow.Caller", run_id: str) -> pl.DataFrame:
    if not (statements := accounts.load_statements(caller, run_id)):
        raise UsageError(NO_STATEMENT)
    items = stacked(
        accounts.statement_items(caller, each).select(
            *(pl.lit(value).alias(name) for name, value in _about(each, statements).items()),
            pl.col("heading").replace({name: heading_label(each, name) for name in get_args(Heading)}),
            *ITEMS,
        )
        for each in statements
    )
    return with_pages(items, items["file"].unique())


def _about(statement: RunStatement, every: Sequence[RunStatement]) -> dict[str, Any]:
    return {"statement": statement.title, "currency": statement.figures.currency} if every[1:] else {}


def _lines(statement: RunStatement) -> Iterator[dict[str, Any]]:
    for side, column in statement_columns(statement).items():
        for line in column:
            yield {
                "source": statement.names[side],
                "heading": line.label,
                "amount": line.amount,
                "note": None,
            }
    missing = [f"The closing balance of {source} is not known." for source in missing_balances(statement)]
    note = " ".join([*missing, *statement.explanations, *revaluation_notes(statement)]) or None
    yield {"source": None, "heading": "Unexplained", "amount": statement.figures.unexplained, "note": note}
