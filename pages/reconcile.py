"""Reconcile: drop files, see their proofs, and run."""

import streamlit as st

from engine.render.wording import plain
from engine.workflow.documents import list_documents, stored_rule_set
from pages.parts.intake import FILES, WORK, show_slots
from pages.parts.proposal import show_proposal
from pages.widgets.address import choice, go
from pages.widgets.caller import current_caller
from pages.widgets.drafts import discard, dropped_files
from pages.widgets.notices import problems_shown
from pages.widgets.text import heading
from pages.widgets.work import finished

PROPOSE = "+"


def show() -> None:
    caller = current_caller()
    heading("Reconcile")
    with st.container(), problems_shown():
        if run := finished(WORK):
            discard(FILES)
            st.session_state.pop("day", None)  # or the next files would replace this day's run
            go("results", run=run.id)
    names = {saved.name: plain(saved.name) for saved in list_documents(caller, "rule_set")}
    options = names | {PROPOSE: "None yet: propose one from two files"}
    with st.container(horizontal=True):
        last = st.session_state.get("last rule set")
        name = st.session_state["last rule set"] = choice(
            "Rule set", "rules", options, last if last in options else None
        )
        about = "The last day that the files cover. Left blank, it is taken from the files."
        day = st.date_input(
            "Day", None, format="YYYY-MM-DD", help=about, key="day", persist_state="session", width=200
        )
        about = "For one rule set over several accounts. Each has its own runs and open items."
        account = st.text_input(
            "Account", placeholder="Optional", help=about, key="account", persist_state="session", width=200
        )
    kinds = "CSV, Excel, MT940, CAMT, OFX, BAI2, JSON, Parquet or zip"
    files = dropped_files(f"Drop {'two' if name == PROPOSE else 'all the'} files here: {kinds}", FILES)
    if name == PROPOSE:
        show_proposal(caller, files, day, account)
    else:
        show_slots(caller, stored_rule_set(caller, name), files, day, account)


show()
