"""Giving the journal to the ledger. Each export is recorded, so that the next has only what has changed."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from datetime import date
from itertools import product

import polars as pl

from engine.accounting.corrections import NO_LINES, as_posted, references_in, still_to_post
from engine.errors import NotFoundError, UsageError
from engine.model.entry import JournalExport, JournalFormat, entries_in_words, exports_in_words
from engine.model.frames.columns import stacked
from engine.model.frames.outcome import SIDES
from engine.model.statement import POSTED
from engine.render.journal import as_entries, charted, named_lines
from engine.render.ledgers import check_format, entries_that_fit, journal_file
from engine.render.masking import masked
from engine.rules.chart import Chart
from engine.store.blobs import get_blob, put_blob
from engine.store.frames import frame_from, parquet_bytes
from engine.store.packing import pack
from engine.store.tables import ExportRecord, InSeries, RunRecord
from engine.store.transaction import Transaction
from engine.workflow.access import Caller, ConflictError, Role, checked_note, reading, require, writing
from engine.workflow.close.reports import refuse_if_out_of_date, report_in_parts
from engine.workflow.history.large import result_in_parts
from engine.workflow.history.runs import load_result
from engine.workflow.history.series import Series, run_record, series_of
from engine.workflow.queue.decided import place_of
from engine.workflow.setup.documents import stored_chart

LINES, FILE = "journal lines", "journal file"
_WITHDRAWN = "withdrawn"
_PLAIN = JournalFormat()


@dataclass(frozen=True)
class PendingJournal:
    """What an export would hold now. `lines` has `Entry`'s columns, and `follows` the exports before it."""

    lines: pl.DataFrame = field(repr=False)
    entries: int
    corrections: int
    follows: list[int]
    notes: list[str]

    @property
    def is_correction(self) -> bool:
        return bool(self.follows and self.entries)

    @property
    def sentence(self) -> str:
        if self.entries:
            return f"To be exported: {entries_in_words(self.entries, self.corrections, self.follows)}."
        if self.follows:
            return f"Nothing is new since {exports_in_words(self.follows)}."
        return "The run has no entries."


@dataclass(frozen=True)
class _Owed:
    """The lines that the ledger lacks, and what they were worked out from."""

    run: RunRecord
    lines: pl.DataFrame
    days: dict[str, str]
    follows: list[int]
    chart: Chart
    records: int


def pending_journal(caller: Caller, run_id: str) -> PendingJournal:
    owed = _owed(caller, run_id)
    return PendingJournal(
        masked(as_entries(as_posted(owed.lines))),
        *_counts(owed.lines),
        owed.follows,
        list(_doubts(owed.lines)),
    )


def export_journal(
    caller: Caller, run_id: str, form: JournalFormat = _PLAIN, currency: str | None = None
) -> JournalExport | None:
    """Records the entries that no export has had, or as many as one file holds. None if there are none.

    It changes nothing that was signed, so a locked period allows it.
    """
    require(caller, Role.ANALYST)
    check_format(form)
    owed = _owed(caller, run_id)
    lines = entries_that_fit(_in_currency(owed.lines, currency), form)
    if lines.is_empty():
        return None
    file, (entries, corrections) = journal_file(as_posted(lines), form, owed.chart), _counts(lines)
    left = _counts(owed.lines)[0] - entries
    summary = {"entries": entries, "corrections": corrections, "follows": owed.follows, "left": left}
    parts = {LINES: pack(parquet_bytes(lines.drop("revised_away")), compress=False), FILE: pack(file.content)}
    days = {day: "" if left else basis for day, basis in owed.days.items()}
    record = ExportRecord(
        **place_of(owed.run),
        run=owed.run.id,
        days=days,
        summary=asdict(form) | summary | {"notes": [*_doubts(lines), *file.notes]},
        parts={name: packed.sha256 for name, packed in parts.items()},
    )
    with writing(caller, Role.ANALYST) as tx:
        if meanwhile := _records(tx, owed.run)[owed.records :]:
            raise ConflictError(
                f"{meanwhile[-1].actor} has just exported this account's journal. Look again."
            )
        for packed in parts.values():
            put_blob(tx, packed)
        tx.add(record, "journal.exported", owed.run.id, layout=form.layout, entries=entries)
        return _export(record, [])


def journal_exports(caller: Caller, run_id: str) -> list[JournalExport]:
    """Those that have entries of the run's date, whichever revision they came from, oldest first."""
    with reading(caller) as tx:
        run = run_record(tx, run_id)
        records = _records(tx, run)
        return [_export(each, records) for each in records if each.parts and str(run.day) in each.days]


def exported_file(caller: Caller, number: int, form: JournalFormat | None = None) -> bytes:
    """An export's very file, or its entries in another format. Nothing is recorded."""
    with reading(caller) as tx:
        record = _export_record(tx, number)
        if _export(record, _records(tx, record)).discarded:
            raise ConflictError(f"Export {number} was discarded. Its entries go in the next export.")
        if form is None or form == JournalFormat(record.summary["layout"], record.summary["dates"]):
            return _part(tx, record, FILE)
        lines, chart = frame_from(_part(tx, record, LINES)), stored_chart(tx)
    check_format(form)
    return journal_file(as_posted(charted(lines, chart)), form, chart).content


def empty_journal_file(form: JournalFormat) -> bytes:
    """The headers alone, to stand where a program expects a file."""
    return journal_file(NO_LINES, form, Chart()).content


def discard_export(caller: Caller, number: int, reason: str) -> JournalExport:
    """For an export that was never imported. It stays on the record, and its entries are pending again."""
    with writing(caller, Role.ANALYST) as tx:
        record = _export_record(tx, number)
        if not (reason := checked_note(reason)):
            raise UsageError("Say why the export is being discarded.")
        if not _export(record, _records(tx, record)).discarded:
            discard = ExportRecord(
                **record.model_dump(include={"rule_set", "account", "day", "run"}),
                days=dict.fromkeys(record.days, ""),
                summary={"reason": reason},
                parts={},
                discards=number,
            )
            tx.add(discard, "journal.discarded", record.run, export=number, reason=reason)
        return _export(record, _records(tx, record))


def _owed(caller: Caller, run_id: str) -> _Owed:
    with reading(caller) as tx:
        run = run_record(tx, run_id)
        series, records, chart = series_of(tx, run), _records(tx, run), stored_chart(tx)
        if run.day in series.runs or not any(str(run.day) in each.days for each in records):
            refuse_if_out_of_date(run.id, series.state(run))
        days = {day: series.runs.get(day) for day in (*_changed_days(series, records, run), run.day)}
        bases = {str(day): _basis(series, day) for day in days}
        held = [each for each in records if each.parts and not _export(each, records).discarded]
        before = {
            each.number: frame_from(_part(tx, each, LINES)).filter(pl.col("day").is_in(list(days)))
            for each in held
            if each.days.keys() & bases.keys()
        }
    exported, journals = stacked([NO_LINES, *before.values()]), [NO_LINES.drop("times", "turn")]
    revised: set[str] = set()
    for day, standing in days.items():
        gone = set(exported.filter(day=day)["reference"])
        if standing:
            with report_in_parts(caller, standing.id) as report:
                journals.append(masked(named_lines(report)).with_columns(day=day))
            gone -= set(journals[-1]["reference"])
        if gone:
            in_books = gone & references_in(_rows_around(caller, series, day))
            exported = exported.filter(~pl.col("reference").is_in(list(in_books)))
            revised |= gone & set(
                exported.filter(pl.col("run") != (standing.id if standing else ""))["reference"]
            )
    lines = still_to_post(charted(stacked(journals), chart), charted(exported, chart))
    lines = lines.with_columns(revised_away=pl.col("reference").is_in(list(revised)))
    told = pl.col("day").is_in([run.day, *lines["day"].unique()])
    follows = [number for number, own in before.items() if own.filter(told).height]
    return _Owed(run, lines, bases, follows, chart, len(records))


def _rows_around(caller: Caller, series: Series, day: date) -> Iterator[pl.DataFrame]:
    """The rows that could show a date's entry to be in use: its own, and its neighbours' matched ones."""
    if own := series.runs.get(day):
        result = load_result(caller, own.id)
        for source in result.source_rows:
            yield from result.source_blocks(source, lambda rows: rows)
    following = next((run for run in series.runs.values() if run.day > day), None)
    for run in filter(None, (series.previous(day), following)):
        with result_in_parts(caller, run.id) as result:
            for stage, side in product(result.outcomes, SIDES):
                yield from result.side_blocks(stage, side, _paired)


def _paired(rows: pl.DataFrame, outcomes: pl.DataFrame) -> pl.DataFrame:
    return rows.filter(
        (outcomes["status"] == "matched") & outcomes["tier"].cast(pl.String).ne_missing(POSTED)
    )


def _changed_days(series: Series, records: Sequence[ExportRecord], run: RunRecord) -> Iterator[date]:
    """Exported dates since withdrawn, and earlier ones since changed. Their rows may be this run's now."""
    bases = {date.fromisoformat(day): basis for each in records for day, basis in each.days.items()}
    for day in sorted(day for day, basis in bases.items() if basis != _basis(series, day)):
        if day not in series.runs or (day < run.day and series.state(series.runs[day]) == "current"):
            yield day


def _basis(series: Series, day: date) -> str:
    """A date's journal rests on its run and its decisions."""
    if day not in series.runs:
        return _WITHDRAWN
    last = max((each.number for each in series.history if each.day == day), default=0)
    return f"{series.runs[day].id} {last}"


def _doubts(lines: pl.DataFrame) -> Iterator[str]:
    """A row may have matched the very entry that was made for it, if the ledger dropped the reference."""
    if (gone := lines.filter("revised_away").unique("reference", maintain_order=True)).height:
        named = "; ".join(gone.head(5).select(pl.format("{} ({})", "reference", "memo")).to_series())
        yield (
            f"It reverses what a revision no longer has: {named}{' and more' * (gone.height > 5)}. If the "
            "books' row that now matches is such an entry itself, take its reversal out before you import."
        )


def _in_currency(lines: pl.DataFrame, currency: str | None) -> pl.DataFrame:
    if currency is None or lines.is_empty():
        return lines
    if (code := currency.strip().upper()) not in (held := sorted(set(lines["currency"]))):
        raise NotFoundError(
            f"No entry to export is in {currency!r}. They are in {', '.join(map(repr, held))}."
        )
    return lines.filter(currency=code).with_columns(pl.col("entry").rank("dense"))


def _counts(lines: pl.DataFrame) -> tuple[int, int]:
    return lines["entry"].n_unique(), lines.filter((pl.col("turn") > 1) | (pl.col("times") < 0))[
        "entry"
    ].n_unique()


def _records(tx: Transaction, member: InSeries) -> list[ExportRecord]:
    return tx.find(
        ExportRecord, ExportRecord.rule_set == member.rule_set, ExportRecord.account == member.account
    )


def _export_record(tx: Transaction, number: int) -> ExportRecord:
    found = tx.find(ExportRecord, ExportRecord.number == number) if 0 < number <= tx.tenant.events else []
    if found and found[0].parts:
        return found[0]
    raise NotFoundError(f"There is no export {number}. `tieout journal RUN --list` shows a date's.")


def _part(tx: Transaction, record: ExportRecord, name: str) -> bytes:
    return get_blob(tx, record.parts[name], f"{name} in export {record.number}")


def _export(record: ExportRecord, records: Sequence[ExportRecord]) -> JournalExport:
    discarded = any(each.discards == record.number for each in records)
    return JournalExport(
        record.number, record.run, **record.summary, discarded=discarded, actor=record.actor, at=record.at
    )
