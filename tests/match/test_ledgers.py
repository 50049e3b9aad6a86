from decimal import Decimal

import pytest

from engine.errors import LimitError, UsageError
from engine.match import candidates
from engine.match.modes import subsets
from engine.pipeline.reconcile import RunTables
from tests.ledgers import in_words, reconcile, stage

REFERENCE = {"keys": ["reference"]}


def test_each_row_gets_the_first_reason_that_applies():
    ledgers = {
        "a": """
            id,reference,amount,currency,txn_date
            a1,K1,20.00,GBP,2026-05-04
            a2,K2,lots,GBP,2026-05-04
            a3,K3,20.00,GBP,2026-05-04
            a4,K4,20.00,GBP,2026-05-04
            a5,K5,20.00,GBP,2026-05-04
            a6,k1,20.00,GBP,2026-05-20
            a7,N/A,20.00,GBP,2026-05-04
            a8,K8,20.00,GBP,2026-05-04
            """,
        "b": """
            id,reference,amount,currency,txn_date
            b1,K1,20,gbp,2026-05-05
            b3,K3,20.00,CHF,2026-05-04
            b4,K4,20.01,GBP,2026-05-30
            b5,K5,20.00,GBP,2026-05-30
            b9,K9,20.00,GBP,2026-05-04
            """,
    }
    result = reconcile(ledgers, stage(REFERENCE | {"date_window_days": 1}))
    assert in_words(result) == [
        "AMOUNT_MISMATCH a4 b4",
        "CURRENCY_MISMATCH a3 b3",
        "DATE_MISMATCH a5 b5",
        "DUPLICATE_KEY a6",
        "INVALID_KEY a7",
        "INVALID_VALUE a2",
        "MISSING_IN_A b9",
        "MISSING_IN_B a8",
        "matched a1 b1",
    ]
    sentences = dict(
        zip(
            RunTables(result).exceptions.exception_type,
            RunTables(result).exceptions.reason,
            strict=True,
        )
    )
    assert all(part in sentences["INVALID_VALUE"] for part in ("a, line 3", "'amount'", "'lots'"))
    assert sentences["AMOUNT_MISMATCH"] == "The amount is 20.00 in a and 20.01 in b, a difference of 0.01."
    assert sentences["CURRENCY_MISMATCH"] == "The currency is GBP in a and CHF in b."
    assert sentences["DATE_MISMATCH"] == "The date is 2026-05-04 in a and 2026-05-30 in b."
    assert sentences["MISSING_IN_B"] == "No row in b matches this one (reference K8)."
    totals = result.summary.stages[0].totals
    assert (totals["GBP"].total_discrepancy, totals["CHF"].total_discrepancy) == (
        Decimal("100.01"),
        Decimal("20.00"),
    )


def test_a_date_that_no_tier_uses_does_not_stop_a_row():
    ledgers = {"a": "id,reference,txn_date\na1,K1,soon\na2,K2,2026-05-04", "b": "id,reference\nb1,K1"}
    assert in_words(reconcile(ledgers, stage(REFERENCE))) == ["MISSING_IN_B a2", "matched a1 b1"]


def test_a_row_is_not_filtered_out_on_a_value_that_cannot_be_read():
    ledgers = {"a": "id,reference,fee\na1,K1,1.00\na2,K2,oops\na3,K3,0.00", "b": "id,reference\nb1,K1"}
    side = {"source": "a", "filters": [{"field": "fee", "op": "gt", "value": 0}]}
    assert in_words(reconcile(ledgers, stage(REFERENCE, a=side))) == [
        "INVALID_VALUE a2",
        "filtered a3",
        "matched a1 b1",
    ]


def test_amounts_beyond_64_bits_stay_exact_through_groups_fees_and_tolerances():
    ledgers = {
        "a": """
            id,reference,amount
            a1,K1,700000000.000000000000000001
            a2,K1,300000000
            a3,K2,5.000000000000000001
            """,
        "b": "id,reference,amount\nb1,K1,990000000.000000000000000003\nb2,K2,4.9",
    }
    tier = REFERENCE | {"match_mode": "many_to_one", "fee": {"pct": 1}}
    result = reconcile(ledgers, stage(tier | {"amount_tolerance": {"type": "pct", "value": 0.001}}))
    assert in_words(result) == ["AMOUNT_MISMATCH a3 b2", "matched a1 a2 b1"]
    assert RunTables(result).rows.difference[0] == Decimal("2e-18")


@pytest.mark.parametrize(("currency", "net"), [("JPY", "1218"), ("KWD", "1218.75"), ("USD", "1218.75")])
def test_a_fee_is_rounded_to_the_currencys_own_coin(currency, net):
    ledgers = {
        "a": f"id,reference,amount,currency\na1,K1,1250,{currency}",
        "b": f"id,reference,amount,currency\nb1,K1,{net},{currency}",
    }
    result = reconcile(
        ledgers, stage(REFERENCE | {"fee": {"pct": 2.5, "fixed": 0.25 if currency == "JPY" else 0}})
    )
    assert in_words(result) == ["matched a1 b1"]


def test_a_countrys_holidays_are_not_business_days():
    ledgers = {"a": "id,reference,txn_date\na1,K1,2026-12-24", "b": "id,reference,txn_date\nb1,K1,2026-12-29"}
    one_day = stage(REFERENCE | {"date_window_days": [1, 1], "business_days": True})
    assert in_words(reconcile(ledgers, one_day, calendar={"holidays": "GB-ENG"})) == ["matched a1 b1"]
    assert in_words(reconcile(ledgers, one_day)) == ["DATE_MISMATCH a1 b1"]


def test_compared_fields_are_reported_one_by_one():
    ledgers = {
        "a": "id,reference,grade,due\na1,K1,B,2026-01-31\na2,K2,c,2026-01-31",
        "b": "id,reference,grade,due\nb1,K1,,2026-02-28\nb2,K2,C,2026-01-31",
    }
    result = reconcile(ledgers, stage(REFERENCE, compare=["grade", "due"]))
    assert in_words(result) == ["MISMATCH a1 b1", "matched a2 b2"]
    assert RunTables(result).exceptions.reason.tolist() == [
        "The grade is B in a and blank in b.",
        "The due is 2026-01-31 in a and 2026-02-28 in b.",
    ]


def test_rival_sets_are_kept_for_the_analyst():
    ledgers = {"a": "id,amount\na1,1.00\na2,4.00\na3,2.00\na4,3.00", "b": "id,amount\nb1,5.00"}
    exceptions = RunTables(reconcile(ledgers, stage({"match_mode": "subset_sum"}))).exceptions
    assert exceptions.reason.iloc[-1].endswith("such as a1 + a2, or a3 + a4.")


def test_a_pool_past_the_budget_is_not_searched(monkeypatch):
    monkeypatch.setattr(subsets, "MAX_POOL", 2)
    ledgers = {"a": "id,amount\na1,1.00\na2,4.00\na3,2.00", "b": "id,amount\nb1,5.00"}
    assert "SEARCH_LIMIT b1" in in_words(reconcile(ledgers, stage({"match_mode": "subset_sum"})))


def test_too_many_pairs_are_refused_with_the_block_and_the_fix(monkeypatch):
    monkeypatch.setattr(candidates, "MAX_PAIRS", 100)
    rows = "id,till,amount\n" + "\n".join(f"r{n},T7,{n}.00" for n in range(50))
    with pytest.raises(
        LimitError, match=r"Tier 't1'.* 2,500 pairs.*till 'T7'.* 50 rows against 50\. Add a key"
    ):
        reconcile({"a": rows, "b": rows}, stage({"keys": ["till"], "amount_tolerance": {"type": "any"}}))


def test_copies_cost_no_more_than_other_rows():
    def ledger(count):
        return "id,plan,amount\n" + "\n".join(f"r{n},GOLD,9.99" for n in range(count))

    summary = reconcile({"a": ledger(30_001), "b": ledger(30_000)}, stage({"keys": ["plan"]})).summary.stages[
        0
    ]
    assert (summary.tiers, summary.reasons) == ({"t1": 30_000}, {"DUPLICATE_KEY": 1})
    assert summary.duplicate_groups == {"a": 1, "b": 1}


def test_references_that_disagree_are_never_even_compared(monkeypatch):
    monkeypatch.setattr(candidates, "MAX_PAIRS", 100)
    a, b = (
        "id,reference,amount\n" + "\n".join(f"{side}{n},{side}{n},9.99" for n in range(99)) for side in "ab"
    )
    result = reconcile({"a": a, "b": b + "\nblank,,9.99"}, stage({"unless_different": ["reference"]}))
    assert result.summary.stages[0].tiers == {"t1": 1}


def test_a_side_whose_currency_is_blank_throughout_has_none():
    ledgers = {
        "a": "id,reference,amount,currency\na1,K1,5.00,",
        "b": "id,reference,amount,currency\nb1,K1,5.00,INR",
    }
    result = reconcile(ledgers, stage(REFERENCE))
    assert (in_words(result), list(result.summary.stages[0].totals)) == (["matched a1 b1"], ["INR"])


def test_a_tier_can_leave_even_a_fully_paired_competition_to_a_later_one():
    a, b = (f"id,amount\n{side}1,5.00\n{side}2,5.00\n{side}3,7.00" for side in "ab")
    result = reconcile({"a": a, "b": b}, stage({"outcome": "matched", "on_ambiguous": "defer"}, {}))
    assert in_words(result) == ["matched a3 b3", "suggested a1 b1", "suggested a2 b2"]


def test_each_short_day_of_a_terminal_is_its_own_exception():
    ledgers = {
        "a": """
            id,terminal,amount,txn_date
            a1,T1,1.00,2026-05-04
            a2,T1,2.00,2026-05-04
            a3,T1,10.00,2026-05-05
            a4,T1,20.00,2026-05-05
            """,
        "b": "id,terminal,amount,txn_date\nb1,T1,2.00,2026-05-04\nb2,T1,29.00,2026-05-05",
    }
    result = reconcile(ledgers, stage({"keys": ["terminal", "txn_date"], "match_mode": "many_to_one"}))
    assert in_words(result) == ["AMOUNT_MISMATCH a1 a2 b1", "AMOUNT_MISMATCH a3 a4 b2"]


def test_a_set_does_not_add_dollars_to_euros():
    ledgers = {
        "a": "id,amount\na1,3.00\na2,11.00",
        "b": "id,amount,currency\nb1,1.00,USD\nb2,2.00,EUR\nb3,10.00,USD",
    }
    assert in_words(reconcile(ledgers, stage({"match_mode": "subset_sum", "many": "b"}))) == [
        "MISSING_IN_A b2",
        "MISSING_IN_B a1",
        "suggested a2 b1 b3",
    ]


def test_a_fixed_fee_may_be_far_larger_than_amounts_with_many_decimals():
    ledgers = {"a": "id,reference,amount\na1,K1,0.000000000000000001", "b": "id,reference,amount\nb1,K1,0"}
    fee = {"fee": {"fixed": 10}}
    result = reconcile(ledgers, stage(REFERENCE | fee, fee | {"match_mode": "subset_sum"}))
    assert list(RunTables(result).exceptions["difference"]) == [Decimal("9.999999999999999999")]


def test_rows_with_nothing_but_an_id_can_be_competing():
    assert in_words(reconcile({"a": "id\na1", "b": "id\nb1\nb2"}, stage({}))) == [
        "MISSING_IN_A b2",
        "suggested a1 b1",
    ]


def test_a_row_is_never_its_own_partner():
    ledgers = {"a": "id,reference,kind,amount\na1,K1,sale,5.00\na2,K1,receipt,5.00"}
    sales, receipts = (
        {"source": "a", "filters": [{"field": "kind", "op": "eq", "value": kind}]}
        for kind in ("sale", "receipt")
    )
    assert "matched a1 a2" in in_words(reconcile(ledgers, stage(REFERENCE, a=sales, b=receipts)))
    with pytest.raises(UsageError, match="Line 2 of a is on both sides"):
        reconcile(ledgers, stage(REFERENCE, a=sales, b="a"))


def test_an_exception_shows_a_report_field_that_only_b_has_and_names_a_blank_column():
    ledgers = {
        "a": "id,reference,amount\na1,K1,5.00\na2,K2,",
        "b": "id,reference,payer,amount\nb1,K1,Ash,6.00",
    }
    exceptions = RunTables(reconcile(ledgers, stage(REFERENCE), report={"columns": ["payer"]})).exceptions
    assert exceptions["payer"][0] == "Ash"
    assert exceptions["reason"][1] == "a, line 3: column 'amount' is blank."


def test_equal_payments_settle_first_in_first_out():
    a = "id,payee,note,amount,txn_date\na1,OAK,z,50.00,2026-05-01\na2,OAK,y,50.00,2026-05-03"
    b = "id,payee,note,amount,txn_date\nb1,OAK,y,50.00,2026-05-06\nb2,OAK,z,50.00,2026-05-08"
    result = reconcile({"a": a, "b": b}, stage({"keys": ["payee"], "date_window_days": [0, 9]}))
    assert in_words(result) == ["matched a1 b1", "matched a2 b2"]


def test_a_key_is_folded_though_its_small_letters_come_long_after_its_capitals(monkeypatch):
    monkeypatch.setattr("engine.ingest.values.characters.CELLS_AT_ONCE", 1)
    for a, b in (("K1", "k1"), ("k1", "K1"), ("é1", "É1")):
        ledgers = {"a": f"id,reference,amount\na1,{a},1.00", "b": f"id,reference,amount\nb1,{b},1.00"}
        assert in_words(reconcile(ledgers, stage({"keys": ["reference"]}))) == ["matched a1 b1"]
