"""Slowly changing dimensions."""

from __future__ import annotations

import re
from dataclasses import replace

from talend_nb.importer.components.databases.connections import named, server_of
from talend_nb.importer.components.databases.tables import destination, in_table, table_action_of
from talend_nb.importer.studio.part import Part, imports


def _members(part: Part, level: int) -> list[str]:
    return [row.get("NAME", "") for row in part.rows(f"L{level}_FIELDS")] if part.flag(f"USE_L{level}") else []


def _open_end(part: Part) -> str | None:
    """The end that current versions have, if it is not null."""
    if part.raw("L2_ENDDATE_VALUE") != "FIXED_VALUE":
        return None
    year, time = part.raw("L2_ENDDATE_FIXED_VALUE").strip('" '), part.literal("L2_ENDDATE_TIME_DETAILS", "12:00:00")
    if not re.fullmatch(r"\d{4} \d\d:\d\d:\d\d", f"{year} {time}"):
        part.refuse("L2_ENDDATE_FIXED_VALUE")
        return None
    return f"{year}-01-01 {time}"


@imports(*named("SCD"))
def dimension(part: Part) -> None:
    """Text is compared as the database does. A missing table is made. Surrogate keys are given in another order, and a
    row whose key is null is a bad row.
    """
    part.ignore("USE_SAVE_MEM_MODE DEBUG")
    server, makes = server_of(part), table_action_of(part, "TABLE_ACTION") != "none"
    keys, (type0, type1, type2) = (
        [row.get("NAME", "") for row in part.rows("SOURCE_KEYS")],
        (_members(part, n) for n in range(3)),
    )
    if part.flag("USE_L3"):
        part.refuse("USE_L3")
    if part.links("REJECT"):
        part.refuse("REJECT", "linked")
    if (way := part.raw("SK_CREATION")) not in ("", "AUTO_INCREMENT", "TABLE_MAX"):
        part.refuse("SK_CREATION")
    known = {column.name: in_table(column, part.row.get(column.name), server, makes) for column in part.columns()}

    def own(setting: str, box: str = "USE_L2") -> str | None:
        name = part.raw(setting)
        return (known[name].name if name in known else name) if type2 and part.flag(box) else None

    fields = {name: known[name] for name in (*keys, *type0, *type1, *type2) if name in known}
    sources = {field.name: name for name, field in fields.items()}
    since = part.raw("L2_STARTDATE_INPUT_FIELD") if type2 and part.raw("L2_STARTDATE_VALUE") == "INPUT_FIELD" else ""
    start = own("L2_STARTDATE_FIELD")
    if start and since in part.row:
        fields[f" {start}"], sources[start] = replace(part.row[since], name=start), since
    part.inputs[0] = part.fitted(part.input, tuple(fields.values()), "in", sources)
    surrogate = part.raw("SURROGATE_KEY")

    def in_database(names: list[str]) -> tuple[str, ...]:
        return tuple(known[name].name if name in known else name for name in names)

    part.write(
        becomes="tDBSCD",
        **destination(part, server),
        key=in_database(keys),
        type0=in_database(type0),
        type1=in_database(type1),
        type2=in_database(type2),
        start=start or "",
        end=own("L2_ENDDATE_FIELD") or "",
        start_from_input=bool(since),
        open_end=_open_end(part) if type2 else None,
        version=own("L2_VERSION_FIELD", "USE_L2_VERSION"),
        active=own("L2_ACTIVE_FIELD", "USE_L2_ACTIVE"),
        surrogate=known[surrogate].name if surrogate in known and (makes or way == "TABLE_MAX") else None,
        rounding=True,
        on_error=part.on_error(),
    )
