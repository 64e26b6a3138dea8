# SPDX-License-Identifier: GPL-2.0
"""Loads modules and switches CPUs in a guest without starting a program, which is slow there."""

import ctypes
import functools
import os
from pathlib import Path

from tests.harness.guest import X86

FINIT_MODULE, DELETE_MODULE, PERF_EVENT_OPEN = (313, 176, 298) if X86 else (273, 106, 241)

libc = ctypes.CDLL(None, use_errno=True)


def checked(result):
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


@functools.cache
def _module_file(name):
    return os.open(f"/lib/modules/{os.uname().release}/extra/{name}.ko", os.O_RDONLY)


def insmod(name="ktrail", parameters=""):
    os.lseek(_module_file(name), 0, os.SEEK_SET)
    checked(libc.syscall(FINIT_MODULE, _module_file(name), parameters.encode(), 0))


def rmmod(name="ktrail"):
    checked(libc.syscall(DELETE_MODULE, name.encode(), os.O_NONBLOCK))


def online_cpus():
    return [int(path.name[3:]) for path in sorted(Path("/sys/devices/system/cpu").glob("cpu[0-9]*"))
            if not (path / "online").exists() or (path / "online").read_text() == "1\n"]


def set_online(cpu, on):
    Path(f"/sys/devices/system/cpu/cpu{cpu}/online").write_text(str(int(on)))
