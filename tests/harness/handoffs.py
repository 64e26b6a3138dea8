# SPDX-License-Identifier: GPL-2.0
"""A recording with handed-off work, which the tests of several views share."""

from tests.harness.recordings import Recording


def handed_off():
    """fsync takes 6.106 ms. It waits for a disk, then for a kworker, then for a CPU."""
    recording = Recording(follows=1)
    save, idle = recording.task("save", 181), recording.task("swapper/1", 0, cpu=1)
    worker, hog = recording.task("kworker/1:0", 33, cpu=1), recording.task("hog", 99)
    with save.call("fsync"):
        with save.call("submit_bio"):
            save.work(2000)
            bio = save.hand_off("block", "end_bio")
            save.work(1000)
        with save.call("wait_for_io"), save.asleep():
            save.work(5_000_000)
            with idle.interrupt():
                idle.take_up(bio)
                with idle.call("end_bio"):
                    idle.work(1000)
                    work = idle.hand_off("workqueue", "end_io_work")
                    idle.work(2000)
            worker.leaf("other_work", 20_000)
            worker.take_up(work)
            with worker.call("end_io_work"):
                worker.leaf("convert", 1_000_000)
            worker.wakes(save, ["try_to_wake_up", "autoremove_wake_function", "__wake_up",
                                "end_io_work", "worker_thread"])
            save.work(80_000)
            save.part(save, "device", 5_003_000, ["__schedule", "io_schedule", "wait_for_io"])
            worker.part(save, "running", 1_020_000, ["end_io_work", "worker_thread"])
            save.part(save, "runnable", 80_000, behind=hog)
    return recording
