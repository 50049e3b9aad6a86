import json

import pytest
from jsonschema_rs import meta

from engine.errors import InvalidDocumentError
from engine.rules.document import parse_document, schema
from engine.rules.load import load_rule_set, rule_set_from
from tests.ledgers import document_of, stage, template_of

LEDGERS = {"a": "id,reference,amount,txn_date", "b": "id,reference,amount"}


def problems(*stages, **options):
    with pytest.raises(InvalidDocumentError) as caught:
        rule_set_from(document_of(LEDGERS, *stages, **options))
    return caught.value.problems


def test_the_published_schema_is_a_valid_one():
    assert meta.is_valid(schema("ruleset"))


def test_names_that_were_stored_with_a_closing_line_break_can_still_be_run():
    calendar = {"weekend": ["Sat\n"]}
    rules = rule_set_from(document_of(LEDGERS, stage({"keys": ["reference"]}, name="s\n"), calendar=calendar))
    assert rules.stages[0].name == "s\n"
    assert "is not allowed" in problems(stage({"keys": ["reference"]}, name="s\nt"))[0]


def test_every_problem_comes_at_once_with_its_path():
    assert problems(
        stage({"keys": ["refrence"], "enabld": True}), stage({}, name="next", a="stage:x:matched")
    ) == [
        "stages[0].tiers[0].enabld: unknown key. Did you mean 'enabled'?",
        "stages[1].side_a.source: no earlier stage is called 'x'. Choose from: s.",
        "stages[0].tiers[0].keys[0], side A: unknown field 'refrence'. Did you mean 'reference'?",
        "stages[0].tiers[0].keys[0], side B: unknown field 'refrence'. Did you mean 'reference'?",
    ]


@pytest.mark.parametrize(
    ("tier", "said"),
    [
        ({"keys": ["amount"], "amount_tolerance": {"type": "abs", "value": 1}}, "the amount is also a key"),
        ({"amount_tolerance": {"type": "abs"}}, "need a 'value'"),
        ({"amount_tolerance": {"type": "percent", "value": 1}}, "Did you mean 'pct'?"),
        ({"keys": [["amount", "reference"]]}, "can never be equal"),
        ({"date_window_days": 2}, "each side needs a 'txn_date'"),
        ({"date_window_days": "2"}, "like [0, 3]"),
        ({"text": {"fields": ["id"] * 3, "method": "tokens"}}, "it has 3 entries, and may have at most 2"),
        ({"business_days": True}, "needs 'date_window_days'"),
        ({"group_by": ["reference"]}, "has no use for it"),
        ({"match_mode": "many_to_1"}, "Did you mean 'many_to_one'?"),
        ({"text": {"fields": ["amount", "reference"], "method": "tokens"}}, "a text field is needed"),
    ],
)
def test_a_tier_that_makes_no_sense_is_refused(tier, said):
    assert [said in problem for problem in problems(stage(tier))] == [True]


def test_an_unknown_country_is_refused():
    assert "calendar.holidays: 'XX' is neither" in problems(stage({}), calendar={"holidays": "XX"})[0]


@pytest.mark.parametrize(
    "text", ['{"name": "a", "name": "b"}', '{"max": NaN}', "[]", '{"name": "a",}', "[" * 9999]
)
def test_json_that_could_mislead_is_refused(text):
    with pytest.raises(InvalidDocumentError, match=r"rules\.json cannot be used"):
        parse_document(text, "rules.json")


def test_a_template_beside_the_rule_set_is_taken_into_it(tmp_path):
    document = document_of(LEDGERS, stage({}))
    document["sources"]["a"]["template"] = "till.json"
    (tmp_path / "till.json").write_text(json.dumps(template_of(LEDGERS["a"])))
    (tmp_path / "rules.json").write_text(json.dumps(document), "utf-8-sig")
    assert load_rule_set(tmp_path / "rules.json").document == document_of(LEDGERS, stage({}))
    with pytest.raises(InvalidDocumentError, match=r"There is no template 'till\.json'"):
        rule_set_from(document)


@pytest.mark.parametrize("name", ["*", "^a$"])
def test_a_field_cannot_be_named_like_a_pattern(name):
    with pytest.raises(InvalidDocumentError, match="name cannot be empty or start with"):
        rule_set_from(document_of(LEDGERS | {"b": f"id,{name}"}, stage({})))
