# SPDX-License-Identifier: GPL-2.0
"""The lessons on a real kernel: each finds all its calls, and leaves nothing behind."""

import os
import re
import signal
import textwrap
from pathlib import Path

from tests.harness.guest import (LINUX, SYSCALL_PREFIX, GuestTest, configured, hooked, ktrail,
                                 needs, slow)
from tests.harness.process import run, wait_until

TYPED = configured("DEBUG_INFO_BTF")
CALL = re.compile(r"(?m)^(?: *[\d.]+ \w?s| {10})  [│├└ ]*([\w.:]*\(.*)$")

# Without that option, mount(8) gets in its own way: it keeps the loop device open for writing.
with_disk = needs("EXT4_FS", "BLK_DEV_LOOP", *["BLK_DEV_WRITE_MOUNTED"] * (LINUX >= (6, 8)))

MESSY = """\
title: Leaves a mess
setup: mkdir here && mount -t tmpfs mess here && mount -t tmpfs mess {folder}/point
setup: setsid sleep 987654 &
setup: {setup}
run: {run}
cleanup: touch {folder}/cleaned
scene: Reading
call: sys:read
"""


class Lessons(GuestTest):
    def learn(self, name, *patterns):
        """The patterns must match calls, in this order. Nothing on stderr means no surprises.

        Returns the text in one column.
        """
        done = ktrail("learn", name, "--save", "lesson.data", env=os.environ | {"COLUMNS": "99"})
        self.assertEqual(done.stderr, "", done.stdout)
        calls = "\n".join(CALL.findall(done.stdout)).replace(SYSCALL_PREFIX, "sys_")
        self.assertRegex(calls, "(?s)" + ".*".join(filter(None, patterns)))
        return done.stdout

    def assertBeside(self, name, left, right):
        """In the run that learn() has saved, these calls stand in the first and a later column."""
        text = ktrail("learn", name, "--from", "lesson.data",
                      env=os.environ | {"COLUMNS": "150"}).stdout
        self.assertRegex(text, rf"(?m)^[^┊\n]*{left}\(.*┊")
        self.assertRegex(text, rf"┊.*{right}\(")

    def assertHandedOff(self, text, via, callback, place=".*"):
        self.assertRegex(" ".join(text.split()),
                         rf"In {place}, [\d.]+ \w?s after \S+ handed it off \({via}\) "
                         rf"[\d.]+ \w?s {callback}")

    def test_sysfs(self):
        cpus = Path("/sys/devices/system/cpu/online").read_text().strip()
        self.learn("sysfs", r"sys_read\(fd=3", "seq_read_iter", "show_cpus_attr",
                   TYPED and "attr->show=show_cpus_attr, attr->store=NULL",
                   rf'{{buf="{cpus}\\n"}}', r"sys_read\(fd=3\) = 0")

    @slow
    def test_open(self):
        self.learn("open", r'"notes/today", flags=0x0\) = 3', TYPED and 'name="notes"',
                   r"fd_install\(fd=3", r'"notes/tomorrow"\) = -ENOENT', "simple_lookup")

    @slow
    @with_disk
    def test_read_and_the_commands_that_it_prints(self):
        text = self.learn("read", 'buf="Once upon a time', "page_cache_sync_ra", "submit_bio",
                          'buf="Once upon a time', "ext4_file_read_iter")
        if Path("/sys/kernel/btf/ext4").exists():
            block, sector = re.search(r"(?s)on_disk=(\d+).*?sector=(\d+)", text).groups()
            self.assertEqual(int(sector), 8 * int(block))
        wait_until(lambda: not list(Path("/sys/block").glob("loop*/loop")), "the disk is free")
        script = re.search(r"See it for yourself\n(?:\S.*\n)+\n((?:    .*\n)+)", text)[1]
        self.assertRegex(run("sh", "-ec", textwrap.dedent(script)).stdout,
                         r"(?s)page_cache_sync_ra.*submit_bio.*Once upon a time")

    @slow
    @with_disk
    def test_write(self):
        text = self.learn("write", r'buf="Dear diary\\n", count=11\) = 11', "ext4_da_write_end",
                          "ext4_mb_new_blocks", "submit_bio", "loop_queue_rq", "ext4_end_bio",
                          "jbd2_complete_transaction", "journal_submit_commit_record")
        self.assertHandedOff(text, "block", "ext4_end_bio")
        self.assertHandedOff(text, "workqueue", "ext4_end_io_rsv_work", r"kworker\S+ \S+")
        self.assertBeside("write", "jbd2_complete_transaction", "jbd2_journal_commit_transaction")
        if TYPED:
            block, sector = re.search(r"(?s)new_blocks.*? = (\d+).*?sector=(\d+)", text).groups()
            self.assertEqual(int(sector), 8 * int(block))

    @slow
    def test_fork(self):
        self.learn("fork", r"kernel_clone\(\) = (?P<child>\d+)", "copy_page_range", "schedule_tail",
                   r"do_exit\(code=0x700", r"do_notify_parent\(sig=17", r"wait4\(\) = (?P=child)\b")

    @slow
    def test_exec(self):
        text = self.learn("exec", r'sys_execve\(filename="./hello"\) = 0', "load_script",
                          'name="/bin/sh"', "load_elf_binary", "begin_new_exec", "vm_mmap_pgoff")
        self.assertIn("\n    hello from ./hello\n", text)

    def test_fault(self):
        text = self.learn("fault", "address=0x200000000", "address=0x200100000",
                          "new_anon_rmap", "ptep_clear_flush", "new_anon_rmap", "0x200100000")
        self.assertEqual(re.findall(r"In (fault-\w+)", text),
                         ["fault-parent", "fault-parent", "fault-child", "fault-parent"])

    @slow
    def test_pipe(self):
        self.learn("pipe", r'= 5 {buf="hello"}', r"schedule\(\)\n\(asleep\)", "pipe_write",
                   "try_to_wake_up", TYPED and '"pipe-reader"')
        self.assertBeside("pipe", "pipe_read", "pipe_write")

    def test_switch(self):
        text = self.learn("switch", "dequeue_task_fair", TYPED and '"ping", next="pong", state=1',
                          "finish_task_switch", "task_tick_fair", "resched_curr",
                          TYPED and '"spin-a", next="spin-b", state=0', "finish_task_switch")
        self.assertIn("In a hardirq on top of spin-a", text)
        self.assertBeside("switch", "sched_switch", r"finish_task_switch\S*")

    def test_interrupt(self):
        text = self.learn("interrupt", r"schedule_timeout\(ticks=\d+\??\) = 0", "nr=1",
                          "run_timer_softirq", "process_timeout", TYPED and '"irq-sleeper"')
        self.assertIn("In a hardirq on top of irq-spinner", text)

    def test_futex(self):
        self.learn("futex", r"op=128, val=2\) = 0", r"\(asleep\)", r"op=129, val=1\) = 1",
                   "try_to_wake_up", r"op=129, val=1\) = 0", r"val=2\) = -EAGAIN")
        self.assertBeside("futex", "futex_wait", "futex_wake")

    def test_thread(self):
        text = self.learn("thread", r"kernel_clone\(\S*\) = (?P<id>\d+)", r"futex\(val=(?P=id)\)",
                          "sys_exit", r"futex_wake\(\) = 1", "release_task")
        self.assertRegex(text, r"(?s)the threads \d+ and (\d+)\n.*In thread-second \[\1\]")

    @slow
    @needs("AIO")
    def test_deferred(self):
        text = self.learn("deferred", "vfs_fsync", "sock_close", "sock_free_inode")
        self.assertHandedOff(text, "hrtimer", "timerfd_tmrproc")
        self.assertHandedOff(text, "workqueue", "aio_fsync_work", r"kworker\S+ \S+")
        self.assertHandedOff(text, "task_work", "____fput", r"ktrail \S+")
        self.assertHandedOff(text, "rcu", "i_callback")

    @slow
    @with_disk
    def test_reclaim(self):
        text = self.learn("reclaim", r"^shrink_\w+\(\) = 1", "__remove_mapping", "free_unref",
                          r"shrink_\w+\(\) = 0", "filemap_fault", "submit_bio")
        self.assertIn("it is gone\n    after reclaim the dirty page is still in memory\n", text)

    @slow
    def test_signal(self):
        text = self.learn("signal", r"sys_kill\(pid=\d+, sig=10\) = 0", "get_signal",
                          "rt_sigreturn", r"do_exit\(code=15\??\)  never returns")
        self.assertIn("    caught it\n    status 143\n", text)

    def test_tcp(self):
        text = self.learn("tcp", r"connect\(fd=\d+\) = 0", "state=2", TYPED and "syn=1, ack=0",
                          "tcp_conn_request", TYPED and "syn=1, ack=1", "state=1",
                          "tcp_v4_syn_recv_sock", r"len=5\) = 5", r"recvfrom\(fd=\d+\) = 5")
        self.assertHandedOff(text, "packet", "tcp_v4_rcv")
        self.assertBeside("tcp", "tcp_connect", "tcp_conn_request")

    @slow
    def test_a_changed_copy_runs_by_its_path_and_again_from_its_recording(self):
        text = ktrail("learn", "--print", "sysfs").stdout.replace("/online", "/possible")
        Path("my lesson").write_text(text.replace("= attr->name", "= attr->nmae"))
        done = ktrail("learn", "my lesson", "--save", "x.data", "-o", "-", "-o", "x.html")
        self.assertIn('filename="/sys/devices/system/cpu/possible"', done.stdout)
        if TYPED:
            self.assertRegex(done.stderr, r"my lesson:\d+: 'name' is left out: .*nmae")
        self.assertRegex(Path("x.html").read_text(),
                         r"/linux/v\d+\.\d+[.\d]*/A/ident/show_cpus_attr")
        self.assertEqual(CALL.findall(ktrail("learn", "my lesson", "--from", "x.data").stdout),
                         CALL.findall(done.stdout))


class Cleanup(GuestTest):
    def start(self, setup="true", run="head /proc/uptime"):
        for name in "point", "scratch":
            os.mkdir(name)
        Path("messy").write_text(MESSY.format(folder=self.folder, setup=setup, run=run))
        self.mounts = Path("/proc/mounts").read_text()
        return self.spawn("env", f"TMPDIR={self.folder}/scratch", "ktrail", "learn", "messy",
                          "-o", "out.html")

    def assertTidy(self):
        self.assertTrue(Path("cleaned").exists())
        self.assertEqual(os.listdir("scratch"), [])
        self.assertEqual(Path("/proc/mounts").read_text(), self.mounts)
        self.assertNotIn("98765", run("sh", "-c", "cat /proc/[0-9]*/cmdline; true").stdout)
        wait_until(lambda: f"{SYSCALL_PREFIX}read" not in hooked(), "the hooks are gone")

    def interrupt(self, where):
        process = self.start(**{where: f"touch {self.folder}/begun; sleep 987655"})
        wait_until(Path("begun").exists, "the lesson has begun")
        os.killpg(process.pid, signal.SIGINT)
        self.assertEqual((process.communicate()[1], process.returncode), ("", 130))
        self.assertFalse(Path("out.html").exists())
        self.assertTidy()

    def test_ctrl_c_during_the_workload(self):
        self.interrupt("run")

    @slow
    def test_ctrl_c_during_the_setup(self):
        self.interrupt("setup")

    @slow
    def test_at_the_end(self):
        process = self.start()
        self.assertEqual((process.communicate()[1], process.returncode), ("", 0))
        self.assertTidy()

    @slow
    def test_a_child_from_before_is_not_the_lesson_s(self):
        self.assertIn("show_cpus_attr",
                      run("bash", "-c", "exec ktrail learn sysfs > >(cat)").stdout)

    @slow
    def test_a_failed_setup_is_shown(self):
        process = self.start(setup="ls /nowhere")
        self.assertRegex(process.communicate()[1],
                         r"'setup:' of messy failed with status 2\n.*nowhere")
        self.assertEqual(process.returncode, 1)
        self.assertTidy()
