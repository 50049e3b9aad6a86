"""A stored run that counts as large gives, from blocks on disk, what it gives when it is loaded whole."""

import errno
import shutil
from contextlib import contextmanager
from datetime import date

import polars as pl
import pytest
from python_calamine import CalamineWorkbook

import tieout
from engine.accounting import statement
from engine.audit import file_text
from engine.bundled import RULE_SETS
from engine.distributed import room, workers
from engine.render.excel import statement as statement_sheets
from engine.render.masking import _passes_luhn
from engine.rules.load import load_rule_set
from engine.workflow import close, history, local_caller
from engine.workflow.close import reports
from engine.workflow.history import parts
from engine.workflow.queue.decisions import Request, decide
from engine.workflow.queue.load import load_queue
from engine.workflow.runs import RunRequest, revise_run, start_run
from tests import payees
from tests.accounts import cash_rules, ledger_file
from tests.stores import decided, stored


@pytest.fixture
def caller(tmp_path, empty_store_file):
    return local_caller(f"sqlite:///{shutil.copy(empty_store_file, tmp_path)}")


@contextmanager
def as_large(rows=12, block_bytes=1_000):
    """No table but the findings may then be loaded whole."""

    def only_findings(caller, blocks, name):
        assert name.startswith(parts.FINDINGS)
        return whole(caller, blocks, name)

    whole = parts._frame
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(room, "MOST_ROWS_WHOLE", 0)
        patch.setattr(workers, "LOCAL_PARTITION_ROWS", rows)
        patch.setattr(workers, "LOCAL_BLOCK_BYTES", block_bytes)
        patch.setattr(parts, "_frame", only_findings)
        yield


def stored_example(caller, name, **options):
    files = {path.stem: [path] for path in (RULE_SETS / "examples" / name).iterdir()}
    return start_run(caller, RunRequest(load_rule_set(RULE_SETS / f"{name}.json"), files, **options)).run


def journal_of(caller, run):
    """As a pack has it."""
    with reports.opened_report(caller, run.id) as report:
        return reports.whole_journal(caller, report)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def sheets(path):
    book = CalamineWorkbook.from_path(path)
    return {
        name: book.get_sheet_by_name(name, load_merged_cells=False).to_python() for name in book.sheet_names
    }


def assert_same_workbook(caller, run, folder, rows=12):
    close.write_workbook(caller, run.id, folder / "whole.xlsx")
    with as_large(rows):
        close.write_workbook(caller, run.id, folder / "blocks.xlsx")
    found, expected = sheets(folder / "blocks.xlsx"), sheets(folder / "whole.xlsx")
    assert list(found) == list(expected)
    for name in expected:
        for line, other in zip(found[name], expected[name], strict=True):
            assert [name, *line] == [name, *other]
    return found


@pytest.mark.slow
def test_its_tables_and_its_replay(caller, tmp_path):
    run = stored_example(caller, "card_3way")
    history.write_run(caller, run.id, tmp_path / "whole")
    with as_large():
        history.write_run(caller, run.id, tmp_path / "blocks")
        assert close.verify_run(caller, run.id).ok
    assert contents(tmp_path / "blocks") == contents(tmp_path / "whole")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["customer_receipts", "card_3way", "gateway_payout_to_bank", "intercompany"])
def test_its_workbook_and_its_journal(caller, tmp_path, name):
    run = stored_example(caller, name)
    assert_same_workbook(caller, run, tmp_path, rows=25)
    journal = close.journal_csv(caller, run.id)
    with as_large(rows=25):
        assert journal_of(caller, run) == journal


@pytest.mark.slow
def test_the_workbook_of_scored_matches_with_their_runners_up(caller, tmp_path):
    ledgers = payees.mixed_month()
    run = stored(caller, *ledgers.values(), tiers=[{"match_mode": "scored"}])
    assert "Suggested" in assert_same_workbook(caller, run, tmp_path, rows=60)


def second_month(caller, reference="C{}"):
    """With rows brought forward and repeated, a charge, duplicates, and decisions of each sort."""
    books = [f"a{n},2026-03-{n:02},{reference.format(n)},sale,{n}0.00" for n in range(1, 13)]
    bank = [f"b{n},2026-03-{n:02},{reference.format(n)},paid,{n}0.{n % 3}0" for n in range(1, 6)]
    bank += [
        "b6,2026-03-06,X1,paid,60.00",
        "b7,2026-03-07,,charge,-3.00",
        *["b8,2026-03-08,X2,paid,7.00"] * 2,
    ]
    rules = cash_rules()

    def month(day, books, bank, **options):
        files = {"books": [ledger_file("books", books)], "bank": [ledger_file("bank", bank)]}
        return start_run(caller, RunRequest(rules, files, day, **options)).run

    first = month(
        date(2026, 3, 4), [books[0], "a0,2026-03-01,Z,sale,1.00", "a00,2026-03-01,Y,sale,2.00"], bank[:1]
    )
    decide(caller, first.id, Request("resolve", load_queue(caller, first.id).rows.filter(id="a0"), "Known"))
    run = month(date(2026, 3, 31), books, bank, balances={"books": ["783.00"], "bank": ["101.60"]})
    rows = load_queue(caller, run.id).rows
    for kind, ids in ("match", ["a6", "b6"]), ("write_off", ["a7"]), ("comment", ["a8"]):
        decide(caller, run.id, Request(kind, rows.filter(pl.col("id").is_in(ids)), "Checked"))
    decide(caller, run.id, Request("unmatch", pl.DataFrame({"stage": "s", "side": "b", "row": [2]}), "Wrong"))
    return run


@pytest.mark.slow
def test_the_evidence_of_a_second_month_with_card_numbers(caller, tmp_path, monkeypatch):
    def evidence(name):
        (folder := tmp_path / name).mkdir()
        close.gather(caller, run.id, folder)
        audit = tieout.Audit(folder)
        files = {path.name: path.read_bytes() for path in folder.rglob("*.*") if path.suffix != ".parquet"}
        tables = audit.control_totals(), audit.recheck().sort_values(["tier", "condition"])
        listed = [*audit.matches("within a tolerance"), *audit.sample(2, 1)]
        return (
            files,
            journal_of(caller, run),
            [table.values.tolist() for table in tables],
            [(each.table.row(0), each.lines) for _, each in listed],
        )

    monkeypatch.setattr(file_text, "PIECE_BYTES", 100)
    run = revise_run(caller, second_month(caller, "C{} 4111111111111111").id)
    expected = evidence("whole")
    with as_large(rows=8):
        assert evidence("blocks") == expected
    assert b"411111******1111" in expected[0]["1-books.csv"]


@pytest.mark.slow
def test_its_revision(caller):
    run = stored(caller)
    decided(caller, run, "match", "a3 b3")
    with as_large(rows=3, block_bytes=60):
        revision = revise_run(caller, run.id)
    assert (revision.revision, revision.summary.stages[0].tiers["by hand"]) == (2, 1)
    assert close.verify_run(caller, revision.id).ok


def test_a_full_disk_is_not_taken_for_a_changed_record(caller, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    run = stored(caller)
    monkeypatch.setattr(workers.pickle, "dump", full)
    with as_large(), pytest.raises(room.NoRoomError, match=r"No space left on device\. Set TMPDIR"):
        close.verify_run(caller, run.id)


def test_the_workbook_of_a_second_month_with_decisions(caller, tmp_path, monkeypatch):
    for module in (statement, statement_sheets):
        monkeypatch.setattr(module, "MAX_ITEMS", 2)
    found = assert_same_workbook(caller, second_month(caller), tmp_path, rows=8)
    assert {"Statement items", "Decisions", "Duplicates", "Set aside"} <= found.keys()
    assert "later items" in str(found["Statement items"])


@pytest.mark.slow
def test_a_card_in_a_block_of_ids_is_judged_with_its_whole_column(caller, tmp_path):
    numbers = pl.Series(f"41111111111{n:05}" for n in range(100))
    cards = numbers.filter(_passes_luhn(numbers))
    ids = numbers.filter(~_passes_luhn(numbers)).head(7)
    texts = [*ids[:2], cards[0], *ids[2:], *cards[1:]]
    lines = (f"{text},{text},{n}.00,2026-03-01" for n, text in enumerate(texts, 1))
    run = stored(caller, a="\n".join(["id,reference,amount,txn_date", *lines]))
    decided(caller, run, "match", "a17 b3")
    (folder := tmp_path / "out").mkdir()
    with as_large(rows=8, block_bytes=450), pytest.MonkeyPatch.context() as patch:
        patch.setattr("engine.render.excel.workbook.LINES_AT_ONCE", 5)
        run = revise_run(caller, run.id)
        close.gather(caller, run.id, folder)
        history.write_run(caller, run.id, folder)
        close.write_workbook(caller, run.id, tmp_path / "report.xlsx")
    written = {path.name: path.read_text() for path in folder.rglob("*.csv")}
    written["report.xlsx"] = str(sheets(tmp_path / "report.xlsx"))
    written["queue"] = load_queue(caller, run.id).rows.select("id", "reference").write_csv()
    assert [name for name, text in written.items() if cards[0] in text] == []
    assert all(ids[0] in written[name] for name in ("1-a.csv", "rows.csv", "report.xlsx"))
