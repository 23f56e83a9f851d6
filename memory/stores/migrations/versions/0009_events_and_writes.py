"""Events as jobs, and the idempotency keys of writes whose outcome the customer has not been told."""

from memory.stores.migrations.upgrade import run_sql

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    run_sql("0009_events_and_writes.sql")
