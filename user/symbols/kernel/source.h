/* SPDX-License-Identifier: GPL-2.0 */
/* Source lines and inlined calls for the running kernel's frames, where debug data is installed. */
#ifndef SYMBOLS_KERNEL_SOURCE_H
#define SYMBOLS_KERNEL_SOURCE_H

#include "base/array.h"
#include "base/map.h"
#include "symbols/symbols.h"

typedef ARRAY(struct frame) frame_array;

/* A zeroed one looks in the usual places, when a frame first needs it. */
struct kernel_sources {
	struct symbols_options options;
	ARRAY(struct debug_unit *) units;
	struct map known; /* from a frame to its first frame in `frames`, plus 1 */
	frame_array frames;
};

/* A frame as a stack gave it. */
struct kernel_frame {
	struct frame frame;
	bool cold; /* the offset is from the function's cold part */
	bool exact; /* it is no return address */
};

/* Appends the calls that are inlined there, innermost first, and then the frame itself. */
void kernel_sources_add(struct kernel_sources *sources, struct catalog *catalog,
			const struct kernel_frame *raw, frame_array *frames);

/* Whether the frame outside this function's is the instruction that an interrupt struck. */
bool kernel_is_entry(const char *name);

void kernel_sources_release(struct kernel_sources *sources);

#endif
