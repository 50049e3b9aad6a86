"""`tieout inspect` with no template, on the same rows in every format. An xls sheet ends at 65,536 rows."""

import json
import zipfile
from decimal import Decimal
from functools import partial

import polars as pl
import xlwt
from pyxlsbwriter import XlsbWriter

from tests.benchmarks.harness import PRINTED, TIEOUT, Timing
from tests.benchmarks.workload import entries, table, write_csv, write_xlsx
from tests.statement_files import WRITERS

ROWS = (5_000, 200_000)
XLS_ROWS = 65_535
ODS = "application/vnd.oasis.opendocument.spreadsheet"

amount = pl.col("amount")


def cells(frame):
    return [frame.columns, *frame.cast({"amount": pl.Float64}).iter_rows()]


def marked_up(frame, row, cell):
    lines = pl.concat([pl.DataFrame([frame.columns], frame.columns, orient="row"), frame.cast(pl.String)])
    marked = pl.concat_str(pl.format(cell, name) for name in frame.columns)
    return "\n".join(lines.select(pl.format(row, marked)).to_series())


def write_messy(frame, path):
    """A title, a footer, decimal commas with grouping, day-first dates, and debit and credit columns."""

    def german(size):
        return size.cast(pl.String).str.replace(r"\.", ",").str.replace(r"(\d)(\d{3},)", "$1.$2")

    debit, credit = pl.when(amount < 0).then(-amount), pl.when(amount > 0).then(amount)
    body = frame.with_columns(
        pl.col("txn_date").dt.strftime("%d.%m.%Y"), debit=german(debit), credit=german(credit)
    )
    footer = ";".join(frame.select(debit=german(debit.sum()), credit=german(credit.sum())).row(0))
    rows = body.drop("amount").write_csv(separator=";")
    path.write_text(f"Account statement\nJanuary\n\n{rows}Total;;;;;;{footer.replace('.', '')}\n")


def write_utf16(frame, path):
    path.write_text(frame.write_csv(separator="\t"), "utf-16")


def write_zip(frame, path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("rows.csv", frame.write_csv())


def write_xls(frame, path):
    book, day = xlwt.Workbook(), xlwt.easyxf(num_format_str="YYYY-MM-DD")
    sheet = book.add_sheet("Sheet1")
    for line, row in enumerate(cells(frame)):
        for column, value in enumerate(row):
            sheet.write(line, column, value, *([day] if frame.dtypes[column] == pl.Date else []))
    book.save(path)


def write_xlsb(frame, path):
    with XlsbWriter(str(path)) as book:
        book.add_sheet("Sheet1")
        book.write_sheet(cells(frame))


def write_ods(frame, path):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = marked_up(frame, "<table:table-row>{}</table:table-row>", cell)
    names = " ".join(
        f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text")
    )
    sheet = f'<office:spreadsheet><table:table table:name="Sheet1">{rows}</table:table></office:spreadsheet>'
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("mimetype", ODS, zipfile.ZIP_STORED)
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        body = (
            f"<office:document-content {names}><office:body>{sheet}</office:body></office:document-content>"
        )
        archive.writestr("content.xml", body)


def write_html(frame, path):
    path.write_text(
        f"<html><body><table>{marked_up(frame, '<tr>{}</tr>', '<td>{}</td>')}</table></body></html>"
    )


def write_statement(writer, frame, path):
    columns = "reference", "txn_date", (amount * 100).cast(pl.Int64), "description"
    path.write_text(writer(frame.sort("txn_date").select(columns).rows()))


FORMATS = {
    "clean.csv": write_csv,
    "messy.csv": write_messy,
    "utf16.txt": write_utf16,
    "csv.zip": write_zip,
    "book.xlsx": write_xlsx,
    "book.xls": write_xls,
    "book.xlsb": write_xlsb,
    "book.ods": write_ods,
    "html.xls": write_html,
    "rows.json": pl.DataFrame.write_json,
    "rows.ndjson": pl.DataFrame.write_ndjson,
    "rows.parquet": pl.DataFrame.write_parquet,
} | {f"statement.{name}": partial(write_statement, writer) for name, writer in WRITERS.items()}


def rows_and_total(folder):
    found = json.loads((folder / PRINTED).read_text("utf-8"))
    return found["rows"], found["invalid_rows"], Decimal(found["total"])


def timings(folder, rows):
    frame = table(entries(rows).with_columns(pl.col("cents") - 200_000).filter(pl.col("cents") != 0), "A")
    for name, write in FORMATS.items():
        if write is not write_xls or rows <= XLS_ROWS:
            write(frame, folder / name)
            command, expected = (
                [TIEOUT, "inspect", folder / name, "--json"],
                (frame.height, 0, frame["amount"].sum()),
            )
            yield Timing(
                name, [command], rows_and_total, expected, None if write is write_csv else "clean.csv"
            )
