"""Talend's HDFS components: the file components, with paths on the cluster that a tHDFSConnection names."""

from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, ClassVar

from talend_nb.components.actions import Once
from talend_nb.components.base import Ports, Site
from talend_nb.components.control.loops import FileList
from talend_nb.components.files.delimited import FileInputDelimited, FileOutputDelimited
from talend_nb.components.files.management import FileCopy, FileDelete, FileExist
from talend_nb.components.options import option
from talend_nb.components.processing.replace import option_tree
from talend_nb.components.services.base import FAMILY
from talend_nb.errors import DefinitionError
from talend_nb.expressions import trees
from talend_nb.expressions.scope import find_name
from talend_nb.runtime.engine.confined_paths import as_path
from talend_nb.runtime.engine.plan import Formula, Template
from talend_nb.runtime.services.hdfs import ConnectToHdfs, HdfsLogin
from talend_nb.runtime.system.path_kinds import is_hdfs, is_remote
from talend_nb.runtime.types import sql

_CONNECT = """
        context:
            namenode = "webhdfs://localhost:9870"
        hdfs = tHDFSConnection(uri="${context.namenode}", user="etl")"""
_COMPUTED = """CASE WHEN coalesce($path, '') = '' THEN error('the path is empty') WHEN contains($path, '://') THEN $path
    ELSE $uri || '/' || ltrim($path, '/') END"""


@dataclass(frozen=True, kw_only=True)
class HdfsConnection(HdfsLogin, Once):
    """Log in to HDFS once, for the components that name this one. It fails if the name node does not answer.

    See [HDFS](hdfs.md).
    """

    talend_name = "tHDFSConnection"
    step_types = (ConnectToHdfs,)
    family = FAMILY
    icon = "cloud"
    keys = {"URI": "varchar"}
    spellings = {"url": "uri", "namenode": "uri", "username": "user"}
    example = f"""{_CONNECT}
        look = tHDFSExist(connection=hdfs, path="/data")
    """

    def action(self, site: Site) -> ConnectToHdfs:
        return self.as_step(ConnectToHdfs, node=site.name, password=self.password, token=self.token)


@dataclass(frozen=True, kw_only=True)
class _OnHdfs:
    family = FAMILY
    own_options: ClassVar[tuple[str, ...]] = ("connection",)
    remote_option = "path"
    """The one that holds the path on HDFS."""

    connection: str | None = option(
        "Name of a tHDFSConnection. Without one, the path must be a full URL", None, kind="component", fixed=True
    )

    def build(self, site: Site) -> Ports:
        url = as_path(self._url(getattr(self, self.remote_option), site), site.scope.dialect == "java")
        placed: Any = replace(self, **{self.remote_option: url})
        return super(_OnHdfs, placed).build(site)  # type: ignore[misc]

    def _url(self, path: str, site: Site) -> str:
        span = site.span_of(self.remote_option)
        is_open = isinstance(path, Formula) or (isinstance(path, Template) and path.startswith("${"))
        if is_hdfs(path) or (is_open and not self.connection):
            return path
        if not self.connection or is_remote(path) or not path.strip():
            hint = "Give connection= and a path from its root, or write webhdfs://namenode:9870/folder/file."
            raise DefinitionError("this path is not on HDFS", span, hint)
        owner = find_name(self.connection, site.scope.state)
        if not owner or "URI" not in site.scope.state[owner]:
            hint = "Open one in tPrejob, or in a subjob that runs before this one."
            raise DefinitionError(f'there is no tHDFSConnection "{self.connection}"', site.span_of("connection"), hint)
        key = site.scope.key(owner, "URI")
        if not is_open:
            return Template(f"${{{key}}}/{path.lstrip('/')}")
        # It may turn out to be a whole URL, as those are that tHDFSList gives.
        return Formula(trees.to_sql(trees.fill(_COMPUTED, path=_strictly(path), uri=trees.fill(sql.variable(key)))))


def _strictly(path: str) -> trees.Tree:
    """Null if any of its values is, so that an unset value cannot turn a file's path into its folder's."""
    tree = option_tree(path)
    if isinstance(path, Formula):
        return tree
    return reduce(lambda left, right: trees.fill("$a || $b", a=left, b=right), tree.expressions)


@dataclass(frozen=True, kw_only=True)
class HdfsInput(_OnHdfs, FileInputDelimited):
    """Read delimited text from HDFS: a file, a pattern, or a folder of part files."""

    talend_name = "tHDFSInput"
    suffixes: ClassVar[Any] = ()
    example = f"""{_CONNECT}
        orders = tHDFSInput(connection=hdfs, path="/data/orders.csv", encoding="ISO-8859-1"):
            id: int
            amount: decimal(10,2)
    """


@dataclass(frozen=True, kw_only=True)
class HdfsOutput(_OnHdfs, FileOutputDelimited):
    """Write delimited text to HDFS. The file changes only if the whole subjob succeeds."""

    talend_name = "tHDFSOutput"
    example = f"""{_CONNECT}
        orders = tFileInputDelimited(path="orders.csv")
        save = tHDFSOutput(orders, connection=hdfs, path="/out/orders.csv.gz")
    """


@dataclass(frozen=True, kw_only=True)
class HdfsPut(_OnHdfs, FileCopy):
    """Copy a local file or folder to HDFS."""

    talend_name = "tHDFSPut"
    remote_option = "destination"
    example = f"""{_CONNECT}
        put = tHDFSPut(connection=hdfs, path="customers.csv", destination="/data/")
    """


@dataclass(frozen=True, kw_only=True)
class HdfsGet(_OnHdfs, FileCopy):
    """Copy a file or a folder from HDFS to this machine."""

    talend_name = "tHDFSGet"
    example = f"""{_CONNECT}
        get = tHDFSGet(connection=hdfs, path="/data/orders.csv", destination="inbox/")
    """


@dataclass(frozen=True, kw_only=True)
class HdfsList(_OnHdfs, FileList):
    """Iterate over the files in a folder on HDFS. Their paths are whole URLs, which any file component takes."""

    talend_name = "tHDFSList"
    remote_option = "directory"
    example = f"""{_CONNECT}
        files = tHDFSList(connection=hdfs, directory="/data", mask="*.csv")
        get = tHDFSGet(connection=hdfs, path="${{files.CURRENT_FILEPATH}}", destination="inbox/")
        Iterate files -> get
    """


@dataclass(frozen=True, kw_only=True)
class HdfsExist(_OnHdfs, FileExist):
    """Find out whether a file or a folder exists on HDFS."""

    talend_name = "tHDFSExist"
    example = f"""{_CONNECT}
        look = tHDFSExist(connection=hdfs, path="/data/orders.csv")
        stop = tDie(message="${{look.FILENAME}} is missing")
        RunIf look -> stop when not look.EXISTS
    """


@dataclass(frozen=True, kw_only=True)
class HdfsDelete(_OnHdfs, FileDelete):
    """Remove a file on HDFS, or a folder with all that it holds. It does not go to the trash."""

    talend_name = "tHDFSDelete"
    example = f"""{_CONNECT}
        clear = tHDFSDelete(connection=hdfs, path="/out/orders", folder=true)
    """
