"""Reading a bag of any common format as samples in receive order."""

import errno
import math
import shutil
import struct
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir, mkdtemp

import zstandard
from rosbags.serde import SerdeError

from mobile_dynamics._core.process import NO_ROOM
from mobile_dynamics.bags import _clock, _mcap, _ros1, _sqlite
from mobile_dynamics.bags._layout import METADATA, Layout, bag_path, check_sequence, find_layout
from mobile_dynamics.bags._storage import (
    DAMAGE,
    Block,
    Channel,
    Message,
    Storage,
    in_time_order,
    unpack,
    zstd_memory,
)
from mobile_dynamics.bags._types import decoder, typestore
from mobile_dynamics.errors import BagError, one_line
from mobile_dynamics.messages import DECODERS
from mobile_dynamics.pipelines.samples import SECOND, UNSTAMPED, Sample

_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_ENCODINGS = ("cdr", "ros1")
_LATCHED_NAMES = ("/tf_static", "/robot_description")
_DECODED_AT_ONCE = 256
_MAX_UNPACKED_MESSAGE_BYTES = 2**25
_UNDECODABLE = (*DAMAGE, SerdeError, struct.error, OverflowError, AssertionError)

_Tags = dict[Channel, tuple[str, Callable[[bytes], "Sample | Deferred"]]]
"""The topic and the decoder of each channel that is read."""


@dataclass(frozen=True)
class Topic:
    name: str
    type: str
    count: int


@dataclass(frozen=True)
class Unreadable:
    """Stands for a message that could not be decoded."""

    reason: str


@dataclass(frozen=True, slots=True)
class Deferred:
    """A message that is decoded only if somebody asks."""

    _decode: Callable[[bytes], Sample]
    _data: bytes

    def sample(self) -> Sample | Unreadable:
        try:
            return self._decode(self._data)
        except _UNDECODABLE as error:
            return _second_try(self._decode, self._data, error)


class Bag:
    """A ROS 1 bag, a rosbag2 folder, or one of its files. Nothing in it is ever written to.

    `start` and `end` are the first and last receive times in nanoseconds. `partial` tells that
    some of the recording is lost. It and `warnings` can still change while messages are read.

    In a simulator's bag, receive times are those of its `/clock`. `clock_lead` is then by how many
    nanoseconds the recorder's own clock was ahead of that, and otherwise None.
    """

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).expanduser()
        self._scratch: TemporaryDirectory[str] | None = None
        self._channels: dict[str, Channel] = {}
        self._simulated: _clock.SimulatedClock | None = None
        self.clock_lead: int | None = None
        try:
            self.path = bag_path(self.path)
            layout = find_layout(self.path)
            self.warnings, self.partial = layout.warnings, layout.incomplete
            self._storages = self._open_all(layout)
            self.topics = self._list_topics()
            self.message_count = sum(topic.count for topic in self.topics.values())
            blocks = [block for storage in self._storages for block in storage.blocks]
            self.start, self.end = _span(blocks)
            self._compare_count(layout.stated_count)
            self._follow_clock()
        except BaseException as error:
            self.close()
            if not isinstance(error, OSError) or error.errno == errno.ENOMEM:
                raise
            if error.errno in NO_ROOM:
                raise BagError(
                    f"no room to unpack {path} in {gettempdir()}: {error.strerror}; "
                    "set TMPDIR to a folder on a larger disk"
                ) from error
            raise BagError(f"cannot read {error.filename or path}: {error.strerror}") from error

    def __enter__(self) -> "Bag":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Remove the working copies that compressed files needed."""
        if self._scratch:
            self._scratch.cleanup()

    def can_decode(self, topic: str) -> bool:
        """Whether the topic has messages, of a type that becomes a sample."""
        channel = self._channels.get(topic)
        known = channel is not None and channel.type in DECODERS and channel.encoding in _ENCODINGS
        return known and self.topics[topic].count > 0

    def require(self, topic: str, types: Collection[str], purpose: str) -> Topic:
        """The topic, if it has messages of one of `types`. `purpose` opens the error otherwise."""
        found = self.topics.get("/" + topic.lstrip("/"))
        if found and found.count and found.type in types:
            return found
        if not self.message_count:
            cause = f" ({self.warnings[-1]})" if self.partial else ""
            raise BagError(f"{purpose}: {self.path} is empty{cause}")
        if found is None:
            problem = f"is not in {self.path}"
        else:
            problem = "has no messages" if found.type in types else f"is a {found.type}"
        others = [item.name for item in self.topics.values() if item.count and item.type in types]
        kinds = " or ".join(name.rpartition("/")[2] for name in types)
        listed = ", ".join(others[:20]) + (", ..." if len(others) > 20 else "")
        raise BagError(f"{purpose}: {topic} {problem}; topics of type {kinds}: {listed or 'none'}")

    def window(self, start: float | None = None, end: float | None = None) -> tuple[int, int]:
        """The first and last receive time between `start` and `end` seconds into the bag."""
        duration = (self.end - self.start) / SECOND
        begin, finish = start or 0.0, math.inf if end is None else end
        if not 0 <= begin <= duration:
            raise BagError(f"the start, {begin:g} s, is outside the bag's 0 to {duration:.3f} s")
        if not finish > begin:
            raise BagError(f"the end, {finish:g} s, is not after the start, {begin:g} s")
        last = self.start + round(finish * SECOND) if finish < duration else self.end
        return self.start + round(begin * SECOND), last

    def samples(
        self,
        topics: Iterable[str],
        start: float | None = None,
        end: float | None = None,
        latched: Collection[str] = (),
    ) -> Iterator[tuple[str, int, Sample | Unreadable]]:
        """The topic, receive time and sample of each message, in receive order.

        What `/tf_static`, `robot_description` and the `latched` topics carried before the start
        comes first, as if received at the start.
        """
        return self.stream(topics, start, end, latched)  # type: ignore[return-value]

    def stream(
        self,
        topics: Iterable[str],
        start: float | None = None,
        end: float | None = None,
        latched: Collection[str] = (),
        deferred: Collection[str] = (),
    ) -> Iterator[tuple[str, int, Sample | Unreadable | Deferred]]:
        """As `samples`, but the messages of the `deferred` topics are left to be decoded."""
        tags: _Tags = {}
        for topic in topics:
            name = self.require(topic, DECODERS, "cannot decode").name
            decode = _decoder(self._channels[name])
            tags[self._channels[name]] = (
                name,
                partial(Deferred, decode) if name in deferred else decode,
            )
        kept = {
            channel: tag
            for channel, tag in tags.items()
            if channel.topic in latched or channel.topic.endswith(_LATCHED_NAMES)
        }
        first, last = self.window(start, end)
        yield from self._messages(kept, self.start, first - 1, first)
        yield from self._messages(tags, first, last, first)

    def read(
        self, topic: str, start: float | None = None, end: float | None = None
    ) -> list[Sample]:
        """One topic's readable samples. Those without a stamp get their receive time."""
        found = []
        for _, time, sample in self.samples([topic], start, end):
            if isinstance(sample, Sample):
                sample.stamp = time if sample.stamp in (0, UNSTAMPED) else sample.stamp
                found.append(sample)
        return found

    def _lose(self, warning: str) -> None:
        self.partial = True
        if warning not in self.warnings:
            self.warnings.append(warning)

    def _compare_count(self, stated: int | None) -> None:
        held = sum(storage.counts.total() for storage in self._storages)
        if stated is not None and stated != held and not self.partial:
            self.partial = stated > held
            self.warnings.append(
                f"{METADATA} counts {stated} messages, but the files hold {held}; reading those"
            )

    def _follow_clock(self) -> None:
        """Go over to simulated time, unless the stamps show that the nodes did not use it."""
        channel = self._channels.get(_clock.TOPIC)
        if channel is None or channel.type != _clock.TYPE or channel.encoding not in _ENCODINGS:
            return
        tags: _Tags = {channel: (channel.topic, _decoder(channel))}
        clock = _clock.SimulatedClock(
            (time, sample.stamp)
            for _, time, sample in self._messages(tags, self.start, self.end, self.start)
            if isinstance(sample, Sample)
        )
        if not clock.differs:
            return
        firsts = [next(self.samples([name]), None) for name in self.topics if self._is_sensor(name)]
        stamped = [
            (time, sample.stamp)
            for _, time, sample in filter(None, firsts)
            if isinstance(sample, Sample) and sample.stamp > 0
        ]
        nearer = [
            abs(stamp - clock.times([time])[0]) < abs(stamp - time) for time, stamp in stamped
        ]
        if nearer and not any(nearer):
            return
        self._simulated, self.clock_lead = clock, clock.lead
        self.start, self.end = clock.times([self.start, self.end])
        for storage in self._storages:
            for index, block in enumerate(storage.blocks):
                start, end = clock.times([block.start, block.end])
                storage.blocks[index] = replace(block, start=start, end=end)
        if clock.resets:
            self.warnings.append(
                f"{_clock.TOPIC} goes back, as when a simulator is reset; from there on, messages "
                "without a stamp are not on the others' clock. Use --end, or record each run apart"
            )

    def _is_sensor(self, topic: str) -> bool:
        return self.can_decode(topic) and not topic.endswith(_LATCHED_NAMES)

    def _messages(
        self, tags: _Tags, first: int, last: int, earliest: int
    ) -> Iterator[tuple[str, int, Sample | Unreadable | Deferred]]:
        count = 0
        for batch in in_time_order(self._blocks(tags, first, last)):
            count += len(batch)
            # A few hundred in a row decode faster than one at a time between other work.
            for index in range(0, len(batch), _DECODED_AT_ONCE):
                yield from _decoded(batch[index : index + _DECODED_AT_ONCE], earliest)
        claimed = sum(self.topics[channel.topic].count for channel in tags)
        if (first, last) == (self.start, self.end) and count < claimed and not self.partial:
            self._lose(f"{claimed - count} of the {claimed} messages in the bag's index are lost")

    def _scratch_folder(self) -> Path:
        self._scratch = self._scratch or TemporaryDirectory(prefix="mobile_dynamics_")
        return Path(mkdtemp(dir=self._scratch.name))

    def _open_all(self, layout: Layout) -> list[Storage]:
        storages, errors, spans = [], [], []
        for file in layout.files:
            try:
                storages.append(storage := self._open(file))
                spans += [(file, *_span(storage.blocks))] if storage.blocks else []
            except BagError as error:
                errors.append(error)
                self._lose(str(error))
        if not storages:
            raise errors[0]
        check_sequence(self.path, layout, spans)
        for storage in storages:
            if storage.damage:
                self._lose(f"{storage.path.name} {storage.damage}; reading what is left of it")
        return storages

    def _open(self, file: Path, packed: bool = True) -> Storage:
        if not file.is_file():
            raise BagError(f"{file} is not a regular file")
        with file.open("rb") as stream:
            head = stream.read(16)
        if head.startswith(_mcap.MAGIC):
            return _mcap.open_mcap(file)
        if head.startswith(_sqlite.MAGIC):
            return _sqlite.open_sqlite(file, self._scratch_folder)
        if head.startswith(_ros1.MAGIC):
            return _ros1.open_ros1(file)
        if head.startswith(_ZSTD_MAGIC) and packed:
            copy = self._scratch_folder() / file.stem
            try:
                with zstd_memory(), zstandard.open(file, "rb") as source, copy.open("wb") as target:
                    shutil.copyfileobj(source, target)
                return self._open(copy, packed=False)
            except (zstandard.ZstdError, BagError) as error:
                cause = str(error).replace(str(copy), "its content")
                first = "run `zstd -dc FILE.db3.zstd > FILE.db3`, then"
                cause = cause.replace("recover it", f"{first} recover it")
                raise BagError(f"{file} cannot be unpacked and read: {cause}") from error
        problem = "is not an MCAP, sqlite3 or ROS 1 (version 2.0) bag" if head else "is empty"
        raise BagError(f"{file} {problem}")

    def _list_topics(self) -> dict[str, Topic]:
        counts: Counter[Channel] = Counter()
        for storage in self._storages:
            for key, channel in storage.channels.items():
                counts[channel] += storage.counts[key]
        for channel, count in counts.most_common():
            main = self._channels.setdefault(channel.topic, channel)
            if main is not channel and count:
                self.warnings.append(
                    f"{channel.topic} has two types; reading {main.type} and leaving out "
                    f"{count} messages of {channel.type}"
                )
        return {
            name: Topic(name, channel.type, counts[channel])
            for name, channel in sorted(self._channels.items())
        }

    def _blocks(self, tags: _Tags, first: int, last: int) -> Iterator[tuple[int, list[Message]]]:
        """The start and the wanted messages of each block that has any between two times."""
        due = []
        for storage in self._storages:
            keys = {key: tags[item] for key, item in storage.channels.items() if item in tags}
            due += [
                (block, storage, keys)
                for block in storage.blocks
                if block.start <= last
                and block.end >= first
                and not keys.keys().isdisjoint(block.channels or keys)
            ]
        for block, storage, keys in sorted(due, key=lambda entry: entry[0].start):
            try:
                messages = storage.load(storage.path, block, keys)
            except DAMAGE as error:
                self._lose(f"{storage.path.name} has damaged parts ({one_line(error)})")
                continue
            if self._simulated:
                times = self._simulated.times([message[0] for message in messages])
                pairs = zip(times, messages, strict=True)
                messages = [(time, tag, data) for time, (_, tag, data) in pairs]
            yield block.start, [message for message in messages if first <= message[0] <= last]


def _span(blocks: list[Block]) -> tuple[int, int]:
    starts, ends = [block.start for block in blocks], [block.end for block in blocks]
    return min(starts, default=0), max(ends, default=0)


def _decoder(channel: Channel) -> Callable[[bytes], Sample]:
    decode = _clock.decode if channel.type == _clock.TYPE else decoder(channel.type)
    if channel.encoding == "ros1":
        convert = typestore().ros1_to_cdr
        return lambda data: decode(bytes(convert(data, channel.type)))
    if channel.encoding != "cdr":
        raise BagError(f"{channel.topic} is encoded as {channel.encoding}, not as cdr or ros1")
    return decode


def _decoded(messages: list[Message], earliest: int) -> list[tuple[str, int, Sample | Unreadable]]:
    found = []
    for time, (name, decode), data in messages:
        try:
            sample: Sample | Unreadable = decode(data)
        except _UNDECODABLE as error:
            sample = _second_try(decode, data, error)
        found.append((name, time if time > earliest else earliest, sample))
    return found


def _second_try(
    decode: Callable[[bytes], Sample], data: bytes, error: Exception
) -> Sample | Unreadable:
    """rosbag2 can compress each message. That shows in the message, also without metadata."""
    try:
        if data.startswith(_ZSTD_MAGIC):
            size = zstandard.frame_content_size(data)
            most = _MAX_UNPACKED_MESSAGE_BYTES
            return decode(unpack("zstd", data, size if 0 <= size < most else most))
    except _UNDECODABLE as second:
        error = second
    return Unreadable(one_line(error) or "it does not fit its type")
