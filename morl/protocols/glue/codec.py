"""The messages and their bytes. All is big-endian, and MORL-Glue differs only in its rewards."""

import struct
from collections.abc import Sequence
from enum import IntEnum
from typing import Any, NamedTuple

from morl.errors import ProtocolError

MOST_ITEMS = 1_000_000
HEADER = struct.Struct(">ii")


class Value(NamedTuple):
    """An observation or an action."""

    ints: tuple[int, ...] = ()
    doubles: tuple[float, ...] = ()
    chars: bytes = b""


class Role(IntEnum):
    EXPERIMENT = 1
    AGENT = 2
    ENVIRONMENT = 3


class Message(NamedTuple):
    """Fields are s for a string, v for a value, r for a reward and i for an int."""

    code: int
    request: str
    reply: str


MESSAGES = {
    "agent_init": Message(4, "s", ""),
    "agent_start": Message(5, "v", "v"),
    "agent_step": Message(6, "rv", "v"),
    "agent_end": Message(7, "r", ""),
    "agent_cleanup": Message(8, "", ""),
    "agent_message": Message(10, "s", "s"),
    "env_init": Message(11, "", "s"),
    "env_start": Message(12, "", "v"),
    "env_step": Message(13, "v", "irv"),
    "env_cleanup": Message(14, "", ""),
    "env_message": Message(19, "s", "s"),
    "rl_init": Message(20, "", "s"),
    "rl_start": Message(21, "", "vv"),
    "rl_step": Message(22, "", "irvv"),
    "rl_cleanup": Message(23, "", ""),
    "rl_return": Message(24, "", "r"),
    "rl_num_steps": Message(25, "", "i"),
    "rl_num_episodes": Message(26, "", "i"),
    "rl_episode": Message(27, "i", "i"),
    "rl_agent_message": Message(33, "s", "s"),
    "rl_env_message": Message(34, "s", "s"),
    "rl_env_start": Message(36, "", "v"),
    "rl_env_step": Message(37, "v", "irv"),
    "rl_agent_start": Message(38, "v", "v"),
    "rl_agent_step": Message(39, "rv", "v"),
    "rl_agent_end": Message(40, "r", ""),
}
NAMES = {message.code: name for name, message in MESSAGES.items()}
TERMINATE = 35


def encode(fields: str, items: Sequence[Any], vector: bool) -> bytes:
    """A reward is a tuple of numbers in both dialects. Strings are Latin-1, so bytes
    pass as such.
    """
    parts = []
    for field, item in zip(fields, items, strict=True):
        if field == "i":
            parts.append(struct.pack(">i", item))
        elif field == "s":
            parts += [struct.pack(">i", len(item)), item.encode("latin-1", "replace")]
        elif field == "r" and not vector:
            parts.append(struct.pack(">d", *item))
        else:
            ints, doubles, chars = Value(doubles=item) if field == "r" else item
            counts = len(ints), len(doubles), len(chars)
            parts += [
                struct.pack(f">{3 + len(ints)}i{len(doubles)}d", *counts, *ints, *doubles),
                chars,
            ]
    return b"".join(parts)


def decode(fields: str, payload: bytes, vector: bool) -> list[Any]:
    reader, items = _Reader(payload), list[Any]()
    for field in fields:
        if field == "i":
            items += reader.take(1, "i")
        elif field == "s":
            items.append(reader.take(reader.take(1, "i")[0], "s")[0].decode("latin-1"))
        elif field == "r" and not vector:
            items.append(reader.take(1, "d"))
        else:
            ints, doubles, chars = reader.take(3, "i")
            value = Value(
                reader.take(ints, "i"), reader.take(doubles, "d"), *reader.take(chars, "s")
            )
            items.append(value.doubles if field == "r" else value)
    if reader.place < len(payload):
        raise ProtocolError(f"it has {len(payload) - reader.place} bytes too many")
    return items


class _Reader:
    def __init__(self, payload: bytes) -> None:
        self._payload, self.place = payload, 0

    def take(self, count: int, kind: str) -> Any:
        if not 0 <= count <= MOST_ITEMS:
            raise ProtocolError(f"it announces {count} items, and the most is {MOST_ITEMS:,}")
        start, self.place = self.place, self.place + count * struct.calcsize(f">{kind}")
        if self.place > len(self._payload):
            raise ProtocolError("it is cut short")
        return struct.unpack_from(f">{count}{kind}", self._payload, start)
