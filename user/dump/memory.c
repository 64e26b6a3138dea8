// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the module's description in a crash dump, and reads the kernel's memory by it. The page tables
 * are walked here, since libkdumpfile needs a VMCOREINFO for that, and QEMU's dumps mostly have none.
 */
#include "dump/memory.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/message.h"

/* The module asks for a page within so much of the start of memory. */
#define LOW_MEMORY (4ULL << 30)
#define LONGEST_TEXT 1024

static void fail(struct dump *dump)
{
	msg_hint("%s", dump->filtered ? DUMP_FILTERED : DUMP_REMEDY);
	dump->failed = true;
}

bool dump_check(struct dump *dump, bool sound, const char *what)
{
	if (!sound && !dump->failed) {
		msg_error("the crash dump %s is damaged: %s is impossible", dump->name, what);
		fail(dump);
	}
	return !dump->failed;
}

/* Returns NULL, or why there is no such memory. */
static const char *translate(struct dump *dump, uint64_t address, uint64_t *physical)
{
	const struct ktrail_dump_paging *paging = &dump->described.paging;
	const unsigned int step = paging->page_shift - 3;
	unsigned int shift = paging->page_shift;
	uint64_t table = paging->root, entry;

	if (~address >> paging->address_bits)
		return "it is not the kernel's";
	address &= (1ULL << paging->address_bits) - 1;
	shift += (paging->address_bits - shift - 1) / step * step;
	for (;; shift -= step) {
		const char *problem = dump_file_read(dump->file, table + (address >> shift) * 8,
						     &entry, sizeof(entry));

		if (problem || !(entry & 1))
			return problem ?: "it is not mapped";
		table = entry & paging->address_mask;
		address &= (1ULL << shift) - 1;
		if (shift == paging->page_shift ||
		    (entry & paging->table_mask) != paging->table_value)
			break;
	}
	*physical = (table >> shift << shift) + address;
	return NULL;
}

static const uint8_t *piece_at(struct dump *dump, uint64_t address)
{
	const size_t slot = address / DUMP_PIECE % DUMP_PIECES;
	const char *problem;
	uint64_t physical = 0;

	if (dump->addresses[slot] == address + 1)
		return dump->pieces[slot];
	problem = translate(dump, address, &physical) ?:
			  dump_file_read(dump->file, physical, dump->pieces[slot], DUMP_PIECE);
	if (problem) {
		msg_error("the crash dump %s is damaged: cannot read %#" PRIx64 ": %s", dump->name,
			  address, problem);
		fail(dump);
		return NULL;
	}
	dump->filtered |= dump_file_lacks(dump->file, physical);
	dump->incomplete |= dump->filtered;
	dump->addresses[slot] = address + 1;
	return dump->pieces[slot];
}

bool dump_has(struct dump *dump, uint64_t address)
{
	uint64_t physical;

	address -= address % DUMP_PIECE;
	return dump->addresses[address / DUMP_PIECE % DUMP_PIECES] == address + 1 ||
	       !translate(dump, address, &physical);
}

void dump_read(struct dump *dump, uint64_t address, void *to, size_t size)
{
	while (size) {
		const size_t offset = address % DUMP_PIECE, length = MIN(size, DUMP_PIECE - offset);
		const uint8_t *piece = dump->failed ? NULL : piece_at(dump, address - offset);

		if (!piece) {
			memset(to, 0, size);
			return;
		}
		to = mempcpy(to, piece + offset, length);
		address += length;
		size -= length;
	}
}

uint64_t dump_get(struct dump *dump, uint64_t base, struct ktrail_member member)
{
	uint64_t value = 0;

	if (dump_check(dump, member.size && member.size <= sizeof(value), "a member's size"))
		dump_read(dump, base + member.offset, &value, member.size);
	return value;
}

void dump_add_text(struct dump *dump, uint64_t address, struct buffer *text)
{
	char byte;

	for (size_t i = 0; i < LONGEST_TEXT; i++) {
		dump_read(dump, address + i, &byte, 1);
		if (!byte)
			break;
		buffer_putc(text, byte);
	}
	buffer_putc(text, '\0');
}

bool dump_next(struct dump *dump, struct ktrail_dump_list list, uint64_t *item, uint32_t *left)
{
	const uint64_t next = dump_pointer(dump, *item ? *item + list.node : list.head, 0);

	if (!dump_has(dump, next)) {
		dump->incomplete = true;
		return false;
	}
	*item = next - list.node;
	return !dump->failed && next != list.head && (*left)--;
}

/* Memory may still hold the description of an earlier boot, so the latest counts. */
static void consider(struct ktrail_dump *best, const struct ktrail_dump *found, uint64_t address)
{
	if (!memcmp(found->magic, KTRAIL_DUMP_MAGIC, sizeof(found->magic)) &&
	    found->self == address &&
	    (best->abi != KTRAIL_ABI ||
	     (found->abi == KTRAIL_ABI && found->clocks.wall > best->clocks.wall)))
		*best = *found;
}

static void search(struct dump *dump)
{
	uint64_t address = 0, start = UINT64_MAX, room = dump_file_capacity(dump->file);
	struct ktrail_dump found;
	struct progress progress;

	progress_start(&progress, 0);
	for (; dump_file_next_page(dump->file, &address); address += DUMP_PIECE) {
		start = MIN(start, address);
		if (dump->described.self && address - start > LOW_MEMORY)
			break;
		if (room < DUMP_PIECE || address > UINT64_MAX / 2) {
			dump->incomplete = true;
			break;
		}
		room -= DUMP_PIECE;
		progress_add(&progress, DUMP_PIECE);
		if (dump_file_read(dump->file, address, &found, sizeof(found)))
			dump->incomplete = true;
		else
			consider(&dump->described, &found, address);
	}
	progress_clear();
}

static int check_description(struct dump *dump)
{
	const struct ktrail_dump *described = &dump->described;
	const struct ktrail_dump_paging *paging = &described->paging;

	if (!described->self) {
		msg_error("the crash dump %s has no ktrail in it%s", dump->name,
			  dump->incomplete ? ", or that part is damaged or cut off" : "");
		msg_hint("before a crash, run 'ktrail hook add TARGET' or 'ktrail record'");
		return -1;
	}
	if (described->abi != KTRAIL_ABI || described->size != sizeof(*described)) {
		msg_error("the crash dump %s is from another version of ktrail, with ABI %u%s",
			  dump->name, described->abi,
			  described->abi == KTRAIL_ABI ? " but another layout" : "");
		msg_hint("read it with the ktrail that was installed on that machine");
		return -1;
	}
	dump_check(dump,
		   paging->page_shift >= 12 && paging->page_shift <= 16 &&
			   paging->address_bits >= 36 && paging->address_bits <= 57,
		   "the shape of the page tables");
	return dump->failed ? -1 : 0;
}

struct dump *dump_open(const char *name, int fd)
{
	struct dump *dump = xcalloc(1, sizeof(*dump));

	dump->name = name;
	dump->file = dump_file_open(name, fd);
	if (dump->file)
		search(dump);
	if (dump->file && !check_description(dump))
		return dump;
	dump_close(dump);
	return NULL;
}

void dump_close(struct dump *dump)
{
	dump_file_close(dump->file);
	free(dump);
}
