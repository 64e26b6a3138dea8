# SPDX-License-Identifier: GPL-2.0
"""Talks to a running QEMU in its machine protocol, QMP."""

import contextlib
import json
import socket
from pathlib import Path
from typing import Any

from .host import note

DUMP_TIMEOUT = 600


class Monitor:
    """If QEMU has gone, requests do nothing: whoever waits for it learns of that."""

    def __init__(self, connection: socket.socket) -> None:
        self.connection = connection
        self.stopped = False  # the guest has reset or powered off, and QEMU still has its memory
        self.closed = False
        self._unread = b""
        self._replies: dict[str, dict[str, Any]] = {}
        self._send("qmp_capabilities")

    def _send(self, command: str, **arguments: object) -> None:
        request = {"execute": command, "arguments": arguments, "id": command}
        with contextlib.suppress(ConnectionError):
            self.connection.sendall(json.dumps(request).encode() + b"\n")

    def receive(self) -> None:
        """Take in what QEMU has sent, waiting for it if need be."""
        data = b""
        with contextlib.suppress(ConnectionError, TimeoutError):
            data = self.connection.recv(1 << 16)
        self.closed = not data
        *lines, self._unread = (self._unread + data).split(b"\n")
        for message in map(json.loads, lines):
            self.stopped |= message.get("event") == "SHUTDOWN"
            self._replies[message.get("id", "")] = message

    def dump(self, path: Path) -> None:
        """Stop the guest, and write its memory to `path` as an ELF file."""
        command = "dump-guest-memory"
        self.connection.settimeout(DUMP_TIMEOUT)
        self._send("stop")
        self._send(command, paging=False, protocol=f"file:{path}")
        while not self.closed and command not in self._replies:
            self.receive()
        if error := self._replies.get(command, {}).get("error"):
            note(f"cannot dump the guest's memory: {error['desc']}")
        if "return" not in self._replies.get(command, {}):
            path.unlink(missing_ok=True)

    def quit(self) -> None:
        self._send("quit")
