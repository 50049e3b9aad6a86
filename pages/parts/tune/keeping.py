"""Keeping a setting: a new version of the rule set, and the day run again by it."""

import streamlit as st

from engine.insight.cells import Cell
from engine.insight.edits import Fix
from engine.insight.grid import Grid
from engine.insight.settings import with_setting
from engine.pipeline.progress import OnProgress
from engine.render.heat_map import setting_words
from engine.render.wording import plain
from engine.rules.ruleset import RuleSet
from engine.workflow.access import Caller
from engine.workflow.documents import list_documents, stored_rule_set
from engine.workflow.reconcile import start_run
from engine.workflow.runs import Run, load_manifest
from engine.workflow.tuning import apply_fix, save_fix
from pages.widgets.address import set_address
from pages.widgets.inputs import row
from pages.widgets.notices import notice, problems_shown, tell
from pages.widgets.work import finished, start


def fix_for(rule_set: RuleSet, grid: Grid, cell: Cell) -> Fix:
    description = f"Tuned “{plain(grid.tier)}” to {setting_words(grid, cell).lower()}"
    return Fix(description, with_setting(rule_set, grid.stage, grid.tier, cell.setting))


def save_buttons(caller: Caller, run: Run, fix: Fix | None) -> None:
    with row():
        rerun = st.button("Save and rerun", type="primary", disabled=not fix)
        only = st.button(
            "Save only", disabled=not fix, help="Later runs use the new version. This one stays as it is."
        )
    with st.container(), problems_shown():
        if fix and rerun:
            start(f"tuned {run.id}", lambda progress: apply_fix(caller, run.id, fix, progress))
            st.rerun()
        if fix and only:
            for saved in save_fix(caller, run.id, fix):
                notice("good", f"Saved as version {saved.version}. The next run will use it.")


def newer_rules(caller: Caller, run: Run) -> None:
    """A setting that was found on older rules cannot be saved, as it would undo what came since."""

    def rerun(progress: OnProgress) -> Run:
        rule_set, files = stored_rule_set(caller, run.rule_set), load_manifest(caller, run.id).files
        return start_run(caller, rule_set, files, run.day, run.account, progress)

    latest = next(
        (each.version for each in list_documents(caller, "rule_set") if each.name == run.rule_set), None
    )
    if latest not in (None, run.rule_set_version) and run.state != "replaced":
        with row("center", wrap=False):
            notice(
                "warning", "The rules have changed since this run. To save a setting, rerun by them first."
            )
            if st.button(f"Rerun by version {latest}"):
                start(f"tuned {run.id}", rerun)
                st.rerun()


def follow_rerun(run: Run) -> None:
    if revised := finished(f"tuned {run.id}"):
        before, after = (each.summary["totals"]["exception"] for each in (run, revised))
        tell(
            f"Run again by version {revised.rule_set_version}, which is saved. "
            f"Exceptions went from {before:,} rows to {after:,}."
        )
        set_address(run=revised.id)
        st.rerun()
