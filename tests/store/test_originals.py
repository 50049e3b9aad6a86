"""A large file is stored as what its rows leave out, and comes back byte for byte."""

import csv
import io
from datetime import date
from decimal import Decimal

import polars as pl
import pytest

from engine.store.blobs import DamagedStoreError
from engine.store.frames import frame_from, parquet_bytes
from engine.store.originals import pack_beside, rebuilt
from engine.workflow.access import reading
from engine.workflow.close.evidence import verify_run
from engine.workflow.close.integrity import check_store
from engine.workflow.history.runs import load_manifest
from engine.workflow.history.series import run_record
from tests.ledgers import file_of as ledger_file
from tests.reading import file_of, read
from tests.stores import APRIL, stored, tamper

HEADER = ["Date", "Note", "Amount"]
ROWS = [[f"2026-03-{n:02}", ["Rent", "", "Müller, A", " x "][n % 4], f"{n}.50"] for n in range(1, 25)]


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    monkeypatch.setattr("engine.store.originals.CHUNK_BYTES", 100)
    monkeypatch.setattr("engine.store.originals.BLOCK_LINES", 7)


def written(rows=ROWS, **dialect):
    csv.writer(text := io.StringIO(), **{"lineterminator": "\n"} | dialect).writerows([HEADER, *rows])
    return text.getvalue()


SAVED = {  # Each with the number of its lines that are not only a row's cells.
    "quoted where needed": (written(), 2),
    "mostly quoted": (written([[day, "a, b", n] for day, _, n in ROWS[4:]] + ROWS[:4]), 2),
    "all quoted, from Windows": ("\ufeff" + written(quoting=csv.QUOTE_ALL, lineterminator="\r\n"), 2),
    "tabs, with no last line end": (written(delimiter="\t").rstrip("\n"), 2),
    "a title, a total and a stray end": ("Bank\n\n" + written(delimiter=";") + "Total;;312.00\r\n\x1a", 5),
    "a quote in a cell": (written([*ROWS, ["2026-03-30", 'a 5" disk', "1.00"]]), 3),
    "a line end in a cell": (written([*ROWS, ["2026-03-30", "a\nb", "1.00"], ROWS[1]]), 5),
}


@pytest.mark.parametrize("kind", SAVED)
def test_a_file_comes_back_from_its_rows_and_its_other_lines(kind):
    text, other_lines = SAVED[kind]
    file = file_of(text.encode())
    packed = pack_beside(file, rows := read(file).rows)
    (lines,) = packed.chunks
    assert b"".join(rebuilt(lines, packed.made_from, parquet_bytes(rows))) == file.content
    assert frame_from(lines)["text"].count() == other_lines


def test_what_is_stored_keeps_its_meaning():
    """Stores hold this, and a table has amounts and dates in place of text that only spells them out."""
    cells = {":own:a": ["-0.50", "1200.00"], ":own:b": ["2026-03-01", None], ":own:c": ["x;y", None]}
    typed = {"amount": [Decimal("-0.50"), Decimal(1200)], "date": [date(2026, 3, 1), None]}
    table = parquet_bytes(pl.DataFrame(typed | cells))
    assert pl.read_parquet(table).columns == ["amount", "date", ":own:c"]
    lines = pl.DataFrame({"row": [0, 1, 0, 0], "text": ["Title", None, None, ""]})
    form = {"delimiter": ";", "quoted": [False, True, False], "has_quotes": True, "ending": ";\r"}
    content = b"".join(rebuilt(parquet_bytes(lines), {"columns": list(cells), "form": form}, table))
    assert content == b'Title\n1200.00;"";;\r\n-0.50;"2026-03-01";"x;y";\r\n'


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_file_in_another_encoding_is_left_to_be_stored_whole(encoding):
    file = file_of(written().encode(encoding))
    assert pack_beside(file, read(file).rows) is None


def test_a_run_replays_from_files_so_stored_and_their_damage_is_seen(ann):
    def ledger(month):
        lines = (f"{month}-{n},R{month}-{n},{n}.00,2026-{month:02}-{n:02}" for n in range(1, 20))
        return "\n".join(["id,reference,amount,txn_date", *lines])

    stored(ann, a=ledger(3), carry_forward=True)
    run = stored(
        ann, a=ledger(4), b=ledger(4), day=APRIL, carry_forward=True
    )  # March's open rows come first in its table.
    (file,) = load_manifest(ann, run.id).files["a"]
    assert file.content == ledger_file(ledger(4)).content
    assert verify_run(ann, run.id).status == "verified" and not check_store(ann)
    with reading(ann) as tx:
        table = run_record(tx, run.id).parts["table of rows of a"]
    for damaged, told in (
        (file.sha256, "input a.csv .* has changed"),
        (table, "table of rows behind the input"),
    ):
        tamper(ann, "blob_chunk", f"UPDATE blob_chunk SET content = 'PAR1' WHERE sha256 = '{damaged}'")
        with pytest.raises(DamagedStoreError, match=told):
            load_manifest(ann, run.id)
