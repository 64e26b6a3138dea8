# SPDX-License-Identifier: GPL-2.0
"""Variables and built-in forms in expressions, and values that are shown by their kernel types."""

import errno
import os
import re
import socket
import subprocess

from tests.guest.test_values import ADDRESS, MODULE, by_function, each, flat
from tests.harness.guest import GuestTest, call, ktrail, needs, slow
from tests.harness.process import run

TYPED = f"echo x >/sys/module/{MODULE}/parameters/typed"
TALLY = "container_of(link, struct tally, link)"


@needs("DEBUG_INFO", "DEBUG_INFO_BTF", "KALLSYMS_ALL")
class Expressions(GuestTest):
    def test_built_in_forms_and_variables_of_a_module_yet_to_load(self):
        self.addCleanup(self.unload, MODULE)
        self.setting("/proc/sys/kernel/kptr_restrict", 2)
        expected = {
            f"{TALLY}->total": 40, "offsetof(struct tally, link.prev)": 16, "sizeof(*link)": 16,
            "current->comm": "sh", "tally_rounds": 1, "tally_in_use->total": 40,
            f"{MODULE}::first_tally.total % 7": 5, "amount / divisor": -2, "1 / (amount - 2)": None,
            "(amount - 1L << 63) / divisor": -2**63,
            "((struct task_struct *)&init_task)->pid": 0, "jiffies > 1000": "true",
        }
        recording = self.record(
            f"{MODULE}:typed_add", *each("-A", expected), "-R", "was=entry(tally_in_use->total)",
            "--if", f"{TALLY}->total != entry({TALLY}->total)",
            command=["sh", "-c", f"modprobe {MODULE}; {TYPED}"])
        self.assertEqual(by_function(recording),
                         {"typed_add": [expected | {"retval": 42, "was": 40}]})

    @slow
    def test_a_variable_of_a_module_faults_once_that_has_gone(self):
        self.load(MODULE)
        recording = self.record("sys:chdir", "-A", "tally_rounds", command=[
            "sh", "-c", f"{TYPED}; cd /; rmmod {MODULE}; cd /; modprobe {MODULE}; cd /"])
        self.assertEqual([c["values"]["tally_rounds"] for c in recording.calls()],
                         [1, None, 0])


@needs("DEBUG_INFO", "DEBUG_INFO_BTF")
class Types(GuestTest):
    def test_addresses_flags_names_and_copies(self):
        self.load(MODULE)
        recording = self.record("--args", f"{MODULE}:typed_*", "-A", "*frame", "-A", "bio->bi_opf",
                                "-A", "dev->dev_addr", command=["sh", "-c", TYPED])
        tree = re.sub(r"0xfff\w{13}", "P", flat(recording.tree()))
        for line in [
            "typed_ends(port=8080, daddr=192.168.0.1, seq=1000, peer=fe80::1, frame=P, *frame={"
            "h_dest=52:54:00:12:34:56, h_source=02:00:00:00:00:ff, h_proto=2048}) = 8080",
            "typed_flags(gfp=GFP_KERNEL|__GFP_ZERO, mode=FMODE_READ|FMODE_CAN_READ, number=259:3, "
            "bio=P, bio->bi_opf=REQ_OP_WRITE|REQ_SYNC|REQ_FUA)",
            'typed_objects(task=P "swapper/0", dev=P "lo", device=P "lo", none=NULL, '
            "dev->dev_addr=00:00:00:00:00:00)",
        ]:
            self.assertIn(line, tree)
        self.assertRegex(tree, r'typed_copied\.\w+\.0\(kept=10, label="x\\n"\)')
        found = by_function(recording)
        self.assertEqual(found["typed_ends"][0]["daddr"], 0xc0a80001)
        self.assertEqual(found["typed_flags"][0]["number"], 259 << 20 | 3)
        self.assertEqual(found["typed_objects"][0]["task"], ADDRESS)

    @slow
    def test_a_connection_is_chosen_by_its_port_and_address(self):
        run("ip", "link", "set", "lo", "up")
        port, address = "sk->__sk_common.skc_dport", "sk->__sk_common.skc_daddr"
        session = self.session("tcp_connect", "--args", "-A", f"port={port}", "-A", f"to={address}",
                               "--if", f'{port} == 8080 && {address} == "127.0.0.1"')
        for peer in ("127.0.0.1", 8080), ("127.0.0.1", 36895), ("127.0.0.2", 8080):
            with socket.socket() as client:
                client.connect_ex(peer)
        self.assertEqual(re.findall(r"tcp_connect\(sk=\w+ (.*)\)", session.stop().tree()),
                         ['"TCP", port=8080, to=127.0.0.1'])

    def test_the_flags_of_syscalls(self):
        session = self.session("--args", "sys:openat", "sys:unlinkat", "sys:mmap", "sys:clone",
                               "vfs_write", "--tid", str(os.getpid()))
        file = os.open("notes", os.O_WRONLY | os.O_CREAT | os.O_SYNC)
        os.write(file, b"x")
        os.close(file)
        os.mkdir("folder")
        folder = os.open(".", os.O_DIRECTORY)
        os.rmdir("folder", dir_fd=folder)
        os.close(folder)
        bytes(1 << 26)
        subprocess.run(["true"], preexec_fn=int)  # which makes it fork
        recording = session.stop()
        tree = recording.tree()
        for words in ['dfd=AT_FDCWD, filename="notes", flags=O_WRONLY|O_CREAT|O_SYNC|O_CLOEXEC',
                      "flags=O_RDONLY|O_DIRECTORY|O_CLOEXEC", "flag=AT_REMOVEDIR", '"notes", buf=',
                      "prot=PROT_READ|PROT_WRITE, flags=MAP_PRIVATE|MAP_ANONYMOUS",
                      "CLONE_CHILD_CLEARTID|CLONE_CHILD_SETTID|SIGCHLD"]:
            self.assertIn(words, tree)
        self.assertIn((-100, os.O_DIRECTORY | os.O_CLOEXEC),
                      [(c["values"].get("dfd"), c["values"].get("flags"))
                       for c in recording.calls()])

    @slow
    def test_list_prints_a_type(self):
        text = ktrail("list", "-v", "struct list_head", "enum", "pid_type").stdout
        self.assertRegex(text, r"^struct list_head \{.*\n"
                               r" +struct list_head \*next; +/\* +0 +8 \*/\n"
                               r".*prev; +/\* +8 +8 \*/\n\};.* 16 \*/\nenum pid_type \{\n"
                               r" +PIDTYPE_PID = 0,")
        self.assertIn("no type 'struct nothing'",
                      ktrail("list", "-v", "struct nothing", status=1).stderr)

    def test_the_hook_parameter_records_results(self):
        self.load(hook="shape_probe,sys:chdir,set_fs_pwd")
        call("probe", errno.EIO)
        run("sh", "-c", "cd /; cd /nowhere; true")
        tree = flat(ktrail("trace", "--no-follow", "--no-stack").stdout)
        for words in "shape_probe() = -EIO?;", "sys_chdir() = -ENOENT;", "set_fs_pwd();":
            self.assertIn(words, tree)
