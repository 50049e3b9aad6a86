"""pandas merges, with a JSON payload for each match and each exception in SQLite."""

import sqlite3
import sys

import pandas as pd
from merges import reconcile

results = reconcile(*(pd.read_csv(path, engine="pyarrow") for path in sys.argv[1:]))
with sqlite3.connect("store.db") as store:
    store.execute("CREATE TABLE results (id INTEGER PRIMARY KEY, kind TEXT, payload TEXT)")
    for kind, frame in results.items():
        payloads = frame.to_json(orient="records", lines=True, date_format="iso").splitlines()
        store.executemany("INSERT INTO results (kind, payload) VALUES (?, ?)", ((kind, p) for p in payloads))
