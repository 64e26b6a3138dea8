/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finds the module's description in a crash dump, and reads the kernel's memory by it.
 *
 * The first failure is reported and sets `failed`. From then on all memory reads as zeroes, so a
 * caller need only check before it trusts what it has gathered.
 */
#ifndef DUMP_MEMORY_H
#define DUMP_MEMORY_H

#include "dump/file.h"
#include "ktrail.h"
#include "ktrail_dump.h"

#define DUMP_REMEDY "the dump may be cut short, or the crash may have overwritten ktrail's memory"

#define DUMP_FILTERED \
	"pages that the kernel was using are left out of the dump; use a makedumpfile that knows that kernel, or -d 1"

#define DUMP_PIECE 4096
#define DUMP_PIECES 64

struct dump {
	const char *name; /* for messages */
	struct dump_file *file;
	struct ktrail_dump described;
	bool incomplete; /* some of the memory that it should hold cannot be read */
	bool filtered; /* it leaves some of that out on purpose */
	bool failed;

	/* What was read lately, by its virtual address plus 1. */
	uint64_t addresses[DUMP_PIECES];
	uint8_t pieces[DUMP_PIECES][DUMP_PIECE];
};

/* As dump_file_open(). */
struct dump *dump_open(const char *name, int fd);
void dump_close(struct dump *dump);

/* Reports that @what is impossible, unless @sound. Returns whether all is still well. */
bool dump_check(struct dump *dump, bool sound, const char *what);

/* Whether there is such memory. It reports nothing. */
bool dump_has(struct dump *dump, uint64_t address);

void dump_read(struct dump *dump, uint64_t address, void *to, size_t size);
uint64_t dump_get(struct dump *dump, uint64_t base, struct ktrail_member member);

/* Appends the text at @address, and a zero byte. */
void dump_add_text(struct dump *dump, uint64_t address, struct buffer *text);

/* Steps @item, which starts as 0, through a list. False at its end, at a break, or after @left items. */
bool dump_next(struct dump *dump, struct ktrail_dump_list list, uint64_t *item, uint32_t *left);

/* The address of an element of an array in the struct at @base. */
static inline uint64_t dump_element(uint64_t base, struct ktrail_member array, uint64_t index)
{
	return base + array.offset + index * array.size;
}

static inline uint64_t dump_get_element(struct dump *dump, uint64_t base,
					struct ktrail_member array, uint64_t index)
{
	return dump_get(dump, base + index * array.size, array);
}

/* An element of an array of addresses. */
static inline uint64_t dump_pointer(struct dump *dump, uint64_t array, uint64_t index)
{
	return dump_get_element(dump, array, (struct ktrail_member){ 0, sizeof(uint64_t) }, index);
}

#endif
