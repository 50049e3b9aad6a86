"""What the server refuses, and what it tells the browser to refuse."""

from dataclasses import dataclass

import streamlit as st
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from engine.api.loopback import host_in, is_local
from engine.workflow.sign_in import has_sign_in

# Whatever text gets onto a page, the browser fetches nothing from another host.
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self' 'unsafe-inline' 'unsafe-eval' blob: data:; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


@dataclass(frozen=True)
class Guard:
    """Streamlit holds only its WebSocket to `server.allowedHosts`. This holds downloads and uploads too."""

    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        await (_refusal(scope) or self.app)(scope, receive, send_with_headers)


def _refusal(scope: Scope) -> ASGIApp | None:
    """However the server was started, without sign-in it answers this machine alone."""
    if scope["type"] == "lifespan":
        return None
    if host_in(Headers(scope=scope)) not in st.get_option("server.allowedHosts"):
        answer = PlainTextResponse("Tieout is not served under that name.", 400)
    elif not (has_sign_in() or is_local(scope)):
        answer = PlainTextResponse("Without sign-in, Tieout serves only the machine that it runs on.", 403)
    else:
        return None
    return answer if scope["type"] == "http" else WebSocketClose()
