import json
import random

import pytest

from engine.errors import UnreadableFileError
from engine.ingest.formats.records import read_json
from engine.ingest.formats.uniform import uniform_lines
from tests.reading import column, inspected

VALUES = [
    *map(json.dumps, ["", "a", 'say "hi"', '"', "a\\", "é\n\t", "😀", "null", ":12,", '","b":1']),
    *["null", "true", "false", '"é€ "'],
    *["0", "-7", "10.50", "1e3", "-2.05E-1", "0.30000000000000004", "12345678901234567.89", "9" * 25],
]  # fmt: skip
SHAPES = [
    '{"a":@,"b":@}',
    '{"b": @, "a": @}',
    '{"a":@}',
    '{"c":{"d.(":@,"e":@},"a":@}',
    '{"c":{"f":@},"$1":@}',
]


def filled(shape, chance):
    return "".join(part + chance.choice(VALUES) for part in shape.split("@")[:-1]) + shape.split("@")[-1]


def cells(text):
    (grid,) = read_json("f", text.encode())
    return grid.headers, grid.cells.drop(":line").to_dict(as_series=False)


@pytest.mark.parametrize("seed", range(20))
def test_lines_give_the_cells_that_a_list_of_the_same_records_does(seed):
    chance = random.Random(seed)
    shapes = chance.sample(SHAPES, chance.randint(1, len(SHAPES)))
    lines = [filled(chance.choice(shapes), chance) for _ in range(40)]
    assert uniform_lines("\r\n".join(lines)) is not None
    assert cells("\r\n".join(lines)) == cells(f"[{','.join(lines)}]")


@pytest.mark.parametrize(
    "lines",
    [
        ['{"a":1,"c":null}', '{"a":2,"c":{"d":3}}', '{"a":2,"c":"x"}'],
        ['{"a":1}', '{"a":[1,2]}'],
        ['{"a":1}', "{}", '{"a":NaN}'],
        ['{"a":1} {"a":2}', '{"a":\n3}'],
        ['{"a.b":1}', '{"a":{"b":2}}'],
        ['{":line":1}', '{":line":2}'],
        ['{"^a.*$":1,"*":2,"":3}'] * 2,
        [json.dumps(dict.fromkeys(map(str, range(100)), "é"))] * 2,
        [json.dumps({str(n): n}) for n in range(30)],
    ],
)
def test_so_do_lines_of_any_other_shape(lines):
    assert cells("\n".join(lines)) == cells(f"[{','.join(lines).replace('} {', '},{')}]")


def test_digits_and_line_numbers_are_kept():
    reading = inspected(b'\n\n{"amount": 12345678901234567.89}\n \n{"amount": 0.10}\n')
    assert column(reading) == ["12345678901234567.89", "0.10"]
    assert column(reading, ":line") == ["3", "5"]


@pytest.mark.parametrize(
    ("bad", "cause"), [('{"a":01}', "line 3"), ('{"a":"\\x"}', "line 3"), ('{"a":1,"a":2}', "given twice")]
)
def test_a_bad_line_among_good_ones_is_refused(bad, cause):
    with pytest.raises(UnreadableFileError, match=cause):
        inspected(f'{{"a":1}}\n{{"a":2}}\n{bad}\n')
