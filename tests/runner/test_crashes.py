# SPDX-License-Identifier: GPL-2.0
"""Guests that panic or hang: the console, the runner's recording, and the views of their dumps.

KTRAIL_CRASH_KERNEL names another kernel to try.
"""

import json
import os
import shutil
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

from scripts.vm import kernel
from tests.harness import ROOT
from tests.harness.cli import ktrail

KERNEL = os.environ.get("KTRAIL_CRASH_KERNEL", "default")
MAGIC = b"\x89KTRAIL-MEMORY\n\0"

slow = unittest.skipUnless(os.environ.get("KTRAIL_SLOW"), "slow; KTRAIL_SLOW=1 runs it")

# A sleeper whose standing entry is then overwritten, and whose entry in a trace stays pending.
PRELUDE = """set -e
modprobe ktrail_test
ktrail hook add -b 16K -A arg1 shape_wait shape_leaf shape_oops shape_crash
mkfifo /ktrail/ready
ktrail record -a -o /ktrail/lost.data --errors -A 'arg1+1' shape_wait shape_oops -- \\
    sh -c 'echo >/ktrail/ready; exec sleep 1000' &
read line </ktrail/ready
taskset 1 ktrail-workload --name sleeper wait 41 &
until [ "$(ktrail-workload waiters)" = 1 ]; do :; done
taskset 1 ktrail-workload -n 3000 leaf 5
"""
CRASH = "taskset 1 ktrail-workload --name victim oops 8\n"


def calls(path):
    return list(map(json.loads, ktrail("export", "--format", "jsonl", path).stdout.splitlines()))


class CrashTest(unittest.TestCase):
    @classmethod
    def boot(cls, script, *options, timeout=400):
        cls.out = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.dump, cls.saved = cls.out / "memory", cls.out / "crash.data"
        cls.done = subprocess.run(
            [ROOT / "scripts/guest", "-k", KERNEL, "--timeout", str(timeout), "--out", cls.out,
             "--dump", cls.dump, "--console", cls.out / "console", *options, "--", "sh", "-c",
             script], stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
        cls.console = (cls.out / "console").read_text(errors="replace")

    def assertEnded(self, status):
        self.assertEqual(self.done.returncode, status, self.done.stderr[-3000:])

    def assertInFlight(self, found, crashed="oopsed"):
        """Each of the two sessions has the sleeper, and the victim unless the guest hung."""
        expected = [("sleeper", "shape_wait", "running", {}),
                    ("sleeper", "shape_wait", "running", {"arg1+1": 42})]
        if crashed:
            expected += [("victim", "shape_oops", crashed, {"arg1": 8}),
                         ("victim", "shape_oops", crashed, {"arg1+1": 9}),
                         ("victim", "shape_crash", crashed, {"arg1": 8})]
        self.assertCountEqual(
            [(call["comm"], call["func"], call["outcome"],
              {name: int(str(value), 0) for name, value in call.get("values", {}).items()})
             for call in found if call["outcome"] != "returned"], expected)
        leaves = [call for call in found if call["func"] == "shape_leaf"]
        self.assertGreater(len(leaves), 100)
        # Nobody has read the standing hooks, so the module has named none of these frames.
        stack = [frame.partition("+")[0] for frame in leaves[-1]["stack"]]
        self.assertLessEqual({"path_direct", "test_ioctl"}, set(stack))
        self.assertRegex(stack[-1], "^entry_SYSCALL_64|^el0t_64_sync$")

    def assertReported(self):
        self.assertRegex(self.console, r"(?s)ktrail: victim\[\d+\] was in 2 hooked calls.*"
                         r"ktrail:   shape_oops.*ktrail:   shape_crash")
        self.assertEqual(self.console.count("hooked call"), 1)


class Panic(CrashTest):
    @classmethod
    def setUpClass(cls):
        cls.boot(PRELUDE + CRASH, "--memory", "400M")

    def changed(self, offset, data):
        """What ktrail says of the dump with those bytes in the module's description."""
        self.dump.chmod(0o600)
        with open(self.dump, "r+b") as file:
            if not hasattr(self, "places"):
                memory = file.read()
                self.places, at = [], -1
                while (at := memory.find(MAGIC, at + 1)) >= 0:
                    self.places.append(at)
            before = [os.pread(file.fileno(), len(data), at + offset) for at in self.places]
            try:
                for at in self.places:
                    os.pwrite(file.fileno(), data, at + offset)
                return ktrail("tree", self.dump, status=1).stderr
            finally:
                for at, old in zip(self.places, before):
                    os.pwrite(file.fileno(), old, at + offset)

    def test_the_console_has_the_calls(self):
        self.assertReported()

    def test_the_runner_saves_a_recording_and_says_where(self):
        self.assertEnded(122)
        self.assertIn(f"saved in {self.saved}", self.done.stderr.splitlines()[-1])
        self.assertInFlight(calls(self.saved))

    def test_views_read_the_dump_itself(self):
        done = ktrail("tree", self.dump)
        self.assertRegex(done.stdout, r"shape_crash\(.*never returned: the task oopsed")
        self.assertIn("/* schedule (blocked)", done.stdout)
        self.assertIn("the dump has 2 sessions", done.stderr)
        self.assertIn("1 call in flight began before the oldest record", done.stderr)
        info = json.loads(ktrail("info", "--json", self.dump).stdout)
        self.assertEqual((info["imported"], info["kernel"]),
                         ("crash dump", kernel.find(KERNEL).release))
        leaves = next(row["count"] for row in info["functions"] if row["func"] == "shape_leaf")
        self.assertEqual(leaves + info["lost_by_cause"]["overwritten"], 3000)

    def test_bad_dumps_are_refused(self):
        self.assertIn("has no ktrail in it", self.changed(0, b"x"))
        self.assertIn("with ABI 99", self.changed(24, struct.pack("<I", 99)))
        self.assertRegex(self.changed(32 + 3 * 72, bytes(8)), "is damaged: cannot read 0xf")
        with open(self.dump, "rb") as file:
            self.assertRegex(ktrail("tree", "-", input=file.read(1 << 20), status=1).stderr,
                             "cut (off|short)")

    def test_a_damaged_header_is_refused(self):
        with open(self.dump, "rb") as file:
            elf = bytearray(file.read(1 << 16))
        struct.pack_into("<QIHHHHHH", elf, 40, 0, 0, 64, 56, elf[56], 0, 148, 0)
        for damaged in bytes(elf), b"KDUMP   " + bytes(92), b"makedumpfile" + bytes(5000):
            self.assertIn("cannot read the crash dump",
                          ktrail("tree", "-", input=damaged, status=1).stderr)


@slow
class Hang(CrashTest):
    def test_a_timeout_saves_the_calls_in_flight_under_kaslr(self):
        self.boot(PRELUDE + "echo asleep; sleep 1000", "--kaslr", "--memory", "400M",
                  timeout=int(os.environ.get("KTRAIL_CRASH_TIMEOUT", 120)))
        self.assertEnded(124)
        self.assertIn("asleep", self.done.stdout)
        self.assertInFlight(calls(self.saved), crashed=None)


@slow
@unittest.skipUnless(shutil.which("makedumpfile") and shutil.which("kexec", path="/usr/sbin"),
                     "kexec-tools and makedumpfile are not installed; scripts/setup --matrix")
class Kdump(CrashTest):
    """The capture kernel boots as the first did, and so runs the script again."""

    SCRIPT = """if [ -e /proc/vmcore ]; then
    set -e
    makedumpfile -l -d {level} /proc/vmcore /out/compressed
    makedumpfile -E -d {level} /proc/vmcore /out/elf
    exec makedumpfile -F -l -d {level} /proc/vmcore >/out/flattened
fi >&2
kexec -p -s {image} --initrd=$(ls -t {derived}/initramfs-* | head -1) --reuse-cmdline \\
    --append='nr_cpus=1 irqpoll reset_devices'
"""

    def test_each_form_of_a_vmcore(self):
        target = kernel.find(KERNEL)
        if target.arch.foreign:
            self.skipTest("the guest has no kexec-tools")
        # Debian 12's makedumpfile takes some slabs of newer kernels for user pages.
        level = 31 if target.release.startswith(("5.", "6.1.")) else 23
        script = self.SCRIPT.format(image=target.image, derived=target.derived, level=level)
        self.boot(script + PRELUDE + CRASH,
                  "--kaslr", "--memory", "1G", "--append", "crashkernel=320M", timeout=900)
        self.assertEnded(122)
        self.assertReported()
        for form in "compressed", "elf", "flattened":
            with self.subTest(form=form):
                self.assertInFlight(calls(self.out / form))


@slow
class PanicWithoutOops(CrashTest):
    def test_a_graph_ends_at_the_panic(self):
        self.boot("ktrail hook add --graph write_sysrq_trigger; echo c >/proc/sysrq-trigger",
                  "--memory", "400M")
        self.assertEnded(122)
        self.assertRegex(self.console, r"(?s)Kernel panic.*ktrail:   write_sysrq_trigger.*"
                         r"ktrail:   +sysrq_handle_crash")
        open_calls = [call["func"] for call in calls(self.saved) if call["outcome"] == "panicked"]
        self.assertEqual(open_calls[0], "write_sysrq_trigger")
        self.assertIn("sysrq_handle_crash", open_calls)
        self.assertEqual(open_calls[-1], "panic")
