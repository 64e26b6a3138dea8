# SPDX-License-Identifier: GPL-2.0
"""Standing hooks: the module's parameter, `ktrail hook`, and reading what they caught."""

import signal

from tests.harness import TIMEOUT
from tests.harness.guest import NEST, WORKLOAD, Recording, call, hooked, ktrail, outline, workload
from tests.harness.live import LiveTest
from tests.harness.process import run
from tests.harness.screen import STARTED


def listed():
    return [line.split(None, 2) for line in ktrail("hook", "ls").stdout.splitlines()[1:]]


class Standing(LiveTest):
    def setUp(self):
        super().setUp()
        self.addCleanup(ktrail, "hook", "rm", "--all")

    def caught(self, *args):
        path = self.new_file()
        ktrail("record", "--no-follow", "-o", path, *args)
        return Recording(path).calls()

    def test_the_parameter_hooks_and_reading_consumes_nothing(self):
        self.load(hook="show_cpus_attr,shape_*")
        self.assertIn("caught none", ktrail("trace", "--no-follow").stderr)
        run("cat", "/sys/devices/system/cpu/online")
        call("nest")
        self.assertRegex(ktrail("trace", "--no-follow").stdout,
                         r"(?s)cat.*dev_attr_show.*show_cpus_attr.*shape_outer")
        self.assertEqual(outline(self.caught()), [(0, "show_cpus_attr"), *NEST])
        self.assertEqual([row[0] for row in listed()], ["show_cpus_attr", "shape_*"])

    def test_add_with_options_list_and_remove(self):
        ktrail("hook", "add", "shape_leaf", "--comm", "one,two", "-n", 3, "--no-stack")
        ktrail("hook", "add", "shape_outer", "shape_m*", "ktrail_twin_a:work")
        self.assertIn("added 1 standing hook;", ktrail("hook", "add", "shape_outer").stderr)
        self.assertEqual(listed(), [["shape_leaf", "1", "--comm one,two --no-stack --count 3"],
                                    ["shape_outer", "1"], ["shape_m*", "1"],
                                    ["ktrail_twin_a:work", "0"]])
        call("leaf")
        run(WORKLOAD, "--name", "two", "--count", 5, "leaf")
        self.assertEqual([(c["comm"], "stack" in c) for c in self.caught()], [("two", False)] * 3)

        done = ktrail("hook", "rm", "shape_leaf", "shape_outre", status=1)
        self.assertRegex(done.stderr, r"'shape_outre' is not a standing hook.*\n.*'shape_outer'")
        self.assertCountEqual(hooked(), ["shape_leaf", "shape_outer", "shape_middle"])
        ktrail("hook", "rm", "shape_leaf", "shape_m*")
        self.assertEqual(hooked(), ["shape_outer"])
        ktrail("hook", "rm", "--all")
        self.assertEqual(hooked(), [])
        self.assertIn("no standing hooks", ktrail("trace", status=1).stderr)

    def test_trace_shows_the_backlog_and_follows_new_hooks_too(self):
        ktrail("hook", "add", "shape_leaf")
        call("leaf")
        process, screen = self.on_pipe("ktrail", "trace")
        screen.until(STARTED)
        screen.until(r"shape_leaf\(")
        ktrail("hook", "add", "shape_delay")
        run(*workload("delay", 1))
        screen.until(r"shape_delay\(")
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(TIMEOUT), 0)
        self.assertCountEqual(hooked(), ["shape_leaf", "shape_delay"])

    def test_a_reader_has_filters_of_its_own(self):
        ktrail("hook", "add", "shape_leaf")
        call("leaf")
        run(WORKLOAD, "--name", "wanted", "--count", 3, "leaf")
        self.assertEqual([c["comm"] for c in self.caught("--comm", "wanted", "-n", 2)],
                         ["wanted"] * 2)

    def test_misuse(self):
        for args, remedy in ((["hook"], "add, rm or ls"), (["hook", "add"], "needs a TARGET"),
                             (["hook", "rm"], "TARGET or --all"),
                             (["hook", "rm", "x", "--no-stack"], "no option but --all"),
                             (["trace", "--cgroup", "/"], "ktrail hook add"),
                             (["trace", "x", "--no-follow"], "with no TARGET")):
            self.assertIn(remedy, ktrail(*args, status=2).stderr)
