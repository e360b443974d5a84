"""Writes `.item` files as Talend Studio does, from short descriptions."""

import json
import re
from pathlib import Path
from xml.sax.saxutils import quoteattr

from talend_nb import load
from talend_nb.importer.importing import import_jobs
from tests.support import write

NAMESPACES = (
    'xmlns:xmi="http://www.omg.org/XMI" xmlns:talendfile="platform:/resource/org.talend.model/model/TalendFile.xsd"'
)
STYLES = {"SUBJOB_OK": 1, "COMPONENT_OK": 3, "SUBJOB_ERROR": 4, "COMPONENT_ERROR": 5, "RUN_IF": 6, "ITERATE": 7}


def tag(name, /, *inside, **attributes):
    given = "".join(f" {key}={quoteattr(text(value))}" for key, value in attributes.items() if value is not None)
    return f"<{name}{given}>{''.join(inside)}</{name}>\n"


def text(value):
    return str(value).lower() if isinstance(value, bool) else str(value)


def q(value):
    """A Java string."""
    return json.dumps(value, ensure_ascii=False)


def columns(schema):
    """`id:Integer! name:String day:Date(dd/MM/yyyy) amount:BigDecimal(2)`; ! is not null, * a key, and =x a default."""
    pattern = r"(\w+)(?::([\w\[\]]+))?(?:\(([^)]*)\))?(!)?(\*)?(?:=(\S+))?"
    return [
        {
            "name": name,
            "type": f"id_{type or 'String'}",
            "nullable": not required,
            "key": bool(key),
            "pattern": q(detail) if type == "Date" and detail else "",
            "precision": detail if type == "BigDecimal" and detail else -1,
            "length": detail if type in ("", "String") and detail else -1,
            "defaultValue": default or None,
        }
        for name, type, detail, required, key, default in re.findall(pattern, schema)
    ]


def parameter(name, value):
    if isinstance(value, list):
        cells = (tag("elementValue", elementRef=key, value=cell) for row in value for key, cell in row.items())
        return tag("elementParameter", *cells, field="TABLE", name=name)
    field = "CHECK" if isinstance(value, bool) else "PASSWORD" if name == "PASS" else "TEXT"
    return tag("elementParameter", field=field, name=name.replace("__", ":"), value=value)


class Item:
    """A job. `add` gives each component's name, and links it from `after` by a row link named row1, row2, ..."""

    def __init__(self, default_context="Default", **settings):
        self.default_context, self.settings = default_context, settings
        self.parts, self.schemas, self.counts = [], {}, {}

    def name(self, type):
        self.counts[type] = self.counts.get(type, 0) + 1
        return f"{type}_{self.counts[type]}"

    def add(self, type, schema=None, after=None, by="FLOW", tables=None, data="", element="node", **settings):
        name = self.name(type)
        schema = self.schemas.get((after, by), self.schemas.get((after, "FLOW"), "")) if schema is None else schema
        tables = {"FLOW": schema, **(tables or {})}
        self.schemas |= {(name, connector): one for connector, one in tables.items()}
        metadata = (
            tag(
                "metadata",
                *(tag("column", **c) for c in columns(one)),
                connector=key if key.isupper() else "FLOW",
                name=name if key == "FLOW" else key,
            )
            for key, one in tables.items()
        )
        given = (parameter(key, value) for key, value in {"UNIQUE_NAME": name, **settings}.items())
        place = {"posX": 160 * len(self.schemas), "posY": 96}
        self.parts.append(tag(element, *given, *metadata, data, componentName=type, **place))
        if after:
            self.link(after, name, by)
        return name

    def link(self, source, target, by="FLOW", label=None, style=0, order=None, **settings):
        """`by` is a connector, or the name of a tMap's output."""
        table, connector = (source, by) if by.isupper() else (by, "FLOW")
        label = label or (by if by in STYLES or not by.isupper() else self.name("row").replace("_", ""))
        given = (parameter(key, value) for key, value in settings.items())
        ends = {"source": source, "target": target, "metaname": table, "mergeOrder": order}
        self.parts.append(
            tag("connection", *given, connectorName=connector, label=label, lineStyle=STYLES.get(by, style), **ends)
        )

    def context(self, name="Default", group=None, **variables):
        """Each is a value, or a type and a value."""
        self.parts.append(context(name, variables, group))

    def read(self, path, schema, **settings):
        return self.add("tFileInputDelimited", schema, **{"FILENAME": q(path), "FIELDSEPARATOR": q(";"), **settings})

    def rows(self, schema, content, **settings):
        layout = {"ROWSEPARATOR": q("\n"), "FIELDSEPARATOR": q(";"), "NB_ROWS": 1}
        return self.add("tFixedFlowInput", schema, USE_INLINECONTENT=True, INLINECONTENT=content, **layout, **settings)

    def save(self, after, path="out.csv", by="FLOW", schema=None, **settings):
        layout = {"FILENAME": q(path), "FIELDSEPARATOR": q(";"), "ROWSEPARATOR": q("\n")}
        return self.add("tFileOutputDelimited", schema, after, by, **layout | settings)

    def say(self, java, after=None, by="SUBJOB_OK"):
        return self.add("tJava", "", after, by, CODE=f"System.out.println({java});")

    def map(self, main, outputs, lookups=(), variables=(), link="main", **settings):
        """An output is its schema, expressions and attributes; a lookup its source, name, keys and attributes."""

        def entries(expressions):
            return (tag("mapperTableEntries", name=name, expression=java) for name, java in expressions.items())

        def table(kind, name, expressions, attributes):
            active = {"activateExpressionFilter": True} if "expressionFilter" in attributes else {}
            return tag(kind, *entries(expressions), name=name, **attributes, **active)

        typed = (tag("mapperTableEntries", expression=java, **columns(one)[0]) for one, java in variables)
        data = tag(
            "nodeData",
            tag("varTables", *typed, name="Var"),
            *(table("outputTables", name, expressions, more) for name, (_, expressions, more) in outputs.items()),
            tag("inputTables", name=link),
            *(
                table("inputTables", name, keys, {"matchingMode": "UNIQUE_MATCH", **more})
                for _, name, keys, more in lookups
            ),
        )
        name = self.add("tMap", "", tables={key: one[0] for key, one in outputs.items()}, data=data, **settings)
        self.link(main, name, label=link)
        for source, label, *_ in lookups:
            self.link(source, name, label=label, style=8)
        return name

    def xml(self, root="talendfile:ProcessType"):
        settings = tag("parameters", *(parameter(key, value) for key, value in self.settings.items()))
        start = f'<?xml version="1.0" encoding="UTF-8"?>\n<{root} {NAMESPACES} defaultContext="{self.default_context}">'
        return f"{start}\n{settings}{''.join(self.parts)}</{root}>\n"

    def store(self, label="job", version="0.1", folder="shop/process", **properties):
        return store(f"{folder}/{label}_{version}.item", self.xml(), **properties)

    def run(self, **choices):
        return load(self.store()).run(**choices)

    def outcome(self):
        """Its line of the report, and its text."""
        outcome = import_jobs(self.store(), Path("imported"), overwrite=True).jobs[0]
        return outcome, Path("imported", outcome.file).read_text(encoding="utf-8")

    def blockers(self):
        return [problem.what for problem in self.outcome()[0].problems]


def context(name, variables, group=None, element="context"):
    pairs = ((key, value if isinstance(value, tuple) else ("String", value)) for key, value in variables.items())
    lines = (
        tag("contextParameter", name=k, type=f"id_{type}", value=v, repositoryContextId=group) for k, (type, v) in pairs
    )
    return tag(element, *lines, name=name)


def store(path, content, id=None, deleted=None, purpose=None):
    """An item, with its properties beside it."""
    about = tag("Property", id=id or f"id of {Path(path).name}", purpose=purpose) + tag("ItemState", deleted=deleted)
    write(Path(path).with_suffix(".properties"), tag("XMI", about))
    return write(path, content)
