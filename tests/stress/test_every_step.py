"""A kill, and a full disk, before each step in turn. The work is whole or absent, and can be done again."""

import json
import re
from functools import partial
from itertools import count

import pytest

from engine.cli.exits import BAD_INPUT, DONE
from tests.stress.processes import killed, with_fault
from tests.stress.work import a_decision, a_migration, a_run, tieout, verify

SAYS_FULL = re.compile(r"^[A-Z_]+: .*(disk is full|No space left on device)", re.MULTILINE)
each_piece_of_work = pytest.mark.parametrize("work", [a_run, a_migration, a_decision])


@each_piece_of_work
def test_a_kill_at_every_step(place, work, tmp_path):
    trial = Trial(place, *work(place, tmp_path))
    for _ in trial.at_each_step(partial(killed, place.settings)):
        trial.whole_or_absent()
    assert trial.outcomes == {"whole", "absent"}


@each_piece_of_work
def test_a_full_disk_at_every_step(place, disk, work, tmp_path):
    trial = Trial(place, *work(place, tmp_path))
    for ended in trial.at_each_step(partial(with_fault, disk.fill)):
        disk.make_room()
        if ended.code == DONE:
            assert trial.whole_or_absent() == "whole"
        else:
            assert ended.code == BAD_INPUT and SAYS_FULL.search(ended.said), ended.said
            trial.whole_or_absent()
    assert trial.outcomes == {"whole", "absent"}


class Trial:
    """A command, what the store holds before it, and what it leaves when nothing goes wrong."""

    def __init__(self, place, rule_set, words):
        self.place, self.rule_set, self.words = place, rule_set, words
        self.outcomes, self.redone = set(), set()
        place.save()
        self.before = place.contents()
        tieout(*words)
        self.sizes, self.written = sizes_of(place.contents()), self.tables_written()
        assert self.sizes != sizes_of(self.before)
        self.digests = [run["digest"] for run in verify(rule_set)]

    def at_each_step(self, with_fault_at):
        """How the command ends with the fault at its first step, then its second, until it has no more."""
        for number in count(1):
            self.place.put_back()
            if not (ended := with_fault_at(self.words, number)).reached:
                break
            yield ended
        assert ended.code == DONE and self.whole_or_absent() == "whole", ended.said

    def whole_or_absent(self):
        """Checks the store and the files, and says which. From each new state the command is given again."""
        contents = self.place.contents()
        outcome = "absent" if contents == self.before else "whole"
        assert outcome == "absent" or sizes_of(contents) == self.sizes
        assert self.tables_written() in ({}, self.written if outcome == "whole" else {})
        tieout("check")
        state = outcome, self.place.files(), tuple(contents["blob_chunk"])
        if state not in self.redone:
            self.do_again()
        self.outcomes.add(outcome), self.redone.add(state)
        return outcome

    def do_again(self):
        tieout(*self.words)
        assert (sizes_of(self.place.contents()), self.tables_written()) == (self.sizes, self.written)
        assert [run["digest"] for run in verify(self.rule_set)] == self.digests

    def tables_written(self):
        """The summary comes last. With none, whatever else is in the folder does not count."""
        if not (summary := self.place.folder / "out" / "summary.json").exists():
            return {}
        tables = {path.name: path.read_text().count("\n") for path in summary.parent.glob("*.csv")}
        return tables | {"digest": json.loads(summary.read_text())["digest"]}


def sizes_of(contents):
    return {table: len(rows) for table, rows in contents.items()}
