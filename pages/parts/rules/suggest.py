"""Filling in a stage's tiers from sample files."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from functools import partial

import streamlit as st

from engine.errors import UsageError
from engine.ingest.input_file import InputFile
from engine.ingest.steps import ValueMaps
from engine.insight.stage_proposal import with_proposed_tiers
from engine.pipeline.progress import OnProgress, Progress
from engine.render.tier_words import listed
from engine.rules.differences import merged
from engine.rules.document import Document
from engine.rules.editing import outline, sources_of
from engine.workflow.documents import value_maps
from engine.workflow.templates import template_key
from pages.parts.rules.desk import Desk
from pages.widgets.drafts import draft
from pages.widgets.edits import Edit
from pages.widgets.inputs import action, legend, row
from pages.widgets.notices import problems_shown, tell
from pages.widgets.samples import drop_one, samples
from pages.widgets.work import finished, start


def ask_for_tiers(edit: Edit, stages: Sequence[str]) -> None:
    _asked()[edit.body["name"]] = list(stages)


def suggest_tiers(desk: Desk) -> None:
    _start_what_is_asked(desk)
    with problems_shown():
        if proposed := finished(f"suggest {desk.edit.body['name']}"):
            _take(desk, *proposed)
            st.rerun()


def _start_what_is_asked(desk: Desk) -> None:
    """It waits until there is a sample of each source that it needs."""
    name = desk.edit.body["name"]
    stages = [stage for stage in desk.outline.stages if stage.name in _asked().get(name, ())]
    sides = [side for stage in stages for side in (stage.a, stage.b)]
    if not sides or not all(side.source for side in sides):
        return
    found = {side.source: desk.sample(side.source) for side in sides}
    if missing := [source for source, file in found.items() if file is None]:
        _ask_for_sample(desk, missing[0])
        return
    files = {source: file for source, file in found.items() if file}
    given = deepcopy(desk.edit.body), desk.templates, [s.name for s in stages], files, value_maps(desk.caller)
    start(f"suggest {name}", partial(_proposed, *given))
    del _asked()[name]


def _asked() -> dict[str, list[str]]:
    return draft("stages to suggest for", dict)


def _ask_for_sample(desk: Desk, source: str) -> None:
    with st.container(border=True):
        with row("center"):
            legend(
                f"Drop a {desk.words.source(source)} file", "Tiers are suggested from a sample of each side."
            )
            action("I will write the tiers", "suggest", lambda: _asked().pop(desk.edit.body["name"], None))
        drop_one(
            "Sample file", "sample", partial(samples().__setitem__, template_key(desk.edit.body, source))
        )


def _proposed(
    body: Document,
    templates: Mapping[str, Document],
    stages: Sequence[str],
    files: Mapping[str, InputFile],
    maps: ValueMaps,
    progress: OnProgress,
) -> tuple[Document, Document]:
    """The rule set before and after."""
    before = body
    for done, stage in enumerate(stages):
        progress(Progress("Trying tiers on the samples", 0, done / len(stages)))
        body = with_proposed_tiers(body, outline(body, templates), stage, files, maps)
    return before, body


def _take(desk: Desk, before: Document, after: Document) -> None:
    try:
        body = merged(before, desk.edit.body, after)
    except ValueError:
        raise UsageError("The stage was edited while its tiers were being suggested. Ask again.") from None
    grown = [name for name, source in sources_of(body).items() if source != sources_of(before).get(name)]
    for name in grown:
        if sample := desk.sample(name):
            samples()[template_key(body, name)] = sample
    desk.edit.body = body
    names = listed(map(desk.words.source, grown))
    copies = f" They needed new fields, so this rule set has its own template for {names}."
    tell(
        f"These tiers fit the samples. Read them, try a dry run, and save.{copies * bool(grown)}",
        "note",
    )
