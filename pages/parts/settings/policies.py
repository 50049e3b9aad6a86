"""The write-off limit, and how long made reports are kept."""

from decimal import Decimal

import streamlit as st

from engine.rules.document import exact
from engine.workflow.access import Caller
from pages.parts.settings.profile import profile_form
from pages.widgets.inputs import control, number_box
from pages.widgets.slots import Slot
from pages.widgets.text import section


def policies_section(caller: Caller) -> None:
    profile_form(caller, ("write_off_limit", "retention_days"), _form)


def _form(profile: Slot) -> None:
    limit, look = profile["write_off_limit"], {"step": 10.0, "format": "%.2f", "width": 240}
    section("Write-offs", "The most that can be written off on one item, in the item's own currency.")
    value = float(limit.get(Decimal(0)))
    control(st.number_input, "Write-off limit", limit.key, value, lambda new: limit.put(exact(new)), **look)
    section(
        "Retention", "Workbooks and reports are made again on request. Runs and their files are always kept."
    )
    number_box("Days to keep made reports", profile["retention_days"], whole=True, blank=0, width=240)
