"""Two runs of a rule set, side by side."""

from decimal import Decimal

import streamlit as st

from engine.model.money import money
from engine.render.text.wording import Wording
from engine.workflow import Caller
from engine.workflow.history import Run, list_runs, load_result
from engine.workflow.tuning import ComparedTotal, compare_runs, compare_totals
from pages.state.address import choice
from pages.state.caller import wording
from pages.widgets.notices import notice
from pages.widgets.runs.choosing import run_name
from pages.widgets.runs.pairs import pairs_table
from pages.widgets.runs.whole import may_load_whole
from pages.widgets.table import Column, table
from pages.widgets.text import section


def show_comparison(caller: Caller, run: Run) -> None:
    runs = {each.id: each for each in list_runs(caller, run.rule_set, replaced=True) if each.id != run.id}
    if not runs:
        return notice("note", "This rule set has no other run to compare with yet.")
    before = (each.id for each in runs.values() if (each.day, each.revision) < (run.day, run.revision))
    names = {run_id: run_name(each) for run_id, each in runs.items()}
    other = runs[choice("Compare with", "with", names, next(before, None), width=340)]
    words = wording(load_result(caller, run.id).rule_set)
    _side_by_side(other, run, words)
    # Runs of different dates have no rows or matches in common.
    if other.day == run.day and may_load_whole(run.id, "Comparing the matches"):
        with st.spinner("Comparing their matches"):
            changes = compare_runs(caller, other.id, run.id)
        section("Matches that changed", changes.sentence)
        pairs_table(changes, words, "changes", (other.id, run.id))
    return None


def _side_by_side(before: Run, after: Run, words: Wording) -> None:
    lines = map(_line, compare_totals(before.summary, after.summary, words))
    labels = {"was": run_name(before), "now": run_name(after), "change": "Change"}
    columns = [Column("measure", "Measure"), *(Column(*each, "count") for each in labels.items())]
    table(lines, columns, "measures", page_rows=20)


def _line(total: ComparedTotal) -> dict[str, str]:
    was, now = _shown(total.was, total.unit), _shown(total.now, total.unit)
    change = "+" * (total.change > 0) + _shown(total.change or None, total.unit).replace("%", " points")
    return {"measure": total.label, "was": was, "now": now, "change": change}


def _shown(value: Decimal | None, unit: str) -> str:
    if value is None:
        return ""
    return f"{value:,}" if unit == "#" else f"{value:.1f}%" if unit == "%" else money(value, unit)
