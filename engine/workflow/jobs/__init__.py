"""Jobs that fetch files and run them, on a schedule or as they arrive."""

from typing import TYPE_CHECKING

from engine.lazy import on_first_use

if TYPE_CHECKING:
    from engine.workflow.jobs.ahead import grids_ahead, read_ahead, search_ahead
    from engine.workflow.jobs.background import start_work, work_under_way
    from engine.workflow.jobs.job import CUSTODIAN, Imap, Job, checked_job
    from engine.workflow.jobs.schedule import (
        Attempt,
        Scheduled,
        find_job,
        list_attempts,
        list_jobs,
        remove_job,
        save_job,
        standing_failures,
    )
    from engine.workflow.jobs.scheduler import jobs_in_background, run_due, run_job, run_until_stopped
else:
    __getattr__ = on_first_use(__name__)
