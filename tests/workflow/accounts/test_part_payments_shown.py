"""Part payments and conversions, as the audit, the queue, a trail and the explorer show them."""

import json
from datetime import date
from decimal import Decimal

import polars as pl

from engine.audit.recheck import recheck_matches
from engine.cli.printing import print_amounts, print_records
from engine.explain.trail import trail
from engine.explore.sheets import sheet_of_run
from engine.match.modes import ages
from engine.pipeline.manifest import Manifest
from engine.pipeline.run import run
from engine.render.text.wording import Wording
from engine.rules.load import rule_set_from
from engine.workflow.queue import load_worklist
from tests.abroad import WITHIN_1_PCT, run_abroad
from tests.debtors import debtors_document, month, month_files

INVOICES = [
    "a1,2026-01-02,2026-01-30,Alder,1000",
    "a2,2026-01-05,2026-01-10,Alder,500",
    "a3,2026-01-20,2026-02-19,Alder,250",
    "a4,2026-01-21,2026-02-20,Alder,80",
]
RECEIPTS = ["b1,2026-01-25,Alder,700,Transfer", "b2,2026-01-26,Alder,80,Exact", "b3,2026-01-27,Alder,40,a3"]


def allocated():
    files = {source: tuple(own) for source, own in month_files(INVOICES, RECEIPTS).items()}
    return run(Manifest(rule_set_from(debtors_document()), files))


def test_the_audit_catches_a_payment_that_passed_over_an_older_invoice(monkeypatch):
    assert not recheck_matches(allocated())["failing"].any()
    days = ages._days
    monkeypatch.setattr(ages, "_days", lambda *given: [day.max() - day for day in days(*given)])
    failed = recheck_matches(allocated()).query("failing > 0")
    assert failed[["tier", "condition"]].to_numpy().tolist() == [
        ["on account", "oldest first, where nothing fitted"]
    ]


def test_a_trail_has_what_paid_the_row_and_how_much():
    def lines(source, row):
        return trail(result, source, row).select("id", "amount", "allocated").rows()

    result = allocated()
    assert lines("invoices", 0) == [("a1", 1000, 200), ("b1", 700, 200)]
    assert lines("bank", 0) == [("a1", 1000, 200), ("a2", 500, 500), ("b1", 700, 700)]


def test_an_invoice_is_overdue_from_its_due_date(ann):
    items = load_worklist(ann, month(ann, date(2026, 1, 31), INVOICES[:2], RECEIPTS[2:]).id).items
    assert dict(items.select("id", "days_overdue").rows()) == {"a1": 1, "a2": 21}


def test_the_explorer_has_a_difference_only_in_its_own_currency():
    tier = WITHIN_1_PCT | {"amount_tolerance": {"type": "abs", "value": 30}}
    result = run_abroad("a1 03-02 R1 EUR 1000.00", "b1 03-20 R1 USD 1095.00", tier)
    sheet = sheet_of_run(result, Wording(result.rule_set))
    shown = zip(sheet.column("currency").cells, sheet.column("difference").cells, strict=True)
    assert dict(shown) == {"EUR": 0, "USD": Decimal(-25)}


def test_aging_is_printed_in_each_currencys_decimals_and_as_json(capsys):
    print_amounts(["Total"], [[Decimal("78571.000")], [Decimal("6.500")]], ["JPY", "EUR"])
    assert capsys.readouterr().out.split() == ["Total", "78,571", "6.50"]
    for names in (["Zo\u00eb \x9b\u2028\U0001f600\n", "Alder"], []):
        print_records(pl.DataFrame({"counterparty": names}))
        printed = capsys.readouterr().out
        assert printed.isascii() and [line["counterparty"] for line in json.loads(printed)] == names
