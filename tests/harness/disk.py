# SPDX-License-Identifier: GPL-2.0
"""A disk in memory whose every request takes a known time."""

from pathlib import Path

from tests.harness.process import run, wait_until

DEVICE = "/dev/nullb0"


def slow_disk(test, delay_ns, filesystem=False):
    """Returns the device, or the folder where an ext4 on it is mounted."""
    test.load("null_blk", nr_devices=0)
    Path("config").mkdir()
    run("mount", "-t", "configfs", "none", "config")
    test.addCleanup(run, "umount", test.folder / "config")
    folder = test.folder / "config/nullb/nullb0"
    folder.mkdir()
    test.addCleanup(folder.rmdir)
    for name, value in {"size": 16, "memory_backed": 1, "irqmode": 2, "completion_nsec": delay_ns,
                        "power": 1}.items():
        (folder / name).write_text(str(value))
    wait_until(Path(DEVICE).exists, "the disk is there")
    if not filesystem:
        return DEVICE
    run("mkfs.ext4", "-q", "-b4096", "-N16", "-Enodiscard,lazy_itable_init=0,lazy_journal_init=1",
        "-J", "size=4", DEVICE)
    mounted = test.folder / "disk"
    mounted.mkdir()
    run("mount", DEVICE, mounted)
    test.addCleanup(run, "umount", mounted)
    return mounted
