from pydantic import Field

from gateway.settings import GatewaySettings


class MessagingSettings(GatewaySettings):
    burst_wait_s: float = Field(1.5, ge=0, le=60)
    """How long after a message to wait for another, so that both get one answer."""
    thread_quiet_s: float = Field(1800, gt=0, le=7 * 86_400)
    """After this much silence a thread's conversation ends, and becomes an episode."""
    max_message_turns: int = Field(32, ge=1)
    """Messages being answered at once on this node."""
