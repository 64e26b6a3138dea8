/* SPDX-License-Identifier: GPL-2.0 */
/* Compiles options for a function of a test's own types, runs the program, and shows the values. */
#ifndef VALUE_BENCH_H
#define VALUE_BENCH_H

#include "machine.h"
#include "values/compile.h"

extern struct compiler bench_compiler;
extern struct machine bench_machine;

/* Starts afresh, with these types as the kernel's. It takes them over. */
void bench_open(struct btf *btf);
int bench_close(void **state);

/* The types of this program, from its DWARF. */
struct btf *bench_own_types(void);

/* Sets the argument registers, and clears all else. */
#define bench_call(...) (bench_machine = (struct machine){ .registers = { __VA_ARGS__ } })

/* Each option is "--args", "--errors", or a letter and an expression: "A x", "R x", "K x", "I x". */
void bench_spec(struct parsed_spec *spec, const char *const *options);

/*
 * Gives "a=1 b=2 | retval=3", with ? after a guess; or "dropped"; or the first problem, as
 * "COLUMN: TEXT (HINT)". The result lasts until the next call.
 */
const char *bench_show(const char *function, const char *const *options);

/* Shows the entry of the program that was last compiled. */
const char *bench_run(void);

/* That of the program that was last compiled. */
const struct layout *bench_layout(struct arena *arena);

#define shown(function, ...) bench_show(function, (const char *const[]){ __VA_ARGS__, NULL })

#endif
