# SPDX-License-Identifier: GPL-2.0
"""Recordings with handed-off work, which the tests of several views share."""

from tests.harness.recordings import BREAK, EXIT, FATES, GAP, STATES, VIAS, Recording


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


def at_random(chance, steps, **facts):
    """Three tasks call, hand off, wait and lose events in any order. Returns its calls too."""
    recording = Recording(follows=1, **facts)
    tasks = [recording.task(f"task{number}", number, cpu=number) for number in (1, 2, 3)]
    calls = 0
    for _ in range(steps):
        task, other = chance.choices(tasks, k=2)
        link = max(1, recording.links - chance.randrange(4))
        recording.now += chance.choice([0, 10, 1000, 1000, -5])
        task.context = chance.choice(["task"] * 5 + ["softirq"])
        action = chance.random()
        if action < 0.3:
            if action < 0.15:
                task.take_up(link)
            task.enter(chance.choice(["fa", "fb", "fc"]), args={"object": link})
            calls += 1
        elif action < 0.7:
            if task.depths[task.context]:
                task.leave(lost=action < 0.31)
        elif action < 0.85:
            task.hand_off(chance.choice(VIAS))
        elif action < 0.89:
            recording.fate(link, chance.choice(FATES), recording.links)
        elif action < 0.9:
            task.mark(chance.choice([GAP, EXIT, BREAK]), 0)
        else:
            with task.asleep():
                task.work(1000)
                other.wakes(task, chance.choice([None, [], ["wake_up_process"]]))
                other.part(task, chance.choice(STATES), chance.choice([5, 2000, 2**64 - 1]),
                           behind=task)
    return recording, calls
