"""Evidence packs, verification, and notebooks on the store."""

import io
import json
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZipFile

from sqlmodel import col

from engine.audit import pack
from engine.audit.verify import Verification, verify_records, verify_replay
from engine.errors import TieoutError
from engine.model.summary import summary_from
from engine.pipeline.stored import StoredManifest, replay
from engine.render.exports import OutputError
from engine.render.files import drafted
from engine.render.masking import masked_text
from engine.render.report import RunReport
from engine.rules.document import Document
from engine.store.tables import AuditEvent
from engine.store.transaction import hashed_content
from engine.version import __version__
from engine.workflow.access import Caller, Role, reading, writing
from engine.workflow.accounts.itemised import item_blocks, itemised
from engine.workflow.close.integrity import check_store, key_notes
from engine.workflow.close.reports import Statements, opened_report, whole_journal, workbook, write_unsaved
from engine.workflow.history.large import opened_manifest, stored_outcomes
from engine.workflow.history.parts import manifest_as_stored
from engine.workflow.history.series import run_record, series_of
from engine.workflow.queue.decided import load_attachment

SAMPLE_SIZE = 25


class VerificationError(TieoutError):
    code = "VERIFICATION_FAILED"


def verify_run(caller: Caller, run_id: str) -> Verification:
    """Whether the run is as it was stored, and replays alike. Only an intact record is worth replaying."""
    if changes := check_store(caller, run_id):
        return Verification("changed", changes)
    with reading(caller) as tx:
        run = run_record(tx, run_id)
    summary, outcomes = summary_from(run.summary), partial(stored_outcomes, caller, run)
    with opened_manifest(caller, run) as (manifest, runner):
        verification = verify_replay(
            summary, _stored(caller, run.id).sha256, outcomes, partial(replay, runner, manifest)
        )
    intact = ["The audit log, the records and this run's stored files are as they were written."]
    return verification.with_notes(*(intact if verification.ok else ()), *key_notes(caller))


def gather(caller: Caller, run_id: str, folder: Path, full_card_numbers: bool = False) -> RunReport:
    """A pack's records, which are what the audit notebook reads."""
    with _gathered(caller, run_id, folder, full_card_numbers) as (report, _):
        return report


@contextmanager
def _gathered(
    caller: Caller, run_id: str, folder: Path, full_card_numbers: bool
) -> Iterator[tuple[RunReport, Statements]]:
    """The report stays open, since putting a large run in blocks takes a while."""
    if changes := check_store(caller, run_id):
        raise VerificationError(
            "\n  ".join(["The store does not pass its check, so it is no evidence:", *changes])
        )
    with reading(caller) as tx:
        run = run_record(tx, run_id)
    with opened_report(caller, run.id) as report:
        statements = list(itemised(caller, report))
        attached = [each.number for each in report.decisions if each.attachment]
        with opened_manifest(caller, run) as (manifest, runner):
            evidence = pack.Evidence(
                report=report,
                stored=_stored(caller, run.id),
                manifest=manifest,
                runner=runner,
                statements=[(each, item_blocks(caller, report, each.figures)) for each, _ in statements],
                log=_log_of_run(caller, report, full_card_numbers),
                log_end=_log_end(caller),
                attachments=((number, load_attachment(caller, number)) for number in attached),
            )
            pack.write_records(folder, evidence, full_card_numbers)
        yield report, statements


def write_pack(
    caller: Caller,
    run_id: str,
    folder: Path,
    full_card_numbers: bool = False,
    seed: int = 1,
    sample_size: int = SAMPLE_SIZE,
) -> str:
    """Gives the pack's seal. If anything does not tie, there is no pack."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise OutputError(f"{folder} is not an empty folder. A pack needs one to itself.")
    with drafted(folder) as draft:
        draft.mkdir()
        with _gathered(caller, run_id, draft, full_card_numbers) as (report, statements):
            _add_reports(caller, report, statements, draft, full_card_numbers)
        _add_checks(report, draft, {"seed": seed, "sample_size": sample_size})
        seal = pack.seal(draft)
    with writing(caller, Role.VIEWER) as tx:
        tx.log("pack.made", report.run.id, sha256=seal, full_card_numbers=full_card_numbers)
    return seal


def pack_zip(caller: Caller, run_id: str) -> bytes:
    """The pack as one file, for a download."""
    with TemporaryDirectory() as scratch, ZipFile(content := io.BytesIO(), "w", ZIP_DEFLATED) as archive:
        write_pack(caller, run_id, folder := Path(scratch) / "evidence")
        for path in sorted(folder.rglob("*")):
            archive.write(path, path.relative_to(scratch))
    return content.getvalue()


def run_notebook(caller: Caller, name: str, parameters: Mapping[str, object], out: Path) -> None:
    """The notebook opens the store as a local user does, under the caller's name."""
    from engine.render.notebooks import execute, page_of

    with reading(caller, Role.SUPERADMIN):
        url = caller.store.engine.url.render_as_string(hide_password=False)
    env = {"TIEOUT_DB": url, "TIEOUT_TENANT": caller.tenant, "TIEOUT_ACTOR": caller.actor}
    with drafted(out) as draft:
        execute(name, parameters, draft, Path.cwd(), env)
        if out.suffix.lower() == ".html":
            draft.write_bytes(page_of(draft, name))


def _add_reports(
    caller: Caller, report: RunReport, statements: Statements, folder: Path, full_card_numbers: bool
) -> None:
    with (folder / pack.WORKBOOK).open("w+b") as file:
        if report.result.is_in_blocks:
            write_unsaved(caller, report, statements, file, full_card_numbers)
        else:
            file.write(workbook(caller, report.run.id, full_card_numbers))
    if report.run.state == "current":
        (folder / pack.JOURNAL).write_bytes(whole_journal(caller, report))


def _add_checks(report: RunReport, folder: Path, sample: Mapping[str, int]) -> None:
    """An earlier version's run that replays differently still gets its pack, for that version to verify."""
    from engine.render.notebooks import NotebookError, execute, page_of

    if report.run.tool_version != __version__:
        with closing(pack.Pack(folder)) as opened:
            found = verify_records(opened)
        if found.status == "replays_differently":
            told = ["This version replays the run differently.", *found.problems, *found.notes, ""]
            (folder / pack.NOT_REPLAYED).write_bytes(masked_text("\n".join(told)).encode())
            return
    try:
        execute("audit", {"pack": ".", **sample}, folder / pack.NOTEBOOK, folder, {})
    except NotebookError as error:
        raise VerificationError(str(error)) from None
    (folder / pack.PAGE).write_bytes(page_of(folder / pack.NOTEBOOK, masked_text(report.heading)))


def _stored(caller: Caller, run_id: str) -> StoredManifest:
    with reading(caller) as tx:
        return manifest_as_stored(tx, run_record(tx, run_id))


def _log_end(caller: Caller) -> Document:
    notes = list(map(masked_text, key_notes(caller)))
    with reading(caller) as tx:
        return {"entries": tx.tenant.events, "head": tx.tenant.head, "notes": notes}


def _log_of_run(caller: Caller, report: RunReport, full_card_numbers: bool) -> list[Document]:
    """The entries of the run's revisions and of its period's sign-off, as they were hashed."""
    with reading(caller, Role.FINANCE_ADMIN if full_card_numbers else Role.VIEWER) as tx:
        revisions = series_of(tx, run_record(tx, report.run.id)).revisions
        runs = {each.id for each in revisions if each.day == report.run.day}
        events = tx.find(AuditEvent, col(AuditEvent.run).in_(runs | {s.run for s in report.period.steps}))
        entries = [hashed_content(event) | {"hash": event.hash} for event in events]
    texts = (json.dumps(entry["details"], ensure_ascii=False) for entry in entries)
    marks = ({} if full_card_numbers or masked_text(text) == text else {"masked": True} for text in texts)
    return [entry | mark for entry, mark in zip(entries, marks, strict=True)]
