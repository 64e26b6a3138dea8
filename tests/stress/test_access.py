# SPDX-License-Identifier: GPL-2.0
"""Only the host's administrator gets an answer, and under lockdown nobody does."""

import contextlib
import ctypes
import errno
import mmap
import os
import re
import socket
import struct
import traceback
from pathlib import Path

from tests.harness import NOBODY, abi
from tests.harness.client import DEVICE, ERROR, Control, Refused
from tests.harness.guest import LINUX, ktrail, needs
from tests.harness.kernel import checked, libc
from tests.harness.process import run
from tests.harness.stress import SHAPES, StressTest

CAP_SYS_ADMIN = 21
CLONE_NEWUSER, CLONE_NEWNET = 0x10000000, 0x40000000
LOCKDOWN = Path("/sys/kernel/security/lockdown")
KERNEL_ADDRESS = re.compile(rb"\bffff[0-9a-f]{12}\b|0xffff[0-9a-f]{12}|\b1844\d{12}(?!1615)\d{4}\b")


def become_nobody():
    os.setgroups([])
    os.setgid(NOBODY)
    os.setuid(NOBODY)


def lose_only_sys_admin():
    header, sets = struct.pack("Ii", 0x20080522, 0), (ctypes.c_uint32 * 6)()
    checked(libc.capget(header, sets))
    sets[0] &= ~(1 << CAP_SYS_ADMIN)
    checked(libc.capset(header, sets))


def enter_namespaces():
    """It keeps the host's uid 0, which owns the device."""
    checked(libc.unshare(CLONE_NEWUSER | CLONE_NEWNET))
    Path("/proc/self/uid_map").write_text("0 0 1")


class Access(StressTest):
    def in_child(self, *steps):
        pid = os.fork()
        if not pid:
            try:
                for step in steps:
                    step()
                os._exit(0)
            except BaseException:
                traceback.print_exc()
            os._exit(1)
        self.assertEqual(os.waitpid(pid, 0)[1], 0, "the child's report is on stderr")

    def assertShutOut(self, client, words):
        """Even with a device and a socket that the administrator opened."""
        self.assertRaises(PermissionError, os.open, DEVICE, os.O_RDONLY)
        with Control() as own:
            for control in own, client:
                for command in abi.COMMANDS.keys() - {"UNSPEC"}:
                    control.socket.send(client.request(command))
                    first = control.socket.recv(4096, socket.MSG_PEEK)
                    self.assertEqual(struct.unpack_from("4xH10xi", first), (ERROR, -errno.EPERM))
                    # Older kernels have no words for a dump that does not start.
                    mute = command in abi.DUMPS and LINUX < (6, 12)
                    self.assertRaisesRegex(Refused, "" if mute else words, control.receive)

    def test_without_the_capability(self):
        with self.client() as client:
            client.prepare(SHAPES).start()
            self.addCleanup(os.chmod, DEVICE, 0o600)
            self.assertEqual(os.stat(DEVICE).st_mode & 0o777, 0o600)
            os.chmod(DEVICE, 0o666)
            for change in become_nobody, lose_only_sys_admin, enter_namespaces:
                with self.subTest(change.__name__):
                    self.in_child(change, lambda: self.assertShutOut(client, "CAP_SYS_ADMIN"))

    def test_what_anyone_can_read_has_no_kernel_address(self):
        def search():
            paths = [*Path("/sys/module/ktrail").rglob("*"), Path("/proc/modules"),
                     *(Path(f"/proc/{sleeper.pid}/{name}") for name in ("wchan", "stat", "stack"))]
            texts = {}
            for path in paths:
                with contextlib.suppress(OSError):
                    texts[path] = path.read_bytes()
            self.assertIn(b"ktrail ", texts[Path("/proc/modules")])
            self.assertEqual([path for path in texts if KERNEL_ADDRESS.search(texts[path])], [])

        self.load(hook=SHAPES)
        sleeper = self.sleepers()
        self.assertRegex(Path("/proc/modules").read_bytes(), KERNEL_ADDRESS)
        self.in_child(become_nobody, search)


@needs("SECURITY_LOCKDOWN_LSM")
class Lockdown(StressTest):
    """It cannot be undone, so this comes last in its boot."""

    assertShutOut = Access.assertShutOut

    def reset(self):
        pass

    def test_raised_while_a_session_runs(self):
        if not LOCKDOWN.exists():
            run("mount", "-t", "securityfs", "security", LOCKDOWN.parent)
        with self.client() as client:
            client.prepare(SHAPES).start()
            LOCKDOWN.write_text("confidentiality")
            self.assertShutOut(client, "locked down")
            self.assertRaises(PermissionError, mmap.mmap, client.fd, mmap.PAGESIZE,
                              access=mmap.ACCESS_READ)
        self.assertRegex(ktrail("list", status=1).stderr, "lockdown|locked down")
        run("rmmod", "ktrail")
