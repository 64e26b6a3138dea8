# SPDX-License-Identifier: GPL-2.0
"""Starts each kind of suite from the host and adds what it reports to the results."""

import ast
import collections
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.harness import BUILD, BUILD_NAME, ROOT, TESTS

PYTHON = TESTS / "python"
UNIT_TIMEOUT = 300
SHOWN_STEPS = 60
GUEST_TIMEOUT = 3600 if os.environ.get("KTRAIL_SLOW") else 1700


def make(results, *targets):
    env = {key: value for key, value in os.environ.items() if key != "MAKEFLAGS"}
    done = subprocess.run(["make", "-s", f"-j{os.cpu_count()}", f"BUILD={BUILD_NAME}", *targets],
                          cwd=ROOT, env=env)
    if done.returncode:
        results.add("build", " ".join(targets), "failed")
    return not done.returncode


def unit_program(file):
    return f"{BUILD_NAME}/unit/{file.stem}"


def unit(results, file, pattern):
    done = subprocess.run(["timeout", str(UNIT_TIMEOUT), ROOT / unit_program(file)], cwd=ROOT,
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, text=True, errors="replace")
    passed = re.findall(r"\[       OK \] (.*)", done.stdout)
    for name in passed:
        if pattern in name:
            results.add("unit", f"{file.stem}.{name}", "passed")
    # The exit status also covers what cmocka cannot see: a crash, or a leak found at the end.
    if done.returncode or not passed:
        detail = re.sub(r"\[ RUN      \] (.*)\n\[       OK \] \1\n", "", done.stdout)
        results.add("unit", file.stem, "failed", f"{detail}exit status {done.returncode}")


def _suite_command(selected, patience=1):
    """Suites run on the system's Python, which has the packages that scripts/setup installs."""
    return ["env", "-u", "PYTHON", f"KTRAIL_SLOW={os.environ.get('KTRAIL_SLOW', '')}",
            f"KTRAIL_PATIENCE={patience}", PYTHON, "-m", "tests.harness.suite",
            *(f"tests.{file.parent.name}.{file.stem}:{pattern}"
              for file, pattern in selected.items())]


def _steps(console, test):
    """The last steps that a guest test has logged; see GuestTest.step()."""
    log = console.read_text(errors="replace") if console and console.exists() else ""
    own = log.partition(f"] test: {test}\n")[2].partition("] test: ")[0]
    steps = re.findall(r"(?m)^(\[.*?\]) step:(.*)", own)[-SHOWN_STEPS:]
    lines = "".join(f"{time}{text}\n" for time, text in steps)
    return lines and f"\nThe last steps, of those in {console}:\n{lines}"


def _follow(results, where, command, env=None, console=None):
    """Run a command that reports as harness.suite does. A planned test without a result fails."""
    awaited = []
    with tempfile.TemporaryFile("w+", errors="replace") as errors:
        with subprocess.Popen(command, cwd=ROOT, env=env, stdin=subprocess.DEVNULL,
                              stdout=subprocess.PIPE, stderr=errors, text=True) as process:
            for line in process.stdout:
                report = json.loads(line) if line.endswith("\n") else {}
                awaited += report.get("plan", [])
                if "name" in report:
                    awaited = [name for name in awaited if name != report["name"]]
                    if report["status"] == "failed":
                        report["detail"] += _steps(console, report["name"])
                    results.add(where, **report)
        errors.seek(0)
        if process.returncode:
            name = awaited.pop(0) if awaited else "suite"
            results.add(where, name, "failed",
                        f"{errors.read()}exit status {process.returncode}{_steps(console, name)}")
        else:
            sys.stderr.write(errors.read())
    for name in awaited:
        results.add(where, name, "failed", "did not run")


def host(results, kind, selected):
    env = os.environ | {"KTRAIL": str(BUILD / "ktrail"), "PATH": f"{BUILD}:{os.environ['PATH']}"}
    _follow(results, kind, _suite_command(selected), env)


def machine_of(file):
    """A guest test file's MACHINE: the options of scripts/guest that its tests need."""
    for node in ast.parse(file.read_text(), file).body:
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "MACHINE":
            return tuple(ast.literal_eval(node.value))
    return ()


def boots(selected):
    """One boot for each kind of machine, with its share of the files, the longest first."""
    shares = collections.defaultdict(dict)
    for file, pattern in selected.items():
        shares[machine_of(file)][file] = pattern
    return sorted(shares.items(), key=lambda boot: -len(boot[1]))


def guest(results, kernel, machine, selected, options):
    where = Path(kernel).name
    out = BUILD / "test" / re.sub(r"[^\w.]+", "-", " ".join([where, *machine]))
    out.mkdir(parents=True, exist_ok=True)
    # Such a guest's clock races ahead whenever it waits for the host.
    patience = 1000 if "--icount" in machine else 1
    console = out / "console.log"
    console.unlink(missing_ok=True)
    _follow(results, where, [ROOT / "scripts/guest", "--kernel", kernel, *machine, *options,
                             "--timeout", str(GUEST_TIMEOUT), "--out", out, "--console", console,
                             "--dump", out / "memory", "--", *_suite_command(selected, patience)],
            console=console)
