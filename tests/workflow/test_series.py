"""Carry-forward, sign-off and locks."""

from datetime import date

import pytest

from engine.errors import UsageError
from engine.pipeline.run import run as perform
from engine.workflow.decisions import Request, decide, undo
from engine.workflow.integrity import audit_log
from engine.workflow.periods import SignOffError, approve, period_of, prepare, reopen
from engine.workflow.queue import load_queue, set_aside_rows
from engine.workflow.reconcile import revise_run
from engine.workflow.runs import find_run, list_runs, load_manifest, load_result
from engine.workflow.series import LockedError
from tests.ledgers import in_words
from tests.stores import APRIL, BANK, MARCH, MAY, decided, queue_in_words, stored

APRIL_SALES = "id,reference,amount,txn_date\na5,R5,10.00,2026-04-06\n"
APRIL_BANK = "id,reference,amount,txn_date\nb4,R4,75.00,2026-04-01\nb5,R5,10.00,2026-04-07\n"
CORRECTED = BANK.replace("248.00", "250.00")


def march(caller, bank=BANK):
    return stored(caller, b=bank, carry_forward=True)


def april(caller, bank=APRIL_BANK, day=APRIL):
    return stored(caller, APRIL_SALES, bank, day, carry_forward=True)


def close(preparer, reviewer, run):
    prepare(preparer, run.id)
    return approve(reviewer, run.id)


def test_open_items_come_forward_with_their_notes_and_settled_ones_do_not(ann):
    first = march(ann)
    decided(ann, first, "write_off", "a2")
    decided(ann, first, "assign", "a3", owner="Geelong")
    second = april(ann)
    assert "matched a4 b4" in in_words(load_result(ann, second.id))
    items = load_queue(ann, second.id).items
    assert items.select("id", "owner", "aging").rows() == [
        ("a3", "Geelong", "31-60 days"),
        ("b3", None, "31-60 days"),
    ]
    assert perform(load_manifest(ann, second.id)).summary["digest"] == second.digest


def test_rows_matched_by_hand_are_not_brought_forward(ann):
    decided(ann, march(ann), "match", "a3 b3")
    assert queue_in_words(ann, april(ann)) == ["open AMOUNT_MISMATCH a2 b2"]
    assert [(run.revision, run.state) for run in list_runs(ann)] == [(1, "current"), (2, "current")]


def test_rows_that_were_parted_stay_apart_when_they_are_carried(ann):
    decided(ann, march(ann), "unmatch", "a1")
    april(ann)
    assert {"open MISSING_IN_B a1", "open MISSING_IN_A b1"} <= set(queue_in_words(ann, april(ann, day=MAY)))


def test_running_a_day_again_replaces_its_effect_and_makes_later_days_stale(ann):
    march(ann), april(ann)
    third = april(ann, day=MAY)
    march(ann, CORRECTED)
    assert [run.state for run in list_runs(ann)] == ["stale", "stale", "current"]
    revised = revise_run(ann, third.id)
    assert [run.state for run in list_runs(ann)] == ["current"] * 3
    assert queue_in_words(ann, revised) == ["open MISSING_IN_A b3", "open MISSING_IN_B a3"]


def test_settling_an_item_that_has_been_carried_makes_the_later_day_stale(ann):
    first, second = march(ann), april(ann)
    decision = decided(ann, first, "resolve", "a3")
    assert find_run(ann, second.id).state == "stale"
    undo(ann, decision.number)
    assert find_run(ann, second.id).state == "current"


def test_an_overlapping_upload_is_set_aside_unless_someone_keeps_it(ann):
    march(ann)
    second = april(ann, APRIL_BANK + "b1,R1,100.00,2026-03-03\n")
    repeats = set_aside_rows(ann, second.id)
    assert repeats.select("id", "status", "line").rows() == [("b1", "filtered", 4)]
    decide(ann, second.id, Request("keep", repeats, "paid twice"))
    revised = revise_run(ann, second.id)
    assert "open MISSING_IN_A b1" in queue_in_words(ann, revised)
    assert perform(load_manifest(ann, revised.id)).summary["digest"] == revised.digest


def test_a_period_needs_a_preparer_and_a_different_reviewer(ann, bob):
    run = stored(ann)
    with pytest.raises(SignOffError, match="has not been prepared"):
        approve(bob, run.id)
    assert prepare(ann, run.id) == prepare(ann, run.id)
    with pytest.raises(SignOffError, match="somebody else"):
        approve(ann, run.id)
    period = approve(bob, run.id, "reviewed")
    assert (period.first_day, period.last_day, period.state) == (date(2026, 3, 1), MARCH, "locked")
    assert [(step.step, step.actor) for step in period.steps] == [("prepared", "ann"), ("approved", "bob")]


def test_an_earlier_preparer_cannot_approve_by_having_someone_prepare_again(ann, bob):
    run = stored(ann)
    prepare(ann, run.id), prepare(bob, run.id)
    with pytest.raises(SignOffError, match="somebody else"):
        approve(ann, run.id)


def test_sign_off_needs_a_current_revision_and_lapses_with_a_change(ann, bob):
    run = stored(ann)
    prepare(ann, run.id)
    decided(ann, run, "resolve", "a2")
    with pytest.raises(SignOffError, match="changed since it was prepared"):
        approve(bob, run.id)
    decided(ann, run, "match", "a3 b3")
    with pytest.raises(SignOffError, match="Revise it"):
        prepare(ann, run.id)
    assert close(ann, bob, revise_run(ann, run.id)).state == "locked"


def test_a_locked_period_refuses_every_change_until_it_is_reopened(ann, bob):
    early, run = stored(ann, day=date(2026, 3, 15)), stored(ann)
    decision = decided(ann, run, "resolve", "a2")
    close(ann, bob, run)
    for change in (
        lambda: stored(ann, b=CORRECTED),
        lambda: stored(ann, day=date(2026, 3, 20)),
        lambda: decided(ann, early, "comment", "a3"),
        lambda: undo(ann, decision.number),
        lambda: prepare(ann, early.id),
    ):
        with pytest.raises(LockedError, match="2026-03-01 to 2026-03-31"):
            change()
    assert period_of(ann, early.id).last_day == MARCH
    assert not stored(ann, day=date(2026, 2, 28)).locked
    with pytest.raises(UsageError, match="Say why"):
        reopen(bob, run.id, "")
    reopen(bob, run.id, "late statement")
    (event,) = audit_log(ann, limit=1)
    assert (event.action, event.actor, event.details["note"]) == ("period.reopened", "bob", "late statement")
    assert stored(ann, b=CORRECTED).revision == 2


def test_a_locked_period_holds_the_days_that_carry_into_it(ann, bob):
    first, second = march(ann), april(ann)
    close(ann, bob, second)
    with pytest.raises(LockedError, match="carries forward into"):
        march(ann, CORRECTED)
    close(ann, bob, first)
    with pytest.raises(LockedError, match="rests on this one"):
        reopen(bob, first.id, "late statement")
