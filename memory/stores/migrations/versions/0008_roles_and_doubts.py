"""Roles for keys, who made each change, and conversations that may be a customer's."""

from memory.stores.migrations.upgrade import run_sql

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    run_sql("0008_roles_and_doubts.sql")
