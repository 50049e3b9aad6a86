"""Closing a period: its reports, its sign-off and its evidence."""

from typing import TYPE_CHECKING

from engine.lazy import on_first_use

if TYPE_CHECKING:
    from engine.audit.pack import NOT_REPLAYED, PAGE, Pack
    from engine.audit.recheck import control_totals, recheck_matches
    from engine.audit.verify import Verification, verify_pack, verify_records
    from engine.model.entry import DATE_ORDERS, LAYOUTS, JournalExport, JournalFormat
    from engine.model.run import Period
    from engine.workflow.close.evidence import (
        VerificationError,
        gather,
        pack_zip,
        run_notebook,
        verify_run,
        write_pack,
    )
    from engine.workflow.close.exports import (
        PendingJournal,
        discard_export,
        empty_journal_file,
        export_journal,
        exported_file,
        journal_exports,
        pending_journal,
    )
    from engine.workflow.close.integrity import Event, audit_log, back_up, check_store, key_notes, rekey
    from engine.workflow.close.months import load_close, months_to_close
    from engine.workflow.close.periods import approve, period_of, prepare, reopen
    from engine.workflow.close.reports import (
        journal_csv,
        load_report,
        workbook,
        workbook_into,
        write_workbook,
    )
    from engine.workflow.close.trial_balance import take_trial_balance
    from engine.workflow.close.worksheets import import_worksheet, worksheet
else:
    __getattr__ = on_first_use(__name__)
