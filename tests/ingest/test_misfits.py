import pytest

from engine.ingest.misfits import WrongSignError
from tests.reading import LEDGER, column, read

SIDES = LEDGER | {
    "amount": {"derive": {"op": "sum", "of": ["credit", "-debit"]}},
    "debit": {"type": "money"},
    "credit": {"type": "money"},
}
FLAGGED = "Date,Amount,{}\n2026-03-02,900,Debit\n2026-03-03,120,Credit\n"


def test_debits_that_are_already_negative_are_not_subtracted():
    with pytest.raises(WrongSignError, match="'Debit': every value is already negative"):
        read("Date,Debit,Credit\n2026-03-02,-900,\n2026-03-03,,120\n", SIDES)
    assert column(read("Date,Debit,Credit\n2026-03-02,900,\n2026-03-03,-900,\n", SIDES)) == ["-900", "900"]


def test_unsigned_amounts_beside_unused_flags_are_stopped():
    with pytest.raises(WrongSignError, match="'Type' marks debits and credits"):
        read(FLAGGED.format("Type"))
    assert column(read(FLAGGED.format("Card Type"))) == ["900", "120"]
    assert column(read(FLAGGED.format("Type"), {"amount": {"unsigned": "positive"}})) == ["900", "120"]
