"""pandas merges between two workbooks read with openpyxl, and a third written with it."""

import sys

import pandas as pd
from merges import reconcile

results = reconcile(*(pd.read_excel(path, engine="openpyxl") for path in sys.argv[1:]))
with pd.ExcelWriter("report.xlsx", engine="openpyxl") as workbook:
    for kind, frame in results.items():
        frame.to_excel(workbook, sheet_name=kind, index=False)
