"""The standard workload from xlsx to a full workbook. Tieout also stores the run."""

from python_calamine import CalamineWorkbook

from tests.benchmarks.harness import TIEOUT, Timing, peer
from tests.benchmarks.workload import ledger, outcome, standard

ROWS = (5_000, 200_000)


def sheets(folder):
    book = CalamineWorkbook.from_path(folder / "report.xlsx")
    return {name: book.get_sheet_by_name(name).to_python() for name in book.sheet_names}


def outcome_and_rows_shown(folder):
    cells = {cell for sheet in sheets(folder).values() for row in sheet for cell in row}
    ids = [cell for cell in cells if isinstance(cell, str) and cell[:1] in "AB" and cell[1:].isdigit()]
    return outcome(folder), len(ids)


def rows_by_sheet(folder):
    return {name: len(rows) - 1 for name, rows in sheets(folder).items()}


def timings(folder, rows):
    workload = standard(folder / "standard", ledger(rows), suffix="xlsx")
    run = workload.run("--detail", "exceptions", "--out", "out")
    expected = workload.expected, sum(workload.expected.values())
    yield Timing("Tieout", [[*run, "--workbook", "report.xlsx"]], outcome_and_rows_shown, expected)
    commands = [run, [TIEOUT, "report", "latest", "--out", "report.xlsx"]]
    yield Timing("run, and then report", commands, outcome_and_rows_shown, expected, "Tieout")
    merges = peer("pandas_openpyxl", workload.a, workload.b)
    yield Timing("pandas with openpyxl", [merges], rows_by_sheet, workload.kinds, "Tieout")
