"""What the sentence of a row with no partner says about the rows that bear on it."""

from engine.pipeline.tables.outcomes import exceptions_table
from tests.ledgers import reconcile, stage
from tests.match.test_scored import ledgers, lines


def sentences(result):
    return exceptions_table(result)["reason"].to_list()


def test_an_entry_that_was_made_twice_names_the_one_that_is_matched():
    books = lines("a", *["11,Valley Packaging,-684.22"] * 2, "11,Quill Paper,-684.22", "25,Tansy,-7.31")
    files = ledgers(books, lines("b", "12,CARD VALLEY PACKAGING,-684.22"))
    files["a"] = "\n".join(line.split(",", 1)[1] for line in files["a"].splitlines())
    result = reconcile(files, stage({"match_mode": "scored"}))
    assert sentences(result) == [
        "No row in b matches this one. It has the date, amount and wording of line 14, which is matched.",
        *["No row in b matches this one."] * 2,
    ]


def test_an_order_whose_payment_came_back_names_the_payment_and_its_reversal():
    header = "id,txn_date,reference,amount\n"
    orders = header + "a1,2026-05-04,K1,85.35\na2,2026-05-04,K2,85.35"
    payments = header + "b1,2026-05-04,k1,85.35\nb2,2026-05-09,K1,-85.35"
    tiers = {"match_mode": "offset", "side": "b", "keys": ["reference"]}, {"keys": ["reference"]}
    assert sentences(reconcile({"a": orders, "b": payments}, stage(*tiers, identity=["reference"]))) == [
        "No row in b matches this one (reference K1). Its rows there are a reversal: b1; b2.",
        "No row in b matches this one (reference K2).",
    ]
