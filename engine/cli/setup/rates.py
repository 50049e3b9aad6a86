"""`tieout rates`."""

from pathlib import Path

from click import Group, argument, option

from engine.cli.options import StoreOptions, json_option, with_store
from engine.cli.printing import print_done, print_json, print_table, say
from engine.model.words import counted
from engine.workflow import runs, setup

rates = Group("rates", help="The stored table of exchange rates, which runs use unless given a file.")


@rates.command("import")
@argument("file", type=Path, help="Columns date, from, to and rate, or the ECB's history file.")
@option("--correct", is_flag=True, help="Let the file change rates that are stored.")
@json_option
@with_store
def import_(store: StoreOptions, file: Path, correct: bool, as_json: bool) -> None:
    """Add a file's rates to the table, as its next version."""
    if added := setup.import_rates(store.caller(), runs.read_file(file), correct):
        sentence = f"Saved {counted(added.rates, 'rate')} as version {added.version} of the table."
        print_done(sentence, {"version": added.version, "rates": added.rates}, as_json)
    else:
        print_done("The table has all of these rates already.", {"version": None, "rates": 0}, as_json)


@rates.command("list")
@option("--version", type=int, help="The table as it stood at this version.")
@json_option
@with_store
def list_(store: StoreOptions, version: int | None, as_json: bool) -> None:
    """List the pairs of currencies that have rates. With --json, give every rate."""
    table = setup.load_rates(store.caller(), version)
    if as_json:
        print_json(table.document)
    elif table:
        lines = ((p.pair, p.rates, p.first, p.last, p.latest) for p in setup.quoted_pairs(table))
        print_table(("Pair", "Rates", "From", "To", "Latest"), lines)
    else:
        say("There are no rates. Add some with `tieout rates import FILE`.")


@rates.command()
@json_option
@with_store
def versions(store: StoreOptions, as_json: bool) -> None:
    """List the table's versions, newest first."""
    found = setup.rates_versions(store.caller())
    lines = ((each.version, each.rates, each.note, each.actor, each.at) for each in found)
    print_json(found) if as_json else print_table(("Version", "Rates", "Note", "By", "At"), lines)


@rates.command()
@json_option
@with_store
def clear(store: StoreOptions, as_json: bool) -> None:
    """Empty the table. Each stored run keeps the rates that it used."""
    version = setup.clear_rates(store.caller()).version
    print_done("There are no rates now.", {"version": version, "rates": 0}, as_json)
