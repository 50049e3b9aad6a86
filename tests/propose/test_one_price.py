"""Many payers of one amount on one day, whom only their words and numbers tell apart.

In each case the last two rows are of different parties: one has not paid, and a stranger has.
"""

from itertools import product

import pytest

import engine
from engine.propose.files import propose
from tests.ledgers import file_of, in_words

FORENAMES, SURNAMES = ("Aisha", "Karen", "David", "Grace"), ("Brown", "Garcia", "Fox", "Webb", "Taylor")
PEOPLE = list(product(FORENAMES, SURNAMES))
PLATES = [(f"{a}{b}{10 + 3 * n}", f"{b}X{a}") for n, (a, b) in enumerate(product("LSDR", "KPFXB"))]
PHONES = [f"07{n * 4_721_933 + 10_000_019:08}" for n in range(20)]
FIRMS = ("Acme", "Kestrel", "Oakline", "Pioneer", "Vantage", "Zenith", "Marlow", "Bolt", "Tansy", "Quill")
KOREANS = list(map("".join, product("김이박최", ("민지", "수진", "영희", "현우", "철수"))))

CASES = {
    "initials": [
        *((f"{first} {last} Standard", f"SO {first[0]} {last} GYM") for first, last in PEOPLE),
        ("Karen Khan Standard", "SO O KHAN GYM"),
    ],
    "initials before a long surname": [
        *((f"van {last}; {first}", f"{first[0]}. VAN {last}") for first, last in PEOPLE),
        ("van Dijk; Karen", "P. VAN DIJK"),
    ],
    "an initial after a surname of two words": [
        *(
            (f"{first} {last}", f"{last} {first[0]}" if n % 2 else f"{first} {last}")
            for n, (first, last) in enumerate(PEOPLE)
        ),
        ("Karen Lloyd Jones", "LLOYD JONES T"),
    ],
    "initials run together": [
        *((f"{a} {b}", f"{a[0]}{b} SUBS" if n % 2 else f"{b}{a[0]} SUBS") for n, (a, b) in enumerate(PEOPLE)),
        ("Alan Pryce", "PRYCEM SUBS"),
    ],
    "flats": [
        *(
            (f"Charge Flat {n}{door} Elm Court", f"FLAT{n}{door}")
            for n, door in product(range(8, 13), "ABCD")
        ),
        ("Charge Flat 3A Elm Court", "ELM CT 3B"),
    ],
    "units": [
        *((f"{firm} Unit {n}", f"{firm} UNIT {n}") for n, firm in enumerate(FIRMS * 2, 6)),
        ("Heron Couriers Unit 39", "HERON COURIERS UNIT 5"),
    ],
    "number plates": [
        *((f"{area} {rest}", f"J REID {area}{rest}") for area, rest in PLATES),
        ("WN71 ABX", "P NOLAN WN71 TRD"),
    ],
    "phone numbers": [
        *((f"Grace {n[:4]} {n[4:7]} {n[7:]}", f"Pay Bill from 254{n[1:]} - GRACE") for n in PHONES),
        ("Peter 0755 124 538", "Pay Bill from 254761331226 - SAMUEL"),
    ],
    "sister companies": [
        *((f"{firm} Motors Ltd", f"{firm} MOTORS LTD FP") for firm in FIRMS),
        ("Riverside Park East Ltd", "RIVERSIDE PARK WEST LTD FP"),
    ],
    "a month's number after a Korean name": [
        *((name, f"{name}3월회비") for name in KOREANS),
        ("정서연", "한지훈3월회비"),
    ],
}


def outcomes(pairs):
    ledger = (f"e{n},2026-03-01,29.99,{own}" for n, (own, _) in enumerate(pairs))
    bank = [f"l{500 - 7 * n},2026-03-02,29.99,{theirs.upper()}" for n, (_, theirs) in enumerate(pairs)]
    a, b = (file_of("\n".join(["id,date,amount,text", *lines])) for lines in (ledger, sorted(bank)))
    return in_words(engine.reconcile(propose(a, b).document, {"a": a, "b": b}).result, "a_vs_b")


def all_matched(count):
    return {f"matched e{n} l{500 - 7 * n}" for n in range(count)}


@pytest.mark.parametrize("pairs", CASES.values(), ids=CASES)
def test_each_payer_is_matched_and_the_stranger_is_not(pairs):
    assert {line for line in outcomes(pairs) if line.startswith("matched")} == all_matched(len(pairs) - 1)


@pytest.mark.parametrize("payer", ["K KHAN", "KHAN K", "A/C KHAN", "KAREN J KHAN"])
def test_letters_that_fit_a_name_or_are_no_initials_do_not_speak_against_it(payer):
    pairs = [*CASES["initials"][:-1], ("Karen Khan Standard", f"SO {payer} GYM")]
    assert set(outcomes(pairs)) == all_matched(len(pairs))


def test_a_whole_name_is_found_though_each_of_its_words_is_in_many():
    words = ("Nguyen", "Tran", "Pham", "Hoang"), ("Van", "Thi", "Duc"), ("Lan", "Minh", "Tuan", "Huong")
    names = [" ".join(name) for name in product(*words)]
    found = outcomes([(name, f"{name} hoc phi") for name in names])
    assert {line.split(" ", 1)[1] for line in found} == {f"e{n} l{500 - 7 * n}" for n in range(len(names))}
