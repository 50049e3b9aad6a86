"""Executing a notebook with papermill, and making of it a page that needs no network."""

import html
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import nbformat
import papermill  # type: ignore[import-untyped]
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbconvert import HTMLExporter
from plotly.offline import get_plotlyjs

from engine.bundled import NOTEBOOKS
from engine.errors import NotFoundError, TieoutError, UsageError
from engine.rules.document import did_you_mean

PAGE = """<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:">
<title>{title}</title><style>{style}</style><script>{plotly}</script></head>
<body><label for="code">Show the code</label> <input type="checkbox" id="code">
<main>{body}</main></body></html>
"""
STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2733; max-width: 1280px; margin: auto; padding: 2em }
h1, h2 { color: #1f3a5f } h2 { margin-top: 1.8em; border-bottom: 1px solid #d5dce4 }
.prompt, .anchor-link, #code:not(:checked) ~ main .input { display: none }
.input pre, .output_text pre { background: #f4f6f9; padding: .7em; overflow-x: auto; font-size: 13px }
p { overflow-wrap: anywhere } .table { overflow-x: auto; margin: .8em 0 } h3 { margin-bottom: .2em }
table { border-collapse: collapse; font-size: 13px; font-variant-numeric: tabular-nums }
th { background: #1f3a5f; color: #fff }
th, td { padding: .3em .7em; border-bottom: 1px solid #e3e8ee } td { white-space: nowrap }
td.long { white-space: normal; min-width: 30em }
@media print { label, #code { display: none } }
"""


class NotebookError(TieoutError):
    code = "NOTEBOOK_FAILED"


def execute(
    name: str, parameters: Mapping[str, object], out: Path, folder: Path, env: Mapping[str, str]
) -> None:
    """It runs in `folder`. Parameters are saved in the notebook, so a store's address goes in `env`."""
    known = sorted(path.stem for path in NOTEBOOKS.glob("*.ipynb"))
    if name not in known:
        raise NotFoundError(f"There is no notebook {name!r}. {did_you_mean(name, known)}")
    notebook = nbformat.read(NOTEBOOKS / f"{name}.ipynb", as_version=4)  # type: ignore[no-untyped-call]
    declared = next(cell.source for cell in notebook.cells if "parameters" in cell.metadata.get("tags", []))
    names = re.findall(r"^(\w+) =", declared, re.MULTILINE)
    for given in (given for given in parameters if given not in names):  # A name goes in as code.
        raise UsageError(f"The notebook {name} has no parameter {given!r}. {did_you_mean(given, names)}")
    try:
        executed = papermill.execute_notebook(
            notebook,
            None,
            dict(parameters),
            kernel_name="python3",
            progress_bar=False,
            kernel_manager_class=_this_interpreter(env),
            resources={"metadata": {"path": str(folder)}},
        )
    except papermill.PapermillExecutionError as error:
        raise NotebookError(f"The {name} notebook stopped: {error.evalue}") from None
    nbformat.write(executed, out)  # type: ignore[no-untyped-call]


def page_of(notebook: Path, title: str) -> bytes:
    body, _ = HTMLExporter(template_name="basic").from_filename(str(notebook))  # type: ignore[no-untyped-call]
    return PAGE.format(title=html.escape(title), style=STYLE, plotly=get_plotlyjs(), body=body).encode()


def _this_interpreter(env: Mapping[str, str]) -> type[AsyncKernelManager]:
    """A kernel that the user has installed under the same name may be of another environment."""

    class Kernel(AsyncKernelManager):
        def __init__(self, **options: Any) -> None:
            specs = KernelSpecManager(kernel_dirs=[])
            super().__init__(**options, kernel_spec_manager=specs, transport_encryption="auto")

        async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
            # A file in the working folder must not stand in for a library of the same name.
            await super().start_kernel(**options | {"env": {**os.environ, **env, "PYTHONSAFEPATH": "1"}})

    return Kernel
