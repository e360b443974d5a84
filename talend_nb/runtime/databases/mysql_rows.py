"""Takes the rows of a MySQL result from the socket in bulk, and splits them a column at a time.

PyMySQL makes several Python calls for each value. The compiled drivers open connections of their own, bind no
parameters, or still make an object for each value.
"""

from __future__ import annotations

import struct
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from talend_nb.runtime.types import arrays

BUFFER = 1 << 20
_HEADER = struct.Struct("<IB").unpack_from
"""A packet's length in three bytes, its number in one, and its first byte."""
_NULL = 251
_LONG = {252: (2, 2), 253: (3, 3), 254: (6, 8)}
"""For a value that starts with this byte: how many bytes of its length count, and how many there are."""


def batches(connection: Any, sizes: Iterator[int]) -> Iterator[list[pa.Array]]:
    """The bytes of each column of the connection's unbuffered result."""
    result = connection._result
    while result.unbuffered_active:
        data, starts = _packets(connection, next(sizes))
        if starts:
            yield _split(data, starts, result.field_count)


def _packets(connection: Any, wanted: int) -> tuple[bytearray, list[int]]:
    """Some rows end to end, and where each starts."""
    data, starts = bytearray(), list[int]()
    while len(starts) < wanted:
        waiting, at, before, offset = b"", 0, len(starts), len(data) + 4
        with suppress(OSError):  # the driver meets it again below, and reports it
            waiting = connection._rfile.peek()
        limit, add = len(waiting), starts.append
        with suppress(struct.error):
            for _ in range(wanted - before):
                header, first = _HEADER(waiting, at)
                end = at + 4 + (header & 0xFFFFFF)
                if end > limit or first > 253:
                    break
                add(offset + at)
                at = end
        data += connection._rfile.read(at)
        connection._next_seq_id = (connection._next_seq_id + len(starts) - before) % 256
        if len(starts) < wanted:  # the driver reads a row that has not all arrived, an error, or the end
            packet, result = connection._read_packet(), connection._result
            if result._check_packet_is_eof(packet):
                result.unbuffered_active = False
                break
            add(len(data))
            data += packet.get_all_data()
    return data, starts


def _split(data: bytearray, starts: Sequence[int], width: int) -> list[pa.Array]:
    data += bytes(8)  # so that the last value can be looked at as if it were long
    buffer, number, count = pa.py_buffer(data), arrays.integer, len(starts)
    octets = pa.Array.from_buffers(pa.uint8(), len(data), [None, buffer])
    at, columns, both = arrays.integers(starts), [], pa.arange(0, 2 * count)
    in_turn = pc.add(pc.shift_right(both, number(1)), pc.multiply(pc.bit_wise_and(both, number(1)), number(count)))

    def octet(offset: int) -> pa.Array:
        return octets.take(pc.add(at, number(offset))).cast(pa.int64())

    for _ in range(width):
        first = octet(0)
        present, start = pc.not_equal(first, number(_NULL)), pc.add(at, number(1))
        size = pc.if_else(present, first, number(0))
        for mark, (counted, taken) in _LONG.items():
            if (marked := pc.equal(first, number(mark))).true_count:
                long = octet(1)
                for place in range(1, counted):
                    long = pc.add(long, pc.shift_left(octet(place + 1), number(8 * place)))
                size, start = pc.if_else(marked, long, size), pc.if_else(marked, pc.add(start, number(taken)), start)
        at = pc.add(start, size)
        # Seen as an array with these offsets, the bytes are the values and the gaps between them, in turn.
        offsets = pa.concat_arrays([start, at]).take(in_turn).buffers()[1]
        gapped = pa.Array.from_buffers(pa.large_binary(), 2 * count - 1, [None, offsets, buffer])
        columns.append(gapped.take(arrays.where(present, pa.arange(0, 2 * count, 2))).cast(pa.binary()))
    return columns
