"""The scored tier with its usual weights, on small ledgers."""

import random
from dataclasses import replace
from itertools import combinations

import numpy as np
import polars as pl
import pytest

from engine.audit.recheck import recheck_matches
from engine.match.scored.sweep import exact_probabilities
from engine.match.scored.text.periods import months_in
from engine.model.frames.evidence import POINTS
from engine.pipeline.tables.outcomes import rows_table
from tests.ledgers import in_words, reconcile, stage, template_of
from tests.match.ordinary import HEADER, PARTIES, ledgers, lines, outcomes, run


@pytest.mark.parametrize(
    ("books", "bank", "expected"),
    [
        (["11,City Parking,-40"], ["12,CARD CITY PHARMACY,-40"], ["suggested a1 b1"]),
        (["11,John Smith,75"], ["12,ZELLE FROM MARY SMITH,75"], ["suggested a1 b1"]),
        (["11,Müller Söhne,-40.17"], ["12,CARD MUELLERSOEHNE,-40.17"], ["matched a1 b1"]),
        (["11,Ромашка,-40", "11,Василёк,-40"], ["12,ВАСИЛЕК,-40"], ["MISSING_IN_B a1", "matched a2 b1"]),
        (
            ["11,Quill Market,-83.60", "11,Quill Market,-30"],
            ["12,CARD QUILL MARK,-113.60", "12,CARD ROWAN FUEL,-30"],
            ["MISSING_IN_A b2", "matched a1 a2 b1"],
        ),
        (["11,Quill Market,-1283.60"], ["12,CARD QUILL MARKET,-1238.60"], ["suggested a1 b1"]),
        (["11,Quill Market,-1283.60"], ["12,CARD QUILL MARKET,-128.36"], ["AMOUNT_MISMATCH a1 b1"]),
        (
            ["11,Quill E2E95001,365"],
            ["12,QUILL E2E95001,365", "15,RETURN QUILL E2E95001,-365"],
            ["MISSING_IN_B a1", "suggested b1 b2"],
        ),
        (
            ["02,Rent cheque 1043,-800", "26,Rent cheque 1051,-800"],
            ["27,CHEQUE 001043,-800"],
            ["MISSING_IN_B a2", "matched a1 b1"],
        ),
        (["09,Rent unit 12,1100"], ["10,RENT UNIT 14,1100"], ["suggested a1 b1"]),
        (["30,Toyota Financial,-640"], ["02,TOYOTA FINANCIAL,-640"], ["suggested a1 b1"]),
        (["11,Red Cross,-100", "11,Ortega,-200"], ["12,ATM WITHDRAWAL,-300"], ["suggested a1 a2 b1"]),
        (
            ["11,收陈伟华货款,500", "11,收李小明货款,500"],
            ["12,网银转账陈伟华,500"],
            ["MISSING_IN_B a2", "matched a1 b1"],
        ),
    ],
    ids=[
        "one word",
        "one surname",
        "accents",
        "alphabet",
        "sum",
        "swapped digits",
        "slip",
        "return",
        "late cheque",
        "another number",
        "last month's",
        "round sum",
        "no spaces",
    ],
)
def test_all_the_evidence_is_weighed_at_once(books, bank, expected):
    assert outcomes(lines("a", *books), lines("b", *bank)) == expected


@pytest.mark.parametrize(
    ("books", "bank", "expected"),
    [
        (
            ["11,Nelson Fatima,900", "11,Nelson Rajesh,900"],
            ["12,CARD NELSON RK,900", "12,CARD F NELSON,900"],
            ["matched a1 b2", "matched a2 b1"],
        ),
        (["11,Smith John,75"], ["12,MARY J SMITH,75"], ["suggested a1 b1"]),
        (["11,Khan Karen,75"], ["12,TFR PETER KHAN,75"], ["suggested a1 b1"]),
        (
            ["11,Abernathy Emily,75", "15,Gonzalez Tom,61", "17,Gonzalez Ana,58"],
            ["12,ZELLE RECEIVED EMILY A GONZALEZ,75", "16,TOM GONZALEZ,61", "18,ANA GONZALEZ,58"],
            ["matched a2 b2", "matched a3 b3", "suggested a1 b1"],
        ),
        (["11,Quill 55159,-90"], ["12,CARD 900055159,-90"], ["matched a1 b1"]),
        (["11,Cheque 1185 Quill Studio,-50"], ["12,CARD ROWAN STORE #1185,-50"], ["suggested a1 b1"]),
        (["01,Maria Ortega,1425"], ["24,FROM MARIA ORTEGA,1425"], ["suggested a1 b1"]),
        (
            ["11,Maria Ortega,1475"],
            ["12,MARIA ORTEGA,737.50", "12,TOM QUILL,737.50", "12,CARD ROWAN FUEL,1475"],
            ["MISSING_IN_A b3", "suggested a1 b1 b2"],
        ),
        (
            ["03,Quill,240", "10,Quill,240", "17,Quill,240"],
            ["17,QUILL,240", "21,QUILL,240", "30,QUILL,240"],
            ["suggested a1 b1", "suggested a2 b2", "suggested a3 b3"],
        ),
        (["11,Tansy Logistics,-752.93"], ["12,QUICKPAY ROWAN TANSY,-752.93"], ["matched a1 b1"]),
        (["11,Tansy Logistics,-749.99"], ["12,QUICKPAY ROWAN TANSY,-749.99"], ["suggested a1 b1"]),
        (["11,Tansy Electrical,-300"], ["12,FASTER PAYMENT TANSY ELE,-300"], ["matched a1 b1"]),
        (["11,Quill RE-2026-0476,-90"], ["29,RE20260476,-90"], ["matched a1 b1"]),
        (["11,Gupta Mills SV-109,84016"], ["12,GUPTA MILLS INV 109,76896"], ["AMOUNT_MISMATCH a1 b1"]),
        (["11,Microsoft,-50"], ["12,CARD MSFT,-50"], ["matched a1 b1"]),
        (["11,Mayflower,-50"], ["12,CARD MSFT,-50"], ["suggested a1 b1"]),
        (["11,HM Revenue & Customs,-50"], ["12,CARD HMRC,-50"], ["matched a1 b1"]),
        (["11,HM Land Registry,-50"], ["12,CARD HMRC,-50"], ["suggested a1 b1"]),
        (["11,Tansy Tool Machine,-50"], ["12,TTM,-50"], ["suggested a1 b1"]),
    ],
    ids=[
        *("initials", "middle initial", "surname first", "an initial before a surname"),
        *("prefix", "shop's number", "next month's", "halves", "oldest first"),
        *(
            "one word and an odd amount",
            "one word and a price",
            "cut short",
            "no hyphens",
            "tax withheld",
            "no vowels",
            "other consonants",
            "acronym",
            "another's acronym",
            "three letters may fit by chance",
        ),
    ],
)
def test_what_a_bookkeeper_knows_of_names_numbers_and_dates(books, bank, expected):
    assert outcomes(lines("a", *books), lines("b", *bank)) == expected


def test_a_contradicted_pair_is_never_sure_enough_to_confirm_unseen():
    result = run(ledgers(lines("a", "11,Quill Studio,-49.99"), lines("b", "12,CARD ROWAN FUEL,-49.99")))
    assert result.outcomes["s"].filter("contradicted")["probability"].to_list() == [0.98, 0.98]


@pytest.mark.parametrize(("amount", "expected"), [("240.00", "suggested"), ("247.13", "matched")])
def test_where_some_names_differ_a_price_is_still_not_enough_beside_another_name(amount, expected):
    files = ledgers(lines("a", f"11,Lomax Electrical,-{amount}"), lines("b", f"12,KERR MOTORS,-{amount}"))
    row = rows_table(run(files, weights={"name": {"different": -20}, "alone": {"a": -50, "b": -50}})).filter(
        id="a1"
    )
    assert row["status"].item() == expected
    assert (row["probability"].item() <= 0.8) == (expected == "suggested")


@pytest.mark.parametrize(("weight", "probability"), [(-30, 0.98), (-45, 0.8)])
def test_part_of_a_name_beside_a_price_is_likely_only_where_true_matches_have_such(weight, probability):
    files = ledgers(lines("a", "11,Lomax Electrical,-240"), lines("b", "12,QUICKPAY LOMAX,-240"))
    row = rows_table(run(files, weights={"name": {"partly": weight}})).filter(id="a1")
    assert row.select("status", "probability").row(0) == ("suggested", probability)


@pytest.mark.parametrize(("other", "probability"), [("-655.10", 0.98), ("-643.17", 0.5)])
def test_a_recurring_amount_that_is_paid_before_it_is_booked_has_even_odds(other, probability):
    books = lines("a", "30,Toyota Financial,-643.17", f"16,Toyota Financial,{other}")
    bank = lines("b", "02,TOYOTA FINANCIAL,-643.17", f"17,TOYOTA FINANCIAL,{other}")
    row = rows_table(run(ledgers(books, bank), weights={"alone": {"a": -56, "b": -56}})).filter(id="a1")
    assert row["status"].item() == "suggested"
    assert row["probability"].item() == pytest.approx(probability, abs=0.05)


def test_a_word_that_every_row_has_does_not_lift_a_price_with_another_number():
    def side(name, number):
        usual = [
            f"{name}{n},2026-05-{n + 1:02},Invoice SI-{4100 + 7 * n},{n * 37.19 + 80:.2f}" for n in range(24)
        ]
        return "\n".join([HEADER, *usual, f"{name},2026-05-11,Invoice SI-{number},250.00"])

    result = run({"a": side("a", 4_352), "b": side("b", 4_419)}, weights={"alone": {"a": -56, "b": -56}})
    assert rows_table(result).filter(id="a").select("status", "probability").row(0) == ("suggested", 0.8)


def test_a_list_price_says_more_where_the_rows_with_no_partner_have_other_amounts():
    def rarity(gift):
        dues = [f"{n % 28 + 1:02},Member {70_001 + 911 * n},{(30, 45)[n % 2]}" for n in range(60)]
        gifts = [f"{n + 1:02},Gift,{gift}" for n in range(12)]
        result = run(ledgers(lines("a", *dues), lines("b", *dues, *gifts)))
        assert not recheck_matches(result)["failing"].any()
        return result.outcomes["s"].filter(side="a", row=12)["amount_rarity"].item()

    assert rarity(gift=20) >= rarity(gift=45) + 15


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("DHL Express", "DPD Express"),
        ("Mario Rossi", "Maria Rossi"),
        ("J Patel", "K Patel"),
        ("BT Group", "BP Group"),
    ],
)
def test_two_known_parties_with_like_names_are_not_joined_by_a_price(one, other):
    books = lines("a", f"11,{one},-500", f"03,{one},-71.13", f"04,{other},-93.47")
    bank = lines("b", f"12,{other},-500", f"04,{one},-71.13", f"05,{other},-93.47")
    found = outcomes(books, bank, weights={"name": {"partly": -35}, "alone": {"a": -55, "b": -55}})
    assert found == ["matched a2 b2", "matched a3 b3", "suggested a1 b1"]


def test_a_shared_word_does_not_count_against_a_pair_where_names_mostly_differ():
    books, bank = lines("a", "11,Tansy Logistics,-90000"), lines("b", "12,TANSY QUILL ROWAN,-90000")
    weights = {"name": {"different": -1, "partly": -45}}
    assert outcomes(books, bank, weights=weights) == ["matched a1 b1"]


def test_a_masked_card_number_is_compared_with_a_whole_one():
    books = lines("a", "11,****8948,-25", "11,****5662,-25", "14,****7603,-74.69")
    bank = lines("b", "12,6035717301445662,-25", "12,6035716857858948,-25", "15,6035713027691924,-74.69")
    assert outcomes(books, bank) == ["matched a1 b2", "matched a2 b1", "suggested a3 b3"]


def test_a_deposit_is_sought_first_among_the_days_that_it_usually_follows():
    older = [f"0{2 + n % 3},Owing {n},{101 + n * 37.01:.2f}" for n in range(18)]
    books = lines("a", "11,Foster,379.12", "11,Dunne,580.69", "11,Sutton,1982.62", "11,Tansy,77.77", *older)
    lag = {"-400": -170, "0": -10, "1": -50, "16": -170}
    found = outcomes(books, lines("b", "11,DEPOSIT,2942.43"), weights={"lag": lag})
    assert any(line.endswith(" a1 a2 a3 b1") for line in found)


def test_a_credit_note_that_one_side_lacks_leaves_its_invoice_to_be_matched():
    header = "id,txn_date,document,description,amount"
    usual = [
        f"2026-05-{n + 1:02},IN{20_000 + 37 * n},PO{4_000 + 9 * n},{101.17 * n + 20:.2f}" for n in range(12)
    ]
    files = {side: "\n".join([header, *(f"{side}{n},{row}" for n, row in enumerate(usual))]) for side in "ab"}
    files["b"] += "\nb12,2026-05-20,CN21855,PO4000,-20.00"
    assert {"matched a0 b0", "MISSING_IN_A b12"} <= set(in_words(run(files, references=["document"])))
    # With no number of its own it could be a returned payment.
    files["b"] = files["b"].replace("CN21855", "")
    assert not [line for line in in_words(run(files)) if line.startswith("matched") and "b12" in line]


def with_references(books, bank):
    """The ordinary pairs share theirs."""
    files = {}
    for (side, text), own in zip(ledgers().items(), (books, bank), strict=True):
        usual = (f"{line},{n * 7_321}" for n, line in enumerate(text.split("\n")[1:], 1))
        files[side] = "\n".join([f"{HEADER},reference", *usual, *lines(side, *own)])
    return run(files, references=["reference"])


def test_a_voided_cheques_number_still_tells_it_from_another_cheque():
    result = with_references(["11,Cheque Quill,-950,5268", "29,Void,950,5268"], ["12,CHEQUE QUILL,-950,5212"])
    assert rows_table(result).filter(id="b1")["status"].item() != "matched"


def test_a_reminder_that_quotes_the_number_is_only_suggested_beside_the_invoices_own_entry():
    result = with_references(
        ["02,,-646.23,", "30,Quill Market,-646.23,900029204"], ["03,QUILL MARKET,-646.23,900029204"]
    )
    assert {"MISSING_IN_B a1", "suggested a2 b1"} <= set(in_words(result))


def test_an_odd_amount_does_not_join_two_known_people():
    books = ["11,Wang Northern Airways,-488.73", "20,McDonald Taxi,-31.10", "21,Wang Hotel,-212.45"]
    bank = ["12,MCDONALD NORTHERN AIRWAYS,-488.73", "21,MCDONALD TAXI,-31.10", "22,WANG HOTEL,-212.45"]
    assert outcomes(lines("a", *books), lines("b", *bank)) == [
        "matched a2 b2",
        "matched a3 b3",
        "suggested a1 b1",
    ]


def test_a_hold_and_its_release_cancel_beside_the_real_charge():
    hotel = "CARD QUILL HOTEL 53419"
    bank = lines("b", f"14,{hotel},-250", f"15,{hotel},250", f"15,{hotel},-418.92")
    assert outcomes(lines("a", "14,Quill Hotel,-418.92"), bank) == ["matched a1 b3", "matched b1 b2"]


def test_a_reversal_is_only_suggested_where_it_leaves_over_a_row_that_fits():
    bank = lines("b", "12,QUILL 4471 PO95001,-365", "12,QUILL 4480 PO95001,365")
    weights = {"amount": {"reversal_in_b": -10}}
    assert outcomes([], bank, weights=weights) == ["matched b1 b2"]
    assert outcomes(lines("a", "07,,-365"), bank, weights=weights) == ["MISSING_IN_B a1", "suggested b1 b2"]


def test_a_strangers_share_of_a_bill_is_only_suggested():
    bank = lines("b", "12,MARIA ORTEGA,1112.37", "12,TOM QUILL,1112.37")
    assert outcomes(lines("a", "11,Maria Ortega,2224.74"), bank) == ["suggested a1 b1 b2"]


def test_a_late_payer_is_matched_where_all_is_due_on_one_day():
    def month(side, days):
        rows = zip(PARTIES, days, strict=True)
        return "\n".join(
            [HEADER, *(f"{side}{n},2026-05-{d:02},{party},900" for n, (party, d) in enumerate(rows))]
        )

    result = run({"a": month("a", [1] * 12), "b": month("b", [2] * 10 + [6, 9])})
    usual, late = result.outcomes["s"].filter(side="b")["lag_rarity"].gather([0, 10])
    assert late > usual + 15
    assert not recheck_matches(result)["failing"].any()


def test_a_doubt_that_the_files_are_related_lowers_every_probability_while_the_tier_only_suggests():
    result = run(ledgers(), outcome="suggested", related=0.5)
    assert result.outcomes["s"]["probability"].is_between(0.49, 0.5).all()
    assert not recheck_matches(result)["failing"].any()
    assert (run(ledgers(), related=0.5).outcomes["s"]["status"] == "matched").all()


def test_a_months_charges_are_found_in_one_entry_and_the_audit_agrees():
    fees = ["04,WIRE FEE,-15", "12,WIRE FEE,-15", "20,SERVICE FEE,-17.53"]
    result = run(ledgers(lines("a", "31,Bank charges,-47.53"), lines("b", *fees, "07,CARD TANSY,-9.10")))
    assert "suggested a1 b1 b2 b3" in in_words(result)
    assert result.outcomes["s"].filter(amount_evidence="month_of_b").height == 4
    assert not recheck_matches(result)["failing"].any()


def test_a_weeks_takings_are_found_in_one_banking_and_a_short_week_is_left():
    takings = [100 + n * n * 7.13 for n in range(14)]
    books = lines("a", *(f"{4 + n:02},Cash takings,{x:.2f}" for n, x in enumerate(takings)))
    bank = lines("b", f"11,POST OFFICE,{sum(takings[:7]):.2f}", f"18,POST OFFICE,{sum(takings[7:]) - 20:.2f}")
    result = run(ledgers(books, bank))
    week = result.outcomes["s"].filter(amount_evidence="days_of_a")
    assert week["row"].to_list() == [*range(12, 19), 12]
    assert "MISSING_IN_A b2" in in_words(result)
    assert not recheck_matches(result)["failing"].any()


@pytest.mark.parametrize("other", [76_755, 105_381])
def test_one_members_collection_does_not_settle_anothers_dues(other):
    books = lines("a", "02,39635,9.99", f"02,{other},9.99", "20,39635,9.99")
    result = run(ledgers(books, lines("b", "03,39635,9.99", f"03,{other},9.99", f"21,{other},9.99")))
    assert "matched a3 b3" not in in_words(result)
    assert result.outcomes["s"].filter(side="a", row=14)["reference_evidence"].item() == "different"


@pytest.mark.parametrize(
    ("own", "theirs", "status"),
    [
        ("Water rates Q1", "ROWAN GYM Q1", "suggested"),
        ("Quill 11 05 2026 14 30", "ROWAN 11 05 2026 14 30", "suggested"),
        ("Rent V Patel", "RENT V JONES", "suggested"),
        ("Quill Fund III.", "QUILL FUND IV", "suggested"),
        ("Quill DE89 3704 0044 0532 0130 00", "ROWAN DE21 3704 0044 0811 7290 00", "suggested"),
        ("Quill DE89 3704 0044 0532 0130 00", "ROWAN DE89370400440532013000", "matched"),
        ("Quill Market May 9", "CARD QUILL MARKET MAY 10", "matched"),
        ("Quill Market 11MAY", "CARD QUILL MARKET 12MAY", "matched"),
    ],
)
def test_what_only_looks_like_a_reference_neither_ties_rows_nor_parts_them(own, theirs, status):
    books = lines("a", f"11,{own},-40", "12,Tansy Fund II 12MAY,-61.17", "10,Yarrow 11MAY,-8.13")
    bank = lines("b", f"12,{theirs},-40", "12,TANSY FUND II 12MAY,-61.17", "11,YARROW 11MAY,-8.13")
    assert set(outcomes(books, bank)) == {f"{status} a1 b1", "matched a2 b2", "matched a3 b3"}


@pytest.mark.parametrize(
    ("own", "theirs", "status"),
    [
        ("rent March", "RENT APRIL", "suggested"),
        ("Mar rent", "APRIL 2026 RENT", "suggested"),
        ("Miete März", "MIETE 04/2026", "suggested"),
        ("Miete März", "MIETE MAERZ", "matched"),
        ("dues 03/2026", "DUES MARCH", "matched"),
        ("rent March", "RENT MAR/APR", "matched"),
        ("rent April", "RENT", "matched"),
        ("rent April", "RENT APRIL ON 12 MAY", "matched"),
        ("rent April", "RENT 12.05.2026", "matched"),
        ("invoice 70413 March", "70413 APRIL", "matched"),
    ],
)
def test_a_payment_for_one_month_is_only_suggested_for_anothers_bill(own, theirs, status):
    books, bank = lines("a", f"11,Kenji Nakamura {own},975"), lines("b", f"12,KENJI NAKAMURA {theirs},975")
    assert outcomes(books, bank) == [f"{status} a1 b1"]


def test_a_date_is_not_the_month_that_a_row_is_for():
    dates = ["ON 12 MAY", "MAY 12TH", "12MAY26", "1ST MAY 2026", "12-MAY-2026", "12/05/2026", "2026-05-12"]
    assert not months_in(pl.Series([*dates, "MAYFAIR", "PAID OUT", "13/2026", ""])).any()
    assert months_in(pl.Series(["APRIL ON 12 MAY", "APR-2026", "UNIT 104 APRIL"])).tolist() == [1 << 4] * 3


def test_the_month_tells_a_tenants_equal_payments_apart():
    books = lines("a", "10,Kenji Nakamura rent April,975", "11,Kenji Nakamura rent May,975")
    bank = lines("b", "11,KENJI NAKAMURA MAY RENT,975", "12,KENJI NAKAMURA APRIL RENT,975")
    assert outcomes(books, bank) == ["matched a1 b2", "matched a2 b1"]


def test_arrears_that_are_paid_with_this_months_rent_are_found():
    books = lines("a", "01,Kenji Nakamura rent April,975", "11,Kenji Nakamura rent May,975")
    (found,) = outcomes(books, lines("b", "12,KENJI NAKAMURA MAY RENT,1950"))
    assert found.endswith(" a1 a2 b1")


def test_the_audit_allows_the_least_points_for_a_lag_only_to_a_sets_early_parts():
    files = ledgers(lines("a", "01,Quill,-83.60", "02,Quill,-31.17"), lines("b", "29,QUILL,-114.77"))
    result = run(files, weights={"lag": {"-400": -170, "0": -10, "3": -170}})
    outcome, is_set = result.outcomes["s"], pl.col("amount_evidence") == "several_of_a"
    assert outcome.filter(is_set).height == 3
    assert not recheck_matches(result)["failing"].any()
    lowered = outcome.with_columns(lag_points=pl.when(is_set).then(-140).otherwise("lag_points"))
    failing = recheck_matches(replace(result, outcomes={"s": lowered})).query("failing > 0")
    assert "lag points from the weights" in set(failing["condition"])


def test_a_pay_run_is_found_as_one_days_rows_and_the_audit_agrees():
    wages = [1_500.37 + 211.13 * n for n in range(14)]
    books = lines(
        "a", *(f"13,Net pay {party},-{x:.2f}" for party, x in zip("ABCDEFGHIJKLMN", wages, strict=True))
    )
    result = run(ledgers([*books, "a0,2026-05-13,Cheque,-75.10"], lines("b", f"14,ADP,-{sum(wages):.2f}")))
    assert result.outcomes["s"].filter(amount_evidence="day_of_a", status="matched").height == 15
    assert not recheck_matches(result)["failing"].any()


def test_options_add_aliases_and_fees_and_set_walls_and_a_threshold():
    books = lines("a", "11,Amazon,-40", "11,Tansy,-40", "20,Quill,1234.00")
    bank = lines("b", "12,AMZN MKTP,-40", "21,QUILL,1197.91")
    options = {"aliases": {"amzn mktp": "Amazon"}, "fees": [{"pct": 2.9, "fixed": 0.3}]}
    result = run(ledgers(books, bank), **options)
    assert {"matched a1 b1", "matched a3 b2"} <= set(in_words(result))
    (charged,) = rows_table(result).filter(id="a3").select("fee", "difference").rows()
    assert tuple(map(str, charged)) == ("36.09", "0.00")
    assert "suggested a1 b1" in outcomes(books, bank, threshold=1, **options)
    assert "MISSING_IN_A b1" in outcomes(books, bank, date_window_days=[-3, 0], **options)


def test_two_equal_rivals_share_the_probability_and_name_each_other():
    result = run(ledgers(lines("a", "11,Quill,-52"), lines("b", "12,QUILL ONE,-52", "12,QUILL TWO,-52")))
    (row,) = result.outcomes["s"].filter(side="a", status="suggested").rows(named=True)
    assert row["probability"] == row["runners_up_probability"][0] == pytest.approx(0.5, abs=0.01)
    assert row["runners_up"] == [[13]]
    assert sum(row[name] for name in POINTS) > 50


@pytest.mark.parametrize("scale", ["", "0" * 16 + "1"], ids=["cents", "past int64"])
def test_the_order_of_rows_changes_nothing(scale):
    rng = random.Random(4)

    def crowd(side):
        names, amounts = ["Quill", "Rowan Fuel", "", "Tansy 7001"], [10, 10, 20, 30, -10, 12.5]
        return lines(
            side, *(f"{rng.randint(10, 16)},{rng.choice(names)},{rng.choice(amounts)}" for _ in range(25))
        )

    def shuffled(text):
        header, *rows = text.split("\n")
        return "\n".join([header, *rng.sample(rows, len(rows))])

    files = ledgers(crowd("a"), crowd("b"), scale)
    one, other = run(files), run({side: shuffled(text) for side, text in files.items()})
    assert in_words(one) == in_words(other)
    assert dict(rows_table(one)["id", "probability"].rows()) == dict(
        rows_table(other)["id", "probability"].rows()
    )


@pytest.mark.parametrize("a", ["id,amount\na1,5", "id,amount", "id,amount\na1,0"])
def test_it_needs_neither_dates_nor_text_nor_rows(a):
    found = in_words(run({"a": a, "b": "id,amount\nb1,5\nb2,7"}))
    assert ("suggested a1 b1" in found) == a.endswith("5")


@pytest.mark.parametrize("days", [1, 3])
def test_a_group_too_large_to_work_out_is_left_as_suggestions_and_says_so(days):
    def parking(side, count):
        return "\n".join([HEADER, *(f"{side}{n},2026-05-1{n % days},Parking,5.00" for n in range(count))])

    result = run({"a": parking("a", 600), "b": parking("b", 570)})
    assert rows_table(result).filter(status="suggested").height > 1_050
    assert rows_table(result).filter(status="matched").is_empty()
    assert any("too large" in warning for warning in result.summary.warnings)


def test_probabilities_are_those_of_counting_every_choice():
    rng = np.random.default_rng(1)
    for _ in range(25):
        sets = [rng.choice(8, rng.choice([2, 2, 3]), replace=False) for _ in range(9)]
        odds, expected, whole = rng.uniform(0.1, 30, len(sets)), np.zeros(len(sets)), 0
        for choice in (list(each) for n in range(5) for each in combinations(range(len(sets)), n)):
            members = [entry for each in choice for entry in sets[each]]
            if len(members) == len(set(members)):
                whole += odds[choice].prod()
                expected[choice] += odds[choice].prod()
        which = np.repeat(np.arange(len(sets)), list(map(len, sets)))
        found, solved = exact_probabilities(which, np.concatenate(sets), odds, np.ones(8), rng.permutation(8))
        assert solved.all()
        assert found == pytest.approx(expected / whole)


def test_copies_that_could_pair_off_twice_make_one_pair_no_surer_than_its_points():
    books = [f"a,2026-05-{day},,-100" for day in (11, 11, 14)]
    bank = [f"b,2026-05-{day},,-100" for day in (12, 14, 14)]
    assert not recheck_matches(run(ledgers(books, bank)))["failing"].any()


@pytest.mark.parametrize(("number", "expected"), [("8798317", "matched"), ("20252991", "suggested")])
def test_a_number_of_another_length_in_a_text_is_not_another_reference(number, expected):
    rows = (f"2026-05-{2 * n + 1:02},F2025-{2_860 + n},{101.17 * n + 20:.2f}" for n in range(13))
    books = "\n".join([HEADER, *(f"a{n},{row}" for n, row in enumerate(rows))])
    files = {"a": books, "b": books.replace("\na", "\nb").replace("F2025-2872", f"CHQ {number}")}
    template = template_of(books)
    template["fields"]["key"] = {"columns": ["description"], "steps": [{"op": "digits"}]}
    sources = {side: {"template": template} for side in "ab"}
    result = reconcile(files, stage({"match_mode": "scored", "references": ["key"]}), sources=sources)
    assert f"{expected} a12 b12" in in_words(result)
