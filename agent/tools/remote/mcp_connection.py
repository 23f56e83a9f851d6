"""One connection to an MCP server, made again whenever it is lost. Importing this takes a second."""

import asyncio
import json
import logging
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any, cast

import anyio
import httpx2
from anyio.streams.memory import MemoryObjectReceiveStream
from mcp import Client, StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError
from mcp.types import CallToolResult, EmbeddedResource, RequestParamsMeta

from agent.tools.decorator import OutcomeUnknown, ToolFailed
from agent.tools.remote.declared import MAX_TIMEOUT_S
from agent.tools.remote.http_request import trusted_certificates
from agent.tools.remote.mcp_tools import ErrorResult, McpEndpoint, Offer
from agent.tools.remote.results import MAX_RESULT_BYTES
from memory.stores.retries import Backoff

log = logging.getLogger(__name__)

CONNECT_S = 60.0
LIST_EVERY_S = 15.0
"""Asking for its tools shows both that a server is alive and what has changed."""
SHORTEST_PAUSE_S = 0.25
LONGEST_PAUSE_S = 15.0
MAX_PAGES = 100
MAX_MESSAGE_BYTES = 4 * MAX_RESULT_BYTES
"""A result often comes twice over, as text and as structure, and a list of tools may be long."""


class Connection:
    def __init__(self, endpoint: McpEndpoint, on_offers: Callable[[], None] = lambda: None) -> None:
        """Begins to connect. `on_offers` is called whenever the server's tools have changed."""
        # The SDK's log quotes messages that it cannot read, and they may be about a customer.
        logging.getLogger("mcp").setLevel(logging.CRITICAL)
        self.offers: Mapping[str, Offer] | None = None
        self.fault: str | None = None
        """Why the server cannot be reached."""
        self.tried = asyncio.Event()
        """Set while it is connected, or has failed to be."""
        self._endpoint = endpoint
        self._on_offers = on_offers
        self._client: Client | None = None
        self._has_exited: Callable[[], bool] = lambda: False
        self._refusal: int | None = None
        self._wanted = asyncio.Event()
        # Cancelling a task would cut short the SDK's stopping of the server's process, and a scope does not.
        self._scope = anyio.CancelScope()
        self._task = asyncio.create_task(self._keep())

    async def close(self) -> None:
        self._scope.cancel()
        await asyncio.wait([self._task])

    async def call(self, name: str, arguments: dict[str, Any], meta: dict[str, Any], *, repeatable: bool) -> str:
        """It is sent a second time only if it is `repeatable`, or if the server says that it did not take it."""
        again = True
        while True:
            client = await self._connected()
            try:
                return _text_of(await client.call_tool(name, arguments, meta=cast(RequestParamsMeta, meta)))
            except (ConnectionClosedError, SessionNotFoundError) as error:
                self._doubt()
                if not (again and (repeatable or isinstance(error, SessionNotFoundError))):
                    raise OutcomeUnknown(f"the MCP server {self._endpoint.name} gave no whole answer") from None
                again = False
            except MCPError as error:
                raise ToolFailed(f"the MCP server {self._endpoint.name} refused it (error {error.code})") from None

    async def _connected(self) -> Client:
        if self._client is None or self._has_exited():
            self._doubt()
        if not self._task.done():
            await self.tried.wait()
        if self._client is None:
            raise ToolFailed(f"the MCP server {self._endpoint.name} is away", "It is not available just now.")
        return self._client

    def _doubt(self) -> None:
        """Have the connection tried now. Calls wait for the outcome."""
        self.tried.clear()
        self._wanted.set()

    async def _keep(self) -> None:
        failures = 0
        with self._scope:
            while True:
                try:
                    await self._hold()
                except Exception as error:
                    fault, was_up = self._explain(error), self.offers is not None and self.fault is None
                if self.fault is None:
                    log.warning("The MCP server %s is away: %s. It will be tried again.", self._endpoint.name, fault)
                self.fault, failures = fault, 1 if was_up else failures + 1
                pause_s = max(Backoff(SHORTEST_PAUSE_S, LONGEST_PAUSE_S).pause_s(failures), SHORTEST_PAUSE_S)
                if not was_up:
                    self._wanted.clear()
                    self.tried.set()
                await asyncio.sleep(SHORTEST_PAUSE_S)
                await self._rest(pause_s - SHORTEST_PAUSE_S)

    async def _hold(self) -> None:
        """Ends only by raising."""
        self._refusal = None
        with anyio.fail_after(CONNECT_S) as deadline:
            async with Client(self._transport(), cache=None, validate_tool_results=False) as client:
                try:
                    while True:
                        await self._list(client)
                        if self.fault:
                            log.warning("The MCP server %s is back.", self._endpoint.name)
                        self._client, self.fault = client, None
                        self._wanted.clear()
                        self.tried.set()
                        # A server that does one thing at a time may be busy with a slow tool.
                        deadline.deadline = anyio.current_time() + LIST_EVERY_S + MAX_TIMEOUT_S
                        await self._rest(LIST_EVERY_S)
                finally:
                    self._client = None

    async def _rest(self, seconds: float) -> None:
        with anyio.move_on_after(seconds):
            await self._wanted.wait()

    async def _list(self, client: Client) -> None:
        offers: dict[str, Offer] = {}
        cursor = None
        for _ in range(MAX_PAGES):
            page = await client.list_tools(cursor=cursor)
            offers |= {tool.name: Offer(tool.description or "", tool.input_schema) for tool in page.tools}
            if not (cursor := page.next_cursor):
                break
        if offers != self.offers:
            self.offers = offers
            self._on_offers()

    @asynccontextmanager
    async def _transport(self) -> AsyncIterator[Any]:
        endpoint = self._endpoint
        async with AsyncExitStack() as stack:
            if endpoint.url:
                http = httpx2.AsyncClient(
                    headers={"Accept-Encoding": "identity", **dict(endpoint.headers)},
                    timeout=httpx2.Timeout(None, connect=5),
                    verify=await asyncio.to_thread(trusted_certificates),
                    event_hooks={"response": [self._inspect]},
                )
                await stack.enter_async_context(http)
                yield await stack.enter_async_context(
                    streamable_http_client(
                        endpoint.url,
                        http_client=http,
                        max_sse_event_size=MAX_MESSAGE_BYTES,
                        keep_open_on_network_error=True,
                    )
                )
            else:
                program, *words = endpoint.command
                server = StdioServerParameters(command=program, args=words, env=dict(endpoint.env), cwd=endpoint.folder)
                streams = await stack.enter_async_context(stdio_client(server))
                output = cast(MemoryObjectReceiveStream[Any], streams[0])
                self._has_exited = lambda: not output.statistics().open_send_streams
                yield streams

    async def _inspect(self, response: httpx2.Response) -> None:
        if response.request.method == "POST":
            self._refusal = response.status_code if response.is_error else None
            response.stream = _Bounded(cast(httpx2.AsyncByteStream, response.stream))

    def _explain(self, error: BaseException) -> str:
        """Without the error's own words, which may hold the URL and its secret."""
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, TimeoutError):
            return "it did not answer in time"
        if self._refusal:
            return f"it answered with HTTP {self._refusal}"
        if self._endpoint.url:
            return f"it cannot be reached ({type(error.__cause__ or error).__name__})"
        if isinstance(error, OSError):
            return f"its command cannot be run ({error.strerror})"
        return f"its program stopped, or does not speak MCP ({type(error).__name__})"


class _Bounded(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream) -> None:
        self._stream = stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._stream:
            if (size := size + len(chunk)) > MAX_MESSAGE_BYTES:
                raise httpx2.ReadError(f"The answer is over {MAX_MESSAGE_BYTES:,} bytes.")
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()


def _text_of(result: CallToolResult) -> str:
    """Its structure as JSON if it has one, or else its text. Pictures and sound are left out."""
    parts = [each.resource if isinstance(each, EmbeddedResource) else each for each in result.content]
    text = "\n".join(words for each in parts if (words := getattr(each, "text", "")))
    if result.is_error:
        raise ErrorResult(text[:MAX_RESULT_BYTES], result.structured_content)
    if (structure := result.structured_content) is not None:
        # This is how the Python SDK wraps whatever is not an object.
        wrapped = isinstance(structure, dict) and structure.keys() == {"result"}
        value = structure["result"] if wrapped else structure
        text = value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)
    if len(text) > MAX_RESULT_BYTES:
        raise OutcomeUnknown(f"its answer is over {MAX_RESULT_BYTES:,} characters")
    return text
