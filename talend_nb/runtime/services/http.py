"""One HTTP request, with its retries and redirects. Credentials go only to the server that they were given for."""

from __future__ import annotations

import base64
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import unquote, urlencode, urljoin, urlsplit

from talend_nb.errors import JobError
from talend_nb.runtime.connectors.options import option, option_group
from talend_nb.runtime.engine.plan import Secret
from talend_nb.runtime.services.calls import Channel, FailedCall, Login
from talend_nb.runtime.system.extras import library

LONGEST_WAIT = 600
LARGEST_ANSWER = 512 << 20
_REDIRECTS = 10
_DECLINED = (429, 503)
"""The server did not act, so that even a POST may be sent again."""
_PASSING = (408, 500, 502, 504)


def origin(url: str) -> tuple[str, str, int]:
    with suppress(ValueError):
        parts = urlsplit(url)
        # Libraries disagree on whether a backslash ends the host.
        if parts.scheme in ("http", "https") and parts.hostname and "\\" not in parts.netloc:
            return parts.scheme, parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)
    raise FailedCall(f'"{shown(url)}" is not a web address', hint="It must start with https:// or http://.")


def shown(url: str) -> str:
    """Without the parts that can hold a secret."""
    return re.split("[?#]", without_login(url))[0]


def without_login(url: str) -> str:
    return re.sub(r"^(\w+://)[^/?#]*@", r"\1", url)


def pairs(items: tuple[str, ...], separator: str = "=") -> list[tuple[str, str]]:
    if any(item is None or separator not in item for item in items):
        raise JobError(f'an item of a list is null, or has no "{separator}"', hint=f'Write "name{separator}value".')
    return [item.partition(separator)[::2] for item in items]


def with_query(url: str, added: list[tuple[str, str]]) -> str:
    """Each takes the place of a parameter of its name."""
    if not added:
        return url
    parts, names = urlsplit(url), {name for name, _ in added}
    kept = [one for one in parts.query.split("&") if one and unquote(one.partition("=")[0]) not in names]
    return parts._replace(query="&".join([*kept, urlencode(added)])).geturl()


@option_group
class WebOptions(Login):
    token: str | None = option('A bearer token to log in with, such as "${context.token}"', None)
    headers: tuple[str, ...] = option('More headers, such as ["X-Api-Key: ${context.key}"]', ())
    retries: int = option("How many times to try again if the server is busy or unreachable", 3)


@dataclass(frozen=True, kw_only=True)
class Client(WebOptions):
    url: str

    @contextmanager
    def send(
        self, line: Channel, method: str, url: str, body: bytes | None = None, headers: dict[str, str] | None = None
    ) -> Iterator[Any]:
        """A successful response, whose content has not been read yet."""
        requests = library("requests", "http")
        if url is None or self.url is None:
            raise FailedCall("the URL is null")
        try:
            with self._follow(line, method, url, body, headers or {}) as response:
                if response.status_code >= 300:
                    text = line.session.state.redact(text_of(response))
                    said = " ".join(text.split())[:300]
                    message = f"{shown(response.url)} answered {response.status_code} {response.reason}"
                    raise FailedCall(message + (f": {said}" if said else ""), response.status_code, text)
                yield response
        except requests.Timeout:
            raise FailedCall(f"{shown(url)} did not answer within {self.timeout:g} seconds") from None
        except requests.RequestException as error:
            raise FailedCall(f"the request to {shown(url)} failed: {_cause(error)}") from None

    def is_home(self, url: str) -> bool:
        own, other = origin(self.url), origin(url)
        return other == own or (own, other) == (("http", own[1], 80), ("https", own[1], 443))

    def _private_headers(self, line: Channel) -> dict[str, str]:
        headers, parts = {name.strip(): value.strip() for name, value in pairs(self.headers, ":")}, urlsplit(self.url)
        user, password = self.user or unquote(parts.username or ""), self.password or unquote(parts.password or "")
        if self.token or user:
            proof = self.token or base64.b64encode(f"{user}:{password}".encode()).decode()
            headers["Authorization"] = f"{'Bearer' if self.token else 'Basic'} {proof}"
            line.session.state.conceal([proof, password])
        line.session.state.conceal(item.partition(":")[2].strip() for item in self.headers if isinstance(item, Secret))
        for name, value in headers.items():
            if not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII) or re.search(r"[\r\n\0]", value):
                raise FailedCall(f"the header {name!r} has a bad name, or a line break in its value")
        return headers

    def _follow(self, line: Channel, method: str, url: str, body: bytes | None, public: dict[str, str]) -> Any:
        for _ in range(_REDIRECTS):
            headers = public | (self._private_headers(line) if self.is_home(url) else {})
            response = self._retried(line, method, without_login(url), body, headers)
            if not response.is_redirect:
                return response
            response.close()
            url, status = urljoin(url, response.headers["Location"]), response.status_code
            if status == 303 and method != "HEAD":
                method, body = "GET", None
            elif method not in ("GET", "HEAD") and (status < 307 or not self.is_home(url)):
                raise FailedCall(
                    f"the {method} was redirected to {shown(url)}", status, hint="If that is right, use it."
                )
        raise FailedCall(f"{shown(url)} redirects more than {_REDIRECTS} times")

    def _retried(self, line: Channel, method: str, url: str, body: bytes | None, headers: dict[str, str]) -> Any:
        requests, session = library("requests", "http"), line.session
        if Client not in line.kept:
            line.kept[Client] = line.cleanup.enter_context(requests.Session())
        pool: Any = line.kept[Client]
        repeatable = method not in ("POST", "PATCH")
        attempt = 0
        while True:
            session.check_stop()
            last, wait = attempt >= self.retries, min(30, 0.25 * 2**attempt)
            try:
                response = pool.request(
                    method,
                    url,
                    data=body,
                    headers={name: value.encode() for name, value in headers.items()},
                    auth=lambda request: request,  # or .netrc would replace the job's credentials
                    timeout=self.timeout or None,
                    verify=str(session.environment.path(self.ca_file)) if self.ca_file else True,
                    allow_redirects=False,
                    stream=True,
                )
            except (requests.ConnectionError, requests.Timeout) as error:
                if last or not repeatable or isinstance(error, requests.exceptions.SSLError):
                    raise
            else:
                status, wait = response.status_code, _asked_wait(response.headers.get("Retry-After", ""), wait)
                if last or wait > LONGEST_WAIT or not (status in _DECLINED or (repeatable and status in _PASSING)):
                    return response
                response.close()
                session.note(session.plan.name, f"{shown(url)} answered {status}; trying again in {wait:.3g} s")
            session.run.stopping.wait(wait)
            attempt += 1


def _asked_wait(header: str, usual: float) -> float:
    if header.strip().isdecimal():
        return float(header)
    with suppress(ValueError):
        return max(0, parsedate_to_datetime(header).timestamp() - time.time())
    return usual


def _cause(error: BaseException) -> str:
    """The innermost one, since those around it quote the whole URL."""
    while inner := error.__cause__ or error.__context__:
        error = inner
    return getattr(error, "strerror", None) or type(error).__name__


def content_of(response: Any) -> bytes:
    content = bytearray()
    for piece in response.iter_content(1 << 16):
        content += piece
        if len(content) > LARGEST_ANSWER:
            hint = "Download it with tFileFetch."
            raise FailedCall(f"{shown(response.url)} sends more than {LARGEST_ANSWER >> 20} MB", hint=hint)
    return bytes(content)


def text_of(response: Any) -> str:
    encoding = response.encoding if "charset" in response.headers.get("Content-Type", "").lower() else "utf-8-sig"
    try:
        return content_of(response).decode(encoding, "strict" if response.status_code < 300 else "replace")
    except (UnicodeDecodeError, LookupError):
        hint = "Download it with tFileFetch."
        raise FailedCall(f"the answer of {shown(response.url)} is not {encoding} text", hint=hint) from None
