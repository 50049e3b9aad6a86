from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from decimal import Decimal

import pytest

from engine.errors import NotFoundError, UsageError
from engine.model.input_file import InputFile
from engine.workflow.access import ConflictError
from engine.workflow.history import parts
from engine.workflow.history.runs import find_run, load_result
from engine.workflow.queue import load
from engine.workflow.queue.decided import decided_rows, list_decisions, load_attachment
from engine.workflow.queue.decisions import Preview, Request, decide, preview, undo
from engine.workflow.queue.finding import Search, found_rows
from engine.workflow.queue.load import load_queue
from engine.workflow.queue.selection import DecisionError
from engine.workflow.runs import revise_run
from engine.workflow.setup.profile import Profile, save_profile
from tests.ledgers import in_words
from tests.stores import APRIL, BANK, BY_REFERENCE, SALES, decided, queue_in_words, rows_named, stored

UNTOUCHED = [
    "open AMOUNT_MISMATCH a2 b2",
    "open MISSING_IN_A b3",
    "open MISSING_IN_B a3",
    "open MISSING_IN_B a4",
]
SUGGESTING = (BY_REFERENCE, {"amount_tolerance": {"type": "abs", "value": 1}, "date_window_days": 2})


@pytest.fixture
def run(ann):
    return stored(ann)


def revised(caller, run):
    return in_words(load_result(caller, revise_run(caller, run.id).id))


def standings(caller, run):
    return [decision.standing for decision in list_decisions(caller, run.id)]


def test_the_queue_puts_the_largest_money_first_and_tells_timing_from_loss(ann, run):
    items = load_queue(ann, run.id).items
    assert items.select("id", "at_stake", "timing", "age_days", "aging").rows() == [
        ("a4", 75, "not_yet_due", 1, "0-3 days"),
        ("a3", 40, "overdue", 27, "8-30 days"),
        ("b3", Decimal("39.5"), "overdue", 26, "8-30 days"),
        ("a2", 2, "overdue", 28, "8-30 days"),
    ]


def test_the_queue_is_worked_without_loading_the_matched_rows(ann, run, monkeypatch):
    for cached in (parts._frame, load._open_rows, load._overlaid):
        cached.cache_clear()
    loaded, get_blob = [], parts.get_blob
    monkeypatch.setattr(parts, "get_blob", lambda *given: loaded.append(given[2]) or get_blob(*given))
    decided(ann, run, "match", "a3 b3")
    decided(ann, run, "resolve", "a2")
    load_queue(ann, run.id)
    assert loaded == [f"table of open rows in run {run.id}"]


def test_a_bulk_decision_is_previewed_covers_whole_items_and_is_undone_whole(ann, run):
    request = Request("resolve", rows_named(ann, run, "a2 a3"), "agreed with the bank")
    assert preview(ann, run.id, request) == Preview(2, 3, {"": Decimal(42)}, None)
    decision = decide(ann, run.id, request)
    assert (decision.actor, decision.reason, decision.rows) == ("ann", "agreed with the bank", 3)
    assert queue_in_words(ann, run)[2:] == ["resolved AMOUNT_MISMATCH a2 b2", "resolved MISSING_IN_B a3"]
    assert undo(ann, decision.number).standing == "undone"
    assert queue_in_words(ann, run) == UNTOUCHED


def test_a_resolved_item_can_be_reopened_and_decisions_are_undone_last_first(ann, run):
    ignored = decided(ann, run, "ignore", "a3")
    reopened = decided(ann, run, "reopen", "a3")
    assert load_queue(ann, run.id).items.filter("reopened")["id"].to_list() == ["a3"]
    with pytest.raises(ConflictError, match=f"Undo decision {reopened.number} first"):
        undo(ann, ignored.number)
    undo(ann, reopened.number)
    assert "ignored MISSING_IN_B a3" in queue_in_words(ann, run)


def test_owners_comments_and_evidence(ann, run):
    slip = InputFile("slip.pdf", b"%PDF deposit slip")
    decided(ann, run, "assign", "a3", owner="Geelong")
    decided(ann, run, "comment", "a3", "asked the store")
    attached = decided(ann, run, "attach", "a3", attachment=slip)
    item = load_queue(ann, run.id).items.filter(id="a3")
    assert item.select("state", "owner", "comments", "attachments").row(0) == ("open", "Geelong", 1, 1)
    assert load_attachment(ann, attached.number) == slip
    decided(ann, run, "assign", "a3")
    assert load_queue(ann, run.id).items.filter(id="a3")["owner"].item() is None


def test_a_write_off_is_held_to_the_limit_item_by_item(ann, run):
    save_profile(ann, Profile(write_off_limit=Decimal(40)))
    with pytest.raises(DecisionError, match=r"line 5 of a.csv has a discrepancy of 75.00. .* limit is 40"):
        decided(ann, run, "write_off", "a2 a4")
    decided(ann, run, "write_off", "a2 a3")
    assert queue_in_words(ann, run)[2:] == [
        "written_off AMOUNT_MISMATCH a2 b2",
        "written_off MISSING_IN_B a3",
    ]


@pytest.mark.parametrize(
    ("kind", "ids", "reason", "error", "message"),
    [
        ("resolve", "a3", " ", UsageError, "Say why"),
        ("resolve", "", "x", UsageError, "No rows"),
        ("resolve", "a1", "x", NotFoundError, "is not open"),
        ("reopen", "a3", "x", DecisionError, "is not resolved"),
        ("attach", "a3", "", UsageError, "Choose a file"),
        ("match", "a3 b3", "", DecisionError, "differ by -0.50"),
        ("match", "a3 a4", "x", DecisionError, "each side"),
        ("confirm", "a3", "", DecisionError, "no suggestion"),
        ("unmatch", "a3", "", DecisionError, "is not matched"),
        ("keep", "a3", "", NotFoundError, "was not set aside"),
    ],
)
def test_a_decision_that_makes_no_sense_is_refused(ann, run, kind, ids, reason, error, message):
    with pytest.raises(error, match=message):
        decided(ann, run, kind, ids, reason)
    assert list_decisions(ann, run.id) == []


def test_of_two_people_deciding_at_once_the_second_is_told(ann, bob, run):
    request = Request("resolve", rows_named(ann, run, "a3"), "found")
    with ThreadPoolExecutor(2) as threads:
        attempts = [threads.submit(decide, caller, run.id, request) for caller in (ann, bob)]
    (first,) = list_decisions(ann, run.id)
    (refusal,) = filter(None, (attempt.exception() for attempt in attempts))
    assert f"already resolved by {first.actor}" in str(refusal)


def test_whoever_acts_on_an_old_view_of_the_queue_is_told(ann, bob, run):
    seen = load_queue(bob, run.id).seen
    decided(ann, run, "assign", "a3", owner="ann")
    with pytest.raises(ConflictError, match="ann decided on these rows"):
        decided(bob, run, "assign", "a3", owner="bob", seen=seen)
    assert decided(bob, run, "assign", "a4", owner="bob", seen=seen).standing == "in_force"


def test_a_double_click_makes_one_decision(ann, run):
    request = Request("resolve", rows_named(ann, run, "a3"), "found", seen=0)
    assert decide(ann, run.id, request) == decide(ann, run.id, request)
    assert decide(ann, run.id, replace(request, rows=rows_named(ann, run, "a4"))).number == 3


def test_a_match_by_hand_shows_at_once_and_is_pinned_in_the_next_revision(ann, run):
    decided(ann, run, "match", "a3 a4 b3", "part payment")
    assert queue_in_words(ann, run) == ["matched a3 a4 b3", "open AMOUNT_MISMATCH a2 b2"]
    assert (find_run(ann, run.id).state, standings(ann, run)) == ("needs_revision", ["waiting"])
    assert "matched a3 a4 b3" in revised(ann, run)
    latest = find_run(ann, "latest")
    assert (latest.state, standings(ann, latest)) == ("current", ["in_force"])
    with pytest.raises(ConflictError, match=latest.id):
        decided(ann, run, "resolve", "a2")


def test_taking_one_row_of_a_mismatch_leaves_the_other_alone(ann, run):
    save_profile(ann, Profile(write_off_limit=Decimal(250)))
    decided(ann, run, "match", "a2 b3")
    assert queue_in_words(ann, run)[0::3] == ["matched a2 b3", "open UNPAIRED b2"]


def test_an_unmatched_pair_opens_at_once_and_never_pairs_again(ann, run):
    decision = decided(ann, run, "unmatch", "a1")
    assert queue_in_words(ann, run) == [*UNTOUCHED, "open UNPAIRED a1", "open UNPAIRED b1"]
    assert {"MISSING_IN_B a1", "MISSING_IN_A b1"} <= set(revised(ann, run))
    undo(ann, decision.number)
    assert "matched a1 b1" in revised(ann, run)


@pytest.mark.parametrize("revise_between", [False, True])
def test_a_match_by_hand_can_be_unmatched_and_made_again(ann, run, revise_between):
    for kind, ids, matched in (("match", "a3 b3", True), ("unmatch", "a3", False), ("match", "a3 b3", True)):
        decided(ann, run, kind, ids)
        assert ("matched a3 b3" in queue_in_words(ann, run)) == matched
        if revise_between:
            assert ("matched a3 b3" in revised(ann, run)) == matched
            run = find_run(ann, "latest")
    assert "matched a3 b3" in revised(ann, run)


@pytest.mark.parametrize(
    ("kind", "ids", "at_once", "in_the_end"),
    [
        ("confirm", "a3", "matched a3 b3", "matched a3 b3"),
        ("reject", "a3", "open UNPAIRED a3", "MISSING_IN_B a3"),
        ("never_pair", "a3 a4 b3", "open UNPAIRED b3", "MISSING_IN_A b3"),
    ],
)
def test_suggestions(ann, kind, ids, at_once, in_the_end):
    run = stored(ann, tiers=SUGGESTING)
    assert "open a3 b3" in queue_in_words(ann, run)
    decided(ann, run, kind, ids)
    assert at_once in queue_in_words(ann, run)
    assert in_the_end in revised(ann, run)


def test_decisions_survive_a_corrected_file_unless_their_rows_have_changed(ann, run):
    for ids in ("a2", "a3", "a4", "b3"):
        decided(ann, run, "resolve", ids)
    sales = """
        id,reference,amount,txn_date
        a4,R4,75.000,2026-03-30
        a3,R3,400.00,2026-03-04
        a2,R2,250.00,2026-03-03
        a1,R1,100.00,2026-03-02
        a5,X3,39.50,2026-03-05
    """
    rerun = stored(ann, sales, BANK.replace("b2,R2,248.00,2026-03-04", ""))
    assert standings(ann, rerun) == ["orphaned", "reopened", "in_force", "cleared"]
    assert queue_in_words(ann, rerun) == [
        "open MISSING_IN_B a2",
        "open MISSING_IN_B a3",
        "resolved MISSING_IN_B a4",
    ]
    assert decided_rows(ann, rerun.id).filter(lapse="orphaned")["id"].to_list() == ["a2", "b2"]


def test_a_match_by_hand_does_not_hold_once_an_amount_has_changed(ann, run):
    decided(ann, run, "match", "a3 b3")
    rerun = stored(ann, SALES.replace("40.00", "4000.00"))
    assert (queue_in_words(ann, rerun), standings(ann, rerun), rerun.state) == (
        UNTOUCHED,
        ["reopened"],
        "current",
    )


def test_a_written_off_difference_does_not_cover_its_rows_once_they_come_apart(ann, run):
    decided(ann, run, "write_off", "a2")
    rerun = stored(ann, b=BANK.replace("R2", "X2"))
    assert (set(load_queue(ann, rerun.id).rows["state"]), standings(ann, rerun)) == ({"open"}, ["reopened"])


def test_a_revision_does_not_displace_a_file_that_is_corrected_meanwhile(ann, bob, run):
    decided(ann, run, "match", "a3 b3")
    with pytest.raises(ConflictError, match="bob has run 2026-03-31 again"):
        revise_run(ann, run.id, lambda now: now.fraction == 0 and stored(bob, b=BANK.replace("248", "250")))


def test_a_row_with_no_id_is_known_by_its_content(ann):
    till = "reference,amount,txn_date\nR7,5.00,2026-03-02\nR8,6.00,2026-03-02\n"
    run = stored(ann, till)
    decide(ann, run.id, Request("ignore", load_queue(ann, run.id).rows.filter(reference="R8"), "test sale"))
    rerun = stored(ann, till.replace("R7,5.00", "R6,1.00,2026-03-01\nR7,5.00"))
    assert load_queue(ann, rerun.id).items.filter(state="ignored")["reference"].to_list() == ["R8"]


def test_another_day_that_reuses_the_ids_is_not_touched(ann, run):
    decided(ann, run, "resolve", "a3")
    april = stored(ann, SALES.replace("-03-", "-04-"), BANK.replace("-03-", "-04-"), APRIL)
    assert (queue_in_words(ann, april), standings(ann, april)) == (UNTOUCHED, [])


def test_a_sweep_that_finds_nothing_names_the_run(ann):
    run = stored(ann)
    with pytest.raises(UsageError, match=rf"Run {run.id} \(.*\) has no such item to confirm"):
        found_rows(ann, run.id, "confirm", Search(reason="INVALID_KEY"))
