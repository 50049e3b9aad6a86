"""Part payments through decisions, revisions and later months."""

import io
import random
from collections import Counter
from datetime import date
from decimal import Decimal

import openpyxl
import pytest

from engine.accounting.bridge import bridges
from engine.audit.recheck import control_totals, recheck_matches
from engine.errors import TieoutError
from engine.pipeline.tables.allocations import allocations_table
from engine.pipeline.tables.outcomes import rows_table
from engine.render.text.wording import Wording
from engine.workflow.accounts import load_aging, load_party, load_statements
from engine.workflow.close import journal_csv, verify_run, workbook
from engine.workflow.history import load_manifest, load_result
from engine.workflow.queue import list_decisions, load_queue, undo
from engine.workflow.runs import revise_run
from tests.debtors import NAMED, ON_ACCOUNT, debtors_document, decided_on, left_open, month, trade, what_paid

JANUARY, FEBRUARY = date(2026, 1, 31), date(2026, 2, 28)
INVOICES = [
    "a1,2026-01-05,2026-01-20,Alder,1000",
    "a2,2026-01-09,2026-01-31,Alder,300",
    "a3,2026-01-10,,Birch,-40",
    "a4,2026-01-11,2026-03-01,Birch,90",
]
RECEIPTS = ["b1,2026-01-25,Alder,400,On a1", "b2,2026-01-26,A Holdings,700,Transfer"]
BALANCES = {"invoices": ["1350"], "bank": ["1100"]}


def assert_rechecked(caller, run):
    result = load_result(caller, run.id)
    checks = recheck_matches(result, load_manifest(caller, run.id).pairings)
    assert not checks["failing"].any(), checks.query("failing > 0")
    assert control_totals(result, Wording())["ties"].all()


@pytest.mark.slow
def test_a_refund_clears_the_overpayment_of_the_month_before(ann):
    refunds = {"name": "refunds", "match_mode": "offset", "side": "b", "keys": ["counterparty"]}
    rules = debtors_document(NAMED, ON_ACCOUNT, refunds)
    run = month(ann, JANUARY, INVOICES[:1], ["b1,2026-01-25,Alder,1100,On a1"], rules)
    assert left_open(ann, run) == "b1 100"
    run = month(ann, FEBRUARY, ["a5,2026-02-02,,Birch,9"], ["b2,2026-02-10,Alder,-100,Overpaid"], rules)
    assert left_open(ann, run) == "a5 9"
    assert_rechecked(ann, run)


def test_a_part_payment_by_hand_lasts_into_the_next_month(ann):
    run = month(ann, JANUARY, INVOICES, RECEIPTS, balances=BALANCES)
    for ids, options, refusal in (
        ("a1 b2", {"amount": Decimal(701)}, "line 3 of bank.csv has 700.00 open"),
        ("a1 b2", {"amount": Decimal(601)}, "line 2 of invoices.csv can take 600.00"),
        ("a1 b2", {"amount": Decimal(0)}, "above zero"),
        ("a1 b2", {"amount": Decimal("0.001")}, "too many decimals"),
        ("a1 a2 b2", {"parts": {"a1": Decimal(600), "a2": Decimal(200)}}, "100.00 short"),
        ("a1 a2", {}, "Choose a payment"),
        ("a3 b2", {}, "nothing owing"),
    ):
        with pytest.raises(TieoutError, match=refusal):
            decided_on(ann, run, "allocate", ids, **options)
    assert list_decisions(ann, run.id) == []

    mistake = decided_on(ann, run, "allocate", "a1 a2 b2")
    assert left_open(ann, run) == "a2 200, a3 -40, a4 90"
    undo(ann, mistake.number)
    for _ in range(2):
        decided_on(ann, run, "allocate", "a1 b2", Decimal("100.25"))
    decided_on(ann, run, "allocate", "a3 a4")
    expected = "a1 399.5, a2 300, a4 50, b2 499.5"
    assert left_open(ann, run) == expected
    run = revise_run(ann, run.id)
    assert left_open(ann, run) == expected
    assert what_paid(ann, run) == "a1 b1 400, a1 b2 100.25, a1 b2 100.25, a3 None -40, a4 None 40"
    with pytest.raises(TieoutError, match="Undo that decision"):
        decided_on(ann, run, "unmatch", "a3")

    assert_rechecked(ann, run)
    aging = {line["counterparty"]: line for line in load_aging(ann, run.id).document}
    assert list(aging) == ["A Holdings", "Alder", "Birch"]
    assert (aging["Alder"]["not_due"], aging["Alder"]["buckets"]["1-30 days"]) == ("300.00", "399.50")
    assert aging["A Holdings"]["total"] == "-499.50"
    timings = dict(load_queue(ann, run.id).rows.select("id", "timing").rows())
    assert (timings["a1"], timings["a2"], timings["a4"]) == ("overdue", "not_yet_due", "not_yet_due")

    decided_on(ann, run, "write_off", "a4")
    assert ",50.00," in journal_csv(ann, run.id).decode()
    run = month(ann, FEBRUARY, ["a5,2026-02-03,,Birch,10"], ["b3,2026-02-04,Alder,99.50,a1"])
    assert left_open(ann, run) == "a1 300, a2 300, a5 10, b2 499.5"
    assert load_statements(ann, run.id)[0].figures.unexplained == 0
    assert verify_run(ann, run.id).ok
    account = load_party(ann, run.id, "alder")
    assert account.balance == {"": 600}
    assert account.entries.select("id", "amount", "open_amount").rows() == [
        ("a1", 1000, 300), ("a2", 300, 300), ("b1", -400, 0), ("b3", Decimal("-99.5"), 0),
    ]  # fmt: skip
    assert account.allocations["payment"].to_list() == ["b1", "b2", "b2", "b3"]
    sheet = openpyxl.load_workbook(io.BytesIO(workbook(ann, run.id)))["Aging by party"]
    assert [(row[0], row[-1]) for row in sheet.values][-2:] == [("Birch", 10), ("Total", 110.5)]


@pytest.mark.slow
def test_matching_the_rest_of_a_row_and_unmatching_an_allocation(ann):
    run = month(ann, JANUARY, INVOICES[:2], [RECEIPTS[0], "b2,2026-01-26,A Holdings,599,Transfer"])
    decided_on(ann, run, "match", "a1 b2")
    run = revise_run(ann, run.id)
    assert (what_paid(ann, run), left_open(ann, run)) == ("a1 b1 400, a1 b2 599", "a2 300")
    assert_rechecked(ann, run)
    assert run.summary.stages[0].totals[""].accepted_difference == -1
    decided_on(ann, run, "unmatch", "b1")
    assert left_open(ann, run) == "a1 400, a2 300, b1 400"
    assert left_open(ann, revise_run(ann, run.id)) == "a1 400, b1 100"


@pytest.mark.slow
def test_a_confirmed_suggestion_takes_only_its_part_and_lapses_with_its_row(ann):
    rules = debtors_document(NAMED | {"outcome": "suggested"})
    run = month(ann, JANUARY, INVOICES[:1], RECEIPTS[:1], rules)
    decided_on(ann, run, "confirm", "b1")
    assert left_open(ann, run) == left_open(ann, revise_run(ann, run.id)) == "a1 600"
    corrected = month(ann, JANUARY, [INVOICES[0].replace("1000", "350")], RECEIPTS[:1], rules)
    assert left_open(ann, corrected) == "a1 350, b1 400"
    assert [each.standing for each in list_decisions(ann, corrected.id)] == ["reopened"]


@pytest.mark.slow
def test_a_stage_with_no_such_tier_takes_an_allocation_by_hand(ann):
    rules = debtors_document({"name": "same sum", "keys": ["counterparty"], "date_window_days": 60})
    balances = {"invoices": ["1000"], "bank": ["700"]}
    run = month(ann, JANUARY, INVOICES[:1], RECEIPTS[1:], rules, balances=balances)
    decided_on(ann, run, "allocate", "a1 b2")
    run = month(ann, FEBRUARY, [], ["b3,2026-02-04,Alder,300,Rest"], rules)
    assert left_open(ann, run) == "" and load_statements(ann, run.id)[0].figures.unexplained == 0
    assert load_party(ann, run.id, "Alder").allocations["amount"].to_list() == [700, 300]


@pytest.mark.slow
def test_what_a_second_stage_allocates_is_not_brought_forward(ann):
    rules = debtors_document(NAMED)
    sides = {f"side_{side}": {"source": f"stage:s:unmatched_{side}"} for side in "ab"}
    rules["stages"].append({"stage": "again", **sides, "tiers": [ON_ACCOUNT]})
    receipts = [RECEIPTS[0], "b2,2026-01-26,Alder,100,Transfer"]
    month(ann, JANUARY, INVOICES[:1], receipts, rules, balances={"invoices": ["1000"], "bank": ["500"]})
    run = month(ann, FEBRUARY, ["a5,2026-02-03,,Birch,10"], ["b3,2026-02-04,Alder,50,a1"], rules)
    assert load_aging(ann, run.id).lines["total"].to_list() == [450, 10]
    assert load_statements(ann, run.id)[0].figures.unexplained == 0


def assert_every_row_adds_up(result):
    lines, used = allocations_table(result), Counter()
    for a, b, amount in lines.select("a_id", "b_id", "amount").rows():
        used.update({a: amount, b: amount})
    for name, amount, left in rows_table(result).select("id", "amount", "open_amount").rows():
        assert used[name] + left == amount and 0 <= left / amount <= 1
    assert not any(bridge.unexplained for bridge in bridges(result))


@pytest.mark.slow
@pytest.mark.parametrize("seed", [1, 2])
def test_each_party_owes_its_invoices_less_credits_and_payments(ann, seed):
    """Whatever the order of the rows, and wherever the months are cut."""
    rows, dice, told = trade(seed), random.Random(seed), {}
    tiers = NAMED, ON_ACCOUNT | {"date_window_days": [0, 40]}, ON_ACCOUNT | {"name": "any"}
    cuts, others = ([*sorted(dice.sample(range(10, 80), count)), 89] for count in (2, 3))
    for account, ends in (("one", cuts), ("shuffled", cuts), ("other", others)):
        rules, first = debtors_document(*tiers[: 2 + seed % 2]), 0
        for last in ends:
            own, first = dice.sample(rows[first : last + 1], last + 1 - first), last + 1
            files = ([row[4] for row in own if row[1] == source] for source in ("invoices", "bank"))
            run = month(ann, rows[last][0], *files, rules, account=account)
            owed = Counter()
            for _, _, party, amount, _ in rows[:first]:
                owed[party] += amount
            aged = Counter(dict(load_aging(ann, run.id).lines.select("counterparty", "total").rows()))
            assert aged == owed
            assert_every_row_adds_up(load_result(ann, run.id))
            told.setdefault(account, []).append(what_paid(ann, run))
    assert_rechecked(ann, run)
    assert told["one"] == told["shuffled"]
