"""`tieout log`, `check`, `rekey`, `purge` and `backup`: looking after the store."""

from collections.abc import Mapping
from pathlib import Path

from click import argument, command, option
from click.exceptions import Exit

from engine.cli import exits
from engine.cli.options import StoreOptions, json_option, limit_option, reason_option, with_store
from engine.cli.printing import print_done, print_json, print_table, say, when
from engine.workflow import close, history


@command()
@option("--run", help="Only what happened to this run.")
@limit_option(50)
@json_option
@with_store
def log(store: StoreOptions, run: str | None, limit: int, as_json: bool) -> None:
    """Show the end of the audit log."""
    events = close.audit_log(store.caller(), run, limit)
    lines = ((e.number, when(e.at), e.actor, e.action, e.run, _in_a_line(e.details)) for e in events)
    print_json(events) if as_json else print_table(("Entry", "When", "By", "Action", "Run", "Details"), lines)


@command()
@option("--head", help="A hash from a sign-off or pack, which the log must have.")
@json_option
@with_store
def check(store: StoreOptions, head: str | None, as_json: bool) -> None:
    """Check the audit log's chain, and every record and stored file against it."""
    changes = close.check_store(store.caller(), head=head)
    if as_json:
        print_json({"intact": not changes, "changes": changes})
    else:
        intact = "The audit log, the records and the stored files are as they were written."
        say("\n".join(changes or [intact, *close.key_notes(store.caller())]))
    if changes:
        raise Exit(exits.VERIFICATION_FAILED)


@command()
@reason_option
@json_option
@with_store
def rekey(store: StoreOptions, reason: str, as_json: bool) -> None:
    """Accept the audit log as it stands, after its key was lost or changed. This goes on the record."""
    count = close.rekey(store.caller(), reason)
    told = f"Audit logs accepted with this key: {count:,}." if count else "This key has signed every log."
    print_done(told, {"accepted": count}, as_json)


@command()
@json_option
@with_store
def purge(store: StoreOptions, as_json: bool) -> None:
    """Delete saved workbooks that are past the profile's retention. Each can be made again."""
    count = history.purge_saved_reports(store.caller())
    print_done(f"Saved workbooks deleted: {count:,}.", {"purged": count}, as_json)


@command()
@argument("file", type=Path, help="A new file.")
@json_option
@with_store
def backup(store: StoreOptions, file: Path, as_json: bool) -> None:
    """Copy a SQLite store, safely, even while it is in use."""
    close.back_up(caller := store.caller(), file)
    told = f"Wrote {file}. Checking it needs the key in {caller.store.key.origin}: keep a copy apart from it."
    print_done(told, {"path": str(file)}, as_json)


def _in_a_line(details: Mapping[str, object]) -> str:
    return ", ".join(f"{name}: {value}" for name, value in details.items() if value)
