"""`tieout period`."""

from datetime import date
from typing import TYPE_CHECKING, Annotated

from typer import Option, Typer

from engine.cli.inputs import RunId, parse_day
from engine.cli.options import Json, Note, Reason, StoreOptions, with_store
from engine.cli.printing import print_json, print_table, say, when

if TYPE_CHECKING:
    from engine.workflow.periods import Period

period = Typer(name="period", help="Sign off, lock and reopen the period that ends with a run.")


@period.command()
@with_store
def show(store: StoreOptions, run: RunId, as_json: Json = False) -> None:
    """Show a period's state and who has signed it."""
    from engine.workflow.periods import period_of

    _print(period_of(store.caller(), run), as_json)


@period.command()
@with_store
def prepare(
    store: StoreOptions,
    run: RunId,
    note: Note = "",
    since: Annotated[
        date | None, Option(parser=parse_day, metavar="YYYY-MM-DD", help="Its first day, if not the month's.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Sign as the preparer."""
    from engine.workflow.periods import prepare

    _print(prepare(store.caller(), run, note, since), as_json)


@period.command()
@with_store
def approve(store: StoreOptions, run: RunId, note: Note = "", as_json: Json = False) -> None:
    """Sign as the reviewer, who must be someone else, and lock the period."""
    from engine.workflow.periods import approve

    _print(approve(store.caller(), run, note), as_json)


@period.command()
@with_store
def reopen(store: StoreOptions, run: RunId, reason: Reason = "", as_json: Json = False) -> None:
    """Unlock a period. The reason goes on the record."""
    from engine.workflow.periods import reopen

    _print(reopen(store.caller(), run, reason), as_json)


def _print(found: "Period", as_json: bool) -> None:
    if as_json:
        print_json(found)
        return
    say(f"The period {found.first_day} to {found.last_day} of {found.rule_set} is {found.state}.")
    if found.steps:
        lines = ((step.step, when(step.at), step.actor, step.run, step.note) for step in found.steps)
        print_table(("Step", "When", "By", "Run", "Note"), lines)
