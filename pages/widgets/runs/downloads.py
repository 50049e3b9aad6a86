"""A run's files, made when they are asked for."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from engine.workflow import Caller
from engine.workflow.close import workbook
from engine.workflow.history import Run, exceptions_csv, rows_csv


def downloads(caller: Caller, run: Run) -> None:
    with st.popover("Download", icon=":material/download:"):
        download("Excel workbook", run, "report.xlsx", lambda: workbook(caller, run.id))
        download("Exceptions, as CSV", run, "exceptions.csv", lambda: exceptions_csv(caller, run.id))
        download("Every row, as CSV", run, "rows.csv", lambda: rows_csv(caller, run.id))


def download(label: str, run: Run, ending: str, make: Callable[[], bytes], **look: Any) -> None:
    stem = "".join(char if char.isalnum() else "_" for char in run.rule_set)
    name = f"{stem}_{run.day}_{ending}"
    look.setdefault("width", "stretch")
    st.download_button(label, make, name, on_click="ignore", **look)
