// SPDX-License-Identifier: GPL-2.0
/* The rings that perf events write into, one for each CPU. */
#include "os/perf_rings.h"

#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "os/procfs.h"

int perf_open_event(struct perf_event_attr *attr, pid_t pid, int cpu, unsigned long flags)
{
	int fd = syscall(SYS_perf_event_open, attr, pid, cpu, -1, flags | PERF_FLAG_FD_CLOEXEC);

	if (fd >= 0 || errno != EINVAL || !attr->read_format)
		return fd;
	attr->read_format = 0; /* PERF_FORMAT_LOST came with 6.0 */
	return syscall(SYS_perf_event_open, attr, pid, cpu, -1, flags | PERF_FLAG_FD_CLOEXEC);
}

static void close_rings(struct perf_rings *rings)
{
	for (size_t i = 0; i < rings->all.count; i++) {
		struct perf_ring *ring = &rings->all.items[i];

		if (ring->page)
			munmap(ring->page, getpagesize() + rings->size);
		if (ring->owner >= 0)
			close(ring->owner);
		ring->page = NULL;
		ring->owner = -1;
	}
}

static int open_rings(struct perf_rings *rings, const struct perf_event_attr *user, bool prompt)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.disabled = 1,
		.exclude_kernel = 1,
		.watermark = 1,
		.wakeup_watermark = prompt ? 1 : rings->size / 8,
		.use_clockid = user->use_clockid,
		.clockid = user->clockid,
	};

	for (size_t i = 0; i < rings->all.count; i++) {
		struct perf_ring *ring = &rings->all.items[i];
		void *memory;

		ring->owner = perf_open_event(&attr, 0, ring->cpu, 0);
		if (ring->owner < 0)
			return -1;
		memory = mmap(NULL, getpagesize() + rings->size, PROT_READ | PROT_WRITE, MAP_SHARED,
			      ring->owner, 0);
		if (memory == MAP_FAILED) {
			errno = errno == EPERM ? ENOMEM : errno;
			return -1;
		}
		ring->page = memory;
	}
	return 0;
}

int perf_rings_open(struct perf_rings *rings, const struct perf_event_attr *attr,
		    const struct task_filter *task_filter, bool prompt)
{
	size_t least = MAX(2 * attr->sample_stack_user, 4U * getpagesize());
	struct task_filter present = { 0 };
	char list[4096];

	if (!procfs_read("/sys/devices/system/cpu/present", list, sizeof(list)))
		snprintf(list, sizeof(list), "0-%ld", sysconf(_SC_NPROCESSORS_CONF) - 1);
	task_filter_parse_cpus(&present.cpus, "the present CPUs", list);
	for (uint32_t cpu = 0; cpu < present.cpus.count * 32; cpu++)
		if (task_filter_matches_cpu(&present, cpu) &&
		    task_filter_matches_cpu(task_filter, cpu))
			array_push(&rings->all,
				   (struct perf_ring){ cpu, .owner = -1, .event = -1 });
	task_filter_release(&present);
	while (rings->size < least)
		rings->size *= 2;
	while (open_rings(rings, attr, prompt)) {
		if (errno != ENOMEM || rings->size / 2 < least)
			return -1;
		close_rings(rings);
		rings->size /= 2;
	}
	return 0;
}

static const struct perf_event_header *record_at(struct perf_rings *rings,
						 const struct perf_ring *ring, uint64_t position)
{
	const char *data = (const char *)ring->page + getpagesize();
	size_t offset = position & (rings->size - 1), room = rings->size - offset;
	const struct perf_event_header *record = (const void *)(data + offset);

	if (record->size <= room)
		return record;
	rings->wrapped.length = 0;
	buffer_add(&rings->wrapped, record, room);
	buffer_add(&rings->wrapped, data, record->size - room);
	return (const void *)rings->wrapped.data;
}

void perf_rings_read(struct perf_rings *rings, perf_handler *take, void *context)
{
	for (size_t i = 0; i < rings->all.count; i++) {
		struct perf_ring *ring = &rings->all.items[i];
		uint64_t head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);

		for (uint64_t tail = ring->page->data_tail; tail < head;) {
			const struct perf_event_header *record = record_at(rings, ring, tail);

			if (record->type == PERF_RECORD_LOST)
				__atomic_add_fetch(&rings->lost,
						   ((const uint64_t *)(record + 1))[1],
						   __ATOMIC_RELAXED);
			else
				take(record, context);
			tail += record->size;
			__atomic_store_n(&ring->page->data_tail, tail, __ATOMIC_RELEASE);
		}
	}
}

void perf_rings_close(struct perf_rings *rings)
{
	close_rings(rings);
	array_free(&rings->all);
	buffer_free(&rings->wrapped);
}
