"""Lists of columns in a component's body."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from talend_nb.errors import Collector, DefinitionError, Span, suggest
from talend_nb.expressions.compile import as_declared, compile_field
from talend_nb.expressions.scope import Scope, Value, find_name
from talend_nb.expressions.types import declared_column
from talend_nb.language.bodies import NAME, comma_separated, plain_name
from talend_nb.language.lines import literal
from talend_nb.language.model.values import Clause, Code, Field, Name
from talend_nb.runtime.types import arrays
from talend_nb.runtime.types.schema import Column
from talend_nb.runtime.types.spelling import Spelling, spell
from talend_nb.runtime.values.convert import from_text, misfit

_PATH = re.compile(rf"(?:(?:{NAME})\s*\.\s*)*(?P<last>{NAME})")
STAR = re.compile(rf"(?:(?P<owner>{NAME})\s*\.\s*)?\*(?:\s+exclude\b\s*\(?(?P<excluded>.*?)\)?)?", re.I | re.S)
COLLATED = re.compile(r"""\s+collate\s+[\w."]+$""", re.I)
_NAMED = re.compile(rf"(?P<value>.+?)\s+as\s+(?P<name>{NAME})", re.I | re.S)

Made = tuple[Column, Value]


def schema_columns(fields: Sequence[Field], dialect: str, problems: Collector) -> tuple[Column, ...]:
    """The columns of a schema, in which `= value` stands in for an empty field."""
    columns = []
    for field in fields:
        with problems.attempt():
            if not field.type:
                raise DefinitionError(f"{field.name} needs a type", field.span, "Write name: type.")
            columns.append((_with_default(declared_column(field, dialect), field.value), field.name_span))
    require_distinct(columns, problems)
    return tuple(column for column, _ in columns)


def _with_default(column: Column, code: Code | None) -> Column:
    value = literal(code) if code else None
    if code is None or value is None:
        return column
    if isinstance(value, Code | tuple):
        raise DefinitionError("a default must be a plain value", code.span, "Compute it in a tMap with coalesce.")
    text = value.text if isinstance(value, Name) else spell(value)
    if from_text(arrays.texts([text]), column, Spelling()).bad is not None:
        raise DefinitionError(f"the default of {column.name} {misfit(text, column)}", code.span)
    return replace(column, default=text)


def require_distinct(columns: Iterable[tuple[Column, Span]], problems: Collector) -> None:
    seen = set()
    for column, span in columns:
        if column.name.casefold() in seen:
            hint = "Give one another name, as in other_name = ..., or exclude it."
            problems.errors.append(DefinitionError(f'there are two columns "{column.name}"', span, hint))
        seen.add(column.name.casefold())


def named(code: Code) -> Field:
    """`orders.id` is `id = orders.id`, and `x + 1 as y` is `y = x + 1`."""
    if match := _NAMED.fullmatch(code.text):
        return Field(plain_name(match["name"]), value=code.part(0, match.end("value")), span=code.span)
    if match := _PATH.fullmatch(code.text):
        return Field(plain_name(match["last"]), value=code, span=code.span, name_span=code.span)
    raise DefinitionError("this column needs a name", code.span, f"Write name = {code.text.splitlines()[0]}")


def computed_columns(entries: Sequence[Field | Clause], scope: Scope, problems: Collector) -> list[Made]:
    """The columns of an output: `name: type = expression`, `input.column` and `input.* exclude (a, b)`."""
    made: list[tuple[Made, Span]] = []
    for entry in entries:
        with problems.attempt():
            made += [(one, entry.span) for one in _columns(entry, scope)]
    require_distinct(((column, span) for (column, _), span in made), problems)
    return [one for one, _ in made]


def _columns(entry: Field | Clause, scope: Scope) -> Iterator[Made]:
    if isinstance(entry, Field):
        made = compile_field(entry, scope.but(label=f"{scope.label}.{entry.name}"))
        if made[1].collation and entry.value and COLLATED.search(entry.value.text):
            hint = "Write COLLATE where its values are compared: in a condition, a key or a sort."
            raise DefinitionError("a column cannot keep a collation", entry.value.span, hint)
        yield made
        return
    code = entry.code
    if star := STAR.fullmatch(code.text):
        for name, value in _starred(code, star, scope):
            yield as_declared(value, Field(name, span=code.span), scope.but(label=f"{scope.label}.{name}"))
    elif len(parts := comma_separated(code)) > 1:
        for part in parts:
            yield from _columns(Clause("", part), scope)
    else:
        yield from _columns(named(code), scope)


def _starred(code: Code, star: re.Match[str], scope: Scope) -> list[tuple[str, Value]]:
    owner = plain_name(star["owner"] or next(iter(scope.tables), ""))
    if (known := find_name(owner, scope.tables)) is None:
        raise DefinitionError(f'"{owner}" is not an input here', code.span, suggest(owner, scope.tables, "inputs"))
    table, excluded = scope.tables[known], set()
    for item in comma_separated(code.part(*star.span("excluded"))) if star["excluded"] else ():
        scope.member(known, plain_name(item.text), item.span, item.span)
        excluded.add(find_name(plain_name(item.text), table))
    return [(name, value) for name, value in table.items() if name not in excluded]


def keys_by(clauses: Iterable[Clause]) -> list[Code]:
    """The items of `by` lines."""
    return [item for clause in clauses for item in comma_separated(clause.code)]
