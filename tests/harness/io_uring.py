# SPDX-License-Identifier: GPL-2.0
"""Has one of io_uring's workers carry out a request that does nothing."""

import ctypes
import mmap
import struct

SETUP, ENTER = 425, 426
OFFSET_OF_ENTRIES = 0x10000000
IOSQE_ASYNC = 16
GET_EVENTS = 1


def main():
    syscall = ctypes.CDLL(None).syscall
    parameters = ctypes.create_string_buffer(120)
    ring = syscall(SETUP, 1, parameters)
    _, tail, *_, array = struct.unpack_from("7I", parameters, 40)
    with mmap.mmap(ring, array + 4) as queue, \
            mmap.mmap(ring, 64, offset=OFFSET_OF_ENTRIES) as entries:
        entries[1] = IOSQE_ASYNC
        struct.pack_into("I", queue, tail, 1)
        return syscall(ENTER, ring, 1, 1, GET_EVENTS, None, ctypes.c_size_t(0)) != 1


if __name__ == "__main__":
    raise SystemExit(main())
