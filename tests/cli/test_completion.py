# SPDX-License-Identifier: GPL-2.0
"""Presses Tab in real shells."""

import os
import pty
import re
import select
import shutil
import subprocess
from pathlib import Path

from tests.harness import KTRAIL, ROOT, TIMEOUT
from tests.harness.cli import CliTest

SCRIPTS = ROOT / "scripts/package"

# Ctrl-T prints the line. The functions come from the host's /proc/kallsyms.
BASH = f"""PS1='ready> '
. {SCRIPTS}/completion.bash
bind -x '"\\C-t": echo "<<$READLINE_LINE>>"'
"""
ZSH = """PS1='ready> '
fpath=($ZDOTDIR $fpath)
autoload -U compinit && compinit -u -D
show() { print -r -- "<<$BUFFER>>" }
zle -N show && bindkey -e && bindkey '^T' show
"""
CASES = {
    "doc": "doctor ",
    "help rep": "help report ",
    "trace --slo": "trace --slower-than ",
    "trace show_cpus_att": "trace show_cpus_attr ",
    "trace 'show_cpus_att": "trace 'show_cpus_attr' ",
    "record -d 5 vfs_read -N show_cpus_att": "record -d 5 vfs_read -N show_cpus_attr ",
    "trace -G vfs_read --only show_cpus_att": "trace -G vfs_read --only show_cpus_attr ",
    "trace sys:getppi": "trace sys:getppid ",
    "list vmlinux:show_cpus_att": "list vmlinux:show_cpus_attr ",
    "learn for": "learn fork ",
    "hook a": "hook add ",
    "hook add show_cpus_att": "hook add show_cpus_attr ",
    "profile -d 1 offc": "profile -d 1 offcpu ",
    "export --format pp": "export --format pprof ",
    "export --format=pp": "export --format=pprof ",
    "tree --fields time,dm": "tree --fields time,dmesg ",
    "tree some": "tree something.data ",
    "tui --frames kernel,j": "tui --frames kernel,jit ",
    "tui some": "tui something.data ",
    "top sys:getppi": "top sys:getppid ",
    "flame --output=some": "flame --output=something.data ",
    "latency ./some": "latency ./something.data ",
    "trace vfs_read -- sha256su": "trace vfs_read -- sha256sum ",
    "doctor some": "doctor some",
}


class Completion(CliTest):
    def read_until(self, terminal, pattern):
        shown = ""
        while not (match := re.search(pattern, shown)):
            self.assertTrue(select.select([terminal], [], [], TIMEOUT)[0], shown)
            shown += os.read(terminal, 65536).decode(errors="replace")
        return match

    def check(self, *shell):
        Path("something.data").touch()
        ours, theirs = pty.openpty()
        env = {"PATH": f"{Path(KTRAIL).parent}:/usr/bin:/bin", "TERM": "xterm",
               "HOME": str(self.folder), "ZDOTDIR": str(self.folder)}
        process = self.enterContext(subprocess.Popen(
            ["setsid", "--ctty", *shell], stdin=theirs, stdout=theirs, stderr=theirs, env=env))
        self.addCleanup(process.kill)
        self.addCleanup(os.close, ours)
        os.close(theirs)
        self.read_until(ours, "ready> ")
        for typed, completed in CASES.items():
            with self.subTest(typed):
                os.write(ours, f"\x15ktrail {typed}\t\x14".encode())
                self.assertEqual(self.read_until(ours, "<<ktrail (.*)>>")[1], completed)

    def test_bash(self):
        Path("rc").write_text(BASH)
        self.check("bash", "--rcfile", "rc")

    def test_zsh(self):
        Path(".zshrc").write_text(ZSH)
        shutil.copy(SCRIPTS / "completion.zsh", "_ktrail")
        self.check("zsh", "--no-globalrcs")
