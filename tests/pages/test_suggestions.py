"""A scored tier in the workbench: its suggestions, its near misses and its form."""

from engine.workflow.queue.decided import list_decisions
from tests.forms import enter, save_shop, saved
from tests.likely import weighed
from tests.stores import queue_in_words
from tests.workbench import checked, click, open_page, shown, table_rows, use_table, widget


def test_suggestions_come_likeliest_first_and_one_click_takes_a_runner_up(caller):
    run = weighed(caller, outcome="suggested")
    page = open_page("exceptions", show="suggested")
    items = table_rows(page, "items")
    likely = [float(row[2].removesuffix("% likely")) for row in items]
    assert likely == sorted(likely, reverse=True)
    use_table(page, "items", cursor=[row[0] for row in items].index("a4"))
    assert "the same date; the same name. Runner-up 1" in shown(page) and len(page.get("plotly_chart")) == 1
    click(page, "Match instead")
    assert {"matched a4 b8", "open UNPAIRED b4"} <= set(queue_in_words(caller, run))

    assert "Covers 2 items" in shown(click(page, "Confirm all above 99%"))
    checked(widget(page, "text_input", "Likelier than, %").set_value("75").run())
    assert "left for you to look at: 1 with a name, reference or date against it" in shown(page)
    checked(next(each for each in page.button if (each.key or "").startswith("confirm-above")).click().run())
    last = list_decisions(caller, run.id)[-1]
    assert (last.kind, last.items, last.reason) == ("confirm", 2, "Above 75% likely")


def test_a_near_miss_is_weighed_and_an_opened_row_says_why_it_was_paired(caller):
    weighed(caller)
    page = open_page("exceptions", show="open", find="a3")
    assert "The tier takes them for one entry with a wrong amount." in shown(page)
    assert "Ten points double the odds" in shown(click(page, "Weigh"))
    assert "Why it was paired: 99.9% likely" in shown(click(page, "Open this row"))


def test_the_form_sets_a_scored_tier_and_keeps_its_weights(caller):
    weights = {"lag": {"-3": -90, "0": -10, "1": -20, "4": -100}, "name": {"same": -1}}
    save_shop(caller, {"name": "t1", "match_mode": "scored", "weights": weights, "business_days": True})
    page = open_page("rules")
    lines = table_rows(page, "weights")
    assert ["The names are the same", "93%", "-1"] in lines
    assert ["Bank is 1 to 3 business days later", "25% a day", "-20"] in lines
    click(click(page, "Add a fee"), "Add a field")
    entries = {
        "Texts of side B": ["description"],
        "Fee, %": "1.5",
        "Match from, % likely": "99.9",
        "Differences to suggest": ["tip"],
        "Aliases, as wording = name": "AMZN Mktp = Amazon",
    }
    for label, value in entries.items():
        enter(page, label, value)
    sentence = table_rows(page, "tiers")[0][1]
    assert "amount (less a fee of 1.5%)" in sentence and "at least 99.9% likely" in sentence
    tier = saved(page, caller)["stages"][0]["tiers"][0]
    assert tier.pop("texts")["b"] == ["description"]
    assert tier == {
        "name": "t1",
        "match_mode": "scored",
        "business_days": True,
        "keys": ["reference"],
        "fees": [{"pct": 1.5}],
        "threshold": 0.999,
        "differences": ["tip"],
        "aliases": {"AMZN Mktp": "Amazon"},
        "weights": weights,
    }
