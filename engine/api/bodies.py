"""A request's body, up to a limit."""

from fastapi import Request
from starlette.types import Message

from engine.errors import LimitError


def limited(request: Request, most_bytes: int) -> Request:
    """A body that says it is too long is refused unread, and one that does not say is counted."""
    declared, received = request.headers.get("content-length", "0"), 0
    too_long = LimitError(f"The body of this request can have {most_bytes:,} bytes.")
    if int(declared) > most_bytes:
        raise too_long

    async def receive() -> Message:
        nonlocal received
        message = await request.receive()
        if (received := received + len(message.get("body", b""))) > most_bytes:
            raise too_long
        return message

    return Request(request.scope, receive)
