"""Refuses an archive that unpacks to far more than any real data does, before its rows are read."""

from __future__ import annotations

import gzip
from typing import IO

from talend_nb.errors import DataError

_HARMLESS = 500 << 20
_MOST_TIMES = 200
_DEFLATE_AT_BEST = 1032
_STEP = 4 << 20
_READ_AHEAD = 256 << 10


def check_expansion(name: str, packed: int, unpacked: int) -> None:
    if unpacked > max(_HARMLESS, _MOST_TIMES * packed):
        limit = f"over {_HARMLESS >> 20} MB and {_MOST_TIMES} times its size, which is the limit"
        raise DataError(f"{name} unpacks to {limit}", hint="If that is real data, unpack it first.")


def checked_gzip(name: str, raw: IO[bytes], size: int) -> gzip.GzipFile:
    """gzip does not tell the unpacked size. So it is read ahead for as long as it expands too much."""
    if size * _DEFLATE_AT_BEST > _HARMLESS:
        ahead, unpacked = gzip.GzipFile(fileobj=raw), 0
        while more := len(ahead.read(_STEP)):
            check_expansion(name, raw.tell(), unpacked := unpacked + more)
            if unpacked <= _MOST_TIMES * (raw.tell() - _READ_AHEAD):
                break
        raw.seek(0)
    return gzip.GzipFile(fileobj=raw)
