# SPDX-License-Identifier: GPL-2.0
"""--graph --errors: the failed callees, the origin, its last calls and the kernel's messages."""

import contextlib
import ctypes
import shutil
import socket
import subprocess
import unittest
from pathlib import Path

from tests.harness.guest import LINUX, X86, call, ktrail, needs, outline, slow
from tests.harness.kernel import libc
from tests.harness.process import run
from tests.harness.thermo import ThermoTest, line_of

has_messages = unittest.skipIf(LINUX < (6, 1), "this kernel's tracepoints do not give them")


def trees(calls):
    starts = [at for at, c in enumerate(calls) if not c["depth"]]
    return [calls[start:end] for start, end in zip(starts, starts[1:] + [None])]


def origin(tree):
    (found,) = [c["func"] for c in tree if c.get("values", {}).get("origin")]
    return found


def messages(tree):
    return [c["values"]["message"] for c in tree if c["func"].startswith("t:")]


class ErrorPaths(ThermoTest):
    def test_three_ways_for_a_probe_to_fail(self):
        session = self.mine("-G", "--errors", "--only", "thermo:*", "--only", "_dev_err",
                            "thermo:thermo_start")
        with session.reader_stopped():  # lines are found only while the module is loaded
            for fault in 1, 0, 2, 3:
                self.start(fault)
        recording = session.stop()
        translated, harmless, own = trees(recording.calls())
        self.assertEqual([(c["func"], c["error"]) for c in translated],
                         [("thermo_start", "-EIO"), ("thermo_read_id", "-ETIMEDOUT")])
        self.assertEqual([c["func"] for c in harmless],
                         ["thermo_start", "thermo_load_trim", "thermo_reset"])
        self.assertEqual([origin(tree) for tree in (translated, harmless, own)],
                         ["thermo_read_id", "thermo_reset", "thermo_start"])
        self.assertEqual([(c["func"], c["values"]["retval"]) for c in own[1:5]],
                         [("thermo_load_trim", 0), ("thermo_read_id", 0x7e), ("thermo_reset", 0),
                          ("thermo_is_ready", "false")])
        self.assertEqual(own[4]["values"]["called_at"],
                         f"thermo.c:{line_of('if (!thermo_is_ready')}")
        self.assertFalse([c for c in own[1:] if "stack" in c])
        if LINUX >= (6, 1):
            self.assertEqual(messages(own), ["thermo thermo: still warming up"])
        self.assertRegex(recording.tree(), r"thermo_reset\(\) = -ENODEV; /\* at thermo.c:\d+ \*/ "
                         r"/\* <- likeliest origin \*/\n")

    def test_the_last_calls_of_any_number_in_bounded_space(self):
        counts = [*range(40), 99, 100, 101, 105, 106, 107, 950, 20000]
        session = self.mine("-G", "--errors", "--only", "shape_*", "--args", "-b", "256K",
                            "shape_persist")
        plain = self.mine("-G", "--errors", "--only", "shape_*", "-b", "256K", "shape_persist")
        for count in counts:
            call("persist", count)
        recordings = [session.stop()]
        for count in counts:
            call("persist", count)
        recordings.append(plain.stop())
        for recording in recordings:
            self.assertEqual(recording.losses(), {})
            for count, tree in zip(counts, trees(recording.calls())[-len(counts):], strict=True):
                steps = [c["retval"] for c in tree if c["func"] == "shape_step"]
                translated = count in (100, 101, 105)
                self.assertEqual(steps, list(range(101 if translated else max(1, count - 5),
                                                   count + 1)))
                self.assertEqual(outline(tree).count((1, "shape_optional")), min(count // 100, 9))
                self.assertEqual(len(tree), 1 + len(steps) + min(count // 100, 9))
                if count:
                    self.assertEqual(origin(tree), "shape_optional" if translated else
                                     "shape_persist")

    def test_a_standing_hook_and_a_count(self):
        ktrail("hook", "add", "-G", "--errors", "--only", "shape_*", "shape_persist")
        call("persist", 50)
        call("persist", 60)
        text = ktrail("trace", "--no-follow", "-n", 1).stdout
        self.assertEqual((text.count("shape_step"), text.count("likeliest origin")), (6, 1))

    @needs("DEBUG_INFO_BTF", "VETH", "BPF_SYSCALL")
    def test_real_failures(self):
        run("ip", "link", "add", "fail0", "type", "veth", "peer", "name", "fail1")
        self.addCleanup(run, "ip", "link", "del", "fail0")
        foreign = bytearray(Path("/bin/true").read_bytes())
        foreign[18] = 40
        Path("foreign").write_bytes(foreign)
        Path("foreign").chmod(0o755)
        session = self.mine("--children", "-G", "--errors", "sys:setsockopt", "sys:bpf",
                            "sys:execve", "rtnetlink_rcv_msg")
        with socket.socket() as tcp, self.assertRaises(OSError):
            tcp.setsockopt(socket.IPPROTO_TCP, socket.TCP_CONGESTION, b"")
        hash_map_without_keys = (ctypes.c_uint32 * 4)(1, 0, 4, 1)
        self.assertEqual(libc.syscall(321 if X86 else 280, 0, hash_map_without_keys, 16), -1)
        with contextlib.suppress(OSError):
            subprocess.run(["./foreign"])
        run("ip", "link", "set", "fail0", "mtu", 10, status=2)
        found = {(tree[0]["func"].split("sys_")[-1], tree[0]["error"]): tree
                 for tree in trees(session.stop().calls())}
        self.assertRegex(origin(found["setsockopt", "-EINVAL"]), r"^(do_)?tcp_setsockopt")
        self.assertEqual(origin(found["bpf", "-EINVAL"]), "htab_map_alloc_check")
        self.assertEqual(origin(found["execve", "-ENOEXEC"]), "load_elf_binary")
        mtu = found["rtnetlink_rcv_msg", "-EINVAL"]
        self.assertRegex(origin(mtu), r"_(set|validate)_mtu")
        if LINUX >= (6, 1):
            self.assertEqual(messages(mtu), ["mtu less than device minimum"])

    def failed_mount(self, kind):
        run("modprobe", "-a", "loop", kind)
        device = run("losetup", "--find", "--show", "image").stdout.strip()
        self.addCleanup(run, "losetup", "-d", device)
        recording = self.record("-G", "--errors", "vfs_get_tree", status=32,
                                command=["mount", "-t", kind, device, "/mnt"])
        return trees(recording.calls())[0]

    @has_messages
    @needs("DEBUG_INFO_BTF", "BLK_DEV_LOOP", "EXT4_FS")
    def test_a_damaged_ext4_image(self):
        run("mkfs.ext4", "-q", "image", "4M")
        run("debugfs", "-w", "-R", "clri <2>", "image")
        tree = self.failed_mount("ext4")
        self.assertEqual(origin(tree), "__ext4_iget")
        self.assertRegex(messages(tree)[0], r"inode #2: .*unallocated")

    @slow
    @has_messages
    @needs("DEBUG_INFO_BTF", "BLK_DEV_LOOP", "XFS_FS")
    @unittest.skipUnless(shutil.which("mkfs.xfs"), "the guest has no mkfs.xfs")
    def test_a_damaged_xfs_image(self):
        run("mkfs.xfs", "-q", "-d", "file,name=image,size=300m")
        run("xfs_db", "-x", "-c", "sb 0", "-c", "addr rootino", "-c", "write -d core.format 0",
            "image")
        tree = self.failed_mount("xfs")
        self.assertRegex(origin(tree), r"^xfs_inode_from_disk")
        self.assertRegex("\n".join(messages(tree)), r"Metadata corruption detected at xfs_dinode")
