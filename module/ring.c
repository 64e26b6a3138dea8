// SPDX-License-Identifier: GPL-2.0
/* The ring's slow path: blocks, the records that set the scene, and losses. */
#include <linux/pid_namespace.h>
#include <linux/vmalloc.h>

#include "ring.h"
#include "session.h"
#include "shadow.h"

/* The most that kt_ring_prepare() puts before a record, within a block. */
#define PREAMBLE_SIZE                                                            \
	(sizeof(struct ktrail_time_record) + sizeof(struct ktrail_task_record) + \
	 sizeof(struct ktrail_gap_record))

/* Appends a record that takes no time. The next commit publishes it. */
static void *append(struct kt_ring *ring, enum ktrail_kind kind, u32 size)
{
	struct ktrail_record *record = (struct ktrail_record *)(ring->base + ring->head);

	*record = (struct ktrail_record){ .head = KTRAIL_HEAD(KTRAIL_TYPE_OTHER, 0, kind, size) };
	ring->head += size;
	return record;
}

static void append_time(struct kt_ring *ring, enum ktrail_kind kind, u64 now)
{
	struct ktrail_time_record *record = append(ring, kind, sizeof(*record));

	record->time = now;
	record->calls = ring->calls;
	ring->time = now;
}

static void append_task(struct kt_ring *ring, const struct kt_shadow *shadow)
{
	struct ktrail_task_record *record = append(ring, KTRAIL_KIND_TASK, sizeof(*record));
	struct pid_namespace *ns = ring->session->pid_ns;

	record->key = shadow->key;
	/* These two outlast the task's struct pid, and need no RCU, which idle tasks may lack. */
	if (ns == &init_pid_ns || !current->pid) {
		record->pid = current->tgid;
		record->tid = current->pid;
	} else {
		record->pid = task_tgid_nr_ns(current, ns);
		record->tid = task_pid_nr_ns(current, ns);
	}
	memcpy(record->comm, current->comm, sizeof(record->comm));
	record->comm[sizeof(record->comm) - 1] = '\0';
	ring->knows_task = true;
}

static void append_gap(struct kt_ring *ring, u32 *own)
{
	struct ktrail_gap_record *record = append(ring, KTRAIL_KIND_GAP, sizeof(*record));

	record->own = *own;
	record->others = atomic_xchg(&ring->missed, 0);
	*own = 0;
}

static bool next_block(struct kt_ring *ring, u64 now)
{
	struct kt_session *session = ring->session;
	const u64 start = round_up(ring->head, KTRAIL_BLOCK_SIZE);
	const u32 size = session->ring_size;

	if (!ring->page)
		return false;
	if (session->standing) {
		/* Its readers must see head near a block before they see the block overwritten. */
		smp_wmb();
	} else {
		/* Pairs with the reader's release: it has finished with everything before tail. */
		if (start + KTRAIL_BLOCK_SIZE - smp_load_acquire(&ring->page->tail) > size)
			return false;
		/* Waking the reader from here could deadlock: we may be inside the scheduler. */
		if (start && IS_ALIGNED(start, size / 4))
			irq_work_queue(&session->wake);
	}
	if (start != ring->head)
		append(ring, KTRAIL_KIND_END, sizeof(struct ktrail_record));
	ring->head = start;
	ring->end = start + KTRAIL_BLOCK_SIZE - sizeof(struct ktrail_record);
	ring->base = (unsigned long)ring->page + PAGE_SIZE + (start & (size - 1)) - start;
	ring->knows_task = false;
	append_time(ring, KTRAIL_KIND_BLOCK, now);
	return true;
}

/* Makes room for @size bytes, after whatever must come first, and may move @now forwards. */
bool kt_ring_prepare(struct kt_ring *ring, struct kt_shadow *shadow, u32 size, u64 *now)
{
	u32 *missed = &shadow->missed[ring->session->id];
	bool gap;

	/* Readers merge rings by time, so a task must not go back in it, even if CPUs disagree. */
	*now = max3(*now, ring->time, READ_ONCE(*kt_shadow_clock()) + 1);
	if (ring->head + PREAMBLE_SIZE + size > ring->end && !next_block(ring, *now))
		return false;
	gap = *missed || atomic_read(&ring->missed);
	/* A gap is an event of its task, so it too must have a time that keeps the task's order. */
	if (gap || *now - ring->time > U32_MAX)
		append_time(ring, KTRAIL_KIND_TIME, *now);
	if (!ring->knows_task)
		append_task(ring, shadow);
	if (gap)
		append_gap(ring, missed);
	ring->limit = ring->end;
	return true;
}

void kt_ring_count(struct kt_ring *ring, enum ktrail_loss cause)
{
	u64 *lost = ring->page ? ring->page->lost : ring->session->page->lost;

	atomic64_inc((atomic64_t *)&lost[cause]);
}

/* Counts a dropped event and has the gap marked. Without @shadow, this is safe in a nested NMI. */
void kt_ring_drop(struct kt_ring *ring, struct kt_shadow *shadow, enum ktrail_loss cause)
{
	kt_ring_count(ring, cause);
	if (shadow)
		shadow->missed[ring->session->id]++;
	else
		atomic_inc(&ring->missed);
	WRITE_ONCE(ring->limit, 0);
}

/* If this is dropped, the reader lists the same open calls, only later. */
void kt_ring_mark_exit(struct kt_ring *ring, struct kt_shadow *shadow)
{
	struct ktrail_record *record;

	if (!kt_ring_reserve(ring, shadow, sizeof(*record), sched_clock(), &record))
		return;
	record->head = KTRAIL_HEAD(KTRAIL_TYPE_OTHER, 0, KTRAIL_KIND_EXIT, sizeof(*record));
	kt_ring_commit(ring, sizeof(*record));
}

/* Before the CPU writes to it. */
int kt_ring_alloc(struct kt_ring *ring)
{
	struct ktrail_ring_page *page = vmalloc_user(PAGE_SIZE + ring->session->ring_size);

	/* Pairs with the address dependencies of mmap() and poll(). */
	smp_store_release(&ring->page, page);
	return page ? 0 : -ENOMEM;
}

void kt_ring_free(struct kt_ring *ring)
{
	vfree(ring->page);
}

bool kt_ring_filling(const struct kt_ring *ring)
{
	const struct ktrail_ring_page *page = READ_ONCE(ring->page);

	return page &&
	       READ_ONCE(page->head) - READ_ONCE(page->tail) >= ring->session->ring_size / 8;
}
