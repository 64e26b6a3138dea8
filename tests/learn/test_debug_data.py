# SPDX-License-Identifier: GPL-2.0
"""Source lines from Debian's own debug package, against what addr2line makes of the same file."""

import functools
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

from scripts.vm import kernel
from scripts.vm.host import BUILD, CACHE, ROOT, run, staged

# The package unpacks to several gigabytes, of which these are needed.
MEMBERS = {"": "boot/vmlinux-{}", "loop": "lib/modules/{}/kernel/drivers/block/loop.ko"}
SCRIPT = """
mkdir -p /usr/lib/debug && mount --bind "$0" /usr/lib/debug && cd /tmp
modprobe loop && truncate -s 1M disk && device=$(losetup -f --show disk)
ktrail record -o /out/calls show_cpus_attr -- head /sys/devices/system/cpu/online
ktrail record -o /out/module -a vfs_fsync blk_mq_start_request -- dd if=disk of=$device conv=fsync
ktrail record -o /out/bare --no-inline show_cpus_attr -- head /sys/devices/system/cpu/online
ktrail record -o /out/lines --lines --errors do_tcp_setsockopt -- python3 -c '
import contextlib, socket
for option in socket.TCP_MAXSEG, socket.TCP_KEEPCNT, socket.TCP_SYNCNT:
    with contextlib.suppress(OSError):
        socket.socket().setsockopt(socket.IPPROTO_TCP, option, -1)'
ktrail record -o /out/places new_sync_read f:fs/proc/uptime.c -- head /proc/uptime
ktrail profile cpu -o /out/samples --stacks kernel -- dd if=/dev/zero of=/dev/null count=100000
"""
FRAME = re.compile(r": (?:(\w+):)?([\w.]+)(?:\+(0x\w+))? at (\S+?)(?::(\d+))?( \(inlined\))?$")


def fetch(release):
    folder = CACHE / "debug" / release
    if not folder.exists():
        with staged(folder) as draft:
            draft.mkdir()
            run("apt-get", "download", f"linux-image-{release}-dbg", cwd=draft.parent)
            run("sh", "-c", 'dpkg-deb --fsys-tarfile ../*.deb | tar -x --occurrence '
                '--strip-components=4 "$@"', "sh",
                *(f"./usr/lib/debug/{member.format(release)}" for member in MEMBERS.values()),
                cwd=draft)
    return folder


class DebugData(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.release = kernel.find(os.environ["KERNEL"]).release
        cls.debug = fetch(cls.release)
        cls.out = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        subprocess.run([ROOT / "scripts/guest", "-k", os.environ["KERNEL"], "--kaslr",
                        "-o", cls.out, "--timeout", "900", "--", "sh", "-ec", SCRIPT, cls.debug],
                       stdin=subprocess.DEVNULL, check=True)

    def tree(self, name):
        return run(str(BUILD / "ktrail"), "tree", "--no-fold", self.out / name)

    def file(self, module):
        return self.debug / MEMBERS[module].format(self.release)

    @functools.cache
    def symbols(self, module):
        lines = map(str.split, run("nm", "--defined-only", self.file(module)).splitlines())
        found = {}
        for address, _, name in lines:
            found[name] = None if name in found else int(address, 16)
        return found

    def places(self, name, module):
        """Each caller's address, with the (function, file, line) there, outermost first."""
        found, levels, address = {}, [], None
        for frame in filter(None, map(FRAME.search, self.tree(name).splitlines())):
            if not frame[6]:
                # The frame outside an interrupt's entry is no return address.
                if frame[2].startswith("asm_"):
                    found.pop(address, None)
                start = self.symbols(module).get(frame[2]) if (frame[1] or "") == module else None
                levels, address = [], start and start + int(frame[3] or "0", 16) - 1
                if address:
                    found[address] = levels
            levels.append((frame[2], frame[4], int(frame[5] or 0)))
        return found

    def assertAgrees(self, places, module):
        self.assertTrue(places)
        section = ["-j", ".text"] if module else []
        text = run("addr2line", "-aife", self.file(module), *section, *map(hex, places))
        for block in re.split(r"(?m)^(?=0x)", text)[1:]:
            address, *lines = block.splitlines()
            theirs = list(zip(lines[::2], lines[1::2]))[::-1]
            ours = places[int(address, 16)]
            self.assertEqual([name for name, _, _ in ours[1:]], [name for name, _ in theirs[1:]])
            for (_, file, line), (_, place) in zip(ours, theirs):
                self.assertRegex(place, rf"(^|/){re.escape(file)}:{line or '[0?]'}\b")

    def test_the_callers_of_a_hook(self):
        self.assertAgrees(self.places("calls", ""), "")
        self.assertRegex(self.tree("calls"), r": vfs_read\+0x\w+ at fs/read_write\.c:\d+\n"
                         r".*: new_sync_read at fs/read_write\.c:\d+ \(inlined\)\n")

    def test_frames_in_a_module(self):
        self.assertAgrees(self.places("module", "loop"), "loop")

    def test_samples(self):
        self.assertRegex(self.tree("samples"), r"read_zero\+0x\w+ at drivers/char/mem\.c:\d+")

    def test_lines_tell_equal_errors_apart(self):
        paths = [re.findall(r"(\w+):(\d+)[: ]", re.sub(r"(?m)^.*\| : .*\n", "", tree))
                 for tree in self.tree("lines").split("-EINVAL")[:-1]]
        self.assertEqual(len(set(map(tuple, paths))), 3)
        self.assertIn("tcp_sock_set_keepcnt", dict(paths[1]))
        self.assertIn("tcp_sock_set_syncnt", dict(paths[2]))

    def test_an_inlined_function_and_a_source_file(self):
        self.assertRegex(self.tree("places"),
                         r"(?s)new_sync_read \(inlined in vfs_read\)\n.* uptime_proc_show\(\);")

    def test_no_inline_reads_nothing(self):
        self.assertRegex(self.tree("bare"), r": vfs_read\+0x\w+\n")
        self.assertNotIn(" at ", self.tree("bare"))
