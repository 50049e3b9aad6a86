"""The summary tables of a report, in the tenant's words. The workbook and the notebooks both show them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal

import polars as pl

from engine.accounting.aging import ItemTotal, aged, total_of
from engine.accounting.bridge import Bridge
from engine.accounting.roll_up import rolled_up
from engine.model.currency import minor_digits
from engine.model.decision import RESOLVED, Decision
from engine.model.frames.columns import stacked
from engine.model.frames.outcome import SIDES, STATUSES
from engine.model.money import money, moneys
from engine.model.run import Run
from engine.model.summary import ByStatus, LocationCounts, StageSummary, Summary
from engine.model.words import counted
from engine.pipeline.result import Result
from engine.pipeline.summary.totals import rate_pct
from engine.render.text.sign_offs import moment, signed
from engine.render.text.wording import Wording, accounts_of, plain
from engine.rules.document import Document
from engine.rules.postings import splits_from

MONEY_SHOWN = {status: f"{status}_amount" for status in STATUSES} | {"exception": "unmatched_amount"}
OUT_OF_DATE = {
    "needs_revision": "Pairing decisions have been made since this run, and are not in its figures yet.",
    "stale": "An earlier run has changed since this one, so what it brought forward is out of date.",
    "replaced": "A later revision has replaced this run.",
    "withdrawn": "This run has been withdrawn, and counts for nothing.",
}


def table_of(lines: Iterable[Document]) -> pl.DataFrame:
    """A frame of the lines. Each column of amounts has as many decimals as its longest."""
    return pl.DataFrame(list(lines), infer_schema_length=None)


def amount_in(amount: Decimal | int, currency: str) -> Decimal:
    """With its currency's decimals, however the file wrote it."""
    return Decimal(money(amount, currency).removeprefix(currency).replace(",", ""))


def by_stage(result: Result, words: Wording) -> pl.DataFrame:
    return table_of(line for stage in result.summary.stages for line in _sides(stage, words))


def _sides(stage: StageSummary, words: Wording) -> Iterator[Document]:
    """A side's counts are of all its currencies, so they stand on its first line alone."""
    for side in SIDES:
        place = {"stage": words.stage(stage.stage), "source": words.sides(stage.stage)[side]}
        counts = {"rows": stage.side(side).rows, **_counts(stage.side(side))}
        for currency in stage.totals or [""]:
            sums = stage.totals.get(currency)
            amounts = {
                column: amount_in(sums.amount(status, side) if sums else 0, currency)
                for status, column in MONEY_SHOWN.items()
            }
            yield {**place, **counts, "currency": currency, **amounts}
            counts = dict.fromkeys(counts)


def _counts(line: ByStatus) -> Document:
    rate = rate_pct(line.matched, line.matched + line.suggested + line.exception)
    return {**{status: line.count(status) for status in STATUSES}, "match_rate_pct": rate}


def by_tier(result: Result, words: Wording) -> pl.DataFrame:
    return table_of(
        {
            "stage": words.stage(stage.stage),
            "tier": plain(line.tier),
            "matches": stage.tiers.get(line.tier, 0),
            "matched_rows": line.matched,
            "suggested_rows": line.suggested,
        }
        for stage in result.summary.stages
        for line in stage.by_tier
    )


def by_location(result: Result, words: Wording) -> pl.DataFrame:
    return _by_place(result.summary.stages, words, "location")


def by_group(result: Result, words: Wording, groups: Mapping[str, str]) -> pl.DataFrame:
    return _by_place([rolled_up(stage, groups) for stage in result.summary.stages], words, "group")


def _by_place(stages: Sequence[StageSummary], words: Wording, column: str) -> pl.DataFrame:
    return table_of(
        {"stage": words.stage(stage.stage), column: place.location or "(none)", **line}
        for stage in stages
        for place in stage.by_location
        for line in _unmatched(place, list(stage.totals))
    )


def _unmatched(place: LocationCounts, currencies: Sequence[str]) -> Iterator[Document]:
    counts = _counts(place)
    unmatched = {"unmatched_a": place.unmatched_a, "unmatched_b": place.unmatched_b}
    for currency in sorted({*place.unmatched_a, *place.unmatched_b}) or currencies[:1]:
        sums = {column: amount_in(own.get(currency, 0), currency) for column, own in unmatched.items()}
        yield {**counts, "currency": currency, **sums}
        counts = dict.fromkeys(counts)


def by_reason(result: Result, words: Wording) -> pl.DataFrame:
    """Of the exceptions that the run left, where one fault counts once."""
    alike = "stage", "reason", "currency"

    def of(part: Result) -> pl.DataFrame:
        return part.open_rows.filter(status="exception").group_by(alike).agg(pl.len(), pl.sum("at_stake"))

    sums = stacked(result.each_part(of)).group_by(alike).sum()
    in_order = sums.sort("currency", -pl.col("at_stake"), "stage", "reason")
    return table_of(
        {
            "stage": words.stage(stage),
            "reason": words.reason(reason, stage),
            "rows": rows,
            "currency": currency,
            "at_stake": amount_in(at_stake, currency),
        }
        for stage, reason, currency, rows, at_stake in in_order.rows()
    )


def gates(result: Result, words: Wording) -> pl.DataFrame:
    return table_of(
        {
            "gate": ", ".join(filter(None, [words.word(gate.metric), gate.currency])),
            "where": gate.file or words.stage(gate.stage or ""),
            "found": round(gate.value, max(2, minor_digits(gate.currency))),
            "limit": amount_in(gate.max, ""),
            "result": "Passed" if gate.passed else "FAILED" if gate.severity == "fail" else "Warning",
        }
        for gate in result.summary.gates
    )


def warnings(summary: Summary) -> list[str]:
    """Failed gates, row checks, then the rest. A gate's message names its metric, here put in words."""
    worded = {g.message: g.message.replace(g.metric, plain(g.metric), 1) for g in summary.gates}
    return [
        *(f"A gate failed: {worded[gate.message]}" for gate in summary.failed_gates),
        *(
            f"{each.check}: broken by {counted(each.rows, 'row')}, "
            f"by {money(each.amount, each.currency, signed=True)} in all."
            for each in summary.findings
        ),
        *(f"Warning: {worded.get(warning, warning)}" for warning in summary.warnings),
    ]


def files(result: Result, words: Wording) -> pl.DataFrame:
    return table_of(
        {"source": words.source(file.source), "file": file.name, "rows": None if number else file.rows}
        | {"currency": currency, "total": amount_in(total, currency), "sha256": file.sha256}
        for file in result.summary.files
        for number, (currency, total) in enumerate((file.totals or {"": Decimal(0)}).items())
    )


def bridge_table(bridge: Bridge, words: Wording) -> pl.DataFrame:
    return table_of(
        {
            "step": words.bar(bar),
            "stage": words.stage(bar.stage) if bar.stage else None,
            "count": bar.count if bar.stage else None,
            "change": None if bar.kind == "total" else amount_in(bar.amount, bridge.currency),
            "total": amount_in(bar.amount, bridge.currency) if bar.kind == "total" else None,
        }
        for bar in bridge.bars
    )


def aging(items: pl.DataFrame) -> pl.DataFrame:
    """The exceptions that are still open: their signed sums, and the discrepancy whatever its sign."""
    sums = aged(items).rename({"aging": "age"})
    late, net = pl.col("timing") == "overdue", pl.col("net")
    return (
        stacked([sums, sums.with_columns(age=pl.lit("All ages"))])
        .group_by("age", "currency", maintain_order=True)
        .agg(
            pl.col("items").sum(),
            net_not_yet_due=net.filter(~late).sum(),
            net_overdue=net.filter(late).sum(),
            net=net.sum(),
            at_stake=pl.col("at_stake").sum(),
        )
        .sort("currency", maintain_order=True)
    )


def decisions_table(decisions: Iterable[Decision]) -> pl.DataFrame:
    return table_of(
        {"number": each.number, "decision": plain(each.kind), "by": signed(each), "at": moment(each)}
        | {name: getattr(each, name) for name in ("reason", "owner", "attachment", "items", "rows")}
        | ({"posted_to": accounts_of(splits_from(dict(each.posting)))} if each.posting else {})
        | {"standing": plain(each.standing) + (f" by {each.undone_by}" if each.undone_by else "")}
        for each in decisions
    )


def resolved(items: pl.DataFrame) -> Iterator[str]:
    """What people have closed. The run's figures still count it, but it is not carried forward."""
    for state in RESOLVED:
        if (closed := items.filter(state=state)).height:
            since = "" if state == "posted" else " since the run"  # A posting rule acts in the run.
            yield f"{plain(state)}{since}, and no longer open: {worth(total_of(closed, 'at_stake'))}."


def resolved_on(bridge: Bridge, items: pl.DataFrame) -> Iterator[str]:
    stages = list({bar.stage for bar in bridge.bars})
    own = pl.element().struct.field("currency").is_in([bridge.currency, ""])
    closed = items.filter(pl.col("state") != "open", pl.col("stage").is_in(stages))
    closed = closed.with_columns(pl.col("amounts").list.filter(own))
    return resolved(closed.filter(pl.col("amounts").list.len() > 0))


def worth(total: ItemTotal) -> str:
    return f"{counted(total.items, 'item')}, {moneys(total.amounts)}" if total.items else "none"


def provenance(run: Run) -> Iterator[str]:
    version = f", version {run.rule_set_version}" if run.rule_set_version else ""
    yield f"Run {run.id}, revision {run.revision}, by {signed(run)}, {moment(run)}."
    yield f"Rule set {run.rule_set}{version}. Tieout {run.tool_version}. Digest {run.digest}."
    if run.state in OUT_OF_DATE:
        yield OUT_OF_DATE[run.state]
