"""REST calls with their pages, and downloads."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import count, islice
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote, urlencode, urljoin, urlsplit

from talend_nb.errors import DataError, JobError
from talend_nb.runtime.connectors.reader import distinct_names
from talend_nb.runtime.connectors.targets import draft_of
from talend_nb.runtime.engine.passes import Pass
from talend_nb.runtime.engine.plan import Action
from talend_nb.runtime.formats.json import records as json
from talend_nb.runtime.services.calls import Channel, FailedCall, Record, ServiceCall
from talend_nb.runtime.services.http import Client, pairs, shown, text_of, with_query
from talend_nb.runtime.storage.remote import Place
from talend_nb.runtime.system.extras import Libraries
from talend_nb.runtime.system.path_kinds import is_remote
from talend_nb.runtime.types import arrays
from talend_nb.runtime.types.schema import Column
from talend_nb.runtime.values.inference import Inferred, infer, keeping_text

WHOLE_COLUMNS = (Column("statusCode", "int"), Column("body"))
_SAMPLE = 200
_FORM = "application/x-www-form-urlencoded"


@dataclass(frozen=True, kw_only=True)
class CallRest(ServiceCall):
    client: Client
    method: str = "GET"
    query: tuple[str, ...] = ()
    body: str | None = None
    form: tuple[str, ...] = ()
    content_type: str = "application/json"
    whole: bool = False
    """Whether each answer is one row, and is not cut into columns."""
    loop: str | None = None
    queries: Mapping[str, str] = field(default_factory=dict)
    names: tuple[str, ...] = ()
    paging: str = "link"
    next: str | None = None
    page_param: str | None = None
    first_page: int = 1
    max_pages: int | None = None
    any_status: bool = False

    def harmless(self) -> bool:
        return self.method == "GET"

    def records(self, line: Channel) -> Iterator[Record]:
        try:
            yield from self._records(line, json.JsonFlattener(self.loop, self.queries, self.names))
        except FailedCall as refusal:
            if not (self.any_status and self.whole and refusal.body is not None):
                raise
            yield {"statusCode": str(refusal.status), "body": refusal.body}

    def infer(self, line: Channel) -> Inferred:
        flattener = json.JsonFlattener(self.loop, {}, ())
        rows = list(islice(self._records(line, flattener), _SAMPLE))
        names = list(dict.fromkeys(name for row in rows for name in row))
        if not names:
            raise DataError("the answer has no rows to take columns from", hint="Declare the columns.")
        found = infer(distinct_names(names), [arrays.texts([row.get(name) for row in rows]) for name in names], ".")
        return Inferred(keeping_text(found.columns, flattener.quoted, has_dates=False), ".", found.notices)

    def _records(self, line: Channel, flattener: json.JsonFlattener) -> Iterator[Record]:
        if self.client.url is None:
            raise FailedCall("the URL is null")
        first = with_query(self.client.url, pairs(self.query))
        url: str | None = self._numbered(first, 0, 0)
        body = urlencode(pairs(self.form)) if self.form else self.body
        headers = {"Accept": "application/json, */*;q=0.5"}
        if body is not None:
            headers["Content-Type"] = _FORM if self.form else self.content_type
        seen, total, previous = set(), 0, None
        for page in count(1):
            seen.add(url)
            with self.client.send(
                line, self.method, url or first, body.encode() if body else None, headers
            ) as response:
                text = text_of(response)
            counted = self.paging in ("page", "offset")
            document = None if self.whole and not (counted or self.next) else _parsed(text, response)
            rows = self._rows(document, flattener, response) if counted or not self.whole else []
            if counted and rows and text == previous:
                raise FailedCall(
                    f"page {page} of {shown(first)} is the same as the one before", hint="Check page_param."
                )
            total, previous = total + len(rows), text
            yield from [{"statusCode": str(response.status_code), "body": text}] if self.whole else rows
            url = (
                (self._numbered(first, page, total) if rows else None)
                if counted
                else self._next(first, response, document)
            )
            if not url or page == self.max_pages:
                return
            if url in seen:
                raise FailedCall(f"the pages of {shown(first)} go round in a circle")

    def _rows(self, document: Any, flattener: json.JsonFlattener, response: Any) -> list[Record]:
        if document is None:
            return []
        if not flattener.has_place_for_rows(document):
            message = f"the answer of {shown(response.url)} has nothing at {self.loop}"
            raise FailedCall(message, response.status_code, json.text_of(document))
        return list(flattener.rows(document))

    def _numbered(self, first: str, pages: int, rows: int) -> str:
        number = {"page": self.first_page + pages, "offset": rows}.get(self.paging)
        return first if number is None else with_query(first, [(self.page_param or self.paging, str(number))])

    def _next(self, first: str, response: Any, document: Any) -> str | None:
        if self.paging == "none":
            return None
        if self.next:
            found = json.path_of(self.next)(document)
            link = json.text_of(found[0]) if found and found[0] is not False else None
        else:  # a call that changes something is not made again unasked
            link = response.links.get("next", {}).get("url") if self.harmless() else None
        if link and self.paging == "cursor":
            return with_query(first, [(self.page_param or "cursor", link)])
        if link and not self.harmless() and not self.client.is_home(urljoin(response.url, link)):
            raise FailedCall(f"the next page is on another server, to which the {self.method} is not sent")
        return urljoin(response.url, link) if link else None

    def libraries(self) -> Libraries:
        return (("requests", "http"),)


def _parsed(text: str, response: Any) -> Any:
    try:
        return json.loads(text) if text.strip() else None
    except (ValueError, RecursionError):
        hint = "With no columns and no loop, the answer comes as it is, in the column body."
        raise FailedCall(f"the answer of {shown(response.url)} is not JSON", response.status_code, text, hint) from None


@dataclass(frozen=True, kw_only=True)
class Fetch(Action):
    client: Client
    path: str | None = None
    directory: str = "."
    method: str = "GET"
    form: tuple[str, ...] = ()
    on_error: str = "fail"

    def act(self, pass_: Pass) -> None:
        with ExitStack() as cleanup:
            body, headers = (urlencode(pairs(self.form)).encode(), {"Content-Type": _FORM}) if self.form else (None, {})
            response, line = None, Channel.of(pass_, self.node)
            with pass_.tolerating(self.node, self.on_error, "file"):  # one that breaks off fails all the same
                response = cleanup.enter_context(self.client.send(line, self.method, self.client.url, body, headers))
            if response is None:
                return
            name = self.path or PurePosixPath(unquote(urlsplit(self.client.url).path).replace("\\", "/")).name
            if name in ("", ".."):
                raise JobError(f"{shown(self.client.url)} does not end in a file's name", hint="Give path=.")
            path = name if self.directory == "." else f"{self.directory.rstrip('/')}/{name}"
            with draft_of(pass_, path, self.node).file as file:
                for piece in response.iter_content(1 << 16):
                    pass_.session.check_stop()
                    file.write(piece)
                if is_remote(path):  # a key may reach a row, so it holds no password
                    place = Place(path, pass_.session.environment.logins)
                    path = place.account + place.path.removeprefix(place.top)
                pass_.session.leave(self.node, PATH=path, SIZE=file.tell(), STATUS_CODE=response.status_code)

    def libraries(self) -> Libraries:
        return (*super().libraries(), ("requests", "http"))
