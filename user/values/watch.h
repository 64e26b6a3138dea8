/* SPDX-License-Identifier: GPL-2.0 */
/* Compiles the lvalue of a watchpoint, which lies outside any function. */
#ifndef VALUES_WATCH_H
#define VALUES_WATCH_H

#include "values/compile.h"

/* Each program is a struct ktrail_program. A zeroed one is empty. */
struct watch_programs {
	/* Its KTRAIL_PART_ENTRY_KEY leaves the address. It uses no register. */
	struct buffer address;
	/* 1, 2, 4 or 8. For a bit field, that of the smallest aligned word that holds it. */
	unsigned int size;
	/* At the entry, it shows registers 1 and 2, which hold that many bytes, as `old` and `new`. */
	struct buffer values;
};

/* Returns 0, or -1 after reporting the error; release the programs either way. */
int watch_compile(struct compiler *compiler, const char *source, struct watch_programs *programs);
void watch_programs_release(struct watch_programs *programs);

#endif
