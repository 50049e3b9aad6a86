"""What the server refuses, and what it tells the browser to refuse."""

from dataclasses import dataclass
from urllib.parse import urlsplit

import streamlit as st
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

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

        foreign = scope["type"] == "http" and not _is_allowed(Headers(scope=scope).get("host", ""))
        answer = PlainTextResponse("Tieout is not served under that name.", 400) if foreign else self.app
        await answer(scope, receive, send_with_headers)


def _is_allowed(host: str) -> bool:
    try:
        return urlsplit(f"//{host}").hostname in st.get_option("server.allowedHosts")
    except ValueError:
        return False
