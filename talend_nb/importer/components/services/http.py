"""Calls over HTTP."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from talend_nb.importer.studio.columns import Fields
from talend_nb.importer.studio.java import literal_text
from talend_nb.importer.studio.part import Part, imports
from talend_nb.importer.studio.settings import as_java, joined, unescaped
from talend_nb.language.model.values import Code, Field, Value
from talend_nb.secrets import is_secret_parameter

_ANSWER = (Field("statusCode", "int"), Field("body", "varchar"))
_FAULT = (Field("errorCode", "int"), Field("errorMessage", "varchar"), Field("errorBody", "varchar"))
_FORM = "application/x-www-form-urlencoded"


def _pairs(part: Part, table: str, separator: str, prefix: str = "") -> tuple[Value, ...]:
    """Headers or parameters. A literal value is not imported if its name suggests a secret."""
    found = []
    for row in part.rows(table):
        name, java = part.as_text(row.get(f"{prefix}NAME", "")), row.get(f"{prefix}VALUE", "")
        is_secret = is_secret_parameter(str(name)) and literal_text(part.expression(java))
        value = f"${{{part.secret_variable(java, str(name))}}}" if is_secret else part.as_text(java)
        found += [joined(name, separator, value)] if name else []
    return tuple(found)


def _headers(given: Sequence[Value], accept: str = "*/*") -> tuple[Value, ...]:
    has_own = any(isinstance(one, str) and one.lower().startswith("accept:") for one in given)
    return (*given, *[f"Accept: {accept}"] * (not has_own))


def _login(part: Part, box: str, user: str, password: str) -> dict[str, Any]:
    if not part.flag(box):
        return {}
    return {"user": part.text(user), "password": part.secret(password, part.name, "PASSWORD")}


def _call(part: Part, url: Value, **options: Any) -> None:
    """Talend asks once, and for one page."""
    part.write(becomes="tRESTClient", url=unescaped(url), **options, paging="none", retries=0)


def _after_input(part: Part, added: Fields) -> Fields:
    taken = {field.name.casefold() for field in added}
    return (*(field for field in part.input.fields if field.name.casefold() not in taken), *added)


@imports("tREST")
def rest(part: Part) -> None:
    """A server's certificate must be for its name. Redirects are always followed."""
    method = part.raw("METHOD") or "GET"
    body = part.as_text(re.sub(r"[\r\n]", " ", part.raw("BODY"))) if method in ("POST", "PUT") else None
    content = {"content": unescaped(body) or "", "content_type": "text/plain"} if method in ("POST", "PUT") else {}
    _call(
        part,
        part.text("URL"),
        method=method,
        headers=_headers(_pairs(part, "HEADERS", ": ")),
        **content,
        any_status=True,
    )
    sources = {
        "Body": "statusCode == 204 ? null : body",
        "ERROR_CODE": "statusCode < 300 && statusCode != 204 ? null : (Integer) statusCode",
    }
    part.gives(_after_input(part, _ANSWER), sources=sources)


@imports("tHttpRequest")
def http_request(part: Part) -> None:
    """The answer is read in the encoding that it names. A server that is out of reach always fails the job."""
    part.ignore("CREATE_DIRS TIMEOUT_SETTING")
    url, dies = part.text("URI"), part.flag("DIE_ON_ERROR")
    if (method := part.raw("METHOD_CHOSED") or "GET") != "GET" and part.text("POST_PARAMS_FROM_FILE"):
        part.refuse("POST_PARAMS_FROM_FILE")
    options = {
        "method": method,
        "headers": _headers(_pairs(part, "HEADERS", ": ", "HEADER_")),
        **_login(part, "NEED_AUTHENTICATION", "USR", "PWD"),
    }
    if not part.outputs and part.flag("OUT_TO_FILE"):
        path, on_error = part.text("OUT_FILE_NAME"), "fail" if dies else "skip"
        part.write(becomes="tFileFetch", url=unescaped(url), path=path, **options, retries=0, on_error=on_error)
        return
    _call(part, url, **options, any_status=not dies)
    part.gives(_after_input(part, _ANSWER), sources={"ResponseContent": 'statusCode == 200 ? body : ""'})


@imports("tFileFetch")
def file_fetch(part: Part) -> None:
    """Redirects are always followed."""
    part.ignore("MAKEDIRS REDIRECT PRINT SINGLE_COOKIE")
    part.allow("PROTO", "http", "https")
    posts = part.flag("POST", True)
    part.write(
        url=unescaped(part.text("URI")),
        directory=part.text("DIRECTORY"),
        path=part.text("FILENAME"),
        method="POST" if posts else None,
        form=_pairs(part, "COMMON_PARAMS", "=", "COMMON_PARAMS_") if posts else (),
        headers=_pairs(part, "HEADERS", ": ", "HEADER_") if part.flag("ADD_HEADER") else (),
        **_login(part, "NEED_AUTH", "AUTH_USERNAME", "AUTH_PASSWORD"),
        retries=0,
        on_error="fail" if part.flag("DIE_ON_ERROR", True) else "skip",
    )


def _address(part: Part) -> Value:
    """The path is added after one slash, and before the URL's own parameters."""
    url, path = part.text("URL"), part.text("PATH")
    if not path:
        return url
    if isinstance(url, str) and "?" in url:
        part.refuse("PATH")
    if isinstance(url, str) and isinstance(path, str) and not url.endswith("}") and not path.startswith("$"):
        return f"{url.removesuffix('/')}/{path.removeprefix('/')}"
    start, end = (f"({as_java(one)})" if "+" in as_java(one) else as_java(one) for one in (url, path))
    if isinstance(path, str) and not path.startswith("$"):
        return Code(f'{start}.replaceAll("/$", "") + {as_java("/" + path.removeprefix("/"))}')
    return Code(f'{start}.replaceAll("/$", "") + ("/" + {end}).replaceAll("^//", "/")')


def _request_body(part: Part, content_type: str) -> Value:
    """The column `body` is sent if it is a document, and else the column `string`."""
    columns = [c for wire in part.draft.into(part.node.name, "main") for c in part.draft.columns_of(wire)]
    names = [
        name
        for name, type in (("body", "Document"), ("string", "String"))
        if (name, type) in {(c.name, c.type) for c in columns}
    ]
    if "body" in names and "xml" not in content_type:
        if "string" not in names or not part.draft.is_unset(part.node.name, "body"):
            part.refuse("CONTENT_TYPE", f"a Document is turned into {content_type}")
        names.remove("body")
    first, *others = [f"{part.input.link}.{name}" for name in names] or [""]
    return Code(f"{first} != null ? {first} : {others[0]}" if others else first) if first else None


def _payload(part: Part, content_type: str | None) -> Mapping[str, Any]:
    """The parameters and the body. A request with no `content_type` has no body."""
    parameters = _pairs(part, "QUERY", "=")
    if content_type == _FORM:
        return {"form": parameters}
    body = {"content": _request_body(part, content_type), "content_type": content_type} if content_type else {}
    return {"query": parameters, **body}


def _authentication(part: Part) -> Mapping[str, Any]:
    if part.flag("NEED_AUTH") and part.raw("AUTH_TYPE") == "OAUTH2_BEARER":
        java = part.raw("AUTH_BEARER_TOKEN")
        is_written = literal_text(java) is not None or not re.search(r"context\.|globalMap|^\w+\.\w+$", java)
        return {"token": part.secret("AUTH_BEARER_TOKEN", part.name, "TOKEN") if is_written else part.as_text(java)}
    if part.flag("NEED_AUTH") and part.raw("AUTH_TYPE") not in ("", "BASIC"):
        part.refuse("AUTH_TYPE")
    return _login(part, "NEED_AUTH", "AUTH_USERNAME", "AUTH_PASSWORD")


@imports("tRESTClient")
def rest_client(part: Part) -> None:
    """Redirects are always followed. A server that is out of reach gives a row of Error too, with no errorCode."""
    part.ignore("CHECK_SERVER_IDENTITY LOG_MESSAGES FOLLOW_REDIRECTS REDIRECT_NON_SAME_HOST DISABLE_CHUNKED_ENCODING")
    part.ignore("ENABLE_WEBCLIENT_OPERATION_REPORTING UNWRAP_JSON_REQUEST WRAP_JSON_RESPONSE CONVERT_TYPES_TO_STRINGS")
    method, accept = part.raw("METHOD") or "GET", part.raw("ACCEPT_TYPE") or "application/xml"
    sends, content_type = method not in ("GET", "DELETE"), part.raw("CONTENT_TYPE") or "application/xml"
    as_document = part.flag("CONVERT_RESPONSE_TO_DOM", True) and accept != "*/*"
    if "multipart" in accept or (sends and "multipart" in content_type):
        part.refuse("ACCEPT_TYPE" if "multipart" in accept else "CONTENT_TYPE")
    if as_document and "xml" not in accept and part.links("RESPONSE") and method != "DELETE":
        part.refuse("CONVERT_RESPONSE_TO_DOM")
    options = _payload(part, content_type if sends else None)
    timeout = part.number("RECEIVE_TIMEOUT")
    _call(
        part,
        _address(part),
        method=method,
        **options,
        headers=_headers(_pairs(part, "HEADERS", ": "), accept),
        **_authentication(part),
        timeout=None if timeout == 60 else timeout,
        on_error="fail" if part.flag("DIE_ON_ERROR", True) or part.links("FAULT") else "skip",
    )
    answer = "" if method == "DELETE" else "body"
    sources = {"body": answer * as_document, "string": answer * (not as_document)}
    said = {"errorMessage": "errorBody == null || errorBody.trim().isEmpty() ? errorMessage : errorBody"}
    part.gives(_after_input(part, _FAULT), "FAULT", "error", said)
    part.gives([replace(field, nullable=True) for field in _after_input(part, _ANSWER)], sources=sources)
