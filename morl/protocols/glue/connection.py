"""One end of a connection: whole frames, each within a limit of size and of time."""

import contextlib
import signal
import socket
import threading
import time
from collections.abc import Callable, Collection, Iterator
from typing import Any, Self

from morl.errors import ProtocolError
from morl.protocols.glue.codec import HEADER, MESSAGES, NAMES, TERMINATE, Role, decode, encode

_MOST_BYTES = 2**25
_HANDSHAKE_SECONDS, _RETRY_SECONDS = 5.0, 0.2


class Connection:
    """After any fault it is closed, and every further call raises that fault again.

    Attributes
    ----------
    vector
        Whether the dialect is MORL-Glue.
    """

    def __init__(self, stream: socket.socket, peer: str, timeout: float) -> None:
        self._stream, self.peer, self.timeout = stream, peer, timeout
        self.vector, self.fault = False, ""
        with contextlib.suppress(OSError):
            stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    @classmethod
    def join(cls, host: str, port: int, role: Role, timeout: float) -> Self:
        """Like the original codecs, wait for a server that is not there yet."""
        deadline = time.monotonic() + timeout
        while True:
            try:
                joined = cls(socket.create_connection((host, port), timeout), "the server", timeout)
            except OSError as error:
                if not isinstance(error, ConnectionRefusedError) or time.monotonic() > deadline:
                    raise ProtocolError(f"no glue server at {host}:{port}: {error}") from None
                time.sleep(_RETRY_SECONDS)
            else:
                joined.send(role)
                return joined

    def fail(self, message: str) -> ProtocolError:
        self.fault = self.fault or f"{self.peer} {message}"
        self._stream.close()
        return ProtocolError(self.fault)

    @contextlib.contextmanager
    def failing_on_signals(self) -> Iterator[None]:
        """The first Ctrl-C or SIGTERM fails the connection, which ends a run cleanly."""
        on_main = threading.current_thread() is threading.main_thread()
        with contextlib.ExitStack() as handlers:

            def interrupt(number: int, frame: object) -> None:
                handlers.close()
                self.fail(f"was interrupted by {signal.Signals(number).name}")

            for number in (signal.SIGINT, signal.SIGTERM) if on_main else ():
                handlers.callback(signal.signal, number, signal.signal(number, interrupt))
            yield

    def send(self, code: int, payload: bytes = b"") -> None:
        with self._guard():
            self._stream.settimeout(self.timeout)
            self._stream.sendall(HEADER.pack(code, len(payload)) + payload)

    def receive(self) -> tuple[int, bytes] | None:
        """A frame's code and payload, or None if the peer has left between frames."""
        deadline = time.monotonic() + self.timeout
        with self._guard():
            if not (header := self._read(HEADER.size, deadline)):
                return None
            code, size = HEADER.unpack(header) if len(header) == HEADER.size else (0, 1)
            if not 0 <= size <= _MOST_BYTES:
                raise self.fail(f"announced a frame of {size} bytes; the most is {_MOST_BYTES:,}")
            if len(payload := self._read(size, deadline)) < size:
                raise self.fail("left in the middle of a frame")
            return code, payload

    def ask(self, name: str, *items: Any) -> list[Any]:
        message = MESSAGES[name]
        self.send(message.code, encode(message.request, items, self.vector))
        if (frame := self.receive()) is None:
            raise self.fail(f"left instead of answering {name}")
        if frame[0] != message.code:
            raise self.fail(f"answered {name} with code {frame[0]}, not {message.code}")
        return self._decode(name, message.reply, frame[1])

    def answer(self, party: object) -> bool:
        """Answer with the methods that are named after the messages. True if told to terminate."""
        while frame := self.receive():
            if frame[0] == TERMINATE:
                return True
            name = NAMES.get(frame[0], "")
            if not hasattr(party, name):
                raise self.fail(f"sent the unexpected code {frame[0]}")
            reply = getattr(party, name)(*self._decode(name, MESSAGES[name].request, frame[1]))
            fields = MESSAGES[name].reply
            items = [reply] if len(fields) == 1 else reply or ()
            self.send(frame[0], encode(fields, items, self.vector))
        return False

    def terminate(self) -> None:
        with contextlib.suppress(ProtocolError, OSError):
            self.send(TERMINATE)
            # Closing with the codecs' stray last reply unread would reset their connection.
            self._stream.shutdown(socket.SHUT_WR)
            with self._guard():
                self._read(_MOST_BYTES, time.monotonic() + _RETRY_SECONDS)
        self.close()

    def close(self) -> None:
        self._stream.close()

    def _decode(self, name: str, fields: str, payload: bytes) -> list[Any]:
        try:
            return decode(fields, payload, self.vector)
        except ProtocolError as error:
            dialect = "MORL-Glue" if self.vector else "RL-Glue"
            raise self.fail(f"sent a {name} that is not valid {dialect}: {error}") from None

    def _read(self, size: int, deadline: float) -> bytes:
        data = bytearray()
        while len(data) < size:
            if (left := deadline - time.monotonic()) <= 0:
                raise TimeoutError
            self._stream.settimeout(left)
            if not (more := self._stream.recv(min(size - len(data), 2**20))):
                break
            data += more
        return bytes(data)

    @contextlib.contextmanager
    def _guard(self) -> Iterator[None]:
        try:
            yield
        except TimeoutError:
            raise self.fail(f"did not answer within {self.timeout:g} s") from None
        except OSError as error:
            raise self.fail(f"was lost: {error.strerror or error}") from None


@contextlib.contextmanager
def clients(
    host: str, port: int, roles: Collection[Role], timeout: float, say: Callable[[str], object]
) -> Iterator[dict[Role, Connection]]:
    """Wait for a client in each role, and tell them to terminate at the end.

    A second client in a role replaces the first, and anything else is turned away.
    """
    found: dict[Role, Connection] = {}
    try:
        with socket.create_server((host, port)) as server:
            wanted = " and ".join(role.name.lower() for role in roles)
            say(f"waiting for the {wanted} on {host}:{server.getsockname()[1]}")
            while len(found) < len(roles):
                client = Connection(
                    server.accept()[0], "a client", min(timeout, _HANDSHAKE_SECONDS)
                )
                try:
                    code, payload = client.receive() or (0, b"")
                    if code not in roles or payload:
                        raise client.fail(f"did not introduce itself as the {wanted}")
                except ProtocolError as error:
                    say(str(error))
                    continue
                if (role := Role(code)) in found:
                    found[role].close()
                client.peer, client.timeout, found[role] = (
                    f"the {role.name.lower()}",
                    timeout,
                    client,
                )
        yield found
    finally:
        for role, client in found.items():
            client.close() if role == Role.EXPERIMENT else client.terminate()
