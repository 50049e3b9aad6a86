"""Two months of one account, as the workbook, the pack, the bridge and the API show them."""

import io
import json
import re
import shutil
from decimal import Decimal

import openpyxl
import polars as pl
import pytest

import engine
from engine.accounting.bridge import bridges
from engine.accounting.references import PATTERN
from engine.audit import recheck
from engine.audit.pack import Pack
from engine.audit.verify import verify_records
from engine.bundled import NOTEBOOKS
from engine.explain.browse import RowFilter, rows_passing
from engine.pipeline.summary.sums import CLEARS
from engine.render import listings
from engine.render.excel import statement as statement_sheet
from engine.render.side_columns import identifying
from engine.rules.load import rule_set_from
from engine.workflow.access import local_caller
from engine.workflow.close.evidence import gather, verify_run
from engine.workflow.close.periods import prepare
from engine.workflow.close.reports import journal_csv, workbook
from engine.workflow.history.runs import load_result
from engine.workflow.queue.explain import why_not_row
from engine.workflow.runs import RunRequest, start_run
from engine.workflow.setup.documents import save_document
from engine.workflow.tuning.back_tests import back_test
from tests.api.test_api import client_of, uploads
from tests.ledgers import document_of, file_of, stage
from tests.stores import APRIL, MARCH, MAY, decided

CARD = "4111111111111111"
HEADER = "reference,description,amount,txn_date\n"
OPENING = HEADER + f"C1,Refund to {CARD},-70.00,2026-02-27\n"
BOOKS = HEADER + "R1,Sale,100.00,2026-03-02\nC2,=1+1,-20.00,2026-03-30\n"
BANK = (
    HEADER + f"R1,Sale,99.70,2026-03-03\nX1,Charge on {CARD},-36.00,2026-03-31\nX2,Interest,4.10,2026-03-31\n"
)
NEXT_BOOKS = HEADER + f"J1,ENTRY on {CARD},-36.00,2026-04-02\n"
NEXT_BANK = HEADER + "C2,Cheque,-20.00,2026-04-03\nJ1,Stranger,-900.00,2026-04-30\n"
CHARGES = {"field": "description", "op": "contains", "value": "charge"}
# The bank is side A, so the books take B less A with its sign turned.
RULES = document_of(
    {"bank": BANK, "books": BOOKS},
    stage(
        {
            "keys": ["reference"],
            "amount_tolerance": {"type": "abs", "value": 0.5},
            "date_window_days": [-5, 5],
        },
        a="bank",
        b="books",
        output={"matched_sheet": "Statement items"},
    ),
    carry_forward=True,
    postings=[{"name": "charges", "source": "bank", "where": [CHARGES], "account": "6100"}],
)
BALANCES = {"books": ["1010.00"], "bank": ["1067.80"]}


def ran(caller, books, bank, day, **given):
    files = {"books": [file_of(books, "books.csv")], "bank": [file_of(bank, "bank.csv")]}
    return start_run(caller, RunRequest(rule_set_from(RULES), files, day, **given)).run


@pytest.fixture(scope="module")
def months(tmp_path_factory, empty_store_file):
    """In April the books take in March's charge, and their balance is mistyped by 9.00."""
    folder = tmp_path_factory.mktemp("months")
    ann = local_caller(f"sqlite:///{shutil.copy(empty_store_file, folder)}", actor="ann")
    march = ran(ann, BOOKS, BANK, MARCH, balances=BALANCES, opening={"books": [file_of(OPENING, "open.csv")]})
    decided(
        ann, march, "post", "a3", posting={"splits": [{"account": a, "pct": 50} for a in ("4900", "4910")]}
    )
    entry = re.search(
        PATTERN, next(line for line in journal_csv(ann, march.id).decode().splitlines() if "6100" in line)
    )[0]
    april = ran(ann, NEXT_BOOKS.replace("ENTRY", entry), NEXT_BANK, APRIL, balances={"books": ["983.00"]})
    for run in march, april:
        (folder / run.id).mkdir()
        gather(ann, run.id, folder / run.id)
    return ann, march, april, folder


def recalculated(book, cell):
    """Evaluates the few functions that a statement uses."""
    sheet, text = cell.parent, cell.value
    if cell.data_type != "f":
        return Decimal(str(text)) if isinstance(text, int | float) else text
    if found := re.fullmatch(r"=SUMIF\('(.+)'!A:A,(\w+),'\1'!C:C\)", text):
        return sum(Decimal(str(row[2])) for row in book[found[1]].values if row[0] == sheet[found[2]].value)
    needed, inner, otherwise = re.fullmatch(r'=IF\(COUNT\((.+?)\)=\d,(.+),"(.+)"\)', text).groups()
    if not all(isinstance(recalculated(book, sheet[name]), Decimal) for name in needed.split(",")):
        return otherwise
    if found := re.fullmatch(r"SUM\((.+)\)", inner):
        return sum(recalculated(book, each) or 0 for (each,) in sheet[found[1]])
    a, b = (
        recalculated(book, sheet[name]) for name in re.fullmatch(r"ROUND\((\w+)-(\w+),2\)", inner).groups()
    )
    return a - b


def first_page(content):
    """Its rows as saved, once each formula has been seen to give its saved result."""
    live, saved = (openpyxl.load_workbook(io.BytesIO(content), data_only=each) for each in (False, True))
    formulas = [cell for sheet in live for row in sheet for cell in row if cell.data_type == "f"]
    assert len(formulas) == 8 and {cell.parent.title for cell in formulas} == {"Statement"}
    for cell in formulas:
        assert recalculated(live, cell) == recalculated(saved, saved["Statement"][cell.coordinate])
    return saved, [[value for value in row if value is not None] for row in saved.worksheets[0].values]


def test_the_statement_leads_the_workbook_and_its_formulas_give_its_figures(months):
    ann, march, *_ = months
    book, rows = first_page(workbook(ann, march.id))
    assert [[v for v in row if not isinstance(v, str)] for row in rows[4:10]] == [
        *([1010, 1067.8], [4.1, 0], [-36, -90], [-0.3], [977.8, 977.8], [0])
    ]
    assert book.sheetnames[:3] == ["Statement", "Statement items (2)", "Summary"]
    page = book["Statement"]
    assert page.sheet_properties.pageSetUpPr.fitToPage and page.page_setup.fitToHeight in (None, 1)
    assert [row[0][:11] for row in rows if row and "____" in row[0]] == ["Prepared by", "Approved by"]
    for name in "Statement items (2)", "Unmatched":
        assert {"6100", "4900 (50%), 4910 (50%)", "=1+1"} <= {v for row in book[name].values for v in row}
    assert "4900 (50%), 4910 (50%)" in list(book["Decisions"].values)[1]
    assert CARD not in str([list(sheet.values) for sheet in book])


def test_a_gap_comes_with_explanations_and_its_waiver(months, tmp_path):
    ann, _, april, _ = months
    prepare(ann, april.id, waiver="The ledger is being corrected")
    book, rows = first_page(workbook(ann, april.id))
    assert rows[9] == ["Unexplained", -9]
    assert "multiple of nine" in str(rows) and "The ledger is being corrected" in str(rows)
    gather(ann, april.id, tmp_path)
    pack = Pack(tmp_path)
    assert verify_records(pack).ok and pack.period.steps[0].waiver
    pack.record["period"]["steps"][0]["statements"][0]["figures"]["balance_b"] = "974.00"
    (tmp_path / "run.json").write_text(json.dumps(pack.record))
    assert verify_records(Pack(tmp_path)).problems == ["The statement that ann signed is not the run's."]
    header, *matches = book["Statement items"].values
    assert {row[1]: row[header.index("Difference")] for row in matches} == {"T1": 0, "Posted": None}


def test_an_unknown_balance_shows_no_zero_and_a_long_line_is_abridged(months, monkeypatch):
    monkeypatch.setattr(statement_sheet, "MAX_ITEMS", 1)
    ann = months[0]
    run = ran(ann, BOOKS + "C3,,-1.00,2026-03-30\nC4,,-2.00,2026-03-30\n", BANK, MAY, account="other")
    book, rows = first_page(workbook(ann, run.id))
    assert rows[4] == ["Balance per Books (not given)", "Balance per Bank (not given)"]
    assert rows[8:10] == [["Adjusted balance", "Not known"] * 2, ["Unexplained", "Not known"]]
    assert "2 later items" in str(list(book.worksheets[1].values))


def reperformed(folder):
    """Runs the audit notebook's cell, which is given nothing but the folder."""

    def require(ties, what):
        assert ties, what

    cells = json.loads((NOTEBOOKS / "audit.ipynb").read_text())["cells"]
    source = "".join(
        next(cell["source"] for cell in cells if "statement" in cell["metadata"].get("tags", ()))
    )
    assert "engine" not in source
    exec(source, names := {"folder": folder, "require": require})
    return dict(names["agreed"][["figure", "recomputed"]].values)


def test_packs_with_balances_opening_items_and_explained_items_are_masked_and_replay(months):
    ann, march, april, folder = months
    for run, gap in (march, 0), (april, -9):
        pack = Pack(folder / run.id)
        assert verify_records(pack).ok and verify_run(ann, run.id).ok
        assert reperformed(pack.folder)["unexplained"] == gap
        for path in pack.folder.rglob("*.*"):
            assert CARD not in (
                str(pl.read_parquet(path).rows()) if path.suffix == ".parquet" else path.read_text()
            )
    assert "411111******1111" in (folder / march.id / "statement-items.csv").read_text()


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("statements.json", '"only_a_out": "-900.00"', '"only_a_out": "-901.00"'),
        ("statement-items.csv", "-900.00", "-901.00"),
        ("replay.json", "983.00", "974.00"),
    ],
)
def test_a_changed_figure_fails_both_the_notebook_and_verification(months, tmp_path, name, old, new):
    copy = shutil.copytree(months[3] / months[2].id, tmp_path / "pack")
    text = (copy / name).read_text()
    assert old in text
    (copy / name).write_text(text.replace(old, new))
    assert verify_records(Pack(copy)).status == "changed"
    with pytest.raises(AssertionError, match="False"):
        reperformed(copy)


def test_a_row_that_clears_an_item_is_checked_against_it_and_is_no_difference(months):
    ann, _, april, folder = months
    pack, result = Pack(folder / april.id), load_result(ann, april.id)
    checks = recheck.recheck_matches(pack.recorded, pack.manifest.pairings, pack.manifest.explained)
    assert not checks["failing"].any() and "a person decided it" not in set(checks["condition"])
    assert set(recheck.recheck_matches(pack.recorded).query("failing > 0")["condition"]) == {
        "the manifest names it",
        "the amount of the explained items that it clears",
    }
    shown = identifying(result, pack.words, only := result.rule_set.stages[0])
    assert listings.matches(result, pack.words, only, CLEARS, shown).table.height == 1
    bars = {bar.kind: bar.amount for bar in bridges(result)[0].bars}
    assert (bars["cleared"], bars["unexplained"], "accepted" in bars) == (-36, 0, False)
    totals = result.summary.stages[0].totals[""]
    assert (totals.accepted_difference, totals.cleared_difference) == (0, -36)
    assert rows_passing(result, "s", RowFilter(difference="-40..-30")).is_empty()
    stranger = result.open_rows.filter(side="a")["row"].item()
    assert "clears an item" in str(why_not_row(ann, april.id, "s", "a", stranger))
    assert {each.changes.sentence for each in back_test(ann, rule_set_from(RULES))} == {"No match changes."}


def test_the_library_takes_balances_and_opening_items(months):
    files = {"books": file_of(BOOKS), "bank": file_of(BANK)}
    balances = {"books": Decimal("1010.000"), "bank": "1,067.80"}
    found = engine.reconcile(RULES, files, MARCH, balances=balances, opening={"books": file_of(OPENING)})
    assert found.result.summary.statements == months[1].summary.statements


def test_the_api_takes_balances_and_opening_items_and_gives_the_statement(months):
    save_document(months[0], "rule_set", RULES)
    api, opening = client_of(months[0]), uploads(**{"books:opening": OPENING})
    asked = "/runs?rule_set=ledgers&account=api&balance=bank=1,067.80"
    run = api.post(asked, files=uploads(books=BOOKS, bank=BANK)).json()["id"]
    assert api.get(f"/runs/{run}/statements").json()[0]["missing"] == ["books"]
    for wrong, cause in ("1010", "names no source"), ("books=lots", "not an amount"), ("book=1", "'book'"):
        refusal = api.post(f"/runs/{run}/revisions", params={"balance": wrong})
        assert refusal.status_code == 400 and cause in refusal.json()["error"]
    assert (
        "only opening files" in api.post(f"/runs/{run}/revisions", files=uploads(bank=BANK)).json()["error"]
    )
    revised = api.post(f"/runs/{run}/revisions?balance=books=1010", files=opening).json()
    given = api.get(f"/runs/{revised['id']}/statements")
    assert (revised["revision"], Decimal(given.json()[0]["unexplained"])) == (2, 0)
    assert "411111******1111" in given.text and CARD not in given.text
    whole = api.post(
        asked.replace("=api", "=api2") + "&balance=books=1010",
        files=uploads(books=BOOKS, bank=BANK) + opening,
    )
    assert whole.json()["summary"]["statements"] == revised["summary"]["statements"]


def test_the_notebook_ties_a_lone_closing_balance_a_rolled_one_and_two_currencies(months, tmp_path):
    ann, entry = months[0], "<STMTTRN><TRNTYPE>DEBIT<DTPOSTED>{0}<TRNAMT>-5.00<FITID>{0}</STMTTRN>"
    statement = "<CCSTMTRS><CURDEF>{1}<CCACCTFROM><ACCTID>{2}</CCACCTFROM>"
    statement += "<BANKTRANLIST><DTEND>{0}" + entry + "</BANKTRANLIST>"
    statement += "<LEDGERBAL><BALAMT>{3}<DTASOF>{0}</LEDGERBAL></CCSTMTRS>"
    sources = {name: {"template": "bank_statement"} for name in ("books", "bank")}
    books = {"source": "books", "negate": True}
    rules = {"name": "card", "carry_forward": True, "sources": sources}
    rules = rule_set_from(rules | {"stages": [stage({"keys": ["amount"]}, a=books, b="bank")]})
    for day, closing, typed in (MARCH, -5, {"books": ["EUR 12", "USD 0"]}), (APRIL, -10, {}):
        accounts = (
            statement.format(f"{day:%Y%m%d}", *each, closing) for each in (("EUR", CARD), ("USD", "7"))
        )
        ledger = f"Date,Reference,Amount,Currency\n{day},A{day},5.00,EUR\n{day},B{day},7.00,EUR\n"
        files = {"books": [file_of(ledger)], "bank": [file_of(f"<OFX>{''.join(accounts)}</OFX>", "bank.ofx")]}
        run = start_run(ann, RunRequest(rules, files, day, balances=typed)).run
    assert [(s.basis_a, s.basis_b, s.unexplained) for s in run.summary.statements] == [
        ("rolled", "file", 0)
    ] * 2
    gather(ann, run.id, tmp_path)
    assert reperformed(tmp_path)["balance_b"] == -10
    assert CARD not in (tmp_path / "run.json").read_text() + client_of(ann).get(f"/runs/{run.id}").text
    assert openpyxl.load_workbook(io.BytesIO(workbook(ann, run.id))).sheetnames[:2] == [
        "Statement EUR",
        "Statement USD",
    ]


def test_the_api_exports_a_journal_once_in_a_ledgers_layout(months):
    api, journal = client_of(months[0]), f"/runs/{months[1].id}/journal"
    assert {"6100": "36.00"}.items() <= {
        n["account"]: n["debit"] for n in api.get(journal).json()["lines"]
    }.items()
    first, second = (api.post(f"{journal}/exports?layout=netsuite").json()["export"] for _ in range(2))
    assert second is None and api.get(journal).json()["exports"] == [first]
    own, plain = (
        api.get(f"{journal}/file?export={first['number']}{more}").text for more in ("", "&layout=csv")
    )
    assert own != plain and all("6100" in text and CARD not in text for text in (own, plain))
    assert [api.get(f"{journal}/file?{q}").status_code for q in ("layout=xero", "export=1")] == [400, 404]
