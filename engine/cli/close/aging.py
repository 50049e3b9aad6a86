"""`tieout aging`."""

from typing import TYPE_CHECKING

from click import command, option

from engine.cli.inputs import run_id_argument
from engine.cli.options import StoreOptions, json_option, limit_option, with_store
from engine.cli.printing import print_amounts, print_json, print_records, say, warn
from engine.model.money import moneys
from engine.render.text.wording import as_at, plain
from engine.workflow import accounts

if TYPE_CHECKING:
    import polars as pl


@command()
@run_id_argument
@option("--party", metavar="NAME", help="Instead, this party's account, and what paid what.")
@limit_option(200)
@json_option
@with_store
def aging(store: StoreOptions, run: str, party: str | None, limit: int, as_json: bool) -> None:
    """Show what each party owes or is owed, by how long it has been due."""
    caller = store.caller()
    if party is not None:
        account = accounts.load_party(caller, run, party)
        return print_json(account.document) if as_json else _print_account(account, limit)
    aged = accounts.load_aging(caller, run)
    if aged.run.state == "stale":
        warn(f"Warning: An earlier run has changed since. `tieout runs revise {aged.run.id}` takes that in.")
    if as_json:
        return print_records(aged.records)
    say(f"Aging {as_at(aged.run.day)}, in days overdue\n")
    several = aged.totals["ledger"].n_unique() > 1
    lines, totals = (each.drop("rows", *["ledger"] * (not several)) for each in (aged.lines, aged.totals))
    return _print(lines.head(limit).vstack(totals), lines.height - limit)


def _print_account(account: "accounts.PartyAccount", limit: int) -> None:
    say(f"{account.counterparty or 'No party'}: {moneys(account.balance)}\n")
    states = account.entries["state"].str.replace_all("_", " ")
    _print(account.entries.with_columns(states).tail(limit), account.entries.height - limit)
    if account.allocations.height:
        say("\nWhat paid what")
        _print(account.allocations.drop("run").tail(limit), account.allocations.height - limit)
    if account.needs_revision:
        say("\nThe latest decisions are listed under what paid what after `tieout runs revise`.")


def _print(lines: "pl.DataFrame", more: int) -> None:
    """Columns with nothing in them are left out."""
    shown = lines.select(
        column.name for column in lines if not lines.height or (column.cast(str) != "").any()
    )
    print_amounts(list(map(plain, shown.columns)), shown.iter_rows(), lines["currency"])
    if more > 0:
        say(f"... and {more:,} more. Raise --limit to see them.")
