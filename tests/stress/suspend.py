# SPDX-License-Identifier: GPL-2.0
"""Suspends the guest to RAM with every function hooked, and reports in the kernel's log.

Waking resets the device that the guest's files come through. So this has a boot of its own, opens
no file of the host's after it has first slept, and ends the guest itself.
"""

import os
import sys
import threading
import traceback
from pathlib import Path

from tests.harness.client import Client
from tests.harness.guest import call, on_cpu
from tests.harness.kernel import checked, insmod, libc, online_cpus, rmmod
from tests.harness.process import wait_until
from tests.harness.stress import NEST_COUNTS, SHAPES, start_all_cpus, times

ALARM = Path("/sys/class/rtc/rtc0/wakealarm")
POWER = Path("/sys/power")
ALARM_SECONDS = 20  # one that rings on the way down leaves the guest asleep
MCL_CURRENT, RB_AUTOBOOT = 1, 0x01234567


def sleep_and_wake():
    (POWER / "mem_sleep").write_text("deep")
    ALARM.write_text("0")
    ALARM.write_text(f"+{ALARM_SECONDS}")
    (POWER / "state").write_text("mem")


def trial(rounds):
    start_all_cpus()
    insmod("ktrail_test")
    insmod()
    results = []
    with Client() as standing, Client() as client:
        standing.prepare("*").start(standing=True)
        client.prepare(SHAPES).start()
        sleeper = threading.Thread(target=lambda: results.append(call("sleep", 1000)))
        sleeper.start()
        checked(libc.mlockall(MCL_CURRENT))
        for _ in range(rounds):
            sleep_and_wake()
            for cpu in online_cpus():
                with on_cpu(cpu):
                    assert call("nest", 1) == 21
        wait_until(lambda: results, "the sleeper has woken")
        found = client.collect()
    calls = times(NEST_COUNTS, rounds * os.cpu_count()) | {"shape_sleep": 1}
    assert found == (calls, sum(calls.values()), {}), found
    assert (POWER / "suspend_stats/success").read_text() == f"{rounds}\n"
    rmmod()
    return f"passed {rounds} times"


def main(rounds):
    with open("/dev/kmsg", "w", buffering=1) as log:
        try:
            outcome = trial(int(rounds)) if ALARM.exists() else "skipped for want of an RTC alarm"
        except Exception as error:
            places = [line for _, line in traceback.walk_tb(error.__traceback__)]
            outcome = f"failed by way of lines {places}: {error!r:.600}"
        print(f"<3>suspend trial {outcome}", file=log)
    libc.reboot(RB_AUTOBOOT)


if __name__ == "__main__":
    main(*sys.argv[1:])
