# SPDX-License-Identifier: GPL-2.0
"""The numbers of the module's uapi headers, by their names without KTRAIL_."""

import re
import struct

from tests.harness import ROOT

HEADERS = (ROOT / "module/uapi").glob("*.h")
_TEXT = re.sub(r"(?s)/\*.*?\*/", "", "".join(header.read_text() for header in HEADERS))


def _enum(name):
    body = re.search(rf"enum ktrail_{name} {{([^}}]*)}}", _TEXT)[1]
    return [word.removeprefix("KTRAIL_").partition("_")[2]
            for word in re.findall(r"\bKTRAIL_\w+", body)]


def _numbered(name):
    return {word: number for number, word in enumerate(_enum(name)) if word}


COMMANDS, ATTRIBUTES, OPS, KINDS = map(_numbered, ("command", "attribute", "op", "kind"))
LOSSES = [word.lower() for word in _enum("loss")[:-1]]
MAX = {name: int(value) for name, value in re.findall(r"#define KTRAIL_MAX_(\w+) (\d+)", _TEXT)}
DUMPS = {"RESOLVE", "LABELS", "STACK_NODES", "HOOKS", "HOLDERS"}
WITHOUT_FD = {"HELLO", "RESOLVE", "HOOKS", "UNHOOK", "HOLDERS", "LOCATE", "LAYOUT", "VARIABLE",
              "FLAGS"}
WITHOUT_TARGETS = range(1, _enum("profile").index("BRK"))
WIDE = {"COUNT", "DURATION", "SLOWER_THAN", "ADDRESS"}
BLOCK = 4096
SMALLEST_RING = 4 * BLOCK
TABLE_OFFSET = 1 << 46


def attribute(kind, data):
    return struct.pack("HH", 4 + len(data), kind) + data + bytes(-len(data) % 4)


def pack(**values):
    """True is a flag, and a list repeats its attribute."""
    parts = []
    for name, given in values.items():
        for value in given if isinstance(given, list) else [given]:
            if isinstance(value, str):
                value = value.encode() + b"\0"
            elif value is True:
                value = b""
            elif isinstance(value, int):
                value = struct.pack("Q" if name.upper() in WIDE else "I", value)
            parts.append(attribute(ATTRIBUTES[name.upper()], value))
    return b"".join(parts)


def unpack(data):
    """Pairs of a number and bytes."""
    at = 0
    while at < len(data):
        size, kind = struct.unpack_from("HH", data, at)
        yield kind & 0x3fff, data[at + 4:at + size]
        at += size + -size % 4


def step(op, operand=0, size=0):
    return struct.pack("HHIQ", OPS[op], size, 0, operand % 2**64)


def program(entry_if=(), entry=(), return_if=(), leave=(), text=b"", result=0, entry_key=(),
            return_key=(), effect=0, layout=b"", builds=()):
    """A build is a module's name and a build ID."""
    parts = entry_if, entry, return_if, leave, entry_key, return_key
    return (struct.pack("IHH6HHH", len(layout), result, len(text), *map(len, parts), effect,
                        len(builds))
            + b"".join(b"".join(part) for part in parts)
            + b"".join(struct.pack("60s20s", *build) for build in builds) + text + layout)
