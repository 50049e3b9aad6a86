"""`tieout tune` and `tieout chance`."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict
from datetime import date
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import TypeVar

from click import BadParameter, argument, command, option

from engine import rules
from engine.cli.inputs import (
    day_option,
    files_option,
    named_rule_set,
    parse_amount,
    run_id_argument,
    source_paths,
)
from engine.cli.options import StoreOptions, json_option, with_store
from engine.cli.printing import print_json, print_table, say, warn
from engine.cli.saving import write_document
from engine.errors import UsageError
from engine.model.money import moneys
from engine.model.words import counted
from engine.workflow import runs, tuning

save_rules_option = option(
    "--save-rules", type=Path, metavar="FILE", help="A new file for the changed rule set."
)
Value = TypeVar("Value", int, Decimal)


@command()
@option("--stage", required=True, help="The tier's stage.")
@option("--tier", required=True, help="The tier to tune.")
@argument("name", required=False, metavar="[RULESET]", help="A rule set's file or stored name.")
@files_option
@day_option
@option("--run", help="A stored run, in place of RULESET and files.")
@option("--amounts", metavar="0,0.5,1", help="Tolerances. By default, from the data.")
@option("--days", metavar="0,1,2", help="Windows. By default, from the data.")
@option("--thresholds", metavar="0.9,0.99", help="For a scored tier, in place of those two.")
@save_rules_option
@json_option
@with_store
def tune(
    store: StoreOptions,
    stage: str,
    tier: str,
    name: str | None,
    files: Sequence[str],
    day: date | None,
    run: str | None,
    amounts: str | None,
    days: str | None,
    thresholds: str | None,
    save_rules: Path | None,
    as_json: bool,
) -> None:
    """Show what a tier would match at each tolerance and window, or threshold, and recommend a setting."""
    asked = tuning.Tuning(
        stage,
        tier,
        _listed(amounts, parse_amount),
        _listed(days, _parse_days),
        _listed(thresholds, _parse_threshold),
    )
    if name and not run:
        request = runs.RunRequest(named_rule_set(store, name), source_paths(files), day)
        manifest = runs.manifest_of(store.caller, request)
        rule_set, grid = manifest.rule_set, tuning.grid_of_files(manifest, asked)
    elif run and not (name or files or day):
        rule_set = tuning.rules_today(store.caller(), run).rule_set
        grid = tuning.run_grid(store.caller(), run, asked)
    else:
        raise UsageError("Give either a RULESET with its files, or --run.")
    if isinstance(grid, tuning.Thresholds):
        _deliver_thresholds(grid, rule_set, save_rules, as_json)
    else:
        _deliver_grid(grid, rule_set, save_rules, as_json)


def _deliver_thresholds(
    found: "tuning.Thresholds", rule_set: "rules.RuleSet", save_rules: Path | None, as_json: bool
) -> None:
    best = found.recommended
    if save_rules:
        write_document(save_rules, found.rules_at(rule_set, best))
        warn(f"Wrote {save_rules}.")
    if as_json:
        about = {"stage": found.stage, "tier": found.tier, "current": found.current, "grid": found.lines}
        print_json(about | {"recommended": asdict(best) | {"reason": found.advice}})
        return
    marks = {best: "Recommended"} | ({found.current: "Now"} if found.current else {})
    lines = (
        (marks.get(each, ""), each.words, each.matches, f"{each.chance_matches:,.2f}", each.suggestions)
        for each in found.lines
    )
    print_table(("", "Threshold", "Outright", "Expected wrong", "Suggestions"), lines)
    say(f"\n{found.advice}")


def _deliver_grid(
    grid: "tuning.Grid", rule_set: "rules.RuleSet", save_rules: Path | None, as_json: bool
) -> None:
    advice, stage, tier = tuning.recommend(grid), grid.stage, grid.tier
    if save_rules and not advice.is_safe:
        raise UsageError(f"{advice.reason} So {save_rules} was not written.")
    if save_rules:
        write_document(save_rules, tuning.with_setting(rule_set, stage, tier, advice.cell.setting))
        warn(f"Wrote {save_rules}.")
    if as_json:
        about = {"stage": stage, "tier": tier, "unit": grid.unit, "decoy": grid.decoy}
        about_now = {"current": grid.current and grid.current._asdict(), "grid": grid.cells}
        print_json(about | about_now | {"recommended": asdict(advice.cell) | {"reason": advice.reason}})
    else:
        _print_grid(grid, advice.cell)
        say(f"\n{advice.reason}")


def _listed(text: str | None, parse: Callable[[str], Value]) -> tuple[Value, ...] | None:
    return None if text is None else tuple(parse(part.strip()) for part in text.split(","))


def _parse_days(text: str) -> int:
    try:
        return int(text)
    except ValueError:
        raise BadParameter(f"{text!r} is not a whole number of days.") from None


def _parse_threshold(text: str) -> Decimal:
    with suppress(InvalidOperation):
        if (threshold := Decimal(text)).is_finite():
            return threshold
    raise BadParameter(f"{text!r} is not a threshold like 0.99.")


def _has_chance(cell: "tuning.Cell") -> bool:
    return cell.chance_matches > 0.5


def _print_grid(grid: "tuning.Grid", recommended: "tuning.Cell") -> None:
    def figure(cell: "tuning.Cell") -> str:
        return f"{cell.matches:,}" + (f" ({cell.chance_matches:,.0f})" if _has_chance(cell) else "")

    def line(name: str, cell: "tuning.Cell") -> tuple[object, ...]:
        figures = cell.matches, cell.ambiguous, f"{cell.chance_matches:,.1f}", moneys(cell.accepted)
        return name, *cell.setting, *figures

    tolerance = "Tolerance %" if grid.unit == "pct" else "Tolerance"
    by_chance = ", and in brackets how many would be by chance" if any(map(_has_chance, grid.cells)) else ""
    say(f"Matches at each setting{by_chance}.\n")
    print_table(
        (tolerance, *("Any date" if days is None else counted(days, "day") for days in grid.days)),
        ((amount, *(figure(grid.cell(amount, days)) for days in grid.days)) for amount in grid.amounts),
    )
    say("")
    lines = [
        *([line("Now", grid.cell(*grid.current))] if grid.current else []),
        line("Recommended", recommended),
    ]
    print_table(("", tolerance, "Days", "Matches", "Ambiguous", "By chance", "Accepted"), lines)


@command()
@run_id_argument
@json_option
@with_store
def chance(store: StoreOptions, run: str, as_json: bool) -> None:
    """Estimate how many of each tier's matches in a run are between unrelated rows."""
    by_stage = tuning.run_chance(store.caller(), run)
    found = [(s, t, each) for s, tiers in by_stage.items() for t, each in tiers.items()]
    if as_json:
        print_json(
            [
                {"stage": s, "tier": t, "matches": c.matches, "chance_matches": c.expected, "decoy": c.decoy}
                for s, t, c in found
            ]
        )
    else:
        lines = ((s, t, c.matches, f"{c.expected:,.1f}", f"{c.share:.2%}", c.decoy) for s, t, c in found)
        print_table(("Stage", "Tier", "Matches", "By chance", "Share", "Decoy"), lines)
