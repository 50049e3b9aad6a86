"""The journal of a run, with the chart's codes or the tenant's labels for its accounts."""

from dataclasses import fields

import polars as pl

from engine.accounting.costs import (
    DIFFERENCES,
    EXCHANGE,
    FEES,
    TAX,
    WRITE_OFFS,
    adopted_currencies,
    by_entry,
    costs_of,
    of_all_parts,
)
from engine.accounting.journal import CLEARING, POSTED_TAX, journal_lines
from engine.model.entry import Entry
from engine.render.report import RunReport
from engine.render.text.wording import Wording
from engine.rules.chart import NO_CHART, Chart
from engine.rules.ruleset import RuleSet

# The key of each purpose in a rule set's `accounts`.
_PURPOSES = {
    FEES: "fees",
    TAX: "tax",
    POSTED_TAX: "tax",
    DIFFERENCES: "differences",
    WRITE_OFFS: "write_offs",
    EXCHANGE: "exchange_differences",
}


def journal_table(report: RunReport, chart: Chart = NO_CHART) -> pl.DataFrame:
    """The whole journal, as `Entry` has it."""
    return as_entries(charted(named_lines(report), chart))


def as_entries(lines: pl.DataFrame) -> pl.DataFrame:
    return lines.select(each.name for each in fields(Entry))


def charted(lines: pl.DataFrame, chart: Chart) -> pl.DataFrame:
    """An account that goes by a name of the chart's gets its code."""
    return lines.with_columns(
        pl.col("account").replace({name: chart.key(name) for name in lines["account"].unique()})
    )


def named_lines(report: RunReport) -> pl.DataFrame:
    """With `tracking` too. An account that goes by a label `lacks` a key in the rule set's `accounts`."""
    words, rule_set = report.words, report.result.rule_set
    lines = journal_lines(_costs(report), report.postings)
    purposes = {name: purpose_account(words, rule_set, name) for name in _PURPOSES}
    clearing = {
        name: rule_set.accounts.get(name)
        or words.labels.get(f"{name}_{CLEARING}")
        or f"{words.source(name)} {CLEARING}"
        for name in rule_set.sources
    }
    account, source = pl.col("account"), pl.col("source")
    named = pl.when(account == CLEARING).then(source.replace(clearing)).otherwise(account.replace(purposes))
    key = pl.when(account == CLEARING).then(source).otherwise(account.replace(_PURPOSES))
    stage = pl.col("stage").replace({s.name: words.stage(s.name) for s in rule_set.stages})
    return lines.with_columns(
        account=pl.coalesce("code", named),
        lacks=pl.when(pl.col("code").is_null(), ~key.is_in(list(rule_set.accounts))).then(key),
        memo=pl.concat_str(stage, pl.col("memo").replace("", None), separator=": ", ignore_nulls=True),
        run=pl.lit(report.run.id),
    ).select(*(each.name for each in fields(Entry)), "tracking", "lacks")


def _costs(report: RunReport) -> pl.DataFrame:
    if not report.of_part:
        return costs_of(report.result, report.run, report.closed)
    adopted = adopted_currencies(report.result)
    parts = report.each_part(
        lambda part: by_entry(part.result, costs_of(part.result, part.run, part.closed, adopted)),
        matched=True,
    )
    return of_all_parts(parts)


def purpose_account(words: Wording, rule_set: RuleSet, purpose: str) -> str:
    return rule_set.accounts.get(_PURPOSES[purpose]) or words.word(purpose)
