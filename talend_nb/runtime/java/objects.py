"""Java's Object, which SQL holds as text: a letter for the class, and then the value as DuckDB prints it."""

from collections.abc import Callable
from datetime import date, datetime
from decimal import Decimal

LETTERS = {
    "String": "S", "Character": "C", "Boolean": "B", "Byte": "L", "Short": "L", "Integer": "L", "Long": "L",
    "Float": "F", "Double": "D", "BigDecimal": "N", "Date": "T",
}  # fmt: skip
_READERS: dict[str, Callable[[str], object]] = {
    "S": str, "C": str, "B": "true".__eq__, "L": int, "F": float, "D": float, "N": Decimal,
    "T": datetime.fromisoformat,
}  # fmt: skip


_CLASSES = {str: "S", bool: "B", int: "L", float: "D", Decimal: "N", datetime: "T", date: "T"}
EVERY_GLOBAL = "global.*"
"""The key that gives all of globalMap, as a JSON object, to Java whose own keys are computed."""


def packed(value: object) -> str:
    letter = _CLASSES.get(type(value), "S")
    return letter + (str(value).lower() if letter == "B" else str(value))


def unpacked(text: str | None) -> object:
    return None if text is None else _READERS[text[0]](text[1:])
