"""A SOAP call. zeep reads the WSDL and writes the request; the answer's values are read as text, to the digit."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from talend_nb.errors import JobError, suggest
from talend_nb.runtime.services.calls import Channel, FailedCall, Record, ServiceCall
from talend_nb.runtime.services.http import Client, content_of, pairs, shown
from talend_nb.runtime.system.extras import Libraries, library
from talend_nb.runtime.types.schema import Column
from talend_nb.runtime.values.inference import Inferred

_TYPES = {
    "Int": "int",
    "Integer": "bigint",
    "Decimal": "decimal(38,10)",
    "Double": "double",
    "Float": "double",
    "Boolean": "boolean",
    "Date": "date",
}
_DEEPEST = 6
Path = tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class CallSoap(ServiceCall):
    client: Client
    """Its URL is that of the WSDL, which may also be a file."""
    operation: str
    arguments: tuple[str, ...] = ()
    endpoint: str | None = None

    def infer(self, line: Channel) -> Inferred:
        _, leaves = _shape(self._described(line)[2])
        columns = tuple(Column(".".join(path), type) for path, type in leaves.items())
        return Inferred(columns or (Column("result"),), ".")

    def records(self, line: Channel) -> Iterator[Record]:
        from lxml import etree

        wsdl, port, operation = self._described(line)
        address = self.endpoint or port.binding_options["address"]
        private = self.client.user or self.client.token or self.client.headers
        if private and not self.endpoint and "://" in self.client.url and not self.client.is_home(address):
            hint = f'If that server is to have the credentials, set endpoint="{shown(address)}".'
            raise JobError("the WSDL names another server than its own", hint=hint)
        try:
            envelope, headers = port.binding._create(self.operation, (), self._arguments(), client=wsdl)
        except (TypeError, ValueError, library("zeep", "soap").exceptions.Error) as error:
            hint = f"It takes: {operation.input.signature()}"
            raise FailedCall(f"the arguments do not fit {self.operation}: {error}", hint=hint) from None
        client = replace(self.client, url=address) if private or not self._is_at_home(address) else self.client
        try:
            with client.send(line, "POST", address, etree.tostring(envelope), headers) as response:
                content = content_of(response)
        except FailedCall as refusal:
            raise _fault(_body((refusal.body or "").encode()), refusal.status, refusal.body) or refusal from None
        body = _body(content)
        if fault := _fault(body, response.status_code, content.decode(errors="replace")):
            raise fault
        if body is None and operation.output:
            raise FailedCall(f"the answer of {shown(address)} is not SOAP", response.status_code)
        loop, leaves = _shape(operation)
        for answer in [] if body is None else body.findall("*")[:1]:
            for item in _find(answer, loop):
                yield {".".join(path): _text(item, path) for path in leaves}

    def _is_at_home(self, address: str) -> bool:
        return "://" in self.client.url and self.client.is_home(address)

    def _arguments(self) -> dict[str, Any]:
        """`a.b=1` gives a nested value, and a name that comes again gives a list."""
        arguments: dict[str, Any] = {}
        for name, value in pairs(self.arguments):
            *outer, last = name.strip().split(".")
            holder = arguments
            for part in outer:
                holder = holder.setdefault(part, {})
            old = holder.get(last)
            holder[last] = value if old is None else [*old, value] if isinstance(old, list) else [old, value]
        return arguments

    def _described(self, line: Channel) -> Any:
        zeep, client = library("zeep", "soap"), self.client
        on_web = "://" in client.url

        def load(url: str) -> bytes:
            if "://" in url or on_web:  # what comes from the web never names a local file
                with (client if on_web else Client(url=url)).send(line, "GET", url) as response:
                    return content_of(response)
            return line.session.environment.path(url).read_bytes()

        if (CallSoap, client.url) not in line.kept:
            transport = zeep.Transport()
            transport.load = load
            location = client.url if on_web else str(line.session.environment.path(client.url))
            try:
                line.kept[CallSoap, client.url] = zeep.Client(location, transport=transport)
            except zeep.exceptions.Error as error:
                raise JobError(f"{shown(client.url)} is not a WSDL: {str(error).splitlines()[0]}") from None
        wsdl: Any = line.kept[CallSoap, client.url]
        ports = [port for service in wsdl.wsdl.services.values() for port in service.ports.values()]
        ports = [port for port in ports if isinstance(port.binding, zeep.wsdl.bindings.soap.SoapBinding)]
        for port in ports:
            if self.operation in port.binding.all():
                return wsdl, port, port.binding.get(self.operation)
        hint = suggest(self.operation, (name for port in ports for name in port.binding.all()), "operations")
        raise JobError(f'the WSDL has no operation "{self.operation}"', hint=hint)

    def libraries(self) -> Libraries:
        return (("zeep", "soap"), ("requests", "soap"))


def _shape(operation: Any) -> tuple[Path, dict[Path, str]]:
    """The way to the elements that are rows, past those that only wrap another, and the values in each."""
    body = operation.output and operation.output.body
    if not body:
        return (), {}
    loop: Path = ()
    type = body.type
    while len(children := getattr(type, "elements", [])) == 1 and len(loop) < _DEEPEST:
        name, child = children[0]
        if not hasattr(child.type, "elements"):
            return ((*loop, name), {(name,): _type(child.type)}) if child.accepts_multiple else (loop, _leaves(type))
        loop, type = (*loop, name), child.type
    return loop, _leaves(type) if hasattr(type, "elements") else {(body.name,): _type(type)}


def _leaves(type: Any, path: Path = ()) -> dict[Path, str]:
    """What repeats within a row stays XML text."""
    leaves: dict[Path, str] = {
        (*path, name): _type(one.type) for name, one in type.attributes if name and hasattr(one, "type")
    }
    for name, child in type.elements:
        if child.accepts_multiple or len(path) == _DEEPEST or getattr(child, "type", None) is None:
            leaves[*path, name] = "varchar"
        elif hasattr(child.type, "elements"):
            leaves |= _leaves(child.type, (*path, name))
        else:
            leaves[*path, name] = _type(child.type)
    return leaves


def _type(type: Any) -> str:
    return next((_TYPES[base.__name__] for base in type.__class__.__mro__ if base.__name__ in _TYPES), "varchar")


def _find(element: Any, path: Path) -> list[Any]:
    return element.findall("/".join(f"{{*}}{name}" for name in path)) if path else [element]


def _text(item: Any, path: Path) -> str | None:
    from lxml import etree

    found = _find(item, path)
    for holder in [] if found else _find(item, path[:-1]):
        if path[-1] in holder.attrib:
            return holder.get(path[-1])
        if not len(holder) and path[-1] in ("_value_1", etree.QName(holder).localname):  # its own text
            found = [holder]
    if len(found) > 1 or (found and found[0].find("*") is not None):
        return "".join(etree.tostring(one, encoding="unicode", with_tail=False) for one in found)
    if not found or found[0].get("{http://www.w3.org/2001/XMLSchema-instance}nil") in ("true", "1"):
        return None
    return "".join(found[0].itertext())


def _body(content: bytes) -> Any:
    from lxml import etree

    try:
        return etree.fromstring(content, etree.XMLParser(resolve_entities=False, no_network=True)).find("{*}Body")
    except etree.XMLSyntaxError:
        return None


def _fault(body: Any, status: int | None, text: str | None) -> FailedCall | None:
    if body is None or (fault := body.find("{*}Fault")) is None:
        return None
    said = fault.findtext("{*}faultstring") or fault.findtext("{*}Reason/{*}Text")
    return FailedCall(f"the service answered with a fault: {said}", status, text)
