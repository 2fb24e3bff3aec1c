"""MCAP files, by their index or, when a recording was cut short, by going through them."""

import struct
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO

from mcap.data_stream import ReadDataStream
from mcap.exceptions import McapError
from mcap.opcode import Opcode
from mcap.reader import SeekingReader
from mcap.records import Channel, Schema

from mobile_dynamics.bags._storage import (
    DAMAGE,
    MAX_BLOCK_BYTES,
    Block,
    Message,
    Storage,
    channel,
    unpack,
)

MAGIC = b"\x89MCAP0\r\n"
_RECORD = struct.Struct("<BQ")
_MESSAGE = struct.Struct("<BQH4xQ8x")
_CHUNK = struct.Struct("<25xQII")
_LOOSE_BLOCK_BYTES = 2**20
_BROKEN = (*DAMAGE, McapError, struct.error, OverflowError)


def open_mcap(path: Path) -> Storage:
    with path.open("rb") as file:
        return _from_index(path, file) or _from_records(path, file)


def _from_index(path: Path, file: BinaryIO) -> Storage | None:
    try:
        summary = SeekingReader(file, record_size_limit=MAX_BLOCK_BYTES).get_summary()
    except _BROKEN:
        return None
    if not (summary and summary.statistics and summary.chunk_indexes and summary.schemas):
        return None
    counts = Counter(summary.statistics.channel_message_counts)
    if not counts or not set(+counts) <= set(summary.channels):
        return None
    storage = Storage(path, _load, counts=counts)
    for record in summary.channels.values():
        _add_channel(storage, record, summary.schemas)
    for index in summary.chunk_indexes:
        times = index.message_start_time, index.message_end_time
        # A chunk of nothing but definitions has no times.
        if index.message_index_offsets or 0 < times[1] >= times[0]:
            place = index.chunk_start_offset, index.chunk_length
            storage.blocks.append(Block(*times, place, tuple(index.message_index_offsets) or None))
    return storage


def _add_channel(storage: Storage, record: Channel, schemas: Mapping[int, Schema]) -> None:
    type_name = schemas[record.schema_id].name if record.schema_id in schemas else "unknown"
    storage.channels[record.id] = channel(record.topic, type_name, record.message_encoding)


def _from_records(path: Path, file: BinaryIO) -> Storage:
    storage = Storage(path, _load)
    schemas: dict[int, Schema] = {}
    size = path.stat().st_size
    for place in _places(file, size):
        try:
            _survey(storage, place, schemas)
        except _BROKEN:
            storage.damage = "has a damaged chunk"
    file.seek(max(size - len(MAGIC), len(MAGIC)))
    if file.read() != MAGIC:
        storage.damage = "is cut short"
    return storage


def _places(file: BinaryIO, size: int) -> Iterator[tuple[int, int]]:
    """The offset and length of each chunk, and of each run of records outside the chunks."""
    start = position = len(MAGIC)
    while position + _RECORD.size <= size:
        file.seek(position)
        opcode, length = _RECORD.unpack(file.read(_RECORD.size))
        if opcode in (0, Opcode.DATA_END, Opcode.FOOTER):  # A power cut can leave zeros.
            break
        end = min(position + _RECORD.size + length, size)
        if opcode == Opcode.CHUNK or end - start > _LOOSE_BLOCK_BYTES:
            yield start, position - start
            yield position, end - position
            start = end
        position = end
    yield start, position - start


def _survey(storage: Storage, place: tuple[int, int], schemas: dict[int, Schema]) -> None:
    """Add the definitions and the messages at one place to the table of contents."""
    records = _records(storage.path, place)
    times: list[int] = []
    counts: Counter[int] = Counter()
    position = 0
    while position + _RECORD.size <= len(records):
        opcode, length = _RECORD.unpack_from(records, position)
        end = position + _RECORD.size + length
        if end > len(records):
            break
        if opcode == Opcode.MESSAGE:
            _, _, key, time = _MESSAGE.unpack_from(records, position)
            times.append(time)
            counts[key] += 1
        elif opcode in (Opcode.SCHEMA, Opcode.CHANNEL):
            body = ReadDataStream(BytesIO(records[position + _RECORD.size : end]))
            if opcode == Opcode.SCHEMA:
                schema = Schema.read(body)
                schemas[schema.id] = schema
            else:
                _add_channel(storage, Channel.read(body), schemas)
        position = end
    if times:
        storage.counts.update(counts)
        storage.blocks.append(Block(min(times), max(times), place, tuple(counts)))


def _records(path: Path, place: tuple[int, int]) -> bytes:
    """The records at a place, unpacked if they are in a chunk."""
    offset, length = place
    if length > MAX_BLOCK_BYTES:
        raise ValueError(f"a chunk is larger than the limit of {MAX_BLOCK_BYTES:,} bytes")
    with path.open("rb") as file:
        file.seek(offset)
        data = file.read(length)
    if not data or data[0] != Opcode.CHUNK:
        return data
    size, checksum, name_length = _CHUNK.unpack_from(data)
    name_end = _CHUNK.size + name_length
    (stored,) = struct.unpack_from("<Q", data, name_end)
    packed = data[name_end + 8 : name_end + 8 + stored]
    records = unpack(data[_CHUNK.size : name_end].decode(), packed, size)
    if len(packed) == stored and (len(records) != size or checksum not in (0, zlib.crc32(records))):
        raise ValueError("a chunk fails its checksum")
    return records


def _load(path: Path, block: Block, tags: Mapping[int, Any]) -> list[Message]:
    try:
        records = _records(path, block.place)
    except struct.error as error:
        raise ValueError("a chunk's header is broken") from error
    messages = []
    position, size = 0, len(records)
    read_head, head_size, message_opcode = _MESSAGE.unpack_from, _MESSAGE.size, int(Opcode.MESSAGE)
    while position + head_size <= size:
        opcode, length, key, time = read_head(records, position)
        end = position + 9 + length
        if opcode == message_opcode and key in tags and end <= size:
            messages.append((time, tags[key], records[position + head_size : end]))
        position = end
    return messages
