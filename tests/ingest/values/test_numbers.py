from decimal import Decimal

import pytest

from engine.ingest.questions import OpenQuestionError
from tests.reading import column, inspected, read


def amounts(*cells, **options):
    text = "Ref|Amount\n" + "".join(f"r|{cell}\n" for cell in cells)
    return read(text, {"amount": {"type": "money", **options}}, delimiter="|")


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("1,23,456.50", "123456.5"), ("1'234.50", "1234.5"), ("1\u202f234,50", "1234.5"),
        ("1.234.567", "1234567"), ("0,125", "0.125"), ("1234.567", "1234.567"), ("−21.00", "-21"),
        ("(7.50)", "-7.5"), ("3.25-", "-3.25"), ("+4", "4"), ("$.23", "0.23"), ("-$5.10", "-5.1"),
        ("$ (5.10)", "-5.1"), ("Rs. 500/-", "500"), ("Rs.50", "50"), ("CHF 12.–", "12"), ("12,50 €", "12.5"),
        ("USD-3.10", "-3.1"), ("29.50 Dr", "-29.5"), ("29.50CR", "29.5"), ("12,00 S", "-12"),
        ("１２．５", "12.5"), ('="12.50"', "12.5"), ("'-12.50", "-12.5"), ("  7 ", "7"), ("12,50 zł", "12.5"),
        ("1e-05", "0.00001"), ("-1.250500e+03", "-1250.5"),
        ("999999999999999999.99", "999999999999999999.99"),
    ],
)  # fmt: skip
def test_an_amount_is_read_as_it_was_meant(written, meant):
    assert amounts(written).rows["amount"].item() == Decimal(meant)


def test_the_last_cell_of_a_long_column_can_add_decimals_or_be_unreadable(monkeypatch):
    monkeypatch.setattr("engine.ingest.values.characters.CELLS_AT_ONCE", 500)
    first = ["1.5", "20"] * 600
    assert column(amounts(*first, "0.12345"), "amount")[-3:] == ["1.50000", "20.00000", "0.12345"]
    assert column(amounts(*first, "1.25E+03"), "amount")[-3:] == ["1.5", "20.0", None]


@pytest.mark.parametrize(
    "written",
    ["twelve", "1e3", "1.2E+18", "NaN", "inf", "12,34.5", "1.2.3", "--5", "(5", "5K", "INV 12", "5%", "#N/A",
     "1" * 19, "0." + "1" * 30, "10 20", "2026-03-02"],
)  # fmt: skip
def test_what_is_no_amount_is_unreadable_and_spoils_no_other(written):
    reading = amounts("1.50", written)
    assert column(reading) == ["1.50", None]
    assert reading.rows[":problem:amount"][1] == f"column 'Amount' has '{written}', which is not an amount"


def test_a_late_value_settles_the_mark_of_the_whole_column():
    assert column(amounts(*["1.000"] * 1500, "6,5"))[0] == "1000.0"


@pytest.mark.parametrize("cells", [["1,234"], ["1.234", "5"], ["1,234", "1.5", "2,5"]])
def test_a_mark_that_the_values_leave_open_is_asked(cells):
    with pytest.raises(OpenQuestionError, match=r"column 'Amount': '1.234' on line 2.*--decimal"):
        amounts(*cells)


def test_a_pinned_mark_settles_it_unless_the_file_shows_the_other():
    assert column(amounts("1,234", decimal=".")) == ["1234"]
    with pytest.raises(OpenQuestionError, match="other values use ','"):
        amounts("1.234", "6,50", decimal=".")


def test_a_pinned_mark_gives_way_to_values_that_read_only_with_the_other():
    assert column(amounts("2734,76", "-1.200,50", "15", decimal=".")) == ["2734.76", "-1200.50", "15.00"]
    assert column(amounts("2.50", "6,5", decimal=".")) == ["2.50", None]


@pytest.mark.parametrize(
    ("cells", "total"),
    [
        ("64.70999999999999 -794.3099999999999 0.30000000000000004 10.5", "-718.80"),
        ("1.2340000000000002 0.09999999999999432", "1.334"),
        ("1.000000001 2.5", "3.500000001"),
        ("0.123456789012345678 64.70999999999999", "64.833456789012345678"),
    ],
)
def test_a_suggestion_rounds_away_a_floats_noise_and_nothing_else(cells, total):
    lines = (f"2026-03-1{day},{cell}" for day, cell in enumerate(cells.split()))
    assert sum(map(Decimal, column(inspected("\n".join(["Date,Amount", *lines]))))) == Decimal(total)


def test_minor_units_and_rounding_are_exact():
    assert column(amounts("1050", "-5", minor_units=2)) == ["10.50", "-0.05"]
    assert column(amounts("2.675", "-2.665", "0.1", decimals=2)) == ["2.68", "-2.67", "0.10"]


def test_a_minus_beats_a_flag_and_an_unknown_flag_is_unreadable():
    sign = {"column": "Flag", "negative": ["DR"], "positive": ["CR"]}
    reading = read("Amount,Flag\n1,Dr.\n-2,DR\n(3),CR\n4,cr\n5,XX\n", {"amount": {"sign": sign}})
    assert column(reading) == ["-1", "-2", "-3", "4", None]
