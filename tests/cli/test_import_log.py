# SPDX-License-Identifier: GPL-2.0
"""The call traces in a kernel's log as an input."""

import re

from tests.harness.formats import DATA, FormatTest

TASK = "CPU: 2 PID: 4674 Comm: my worker Tainted: G           O       6.1.0 #1\n"
OOPS = f"""\
BUG: kernel NULL pointer dereference, address: 0000000000000000
Oops: 0002 [#1] PREEMPT SMP NOPTI
{TASK}RIP: 0010:crash+0x5/0x20 [demo]
Code: 48 89 e5
Call Trace:
 <IRQ>
 ? __die+0x23/0x70
 tick+0x1/0x40
usb 1-1: new device number 2
 asm_sysvec_apic_timer_interrupt+0x1a/0x20
 </IRQ>
 <TASK>
RIP: 0010:spin+0xf/0x20
RSP: 0018:ffffc90000013ea8 EFLAGS: 00000202
 kthread+0xce/0xf0
 </TASK>
Modules linked in: demo(O)
---[ end trace 0000000000000000 ]---
RIP: 0010:crash+0x5/0x20 [demo]
"""
CRASH = "my worker;kthread;spin;asm_sysvec_apic_timer_interrupt;tick;demo:crash"


def real(name):
    return (DATA / f"dmesg-{name}.txt").read_text()


class KernelLog(FormatTest):
    def test_a_warning(self):
        [found] = self.jsonl(real("warning"))
        self.assertEqual([found[key] for key in ("comm", "tid", "cpu")], ["worker", 4674, 2])
        for text in real("warning"), re.sub(r"(?m)^\[.*?\] ", "", real("warning")):
            self.assertEqual(self.stacks(text), {"worker;kthread;demo:demo_work;demo:demo_wait": 1})
            self.assertIn("passed over 2 lines", self.said)

    def test_every_cpu_and_every_task(self):
        self.assertEqual([stack.split(";")[::len(stack.split(";")) - 1]
                          for stack in self.stacks(real("all-cpus"))],
                         [["sh", "dump_stack_lvl"], ["swapper/1", "pv_native_safe_halt"]])
        stacks = self.stacks(real("tasks"))
        self.assertEqual(sum(stacks.values()), real("tasks").count("Call Trace:"))
        self.assertIn("busybox;entry_SYSCALL_64_after_hwframe;do_syscall_64;__do_sys_wait4;"
                      "kernel_wait4;do_wait;schedule;__schedule", stacks)

    def test_an_oops_in_an_interrupt_lends_nothing_to_the_next_trace(self):
        for heading in f"{TASK}Call Trace:\n", "backtrace:\n":
            self.assertEqual(self.stacks(f"{OOPS}{heading} panic+0x1/0x2\n", "--group=none"),
                             {CRASH.partition(";")[2]: 1, "panic": 1})

    def test_the_innermost_frame_comes_once(self):
        warnings = ["WARNING: CPU: 2 PID: 4674 at a.c:88 f+0x22/0x40\n",
                    "WARNING: a.c:88 at f+0x22/0x40, CPU#2: worker/4674\n"]
        for warning in warnings:
            for rest in ["Call Trace:\n", "RIP: 0010:f+0x22/0x40\nCall Trace:\n ? f+0x22/0x40\n",
                         "pc : f+0x22/0x40\nlr : g+0x1/0x8\nCall trace:\n f+0x22/0x40 (P)\n"]:
                self.assertEqual(self.stacks(f"{warning}{TASK}{rest} g+0x1/0x8\n"),
                                 {"my worker;g;f": 1}, rest)

    def test_forms_of_a_frame(self):
        for frame, name in [("[<ffffffff81001000>] f+0x1/0x2", "f"), ("f.cold+0x1/0x2", "f.cold"),
                            ("[<ffffffff81001000>] ? f+0x1/0x2", None),
                            ("[c000000001003d20] [c000000000010000] f+0x1/0x2", "f"),
                            ("f+0x1/0x2 [ext4 0123456789abcdef]", "ext4:f"),
                            ("f+0x1/0x2 fs/a.c:12", "f"), ("f fs/a.h:3 [inline]", "f_[i]"),
                            ("f (fs/a.c:12) ext4", "f"), ("0xffffffffc0001000", "[unknown]")]:
            self.assertEqual(self.stacks(f"Call Trace:\n {frame}\n g+0x1/0x2\n"),
                             {f"g;{name}" if name else "g": 1}, frame)

    def test_tasks_that_log_at_once_are_told_apart(self):
        text = "".join(f"[   1.0][{caller:>6}] {line}\n"
                       for line in OOPS.splitlines() for caller in ("T7", "C7"))
        self.assertEqual(self.stacks(text), {CRASH: 2})

    def test_the_stacks_of_proc(self):
        text = "".join(f"[<0>] {name}+0x1/0x2\n" for name in [
            "f", "entry_SYSCALL_64_after_hwframe", "g", "ret_from_fork", "ret_from_fork_asm",
            "h", "ret_from_fork", "h", "ret_from_fork"])
        self.assertEqual(self.stacks(text), {"entry_SYSCALL_64_after_hwframe;f": 1,
                                             "ret_from_fork_asm;ret_from_fork;g": 1,
                                             "ret_from_fork;h": 2})

    def test_a_trace_far_into_a_log(self):
        for prefix, lines in ("Dec 29 10:06:52 web1 kernel: ", 40_000), ("", 1000):
            text = re.sub("(?m)^(?=.)", prefix, "usb 1-1: new device number 2\n" * lines + OOPS)
            self.assertEqual(self.stacks(text), {CRASH: 1})

    def test_a_log_without_one(self):
        self.assertIn("a kernel's log, but holds no call traces",
                      self.refusal("[    1.000000] usb 1-1: new device number 2\n"))
