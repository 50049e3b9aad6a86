"""A run at a glance, as a notebook shows it."""

from collections.abc import Callable, Hashable, Iterator

import polars as pl

from engine import rules
from engine.model.frames.columns import stacked
from engine.model.money import money, moneys
from engine.model.summary import Summary
from engine.model.words import counted
from engine.render import sections
from engine.render.markup import paragraph, table
from engine.render.text.tiers import tier_sentence
from engine.render.text.wording import Wording, as_at, plain
from engine.workflow import history

LARGEST = 5
MAX_WARNINGS = 10


def headline(summary: Summary) -> str:
    totals = summary.totals
    if totals.match_rate_pct is None:
        return "no rows to match"
    failed = ", and a gate failed" if summary.failed_gates else ""
    return (
        f"{totals.match_rate_pct}% of {counted(totals.in_play, 'row')} matched, {totals.suggested:,} "
        f"suggested, {totals.exception:,} unmatched{failed}"
    )


def page(
    result: "history.Result",
    words: Wording,
    run_id: str | None,
    source: str,
    label: Callable[[str, int], Hashable],
) -> str:
    summary, stages = result.summary, result.rule_set.stages
    title = words.word(summary.rule_set) if stages[1:] or run_id else words.stage(stages[0].name)
    about = [as_at(summary.as_of)] if summary.as_of else []
    warnings = sections.warnings(summary)
    more = [f"And {len(warnings) - MAX_WARNINGS} more, in .warnings."] if warnings[MAX_WARNINGS:] else []
    parts = [
        paragraph(f"{title}: {headline(summary)}", "h3"),
        paragraph(
            " ".join(
                [plain(", ".join([*about, f"run {run_id}." if run_id else "not stored."])), *_money(summary)]
            )
        ),
        *(f"<b>{paragraph(warning)}</b>" for warning in (*warnings[:MAX_WARNINGS], *more)),
        _section("", sections.by_stage(result, words), words),
        _section("What matched, and why", tiers_table(result.rule_set, words, summary), words),
        _section("What is left", sections.by_reason(result, words), words),
        _section("The largest unmatched rows", _largest(result, words, label), words),
        paragraph(f'Next: .unmatched("{source}"), .pairs, .suggestions, .why_not(row), .statement, .charts'),
    ]
    return "".join(parts)


def tiers_table(rule_set: "rules.RuleSet", words: Wording, summary: Summary | None = None) -> pl.DataFrame:
    """With a summary, only the tiers that took something."""
    return sections.table_of(
        ({"stage": words.stage(stage.name)} if rule_set.stages[1:] else {})
        | {"tier": tier.name}
        | ({"matches": summary.stage(stage.name).tiers.get(tier.name, 0)} if summary else {})
        | {"rule": tier_sentence(stage, tier, words)}
        for stage in rule_set.stages
        for tier in stage.enabled_tiers
        if summary is None or summary.stage(stage.name).tiers.get(tier.name)
    )


def _money(summary: Summary) -> Iterator[str]:
    if any(summary.totals.total_discrepancy.values()):
        yield f"Discrepancy: {moneys(summary.totals.total_discrepancy)}."
    for each in summary.statements or ():
        if each.unexplained is not None:
            yield f"Unexplained on the statement: {money(each.unexplained, each.currency)}."


def _section(title: str, lines: pl.DataFrame, words: Wording) -> str:
    """Without the columns that are blank or zero throughout, or that name the only stage."""
    if lines.is_empty():
        return ""
    is_one_stage = words.rule_set and len(words.rule_set.stages) == 1
    told = [c for c in lines.drop(["stage"] * bool(is_one_stage), strict=False) if any(c)]
    return (paragraph(title, "h4") if title else "") + table(pl.DataFrame(told), words)


def _largest(result: "history.Result", words: Wording, label: Callable[[str, int], Hashable]) -> pl.DataFrame:
    """Of each currency, since amounts in two cannot be compared."""
    left = result.open_rows.filter(status="exception").unique(
        ["source", "row"], keep="first", maintain_order=True
    )
    left = left.sort("currency", -pl.col("at_stake"), maintain_order=True)
    lines = left.filter(pl.int_range(pl.len()).over("currency") < LARGEST).rows(named=True)
    return stacked(
        [pl.DataFrame()]
        + [
            history.origin_of(result, line["source"], line["row"]).select(
                source=pl.lit(words.source(line["source"])),
                row=pl.lit(str(label(line["source"], line["row"]))),
                date=pl.lit(line["date"], pl.Date),
                reference=pl.coalesce("reference", "id"),
                description="description",
                currency=pl.lit(line["currency"]),
                amount=pl.lit(line["amount"]),
                reason=pl.lit(words.reason(line["reason"], line["stage"])),
            )
            for line in lines
        ]
    )
