"""Components that hold each row against a list."""

from __future__ import annotations

from talend_nb.importer.studio.part import Part, imports
from talend_nb.language.model.values import Clause, Code, Field, Input, Section
from talend_nb.runtime.types import sql


@imports("tIntervalMatch")
def interval_match(part: Part) -> None:
    """A value in several ranges that give different results fails the job, where Talend would take any of them."""
    column = part.raw("LOOKUP_COLUMN")
    taken = [field for lookup in part.lookups for field in lookup.fields if field.name == column]
    added = f"{part.lookups[0].named.alias}_{column}" if taken and column in part.row else column
    part.write(
        inputs=[part.input.ref, *(lookup.named for lookup in part.lookups)],
        column=part.raw("MAIN_COLUMN"),
        low=part.raw("LOOKUP_MIN"),
        high=part.raw("LOOKUP_MAX"),
        include_low=part.flag("LOOKUP_MIN_BOUNDS", True),
        include_high=part.flag("LOOKUP_MAX_BOUNDS"),
        take=(column,),
    )
    fields = [*part.input.fields, *(Field(added, field.type, field.pattern) for field in taken)]
    part.gives(fields, sources={"LOOKUP": added})


@imports("tReplaceList")
def replace_list(part: Part) -> None:
    """Texts are replaced in the order of the list, where Talend's is arbitrary, and `$` in a replacement is plain."""
    search, new = (sql.name(part.raw(f"LOOKUP_{name}_COLUMN")) for name in ("SEARCH", "REPLACEMENT"))
    names, loose = part.ticked("COLUMN_OPTIONS", "REPLACE"), part.ticked("COLUMN_OPTIONS", "CASE_INSENSITIVE")
    if not part.lookups or any(part.row.get(name, Field("")).type != "varchar" for name in names):
        part.refuse("COLUMN_OPTIONS")
    query = f"SELECT coalesce(list([{search}, coalesce({new}, '')]), []) AS pairs FROM texts WHERE {search} <> ''"
    pairs = part.add("pairs", "tSQL", [Input(one.ref.node, one.ref.port, "texts") for one in part.lookups], query)
    lines: list[Field | Clause] = []
    for name in part.row:
        step = r"regexp_replace(a[1], regexp_escape(b[1]), replace(b[2], '\', '\\'), 'gi')"
        step = step if name in loose else "replace(a[1], b[1], b[2])"
        old = f"rows.{sql.name(name)}"
        value = f"list_reduce(list_prepend([{old}], texts.pairs), lambda a, b: [{step}])[1]"
        lines.append(Field(name, value=Code(value)) if name in names else Clause("", Code(old)))
    body = [Section("lookup", Input(pairs, None, "texts")), Section("output", Input("out"), (), tuple(lines))]
    part.write(body, [Input(part.input.ref.node, part.input.ref.port, "rows")], "tMap", expressions="sql")
