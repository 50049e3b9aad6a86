"""`tieout runs` and `tieout demo`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from click import Group, command, option

from engine.cli.inputs import (
    balance_option,
    opening_option,
    rates_option,
    run_id_argument,
    source_paths,
    typed_balances,
)
from engine.cli.options import StoreOptions, json_option, limit_option, reason_option, with_store
from engine.cli.printing import print_json, print_table, say
from engine.cli.results import deliver, detail_option, format_option, out_option, rate, show, unexplained
from engine.model.money import moneys
from engine.model.run import Run
from engine.render.progress import progress_bar
from engine.workflow import history, runs

_HEADERS = (
    "Run",
    "Rule set",
    "As at",
    "Revision",
    "State",
    "Matched",
    "Items raised",
    "Discrepancy",
    "Unexplained",
    "By",
)

group = Group("runs", help="List, show, revise and withdraw stored runs.")


@group.command("list")
@option("--rule-set", help="Only this rule set's runs.")
@option("--account", help="Only this account's runs.")
@option("--replaced", is_flag=True, help="Also replaced and withdrawn runs.")
@limit_option(50)
@json_option
@with_store
def list_(
    store: StoreOptions, rule_set: str | None, account: str | None, replaced: bool, limit: int, as_json: bool
) -> None:
    """List runs, latest date first."""
    _print_runs(history.list_runs(store.caller(), rule_set, account, replaced, limit), as_json)


@group.command("show")
@run_id_argument
@out_option
@detail_option
@format_option
@json_option
@with_store
def show_(
    store: StoreOptions, run: str, out: Path | None, detail: str, table_format: str, as_json: bool
) -> None:
    """Show a run's summary, or write its files again."""
    result = history.load_result(store.caller(), run)
    if out:
        history.write_run(store.caller(), result.summary.run_id or run, out, detail, table_format)
    show(result, as_json)


@group.command()
@run_id_argument
@balance_option
@opening_option
@rates_option
@out_option
@detail_option
@format_option
@json_option
@with_store
def revise(
    store: StoreOptions,
    run: str,
    balance: Sequence[str],
    opening: Sequence[str],
    rates: Path | None,
    out: Path | None,
    detail: str,
    table_format: str,
    as_json: bool,
) -> None:
    """Run a date again from its stored files, with the decisions made since."""
    caller = store.caller()
    with progress_bar() as progress:
        given = typed_balances(balance), source_paths(opening, "--opening"), rates
        revision = runs.revise_run(caller, run, progress, None, *given)
    if out:
        history.write_run(caller, revision.id, out, detail, table_format)
    deliver(history.load_result(caller, revision.id), as_json)


@group.command()
@run_id_argument
@reason_option
@json_option
@with_store
def withdraw(store: StoreOptions, run: str, reason: str, as_json: bool) -> None:
    """Take back a run that should not have been made. It stays on the record."""
    from engine.cli.close.journal import warn_if_exported

    caller = store.caller()
    _print_runs([withdrawn := runs.withdraw_run(caller, run, reason)], as_json)
    warn_if_exported(caller, withdrawn.id)


@command()
@json_option
@with_store
def demo(store: StoreOptions, as_json: bool) -> None:
    """Load the demo business and its runs into the store."""
    from engine.workflow.demo import load_demo

    with progress_bar() as progress:
        loaded = load_demo(store.caller(), progress)
    _print_runs(loaded, as_json)
    if not as_json:
        say("Open the demo with `tieout app`.")


def _print_runs(found: Sequence[Run], as_json: bool) -> None:
    if as_json:
        from engine.render.exports import masked_summary

        print_json([replace(run, summary=masked_summary(run.summary)) for run in found])
    elif not found:
        say("There are no runs. Make one with `tieout run`, or load the demo with `tieout demo`.")
    else:
        print_table(_HEADERS, map(_line, found))
        say("\nThe figures include items since decided. `tieout queue RUN` lists those that are still open.")


def _line(run: Run) -> tuple[object, ...]:
    totals = run.summary.totals
    notes = {run.state: True, "locked": run.locked, run.status: run.status != "completed"}
    state = ", ".join(note.replace("_", " ") for note, holds in notes.items() if holds)
    figures = rate(totals.match_rate_pct), totals.open_items, moneys(totals.total_discrepancy)
    name = f"{run.rule_set} ({run.account})" if run.account else run.rule_set
    return run.id, name, run.day, run.revision, state, *figures, unexplained(run.summary), run.actor
