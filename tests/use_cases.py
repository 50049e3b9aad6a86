"""Every use case, with the least role that may use it and a way to call it. Each builds on the last."""

import io
import os
from dataclasses import replace
from pathlib import Path
from tempfile import mkdtemp
from threading import Event
from unittest.mock import patch

import openpyxl

from engine.model.input_file import InputFile
from engine.rules import rule_set_from
from engine.tuning.edits import Fix
from engine.workflow import explorer, queries, tuning
from engine.workflow.access import Role
from engine.workflow.accounts import declarations, parties, statements
from engine.workflow.close import evidence, integrity, months, periods, reports, trial_balance, worksheets
from engine.workflow.demo import load as demo
from engine.workflow.history import large, runs, tables
from engine.workflow.history import saved_reports as kept
from engine.workflow.jobs import ahead, background, scheduler
from engine.workflow.jobs import schedule as jobs
from engine.workflow.positions import book as positions
from engine.workflow.positions import custody
from engine.workflow.queue import decided as history
from engine.workflow.queue import decisions, explain, finding, trails, worklist
from engine.workflow.queue import load as queue
from engine.workflow.queue.suggestions import choosing, why
from engine.workflow.runs import (
    RunRequest,
    balances,
    manifest_of,
    proposals,
    revise_run,
    start_run,
    withdrawing,
)
from engine.workflow.setup import documents, intake, profile, rates, recognising, roll_ups, templates
from engine.workflow.team import members, tenants, tokens
from tests.journal_use_cases import on_the_journal
from tests.ledgers import document_of, file_of, rules_of, stage, template_of
from tests.stores import APRIL, BY_REFERENCE, MARCH, decided, rows_named

VIEWER, ANALYST, FINANCE_ADMIN, SUPERADMIN = Role

# This word is in all that the tenant keeps, and in nothing that the calls below are given.
SECRET = "hush"
OURS = {
    "a": "id,reference,amount,txn_date,counterparty\n"
    "a1,hush1,10,2026-03-02,Alder\na2,hush2,5,2026-03-03,Alder\na3,hush3,4,2026-03-04,Alder",
    "b": "id,reference,amount,txn_date\nb1,hush1,10.00,2026-03-03\nb2,hush2,24.00,2026-03-04",
}
ANYONES = {source: text.replace(SECRET, "R") for source, text in OURS.items()}

# These read nothing themselves. What they set going calls a use case, which has its own gate.
UNGATED = (ahead.grids_ahead, background.start_work, background.work_under_way)
# Each fills a folder or matches a month's files, so it is let through for its least role alone.
SLOW = (evidence.gather, evidence.write_pack, evidence.pack_zip, evidence.run_notebook, demo.load_demo)


def files_of(ledgers):
    return {source: [file_of(text, f"{source}.csv")] for source, text in ledgers.items()}


def statement(*lines):
    return custody.HoldingsFile(file_of("\n".join(["instrument,quantity", *lines]), "positions.csv"))


def stocked(owner, folder):
    """Gives the tenant one of everything, and gives its run."""
    body = document_of(OURS, stage(BY_REFERENCE), description=SECRET)
    profile.save_profile(owner, profile.Profile(SECRET, labels={"a": SECRET}))
    documents.save_document(owner, "rule_set", body, SECRET)
    documents.save_document(owner, "value_map", {"name": SECRET, "values": {SECRET: SECRET}})
    documents.save_document(owner, "template", template_of(OURS["a"]), SECRET)
    rates.import_rates(owner, file_of("date,from,to,rate\n2026-03-02,EUR,GBP,0.85", SECRET))
    roll_ups.save_roll_ups(owner, {"Cluster": {SECRET: SECRET}})
    explorer.save_view(owner, "ledgers", "rows", SECRET, explorer.ExplorerView(text=SECRET))
    members.set_member(owner, f"{SECRET}@example.com", ANALYST)
    tokens.issue_token(owner, SECRET, ANALYST)
    tokens.issue_token(owner, "spare", ANALYST)
    (drop := folder / SECRET).mkdir()
    job = {"name": "nightly", "rule_set": "ledgers", "folder": str(drop), "files": {"a": "a*", "b": "b*"}}
    jobs.save_job(owner, job)
    scheduler.run_job(owner, "nightly")
    return start_run(
        owner, RunRequest(documents.stored_rule_set(owner, "ledgers"), files_of(OURS), MARCH)
    ).run


def use_cases(owner, run, folder):
    yield from _on_a_run(owner, run, folder)
    yield from _on_documents(owner)
    yield from on_the_journal(owner)
    yield from _on_queries(owner, folder)
    yield from _on_positions(owner)
    yield from _on_the_team(owner, folder)


def _on_a_run(owner, run, folder):
    readers = (
        *(runs.find_run, runs.load_result, runs.load_manifest, queue.load_queue, queue.set_aside_rows),
        *(history.list_decisions, history.decided_rows, periods.period_of, worklist.load_worklist),
        *(reports.load_report, reports.workbook, reports.journal_csv, worksheets.worksheet),
        *(large.is_kept_in_blocks, tables.paged_exceptions, tables.exceptions_csv, tables.rows_csv),
        *(explain.run_causes, explain.as_decided, explain.pairings_of, tuning.run_chance),
        *(
            evidence.verify_run,
            evidence.pack_zip,
            tuning.rules_today,
            tuning.learn_from_decisions,
            tuning.lesson_offer,
        ),
    )
    yield from ((VIEWER, use_case, run.id) for use_case in readers)
    (statement,) = statements.load_statements(owner, run.id)
    yield VIEWER, parties.load_aging, run.id
    yield VIEWER, parties.load_party, run.id, "Alder"
    yield VIEWER, statements.load_statements, run.id
    yield VIEWER, statements.statement_items, statement
    yield VIEWER, statements.statement_document, statement
    yield VIEWER, evidence.write_pack, run.id, folder / "pack"
    yield VIEWER, evidence.gather, run.id, Path(mkdtemp(dir=folder))
    yield FINANCE_ADMIN, evidence.gather, run.id, Path(mkdtemp(dir=folder)), True
    yield FINANCE_ADMIN, reports.workbook, run.id, True
    yield VIEWER, reports.write_workbook, run.id, folder / "report.xlsx"
    yield VIEWER, reports.workbook_into, run.id, io.BytesIO()
    yield VIEWER, tables.write_run, run.id, Path(mkdtemp(dir=folder))
    yield (
        SUPERADMIN,
        evidence.run_notebook,
        "variance",
        {"run_id": run.id, "against": run.id},
        folder / "v.ipynb",
    )
    yield VIEWER, kept.saved_or_made, run.id, "report.xlsx", bytes
    yield VIEWER, explain.why_not_row, run.id, "s", "a", 2
    yield VIEWER, why.why_named, run.id, "a=a1"
    yield VIEWER, why.why_row, run.id, "a", 0
    yield VIEWER, why.whys, (loaded := queue.load_queue(owner, run.id)), loaded.rows.clear()
    yield VIEWER, choosing.list_suggestions, run.id
    yield VIEWER, choosing.likely_rows, run.id, finding.Search()
    yield VIEWER, choosing.chosen_rows, run.id, "comment", finding.Search(stage="s")
    yield VIEWER, explain.why_not_named, run.id, "a=a3"
    yield VIEWER, finding.found_rows, run.id, "comment", finding.Search(stage="s")
    yield VIEWER, trails.trail_over_runs, run.id, "a", 0
    yield VIEWER, tuning.run_grid, run.id, tuning.Tuning("s", "t1")
    yield VIEWER, runs.latest_revision, run
    yield VIEWER, tuning.compare_runs, run.id, run.id
    yield VIEWER, runs.runs_with_file, file_of(OURS["a"]).sha256
    yield ANALYST, worksheets.import_worksheet, _answered(worksheets.worksheet(owner, run.id))
    request = decisions.Request("comment", rows_named(owner, run, "a3"), "seen")
    number = decided(owner, run, "attach", "a3", SECRET, attachment=InputFile("slip.txt", b"hush")).number
    yield VIEWER, history.load_attachment, number
    yield VIEWER, decisions.preview, run.id, request
    yield ANALYST, decisions.decide, run.id, request
    yield ANALYST, decisions.undo, number
    yield ANALYST, revise_run, run.id
    yield from _on_the_close()
    yield from ((VIEWER, each, run.id) for each in (balances.typed_balances, balances.is_first_run))
    yield ANALYST, balances.give_balances, run.id, "", {}, {}
    yield ANALYST, periods.prepare, run.id
    periods.approve(owner, run.id)
    periods.reopen(owner, run.id, "to be prepared by somebody who does not approve")
    periods.prepare(owner, run.id)
    yield FINANCE_ADMIN, periods.approve, run.id
    yield FINANCE_ADMIN, periods.reopen, run.id, "late file"
    fix = Fix("wider", rules_of(OURS, stage(BY_REFERENCE | {"date_window_days": [0, 9]})).document)
    yield VIEWER, tuning.preview_fix, run.id, fix
    yield ANALYST, tuning.save_fix, run.id, fix
    yield ANALYST, tuning.apply_fix, run.id, fix
    lesson = tuning.learn_from_decisions(owner, run.id)
    taught = documents.checked_rule_set(owner, lesson.rule_set.document | {"description": "Taught"})
    yield ANALYST, tuning.drop_lesson, lesson
    yield ANALYST, tuning.keep_lesson, replace(lesson, rule_set=taught)


def _on_the_close():
    yield FINANCE_ADMIN, declarations.declare_account, "ledgers", "savings", "1010"
    yield ANALYST, trial_balance.take_trial_balance, "2026-03", file_of("Code,Balance\n1010,5\n3000,-5")
    yield VIEWER, months.load_close, "2026-03"
    yield VIEWER, months.months_to_close
    yield VIEWER, declarations.list_accounts
    for undoable in (
        declarations.retire_account,
        declarations.reinstate_account,
        declarations.undeclare_account,
    ):
        yield FINANCE_ADMIN, undoable, "ledgers", "savings"


def _answered(worksheet):
    book = openpyxl.load_workbook(io.BytesIO(worksheet))
    header = next(cell for row in book.active.iter_rows() for cell in row if cell.value == "Action")
    header.offset(1, 1).value = "Looking into it"
    book.save(written := io.BytesIO())
    return InputFile("answers.xlsx", written.getvalue())


def _on_documents(owner):
    rules, template = rules_of(ANYONES, stage(BY_REFERENCE)), template_of(ANYONES["a"])
    listings = (
        *(runs.list_runs, documents.value_maps, profile.load_profile, roll_ups.load_roll_ups),
        *(templates.named_templates, templates.saved_templates, integrity.audit_log, integrity.check_store),
    )
    yield from ((VIEWER, use_case) for use_case in listings)
    yield from ((VIEWER, documents.list_documents, kind) for kind in ("rule_set", "value_map", "template"))
    yield VIEWER, documents.document_versions, "rule_set", "ledgers"
    yield VIEWER, documents.load_document, "rule_set", "ledgers", 1
    yield VIEWER, documents.stored_rule_set, "ledgers"
    yield VIEWER, documents.checked_rule_set, rules.document
    yield VIEWER, intake.proofs_of, rules, "a", file_of(ANYONES["a"])
    yield (
        VIEWER,
        proposals.name_for,
        rules.document,
        {s: [file_of(text)] for s, text in ANYONES.items()},
        None,
    )
    yield VIEWER, proposals.rule_set_of_account, "current"
    yield VIEWER, proposals.sole_account, "ledgers"
    yield VIEWER, balances.known_balances, rules, "", None, {}
    yield VIEWER, recognising.rule_sets_for, [file_of(ANYONES["a"])]
    yield VIEWER, rates.load_rates
    yield VIEWER, rates.rates_versions
    yield FINANCE_ADMIN, rates.import_rates, file_of("date,from,to,rate\n2026-03-02,EUR,USD,1.1")
    yield FINANCE_ADMIN, rates.clear_rates
    yield VIEWER, profile.profile_for, "demo"
    yield VIEWER, explorer.saved_views, "ledgers", "rows"
    yield ANALYST, explorer.save_view, "ledgers", "rows", "By month", explorer.ExplorerView(group="month")
    yield ANALYST, explorer.delete_view, "ledgers", "rows", "By month"
    yield ANALYST, proposals.save_proposal, rules_of(ANYONES, stage(BY_REFERENCE), name="proposed")
    yield VIEWER, tuning.back_test, rules
    yield VIEWER, tuning.try_rules, rules, files_of(ANYONES)
    yield VIEWER, runs.runs_by_account
    yield VIEWER, start_run, RunRequest(rules, files_of(ANYONES), MARCH, dry_run=True)
    yield ANALYST, start_run, RunRequest(rules, files_of(ANYONES), APRIL)
    document = document_of(ANYONES, stage(BY_REFERENCE))
    document["sources"]["a"]["template"]["fields"]["reference"]["steps"] = [
        {"op": "map", "table": "references"}
    ]
    mapped = rule_set_from(document)
    yield VIEWER, manifest_of, RunRequest(mapped, files_of(ANYONES))
    wrong = start_run(owner, RunRequest(rules, files_of(ANYONES), APRIL, "wrong")).run
    yield ANALYST, withdrawing.withdraw_run, wrong.id, "another account's files"
    yield ANALYST, documents.save_document, "value_map", {"name": "stores", "values": {}}
    yield ANALYST, templates.save_template, templates.SavedTemplate(template), template, "", 1
    yield FINANCE_ADMIN, kept.purge_saved_reports


def _on_queries(owner, folder):
    (books := folder / "books.db").touch()
    body = {"name": "books", "url_variable": "TIEOUT_SECRET_BOOKS", "sql": f"SELECT '{SECRET}'"}
    yield SUPERADMIN, queries.save_query, body
    yield VIEWER, queries.list_queries
    yield VIEWER, queries.find_query, "books"
    yield VIEWER, queries.period_up_to, MARCH
    with patch.dict(os.environ, TIEOUT_SECRET_BOOKS=f"sqlite:///{books}"):
        yield ANALYST, queries.fetch_rows, "books", queries.QueryPeriod(MARCH, MARCH)
        request = RunRequest(documents.stored_rule_set(owner, "ledgers"), {}, MARCH)
        yield ANALYST, queries.with_queries, request, {"a": "books"}
    yield SUPERADMIN, queries.remove_query, "books"


def _on_positions(owner):
    yield ANALYST, custody.open_book, statement("AAA,1", "BBB,2")
    custody.apply_corrections(owner, statement("AAA,1", "BBB,2", f"{SECRET},3"))
    yield from (
        (VIEWER, each) for each in (positions.load_book, positions.position_events, positions.latest_cursor)
    )
    yield VIEWER, custody.latest_statement
    yield VIEWER, positions.holdings_named, ""
    yield VIEWER, positions.latest_events, 10
    yield VIEWER, custody.compare_positions, statement("AAA,5")
    yield ANALYST, custody.apply_corrections, statement("AAA,5")
    yield ANALYST, custody.close_missing, statement("AAA,5"), ["BBB"], "sold"
    yield ANALYST, positions.correct_position, positions.Correction("AAA", 9, "t1")


def _on_the_team(owner, folder):
    yield from (
        (VIEWER, each)
        for each in (jobs.list_jobs, jobs.list_attempts, tenants.list_tenants, members.entering_roles)
    )
    yield from ((FINANCE_ADMIN, each) for each in (members.list_members, tokens.list_tokens))
    yield from ((SUPERADMIN, each) for each in (scheduler.run_due, tenants.runs_across_tenants))
    job = jobs.find_job(owner, "nightly").body
    yield VIEWER, jobs.standing_failures
    yield VIEWER, jobs.find_job, "nightly"
    yield ANALYST, scheduler.run_job, "nightly"
    yield FINANCE_ADMIN, jobs.save_job, job | {"paused": True}
    yield SUPERADMIN, jobs.save_job, job | {"folder": str(folder)}
    yield FINANCE_ADMIN, jobs.remove_job, "nightly"
    yield SUPERADMIN, scheduler.keep_running, 0, _Once()
    yield SUPERADMIN, scheduler.jobs_in_background
    yield FINANCE_ADMIN, members.set_member, "new@example.com", VIEWER
    yield SUPERADMIN, members.set_member, "boss@example.com", SUPERADMIN
    yield FINANCE_ADMIN, members.remove_member, "new@example.com"
    yield FINANCE_ADMIN, members.set_entering_roles, list(Role)
    yield FINANCE_ADMIN, tokens.issue_token, "new", VIEWER
    yield FINANCE_ADMIN, tokens.revoke_token, "spare"
    yield SUPERADMIN, tenants.add_tenant, "third", profile.Profile()
    yield SUPERADMIN, tenants.clone_rule_set, "ledgers", "third"
    yield VIEWER, integrity.key_notes
    yield SUPERADMIN, integrity.rekey, "The key was lost"
    yield SUPERADMIN, integrity.back_up, folder / "copy.db"
    yield FINANCE_ADMIN, roll_ups.save_roll_ups, {}
    yield FINANCE_ADMIN, profile.save_profile, profile.Profile("Shop")
    yield ANALYST, demo.load_demo


class _Once(Event):
    """Stops the scheduler after one look."""

    def wait(self, timeout=None):
        self.set()
