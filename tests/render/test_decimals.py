"""Amounts in text files have their own currency's decimals."""

import polars as pl

from engine.render.exports import write_outputs
from tests.abroad import WITHIN_1_PCT, run_abroad


def test_one_currency_with_three_decimals_gives_no_other_a_third(tmp_path):
    a = "a1 03-02 R1 KWD 1.250\na2 03-02 R2 USD -10.50\na3 03-02 R3 JPY 15000\na4 03-02 R4 USD 0.125"
    write_outputs(run_abroad(a, "b3 03-02 R3 USD 100.00", WITHIN_1_PCT), tmp_path)
    rows, exceptions = (
        pl.read_csv(tmp_path / f"{n}.csv", infer_schema=False) for n in ("rows", "exceptions")
    )
    assert rows["amount"].to_list() == ["1.250", "-10.50", "15000", "0.125", "100.00"]
    assert rows["converted_amount"].drop_nulls().to_list() == ["100.00", "100.00"]
    assert exceptions["amount"].to_list() == ["1.250", "-10.50", "0.125"]
