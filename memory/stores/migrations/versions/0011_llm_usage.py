"""What the LLM cost in each conversation, and how often it failed."""

from memory.stores.migrations.upgrade import run_sql

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    run_sql("0011_llm_usage.sql")
