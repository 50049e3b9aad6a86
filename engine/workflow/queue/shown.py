"""What is shown with the queue's items: their near misses, notes and age, and what can be decided."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from decimal import Decimal

import plotly.graph_objects as go
import polars as pl

from engine.accounting.bridge import Bridge
from engine.accounting.items import leading_first
from engine.caching import cached_with_first
from engine.explain.side_by_side import Beside, rows_beside
from engine.explain.why_not import ShownRow
from engine.model.decision import Kind
from engine.pipeline.result import Result
from engine.render.charts.figures import aging_bars
from engine.render.sections import resolved_on
from engine.rules.ruleset import Stage
from engine.workflow.queue.decided import decided_rows
from engine.workflow.queue.worklist import Worklist, explained_row


@dataclass(frozen=True)
class NearMisses:
    """An item's leading row, and the rows to show beside it.

    `batch` is the amounts of the rows that are matched as one with `own`, its own among them. `together` is
    the side and row of each of the item's rows in this stage. `note` says what the rows beside it cannot.
    """

    stage: Stage
    own: ShownRow
    beside: Sequence[Beside]
    batch: pl.Series
    together: Collection[tuple[str, int]]
    note: str


def near_misses(result: Result, worklist: Worklist, rows: pl.DataFrame) -> NearMisses:
    """`rows` are one item's."""
    lead = leading_first(rows).row(0, named=True)
    stage, why = lead["stage"], explained_row(worklist, lead["stage"], lead["side"], lead["row"])
    own = rows.filter(stage=stage)
    batch = own.filter(pl.col("match").eq(pl.lit(lead["match"], pl.UInt32)), side=lead["side"])["amount"]
    together = set(own.select("side", "row").rows())
    beside = rows_beside(result, stage, why, together)
    note = why.advice if not beside or lead["reason"] == "INVALID_VALUE" else ""
    if lead["reason"] == "DUPLICATE_KEY" and all(each.check for each in beside):
        note = "It was brought forward. The row that it repeats is in an earlier run."
    return NearMisses(result.rule_set.stage(stage), why.row, beside, batch, together, note)


def kinds_offered(rows: pl.DataFrame) -> tuple[Sequence[Kind], Sequence[Kind]]:
    """The decisions that suit these items' rows: the usual ones, and the others."""
    states = set(rows["state"].unique())
    if "open" not in states:
        return ("unmatch" if states == {"matched"} else "reopen", "comment"), ("attach",)
    if rows.select((pl.col("status") == "suggested").any().over("item").all()).item():
        return ("confirm", "reject", "comment"), ("assign", "attach", "resolve")
    return ("resolve", "post", "write_off", "comment"), ("ignore", "assign", "attach")


def notes_on(worklist: Worklist, rows: pl.DataFrame) -> pl.DataFrame:
    """A line for each decision about any of the rows, other than who has them, the earliest first."""
    marks = decided_rows(worklist.viewer, worklist.queue.run.id).filter(pl.col("kind") != "assign")
    return marks.join(rows, on=["stage", "side", "key"], how="semi").unique("decision").sort("decision")


def amounts_of(rows: pl.DataFrame) -> dict[str, Decimal]:
    """What the rows come to in each currency."""
    return dict(rows.group_by(pl.col("currency").fill_null("")).agg(pl.col("amount").sum()).iter_rows())


def decided_in(bridge: Bridge, worklist: Worklist) -> list[str]:
    """Sentences about the bridge's items that people have decided since the run."""
    return list(resolved_on(bridge, worklist.queue.lines.totals))


@cached_with_first
def aging_figure(worklist: Worklist, currency: str) -> go.Figure:
    return aging_bars(worklist.queue.lines.totals, currency)
