import csv
import subprocess
import sys
from decimal import Decimal

from openpyxl import load_workbook

from engine.bundled import DEMO_DATA, ROOT
from engine.demo.faults import Fault
from engine.demo.months import ANSWER_KEY, demo_months

MARCH, APRIL = demo_months()


def generate(folder):
    command = [sys.executable, "-m", "engine.demo", folder]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True)


def rows_of(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))


def planted(fault, source):
    return [
        row for row in rows_of(DEMO_DATA / ANSWER_KEY) if (row["fault"], row["source"]) == (fault, source)
    ]


def test_the_committed_files_are_what_the_generator_makes(tmp_path):
    assert generate(tmp_path).returncode == 0
    made = {path.name for path in tmp_path.iterdir()}
    assert made == {path.name for path in DEMO_DATA.glob("[!.]*")}
    assert [name for name in made if (tmp_path / name).read_bytes() != (DEMO_DATA / name).read_bytes()] == []


def test_a_folder_that_cannot_be_made_gets_a_plain_message(tmp_path):
    (tmp_path / "taken").touch()
    refused = generate(tmp_path / "taken")
    assert refused.returncode == 2
    assert "cannot write" in refused.stderr


def test_every_fault_is_planted():
    assert {row["fault"] for row in rows_of(DEMO_DATA / ANSWER_KEY)} == set(Fault)


def test_the_two_store_errors_cancel_in_total():
    till, terminal = (
        [Decimal(row["amount"]) for row in planted("cancelling_errors", s)] for s in ("pos", "gateway")
    )
    assert sum(till) == sum(terminal)
    assert not set(till) & set(terminal)


def test_transposed_amounts_have_the_same_digits():
    pairs = zip(planted("transposed_digits", "pos"), planted("transposed_digits", "gateway"), strict=True)
    assert [sorted(till["amount"]) == sorted(terminal["amount"]) for till, terminal in pairs] == [True, True]


def test_the_workbook_has_a_title_and_a_total_around_a_months_sales():
    title, _, _, _, headers, *sales, total = load_workbook(MARCH.files["pos"])["Sales"].values
    assert (title[0], headers[-1], total[0]) == ("Saltbush & Pine Homewares Pty Ltd", "Total", "Total")
    assert 900 < len(sales) < 1100
    assert sum(Decimal(str(sale[-1])) for sale in sales) == Decimal(str(total[-1]))


def test_the_gateway_has_long_ids_and_starts_in_february_by_utc():
    rows = rows_of(MARCH.files["gateway"])
    assert {len(row["transaction_id"]) for row in rows} == {19}
    assert rows[0]["created_at"].startswith("2026-02-28T")


def test_the_acquirer_loses_zeros_and_settles_across_easter():
    rows = rows_of(APRIL.files["acquirer"])
    assert {len(row["Approval Code"]) for row in rows} == {4, 5, 6}
    thursday = [row for row in rows if (row["Txn Date"], row["Merchant ID"]) == ("02/04/2026", "4410021")]
    assert {row["Settlement Date"] for row in thursday} == {"07/04/2026"}


def test_april_opens_with_the_balance_that_march_closed_on():
    assert rows_of(APRIL.files["bank"])[0]["Balance"] == rows_of(MARCH.files["bank"])[-1]["Balance"]
