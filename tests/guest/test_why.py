# SPDX-License-Identifier: GPL-2.0
"""ktrail why on waits whose answers are known."""

import json
import os
import sys

from tests.harness.disk import slow_disk
from tests.harness.guest import GuestTest, ktrail, needs, workload
from tests.harness.process import run

MS = 10**6

# The first asks the second, which asks the third, which sleeps and then spins.
CHAIN = """
import os, time
pipes = [os.pipe() for _ in range(5)]
def send(n): os.write(pipes[n][1], b"x")
def receive(n): os.read(pipes[n][0], 1)
def become(name):
    with open("/proc/self/comm", "w") as file: file.write(name)
    send(4)
if not os.fork():
    become("third"); receive(1); time.sleep(0.9)
    end = time.monotonic() + 0.6
    while time.monotonic() < end: pass
    send(2); os._exit(0)
if not os.fork():
    become("second"); receive(0); send(1); receive(2); send(3); os._exit(0)
receive(4); receive(4); time.sleep(0.1)
send(0); os.readv(pipes[3][0], [bytearray(1)])
"""

# The hog has the only CPU from the middle of the sleep until long after its end.
HOG = """
import os, select, time
os.sched_setaffinity(0, {0})
ours, theirs = os.pipe()
if not os.fork():
    with open("/proc/self/comm", "w") as file: file.write("hog")
    os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(2))
    os.write(theirs, b"x"); time.sleep(0.1)
    end = time.monotonic() + 0.7
    while time.monotonic() < end: pass
    os._exit(0)
if "PREEMPT_RT" in os.uname().version:  # where the hog would hold up an ordinary task's timer too
    os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(1))
os.read(ours, 1); select.poll().poll(200)
"""

# Each write to a terminal is work for the kworkers that also finish ext4's writes.
TYPIST = """
import os, time
ours, theirs = os.openpty()
print(flush=True)
while os.write(ours, b"\\n") and os.read(theirs, 1): time.sleep(0.05)
"""


class Why(GuestTest):
    def explain(self, *args, command):
        """The slowest call, whose parts add up."""
        self.recording = self.record("--async", *args, command=command)
        report = json.loads(ktrail("why", "--json", self.recording.path).stdout)
        self.assertEqual(report["lost"], 0)
        self.row = report["rows"][0]
        self.assertEqual(sum(part["ns"] for part in self.row["parts"]), self.row["duration_ns"])

    def assertPart(self, ns, state, wanted=lambda part: True):
        """Within 5% of the call's duration."""
        found = sum(part["ns"] for part in self.row["parts"]
                    if part["state"] == state and wanted(part))
        self.assertAlmostEqual(found, ns, delta=0.05 * self.row["duration_ns"], msg=self.row)

    def test_a_mutex_held_by_a_sleeping_work_item(self):
        self.explain("handoff_lock", command=workload("handoff-lock", 800))
        self.assertGreater(self.row["duration_ns"], 600 * MS)
        self.assertPart(self.row["duration_ns"], "timer", lambda part: part["comm"].startswith(
            "kworker") and {"msleep", "on_lock_work"} <= set(part["stack"]))
        self.assertRegex(ktrail("why", self.recording.path).stdout,
                         r"waiting for kworker\S* \[\d+\], which was waiting for a timer")

    def test_a_chain_of_three_processes_over_pipes(self):
        self.explain("-t", "1s", "sys:readv", command=[sys.executable, "-IS", "-c", CHAIN])
        self.assertPart(900 * MS, "timer", lambda part: part["comm"] == "third")
        self.assertPart(600 * MS, "running", lambda part: part["comm"] == "third")

    @needs("BLK_DEV_NULL_BLK", "EXT4_FS")
    def test_fsync_on_ext4_over_a_slow_disk(self):
        """It waits three times: for its data, for the journal, and for the journal's commit."""
        delay = 150 * MS
        folder = slow_disk(self, delay, filesystem=True)
        write = ["dd", "if=/dev/zero", f"of={folder}/file", "count=1", "conv=fsync,notrunc",
                 "oflag=append", "bs=4096"]
        run(*write)  # the first also reads bitmaps, and starts the journal
        self.spawn(sys.executable, "-IS", "-c", TYPIST).stdout.readline()
        self.explain("sys:fsync", command=write)
        self.assertPart(3 * delay, "device")
        self.assertPart(2 * delay, "device", lambda part: part["comm"].startswith("jbd2/"))

    def test_a_real_time_task_that_hogs_the_cpu(self):
        self.explain("sys:poll" if os.uname().machine == "x86_64" else "sys:ppoll",
                     command=[sys.executable, "-IS", "-c", HOG])
        self.assertPart(200 * MS, "timer")
        self.assertPart(self.row["duration_ns"] - 200 * MS, "runnable",
                        lambda part: (part.get("behind") or {}).get("comm") == "hog")
        self.assertGreater(self.row["duration_ns"], 600 * MS)
