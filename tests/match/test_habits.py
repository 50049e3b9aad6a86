"""Lags that differ by party or by sort of payment, and pairs that may all be one period out."""

from datetime import date, timedelta

import pytest

import engine
from engine.audit.recheck import recheck_matches
from engine.explain.weighed import pair_weights
from engine.propose.files import propose
from tests.ledgers import file_of, in_words

TERMS = {"Alder": 2, "Brisk": 9, "Cobalt": 16, "Dunlin": 23, "Ember": 30}


def usual(lag_of):
    """Each is a name, an amount, the day that it is booked and the day that it is paid."""
    names = list(TERMS) * 14
    return [(name, 100 + n * 37.13, n, n + lag_of(n, name)) for n, name in enumerate(names)]


def on_their_terms(n, name):
    return TERMS[name] + n % 3


def on_any_terms(n, _):
    return list(TERMS.values())[n // 5 % 5] + n % 3


def reconciled(rows):
    def file(side, place):
        dated = ((n, row) for n, row in enumerate(rows) if row[place] is not None)
        lines = (
            f"{side}{n * place},{date(2026, 3, 2) + timedelta(row[place])},{row[1]:.2f},{row[0]}"
            for n, row in dated
        )
        return file_of("\n".join(["id,date,amount,text", *lines]))

    files = {"a": file("a", 2), "b": file("b", 3)}
    return engine.reconcile(propose(*files.values()).document, files).result


def first_row(result):
    return result.outcomes["a_vs_b"].filter(side="b", row=0).row(0, named=True)


TWO_BILLS = [("Dunlin", 500, 20, 44), ("Dunlin", 500, 41, None)]


def test_a_payment_is_for_the_bill_that_its_party_would_pay_by_then():
    result = reconciled(TWO_BILLS + usual(on_their_terms))
    assert [line for line in in_words(result, "a_vs_b") if line.endswith(" a0 b0")]
    assert first_row(result)["probability"] > 0.95
    assert not recheck_matches(result)["failing"].any()


def test_parties_with_no_terms_of_their_own_leave_it_in_doubt():
    assert first_row(reconciled(TWO_BILLS + usual(on_any_terms)))["probability"] < 0.8


def test_a_pair_that_was_not_chosen_is_explained_with_the_points_that_it_had():
    result = reconciled(TWO_BILLS + usual(on_their_terms))
    stage = result.rule_set.stages[0]
    chosen, other = pair_weights(result, stage, stage.tiers[-1], [(0, 0), (1, 0)])
    assert chosen.probability == pytest.approx(
        1 / (1 + 2 ** ((other.points - chosen.points) / 10)), abs=0.005
    )


def test_receipts_that_are_booked_late_are_not_taken_for_payments_that_clear_late():
    def row(n):
        way = 1 if n % 2 else -1
        return (
            f"Party {chr(65 + n % 26)}{chr(97 + n // 26)}ton",
            way * (100 + n * 37.13),
            n,
            n - way * (2 + n % 3),
        )

    result = reconciled([("Quill", 500, 23, 20), ("Quill", 500, 17, None), *map(row, range(80))])
    assert [line for line in in_words(result, "a_vs_b") if line.endswith(" a0 b0")]
    assert first_row(result)["probability"] > 0.85


def weekly(lag):
    """Bills and payments of one amount, as files that are cut at the same dates have them."""
    days = [(day, day + lag) for day in range(-70, 100, 7)]
    inside = [[day if 0 <= day < 100 else None for day in both] for both in days]
    return [("Quill", 400, *both) for both in inside if both != [None, None]]


def statuses_of_quill(rows, others):
    outcomes = reconciled(rows + others).outcomes["a_vs_b"]
    count = sum(row[3] is not None for row in rows)
    return set(outcomes.filter(side="b").head(count)["status"])


def test_a_weekly_payer_may_be_weeks_behind_where_others_take_so_long():
    assert "matched" not in statuses_of_quill(weekly(16), usual(on_their_terms))


def test_a_weekly_payer_is_matched_where_all_pay_at_once():
    assert statuses_of_quill(weekly(1), usual(lambda n, _: n % 3)) == {"matched"}


def test_a_payment_is_not_matched_to_bills_that_were_raised_weeks_after_it():
    bills = [("Quill", amount, 50, None) for amount in (61.17, 72.29, 83.41)]
    result = reconciled([("Quill", 216.87, None, 24), *bills, *usual(lambda n, _: 1 + n % 3)])
    assert first_row(result)["status"] != "matched"
    assert not recheck_matches(result)["failing"].any()
