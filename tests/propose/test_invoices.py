"""Invoices against payments are noticed, and what the other tiers leave is allocated."""

import pytest

from engine.ingest.rates import read_rates
from engine.pipeline.manifest import Manifest
from engine.pipeline.run import run
from engine.pipeline.tables.allocations import allocations_table
from engine.pipeline.tables.outcomes import rows_table
from engine.propose.files import propose
from engine.rules.load import rule_set_from
from engine.rules.rates import NO_RATES
from tests.ledgers import file_of

INVOICES = """
    Number,Customer,Date,Pay by (due),Total
    INV-1001,Alder Joinery,2026-03-02,2026-03-16,1000.00
    INV-1002,Birch Dental,2026-03-03,2026-04-02,900.00
    INV-1003,Birch Dental,2026-03-05,2026-04-04,320.00
    CN-0007,Birch Dental,2026-03-09,2026-03-09,-150.00
    INV-1004,Cedar Hotels,2026-03-10,2026-04-09,2140.50
    INV-1005,Damson Cafe,2026-03-04,2026-04-18,275.00
    INV-1006,Damson Cafe,2026-03-11,2026-03-25,417.35
    INV-1007,Elder Motors,2026-03-12,2026-03-26,88.20
"""
RECEIPTS = """
    Date,Payer,Details,Amount
    2026-03-17,Alder Joinery,On account of INV-1001,400.00
    2026-03-18,Birch Dental,INV-1002 INV-1003 less CN-0007,1070.00
    2026-03-19,Cedar Hotels,INV-1004,2140.50
    2026-03-24,Elder Motors,INV-1007,88.20
    2026-03-27,Damson Cafe,Transfer,300.00
"""


def proposed_run(a, b, rates=NO_RATES):
    document = propose(a, b, rates=lambda: rates).document
    return run(Manifest(rule_set_from(document), {"a": (a,), "b": (b,)}, rates=rates))


def left_open(result):
    return [f"{amount:.2f}" for amount in rows_table(result)["open_amount"].abs().sort() if amount]


@pytest.mark.parametrize("turned", [False, True])
def test_part_payments_are_allocated_whichever_file_comes_first(turned):
    early, refund = "2026-03-01,Alder Joinery,Transfer,61.00", "2026-03-30,Elder Motors,Overpaid,-11.80"
    files = (
        file_of(INVOICES.replace("2026-03-02", "2026-03-06"), "sales.csv"),
        file_of(RECEIPTS.replace("88.20", "100.00") + f"{early}\n    {refund}", "bank.csv"),
    )
    result = proposed_run(*files[:: -1 if turned else 1])
    assert left_open(result) == ["61.00", "275.00", "300.00", "417.35", "600.00"]
    on_account = allocations_table(result).filter(tier="on account")
    assert [(abs(amount), status) for amount, status in on_account.select("amount", "status").rows()] == [
        (300, "suggested")
    ]


@pytest.mark.slow
def test_part_payments_that_name_invoices_of_another_currency_are_converted():
    invoices = [
        f"INV-100{n},2026-03-02,2026-03-16,{n}00.00,{code}" for n, code in enumerate(["USD"] + 3 * ["EUR"], 1)
    ]
    receipts = [f"2026-03-03,For INV-100{n},{paid},USD" for n, paid in enumerate((100, 33, 275, 55), 1)]
    for day in range(10, 18):  # Invoices paid in full show that the two files are one business's.
        invoices.append(f"INV-10{day},2026-03-{day},2026-03-31,{day * 37}.{day},USD")
        receipts.append(f"2026-03-{day + 1},For INV-10{day},{day * 37}.{day},USD")
    result = proposed_run(
        file_of("\n".join(["Number,Date,Due,Total,Currency", *invoices]), "sales.csv"),
        file_of("\n".join(["Date,Details,Amount,Currency", *receipts]), "bank.csv"),
        read_rates(file_of("date,from,to,rate\n2026-03-02,EUR,USD,1.10")),
    )
    assert left_open(result) == ["50.00", "170.00", "350.00"]


@pytest.mark.slow
def test_where_no_invoice_is_paid_in_full_the_payments_that_name_them_are_suggestions():
    receipts = [f"2026-03-2{n},For INV-100{n},{n}1.00" for n in (1, 2, 3, 4)]
    bank = file_of("\n".join(["Date,Details,Amount", *receipts]), "bank.csv")
    (stage,) = propose(file_of(INVOICES, "sales.csv"), bank).document["stages"]
    assert [tier["outcome"] for tier in stage["tiers"] if tier["name"] == "invoices named"] == ["suggested"]


def test_two_lists_of_invoices_are_not_allocated():
    theirs = file_of(INVOICES.replace("1000.00", "400.00"), "theirs.csv")
    (stage,) = propose(file_of(INVOICES, "ours.csv"), theirs).document["stages"]
    assert "allocate" not in {tier.get("match_mode") for tier in stage["tiers"]}


def test_a_ledger_of_the_same_invoices_is_no_file_of_payments():
    booked = (line.split(",") for line in INVOICES.split("\n")[2:-1])
    ledger = "\n".join(f"Invoice,{number.strip()},{day},{total}" for number, _, day, _, total in booked)
    books = file_of("Type,Ref,Date,Amount\n" + ledger.replace("417.35", "317.35"), "books.csv")
    reasons = rows_table(proposed_run(file_of(INVOICES, "supplier.csv"), books))["reason"]
    assert reasons.drop_nulls().to_list() == ["AMOUNT_MISMATCH"] * 2
