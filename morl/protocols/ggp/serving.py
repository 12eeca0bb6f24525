"""A player's HTTP server."""

import contextlib
import socket
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import unquote_plus

from morl.errors import InputError, ProtocolError
from morl.protocols.ggp.player import Player

MOST_BYTES = 2**22
_MOST_CONNECTIONS = 16


class PlayerServer(ThreadingHTTPServer):
    """A request must arrive whole within `patience` seconds."""

    def __init__(
        self,
        host: str,
        port: int,
        player: Player,
        say: Callable[[str], object],
        patience: float = 10,
    ) -> None:
        super().__init__((host, port), _Handler)
        self.player, self.say, self.patience = player, say, patience
        self._places = threading.BoundedSemaphore(_MOST_CONNECTIONS)

    def finish_request(self, request: Any, client_address: Any) -> None:
        if self._places.acquire(blocking=False):
            try:
                with contextlib.suppress(OSError):
                    super().finish_request(request, client_address)
            finally:
                self._places.release()


class _Handler(BaseHTTPRequestHandler):
    server: PlayerServer

    def handle(self) -> None:
        # A socket's own timeout would begin again with every byte.
        self.connection.settimeout(2 * self.server.patience)
        timer = threading.Timer(self.server.patience, cut_off, [self.connection, socket.SHUT_RD])
        timer.daemon = True
        timer.start()
        try:
            super().handle()
        finally:
            timer.cancel()

    def do_POST(self) -> None:
        self._answer(self._body)

    def do_GET(self) -> None:
        self._answer(lambda: unquote_plus(self.path[1:]))

    def do_OPTIONS(self) -> None:
        self._send(200, "")

    def _body(self) -> str:
        length = self.headers.get("Content-Length", "")
        if not length.isdecimal() or len(length) > 9 or int(length) > MOST_BYTES:
            raise ProtocolError(f"a message needs a Content-Length of at most {MOST_BYTES:,}")
        if len(body := self.rfile.read(int(length))) < int(length):
            raise ProtocolError("the message was cut short, or came too slowly")
        return body.decode("utf-8", "replace")

    def _answer(self, read: Callable[[], str]) -> None:
        try:
            # Any page that the user opens can send requests to a port of their machine.
            if "Origin" in self.headers or self.headers.get("Sec-Fetch-Site", "none") != "none":
                raise ProtocolError("a web page may not act as the manager")
            self._send(200, self.server.player.reply(read()))
        except InputError as error:
            self.server.say(f"refused a message: {str(error)!r:.300}")
            self._send(400, str(error))

    def _send(self, status: int, text: str) -> None:
        self.send_response(status)
        self.send_header("Content-Type", "text/acl")
        self.send_header("X-Content-Type-Options", "nosniff")
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, format: str, *args: Any) -> None:
        """Matches and refusals are reported, and requests are not."""


def cut_off(stream: socket.socket, how: int = socket.SHUT_RDWR) -> None:
    with contextlib.suppress(OSError):
        stream.shutdown(how)
