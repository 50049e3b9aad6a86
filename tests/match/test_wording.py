"""Which words of a row name its party: not the way of paying, a memo or a title."""

import pytest

from tests.ledgers import in_words, reconcile, stage
from tests.match.ordinary import lines, outcomes

PEOPLE = ("Claire Henare", "Omar Whitaker", "Neil Dixon", "Laura Peters", "Stefan Meyer", "Ruth Pritchard")
MEMOS = ("Subscription", "Tournament", "Uniform", "Donation")


@pytest.mark.parametrize(
    ("entry", "line", "expected"),
    [
        ("Quill Studio", "COUNTER CREDIT", "matched"),
        ("Quill Studio", "Überweisung 88123", "matched"),
        ("Quill Studio", "ONLINE BILL PAYMENT TO QUILL", "matched"),
        ("Quill Studio", "FASTER PAYMENT ROWAN", "suggested"),
        ("Quill Studio", "DEBIT CARD PURCHASE BP", "suggested"),
        ("Quill Studio", "DIRECT DEBIT DIRECT LINE", "suggested"),
        ("Mary Quill", "MARY BRANCH", "suggested"),
        ("Credit Union", "DIRECT DEBIT UNION GAS", "suggested"),
    ],
)
def test_a_way_of_paying_names_nobody_though_it_occurs_once(entry, line, expected):
    found = outcomes(lines("a", f"11,{entry},-240"), lines("b", f"12,{line},-240"))
    assert found == [f"{expected} a1 b1"]


@pytest.mark.parametrize(("entry", "expected"), [("Alder", "suggested"), ("Petty cash", "matched")])
def test_cash_from_a_machine_does_not_pay_a_party_that_the_bank_names(entry, expected):
    others = [f"{day:02},ATM WITHDRAWAL,-{day}5" for day in range(2, 28, 4)]
    found = outcomes(lines("a", f"11,{entry},-160"), lines("b", "12,ATM WITHDRAWAL,-160", *others))
    assert f"{expected} a1 b1" in found


def test_no_amount_joins_two_known_parties_though_names_often_differ():
    def found(line):
        weights = {"name": {"different": -20}, "alone": {"a": -50, "b": -50}}
        return outcomes(lines("a", "11,Alder,-292.84"), lines("b", f"12,{line},-292.84"), weights=weights)

    assert found("KERR MOTORS") == ["matched a1 b1"]
    assert found("CARD GARNET") == ["suggested a1 b1"]


def club(entry, line, *, joined=",", usual="{} TIMARU", own=lambda name: name):
    """The case's outcome among a dozen receipts, whose entries have a name and a memo."""
    books = ["id,txn_date,party,memo,amount" if joined == "," else "id,txn_date,description,amount"]
    bank = ["id,txn_date,description,amount"]
    for n in range(12):
        day, name, amount = f"2026-05-{2 * n + 2:02}", PEOPLE[n % 6], f"{31.17 * n + 20:.2f}"
        books.append(f"x{n},{day},{own(name)}{joined}{MEMOS[n % 4]},{amount}")
        bank.append(f"y{n},{day},{usual.format(name.upper())},{amount}")
    books.append(f"a1,2026-05-11,{joined.join(entry)},60.00")
    bank.append(f"b1,2026-05-11,{line},60.00")
    result = reconcile({"a": "\n".join(books), "b": "\n".join(bank)}, stage({"match_mode": "scored"}))
    (found,) = (each for each in in_words(result) if " x" not in each)
    return found.split()[0]


@pytest.mark.parametrize("joined", [",", " - "])
@pytest.mark.parametrize(
    ("entry", "line", "expected"),
    [
        (("Halfords", "Tyres"), "HALFORDS 2328 STOCKPORT", "matched"),
        (("Zoe Kimball", "Coaching"), "ZOE KIMBALL 4349 X", "matched"),
        (("Paul Fitzgerald", "Coaching"), "P FITZGERALD", "matched"),
        (("Paul Fitzgerald", "Coaching"), "C FITZGERALD", "suggested"),
        (("Helen Nguyen", "Wages"), "WAGES TYLER NGUYEN", "suggested"),
        (("Mary Branch", "Wages"), "FASTER PAYMENT TO MARY OWUSU WAGES", "suggested"),
    ],
)
def test_a_memo_is_no_part_of_a_name(entry, line, expected, joined):
    assert club(entry, line, joined=joined) == expected


def test_a_column_beside_bare_surnames_is_no_memo():
    surnames = {"own": lambda name: name.split()[1]}
    assert club(("Fitzgerald", "Paul"), "FITZGERALD K", **surnames) == "suggested"


def test_a_letter_that_is_a_title_is_no_initial():
    assert club(("Nathalie Girard", "Uniform"), "M GIRARD", usual="M {}") == "matched"
    assert club(("Nathalie Girard", "Uniform"), "M GIRARD") == "suggested"


def test_a_forename_tells_namesakes_apart_though_the_bank_seldom_has_it():
    tenants = [*(f"Jose {name}" for name in ("Abbott", "Baird", "Conway")), *PEOPLE, "Tom Quill"]
    books = [f"{day:02},{name},{day}25" for day, name in enumerate(tenants, 2)]
    bank = [f"{day:02},{name[0]} {name.split()[1]},{day}25" for day, name in enumerate(tenants, 2)]
    books, bank = ["11,Jose Oconnor,1475", *books], ["12,KATARZYNA OCONNOR,1475", *bank]
    assert "suggested a1 b1" in outcomes(lines("a", *books), lines("b", *bank))
