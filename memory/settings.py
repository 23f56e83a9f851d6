"""What memory needs to know of a tenant, with the `memory:` section of agent.yaml."""

from dataclasses import dataclass, field
from datetime import UTC, tzinfo

from croniter import croniter
from pydantic import BaseModel, ConfigDict, Field, field_validator

MAX_DAYS = 36_500


class PromotionPolicy(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    window_days: int = Field(7, ge=1, le=MAX_DAYS)
    """How far back promotion looks."""
    similarity: float = Field(0.85, gt=0, le=1)
    """The cosine above which two statements count as saying the same thing."""
    min_episodes: int = Field(2, ge=1)
    """In how many episodes a request must be made to count as a habit. A stated preference needs only one."""
    schedule: str = "0 3 * * *"
    """When promotion and retention run: a cron expression, in the tenant's time zone."""
    archive: bool = False
    """Take an episode out of recall once a fact has been made from it."""

    @field_validator("schedule")
    @classmethod
    def _is_cron(cls, schedule: str) -> str:
        if len(schedule.split()) != 5 or not croniter.is_valid(schedule, strict=True):
            raise ValueError('write a cron expression of five fields, such as "0 3 * * *" for 03:00 each night')
        return schedule


class MemoryPolicy(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    log_days: int = Field(90, ge=0, le=MAX_DAYS)
    """How long the conversation log is kept. With 0, a conversation's turns go once its episode is written."""
    episode_days: int = Field(90, ge=1, le=MAX_DAYS)
    """How long an episode is kept, from when it was written or imported."""
    deleted_days: int = Field(30, ge=0, le=MAX_DAYS)
    """How long reset episodes and facts, and replaced facts, stay in the database before they are purged."""
    block_tokens: int = Field(400, ge=50, le=100_000)
    """The most that one MEMORY block may take of a prompt."""
    promotion: PromotionPolicy = PromotionPolicy()


@dataclass(frozen=True)
class MemorySettings:
    policy: MemoryPolicy = field(default_factory=MemoryPolicy)
    timezone: tzinfo = UTC
    country: str = "GB"
    consent_required: bool = True
