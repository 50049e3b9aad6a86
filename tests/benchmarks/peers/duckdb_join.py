"""One full join in DuckDB: no tiers, no reasons and no check on duplicates, so the practical floor."""

import sys

import duckdb

path_a, path_b, key = sys.argv[1:]
duckdb.execute(
    f"""CREATE TABLE breaks AS
    SELECT a.id AS id_a, b.id AS id_b, {key}, a.amount AS amount_a, b.amount AS amount_b,
           a.txn_date AS date_a, b.txn_date AS date_b
    FROM read_csv(?) AS a FULL JOIN read_csv(?) AS b USING ({key}, currency)
    WHERE a.amount IS DISTINCT FROM b.amount OR a.txn_date IS DISTINCT FROM b.txn_date""",
    [path_a, path_b],
)
breaks = duckdb.table("breaks")
breaks.filter("id_a IS NOT NULL AND id_b IS NOT NULL").write_csv("mismatches.csv")
breaks.filter("id_b IS NULL").write_csv("only_a.csv")
breaks.filter("id_a IS NULL").write_csv("only_b.csv")
