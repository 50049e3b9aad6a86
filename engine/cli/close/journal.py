"""`tieout journal`: a run's entries, for the ledger."""

from dataclasses import asdict
from pathlib import Path
from typing import get_args

from click import Choice, command, option

from engine import workflow
from engine.cli.close.report import check_ending
from engine.cli.inputs import run_id_argument
from engine.cli.options import StoreOptions, json_option, reason_option, with_store
from engine.cli.printing import print_amounts, print_done, print_json, print_table, say, warn, when
from engine.errors import NotFoundError, UsageError
from engine.model.entry import DateOrder, JournalExport, JournalFormat, JournalLayout
from engine.workflow import close, history

_SHOWN = ("entry", "date", "account", "debit", "credit", "currency", "reference", "memo")
_ONE_OF = "--preview, --list, --again, --whole and --discard"


@command()
@run_id_argument
@option("--out", type=Path, metavar="FILE", help="The file to write.")
@option("--layout", type=Choice(get_args(JournalLayout)), help="A ledger's import file, or plain CSV.")
@option("--dates", type=Choice(get_args(DateOrder)), help="How QuickBooks or NetSuite is set to read dates.")
@option("--currency", metavar="CODE", help="Only the entries in this currency.")
@option("--preview", is_flag=True, help="Show what would be exported, and stop.")
@option("--list", "listed", is_flag=True, help="List the exports of the run's date.")
@option("--again", type=int, metavar="EXPORT", help="Write an earlier export again.")
@option("--whole", is_flag=True, help="Write every entry, and record no export.")
@option("--discard", type=int, metavar="EXPORT", help="Take back an export that was never imported.")
@reason_option
@json_option
@with_store
def journal(
    store: StoreOptions,
    run: str,
    out: Path | None,
    layout: JournalLayout | None,
    dates: DateOrder | None,
    currency: str | None,
    preview: bool,
    listed: bool,
    again: int | None,
    whole: bool,
    discard: int | None,
    reason: str,
    as_json: bool,
) -> None:
    """Export the journal entries that the ledger has not been given yet.

    The first export of a date has its whole journal. A later one has only the correction.
    """
    if sum((preview, listed, again is not None, whole, discard is not None)) > 1:
        raise UsageError(f"Choose one of {_ONE_OF}.")
    if (out is None) != (preview or listed or discard is not None):
        raise UsageError("Give --out FILE, or else one of --preview, --list and --discard.")
    if (currency and (whole or again is not None)) or (whole and (dates or layout not in (None, "csv"))):
        raise UsageError("--whole writes every entry as plain CSV, and --again all that its export had.")
    caller, form = store.caller(), JournalFormat(layout or "csv", dates or "ymd")
    if discard is not None:
        discarded = close.discard_export(caller, _found(caller, run, discard).number, reason)
        return print_done(f"Discarded export {discard}. Its entries go in the next one.", discarded, as_json)
    if out is None:
        return _list(caller, run, as_json) if listed else _preview(caller, run, as_json)
    check_ending(out, ".csv")
    if whole:
        said = "It is the whole journal, and may have entries that were exported before."
        return _write(out, close.journal_csv(caller, run), [said], None, as_json)
    if again is not None:
        export = _found(caller, run, again)
        form = JournalFormat(layout or export.layout, dates or ("ymd" if layout else export.dates))
        said = f"It repeats export {again} of {when(export.at)}. Import it only if that one never was."
        return _write(out, close.exported_file(caller, again, form), [said], export, as_json)
    return _export(caller, run, out, form, currency, as_json)


def warn_if_exported(caller: "workflow.Caller", run: str) -> None:
    """For a run that has just been withdrawn."""
    if any(not export.discarded for export in close.journal_exports(caller, run)):
        own = history.find_run(caller, run)
        standing = history.list_runs(caller, own.rule_set, own.account, limit=None)
        run = next((each.id for each in standing if each.day == own.day), run)
        warn(f"This date's journal was exported. `tieout journal {run} --out FILE` gives the correction.")


def _export(
    caller: "workflow.Caller", run: str, out: Path, form: JournalFormat, currency: str | None, as_json: bool
) -> None:
    """With nothing new the file has no entries, so that a program which imports it posts none twice."""
    from engine.render.files import drafted

    if out.is_dir():
        raise UsageError(f"{out} is a folder. Give the name of a file.")
    with drafted(out) as draft:
        draft.touch()  # Nothing is recorded for a file that cannot be written.
        export = close.export_journal(caller, run, form, currency)
        content = close.exported_file(caller, export.number) if export else close.empty_journal_file(form)
        draft.write_bytes(content)
    if export:
        said = [export.sentence, *export.notes]
    elif earlier := [each.number for each in close.journal_exports(caller, run) if not each.discarded]:
        said = [f"It has no entries: nothing is new since export {earlier[-1]}."]
        said.append(f"`tieout journal {run} --again {earlier[-1]} --out FILE` writes that one again.")
    else:
        said = ["The run has no entries."]
    _tell(out, content, said, export, as_json)


def _write(out: Path, content: bytes, said: list[str], export: JournalExport | None, as_json: bool) -> None:
    from engine.render.files import write_whole

    write_whole(out, content)
    _tell(out, content, said, export, as_json)


def _tell(out: Path, content: bytes, said: list[str], export: JournalExport | None, as_json: bool) -> None:
    document = {"path": str(out), "bytes": len(content), "export": export and asdict(export), "notes": said}
    print_done(f"Wrote {out}. " + "\n".join(said), document, as_json)


def _found(caller: "workflow.Caller", run: str, number: int) -> JournalExport:
    for export in close.journal_exports(caller, run):
        if export.number == number:
            return export
    raise NotFoundError(f"This run's date has no export {number}. `tieout journal {run} --list` shows them.")


def _preview(caller: "workflow.Caller", run: str, as_json: bool) -> None:
    pending = close.pending_journal(caller, run)
    if as_json:
        return print_json(vars(pending) | {"lines": pending.lines.rows(named=True)})
    if pending.entries:
        lines = pending.lines.select(_SHOWN)
        print_amounts([name.capitalize() for name in _SHOWN], lines.rows(), lines["currency"])
    return say("\n".join([pending.sentence, *pending.notes]))


def _list(caller: "workflow.Caller", run: str, as_json: bool) -> None:
    exports = close.journal_exports(caller, run)
    headers = ("Export", "When", "By", "Layout", "Entries", "Corrections", "Discarded")
    lines = (
        (str(e.number), when(e.at), e.actor, e.layout, e.entries, e.corrections, "yes" * e.discarded)
        for e in exports
    )
    print_json(exports) if as_json else print_table(headers, lines)
