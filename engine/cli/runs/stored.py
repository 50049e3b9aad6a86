"""`tieout runs` and `tieout demo`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

from typer import Option, Typer

from engine.cli.inputs import Balance, Opening, Rates, RunId, source_paths, typed_balances
from engine.cli.options import Json, Limit, Reason, StoreOptions, with_store
from engine.cli.printing import print_json, print_table, say
from engine.cli.results import (
    Detail,
    Format,
    Out,
    deliver,
    rate,
    show,
    unexplained,
)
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

group = Typer(name="runs", help="List, show, revise and withdraw stored runs.")


@group.command("list")
@with_store
def list_(
    store: StoreOptions,
    rule_set: Annotated[str | None, Option(help="Only this rule set's runs.")] = None,
    account: Annotated[str | None, Option(help="Only this account's runs.")] = None,
    replaced: Annotated[bool, Option("--replaced", help="Also replaced and withdrawn runs.")] = False,
    limit: Limit = 50,
    as_json: Json = False,
) -> None:
    """List runs, latest date first."""
    _print_runs(history.list_runs(store.caller(), rule_set, account, replaced, limit), as_json)


@group.command("show")
@with_store
def show_(
    store: StoreOptions,
    run: RunId,
    out: Out = None,
    detail: Detail = "all",
    table_format: Format = "csv",
    as_json: Json = False,
) -> None:
    """Show a run's summary, or write its files again."""
    result = history.load_result(store.caller(), run)
    if out:
        history.write_run(store.caller(), result.summary.run_id or run, out, detail, table_format)
    show(result, as_json)


@group.command()
@with_store
def revise(
    store: StoreOptions,
    run: RunId,
    balance: Balance = None,
    opening: Opening = None,
    rates: Rates = None,
    out: Out = None,
    detail: Detail = "all",
    table_format: Format = "csv",
    as_json: Json = False,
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
@with_store
def withdraw(store: StoreOptions, run: RunId, reason: Reason = "", as_json: Json = False) -> None:
    """Take back a run that should not have been made. It stays on the record."""
    from engine.cli.close.journal import warn_if_exported

    caller = store.caller()
    _print_runs([withdrawn := runs.withdraw_run(caller, run, reason)], as_json)
    warn_if_exported(caller, withdrawn.id)


@with_store
def demo(store: StoreOptions, as_json: Json = False) -> None:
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
