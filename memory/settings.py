"""What memory needs to know of a tenant."""

from dataclasses import dataclass, field
from datetime import UTC, tzinfo

from memory.retention_policy import MemoryPolicy


@dataclass(frozen=True)
class TenantMemory:
    policy: MemoryPolicy = field(default_factory=MemoryPolicy)
    timezone: tzinfo = UTC
    country: str = "GB"
    consent_required: bool = True
