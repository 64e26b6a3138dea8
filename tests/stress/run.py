# SPDX-License-Identifier: GPL-2.0
"""Run the stress tests in guests with four CPUs."""

import argparse
import re
import subprocess
import sys
import time
from pathlib import Path

from scripts.vm.splat import SPLAT
from tests.harness import BUILD, ROOT, launch
from tests.harness.results import Results

HERE = Path(__file__).resolve().parent
KERNELS = ["debug", "6.12", "6.1"]
# The name of each on the command line, and its file.
# Lockdown cannot be undone, so access is the last to share a boot. Suspend has its own.
TRIALS = {"limits": "test_limits.py", "random": "test_random_requests.py",
          "crowds": "test_overload.py", "changes": "test_hotplug.py",
          "peers": "test_coexistence.py", "faults": "test_allocation_failures.py",
          "rounds": "test_reload.py", "sequences": "test_sequences.py",
          "everything": "test_all_functions.py", "access": "test_access.py",
          "suspend": "suspend.py"}
CPUS = 4
SUSPENDS = 5
MINUTES = 30
HOUR = 3600
EPILOG = """\
examples:
  make stress
  make stress ARGS='--scale 0.05 --kernel 6.12'
  make stress ARGS='--seed 7 random crowds:threads'
  make stress ARGS='--kernel 6.12 --minutes 10 --seed 3 sequences'
"""


def parse():
    parser = argparse.ArgumentParser(prog="tests/stress/run", description=__doc__, epilog=EPILOG,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("trials", nargs="*", default=list(TRIALS), metavar="TRIAL[:PART_OF_NAME]",
        help=f"{', '.join(TRIALS)} (default: all)")
    add("-k", "--kernel", action="append", metavar="VERSION|DIR",
        help=f"may be repeated (default: {', '.join(KERNELS)})")
    add("--scale", type=float, default=1, help="multiplies each trial's length (default: 1)")
    add("--seed", type=int, default=1, help="of all random choices (default: 1)")
    add("--minutes", type=float, metavar="N",
        help=f"how long sequences runs (default: {MINUTES}, times the scale)")
    add("--without", default="", metavar="NAME,...",
        help="activities and scenarios that sequences leaves out, to narrow a failure down")
    add("--take-turns", action="store_true", help="emulate all CPUs on one host thread")
    add("--icount", action="store_true",
        help="use one CPU whose clock counts instructions, for a host too busy to keep up with the "
        "debug kernel; not for crowds or changes")
    add("--no-build", action="store_true", help="test what was last built")
    args = parser.parse_args()
    args.trials = dict(trial.partition(":")[::2] for trial in args.trials)
    for name in set(args.trials) - set(TRIALS):
        parser.error(f"there is no trial '{name}'; there are: {', '.join(TRIALS)}")
    if not 0 < args.scale <= 100:
        parser.error("--scale is above 0 and at most 100")
    args.minutes = args.minutes or MINUTES * args.scale
    return args


def suspend(results, kernel, options, rounds):
    """The guest cannot end in the usual way, so its console has the verdict."""
    console = BUILD / "test" / f"{Path(kernel).name}-suspend.log"
    console.parent.mkdir(parents=True, exist_ok=True)
    console.write_text("")
    started = time.monotonic()
    done = subprocess.run([ROOT / "scripts/guest", "--kernel", kernel, *options, "--timeout",
                           str(HOUR // 4 + 120 * rounds), "--console", console, "--",
                           launch.PYTHON, "-m", "tests.stress.suspend", str(rounds)],
                          stdin=subprocess.DEVNULL, capture_output=True, text=True,
                          errors="replace")
    log = console.read_text(errors="replace")
    verdict = re.search(r"suspend trial (\w+) .*", log)
    status = verdict[1] if verdict and not SPLAT.search(log) else "failed"
    results.add(Path(kernel).name, "suspend", status,
                done.stderr if status == "failed" else verdict[0], time.monotonic() - started)


def machine_for(args):
    """The runner's options, and the kernel's arguments."""
    # The kernel hands the arguments that it does not know to the guest, as its environment.
    words = (f"STRESS_SCALE={args.scale} STRESS_SEED={args.seed} STRESS_MINUTES={args.minutes} "
             f"STRESS_WITHOUT={args.without} no_console_suspend")
    if args.icount:
        # The clock races while a task waits for the host's files, which is no hang.
        return ["--icount", "--memory", "1G"], f"{words} sysctl.kernel.hung_task_timeout_secs=0"
    # Idle CPUs tick during the boot, and a busy host may do nothing else, so they start later.
    return (["--cpus", str(CPUS), *["--take-turns"] * args.take_turns],
            f"{words} STRESS_CPUS={CPUS} maxcpus=1")


def main():
    args = parse()
    results = Results(True)
    machine, words = machine_for(args)
    options = ["--append", words, *["--no-build"] * args.no_build]
    files = {HERE / TRIALS[name]: args.trials[name]
             for name in sorted(args.trials, key="access".__eq__) if name != "suspend"}
    launch.GUEST_TIMEOUT = round(HOUR + 60 * args.minutes
                                 + 6 * HOUR * args.scale * (list(args.trials) != ["sequences"]))
    for kernel in args.kernel or KERNELS:
        if files:
            launch.guest(results, kernel, machine, files, options)
        if "suspend" in args.trials:
            # On waking, QEMU would load an uncompressed kernel again, over the running one.
            suspend(results, kernel, [*machine, *options, "--kaslr"],
                    max(round(SUSPENDS * args.scale), 1))
    return results.finish()


if __name__ == "__main__":
    sys.exit(main())
