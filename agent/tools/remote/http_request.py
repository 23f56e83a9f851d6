"""One HTTP request that agent.yaml describes: a tool's own, or that of its `prepare` or `choices_from`."""

import functools
import ssl
import string
from collections.abc import Collection, Mapping
from typing import Any
from urllib.parse import quote

import httpx2

from agent.tools.decorator import OutcomeUnknown, ToolFailed
from agent.tools.remote.declared import DeclaredRequest
from agent.tools.remote.outcomes import Outcomes
from agent.tools.remote.results import MAX_RESULT_BYTES, Result
from agent.tools.remote.templates import Template, as_text, filled, names_in, read_headers, read_tree, read_url
from agent.yaml_loader import Place

_MAY_HAVE_RUN = {500, 502, 504, *range(520, 525)}
"""A server that broke in the middle, or a proxy that lost it. The 52x are Cloudflare's."""
_SAFE_IN_A_HEADER = string.punctuation.replace("%", " ")


@functools.cache
def trusted_certificates() -> ssl.SSLContext:
    """Blocks the first time."""
    return httpx2.create_ssl_context()


class Request:
    def __init__(self, declared: DeclaredRequest, place: Place, known: Collection[str], *, writes: bool) -> None:
        if declared.body is not None and declared.form is not None:
            raise (place / "form").mistake("a request has `body` or `form`, not both. Take one out.")
        if declared.method == "GET" and (declared.body or declared.form):
            raise (place / ("body" if declared.body else "form")).mistake("a GET has no body. Add `method: POST`.")
        self.place = place
        self._declared, self._writes = declared, writes
        self._tls = trusted_certificates()
        self._url = read_url(declared.url, place / "url", known)
        self.in_path = [name for at, name in enumerate(self._url.names, 1) if "?" not in "".join(self._url.texts[:at])]
        self._headers = read_headers(declared.headers, place / "headers", known)
        self._query = read_tree(declared.query, place / "query", known)
        key = "body" if declared.form is None else "form"
        self._body = read_tree(getattr(declared, key) or {}, place / key, known)

    @property
    def placeholders(self) -> set[str]:
        return set(names_in([self._url, self._headers, self._query, self._body]))

    def add_unplaced(self, arguments: Collection[str], place: Place) -> None:
        """Those that no placeholder uses are sent under their own names."""
        placed = {name.partition(".")[0] for name in self.placeholders}
        others = self._query if self._declared.method in ("GET", "DELETE") else self._body
        for name in (name for name in arguments if name not in placed):
            if name in others:
                raise (place / name).mistake(f"{name} is also set below. Use {{{name}}}, or rename it.")
            others[name] = Template(("", ""), (name,))

    async def send(self, values: Mapping[str, Any], outcomes: Outcomes) -> Result:
        """Once, and to this address alone. A client of its own carries no cookie from one customer to the next."""
        if unfit := [name for name in self.in_path if not as_text(values[name]).strip(".")]:
            raise ToolFailed(f"{{{unfit[0]}}} has no value that can stand in a path")
        try:
            async with (
                httpx2.AsyncClient(verify=self._tls, timeout=None) as client,
                client.stream(self._declared.method, self._address(values), **self._content(values)) as response,
            ):
                status, fault = response.status_code, None
                if not response.is_success:
                    kind = OutcomeUnknown if status in _MAY_HAVE_RUN else ToolFailed
                    fault = kind(f"it was answered with HTTP {status}")
                    if not any(outcome.may_take(status) for outcome in outcomes.each):
                        raise fault
                return Result(await _text_of(response), status, fault)
        except (httpx2.ConnectError, httpx2.InvalidURL) as error:
            raise ToolFailed(f"its server cannot be reached ({type(error).__name__})") from None
        except httpx2.HTTPError as error:
            raise OutcomeUnknown(f"its server gave no whole answer ({type(error).__name__})") from None

    def _address(self, values: Mapping[str, Any]) -> httpx2.URL:
        url = httpx2.URL(self._url.text(values, lambda value: quote(as_text(value), safe="")))
        return url.copy_merge_params(query) if (query := _flat(filled(self._query, values))) else url

    def _content(self, values: Mapping[str, Any]) -> dict[str, Any]:
        declared = self._declared
        headers = httpx2.Headers({"User-Agent": "Sameline", "Accept-Encoding": "identity"})
        if self._writes:
            headers["Idempotency-Key"] = values["idempotency_key"]
        for name, template in self._headers.items():
            if template.value(values) is not None:
                headers[name] = template.text(values, lambda value: quote(as_text(value), _SAFE_IN_A_HEADER)).strip()
        if not self._body and declared.body is None:
            return {"headers": headers}
        body = filled(self._body, values)
        return {"headers": headers} | ({"json": body} if declared.form is None else {"data": _flat(body)})


def one_segment(value: Any) -> Any:
    """Escaping is not enough, since many servers and proxies undo it before they choose a route."""
    if isinstance(value, str) and (not value.strip(". ") or ".." in value or set(value) & set("/\\%;")):
        raise ValueError("that is not a plain name or number")
    return value


def _flat(pairs: Mapping[str, Any]) -> dict[str, Any]:
    """A query or a form holds an object as JSON."""
    return {name: as_text(value) if isinstance(value, Mapping) else value for name, value in pairs.items()}


async def _text_of(response: httpx2.Response) -> str:
    body = bytearray()
    async for chunk in response.aiter_bytes():
        body += chunk
        if len(body) > MAX_RESULT_BYTES:
            raise OutcomeUnknown(f"its answer is over {MAX_RESULT_BYTES:,} bytes")
    return body.decode(response.encoding or "utf-8", "replace").removeprefix("\ufeff")
