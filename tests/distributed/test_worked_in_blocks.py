"""A run that is kept in blocks is worked, and carried forward, as the same run made whole is."""

import io
import shutil
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from datetime import date, timedelta
from decimal import Decimal

import polars as pl
import pytest

from engine.bundled import RULE_SETS
from engine.distributed import room, workers
from engine.errors import TieoutError
from engine.model.input_file import InputFile
from engine.model.json import as_json
from engine.rules import rule_set_from
from engine.rules.load import load_rule_set
from engine.workflow import accounts, close, history, local_caller, queue
from engine.workflow.history import parts, tables
from engine.workflow.queue import Request, Search, worklist
from engine.workflow.queue import parts as queue_parts
from engine.workflow.queue.overdue import overdue_total
from engine.workflow.runs import RunRequest, revise_run, start_run
from tests import payees
from tests.accounts import cash_rules, ledger_file
from tests.stores import stored
from tests.workbench import caller as caller
from tests.workbench import click, open_page, shown, table_rows


@contextmanager
def kept_in_blocks(rows, block_bytes, may_load=False):
    """Runs count as large, a revision is made in blocks, and no table of many blocks may be loaded."""

    def few_blocks(caller, blocks, name):
        assert len(blocks) <= 2 or name.startswith(parts.FINDINGS), name
        return frame(caller, blocks, name)

    def one_block(caller, run):
        assert parts.block_count(run, parts.OPEN_ROWS) == 1
        return open_rows(caller, run)

    frame, open_rows = parts._frame, parts.stored_open_rows
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(room, "MOST_ROWS_WHOLE", 0)
        patch.setattr(workers, "LOCAL_PARTITION_ROWS", rows)
        patch.setattr(workers, "LOCAL_BLOCK_BYTES", block_bytes)
        if not may_load:
            patch.setattr(parts, "_frame", few_blocks)
            for module in (parts, queue_parts):
                patch.setattr(module, "stored_open_rows", one_block)
        yield


@pytest.fixture
def assert_same(tmp_path, empty_store_file):
    def compare(made, work, rows, block_bytes):
        answers = []
        for name, how in (("whole", nullcontext()), ("blocks", kept_in_blocks(rows, block_bytes))):
            ann = local_caller(f"sqlite:///{shutil.copy(empty_store_file, tmp_path / name)}", actor="ann")
            run = made(ann)
            queue.decide(ann, run.id, Request("reject" if scores(ann, run) else "unmatch", a_pair(ann, run)))
            with how:
                run = revise_run(ann, run.id)
                assert history.is_kept_in_blocks(ann, run.id) == (name == "blocks")
                assert (len(list(queue.load_queue(ann, run.id).lines.parts())) > 1) == (name == "blocks")
                answers.append([repr(each).replace(run.id, "") for each in map(plain, work(ann, run))])
        for number, (expected, found) in enumerate(zip(*answers, strict=True)):
            assert (number, found) == (number, expected)
        return answers[0]

    return compare


def scores(caller, run):
    return queue.load_queue(caller, run.id).lines.is_scored


def a_pair(caller, run):
    """Something to decide on, so that there is a revision to make."""
    if scores(caller, run):
        return queue.load_queue(caller, run.id).rows.filter(status="suggested").head(1)
    stage, outcomes = next(iter(history.load_result(caller, run.id).outcomes.items()))
    return outcomes.filter(status="matched").head(1).with_columns(stage=pl.lit(stage))


def plain(answer):
    if isinstance(answer, pl.DataFrame):
        return answer.write_json()
    if isinstance(answer, queue.Listing):
        return plain(answer.lines), answer.count, answer.is_scored
    return answer


def decided(caller, run, kind, **search):
    try:
        rows = queue.chosen_rows(caller, run.id, kind, Search(**search)).rows
        covered = queue.preview(caller, run.id, request := Request(kind, rows, "Checked"))
        return covered, queue.decide(caller, run.id, request).number
    except TieoutError as error:
        return str(error)


def listings(caller, run):
    loaded = queue.load_queue(caller, run.id)
    yield queue.list_items(loaded, Search())
    yield queue.list_items(loaded, Search(reason="MISSING_IN_B"), queue.OPEN, 3)
    yield queue.list_items(loaded, Search(), queue.OPEN, 5, as_rows=True)
    yield from (queue.list_rows(loaded, offset, 6) for offset in (0, 5, 1_000))
    yield overdue_total(caller, run.id)
    if accounts.has_parties(history.load_result(caller, run.id).rule_set):
        yield (aging := accounts.load_aging(caller, run.id).lines)
        party = accounts.load_party(caller, run.id, aging["counterparty"][0])
        yield from (party.balance, party.entries, party.allocations)


def statements(caller, run):
    for statement in accounts.load_statements(caller, run.id):
        yield as_json(statement)
        yield accounts.statement_items(caller, statement)


def worked(caller, run):
    """Decisions on the largest items, with all that shows them, and then the account's next run."""
    first = queue.list_items(queue.load_queue(caller, run.id), Search(), queue.OPEN).lines["item"]
    for kind, item in zip(("comment", "resolve", "write_off", "reopen"), first[[0, 1, -1, 1]], strict=True):
        yield decided(caller, run, kind, items=[item])
    yield decided(caller, run, "ignore", up_to=Decimal(10))
    yield from listings(caller, run)
    yield from statements(caller, run)
    yield close.pending_journal(caller, run.id).lines
    yield following(caller, run).digest


def following(caller, run):
    """With the same files again, whose rows have all been seen."""
    manifest = history.load_manifest(caller, run.id)
    files = {
        source: [InputFile(each.name, each.content) for each in own] for source, own in manifest.files.items()
    }
    return start_run(caller, RunRequest(manifest.rule_set, files, run.day + timedelta(30))).run


def a_month(caller):
    """The partners of mismatches are far apart, the bank has no ids, and 7.00 is unexplained."""
    books = [f"a{n},2026-03-{n:02},C{n},sale,{n}0.00" for n in range(1, 17)] + ["a0,2026-03-01,,sale,7.00"]
    bank = [f",2026-03-{n:02},C{n},paid,{n}0.{n % 3}0" for n in range(9, 0, -1)]
    bank += [",2026-03-07,,charge,-3.00", *[",2026-03-08,X2,paid,110.00"] * 2]
    files = {"books": [ledger_file("books", books)], "bank": [ledger_file("bank", bank)]}
    balances = {"books": ["1374.00"], "bank": ["667.90"]}
    return start_run(caller, RunRequest(cash_rules(), files, date(2026, 3, 31), balances=balances)).run


def example(name):
    def made(caller):
        document = load_rule_set(RULE_SETS / f"{name}.json").document | {"carry_forward": True}
        files = {path.stem: [path] for path in (RULE_SETS / "examples" / name).iterdir()}
        return start_run(caller, RunRequest(rule_set_from(document), files)).run

    return made


def test_its_queue_with_pairings_that_await_a_revision(assert_same):
    def work(caller, run):
        yield decided(caller, run, "unmatch", rows=["books=a6"])
        yield decided(caller, run, "match", rows=["books=a11", "bank:13"])
        yield decided(caller, run, "resolve", rows=["books=a11"])
        yield decided(caller, run, "comment", items=[999])
        yield from listings(caller, run)
        yield from (each.explanations for each in accounts.load_statements(caller, run.id))

    answers = assert_same(a_month, work, rows=10, block_bytes=250)
    assert "already matched" in answers[2] and "no item 999" in answers[3] and "is for 7.00" in answers[-1]


@pytest.mark.slow
def test_an_account_from_its_queue_to_its_next_run(assert_same, monkeypatch):
    def work(caller, run):
        yield from worked(caller, run)
        yield history.exceptions_csv(caller, run.id), history.rows_csv(caller, run.id)
        table = history.paged_exceptions(caller, run.id)
        pages = pl.concat(table.page(offset, 4) for offset in range(0, table.height + 4, 4))
        listed = pl.read_csv(io.BytesIO(history.exceptions_csv(caller, run.id)))
        assert pages["reason"].to_list() == listed["reason"].to_list()
        yield pages

    monkeypatch.setattr(tables, "PIECE_LINES", 3)
    assert_same(a_month, work, rows=10, block_bytes=250)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["card_3way", "customer_receipts"])
def test_several_stages_and_allocations(assert_same, name):
    assert_same(example(name), worked, rows=12, block_bytes=280)


@pytest.mark.slow
def test_suggestions_come_last_and_the_likeliest_first(assert_same):
    def work(caller, run):
        yield from listings(caller, run)
        yield decided(caller, run, "confirm", above=Decimal(50), with_differences=True)

    def made(caller):
        return stored(caller, *payees.mixed_month().values(), tiers=[{"match_mode": "scored"}])

    assert_same(made, work, rows=12, block_bytes=400)


@pytest.mark.slow
def test_the_pages_list_its_first_items_and_load_it_only_when_asked(caller, monkeypatch):
    monkeypatch.setattr(worklist, "MOST_LISTED", 5)
    first = a_month(caller)
    decided(caller, first, "unmatch", rows=["books=a3"])
    with kept_in_blocks(10, 250):
        run = revise_run(caller, first.id)
        for page in ("overview", "results", "history", "tune"):
            open_page(page)
        assert "needs all 29 rows" in shown(open_page("results", view="matching"))
        before = table_rows(open_page("exceptions", show="open"), "items")
        item = queue.list_items(queue.load_queue(caller, run.id), Search(), limit=1).lines["item"][0]
        decided(caller, run, "resolve", items=[item])
        app = open_page("exceptions", show="open")
        assert table_rows(app, "items")[:4] == before[1:] and "The first 5 of " in shown(app)
        listed, causes = table_rows(app, "items"), queue.load_worklist(caller, run.id)
    with kept_in_blocks(10, 250, may_load=True):
        assert "Candidate 1" in shown(click(app, "Load them"))
        whole, wanted = replace(causes, is_kept_in_blocks=False, is_cut=True), queue.QueueFilter()
        assert queue.cause_lines(causes, wanted).equals(queue.cause_lines(whole, wanted))
    worklist._worklist.cache_clear()
    assert table_rows(open_page("exceptions", show="open"), "items")[:5] == listed
