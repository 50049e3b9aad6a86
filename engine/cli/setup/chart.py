"""`tieout chart`."""

from pathlib import Path

from click import Group, argument

from engine import rules
from engine.cli.options import StoreOptions, json_option, with_store
from engine.cli.printing import print_done, print_json, print_table, say
from engine.model.words import counted
from engine.workflow import runs, setup

chart = Group("chart", help="The chart of accounts, which postings are checked against.")


@chart.command("import")
@argument("file", type=Path, help="The ledger's export, or any list of codes and names.")
@json_option
@with_store
def import_(store: StoreOptions, file: Path, as_json: bool) -> None:
    """Replace the chart of accounts with a file's."""
    found = setup.chart_in(runs.read_file(file))
    version, count = setup.save_chart(store.caller(), found), len(found.accounts)
    sentence = f"Saved {counted(count, 'account')} as version {version} of the chart."
    print_done(sentence, {"version": version, "accounts": count}, as_json)


@chart.command("list")
@json_option
@with_store
def list_(store: StoreOptions, as_json: bool) -> None:
    """List the chart's accounts."""
    accounts = setup.load_chart(store.caller()).accounts
    if as_json:
        print_json(accounts)
    elif accounts:
        print_table(("Code", "Name", "Type"), ((each.code, each.name, each.type) for each in accounts))
    else:
        say("There is no chart, so any text is an account. Add one with `tieout chart import FILE`.")


@chart.command()
@json_option
@with_store
def clear(store: StoreOptions, as_json: bool) -> None:
    """Do without a chart, so that any text is an account."""
    version = setup.save_chart(store.caller(), rules.Chart())
    print_done("There is no chart now.", {"version": version, "accounts": 0}, as_json)
