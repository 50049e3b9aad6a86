"""What each party owes or is owed, by how long it has been due. Credits and unapplied cash reduce it."""

from datetime import date
from itertools import pairwise

import polars as pl

from engine.model.frames.columns import optional, stacked
from engine.model.frames.outcome import SIDES
from engine.pipeline.result import Result
from engine.pipeline.tables.picking import rows_at
from engine.rules.ruleset import RuleSet, Stage

PARTY = "counterparty"
# Two spellings that differ only in case are one party, as they are to a tier.
PARTY_KEY = pl.col(PARTY).fill_null("").str.to_uppercase()


def party_field(rule_set: RuleSet, source: str) -> str:
    """A source with no `counterparty` goes by the first key of the last tier that allocates its rows."""
    fields = rule_set.sources[source].template.fields
    keys = [
        key.of(side)
        for stage in rule_set.stages
        for tier in stage.enabled_tiers
        if tier.mode == "allocate"
        for key in stage.text_keys(tier)[:1]
        for side in SIDES
        if stage.side(side).source == source
    ]
    return PARTY if PARTY in fields or not keys else keys[-1]


def party_stages(rule_set: RuleSet) -> list[Stage]:
    """Of those that have money owed by named parties, the stages that allocate, or else the first."""

    def names_parties(stage: Stage) -> bool:
        source = rule_set.sources[stage.side(stage.owed).source]
        return stage.is_money and party_field(rule_set, source.name) in source.template.fields

    stages = list(filter(names_parties, rule_set.stages))
    return [stage for stage in stages if stage.allocates] or stages[:1]


def party_columns(rule_set: RuleSet, source: str, rows: pl.DataFrame) -> list[pl.Expr]:
    """The party and the due date of some of a source's rows."""
    is_dated = rows.schema.get("due_date") == pl.Date
    return [
        optional(rows, party_field(rule_set, source)).cast(pl.String).alias(PARTY),
        pl.col("due_date") if is_dated else pl.repeat(None, pl.len(), dtype=pl.Date).alias("due_date"),
    ]


def owing(result: Result, rows: pl.DataFrame) -> pl.DataFrame:
    """A queue's open rows, each with the `ledger` that it counts in, and what it adds as `owed`."""
    wanted = ("stage", "side", "source", "row", "key", PARTY, "currency", "date", "due_date", "amount")
    left = rows.lazy().filter(pl.col("amount").is_not_null(), state="open").select(wanted)
    stages = party_stages(result.rule_set)
    lines = stacked(
        left.filter(stage=stage.name)
        .with_columns(
            ledger=pl.lit(stage.side(stage.owed).source),
            owed=pl.when(side=stage.owed).then("amount").otherwise(-pl.col("amount")),
        )
        .collect()
        for stage in stages
    )
    lines = lines.unique(["ledger", "source", "row"], keep="last") if stages[1:] else lines
    return lines if lines[PARTY].count() or lines.is_empty() else _with_parties(result, lines)


def _with_parties(result: Result, lines: pl.DataFrame) -> pl.DataFrame:
    """The queue of a run of format 1 does not name them."""
    parts = []
    for (source,), own in lines.group_by("source"):
        rows = rows_at(result, str(source), own["row"])
        parts.append(own.with_columns(rows.select(party_columns(result.rule_set, str(source), rows))))
    return stacked(parts)


def bucket_names(rule_set: RuleSet) -> list[str]:
    """How long an item may have been overdue."""
    limits = _limits(rule_set)
    spans = [f"{after + 1}-{last} days" for after, last in pairwise((0, *limits))]
    return [*spans, f"over {limits[-1]} days" if limits else "any age"]


def _limits(rule_set: RuleSet) -> list[int]:
    return sorted(set(rule_set.aging_days) - {0})


def owed_by_party(result: Result, rows: pl.DataFrame, day: date) -> pl.DataFrame:
    """Sums by party and `bucket`. Those of separate parts of a run add up to those of the whole.

    A row with no due date is due on its own date, and one with neither counts among the oldest.
    """
    limits = _limits(result.rule_set)
    late = (day - pl.coalesce("due_date", "date")).dt.total_days()
    bucket = pl.sum_horizontal(late.gt(limit).fill_null(True).cast(pl.UInt8) for limit in (0, *limits))
    lines = owing(result, rows).lazy().group_by("ledger", PARTY, "currency", bucket=bucket)
    return lines.agg(pl.sum("owed"), rows=pl.len()).collect()


def aging_from(rule_set: RuleSet, by_party: pl.DataFrame) -> pl.DataFrame:
    """A line for each party and currency, in order of name, with a column for each of `bucket_names`."""
    names, owed, party = bucket_names(rule_set), pl.col("owed"), ("ledger", "name", "currency")
    sums = (
        by_party.lazy()
        .with_columns(name=PARTY_KEY)
        .group_by(party)
        .agg(
            pl.col(PARTY).max().fill_null(""),
            pl.col("rows").sum(),
            owed.filter(bucket=0).sum().alias("not_due"),
            *(owed.filter(bucket=n).sum().alias(name) for n, name in enumerate(names, 1)),
            total=owed.sum(),
        )
        .with_columns(overdue=pl.col("total") - pl.col("not_due"))
        .sort(pl.col("name") == "", "name", "currency", "ledger")
    )
    return sums.select(PARTY, "currency", "ledger", "rows", "not_due", *names, "overdue", "total").collect()


def aging_totals(aging: pl.DataFrame) -> pl.DataFrame:
    """The same columns for each ledger and currency as a whole."""
    totals = aging.group_by("currency", "ledger").agg(pl.exclude(PARTY).sum()).sort("ledger", "currency")
    return totals.with_columns(pl.lit("Total").alias(PARTY)).select(aging.columns)
