"""March's rules, proposed with no cleared cheque to learn from, on the rows that April brings."""

from functools import cache

import pytest

from engine.model.input_file import InputFile
from engine.pipeline.manifest import Manifest
from engine.pipeline.run import run
from engine.propose.files import propose
from engine.rules.load import rule_set_from
from tests.ledgers import in_words

PARTIES = ["Alder Joinery", "Birch Lettings", "Cedar Foods", "Dunlin Print", "Egret Dental", "Finch Motors"]
SALES = [(n, 100 + (n * n * 7_919) % 90_000 / 100, PARTIES[n % 6]) for n in range(1, 19)]


def file(name, *lines):
    return InputFile(name, "\n".join(lines).encode())


@cache
def rules_for(a, b):
    return rule_set_from(propose(a, b).document)


def two_months(written, quoted, names=("ledger.csv", "bank.csv"), april_books=(), day=21):
    """The outcomes of the late rows. `written` and `quoted` are a cheque's number and its wording."""
    books = [f"a{n},2026-03-{n:02},INV-{7000 + 13 * n},{party},{x:.2f}" for n, x, party in SALES]
    books += [f"cheque,2026-03-20,{written},-800.00", "deposit,2026-03-31,,Till takings,1312.40"]
    bank = [f"b{n},2026-03-{n + 1:02},,{party} INV-{7000 + 13 * n},{x:.2f}" for n, x, party in SALES]
    a, b = "id,Date,Reference,Memo,Amount", "id,Date,Cheque No,Narration,Amount"
    rule_set = rules_for(file(names[0], a, *books), file(names[1], b, *bank))
    april = [f"cleared,2026-04-{day:02},{quoted},-800.00", "banked,2026-04-09,,COUNTER CREDIT 5521,1312.40"]
    files = {"a": (file(names[0], a, *books[-2:], *april_books),), "b": (file(names[1], b, *april),)}
    return in_words(run(Manifest(rule_set, files)), "a_vs_b")


@pytest.mark.parametrize(
    ("written", "quoted"),
    [
        ("001043,Rent", ",CHEQUE 1043"),
        ("CHQ-1043,Rent", ",BRANCH 220 CHQ NO. 001043 PAID"),
        ("1043,Rent", ",CLEARING 21/04/2026 001043 HOLT"),
        ("N/A,Check #1043 for rent", "1043,Cheque"),
    ],
)
def test_an_outstanding_cheque_matches_and_a_deposit_in_transit_is_suggested(written, quoted):
    assert two_months(written, quoted) == ["matched cheque cleared", "suggested banked deposit"]


def test_files_that_do_not_show_which_is_the_banks_get_the_same():
    assert "matched cheque cleared" in two_months("1043,Rent", ",CHEQUE 1043", ("x.csv", "y.csv"))


def test_the_number_tells_last_months_rent_cheque_from_this_months():
    found = two_months("1043,Rent", ",CHEQUE 1043", april_books=["next,2026-04-20,1051,Rent,-800.00"])
    assert found == ["MISSING_IN_B next", "matched cheque cleared", "suggested banked deposit"]


@pytest.mark.parametrize(
    ("written", "quoted"), [("1043,Rent", ",CHEQUE 1044"), (",Rent for 2026", ",FEES 2026")]
)
def test_an_equal_amount_without_the_cheques_number_is_no_match(written, quoted):
    assert "matched cheque cleared" not in two_months(written, quoted)


@pytest.mark.parametrize(("day", "status"), [(6, "matched"), (12, "suggested")])
def test_a_late_cheque_clears_by_its_payee_and_amount_until_it_may_be_the_next_months(day, status):
    assert f"{status} cheque cleared" in two_months(",Holt Lettings", ",PAID TO HOLT LETTINGS", day=day)


def test_a_shops_number_is_not_taken_for_a_cheques():
    assert "suggested cheque cleared" in two_months("1043,Holt Lettings", ",BRAMBLE STORE #1043")


def test_wording_that_agreed_on_receipts_does_not_keep_a_cheque_from_matching():
    def month(name, wording):
        lines = [f"{name}{n},2026-03-{n:02},INV-{7000 + 13 * n},{party},{x:.2f}" for n, x, party in SALES[:6]]
        cheque = f"{name}7,2026-03-09,CHQ-501,{wording},-800.00"
        return file(f"{name}.csv", "id,Date,Reference,Description,Amount", *lines, cheque)

    a, b = month("a", "Rent"), month("b", "Cheque")
    result = run(Manifest(rules_for(a, b), {"a": (a,), "b": (b,)}))
    assert "matched a7 b7" in in_words(result, "a_vs_b")
