"""The store that Tieout 0.1.0 made with `format_1/make.py`, on either kind of database."""

import shutil
import tarfile
from pathlib import Path

from alembic import command
from alembic.config import Config
from sqlalchemy import MetaData, create_engine, make_url

from engine.store.database import MIGRATIONS

ARCHIVE = Path(__file__).with_name("format_1") / "store.tar.xz"


def unpack_released(folder):
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(folder, filter="data")
    return folder


def copy_released(released, url):
    """Puts the unpacked store into an empty database, still in format 1."""
    if (url := make_url(url)).drivername == "sqlite":
        shutil.copy(released / "tieout.db", url.database)
        return
    source = create_engine(f"sqlite:///{released / 'tieout.db'}")
    (tables := MetaData()).reflect(source)
    with source.connect() as rows, create_engine(url).begin() as target:
        config = Config(attributes={"connection": target})
        config.set_main_option("script_location", str(MIGRATIONS))
        command.upgrade(config, "0001")
        target.exec_driver_sql("DELETE FROM tenant")
        target.exec_driver_sql("SET LOCAL TIME ZONE 'UTC'")
        for table in (each for each in tables.sorted_tables if each.name != "alembic_version"):
            for row in rows.execute(table.select()).mappings():
                target.execute(table.insert().values(row))
    source.dispose(), target.engine.dispose()
