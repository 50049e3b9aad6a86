"""A run's queue and aging, and the decisions that people make about its rows."""

from dataclasses import asdict
from decimal import Decimal
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Path, Query, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

from engine.api.bodies import limited
from engine.api.callers import Asking
from engine.api.runs import MAX_PAGE_ROWS, RunId
from engine.model.decision import Decision, Kind
from engine.model.json import as_json
from engine.render.masking import masked_json
from engine.rules import parse_document
from engine.workflow import Caller, Role, accounts, queue, require

MAX_DECISION_BYTES = 2**20

router = APIRouter(tags=["decisions"])

Amount = Annotated[str, Field(pattern=r"^-?[0-9]{1,20}(\.[0-9]{1,18})?$", examples=["400.00"])]


class DecisionBody(BaseModel, strict=True, extra="forbid"):
    """Choose `rows` or `items`, or else every open item that the other conditions find."""

    kind: Kind
    rows: Annotated[list[str], Field(description="Each as `SOURCE=ID` or `SOURCE:LINE`.")] = []
    items: Annotated[
        list[Annotated[int, Field(ge=0, lt=2**32)]], Field(description="Numbers in the queue.")
    ] = []
    stage: str | None = None
    type: Annotated[str | None, Field(description="A reason's code.")] = None
    up_to: Amount | None = None
    timing: Literal["overdue", "not_yet_due"] | None = None
    above: Annotated[
        Amount | None, Field(description="For `confirm`: the suggestions likelier than this percentage.")
    ] = None
    with_differences: Annotated[bool, Field(description="With `above`: also those whose amounts differ.")] = (
        False
    )
    runner_up: Annotated[
        int | None, Field(description="For `match`: this one, in place of a suggestion.")
    ] = None
    reason: str = ""
    owner: Annotated[str | None, Field(description="For `assign`.")] = None
    posting: Annotated[dict[str, Any] | None, Field(description="For `post`, as a posting rule has it.")] = (
        None
    )
    amount: Annotated[Amount | None, Field(description="For `allocate`: how much of the payments.")] = None
    amounts: Annotated[
        dict[str, Amount], Field(description="For `allocate`: how much to each of `rows`.")
    ] = {}
    seen: Annotated[int | None, Field(description="The queue's. A decision on its rows since is a 409.")] = (
        None
    )


class QueueBody(BaseModel):
    """A line for each open row. `next` is the offset of the following page, if there is one."""

    total: int
    next: int | None
    seen: int
    rows: list[dict[str, Any]]


_DECISION = {"required": True, "content": {"application/json": {"schema": DecisionBody.model_json_schema()}}}


@router.get("/runs/{run}/queue")
def read_queue(
    caller: Asking,
    run: RunId,
    offset: Annotated[int, Query(ge=0, lt=2**32, description="How many rows to pass over.")] = 0,
    limit: Annotated[int, Query(ge=1, le=MAX_PAGE_ROWS, description="The most rows to give.")] = 1_000,
) -> QueueBody:
    """Gives the rows that are open after people's decisions. A row's `amount` is what is open of it."""
    loaded = queue.load_queue(caller, run)
    listed = queue.list_rows(loaded, offset, limit)
    following = offset + limit if offset + limit < listed.count else None
    page = masked_json(as_json(listed.lines.drop("key", strict=False).to_dicts()))
    return QueueBody(total=listed.count, next=following, seen=loaded.seen, rows=page)


@router.post("/runs/{run}/decisions", response_model=Decision, openapi_extra={"requestBody": _DECISION})
async def make_decision(request: Request, caller: Asking, run: RunId) -> JSONResponse:
    """Decides on rows or items, as `tieout decide` does. A pairing counts in the totals after a revision."""
    require(caller, Role.ANALYST)
    body = await limited(request, MAX_DECISION_BYTES).body()
    asked = DecisionBody.model_validate(parse_document(body, "The body"))
    return _answer(await run_in_threadpool(_decided, caller, run, asked))


@router.get("/runs/{run}/decisions", response_model=list[Decision])
def read_decisions(caller: Asking, run: RunId) -> JSONResponse:
    """Gives the decisions of the run's date, and how each stands."""
    return _answer(queue.list_decisions(caller, run))


@router.post("/decisions/{number}/undo", response_model=Decision)
def undo_decision(
    caller: Asking,
    number: Annotated[int, Path(description="The decision's number.")],
    reason: Annotated[str, Query(description="Why, for the record.")] = "",
) -> JSONResponse:
    """Takes a decision back. It stays on the record."""
    return _answer(queue.undo(caller, number, reason))


@router.get("/runs/{run}/aging", response_model=list[dict[str, Any]])
def read_aging(caller: Asking, run: RunId) -> JSONResponse:
    """Gives a line for each party and currency, as `tieout aging --json` does."""
    return _answer(accounts.load_aging(caller, run).document)


@router.get("/runs/{run}/party", response_model=dict[str, Any])
def read_party(
    caller: Asking, run: RunId, name: Annotated[str, Query(description="As the aging names it.")]
) -> JSONResponse:
    """Gives one party's account: its balance, its invoices and payments, and what paid what."""
    return _answer(accounts.load_party(caller, run, name).document)


def _decided(caller: Caller, run: str, asked: DecisionBody) -> dict[str, Any]:
    """The decision, with a `note` if it confirmed something doubtful or passed something over."""
    up_to, amount, above = (
        None if each is None else Decimal(each) for each in (asked.up_to, asked.amount, asked.above)
    )
    search = queue.Search(
        asked.items or (),
        asked.rows or (),
        asked.stage,
        asked.type,
        up_to,
        asked.timing,
        above,
        asked.with_differences,
        asked.runner_up,
    )
    parts = {row: Decimal(part) for row, part in asked.amounts.items()}
    chosen = queue.chosen_rows(caller, run, asked.kind, search, parts)
    loaded, rows = chosen.queue, chosen.rows
    seen = loaded.seen if asked.seen is None else asked.seen
    request = queue.Request(asked.kind, rows, asked.reason, asked.owner, None, seen, asked.posting, amount)
    return asdict(queue.decide(caller, loaded.run.id, request)) | (
        {"note": chosen.note} if chosen.note else {}
    )


def _answer(document: object) -> JSONResponse:
    return JSONResponse(masked_json(as_json(document)))
