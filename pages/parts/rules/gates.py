"""Gates: the limits past which a run fails or warns."""

from functools import partial

from engine.rules.document import schema
from engine.rules.ruleset import Gate
from pages.parts.rules.desk import Desk
from pages.widgets.inputs import BARE, number_box, pick, row, small_action
from pages.widgets.text import section, text

SEVERITIES = {"fail": "Fail the run", "warn": "Only warn"}
FRESH = {"metric": "exception_rate_pct", "max": 5}


def gates_view(desk: Desk) -> None:
    section("Gates", "A run that fails a gate is still stored, and is marked as failed.")
    gates = desk.slot["gates"]
    metrics = {
        name: desk.words.word(name)
        for name in schema("ruleset")["$defs"]["gate"]["properties"]["metric"]["enum"]
    }
    stages = {"": "Every stage"} | {stage.name: desk.words.stage(stage.name) for stage in desk.outline.stages}
    for place, gate in enumerate(gates.records()):
        look = BARE if place else {}
        with row(wrap=False):
            pick("Measure", gate["metric"], metrics, **look)
            number_box("At most", gate["max"], blank=0, width=110, **look)
            pick("In", gate["stage"], stages, **look)
            pick("If it is over", gate["severity"], SEVERITIES, Gate.severity, width=170, **look)
            small_action("Remove", gate.key, partial(gates.drop, gate), "close")
    small_action("Add a gate", gates.key, lambda: gates.append(FRESH), "add")
    if all(gate["metric"] != "file_gap" for gate in gates.get([])):
        text(
            "A file that does not add up to its own total fails the run, unless a gate here allows it.",
            quiet=True,
        )
