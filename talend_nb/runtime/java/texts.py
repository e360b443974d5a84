"""Operations on text that SQL cannot say exactly."""

import base64
import hashlib
import re
from array import array
from collections.abc import Sequence
from urllib.parse import quote_plus, unquote_plus


def _units(text: str) -> Sequence[int]:
    return array("H", text.encode("utf-16"))[1:]


def sql_compare(first: str, second: str) -> str:
    left, right = _units(first), _units(second)
    return str(next((a - b for a, b in zip(left, right, strict=False) if a != b), len(left) - len(right)))


def sql_hash(text: str) -> str:
    code = 0
    for unit in _units(text):
        code = (31 * code + unit) % 2**32
    return str(code - 2**32 * (code >= 2**31))


def sql_is_sorted(text: str) -> str:
    return str(list(_units(text)) == sorted(_units(text)))


def sql_instr(text: str, part: str, start: int, occurrence: int) -> str:
    """From the left, Talend counts the position from `start`."""
    if occurrence < 1 or abs(start) > len(text) + 1:
        raise ValueError(start)
    text = text[: len(text) + start + 1] if start < 0 else text[start - 1 :]
    place = len(text) if start < 0 else -1
    for _ in range(occurrence):
        place = text.rfind(part, 0, place) if start < 0 else text.find(part, place + 1)
        if place < 0:
            return "0"
    return str(len(_units(text[:place])) + 1)


def sql_url_encode(text: str, encoding: str) -> str:
    return quote_plus(text, "*", encoding).replace("~", "%7E")


def sql_url_decode(text: str, encoding: str) -> str:
    for escape in text.split("%")[1:]:
        bytes.fromhex(escape[:2].ljust(2, "?"))
    return unquote_plus(text, encoding)


def sql_encode(text: str, charset: str) -> str:
    """Java's UTF-16 starts with a mark, and then has the high bytes first."""
    marked = bool(text) and charset.upper() == "UTF-16"
    return (f"\ufeff{text}".encode("utf-16-be") if marked else text.encode(charset, "replace") if text else b"").hex()


def sql_decode(data: str, charset: str) -> str:
    unmarked = charset.upper() == "UTF-16" and data[:4] not in ("feff", "fffe")
    return bytes.fromhex(data).decode("utf-16-be" if unmarked else charset, "replace")


def sql_base64(text: str) -> str:
    """The padding may be left out."""
    if not re.fullmatch(r"(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}(?:==)?|[A-Za-z0-9+/]{3}=?)?", text):
        raise ValueError(text)
    return base64.b64decode(text + "==").hex()


def sql_digest(data: str, algorithm: str) -> str:
    return hashlib.new(algorithm, bytes.fromhex(data)).hexdigest()
