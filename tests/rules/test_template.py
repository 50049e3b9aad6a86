import pytest

from engine.rules.template import template_from, template_problems


def problems(field, **file):
    return template_problems(
        {"name": "t", "file": file, "fields": {"fee": {"type": "money"}, "x": field}}, "at"
    )


@pytest.mark.parametrize(
    ("field", "problem"),
    [
        ({"colums": ["A"]}, ".colums: unknown key. Did you mean 'columns'?"),
        ({"columns": ["A"], "value": "b"}, ": has 'columns' and 'value'"),
        ({"decimal": ","}, ".decimal: needs a money or number field"),
        ({"steps": [{"op": "last"}]}, ".steps[0]: 'last' needs 'n'"),
        ({"steps": [{"op": "upper", "n": 1}]}, ".steps[0].n: 'upper' does not take 'n'"),
        ({"steps": [{"op": "negate"}]}, ".steps[0]: 'negate' needs a money or number field"),
        ({"steps": [{"op": "map"}]}, ".steps[0]: 'map' takes either"),
        ({"pattern": r"(a)\1"}, ".pattern: '(a)\\\\1' is not a usable pattern"),
        (
            {"type": "money", "derive": {"op": "sum", "of": ["-fees"]}},
            ".derive.of[0]: unknown field 'fees'. Did",
        ),
        ({"derive": {"op": "coalesce", "of": ["fee"]}}, ".derive.of[0]: 'fee' is money"),
        ({"derive": {"op": "concat", "of": ["x"]}}, ".derive: is derived from itself"),
        ({"type": "date", "format": "DD/MM/YYYY"}, ".format: 'DD/MM/YYYY' does not give a year"),
        ({"type": "date", "timezone": "India"}, ".timezone: unknown time zone"),
    ],
)
def test_a_fault_is_reported_with_its_path(field, problem):
    (found,) = problems(field)
    assert found.startswith("at.fields.x" + problem)


def test_all_faults_are_reported_at_once():
    found = problems({"steps": [{"op": "lpad"}]}, encoding="latin-99", keep=[{"field": "y", "op": "blank"}])
    assert [problem.partition(":")[0] for problem in found] == [
        "at.fields.x.steps[0]",
        "at.file.encoding",
        "at.file.keep[0]",
    ]


def test_a_template_names_its_value_maps():
    template = template_from(
        {"name": "t", "fields": {"location": {"steps": [{"op": "map", "table": "stores"}]}}}
    )
    assert template.value_maps == {"stores"}
