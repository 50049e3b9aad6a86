"""A scored tier's matches explain themselves, and its suggestions are worked the likeliest first."""

import io
from dataclasses import replace
from decimal import Decimal

import openpyxl
import polars as pl
import pytest

from engine.errors import NotFoundError, UsageError
from engine.pipeline.run import approximations
from engine.pipeline.tables.outcomes import exceptions_table
from engine.pipeline.tables.sentences import explained
from engine.workflow import close, history, queue
from engine.workflow.runs import revise_run
from engine.workflow.setup.profile import Profile, save_profile
from tests.ledgers import in_words, reconcile, stage
from tests.likely import BANK, BOOKS, SCORED, weighed
from tests.stores import stored


def ids(rows):
    return " ".join(row["id"] for row in rows)


def chosen(caller, run, kind, **search):
    found = queue.chosen_rows(caller, run.id, kind, queue.Search(**search))
    return found.rows, " ".join(found.rows["id"].sort()), found.note


def lines_of(content, sheet, header_row=1):
    header, *lines = list(openpyxl.load_workbook(io.BytesIO(content))[sheet].values)[header_row - 1 :]
    return [dict(zip(header, line, strict=True)) for line in lines]


def test_every_match_gives_its_reasons_and_its_steps_add_up(ann):
    run = weighed(ann, {"name": "id", "keys": ["txn_date"], "fee": {"pct": 2}, "outcome": "matched"})
    told = {
        name: queue.why_named(ann, run.id, f"a={name}")[0] for name in ("a1", "a2", "a3", "a5", "a6", "a7")
    }
    assert {name: why.reasons for name, why in told.items()} == {
        "a1": "For: the same amount; B 1 day later; the same name.",
        "a2": "For: B 1 day later; the same name. The amounts are 0.02 apart, as by rounding.",
        "a3": "For: the same date; the same name. "
        "The amounts are 52,385.67 apart, as by a wrong sign or decimal point.",
        "a5": "For: the same amount; the same date. Against: different names.",
        "a6": "Matches one A row with one B row when date agrees and the amounts agree after a fee of 2%.",
        "a7": "For: 2 A rows of one party add up exactly; the same date; the same name.",
    }
    assert (told["a6"].weight, told["a6"].probability, ids(told["a7"].rows)) == (None, None, "a7 a8 b7")
    result = history.load_result(ann, run.id)
    recorded = result.outcomes["s"].select(r"^.*_points$").row(0)
    assert tuple(step.points for step in told["a1"].weight.steps) == recorded
    assert told["a1"].weight.points == told["a1"].weight.steps[-1].so_far == sum(recorded)
    assert "what speaks against it and any rivals leave 98.0%" in told["a5"].how_sure
    (mismatch,) = exceptions_table(result).filter(exception_type="AMOUNT_MISMATCH")["reason"]
    assert mismatch.endswith("What ties them: the same date; the same name.")
    assert "2 groups of look-alike rows too large" in next(
        approximations(result.rule_set.stages[0], {"weighed": 2})
    )
    with pytest.raises(NotFoundError, match="Ask `why-not`"):
        queue.why_named(ann, run.id, "a=a9")


def test_the_likeliest_come_first_and_a_sweep_says_what_it_leaves(ann):
    run = weighed(ann, threshold=1, outcome="suggested")
    listed = queue.list_suggestions(ann, run.id).suggestions
    assert [each.probability for each in listed] == sorted(
        (each.probability for each in listed), reverse=True
    )
    assert len(listed) == 6
    assert chosen(ann, run, "confirm", above=Decimal(99))[1] == "a1 a7 a8 b1 b7"
    _, taken, note = chosen(ann, run, "confirm", above=Decimal(50))
    assert taken == "a1 a4 a7 a8 b1 b4 b7"
    assert note == (
        "Above 50%, but left for you to look at: 1 with a name, reference or date against it; "
        "1 with a difference over the write-off limit; 1 with a difference."
    )
    rows, taken, note = chosen(ann, run, "confirm", above=Decimal(50), with_differences=True)
    assert "a2" in taken and "a5" not in taken and "a6" not in taken
    assert note.startswith("1 suggestion has a difference, which confirming accepts.")
    assert queue.decide(ann, run.id, queue.Request("confirm", rows)).items == 4
    with pytest.raises(UsageError, match=r"nothing to confirm above 50%\. Above"):
        chosen(ann, run, "confirm", above=Decimal(50), with_differences=True)
    save_profile(ann, replace(Profile(), write_off_limit=Decimal(200)))
    assert chosen(ann, run, "confirm", above=Decimal(50), with_differences=True)[1] == "a6 b6"
    for kind, above in (("confirm", "0.99"), ("confirm", "100"), ("write_off", "99")):
        with pytest.raises(UsageError, match=r"percentage from 50|goes with `confirm`"):
            chosen(ann, run, kind, above=Decimal(above))


def test_a_runner_up_is_offered_weighed_and_taken(ann):
    run = weighed(ann)
    (why,) = queue.why_named(ann, run.id, "a=a4")
    assert [(each.number, ids(each.rows)) for each in why.runners_up] == [(1, "a4 b8")]
    near = queue.why_not_named(ann, run.id, "b=b8")["s"]
    (check,) = near.candidates[0].verdicts
    assert near.candidates[0].row.id == "a4" and "but other rows compete for them" in near.advice
    odds = why.runners_up[0].probability / why.probability
    assert 2 ** ((check.weight.points - why.weight.points) / 10) == pytest.approx(odds, rel=0.01)

    suggested = lines_of(close.workbook(ann, run.id), "Suggested")
    assert [line["Probability, %"] for line in suggested] == sorted(
        (line["Probability, %"] for line in suggested), reverse=True
    )
    (line,) = (line for line in suggested if line["Runners-up"])
    assert (
        "B b8 (2026-03-11, 500.00, FENWICK SCHOOL)" in line["Runners-up"] and line["Reasons"] == why.reasons
    )
    assert sum(points for name, points in line.items() if name.endswith(" points")) == why.weight.points
    (asked,) = (
        line for line in lines_of(close.worksheet(ann, run.id), "Exceptions", 4) if line["ID"] == "a4"
    )
    assert (asked["Suggested with"], asked["Reasons"]) == (
        "B b4 (2026-03-09, 500.00, FENWICK SCHOOL)",
        why.reasons,
    )

    with pytest.raises(NotFoundError, match=r"has no runner-up 2\. Choose from: 1"):
        chosen(ann, run, "match", items=[why.item], runner_up=2)
    queue.decide(
        ann, run.id, queue.Request("match", chosen(ann, run, "match", items=[why.item], runner_up=1)[0])
    )
    assert queue.why_named(ann, run.id, "a=a4")[0].runners_up == []
    revised = revise_run(ann, run.id)
    assert {"matched a4 b8", "MISSING_IN_A b4"} <= set(in_words(history.load_result(ann, revised.id)))
    assert queue.why_named(ann, revised.id, "b=b8")[0].reasons.startswith("A person matched")


def test_a_runner_up_that_is_a_set_is_taken_whole_and_goes_when_a_row_of_it_is_decided(ann):
    a = "id,name,amount,txn_date\na1,Oakley,300.00,2026-03-02\na2,Oakley,200.00,2026-03-02"
    b = "id,name,amount,txn_date\nb1,Oakley,300.00,2026-03-20\nb2,Oakley,500.00,2026-03-02"
    run = stored(
        ann, a, b, tiers=[SCORED | {"outcome": "suggested", "weights": {"amount": {"several_of_a": -120}}}]
    )
    (why,) = queue.why_named(ann, run.id, "a=a1")
    assert (ids(why.rows), ids(why.runners_up[0].rows)) == ("a1 b1", "a1 a2 b2")
    assert chosen(ann, run, "match", rows=["a=a1"], runner_up=1)[1] == "a1 a2 b2"
    queue.decide(
        ann, run.id, queue.Request("ignore", chosen(ann, run, "ignore", rows=["b=b2"])[0], "not ours")
    )
    assert "a1 a2 b2" not in [ids(each.rows) for each in queue.why_named(ann, run.id, "a=a1")[0].runners_up]


def test_a_card_number_is_masked_though_ids_of_its_length_stand_beside_it(ann):
    a = "id,card,ref,amount,txn_date\na1,4111111111111111,4000000000000001 4000000000000003,12.34,2026-03-02"
    run = stored(ann, a, a.replace("a1", "b1"), tiers=[SCORED])
    (why,) = queue.why_named(ann, run.id, "a=a1")
    assert why.rows[0]["text"] == "411111******1111 · 4000000000000001 4000000000000003"


def test_a_row_that_a_large_group_left_out_says_so():
    result = reconcile({"a": BOOKS, "b": BANK}, stage(SCORED))
    outcomes = result.outcomes["s"].with_columns(pl.col("reason").replace("MISSING_IN_B", "SEARCH_LIMIT"))
    wanted = outcomes["reason"].eq_missing("SEARCH_LIMIT")
    (sentence,) = explained(replace(result, outcomes={"s": outcomes}), "s", wanted)["sentence"]
    assert sentence.startswith("Many rows in b could be this one's partner. Their group was too large")
