"""Random tables in random dialects read back exactly, and damaged files never crash."""

import contextlib
import csv
import io
import json
import random
from datetime import date, timedelta
from decimal import Decimal

import pandas as pd
import pytest

from engine.errors import TieoutError
from engine.ingest.read import frame_file
from tests.reading import gaps, inspected, read, workbook, zipped

NOTES = [
    "Café Müller",
    'the "Mill"',
    "a, b; c|d",
    "two\nlines",
    '12" pipe',
    "NA",
    "=1+1",
    "007",
    "Total Wine",
]
DATE_FORMATS = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y %H:%M", "%d-%b-%y", "%B %d, %Y", "%Y%m%d"]
MARKS = [(".", ""), (".", ","), (".", "'"), (",", ""), (",", "."), (",", " "), (",", "\xa0")]
SIGNS = [("{}", "-{}"), ("{}", "({})"), ("{}", "{}-"), ("{} Cr", "{} Dr"), ("+{}", "−{}"), ("€{}", "-€{}")]


def ledger(rng):
    """The first day is the 20th, which settles day and month, and amounts go both ways."""
    days = [date(2026, 3, 20) + timedelta(n * rng.randrange(30)) for n in range(rng.randint(2, 25))]
    return [
        (
            day,
            f"{n:05}",
            rng.choice(NOTES),
            Decimal(rng.randrange(1, 10 ** rng.randint(2, 9))).scaleb(-2) * (-1) ** n,
        )
        for n, day in enumerate(days)
    ]


def lines_of(rng, rows):
    (mark, group), signs, day_format = rng.choice(MARKS), rng.choice(SIGNS), rng.choice(DATE_FORMATS)
    is_split = rng.random() < 0.4

    def money(amount):
        figures = f"{abs(amount):,f}".translate({ord(","): group, ord("."): mark})
        return (
            ([figures, ""] if amount < 0 else ["", figures])
            if is_split
            else [signs[amount < 0].format(figures)]
        )

    header = ["Date", "Reference", "Description", *(["Debit", "Credit"] if is_split else ["Amount"])]
    lines = [
        header,
        *([day.strftime(day_format), ref, note, *money(amount)] for day, ref, note, amount in rows),
    ]
    if rng.random() < 0.3:
        lines.insert(rng.randint(2, len(lines)), rng.choice([header, [""] * len(header)]))
    if rng.random() < 0.5:
        lines.append(["Total", "", "", *money(sum(row[3] for row in rows))])
    order = rng.sample(range(len(header)), len(header))
    titles = rng.sample(
        [["Corner Shop"], ["Account", "12345678"], [], ["From", "01/03/2026"]], rng.randint(0, 4)
    )
    return titles + [[line[at] for at in order] for line in lines]


def as_delimited(rng, lines):
    dialect = {
        "delimiter": rng.choice(",;\t|"),
        "quoting": rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        "lineterminator": rng.choice(["\n", "\r\n"]),
    }
    csv.writer(text := io.StringIO(), **dialect).writerows(lines)
    return text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"]))


@pytest.mark.parametrize("seed", range(40))
def test_a_random_table_reads_back_exactly(seed):
    rng = random.Random(seed)
    rows = ledger(rng)
    lines = lines_of(rng, rows)
    reading = inspected(
        workbook(S=[[f" {c}" if c[:1] == "=" else c for c in line] for line in lines])
        if seed % 5 == 0
        else as_delimited(rng, lines)
    )
    assert reading.rows.select("txn_date", "reference", "description", "amount").rows() == rows
    assert not any(gaps(reading))


def sound_file(rng):
    lines = lines_of(rng, ledger(rng)[:5])
    records = [{"date": "2026-03-02", "amount": 1.5, "by": {"names": [{"a": 1}]}}] * 3
    return rng.choice([
        lambda: as_delimited(rng, lines),
        lambda: as_delimited(rng, lines),
        lambda: workbook(S=lines),
        lambda: zipped({"a.csv": as_delimited(rng, lines)}),
        lambda: json.dumps({"data": records}).encode(),
        lambda: ("<table>" + "".join("<tr><td>" + "<td>".join(line) for line in lines)).encode(),
        lambda: frame_file("f", pd.DataFrame(records)).content,
    ])()  # fmt: skip


def damaged(rng, content):
    content = bytearray(content)
    for _ in range(rng.randint(1, 6)):
        at = rng.randrange(len(content) + 1)
        insert = rng.choice([b"", rng.randbytes(1), b'"', b"\r", b"\n", b",", b"\0", b"9" * 40, b"[", b"-"])
        content[at : at + rng.choice([0, 1, 1, 1, 20, 2000])] = insert
    return bytes(content)


@pytest.mark.parametrize("seed", range(60))
def test_a_damaged_file_gives_rows_or_a_message(seed):
    rng = random.Random(seed)
    content = damaged(rng, sound_file(rng))
    for reader in (read, inspected):
        with contextlib.suppress(TieoutError):
            reading = reader(content)
            assert reading.rows.height == sum(proof.rows for proof in reading.proofs)
