"""Part payments: which payment goes to which item, and what stays open."""

from dataclasses import replace

import polars as pl
import pytest

from engine.accounting.bridge import bridges
from engine.audit.recheck import recheck_matches
from engine.errors import TieoutError
from engine.pipeline.tables.allocations import allocations_table
from engine.pipeline.tables.outcomes import rows_table
from tests.ledgers import reconcile, rules_of, stage

ON_ACCOUNT = {"match_mode": "allocate", "keys": ["party"]}
NAMED = ON_ACCOUNT | {"text": {"fields": ["id", "memo"], "method": "a_in_b"}}
DISCOUNT = {"amount_tolerance": {"type": "pct", "value": 2}}


def ledgers(invoices, payments):
    """Each row is `id party amount`, and a payment may go on to name invoices. They are a day apart."""

    def lines(rows, month):
        for day, row in enumerate(rows.split(", "), 1):
            name, party, amount, *memo = row.split()
            yield f"{name},2026-{month}-{day:02},{party},{amount},{' '.join(memo)}\n"

    header = "id,txn_date,party,amount,memo\n"
    return {"a": header + "".join(lines(invoices, "01")), "b": header + "".join(lines(payments, "02"))}


def told(result):
    """What paid what, and what is open. The bridge has to agree."""
    assert not recheck_matches(result)["failing"].any()
    assert not any(bridge.unexplained for bridge in bridges(result))
    lines = allocations_table(result).select("a_id", "b_id", "amount", "difference").rows()
    paid = sorted(f"{a} {b} {amount}" + (f" {gap:+}" if gap else "") for a, b, amount, gap in lines)
    rows = rows_table(result).select("id", "open_amount").rows()
    return ", ".join(paid), ", ".join(f"{name} {left}" for name, left in rows if left)


@pytest.mark.parametrize(
    ("tiers", "invoices", "payments", "paid", "left"),
    [
        pytest.param(
            [NAMED, ON_ACCOUNT],
            "a1 X 300, a2 X 300, a3 X 500, a4 Y 100, a5 Y 80, a6 Y -50",
            "b1 X 650 a3 a2, b2 X 10, b3 Y 100 a4 a5 less a6",
            "a1 b2 10, a2 b1 300, a3 b1 350, a4 b3 100, a5 b3 50, a6 b3 -50",
            "a1 290, a3 150, a5 30",
            id="what is named goes first, with its credit notes",
        ),
        pytest.param(
            [ON_ACCOUNT],
            "a1 X 900, a2 X 70, a3 X 41, a4 X 25, a5 Y 10, a6 Y 20, a7 Y 15, a8 Y 15",
            "b1 X 50, b2 X 95, b3 X 41, b4 Y 30",
            "a1 b1 50, a2 b2 70, a3 b3 41, a4 b2 25, a5 b4 10, a6 b4 20",
            "a1 850, a7 15, a8 15",
            id="one item, then the only set, then the oldest",
        ),
        pytest.param(
            [ON_ACCOUNT],
            "a1 X 900, a2 X -150, a3 Y 100, a4 Y -40, a5 Z 120, a6 Z -150",
            "b1 X 800, b2 Y -25, b3 Z 100",
            "a1 b1 900, a2 b1 -150, a4 b2 -25, a5 b3 100",
            "a3 100, a4 -15, a5 20, a6 -150, b1 50",
            id="credit notes, an overpayment and a refund",
        ),
        pytest.param(
            [ON_ACCOUNT | DISCOUNT],
            "a1 X 500, a2 X 100, a3 Y 100, a4 Y 200, a5 Z 100, a6 Z 1",
            "b1 X 98, b2 Y 294, b3 Z 60, b4 Z 39",
            "a2 b1 98 -2, a3 b2 100, a4 b2 194 -6, a5 b3 60, a5 b4 39 -1",
            "a1 500, a6 1",
            id="a discount closes as a difference",
        ),
        pytest.param(
            [NAMED, {"keys": ["party", "amount"], "date_window_days": 60}],
            "a1 X 1000",
            "b1 X 400 a1, b2 X 1000, b3 X 600",
            "a1 b1 400, a1 b3 600",
            "b2 1000",
            id="a later tier sees what is left",
        ),
        pytest.param(
            [ON_ACCOUNT, {"match_mode": "offset", "side": "b", "keys": ["party"]}],
            "a1 X 100",
            "b1 X 150, b2 X -50",
            "None b1 50, None b2 -50, a1 b1 100",
            "",
            id="a refund clears an overpayment",
        ),
        pytest.param(
            [ON_ACCOUNT | {"date_window_days": [0, 31]}],
            "a1 X 100, a2 X 100, a3 X 100",
            "b1 X 30, b2 X 120, b3 X 90",
            "a1 b1 30, a2 b2 100, a3 b2 20, a3 b3 80",
            "a1 70, b3 10",
            id="each payment keeps to its window",
        ),
    ],
)
def test_payments_go_where_an_accountant_would_put_them(tiers, invoices, payments, paid, left):
    assert told(reconcile(ledgers(invoices, payments), stage(*tiers))) == (paid, left)


@pytest.mark.parametrize("each", [100, 99])
def test_the_oldest_is_by_due_date_then_date_then_reference_and_undated_last(each):
    """Payments that fit an item exactly take their turn as the others do."""
    header = "id,txn_date,due_date,reference,party,amount\n"
    invoices = [
        "a5,,,A",
        "a4,2026-01-09,,B",
        "a3,2026-01-09,,A",
        "a2,2026-01-01,2026-01-09,Z",
        "a1,2026-01-20,2026-01-02,Z",
    ]
    payments = [f"b{n},2026-02-0{n},,,X,{each}\n" for n in (3, 5, 1, 4, 2)]
    files = {"a": header + "".join(f"{line},X,100\n" for line in invoices), "b": header + "".join(payments)}
    lines = allocations_table(reconcile(files, stage(ON_ACCOUNT))).filter(pl.col("amount") > 50)
    assert sorted(lines.select("a_id", "b_id").rows()) == [(f"a{n}", f"b{n}") for n in range(1, 6)]


def test_what_is_owed_may_be_side_b_and_negative():
    files = ledgers("a1 X -250", "b1 X 100, b2 X 152")
    tier = ON_ACCOUNT | DISCOUNT | {"items": "b"}
    result = reconcile(files, stage(tier, b={"source": "b", "negate": True}))
    assert told(result) == ("a1 b1 -100, a1 b2 -150 -2", "")
    assert result.summary.stages[0].totals[""].accepted_difference == -2


def test_a_short_table_has_only_the_lines_of_open_rows():
    result = reconcile(ledgers("a1 X 100, a2 X 70", "b1 X 70, b2 X 30"), stage(ON_ACCOUNT))
    assert allocations_table(result, "exceptions").select("a_id", "b_id").rows() == [("a1", "b2")]


def test_a_suggestion_settles_nothing_yet():
    result = reconcile(ledgers("a1 X 1000, a2 X 5", "b1 X 400"), stage(ON_ACCOUNT | {"outcome": "suggested"}))
    assert told(result) == ("a1 b1 400", "a1 1000, a2 5, b1 400")
    assert allocations_table(result)["status"].to_list() == ["suggested"]
    assert rows_table(result)["status"].to_list() == ["suggested", "exception", "suggested"]


def test_a_later_stage_sees_what_is_left():
    again = stage(ON_ACCOUNT, name="again", a="stage:s:unmatched_a", b="stage:s:unmatched_b")
    result = reconcile(ledgers("a1 X 1000", "b1 X 400 a1, b2 X 100"), stage(NAMED), again)
    assert told(result)[0] == "a1 b1 400, a1 b2 100"
    assert result.summary.totals.total_discrepancy == {"": 500}


@pytest.mark.parametrize(
    ("tiers", "fault"),
    [
        ([ON_ACCOUNT | {"amount_tolerance": {"type": "any"}}], "every part payment would close"),
        ([ON_ACCOUNT | {"keys": ["amount"]}], "Take the amount out"),
        ([ON_ACCOUNT, ON_ACCOUNT | {"items": "b"}], "A stage has one"),
    ],
)
def test_rules_that_make_no_sense_are_refused(tiers, fault):
    with pytest.raises(TieoutError, match=fault):
        reconcile(ledgers("a1 X 1", "b1 X 1"), stage(*tiers))


def test_the_audit_catches_allocations_that_break_their_rule_or_do_not_add_up():
    files = ledgers("a1 X 100, a2 X 500", "b1 X 98, b2 X 30")
    result = reconcile(files, stage(ON_ACCOUNT | DISCOUNT))

    def failing(**changes):
        return set(recheck_matches(replace(result, **changes)).query("failing > 0")["condition"])

    assert failing(rule_set=rules_of(files, stage(NAMED))) == {
        "text by a_in_b",
        "difference within tolerance",
    }
    doubled = pl.element().struct.with_fields(pl.field("settled") * 2)
    tampered = result.outcomes["s"].with_columns(pl.col("allocations").list.eval(doubled))
    assert failing(outcomes={"s": tampered}) >= {
        "no more than the row has",
        "allocations and open amount add up to the row",
        "differences as recorded",
    }
