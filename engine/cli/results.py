"""Showing a run: its progress, its summary, and the files that `--out` writes."""

from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING

from click import Choice, option
from click.exceptions import Exit

from engine.cli import exits
from engine.cli.printing import print_json, print_table, say, warn
from engine.model.money import money, moneys
from engine.workflow import history

if TYPE_CHECKING:
    from engine.model.summary import Summary

out_option = option("--out", type=Path, metavar="DIR", help="Write the summary and the two tables here.")
detail_option = option(
    "--detail",
    type=Choice(["all", "exceptions", "summary"]),
    default="all",
    show_default=True,
    help="Which rows --out writes.",
)
format_option = option(
    "--format",
    "table_format",
    type=Choice(["csv", "ndjson", "json", "parquet"]),
    default="csv",
    show_default=True,
    help="The tables' format.",
)

_COUNTS = attrgetter("rows", "matched", "suggested", "exception", "filtered")


def write_tables(result: "history.Result", out: Path | None, detail: str, table_format: str) -> None:
    if out:
        from engine.render.exports import write_outputs

        write_outputs(result, out, detail, table_format)


def deliver(result: "history.Result", as_json: bool) -> None:
    """Shows a run that has just been made, and exits with the code that says whether its gates passed."""
    show(result, as_json)
    if result.summary.status == "gate_failed":
        raise Exit(exits.GATE_FAILED)


def show(result: "history.Result", as_json: bool) -> None:
    from engine.render.exports import masked_summary

    print_json(masked_summary(result.summary)) if as_json else _print_summary(result)
    for warning in result.summary.warnings:
        warn(f"Warning: {warning}")
    for gate in result.summary.failed_gates:
        warn(f"Gate failed: {gate.message}")


def rate(percent: float | None) -> str:
    return "" if percent is None else f"{percent}%"


def unexplained(summary: "Summary") -> str:
    """Blank unless every statement has both its balances."""
    gaps = [money(s.unexplained, s.currency) for s in summary.statements or () if s.unexplained is not None]
    return "; ".join(gaps) if len(gaps) == len(summary.statements or ()) else ""


def _print_summary(result: "history.Result") -> None:
    from engine.render.text.wording import Wording

    summary, words = result.summary, Wording(result.rule_set)
    sides = (
        (name, stage.sources[side], *_COUNTS(stage.side(side)))
        for stage in summary.stages
        for name, side in zip((words.stage(stage.stage), ""), stage.sources, strict=True)
    )
    print_table(("Stage", "Source", "Rows", "Matched", "Suggested", "Exceptions", "Filtered"), sides)
    if reasons := [
        (words.stage(stage.stage), words.reason(code, stage.stage), rows)
        for stage in summary.stages
        for code, rows in stage.reasons.items()
    ]:
        say("")
        print_table(("Stage", "Reason", "Rows"), reasons)
    if checks := [
        (c.check, c.source, c.rows, money(c.amount, c.currency, signed=True)) for c in summary.findings
    ]:
        say("")
        print_table(("Row check", "Source", "Rows that fail", "Off by"), checks)
    say(f"\nMatched      {rate(summary.totals.match_rate_pct) or 'no rows'}")
    say(f"Items raised {summary.totals.open_items:,}")
    say(f"Discrepancy  {moneys(summary.totals.total_discrepancy)}")
    if (converted := summary.converted) and converted.total_discrepancy is not None and converted.rates:
        in_all = money(converted.total_discrepancy, converted.currency)
        say(f"             {in_all} in all, converted at the closing rate")
    if gains := summary.exchange_differences:
        say(f"Exchange     {moneys(gains)} (differences, side B less side A)")
    if summary.statements:
        say(f"Unexplained  {unexplained(summary) or 'not known'} (see `tieout statement`)")
    say(f"Run          {summary.run_id or 'not stored'}")
