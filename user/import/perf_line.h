/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Parses the lines of `perf script`.
 *
 * A sample is a header, of which every field is optional,
 *
 *	COMM PID/TID [CPU] MISC TIME: PERIOD EVENT: PAYLOAD
 *
 * and then a line for each frame, nearest first:
 *
 *	ADDRESS SYMBOL+OFFSET (OBJECT)
 *
 * Without call graphs, the only frame is on the header's line. Late fields follow the last frame:
 *
 *	REGISTERS BRANCHES INSTRUCTION PHYSICAL-ADDRESS PAGE-SIZES IPC
 */
#ifndef IMPORT_PERF_LINE_H
#define IMPORT_PERF_LINE_H

#include "import/importer.h"

/* perf pads an address to this, and a number that is as wide is nothing else. */
#define ADDRESS_WIDTH 16

/* What shows that a line is a header. */
#define SIGN_TIME 0x1
#define SIGN_EVENT 0x2 /* after a time or an id */

struct perf_header {
	struct span who; /* COMM PID/TID */
	struct span event;
	struct span tail; /* with the blanks before it */
	uint64_t time;
	uint64_t period;
	uint32_t cpu;
	bool has_period;
	uint8_t signs; /* with none, any text would do */
};

/* Lines come with their indentation, and without blanks at the end. */
void perf_parse_header(struct span line, struct perf_header *header);

/* Whether the word begins registers, branches, an instruction or the IPC. */
bool perf_is_late_field(struct span word);
bool perf_is_page_size(struct span word);

/* The frame on a header's line, or an empty span. */
struct span perf_tail_frame(struct span tail);

/* Fills in the ids, and returns the name. */
struct span perf_parse_task(const struct perf_header *header, struct task *task);

/* "cycles" for "cycles:u" and "cpu_core/cycles/". */
struct span perf_event_base(struct span event);

bool perf_is_frame(struct span line);

/* Appends a function's name without its argument list. */
void perf_add_symbol(struct buffer *text, struct span symbol);

/*
 * Adds the line's frames to the reading's: several, where a JIT names what it inlined. Returns
 * false if the address is part of a name, so that they are of no use for another line.
 */
bool perf_add_frames(struct reading *reading, struct span line);

#endif
