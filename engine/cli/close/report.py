"""`tieout report` and `tieout worksheet`: a stored run as files for other people."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from engine.cli.inputs import RunId
from engine.cli.options import Json, StoreOptions, with_store
from engine.cli.printing import print_done, print_json, say, warn
from engine.errors import UsageError
from engine.workflow import close, runs

OutFile = Annotated[Path, Option("--out", metavar="FILE", help="The file to write.")]
FullCards = Annotated[bool, Option("--full-card-numbers", help="Do not mask card numbers. This is logged.")]

worksheet = Typer(name="worksheet", help="Send open items out to be answered, and take the answers back.")


@with_store
def report(
    store: StoreOptions, run: RunId, out: OutFile, full_cards: FullCards = False, as_json: Json = False
) -> None:
    """Write a run's workbook."""
    check_ending(out, ".xlsx")
    close.write_workbook(store.caller(), run, out, full_cards)
    _say_written(out, as_json)


@worksheet.command()
@with_store
def export(
    store: StoreOptions,
    run: RunId,
    out: OutFile,
    location: Annotated[str | None, Option(help="Only this location's items.")] = None,
    as_json: Json = False,
) -> None:
    """Write a worksheet of a run's open items."""
    from engine.render.files import write_whole

    check_ending(out, ".xlsx")
    if out.exists():
        raise UsageError(f"{out} is there already, and may hold somebody's answers. Choose another name.")
    write_whole(out, close.worksheet(store.caller(), run, location))
    _say_written(out, as_json)


@worksheet.command("import")
@with_store
def import_(
    store: StoreOptions,
    file: Annotated[Path, Argument(help="A worksheet that has been filled in.")],
    as_json: Json = False,
) -> None:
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
