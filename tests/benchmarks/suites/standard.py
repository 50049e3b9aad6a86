"""The standard workload from CSV, storing nothing and writing its exceptions."""

from tests.benchmarks.workload import dry_run, ledger, peer_run, standard

ROWS = (5_000, 200_000, 1_000_000)


def timings(folder, rows):
    workload = standard(folder / "standard", ledger(rows))
    yield dry_run("Tieout", workload)
    yield peer_run("datacompy PolarsCompare", "datacompy_polars", workload, "Tieout")
    yield peer_run("datacompy PandasCompare", "datacompy_pandas", workload, "Tieout")
    yield peer_run("a bare DuckDB join", "duckdb_join", workload, "Tieout")
