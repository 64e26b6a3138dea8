# SPDX-License-Identifier: GPL-2.0
"""The part of run.py with several busy CPUs: the cost of a call, and shared cache lines."""

from tests.bench import guest, stores
from tests.bench.rows import BUSY_CPUS, PARALLEL_CALLS, PARALLEL_GROWTH, SHARING_ROWS
from tests.harness import BUILD
from tests.harness.bench import expect

FOLDER = BUILD / "bench"
LAYOUT = "{:32}" + " {:>8}" * len(BUSY_CPUS) + " {:>7} {:>8} {:>13}"
MOST_SHOWN = 12


def untraced(row):
    return f"parallel.untraced:{row.shape}"


def peer(row):
    return f"parallel.function_graph:{row.shape}"


def measure(args, names):
    """Returns the kernel's release, and each measure's costs and its windows."""
    FOLDER.mkdir(parents=True, exist_ok=True)
    machine = ["--icount", "--cpus", str(BUSY_CPUS[-1]), "--out", FOLDER,
               "--plugin", stores.plugin(args.kernel, FOLDER)]
    release, results = guest.take(args, machine, "instructions", 1,
                                  [*names, "parallel.save_symbols"])
    windows = stores.windows(FOLDER)
    expect("the runs that the plugin saw", len(windows), len(names) * len(BUSY_CPUS))
    return (release, {name: results[name][0] for name in names},
            {name: windows[i * len(BUSY_CPUS):][:len(BUSY_CPUS)] for i, name in enumerate(names)})


def shared_lines(row, windows):
    """In the run that had the most: their number, and the instructions that store to them."""
    found = [(window.shared(cpus * PARALLEL_CALLS[row.shape]), window)
             for cpus, window in zip(BUSY_CPUS, windows)]
    lines, window = max(reversed(found), key=lambda pair: len(pair[0]))
    return len(lines), window.describe(lines)


def show(what, costs, bare, lines, limit=None):
    """Prints a row, and returns whether it is within its limits."""
    added = [cost - base for cost, base in zip(costs, bare)]
    growth = max(added[1:]) / added[0]
    over = bool(limit) and (growth > limit or lines > 0)
    print(LAYOUT.format(what, *(f"{cost:,.0f}" for cost in added), f"{growth:.3f}", limit or "",
                        lines) + "  OVER" * over)
    return not over


def show_instructions(texts):
    for text in texts[:MOST_SHOWN]:
        print(f"  {text}")
    if texts[MOST_SHOWN:]:
        print(f"    and by {len(texts) - MOST_SHOWN} more instructions")


def compare(args, rows):
    """Print the table. Returns whether all rows are within their limits."""
    names = [name for row in rows for name in (untraced(row), row.ours, peer(row))]
    release, costs, windows = measure(
        args, list(dict.fromkeys(names + [row.ours for row in SHARING_ROWS])))
    print(f"\nInstructions added to a call with several busy CPUs, Linux {release}")
    print(LAYOUT.format("", *(f"{cpus} busy" for cpus in BUSY_CPUS), "growth", "at most",
                        "shared lines"))
    within = True
    for row in rows:
        for cpus, window in zip(BUSY_CPUS, windows[row.ours]):
            expect(f"{row.what}: the CPUs on which the plugin saw ktrail",
                   window.cpus_in_ktrail(PARALLEL_CALLS[row.shape]), list(range(cpus)))
        lines, texts = shared_lines(row, windows[row.ours])
        within &= show(row.what, costs[row.ours], costs[untraced(row)], lines, PARALLEL_GROWTH)
        show_instructions(texts)
    for row in {row.shape: row for row in rows}.values():
        show(f"function_graph, {row.shape}", costs[peer(row)], costs[untraced(row)],
             shared_lines(row, windows[peer(row)])[0])

    print("\nShared lines that the check must find")
    for row in SHARING_ROWS:
        lines, texts = shared_lines(row, windows[row.ours])
        print(f"{row.what}: {lines}" + "  MISSED" * (not lines))
        show_instructions(texts[:1])
        within &= lines > 0
    return within
