# SPDX-License-Identifier: GPL-2.0
"""ktrail traces neither itself nor the processes that carry its output."""

import contextlib
import os
import re
import shlex
import signal
import socket
import subprocess
from pathlib import Path

from tests.harness import TIMEOUT
from tests.harness.guest import Recording, ktrail, needs, workload
from tests.harness.live import LiveTest, take_terminal, tids
from tests.harness.process import run, wait_until
from tests.harness.screen import CTRL_C, STARTED, Screen

TRACE = ["ktrail", "trace", "--no-stack", "vfs_write"]


def connection(family=socket.AF_INET):
    """A listener on the loopback device, and the client's and server's ends of a connection."""
    listener = socket.socket(family)
    listener.bind(("::ffff:127.0.0.1" if family == socket.AF_INET6 else "127.0.0.1", 0))
    listener.listen()
    client = socket.create_connection(("127.0.0.1", listener.getsockname()[1]))
    server = listener.accept()[0]
    return listener.detach(), client.detach(), server.detach()


def copy(source, destination, kept):
    for fd in map(int, os.listdir("/proc/self/fd")):
        if fd not in kept:
            with contextlib.suppress(OSError):
                os.close(fd)
    while data := os.read(source, 4096):
        os.write(destination, data)


class SelfExclusion(LiveTest):
    def setUp(self):
        super().setUp()
        self.bystander = self.spawn("cat", stdout=subprocess.DEVNULL)

    def relay(self, source, destination, *others):
        """Hand descriptors to a new process that copies as sshd does, past its own stdout."""
        kept = (source, destination, *others)
        pid = os.fork()
        if not pid:
            try:
                copy(source, destination, kept)
            finally:
                os._exit(0)
        self.addCleanup(os.waitpid, pid, 0)
        self.addCleanup(os.kill, pid, signal.SIGKILL)
        wait_until(lambda: set(map(int, os.listdir(f"/proc/{pid}/fd"))) == set(kept), "it is set")
        for fd in kept:
            os.close(fd)
        return pid

    def poke(self, screen):
        """Have the bystander make a call, and wait until that has come all the way."""
        pattern = rf"\[ *{self.bystander.pid}\] \| .*vfs_write"
        seen = len(re.findall(pattern, screen.text))
        os.write(self.bystander.stdin.fileno(), b"x")
        screen.until(pattern, seen + 1)

    def assertQuiet(self, screen):
        """Whoever carried the first call would be shown before the second."""
        screen.until(STARTED)
        self.poke(screen)
        self.poke(screen)
        self.assertEqual(set(tids(screen.text)), {self.bystander.pid}, screen.text)

    def test_the_worker_that_feeds_the_terminal(self):
        process, master = self.on_terminal("ktrail", "trace", "--no-stack", "*tty_receive_buf*",
                                           "shape_leaf")
        screen = Screen(master)
        screen.until(STARTED)
        for times in 1, 2:
            run(*workload("leaf"))
            screen.until(r"\| .*shape_leaf", times)
        self.assertIn("leaving out flush_to_ldisc", screen.text)
        self.assertNotRegex(screen.text, r"\| .*tty_receive_buf")

    def test_a_pipeline(self):
        self.assertQuiet(self.on_pipe("sh", "-c", f"{shlex.join(TRACE)} 2>&1 | cat | cat")[1])

    def test_a_member_of_the_pipeline_that_starts_late(self):
        os.mkfifo("go")
        process, screen = self.on_pipe("sh", "-c",
                                       f"{shlex.join(TRACE)} | (read go <go; cat; true)")
        screen.until(STARTED)
        Path("go").write_text("\n")

        def settled():
            self.poke(screen)
            screen.data = b""
            self.poke(screen)
            self.poke(screen)
            return set(tids(screen.text)) == {self.bystander.pid}

        wait_until(settled, "cat is left out")

    def test_a_terminal_inside_a_terminal(self):
        _, master = self.on_terminal("script", "-qc", shlex.join(TRACE), "/dev/null")
        self.assertQuiet(Screen(master))

    @needs("INET_DIAG")
    def test_sshd_and_a_client_on_this_machine_but_not_a_forwarded_port(self):
        listener, client, server = connection(socket.AF_INET6)
        other_listener, forwarded, service = connection()
        self.addCleanup(os.close, listener)
        os.close(other_listener)
        self.bystander = self.spawn("cat", stdout=subprocess.DEVNULL, pass_fds=[service])
        os.close(service)

        near_master, near_slave = os.openpty()
        far_master, far_slave = os.openpty()
        read, write = [end.detach() for end in socket.socketpair()]
        self.addCleanup(os.close, read)
        self.addCleanup(os.close, far_slave)
        sshd = self.relay(far_master, server, forwarded)
        ssh = self.relay(client, near_slave)
        emulator = self.relay(near_master, write)
        process = self.spawn(*TRACE, stdin=far_slave, stdout=far_slave, stderr=far_slave,
                             preexec_fn=take_terminal)
        self.addCleanup(process.kill)
        screen = Screen(read)
        self.assertQuiet(screen)
        process.terminate()
        screen.until(rf"left out.*\({sshd}\).*\({ssh}\).*\({emulator}\)")

    @needs("UNIX_DIAG")
    def test_a_socket_as_stdout(self):
        listener, client, server = connection()
        os.close(listener)
        for near, far in (client, server), [end.detach() for end in socket.socketpair()]:
            read, write = os.pipe()
            self.addCleanup(os.close, read)
            self.addCleanup(os.close, near)
            self.spawn("cat", stdin=far, stdout=write)
            os.close(far)
            os.close(write)
            process = self.spawn(*TRACE, stdout=near, stderr=near)
            self.assertQuiet(Screen(read))
            self.kill(process)

    def test_standing_hooks(self):
        ktrail("hook", "add", "vfs_write", "--comm", "cat")
        self.assertQuiet(self.on_pipe("sh", "-c", "exec 2>&1; ktrail trace | cat")[1])

    def test_a_consumer_that_was_asked_for_is_refused_aloud_and_a_file_gets_it(self):
        script = f"{shlex.join(TRACE)} --comm cat -d 0.1 | cat"
        self.assertRegex(run("sh", "-c", script).stderr, r"cat \(\d+\) carries .* -o FILE")
        process, master = self.on_terminal(*TRACE, "-o", "file")
        Screen(master).until(STARTED)
        os.write(master, CTRL_C)
        self.assertEqual(process.wait(TIMEOUT), 0)
        self.assertIn(os.getpid(), tids(Path("file").read_text()))

    def test_a_recording_of_everyone_holds_no_ktrail(self):
        other = self.session("shape_leaf")
        process = self.spawn("ktrail", "record", "sys:*", "-a", "--", "sleep", 0.3)
        process.communicate()
        other.stop()
        calls = Recording("ktrail.data").calls()
        self.assertIn("sleep", {c["comm"] for c in calls})
        self.assertFalse({c["pid"] for c in calls} & {process.pid, other.process.pid})
        self.assertNotIn("ktrail", {c["comm"] for c in calls})
