"""The caller's frames come back as they went in."""

import subprocess
import sys
from datetime import date
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import tieout
from tests.ledgers import stage

LONG = 2**60
CARD = "4111111111111111"
FIELDS = {
    "reference": {"columns": ["ref"]},
    "amount": {"type": "money", "columns": ["amount"]},
    "txn_date": {"type": "date", "columns": ["when"]},
    "description": {"columns": ["reason"], "optional": True},
}
RULES = {
    "name": "shop",
    "sources": {name: {"template": {"name": name, "fields": FIELDS}} for name in ("books", "bank")},
    "stages": [
        stage(
            {"name": "exact", "keys": ["reference"], "date_window_days": 1},
            {"name": "batch", "keys": ["reference"], "match_mode": "many_to_one"},
            {"name": "likely", "date_window_days": 0, "outcome": "suggested"},
            a="books",
            b="bank",
            identity=["reference"],
            statement=True,
        )
    ],
}


def books():
    columns = {
        "ref": pd.Categorical(["R1", "R2", "R2", "R3", "R4", None, "R6", None]),
        "amount": [0.1 + 0.2, 10.10, 20.20, 7.0, 99.99, 5.5, 12.0, np.nan],
        "when": pd.to_datetime([*(f"2026-03-0{n} 23:30" for n in range(1, 8)), None]).tz_localize("+05:30"),
        "reason": ["a", "b", "c", "d", f"<b>card {CARD}", "f", "g", None],
        7: LONG + np.arange(8),
    }
    index = pd.MultiIndex.from_tuples([("N", 1), ("N", 1), ("S", 2), ("S", 3), ("W", 4), *[("W", 5)] * 3])
    return pd.DataFrame(columns, index)


def bank():
    return pd.DataFrame(
        {
            "ref": ["R1", "R2", "X3", "R4", "R9"],
            "amount": [0.3, 30.3, 7.0, 99.0, 1.25],
            "when": [date(2026, 3, day) for day in (1, 3, 4, 5, 9)],
        },
        index=list("vwxyz"),
    )


@pytest.fixture(scope="module")
def result():
    given = books()
    found = tieout.run(RULES, books=given, bank=bank(), balances={"books": 155.09, "bank": "137.85"})
    given.iloc[4, 1] = 0  # The result has the frame as it was.
    return found


def test_unmatched_is_a_slice_with_the_reasons_added(result):
    left = result.unmatched("books")
    pd.testing.assert_frame_equal(left[books().columns], books().iloc[[4, 5, 6]], check_column_type=False)
    assert list(left["reason_"]) == ["Amounts differ", "Only in Books", "Only in Books"]
    assert left["explanation"].iloc[0].startswith("The amount is 99.99 in books and 99.00 in bank")
    assert left["open_amount"].describe()[["count", "max"]].tolist() == [3, 99.99]
    assert left["difference"].sum() == -0.99
    assert list(result.unmatched("bank").index) == ["y", "z"]
    pd.testing.assert_frame_equal(
        result.left_out("books").iloc[:, :5], books().iloc[[7]], check_column_type=False
    )


def test_pairs_have_both_sides_rows_and_count_money_once(result):
    pairs, (suggested,) = result.pairs, result.suggestions.to_dict("records")
    assert pairs[["tier", "index_books", "index_bank", "7_books"]].to_numpy().tolist() == [
        ["exact", "N", "v", LONG],
        ["batch", "N", "w", LONG + 1],
        ["batch", "S", "w", LONG + 2],
    ]
    assert pairs[["matched_books", "matched_bank"]].sum().tolist() == pytest.approx([30.6, 30.6])
    assert (suggested["ref_books"], suggested["ref_bank"], suggested["suggested_bank"]) == ("R3", "X3", 7)


def test_a_reversal_has_no_other_side_and_keeps_its_long_ids():
    rules = RULES | {
        "stages": [stage({"keys": ["reference"], "match_mode": "offset", "side": "b"}, a="books", b="bank")]
    }
    reversed_ = bank().assign(ref="R1", amount=[5, -5, 1, 2, 3], number=LONG + np.arange(5))
    pairs = tieout.run(rules, books=books(), bank=reversed_).pairs
    assert list(pairs["number_bank"]) == [LONG, LONG + 1]
    assert pairs["7_books"].dtype == "Int64" and pairs["7_books"].isna().all()


def test_polars_frames_and_files_come_back_too(tmp_path):
    ours = pl.from_pandas(bank())
    bank().iloc[:2].to_csv(path := tmp_path / "bank.csv", index=False)
    found = tieout.run(RULES, {"books": [ours[:3].lazy(), ours[3:]], "bank": path})
    assert_frame_equal(found.unmatched("books").select(ours.columns), ours[2:])
    assert list(found.unmatched("books")["row"]) == [2, 3, 4]
    assert found.pairs.select("row_books", "line_bank", "amount_bank").rows() == [(0, 2, 0.3), (1, 3, 30.3)]
    from_file = tieout.run(RULES, books=bank().iloc[1:], bank=path).unmatched("bank")
    assert from_file.loc[2, ["ref", "amount", "when"]].tolist() == ["R1", 0.3, pd.Timestamp("2026-03-01")]


def test_an_amount_that_no_float_holds_keeps_its_digits():
    long = "1234567.123456789012"
    ours = pd.DataFrame({"ref": ["R9"], "amount": [long], "when": ["2026-03-01"]})
    left = tieout.run(RULES, books=ours, bank=bank()).unmatched("books")
    assert left["open_amount"].tolist() == [Decimal(long)]


@pytest.mark.filterwarnings("error")
def test_columns_of_several_levels_keep_them():
    ours = bank().set_axis(pd.MultiIndex.from_product([bank().columns, [""]]), axis=1)
    left = tieout.run(RULES, books=ours, bank=bank()[1:]).unmatched("books")
    assert left.columns.nlevels == 2 and left["open_amount"].to_dict() == {"v": 0.3}


def test_a_result_shows_itself_with_no_card_number_and_no_markup(result):
    page = result._repr_html_()
    assert "41.7% of 12 rows matched, 2 suggested, 5 unmatched" in page
    assert "&lt;b&gt;card 411111******1111" in page and CARD not in page
    assert "Unexplained on the statement: 0.00" in page
    assert "when reference and amount agree" in result.rules._repr_html_()


def test_a_run_that_is_not_saved_is_explained_tuned_and_reported(result, tmp_path):
    by_row, by_label = result.why_not(result.unmatched("books").iloc[0]), result.why_not("y")
    assert "The nearest is row y of Bank" in by_row.advice and "0.99 apart" in by_row._repr_html_()
    assert by_label.candidates.loc[0, ["row", "amount"]].tolist() == ["('W', 4)", 99.99]
    assert repr(result.why_not(("W", 5), "books")).count("Only in Books") == 2
    assert result.why_not(result.unmatched("books").head(1)).advice == by_row.advice
    for _, line in result.pairs.iterrows():
        assert f"{line['match_id']}, by the tier" in repr(result.why(line))
    assert result.why_not("bank:5").advice == by_label.advice

    tuned = result.tune("exact", amounts=[0, 1], days=[1])
    assert tuned.grid[["tolerance", "matches", "accepted"]].to_numpy().tolist() == [[0, 1, 0], [1, 2, 0.99]]
    wider = result.tune("exact", amounts=[1], days=[1]).rules
    assert len(tieout.run(wider, books=books(), bank=bank()).unmatched("bank")) == 1

    assert result.statement.set_index("heading").loc["Unexplained", "amount"] == 0
    assert sorted(result.statement_items["amount"]) == [-0.99, 1.25, 5.5, 7, 7, 12]
    result.to_excel(tmp_path / "march.xlsx")
    assert "Unmatched" in openpyxl.load_workbook(tmp_path / "march.xlsx", read_only=True).sheetnames
    assert result.id is None and not len(tieout.open().of("shop"))
    assert result.rows["amount"].iloc[0] == Decimal("0.3")


def test_mistakes_are_named(result, tmp_path):
    mistakes = {
        "Choose from: books, bank": lambda: result.unmatched("ledger"),
        "No row 'v' is open": lambda: result.why_not("v"),
        "Give one row": lambda: result.why_not(result.unmatched("books")),
        "share no column": lambda: tieout.match(bank()[["when"]], bank()),
        "must end in .xlsx": lambda: result.to_excel(tmp_path / "march.csv"),
        "no roll-up 'Region'": lambda: result.by_location("Region"),
        "has no column 'amount'": lambda: tieout.run(RULES, books=books(), bank=bank()[["ref", "when"]]),
        "has none for: bank": lambda: tieout.run(RULES, books=books()),
        "Cannot read": lambda: tieout.match(tmp_path / "none.csv", bank()),
        "is a Series": lambda: tieout.match(bank()["ref"], bank()),
        "Give two": lambda: tieout.match(bank()),
    }
    for message, mistake in mistakes.items():
        with pytest.raises(tieout.TieoutError, match=message):
            mistake()


@pytest.mark.slow
def test_a_run_on_polars_frames_loads_no_store_and_no_charts():
    script = f"""import sys, polars, tieout
rows = polars.DataFrame({{"ref": ["R1"], "amount": [1.5], "when": ["2026-03-01"]}})
assert tieout.run({RULES!r}, books=rows, bank=rows).pairs.height == 1
assert not {{"sqlalchemy", "plotly", "IPython"}} & sys.modules.keys()"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_part_payment_stands_beside_each_item_with_its_part():
    rules = RULES | {
        "stages": [stage({"keys": ["reference"], "match_mode": "allocate"}, a="books", b="bank")]
    }
    invoices = bank().iloc[:2].assign(ref="X", amount=[300, 200])
    found = tieout.run(rules, books=invoices, bank=invoices.iloc[1:].assign(amount=350.5))
    parts = found.pairs[["index_books", "index_bank", "matched_books", "matched_bank"]]
    assert parts.to_numpy().tolist() == [["v", "w", 300, 300], ["w", "w", 50.5, 50.5]]
    assert found.unmatched("books")["open_amount"].to_dict() == {"w": 149.5}
    assert list(found.allocations["amount"]) == [300, 50.5]
    assert found.aging.loc[0, ["counterparty", "total"]].tolist() == ["X", 149.5]


@pytest.mark.slow
def test_a_polars_row_is_explained_and_keeps_its_place_beside_opening_items():
    ours = pl.from_pandas(bank().reset_index(drop=True))
    result = tieout.run(
        RULES, books=ours, bank=ours[1:], opening={"books": ours[:1].with_columns(ref=pl.lit("OLD"))}
    )
    left = result.unmatched("books")
    assert dict(left.select("ref", "row").rows()) == {"OLD": None, ours["ref"][0]: 0}
    assert "row 0 of Books" in repr(result.why_not(left.filter(row=0)))
    assert result.pairs["match_id"][0] in repr(result.why(result.pairs[0]))
