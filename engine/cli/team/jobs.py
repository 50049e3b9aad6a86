"""`tieout jobs`."""

import sys
from collections.abc import Sequence
from pathlib import Path

from click import FloatRange, Group, argument, option
from click.exceptions import Exit

from engine import rules
from engine.cli import exits
from engine.cli.options import StoreOptions, json_option, limit_option, with_store
from engine.cli.printing import print_done, print_exactly, print_json, print_table, say, warn, when
from engine.workflow import jobs

group = Group("jobs", help="Run rule sets and position corrections on a schedule, or when files arrive.")

name_argument = argument("name", help="The job's name.")


@group.command()
@argument("file", type=Path, help="Its JSON file.")
@json_option
@with_store
def save(store: StoreOptions, file: Path, as_json: bool) -> None:
    """Check a job, and store it as the next version of its name."""
    saved = jobs.save_job(store.caller(), rules.read_document(file))
    due = f" It is next due at {when(saved.due)}." if saved.due else ""
    print_done(f"The job {saved.job.name} is stored as version {saved.version}.{due}", saved, as_json)


@group.command("list")
@json_option
@with_store
def list_(store: StoreOptions, as_json: bool) -> None:
    """List the jobs, with when each is due and how it last went."""
    found = jobs.list_jobs(store.caller())
    lines = (
        (s.job.name, s.job.trigger, s.due and when(s.due), s.job.place, s.last and s.last.status)
        for s in found
    )
    print_json(found) if as_json else print_table(("Job", "Runs", "Next", "Folder", "Last"), lines)


@group.command()
@name_argument
@json_option
@with_store
def show(store: StoreOptions, name: str, as_json: bool) -> None:
    """Print a job as JSON, ready to edit and save again."""
    print_exactly(jobs.find_job(store.caller(), name).body)


@group.command()
@name_argument
@json_option
@with_store
def remove(store: StoreOptions, name: str, as_json: bool) -> None:
    """Remove a job. Its history stays."""
    jobs.remove_job(store.caller(), name)
    print_done(f"Removed the job {name}.", {"removed": name}, as_json)


@group.command()
@argument("name", required=False, help="Only this job's.")
@limit_option(50)
@json_option
@with_store
def history(store: StoreOptions, name: str | None, limit: int, as_json: bool) -> None:
    """List what has come of the jobs, newest first."""
    found = jobs.list_attempts(store.caller(), name, limit)
    lines = ((when(each.at), each.job, each.status, each.day, each.run, each.message) for each in found)
    print_json(found) if as_json else print_table(("When", "Job", "Status", "As at", "Run", "Message"), lines)


@group.command()
@name_argument
@json_option
@with_store
def run(store: StoreOptions, name: str, as_json: bool) -> None:
    """Run one job now."""
    caller = store.caller()
    if seconds := jobs.find_job(caller, name).job.settle_seconds:
        warn(
            f"New files are watched for {seconds:g} s before they are taken, in case they are still growing."
        )
    _finish(jobs.run_job(caller, name), as_json)


@group.command()
@json_option
@with_store
def run_due(store: StoreOptions, as_json: bool) -> None:
    """Run every tenant's jobs that are due, and exit. It prints nothing if there is none."""
    _finish(jobs.run_due(store.caller()), as_json)


@group.command()
@option(
    "--every",
    type=FloatRange(0.1, 86_400),
    default=30,
    show_default=True,
    metavar="SECONDS",
    help="How often to look.",
)
@with_store
def scheduler(store: StoreOptions, every: float) -> None:
    """Run every tenant's jobs as they fall due, until stopped. Jobs under way are finished first."""
    for news in jobs.run_until_stopped(store.caller(), every):
        warn(str(news)) if isinstance(news, Exception) else say(_line(news))
        sys.stdout.flush()


def _finish(attempts: Sequence["jobs.Attempt"], as_json: bool) -> None:
    if attempts or as_json:
        print_done("\n".join(map(_line, attempts)), attempts, as_json)
    if any(attempt.status == "failed" for attempt in attempts):
        raise Exit(exits.GATE_FAILED)


def _line(attempt: "jobs.Attempt") -> str:
    about = " ".join(str(part) for part in (attempt.day, attempt.run) if part)
    return (
        f"{when(attempt.at)} {attempt.tenant}/{attempt.job} {attempt.status} {about}".rstrip()
        + f": {attempt.message}"
    )
