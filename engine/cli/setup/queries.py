"""`tieout queries`."""

from datetime import date
from pathlib import Path

from click import Group, argument, option

from engine import rules
from engine.cli.close.report import check_ending
from engine.cli.inputs import first_day_option, parse_day
from engine.cli.options import StoreOptions, json_option, with_store
from engine.cli.printing import print_done, print_exactly, print_json, print_table, when
from engine.workflow import queries

group = Group("queries", help="Save SQL queries that give a source its rows, and try them.")

name_argument = argument("name", help="The query's name.")


@group.command()
@argument("file", type=Path, help="Its JSON file.")
@json_option
@with_store
def save(store: StoreOptions, file: Path, as_json: bool) -> None:
    """Check a query, and store it as the next version of its name."""
    saved = queries.save_query(store.caller(), rules.read_document(file))
    print_done(f"The query {saved.query.name} is stored as version {saved.version}.", saved, as_json)


@group.command("list")
@json_option
@with_store
def list_(store: StoreOptions, as_json: bool) -> None:
    """List the queries."""
    found = queries.list_queries(store.caller())
    lines = ((s.query.name, s.query.url_variable, s.version, when(s.at), s.actor) for s in found)
    print_json(found) if as_json else print_table(("Query", "Database", "Version", "Saved", "By"), lines)


@group.command()
@name_argument
@json_option
@with_store
def show(store: StoreOptions, name: str, as_json: bool) -> None:
    """Print a query as JSON, ready to edit and save again."""
    print_exactly(queries.find_query(store.caller(), name).body)


@group.command()
@name_argument
@json_option
@with_store
def remove(store: StoreOptions, name: str, as_json: bool) -> None:
    """Remove a query. Runs keep the rows that it gave them."""
    queries.remove_query(store.caller(), name)
    print_done(f"Removed the query {name}.", {"removed": name}, as_json)


@group.command()
@name_argument
@option("--date", "day", type=parse_day, required=True, metavar="YYYY-MM-DD", help="The period's last day.")
@option("--out", type=Path, required=True, metavar="FILE", help="The Parquet file to write.")
@first_day_option
@json_option
@with_store
def fetch(
    store: StoreOptions, name: str, day: date, out: Path, first_day: date | None, as_json: bool
) -> None:
    """Write a query's rows for a period to a file, for `inspect` or `match`."""
    from engine.render.files import write_whole

    check_ending(out, ".parquet")
    caller = store.caller()
    period = queries.period_up_to(caller, day, first_day)
    write_whole(out, queries.fetch_rows(caller, name, period).content)
    facts = {"file": str(out), "first_day": period.first_day, "last_day": period.last_day}
    print_done(f"Wrote the rows from {period.first_day} to {period.last_day} to {out}.", facts, as_json)
