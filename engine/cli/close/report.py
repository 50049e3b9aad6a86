"""`tieout report` and `tieout worksheet`: a stored run as files for other people."""

from pathlib import Path

from click import Group, argument, command, option

from engine.cli.inputs import run_id_argument
from engine.cli.options import StoreOptions, json_option, with_store
from engine.cli.printing import print_done, print_json, say, warn
from engine.errors import UsageError
from engine.workflow import close, runs

out_file_option = option("--out", type=Path, required=True, metavar="FILE", help="The file to write.")
full_cards_option = option(
    "--full-card-numbers", "full_cards", is_flag=True, help="Do not mask card numbers. This is logged."
)

worksheet = Group("worksheet", help="Send open items out to be answered, and take the answers back.")


@command()
@run_id_argument
@out_file_option
@full_cards_option
@json_option
@with_store
def report(store: StoreOptions, run: str, out: Path, full_cards: bool, as_json: bool) -> None:
    """Write a run's workbook."""
    check_ending(out, ".xlsx")
    close.write_workbook(store.caller(), run, out, full_cards)
    _say_written(out, as_json)


@worksheet.command()
@run_id_argument
@out_file_option
@option("--location", help="Only this location's items.")
@json_option
@with_store
def export(store: StoreOptions, run: str, out: Path, location: str | None, as_json: bool) -> None:
    """Write a worksheet of a run's open items."""
    from engine.render.files import write_whole

    check_ending(out, ".xlsx")
    if out.exists():
        raise UsageError(f"{out} is there already, and may hold somebody's answers. Choose another name.")
    write_whole(out, close.worksheet(store.caller(), run, location))
    _say_written(out, as_json)


@worksheet.command("import")
@argument("file", type=Path, help="A worksheet that has been filled in.")
@json_option
@with_store
def import_(store: StoreOptions, file: Path, as_json: bool) -> None:
    """Record a worksheet's answers as decisions."""
    imported = close.import_worksheet(store.caller(), runs.read_file(file))
    if as_json:
        return print_json(imported)
    for line in imported.skipped:
        warn(f"Skipped. {line}")
    return say(imported.sentence)


def check_ending(out: Path, *endings: str, option: str = "--out") -> None:
    if out.suffix.lower() not in endings:
        raise UsageError(
            f"{option} takes a file whose name ends in {' or '.join(endings)}, and was given {out}."
        )


def _say_written(out: Path, as_json: bool) -> None:
    print_done(f"Wrote {out}.", {"path": str(out), "bytes": out.stat().st_size}, as_json)
