"""What baresip can do and its Python binding does not offer, called in the C library that the binding ships.

Only functions of baresip's and libre's public headers are used, and no structure is read. This file is why the
binding is pinned to one version.
"""

import ctypes
import time
from collections import deque
from collections.abc import Callable
from ctypes import c_void_p
from importlib import import_module
from typing import TypeVar

from baresip.runtime import Runtime

T = TypeVar("T")

_SA_BYTES = 256  # More than any platform's `struct sa`.


class ExtendedRuntime(Runtime):
    def __init__(self) -> None:
        super().__init__()
        self.event_at_s = 0.0
        """When the event now being delivered happened, however long the event loop has kept it waiting."""
        binding = import_module("baresip._native")
        self._ping, self._pong = binding.lib.BP_CMD_PING, binding.lib.BP_EV_PONG
        self._jobs: deque[Callable[[], None]] = deque()
        self._c = ctypes.CDLL(binding.__file__)
        for gives_pointer in ("uag_call_find", "call_get_ua", "baresip_network"):
            getattr(self._c, gives_pointer).restype = c_void_p

    @property
    def is_running(self) -> bool:
        """Its own watchdog marks it dead if its thread ends or stops answering."""
        return self._state == "running"

    async def sender(self, call_id: str) -> str | None:
        """The address that the call's INVITE really came from; None if the call has gone."""

        def job() -> str | None:
            address, text = ctypes.create_string_buffer(_SA_BYTES), ctypes.create_string_buffer(64)
            call = self._find(call_id)
            if not call or self._c.call_msg_src(call, address) or self._c.sa_ntop(address, text, len(text)):
                return None
            return text.value.decode()

        return await self._on_sip_thread(job)

    async def refuse(self, call_id: str, status: int, reason: str, contact: str | None) -> None:
        """Refuse a ringing call with any status; the binding has only 486. An answered call is hung up."""
        headers = (f"Contact: <{contact}>\r\n" if contact else "") + "Content-Length: 0\r\n\r\n"

        def job() -> None:
            if call := self._find(call_id):
                agent = c_void_p(self._c.call_get_ua(call))
                self._c.ua_hangupf(agent, call, status, reason.encode(), b"%s", headers.encode())

        await self._on_sip_thread(job)

    async def listen_also_on(self, host: str) -> bool:
        """baresip leaves loopback out of "every address", and knows of no loopback address but 127.0.0.1."""

        def job() -> bool:
            address = ctypes.create_string_buffer(_SA_BYTES)
            return not (
                self._c.sa_set_str(address, host.encode(), 0)
                or self._c.net_add_address_ifname(c_void_p(self._c.baresip_network()), address, b"lo")
                or self._c.uag_reset_transp(False, False)
            )

        return await self._on_sip_thread(job)

    def _find(self, call_id: str) -> c_void_p:
        return c_void_p(self._c.uag_call_find(call_id.encode()))

    async def _on_sip_thread(self, job: Callable[[], T]) -> T:
        """The C library is not thread-safe. The answer to a ping is given on its thread, between two of its tasks."""
        results: list[T] = []
        self._jobs.append(lambda: results.append(job()))
        await self.cmd(self._ping)
        return results[0]

    def _on_native_event(self, ev: int, handle: int, payload: bytes | None) -> None:
        while ev == self._pong and self._jobs:
            self._jobs.popleft()()
        self._call_threadsafe(setattr, self, "event_at_s", time.monotonic())
        super()._on_native_event(ev, handle, payload)
