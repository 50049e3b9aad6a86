"""The book against a custodian's file, and the corrections that bring it into line."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import polars as pl
from sqlmodel import col

from engine.errors import NotFoundError, UsageError
from engine.model.input_file import InputFile
from engine.model.words import counted
from engine.rules.document import did_you_mean
from engine.rules.load import checked_template
from engine.store.blobs import get_blob, put_blob
from engine.store.packing import pack
from engine.store.positions import book_of, last_event
from engine.store.tables import PostingRecord
from engine.store.transaction import Transaction
from engine.workflow.access import Caller, ConflictError, Role, checked_name, checked_note, reading, writing
from engine.workflow.positions.book import change_positions
from engine.workflow.positions.file_days import HoldingsFile, Standing, standing_of
from engine.workflow.positions.holdings import USUAL_LAYOUT, read_holdings
from engine.workflow.setup.documents import value_maps
from engine.workflow.setup.templates import named_templates

TO_CORRECT = pl.col("status").is_in(["differs", "new"])


@dataclass(frozen=True)
class Deltas:
    """`rows` has instrument, book, custodian, delta and status, for each instrument on which they disagree.

    A status is `differs`, `new` (not in the book), `missing` (not in the file), or `moved` (it differs, but
    the book is the later of the two). `cursor` is the last event that the book had then. `spent` says why the
    file may correct nothing at all.
    """

    rows: pl.DataFrame = field(repr=False)
    agreeing: int
    cursor: int
    corrected: int = 0
    spent: str = ""

    @property
    def why_moved(self) -> str:
        if not (moved := self.count("moved")):
            return ""
        why = self.spent or "Trades have been posted since the file was made."
        return f"{why} The book keeps its own figure for {counted(moved, 'instrument')}."

    def count(self, *statuses: str) -> int:
        return int(self.rows["status"].is_in(statuses).sum())


def compare_positions(caller: Caller, statement: HoldingsFile) -> Deltas:
    holdings = _holdings(caller, statement)
    with reading(caller) as tx:
        return _deltas(tx, statement.file, standing_of(tx, statement), holdings)


def open_book(caller: Caller, statement: HoldingsFile) -> int:
    """Loads an empty book from a file, and says how many positions that made."""
    holdings = _holdings(caller, statement)
    with writing(caller, Role.ANALYST) as tx:
        if tx.find(PostingRecord, PostingRecord.file_sha256 == statement.file.sha256):
            return 0
        if last_event(tx):
            raise ConflictError("The book has positions already. Compare the file with it, and apply that.")
        return _post(tx, statement, 0, holdings.with_columns(previous=pl.lit(None, pl.Int64)), "opening")


def apply_corrections(caller: Caller, statement: HoldingsFile, seen: int | None = None) -> Deltas:
    """Gives what is left to decide. `seen` is the cursor of the deltas that the person looked at."""
    holdings = _holdings(caller, statement)
    with writing(caller, Role.ANALYST) as tx:
        standing = standing_of(tx, statement)
        before = _deltas(tx, statement.file, standing, holdings, seen)
        if not before.cursor:
            raise UsageError("The book is empty. Load it from your own records first.")
        if standing.spent:
            return before
        targets = before.rows.filter(TO_CORRECT).select("instrument", previous="book", quantity="custodian")
        corrected = _post(tx, statement, standing.repeat, targets, "custodian")
        return replace(_deltas(tx, statement.file, standing, holdings), corrected=corrected)


def close_missing(
    caller: Caller, statement: HoldingsFile, instruments: Sequence[str], reason: str, seen: int | None = None
) -> int:
    """A person's decision that instruments which the file leaves out are no longer held."""
    holdings = _holdings(caller, statement)
    with writing(caller, Role.ANALYST) as tx:
        if not (instruments and (reason := checked_note(reason))):
            raise UsageError("Name the instruments to set to zero, and give a reason.")
        standing = standing_of(tx, statement)
        missing = _deltas(tx, statement.file, standing, holdings, seen).rows.filter(status="missing")
        if unknown := sorted(set(instruments) - set(missing["instrument"])):
            raise UsageError(f"{unknown[0]!r} is not a position that {statement.file.name} leaves out.")
        named = missing.filter(pl.col("instrument").is_in(instruments))
        targets = named.select("instrument", previous="book", quantity=pl.lit(0, pl.Int64))
        closed = _post(tx, statement, standing.repeat, targets, "closed")
        if closed < targets.height:
            raise ConflictError("One of these has been closed once on this file's word. Use a newer file.")
        tx.log("positions.closed", changes=closed, reason=reason)
        return closed


def latest_statement(caller: Caller) -> HoldingsFile | None:
    """The custodian's file that was applied last, by a person or by a job."""
    with reading(caller) as tx:
        applied = tx.select(PostingRecord, PostingRecord.origin == "custodian")
        last = tx.session.exec(applied.order_by(col(PostingRecord.number).desc()).limit(1)).first()
        if not (last and last.file and last.file_sha256):
            return None
        file = InputFile(last.file, get_blob(tx, last.file_sha256, last.file))
        return HoldingsFile(file, last.template, last.day)


def trade_id_of(file: InputFile, instrument: str, repeat: int = 0) -> str:
    """`repeat` counts the earlier days whose file had the same content."""
    content = f"{file.sha256}+{repeat}" if repeat else file.sha256
    return hashlib.sha256(f"{content}:{instrument}".encode()).hexdigest()


def _holdings(caller: Caller, statement: HoldingsFile) -> pl.DataFrame:
    name = statement.template
    templates = named_templates(caller) if name else {}
    if name and name not in templates:
        raise NotFoundError(f"There is no template named {name!r}. {did_you_mean(name, templates)}")
    template = checked_template(templates[name] if name else USUAL_LAYOUT)
    return read_holdings(template, statement.file, value_maps(caller))


def _deltas(
    tx: Transaction, file: InputFile, standing: Standing, holdings: pl.DataFrame, seen: int | None = None
) -> Deltas:
    if seen not in (None, cursor := last_event(tx)):
        raise ConflictError("The book has changed since these deltas were worked out. Look at them again.")
    book, custodian = pl.col("book"), pl.col("custodian")
    both = (
        book_of(tx)
        .rename({"quantity": "book"})
        .join(holdings.rename({"quantity": "custodian"}), on="instrument", how="full", coalesce=True)
    )
    _refuse_other_case(both, file)
    # An old file knows nothing of the trades made since, and must not undo them.
    is_overtaken = pl.lit(bool(standing.spent)) | pl.col("instrument").is_in(standing.traded)
    differs = (
        pl.when(is_overtaken)
        .then(pl.lit("moved"))
        .when(book.is_null())
        .then(pl.lit("new"))
        .otherwise(pl.lit("differs"))
    )
    rows = both.filter(book.fill_null(0) != custodian.fill_null(0)).with_columns(
        delta=custodian.cast(pl.Int128) - book.fill_null(0),
        status=pl.when(custodian.is_null()).then(pl.lit("missing")).otherwise(differs),
    )
    return Deltas(
        rows.sort("status", "instrument"), both.filter(book == custodian).height, cursor, spent=standing.spent
    )


def _refuse_other_case(both: pl.DataFrame, file: InputFile) -> None:
    """Case can tell two tickers apart, but taking aapl for a new instrument would count AAPL twice."""
    folded = both.with_columns(folded=pl.col("instrument").str.to_lowercase())
    held = folded.filter(pl.col("custodian").is_null(), pl.col("book") != 0)
    twins = folded.filter(pl.col("book").is_null()).join(held, on="folded")
    for theirs, ours in twins.select("instrument", "instrument_right").head(1).rows():
        raise UsageError(
            f"{file.name} has {theirs!r} where the book has {ours!r}. If they are one instrument, read the "
            "file with a template whose steps change the case."
        )


def _post(tx: Transaction, statement: HoldingsFile, repeat: int, targets: pl.DataFrame, origin: str) -> int:
    file = statement.file
    put_blob(tx, pack(file.content, file.sha256))
    trade_ids = pl.Series(
        values=(trade_id_of(file, each, repeat) for each in targets["instrument"]), dtype=pl.String
    )
    source: dict[str, object] = {
        "file": checked_name(file.name, "file"),
        "file_sha256": file.sha256,
        "template": statement.template,
        "day": statement.as_of,
    }
    return change_positions(tx, targets.with_columns(trade_id=trade_ids), origin=origin, **source)
