# SPDX-License-Identifier: GPL-2.0
"""Recordings and awkward names that several tests, and the fuzzers, take as input."""

from tests.harness.recordings import (CUT, GUESSED, JIT, MARK, STRING, UNSIGNED, USER, Error, Frame,
                                      Recording, Value, Word)

# One frame each. All but the last two are safe as they are.
MARKUP = ["a<b>&\"'", "</script><b>&\"", "]]>", "<lambda>", "<!--<script>", "&amp", "%s%n",
          "<img src=x onerror=alert(1)>", "日本語"]
UNSAFE = {b"esc\x1b[31m": r"esc\x1b[31m", b"bad\xff": r"bad\xff"}


def user(name, module="app"):
    return Frame(name, module, USER)


def reads():
    """10,000 ns in all: cat has 8,000, of which 3,000 are off the CPU, and sh has 2,000."""
    recording = Recording(kernel="6.12", host="web1", command="ktrail record", targets="vfs_read",
                          filters="everyone")
    cat, sh = recording.task("cat", 7), recording.task("sh", 8, cpu=1)
    with cat.call("vfs_read", stack=["ksys_read", "do_syscall_64"], args={"count": 5}, retval=5,
                  values={"buf": "hello"}):
        cat.work(1000)
        cat.leaf("rw_verify_area", 500)
        cat.work(500)
        with cat.call(Frame("ext4_read", "ext4")):
            cat.work(1000)
            cat.blocked(3000)
    cat.work(50_000)
    with cat.call("vfs_read", stack=["ksys_read", "do_syscall_64"], args={"count": 9},
                  retval=Error(11, "EAGAIN")):
        cat.work(1500)
        cat.leaf("rw_verify_area", 500)
    with sh.call("vfs_write", stack=["ksys_write", "do_syscall_64"]):
        sh.work(1000)
        sh.leaf("rw_verify_area", 1000)
    return recording


def samples(kind, unit, *stacks, **facts):
    """Each of `stacks` is a weight and then frames, outermost first."""
    recording = Recording(profile=kind, unit=unit, command="ktrail profile", **facts)
    task = recording.task("app", 7)
    for weight, *frames in stacks:
        task.work(1000)
        task.sample(frames[::-1], weight)
    return recording


def everything():
    """What format-1.data holds. ktrail's own writer made that file from this one."""
    recording = Recording(kernel="6.12.0", arch="x86_64", host="guest", command="ktrail record f",
                          targets="f", filters="everyone", profile="cpu", unit="ns", functions=3,
                          wall_offset=10**18, log_offset=-500, cost_inside=20, cost_whole=50)
    cat, dog = recording.task("cat", pid=7), recording.task("dog", pid=8, tid=9, cpu=70)
    for i in range(3):
        with cat.call(Frame("read", "ext4"), stack=[Frame("vfs", offset=9), "sys"], cut=i == 1,
                      args={"n": -i, "p": Word("NULL"), "name": None,
                            "arg4": Value(UNSIGNED, 2**63, flags=GUESSED)},
                      retval=Error(5, "EIO"), values={"name": Value(STRING, text="é", flags=CUT)}):
            cat.blocked(3_000_000)
            dog.leaf("bark", 70, lost=i == 1)
            cat.preempted(400)
            for context in "softirq", "hardirq", "nmi":
                with cat.interrupt(context):
                    cat.leaf("tick")
    recording.gap(4, cpu=1)
    recording.now -= 5000
    dog.sample([Frame("grow", "app", USER, file="list.c", line=9, inlined=True),
                Frame("run", space=JIT), Frame("-", space=MARK)], weight=2**40, count=2)
    recording.now += 9000
    dog.rename("wolf")
    dog.enter("do_exit")
    dog.exit()
    cat.enter("wait")
    recording.lost |= {"ring": 4, "user_stack": 1}
    recording.remarks = "a warning\n"
    return recording


def in_chunks():
    """Four chunks of events, each with one whole call, inside a call that spans them all."""
    recording = Recording()
    cat = recording.task()
    with cat.call("main"):
        for i in range(4):
            recording.flush()
            cat.leaf(f"f{i}", 10 + i)
    return recording.pieces()
