"""Migrations run inside the transaction of whoever is opening the store."""

from alembic import context

context.configure(connection=context.config.attributes["connection"])
context.run_migrations()
