"""Errors, warnings and empty states. Each says what to do next."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from engine.errors import TieoutError
from pages.widgets.text import markup

Tone = Literal["problem", "warning", "note", "good"]

_TOLD = "told"


def notice(tone: Tone, words: str, title: str = "") -> None:
    role, lead = "alert" if tone == "problem" else "status", markup("<b>{}</b> ", title) if title else ""
    st.html(markup('<div class="t-notice" role="{}" data-tone="{}">{}{}</div>', role, tone, lead, words))


@contextmanager
def problems_shown() -> Iterator[None]:
    """Bad input ends the block with its message, and the page goes on after it."""
    try:
        yield
    except TieoutError as error:
        notice("problem", str(error))


def show_failure(error: Exception) -> bool:
    """For a fault of the program's own. Streamlit has already logged its traceback."""
    notice(
        "problem",
        "Nothing was left half saved. Reload the page. If it happens again, the details are in the "
        "terminal where Tieout was started.",
        "Tieout could not finish that.",
    )
    return True


def empty_state(title: str, advice: str) -> DeltaGenerator:
    """Gives a centred row, for the buttons that lead on from here."""
    st.html(markup('<div class="t-empty"><h2>{}</h2><p>{}</p></div>', title, advice))
    return st.container(horizontal=True, horizontal_alignment="center")


def tell(words: str, tone: Tone = "good") -> None:
    """Leaves a notice for `show_told`, on the far side of a rerun or a change of page."""
    st.session_state[_TOLD] = (tone, words)


def show_told() -> None:
    if told := st.session_state.pop(_TOLD, None):
        notice(*told)
