# SPDX-License-Identifier: GPL-2.0
"""Boots a guest, runs one command in it and relays its output."""

import contextlib
import ctypes
import os
import select
import shlex
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from . import build, crash, qemu, sysroot, verdict
from .host import BUILD, Failure, note
from .kernel import Kernel, initramfs, module_index, quick_image
from .monitor import Monitor

PR_SET_PDEATHSIG = 1
# With CPUs in parallel, QEMU 10.0 now and then crashes while a booting kernel sets up PCI.
EMULATOR_CRASHES = (-signal.SIGABRT, -signal.SIGSEGV)


@dataclass(frozen=True)
class Job:
    command: list[str]
    out: Path
    terminal: bool = False
    timeout: float | None = None
    console: Path | None = None
    tainted: bool = False  # the command taints the kernel on purpose
    dump: Path | None = None


def _script(job: Job, programs: Path) -> str:
    env = {"PATH": "/ktrail/bin:/usr/sbin:/usr/bin:/sbin:/bin", "HOME": "/ktrail",
           "LANG": "C.UTF-8", "TERM": os.environ.get("TERM", "dumb") if job.terminal else "dumb",
           "KTRAIL_GUEST": "1", "BUILD": str(programs)}
    lines = [f"export {key}={shlex.quote(value)}" for key, value in env.items()]
    if job.terminal:
        size = shutil.get_terminal_size()
        lines.append(f"stty cols {size.columns} rows {size.lines}")
    elif os.path.sameopenfile(1, 2):
        lines.append("exec 2>&1")  # keeps the two streams in order
    lines += [f"cd {shlex.quote(os.getcwd())}", f"exec {shlex.join(job.command)}", ""]
    return "\n".join(lines)


def _die_with_parent() -> None:
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)


def _relay(streams: dict[socket.socket, int], deadline: float | None,
           monitor: Monitor | None = None) -> bool:
    """Copy each socket to its descriptor until all are closed, or with `monitor` until the guest
    has stopped. False if the deadline passed first."""
    while not (monitor.stopped or monitor.closed) if monitor else streams:
        left = None if deadline is None else deadline - time.monotonic()
        if left is not None and left <= 0:
            return False
        watched = [*streams, monitor.connection] if monitor else list(streams)
        for stream in select.select(watched, [], [], left)[0]:
            if monitor and stream is monitor.connection:
                monitor.receive()
                continue
            data = stream.recv(1 << 16)
            if not data:
                del streams[stream]
            while data:
                data = data[os.write(streams[stream], data):]
    return True


def _emulate(args: list[str], job: Job, status: Path, memory: Path) -> int | None:
    """Run QEMU to its end, and dump the guest to `memory` unless it has written its `status`.
    Returns QEMU's own exit status, or None if time ran out first."""
    deadline = time.monotonic() + job.timeout if job.timeout else None
    streams = {}
    with contextlib.ExitStack() as stack:
        control, far = (stack.enter_context(end) for end in socket.socketpair())
        far_ends = [far]
        args = args + qemu.monitor(far.fileno())
        for name, fd in () if job.terminal else (("stdout", 1), ("stderr", 2)):
            near, far = (stack.enter_context(end) for end in socket.socketpair())
            streams[near] = fd
            far_ends.append(far)
            args = args + qemu.port(name, far.fileno())
        process = stack.enter_context(subprocess.Popen(
            args + qemu.terminal() if job.terminal else args,
            stdin=None if job.terminal else subprocess.DEVNULL,
            pass_fds=[far.fileno() for far in far_ends], preexec_fn=_die_with_parent))
        stack.callback(process.terminate)
        for far in far_ends:
            far.close()
        monitor = Monitor(control)
        finished = _relay(streams, deadline, monitor)
        if not _read(status):
            monitor.dump(memory)
        monitor.quit()
        if finished:
            _relay(streams, None)
            process.wait()
    return process.returncode if finished else None


def _read(path: Path) -> str:
    return path.read_text(errors="replace") if path.exists() else ""


def run(kernel: Kernel, machine: qemu.Machine, job: Job) -> int:
    """The command's exit status. Raises one of verdict's failures if the guest was not healthy."""
    job.out.mkdir(parents=True, exist_ok=True)
    (BUILD / "guest").mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=BUILD / "guest", prefix=".run-") as scratch:
        folder = Path(scratch) / "job"
        folder.mkdir(0o755)
        console = job.console or Path(scratch) / "console"
        index = module_index(kernel, build.collect(kernel, folder))
        (folder / "index").symlink_to(index)
        (folder / "command").write_text(_script(job, build.programs_folder(kernel.arch)),
                                        errors="surrogateescape")
        if kernel.arch.foreign:
            (folder / "system").symlink_to(sysroot.fetch(kernel.arch))
        if job.terminal:
            (folder / "terminal").touch()
        image = kernel.image if machine.kaslr else quick_image(kernel)
        archive = initramfs(kernel, index)
        status, memory = folder / "status", job.dump or Path(scratch) / "memory"
        memory.unlink(missing_ok=True)
        args = (qemu.command(kernel.arch, machine, image, archive, console)
                + qemu.share("root", Path("/"), writable=False)
                + qemu.share("job", folder, writable=True)
                + qemu.share("out", job.out, writable=True))
        ended = _emulate(args, job, status, memory)
        # The guest creates an empty status just before it starts the command.
        if ended in EMULATOR_CRASHES and not status.exists():
            note("QEMU itself crashed before the command began, so the guest boots once more")
            ended = _emulate(args, job, status, memory)
        try:
            return verdict.judge(_read(status), _read(console), ended is None, job.tainted)
        except Failure as failure:
            if memory.exists() and (saved := crash.save(memory, kernel.arch, job.out)):
                failure.args = (f"{failure}\nguest: {saved}",)
            raise
