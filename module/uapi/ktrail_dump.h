/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * What the reader of a crash dump needs to find the module's data, with no symbols and no types.
 *
 * While it is loaded, the module keeps a struct ktrail_dump at the start of a page, as low in memory
 * as it can. A reader looks at each physical page for the magic and for that page's own address.
 * Those two and the ABI keep their places in every version.
 */
#ifndef _UAPI_KTRAIL_DUMP_H
#define _UAPI_KTRAIL_DUMP_H

#include <linux/types.h>

#define KTRAIL_DUMP_MAGIC "\x89KTRAIL-MEMORY\n"
#define KTRAIL_DUMP_NAME_LEN 72

/* A member of one of the module's structs or the kernel's. Of an array, this is the first element. */
struct ktrail_member {
	__u32 offset;
	__u32 size;
};

/*
 * The page tables. Each takes a page, and has entries of 8 bytes whose lowest bit says that they are
 * valid. Above the last level, an entry that leads to no table maps all that it covers.
 */
struct ktrail_dump_paging {
	__u64 root; /* physical */
	__u64 address_mask; /* of an entry */
	__u64 table_mask, table_value; /* what an entry that leads to a table has in those bits */
	__u32 page_shift;
	__u32 address_bits;
};

/* One moment by several clocks, in ns. */
struct ktrail_dump_clocks {
	__u64 records;
	__u64 log;
	__u64 wall;
	__u64 jiffies; /* not in ns */
	__u64 jiffy; /* the length of one */
	__u64 jiffies_address;
	__u64 panic; /* 0, or when the kernel panicked, by the records' clock */
};

/* A circular list, whose nodes begin with the address of the next. */
struct ktrail_dump_list {
	__u64 head; /* an address; for a list in a struct, an offset */
	__u64 node; /* its offset in each item */
};

/* Addresses are virtual unless they say otherwise. */
struct ktrail_dump {
	char magic[16];
	__u64 self; /* physical */
	__u32 abi;
	__u32 size; /* of this struct */

	char release[KTRAIL_DUMP_NAME_LEN];
	char machine[KTRAIL_DUMP_NAME_LEN];
	char host[KTRAIL_DUMP_NAME_LEN];
	struct ktrail_dump_paging paging;
	struct ktrail_dump_clocks clocks;
	__u32 cost_inside, cost_whole;

	struct {
		__u64 offsets; /* an array of each CPU's */
		__u64 rings; /* per CPU: the address of a ring for each session, or 0 */
		__u64 count;
	} cpus;
	struct {
		struct ktrail_member page; /* struct ktrail_ring_page, and a page later the data */
		struct ktrail_member head, session;
	} ring;
	struct {
		struct ktrail_member ring_size, table_size, page, stacks, chain_pool;
	} session;
	struct {
		__u64 all; /* KTRAIL_MAX_RULES addresses, or zeroes */
		struct ktrail_dump_list targets;
		struct ktrail_member sessions, follow, profile, target_text;
	} rule;
	struct {
		__u64 table; /* where its address is */
		struct ktrail_member count;
	} hooks;
	struct {
		__u64 buckets; /* each starts a list that ends with 0 */
		__u64 bucket_count;
		struct ktrail_member next, id, module, name;
	} label;
	struct {
		struct ktrail_dump_list all;
		struct ktrail_member tag, size, bytes;
	} layout;
	struct {
		struct ktrail_member chunk_bits, chunk_count, chunks, nodes;
		/* Of a node. One with no label is yet to be named. */
		struct ktrail_member id, callee, ip, exact, label, offset;
	} stack;
	struct {
		struct ktrail_dump_list all; /* the kernel, which has extents, and each module */
		__u64 text_base;
		struct ktrail_member module, extents, extent_count, names;
		struct ktrail_member extent, start, size,
			name; /* of an extent, which the first is */
		struct ktrail_member module_name, symbols; /* of a module */
		struct ktrail_member symtab, symbol_count, strtab; /* of its symbols */
	} object;
	struct {
		__u64 pool;
		__u64 crashed; /* a copy of the latest to crash, from before its calls were ended */
		struct ktrail_member index, count; /* of the pool */
		struct ktrail_member pages; /* of its index: each is an array of items' addresses */
		__u64 per_page;
		__u64 item; /* the offset of the shadow stack in an item */
		struct ktrail_member owner,
			orphan; /* the first is an item's; both are 0 if it is free */
		struct ktrail_member task, key, cpu, off_cpu, left, blocked, depth;
		struct ktrail_member open; /* by session, then by context */
		struct ktrail_member labels, frames, sessions,
			context; /* the last two of a frame */
		struct ktrail_member pending; /* by session */
		struct ktrail_member backlog, tree,
			tree_open; /* of that; chains by their first page */
		struct ktrail_member pid, tid, comm; /* of a task */
	} shadow;
	struct {
		/* Pages have KTRAIL_BLOCK_SIZE bytes, and are known by their offsets in the pool. */
		struct ktrail_member pool_size, next, used;
		__u32 first_event;
		__u32 instant; /* the flag of an entry that is its own end too */
		__u32 callee; /* and of one that KTRAIL_KIND_CALLEE is to precede */
		/* Events are aligned to 8 bytes. A call's body is a user stack and then its values. */
		struct ktrail_member time, head, stack, size, cpu, flags, user_words, body;
	} chain;
};

#endif
