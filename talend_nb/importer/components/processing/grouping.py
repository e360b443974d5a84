"""Components that make one row of several, or several of one."""

from __future__ import annotations

from dataclasses import replace

from talend_nb.importer.studio.columns import BLANKS, assignment, field_of, is_decimal, lax
from talend_nb.importer.studio.items import TalendColumn
from talend_nb.importer.studio.java import literal_text
from talend_nb.importer.studio.part import Part, imports
from talend_nb.language.model.values import Clause, Code, Field, Section, Value
from talend_nb.language.printer import print_name
from talend_nb.runtime.types import sql
from talend_nb.runtime.types.schema import FLOATS, INTEGER_DIGITS

_SQL_WORDS = """
    all and any array as asc both case cast check collate column constraint create default desc distinct do else end
    except false fetch for foreign from group having in into is left like limit not null offset on only or order
    primary references right select some table then to true union unique using when where window with
"""


def _name(name: str) -> str:
    return sql.name(name) if name.lower() in _SQL_WORDS.split() else print_name(name)


@imports("tAggregateRow", "tAggregateSortedRow")
def aggregate_row(part: Part) -> None:
    """Groups come in the order in which they were first seen, where Talend's come in that of a hash table.

    Nulls are passed over where Talend's arithmetic would throw, and a sum that overflows fails the job.
    """
    part.ignore("CHECK_TYPE_OVERFLOW CHECK_ULP")
    columns, lines, made = {column.name: column for column in part.columns()}, list[Field | Clause](), []
    keys = {row.get("OUTPUT_COLUMN", ""): row.get("INPUT_COLUMN", "") for row in part.rows("GROUPBYS")}
    if keys:
        items = (_name(old) if old == new else f"{_name(old)} as {print_name(new)}" for new, old in keys.items())
        lines.append(Clause("by", Code(", ".join(items))))
        made += [replace(part.row.get(old, Field(old)), name=new) for new, old in keys.items()]
    exact = False
    for row in part.rows("OPERATIONS"):
        column, source = columns.get(row.get("OUTPUT_COLUMN", "")), part.row.get(row.get("INPUT_COLUMN", ""))
        function = row.get("FUNCTION", "").lower()
        if not column or column.name in keys or not (source or function == "count"):
            continue
        if line := _operation(part, function, source, column, row.get("IGNORE_NULL") == "true"):
            lines.append(line)
            made.append(replace(line, value=None))
            fractions = source is not None and source.type in FLOATS and line.type not in INTEGER_DIGITS
            exact |= function in ("sum", "avg") and fractions
    exact &= part.flag("USE_FINANCIAL_PRECISION", True)
    part.write(lines or [Field("rows", value=Code("count(*)"))], expressions="sql", exact=exact)
    part.gives(made)


def _operation(
    part: Part, function: str, source: Field | None, column: TalendColumn, ignore_null: bool
) -> Field | None:
    """None for one that Talend passes over, since the types do not suit it."""
    field = lax(field_of(column))
    if source is None or (function == "count" and not (ignore_null and source.nullable)):
        return replace(field, value=Code("count(*)"))
    x, counts_nulls = _name(source.name), source.nullable and not ignore_null
    if function in ("min", "max", "first", "last"):
        return _pick(function, source, field, ignore_null)
    if function == "sum":
        return _sum(source, field)
    if function == "avg":
        return _average(part, source, field, counts_nulls, places=column.precision if column.precision > 0 else 10)
    if function == "list":
        return _list(part, source, field, counts_nulls)
    texts = {
        "count": f"count({x})",
        "distinct": f"count(distinct {x})" + f" + max(({x} is null)::int)" * counts_nulls,
        "std_dev": f"stddev_samp({x})" if is_decimal(field) else f"coalesce(stddev_samp({x}), 'nan')",
    }
    if function not in texts:
        part.refuse("OPERATIONS", function)
        return None
    return replace(field, value=Code(texts[function]))


def _or_blank(text: str, source: Field, field: Field) -> Field:
    """A primitive cannot take the null that a group of nulls gives."""
    blanks = source.nullable and not field.nullable
    return replace(field, value=Code(f"coalesce({text}, {BLANKS[str(field.type)]})" if blanks else text))


def _pick(function: str, source: Field, field: Field, ignore_null: bool) -> Field | None:
    if field.type != source.type and not (is_decimal(field) and is_decimal(source)):
        return None
    x, skips = _name(source.name), ignore_null and source.nullable and function in ("first", "last")
    text = f"{function}({x})" + f" filter (where {x} is not null)" * skips
    return _or_blank(text, source, replace(field, type=source.type))


def _sum(source: Field, field: Field) -> Field:
    x, cuts = _name(source.name), field.type in INTEGER_DIGITS and source.type not in INTEGER_DIGITS
    if is_decimal(field) and is_decimal(source) and source.type != "bigdecimal":
        field = replace(field, type=source.type)
    return _or_blank(f"sum(trunc({x}))" if cuts else f"sum({x})", source, field)


def _average(part: Part, source: Field, field: Field, counts_nulls: bool, places: int) -> Field:
    x = _name(source.name)
    text = f"avg(coalesce({x}, 0))" if counts_nulls else f"coalesce(avg({x}), 0)" if source.nullable else f"avg({x})"
    if field.type in INTEGER_DIGITS:
        text = f"trunc({text})"
    elif is_decimal(field):
        field = replace(field, type=f"decimal(38,{min(places, 18)})")
    elif (source.type in FLOATS or is_decimal(source)) and part.flag("USE_FINANCIAL_PRECISION", True):
        text = f"round({text}, {places})"
    return replace(field, value=Code(text))


def _list(part: Part, source: Field, field: Field, counts_nulls: bool) -> Field | None:
    if field.type != "varchar":
        return None
    item = f"coalesce({_name(source.name)}::varchar, 'null')" if counts_nulls else _name(source.name)
    separator = sql.literal(part.literal("LIST_DELIMITER", ","))
    if source.type in (*FLOATS, "timestamp"):
        part.refuse("OPERATIONS", f"list of {source.type}")
    return replace(field, value=Code(f"coalesce(string_agg({item}, {separator}), '')"))


def plain_separator(part: Part, name: str) -> tuple[Value, bool]:
    """A separator that Talend takes for a regular expression, and whether it needs to be one."""
    text = literal_text(part.java(name))
    if text is not None and len(text) == 2 and text[0] == "\\" and not text[1].isalnum():
        return text[1], False
    special = text is None or any(mark in text for mark in "\\^$.|?*+()[]{}")
    return part.text(name) if special else part.separator(name), special


@imports("tNormalize")
def normalize(part: Part) -> None:
    separator, regex = plain_separator(part, "ITEMSEPARATOR")
    part.write(
        column=part.raw("NORMALIZE_COLUMN"),
        separator=separator,
        regex=regex,
        trim=part.flag("TRIM"),
        drop_trailing=part.flag("DISCARD_TRAILING_EMPTY_STR"),
    )
    if part.flag("DEDUPLICATE"):
        part.gives(part.input.fields, port="unique", node=part.add("once", "tUniqRow", [part.own]))


@imports("tDenormalize")
def denormalize(part: Part) -> None:
    """Groups come in the order in which they were first seen."""
    rules = part.rows("DENORMALIZE_COLUMNS")
    names = tuple(row.get("INPUT_COLUMN", "") for row in rules)
    ways = {(row.get("DELIMITER") or '";"', row.get("MERGE") == "true") for row in rules}
    if len(ways) != 1 or any(part.row.get(name, Field(name)).type in FLOATS for name in names):
        part.refuse("DENORMALIZE_COLUMNS")
    separator, merge = min(ways, default=("", False))
    part.write(column=names, separator=part.as_separator(separator), distinct=merge, null="null")
    part.gives([Field(field.name, "varchar") if field.name in names else field for field in part.input.fields])


@imports("tSplitRow")
def split_row(part: Part) -> None:
    known = {f"{part.input.link}.{field.name}": field for field in part.input.fields}
    fields, variants = tuple(map(lax, part.fields())), []
    for row in part.rows("COL_MAPPING"):
        expressions = [part.expression(row.get(field.name, "")) for field in fields]
        lines = (
            assignment(f, java, None if is_decimal(f) else known.get(java))[0]
            for f, java in zip(fields, expressions, strict=True)
        )
        variants.append(Section("row", entries=tuple(lines)))
    part.write(variants)
    part.gives([replace(field, nullable=True) for field in fields])
