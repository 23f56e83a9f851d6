"""Dates of birth, provisional customers, and pairs of customers who are known to be two people."""

from memory.stores.migrations.upgrade import run_sql

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    run_sql("0010_households.sql")
