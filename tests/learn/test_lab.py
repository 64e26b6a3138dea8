# SPDX-License-Identifier: GPL-2.0
"""The lab's archive, as a student gets it: unpacked elsewhere, and started without root."""

import os
import shutil
import subprocess
import tarfile
import tempfile
import unittest
from pathlib import Path

from vm.host import ROOT

NOBODY = 65534
LESSONS = sorted(path.stem for path in (ROOT / "lessons").glob("*.lesson"))
HOMEWORK = """\
for file in *.lesson; do
    ktrail learn ./$file -o ${file%.lesson}.html
    echo "$file: $?"
done 2>&1
"""


class Lab(unittest.TestCase):
    def test_every_lesson_runs_from_its_shared_file(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory(suffix=" a,b")))
        archive, lab = folder / "lab.tar.gz", folder / "ktrail-lab"
        subprocess.run([ROOT / "scripts/lab", "-k", os.environ["KERNEL"], "-o", archive],
                       check=True)
        self.assertLess(archive.stat().st_size, 30 << 20)
        with tarfile.open(archive) as tar:
            tar.extractall(folder)
        (lab / "share/homework").write_text(HOMEWORK)
        student = {} if os.geteuid() else {"user": NOBODY, "group": NOBODY, "extra_groups": []}
        for path in [folder, *folder.rglob("*")] if student else []:
            shutil.chown(path, NOBODY, NOBODY)

        done = subprocess.run([lab / "start", "sh", "homework"], stdin=subprocess.DEVNULL,
                              text=True, capture_output=True, timeout=900, cwd="/", check=True,
                              **student)
        self.assertEqual(done.stdout.splitlines(), [f"{name}.lesson: 0" for name in LESSONS])
        self.assertIn(">show_cpus_attr</a>", (lab / "share/sysfs.html").read_text())
