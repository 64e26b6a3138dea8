# SPDX-License-Identifier: GPL-2.0
"""Builds the QEMU plugin in stores.c, and finds the shared cache lines in what it wrote."""

import bisect
import collections
import json
import os

from scripts.vm import emulator, kernel
from tests.harness import TESTS
from tests.harness.bench import run

ALL_LINES = -1

# The timer tick has shared lines of its own. So a line that only code outside ktrail stores to,
# perhaps at ktrail's request, counts from this many stores for each call.
FREQUENT = 0.1

Store = collections.namedtuple("Store", "cpu ip count")


def plugin(kernel_name, folder):
    """The argument for scripts/guest --plugin. QEMU 9.0 dropped version 1 of the interface."""
    version = 2 if emulator.find(kernel.find(kernel_name).arch).version >= (9, 0) else 1
    run(os.environ.get("CC", "cc"), "-O2", "-Wall", "-Wextra", "-shared", "-fPIC",
        "-D_GNU_SOURCE", f"-DPLUGIN_VERSION={version}", "-o", folder / "stores.so",
        TESTS / "bench/stores.c", "-ldl")
    return f"{folder}/stores.so,out={folder}/stores"


class Symbols:
    def __init__(self, kallsyms):
        rows = (line.split() for line in kallsyms.read_text().splitlines())
        self.text = sorted((int(address, 16), name, module == ["[ktrail]"])
                           for address, kind, name, *module in rows if kind in "tTwW")
        self.addresses = [symbol[0] for symbol in self.text]

    def at(self, ip):
        return self.text[bisect.bisect(self.addresses, ip) - 1]

    def in_ktrail(self, ip):
        return self.at(ip)[2]

    def name(self, ip):
        address, name, in_ktrail = self.at(ip)
        return f"{name}+{ip - address:#x}" + " [ktrail]" * in_ktrail


class Window:
    """The kernel's stores during one run of `ktrail-workload --parallel`."""

    def __init__(self, text, symbols):
        self.symbols = symbols
        self.lines = collections.defaultdict(list)
        for line, *store in json.loads(text):
            self.lines[line].append(Store(*store))
        self.totals = self.lines.pop(ALL_LINES, [])

    def cpus_in_ktrail(self, calls):
        """The CPUs on which ktrail's own code stored at least once for each of so many calls."""
        counts = collections.Counter()
        for store in self.totals:
            counts[store.cpu] += store.count * self.symbols.in_ktrail(store.ip)
        return sorted(cpu for cpu, count in counts.items() if count >= calls)

    def shared(self, calls):
        """The stores to each shared line that ktrail's code writes, or that is written often."""
        return [stores for stores in self.lines.values()
                if any(self.symbols.in_ktrail(store.ip) for store in stores)
                or sum(store.count for store in stores) >= FREQUENT * calls]

    def describe(self, lines):
        """A line of text for each instruction that stores to these, the most frequent first."""
        counts, places = collections.Counter(), collections.defaultdict(set)
        for number, stores in enumerate(lines):
            for store in stores:
                counts[store.ip] += store.count
                places[store.ip].add(number)
        return [f"{count:9,} stores to {len(places[ip]):3} of them by {self.symbols.name(ip)}"
                for ip, count in counts.most_common()]


def windows(folder):
    symbols = Symbols(folder / "kallsyms")
    return [Window(text, symbols) for text in (folder / "stores").read_text().splitlines()]
