"""Suggestions and reasons, by the command line, over HTTP and in Python."""

import json
import re

import pytest
from starlette.testclient import TestClient

import tieout
from engine.api.app import api_for
from engine.cli.app import invoke
from engine.workflow import local_caller
from tests.likely import weighed


@pytest.mark.slow
def test_each_front_gives_the_same_reasons_and_can_act_on_them(capsys):
    def said(command, code=0):
        assert invoke(command.split()) == code
        return " ".join("".join(capsys.readouterr()).split())

    weighed(caller := local_caller(), outcome="suggested")
    api = TestClient(api_for(caller, 1_000), "http://127.0.0.1", client=("127.0.0.1", 50_000))
    assert "Open 98.0%" in said("queue latest")
    assert "likely: a=a4 b=b8 2026-03-11 500.00 FENWICK SCHOOL" in said("suggestions latest")
    assert "No reference to compare 0 Weight of the evidence" in said("why latest a:2")
    assert re.search(r"Different names -\d+ --", said("why-not latest a=a9"))
    assert api.get("/runs/latest/suggestions").json() == json.loads(said("suggestions latest --json"))
    (why,) = api.get("/runs/latest/why", params={"row": "a=a4"}).json()
    assert [why] == json.loads(said("why latest a=a4 --json"))

    run = tieout.open()["latest"]
    answer = run.why(5, "a")  # A stored run's rows go by their lines.
    assert answer.reasons == run.why("b=b4").reasons == why["reasons"]
    assert list(answer.chart().data[0].x) == [*answer.steps["points"], why["weight"]["points"]]
    assert list(answer.runners_up["id"]) == ["a4", "b8"] and "FENWICK SCHOOL" in answer._repr_html_()
    assert run.suggestions["probability"].is_monotonic_decreasing
    assert why["reasons"] in list(run.suggestions["reasons"])

    assert "--above goes with `confirm`" in said("decide latest reject --above 99", 2)
    assert "confirm 2 5" in said("decide latest confirm --above 99%")
    assert "match 1 2" in said(f"decide latest match --item {why['item']} --runner-up 1")
    body = {"kind": "confirm", "above": "50", "with_differences": True}
    made = api.post("/runs/latest/decisions", json=body).json()
    assert made["items"] == 1 and "1 suggestion has a difference" in made["note"]
    assert "2 open suggestions." in said("suggestions latest")
