"""Exceptions: the queue, and all that can be done about it."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from engine.workflow.accounts import has_parties
from engine.workflow.history import Result, load_result
from engine.workflow.queue import Worklist, load_worklist
from pages.state.address import switch
from pages.state.caller import current_caller
from pages.views.exceptions.allocate import show_allocate
from pages.views.exceptions.by_hand import show_by_hand
from pages.views.exceptions.decided import show_decisions, show_set_aside, show_worksheet
from pages.views.exceptions.open_rows import show_open_rows
from pages.views.exceptions.parties import show_parties
from pages.views.exceptions.queue import show_queue, standing_shown
from pages.views.exceptions.rule_offer import show_rule_offer
from pages.widgets.dialogs import Dialog, open_dialog
from pages.widgets.keys import watch_keys
from pages.widgets.notices import notice
from pages.widgets.runs.aging import aging_chart
from pages.widgets.runs.choosing import run_heading, run_standing
from pages.widgets.runs.decide import outcome_bar
from pages.widgets.runs.headlines import OPEN_STANDINGS, standing_figure
from pages.widgets.runs.learning import show_lesson_offer
from pages.widgets.runs.whole import may_load_whole
from pages.widgets.text import figures

AGING_PIXELS = 420
OF_THE_WHOLE_RUN = ("explore", "hand", "allocate")


def show() -> None:
    caller = current_caller()
    run = run_heading(caller, "Exceptions")
    result, worklist = load_result(caller, run.id), load_worklist(caller, run.id)
    shown = standing_shown(worklist) if st.query_params.get("view", "queue") == "queue" else None
    figures(*(standing_figure(worklist, each, each == shown) for each in (*OPEN_STANDINGS, "decided")))
    toolbar = st.container(horizontal=True, vertical_alignment="center")
    with toolbar:
        view = switch("View", "view", _views(result))
    with st.container(key="view"):
        if view not in OF_THE_WHOLE_RUN or may_load_whole(run.id):
            _show_view(view, result, worklist, toolbar)
    with st.bottom, st.container(key="standing", horizontal=True, vertical_alignment="center"):
        outcome_bar(run.id)
        run_standing(caller, run)
        if run.locked:
            notice("note", "This period is signed off and locked. Reopen it under History and audit.")
    with st.bottom:
        show_rule_offer(caller, run)
        show_lesson_offer(caller, run)
        watch_keys()


def _show_view(view: str, result: Result, worklist: Worklist, toolbar: DeltaGenerator) -> None:
    caller, run = current_caller(), worklist.queue.run
    if view == "queue":
        show_queue(result, worklist, toolbar)
    elif view == "explore":
        show_open_rows(result, worklist, toolbar)
    elif view == "hand":
        show_by_hand(result, worklist, toolbar)
    elif view == "allocate":
        show_allocate(result, worklist, toolbar)
    elif view == "parties":
        show_parties(caller, run.id, toolbar)
    elif view == "aging":
        aging_chart(worklist, AGING_PIXELS)
    elif view == "aside":
        show_set_aside(result, worklist)
    else:
        worksheet = Dialog("Worksheet", lambda: show_worksheet(caller, run))
        toolbar.space("stretch")
        toolbar.button("Worksheet", icon=":material/table:", on_click=open_dialog, args=[worksheet])
        show_decisions(caller, run)


def _views(result: Result) -> dict[str, str]:
    set_aside = sum(source.set_aside for source in result.summary.totals.sources.values())
    allocate = {"allocate": "Allocate"} if any(stage.is_money for stage in result.rule_set.stages) else {}
    parties = {"parties": "By party"} if has_parties(result.rule_set) else {}
    aside = {"aside": f"Set aside ({set_aside:,})"} if set_aside else {}
    return {
        "queue": "Queue",
        "explore": "Explore",
        "hand": "Side by side",
        **allocate,
        "aging": "Aging",
        **parties,
        **aside,
        "decisions": "Decisions",
    }


show()
