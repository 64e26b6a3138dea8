/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One CPU's ring of one session. Only that CPU writes to it, inside kt_cpu_enter(), so there is
 * nothing to race with. The reader can write to all of the mapping, and so the module reads only
 * tail from it, which decides nothing but whether to drop.
 */
#ifndef KT_CORE_RING_H
#define KT_CORE_RING_H

#include <linux/atomic.h>
#include <linux/mm.h>

#include "core/clock.h"
#include "core/table.h"
#include "uapi/ktrail.h"

struct kt_event;
struct kt_session;
struct kt_shadow;

/* A ring's last copy, and room for the next. */
struct kt_copies {
	u8 *memory;
	u8 *last;
	unsigned long last_sp, last_end;
};

/* Of each of the two. */
static inline u32 kt_copy_size(u32 user_bytes)
{
	return PAGE_ALIGN(user_bytes) + PAGE_SIZE;
}

struct kt_ring {
	u64 head;
	u64 limit; /* @end, or 0 to send the next record through prepare() in ring.c */
	u64 time; /* of the last record */
	u64 calls;
	unsigned long base; /* the current block's address, less its position */
	struct ktrail_ring_page *page; /* NULL until the CPU has been online */

	u64 end; /* of the current block, less the room for its last record */
	bool knows_task; /* the last TASK record is about the current task */
	atomic_t missed; /* events dropped since the last record, of no task in particular */
	u32 cpu; /* that the reader takes records to be from */
	struct kt_session *session;
	struct kt_table table;
	struct kt_copies copies;
};

bool kt_ring_write(struct kt_ring *ring, struct kt_shadow *shadow, const struct kt_event *event);
void *kt_ring_begin(struct kt_ring *ring, enum ktrail_kind kind, u32 size);
bool kt_ring_has_room(const struct kt_ring *ring, u64 size);
bool kt_ring_write_late(struct kt_ring *ring, struct kt_shadow *shadow,
			const struct kt_event *event);
void kt_ring_count_many(struct kt_ring *ring, enum ktrail_loss cause, u64 count);
void kt_ring_drop_many(struct kt_ring *ring, struct kt_shadow *shadow, enum ktrail_loss cause,
		       u64 count);

int kt_ring_alloc(struct kt_ring *ring);
void kt_ring_free(struct kt_ring *ring);
bool kt_ring_filling(const struct kt_ring *ring);

static inline void kt_ring_count(struct kt_ring *ring, enum ktrail_loss cause)
{
	kt_ring_count_many(ring, cause, 1);
}

static inline void kt_ring_drop(struct kt_ring *ring, struct kt_shadow *shadow,
				enum ktrail_loss cause)
{
	kt_ring_drop_many(ring, shadow, cause, 1);
}

static __always_inline void kt_ring_commit(struct kt_ring *ring, u32 size)
{
	u64 head = ring->head + size;

	ring->head = head;
	/* Pairs with the reader's acquire: it sees the record whole. */
	smp_store_release(&ring->page->head, head);
}

static inline void kt_ring_change_task(struct kt_ring *ring)
{
	ring->knows_task = false;
	ring->limit = 0;
}

/* Ends a record that goes before a call's, and returns the next, which takes no time. */
static __always_inline struct ktrail_record *kt_ring_end_prefix(struct ktrail_record *record,
								enum ktrail_kind kind, u32 size)
{
	record->head = KTRAIL_HEAD(KTRAIL_TYPE_OTHER, 0, kind, (u32)sizeof(*record) + size);
	record = (void *)(record + 1) + size;
	record->delta = 0;
	return record;
}

/* Likewise, with its body. There is none if that is empty. */
static __always_inline struct ktrail_record *kt_ring_fill_prefix(struct ktrail_record *record,
								 enum ktrail_kind kind,
								 const void *body, u32 size)
{
	if (!size)
		return record;
	unsafe_memcpy(record + 1, body, size, "the body follows");
	return kt_ring_end_prefix(record, kind, size);
}

/* Writes the record that ends an instant, after the entry that has @head. */
static __always_inline void kt_ring_fill_instant(struct ktrail_record *record, u32 head)
{
	*record = (struct ktrail_record){
		KTRAIL_HEAD(KTRAIL_TYPE_UNTIMED, KTRAIL_HEAD_CONTEXT(head), KTRAIL_HEAD_DEPTH(head),
			    KTRAIL_UNTIMED_INSTANT)
	};
}

#endif
