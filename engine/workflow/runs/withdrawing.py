"""Withdrawing a run that should not have been made. It stays on the record, and counts for nothing."""

from itertools import takewhile

from engine.errors import UsageError
from engine.model.decision import WITHDRAW
from engine.model.run import Run
from engine.store.tables import DecisionRecord, RunRecord
from engine.store.transaction import Transaction
from engine.workflow.access import Caller, Role, checked_note, writing
from engine.workflow.history.runs import run_from
from engine.workflow.history.series import Series, run_record, series_of


def withdraw_run(caller: Caller, run_id: str, reason: str) -> Run:
    """The decisions made on it go with it. An earlier revision of other files stands for its day again."""
    with writing(caller, Role.ANALYST) as tx:
        if not (reason := checked_note(reason)):
            raise UsageError("Say why the run is being withdrawn.")
        run = run_record(tx, run_id)
        series = series_of(tx, run)
        series.refuse_if_replaced(run)
        series.refuse_if_locked(run.day)
        for each in _of_the_same_files(tx, series, run):
            place = each.model_dump(include={"rule_set", "account", "day"})
            record = DecisionRecord(**place, run=each.id, kind=WITHDRAW, reason=reason, rows={})
            tx.add(record, "run.withdrawn", each.id, reason=reason)
        return run_from(run, series_of(tx, run))


def _of_the_same_files(tx: Transaction, series: Series, run: RunRecord) -> list[RunRecord]:
    """Wrong files are no better in the revision before."""

    def files(revision: RunRecord) -> set[tuple[str, str]]:
        return {(file["source"], file["sha256"]) for file in revision.files}

    of_day = (run_record(tx, each.id) for each in reversed(series.standing) if each.day == run.day)
    return list(takewhile(lambda each: files(each) == files(run), of_day))
