"""What every command would load, loaded once. Nothing here may start polars' threads, which no fork has."""

import gc
import importlib
import sys
from contextlib import suppress

from sqlalchemy.orm import configure_mappers

from engine.model.summary import summary_from

LIBRARIES = """
    alembic.command chardet iso4217 platformdirs psycopg pytest
    sqlalchemy.dialects.postgresql sqlalchemy.dialects.sqlite
"""
OWN = """
    engine.cli.runs.run engine.cli.queue.decide engine.cli.close.log engine.ingest.passwords
    engine.render.exports engine.workflow.runs.storing engine.workflow.queue.finding
    tests.stress.disks tests.stress.processes tests.stress.writers
"""

for name in (*LIBRARIES.split(), *OWN.split()):
    importlib.import_module(name)
configure_mappers()
with suppress(ValueError):
    summary_from({})  # Its reader is built on first use.
sys.dont_write_bytecode = True  # That would count as a step, once.
gc.freeze()
gc.disable()
