"""Tune: what a wider or tighter tier would gain, and what it would risk."""

import streamlit as st

from engine.model.progress import OnProgress, Progress
from engine.render.text.tiers import tier_sentence
from engine.render.text.wording import plain
from engine.rules import TUNABLE_MODES, Stage
from engine.workflow import Caller
from engine.workflow.history import Run
from engine.workflow.jobs import grids_ahead
from engine.workflow.tuning import Grid, Thresholds, Tuning, likeliest_tier, rules_today, run_grid
from pages.state.caller import current_caller, wording
from pages.views.tune.dials import tuning_editor
from pages.views.tune.saving import follow_rerun, newer_rules
from pages.views.tune.threshold import threshold_editor
from pages.widgets.forms.edits import lasting_choice
from pages.widgets.forms.inputs import BARE, row
from pages.widgets.notices import notice, problems_shown, show_told
from pages.widgets.runs.choosing import run_heading, run_standing
from pages.widgets.runs.learning import learn_button
from pages.widgets.runs.whole import may_load_whole
from pages.widgets.text import text
from pages.widgets.work import finished, start


def show() -> None:
    caller = current_caller()
    run = run_heading(caller, "Tune")
    run_standing(caller, run)
    with st.container(), problems_shown():
        follow_rerun(run)
        show_told()
    if not may_load_whole(run.id, "Tuning"):
        return
    rules = rules_today(caller, run.id)
    with st.container():
        newer_rules(caller, run, rules)
    rule_set = rules.rule_set
    words = wording(rule_set)
    with row("center", wrap=False):
        stages = {stage.name: words.stage(stage.name) for stage in rule_set.stages}
        stage = rule_set.stage(lasting_choice("Stage", "stage", stages, width=200, **BARE))
        if not (likeliest := likeliest_tier(stage)):
            notice("note", "This stage's tiers are all plug-ins, which have no tolerance to tune.")
            return
        tier = stage.tier(lasting_choice("Tier", "tier", _tiers(stage), likeliest.name, width=200, **BARE))
        text(tier_sentence(stage, tier, words), quiet=True)
        if tier.mode == "scored" and tier.enabled:
            learn_button(caller, run)
    if isinstance(grid := _grid(caller, run, stage.name, tier.name), Thresholds):
        threshold_editor(caller, run, rules, grid)
    elif grid:
        tuning_editor(caller, run, rules, grid)
    grids_ahead(caller, run, stage, stage.tiers)


def _tiers(stage: Stage) -> dict[str, str]:
    return {
        tier.name: plain(tier.name) + " (off)" * (not tier.enabled)
        for tier in stage.tiers
        if tier.mode in TUNABLE_MODES
    }


def _grid(caller: Caller, run: Run, stage: str, tier: str) -> Grid | Thresholds | None:
    def work(progress: OnProgress) -> Grid | Thresholds:
        progress(Progress("Trying every setting", 0, 0.5))
        return run_grid(caller, run.id, Tuning(stage, tier))

    start(name := f"grid {run.id} {stage} {tier}", work)
    with st.container():
        grid: Grid | Thresholds | None = finished(name)
    return grid


show()
