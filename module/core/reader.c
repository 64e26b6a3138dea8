// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps the list of readers and of the consumers of their output. The list is changed in place: a CPU
 * that reads it meanwhile is made to look again.
 */
#include "core/cpu.h"
#include "core/lock.h"
#include "core/reader.h"
#include "core/session.h"
#include "core/task_filter.h"

static struct kt_reader readers[KTRAIL_MAX_FILES];
static DECLARE_BITMAP(in_use, KTRAIL_MAX_FILES);

/* Has a bit for each process in the table, so that most others need no search. */
#define FILTER_BITS 4096
static DECLARE_BITMAP(filter, FILTER_BITS);

static void publish(void)
{
	static DECLARE_BITMAP(fresh, FILTER_BITS);
	unsigned int i, carrier;

	bitmap_zero(fresh, FILTER_BITS);
	for_each_set_bit(i, in_use, KTRAIL_MAX_FILES) {
		__set_bit(readers[i].process % FILTER_BITS, fresh);
		for (carrier = 0; carrier < readers[i].consumer_count; carrier++)
			__set_bit(readers[i].consumers[carrier] % FILTER_BITS, fresh);
	}
	for (i = 0; i < ARRAY_SIZE(filter); i++)
		WRITE_ONCE(filter[i], fresh[i]);
	kt_cpu_sync();
}

static bool carries(const struct kt_reader *reader, pid_t process)
{
	unsigned int i;

	for (i = READ_ONCE(reader->consumer_count); i--;) {
		if (READ_ONCE(reader->consumers[i]) == process)
			return true;
	}
	return false;
}

bool kt_reader_is(unsigned int session, const struct task_struct *task)
{
	const pid_t process = task->tgid;
	unsigned int i;

	/* Standing hooks are in place while the CLI starts up, before it can introduce itself. */
	if (session == KT_STANDING_SESSION && !strcmp(task->comm, KBUILD_MODNAME))
		return true;
	if (!test_bit((unsigned int)process % FILTER_BITS, filter))
		return false;
	for_each_set_bit(i, in_use, KTRAIL_MAX_FILES) {
		const struct kt_reader *reader = &readers[i];

		if (READ_ONCE(reader->process) == process ||
		    (READ_ONCE(reader->session) == session && carries(reader, process)))
			return true;
	}
	return false;
}

/* The current process; NULL if the table is full. */
struct kt_reader *kt_reader_add(void)
{
	const unsigned int i = find_first_zero_bit(in_use, KTRAIL_MAX_FILES);

	lockdep_assert_held(&kt_lock);
	if (i == KTRAIL_MAX_FILES)
		return NULL;
	WRITE_ONCE(readers[i].process, current->tgid);
	WRITE_ONCE(readers[i].session, -1);
	WRITE_ONCE(readers[i].consumer_count, 0);
	set_bit(i, in_use);
	publish();
	return &readers[i];
}

void kt_reader_remove(struct kt_reader *reader)
{
	lockdep_assert_held(&kt_lock);
	clear_bit(reader - readers, in_use);
	publish();
}

void kt_reader_set_session(struct kt_reader *reader, int session)
{
	lockdep_assert_held(&kt_lock);
	WRITE_ONCE(reader->session, session);
	kt_cpu_sync();
}

/* Processes that have already gone are no threat, and are passed over. */
void kt_reader_set_consumers(struct kt_reader *reader, const u32 *pids, unsigned int count)
{
	unsigned int i, found = 0;

	lockdep_assert_held(&kt_lock);
	for (i = 0; i < count; i++) {
		pid_t process = kt_task_filter_global_id(pids[i], true);

		if (process)
			WRITE_ONCE(reader->consumers[found++], process);
	}
	WRITE_ONCE(reader->consumer_count, found);
	publish();
}
