"""`tieout positions`."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path

from click import Group, argument, option

from engine.cli.inputs import parse_day
from engine.cli.options import StoreOptions, json_option, limit_option, reason_option, with_store
from engine.cli.printing import print_done, print_json, print_table, say, when
from engine.workflow import positions, runs

group = Group("positions", help="Keep a book of positions in line with a custodian's files.")

file_argument = argument("file", type=Path, help="A file with a line for each instrument, and its quantity.")
template_option = option("--template", help="A stored template with the fields instrument and quantity.")
day_option = option(
    "--date", "day", type=parse_day, metavar="YYYY-MM-DD", help="The file's date, if its name has none."
)


@group.command()
@file_argument
@template_option
@json_option
@with_store
def load(store: StoreOptions, file: Path, template: str | None, as_json: bool) -> None:
    """Load an empty book from your own records."""
    count = positions.open_book(store.caller(), _statement(file, template))
    print_done(f"Positions loaded: {count:,}.", {"loaded": count}, as_json)


@group.command()
@json_option
@with_store
def book(store: StoreOptions, as_json: bool) -> None:
    """List the book."""
    held = positions.load_book(store.caller())
    print_json(held.to_dicts()) if as_json else print_table(("Instrument", "Quantity"), held.iter_rows())


@group.command()
@file_argument
@template_option
@day_option
@json_option
@with_store
def compare(store: StoreOptions, file: Path, template: str | None, day: date | None, as_json: bool) -> None:
    """Show where a custodian's file and the book disagree. It changes nothing."""
    deltas = positions.compare_positions(store.caller(), _statement(file, template, day))
    _print(deltas, f"In agreement: {deltas.agreeing:,}.", as_json)


@group.command()
@file_argument
@template_option
@day_option
@json_option
@with_store
def apply(store: StoreOptions, file: Path, template: str | None, day: date | None, as_json: bool) -> None:
    """Correct the book to a custodian's file, and show what is left to decide."""
    deltas = positions.apply_corrections(store.caller(), _statement(file, template, day))
    _print(deltas, f"Corrections made: {deltas.corrected:,}.", as_json)


@group.command()
@file_argument
@argument("instruments", nargs=-1, required=True, help="Instruments that the file leaves out.")
@reason_option
@template_option
@day_option
@json_option
@with_store
def close(
    store: StoreOptions,
    file: Path,
    instruments: Sequence[str],
    reason: str,
    template: str | None,
    day: date | None,
    as_json: bool,
) -> None:
    """Set to zero positions that a custodian's file leaves out."""
    count = positions.close_missing(store.caller(), _statement(file, template, day), instruments, reason)
    print_done(f"Positions set to zero: {count:,}.", {"closed": count}, as_json)


@group.command()
@option(
    "--after", type=int, default=0, show_default=True, help="The number of the last event that you have read."
)
@limit_option(1_000)
@json_option
@with_store
def events(store: StoreOptions, after: int, limit: int, as_json: bool) -> None:
    """List the PositionChanged events after a cursor, in order."""
    found = positions.position_events(store.caller(), after, limit)
    lines = (
        (e.number, when(e.at), e.instrument, e.previous, e.quantity, e.origin, e.actor, e.file, e.reason)
        for e in found
    )
    headers = ("Event", "When", "Instrument", "From", "To", "Origin", "By", "File", "Reason")
    print_json(found) if as_json else print_table(headers, lines)


def _statement(file: Path, template: str | None, day: date | None = None) -> "positions.HoldingsFile":
    return positions.HoldingsFile(runs.read_file(file), template, day)


def _print(deltas: "positions.Deltas", headline: str, as_json: bool) -> None:
    if as_json:
        return print_json(vars(deltas) | {"rows": deltas.rows.to_dicts()})
    if deltas.rows.height:
        print_table([name.capitalize() for name in deltas.rows.columns], deltas.rows.iter_rows())
    return say(f"{headline} {deltas.why_moved}".strip())
