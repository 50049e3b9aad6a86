import os
import random
import shutil
import signal
from contextlib import nullcontext
from dataclasses import replace
from datetime import date
from itertools import pairwise

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from engine.audit.recheck import recheck_matches
from engine.bundled import RULE_SETS
from engine.demo.months import RULE_SET, demo_months
from engine.distributed.room import FileOnDisk
from engine.distributed.run import InBlocks
from engine.errors import LimitError, UsageError
from engine.model.frames.ordering import row_turn
from engine.pipeline.carry.forward import brought_forward
from engine.pipeline.carry.overlap import seen_before
from engine.pipeline.keys import row_keys
from engine.pipeline.manifest import Manifest, Pairing
from engine.pipeline.run import run
from engine.pipeline.sources import read_sources
from engine.pipeline.tables.allocations import allocating_stages, allocations_table
from engine.pipeline.tables.outcomes import exceptions_in_blocks, exceptions_table, rows_in_blocks, rows_table
from engine.rules.load import load_rule_set, rule_set_from
from engine.workflow import local_caller
from engine.workflow.queue.open_rows import queue_blocks
from engine.workflow.runs import RunRequest, start_run
from tests import abroad, payees
from tests.accounts import cash_rules, ledger_file
from tests.debtors import NAMED, ON_ACCOUNT, debtors_document, month_files, trade
from tests.ledgers import rules_of, stage
from tests.match.oracle import SCHEMA, random_rows

pytestmark = pytest.mark.slow
EXAMPLES = RULE_SETS / "examples"


def on_disk(*paths):
    return tuple(FileOnDisk(path, path.name) for path in paths)


def partitioned(workers, manifest, rows=12, block_bytes=400, progress=None):
    runner = InBlocks(replace(workers, partition_rows=rows, block_bytes=block_bytes))
    return runner.run(manifest, progress, runner.read(manifest))


def assert_same(found, expected):
    assert found.summary == expected.summary
    assert_frame_equal(rows_table(found), rows_table(expected))
    assert_frame_equal(*(pl.concat(rows_in_blocks(each, "exceptions")) for each in (found, expected)))
    assert_frame_equal(exceptions_table(found), exceptions_table(expected))
    assert_frame_equal(pl.concat(found.finding_blocks()), expected.findings)
    for detail in ("all", "exceptions") if allocating_stages(expected) else ():
        assert_frame_equal(allocations_table(found, detail), allocations_table(expected, detail))
    day = date(2026, 5, 1)
    blocks, turn = list(queue_blocks(found, day)), row_turn([stage.name for stage in found.rule_set.stages])
    assert_frame_equal(pl.concat(blocks).sort(turn), pl.concat(queue_blocks(expected, day)))
    assert all(one["item"].max() < later["item"].min() for one, later in pairwise(blocks))


def example(name):
    files = {path.stem: on_disk(path) for path in (EXAMPLES / name).iterdir()}
    return Manifest(load_rule_set(RULE_SETS / f"{name}.json"), files)


@pytest.mark.parametrize("name", sorted(folder.name for folder in EXAMPLES.iterdir()))
def test_every_shipped_rule_set(workers, name):
    assert_same(partitioned(workers, example(name)), run(example(name)))


@pytest.mark.parametrize("tiers", [abroad.TIERS[n] for n in (0, 3, 6)])
def test_two_currencies(workers, tiers, tmp_path):
    a, b, rates = abroad.random_ledgers(3)
    manifest = abroad.manifest_abroad(a, b, *tiers, rates=rates, reporting_currency="USD")
    for side, (file,) in manifest.files.items():
        (tmp_path / f"{side}.csv").write_bytes(file.content)
    manifest = replace(manifest, files={side: on_disk(tmp_path / f"{side}.csv") for side in "ab"})
    assert_same(partitioned(workers, manifest, 20, 1_000), run(manifest))


def demo_manifest(*months):
    files = {source: on_disk(*(month.files[source] for month in months)) for source in months[0].files}
    return Manifest(load_rule_set(RULE_SET), files, months[-1].day)


def test_a_second_month_with_rows_brought_forward_and_the_first_months_files_again(workers):
    march, april = demo_months()
    before, manifest = run(demo_manifest(march)), demo_manifest(march, april)
    seen = {s: seen_before([before.source_rows[s]], read.rows) for s, read in read_sources(manifest).items()}
    manifest = replace(manifest, brought=brought_forward(before, {}), seen=seen)
    repeat = next(key for key in row_keys(run(manifest).source_rows["gateway"]) if key.startswith("repeat:"))
    manifest = replace(manifest, kept={"gateway": (repeat,)})
    assert_same(partitioned(workers, manifest, 1_500, 100_000), run(manifest))


def test_a_worker_killed_part_way_changes_nothing(cluster):
    def kill_one_between_stages(progress):
        if progress.phase.startswith("Matching"):
            stages.append(progress.phase)
            if len(stages) == 2:
                os.kill(next(iter(cluster.client.run(os.getpid).values())), signal.SIGKILL)

    manifest, stages = example("card_3way"), []
    assert_same(partitioned(cluster, manifest, progress=kill_one_between_stages), run(manifest))
    assert len(stages) >= 2


def ledgers_on_disk(folder, seed, *stages, **options):
    rng = random.Random(seed)
    texts = {
        side: pl.DataFrame([*random_rows(rng, side, 40), *random_rows(rng, side, 40)], SCHEMA).write_csv()
        for side in "ab"
    }
    for side, text in texts.items():
        (folder / f"{side}.csv").write_text(text)
    return Manifest(
        rules_of(texts, *stages), {side: on_disk(folder / f"{side}.csv") for side in texts}, **options
    )


@pytest.mark.parametrize(("seed", "performers"), [(1, "cluster"), (2, "workers")])
def test_tiers_with_different_keys_and_a_persons_pairings(request, performers, tmp_path, seed):
    tiers = (
        {"keys": ["till"], "match_mode": "offset", "side": "b", "date_window_days": 0},
        {"keys": ["words", "reference"], "on_ambiguous": "skip", "fee": {"pct": 4.5}},
        {"keys": ["words"], "match_mode": "subset_sum", "max_rows": 2},
        {"keys": ["amount"], "outcome": "matched", "unless_different": ["words", "till", "reference"]},
        {"keys": ["reference"], "match_mode": "many_to_one", "group_by": ["txn_date"]},
        {"date_window_days": 0},
    )
    manifest = ledgers_on_disk(
        tmp_path, seed, stage(*tiers, identity=["words", "till"], compare=["reference"])
    )
    a, b = (row_keys(rows).to_list() for rows in run(manifest).source_rows.values())
    pairings = (
        Pairing("pin", "s", (a[0], a[-1]), (b[3],)),
        Pairing("forbid", "s", tuple(a[1:9]), tuple(b[4:])),
    )
    manifest = replace(manifest, pairings=pairings)
    assert_same(partitioned(request.getfixturevalue(performers), manifest, 40, 1_500), run(manifest))


def test_a_tier_with_no_key_says_so_when_what_is_left_does_not_fit(cluster, tmp_path):
    with pytest.raises(LimitError, match="tier 't1' has no key, so one worker would have to hold"):
        partitioned(cluster, ledgers_on_disk(tmp_path, 1, stage({})), rows=10, block_bytes=10_000)


def test_no_part_and_no_block_of_exceptions_grows_with_the_open_rows(workers, tmp_path):
    """Every row is open: half as mismatches, whose partners are at the other end of the other file."""

    def largest(count):
        order = {"a": range(count), "b": range(count * 3 // 2 - 1, count // 2 - 1, -1)}
        texts = {
            side: "\n".join(
                ["id,reference,amount", *(f"{side}{n:04},R{n:04},{ord(side)}.00" for n in order[side])]
            )
            for side in order
        }
        for side, text in texts.items():
            (tmp_path / f"{side}.csv").write_text(text)
        files = {side: on_disk(tmp_path / f"{side}.csv") for side in texts}
        result = partitioned(
            workers, Manifest(rules_of(texts, stage({"keys": ["reference"]})), files), 200, 2_000
        )
        assert result.summary.totals.open_items == count * 3 // 2
        return max(result.each_part(lambda part: part.open_rows.height)), max(
            map(len, exceptions_in_blocks(result))
        )

    assert max(*largest(200), *largest(800)) < 200


def test_a_run_on_workers_does_not_replace_another_with_other_rows(workers, tmp_path, monkeypatch):
    caller = local_caller(f"sqlite:///{tmp_path}/store.db")
    small = nullcontext(replace(workers, block_bytes=400))
    monkeypatch.setattr("engine.distributed.cluster.connected", lambda *_: small)

    def stored(prefix, amount):
        lines = (f"{prefix}{n},R{n},{amount},2026-03-30" for n in range(40))
        text = "\n".join(["id,reference,amount,txn_date", *lines])
        (path := tmp_path / f"{prefix}{amount}.csv").write_text(text)
        files = {source: [path] for source in "ab"}
        rules = rules_of({"a": text, "b": text}, stage({"keys": ["reference"]}))
        return start_run(caller, RunRequest(rules, files, scheduler="local")).result

    stored("x", "5.00")
    assert stored("x", "6.00").summary.warnings == ()
    with pytest.raises(UsageError, match="lack most of its rows of a, b"):
        stored("y", "5.00")


def test_opening_items_postings_and_clearing_on_workers(workers, tmp_path, monkeypatch, empty_store_file):
    caller = local_caller(f"sqlite:///{shutil.copy(empty_store_file, tmp_path)}")
    monkeypatch.setattr("engine.distributed.cluster.connected", lambda *_: nullcontext(workers))

    def month(books, bank, **options):
        for source, rows in ("books", books), ("bank", bank):
            (tmp_path / source).write_bytes(ledger_file(source, rows).content)
        request = RunRequest(
            cash_rules(), {source: [tmp_path / source] for source in ("books", "bank")}, **options
        )
        expected = start_run(caller, replace(request, dry_run=True)).result.summary
        summary = start_run(caller, replace(request, scheduler="local")).result.summary
        assert (summary.statements, summary.digest) == (expected.statements, expected.digest)
        return summary.statements[0]

    opening = {"books": [ledger_file("old", ["a0,2025-12-30,C1,rent,-100.00"])]}
    balances = {"books": ["-91.00"], "bank": ["-136.00"]}
    bank = ["b1,2026-01-02,C1,rent,-100.00", "b2,2026-01-31,,charge,-36.00"]
    january = month(["a1,2026-01-31,R1,sale,9.00"], bank, opening=opening, balances=balances)
    february = month(["a2,2026-02-03,,fee,-36.00"], ["b3,2026-02-02,R1,sale,9.00"])
    assert [(each.only_b_out, each.unexplained) for each in (january, february)] == [(-36, 0), (0, 0)]


def test_part_payments_by_rule_and_by_hand_over_two_months(workers, tmp_path):
    tiers = NAMED, {"name": "same sum", "keys": ["amount"]}, ON_ACCOUNT | {"date_window_days": [0, 40]}
    rules, rows, brought = rule_set_from(debtors_document(*tiers)), trade(5), {}
    for own in (rows[:45], rows[45:]):
        files = month_files(*([row[4] for row in own if row[1] == source] for source in rules.sources))
        for (file,) in files.values():
            (tmp_path / file.name).write_bytes(file.content)
        a, b = (next(row[4] for row in own if row[3] * sign > 30).split(",")[0] for sign in (1, -1))
        by_hand = Pairing("allocate", "s", (f"id:{a}",), (f"id:{b}",), ("10.125", "10.125"))
        on_paths = {source: on_disk(tmp_path / f"{source}.csv") for source in files}
        manifest = Manifest(rules, on_paths, brought=brought, pairings=(by_hand,))
        found, expected = partitioned(workers, manifest, rows=30), run(manifest)
        assert_same(found, expected)
        assert {"by hand", "named", "on account"} <= set(allocations_table(found)["tier"])
        brought = brought_forward(expected, {})


def test_a_scored_tier_with_a_filter_pairings_and_rows_brought_forward(workers, tmp_path):
    keyed = {"keys": ["description"], "match_mode": "offset", "side": "b"}
    no_freight = {
        "source": "a",
        "filters": [{"field": "description", "op": "ne", "value": "Harbour Freight"}],
    }
    pairings = (
        Pairing("pin", "s", ("id:a1-2",), ("id:b6-3",)),
        Pairing("forbid", "s", ("id:late",), ("id:late'",)),
    )
    brought = {}
    for ledgers in (payees.mixed_month(), payees.month(2, bank=["again,3,YARROW GLAZING,-731.19"])):
        weighed = {
            "match_mode": "scored",
            "rarity": "open_rows" if brought else "all_rows",
            "fees": [{"pct": 2}],
        }
        for side, text in ledgers.items():
            (tmp_path / f"{side}.csv").write_text(text)
        rules = rules_of(ledgers, stage(keyed, weighed, a=no_freight), carry_forward=True)
        files = {side: on_disk(tmp_path / f"{side}.csv") for side in ledgers}
        manifest = Manifest(rules, files, brought=brought, pairings=pairings)
        expected = run(manifest)
        assert_same(partitioned(workers, manifest, rows=40), expected)
        assert not recheck_matches(expected, pairings)["failing"].any()
        statuses = dict(rows_table(expected).select("id", "status").rows())
        assert (statuses["late"] == "exception") == (not brought)
        assert "filtered" in statuses.values()
        brought = brought_forward(expected, {})
