"""Balanced journal lines for what reconciling has shown to be cost: fees, accepted differences, write-offs.

Takings are taken to wait in a clearing account of the source that the money comes from. What will
never arrive is credited there, and debited to an expense.
"""

from collections.abc import Iterator

import polars as pl

from engine.insight.legs import FILTERED, TOWARDS_B, source_money, total_field
from engine.pipeline.breakdowns import locations
from engine.pipeline.columns import optional, stacked
from engine.pipeline.result import Result
from engine.pipeline.tally import FIRST_OF_MATCH
from engine.rules.ruleset import RuleSet, Stage
from engine.rules.tier import SideName

MONEY_FLOW = ("internal_system", "gateway", "processor", "settlement_bank")
CLEARING = "clearing"
ENTRY = ["stage", "account", "source", "currency", "location", "memo"]


def journal_lines(result: Result, settled: pl.DataFrame) -> pl.DataFrame:
    """Two lines an entry: its `account`, and the `CLEARING` of its `source`.

    `settled` has the stage, side, row and memo of each row that people settled, and what is `written_off`.
    """
    costs = stacked(
        part.with_columns(stage=pl.lit(stage.name), source=pl.lit(_payer(result.rule_set, stage)[0]))
        for stage in result.rule_set.stages
        for part in _costs(result, stage, settled.filter(stage=stage.name))
    )
    sums = costs.group_by(ENTRY, maintain_order=True).agg(pl.col("cost").sum(), rows=pl.len())
    entries = sums.filter(pl.col("cost") != 0).with_row_index("entry", 1)
    cleared = entries.with_columns(-pl.col("cost"), account=pl.lit(CLEARING))
    lines, cost = pl.concat([entries, cleared]), pl.col("cost")
    return lines.sort("entry", -cost).select(
        "entry", *ENTRY, "rows", debit=pl.when(cost > 0).then(cost), credit=pl.when(cost < 0).then(-cost)
    )


def _payer(rule_set: RuleSet, stage: Stage) -> tuple[str, int]:
    """Money goes from A to B, unless the roles say otherwise. The sign makes B less A a gain."""
    a, b = (rule_set.sources[side.source].role for side in (stage.a, stage.b))
    backwards = a in MONEY_FLOW and b in MONEY_FLOW and MONEY_FLOW.index(a) > MONEY_FLOW.index(b)
    return (stage.b.source, -1) if backwards else (stage.a.source, 1)


def _costs(result: Result, stage: Stage, settled: pl.DataFrame) -> Iterator[pl.DataFrame]:
    rows = result.outcomes[stage.name].with_columns(
        pl.col("side", "currency").cast(pl.String),
        location=locations(result.flow, stage.name).fill_null(""),
        leads=FIRST_OF_MATCH,
        memo=pl.lit(""),
    )
    loss = -_payer(result.rule_set, stage)[1]
    # A difference in a number, such as a count of shares, is not money.
    rows = rows.filter(all(s.amount and s.fields[s.amount].type == "money" for s in (stage.a, stage.b)))
    matches = rows.filter("leads", status="matched")
    yield from _deductions(result, stage)
    yield _charged(matches, "fees", pl.col("fee"))
    yield _charged(matches, "differences", pl.col("difference") * loss)
    closed = rows.drop("memo").join(settled, on=["side", "row"], maintain_order="left")
    lost = pl.col("written_off") != 0
    mismatch = lost & pl.col("written_off").eq_missing(pl.col("difference").abs())
    # A pair that was only late, say, has paid its fee like any other, and will never be matched now.
    agreed = pl.col("leads") & (pl.col("status") == "exception") & (pl.col("difference") == 0)
    gap = pl.when(mismatch).then("difference").otherwise(TOWARDS_B * pl.col("amount"))
    yield _charged(closed.filter(mismatch | agreed), "fees", pl.col("fee"))
    yield _charged(closed.filter(lost), "write_offs", gap * loss)


def _charged(rows: pl.DataFrame, account: str, cost: pl.Expr) -> pl.DataFrame:
    costs = rows.with_columns(account=pl.lit(account), cost=cost).filter(pl.col("cost") != 0)
    return costs.select("account", "currency", "location", "memo", "cost").sort("currency", "location")


def _deductions(result: Result, stage: Stage) -> Iterator[pl.DataFrame]:
    """What a source's own file keeps back between gross and net.

    It is booked in the run that first reads the row, even if the row stops in an earlier stage.
    """
    if not _goes_to_net(result.rule_set, stage):
        return
    source = result.source_rows[stage.a.source]
    stated = source.select(
        *(optional(source, name, pl.Decimal(38, 0)) for name in ("fee", "tax")),
        net=stage.a.amount,
        location=optional(source, "location").cast(pl.String).fill_null(""),
        memo=pl.lit(""),
    )
    rows = source_money(result, stage.a.source, "").hstack(stated).filter(~pl.col("brought"))
    rows = rows.join(pl.concat(_filtered_on_the_way(result, stage, "a")), on="row", how="anti")
    adopted = result.flow.side_outcomes(stage.name, "a")["currency"].unique()
    rows = rows.with_columns(pl.col("currency").replace("", adopted[0] if len(adopted) == 1 else ""))
    kept = pl.col("amount") - pl.col("net")
    tax = pl.lit(0)
    if isinstance(stated.schema["tax"], pl.Decimal):
        parts = pl.col("fee") + pl.col("tax")
        tax = pl.when(parts == kept).then("tax").when(parts == -kept).then(-pl.col("tax")).otherwise(0)
    yield _charged(rows, "fees", kept - tax)
    yield _charged(rows, "tax_on_fees", tax)


def _filtered_on_the_way(result: Result, stage: Stage, side: SideName) -> Iterator[pl.DataFrame]:
    yield result.flow.side_outcomes(stage.name, side).filter(FILTERED).select("row")
    if feed := stage.side(side).feed:
        yield from _filtered_on_the_way(result, result.rule_set.stage(feed.stage), feed.side)


def _goes_to_net(rule_set: RuleSet, stage: Stage) -> bool:
    """Only the first stage to use the net of a source that states a fee, so that none is booked twice."""
    side, fields = stage.a, rule_set.sources[stage.a.source].template.fields
    if not ("fee" in fields and fields["fee"].is_numeric and side.amount in fields):
        return False
    users = [
        (each, name)
        for name in ("b", "a")
        for each in rule_set.stages
        if (each.side(name).source, each.side(name).amount) == (side.source, side.amount)
    ]
    return side.amount not in ("fee", total_field(rule_set, side.source)) and users[0] == (stage, "a")
