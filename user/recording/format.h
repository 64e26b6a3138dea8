/* SPDX-License-Identifier: GPL-2.0 */
/* The numbers of the recording format. docs/recording-format.md describes it. */
#ifndef RECORDING_FORMAT_H
#define RECORDING_FORMAT_H

#include <stdint.h>

#define FORMAT_MAGIC "\x89KTRAIL\n"
#define FORMAT_VERSION 2
#define FORMAT_OLDEST 1 /* it is 2 without OP_UNTIMED */

/* Fixed-size numbers are little-endian. */
struct file_header {
	char magic[8];
	uint32_t version;
} __attribute__((packed));

#define CHUNK_MARK "\xfeKTc"
#define CHUNK_LIMIT (16U << 20) /* for both sizes */

struct chunk_header {
	char mark[4];
	uint16_t type;
	uint16_t encoding;
	uint32_t sequence;
	uint32_t stored_size;
	uint32_t size;
	uint32_t payload_crc;
	uint32_t header_crc;
} __attribute__((packed));

enum chunk_type {
	CHUNK_RUN = 1,
	CHUNK_NAMES,
	CHUNK_EVENTS,
	CHUNK_PROGRESS,
	CHUNK_END,
	CHUNK_WINDOW
};
enum chunk_encoding {
	ENCODING_PLAIN,
	ENCODING_ZSTD
};

/* Every payload is a series of fields: a tag, a length and that many bytes. These are the tags. */
enum run_field {
	RUN_KERNEL = 1,
	RUN_ARCH,
	RUN_HOST,
	RUN_COMMAND,
	RUN_TARGETS,
	RUN_FILTERS,
	RUN_PROFILE,
	RUN_UNIT,
	RUN_FUNCTIONS,
	RUN_START,
	RUN_WALL_OFFSET,
	RUN_LOG_OFFSET,
	RUN_COST_INSIDE,
	RUN_COST_WHOLE,
	RUN_UPSTREAM,
	RUN_PERIOD,
	RUN_WAITS,
	RUN_ASYNC,
	RUN_TRACKED,
	RUN_GRAPH,
};

enum progress_field {
	PROGRESS_NOW = 1,
	PROGRESS_LOST,
	PROGRESS_REMARKS
};

#define WINDOW_STATE 1

/* Of a fixed size, since it is rewritten in place. */
struct window_state {
	uint64_t first; /* offsets in the file: where segments begin, and the oldest */
	uint64_t oldest;
	uint64_t sequence; /* of its first chunk */
	uint64_t overwritten; /* calls and samples */
};

enum name_field {
	NAME_FUNC = 1,
	NAME_STACK,
	NAME_TASK,
	NAME_STRING
};

#define STACK_CUT 1
#define STACK_HAS_SOURCE 2

enum column {
	COLUMN_OPS = 1,
	COLUMN_TIME_LOW,
	COLUMN_TIME_HIGH,
	COLUMN_FUNCS,
	COLUMN_STACKS,
	COLUMN_CPUS,
	COLUMN_REST,
	COLUMN_VALUES,
	COLUMN_LIMIT
};

/* An event's byte in COLUMN_OPS. */
#define OP_ENTRY 0
#define OP_RETURN 1
#define OP_OTHER 2
#define OP_UNTIMED 3
#define OP_KIND_MASK 3
#define OP_NEW_CPU 0x04
#define OP_NEW_TASK 0x08
#define OP_NEW_DEPTH 0x10
#define OP_HAS_STACK 0x20
#define OP_HAS_VALUES 0x40

enum other_event {
	OTHER_GAP = 1,
	OTHER_EXIT,
	OTHER_BREAK,
	OTHER_PREEMPTED,
	OTHER_BLOCKED,
	OTHER_RESUMED,
	OTHER_SAMPLE,
	OTHER_HANDOFF,
	OTHER_WORK,
	OTHER_FATE,
	OTHER_WOKEN,
	OTHER_WAIT_PART,
	OTHER_BEHIND,
};

/* What an event is taken to have unless it says otherwise. Each chunk starts with zeroes. */
#define CPU_SLOTS 64

struct cpu_slot {
	uint32_t task;
	uint16_t level; /* the depth of an entry; one more than that of a return */
	uint8_t context;
};

#endif
