# SPDX-License-Identifier: GPL-2.0
"""BPF and a livepatch to run beside ktrail, without their tools, which are slow to start."""

import contextlib
import ctypes
import os
import struct
from pathlib import Path

from tests.harness.guest import SYSCALL_PREFIX
from tests.harness.kernel import checked

# Nothing else in a guest calls it. The patch makes it return PATCHED.
FUNCTION = f"{SYSCALL_PREFIX}sched_get_priority_max"
PLAIN, PATCHED = 99, 1234
PATCH = Path("/sys/kernel/livepatch/ktrail_patch")
BPF_ARRAY, BPF_TRACING, BPF_FEXIT = 2, 26, 25
FEXIT = "DEBUG_INFO_BTF", "DYNAMIC_FTRACE_WITH_DIRECT_CALLS"


def instruction(code, to=0, source=0, offset=0, value=0):
    return struct.pack("BBhi", code, source << 4 | to, offset, value)


class Fexit:
    """Counts a one-argument function's returns, and sums its results."""

    def __init__(self, function):
        self.bpf = ctypes.CDLL("libbpf.so.1", use_errno=True)
        self.sums = checked(self.bpf.bpf_map_create(BPF_ARRAY, None, 4, 16, 1, None))
        code = b"".join([
            instruction(0x79, 2, 1, 8),  # r2 = the result
            instruction(0x18, 1, 2, value=self.sums), instruction(0),  # r1 = the map's value
            instruction(0xdb, 1, 2, 8),  # r1[1] += r2
            instruction(0xb7, 2, value=1), instruction(0xdb, 1, 2),  # r1[0] += 1
            instruction(0xb7), instruction(0x95)])  # return 0
        target = checked(self.bpf.libbpf_find_vmlinux_btf_id(function.encode(), BPF_FEXIT))
        options = struct.pack("Q8I", 40, 0, BPF_FEXIT, 0, 0, 0, 0, target, 0)  # bpf_prog_load_opts
        self.program = checked(self.bpf.bpf_prog_load(BPF_TRACING, None, b"GPL", code,
                                                      ctypes.c_size_t(len(code) // 8), options))

    def close(self):
        os.close(self.program)
        os.close(self.sums)

    def read(self):
        value = ctypes.create_string_buffer(16)
        checked(self.bpf.bpf_map_lookup_elem(self.sums, bytes(4), value))
        return struct.unpack("QQ", value)

    @contextlib.contextmanager
    def attached(self):
        link = checked(self.bpf.bpf_raw_tracepoint_open(None, self.program))
        before = self.read()[0]
        try:
            yield lambda: self.read()[0] - before
        finally:
            os.close(link)
