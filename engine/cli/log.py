"""`tieout log`, `tieout check`, `tieout purge` and `tieout backup`: looking after the store."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from engine.cli import exits
from engine.cli.options import Json, Limit, StoreOptions, with_store
from engine.cli.printing import print_done, print_json, print_table, say, when


@with_store
def log(
    store: StoreOptions,
    run: Annotated[str | None, Option(help="Only what happened to this run.")] = None,
    limit: Limit = 50,
    as_json: Json = False,
) -> None:
    """Show the end of the audit log."""
    from engine.workflow.integrity import audit_log

    events = audit_log(store.caller(), run, limit)
    lines = (
        (
            e.number,
            when(e.at),
            e.actor,
            e.action,
            e.run,
            ", ".join(f"{k}: {v}" for k, v in e.details.items() if v),
        )
        for e in events
    )
    print_json(events) if as_json else print_table(("Entry", "When", "By", "Action", "Run", "Details"), lines)


@with_store
def check(store: StoreOptions, as_json: Json = False) -> None:
    """Check the audit log's chain, and every record and stored file against it."""
    from engine.workflow.integrity import check_store

    changes = check_store(store.caller())
    if as_json:
        print_json({"intact": not changes, "changes": changes})
    else:
        say("\n".join(changes) or "The audit log, the records and the stored files are as they were written.")
    if changes:
        raise Exit(exits.VERIFICATION_FAILED)


@with_store
def purge(store: StoreOptions, as_json: Json = False) -> None:
    """Delete kept workbooks that are past the profile's retention. Each can be made again."""
    from engine.workflow.kept import purge_kept_files

    count = purge_kept_files(store.caller())
    print_done(f"Kept files purged: {count:,}.", {"purged": count}, as_json)


@with_store
def backup(
    store: StoreOptions, file: Annotated[Path, Argument(help="A new file.")], as_json: Json = False
) -> None:
    """Copy a SQLite store, safely, even while it is in use."""
    from engine.workflow.integrity import back_up

    back_up(store.caller(), file)
    print_done(f"Wrote {file}.", {"path": str(file)}, as_json)
