# SPDX-License-Identifier: GPL-2.0
"""Runs the make commands of a guest's DKMS on the host, where the compiler is not emulated.

Both sides see the same headers and compiler. The guest leaves DKMS's build folder and arguments
in a folder under /out, and gets back the output, the exit status, the module and its symbols.
"""

import contextlib
import hashlib
import shutil
import subprocess
import threading

# Goes before the real make on the guest's PATH.
MAKE = r"""#!/bin/sh
case "$*" in *" M=/var/lib/dkms/"*) ;; *) exec /usr/bin/make "$@" ;; esac
job=$(mktemp -d /out/relay/XXXXXX)
for word; do
    case $word in
    M=*) folder=${word#M=} ;;
    /lib/modules/*) readlink -f "$word" ;;
    *) echo "$word" ;;
    esac
done >"$job/arguments"
tar -C "$folder" --exclude=make.log --exclude='*.ko*' -cf "$job/source.tar" .
touch "$job/asked"
until [ -e "$job/answered" ]; do sleep 1; done
cp -r "$job/result/." "$folder"
cat "$job/output"
exit "$(cat "$job/status")"
"""


def _answer(job, builds):
    arguments = (job / "arguments").read_text().splitlines()
    source = job / "source"
    source.mkdir()
    subprocess.run(["tar", "-C", source, "--no-same-owner", "-xf", job / "source.tar"], check=True)
    content = [(str(path.relative_to(source)), path.read_bytes())
               for path in sorted(source.rglob("*")) if path.is_file()]
    # The same input goes to the same folder, where kbuild finds little left to do.
    folder = builds / hashlib.sha256(repr((arguments, content)).encode()).hexdigest()[:16]
    if not folder.exists():
        source.rename(folder)
    done = subprocess.run(["env", "-u", "MAKEFLAGS", "make", f"M={folder}", *arguments],
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    (job / "result").mkdir()
    for built in [*folder.glob("*.ko"), *folder.glob("Module.symvers")]:
        shutil.copy(built, job / "result")
    (job / "output").write_bytes(done.stdout)
    (job / "status").write_text(str(done.returncode))


@contextlib.contextmanager
def serving(jobs, builds):
    def serve():
        while not stop.wait(0.2):
            for asked in jobs.glob("*/asked"):
                asked.unlink()
                try:
                    _answer(asked.parent, builds)
                finally:
                    asked.with_name("answered").touch()

    jobs.mkdir()
    builds.mkdir(exist_ok=True)
    stop = threading.Event()
    server = threading.Thread(target=serve)
    server.start()
    try:
        yield
    finally:
        stop.set()
        server.join()
