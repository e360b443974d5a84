"""Java's types, and values of them."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

from sqlglot import exp

from talend_nb.expressions import trees
from talend_nb.expressions.scope import Value
from talend_nb.expressions.trees import Tree
from talend_nb.runtime.types.schema import BIG_DECIMAL, MOMENTS, decimal_digits

NUMBERS = ("byte", "short", "int", "long", "float", "double")
"""Each widens to those after it."""
BOXES = {
    "byte": "Byte", "short": "Short", "int": "Integer", "long": "Long", "float": "Float", "double": "Double",
    "char": "Character", "boolean": "Boolean",
}  # fmt: skip
PRIMITIVES = {box: primitive for primitive, box in BOXES.items()}
SQL_TYPES = {
    "byte": "tinyint", "short": "smallint", "int": "int", "long": "bigint", "float": "float", "double": "double",
    "char": "char", "boolean": "boolean", "String": "varchar", "Date": "timestamp", "String[]": "varchar[]",
    "BigDecimal": "varchar", "Object": "varchar", "Calendar": "timestamp", "Writer": "varchar", "null": "null",
    "byte[]": "varchar",
}  # fmt: skip
"""A BigDecimal is a SQL decimal where its scale is known beforehand, and text elsewhere. Bytes are hex.
For Object, see objects.py.
"""
_JAVA_TYPES = {SQL_TYPES[type]: type for type in (*BOXES, "String", "String[]", "null")} | {
    "password": "String", "blob": "byte[]", BIG_DECIMAL: "BigDecimal", **dict.fromkeys(MOMENTS, "Date"),
}  # fmt: skip
_WIDER = {
    "timestamptz": "timestamp",
    "utinyint": "smallint",
    "usmallint": "int",
    "uinteger": "bigint",
    "uuid": "varchar",
    "json": "varchar",
}
_WIDER |= dict.fromkeys(("ubigint", "hugeint"), "decimal(38,0)")


@dataclass(frozen=True)
class Term:
    """A compiled Java value. Like a Value, its tree never throws."""

    tree: Tree
    type: str
    sql: str
    """The type of the tree."""
    nullable: bool = True
    constant: Any = None
    """Its value, if that is known now. Helper objects, such as a SimpleDateFormat, are nothing more."""
    source: str = ""
    """What to call it in a message."""
    scale: Tree | None = None
    """A SQL decimal's scale in Java, if that differs from row to row."""
    endless: bool = False
    """A BigDecimal that usually has more digits than a column can hold."""
    zoned: bool = False
    """A Date that Talend would print in the zone that it was read in."""
    present_if: dict[bool, frozenset[Tree]] = field(default_factory=dict)
    """For a condition, the values that cannot be null when it is true, and when it is false."""

    @property
    def primitive(self) -> str:
        """Its type, unboxed if it can be."""
        return PRIMITIVES.get(self.type, self.type)

    @property
    def is_number(self) -> bool:
        return self.primitive in (*NUMBERS, "char")

    @property
    def column_type(self) -> str:
        """That of a column which is to hold it."""
        return {"BigDecimal": "decimal(38,18)", "byte[]": "blob"}.get(self.type, self.sql)

    @property
    def is_helper(self) -> bool:
        return self.sql == ""


def sql_type_of(type: str) -> str:
    return SQL_TYPES.get(PRIMITIVES.get(type, type), "varchar")


def term(tree: Tree, type: str, **more: Any) -> Term:
    return Term(**{"tree": tree, "type": type, "sql": sql_type_of(type), "nullable": type not in BOXES, **more})


def helper(type: str, constant: Any) -> Term:
    return Term(exp.Null(), type, "", False, constant)


NULL = term(exp.Null(), "null")
VOID = helper("void", None)


def text_tree(text: str) -> Tree:
    """Line breaks and the like are spelt with chr, so that laying the SQL out cannot change them."""
    if text.isprintable():
        return trees.text(text)
    marked = "".join(c if c.isprintable() else f"\0{ord(c)}\0" for c in text).split("\0")
    pieces = [trees.fill(f"chr({piece})") if n % 2 else trees.text(piece) for n, piece in enumerate(marked) if piece]
    return trees.call("concat", *pieces)


def constant(value: Any, type: str | None = None) -> Term:
    type = type or {str: "String", bool: "boolean", int: "int", float: "double"}[value.__class__]
    if isinstance(value, str):
        tree = text_tree(value)
    elif type == "boolean" or (type == "int" and value > -(2**31)):
        tree = trees.fill(str(value))
    else:
        tree = trees.cast(trees.text(repr(value)), sql_type_of(type))
    return term(tree, type, nullable=False, constant=value)


def blank(type: str) -> Term:
    """What Talend puts in a column that nothing has filled."""
    if type in BOXES:
        return constant({"char": " ", "boolean": False}.get(type, 0), type)
    return term(trees.cast(exp.Null(), sql_type_of(type)), type)


def java_type(sql: str, nullable: bool = True) -> str:
    """A type that Java has no twin of keeps its name, and can only be passed on."""
    sql = _WIDER.get(sql, sql)
    type = "BigDecimal" if decimal_digits(sql) else _JAVA_TYPES.get(sql, f"SQL {sql}")
    return BOXES.get(type, type) if nullable else type


def from_value(value: Value) -> Term:
    if value.type == "blob":
        return Term(trees.fill("lower(hex($x))", x=value.tree), "byte[]", "varchar", value.nullable)
    sql = "varchar" if value.type.startswith("ENUM") else _WIDER.get(value.type, value.type)
    tree = value.tree if sql == value.type else trees.cast(value.tree, sql)
    return Term(tree, java_type(sql, value.nullable), "varchar" if sql == BIG_DECIMAL else sql, value.nullable)


def or_blank(value: Value) -> Value:
    """A column that is declared not null, as Java reads it where a lookup has no match."""
    type = java_type(value.type, nullable=False)
    if type not in BOXES:
        return value
    return replace(
        value, tree=trees.cast(trees.call("coalesce", value.tree, blank(type).tree), value.type), nullable=False
    )
