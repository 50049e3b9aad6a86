"""Results: what a run found, with every number opening to its rows."""

from functools import partial

import streamlit as st

from engine.model.words import counted
from engine.workflow import Caller
from engine.workflow.history import Result, Run, file_warnings, load_result
from engine.workflow.jobs import read_ahead
from engine.workflow.queue import load_worklist
from pages.state.address import page_file, search_box, switch
from pages.state.caller import current_caller, wording
from pages.views.results.all_rows import show_all_rows
from pages.views.results.bridge import show_bridge
from pages.views.results.gates import show_gates
from pages.views.results.journal import journal_button
from pages.views.results.matching import choose_stage, show_matching
from pages.views.results.search import show_search
from pages.views.results.source_checks import show_files, show_findings
from pages.views.results.statement import show_statement, statement_leads
from pages.widgets.notices import notice
from pages.widgets.runs.choosing import run_heading, run_standing
from pages.widgets.runs.decide import outcome_bar
from pages.widgets.runs.downloads import downloads
from pages.widgets.runs.headlines import headlines
from pages.widgets.runs.whole import may_load_whole

VIEWS = {
    "statement": ("Statement", show_statement),
    "matching": ("Matching", show_matching),
    "rows": ("Explore", show_all_rows),
    "bridge": ("Bridge", show_bridge),
    "gates": ("Gates", show_gates),
    "findings": ("Row checks", show_findings),
    "files": ("Files", show_files),
}
OF_THE_WHOLE_RUN = ("rows", "bridge")


def show() -> None:
    caller = current_caller()
    run = run_heading(caller, "Results", journal_button)
    result, worklist = load_result(caller, run.id), load_worklist(caller, run.id)
    with st.container(key="standing"):
        run_standing(caller, run)
        if failed := len(run.summary.failed_gates):
            notice("problem", "See Gates before relying on this run.", f"{counted(failed, 'gate')} failed.")
    headlines(run, worklist)
    view, sought = _toolbar(caller, run, result)
    with st.container(key="view"):
        if not (sought or view in OF_THE_WHOLE_RUN) or may_load_whole(run.id):
            (partial(show_search, text=sought) if sought else VIEWS[view][1])(result)
    with st.bottom:
        outcome_bar(run.id)
    read_ahead(result, worklist, wording(result.rule_set))


def _toolbar(caller: Caller, run: Run, result: Result) -> tuple[str, str]:
    flagged = {
        "gates": sum(not gate.passed for gate in run.summary.gates),
        "findings": result.findings.height,
        "files": len(file_warnings(result)),
    }
    has = {"findings": result.rule_set.checks, "statement": result.rule_set.balanced_sources}
    labels = {
        view: f"{label} ({flagged[view]:,})" if flagged.get(view) else label
        for view, (label, _) in VIEWS.items()
        if has.get(view, True)
    }
    with st.container(horizontal=True, vertical_alignment="center"):
        usual = "statement" if statement_leads(run, result) else "matching"
        view = switch("View", "view", labels, ["find"], usual)
        if view == "matching" and not st.query_params.get("find"):
            choose_stage(result)
        sought = search_box("Follow an ID, reference or amount", "find")
        address = {"run": run.id} | {
            name: value for name, value in st.query_params.items() if name == "stage"
        }
        st.page_link(page_file("tune"), label="Tune", icon=":material/tune:", query_params=address)
        downloads(caller, run)
    return view, sought


show()
