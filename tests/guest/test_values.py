# SPDX-License-Identifier: GPL-2.0
"""Arguments, results and conditions, with types from BTF, from DWARF and from nowhere."""

import ctypes
import json
import lzma
import mmap
import os
import re
from pathlib import Path
from unittest.mock import ANY

from tests.harness.folded import PROGRAMS
from tests.harness.guest import LINUX, SYSCALL_PREFIX, GuestTest, ktrail, loaded, needs
from tests.harness.process import run

MODULE = "ktrail_values"
COPY = "ktrail_copied"  # as long as the other name, so that it can take its place in the file


class Address:
    def __eq__(self, other):
        return bool(re.fullmatch(r"0xfff[0-9a-f]{13}", str(other)))


ADDRESS = Address()

# What --args gives for the calls of tests/module/values.c whose prototypes are beyond doubt.
ARGUMENTS = {
    "value_integers": [dict(tiny=-128, small=65535, plain=-5, big=4000000000, wide=-5000000000,
                            huge=2**64 - 1, retval="true")],
    "value_kinds": [dict(known="COLOUR_NONE", odd=3, flag="true", letter="'k'", err="-ENOENT",
                         offset=-2, retval="COLOUR_BLUE")],
    "value_ten": [dict(a=1, b=-2, c=3, d=-4, e=5, f=-6, g=-7, h="eight", i=-9, j=10, retval=11)],
    "value_variadic": [dict(format="%d %s", retval=0)],
    "value_pointer": [dict(error=0, retval="NULL"),
                      dict(error="-ENOENT", retval="ERR_PTR(-ENOENT)")],
    "value_short": [dict(result="-EIO", retval="-EIO")],
    "value_long": [dict(result=2**32 - 2, retval=2**32 - 2),
                   dict(result="-ENOMEM", retval="-ENOMEM")],
    "value_void": [None],
    "value_strings": [dict(text='a "b"\n', none="NULL", wild=None, endless=ANY,
                           failed="ERR_PTR(-EFAULT)", word="word")],
    "value_data": [dict(buf="0123", count=4, scrap=ADDRESS),
                   dict(buf=r'"a\x00b"', count=3, scrap=ADDRESS)],
    "value_fill": [dict(buf=ADDRESS, size=16, retval=6)],
    "value_small": [dict(point="{x=1, y=-2}", pair="{first=3, second=4}", after=5,
                         retval="{first=4, second=5}")],
    "value_large": [dict(a=1, triple="{a=2, b=3, c=4}", b=5, c=6, d=7, pair="{first=8, second=9}",
                         last=10, retval="{a=4, b=8, c=10}")],
    "value_wide": [dict(near="-1", a=2, b=3, c=4, d=5, e=6, far=str(2**100), retval=str(-2**100))],
}


def script(module=MODULE):
    return f"echo 1 >/sys/module/{module}/parameters/call"


CALL = ["sh", "-c", script()]


def build_id(module):
    return Path(f"/sys/module/{module}/notes/.note.gnu.build-id").read_bytes()[-20:]


def each(option, expressions):
    return [word for expression in expressions for word in (option, expression)]


def flat(tree):
    """Put each call that left the CPU back on one line."""
    return re.sub(r" \{\n(?:.*/\* schedule .*\n)+.*\| +\}", "", tree)


def by_function(recording):
    found = {}
    for call in recording.calls():
        found.setdefault(call["func"], []).append(call.get("values"))
    return found


class ValueTest(GuestTest):
    def setUp(self):
        super().setUp()
        self.load(MODULE)

    def assertArguments(self, found):
        for name, calls in ARGUMENTS.items():
            # The pahole that comes with Linux 7 leaves this one out of BTF, so it is guessed.
            if name == "value_wide" and LINUX >= (7, 0) and "arg1" in found[name][0]:
                continue
            self.assertEqual(found.get(name), calls, name)

    def copy(self, *hidden):
        """The module under another name, which nothing has installed, less some sections."""
        code = Path(f"/lib/modules/{os.uname().release}/extra/{MODULE}.ko").read_bytes()
        for name in hidden:
            code = code.replace(name, name.swapcase())
        self.addCleanup(self.unload, COPY)
        return code.replace(MODULE.encode(), COPY.encode())


@needs("DEBUG_INFO")
class Arguments(ValueTest):
    def test_every_argument_has_its_name_and_type(self):
        recording = self.record("--args", f"{MODULE}:value_*", command=CALL)
        found = by_function(recording)
        self.assertArguments(found)
        tree = flat(recording.tree())
        self.assertIn(f'wild=<fault>, endless="{"e" * 256}"...,', tree)

        self.assertRegex(tree, r"value_copy\.isra\.0\(first=3, second=5\) = -ENOENT\?")
        self.assertEqual([values["retval"] for values in found["value_namesake"]], [11, 22])
        self.assertRegex(recording.stderr,
                         r"value_namesake.* are guesses: (several functions|the types do not)")
        self.assertNotRegex(tree, r"height|width")

    def test_a_graph_has_them_for_every_callee_even_of_a_module_yet_to_load(self):
        self.unload(MODULE)
        found = by_function(self.record(
            "--args", "--graph", "sys:write", "-A", "value_gadget@gadget->label",
            command=["sh", "-c", f"modprobe {MODULE}; {script()}"]))
        self.assertArguments(found)
        self.assertEqual(found["vfs_write"],
                         [dict(file=ADDRESS, buf="1\n", count=2, pos=ADDRESS, retval=2)])
        self.assertEqual(found["value_copy.isra.0"][0]["second"], 5)
        self.assertEqual(found["value_gadget"][0]["gadget->label"], "first")

    def test_paths_reach_members_bits_and_elements(self):
        expected = {
            "gadget->id": 1, "gadget->ready": 1, "gadget->tilt": -3, "gadget->serial": 1000000,
            "gadget->colour": "COLOUR_BLUE", "gadget->high": 2, "gadget->tag": "full",
            "((short *)gadget->grid)[index * 3 + 2]": -6,
            "gadget->corners[1].x": 12,
            "gadget->corners": "[{x=10, y=11}, {x=12, y=13}]", "gadget->next->label": "last",
            "gadget->next->next->id": None, "gadget->next->alike": "NULL",
            "gadget->alike": f"{MODULE}:value_alike", "gadget->release": "kfree_const", "arg2": 1,
            "((struct point *)gadget)->x": 1,
        }
        found = by_function(self.record(
            "value_gadget", "value_fill", "value_ten", "value_variadic", *each("-A", expected),
            "-A", "value_gadget@gadget->word:x", "-A", "value_variadic@arg3:str",
            *each("-R", ["gadget->id", "value_fill@buf", "h", "j"]), command=CALL))
        self.assertEqual(found["value_gadget"][0], expected | {
            "gadget->word": "0x20001", "retval": 2, "gadget->id@return": 2})
        self.assertEqual(found["value_fill"], [dict(arg2=16, retval=6, buf="filled")])
        self.assertEqual(found["value_ten"], [dict(arg2=-2, retval=11, h="eight", j=10)])
        self.assertEqual(found["value_variadic"], [dict(arg2=5, arg3="six", retval=0)])

    def test_a_standing_hook_is_understood_by_a_later_reader(self):
        ktrail("hook", "add", "value_gadget", "-A", "gadget->label", "--if", "index == 1")
        ktrail("hook", "add", "value_small", "value_namesake", "--args")
        self.assertIn("--if 'index == 1' -A 'gadget->label'", ktrail("hook", "ls").stdout)
        run(*CALL)
        tree = flat(ktrail("trace", "--no-follow").stdout)
        self.assertEqual(re.findall(r"value_gadget\(.*?;", tree),
                         ['value_gadget(gadget->label="first") = 2;'])
        self.assertIn("value_small(point={x=1, y=-2}, ", tree)
        self.assertIn("value_namesake(arg1=11?, ", tree)

    def test_mistakes_are_explained_and_nothing_runs(self):
        for args, words in [
            (["-A", "gadget->lable"], r"has no member 'lable'\n  gadget->lable\n {10}\^\n"
                                      r".*'label'.*id, ready, tilt"),
            (["-R", "gizmo"], "no argument 'gizmo'(?s:.*)gadget, index"),
            (["-A", "vfs_read@count"], "'vfs_read' is none of the targets"),
            (["--if", "index ="], "'==' compares"),
            (["--args", "--types", "/etc/passwd"], "/etc/passwd: it is no module"),
        ]:
            with self.subTest(args):
                done = ktrail("trace", "value_gadget", *args, "--", "echo", "ran", status=125)
                self.assertRegex(done.stderr, words)
                self.assertEqual(done.stdout, "")


@needs("DEBUG_INFO")
class Conditions(ValueTest):
    def test_a_condition_keeps_calls_where_it_holds(self):
        recording = self.record("value_gadget", "value_ten", "-A", "gadget->id", "--if",
                                'gadget->label == "last" && retval > 3', command=CALL)
        self.assertEqual(by_function(recording), {"value_gadget": [{"gadget->id": 3, "retval": 4}]})
        self.assertIn(f"--if does not apply to {MODULE}:value_ten", recording.stderr)

    def test_a_narrowed_condition_leaves_other_targets_alone(self):
        recording = self.record("value_gadget", "value_ten", "--if",
                                "value_gadget@gadget->colour == COLOUR_BLUE", command=CALL)
        self.assertEqual(by_function(recording), {"value_ten": [None], "value_gadget": [None]})
        self.assertNotIn("--if", recording.stderr)

    def test_errors_count_at_the_width_of_the_result(self):
        found = by_function(self.record("--errors", f"{MODULE}:value_*", command=CALL))
        self.assertEqual({name: [values["retval"] for values in found[name]] for name in found},
                         {"value_pointer": ["ERR_PTR(-ENOENT)"], "value_short": ["-EIO"],
                          "value_long": ["-ENOMEM"], "value_copy.isra.0": ["-ENOENT"]})

    def test_a_probe_that_fails_while_its_module_loads_shows_why(self):
        self.unload(MODULE)
        recording = self.record(f"{MODULE}:value_*", "--errors", "-A", "name",
                                command=["modprobe", MODULE])
        self.assertEqual(by_function(recording),
                         {"value_probe": [dict(name="gadget0", retval="-EPROBE_DEFER")],
                          "value_clock": [dict(retval="-EPROBE_DEFER")]})

    def test_latency_sums_by_values(self):
        done = ktrail("latency", "value_gadget", "--json", "--by", "gadget->label", "--by",
                      "retval > 2", "--", *CALL)
        rows = json.loads(done.stdout)["rows"]
        self.assertCountEqual([(row["values"], row["count"]) for row in rows],
                              [({"gadget->label": "first", "retval > 2": "false"}, 1),
                               ({"gadget->label": "last", "retval > 2": "true"}, 2)])


@needs("DEBUG_INFO")
class Sources(ValueTest):
    def test_dwarf_comes_from_the_file_that_the_command_loads(self):
        Path("copy.ko.xz").write_bytes(lzma.compress(self.copy(b".BTF\0"), preset=0,
                                                     check=lzma.CHECK_CRC32))
        found = by_function(self.record("--args", f"{COPY}:value_*", command=[
            "sh", "-c", f"insmod copy.ko.xz; {script(COPY)}"]))
        self.assertFalse(Path("/sys/kernel/btf", COPY).exists())
        self.assertArguments(found)
        self.assertEqual([values["count"] for values in found["value_alike"]], [0, 1, 2])

    def test_a_standing_hook_is_understood_when_its_module_and_its_file_have_gone(self):
        def layouts():
            return int(Path("/sys/module/ktrail/parameters/usage").read_text().split()[-1])

        Path("full.ko").write_bytes(self.copy(b".BTF\0"))
        run("insmod", "full.ko")
        ktrail("hook", "add", f"{COPY}:value_gadget", "-A", "gadget->colour", "-A",
               "gadget->corners", "--types", "full.ko")
        kept = layouts()
        ktrail("hook", "add", "sys:sethostname", "--args")
        self.assertGreater(layouts(), kept)
        ktrail("hook", "add", "sys:setdomainname")
        run("sh", "-c", f"{script(COPY)}; rmmod {COPY}; rm full.ko")
        ktrail("hook", "rm", f"{COPY}:value_gadget", "sys:sethostname")
        self.assertEqual(layouts(), 1)
        done = ktrail("trace", "--no-follow")
        self.assertIn("value_gadget(gadget->colour=COLOUR_BLUE, "
                      "gadget->corners=[{x=10, y=11}, {x=12, y=13}]) = 2;", flat(done.stdout))
        self.assertNotIn("warning", done.stderr)
        ktrail("hook", "rm", "--all")
        self.assertEqual(layouts(), 0)

    def test_without_types_values_are_guesses_until_a_file_is_given(self):
        Path("bare.ko").write_bytes(self.copy(b".BTF\0", b".debug_"))
        Path("full.ko").write_bytes(self.copy(b".BTF\0"))
        run("insmod", "bare.ko")
        call = ["sh", "-c", script(COPY)]
        done = ktrail("trace", f"{COPY}:value_ten", "--args", "--if", "arg2 == -2", "--", *call)
        self.assertIn("value_ten(arg1=1?, arg2=-2?, arg3=3?, arg4=-4?, arg5=5?, arg6=-6?) = 11?",
                      flat(done.stdout))
        self.assertRegex(done.stderr, r"no BTF or DWARF was found\n.*--types")
        done = ktrail("trace", f"{COPY}:value_copy", "--args", "--", *call)
        self.assertIn("value_copy.isra.0();", flat(done.stdout))
        self.assertRegex(done.stderr, r"value_copy\.isra\.0 are not shown: the compiler")
        self.assertIn("neither BTF nor DWARF", ktrail(
            "list", "-v", f"{COPY}:value_ten", "--types", "bare.ko", status=1).stderr)
        recording = self.record(f"{COPY}:value_ten", "-A", "h", "--types", "full.ko", command=call)
        self.assertEqual(by_function(recording), {"value_ten": [dict(h="eight", retval=11)]})

    def test_a_stripped_module_has_its_types_in_a_debug_file(self):
        Path("full.ko").write_bytes(self.copy(b".BTF\0"))
        run("objcopy", "--only-keep-debug", "full.ko", f"{COPY}.ko.debug")
        Path(f"{COPY}.ko").write_bytes(self.copy(b".BTF\0", b".debug_"))
        run("insmod", f"{COPY}.ko")
        listing = ["list", "-v", f"{COPY}:value_short"]
        typed = f"short {COPY}:value_short(short result)\n"
        self.assertEqual(ktrail(*listing, "--types", f"{COPY}.ko.debug").stdout, typed)

        name = build_id(COPY).hex()
        link = Path(f"/usr/lib/debug/.build-id/{name[:2]}/{name[2:]}.debug")
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(self.folder / f"{COPY}.ko.debug")
        self.addCleanup(link.unlink)
        self.assertEqual(ktrail(*listing).stdout, typed)

    def test_the_file_of_another_build_is_refused(self):
        code = self.copy()
        Path("one.ko").write_bytes(code)
        run("insmod", "one.ko")
        Path("other.ko").write_bytes(code.replace(build_id(COPY), bytes(20)))
        self.assertIn("another build", ktrail(
            "list", "-v", f"{COPY}:value_ten", "--types", "other.ko", status=1).stderr)

    @needs("DEBUG_INFO_BTF_MODULES", "DUMMY")
    def test_a_module_of_the_distribution_has_btf_before_and_after_it_loads(self):
        self.assertFalse(loaded("dummy"))
        self.addCleanup(self.unload, "dummy")
        recording = self.record("dummy:dummy_dev_init", "-A", "dev->name",
                                command=["modprobe", "dummy", "numdummies=1"])
        self.assertEqual(by_function(recording),
                         {"dummy_dev_init": [{"dev->name": "dummy0", "retval": 0}]})
        self.assertEqual(ktrail("list", "-v", "dummy:dummy_dev_init").stdout,
                         "int dummy:dummy_dev_init(struct net_device *dev)\n")


class Kernel(GuestTest):
    @needs("DEBUG_INFO_BTF")
    def test_a_sysfs_attribute_shows_its_functions_and_its_text(self):
        online = Path("/sys/devices/system/cpu/online")
        done = ktrail("trace", "show_cpus_attr", "-A", "attr->show", "-A", "attr->store",
                      "-R", "buf", "--", "cat", online)
        text = online.read_text()
        self.assertIn("show_cpus_attr(attr->show=show_cpus_attr, attr->store=NULL) = "
                      f"{len(text)} {{buf={json.dumps(text)}}};", flat(done.stdout))

    @needs("DEBUG_INFO_BTF")
    def test_a_file_has_its_name(self):
        name = "file->f_path.dentry->d_name.name"
        recording = self.record("vfs_read", "-A", name, "-R", "buf", "--if", f'{name} == "ostype"',
                                command=["cat", "/proc/sys/kernel/ostype"])
        self.assertEqual(by_function(recording)["vfs_read"],
                         [{name: "ostype", "retval": 6, "buf": "Linux\n"},
                          {name: "ostype", "retval": 0, "buf": ""}])

    def test_a_write_of_5_bytes_to_descriptor_7(self):
        recording = self.record("--args", "sys:write", command=[
            "perl", "-MPOSIX", "-e", "dup2(1, 7); POSIX::write(7, 'hello', 5)"])
        self.assertEqual([(c["values"]["fd"], c["values"]["count"]) for c in recording.calls()],
                         [(7, 5)])

    def test_syscalls_show_their_own_arguments_without_tracefs(self):
        done = run("unshare", "--mount", "sh", "-c", "umount /sys/kernel/tracing && "
                   "ktrail trace --args sys:write sys:chdir sys:getppid -- "
                   "sh -c 'cd /nowhere 2>&-; printf hello'")
        tree = flat(done.stdout)
        self.assertIn('sys_write(fd=1, buf="hello", count=5) = 5;', tree)
        self.assertIn('sys_chdir(filename="/nowhere") = -ENOENT;', tree)
        self.assertRegex(tree, r"sys_getppid\(\) = \d+;")

    @needs("X86")
    def test_a_syscall_that_the_table_lacks_is_read_from_tracefs(self):
        events = Path("/sys/kernel/tracing/events/syscalls")
        Path("events/sys_enter_nice").mkdir(parents=True)
        Path("events/sys_enter_nice/format").write_text(
            (events / "sys_enter_chmod/format").read_text())
        done = run("unshare", "--mount", "sh", "-c",
                   f"mount --bind events {events} && ktrail list -v sys:nice sys:signal")
        self.assertRegex(done.stdout, r"nice\(const char \*filename, umode_t mode\)\n"
                                      r".*signal\(\?\) /\* ktrail does not know")

    @needs("IA32_EMULATION")
    def test_the_syscalls_of_a_32_bit_program(self):
        tree = flat(ktrail("trace", "--args", "sys:openat", "sys:write", "--",
                           PROGRAMS / "syscalls", 32).stdout)
        self.assertRegex(tree, r'ia32_compat_sys_openat\(dfd=\S+, filename="/no/such/file".*ENOENT')
        self.assertIn('__ia32_sys_write(fd=1, buf="hi\\n", count=3) = 3;', tree)

    def test_a_constant_that_a_child_has_not_touched(self):
        if "PREEMPT_RT" in os.uname().version:
            self.skipTest("a real-time kernel's page cache cannot be read from a hook")
        (PROGRAMS / "syscalls").read_bytes()  # a hook cannot wait for the disk
        done = ktrail("trace", "sys:execve*", "-A", "filename", "--if", 'filename == "/bin/true"',
                      "--no-stack", "--", PROGRAMS / "syscalls", "exec")
        self.assertEqual(re.findall(r'sys_(\w+)\(filename="/bin/true"\)', flat(done.stdout)),
                         ["execve", "execveat"], done.stdout)
        self.assertNotIn("warning", done.stderr)

    def test_a_string_whose_page_is_absent_is_read_at_the_return(self):
        Path("name").write_bytes(b"/no/such/file".ljust(2 * mmap.PAGESIZE, b"\0"))
        libc = ctypes.CDLL(None)
        session = self.session("--args", "sys:chdir", "sys:write", "--tid", str(os.getpid()))
        with open("name", "r+b") as file, mmap.mmap(file.fileno(), 0, mmap.MAP_PRIVATE) as page:
            page[-1] = 1  # now the page cache may not have what the mapping has
            libc.chdir(ctypes.byref(ctypes.c_char.from_buffer(page)))
        libc.chdir(ctypes.c_void_p(16))
        libc.write(777, b"hello world", 5)
        found = by_function(session.stop())
        self.assertEqual(found[f"{SYSCALL_PREFIX}chdir"],
                         [dict(filename="/no/such/file", retval="-ENOENT"),
                          dict(filename=None, retval="-EFAULT")])
        self.assertIn(dict(fd=777, buf="hello", count=5, retval="-EBADF"),
                      found[f"{SYSCALL_PREFIX}write"])

    @needs("DEBUG_INFO_BTF")
    def test_list_prints_prototypes_and_syscalls_agree_with_the_kernel(self):
        lines = ktrail("list", "-v", "sys:*", "vfs_read").stdout.splitlines()
        self.assertIn("ssize_t vfs_read(struct file *file, char *buf, size_t count, loff_t *pos)",
                      lines)
        listed = dict(re.findall(r"_sys_(\w+)\((.*)\)", "\n".join(lines)))
        events = list(Path("/sys/kernel/tracing/events/syscalls").glob("sys_enter_*"))
        self.assertGreater(len(events), 200)
        for event in events:
            name = event.name.removeprefix("sys_enter_")
            if name == "perf_event_open" and LINUX < (6, 1):  # built without hook sites
                continue
            text = (event / "format").read_text().partition("__syscall_nr")[2]
            fields = re.findall(r"field:(?!__data_loc)(.*?(\w+));", text)
            if name == "bpf":  # Linux 7 has added two parameters, which ktrail does not show
                fields = fields[:3]
            ours = [part for part in listed[name].split(", ") if part != "void"]
            self.assertEqual([(re.search(r"\w*$", part)[0]) for part in ours],
                             [field for _, field in fields], name)
