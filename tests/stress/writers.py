"""People at work, each in a process. Each notes in a shared file what the store has acknowledged."""

import json
import os
from collections import defaultdict
from contextlib import suppress
from functools import partial
from itertools import count

from engine.workflow.access import ConflictError, local_caller
from engine.workflow.positions.book import Correction, correct_position
from tests.stores import APRIL, SALES, decided, stored
from tests.stress.processes import FORKS

ROUNDS = 3


def started(work, place, told, actor, *given):
    settings = place.settings | {"TIEOUT_ACTOR": actor}
    (process := FORKS.Process(target=_work, args=(work, settings, told, given), daemon=True)).start()
    return process


def acknowledged_in(told):
    """By kind."""
    found = defaultdict(list)
    for kind, value in map(json.loads, told.read_text().splitlines()):
        found[kind].append(value)
    return found


def _work(work, settings, told, given):
    os.environ.update(settings)
    work(partial(_acknowledge, os.open(told, os.O_WRONLY | os.O_CREAT | os.O_APPEND)), *given)


def _acknowledge(file, kind, value):
    os.write(file, f"{json.dumps([kind, value])}\n".encode())


def work_a_day(acknowledge, together):
    """All give the same files for March and their own for April, and all try to resolve one row."""
    together.wait()
    caller = local_caller()
    acknowledge("shared", (shared := stored(caller)).id)
    acknowledge("run", stored(caller, f"{SALES}    a5,{caller.actor},1.00,2026-03-09", day=APRIL).id)
    together.wait()
    with suppress(ConflictError):
        acknowledge("decision", decided(caller, shared, "resolve", "a3").number)
    for number in range(ROUNDS):
        acknowledge("decision", decided(caller, shared, "comment", "a4", f"Note {number}").number)
        trade = Correction("BHP", number, f"{caller.actor}, trade {number}")
        acknowledge("trade", correct_position(caller, trade).trade_id)


def comment_for_ever(acknowledge, run):
    caller = local_caller()
    for number in count():
        decision = decided(caller, run, "comment", "a4", f"Note {number}")
        acknowledge("decision", [decision.number, decision.actor, decision.reason])
