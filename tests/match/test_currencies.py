from dataclasses import replace
from decimal import Decimal
from itertools import product

import numpy as np
import pytest

from engine.accounting.bridge import bridges
from engine.audit.recheck import recheck_matches
from engine.errors import InvalidDocumentError
from engine.match.candidates import find_candidates
from engine.match.conditions import passing
from engine.match.tiers import comparison_for
from engine.pipeline.run import run
from engine.pipeline.sides import sides_for
from engine.pipeline.tables.allocations import allocations_table
from engine.pipeline.tables.outcomes import exceptions_table, rows_table
from tests.abroad import FX, TIERS, WITHIN_1_PCT, manifest_abroad, random_ledgers, rules_abroad, run_abroad
from tests.ledgers import in_words, stage


def figures(result, *columns):
    rows = rows_table(result).drop_nulls(columns[0]).filter(side="b").select("id", *columns).rows()
    return {name: " ".join(map(str, rest)) for name, *rest in rows}


def test_rows_are_compared_at_the_rate_of_payment_or_as_stated_and_the_rest_say_why_not():
    result = run_abroad(
        """
        a1 03-02 R1 EUR 1000.00
        a2 03-02 R2 EUR 1000.00
        a3 03-02 R3 JPY 300000
        a4 03-02 R4 EUR -1000.00
        a5 03-02 R5 EUR 1000.00
        a6 03-02 R6 USD 1090.00 EUR 1000.00
        a7 03-02 R7 EUR 1000.00 - - USD 1111.11
        a8 03-02 R8 EUR 1000.00
        a9 03-10 R9 EUR 1000.00
        a0 02-02 R0 CHF 1000.00
        """,
        """
        b1 03-27 R1 USD 1131.20
        b2 03-20 R2 USD 1131.21
        b3 03-20 R3 USD 1875.00
        b4 03-20 R4 USD -1093.20 eur 1000.00
        b5 03-20 R5 USD 1119.99 EUR 999.99
        b6 03-20 R6 USD 1125.00 EUR 1000.00
        b7 03-20 R7 USD 1120.00
        b8 03-28 R8 USD 1120.00
        b9 03-20 R9 USD 1120.00
        b0 03-20 R0 USD 1250.00 CHF 1000.00
        """,
        WITHIN_1_PCT,
    )
    assert in_words(result) == [
        *("AMOUNT_MISMATCH a2 b2", "AMOUNT_MISMATCH a5 b5", "NO_RATE a8 b8", "NO_RATE a9 b9"),
        *(f"matched a{n} b{n}" for n in (0, 1, 3, 4, 6, 7)),
    ]
    assert figures(result, "fx_difference") == {
        **{"b1": "31.20", "b3": "-125.00", "b4": "6.80", "b6": "35.00", "b7": "8.89"}
    }
    assert result.summary.exchange_differences == {"USD": Decimal("-43.11")}
    assert "the exchange difference of 1 payment is not known" in result.summary.warnings[-1]
    sentences = dict(exceptions_table(result).select("source_a_id", "reason").rows())
    assert (
        sentences["a2"] == "The amount is EUR 1000.00 in a, which comes to USD 1120.00, and USD 1131.21 in b."
    )
    assert "takes rates for 2026-03-02 and 2026-03-28" in sentences["a8"]


@pytest.mark.parametrize(
    ("owed", "rate", "paid"),
    [
        ("EUR 0.10", "EUR,USD,1.05", "USD 0.11"),
        ("EUR -0.10", "EUR,USD,1.05", "USD -0.11"),
        ("USD 1.00", "JPY,USD,0.4", "JPY 3"),
        ("USD 1.00", "USD,KWD,0.30755", "KWD 0.308"),
        ("GBP 100.00", "EUR,GBP,0.3\n2026-03-02,EUR,IDR,17000", "IDR 5666666.67"),
        ("USD 100.00", "BTC,USD,30000", "BTC 0.00333333"),
        ("EUR 99999999999999999.99", "EUR,USD,1.000000000000001", "USD 100000000000000099.99"),
    ],
)
def test_a_conversion_is_exact_and_rounded_once_half_away_from_zero(owed, rate, paid):
    rates = f"date,from,to,rate\n2026-03-02,{rate}"
    result = run_abroad(
        f"a1 03-02 R {owed}", f"b1 03-02 R {paid}", {"keys": ["reference"], "fx": {}}, rates=rates
    )
    assert in_words(result) == ["matched a1 b1"]


def test_a_fee_and_a_short_payment_are_not_exchange_differences():
    tier = WITHIN_1_PCT | {"fee": {"pct": 2}, "amount_tolerance": {"type": "abs", "value": 25}}
    a, b = "a1 03-02 R1 EUR 1000\na2 03-02 R2 EUR 1000", "b1 03-20 R1 USD 1095.60\nb2 03-20 R2 USD 1072.60"
    result = run_abroad(a, b, tier)
    assert figures(result, "fx_difference", "fee", "difference") == {
        "b1": "18.00 22.40 0.00",
        "b2": "20.00 22.40 -25.00",
    }
    totals = result.summary.stages[0].totals
    assert (totals["USD"].accepted_fee, totals["EUR"].accepted_fee) == (Decimal("44.80"), 0)


def test_groups_and_sets_are_converted_as_one_sum_and_booked_row_by_row():
    a = "a1 03-02 R EUR 100.00\na2 03-20 R EUR 200.00"
    for mode in ("many_to_one", "subset_sum"):
        tier = WITHIN_1_PCT | {"match_mode": mode, "outcome": "matched"}
        assert figures(run_abroad(a, "b1 03-31 R USD 344.00", tier), "fx_difference") == {"b1": "10.00"}
    b = "b1 03-20 R USD 60.00\nb2 03-31 R USD 55.00\nb3 03-31 R USD 9.00"
    result = run_abroad("a1 03-02 R EUR 100.00", b, WITHIN_1_PCT | {"match_mode": "subset_sum", "many": "b"})
    assert in_words(result) == ["MISSING_IN_A b3", "suggested a1 b1 b2"]


def test_rows_with_no_key_also_say_when_a_rate_is_lacking():
    a, b = "a1 03-02 - CHF 10.00\na2 03-20 - EUR 10.00", "b1 03-03 - USD 12.00\nb2 03-20 - USD 99.00"
    result = run_abroad(a, b, FX | {"date_window_days": 2})
    assert in_words(result) == ["MISSING_IN_A b2", "MISSING_IN_B a2", "NO_RATE a1", "NO_RATE b1"]


def test_part_payments_in_another_currency_take_their_share_of_the_booked_value():
    result = run_abroad(
        "a1 03-02 R1 EUR 1000.00\na2 03-02 R2 EUR 500.00\na3 03-02 R3 EUR 100.00\na4 03-02 R3 USD 50.00",
        """
        b1 03-20 R1 USD 448.00
        b2 03-31 R1 USD 686.00
        b3 03-20 R2 USD 225.00 EUR 200.00
        b4 03-20 R3 USD 200.00
        """,
        WITHIN_1_PCT | {"match_mode": "allocate"},
    )
    lines = allocations_table(result).select("a_id", "b_id", "amount", "paid", "fx_difference").rows()
    assert sorted(" ".join(map(str, line)) for line in lines) == [
        "a1 b1 400.00 448.00 8.00",
        "a1 b2 600.00 686.00 26.00",
        "a2 b3 200.00 225.00 5.00",
        "a3 b4 100.00 112.00 2.00",
        "a4 b4 50.00 None None",
    ]
    left = rows_table(result).filter(reason="PART_MATCHED").select("id", "open_amount")
    assert dict(left.rows()) == {"a2": 300, "b4": 38}


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.slow
def test_the_search_finds_every_pair_that_passes(seed):
    a, b, rates = random_ledgers(seed, 60)
    manifest = manifest_abroad(a, b, *TIERS[0][1:], rates=rates)
    sides = sides_for(run(manifest).flow, manifest.rule_set.stages[0], manifest.calendar)
    for tier in (sides.stage.tiers[0], replace(sides.stage.tiers[0], window=None, fee=None)):
        comparison = comparison_for(sides, tier, sides.eligible)
        every = np.array(list(product(range(len(comparison.a)), range(len(comparison.b))))).T
        found = find_candidates(comparison)
        expected = {
            (found.twin_a[i], found.twin_b[j]) for i, j in zip(*passing(comparison, *every), strict=True)
        }
        assert set(zip(found.left, found.right, strict=True)) == expected
        assert len(expected) > 5


@pytest.mark.parametrize("tiers", TIERS)
@pytest.mark.slow
def test_every_bridge_closes_whatever_the_order_of_rows(tiers):
    a, b, rates = random_ledgers(1)
    result = run_abroad(a, b, *tiers, rates=rates)
    assert [bridge.unexplained for bridge in bridges(result)] == [0] * 4
    backwards = run_abroad(*("\n".join(text.splitlines()[::-1]) for text in (a, b)), *tiers, rates=rates)
    assert backwards.summary.stages == result.summary.stages


def test_a_tier_that_could_never_convert_is_refused():
    with pytest.raises(InvalidDocumentError, match="Take them out of 'keys'"):
        rules_abroad(FX | {"keys": ["reference", "amount"]})


def test_stages_may_convert_different_currencies():
    again = stage(WITHIN_1_PCT, name="again", a="stage:s:unmatched_a", b="stage:s:unmatched_b")
    result = run_abroad(
        "a1 03-02 R1 JPY 15000\na2 03-02 R2 EUR 10.00",
        "b1 03-02 R1 USD 100.00\nb2 03-02 R2 USD 50.00",
        stages=[stage(WITHIN_1_PCT), again],
    )
    assert in_words(result, "again") == ["AMOUNT_MISMATCH a2 b2"]


def test_rows_whose_stated_amounts_differ_are_not_suggested_by_their_own_amounts():
    a, b, rates = random_ledgers(3, rows=150)
    assert not recheck_matches(run_abroad(a, b, *TIERS[-1], rates=rates))["failing"].any()
