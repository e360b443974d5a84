"""REST, SOAP and downloads."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from talend_nb.components.actions import OnceOrEachRow
from talend_nb.components.base import Site
from talend_nb.components.inputs import declared_queries
from talend_nb.components.options import option
from talend_nb.components.services.base import FAMILY, Asking, Web, escaping, with_secrets
from talend_nb.errors import DefinitionError
from talend_nb.runtime.engine.confined_paths import as_name
from talend_nb.runtime.engine.plan import Template
from talend_nb.runtime.formats.json.records import path_of
from talend_nb.runtime.services.calls import ServiceCall
from talend_nb.runtime.services.http import Client
from talend_nb.runtime.services.rest import WHOLE_COLUMNS, CallRest, Fetch
from talend_nb.runtime.services.soap import CallSoap
from talend_nb.runtime.services.texts import FormText, JsonText, Markup
from talend_nb.runtime.types.schema import Column

_BODIES: dict[str, type[Template]] = {"json": JsonText, "xml": Markup, "urlencoded": FormText}


@dataclass(frozen=True, kw_only=True)
class RestClient(Asking, Web):
    """Call a REST service, once or for each row of an input, and follow its pages.

    Columns are found in the JSON answer as tFileInputJSON finds them. With no columns and no `loop`, each answer is one
    row of `statusCode` and `body`. A preview sends nothing but GET.
    """

    talend_name = "tRESTClient"
    step_types = (CallRest, Client)
    own_options = ("content",)
    aliases = ("tREST", "tHttpRequest", "tHTTPClient")
    check_query = path_of
    spellings = {"params": "query", "username": "user", "uri": "url", "body": "content"}
    example = """
        context:
            api: varchar
            token: password
        orders = tRESTClient(url="${context.api}/orders", token="${context.token}", loop="$.orders[*]"):
            id: int
            city: varchar = "$.address.city"
    """

    url: str = option('The URL, such as "${context.api}/orders". Values from ${...} after its start are URL-encoded')
    method: Literal["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD"] = option("The HTTP method", "GET")
    query: tuple[str, ...] = option('Parameters to add to the URL, such as ["status=open"]', ())
    content: str | None = option("The request body. In JSON or XML, values from ${...} are escaped", None)
    content_type: str = option("The media type of the request body", "application/json", fixed=True)
    form: tuple[str, ...] = option('Form fields to send instead of content, such as ["name=Ada"]', ())
    loop: str | None = option('JSONPath of the items that become rows, such as "$.orders[*]"', None, check=path_of)
    paging: Literal["link", "cursor", "page", "offset", "none"] = option(
        "How to get more pages: link follows the Link header or the URL at next, cursor sends the value at next, "
        "page counts pages, offset counts rows, none reads only one",
        "link",
    )
    next: str | None = option('JSONPath of the next page\'s URL or cursor, such as "$.next"', None, check=path_of)
    page_param: str | None = option("The URL parameter for paging, if it is not named cursor, page or offset", None)
    first_page: int = option('With paging="page", the number of the first page', 1)
    max_pages: int | None = option("Stop after this many pages", None)
    any_status: bool = option(
        "With no columns and no loop, give an error response such as 404 as a row instead of failing", False
    )

    def call(self, site: Site, columns: tuple[Column, ...]) -> ServiceCall:
        if self.paging == "cursor" and not self.next:
            raise DefinitionError("the cursor's place is not given", site.span_of("paging"), 'Add next="$.cursor".')
        if self.form and self.content is not None:
            raise DefinitionError("a request has one body", site.span_of("form"), "Keep form= or content=.")
        kind = next((kind for word, kind in _BODIES.items() if word in self.content_type.lower()), Template)
        return self.as_step(
            CallRest,
            node=site.name,
            client=self.client(self.url),
            query=with_secrets(self.query),
            form=with_secrets(self.form),
            body=escaping(self.content, kind),
            whole=not columns and not self.loop,
            queries=declared_queries(site, path_of),
            names=tuple(column.name for column in columns),
        )

    def undeclared(self, site: Site, call: ServiceCall) -> tuple[Column, ...]:
        if not self.loop:
            return WHOLE_COLUMNS
        if site.inputs or not call.harmless():
            message = "columns are inferred only from a GET that has no input"
            raise DefinitionError(message, site.span_of("loop"), f"Declare them under {site.name}.")
        return super().undeclared(site, call)


@dataclass(frozen=True, kw_only=True)
class Soap(Asking, Web):
    """Call an operation of a SOAP service, once or for each row of an input.

    Unless they are declared, the columns and their types are taken from the WSDL. A preview never makes the call.
    """

    talend_name = "tSOAP"
    step_types = (CallSoap, Client)
    own_options = ("wsdl",)
    aliases = ("tWebServiceInput", "tWebService")
    spellings = {"method": "operation", "params": "arguments", "username": "user"}
    example = """
        context:
            shop: varchar
        orders = tSOAP(wsdl="${context.shop}/soap?wsdl", operation="ListOrders", arguments=["city=Paris"]):
            id: int
            amount: decimal(10,2)
    """

    wsdl: str = option("The URL or file of the service's WSDL description")
    operation: str = option("The operation to call")
    arguments: tuple[str, ...] = option(
        'The operation\'s arguments, such as ["id=${orders.id}", "address.city=Paris"]', ()
    )
    endpoint: str | None = option("The URL to call, if not the one in the WSDL", None)

    def call(self, site: Site, columns: tuple[Column, ...]) -> ServiceCall:
        client = self.client(self.wsdl)
        return self.as_step(CallSoap, node=site.name, client=client, arguments=with_secrets(self.arguments))

    def to_look_at(self, call: Any) -> ServiceCall:
        return replace(call, arguments=(), endpoint=None)


@dataclass(frozen=True, kw_only=True)
class FileFetch(OnceOrEachRow, Web):
    """Download a file over HTTP. It is put in place only if all of it arrives."""

    talend_name = "tFileFetch"
    step_types = (Fetch, Client)
    family = FAMILY
    icon = "cloud"
    keys = {"PATH": "varchar", "SIZE": "bigint", "STATUS_CODE": "int"}
    spellings = {"uri": "url", "filename": "path", "destination": "path", "username": "user"}
    example = """
        context:
            api: varchar
        prices = tFileFetch(url="${context.api}/prices.csv", directory="downloads")
    """

    url: str = option("The URL to download. Values from ${...} after its start are URL-encoded")
    path: str | None = option("The file to write; by default, the last part of the URL", None, kind="path")
    directory: str = option("The folder to save the file in", ".", kind="path")
    method: Literal["GET", "POST"] = option("The HTTP method", "GET")
    form: tuple[str, ...] = option('The fields of a form to send, such as ["name=Ada"]', ())
    on_error: Literal["fail", "skip"] = option("If the download fails: fail stops the job, skip goes on", "fail")

    def action(self, site: Site) -> Fetch:
        path = self.path if self.directory == "." else as_name(self.path)
        return self.as_step(
            Fetch, node=site.name, path=path, client=self.client(self.url), form=with_secrets(self.form)
        )
