"""What Iterate triggers start from, and what turns their rounds into rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from talend_nb.components.actions import computed_once
from talend_nb.components.base import Component, Ports, Site
from talend_nb.components.columns import computed_columns, require_distinct
from talend_nb.components.options import option
from talend_nb.expressions.scope import require_no_secret
from talend_nb.planner.frame import Flow
from talend_nb.runtime.engine.stores import Keep
from talend_nb.runtime.steps.actions import loops, watch
from talend_nb.runtime.steps.actions.watch import WatchOptions
from talend_nb.runtime.types import sql
from talend_nb.runtime.types.schema import Column, carrier

_EACH_FILE = """
    files = tFileList(directory="data", mask="*.csv")
    names = tIterateToFlow():
        number = files.NB_FILE
        file = files.CURRENT_FILE
    show = tLogRow(names)
    Iterate files -> names
"""


@dataclass(frozen=True, kw_only=True)
class Repeater(Component):
    family = "Iteration"
    icon = "loop"
    input_count = (0, 0)
    ports = ()
    iterates = True


@dataclass(frozen=True, kw_only=True)
class FileList(Repeater):
    """Iterate over the files in a folder. The list is fixed before the first round."""

    talend_name = "tFileList"
    icon = "folder"
    keys = {
        **dict.fromkeys(
            ("CURRENT_FILE", "CURRENT_FILEPATH", "CURRENT_FILEDIRECTORY", "CURRENT_FILEEXTENSION"), "varchar"
        ),
        "NB_FILE": "int",
    }
    spellings = {
        **dict.fromkeys(("path", "folder"), "directory"),
        **dict.fromkeys(("pattern", "filemask", "masks", "files", "glob"), "mask"),
    }
    example = """
        files = tFileList(directory="data", mask="orders*.csv")
        orders = tFileInputDelimited(path="${files.CURRENT_FILEPATH}")
        save = tFileOutputDelimited(orders, path="out/all.csv", append=true)
        Iterate files -> orders
    """

    directory: str = option("The folder to look in", kind="path")
    mask: tuple[str, ...] = option('List only the names that match, such as "*.csv"', ())
    exclude: tuple[str, ...] = option('Leave out the names that match, such as "*.tmp"', ())
    regex: bool = option("Read mask and exclude as regular expressions, which must match the whole name", False)
    recursive: bool = option("Look in subfolders too", False)
    prefix: str = option('List only paths inside the folder that start with this, such as "2024/jan"', "")
    include: Literal["files", "folders", "both"] = option("List files, folders or both", "files")
    case_sensitive: bool = option("Tell upper from lower case when matching names", True)
    order: Literal["path", "name", "size", "modified"] = option(
        "Sort by full path, name, size or time last modified", "path"
    )
    descending: bool = option("Reverse the order", False)
    on_missing: Literal["fail", "skip"] = option(
        "If the folder does not exist: fail stops the job, skip lists nothing", "fail"
    )
    on_empty: Literal["skip", "fail"] = option("If nothing matches: skip goes on, fail stops the job", "skip")

    def build(self, site: Site) -> Ports:
        site.wiring.add(
            loops.ListFiles(
                site.name,
                directory=self.directory,
                masks=self.mask,
                excluded=self.exclude,
                regex=self.regex,
                recursive=self.recursive,
                prefix=self.prefix,
                include=self.include,
                case_sensitive=self.case_sensitive,
                order=self.order,
                descending=self.descending,
                on_missing=self.on_missing,
                on_empty=self.on_empty,
            )
        )
        site.wiring.add(loops.EachFile(site.name, self.directory))
        return {}


@dataclass(frozen=True, kw_only=True)
class WaitForFile(WatchOptions, Repeater):
    """Wait until a file in a local folder is created, changed or removed, and iterate for it."""

    talend_name = "tWaitForFile"
    step_types = (watch.WatchFolder,)
    icon = "folder"
    keys = {**{f"{event}_FILE": "varchar" for event in watch.EVENTS}, "FILENAME": "varchar", "CURRENT_ITERATION": "int"}
    example = """
        arrival = tWaitForFile(directory="data", mask="*.csv", present=true, max_looks=60)
        tell = tWarn(message="${arrival.FILENAME} has come")
        Iterate arrival -> tell
    """

    def build(self, site: Site) -> Ports:
        site.wiring.add(self.as_step(watch.WatchFolder, node=site.name))
        return {}


@dataclass(frozen=True, kw_only=True)
class Foreach(Repeater):
    """Iterate over a list of values, as text."""

    talend_name = "tForeach"
    keys = {"CURRENT_VALUE": "varchar", "CURRENT_ITERATION": "int"}
    example = """
        regions = tForeach(values=["north", "south"])
        tell = tWarn(message="now ${regions.CURRENT_VALUE}")
        Iterate regions -> tell
    """

    values: tuple[str, ...] = option('The values to loop over, such as ["north", "south"]')

    def build(self, site: Site) -> Ports:
        site.wiring.add(loops.EachValue(site.name, values=self.values))
        return {}


@dataclass(frozen=True, kw_only=True)
class Loop(Repeater):
    """Iterate over whole numbers, or as long as a condition holds."""

    talend_name = "tLoop"
    keys = {"CURRENT_VALUE": "int", "CURRENT_ITERATION": "int"}
    spellings = {"from": "start", "end": "to", "while": "condition"}
    example = """
        count = tLoop(start=1, to=3)
        tell = tWarn(message="round ${count.CURRENT_VALUE}")
        Iterate count -> tell
    """

    start: float = option("The first value", 1)
    to: float | None = option("The last value; 10 if neither this nor a condition is given", None)
    step: float = option("The amount to add each time, such as -1 to count down", 1)
    condition: bool | None = option("Go on while this is true, such as `global.left > 0`", None)

    def build(self, site: Site) -> Ports:
        end = 10 if self.to is None and self.condition is None else self.to
        condition = True if self.condition is None else self.condition
        site.wiring.add(loops.Count(site.name, start=self.start, end=end, step=self.step, condition=condition))
        return {}


@dataclass(frozen=True, kw_only=True)
class FlowToIterate(Repeater):
    """Iterate over the rows of a flow, once they are all there.

    A round reads the column `id` as `each.id`, where `each` is this component. As in Talend, it is also the global
    `input.id`, and lines of `name = expression` set globals of your own naming.
    """

    talend_name = "tFlowToIterate"
    input_count = (1, 1)
    body = "lines"
    keys = {"NB_LINE": "int", "CURRENT_ITERATION": "int"}
    example = """
        customers = tFileInputDelimited(path="customers.csv")
        each = tFlowToIterate(customers)
        tell = tWarn(message="customer ${each.id} is ${each.name}")
        Iterate each -> tell
    """

    def build(self, site: Site) -> Ports:
        (rows, scope), alias = site.work(), next(iter(site.inputs))
        own = computed_columns(site.assignments("customer = id", required=False), scope, site.problems)
        rows.stop_on_error()
        columns = list(zip(site.input.columns, site.input.trees, strict=True))
        keys = row_keys(site, alias, site.input.columns)
        for column, value in own:
            keys[site.declare_global(column)] = name = f"global {column.name}"
            columns.append((replace(column, name=name), value.tree))
        iterate_over(rows.flow(columns), keys, site)
        return {}


def row_keys(site: Site, alias: str, columns: Sequence[Column]) -> dict[str, str]:
    """Declares the keys by which a round reads its row, and gives the column of each."""
    keys = {}
    for column in columns:
        keys[site.declare_global(replace(column, name=f"{alias}.{column.name}"))] = column.name
        for owner in (site.name, site.scope.owners.get(alias, alias)):
            keys[site.declare(owner, column)] = column.name
    return keys


def iterate_over(flow: Flow, keys: dict[str, str], site: Site) -> None:
    site.wiring.add(Keep(site.name, site.wiring.tap(flow, f"{site.name} rows"), store=site.name, append=False))
    secrets = tuple(column.name for column in flow.columns if column.is_secret)
    site.wiring.add(loops.EachStoredRow(site.name, keys=keys, secrets=secrets))


@dataclass(frozen=True, kw_only=True)
class IterateToFlow(Component):
    """Make a row in each round of a loop. The rows flow once, when the outermost loop has ended.

    Each line is `name = expression`.
    """

    talend_name = "tIterateToFlow"
    family = "Iteration"
    icon = "loop"
    input_count = (0, 0)
    body = "lines"
    needs_loop = True
    example = _EACH_FILE

    def build(self, site: Site) -> Ports:
        made = []
        for field in site.assignments("file = files.CURRENT_FILE"):
            with site.problems.attempt():
                column, formula = computed_once(field, site.scope)
                require_no_secret(column.type, field.name, field.name_span)
                made.append((column, formula, field.name_span))
        require_distinct(((column, span) for column, _, span in made), site.problems)
        site.problems.raise_any()
        select = ", ".join(f"CAST({formula} AS {carrier(c.type)}) AS {sql.name(c.name)}" for c, formula, _ in made)
        columns = tuple(column for column, _, _ in made)
        return {
            "main": site.wiring.start(loops.GatherRounds(site.name, sql=f"SELECT {select}", columns=columns), columns)
        }
