# SPDX-License-Identifier: GPL-2.0
"""What a sample stands for: its period, and the time at which none was taken."""

import signal
import subprocess
import time

from tests.harness import KTRAIL, TIMEOUT
from tests.harness.cli import ktrail
from tests.harness.folded import BURN, Profile
from tests.harness.process import run
from tests.harness.profiling import ProfileTest

SLOW_LIBDW = """
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

void *dwarf_begin_elf(void *elf, int command, void *group)
{
    void *(*real)(void *, int, void *) = dlsym(RTLD_NEXT, "dwarf_begin_elf");

    if (open("stalled", O_CREAT | O_EXCL, 0600) >= 0)
        sleep(2);
    return real(elf, command, group);
}
"""
PERF_TEXT = "prog 1 [000] 1.000000: 5000000 cpu-clock:\n\t1 work (/bin/prog)\n\n"


def total(*files):
    done = ktrail("export", "--format", "folded", *files)
    return Profile(done.stdout, done).total


class Rates(ProfileTest):
    def take(self, name, frequency, samples):
        ktrail("profile", "cpu", "--no-inline", "-F", frequency, "-n", samples, "-o", name,
               "--", BURN, "split", 20000)
        return name

    def test_the_period_is_kept(self):
        self.take("ktrail.data", 250, 5)
        self.assertEqual((self.facts()["period_ns"], self.facts()["unit"]), (4_000_000, "samples"))

    def test_one_rate_stays_samples_and_two_become_time(self):
        slow, fast = self.take("slow", 100, 10), self.take("fast", 1000, 100)
        self.assertEqual(total(slow, slow), 20)
        self.assertEqual(total(slow, slow, fast), 300_000_000)
        self.assertEqual(total(fast, slow, fast), 300_000_000)
        self.assertEqual(total("--weight", "calls", slow, fast), 110)
        self.assertRegex(ktrail("diff", slow, fast).stdout,
                         r"100(\.0+)? ms after, and 100(\.0+)? ms before")

    def test_beside_the_text_of_perf_script(self):
        own, text = self.take("own", 100, 10), self.save(PERF_TEXT)
        self.assertEqual((total(own, text), total(text, own)), (105_000_000, 105_000_000))

    def test_samples_of_no_known_rate_join_only_one_rate(self):
        slow, fast = self.take("slow", 100, 10), self.take("fast", 1000, 100)
        folded = self.save("a 7\n")
        self.assertEqual(total(folded, slow), 17)
        for files in (folded, slow, fast), (slow, fast, folded):
            self.assertIn("different rates", ktrail("report", *files, status=1).stderr)

    def test_in_a_time_namespace(self):
        unshare = ["unshare", "--time", "--fork", "--monotonic"]
        if subprocess.run([*unshare, "1", "true"], stderr=subprocess.DEVNULL).returncode:
            self.skipTest("this host allows no time namespace")
        for offset in -10, 1000:
            run(*unshare, offset, KTRAIL, "profile", "cpu", "--no-inline", "-n", 50, "-d", 20,
                "--", BURN, "split", 2000)
            self.assertEqual(self.facts()["samples"], 50)
            self.assertLess(self.facts()["duration_ns"], 9 * 10**9)


class Rounds(ProfileTest):
    needs_perf = False

    def test_they_go_on_while_debug_data_is_read(self):
        run("cc", "-shared", "-fPIC", "-o", "slow.so", "-xc", "-", input=SLOW_LIBDW)
        profile = self.profile(kind="proc", inline=True, command=[BURN, "naps,stuck", 400],
                               env={"LD_PRELOAD": str(self.folder / "slow.so")})
        self.assertTrue((self.folder / "stalled").exists())
        for state in "sleeping.*;naps;", "uninterruptible.*;stuck;":
            self.assertMostly(profile, state, share=0.2)

    def test_a_missed_one_is_given_to_no_state(self):
        sleeper = self.start("waits", 1)
        with subprocess.Popen([KTRAIL, "profile", "proc", "--no-inline", "-F", "100", "-d", "2",
                               "-p", str(sleeper.pid)], stderr=subprocess.PIPE, text=True) as own:
            self.assertIn("profiling proc", own.stderr.readline())
            time.sleep(0.1)
            own.send_signal(signal.SIGSTOP)
            time.sleep(1)
            own.send_signal(signal.SIGCONT)
            self.assertIn("given to no state", own.communicate(timeout=TIMEOUT)[1])
        self.assertTrue(0 < total("ktrail.data") <= 103)
