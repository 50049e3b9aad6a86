"""Every use case, as each role and from another tenant."""

from dataclasses import replace

import pytest

from engine.errors import NotFoundError, TieoutError
from engine.ingest.reading import InputFile
from engine.store.tables import Tenant
from engine.workflow import decided as history
from engine.workflow import decisions, documents, integrity, kept, periods, profile, queue, reconcile, runs
from engine.workflow.access import ForbiddenError, Role, writing
from tests.ledgers import file_of, template_of
from tests.stores import APRIL, SALES, decided, rows_named, stored


@pytest.fixture
def run(ann):
    return stored(ann)


@pytest.fixture
def on_a_run(ann, run):
    """Each use case that names a run or a decision, with the least role that may use it."""
    request = decisions.Request("comment", rows_named(ann, run, "a3"), "seen")
    number = decided(ann, run, "attach", "a3", attachment=InputFile("slip.txt", b"slip")).number
    views = (runs.find_run, runs.load_result, runs.load_manifest, queue.load_queue, queue.set_aside_rows)
    reviews = (
        history.list_decisions,
        history.decided_rows,
        periods.period_of,
        integrity.audit_log,
        integrity.check_store,
    )
    return [
        *((Role.VIEWER, use_case, run.id) for use_case in views + reviews),
        (Role.VIEWER, history.load_attachment, number),
        (Role.VIEWER, decisions.preview, run.id, request),
        (Role.VIEWER, kept.kept_or_made, run.id, "report.xlsx", bytes),
        (Role.ANALYST, decisions.decide, run.id, request),
        (Role.ANALYST, decisions.undo, number),
        (Role.ANALYST, reconcile.revise_run, run.id),
        (Role.ANALYST, periods.prepare, run.id),
        (Role.FINANCE_ADMIN, periods.approve, run.id),
        (Role.FINANCE_ADMIN, periods.reopen, run.id, "late file"),
    ]


@pytest.fixture
def outsider(ann):
    with writing(ann, Role.SUPERADMIN) as books:
        books.put(Tenant(name="other"))
    return replace(ann, tenant="other", actor="eve")


def test_each_use_case_needs_its_role_and_no_more(ann, on_a_run):
    others = [
        (Role.ANALYST, stored, SALES, SALES, APRIL),
        (Role.ANALYST, documents.save_document, "template", template_of(SALES)),
        (Role.FINANCE_ADMIN, profile.save_profile, profile.Profile("Shop")),
        (Role.FINANCE_ADMIN, kept.purge_kept_files),
    ]
    for least, use_case, *arguments in on_a_run + others:
        if least > Role.VIEWER:
            with pytest.raises(ForbiddenError):
                use_case(replace(ann, role=Role(least - 1)), *arguments)
        use_case(replace(ann, role=least, actor=least.name), *arguments)


def test_another_tenant_finds_nothing_even_once_it_is_cached(ann, run, on_a_run, outsider):
    runs.load_result(ann, run.id)
    documents.save_document(ann, "value_map", {"name": "stores", "values": {}})
    profile.save_profile(ann, profile.Profile("Shop"))
    for _, use_case, *arguments in on_a_run:
        with pytest.raises(NotFoundError):
            use_case(outsider, *arguments)
    assert runs.list_runs(outsider) == runs.runs_with_file(outsider, file_of(SALES).sha256) == []
    assert integrity.audit_log(outsider) == documents.list_documents(outsider, "value_map") == []
    assert profile.load_profile(outsider) == profile.Profile()
    assert stored(outsider).id != run.id
    assert integrity.check_store(outsider) == integrity.check_store(ann) == []


def test_templates_are_shared_without_their_authors(ann, outsider):
    documents.save_document(ann, "template", template_of(SALES), "for the Geelong audit")
    (shared,) = documents.list_documents(outsider, "template")
    assert (shared.body, shared.actor, shared.note) == (template_of(SALES), "Another tenant", "")


def test_an_unknown_tenant_is_refused(ann):
    with pytest.raises(TieoutError, match="no tenant named 'typo'"):
        runs.list_runs(replace(ann, tenant="typo"))
