"""`tieout app`."""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from click import IntRange, command, option
from click.exceptions import Exit

from engine import workflow
from engine.bundled import ROOT
from engine.cli.options import StoreOptions, with_store
from engine.errors import UsageError
from engine.workflow import team

LOOPBACK = ("127.0.0.1", "localhost", "::1")


@command()
@option("--port", type=IntRange(1, 65535), help="By default, the first free one from 8501.")
@option("--host", default=LOOPBACK[0], show_default=True, help="The address to listen on.")
@option("--sign-in", type=Path, envvar="TIEOUT_SIGN_IN", help="A TOML file that sets up sign-in by OIDC.")
@with_store
def workbench(store: StoreOptions, port: int | None, host: str, sign_in: Path | None) -> None:
    """Open the workbench in a browser, and run the jobs while it is up."""
    if not sign_in and host not in LOOPBACK:
        raise UsageError(
            f"Without sign-in, anybody who can reach {host} could read and change the store. "
            f"Give --sign-in, or use one of {', '.join(LOOPBACK)}."
        )
    caller = store.caller()  # A store that cannot be opened is better reported here than on every page.
    flags = ["--server.address", host, *(["--server.port", str(port)] if port else [])]
    flags += _turn_on_sign_in(caller, sign_in.absolute()) if sign_in else []
    os.environ.update({f"TIEOUT_{name.upper()}": value for name, value in vars(store).items() if value})
    _serve(flags)


def _turn_on_sign_in(caller: "workflow.Caller", file: Path) -> list[str]:
    hosts = [f"--server.allowedHosts={host}" for host in (team.public_host(file), *LOOPBACK)]
    if not team.has_superadmin(caller.store):
        raise UsageError(
            "There is no superadmin yet. Make the first with `tieout members set EMAIL superadmin`."
        )
    os.environ[team.VARIABLE] = str(file)
    return [f"--secrets.files={file}", "--server.headless=true", *hosts]


def _serve(flags: list[str]) -> None:
    """-P keeps the working folder, which may have its own `pages` or `engine`, off the import path."""
    command = [sys.executable, "-P", "-m", "streamlit", "run", str(ROOT / "app.py"), *flags]
    if os.name == "posix":
        os.execv(sys.executable, command)
    with suppress(KeyboardInterrupt):
        raise Exit(subprocess.call(command))
