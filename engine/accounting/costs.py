"""What a run gives the books to post: fees, differences, exchange differences, write-offs and postings."""

from collections.abc import Iterable, Iterator, Mapping

import polars as pl

from engine.accounting.direction import expecting_side, loss_sign
from engine.accounting.legs import FILTERED, TOWARDS_B, source_money, total_field
from engine.accounting.references import references
from engine.accounting.write_offs import written_off
from engine.model.frames.columns import TIMES, optional, stacked
from engine.model.frames.exchange import EXCHANGE_GAIN, exchange_figure
from engine.model.frames.outcome import SIDES, SideName, other
from engine.model.run import Run
from engine.pipeline.result import Result
from engine.pipeline.summary.sums import CLEARS, FIRST_OF_MATCH
from engine.rules.ruleset import Stage

FEES, TAX, DIFFERENCES, WRITE_OFFS, POSTINGS = "fees", "tax_on_fees", "differences", "write_offs", "postings"
EXCHANGE = "exchange_differences"

_ONE_ENTRY = ["stage", "account", "source", "currency", "location", "subject"]
_SUMMED = ("cost", "on_statement")
_COST = {"side": pl.String, "row": pl.UInt32, "heading": pl.String, "by": pl.UInt32, "accepted": pl.Boolean}


def costs_of(
    result: Result, run: Run, closed: pl.DataFrame, adopted: Mapping[str, str] | None = None
) -> pl.DataFrame:
    """A line for each row or match that costs something, with its entry's `reference`. A gain is negative.

    `closed` has the rows that have left the queue. A cost that is on the statement has its `heading`
    there, and the amount `on_statement`. A posting is an entry by itself, and the rest are summed. One
    part of a run needs the whole's `adopted_currencies`.
    """
    adopted = adopted_currencies(result) if adopted is None else adopted
    closed = closed.with_row_index("by")
    lost = written_off(result, closed)
    kinds = (
        (stage, lines)
        for stage in result.rule_set.stages
        for lines in (
            *_deductions(result, stage, adopted.get(stage.name, "")),
            *_costs(result, stage, closed.filter(stage=stage.name), lost.filter(stage=stage.name)),
        )
    )
    costs = stacked(
        lines.with_columns(
            stage=pl.lit(stage.name),
            source=pl.lit(stage.side(expecting_side(result, stage)).source),
            kind=kind,
        )
        for kind, (stage, lines) in enumerate(kinds)
    )
    costs = costs.join(_about(closed, run), on="by", how="left", maintain_order="left")
    is_posting = (pl.col("account") == WRITE_OFFS) & pl.col("posting").is_not_null()
    costs = costs.with_columns(
        pl.col("memo", "subject").fill_null(""),
        pl.col("date").fill_null(run.day),
        account=pl.when(is_posting).then(pl.lit(POSTINGS)).otherwise("account"),
    )
    entries = costs.select(_ONE_ENTRY).unique()
    return costs.join(entries.with_columns(references(run, entries)), on=_ONE_ENTRY, maintain_order="left")


def adopted_currencies(result: Result) -> dict[str, str]:
    """By stage: the currency of the deductions from rows that name none, where their side has just one."""
    adopted = {}
    for stage in result.rule_set.stages:
        if side := _paying_net(result, stage):
            blocks = result.side_blocks(
                stage.name, side, lambda _, lines: lines["currency"].unique().to_list()
            )
            codes = {code for block in blocks for code in block}
            adopted[stage.name] = codes.pop() if len(codes) == 1 else ""
    return adopted


def by_entry(result: Result, costs: pl.DataFrame) -> pl.DataFrame:
    """The costs of one part of a run added up, each sum with the whole run's number of its first `row`."""
    sums = costs.group_by("reference", "kind", maintain_order=True).agg(
        pl.exclude(_SUMMED).first(), pl.sum(*_SUMMED), pl.len().alias(TIMES)
    )
    return as_in_whole(result, sums)


def as_in_whole(result: Result, costs: pl.DataFrame) -> pl.DataFrame:
    """The costs of one part of a run, with the whole run's numbers of their rows."""
    sources = {
        f"{stage.name}:{side}": stage.side(side).source for stage in result.rule_set.stages for side in SIDES
    }
    rows = costs.select("row", source=pl.format("{}:{}", "stage", "side").replace(sources))
    return costs.with_columns(result.in_whole(rows)["row"])


def of_all_parts(parts: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """Their costs in the order that the whole run's have."""
    return stacked(parts).sort("kind", "currency", "location", "side", "row")


def _about(closed: pl.DataFrame, run: Run) -> pl.DataFrame:
    """A posting is dated as its row is, unless that is in another month, whose books may be closed."""
    is_posted, decided = pl.col("state") == "posted", pl.format("decision {}", "decision")
    told = pl.format("{} ({})", "note", decided)
    narrated = pl.concat_str(
        pl.coalesce(told, "note"), "description", "reference", separator=", ", ignore_nulls=True
    )
    in_month = pl.col("date").dt.month_start() == run.day.replace(day=1)
    return closed.select(
        "by",
        "posting",
        memo=pl.when(is_posted).then(narrated).otherwise(told),
        subject=pl.when(is_posted).then(pl.concat_str("side", "key")).otherwise(decided),
        date=pl.when(is_posted & in_month).then("date"),
    )


def _costs(result: Result, stage: Stage, closed: pl.DataFrame, lost: pl.DataFrame) -> Iterator[pl.DataFrame]:
    rows = result.outcomes[stage.name].with_columns(
        location=result.locations(stage.name),
        leads=FIRST_OF_MATCH,
    )
    costly = (pl.col("status") != "matched") | (pl.col("difference") != 0) | (pl.col("fee") != 0)
    gain = exchange_figure(rows, EXCHANGE_GAIN)
    rows, loss = rows.filter(stage.is_money, costly | (gain != 0)), loss_sign(result, stage)
    rows = rows.with_columns(pl.col("side", "currency").cast(pl.String), pl.col("location").fill_null(""))
    matches = rows.filter("leads", ~CLEARS, status="matched").with_columns(accepted=True)
    yield _charged(matches, FEES, pl.col("fee"), "fees", pl.col("fee"))
    yield _charged(matches, DIFFERENCES, pl.col("difference") * loss, "differences", pl.col("difference"))
    if stage.fx:
        yield _charged(rows.with_columns(accepted=True), EXCHANGE, gain * loss, EXCHANGE, gain)
    # A pair that was only late, say, has paid its fee like any other, and will never be matched now.
    agreed = rows.filter("leads", status="exception", difference=0)
    agreed = agreed.join(closed.select("side", "row", "by"), on=["side", "row"])
    gone = rows.join(lost, on=["side", "row"], maintain_order="left")
    mismatches = gone.filter("leads", "whole", pl.col("difference") != 0)
    alone = _not_yet_booked(result, stage, gone.filter(~pl.col("whole")))
    yield _charged(stacked([agreed, mismatches]), FEES, pl.col("fee"), "fees", pl.col("fee"))
    gap = pl.when("whole").then("difference").otherwise(TOWARDS_B * pl.col("amount"))
    yield _charged(
        stacked([mismatches, alone]).sort("side", "row"), WRITE_OFFS, gap * loss, "differences", gap
    )


def _charged(
    rows: pl.DataFrame, account: str, cost: pl.Expr, heading: str | None = None, gap: pl.Expr | None = None
) -> pl.DataFrame:
    costs = rows.with_columns(
        account=pl.lit(account),
        cost=cost,
        heading=pl.lit(heading, pl.String),
        on_statement=cost if gap is None else gap,
    ).filter(pl.col("cost") != 0)
    return costs.sort("currency", "location", maintain_order=True).select(
        "account",
        "currency",
        "location",
        "cost",
        "on_statement",
        *(optional(costs, *each) for each in _COST.items()),
    )


def _deductions(result: Result, stage: Stage, currency: str) -> Iterator[pl.DataFrame]:
    """They are booked in the run that first reads the row, even if the row stops in an earlier stage."""
    if not (name := _paying_net(result, stage)):
        return
    rows, deducted = _deducted(result, stage, name).filter(~pl.col("brought")), pl.col("deducted")
    rows, parts = rows.with_columns(pl.col("currency").replace("", currency)), pl.col("fee") + pl.col("tax")
    of_fee = pl.when(parts == deducted).then("tax").when(parts == -deducted).then(-pl.col("tax")).otherwise(0)
    tax = pl.when(booked_as=TAX).then(deducted).otherwise(of_fee)
    yield _charged(rows, FEES, deducted - tax)
    yield _charged(rows, TAX, tax)


def _deducted(result: Result, stage: Stage, name: SideName) -> pl.DataFrame:
    """A source's rows with what was `deducted`: gross less net, or all of a line that is a fee."""
    side, source = stage.side(name), result.source_rows[stage.side(name).source]
    money, account = source.select(pl.selectors.decimal()), optional(source, "booked_as").cast(pl.String)
    stated = source.select(
        fee=optional(money, "fee_before_tax" if "fee_before_tax" in money else "fee", pl.Decimal(38, 0)),
        tax=optional(money, "tax", pl.Decimal(38, 0)),
        net=side.amount,
        booked_as=pl.when(account.is_in([FEES, TAX])).then(account),
        location=optional(source, "location").cast(pl.String).fill_null(""),
    )
    rows = source_money(result, side.source, "").hstack(stated)
    rows = rows.join(pl.concat(_filtered_on_the_way(result, stage, name)), on="row", how="anti")
    return rows.with_columns(
        deducted=pl.when(pl.col("booked_as").is_null()).then("amount").otherwise(0) - pl.col("net"),
    )


def _not_yet_booked(result: Result, stage: Stage, rows: pl.DataFrame) -> pl.DataFrame:
    """A fee line that the books lack is an expense already, so writing it off adds nothing."""
    name = other(expecting_side(result, stage))
    for paying in result.rule_set.stages if rows.height else ():
        if (its := _paying_net(result, paying)) and paying.side(its).source == stage.side(name).source:
            fee_lines = _deducted(result, paying, its).drop_nulls("booked_as")["row"].implode()
            rows = rows.filter((pl.col("side") != name) | ~pl.col("row").is_in(fee_lines))
    return rows


def _filtered_on_the_way(result: Result, stage: Stage, side: SideName) -> Iterator[pl.DataFrame]:
    yield result.flow.side_outcomes(stage.name, side).filter(FILTERED).select("row")
    if feed := stage.side(side).feed:
        yield from _filtered_on_the_way(result, result.rule_set.stage(feed.stage), feed.side)


def _paying_net(result: Result, stage: Stage) -> SideName | None:
    """The side whose source's deductions this stage books."""
    return next((name for name in _paying(result, stage) if _goes_to_net(result, stage, name)), None)


def _paying(result: Result, stage: Stage) -> tuple[SideName, SideName]:
    return expecting_side(result, stage), "a"


def _goes_to_net(result: Result, stage: Stage, name: SideName) -> bool:
    """Only the first stage to pay out the net of a source that states a fee, so that none is booked twice.

    Where a stage expects that net from an earlier source, the gap is that stage's fee or difference.
    """
    rule_set, side = result.rule_set, stage.side(name)
    fields = rule_set.sources[side.source].template.fields
    if not ("fee" in fields and fields["fee"].is_numeric and side.amount in fields):
        return False
    users = [
        (each, its)
        for each in rule_set.stages
        for its in SIDES
        if (each.side(its).source, each.side(its).amount) == (side.source, side.amount)
    ]
    is_net = side.amount not in ("fee", total_field(rule_set, side.source))
    return is_net and users[0] == (stage, name) and all(its in _paying(result, each) for each, its in users)
