"""The parts of a running gateway that its routes use."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from adapters.phone.sip.server import SipServer
from gateway.channel import Dialer
from gateway.channel.messaging import Messenger
from gateway.messaging.service import Messaging
from gateway.node import Node
from gateway.tenant import Tenant
from memory.recall.invalidation import ChangeListener
from sameline.demo_inbox import DemoInbox
from sameline.settings import Settings
from sameline.telemetry.metrics import Metrics


@dataclass(frozen=True)
class System:
    """A running gateway, less its HTTP server."""

    node: Node
    tenants: dict[str, Tenant]
    settings: dict[str, Settings] = field(repr=False)
    admin_tokens: dict[str, set[str]] = field(repr=False)
    dialers: dict[str, Dialer]
    messaging: Messaging
    messengers: Mapping[str, Mapping[str, Messenger]]
    """By tenant, and then by channel: those that are turned on."""
    changes: ChangeListener
    metrics: Metrics
    sip: SipServer | None
    demo: DemoInbox | None
    vital_parts: dict[str, Callable[[], bool]]
    """By name: whether it still works."""
