"""Eight processes write to one store at once, and then do so while they are being killed."""

import random
import time
from collections import Counter

import pytest

from engine.workflow.access import local_caller
from tests.store.released import copy_released, unpack_released
from tests.stores import stored
from tests.stress.processes import FORKS, KILLED, MAX_SECONDS
from tests.stress.work import tieout, verify
from tests.stress.writers import ROUNDS, acknowledged_in, comment_for_ever, started, work_a_day

WRITERS, KILLS = 8, 16


@pytest.mark.parametrize("is_format_1", [False, True], ids=["new", "format_1"])
def test_eight_writers_who_also_race_to_create_or_migrate_the_store(place, tmp_path, is_format_1):
    if is_format_1:
        copy_released(unpack_released(tmp_path / "released"), place.url)
    told, together = tmp_path / "told", FORKS.Barrier(WRITERS)
    writers = [started(work_a_day, place, told, f"writer {n}", together) for n in range(WRITERS)]
    for writer in writers:
        writer.join(MAX_SECONDS)
        writer.kill()
    assert [writer.exitcode for writer in writers] == [0] * WRITERS

    acknowledged, runs = acknowledged_in(told), verify("ledgers")
    (shared,) = set(acknowledged["shared"])
    assert {run["id"] for run in runs} == {shared, *acknowledged["run"]} and len(runs) == WRITERS + 1
    assert sorted(run["revision"] for run in runs if run["id"] != shared) == list(range(1, WRITERS + 1))
    decisions = tieout("decisions", shared)
    assert sorted(each["number"] for each in decisions) == sorted(acknowledged["decision"])
    assert Counter(each["kind"] for each in decisions) == {"comment": WRITERS * ROUNDS, "resolve": 1}
    trades = [each["trade_id"] for each in tieout("positions", "events") if each["origin"] == "correction"]
    assert sorted(trades) == sorted(acknowledged["trade"]) and len(trades) == WRITERS * ROUNDS


def test_no_acknowledged_decision_is_lost_while_eight_writers_are_killed(place, tmp_path):
    run, told, chance = stored(local_caller()), tmp_path / "told", random.Random(8)
    told.touch()
    writers = [started(comment_for_ever, place, told, f"writer {n}", run) for n in range(WRITERS)]
    try:
        for number in range(KILLS):
            wait_for_more(told, chance.randrange(1, 6))
            time.sleep(chance.random() / 20)
            writers[victim := number % WRITERS].kill()
            writers.append(writers[victim])
            writers[victim] = started(comment_for_ever, place, told, f"writer {WRITERS + number}", run)
    finally:
        for writer in writers:
            writer.kill()
            writer.join()
    assert {writer.exitcode for writer in writers} == {KILLED}

    found = [[each["number"], each["actor"], each["reason"]] for each in tieout("decisions", run.id)]
    acknowledged = acknowledged_in(told)["decision"]
    assert [each for each in acknowledged if each not in found] == []
    assert KILLS <= len(acknowledged) <= len(found) <= len(acknowledged) + len(writers)
    verify("ledgers")


def wait_for_more(told, lines):
    wanted, deadline = told.read_text().count("\n") + lines, time.monotonic() + MAX_SECONDS
    while told.read_text().count("\n") < wanted:
        assert time.monotonic() < deadline, "The writers have stopped."
        time.sleep(0.01)
