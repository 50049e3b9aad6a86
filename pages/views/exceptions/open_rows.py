"""The queue's open rows, to explore."""

from streamlit.delta_generator import DeltaGenerator

from engine.workflow.explorer import open_sheet
from engine.workflow.history import Result
from engine.workflow.jobs import search_ahead
from engine.workflow.queue import Worklist
from pages.state.caller import wording
from pages.widgets.explorer.whole import show_explorer


def show_open_rows(result: Result, worklist: Worklist, toolbar: DeltaGenerator) -> None:
    sheet = open_sheet(worklist, wording(result.rule_set))
    show_explorer(result, worklist, sheet, "open_rows", toolbar)
    search_ahead(result, sheet)
