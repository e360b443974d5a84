"""Components that choose, order or join rows, and leave their values as they are."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from talend_nb.importer.studio.columns import BLANKS, TYPES, is_decimal
from talend_nb.importer.studio.draft import Feed
from talend_nb.importer.studio.items import Row
from talend_nb.importer.studio.java import literal_text, quoted
from talend_nb.importer.studio.part import Part, imports
from talend_nb.language.model.values import Clause, Code, Field, Input, Name

_PARSERS = {TYPES[box]: f"{box}.valueOf" for box in ("Integer", "Long", "Short", "Float", "Double")}


@imports("tFilterColumns")
def filter_columns(part: Part) -> None:
    kept = [field for field in part.fields() if field.name in part.row]
    part.write(columns=tuple(field.name for field in kept))
    part.gives([part.row[field.name] for field in kept] or part.input.fields)


@imports("tSampleRow")
def sample_row(part: Part) -> None:
    part.write(rows=part.literal("RANGE"))


@imports("tFilterRow")
def filter_row(part: Part) -> None:
    """A condition is not tested once an earlier one has decided, so it cannot throw then."""
    tests = [_condition(part, row) for row in part.rows("CONDITIONS")]
    if part.flag("USE_ADVANCED") and (java := part.java("ADVANCED_COND")):
        tests.append((java, "advanced condition"))
    if part.raw("LOGICAL_OP") == "||" and len(tests) != 1:
        wheres = [" ||\n".join(f"({test})" for test, _ in tests) or "false"]
    else:
        wheres = [test for test, _ in tests] or ["true"]
    part.write([Clause("where", Code(test)) for test in wheres])
    failures = " +\n".join(f'(({test}) ? "" : {quoted(f"|{words} failed")})' for test, words in tests) or '"|"'
    message = quoted(f"{tests[0][1]} failed") if len(tests) == 1 else f"({failures}).substring(1)"
    part.gives(
        part.input.fields, "REJECT", "reject", {"errorMessage": message.replace(f"{part.input.link}.", "input_row.")}
    )
    part.gives(part.input.fields, port="filter")


def _condition(part: Part, row: Row) -> tuple[str, str]:
    """The test, and Talend's words for it. A null fails every comparison but that with the literal null."""
    name, sign, other = row.get("INPUT_COLUMN", ""), row.get("OPERATOR", "=="), part.expression(row.get("RVALUE", ""))
    field, column = part.row.get(name, Field(name)), f"{part.input.link}.{name}"
    if template := row.get("FUNCTION", "").replace("$operator", sign).replace("$target", other):
        return template.replace("$source", column), template.rpartition(" : ")[2].replace("$source", name)
    if other == "null" or not field.nullable:
        return f"{column} {sign} {other}", f"{name}{sign}{other}"
    words = f"{name}.compareTo({other}) {sign} 0"
    text, plain = literal_text(other), bool(re.fullmatch(r"-?[0-9]+", other))
    if field.type == "varchar" and text is not None:
        test = f"{column} {sign} {other}" if sign in ("==", "!=") else f"{column}.compareTo({other}) {sign} 0"
    elif field.type in BLANKS and (plain or other in ("true", "false")):
        test = f"{column} {sign} {other}"
    elif field.type in _PARSERS or is_decimal(field):
        parser = _PARSERS.get(str(field.type), "new BigDecimal")
        test = f"{column}.compareTo({parser}(String.valueOf({other}))) {sign} 0"
    else:
        test = f"{column}.compareTo({other}) {sign} 0"
    return f"{column} != null && {test}", words


@imports("tSortRow")
def sort_row(part: Part) -> None:
    part.ignore("EXTERNAL CREATEDIR")
    keys = []
    for row in part.rows("CRITERIA"):
        key = name = row.get("COLNAME", "")
        field = part.row.get(name, Field(name, "varchar"))
        if row.get("SORT") == "alpha" and field.pattern:
            key = f'{name} == null ? "null" : TalendDate.formatDate({quoted(field.pattern)}, {name})'
        elif row.get("SORT") == "alpha" and field.type != "varchar":
            key = f'"" + {name}'
        keys.append(Clause("by", Code(key + " desc" * (row.get("ORDER") == "desc"))))
    part.write(keys, becomes="" if keys else "tReplicate")


@imports("tUniqRow")
def uniq_row(part: Part) -> None:
    part.ignore("IS_VIRTUAL_COMPONENT")
    by_value, keys = part.flag("CHANGE_HASH_AND_EQUALS_FOR_BIGDECIMAL"), []
    exact = part.ticked("UNIQUE_KEY", "CASE_SENSITIVE")
    for name in (name for name in part.ticked("UNIQUE_KEY", "KEY_ATTRIBUTE") if name in part.row):
        if part.row[name].type == "varchar" and name not in exact:
            name = f"StringHandling.DOWNCASE({name})"
        elif part.row[name].type == "bigdecimal" and by_value:
            name = f"{name} == null ? null : {name}.setScale(18)"
        keys.append(name)
    if not keys:  # every row then goes to every output
        part.write(becomes="tReplicate")
        return
    by = [Clause("by", Code(", ".join(keys)))]
    part.write(by)
    if part.flag("ONLY_ONCE_EACH_DUPLICATED_KEY") and part.links("DUPLICATE"):
        once = part.add("once", "tUniqRow", [Input(part.name, "duplicate")], by)
        part.gives(part.input.fields, "DUPLICATE", "unique", node=once)
    part.gives(part.input.fields, "DUPLICATE", "duplicate")
    part.gives(part.input.fields, port="unique")


@imports("tUnite")
def unite(part: Part) -> None:
    wanted = part.fields() or part.input.fields
    feeds = list(_alike(part, wanted))
    draft, wires = part.draft, part.draft.into(part.node.name, "main")
    if any(draft.into(draft.head(wire.source, "main"), "Iterate") for wire in wires):
        if len(wires) > 1 or draft.out_of(draft.tail(part.node.name), "lookup"):
            part.refuse("ITERATE", "into one of several inputs, or a lookup")
        feeds[0] = _all_rounds(part, feeds[0])
    part.write(inputs=[feed.ref if feed.ref.port is None else feed.named for feed in feeds], columns="position")
    part.gives([replace(field, nullable=True, pattern=field.pattern) for field in feeds[0].fields])


def _alike(part: Part, wanted: tuple[Field, ...]) -> Iterator[Feed]:
    """Columns are paired by their places. The first input gives them their names."""
    for feed in part.inputs:
        places = list(zip(wanted, feed.fields, strict=False))
        same = all(
            (theirs.type == ours.type or len({other.fields[n].type for other in part.inputs if other.fields[n:]}) == 1)
            and (theirs.name == ours.name or feed is not part.inputs[0])
            for n, (ours, theirs) in enumerate(places)
        )
        if same and len(feed.fields) == len(wanted):
            yield feed
        else:
            sources = {ours.name: "" for ours in wanted} | {ours.name: theirs.name for ours, theirs in places}
            yield part.fitted(feed, wanted, feed.link, sources, exact=True)


def _all_rounds(part: Part, feed: Feed) -> Feed:
    """What follows a tUnite is outside any loop that leads to it, and gets the rows of all rounds."""
    kept = part.add("rounds", "tHashOutput", [feed.ref])
    again = part.add("all", "tHashInput", [], source=Name(kept), clear=True)
    part.trigger("OnComponentOk", part.draft.head(part.node.name, "main", "Iterate"), again)
    return replace(feed, ref=Input(again))


@imports("tJoin")
def join(part: Part) -> None:
    if not part.lookups:
        part.refuse("LOOKUP", "not linked")
        part.write()
        return
    main, lookup, inner = part.input, part.lookups[0], part.flag("USE_INNER_JOIN")
    added = part.rows("LOOKUP_COLS") if part.flag("USE_LOOKUP_COLS") else ()
    taken = {row.get("OUTPUT_COLUMN", ""): row.get("LOOKUP_COLUMN", "").rpartition(".")[2] for row in added}
    keys = [
        Field(row.get("LOOKUP_COLUMN", "").rpartition(".")[2], value=Code(f"{main.link}.{row.get('INPUT_COLUMN')}"))
        for row in part.rows("JOIN_KEY")
    ]
    known = {name.casefold() for name in part.row}
    titles = {name: f"{lookup.link}_{name}" if name.casefold() in known else name for name in taken.values()}
    theirs = {field.name: field for field in lookup.fields}
    take = tuple(titles) or tuple(key.name for key in keys[:1])
    part.write(
        keys, [main.named, lookup.named], join="inner" if inner else None, match="last", nulls_match=True, take=take
    )
    columns = [replace(theirs.get(name, Field(name)), name=title) for name, title in titles.items()]
    by_place = {ours.name: theirs.name for ours, theirs in zip(part.fields(), main.fields, strict=False)}
    sources = {field.name: "" for field in part.fields()} | by_place | {k: titles[name] for k, name in taken.items()}
    part.gives(main.fields, "REJECT", "reject")
    part.gives((*main.fields, *(columns or [Field("")])), sources=sources)
