# SPDX-License-Identifier: GPL-2.0
"""The C interface: the example in docs/examples, and handlers on functions of known shape."""

import re
from pathlib import Path

from tests.harness import short_name
from tests.harness.guest import NEST, GuestTest, call, hooked, loaded, outline, workload
from tests.harness.process import run

ONLINE = Path("/sys/devices/system/cpu/online")


def seen(*names):
    return [int(Path("/sys/module/ktrail_handlers/parameters", name).read_text()) for name in names]


class Handlers(GuestTest):
    def log(self):
        """The kernel's log since this test began."""
        return run("dmesg", "-t").stdout.rpartition(short_name(self))[2]

    def callers(self):
        return re.findall(r"^ktrail:   ([\w.]+)", self.log(), re.M)

    def test_the_example_prints_the_stack_the_attribute_and_the_buffer(self):
        self.load("cpus_hook")
        cpus = ONLINE.read_text().strip()
        self.assertEqual(self.callers()[:2], ["dev_attr_show", "sysfs_kf_seq_show"])
        self.assertIn("vfs_read", self.callers())
        self.assertNotIn("missing", self.log())
        self.assertIn("attr->show=show_cpus_attr attr->store=0x0\n", self.log())
        self.assertIn(f'buf="{cpus}\\n" after ', self.log())
        self.assertIn("in use by: cpus_hook", run("rmmod", "ktrail", status=1).stderr)
        self.unload("cpus_hook")
        ONLINE.read_text()
        self.assertEqual((self.log().count("buf="), hooked()), (1, []))
        self.unload()

    def test_handlers_see_arguments_and_results_and_change_neither(self):
        self.load("ktrail_handlers")
        self.assertEqual(call("leaf", 5, count=100), 1600)
        self.assertEqual(call("tail", 5), 19)
        self.assertEqual(call("leaf", 5, path="hardirq"), 16)
        self.assertEqual(call("ten", 7), 715)
        run("sh", "-c", "exit 77", status=77)
        self.assertEqual(seen("entries", "returns", "cookies", "results", "weighed", "exits"),
                         [102, 102, 102, 1635, 715, 1])

    def test_beside_a_trace_and_with_the_stack_at_the_return(self):
        self.load("ktrail_handlers", function="shape_outer", stacks=1)
        calls = self.record("shape_*", "path_direct", command=workload("nest")).calls()
        self.assertEqual(outline(calls)[1:], [(depth + 1, name) for depth, name in NEST])
        self.assertEqual(self.callers(), ["path_direct", *calls[0]["stack"]])

    def test_detaching_with_a_call_in_flight(self):
        self.load("ktrail_handlers", function="shape_wait")
        sleeper = self.sleepers()
        self.assertEqual(seen("entries", "returns"), [1, 0])
        self.load("ktrail_handlers", function="shape_sleep")
        call("release")
        self.assertEqual(sleeper.communicate()[0], "42\n")
        slept = call("sleep", 20)
        self.assertEqual(seen("entries", "returns"), [1, 1])
        self.assertGreaterEqual(seen("longest")[0], 0.95 * slept)

    def test_calls_that_are_missed_are_counted(self):
        self.load("ktrail_handlers", function="shape_recurse")
        self.assertEqual(call("recurse", 150), 150)
        entries, returns = seen("entries", "returns")
        self.assertEqual(entries, returns)
        self.unload("ktrail_handlers")
        self.assertIn(f"shape_recurse missed {150 - entries} calls", self.log())

    def test_a_module_that_is_loaded_later(self):
        self.load("ktrail_handlers", function="ktrail_twin_a:work")
        for twin, count in ("ktrail_twin_a", 3), ("ktrail_twin_b", 5):
            self.load(twin)
            Path(f"/sys/module/{twin}/parameters/call").write_text(str(count))
        self.assertEqual(seen("entries", "returns"), [3, 3])

    def test_refusals_name_their_cause(self):
        for function, cause in (("shape_lea", "no such function"), ("shape_notrace", "notrace"),
                                ("shape_clone", "no such function"), ("shape_*", "not a glob"),
                                ("shape_namesake", "several functions")):
            run("modprobe", "ktrail_handlers", f"function={function}", status=1)
            self.assertRegex(self.log(), f"cannot attach to {re.escape(function)}: .*{cause}")
            self.assertFalse(loaded("ktrail_handlers"))
        self.assertEqual(hooked(), [])
