"""A view that needs all of a run in memory. For a run that may not fit, it waits until it is asked for."""

import streamlit as st

from engine.model.words import counted
from engine.workflow.history import find_run, is_kept_in_blocks
from pages.state.caller import current_caller
from pages.widgets.notices import notice

_ASKED = "runs to load whole"


def may_load_whole(run_id: str | None, needing: str = "This view") -> bool:
    """If not, it draws the offer to load it. One yes holds for the run until the session ends."""
    caller, asked = current_caller(), st.session_state.setdefault(_ASKED, set())
    if run_id in asked or not is_kept_in_blocks(caller, str(run_id)):
        return True
    rows = counted(find_run(caller, str(run_id)).summary.totals.rows, "row")
    words = f"{needing} needs all {rows} of the run in memory, which takes 1 to 2 GB for each million."
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        notice("note", words)
        st.button("Load them", f"load whole: {needing}", on_click=asked.add, args=[run_id])
    return False
