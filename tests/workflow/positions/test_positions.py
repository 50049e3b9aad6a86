"""The book against a custodian's file."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import date

import pytest
from sqlalchemy import event

from engine.bundled import ROOT
from engine.errors import TieoutError, UnreadableFileError, UsageError
from engine.store import positions
from engine.store.transaction import Transaction
from engine.workflow.access import ConflictError
from engine.workflow.close.integrity import check_store
from engine.workflow.positions.book import Correction, correct_position, load_book, position_events
from engine.workflow.positions.custody import (
    HoldingsFile,
    apply_corrections,
    close_missing,
    compare_positions,
    latest_statement,
    open_book,
)
from engine.workflow.setup.documents import save_document
from tests.ledgers import file_of
from tests.stores import tamper
from tests.use_cases import statement

CUSTODIAN = statement("BHP,100", "CBA,45", "WES,-7", "ZRO,0")


@pytest.fixture(autouse=True)
def book(ann):
    assert open_book(ann, statement("BHP,100", "CBA,50", "TLS,900")) == 3


def held(caller):
    return dict(load_book(caller).rows())


def test_the_deltas_are_shown_and_nothing_changes(ann):
    deltas = compare_positions(ann, CUSTODIAN)
    assert deltas.rows.rows() == [
        ("CBA", 50, 45, -5, "differs"),
        ("TLS", 900, None, None, "missing"),
        ("WES", None, -7, -7, "new"),
    ]
    assert (deltas.agreeing, held(ann)["CBA"]) == (1, 50)


def test_a_file_is_applied_without_reading_every_earlier_event(ann):
    plans = []

    @event.listens_for(ann.store.engine, "before_cursor_execute")
    def explain(connection, cursor, query, values, *_):
        if "trade_id IN" in query:
            plans.append(cursor.execute(f"EXPLAIN QUERY PLAN {query}", values).fetchone()[-1])

    if ann.store.engine.name != "sqlite":
        pytest.skip("The plan is SQLite's.")
    apply_corrections(ann, statement(*(f"X{number},1" for number in range(500))))
    assert plans and all("trade_id=?" in plan for plan in plans)


def test_positions_are_written_in_batches_and_arrive_exactly(ann, monkeypatch):
    monkeypatch.setattr(positions, "BATCH_ROWS", 40)
    odd = {"Nestlé \\ \U0001f4b0'": 10**17 + 1, "007": -(10**17) - 1, "null": 2**53 + 1, "BHP": 7}
    wanted, statements = odd | {f"X{number}": number for number in range(1, 97)}, []

    @event.listens_for(ann.store.engine, "before_cursor_execute")
    def note(connection, cursor, query, values, context, is_one_for_each_row):
        statements.extend([is_one_for_each_row] * query.startswith("INSERT INTO position"))

    assert apply_corrections(ann, statement(*(f"{name},{n}" for name, n in wanted.items()))).corrected == 100
    assert statements == [False] * 4  # Three of events, and one for the book.
    assert held(ann).items() >= wanted.items()
    assert {each.instrument: each.quantity for each in position_events(ann, 3)} == wanted
    monkeypatch.undo()
    assert check_store(ann) == []


def test_the_same_file_twice_gives_its_corrections_and_then_none(ann):
    assert [apply_corrections(ann, CUSTODIAN).corrected for _ in range(2)] == [2, 0]
    assert held(ann) == {"BHP": 100, "CBA": 45, "TLS": 900, "WES": -7}
    events = [
        (e.number, e.instrument, e.previous, e.quantity, e.origin) for e in position_events(ann, after=3)
    ]
    assert events == [(4, "CBA", 50, 45, "custodian"), (5, "WES", 0, -7, "custodian")]
    assert (latest_statement(ann), check_store(ann)) == (CUSTODIAN, [])


def test_an_old_file_does_not_undo_later_trades(ann):
    apply_corrections(ann, CUSTODIAN)
    correct_position(ann, Correction("BHP", 120, "t1"))
    again = apply_corrections(ann, CUSTODIAN)
    assert (again.corrected, again.count("moved"), held(ann)["BHP"]) == (0, 1, 120)


def holding(name, *lines):
    return HoldingsFile(file_of("\n".join(["instrument,quantity", *lines]), name))


def test_wednesdays_file_is_applied_though_it_equals_mondays(ann):
    monday, tuesday, wednesday = (
        holding(f"held_2026-03-0{day}.csv", f"BHP,{quantity}")
        for day, quantity in ((2, 90), (3, 80), (4, 90))
    )
    made = [
        apply_corrections(ann, each).corrected
        for each in (monday, tuesday, monday, wednesday, wednesday, tuesday)
    ]
    assert (made, held(ann)["BHP"], check_store(ann)) == ([1, 1, 0, 1, 0, 0], 90, [])


def test_a_repeat_with_no_date_asks_for_one(ann):
    for name, quantity in (("monday.csv", 90), ("tuesday.csv", 80)):
        apply_corrections(ann, holding(name, f"BHP,{quantity}"))
    wednesday = holding("wednesday.csv", "BHP,90")
    assert (
        "as monday.csv. If this is a later day's, give its date"
        in apply_corrections(ann, wednesday).why_moved
    )
    dated = replace(wednesday, day=date(2026, 3, 4))
    assert [apply_corrections(ann, dated).corrected for _ in range(2)] == [1, 0]
    assert (held(ann)["BHP"], latest_statement(ann)) == (90, dated)


def test_a_late_file_undoes_neither_a_later_file_nor_a_later_trade(ann):
    correct_position(ann, Correction("BHP", 120, "t1"))
    left = apply_corrections(ann, holding("held_20260303.csv", "BHP,100", "CBA,45"))
    assert (left.corrected, left.count("moved")) == (1, 1)
    assert "to a later day" in apply_corrections(ann, holding("held_20260302.csv", "CBA,1")).why_moved
    assert held(ann) == {"BHP": 120, "CBA": 45, "TLS": 900}


def test_an_event_has_its_file_and_reason(ann):
    apply_corrections(ann, holding("quiet.csv", "BHP,100"))
    apply_corrections(ann, monday := holding("monday.csv", "BHP,90"))
    correct_position(ann, Correction("BHP", 120, "t1"))
    close_missing(ann, monday, ["TLS"], "Transferred out")
    assert [(each.file, each.reason) for each in position_events(ann, after=2)] == [
        ("positions.csv", None),
        ("monday.csv", None),
        (None, None),
        ("monday.csv", "Transferred out"),
    ]


@pytest.mark.parametrize("text", ['Symbol,Qty\nBHP,"1,200"\n', "Symbol\tQty\nBHP\t1,200\nCBA\t50\n"])
def test_a_comma_groups_a_quantitys_thousands(ann, text):
    apply_corrections(ann, HoldingsFile(file_of(text)))
    assert held(ann)["BHP"] == 1200


@pytest.mark.parametrize("text", ["Symbol;Qty\nBHP;1,200\nCBA;50\n", "Symbol,Qty\nBHP,1.000\nCBA,50\n"])
def test_a_quantity_that_may_have_three_decimals_is_not_guessed(ann, text):
    with pytest.raises(TieoutError, match=r"thousands or have three decimals.*template") as refusal:
        apply_corrections(ann, HoldingsFile(file_of(text)))
    assert "--decimal" not in str(refusal.value)


def test_a_missing_instrument_is_zeroed_only_by_a_decision(ann):
    for instruments, reason in ((["TLS"], " "), (["CBA"], "sold")):
        with pytest.raises(UsageError):
            close_missing(ann, CUSTODIAN, instruments, reason)
    assert close_missing(ann, CUSTODIAN, ["TLS"], "transferred out") == 1
    assert (held(ann)["TLS"], apply_corrections(ann, CUSTODIAN).rows.height) == (0, 0)


def test_deltas_that_are_out_of_date_are_not_applied(ann):
    seen = compare_positions(ann, CUSTODIAN).cursor
    correct_position(ann, Correction("BHP", 120, "t1"))
    with pytest.raises(ConflictError):
        apply_corrections(ann, CUSTODIAN, seen)


def test_a_repeated_trade_id_changes_nothing_even_if_the_first_moved_nothing(ann):
    first = correct_position(ann, Correction("BHP", 100, "t1"))
    correct_position(ann, Correction("BHP", 2**63 - 1, "t2"))
    assert correct_position(ann, Correction("BHP", 5, " t1 ")) == first
    assert compare_positions(ann, statement("BHP,-10")).rows["delta"][0] == -(2**63) - 9


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("CBA,4.5", "Line 3: the quantity is not a whole number"),
        ("CBA,", "Line 3: the quantity is blank"),
        ("CBA,lots", "Line 3: .*lots"),
        (",4", "Line 3: the instrument is blank"),
        ("BHP,1", "Line 3: the instrument is on another line too"),
        (f"CBA,{2**63}", "Line 3: "),
        ("Portfolio total,907", "Line 3: it looks like a total"),
        (f"{'X' * 33},1", "Line 3: .*over 32"),
        ("cba,50", "'cba' where the book has 'CBA'"),
    ],
)
def test_a_doubtful_line_refuses_the_whole_file(ann, line, said):
    with pytest.raises(TieoutError, match=said):
        apply_corrections(ann, statement("BHP,7", line, "TLS,900"))
    assert held(ann)["BHP"] == 100


@pytest.mark.parametrize("last", ["TLS,", "TLS,n/a", "TLS"])
def test_a_last_line_with_no_quantity_is_never_taken_for_zero(ann, last):
    with suppress(UnreadableFileError):
        apply_corrections(ann, statement("BHP,7", "CBA,50", last))
    assert held(ann)["TLS"] == 900


def test_a_file_as_custodians_send_it(ann):
    sent = 'Holdings\n\nSymbol,Name,Qty\nBHP,BHP Ltd,"1,200.00"\nCBA,Bank,(50)\nTotal,,"1,150.00"\n'
    apply_corrections(ann, HoldingsFile(file_of(sent)))
    assert held(ann) == {"BHP": 1200, "CBA": -50, "TLS": 900}


def test_a_file_that_falls_short_of_its_own_total_is_refused(ann):
    with pytest.raises(UnreadableFileError, match="its lines come to 57"):
        apply_corrections(ann, statement("BHP,7", "CBA,50", "Total,957"))


def test_a_ticker_that_reads_like_a_label_is_an_instrument(ann):
    apply_corrections(ann, statement("BHP,7", "COUNT,2", "SUM,50"))
    assert (held(ann)["COUNT"], held(ann)["SUM"]) == (2, 50)
    with pytest.raises(UnreadableFileError, match="Line 4: it looks like a total"):
        apply_corrections(ann, statement("BHP,7", "SUM,50", "TOTAL,57"))


def test_other_headers_are_read_by_a_template(ann):
    fields = {"instrument": {"columns": ["Code"]}, "quantity": {"type": "number", "columns": ["Settled"]}}
    save_document(ann, "template", {"name": "custody", "fields": fields})
    assert apply_corrections(ann, HoldingsFile(file_of("Code,Settled\nBHP,3\n"), "custody")).corrected == 1


def test_a_position_and_its_event_are_stored_together_or_not_at_all(ann, monkeypatch):
    monkeypatch.setattr(Transaction, "add", lambda *_, **__: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        apply_corrections(ann, CUSTODIAN)
    assert (held(ann)["CBA"], len(position_events(ann))) == (50, 3)


def test_one_use_case_alone_writes_positions():
    sources = {
        path.relative_to(ROOT).as_posix(): path.read_text("utf-8")
        for top in ("engine", "pages")
        for path in (ROOT / top).rglob("*.py")
    }

    def having(pattern):
        return sorted(name for name, source in sources.items() if re.search(pattern, source))

    assert having(r"store\.tables import (\([^)]*|.*)\bPosition\b") == ["engine/store/positions.py"]
    assert having(r"store\.positions import (\([^)]*|.*)\bpost\b") == ["engine/workflow/positions/book.py"]
    assert sources["engine/workflow/positions/book.py"].count(" post(") == 1
    assert having(r"(?i)(insert into|update|delete from) \"?position\b") == []


@pytest.mark.parametrize(
    ("statement_run", "said"),
    [
        (
            "UPDATE position SET quantity = 1 WHERE instrument = 'CBA'",
            "position in CBA is not what its events",
        ),
        ("UPDATE position_event SET previous = 1 WHERE number = 2", "events 1 to 3 have changed"),
    ],
)
def test_a_change_behind_the_products_back_is_named(ann, statement_run, said):
    tamper(ann, "position_event", statement_run)
    (change,) = check_store(ann)
    assert said in change
