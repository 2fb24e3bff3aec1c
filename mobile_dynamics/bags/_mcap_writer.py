"""Putting messages into the chunks of an indexed MCAP file.

The records are mcap's. Its own writer builds an object for each message, which takes
several times as long as serialising it.
"""

import struct
import zlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import BinaryIO

import zstandard
from mcap import records
from mcap.data_stream import RecordBuilder
from mcap.opcode import Opcode

from mobile_dynamics.bags._mcap import MAGIC

_CHUNK_BYTES = 2**20
_MESSAGE = struct.Struct("<BQH4xQQ")
_MESSAGE_OPCODE = int(Opcode.MESSAGE)
_AFTER_LENGTH = _MESSAGE.size - 9


class McapWriter:
    """`counts`, `first` and `last` cover the messages up to the last `flush`."""

    def __init__(self, file: BinaryIO) -> None:
        self.counts: Counter[int] = Counter()
        self.first = self.last = 0
        self._file, self._compressor = file, zstandard.ZstdCompressor(level=1)
        self._schemas: list[records.Schema] = []
        self._channels: list[records.Channel] = []
        self._chunks: list[records.ChunkIndex] = []
        self._content = bytearray()
        self._entries: dict[int, list[int]] = defaultdict(list)
        """For each channel in the open chunk: time, offset, time, offset and so on."""
        file.write(MAGIC)
        self._put(records.Header("ros2", "mobile_dynamics"))

    def add_schema(self, name: str, definition: str) -> int:
        key = len(self._schemas) + 1
        schema = records.Schema(id=key, name=name, encoding="ros2msg", data=definition.encode())
        self._schemas.append(schema)
        self._put(schema)
        return key

    def add_channel(self, topic: str, schema: int, metadata: dict[str, str]) -> int:
        key = len(self._channels) + 1
        channel = records.Channel(
            id=key, topic=topic, message_encoding="cdr", metadata=metadata, schema_id=schema
        )
        self._channels.append(channel)
        self._put(channel)
        return key

    def add_message(self, channel: int, time: int, data: bytes) -> None:
        content = self._content
        offset = len(content)
        content += _MESSAGE.pack(_MESSAGE_OPCODE, _AFTER_LENGTH + len(data), channel, time, time)
        content += data
        self._entries[channel] += time, offset
        if offset > _CHUNK_BYTES:
            self.flush()

    def flush(self) -> None:
        """Write the open chunk, and the index of its messages."""
        if not self._entries:
            return
        content, entries = self._content, self._entries
        self._content, self._entries = bytearray(), defaultdict(list)
        chunk = records.Chunk(
            compression="zstd",
            data=self._compressor.compress(content),
            message_start_time=min(min(values[::2]) for values in entries.values()),
            message_end_time=max(max(values[::2]) for values in entries.values()),
            uncompressed_crc=zlib.crc32(content),
            uncompressed_size=len(content),
        )
        start, length = self._put(chunk)
        offsets = {}
        for key, values in entries.items():
            offsets[key], size = self._file.tell(), 8 * len(values)
            head = Opcode.MESSAGE_INDEX, size + 6, key, size
            self._file.write(struct.pack(f"<BQHI{len(values)}Q", *head, *values))
            self.counts[key] += len(values) // 2
        self._file.flush()
        self._index(chunk, start, length, offsets)

    def finish(self, name: str, metadata: dict[str, str]) -> None:
        self.flush()
        place = self._put(records.Metadata(name, metadata))
        self._put(records.DataEnd(0))
        groups: dict[Opcode, Sequence[records.McapRecord]] = {
            Opcode.SCHEMA: self._schemas,
            Opcode.CHANNEL: self._channels,
            Opcode.STATISTICS: [self._statistics()],
            Opcode.CHUNK_INDEX: self._chunks,
            Opcode.METADATA_INDEX: [records.MetadataIndex(*place, name)],
        }
        summary = self._file.tell()
        places = [
            records.SummaryOffset(opcode, *self._put(*group))
            for opcode, group in groups.items()
            if group
        ]
        self._put(records.Footer(summary, self._put(*places)[0], 0))
        self._file.write(MAGIC)

    def _put(self, *items: records.McapRecord) -> tuple[int, int]:
        """Write records, and tell their offset and length."""
        builder = RecordBuilder()
        for item in items:
            item.write(builder)
        return self._file.tell(), self._file.write(builder.end())

    def _index(
        self, chunk: records.Chunk, start: int, length: int, offsets: dict[int, int]
    ) -> None:
        first, last = chunk.message_start_time, chunk.message_end_time
        self.first = min(self.first, first) if self._chunks else first
        self.last = max(self.last, last)
        index = records.ChunkIndex(
            chunk_length=length,
            chunk_start_offset=start,
            compression=chunk.compression,
            compressed_size=len(chunk.data),
            message_end_time=last,
            message_index_length=self._file.tell() - start - length,
            message_index_offsets=offsets,
            message_start_time=first,
            uncompressed_size=chunk.uncompressed_size,
        )
        self._chunks.append(index)

    def _statistics(self) -> records.Statistics:
        return records.Statistics(
            attachment_count=0,
            channel_count=len(self._channels),
            channel_message_counts=dict(self.counts),
            chunk_count=len(self._chunks),
            message_count=self.counts.total(),
            message_end_time=self.last,
            message_start_time=self.first,
            metadata_count=1,
            schema_count=len(self._schemas),
        )
