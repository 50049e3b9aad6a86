"""`tieout serve`."""

import socket

from click import IntRange, command, option

from engine import workflow
from engine.cli.options import StoreOptions, with_store
from engine.cli.printing import warn
from engine.errors import UsageError
from engine.workflow import team

UPLOAD_MB = 1024


@command()
@option("--port", type=IntRange(1, 65535), default=8000, show_default=True, help="The port to listen on.")
@option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@option(
    "--max-upload-mb",
    type=IntRange(1),
    default=UPLOAD_MB,
    show_default=True,
    help="The most that one request may upload.",
)
@with_store
def serve(store: StoreOptions, port: int, host: str, max_upload_mb: int) -> None:
    """Serve the HTTP API."""
    workflow.require_extra("api")
    import uvicorn

    from engine.api.app import api_for

    caller = store.caller()
    if not (team.is_loopback(host) or team.has_live_token(caller.store)):
        raise UsageError(
            f"To serve on {host}, the API needs a token. Make one with `tieout tokens issue NAME`."
        )
    with _listening(host, port) as listener:
        warn(f"Serving on {host}, port {port}. /openapi.json describes the API.")
        config = uvicorn.Config(api_for(caller, max_upload_mb * 2**20), server_header=False, ws="none")
        uvicorn.Server(config).run([listener])


def _listening(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise UsageError(f"Cannot listen on {host}, port {port}: {error.strerror}.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Or each answer waits on a delayed ACK.
    return listener
