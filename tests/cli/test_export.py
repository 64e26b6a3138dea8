# SPDX-License-Identifier: GPL-2.0
"""The exports, each read back by its real consumer where Debian has one."""

import collections
import json
import re
from decimal import Decimal
from xml.etree import ElementTree

from tests.harness.cli import ktrail, on_terminal
from tests.harness.formats import DATA, NASTY, FormatTest, sample
from tests.harness.process import run
from tests.harness.recordings import START, Frame, Recording

ODD = b"\xff\x1b[2J"
ODD_SHOWN = r"\xff\x1b[2J"


def quietly(*command, **options):
    done = run(*command, timeout=None, **options)
    assert not done.stderr, done.stderr
    return done.stdout


def reads():
    recording = Recording(host="web1")
    cat = recording.task("cat", pid=7, tid=8)
    for _ in range(2):
        with cat.call("vfs_read", stack=["ksys_read"], args={"count": 5}, retval=3):
            cat.work(100)
            cat.leaf(Frame("read_iter", module="ext4"), 300)
            cat.blocked(1000)
    return recording


def nasty():
    recording = Recording()
    task = recording.task(NASTY)
    with task.call(ODD):
        task.leaf("a;b", 5)
    return recording


class Options(FormatTest):
    def test_filters_and_weights_apply(self):
        self.assertEqual(self.stacks(reads(), "-D1", "--weight=calls", "--group=tid"),
                         {"cat-7/8;ksys_read;vfs_read": 2})

    def test_names_stay_one_frame(self):
        self.assertEqual(self.stacks(nasty()), {f"{NASTY};{ODD_SHOWN};a:b": 5})

    def test_options_of_other_formats_are_refused(self):
        for kind, option in [("pprof", "--kernel"), ("folded", "--percent-limit=1"),
                             ("jsonl", "--group=pid"), ("chrome", "--weight=calls")]:
            self.assertIn(option.split("=")[0],
                          self.export(reads(), option, kind=kind, status=2).stderr)


class Pprof(FormatTest):
    def pprof(self, content, report, *args):
        self.export(content, "-o", "x.pb.gz", *args, kind="pprof")
        return quietly("go", "tool", "pprof", report, "x.pb.gz")

    def raw(self, content, *args):
        """The columns, and each stack's values."""
        text = self.pprof(content, "-raw", *args)
        names = dict(re.findall(r"^ +(\d+): 0x0 M=\d+ (.*) :0 s=0", text, re.M))
        rows = re.findall(r"^((?: +-?\d+)+): ([\d ]+)$", text, re.M)
        return re.search("Samples:\n(.*)", text)[1], sorted(
            (";".join(names[id] for id in reversed(ids.split())), *map(int, values.split()))
            for values, ids in rows)

    def test_calls(self):
        self.assertEqual(self.raw(reads()), ("calls/count wall/nanoseconds", [
            ("cat;ksys_read;vfs_read", 2, 2200),
            ("cat;ksys_read;vfs_read;ext4:read_iter", 2, 600)]))
        self.assertIn("Host: web1", self.pprof(reads(), "-comments"))

    def test_samples(self):
        text = sample("a 1 1.0: 900 cycles:", "f (/lib/x.so)") * 2
        self.assertEqual(self.raw(text), ("samples/count cycles/count", [("a;f", 2, 1800)]))
        self.assertEqual(self.raw("a 5\n", "--unit=bytes"), ("space/bytes", [("a", 5)]))
        self.assertEqual(self.raw("a 1.25\n"), ("samples_times_1e2/count", [("a", 125)]))

    def test_many_stacks(self):
        expected = sorted((f"main;f{i % 97};g{i}", i + 1) for i in range(6000))
        text = "".join(f"{stack} {weight}\n" for stack, weight in expected)
        self.assertEqual(self.raw(text)[1], expected)

    def test_a_differential(self):
        self.assertRegex(self.pprof("a;f 10 4\n", "-top"), r"\n +-6 .* f\n")

    def test_names_stay_text(self):
        self.assertIn((f"{NASTY};{ODD_SHOWN};a;b", 1, 5), self.raw(nasty())[1])

    def test_refusals(self):
        self.assertIn("63 bits", self.export(f"a {2**63}\n", kind="pprof", status=1).stderr)
        self.assertIn("add -o", on_terminal("export", "--format=pprof", self.save(reads())))


class Dot(FormatTest):
    def graph(self, content, *args):
        """As Graphviz draws it: the rows of each box by its first, and each arrow's label."""
        svg = ElementTree.fromstring(quietly("dot", "-Tsvg",
                                             input=self.export(content, *args, kind="dot").stdout))
        shapes = {shape.findtext("{*}title"): [row.text for row in shape.findall("{*}text")]
                  for shape in svg.findall(".//{*}g[@class]")}
        self.caption = "\n".join(shapes.pop("ktrail"))
        return ({rows[0]: rows[1:] for id, rows in shapes.items() if "->" not in id},
                {tuple(shapes[end][0] for end in id.split("->")): rows[0].strip()
                 for id, rows in shapes.items() if "->" in id})

    def test_calls(self):
        boxes, arrows = self.graph(reads())
        self.assertEqual(boxes["vfs_read"],
                         ["total 2.800 us (100.00%)", "self 2.200 us (78.57%)", "2 calls"])
        self.assertEqual(arrows, {("cat", "ksys_read"): "2.800 us",
                                  ("ksys_read", "vfs_read"): "2.800 us",
                                  ("vfs_read", "ext4:read_iter"): "0.600 us"})

    def test_recursion_counts_once(self):
        boxes, arrows = self.graph("a;b;a;b 6\na;c;b 4\n")
        self.assertEqual(boxes["b"], ["total 10 (100.00%)", "self 10 (100.00%)"])
        self.assertEqual(arrows,
                         {("a", "b"): "6", ("b", "a"): "6", ("a", "c"): "4", ("c", "b"): "4"})

    def test_small_functions_are_left_out_and_counted(self):
        self.assertCountEqual(self.graph("a;b 999\na;c 1\n")[0], "ab")
        self.assertIn("1 function below 0.5%", self.caption)
        self.assertCountEqual(self.graph("a;b 999\na;c 1\n", "--percent-limit=0")[0], "abc")

    def test_names_stay_text(self):
        self.assertCountEqual(self.graph(nasty())[0], [NASTY, ODD_SHOWN, "a;b"])
        self.assertIn("&lt\\N", self.graph("&lt\\N;" + "x" * 20000 + " 1\n")[0])


class Chrome(FormatTest):
    def events(self, content, *args):
        """By phase. Under "X" are the slices, as they end, which must nest and be in order."""
        text = self.export(content, *args, kind="chrome").stdout
        events, begun, clocks = collections.defaultdict(list), collections.defaultdict(list), {}
        for event in json.loads(text, parse_float=Decimal)["traceEvents"]:
            events[event["ph"]].append(event)
            track = event["pid"], event["tid"]
            if event["ph"] in "BE":
                self.assertGreaterEqual(event["ts"], clocks.get(track, 0))
                clocks[track] = event["ts"]
            if event["ph"] == "B":
                begun[track].append(event)
            elif event["ph"] == "E":
                begin = begun[track].pop()
                self.assertEqual(begin["name"], event["name"])
                events["X"].append(event | {"ts": begin["ts"], "dur": event["ts"] - begin["ts"]})
        self.assertFalse(any(begun.values()))
        return events

    def test_calls(self):
        events = self.events(reads())
        self.assertEqual(
            [(event["name"], event["ts"] * 1000 - START, event["dur"] * 1000, event.get("args"))
             for event in events["X"][:3]],
            [("ext4:read_iter", 100, 300, {}), ("[blocked]", 400, 1000, {}),
             ("vfs_read", 0, 1400, {"count": 5, "retval": 3})])
        self.assertIn({"ph": "M", "name": "thread_name", "pid": 7, "tid": 8,
                       "args": {"name": "cat"}}, events["M"])

    def test_losses_are_marked(self):
        recording = Recording()
        task = recording.task()
        with task.call("outer"):
            with task.call("inner", lost=True):
                task.leaf("leaf")
            task.gap(1)
        events = self.events(recording)
        self.assertEqual(events["X"][1]["args"], {"[outcome]": "lost"})
        self.assertEqual([event["name"] for event in events["i"]], ["[gap]", "[lost]"])

    def test_slices_nest_although_an_imports_clock_is_coarse(self):
        text = ("  a-1 [000] 1.000000: funcgraph_entry:          |  f() {\n"
                "  a-1 [000] 1.000001: funcgraph_entry: 0.900 us |    g();\n"
                "  a-1 [000] 1.000001: funcgraph_exit:  1.100 us |  }\n")
        self.assertEqual(len(self.events(text)["X"]), 2)
        self.assertEqual(len(self.events((DATA / "graph-abs-proc.txt").read_text())["X"]), 36)

    def test_files_keep_their_threads_apart(self):
        events = self.events(reads(), self.save(reads()))
        self.assertEqual(len({(event["pid"], event["tid"]) for event in events["X"]}), 2)

    def test_samples_are_laid_out_as_a_flame_graph(self):
        self.assertEqual([(event["name"], event["ts"], event["dur"])
                          for event in self.events("a;c 2\na;b 3\nd 1\na 1\n")["X"]],
                         [("b", 0, 3), ("c", 3, 2), ("a", 0, 6), ("d", 6, 1)])

    def test_names_stay_text(self):
        events = self.events(nasty())
        self.assertEqual([event["name"] for event in events["X"]], ["a;b", ODD_SHOWN])
        self.assertEqual(events["M"][0]["args"]["name"], NASTY)

    def test_a_recording_with_no_calls_is_still_json(self):
        done = ktrail("export", "--format=chrome", self.save(Recording()))
        self.assertEqual(json.loads(done.stdout)["traceEvents"], [])
