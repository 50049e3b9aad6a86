"""Bank against ledger, where names and dates must do the work of a reference."""

from datetime import date, timedelta

import pytest

import engine
from engine.propose.files import propose
from tests.benchmarks.labelled.trade import banked
from tests.ledgers import file_of, in_words

PARTIES = ("Anna Kellam", "Anna Torber", "Anna Quindan", "Holfen Foods", "Yarzen Foods", "Marnor Foods")


def books(entries=(), lines=()):
    """Sixty payments that are banked within two business days, and then the given rows."""
    ledger, bank = ["id,date,amount,name,Doc"], ["id,date,amount,text"]
    for n in range(60):
        day, amount, name = date(2026, 3, 2) + timedelta(n), f"{100 + n * 37.13:.2f}", PARTIES[n % 6]
        ledger.append(f"e{100 + n},{day},{amount},{name},GL{n * 7_321 % 9_000:04}")
        bank.append(f"l{500 + n},{banked(day, n % 3)},{amount},{'COUNTER' if n % 11 == 0 else name.upper()}")
    return file_of("\n".join([*ledger, *entries])), file_of("\n".join([*bank, *lines]))


def outcomes_of_given_rows(a, b):
    lines = in_words(engine.reconcile(propose(a, b).document, {"a": a, "b": b}).result, "a_vs_b")
    return [line for line in lines if line.split()[1][0] in "ab"]


@pytest.mark.parametrize("spelling", ["KELLAM A", "ANNAKELLAM", "4417 ANNA KELL", "ANNA KELLAN"])
def test_a_name_tells_equal_payments_apart_however_the_bank_spells_it(spelling):
    entries = ["a1,2026-03-09,5.00,Anna Kellam,GL7001", "a2,2026-03-09,5.00,Anna Torber,GL8802"]
    found = outcomes_of_given_rows(*books(entries, [f"b7,2026-03-09,5.00,{spelling}"]))
    assert [line.split()[1:] for line in found] == [["a2"], ["a1", "b7"]]


def test_equal_payments_are_paired_in_order_whether_or_not_the_bank_names_them():
    entries = [f"a{n},2026-03-{8 + n:02},50.00,Anna Kellam,GL{n}" for n in (1, 2, 3)]
    lines = ["b7,2026-03-10,50.00,COUNTER", "b8,2026-03-11,50.00,KELLAM A", "b9,2026-03-12,50.00,ANNA KELLAM"]
    found = outcomes_of_given_rows(*books(entries, lines))
    assert [line.split()[1:] for line in found] == [[f"a{n}", f"b{n + 6}"] for n in (1, 2, 3)]


@pytest.mark.parametrize(
    ("one", "other"),
    [("Eric Cohen", "Erica Cohen"), ("Quill Fund II", "Quill Fund III"), ("Fund I", "Fund II")],
)
def test_a_payment_to_one_of_two_like_parties_does_not_settle_the_others_entry(one, other):
    known = [(n, 10 + n, f"{3_000 + n * 71.19:.2f}", (one, other)[n % 2]) for n in range(4)]
    entries = [
        f"e{200 + n},2026-03-{day},{amount},{name},GL{7_000 + 411 * n}" for n, day, amount, name in known
    ]
    lines = [f"l{700 + n},2026-03-{day},{amount},{name.upper()}" for n, day, amount, name in known]
    files = books([*entries, f"a1,2026-03-09,725.00,{one},GL5802"], [*lines, f"b7,2026-03-10,725.00,{other}"])
    assert outcomes_of_given_rows(*files) == ["suggested a1 b7"]


def test_the_voucher_number_says_which_of_two_equal_entries_was_reversed():
    entries = [
        "a1,2026-03-09,50.00,Anna Kellam,GL7001",
        "a2,2026-03-10,50.00,Anna Kellam,GL8802",
        "a3,2026-03-10,-50.00,Anna Kellam,GL7001",
    ]
    found = outcomes_of_given_rows(*books(entries, ["b8,2026-03-11,50.00,ANNA KELLAM"]))
    assert [line.split()[1:] for line in found] == [["a1", "a3"], ["a2", "b8"]]


def test_a_lag_that_skips_weekends_is_counted_in_business_days():
    assert propose(*books()).document["stages"][0]["tiers"][0]["business_days"]
