"""Closing a period, and the evidence for it."""

from collections.abc import Callable

import streamlit as st

from engine.render.wording import counted, moneys
from engine.workflow.access import Caller
from engine.workflow.evidence import pack_zip, verify_run
from engine.workflow.periods import Period, approve, period_of, prepare, reopen
from engine.workflow.runs import Run
from engine.workflow.worklist import load_worklist, tally
from pages.parts.downloads import download
from pages.widgets.notices import notice, problems_shown
from pages.widgets.text import badge, day_text, facts, joined, section, text, time_text
from pages.widgets.work import finished, start

NEXT_STEP: dict[str, tuple[str, Callable[[Caller, str, str], Period], str]] = {
    "open": ("Sign off as preparer", prepare, "One person prepares the period, and another approves it."),
    "prepared": ("Approve and lock", approve, "Somebody other than the preparer approves, which locks it."),
    "locked": ("Reopen the period", reopen, "Nothing in it can change. Reopening it needs a reason."),
}


def show_sign_off(caller: Caller, run: Run) -> None:
    period, worklist = period_of(caller, run.id), load_worklist(caller, run.id)
    label, take_step, about = NEXT_STEP[period.state]
    span = f"{day_text(period.first_day)} to {day_text(period.last_day)}"
    section(joined([f"Sign-off, {span}", badge(period.state)], " &nbsp;"), about)
    left = {"Overdue": "overdue", "Not yet due": "not_yet_due", "Suggestions": "suggested"}
    tallies = {words: tally(worklist, shelf) for words, shelf in left.items()}
    facts(
        {words: f"{counted(t.items, 'item')}, {moneys(t.amounts)}" for words, t in tallies.items() if t.items}
    )
    for step in period.steps:
        said = f"{step.step.capitalize()} by {step.actor} on {time_text(step.at)}."
        text(" ".join([said, step.note]).strip())
    with st.form(f"sign-off-{run.id}-{len(period.steps)}", border=False, enter_to_submit=False):
        row = st.container(horizontal=True, vertical_alignment="bottom")
        note = row.text_input("Reason" if period.state == "locked" else "Note")
        pressed = row.form_submit_button(label, type="secondary" if period.state == "locked" else "primary")
    if pressed:
        with problems_shown():
            take_step(caller, run.id, note)
            st.rerun()


def show_evidence(caller: Caller, run: Run) -> None:
    about = "The files, rules, results, decisions and log, for an auditor to check without this store."
    section("Evidence", about)
    facts({"Run": run.id, "Result digest": f"{run.digest[:24]}…", "Made by": f"Tieout {run.tool_version}"})
    with st.container(horizontal=True):
        download("Download the evidence pack", run, "evidence.zip", lambda: pack_zip(caller, run.id))
        if st.button("Verify", help="Checks the records against the log, and performs the run again."):
            start(f"verify {run.id}", lambda _: verify_run(caller, run.id))
    with problems_shown():
        if verdict := finished(f"verify {run.id}"):
            words = "\n".join([*verdict.problems, *verdict.notes])
            notice(
                "good" if verdict.ok else "problem",
                words,
                "Verified." if verdict.ok else "It does not verify.",
            )
