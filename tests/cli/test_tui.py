# SPDX-License-Identifier: GPL-2.0
"""ktrail tui, in tmux."""

import re
from pathlib import Path

from tests.harness import KTRAIL
from tests.harness.cli import CliTest, ktrail, on_terminal
from tests.harness.recordings import Error, Recording
from tests.harness.tmux import Tmux

COLOR = r"\x1b\[[0-9;]*(?<![0-9])[34][0-8][;m]"


def requests():
    recording = Recording(follows=1, command="ktrail record")
    cat, worker = recording.task("cat", pid=7), recording.task("kworker", pid=9)
    with cat.call("open", stack=["do_syscall_64"], retval=3):
        with cat.call("walk"):
            cat.leaf("lookup", 1000, args={"name": "Passwd"}, retval=Error(2, "ENOENT"))
        cat.work(1000)
    with cat.call("read"):
        cat.leaf("lookup", 2000, retval=0)
        with cat.call("submit"):
            link = cat.hand_off("workqueue")
            cat.blocked(12_000)
    worker.take_up(link)
    with worker.call("job"):
        worker.leaf("finish", 4000, retval=Error(5, "EIO"))
    return recording


class TuiTest(CliTest):
    def start(self, content, *args, **options):
        self.save(content)
        self.tmux = self.enterContext(Tmux([KTRAIL, "tui", *args, f"{self.files}.data"], **options))
        return self.tmux.until(r"\?: keys")

    def press(self, keys, pattern):
        self.tmux.press(*keys.split())
        return self.tmux.until(pattern)

    def select(self, keys, pattern):
        """The selected line is the one in reverse video, below the tabs."""
        self.tmux.press(*keys.split())
        self.tmux.until(rf"\n.*\x1b\[(\d;)?7m.*{pattern}", styled=True)


class Calls(TuiTest):
    def test_folding(self):
        self.assertRegex(self.start(requests()), r"2\.000 us +7 \+ open\(\) = 3\n")
        self.press("Enter", r"^ +1\.000 us +7   \+ walk")
        self.press("Right Right", r'^x +1\.000 us +7 +lookup\(name="Passwd"\) = -ENOENT')
        self.select("Left Left Left", r"\+ .*open")
        self.press("j e", r"schedule \(blocked\)")
        self.press("E", "finish")
        self.select("G", "finish")
        self.select("C", r"\+ .*job")
        self.tmux.until(r"\+ open.*\n.*\+ read.*\n.*\+ <- job.*\n\n")
        self.assertNotIn("Flame", self.press("q", "status 0"))

    def test_jumps_open_the_way(self):
        self.start(requests())
        self.select("x", "ENOENT")
        self.select("x", "EIO")
        self.select("c", "-> workqueue, after 12.000 us, in kworker")
        self.select("w", "job")
        self.select("'", "-> workqueue")
        self.select("X", "ENOENT")
        self.press("c", "no part of handed-off work")
        self.select("s", "read")
        self.select("s", "job")
        self.select("g s S S", "schedule")

    def test_search_finds_names_and_values(self):
        self.start(requests())
        self.select("/ passwd Enter", "Passwd")
        self.assertIn("Callers, nearest first:\n  walk\n  open\n  do_syscall_64\n",
                      self.press("i", "q: back"))
        self.select("q / lookupx BSpace Enter", r"lookup.*= 0")
        self.select("n", "Passwd")
        self.select("N", r"lookup.*= 0")
        self.press("/ LOOKUP Enter", "Not found")

    def test_a_deep_call_stays_in_sight(self):
        recording = Recording()
        cat = recording.task()
        for level in range(3000):
            cat.enter(f"level{level}")
        cat.leaf("bottom")
        self.start(recording)
        self.select("G", "bottom")
        self.select("b", "level2980")
        self.press("2 G", r"^\|bottom")

    def test_a_profile_has_its_merged_tree(self):
        screen = self.start("main;light 1\nmain;heavy;leaf 3\n")
        self.assertRegex(screen,
                         r"100.00% +0.00% +4 - main\n +75.00% .*\+ heavy\n +25.00% .* light")
        self.select("3 / leaf Enter s", "75.00%.*leaf")


class Panes(TuiTest):
    def test_the_flame_graph_has_widths_and_zooms(self):
        self.start("main;a;x 30\nmain;b 10\nmain;b;y 39\nmain;b;thin 0.5\nmain;c 0.5\n",
                   env={"NO_COLOR": "1"})
        screen = self.press("2", "Full width: 80 samples")
        self.assertIn(f"[{'a':28}][{'b':47}]\n[{'x':28}][{'y':37}]\n", screen)
        self.press("j j", r"^ b: 49.5 samples, 61.88%, self 12.50%")
        self.assertIn(f"[{'x':78}]", self.press("Left Enter", "37.50% of all"))
        self.press("Escape", "100.00% of all")
        self.assertRegex(self.press("/ thin Enter", "^ thin: 0.5"), r"\[thin.*\]")
        self.assertIn("matched: 0.63%", self.press("g", "^ all: "))

    def test_callers_and_callees(self):
        self.start(requests())
        self.press("3", r"15.00% +15.00% +2 +3.000 us  lookup")
        self.select("o", r"60.00%.*submit")
        self.assertRegex(self.press("/ lookup Enter Enter", "called by"),
                         r"2.000 us +called by read\n.*1.000 us +called by walk\n.* lookup\n")
        self.press("k Enter", r"called by open\n.* walk\n.*calls lookup")
        self.select("j s", r"lookup.*= 0")
        self.press("k a", r"read\n.*calls submit")

    def test_recursion_counts_once_for_a_caller(self):
        self.start("main;f;f;f;g 3\nmain 1\n")
        self.assertEqual(re.findall(r"([\d.]+)% .*(call\w+ .*)",
                                    self.press("3 j Enter", "called by")),
                         [("75.00", "called by main"), ("75.00", "called by f"),
                          ("75.00", "calls f"), ("75.00", "calls g")])

    def test_help_filters_and_losses(self):
        recording = requests()
        recording.lost["ring"] = 4
        self.assertIn("has warnings", self.start(recording, "--hide", "walk"))
        self.press("?", "the next call that failed")
        self.press("Space", "order by children")
        self.assertIn("Lost: 4 calls", self.press("q =", "Hidden: 1 of 8 calls"))
        self.press("q q", r"lost 4 calls(.*\n)+status 0")


class Terminals(TuiTest):
    def test_every_pane_follows_the_size(self):
        self.assertNotIn("SELF", self.start(requests()))
        self.tmux.resize(132, 43)
        self.assertIn("?: keys", self.tmux.until("SELF").splitlines()[42])
        for size in (1, 1), (7, 3):
            self.tmux.resize(*size)
            self.tmux.press(*"E G 2 j j Enter 3 Enter ? q 1 i q".split())
        self.tmux.resize(80, 24)
        self.assertIn("?: keys", self.press("1", r"TID   FUNCTION(.*\n)+.*finish").splitlines()[23])

    def test_colour_only_where_it_is_wanted(self):
        for env, colored in [({}, True), ({"TERM": "screen"}, True), ({"NO_COLOR": "1"}, False),
                             ({"TERM": "vt100"}, False)]:
            with self.subTest(env):
                self.start(requests(), env=env)
                for keys, pattern in ("x", "ENOENT"), ("2", "Full width"):
                    self.press(f"{keys} k", pattern)
                    self.tmux.until(COLOR if colored else "", styled=True)
                    self.assertEqual(bool(re.search(COLOR, self.tmux.screen(True))), colored)

    def test_users_text_stays_text(self):
        recording = Recording()
        recording.task(b"\x1b[2J%n").leaf("%s\x1b]0;語\x07", args={"s": b"\x9b31m\xff\n"})
        for locale, wide in ("C.UTF-8", "語"), ("C", "?"):
            name = rf"%s\x1b]0;{wide}\x07"
            screen = self.start(recording, env={"LC_ALL": locale})
            self.assertIn(name + r'(s="\x9b31m\xff\n")', screen)
            self.assertIn(r"\x1b[2J%n [7]", screen)
            for keys, pattern in ("i", "q: back"), ("q 2", "Full width"), ("3", "CHILDREN"):
                self.assertIn(name, self.press(keys, pattern))

    def test_keys_come_from_the_terminal_when_data_is_piped(self):
        with Tmux(f"echo 'main;work 5' | {KTRAIL} tui") as tmux:
            tmux.until("work")
            tmux.press("C-c")
            self.assertNotIn("Flame", tmux.until("status"))

    def test_what_cannot_be_drawn_on_is_refused(self):
        path = self.save(requests())
        self.assertIn("'ktrail tree' prints text", ktrail("tui", path, status=1).stderr)
        self.assertIn("'ktrail latency -i 1' prints", ktrail("top", "f", status=1).stderr)
        self.assertIn("name the functions", ktrail("top", status=2).stderr)
        self.assertIn("cannot open 'absent'", on_terminal("tui", "absent"))
        for name in "dumb", "unheard-of":
            with Tmux([KTRAIL, "tui", path], env={"TERM": name}) as tmux:
                tmux.until(rf"type '{name}'\n.*set TERM.*\nstatus 1")

    def test_calls_that_do_not_fit_in_memory_go_to_a_file(self):
        Path("graph").write_text(" 0)   1.000 us    |  f();\n" * 1_000_000
                                 + " 0)   2.000 us    |  last();\n")
        command = f"(ulimit -d 60000; exec {KTRAIL} tui graph)"
        with Tmux(command) as tmux:
            tmux.until(r"\?: keys")
            tmux.press("s")
            tmux.until(r"last\(\)")
        with Tmux(command, env={"TMPDIR": "absent"}) as tmux:
            tmux.until(r"(?s)cannot keep the calls in a file in absent.*status 1")
