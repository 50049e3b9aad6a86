"""Starting a run, and reading it."""

import json
from collections.abc import Iterator
from contextlib import ExitStack
from datetime import date, datetime
from tempfile import TemporaryFile
from typing import IO, Annotated, Any

from fastapi import APIRouter, Path, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, BeforeValidator
from starlette.datastructures import UploadFile

from engine.api.bodies import limited
from engine.api.callers import Asking
from engine.errors import UsageError
from engine.model.input_file import InputFile
from engine.model.run import Run
from engine.render.exports import masked_summary
from engine.render.masking import masked, masked_text
from engine.workflow import Role, accounts, checked_name, require, runs
from engine.workflow.close import workbook_into
from engine.workflow.history import find_run, paged_exceptions
from engine.workflow.setup import stored_rule_set, unlocked

MAX_FILES, MAX_PAGE_ROWS = 200, 10_000
CHUNK_BYTES = 2**20
XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
_BINARY = {"type": "string", "format": "binary"}
_OPENING_FILES = {"type": "object", "additionalProperties": _BINARY}
_FILES = _OPENING_FILES | {"minProperties": 1}
OPENING = ":opening"  # It ends the field of a source's opening items.
RATES = ":rates"  # the field of a file of exchange rates
PASSWORD, MAX_PASSWORDS = "password", 10  # A field of text, which opens the files that are locked.

Uploads = dict[str, list[InputFile]]

router = APIRouter(tags=["runs"])

RunId = Annotated[str, Path(description="Its id, or `latest`.", examples=["latest"])]
RuleSetName = Annotated[str, Query(description="A stored rule set.", examples=["demo"])]
DatesApart = Annotated[bool, Query(description="The files have no dates in common, and do belong together.")]
Balances = Annotated[
    list[str],
    Query(
        alias="balance", default_factory=list, description="A closing balance, as `SOURCE=AMOUNT`. Repeat it."
    ),
]
# Left to itself, pydantic takes a number such as 0 for a day.
Day = Annotated[
    date | None,
    BeforeValidator(lambda text: text and date.fromisoformat(text)),
    Query(alias="date", description="The run's date."),
]


class RunBody(BaseModel):
    """`status` is completed or gate_failed. `summary` is what the command line writes as summary.json."""

    id: str
    rule_set: str
    account: str
    day: date
    revision: int
    state: str
    status: str
    actor: str
    at: datetime
    summary: dict[str, Any]


class Exceptions(BaseModel):
    """Each has the columns of exceptions.csv. `next` is the offset of the following page, if there is one."""

    total: int
    next: int | None
    exceptions: list[dict[str, Any]]


@router.post(
    "/runs",
    openapi_extra={"requestBody": {"required": True, "content": {"multipart/form-data": {"schema": _FILES}}}},
)
async def start_run(
    request: Request,
    caller: Asking,
    rule_set: RuleSetName,
    balances: Balances,
    day: Day = None,
    account: Annotated[str, Query(description="Which account, where one rule set serves several.")] = "",
    dates_apart: DatesApart = False,
) -> RunBody:
    """Runs a stored rule set. Each file's field is its source's name. The same request twice is one run."""
    require(caller, Role.ANALYST)  # The use case would say so too, but only after the upload.
    rules = await run_in_threadpool(stored_rule_set, caller, rule_set)
    typed, (files, opening) = _by_source(balances), await _files(request)
    rates = _rates_among(files)
    asked = runs.RunRequest(
        rules, files, day, account, dates_apart=dates_apart, balances=typed, opening=opening, rates=rates
    )
    return _described((await run_in_threadpool(runs.start_run, caller, asked)).run)


@router.post(
    "/runs/{run}/revisions",
    openapi_extra={"requestBody": {"content": {"multipart/form-data": {"schema": _OPENING_FILES}}}},
)
async def revise_run(request: Request, caller: Asking, run: RunId, balances: Balances) -> RunBody:
    """Runs a date's files again with today's decisions, and with any balances and opening files given."""
    require(caller, Role.ANALYST)
    found = await run_in_threadpool(find_run, caller, run)
    typed, (files, opening) = _by_source(balances), await _files(request)
    rates = _rates_among(files)
    for field in files:
        raise UsageError(
            f"A revision takes only opening files, as SOURCE{OPENING}, and {field[:60]!r} is none. "
            "For other files, start a run with the same date."
        )
    return _described(
        await run_in_threadpool(
            runs.revise_run, caller, found.id, balances=typed, opening=opening, rates=rates
        )
    )


@router.get("/runs/{run}")
def read_run(caller: Asking, run: RunId) -> RunBody:
    """Gives a run, with its summary."""
    return _described(find_run(caller, run))


@router.get("/runs/{run}/exceptions")
def read_exceptions(
    caller: Asking,
    run: RunId,
    offset: Annotated[int, Query(ge=0, description="How many exceptions to pass over.")] = 0,
    limit: Annotated[int, Query(ge=1, le=MAX_PAGE_ROWS, description="The most to give.")] = 1_000,
) -> Exceptions:
    """Gives a page of exceptions, as the run left them. Amounts are decimal strings."""
    table = paged_exceptions(caller, run)
    page, end = masked(table.page(offset, limit)), offset + limit
    return Exceptions(
        total=table.height, next=end if end < table.height else None, exceptions=json.loads(page.write_json())
    )


@router.get("/runs/{run}/statements")
def read_statements(caller: Asking, run: RunId) -> list[dict[str, Any]]:
    """Gives the run's reconciliation statements with their items, as `tieout statement --json` does."""
    documents = (accounts.statement_document(caller, each) for each in accounts.load_statements(caller, run))
    return [
        each
        | {"explanations": list(map(masked_text, each["explanations"]))}
        | {"items": {line: json.loads(items.write_json()) for line, items in each["items"].items()}}
        for each in documents
    ]


@router.get(
    "/runs/{run}/report", response_class=Response, responses={200: {"content": {XLSX: {"schema": _BINARY}}}}
)
def fetch_report(caller: Asking, run: RunId) -> Response:
    """Gives the run's workbook, with the decisions made so far."""
    found = find_run(caller, run)
    with ExitStack() as unless_made:
        file = unless_made.enter_context(TemporaryFile())
        workbook_into(caller, found.id, file)
        unless_made.pop_all()
    headers = {
        "Content-Disposition": f'attachment; filename="tieout-{found.day}-{found.id}.xlsx"',
        "Content-Length": str(file.tell()),
    }
    return StreamingResponse(_chunks(file), headers=headers, media_type=XLSX)


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        yield from iter(lambda: file.read(CHUNK_BYTES), b"")


def _by_source(balances: list[str]) -> dict[str, list[str]]:
    typed: dict[str, list[str]] = {}
    for source, sign, amount in (each.partition("=") for each in balances):
        if not sign:
            raise UsageError(f"The balance {source[:60]!r} names no source. Write it such as books=7334.75.")
        typed.setdefault(source, []).append(amount)
    return typed


async def _files(request: Request) -> tuple[Uploads, Uploads]:
    """By source: its files, and those of its opening items."""
    files: Uploads = {}
    opening: Uploads = {}
    async with limited(request, request.app.state.max_upload_bytes).form(
        max_files=MAX_FILES, max_fields=MAX_FILES
    ) as form:
        passwords = [each for each in form.getlist(PASSWORD) if isinstance(each, str)]
        for source, upload in form.multi_items():
            if source == PASSWORD and isinstance(upload, str):
                continue
            if not isinstance(upload, UploadFile):
                raise UsageError(f"The field {source[:60]!r} is not a file. Options go in the query string.")
            name = checked_name(upload.filename or source, "file")
            kind = opening if source.endswith(OPENING) else files
            file = await run_in_threadpool(
                unlocked, InputFile(name, await upload.read()), passwords[:MAX_PASSWORDS]
            )
            kind.setdefault(source.removesuffix(OPENING), []).append(file)
    return files, opening


def _rates_among(files: Uploads) -> InputFile | None:
    """Takes it out of the sources' files."""
    given = files.pop(RATES, [])
    if given[1:]:
        raise UsageError(f"A run takes one file as {RATES}. Put them in one zip, or in the stored table.")
    return next(iter(given), None)


def _described(run: Run) -> RunBody:
    return RunBody(**vars(run) | {"summary": masked_summary(run.summary)})
