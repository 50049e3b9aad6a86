"""tieout app"""

import os
import subprocess
import sys
from contextlib import suppress
from typing import Annotated

import typer

from engine.bundled import ROOT
from engine.cli.options import StoreOptions, with_store
from engine.errors import UsageError

LOOPBACK = ("127.0.0.1", "localhost", "::1")


@with_store
def workbench(
    store: StoreOptions,
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="By default, the first free one from 8501.")
    ] = None,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = LOOPBACK[0],
) -> None:
    """Open the workbench in a browser."""
    if host not in LOOPBACK:
        raise UsageError(
            f"Without sign-in, anybody who can reach {host} could read and change the store. "
            f"Use one of {', '.join(LOOPBACK)}."
        )
    store.caller()  # A store that cannot be opened is better reported here than on every page.
    os.environ.update({f"TIEOUT_{name.upper()}": value for name, value in vars(store).items() if value})
    _serve(["--server.address", host, *(["--server.port", str(port)] if port else [])])


def _serve(flags: list[str]) -> None:
    """-P keeps the working folder, which may have its own `pages` or `engine`, off the import path."""
    command = [sys.executable, "-P", "-m", "streamlit", "run", str(ROOT / "app.py"), *flags]
    if os.name == "posix":
        os.execv(sys.executable, command)
    with suppress(KeyboardInterrupt):
        raise typer.Exit(subprocess.call(command))
