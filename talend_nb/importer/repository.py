"""The repository's items as shared files, and the places of all that is imported."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import PurePosixPath

from talend_nb.errors import JobError
from talend_nb.importer import contexts
from talend_nb.importer.components.databases.connections import VENDORS, declaration
from talend_nb.importer.components.databases.tables import stored_field
from talend_nb.importer.components.files.text_options import with_default
from talend_nb.importer.jobs import comment
from talend_nb.importer.routines import has_plain_types, routines_of
from talend_nb.importer.studio import items
from talend_nb.importer.studio.draft import identifier, unused, values_in
from talend_nb.importer.studio.items import Element, Process, TalendColumn, TalendParameter, attribute, name_of
from talend_nb.importer.studio.java import PathMap, quoted
from talend_nb.importer.studio.secrets import environment_name, without_secrets
from talend_nb.importer.studio.settings import TalendSettings
from talend_nb.importer.studio.workspace import Item, Workspace, shared_depth
from talend_nb.language.model import job as model
from talend_nb.language.printer import print_statement

_PRODUCTS = {"MYSQL": "Mysql", "POSTGRESQL": "Postgresql", "SQLITE": "SQLite", "MSSQL": "MSSql", "SQL_SERVER": "MSSql"}
_PRODUCTS |= {"ORACLE": "Oracle", "IBM_DB2": "DB2", "REDSHIFT": "Redshift", "TERADATA": "Teradata"}
_SERVER = {"HOST": "ServerName", "PORT": "Port", "DBNAME": "SID", "USER": "Username", "PROPERTIES": "AdditionalParams"}
_FOLDERS: dict[type[model.JobStatement], str] = {
    model.Context: "contexts",
    model.Schema: "schemas",
    model.ConnectionDeclaration: "connections",
    model.Routine: "routines",
    model.Joblet: "joblets",
}
JAVA = 'job(expressions="java")\n\n'
Kind = type[model.JobStatement]
Statements = Sequence[model.JobStatement]


class InlineRepository:
    """Shares nothing: each job's text holds all that it needs, and names its children by their labels."""

    def __init__(self, workspace: Workspace, paths: PathMap):
        self.workspace = workspace
        self.paths = paths
        self.children: dict[str, Item] = {}
        self._names: set[str] = set()
        self._process = cache(lambda item: items.read_process(item.read(), item.path.name))
        self._routines = cache(lambda item: routines_of(paths.java(_source(item))))

    def process(self, item: Item) -> Process:
        return self._process(item)

    def shared(self, user: Item, item: Item, kind: Kind) -> tuple[str, Statements]:
        return "", ()

    def context_group(self, user: Item, id: str) -> tuple[str, dict[str, contexts.ContextVariable]]:
        return "", {}

    def child(self, user: Item, item: Item) -> str:
        name = next((name for name, known in self.children.items() if known == item), None)
        self.children[name := name or unused(item.label, self._names)] = item
        return name

    def joblet(self, user: Item, item: Item, statements: Statements) -> str:
        return ""

    def routines(self, user: Item, text: str) -> tuple[list[str], list[model.Routine]]:
        files: dict[str, None] = {}
        own: list[model.Routine] = []
        pending, seen = [text], set()
        while pending:
            for owner, method in re.findall(r"(?<!\w)([^\W\d]\w*)\s*\.\s*(\w+)\s*\(", pending.pop()):
                item = (owner, method) not in seen and self.workspace.find(user, "routine", label=owner)
                seen.add((owner, method))
                if not item:
                    continue
                path, shared = self.shared(user, item, model.Routine)
                overloads = [one for one in self._routines(item) if one.name == f"{owner}.{method}"]
                for routine in [one for one in overloads if has_plain_types(one)] or overloads:
                    files |= {path: None} if routine in shared else {}
                    own += [] if routine in shared else [routine]
                    pending.append(routine.body.text)
        return list(files), own


class FileRepository(InlineRepository):
    """Gives each job a file, and each item of the repository one under `repository`."""

    def __init__(self, workspace: Workspace, paths: PathMap, is_valid: Callable[[str], bool]):
        """What `is_valid` refuses stays out of the shared files, so that it stops only the jobs that need it."""
        super().__init__(workspace, paths)
        self.files: dict[PurePosixPath, str] = {}
        self.places: dict[Item, PurePosixPath] = {}
        self._is_valid = is_valid
        self._taken: set[str] = set()
        self._declared: dict[PurePosixPath, set[str]] = {}
        self._stored: dict[object, tuple[PurePosixPath, Statements]] = {}
        self._groups: dict[Item, dict[str, contexts.ContextVariable]] = {}
        self._top = shared_depth(item.project for item in workspace.current if item.kind == "job")

    def place(self, item: Item) -> PurePosixPath:
        if item not in self.places:
            newest = item in self.workspace.current
            name = item.label if newest else f"{item.label}_{'.'.join(map(str, item.version))}"
            self.places[item] = self._free(self._project_folder(item) / item.folder / name)
        return self.places[item]

    def _project_folder(self, item: Item) -> PurePosixPath:
        return PurePosixPath(*item.project.parts[self._top :])

    def _free(self, path: PurePosixPath) -> PurePosixPath:
        safe = PurePosixPath(*(re.sub(r'[\0-\x1f"$:*?<>|\\]', "_", part) for part in path.parts))
        return PurePosixPath(f"{unused(str(safe), self._taken)}.tjob")

    def _from(self, user: Item, path: PurePosixPath) -> str:
        folder = (
            self.place(user).parent if user.kind == "job" else self._project_folder(user) / "repository" / "joblets"
        )
        return PurePosixPath(*os.path.relpath(path, folder).split(os.sep)).as_posix()

    def child(self, user: Item, item: Item) -> str:
        return self._from(user, self.place(item))

    def store_all(self) -> None:
        """Stores the items that no job uses, too."""
        kinds: dict[str, list[Kind]] = {
            "context": [model.Context],
            "metadata": [model.Schema, model.ConnectionDeclaration],
            "routine": [model.Routine],
        }
        for item in self.workspace.current:
            for kind in kinds.get(item.kind, ()):
                self._shared_file(item, kind)

    def shared(self, user: Item, item: Item, kind: Kind) -> tuple[str, Statements]:
        path, statements = self._shared_file(item, kind)
        return (self._from(user, path), statements) if statements else ("", ())

    def context_group(self, user: Item, id: str) -> tuple[str, dict[str, contexts.ContextVariable]]:
        item = self.workspace.find(user, "context", id)
        return (self.shared(user, item, model.Context)[0], self._groups.get(item, {})) if item else ("", {})

    def joblet(self, user: Item, item: Item, statements: Statements) -> str:
        if (item, model.Joblet) not in self._stored:
            self._store(item, model.Joblet, statements, ())
        return self._from(user, self._stored[item, model.Joblet][0])

    def _shared_file(self, item: Item, kind: Kind) -> tuple[PurePosixPath, Statements]:
        if (item, kind) not in self._stored:
            found: Statements = ()
            with suppress(JobError):
                found = self._routines(item) if kind is model.Routine else list(self._read(item, kind))
            valid = found if kind is model.ConnectionDeclaration or self._all_valid(found) else self._valid(found, kind)
            self._store(item, kind, valid, [one for one in found if one not in valid])
        return self._stored[item, kind]

    def _all_valid(self, statements: Statements) -> bool:
        return not statements or self._is_valid(JAVA + "\n".join(map(print_statement, statements)))

    def _valid(self, statements: Statements, kind: Kind) -> list[model.JobStatement]:
        """A routine may call one that stands later, so those that fail are tried again while others are gained."""
        kept: list[model.JobStatement] = []
        if kind is not model.Routine:
            return [one for one in statements if kind is model.Schema and self._all_valid([one])]
        while gained := [one for one in statements if one not in kept and self._all_valid([*kept, one])]:
            kept += gained
        return [one for one in statements if one in kept] if self._all_valid(kept) else []

    def _store(self, item: Item, kind: Kind, valid: Statements, others: Statements) -> None:
        path = PurePosixPath()
        if valid or others:
            path = self._free(self._project_folder(item) / "repository" / _FOLDERS[kind] / item.label)
            aside = (comment(f"This could not be imported:\n{print_statement(one)}") for one in others)
            texts = [comment(item.about), JAVA.strip() * (kind is model.Joblet), *map(print_statement, valid), *aside]
            self.files[path] = "\n\n".join(filter(None, texts)) + "\n"
        self._stored[item, kind] = path, valid

    def _read(self, item: Item, kind: Kind) -> Iterator[model.JobStatement]:
        root = items.parse_xml(item.read(), item.path.name)
        taken = self._declared.setdefault(item.project, set())
        if kind is model.Context:
            groups = items.contexts_of([one for one in (root, *root) if name_of(one) == "ContextType"])
            settings = {name: replace(one, group="") for name, one in contexts.settings_of(groups, self.paths).items()}
            self._groups[item] = settings
            yield from contexts.statements_of(settings.values(), groups, item.default_context)
        elif kind is model.Schema:
            is_database = any(name_of(one) == "DatabaseConnection" for one in (root, *root))
            tables = [one for one in root.iter("{*}ownedElement", "{*}tables") if _columns(one)]
            for table in tables:
                label = (
                    item.label if len(tables) == 1 and not is_database else f"{item.label}_{attribute(table, 'label')}"
                )
                fields = tuple(map(stored_field if is_database else with_default, _columns(table)))
                yield model.Schema(unused(identifier(label), taken), fields)
        else:
            for server in (one for one in (root, *root) if name_of(one) == "DatabaseConnection"):
                yield from self._connection(item, server)

    def _connection(self, item: Item, server: Element) -> Iterator[model.JobStatement]:
        vendor = _PRODUCTS.get(attribute(server, "ProductId").upper())
        if vendor not in VENDORS:
            return
        names = _SERVER | ({"DBNAME": "FileFieldName"} if vendor == "SQLite" else {})
        texts = {ours: attribute(server, theirs) for ours, theirs in names.items()}
        parameters = {
            k: TalendParameter(text if text.startswith("context.") else quoted(text)) for k, text in texts.items()
        }
        by_service = "service" in attribute(server, "DatabaseType").lower()
        parameters["CONNECTION_TYPE"] = TalendParameter("ORACLE_SERVICE_NAME" if by_service else "")
        if group := self.workspace.find(item, "context", attribute(server, "ContextId")):
            self._shared_file(group, model.Context)
        values = {name: set(one.texts.values()) for name, one in self._groups.get(group or item, {}).items()}
        made = declaration(
            vendor, settings := TalendSettings(parameters, self.paths), lambda text: values_in(text, values)
        )
        if not settings.leftovers():
            yield replace(made, name=unused(identifier(item.label), self._declared[item.project]))


def _columns(table: Element) -> list[TalendColumn]:
    return [
        TalendColumn(
            attribute(one, "label"),
            attribute(one, "talendType", "id_String").removeprefix("id_"),
            one.get("nullable") != "false",
            pattern=attribute(one, "pattern"),
            precision=items.whole_number(one.get("precision")),
            default=next((attribute(value, "body") for value in items.children(one, "initialValue")), ""),
        )
        for one in (*items.children(table, "feature"), *items.children(table, "columns"))
    ]


def _source(routine: Item) -> str:
    """A routine has no context, so its passwords come straight from the environment."""
    names: dict[str, str] = {}

    def stand_in(secret: str) -> str:
        name = names.setdefault(secret, environment_name(routine.label, "SECRET", str(len(names) + 1)))
        return f'System.getenv("{name}").toString()'  # which fails if it is not set

    return without_secrets(routine.read().decode(errors="replace"), stand_in)
