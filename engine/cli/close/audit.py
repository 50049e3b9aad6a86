"""`tieout audit`, `tieout verify` and `tieout notebook`."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from click import IntRange, argument, command, option
from click.exceptions import Exit

from engine.cli import exits
from engine.cli.close.report import check_ending, full_cards_option, out_file_option
from engine.cli.inputs import run_id_argument
from engine.cli.options import StoreOptions, json_option, with_store
from engine.cli.printing import print_done, print_json, warn
from engine.errors import NotFoundError, UsageError
from engine.workflow import close

HEADLINES = {
    "verified": "Verified.",
    "changed": "NOT VERIFIED: the record has changed, or is not signed with this key.",
    "replays_differently": "NOT VERIFIED: this version replays the run differently.",
}


@command()
@run_id_argument
@option("--out", type=Path, required=True, metavar="DIR", help="A new or empty folder for the pack.")
@option("--seed", type=IntRange(0, 2**32 - 1), default=1, show_default=True, help="Chooses the sample.")
@option(
    "--sample-size",
    type=IntRange(1, 200),
    default=25,
    show_default=True,
    help="Matches to sample in each stage.",
)
@full_cards_option
@json_option
@with_store
def audit(
    store: StoreOptions, run: str, out: Path, seed: int, sample_size: int, full_cards: bool, as_json: bool
) -> None:
    """Write a run's evidence pack, after checking that everything in it ties."""
    try:
        seal = close.write_pack(store.caller(), run, out, full_cards, seed, sample_size)
    except close.VerificationError as error:
        failure = {"code": error.code, "message": str(error)}
        print_json({"error": failure}) if as_json else warn(f"{error.code}: {error}")
        raise Exit(exits.VERIFICATION_FAILED) from None
    first = close.PAGE if (out / close.PAGE).exists() else close.NOT_REPLAYED
    told = f"Wrote {out}. Start with {first}.\nIts seal, to be handed over separately, is {seal}."
    print_done(told, {"path": str(out), "seal": seal}, as_json)


@command()
@argument("run", metavar="RUN|DIR", help="A stored run, or an evidence pack's folder.")
@option("--seal", help="The seal that the pack was handed over with.")
@json_option
@with_store
def verify(store: StoreOptions, run: str, seal: str | None, as_json: bool) -> None:
    """Replay a stored run or an evidence pack, and check that nothing in its record has changed."""
    if Path(run).is_dir():
        verdict = close.verify_pack(Path(run), seal)
    elif seal or not run.isalnum():
        raise NotFoundError(f"{run} is not a folder. A pack that came as a zip must be unpacked first.")
    else:
        verdict = close.verify_run(store.caller(), run)
    told = "\n  ".join([HEADLINES[verdict.status], *verdict.problems, *verdict.notes])
    print_done(told, {"ok": verdict.ok, **asdict(verdict)}, as_json)
    if not verdict.ok:
        raise Exit(exits.VERIFICATION_FAILED)


@command()
@argument("name", help="explore, reconcile, variance, rollup or audit.")
@out_file_option
@option("-p", "--parameter", "given", multiple=True, metavar="NAME=VALUE", help="Repeat it for each.")
@json_option
@with_store
def notebook(store: StoreOptions, name: str, out: Path, given: Sequence[str], as_json: bool) -> None:
    """Execute one of the notebooks on the store, to an .ipynb or an .html file."""
    check_ending(out, ".ipynb", ".html")
    close.run_notebook(store.caller(), name, dict(map(_parameter, given)), out)
    print_done(f"Wrote {out}.", {"path": str(out)}, as_json)


def _parameter(given: str) -> tuple[str, object]:
    """Only an object is read as JSON, since a run's id may look like a number."""
    name, _, value = given.partition("=")
    try:
        return name, json.loads(value) if value.startswith("{") else value
    except ValueError:
        raise UsageError(f"The parameter {name} starts with a brace, and is not JSON.") from None
