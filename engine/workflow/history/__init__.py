"""Stored runs: finding them, and reading what they found."""

from typing import TYPE_CHECKING

from engine.lazy import on_first_use

if TYPE_CHECKING:
    from engine.accounting.bridge import Bridge, bridges
    from engine.explain.browse import (
        RowFilter,
        file_warnings,
        finding_rows,
        origin_of,
        own_cells,
        row_filter,
        rows_passing,
        stage_rows,
        unreadable_lines,
    )
    from engine.explain.search import MAX_FOUND, found_rows
    from engine.explain.trail import matches_of, trail
    from engine.model.run import Run
    from engine.pipeline.result import Result
    from engine.workflow.history.large import is_kept_in_blocks
    from engine.workflow.history.runs import (
        find_run,
        latest_revision,
        list_runs,
        load_manifest,
        load_result,
        runs_by_account,
        runs_with_file,
    )
    from engine.workflow.history.saved_reports import purge_saved_reports
    from engine.workflow.history.spans import DatesApartError
    from engine.workflow.history.tables import (
        exceptions_csv,
        paged_exceptions,
        rows_csv,
        rows_of_bar,
        run_bridges,
        write_run,
    )
else:
    __getattr__ = on_first_use(__name__)
