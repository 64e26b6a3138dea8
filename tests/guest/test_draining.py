# SPDX-License-Identifier: GPL-2.0
"""The rings are emptied ahead of decoding and of the workload, so that bursts lose nothing."""

import os
import re
import select
import subprocess
import time
from pathlib import Path

from tests.harness.guest import SYSCALL_PREFIX, WORKLOAD, Recording, hooked, ktrail, on_cpu
from tests.harness.live import LiveTest, take_terminal
from tests.harness.process import run, wait_until
from tests.harness.screen import CTRL_C, Screen

MACHINE = ["--cpus", "4"]

CALLS = 80000  # ten times what a ring of 128K holds


def number(pattern, text):
    found = re.search(pattern.replace("N", r"([\d,]+)"), text)
    return int(found[1].replace(",", "")) if found else 0


def policies(pid):
    return sorted(os.sched_getscheduler(int(tid)) for tid in os.listdir(f"/proc/{pid}/task"))


class Defaults(LiveTest):
    def test_a_graph_of_eight_busy_processes(self):
        count = 6000
        script = f"for i in $(seq 8); do dd if=/dev/zero of=/dev/null bs=1 count={count} & done"
        recording = self.record("--graph", "sys:*", command=["sh", "-c", script + "; wait"])
        info = recording.info()
        self.assertEqual(info["lost"], 0, recording.stderr)
        self.assertGreater(info["calls"], 8 * count * 10)

    def test_a_live_graph_of_find(self):
        done = ktrail("trace", "--graph", "sys:*", "-o", "tree", "--", "find", "/sys/devices")
        self.assertNotIn("lost", done.stderr)
        self.assertIn(f"{SYSCALL_PREFIX}exit_group", run("tail", "-n5000", "tree").stdout)


class StalledOutput(LiveTest):
    """ktrail shares a CPU with the calls, so only its priority lets it empty the ring in time."""

    def start(self, *prefix, **env):
        script = f"exec >&2; echo ready; read go; {WORKLOAD} -n{CALLS} getppid; echo done"
        with on_cpu(0):
            process = self.spawn(*prefix, "ktrail", "trace", "--no-fold", "--no-stack", "-b",
                                 "128K", "sys:getppid", "--comm", WORKLOAD, "--", "sh", "-c",
                                 script, env=os.environ | env)
        self.errors = Screen(process.stderr.fileno())
        self.errors.until("ready")
        return process

    def flood(self, process):
        """Make the calls while nobody reads the output. Returns how many are shown and lost."""
        print(file=process.stdin, flush=True)
        self.errors.until("done")
        shown = len(re.findall(r"sys_getppid\(", process.stdout.read()))
        return shown, number("lost N call", self.errors.to_end())

    def test_calls_wait_in_a_file_that_has_no_name(self):
        process = self.start(TMPDIR=str(self.folder))
        wait_until(lambda: policies(process.pid) == [os.SCHED_OTHER, os.SCHED_FIFO], "it is ahead")
        self.assertEqual(self.flood(process), (CALLS, 0))
        self.assertEqual(os.listdir(), [])

    def test_the_file_leaves_half_of_its_file_system_free(self):
        os.mkdir("small")
        run("mount", "-t", "tmpfs", "-o", "size=1M", "small", "small")
        self.addCleanup(run, "umount", "-l", "small")
        seen, lost = self.flood(self.start(TMPDIR="small"))
        self.assertEqual(seen + lost, CALLS)
        self.assertRegex(self.errors.text, r"fell behind by more than the 5\d\d.* in small")

    def test_a_folder_that_cannot_be_used_is_named(self):
        seen, lost = self.flood(self.start(TMPDIR="absent"))
        self.assertEqual(seen + lost, CALLS)
        self.assertRegex(self.errors.text, r"in absent: No such file.*\n.*set TMPDIR")

    def test_without_the_right_to_raise_its_priority(self):
        process = self.start("setpriv", "--bounding-set=-sys_nice", "--inh-caps=-sys_nice")
        self.assertEqual(policies(process.pid), [os.SCHED_OTHER] * 2)
        seen, lost = self.flood(process)
        self.assertEqual(seen + lost, CALLS)
        self.assertEqual("CAP_SYS_NICE" in self.errors.text, lost > 0)


class Draining(LiveTest):
    def test_the_command_keeps_its_priority(self):
        done = self.record("shape_leaf", command=["sh", "-c", "nice; chrt -p $$"])
        self.assertRegex(done.stdout, rf"^{os.nice(0)}\n.*SCHED_OTHER")

    def test_ctrl_c_skips_the_backlog_of_a_recording_and_counts_it(self):
        count = 600000
        master, slave = os.openpty()
        self.addCleanup(os.close, master)
        with open(slave, "rb", buffering=0), on_cpu(0):
            process = self.spawn("ktrail", "record", "-b", "512K", "-o", "-", "sys:getppid", "--",
                                 WORKLOAD, f"-n{count}", "getppid", stdin=slave, stderr=slave,
                                 stdout=subprocess.PIPE, preexec_fn=take_terminal)
        screen, data = Screen(master), b""
        screen.until(r"(?m)^\d+$")
        while "Ctrl-C skips them" not in screen.text:
            piece = os.read(process.stdout.fileno(), 4096)
            self.assertTrue(piece, f"no offer in {len(data)} bytes: {screen.text}")
            data += piece
            time.sleep(0.02)
            if select.select([master], [], [], 0)[0]:
                screen.data += os.read(master, 4096)
        self.assertEqual(hooked(), [])
        os.write(master, CTRL_C)
        Path("file").write_bytes(data + process.stdout.buffer.read())
        info = Recording("file").info()
        skipped = number("last N calls went unrecorded", "".join(info["warnings"]))
        self.assertGreater(skipped, 0)
        self.assertEqual((info["calls"] + skipped, info["lost"]), (count, 0))
        self.assertEqual(number("recorded N calls", screen.to_end()), info["calls"])
