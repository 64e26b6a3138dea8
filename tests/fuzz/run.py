# SPDX-License-Identifier: GPL-2.0
"""Fuzz each of the CLI's parsers with libFuzzer, under ASan and UBSan."""

import argparse
import gzip
import os
import re
import subprocess
import sys

from tests.harness import BUILD, ROOT, TESTS, launch
from tests.harness.fixtures import everything, in_chunks
from tests.harness.results import Results

FOLDER = BUILD / "fuzz"
MOST_BYTES = 4096
SECONDS_PER_INPUT = 20
# An empty array ends at NULL + 0, which only clang's checker objects to.
HARMLESS = r"(?s)[^\n]*applying zero offset to null pointer.*?SUMMARY[^\n]*\n"
EPILOG = """\
What a parser has learned stays in build/fuzz/PARSER for the next run. An input that fails is saved
there too, and the command that repeats the failure is printed.

examples:
  make fuzz
  make fuzz ARGS='--seconds 600 recording'
"""


def packed(text):
    return [text, gzip.compress(text, mtime=0), text.decode().encode("utf-16")]


def samples(pattern):
    """Whole lines from the start of each file, few enough that a change to any of them tells."""
    texts = [path.read_bytes()[:MOST_BYTES // 2].rpartition(b"\n")[0] + b"\n"
             for path in sorted(TESTS.glob(f"cli/data/{pattern}"))]
    return texts + packed(texts[0])


def recordings():
    return [everything().bytes(), b"".join(in_chunks()),
            *(path.read_bytes()[:MOST_BYTES] for path in TESTS.glob("recordings/*.data"))]


def folded():
    made = [subprocess.run([BUILD / "ktrail", "export", "--format", "folded", "-"],
                           input=source, capture_output=True).stdout
            for source in (everything().bytes(), *samples("perf-*"))]
    return [*filter(None, made), *packed(b"a;b_[k];c_[j];d_[i];--;e_[w] 1.5\n"), b"a;b 1 2\n"]


def logs():
    prefixes = [b"> ", b"<4>[ 1.5][ T7] ", b"4,1,2,-;", b"Dec 29 10:06:52 a kernel: ",
                b"kern  :warn  : [Dec29 10:06] ", b"2026-12-29T10:06:52 "]
    texts = samples("dmesg-*")
    return texts + [re.sub(rb"(?m)^\[.*?\] ", prefix, texts[0]) for prefix in prefixes]


def listings():
    return [*samples("listing-*"), b"\t8 bytes in 1 allocations from stack\n\t\tf+0x1 [a]\n",
            b"  waker: a 1\n  f\n  --  --\n  g\n  target: b 2\n    5\n", b"\n  f+1\n\n  g+2\n"]


def expressions():
    source = (TESTS / "unit/test_values.c").read_bytes()
    found = [text.replace(b'\\"', b'"')
             for text in re.findall(rb'"([ARKI] (?:\\.|[^"])*)"', source)]
    return [*found, b"\n".join([b"--args", b"--errors", *found[:30]])]


def perf_maps():
    many = b"".join(b"%x 30 f%d\n" % (0x20 * i, i) for i in range(300))
    return [b"0x1000 0x20 int a.b(long, int)\r\n1010 8 La/B;::run\nbad\n", many]


def lessons():
    return [path.read_bytes() for path in sorted(ROOT.glob("lessons/*.lesson"))]


def words():
    return [b"1.5ms", b"2h", b"64K", b"0,4-7", b"12,13", b"cat,dog", b"ext4:ext4_*", b"sys:read",
            b"u:/bin/cat:main", b"\1count\0\0\0\1\0\2\x40\0\0\0"]


# The program, its seeds, and the sources whose strings make its dictionary.
PARSERS = {
    "recording": ("recording", recordings, ""),
    "perf": ("text", lambda: samples("perf-*"), "import/perf*.c"),
    "folded": ("text", folded, "import/folded.c"),
    "graph": ("text", lambda: samples("graph-*"), "import/graph*.c"),
    "ftrace": ("text", lambda: samples("ftrace-*"), "import/ftrace.c import/graph_[cl]*.c"),
    "dmesg": ("text", logs, "import/kernel_log.c import/text/prefix.c"),
    "bpftrace": ("text", lambda: samples("bpftrace-*"), "import/bpftrace.c import/symbol.c"),
    "listing": ("text", listings, "import/listing.c import/symbol.c"),
    "expression": ("expression", expressions, "values/[et]*.c"),
    "perf-map": ("perf_map", perf_maps, ""),
    "lesson": ("lesson", lessons, "learn/[efl]*.c"),
    "word": ("word", words, ""),
}


def prepare(name):
    _, seeds, sources = PARSERS[name]
    corpus = FOLDER / name / "corpus"
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds()):
        (corpus / f"seed-{number}").write_bytes(seed)
    tokens = {token for pattern in sources.split() for path in ROOT.glob(f"user/{pattern}")
              for token in re.findall(r'"[ !#-\[\]-~]{1,24}"', path.read_text())}
    (FOLDER / name / "tokens").write_text("\n".join(sorted(tokens | {'"18446744073709551615"'})))
    return corpus


def fuzz(results, name, args):
    corpus, program = prepare(name), FOLDER / "bin" / PARSERS[name][0]
    done = subprocess.run(
        [program, f"-max_total_time={args.seconds}", f"-seed={args.seed}", f"-max_len={MOST_BYTES}",
         f"-timeout={SECONDS_PER_INPUT}", "-close_fd_mask=3", "-entropic=0",
         f"-dict={corpus.parent}/tokens", f"-artifact_prefix={corpus.parent}/", corpus],
        env=os.environ | {"CMOCKA_TEST_ABORT": "1", "UBSAN_OPTIONS": "print_stacktrace=1"},
        stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, errors="replace")
    log = re.sub(HARMLESS, "", done.stderr)
    ending = re.search(r"#(\d+)\s+DONE\s+cov: (\d+)", done.stderr)
    if ending and not done.returncode and "runtime error" not in log:
        results.add("fuzz", f"{name}: {int(ending[1]):,} inputs, {int(ending[2]):,} edges",
                    "passed")
        return
    report = re.sub(r"(?m)^(#\d+\t|\tNEW_FUNC|INFO:|Base64|.* in fuzzer::).*\n", "", log)
    saved = re.findall(r"Test unit written to (.*)", done.stderr)
    results.add("fuzz", name, "failed", report[:6000] + "".join(
        f"\nTo repeat it: KTRAIL_FUZZ_SAVE=input {program} {path}" for path in saved))


def main():
    parser = argparse.ArgumentParser(prog="tests/fuzz/run", description=__doc__, epilog=EPILOG,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parsers", nargs="*", metavar="|".join(PARSERS))
    parser.add_argument("--seconds", type=int, default=60, help="for each (default: %(default)s)")
    parser.add_argument("--seed", type=int, default=1, help="(default: %(default)s)")
    args = parser.parse_args()
    if args.seconds < 1:
        parser.error("--seconds is at least 1")
    for name in set(args.parsers) - set(PARSERS):
        parser.error(f"there is no parser '{name}'")
    results = Results(True)
    if launch.make(results, "user", "fuzzers"):
        for name in args.parsers or PARSERS:
            fuzz(results, name, args)
    return results.finish()


if __name__ == "__main__":
    sys.exit(main())
