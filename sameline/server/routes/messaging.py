"""The routes at which providers post messages."""

from fastapi import FastAPI

from adapters.messaging.routes import channel_routes
from sameline.server.wiring_messaging import POSTED
from sameline.system import System


def mount_messaging(app: FastAPI, system: System) -> None:
    for adapter in POSTED:
        name = adapter.rules.channel.name
        tenants = {
            tenant: (messenger, system.messaging.mailbox(tenant, name))
            for tenant, own in system.messengers.items()
            if isinstance(messenger := own.get(name), adapter)
        }
        app.include_router(channel_routes(adapter, tenants))
