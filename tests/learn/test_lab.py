# SPDX-License-Identifier: GPL-2.0
"""The lab's archive, as a student gets it: unpacked elsewhere, and started without root."""

import os
import shutil
import subprocess
import tarfile
import tempfile
import unittest
from pathlib import Path

from scripts.vm.host import ROOT
from tests.harness import NOBODY
from tests.harness.screen import CTRL_C, STARTED, Screen

STUDENT = {} if os.geteuid() else {"user": NOBODY, "group": NOBODY, "extra_groups": []}
TYPED = [("ktrail learn sysfs", "show_cpus_attr"), ("ktrail trace vfs_unlink", STARTED)]
LESSONS = sorted(path.stem for path in (ROOT / "lessons").glob("*.lesson"))
HOMEWORK = """\
for file in *.lesson; do
    ktrail learn ./$file -o ${file%.lesson}.html
    echo "$file: $?"
done 2>&1
"""


class Lab(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory(suffix=" a,b")))
        cls.archive, cls.lab = folder / "lab.tar.gz", folder / "ktrail-lab"
        subprocess.run([ROOT / "scripts/lab", "-k", os.environ["KERNEL"], "-o", cls.archive],
                       check=True)
        with tarfile.open(cls.archive) as tar:
            tar.extractall(folder)
        (cls.lab / "share/homework").write_text(HOMEWORK)
        for path in [folder, *folder.rglob("*")] if STUDENT else []:
            shutil.chown(path, NOBODY, NOBODY)

    def test_it_is_small(self):
        self.assertLess(self.archive.stat().st_size, 30 << 20)

    def test_every_lesson_runs_from_its_shared_file(self):
        done = subprocess.run([self.lab / "start", "sh", "homework"], stdin=subprocess.DEVNULL,
                              text=True, capture_output=True, timeout=900, cwd="/", check=True,
                              **STUDENT)
        self.assertEqual(done.stdout.splitlines(), [f"{name}.lesson: 0" for name in LESSONS])
        self.assertIn(">show_cpus_attr</a>", (self.lab / "share/sysfs.html").read_text())

    def test_the_shell_runs_a_lesson_and_outlives_ctrl_c(self):
        master, slave = os.openpty()
        self.addCleanup(os.close, master)
        with open(slave, "rb", buffering=0):
            lab = self.enterContext(subprocess.Popen([self.lab / "start"], stdin=slave,
                                                     stdout=slave, stderr=slave, **STUDENT))
        self.addCleanup(lab.kill)
        screen = Screen(master)
        screen.until("Start with: ktrail learn sysfs")
        for prompts, (line, shown) in enumerate(TYPED, 1):
            screen.until("lab# ", prompts)
            os.write(master, f"{line}\n".encode())
            screen.until(shown)
        os.write(master, CTRL_C)
        screen.until("lab# ", len(TYPED) + 1)
        os.write(master, b"exit\n")
        screen.to_end()
        self.assertEqual(lab.wait(), 0)
