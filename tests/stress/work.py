"""The three pieces of work that are interrupted, and the checks that a store must pass afterwards.

Each prepares a place, and gives the name of its rule set and the words of its command.
"""

import io
import json
import random
from contextlib import redirect_stderr, redirect_stdout

from engine.cli.app import invoke
from engine.workflow.access import local_caller
from tests.ledgers import document_of, file_of, stage
from tests.store.released import copy_released, unpack_released
from tests.stores import BANK, BY_REFERENCE, MARCH, SALES, decided, stored


def tieout(*words):
    """A command in this process, which must succeed. Gives its JSON."""
    with redirect_stdout(io.StringIO()) as printed, redirect_stderr(io.StringIO()) as said:
        code = invoke([*map(str, words), "--json"])
    assert code == 0, (words, printed.getvalue(), said.getvalue())
    return json.loads(printed.getvalue())


def runs_of(rule_set):
    """The latest first."""
    return [run for run in tieout("runs", "list", "--replaced") if run["rule_set"] == rule_set]


def verify(rule_set):
    """`check` passes on the store, and `verify` on each of those runs, which it gives."""
    tieout("check")
    for run in (runs := runs_of(rule_set)):
        assert tieout("verify", run["id"])["status"] == "verified"
    return runs


def a_run(place, folder):
    """A revision with a corrected file, which writes its tables too. The first has a decision."""
    decided(caller := local_caller(), stored(caller), "resolve", "a3")
    ledgers = {"a": SALES, "b": BANK.replace("248.00", "250.00")}
    (rules := folder / "rules.json").write_text(json.dumps(document_of(ledgers, stage(BY_REFERENCE))))
    for source, text in ledgers.items():
        (folder / f"{source}.csv").write_bytes(file_of(text).content)
    files = (f"--file={source}={folder / source}.csv" for source in ledgers)
    return "ledgers", ["run", rules, *files, "--date", MARCH, "--out", place.folder / "out"]


def a_decision(place, folder):
    """One that follows another, and has evidence enough to need new pages in the database."""
    decided(caller := local_caller(), stored(caller), "resolve", "a3")
    (letter := folder / "letter.bin").write_bytes(random.Random(1).randbytes(40_000))
    return "ledgers", [
        "decide",
        "latest",
        "ignore",
        "--row",
        "a=a4",
        "--reason",
        "A test",
        "--attach",
        letter,
    ]


def a_migration(place, folder):
    """The first command on a store of format 1, by someone who has no audit key yet."""
    copy_released(unpack_released(folder / "released"), place.url)
    return "shop", ["log", "--limit", "1"]
