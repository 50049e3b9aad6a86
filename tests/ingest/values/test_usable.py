import polars as pl
import pytest

from engine.ingest.values.steps import PADDING
from engine.ingest.values.usable import plain_text
from engine.rules.template import Field
from tests.ledgers import reconcile, stage

ODD = [
    *(
        "N/A",
        "n/a",
        "null",
        "None",
        "NONREF",
        "not provided",
        "#N/A",
        "(blank)",
        "<NA>",
        "\\N",
        "-",
        "–",
        "—",
    ),
    *("000000", "#REF!", "#FORMULA A1", "1.2E+17", "-1,2e+117", '="007"', "'007", "Cafe\u0301", "α\u0345b"),
    *(f"{space}key" for space in PADDING),
    *(f"key{space}" for space in PADDING),
]


@pytest.mark.parametrize("start", ["K", "7", "Ü"])
def test_an_odd_key_among_many_distinct_ones_is_read_as_it_is_among_few(start):
    many = [f"{start}{number}" for number in range(1_000)]
    values, why = plain_text(pl.Series([*many, *ODD, None]), Field("reference"))
    few, why_of_few = plain_text(pl.Series([*ODD, None]), Field("reference"))
    assert values.to_list() == [*many, *few]
    assert why.to_list() == [*[None] * len(many), *why_of_few]
    assert all(
        value != written or reason for written, value, reason in zip(ODD, few, why_of_few, strict=False)
    )


def test_quoted_blanks_among_many_distinct_keys_do_not_match_each_other():
    lines = "id,reference\n" + "".join(f"{number},K{number}\n" for number in range(1_000))
    result = reconcile({"a": lines + 'a,""', "b": lines + 'b,""'}, stage({"keys": ["reference"]}))
    assert result.outcomes["s"].filter(status="exception")["row"].to_list() == [1_000, 1_000]
