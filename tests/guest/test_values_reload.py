# SPDX-License-Identifier: GPL-2.0
"""Values of a module that is replaced by another build while it is traced."""

import os
from pathlib import Path

from tests.guest.test_values import by_function, flat, script
from tests.harness.guest import GuestTest, ktrail, needs, slow
from tests.harness.process import run, wait_until

MODULE = "ktrail_edited_x"
POKE = f"{MODULE}:edited_poke"


@needs("DEBUG_INFO")
class Reload(GuestTest):
    def setUp(self):
        """The first build is in this folder. Neither has BTF, like most that are built by hand."""
        super().setUp()
        Path("elsewhere").mkdir()
        for edition, path in (1, f"{MODULE}.ko"), (2, "elsewhere/new.ko"):
            name = f"ktrail_edited_{edition}"
            code = Path(f"/lib/modules/{os.uname().release}/extra/{name}.ko").read_bytes()
            Path(path).write_bytes(code.replace(name.encode(), MODULE.encode())
                                   .replace(b".BTF\0", b".btf\0"))
        self.addCleanup(self.unload, MODULE)
        run("insmod", f"{MODULE}.ko")

    def call(self):
        Path(f"/sys/module/{MODULE}/parameters/call").write_text("1")

    def reload(self, path):
        run("sh", "-c", f"rmmod {MODULE} && insmod {path}")

    @needs("KALLSYMS_ALL")
    def test_each_build_is_read_with_its_own_types_from_its_init_function_on(self):
        session = self.session(POKE, "sys:sync", "-A", "edited_poke@unit->number", "-R",
                               "edited_current->number", "--if", "edited_poke@unit->number > 6")
        self.call()
        self.reload("elsewhere/new.ko")
        os.sync()
        self.reload(f"{MODULE}.ko")
        recording = session.stop()
        self.assertEqual([list(call["values"].values()) for call in recording.calls()],
                         [[7, 7, 7], [8, 8, 8], [0, 8], [7, 7, 7]])
        self.assertNotIn("warning", recording.stderr)

    @slow
    def test_a_command_may_name_the_next_build(self):
        Path(f"{MODULE}.ko").unlink()
        recording = self.record(POKE, "-A", "unit->number", command=[
            "sh", "-c", f"{script(MODULE)}; rmmod {MODULE}; insmod elsewhere/new.ko"])
        self.assertEqual([values["unit->number"]
                          for values in by_function(recording)["edited_poke"]], [None, 8])

    def test_a_standing_hook_marks_what_it_cannot_read(self):
        ktrail("hook", "add", POKE, "-A", "unit->number")
        ktrail("hook", "add", f"{MODULE}:edited_call", "--if", "text == NULL")
        self.call()
        self.reload("elsewhere/new.ko")
        self.call()
        self.reload(f"{MODULE}.ko")
        done = ktrail("trace", "--no-follow", "--no-stack")
        tree = flat(done.stdout)
        self.assertEqual(tree.count("edited_poke(unit->number=7) = 7;"), 2, tree)
        self.assertEqual(tree.count("edited_poke(unit->number=<stale>) = <stale>;"), 2, tree)
        self.assertIn("edited_call(if=<stale>)", tree)
        self.assertIn("another build", done.stderr)

    @slow
    def test_a_load_goes_on_without_a_stopped_reader_which_catches_up(self):
        session = self.session(POKE, "-A", "unit->number")
        with session.reader_stopped():
            self.reload("elsewhere/new.ko")
            os.replace("elsewhere/new.ko", f"{MODULE}.ko")
        wait_until(lambda: self.call() or "number=8" in ktrail(
            "tree", session.path, status=None).stdout, "the new types are in")
        found = [values["unit->number"] for values in by_function(session.stop())["edited_poke"]]
        self.assertEqual((found[0], found[-1], set(found)), (None, 8, {None, 8}))
