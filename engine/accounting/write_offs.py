"""The rows that a write-off or a posting books, in each stage that its item shows in."""

import polars as pl

from engine.accounting.direction import expecting_side
from engine.model.decision import BOOKED
from engine.model.frames.columns import stacked
from engine.model.frames.join_keys import MATCH, ROW
from engine.pipeline.items import EXCEPTION, still_open
from engine.pipeline.result import Result


def written_off(result: Result, closed: pl.DataFrame) -> pl.DataFrame:
    """Each row, the closed row that it goes `by`, and whether its mismatch goes `whole`, by its difference.

    A fault in a source that stands between two others is a gain against one and a loss against the other.
    Both are booked, so a line that neither the till nor the bank has is no income.
    """
    lost = closed.filter(pl.col("state").is_in(BOOKED), pl.col("at_stake") != 0).select(*ROW, "by")
    if lost.is_empty():
        return lost.with_columns(whole=False)
    lines = _exceptions(result)
    booked = _with_partners(lines.join(lost, on=ROW), lines)
    for _ in result.rule_set.stages[1:]:
        passing = booked.select("source", "row", "by", ~pl.col("expects"), fault="item")
        met = lines.join(passing, on=["source", "row", "expects"], maintain_order="left")
        same = met.filter(pl.col("item").is_null() | (pl.col("item") == pl.col("fault")))
        further = same.with_columns(item="fault").drop("fault").join(booked, on=["item", "stage"], how="anti")
        booked = pl.concat([booked, _with_partners(further.unique(["source", "row"], keep="first"), lines)])
    return booked.select(*ROW, "by", "whole").unique(ROW, keep="first")


def _exceptions(result: Result) -> pl.DataFrame:
    """Those that no later stage cleared. One that the queue leaves out as an echo has no `item`."""
    parts = []
    for (name, side), left in still_open(result.flow).items():
        stage = result.rule_set.stage(name)
        place = {"stage": name, "side": side, "source": stage.side(side).source}
        parts.append(
            left.filter(EXCEPTION)
            .select("row", "match", "difference", ":size")
            .with_columns(**{key: pl.lit(value) for key, value in place.items()})
            .with_columns(expects=side == expecting_side(result, stage))
        )
    whole = pl.col("difference").is_not_null() & (pl.len().over(MATCH) == pl.col(":size"))
    items = result.open_rows.select("stage", pl.col("side").cast(pl.String), "row", "item")
    return stacked(parts).with_columns(whole=whole).join(items, on=ROW, how="left", maintain_order="left")


def _with_partners(some: pl.DataFrame, lines: pl.DataFrame) -> pl.DataFrame:
    partners = lines.join(some.unique(MATCH, keep="first").select(*MATCH, "by"), on=MATCH)
    return pl.concat([some, partners]).unique(ROW, keep="first")
