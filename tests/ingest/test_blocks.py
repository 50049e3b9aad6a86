"""A file read in blocks gives the rows and the proof that it gives when read whole."""

import gc
import pickle
import random

import pytest

from engine.errors import UnreadableFileError
from engine.ingest.blocks import read_in_blocks
from engine.ingest.controls.continuity import with_continuity
from engine.ingest.questions import OpenQuestionError
from engine.ingest.read import read_source
from engine.ingest.table.fields import end_to_end
from engine.ingest.table.find import Table
from engine.rules.load import checked_template
from tests.ingest.suggest.test_layouts import READ
from tests.ingest.test_properties import as_delimited, ledger, lines_of
from tests.ledger_reports import REPORTS
from tests.reading import LEDGER, file_of, suggest_template, template_of, workbook

HEADER = "Date;Amount;Note\n"


def sent(value):
    return pickle.loads(pickle.dumps(value))


def each(function, items):
    return [sent(sent(function)(sent(item))) for item in items]


@pytest.fixture
def in_blocks(tmp_path):
    def compare(content, template=None, block_bytes=1):
        file = file_of(content)
        template = template or checked_template(suggest_template(file))
        (tmp_path / file.name).write_bytes(file.content)
        proofs, blocks = read_in_blocks(
            template, tmp_path / file.name, file.sha256, None, block_bytes, each, each
        )
        whole, rows = read_source(template, [file]), end_to_end(blocks)
        assert rows.to_dicts() == whole.rows.to_dicts()
        assert with_continuity(proofs) == whole.proofs
        return len(blocks)

    return compare


def test_no_block_stays_in_memory_once_it_has_been_read(in_blocks):
    """A command seldom looks for cycles, so a block that was in one would stay."""

    def tables():
        return {id(each): each for each in gc.get_objects() if type(each) is Table}

    of_other_tests = tables()
    gc.disable()
    try:
        assert in_blocks("id,amount\n" + "".join(f"r{n},{n}.50\n" for n in range(6))) > 1
        assert tables().keys() == of_other_tests.keys()
    finally:
        gc.enable()


@pytest.mark.parametrize("layout", [name for name, (_, text) in READ.items() if text.count("\n") > 6])
def test_a_layout_with_titles_totals_or_balances(layout, in_blocks):
    in_blocks(READ[layout][1])


@pytest.mark.parametrize("seed", range(4))
def test_a_random_table(seed, in_blocks):
    rng = random.Random(seed)
    in_blocks(as_delimited(rng, lines_of(rng, ledger(rng))), block_bytes=150)


def test_a_ledger_report_keeps_its_accounts(in_blocks):
    in_blocks(REPORTS["quickbooks desktop"])


def test_the_last_line_settles_the_first_block(in_blocks):
    text = HEADER + "03/04/2026;1.000;a\n" * 600 + "04/22/2026;2,5;Bäckerei Müller\n;600.002,5;\n"
    assert in_blocks(text.encode("cp1252"), template_of(LEDGER | {"note": {}}), 4000) == 3


def test_a_guessed_encoding_is_shown_though_only_a_later_block_reads_otherwise(in_blocks, monkeypatch):
    monkeypatch.setattr("chardet.detect", lambda *_, **__: {"encoding": "Windows-1250"})
    text = HEADER + "2026-03-02;1;Kraków\n" * 600 + "2026-03-02;1;Łódź\n"
    content, template = text.encode("cp1250"), template_of(LEDGER | {"note": {}})
    assert "Łódź" in read_source(template, [file_of(content)]).proofs[0].warnings[0]
    assert in_blocks(content, template, 4000) > 1


def test_no_cut_parts_a_narration_or_a_quoted_cell(in_blocks):
    text = (
        HEADER
        + '2026-03-02;1;a\n;;more 1\n2026-03-02;2;"b\n1;2\n3;4\n5;6\nc"\n2026-03-02;3;d\n2026-03-02;4;d;e\n'
        * 3
    )
    assert in_blocks(text, template_of(LEDGER | {"description": {"columns": ["Note"]}})) > 2


def test_a_break_in_the_balance_is_found_at_any_cut(in_blocks):
    lines = [f"2026-03-{n:02},{n}.00,{n * (n + 1) // 2}.00\n" for n in range(1, 12) if n != 5]
    for ordered in (lines, lines[::-1]):
        assert in_blocks("Date,Amount,Balance\n" + "".join(ordered)) > 2


def test_what_cannot_be_cut_is_one_block(in_blocks):
    assert in_blocks(workbook(S=[["Date", "Amount"], *[["2026-03-02", 5]] * 9])) == 1


def test_faults_are_reported_as_for_a_whole_file(in_blocks):
    with pytest.raises(OpenQuestionError, match=r"on line 2 .*--day-first"):
        in_blocks(HEADER + "03/04/2026;1;a\n" * 6, template_of())
    with pytest.raises(UnreadableFileError, match="line 8: a quote"):
        in_blocks(
            HEADER + "2026-03-02;1;a\n" * 6 + '2026-03-02;1;"a\n' + "2026-03-02;1;a\n" * 6, template_of()
        )
