"""Java's Object, which SQL holds as text: a letter for the class, and then the value as DuckDB prints it."""

from collections.abc import Callable
from datetime import datetime
from decimal import Decimal

LETTERS = {
    "String": "S", "Character": "C", "Boolean": "B", "Byte": "L", "Short": "L", "Integer": "L", "Long": "L",
    "Float": "F", "Double": "D", "BigDecimal": "N", "Date": "T",
}  # fmt: skip
_READERS: dict[str, Callable[[str], object]] = {
    "S": str, "C": str, "B": "true".__eq__, "L": int, "F": float, "D": float, "N": Decimal,
    "T": datetime.fromisoformat,
}  # fmt: skip


def unpacked(text: str | None) -> object:
    return None if text is None else _READERS[text[0]](text[1:])
