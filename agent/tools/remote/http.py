"""A tool that is one HTTP request."""

import functools
import ssl
import string
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

import httpx2
from pydantic import AfterValidator, BaseModel
from pydantic_core import to_jsonable_python

from agent.tools.context import Context
from agent.tools.decorator import Call, OutcomeUnknown, Tool, ToolFailed
from agent.tools.remote.answers import MAX_RESULT_BYTES, Answers
from agent.tools.remote.declared import DeclaredTool, HttpTool
from agent.tools.remote.fields import field_of, is_plain_name
from agent.tools.remote.templates import (
    FROM_GATEWAY,
    RESULT,
    Template,
    as_text,
    filled,
    gateway_values,
    names_in,
    read_answer,
    read_headers,
    read_tree,
    read_url,
)
from agent.tools.signatures import arguments_model
from agent.yaml_loader import Place

NEEDS_VERIFYING = "only a verified customer has a {customer_id}. Take out `verified: false`."
_MAY_HAVE_RUN = {500, 502, 504, *range(520, 525)}
"""A server that broke in the middle, or a proxy that lost it. The 52x are Cloudflare's."""
_SAFE_IN_A_HEADER = string.punctuation.replace("%", " ")


def http_tool(declared: HttpTool, place: Place) -> Tool:
    request = _Request(declared, place)
    return tool_of(declared, declared.name, declared.description, request.arguments, request.send, place)


def tool_of(
    declared: DeclaredTool, name: str, description: str, arguments: type[BaseModel], call: Call, place: Place
) -> Tool:
    options = declared.model_dump(include={"examples", "writes", "confirm", "verified", "needs_name", "timeout_s"})
    return Tool(name, description, arguments, call, origin=str(place), **options)


@functools.cache
def trusted_certificates() -> ssl.SSLContext:
    """Blocks the first time."""
    return httpx2.create_ssl_context()


class _Request:
    def __init__(self, declared: HttpTool, place: Place) -> None:
        for name in declared.arguments:
            if name in FROM_GATEWAY:
                raise (place / "arguments" / name).mistake(f"the gateway fills {{{name}}} itself. Take it out here.")
            if name == RESULT or not is_plain_name(name):
                raise (place / "arguments" / name).mistake(f"an argument cannot be called {name!r}. Rename it.")
        if declared.body is not None and declared.form is not None:
            raise (place / "form").mistake("a request has `body` or `form`, not both. Take one out.")
        if declared.method == "GET" and (declared.body or declared.form):
            raise (place / ("body" if declared.body else "form")).mistake("a GET has no body. Add `method: POST`.")
        known = [*declared.arguments, *FROM_GATEWAY]
        self._declared = declared
        self._tls = trusted_certificates()
        self._url = read_url(declared.url, place / "url", known)
        self._in_path = [name for at, name in enumerate(self._url.names, 1) if "?" not in "".join(self._url.texts[:at])]
        self._headers = read_headers(declared.headers, place / "headers", known)
        self._query = read_tree(declared.query, place / "query", known)
        key = "body" if declared.form is None else "form"
        self._body = read_tree(getattr(declared, key) or {}, place / key, known)
        placed = set(names_in([self._url, self._headers, self._query, self._body]))
        if "customer_id" in placed and not declared.verified:
            raise (place / "verified").mistake(NEEDS_VERIFYING)
        others = self._query if declared.method in ("GET", "DELETE") else self._body
        for name in (name for name in declared.arguments if name not in placed):
            if name in others:
                raise (place / "arguments" / name).mistake(f"{name} is also set below. Use {{{name}}}, or rename it.")
            others[name] = Template(("", ""), (name,))
        self._answers = Answers(declared, place, declared.arguments)
        self._by_status = {
            status: read_answer(text, place / "say_if_status" / str(status), declared.arguments)
            for status, text in declared.say_if_status.items()
        }
        self.arguments = self._model(place / "arguments")

    def _model(self, place: Place) -> type[BaseModel]:
        fields = {}
        for name, argument in self._declared.arguments.items():
            in_path = name in self._in_path
            if in_path and not argument.required:
                raise (place / name).mistake(f"{name} is part of the path, so it is needed. Move it to `query`.")
            fields[name] = field_of(argument, place / name, *([AfterValidator(_one_segment)] if in_path else []))
        return arguments_model(self._declared.name, fields)

    async def send(self, context: Context, arguments: Mapping[str, Any]) -> str:
        """Once, and to this address alone. A client of its own carries no cookie from one customer to the next."""
        values = to_jsonable_python(arguments) | gateway_values(context)
        if unfit := [name for name in self._in_path if not as_text(values[name]).strip(".")]:
            raise ToolFailed(f"{{{unfit[0]}}} has no value that can stand in a path")
        try:
            async with (
                httpx2.AsyncClient(verify=self._tls, timeout=None) as client,
                client.stream(self._declared.method, self._address(values), **self._content(values)) as response,
            ):
                say = self._by_status.get(response.status_code)
                if not (say or response.is_success):
                    fault = OutcomeUnknown if response.status_code in _MAY_HAVE_RUN else ToolFailed
                    raise fault(f"it was answered with HTTP {response.status_code}")
                text = await _text_of(response)
        except (httpx2.ConnectError, httpx2.InvalidURL) as error:
            raise ToolFailed(f"its server cannot be reached ({type(error).__name__})") from None
        except httpx2.HTTPError as error:
            raise OutcomeUnknown(f"its server gave no whole answer ({type(error).__name__})") from None
        return self._answers.worded(text, values, say)

    def _address(self, values: Mapping[str, Any]) -> httpx2.URL:
        url = httpx2.URL(self._url.text(values, lambda value: quote(as_text(value), safe="")))
        return url.copy_merge_params(query) if (query := filled(self._query, values)) else url

    def _content(self, values: Mapping[str, Any]) -> dict[str, Any]:
        declared = self._declared
        headers = httpx2.Headers({"User-Agent": "Sameline", "Accept-Encoding": "identity"})
        if declared.writes:
            headers["Idempotency-Key"] = values["idempotency_key"]
        for name, template in self._headers.items():
            if template.value(values) is not None:
                headers[name] = template.text(values, lambda value: quote(as_text(value), _SAFE_IN_A_HEADER)).strip()
        if not self._body and declared.body is None:
            return {"headers": headers}
        return {"headers": headers, "json" if declared.form is None else "data": filled(self._body, values)}


def _one_segment(value: Any) -> Any:
    """Escaping is not enough, since many servers and proxies undo it before they choose a route."""
    if isinstance(value, str) and (not value.strip(". ") or ".." in value or set(value) & set("/\\%;")):
        raise ValueError("that is not a plain name or number")
    return value


async def _text_of(response: httpx2.Response) -> str:
    body = bytearray()
    async for chunk in response.aiter_bytes():
        body += chunk
        if len(body) > MAX_RESULT_BYTES:
            raise OutcomeUnknown(f"its answer is over {MAX_RESULT_BYTES:,} bytes")
    return body.decode(response.encoding or "utf-8", "replace").removeprefix("\ufeff")
