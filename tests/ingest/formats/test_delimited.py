import pytest

from engine.errors import LimitError, UnreadableFileError
from engine.ingest.limits import MAX_CELL_CHARS
from engine.ingest.text import guessed_text
from engine.model.frames.reading import own_column
from tests.reading import LEDGER, column, file_of, read

FIELDS = LEDGER | {"note": {}}


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ('12" pipe', '12" pipe'),
        ('"a ""b"" c"', 'a "b" c'),
        ('"a "b" c"', 'a "b" c'),
        ('"Big" Shop', '"Big" Shop'),
        (' "a, b"\t', "a, b"),
        ('"a\r\nb"', "a\nb"),
        ('""', None),
    ],
)
def test_a_quote_spoils_neither_its_cell_nor_the_next_line(written, meant):
    reading = read(f'Date,Note,Amount\n2026-03-02,{written},1\n2026-03-03,{written},"2"'.encode(), FIELDS)
    assert column(reading, "note") == [meant, meant]
    assert (column(reading), column(reading, ":line")) == (["1", "2"], ["2", "3"])


@pytest.mark.parametrize("last", ["three", '"three"', '6 inch"'])
def test_an_unclosed_quote_is_refused_at_its_line(last):
    with pytest.raises(UnreadableFileError, match="line 2: a quote"):
        read(f'Date,Amount,Note\n2026-03-02,1,"12 inch\n2026-03-03,2,two\n2026-03-04,3,{last}\n')


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", "\r\r\n"])
def test_any_line_end_counts_lines_alike(end):
    assert column(read(end.join(["", "Date,Amount", "", "2026-03-02,1", "\x1a"]).encode()), ":line") == ["4"]


def test_an_accent_far_into_the_file_decides_its_encoding():
    text = "Date;Amount;Note\n" + "2026-03-02;1;plain\n" * 15_000 + "2026-03-02;1;Bäckerei Müller, Köln\n"
    assert column(read(text.encode("cp1252"), FIELDS), "note")[-1] == "Bäckerei Müller, Köln"


def test_a_guess_at_an_old_encoding_is_shown_unless_it_reads_as_western_text():
    def warnings(note, encoding):
        text = "Date;Amount;Note\n" + f"2026-03-02;1;{note}\n" * 20
        return read(text.encode(encoding), FIELDS).proofs[0].warnings

    (warning,) = warnings("Оплата товаров по договору", "cp1251")
    assert "read as Windows-1251, which gives 'Оплата'" in warning
    assert warnings("Оплата товаров по договору", "utf-16") == ()
    assert warnings("Bäckerei Müller in Köln", "cp1252") == ()


def test_the_warning_about_an_encoding_quotes_no_part_of_a_card_number():
    text = "Statement card 4111111111111111\nDate,Amount\n" + "2026-03-02,1,Payment to the shop\n" * 30
    (warning,) = guessed_text(file_of(text.encode("cp500")))[1]
    assert "Statement card" in warning and "111" not in warning


def test_a_named_encoding_is_held_to():
    with pytest.raises(UnreadableFileError, match="not valid utf-8"):
        read("Date,Amount,Café\n".encode("cp1252"), encoding="utf-8")


def test_text_that_starts_like_compressed_bytes_is_text():
    assert column(read("x^Date^Amount\n1^2026-03-02^5\n")) == ["5"]


@pytest.mark.parametrize("stretch_bytes", [1, 63, 64, 65])
def test_quotes_are_followed_from_one_stretch_of_bytes_to_the_next(monkeypatch, stretch_bytes):
    monkeypatch.setattr("engine.ingest.formats.quotes._BYTES_AT_ONCE", stretch_bytes)
    long = "a, " * 50 + "b"
    sound = f'Date,Note,Amount\r\n2026-03-02,"{long}","1"\r\n'
    for last, note in [('"x ""y"""', 'x "y"'), ('"x\r\ny"', "x\ny"), ('6" by 8" pipe', '6" by 8" pipe')]:
        assert column(read(f"{sound}2026-03-03,{last},2\r\n".encode(), FIELDS), "note") == [long, note]


def test_a_stray_quote_is_found_a_megabyte_into_a_quoted_file():
    lines = [f'2026-03-02,"{"a, b " * 200}{number}",1\r\n' for number in range(1_100)]
    text = "Date,Note,Amount\r\n" + "".join(lines) + '2026-03-03,12" pipe,2\r2026-03-04,6" pipe,3\r\n'
    assert column(read(text.encode(), FIELDS), "note")[-3:] == [f"{'a, b ' * 200}1099", '12" pipe', '6" pipe']


@pytest.mark.parametrize("cell", ["a" * (MAX_CELL_CHARS + 1), '"' + "a\n" * MAX_CELL_CHARS + '"'], ids=len)
def test_too_long_a_cell_is_refused(cell):
    with pytest.raises(LimitError, match="line 2, column B"):
        read(f"Date,Note,Amount\n2026-03-02,{cell},1\n", FIELDS)


def test_a_file_that_ends_in_half_a_character_is_refused():
    with pytest.raises(UnreadableFileError, match="not valid utf-8"):
        read(("Date,Amount,Note\n" + "2026-03-02,1,Café Müller é\n" * 50).encode()[:-2], FIELDS)


def test_a_second_byte_order_mark_is_no_part_of_the_first_header():
    rows = read(file_of('\ufeff\ufeff"Date","Amount"\n"2026-03-01","1.50"\n'.encode())).rows
    assert own_column("Date") in rows.columns


def test_a_file_that_is_marked_as_utf8_and_is_not_is_refused():
    text = "Date,Amount,Note\n" + "2026-03-02,1,Rent\n" * 500 + "2026-03-03,2,Müller\n"
    with pytest.raises(UnreadableFileError, match="marked as UTF-8"):
        read(b"\xef\xbb\xbf" + text.encode("cp1252"), FIELDS)
