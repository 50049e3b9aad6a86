import random

import polars as pl
import pytest

from engine.render.masking import masked, masked_text


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("4111111111111111", "411111******1111"),
        ("4222222222222", "422222***2222"),
        ("4111111111111111110", "411111*********1110"),
        ("2223003122003222", "222300******3222"),
        ("30569309025904", "305693****5904"),
        ("paid by 5555-5555-5555-4444.", "paid by 5555-55**-****-4444."),
        ("3782 822463 10005", "3782 82**** *0005"),
        ("4111 1111 1111 1111 12/26", "4111 11** **** 1111 12/26"),
        ("4111 1111 1111 1111 110", "4111 11** **** ***1 110"),
        ("2026 4111 1111 1111 1111", "2026 4111 11** **** 1111"),
        ("4111111111111111.0", "411111******1111.0"),
        ("x6011111111111117x 7 3530111333300000", "x601111******1117x 7 353011******0000"),
    ],
)
def test_a_card_number_is_masked_in_any_text(written, shown):
    assert masked_text(written) == shown


@pytest.mark.parametrize(
    "text",
    [
        "4111111111111112",
        "1234567812345670",
        "7623546647025330661",
        "94111111111111111000",
        "DE89 4111 1111 1111 1111 00",
        "ab4111111111111111cdef0123abcdef0123",
        "abc42222-2222-2222-abcd-0123456789ab",
        "ABC42222-2222-2222-ABCD-0123456789AB",
        "411111******1111",
        "",
    ],
)
def test_what_is_no_card_number_stays(text):
    assert masked_text(text) == text


def test_ids_that_pass_the_check_by_chance_stay_and_a_card_among_them_does_not():
    rng = random.Random(1)
    long, short = ([f"4{rng.randrange(10**n):0{n}}" for _ in range(300)] for n in (18, 15))
    notes = [f"UTR {number}" for number in short[1:]] + ["refund to 4111111111111111"]
    frame = pl.DataFrame({"transaction": long, "order": short, "^note$": notes})
    shown = masked(frame)
    assert shown[:-1].equals(frame[:-1])
    assert shown.row(-1) == (long[-1], short[-1], "refund to 411111******1111")


def test_a_columns_name_speaks_for_a_number_that_stands_alone():
    frame = pl.DataFrame(
        {"transaction_id": ["4111111111111111110"], "Card No": ["4111111111111111110"], "n": [1]}
    )
    assert masked(frame).row(0) == ("4111111111111111110", "411111*********1110", 1)
    assert masked(frame.select("n")).equals(frame.select("n"))
