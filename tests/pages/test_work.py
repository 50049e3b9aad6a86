from threading import Event

import pytest

from engine.errors import UsageError
from pages.widgets.work import finished, start


def test_a_second_start_joins_the_first_and_the_outcome_is_given_once(caller):
    release, started = Event(), []

    def work(progress):
        started.append(release.wait(10))
        return "done"

    start("run", work)
    start("run", work)
    release.set()
    assert (finished("run"), finished("run"), started) == ("done", None, [True])


def test_work_belongs_to_whoever_started_it_and_raises_what_it_met(caller, monkeypatch):
    def work(progress):
        raise UsageError("No such file.")

    start("run", work)
    monkeypatch.setenv("TIEOUT_ACTOR", "bob")
    assert finished("run") is None
    monkeypatch.setenv("TIEOUT_ACTOR", "ann")
    with pytest.raises(UsageError, match="No such file"):
        finished("run")
