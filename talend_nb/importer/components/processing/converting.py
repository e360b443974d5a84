"""Components that change values, or check them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from talend_nb.expressions.java.terms import NUMBERS, SQL_TYPES
from talend_nb.importer.studio.columns import BLANKS, TYPES, is_decimal, lax
from talend_nb.importer.studio.items import Row, TalendColumn
from talend_nb.importer.studio.java import literal_text, quoted
from talend_nb.importer.studio.part import Part, imports
from talend_nb.importer.studio.settings import options_from
from talend_nb.language.model.values import Clause, Code, Field, Section, Value
from talend_nb.runtime.types.schema import INTEGER_DIGITS

_PRIMITIVES = {SQL_TYPES[type]: type for type in NUMBERS}
_BOXES = {ours: theirs for theirs, ours in TYPES.items()}


@imports("tConvertType")
def convert_type(part: Part) -> None:
    """The reason for a reject is in our words."""
    sources = {name: name for name in part.row} if part.flag("AUTOCAST") else {}
    manual = {row.get("OUTPUT_COLUMN", ""): row.get("INPUT_COLUMN", "") for row in part.rows("MANUALTABLE")}
    sources |= {} if part.flag("AUTOCAST") else manual
    empty_is_null, lines, made = part.flag("EMPTYTONULL"), [], dict(part.row)
    for field in part.fields():
        source = part.row.get(sources.get(field.name, field.name))
        if source is None:
            continue
        java = _converted(f"{part.input.link}.{source.name}", source, field, empty_is_null)
        if java is None or (field.name not in sources and source.type != field.type):
            part.refuse("MANUALTABLE", f"{source.type} to {field.type}")
        elif source.name != field.name or java != f"{part.input.link}.{source.name}":
            lines.append(replace(lax(field), value=Code(java)))
            made[field.name] = lax(field)
    on_error = part.on_error("DIEONERROR")
    if not lines and not part.links("REJECT"):
        part.write(becomes="tReplicate")
        return
    part.write(lines or [replace(part.input.fields[0], value=None)], on_error=on_error)
    wanted = {field.name: field for field in part.fields("REJECT")}
    unlike = {name: "" for name, field in part.row.items() if name in wanted and wanted[name].type != field.type}
    part.rejects(part.input.fields, sources={**unlike, "errorCode": '"2"'})
    part.gives(list(made.values()))


def _converted(x: str, source: Field, field: Field, empty_is_null: bool) -> str | None:
    """Java for Talend's conversion of a column, or None if it has none. A null gives the blank value."""
    old, new = str(source.type), str(field.type)
    empty = f" || {x}.isEmpty()" if old == "varchar" and (empty_is_null or new == "char") else ""
    if (old, new) == ("varchar", "timestamp"):
        empty = f" || {x}.trim().isEmpty()"
    value = _conversion(x, source, field)
    if value is None or not source.nullable or (value == x and field.nullable and not empty):
        return value
    if field.nullable and new in BLANKS:  # beside a primitive, a bare null would be unboxed
        return f"{x} == null{empty} ? null : ({_BOXES[new]}) ({value})"
    return f"{x} == null{empty} ? {'null' if field.nullable else BLANKS[new]} : {value}"


def _conversion(x: str, source: Field, field: Field) -> str | None:
    """For a value that is not null."""
    old, new = str(source.type), str(field.type)
    if old == new or (is_decimal(source) and is_decimal(field)):
        return x
    if new == "varchar":
        return f"TalendDate.formatDate({quoted(source.pattern)}, {x})" if source.pattern else f'"" + {x}'
    if is_decimal(field) and old in ("varchar", *_PRIMITIVES):
        return f"new BigDecimal({x})"
    if new in _PRIMITIVES and (old in _PRIMITIVES or is_decimal(source)):
        return f"{x}.{_PRIMITIVES[new]}Value()" if source.nullable else f"({_PRIMITIVES[new]}) {x}"
    from_text = {
        **{type: f"{_BOXES[type]}.valueOf({x})" for type in _PRIMITIVES},
        "timestamp": f"TalendDate.parseDate({quoted(str(field.pattern))}, {x})",
        "char": f"{x}.charAt(0)",
        "boolean": f'{x}.equalsIgnoreCase("true") || !{x}.equalsIgnoreCase("false") && Integer.parseInt("?" + {x}) > 0',
    }
    return from_text.get(new) if old == "varchar" else None


@imports("tSchemaComplianceCheck")
def compliance_check(part: Part) -> None:
    """The reason for a reject is in our words, and has no errorCode."""
    part.ignore("CHECK_ALL FAST_DATE_CHECK IGNORE_TIMEZONE STRICT_DATE_CHECK EMPTY_IS_NULL")
    every = part.flag("ALL_EMPTY_ARE_NULL", True)
    empties = tuple(part.row) if every else part.ticked("EMPTY_NULL_TABLE", "EMPTY_NULL")
    rules = list(part.columns("OTHER") if part.flag("CHECK_ANOTHER") else part.columns())
    if part.flag("CUSTOMER"):
        rules = [_custom_rule(rule, part.rows("CHECKCOLS")) for rule in rules]
    tests = [
        Clause("where", Code(test))
        for source, rule in zip(part.input.fields, rules, strict=False)
        for test in _tests(part, source, rule, source.name in empties)
    ]
    part.write(tests or [Clause("where", Code("true"))], on_error=None if part.links("REJECT") else "skip")
    part.rejects(part.input.fields)
    part.gives(part.input.fields)


def _custom_rule(column: TalendColumn, rows: Sequence[Row]) -> TalendColumn:
    row = next((row for row in rows if row.get("SCHEMA_COLUMN") == column.name), {})
    return replace(
        column,
        type=row.get("SELECTED_TYPE") or column.type,
        pattern=row.get("DATEPATTERN", ""),
        nullable=column.nullable and row.get("NULLABLE") == "true",
        length=column.length if row.get("MAX_LENGTH") == "true" else -1,
    )


def _tests(part: Part, source: Field, rule: TalendColumn, empty_is_null: bool) -> Iterator[str]:
    x, text = f"{part.input.link}.{source.name}", source.type == "varchar"
    absent = f"{x} == null || " * source.nullable
    if not rule.nullable and source.nullable:
        yield f"{x} != null" + f" && !{x}.isEmpty()" * (text and empty_is_null)
    if text and rule.type == "Date":
        if pattern := literal_text(rule.pattern):
            yield f"{absent}{x}.isEmpty() || TalendDate.isDate({x}, {quoted(pattern)})"
    elif text and rule.type in ("Integer", "Long", "Short", "Byte", "Float", "Double", "BigDecimal"):
        parser = "new BigDecimal" if rule.type == "BigDecimal" else f"{rule.type}.valueOf"
        yield f"{absent}{f'{x}.isEmpty() || ' * empty_is_null}{parser}({x}) != null"
    elif text and rule.type == "Boolean":
        yield f'{absent}{x}.matches("(?i)true|false{"|" * empty_is_null}")'
    if rule.length > 0 and text:
        yield f"{absent}{x}.length() <= {rule.length}"
    elif rule.length > 0 and source.type in INTEGER_DIGITS and rule.length <= INTEGER_DIGITS[str(source.type)]:
        yield f'{absent}("" + {x}).length() <= {rule.length}'
    elif rule.length > 0 and is_decimal(source):
        places = max(rule.precision, 0)
        yield f"{absent}{x}.scale() <= {places} && {x}.precision() - {x}.scale() <= {rule.length - places}"


@imports("tReplace")
def replace_text(part: Part) -> None:
    rules, strict = [], part.flag("STRICT_MATCH", True)
    simple = part.rows("SUBSTITUTIONS") if part.flag("SIMPLE_MODE", True) else ()
    for row in simple:
        if row.get("USE_GLOB") == "true":
            part.refuse("USE_GLOB")
        ways = {"whole": row.get("WHOLE_WORD") == "true", "ignore_case": row.get("CASE_SENSITIVE") != "true"}
        rules.append(_rule(part, row, regex=not strict, **ways))
    if part.flag("ADVANCED_MODE"):
        rules += [_rule(part, row, regex=True) for row in part.rows("ADVANCED_SUBST")]
    texts = [rule for rule in rules if part.row.get(str(rule.options[0].value), Field("")).type == "varchar"]
    part.write(texts, becomes="" if texts else "tReplicate")


def _rule(part: Part, row: Row, **ways: bool) -> Section:
    search, by = (part.as_text(row.get(name, "")) for name in ("SEARCH_PATTERN", "REPLACE_STRING"))
    if search is None or "SEARCH_COLUMN" in row or (ways["regex"] and not _means_the_same(search, by)):
        part.refuse("SUBSTITUTIONS")
    given: dict[str, Value] = {"columns": row.get("INPUT_COLUMN", ""), "search": search or "", "by": by}
    given |= {name: True for name, on in ways.items() if on or (name == "whole" and by is None)}
    return Section("replace", options=options_from(**given))


def _means_the_same(search: Value, by: Value) -> bool:
    """Whether RE2 reads a pattern, and its replacement, as Java does."""
    odd = r"\(\?[=!<>]|[*+?}]\+|&&|\\[1-9RhZGu]|\\p\{(?:Is|In|java)"
    return (
        isinstance(search, str)
        and not re.search(odd, search)
        and (by is None or (isinstance(by, str) and "\\" not in by))
    )
