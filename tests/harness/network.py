# SPDX-License-Identifier: GPL-2.0
"""A second network namespace behind a veth pair, and packets to send through it."""

import os
import sys

from tests.harness.guest import GuestTest
from tests.harness.process import run

NEAR, FAR = "10.9.0.1", "10.9.0.2"
PORT = 9999


def sender(address=FAR, port=PORT, count=1, source=None):
    """The command that sends UDP datagrams."""
    bind = f"s.setsockopt(0, 19, 1); s.bind(({source!r}, 5000)); " if source else ""  # transparent
    return [sys.executable, "-IS", "-c",
            f"import _socket; s = _socket.socket({10 if ':' in address else 2}, 2); {bind}"
            f"[s.sendto(b'hello', ({address!r}, {port})) for _ in range({count})]"]


class NetworkTest(GuestTest):
    """`near` is in the test's own namespace, and `far` in that of the process `self.far`."""

    def setUp(self):
        super().setUp()
        self.far = self.spawn("unshare", "-n", "sh", "-c", "echo; exec sleep 1000")
        self.far.stdout.readline()
        self.namespaces = [os.stat(f"/proc/{pid}/ns/net").st_ino for pid in ("self", self.far.pid)]
        # Neighbours are known from the start, so that no packet waits for one.
        run("ip", "-batch", "-", input=f"""
            link set lo up
            link add near address 2:0:0:0:0:1 type veth \
                peer far address 2:0:0:0:0:2 netns {self.far.pid}
            address add {NEAR}/24 dev near
            link set near up
            neighbour add {FAR} lladdr 2:0:0:0:0:2 dev near
            """)
        self.addCleanup(run, "ip", "link", "delete", "near")
        run(*self.there("ip", "-batch", "-"), input=f"""
            address add {FAR}/24 dev far
            link set far up
            neighbour add {NEAR} lladdr 2:0:0:0:0:1 dev far
            """)

    def there(self, *command):
        return ["nsenter", "-n", "-t", str(self.far.pid), *command]

    def listen(self, port=PORT):
        """A process in the far namespace that prints a line for each datagram."""
        process = self.spawn(*self.there(
            sys.executable, "-ISuc", f"import _socket; s = _socket.socket(2, 2); "
            f"s.bind(('', {port})); print()\nwhile True: print(s.recv(99))"))
        process.stdout.readline()
        return process
