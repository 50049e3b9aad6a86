"""A run's work does not grow with its account's age, and it still sees all that went before."""

import shutil
from collections import Counter
from contextlib import contextmanager
from datetime import timedelta

import pytest
from sqlalchemy import event

from engine.workflow.access import Role, local_caller, writing
from engine.workflow.history.runs import list_runs
from engine.workflow.history.series import load_series
from engine.workflow.runs import plan, start_run
from engine.workflow.runs.withdrawing import withdraw_run
from tests.daily import DailyAccount
from tests.stores import MARCH, stored

BY_REFERENCE_ALONE = [{"keys": ["reference"]}]
HEADER = "id,reference,amount\n"


@pytest.fixture
def ann(tmp_path, empty_store_file):
    return local_caller(f"sqlite:///{shutil.copy(empty_store_file, tmp_path)}", actor="ann")


@contextmanager
def work_counted(caller):
    """Queries, the rows that they give, and blobs read."""
    counts = Counter()

    def count_row(cursor, row):
        counts["rows"] += 1
        return row

    def count_query(connection, cursor, query, *_):
        counts.update(queries=1, blobs="FROM blob_chunk" in query)
        cursor.row_factory = count_row

    event.listen(caller.store.engine, "before_cursor_execute", count_query)
    yield counts
    event.remove(caller.store.engine, "before_cursor_execute", count_query)


def day_without_dates(caller, number, *ids):
    text = HEADER + "".join(f"{each},R{each},1.00\n" for each in ids)
    return stored(caller, text, text, MARCH + timedelta(number), BY_REFERENCE_ALONE, carry_forward=True)


def test_a_later_day_takes_no_more_queries_rows_or_blobs(ann, monkeypatch):
    monkeypatch.setattr(plan, "BASELINE_RUNS", 1)
    account, work = DailyAccount(rows=3), {}
    for day in range(1, 5):
        with work_counted(ann) as work[day]:
            run = start_run(ann, account.request(day)).run
        account.decide(ann, run, day)
    assert work[4] == work[3] and work[4]["blobs"]


def test_files_with_no_dates_or_no_rows_are_set_against_all_runs_without_reading_each(ann):
    work, runs = {}, {}
    for day in range(1, 5):
        with work_counted(ann) as work[day]:
            runs[day] = day_without_dates(ann, day, day)
    with work_counted(ann) as quiet:
        day_without_dates(ann, 5)
    assert quiet["blobs"] < work[4]["blobs"] == work[3]["blobs"]
    assert day_without_dates(ann, 6, 1, 3, 4, 6).summary.stages[0].a.filtered == 3


@pytest.mark.slow
def test_rows_with_no_dates_are_new_again_once_their_run_is_withdrawn(ann):
    first, _ = day_without_dates(ann, 1, 1), day_without_dates(ann, 2, 2)
    withdraw_run(ann, first.id, "Another account's")
    assert day_without_dates(ann, 3, 1, 2).summary.stages[0].a.filtered == 1


def test_what_was_read_of_a_series_is_forgotten_if_the_store_is_put_back(ann, tmp_path, empty_store_file):
    first = stored(ann)
    assert [run.state for run in list_runs(ann)] == ["current"]
    shutil.copy(empty_store_file, tmp_path)
    with writing(ann, Role.ANALYST) as tx:
        tx.log("store.copied"), tx.log("store.copied")
        assert first.day not in load_series(tx, first.rule_set, "").runs
