"""The queue's open rows, to explore."""

from streamlit.delta_generator import DeltaGenerator

from engine.workflow.explorer import open_sheet
from engine.workflow.history import Result
from engine.workflow.queue import Worklist
from pages.state.caller import wording
from pages.widgets.explorer.whole import show_explorer


def show_open_rows(result: Result, worklist: Worklist, toolbar: DeltaGenerator) -> None:
    show_explorer(result, worklist, open_sheet(worklist, wording(result.rule_set)), "open_rows", toolbar)
