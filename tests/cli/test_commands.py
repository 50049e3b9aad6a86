"""The command line, as a script would drive it."""

import csv
import json
import shlex
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import polars as pl
import pytest

from engine.cli.app import invoke
from engine.workflow.access import local_caller
from tests.ledgers import document_of, file_of, stage, template_of
from tests.stores import BANK, BY_REFERENCE, SALES, tamper

RUN = "run rules.json --file a=a.csv --file b=b.csv"


def write_rules(**options):
    Path("rules.json").write_text(
        json.dumps(document_of({"a": SALES, "b": BANK}, stage(BY_REFERENCE)) | options)
    )


@pytest.fixture
def tieout(capsys):
    """Runs a command line in a folder with two ledgers and their rules, and gives what it printed."""
    Path("a.csv").write_bytes(file_of(SALES).content)
    Path("b.csv").write_bytes(file_of(BANK).content)
    write_rules()

    def run(line, exit_code=0):
        code = invoke(shlex.split(line))
        out, err = capsys.readouterr()
        assert code == exit_code, out + err
        return json.loads(out) if "--json" in line else out + err

    return run


def lines_of(path):
    with Path(path).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_a_run_is_stored_and_its_files_can_be_written_again(tieout):
    summary = tieout(f"{RUN} --date 2026-03-31 --out first --json")
    assert summary == json.loads(Path("first/summary.json").read_text())
    assert "Discrepancy  156.50" in tieout(f"runs show {summary['run_id']} --out again")
    for name in ("summary.json", "rows.csv", "exceptions.csv"):
        assert Path("again", name).read_bytes() == Path("first", name).read_bytes()
    assert summary["run_id"] in tieout("runs list")


def test_detail_leaves_no_table_of_an_earlier_run_behind(tieout, store_file):
    store_file.unlink()
    tieout(f"{RUN} --dry-run --out out --detail exceptions")
    assert [line["id"] for line in lines_of("out/rows.csv")] == ["a2", "a3", "a4", "b2", "b3"]
    tieout(f"{RUN} --dry-run --out out --detail summary")
    assert [path.name for path in Path("out").iterdir()] == ["summary.json"]
    assert not store_file.exists()


@pytest.mark.parametrize("form", ["ndjson", "json", "parquet"])
def test_other_formats_keep_amounts_exact(tieout, form):
    tieout(f"{RUN} --dry-run --out out --format {form}")
    assert getattr(pl, f"read_{form}")(f"out/rows.{form}")["amount"].cast(str).to_list()[-1] == "39.50"


def test_users_text_stays_text_and_amounts_stay_numbers(tieout):
    Path("a.csv").write_text(
        "id,reference,amount,txn_date\n=1+1,@SUM(A1),-5.00,2026-03-02\n-7,+R,1.00,2026-03-02\n"
    )
    tieout(f"{RUN} --dry-run --out out")
    assert [(line["id"], line["amount"]) for line in lines_of("out/rows.csv")[:2]] == [
        ("'=1+1", "-5.00"),
        ("'-7", "1.00"),
    ]
    assert [line["reference"] for line in lines_of("out/exceptions.csv")[:2]] == ["'@SUM(A1)", "'+R"]


def test_card_numbers_are_masked_wherever_they_would_show(tieout):
    Path("a.csv").write_text("id,reference,amount,txn_date\na1,card 4111111111111111,5.00,2026-03-02\n")
    Path("a.csv").rename("4111111111111111.csv")
    shown = tieout("run rules.json --file a=4111111111111111.csv --file b=b.csv --out out")
    shown += json.dumps([tieout("queue latest --rows --json"), tieout("runs list --json")])
    shown += "".join(path.read_text() for path in Path("out").iterdir())
    assert ("411111******1111" in shown, "4111111111111111" in shown) == (True, False)


def test_a_failed_gate_stores_the_run_writes_its_exceptions_and_exits_3(tieout):
    write_rules(gates=[{"metric": "exception_rate_pct", "max": 2}])
    assert "Gate failed" in tieout(f"{RUN} --out out", 3)
    assert len(lines_of("out/exceptions.csv")) == 4
    assert [run["status"] for run in tieout("runs list --json")] == ["gate_failed"]


def test_a_run_writes_the_workbook_that_report_would_even_if_a_gate_fails(tieout):
    write_rules(gates=[{"metric": "exception_rate_pct", "max": 2}])
    assert tieout(f"{RUN} --workbook own.xlsx --json", 3)["status"] == "gate_failed"
    tieout("report latest --out later.xlsx")
    assert Path("own.xlsx").read_bytes() == Path("later.xlsx").read_bytes()


def test_a_workbook_never_replaces_a_file_that_the_run_reads(tieout):
    before = Path("a.csv").rename("a.xlsx").read_bytes()
    said = tieout("run rules.json --file a=a.xlsx --file b=b.csv --workbook ./a.xlsx", 2)
    assert ("which this run reads" in said, Path("a.xlsx").read_bytes()) == (True, before)


@pytest.mark.parametrize(
    ("line", "code", "message"),
    [
        ("run", "USAGE", "Missing argument"),
        (f"{RUN} --detail most", "USAGE", "most"),
        (f"{RUN} --workbook b.csv", "USAGE", "--workbook takes a file whose name ends in .xlsx"),
        (f"{RUN} --workbook out.xlsx --dry-run", "USAGE", "made from a stored run"),
        (f"{RUN} --date 31/03/2026", "USAGE", "2026-03-31"),
        (f"{RUN} --file c.csv", "USAGE", "SOURCE=PATH"),
        (f"{RUN} --file b=lost.csv", "NOT_FOUND", "lost.csv"),
        (f"{RUN} --out a.csv/out", "CANNOT_WRITE", "not a folder"),
        (f"{RUN} --tenant other", "NOT_FOUND", "no tenant"),
        ("run rules.json --file a=a.csv", "USAGE", "none for: b"),
        ("run unsaved --file a=a.csv", "NOT_FOUND", "no stored rule set"),
        ("validate a.csv", "INVALID_DOCUMENT", "not valid JSON"),
        ("runs list --db books", "STORE_UNAVAILABLE", "as a URL"),
        ("undo 99999999999999999999", "NOT_FOUND", "no decision"),
    ],
)
def test_bad_input_exits_2_with_its_code_and_stores_nothing(tieout, line, code, message):
    error = tieout(f"{line} --json", 2)["error"]
    assert (error["code"], message in error["message"]) == (code, True)
    assert tieout(line, 2).startswith(code)
    assert tieout("log --json") == []


def test_an_input_is_never_overwritten(tieout):
    Path("a.csv").rename("rows.csv")
    assert "one of the inputs" in tieout("run rules.json --file a=rows.csv --file b=b.csv --out .", 2)


def test_ctrl_c_ends_quietly(tieout, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("engine.workflow.runs.storing.put_blob", interrupt)
    assert tieout(RUN, 130).strip() == "Interrupted."
    assert tieout("runs list --json") == []


@pytest.mark.parametrize(
    ("command", "unwanted"),
    [
        ("--help", {"numpy", "pandas", "engine.match"}),
        (f"{RUN} --dry-run --out out", {"sqlmodel", "sqlalchemy", "pandas", "pyarrow", "pydantic", "rich"}),
        (
            RUN,
            {"alembic", "pandas", "engine.match.scored", "engine.match.modes.allocate", "engine.ingest.pdf"},
        ),
        (f"{RUN} --workbook report.xlsx", {"scipy", "pandas", "openpyxl"}),
    ],
)
def test_a_command_imports_only_what_it_needs(tieout, command, unwanted):
    script = "import atexit, sys, engine.cli; atexit.register(lambda: print(*sys.modules)); engine.cli.main()"
    done = subprocess.run([sys.executable, "-c", script, *command.split()], capture_output=True, check=True)
    assert unwanted & set(done.stdout.decode().splitlines()[-1].split()) == set()


def test_a_value_map_and_a_job_are_validated_as_what_they_are(tieout):
    job = {"name": "daily", "rule_set": "ledgers", "folder": str(Path.cwd()), "files": {"a": "a*.csv"}}
    for document, exit_code, said in [
        (job, 0, "The job daily is valid."),
        (job | {"cron": "often"}, 2, "cron"),
        ({"name": "stores", "values": {"Main St.": "S01"}}, 0, "The value map stores is valid."),
        ({"name": "stores", "values": {"Main St.": 1}}, 2, "is not text"),
    ]:
        Path("document.json").write_text(json.dumps(document))
        assert said in tieout("validate document.json", exit_code)


def test_a_worksheet_that_comes_back_blank_says_so(tieout):
    tieout(RUN)
    tieout("worksheet export latest --out open.xlsx")
    assert "No line of the worksheet is filled in" in tieout("worksheet import open.xlsx")


def test_documents_are_saved_listed_shown_and_run_by_name(tieout):
    Path("ledger.json").write_text(json.dumps(template_of(SALES)))
    write_rules(sources={"a": {"template": "ledger.json"}, "b": {"template": "ledger"}})
    assert "no template 'ledger'" in tieout("validate rules.json", 2)
    assert tieout("validate ledger.json --json")["kind"] == "template"
    assert "version 1" in tieout("templates save ledger.json")
    assert "is valid" in tieout("validate rules.json")
    tieout("rules save rules.json --note 'first draft'")
    Path("ledger.json").unlink()
    assert "first draft" in tieout("rules list")
    assert tieout("rules show ledgers --json")["sources"]["b"] == {"template": "ledger"}
    assert tieout(RUN.replace("rules.json", "ledgers") + " --json")["totals"]["open_items"] == 4


def test_a_change_to_the_profile_leaves_the_rest_of_it(tieout):
    before = tieout("profile --label location=Store --limit-in JPY=15000 --overdue-notes --json")
    assert (before["labels"], before["write_off_limits"]) == ({"location": "Store"}, {"JPY": "15000"})
    assert tieout("profile --business-name Quill --json") == before | {"business_name": "Quill"}


def test_a_month_is_worked_and_closed(tieout):
    tieout(f"{RUN} --date 2026-03-31")
    tieout("profile --write-off-limit 5 --label location=Store")
    assert "1 item of 2 rows: 2.00." in tieout("decide latest write_off --up-to 5 --preview")
    tieout("decide latest write_off --up-to 5 --reason 'bank charge'")
    assert "Say what to decide on" in tieout("decide latest ignore --reason everything", 2)
    mistake = tieout("decide latest unmatch --row a=a1 --json")
    tieout(f"undo {mistake['number']}")
    by_hand = tieout("decide latest match --row a=a3 --row b:4 --reason short --attach b.csv --json")
    tieout(f"attachment {by_hand['number']} --out evidence.csv")
    assert Path("evidence.csv").read_bytes() == Path("b.csv").read_bytes()
    (left,) = tieout("queue latest --json")["lines"]
    assert (left["id"], Decimal(left["at_stake"]), left["timing"]) == ("a4", 75, "not_yet_due")
    assert "a.csv" in tieout(f"queue latest --item {left['item']} --rows")
    assert "Revise it" in tieout("period prepare latest", 2)
    tieout("runs revise latest")
    assert [each["standing"] for each in tieout("decisions latest --json")] == [
        "in_force",
        "undone",
        "in_force",
    ]
    tieout("period prepare latest --actor ann")
    assert "is locked" in tieout("period approve latest --actor bob")
    assert "PERIOD_LOCKED" in tieout("decide latest resolve --row a=a4 --reason late", 2)
    tieout("period reopen latest --reason 'late file'")
    assert "late file" in tieout("log --limit 1")
    assert tieout("check --json") == {"intact": True, "changes": []}
    tamper(local_caller(), "sign_off", "UPDATE sign_off SET actor = 'cy' WHERE step = 'approved'")
    assert "sign-off 9 has changed" in tieout("check", 4)


def test_no_command_prints_a_full_card_number(tieout):
    card = "4111111111111111"
    Path("a.csv").write_bytes(file_of(SALES.replace("R3", card)).content)
    tieout(RUN)
    printed = [
        tieout(f"decide latest comment --row a=a3 --reason 'paid by {card}'"),
        tieout(f"period prepare latest --note {card}"),
        tieout(f"decide latest comment --row a={card} --reason x", 2),
        *(tieout(line) for line in ("log", "log --json", "why-not latest a=a3 --json", "inspect a.csv")),
    ]
    assert [(card in str(each), "411111******1111" in str(each)) for each in printed] == [(False, True)] * 7


def test_a_dry_run_that_brings_nothing_forward_says_so(tieout):
    write_rules(carry_forward=True)
    assert "brings nothing forward" in tieout(f"{RUN} --dry-run --json")["warnings"][-1]
