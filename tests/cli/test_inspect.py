import json

import pytest

from engine.cli.app import invoke


@pytest.fixture
def bank(tmp_path):
    path = tmp_path / "bank.csv"
    path.write_text("Takings\nDate,Amount\n03/04/2026,10.00\n04/04/2026,ten\nTotal,25.00\n")
    return str(path)


def test_a_question_names_the_option_that_answers_it(bank, capsys):
    assert invoke(["inspect", bank]) == 2
    assert "--day-first or --month-first" in capsys.readouterr().err


def test_a_gap_and_a_bad_cell_are_shown(bank, capsys):
    assert invoke(["inspect", bank, "--day-first"]) == 0
    shown = capsys.readouterr().out
    assert "the rows come to 10.00: a gap of 15.00" in shown
    assert "bank.csv, line 4: column 'Amount' has 'ten'" in shown


def test_a_saved_template_keeps_the_answer(bank, tmp_path, capsys):
    saved = str(tmp_path / "bank.json")
    invoke(["inspect", bank, "--month-first", "--save-template", saved])
    capsys.readouterr()
    assert invoke(["inspect", bank, "--template", saved, "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    shown = [found[key] for key in ("rows", "invalid_rows", "total", "first_date", "skipped_lines")]
    assert shown == [2, 1, "10.00", "2026-03-04", [1, 5]]


def test_an_answer_settles_what_a_template_leaves_open(bank, tmp_path, capsys):
    template = tmp_path / "open.json"
    template.write_text(
        json.dumps({"name": "t", "fields": {"txn_date": {"columns": ["Date"]}, "amount": {}}})
    )
    assert invoke(["inspect", bank, "--template", str(template), "--day-first", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["first_date"] == "2026-04-03"
