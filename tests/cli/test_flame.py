# SPDX-License-Identifier: GPL-2.0
"""What is in a flame graph's SVG, without a browser."""

import collections
import random

from tests.harness.cli import CliTest, ktrail, on_terminal
from tests.harness.fixtures import MARKUP, UNSAFE, reads, samples, user
from tests.harness.flame_svg import SVG, Picture
from tests.harness.recordings import JIT, MARK, Frame, Recording

READ = "cat;do_syscall_64;ksys_read;vfs_read"
WRITE = "sh;do_syscall_64;ksys_write;vfs_write"


class FlameTest(CliTest):
    def draw(self, content, *args):
        return Picture(self.view("flame", content, *args))

    def refusal(self, content, *args, status=1):
        done = ktrail("flame", *args, self.save(content), "-o", "x.svg", status=status)
        self.assertFalse((self.folder / "x.svg").exists())
        return done.stderr


class Widths(FlameTest):
    def test_each_weight(self):
        paths = ["all", READ, f"{READ};rw_verify_area", f"{READ};ext4:ext4_read", WRITE]
        for weight, words, expected in [
                ("wall", "wall time inside hooked calls, 10.000 us",
                 [10000, 8000, 1000, 4000, 2000]),
                ("oncpu", "time on a CPU", [7000, 5000, 1000, 1000, 2000]),
                ("offcpu", "time off the CPU", [3000, 3000, None, 3000, None]),
                ("calls", "number of hooked calls, 7 calls", [7, 5, 2, 1, 2])]:
            with self.subTest(weight):
                picture = self.draw(reads(), "--weight", weight)
                self.assertEqual(list(map(picture.weights().get, paths)), expected)
                self.assertIn(f"Width: {words}", picture.notes)

    def test_an_interrupt_is_counted_once(self):
        recording = Recording()
        cat = recording.task()
        with cat.call("vfs_read"):
            cat.work(700)
            with cat.interrupt():
                cat.leaf("tick", 300)
        self.assertEqual(self.draw(recording).weights(), {
            "all": 1000, "[hardirq]": 300, "[hardirq];tick": 300, "cat": 700, "cat;vfs_read": 700})

    def test_a_nested_interrupt_is_no_callee_of_the_first(self):
        recording = Recording()
        cat = recording.task()
        with cat.interrupt(), cat.call("irq_exit"), cat.interrupt("softirq"), cat.call("net_rx"):
            cat.work(200)
            with cat.interrupt():
                cat.leaf("tick", 300)
        self.assertEqual(self.draw(recording).weights(), {
            "all": 500, "[hardirq]": 300, "[hardirq];tick": 300, "[softirq]": 200,
            "[softirq];net_rx": 200})

    def test_short_calls_add_up(self):
        recording = Recording()
        cat = recording.task()
        for _ in range(1000):
            cat.leaf("f", 300)
        box = self.draw(recording)["cat;f"]
        self.assertEqual(box.title, "f (300.000 us, 100.00%)")
        self.assertIn("1,000 calls", box.more)

    def test_periods_and_samples_are_both_told(self):
        text = "".join(f"app 7 [0] {time}.0: {period} cycles:\n\t1f {name}+0x8 (/a)\n\n"
                       for time, period, name in [(1, 900, "big"), (2, 100, "small")])
        picture = self.draw(text)
        self.assertEqual(picture["app;big"].title, "big (900 cycles, 90.00%)")
        self.assertEqual(picture["app;small"].title, "small (100 cycles, 10.00%)")
        self.assertIn("1,000 cycles in all, from 2 samples", picture.notes)
        self.assertEqual(self.draw(text, "--weight", "samples")["app;big"].title,
                         "big (1 sample, 50.00%)")

    def test_weights_past_2_to_the_53_are_exact(self):
        picture = self.draw(f"a;b {2 ** 53}\na;b 1\na;c {2 ** 62 + 1}\n")
        self.assertEqual(picture["a;b"].title, f"b ({2 ** 53 + 1:,} samples, 0.19%)")
        self.assertEqual(picture["all"].weight, 2 ** 62 + 2 ** 53 + 2)

    def test_weights_past_2_to_the_64_are_refused(self):
        self.assertIn("64 bits", self.refusal("".join(f"a;{n} {2 ** 62}\n" for n in "bcde")))

    def test_fractions_are_exact(self):
        picture = self.draw("a 1\nb 0.1\nb 0.2\nc 1000.125\n")
        self.assertEqual([box.title.rpartition(", ")[0] for box in picture.boxes],
                         ["all (1,001.425 samples", "a (1 sample", "b (0.3 samples",
                          "c (1,000.125 samples"])

    def test_random_stacks_keep_their_weights_and_nest(self):
        for seed in range(8):
            generator = random.Random(seed)
            stacks = [(generator.choices("abcd", k=generator.randint(1, 6)),
                       generator.randint(1, 99)) for _ in range(60)]
            text = "".join(f"{';'.join(frames)} {weight}\n" for frames, weight in stacks)
            for options, step in [([], 1), (["--reverse"], -1), (["--flamechart"], 1)]:
                expected, found = collections.Counter(), collections.Counter()
                for frames, weight in stacks:
                    for length in range(len(frames)):
                        expected[";".join(frames[::step][:length + 1])] += weight
                boxes = self.draw(text, *options).boxes
                for box in boxes[1:]:
                    found[box.path] += box.weight
                with self.subTest(seed=seed, options=options):
                    self.assertEqual(found, expected)
                    self.check_geometry(boxes)

    def test_random_calls_count_each_nanosecond_once_in_every_form(self):
        def grow(task, depth):
            with task.call(generator.choice("fgh"), lost=depth > 0 and generator.random() < 0.1):
                for _ in range(generator.randrange(5 - depth)):
                    task.work(generator.randrange(50))
                    task.blocked(generator.randrange(50))
                    with task.interrupt(generator.choice([task.context] * 5 + ["hardirq"])):
                        grow(task, depth + 1)
                task.work(1)

        for seed in range(5):
            generator, recording = random.Random(seed), Recording()
            tasks = [recording.task(name, pid) for pid, name in enumerate("ab", 1)]
            for _ in range(8):
                grow(generator.choice(tasks), 0)
            wall = recording.now - recording.facts["start"]
            for options in [], ["--reverse"], ["--flamechart"], ["--flamechart", "--minwidth=9"]:
                with self.subTest(seed=seed, options=options):
                    boxes = self.draw(recording, *options).boxes
                    self.assertEqual(boxes[0].weight, wall)
                    self.check_geometry(boxes)

    def check_geometry(self, boxes):
        root, below, edges = boxes[0], {}, collections.defaultdict(float)
        for box in boxes:
            self.assertAlmostEqual(box.width, root.width * box.weight / root.weight, delta=0.01)
            parent = below.get(box.y + box.height + 1, root)
            self.assertGreaterEqual(box.x, max(parent.x, edges[box.y]) - 0.02)
            self.assertLessEqual(box.x + box.width, parent.x + parent.width + 0.02)
            below[box.y], edges[box.y] = box, box.x + box.width


class Forms(FlameTest):
    def test_a_flame_grows_up_and_an_icicle_down(self):
        for options, upwards in [([], True), (["--inverted"], False)]:
            picture = self.draw("a;b 1\n", *options)
            self.assertEqual(picture["a;b"].y < picture["a"].y < picture["all"].y, upwards)

    def test_siblings_are_in_order_of_name(self):
        picture = self.draw("c 1\na 1\nb 1\n")
        self.assertLess(picture["a"].x, picture["b"].x)
        self.assertLess(picture["b"].x, picture["c"].x)

    def test_reversed_calls_start_from_the_callee(self):
        picture = self.draw(reads(), "--reverse")
        self.assertEqual(picture["rw_verify_area"].weight, 2000)
        self.assertIn("1 call", picture["rw_verify_area;vfs_write"].more)

    def test_a_flame_chart_keeps_order_and_gaps(self):
        picture = self.draw("m;z 2\nm;z 1\nm 3\nm;z 2\nm;a 2\n", "--flamechart", "--width", "1032")
        self.assertEqual([(box.name, box.x - 16, box.width) for box in picture.boxes[2:]],
                         [("z", 0, 300), ("z", 600, 200), ("a", 800, 200)])

    def test_a_flame_chart_has_each_call_where_it_began(self):
        picture = self.draw(reads(), "--flamechart", "--width", "1032")
        self.assertEqual(
            [(box.name, box.x - 16, box.width) for box in picture.boxes if box.kind != "caller"],
            [("all", 0, 1000), ("cat-7/7", 0, 800), ("vfs_read", 0, 600),
             ("rw_verify_area", 100, 50), ("ext4:ext4_read", 200, 400), ("vfs_read", 600, 200),
             ("rw_verify_area", 750, 50), ("sh-8/8", 800, 200), ("vfs_write", 800, 200),
             ("rw_verify_area", 900, 100)])

    def test_a_flame_chart_keeps_threads_apart(self):
        recording = Recording(profile="cpu", unit="samples")
        tasks = {"a": recording.task("app", 7), "b": recording.task("app", 7, 8)}
        for name in "ababab":
            tasks[name].sample([name])
        self.assertEqual(self.draw(recording, "--flamechart").weights(),
                         {"all": 6, "app-7/7": 3, "app-7/7;a": 3, "app-7/8": 3, "app-7/8;b": 3})

    def test_grouping(self):
        for key, root in [("pid", "cat-7"), ("tid", "cat-7/7"), ("none", "do_syscall_64")]:
            self.assertEqual(self.draw(reads(), "--group", key).boxes[1].name, root)

    def test_a_divider_parts_user_from_kernel(self):
        recording = samples("offcpu", "ns", (5, user("main"), user("read"), "vfs_read", "schedule"))
        self.assertEqual(self.draw(recording).boxes[-1].path, "app;main;read;vfs_read;schedule")
        self.assertEqual(self.draw(recording, "--divide").boxes[-1].path,
                         "app;main;read;-;vfs_read;schedule")

    def test_cut_stacks_and_inlined_frames_say_so(self):
        recording = Recording(profile="cpu", unit="samples")
        recording.task("app").sample([user("tiny")._replace(inlined=True), user("big")], cut=True)
        self.assertIn("inlined · app", self.draw(recording)["app;[cut];big;tiny"].more)

    def test_a_very_deep_stack(self):
        text = ";".join(["f"] * 20000) + " 1\n"
        self.assertEqual(self.view("flame", text).count('data-name="f"'), 20000)


class Options(FlameTest):
    def test_flamegraph_pls_options(self):
        picture = self.draw("a;b 1500\n", "--title=T", "--subtitle", "S", "--width=640", "--hash",
                            "--countname=ms", "--height", "30", "--color=io", "--cp",
                            "--fontsize", "16", "--fonttype", 'x"<y')
        self.assertEqual((picture.text("title"), picture.text("subtitle")), ("T", "S"))
        self.assertEqual(picture.root.get("width"), "640")
        self.assertEqual(picture["a;b"].title, "b (1,500 ms, 100.00%)")
        self.assertEqual(picture["a"].y - picture["a;b"].y, 30)
        frames = picture.root.find(f"{SVG}g[@id='frames']")
        self.assertEqual((frames.get("font-size"), frames.get("font-family")), ("16", 'x"<y'))

    def test_minwidth_in_pixels_or_percent(self):
        text = "big 990\nsmall;deep 9\ntiny 1\n"
        for options, names in [([], "all big small deep tiny"),
                               (["--minwidth=5"], "all big small deep"),
                               (["--minwidth=2%"], "all big")]:
            picture = self.draw(text, *options)
            self.assertEqual([box.name for box in picture.boxes], names.split())
            self.assertEqual(picture["all"].weight, 1000)
            self.assertEqual("are left out" in picture.notes, bool(options))

    def test_a_crowd_of_narrow_frames_becomes_one_box(self):
        picture = self.draw("".join(f"main;f{n} 1\n" for n in range(20000)) + "main 20000\n")
        self.assertEqual([box.title for box in picture.boxes[2:]],
                         ["20,000 narrow frames (20,000 samples, 50.00%)"])

    def test_labels_are_cut_to_fit(self):
        picture = self.draw(f"{'x' * 300} 500\n{'語' * 300} 499\nthin 1\n")
        self.assertEqual([box.label for box in picture.boxes[1:]],
                         ["", "x" * 78 + "…", "語" * 39 + "…"])

    def test_long_labels_keep_the_function_s_own_name(self):
        long = "n" * 100
        for name, label in [
            (f"{long}::map<a::b>::find", "…" + "n" * 61 + "::map<a::b>::find"),
            (f"std::sort<a::{long}>", "…sort<a::" + "n" * 69 + "…"),
            (f"{long}/http.(*conn).serve.func1", "…" + "n" * 53 + "/http.(*conn).serve.func1"),
            (f"py::fib:/{long}/a.py", "…fib:/" + "n" * 72 + "…"),
            (f"{long}.isra.0", "n" * 78 + "…"),
        ]:
            self.assertIn(label, [box.label for box in self.draw(f"{name} 1\nz 1\n").boxes])

    def test_bad_values_are_named(self):
        for option, value in [("--width", "9"), ("--minwidth", "-1"), ("--minwidth", "nan"),
                              ("--colors", "pink"), ("--format", "png"), ("--weight", "heavy")]:
            self.assertIn(f"{option}: '{value}'", self.refusal("a 1\n", option, value, status=2))

    def test_what_cannot_be_drawn_is_explained(self):
        busy = Recording()
        busy.task().leaf("f")
        for content, options, words in [
                ("", [], "empty"),
                (Recording(), [], "holds no calls"),
                ("a 0\n", [], "weighs 0"),
                ("a 1\n", ["--weight", "oncpu"], "is for recorded calls"),
                ("a 1 2\nb 2 1\n", ["--flamechart"], "no order in time"),
                (busy, ["--weight", "offcpu"], "no call was seen to leave the CPU"),
                (busy, ["--comm", "nobody"], "nothing is left")]:
            with self.subTest(words):
                self.assertIn(words, self.refusal(content, *options))

    def test_the_name_of_another_kind_of_image_is_refused(self):
        for command in "flame", "diff":
            done = ktrail(command, self.save("a 1 2\n"), "-o", "x.png", status=2)
            self.assertIn("writes no .png", done.stderr)

    def test_a_terminal_gets_advice_instead(self):
        shown = on_terminal("flame", self.save("a 1\n"))
        self.assertIn("-o flame.svg", shown)
        self.assertNotIn("<svg", shown)

    def test_a_pipe_in_and_out(self):
        self.assertEqual(Picture(ktrail("flame", input="a;b 3\n").stdout)["a;b"].weight, 3)
        self.assertRegex(ktrail("flame", "--format", "html", input="a 1\n").stdout, "^<!DOCTYPE")


class Colours(FlameTest):
    KINDS = [user("f"), Frame("f", "perf-7.map", JIT), Frame("f"), Frame("f", "ext4")]

    def test_a_function_keeps_its_colour(self):
        one, two = self.draw("main;work 1\nmain;rest 1\n"), self.draw("x 9\ny;z;work 1\n")
        self.assertEqual(one["main;work"].fill, two["y;z;work"].fill)
        self.assertNotEqual(one["main;work"].fill, one["main;rest"].fill)

    def test_kinds_of_code_never_share_a_hue(self):
        stacks = [(1, kind._replace(name=f"{index}_{number}"))
                  for index, kind in enumerate(self.KINDS) for number in range(60)]
        for palette in ["hot", "io", "mem", "wakeup"]:
            picture = self.draw(samples("cpu", "samples", *stacks), "--colors", palette)
            spans = sorted(
                (min(hues), max(hues)) for index in range(len(self.KINDS))
                for hues in [[box.hue for box in picture.boxes if f"{index}_" in box.name]])
            for (_, end), (start, _) in zip(spans, spans[1:]):
                self.assertLess(end + 4, start, palette)
            self.assertEqual(picture.text("note legend"), "userJITkernelmodule")

    def test_flamegraph_pls_other_palettes(self):
        for palette, hue in [("green", 120), ("blue", 216), ("aqua", 180), ("yellow", 52),
                             ("purple", 284), ("orange", 28)]:
            self.assertAlmostEqual(self.draw("f 1\n", "--colors", palette)["f"].hue, hue, delta=8)
        for palette, name in ("java", "java/util/Map.get"), ("js", "f /a.js"), ("perl", "A::f"):
            picture = self.draw(f"main;{name} 1\n", "--colors", palette)
            self.assertTrue(picture["main"].hue < 30 and picture[f"main;{name}"].hue > 100, palette)

    def test_perfs_kernel_is_no_module(self):
        picture = self.draw("app 7 1.0: cycles:\n\tffffffff81000001 f ([kernel.kallsyms])\n\n")
        self.assertEqual(picture["app;f"].fill, self.draw("f_[k] 1\n")["f"].fill)
        self.assertEqual(picture.text("note legend"), "kernel")

    def test_title_unit_and_palette_follow_the_kind(self):
        for kind, unit, title, amount, hues in [
                ("cpu", "samples", "CPU profile", "4,096 samples", (0, 30)),
                ("offcpu", "ns", "Off-CPU time", "4.096 us", (195, 220)),
                ("wakeup", "ns", "Wake-ups", "4.096 us", (155, 180)),
                ("leaks", "bytes", "Memory not freed", "4,096 bytes", (80, 125)),
                ("faults", "faults", "Page faults", "4,096 faults", (80, 125))]:
            picture = self.draw(samples(kind, unit, (4096, user("f"))))
            self.assertEqual(picture.text("title"), title)
            self.assertEqual(picture["app;f"].title, f"f ({amount}, 100.00%)")
            self.assertTrue(hues[0] < picture["app;f"].hue < hues[1], kind)

    def test_a_waker_differs_from_the_sleeper(self):
        recording = samples("offwake", "ns",
                            (5, user("sleep"), Frame("--", "", MARK), user("wake")))
        for options in [], ["--reverse"]:
            hues = {box.name: box.hue for box in self.draw(recording, *options).boxes}
            self.assertTrue(hues["wake"] < 180 < hues["sleep"], options)

    def test_callers_known_only_from_stacks_are_pale(self):
        picture = self.draw(reads())
        caller, hooked = picture["cat;do_syscall_64;ksys_read"], picture[READ]
        self.assertEqual((caller.kind, hooked.kind), ("caller", "hooked"))
        self.assertGreater(min(caller.rgb), min(hooked.rgb) + 60)
        self.assertIn("not hooked", picture.text("note legend"))


class Captions(FlameTest):
    def test_it_states_its_source_filters_and_losses(self):
        recording = reads()
        notes = self.draw(recording, "--comm", "cat").notes
        for words in ["Hooks: vfs_read", "Traced: everyone", "Host: web1", "Lost: nothing"]:
            self.assertIn(words, notes)
        self.assertRegex(notes, "Shown: .*cat")
        recording.lost["ring"] = 1234
        recording.remarks = "90% of user stacks are cut short\nanother <remark>"
        warnings = self.draw(recording).text("note warning")
        for words in ["Lost: 1,234 calls", "90% of user stacks are cut short", "another <remark>"]:
            self.assertIn(words, warnings)

    def test_calls_that_never_returned_are_told(self):
        recording = Recording()
        cat = recording.task()
        cat.enter("f")
        cat.work(900)
        self.assertIn("0.900 us in all, from 1 call, of which 1 never returned",
                      self.draw(recording).notes)

    def test_filters_apply(self):
        self.assertEqual(self.draw(reads(), "--pid", "8")["all"].weight, 2000)
        self.assertEqual(self.draw(reads(), "--until", "1200ns")["all"].weight, 1200)

    def test_the_tracers_cost_comes_off(self):
        recording = Recording(cost_inside=40, cost_whole=100)
        recording.task().leaf("f", 1000)
        self.assertEqual(self.draw(recording, "--subtract-cost")["all"].weight, 960)

    def test_markup_stays_text(self):
        for text in MARKUP:
            picture = self.draw(f"{text} 1\n", "--title", text, "--subtitle", text,
                                "--countname", text)
            self.assertEqual([picture.text("title"), picture.text("subtitle"),
                              picture[text].label, picture[text].title],
                             [text, text, text, f"{text} (1 {text}, 100.00%)"])

    def test_unsafe_bytes_become_visible(self):
        for raw, shown in UNSAFE.items():
            recording = Recording(host=raw)
            recording.task(raw).leaf(raw)
            picture = self.draw(recording, "--title", raw.decode(errors="surrogateescape"))
            self.assertEqual(picture.text("title"), shown)
            self.assertEqual(picture[f"{shown};{shown}"].label, shown)
            self.assertIn(f"Host: {shown}", picture.notes)
        self.assertEqual(self.draw(b"ok 1\nnul\0x 1\n").boxes[1].label, r"nul\x00x")


class SeveralFiles(FlameTest):
    def test_recordings_merge_with_their_facts(self):
        other = reads()
        other.facts["host"] = "web2"
        other.lost["ring"] = 3
        picture = self.draw(reads(), self.save(other), self.save(other))
        self.assertEqual(picture[READ].weight, 24000)
        for words in ["Files merged: 3", "Hooks: vfs_read ·", "Host: web2, web1 ·", "Lost: 6"]:
            self.assertIn(words, picture.notes)

    def test_formats_merge_if_their_units_agree(self):
        profile = self.save(samples("cpu", "samples", (2, user("main"))))
        self.assertEqual(self.draw("app;main 1.5\n", profile)["app;main"].title,
                         "main (3.5 samples, 100.00%)")
        self.assertIn("different units", self.refusal(reads(), profile))
